"""Install tallybayes as a user would, with no extras, and run its main jobs.

It is installed from a wheel and then from a git URL, outside the checkout. The install is
read-only, and its user has no home folder. Run as root, the user is ``nobody``.
"""

import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")
ROWS = 60_000  # enough to compile the kernels

# Each command that needs an extra, which must name it in one line.
HINTS = {
    "dask": "train texts.csv -o never.tally --scheduler tcp://127.0.0.1:0",
    "excel": "predict texts.tally texts.csv -o never.xlsx",
    "imap": "mail imap --store mail.db --host 127.0.0.1 --user ann",
    "jieba": "train texts.csv -o never.tally --tokenizer jieba",
    "serve": "serve texts.tally",
}

LIBRARY = """
import tallybayes as tb
from tallybayes.naive_bayes import GaussianNB

assert tb.load("texts.tally").score(*tb.read("texts.csv")) > 0.9
assert GaussianNB().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).predict([[7]]) == 1
"""


def identity() -> dict:
    """The arguments with which `subprocess` gives up root's rights."""
    if os.geteuid():
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


class User:
    """Someone who can write only to a working folder and a temporary one."""

    def __init__(self, venv: Path, place: Path) -> None:
        self.programs = venv / "bin"
        self.work, self.temporary = place / "work", place / "tmp"
        for folder in self.work, self.temporary:
            folder.mkdir(parents=True)
            os.chown(folder, identity().get("user", -1), -1)
        self.environment = {"HOME": str(venv / "no-home"), "TMPDIR": str(self.temporary)}

    def run(self, program: str, *arguments: str, stdin: str = "", status: int = 0):
        done = subprocess.run(
            [self.programs / program, *arguments],
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            cwd=self.work,
            env=self.environment,
            timeout=120,
            **identity(),
        )
        assert done.returncode == status, f"{arguments}: status {done.returncode}\n{done.stderr}"
        return done

    def command(self, line: str, **options):
        return self.run("tallybayes", *line.split(), **options)


def check_models(user: User) -> None:
    for name, example, label in ("texts", "reviews", "label"), ("table", "customers", "churned"):
        header, *rows = (ROOT / "examples" / example / "train.csv").read_bytes().splitlines(True)
        (user.work / f"{name}.csv").write_bytes(header + b"".join(rows) * (ROWS // len(rows)))
        user.command(f"train {name}.csv -o {name}.tally --label {label}")
        predicted = user.command(f"predict {name}.tally {name}.csv --format jsonl")
        assert len(predicted.stdout.splitlines()) == ROWS

    report = user.command("evaluate texts.tally texts.csv --json --report report.html")
    assert json.loads(report.stdout)["accuracy"] > 0.9
    assert "<svg" in (user.work / "report.html").read_text("utf-8")
    assert any(user.temporary.rglob("*.code")), "no kernel was compiled and cached"
    again = user.command("predict texts.tally texts.csv --format jsonl")
    assert "Compiling" not in again.stderr, "the cache was not used"
    user.run("python", "-c", LIBRARY)


def check_mail(user: User) -> None:
    shutil.copytree(ROOT / "examples" / "spam_filter" / "mail", user.work / "mail")
    user.command("mail learn --store mail.db --spam mail/spam --ham mail/ham")
    stamped = user.command("mail filter --store mail.db", stdin="Subject: Hello\n\nLunch?\n").stdout
    assert "X-Tallybayes: " in stamped
    assert stamped.endswith("\n\nLunch?\n")


def check_hints(user: User) -> None:
    for extra, line in HINTS.items():
        said = user.command(line, status=1).stderr
        assert len(said.splitlines()) == 1, said
        assert said.endswith(f"install the {extra} extra\n"), said


def built_wheel(place: Path) -> str:
    """Build from the source archive, and see that no file of the package is left out."""
    call(*UV, "build", "--out-dir", place, ROOT)
    (wheel,) = place.glob("*.whl")
    sources = {
        path.relative_to(ROOT / "src").as_posix()
        for path in (ROOT / "src" / "tallybayes").rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    with zipfile.ZipFile(wheel) as archive:
        missing = sources - set(archive.namelist())
    assert not missing, f"the wheel lacks {sorted(missing)}"
    return str(wheel)


def git_url(place: Path) -> str:
    """A repository of the files as they are now, so that uncommitted changes are checked too."""
    git = "git", f"--git-dir={place}", f"--work-tree={ROOT}"
    author = "-c", "user.name=check", "-c", "user.email=check@example.org"
    call("git", "init", "--quiet", "--bare", place)
    call(*git, "add", "--all", ROOT)
    call(*git, *author, "commit", "--quiet", "--no-gpg-sign", "--message", "Check the install")
    return f"tallybayes @ git+{place.as_uri()}"


def usable_python() -> str:
    """One that the user can run: root's own may lie in a folder that is closed to others."""
    probe = "import sqlite3, sys; sys.exit(sys.version_info < (3, 11))"
    for python in os.path.realpath(sys.executable), shutil.which("python3", path=os.defpath):
        try:
            if python and not subprocess.call([python, "-c", probe], env={}, **identity()):
                return python
        except PermissionError:
            continue
    sys.exit("This check needs a Python 3.11 or later that an unprivileged user can run.")


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    call("chmod", "-R", "a-w", folder)
    try:
        yield
    finally:
        call("chmod", "-R", "u+w", folder)


def call(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True)


def main() -> None:
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="tallybayes-install-") as name:
        place = Path(name)
        place.chmod(0o755)
        venv = place / "venv"
        call(*UV, "venv", "--python", usable_python(), venv)
        ways = {"wheel": built_wheel(place / "dist"), "git": git_url(place / "repository.git")}
        for way, requirement in ways.items():
            # Copies, since the permissions of links would change in uv's cache too.
            install = "pip", "install", "--python", venv, "--link-mode=copy", "--compile-bytecode"
            call(*UV, *install, "--reinstall-package", "tallybayes", requirement)
            user = User(venv, place / way)
            with read_only(venv):
                check_models(user)
                check_mail(user)
                check_hints(user)
            print(f"The {way} install works.", flush=True)


if __name__ == "__main__":
    main()
