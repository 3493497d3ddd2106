"""A real Dovecot on loopback, with its own folder, certificate and ports."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
import trustme

HOST = "127.0.0.1"
PASSWORD = "correct-horse-9"  # of every user, and their token too

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = {host}
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
auth_mechanisms = plain xoauth2 oauthbearer
auth_failure_delay = 0
auth_username_chars =
mail_location = maildir:~/mail
mail_fsync = never
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/homes/%u
}}
namespace inbox {{
  inbox = yes
  mailbox Unwanted {{
    special_use = \\Junk
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
imap_capability = {capabilities}
"""


class Server(NamedTuple):
    root: Path
    port: int
    plain_port: int

    @property
    def ca_file(self):
        return self.root / "ca.pem"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.03)


def _free_ports():
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((HOST, 0))) for _ in range(2)]
        return [each.getsockname()[1] for each in sockets]


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@contextmanager
def running(capabilities=""):
    """``capabilities`` replaces those that it announces."""
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("Dovecot is not installed")
    if not subprocess.check_output([program, "--version"]).startswith(b"2.3"):
        pytest.skip("the configuration is for Dovecot 2.3")
    # It will not serve mail as root, so its folder must be open to another user.
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory() as folder:
        server = Server(root := Path(folder), *_free_ports())
        root.chmod(0o755)
        (root / "homes").mkdir()
        os.chown(root / "homes", user.pw_uid, user.pw_gid)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(server.ca_file)
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
        (config := root / "dovecot.conf").write_text(
            _CONFIG.format(
                **server._asdict(),
                host=HOST,
                user=user.pw_name,
                group=grp.getgrgid(user.pw_gid).gr_name,
                password=PASSWORD,
                capabilities=capabilities,
            )
        )
        with subprocess.Popen([program, "-F", "-c", config]) as process:
            try:
                wait_for(lambda: process.poll() is not None or _answers(server.port))
                assert process.poll() is None
                yield server
            finally:
                process.terminate()
