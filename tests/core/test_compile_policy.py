import os
import sys
import textwrap
import zipfile

import pytest

from tallybayes.core.kernels.cache import KernelCache
from tests.support import REVIEWS, spawn

NOTICE = "Compiling tallybayes"

KERNEL = """
from tallybayes.core.kernels import kernel
from helping import step
import numpy as np

@kernel(microseconds=1e7)
def total(values):
    return step(values[0])

print(total(np.array([1])))
"""


def run_kernel(folder, step, **env):
    (folder / "example.py").write_text(KERNEL)
    (folder / "helping.py").write_text(
        f"from tallybayes.core.kernels import helper\n"
        f"@helper\ndef step(x):\n    return x + {step}\n"
    )
    return spawn(sys.executable, "-B", folder / "example.py", env=env)


def test_a_tiny_job_imports_neither_llvm_nor_scikit_learn(tmp_path):
    program = f"""
        import sys
        from tallybayes.cli.main import main
        for arguments in (
            ["train", {str(REVIEWS / "train.csv")!r}, "-o", "model.tally", "--refine"],
            ["explain", "model.tally", "--input", "很好吃"],
        ):
            main(arguments, standalone_mode=False)
        print(sorted({{"llvmlite", "sklearn", "polars"}} & sys.modules.keys()))
    """
    done = spawn(
        sys.executable,
        "-c",
        textwrap.dedent(program),
        cwd=tmp_path,
        env={"NUMBA_CACHE_DIR": tmp_path},
    )
    assert done.stdout.splitlines()[-1] == "[]"


def test_compiling_is_announced_and_cached_until_a_helper_in_another_file_changes(tmp_path):
    first = run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path)
    assert (first.stdout, first.stderr.count(NOTICE)) == ("2\n", 1)
    again = spawn(sys.executable, "-B", tmp_path / "example.py", env={"NUMBA_CACHE_DIR": tmp_path})
    assert (again.stdout, again.stderr) == ("2\n", "")
    (tmp_path / "helping.py").write_text(
        (tmp_path / "helping.py").read_text().replace("+ 1", "+ 5")
    )
    edited = spawn(sys.executable, "-B", tmp_path / "example.py", env={"NUMBA_CACHE_DIR": tmp_path})
    assert edited.stdout == "6\n"


def test_a_user_without_a_home_gets_a_private_cache_in_the_temporary_folder(tmp_path):
    nowhere = "/dev/null/home"
    done = run_kernel(
        tmp_path, 2, HOME=nowhere, XDG_CACHE_HOME="", NUMBA_CACHE_DIR="", TMPDIR=tmp_path
    )
    (cache,) = tmp_path.glob("tallybayes-*")
    assert done.stdout == "3\n"
    assert cache.stat().st_mode & 0o777 == 0o700
    assert any(cache.rglob("*.code"))


def test_kernels_still_run_where_no_cache_can_be_made(tmp_path):
    (tmp_path / f"tallybayes-{os.geteuid()}").touch()
    done = run_kernel(
        tmp_path, 2, HOME="/dev/null/home", XDG_CACHE_HOME="", NUMBA_CACHE_DIR="", TMPDIR=tmp_path
    )
    assert done.stdout == "3\n"
    assert not any(tmp_path.rglob("*.code"))


def test_a_damaged_cache_is_made_again(tmp_path):
    run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path)
    (file,) = tmp_path.rglob("*.code")
    file.write_bytes(damaged := file.read_bytes()[:-100])
    assert (
        spawn(
            sys.executable, "-B", tmp_path / "example.py", env={"NUMBA_CACHE_DIR": tmp_path}
        ).stdout
        == "2\n"
    )
    assert len(file.read_bytes()) > len(damaged)


def test_numbas_switch_for_debugging_gives_plain_runs(tmp_path):
    done = run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path, NUMBA_DISABLE_JIT=1)
    assert (done.stdout, done.stderr) == ("2\n", "")


@pytest.mark.parametrize(
    ("name", "is_shared"),
    [("NUMBA_OPT", False), ("NUMBA_BOUNDSCHECK", False), ("NUMBA_NUM_THREADS", True)],
)
def test_code_compiled_for_debugging_is_kept_apart(name, is_shared, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv(name, raising=False)
    usual = KernelCache(run_kernel).folder
    monkeypatch.setenv(name, "1")
    assert (KernelCache(run_kernel).folder == usual) == is_shared


def test_cached_code_runs_without_numba(tmp_path):
    run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path)
    (tmp_path / "numba.py").write_text("raise ImportError")
    assert run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path).stdout == "2\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it is a setting of Linux")
def test_kernels_run_as_python_where_executable_memory_is_forbidden(tmp_path):
    run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path)
    deny_write_execute = "import ctypes\nif ctypes.CDLL(None).prctl(65, 1, 0, 0, 0): exit()"
    (tmp_path / "example.py").write_text(deny_write_execute + KERNEL)
    done = spawn(sys.executable, tmp_path / "example.py", env={"NUMBA_CACHE_DIR": tmp_path})
    if not done.stdout:
        pytest.skip("this Linux is too old to forbid it")
    assert done.stdout == "2\n"
    assert "may not run compiled code" in done.stderr


def test_source_that_changes_under_a_process_leaves_no_wrong_code(tmp_path):
    (tmp_path / "helping.py").write_text(
        "from tallybayes.core.kernels import helper\n@helper\ndef step(x):\n    return x + 1\n"
    )
    upgrade = "from pathlib import Path\n(p := Path(__file__).with_name('helping.py'))"
    upgrade += ".write_text(p.read_text().replace('+ 1', '+ 20'))\nprint("
    (tmp_path / "example.py").write_text(KERNEL.replace("print(", upgrade))
    command, env = (sys.executable, "-B", tmp_path / "example.py"), {"NUMBA_CACHE_DIR": tmp_path}
    assert [spawn(*command, env=env).stdout for _ in range(2)] == ["2\n", "21\n"]


def test_a_child_forked_while_a_thread_compiles_can_compile(tmp_path):
    program = """
        import os, signal, threading, time
        from tallybayes.core.kernels import machine_code
        from tallybayes.core.kernels import kernel

        @kernel(microseconds=1e7)
        def first(values):
            return values[0]

        threading.Thread(target=first, args=(b"a",)).start()
        while not machine_code._lock.locked():
            time.sleep(0.001)
        if not (child := os.fork()):
            signal.alarm(60)
            os._exit(first(memoryview(b"\\7\\7").cast("H")) % 256)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    done = spawn(sys.executable, "-c", textwrap.dedent(program), env={"NUMBA_CACHE_DIR": tmp_path})
    assert done.stdout == "7\n"


def test_an_index_out_of_bounds_is_an_error_where_numba_is_told_to_check(tmp_path):
    (tmp_path / "example.py").write_text(
        KERNEL.replace("step(values[0])", "values[5]").replace("from helping import step", "")
    )
    env = {"NUMBA_CACHE_DIR": tmp_path, "NUMBA_BOUNDSCHECK": 1}
    done = spawn(sys.executable, tmp_path / "example.py", env=env, check=False)
    assert "RuntimeError: total failed" in done.stderr


def test_kernels_in_a_zip_archive_run_without_a_cache(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "example.pyz", "w") as archive:
        archive.writestr("__main__.py", KERNEL.replace("step(values[0])", "values[0] + 1"))
        archive.writestr("helping.py", "step = None")
    assert spawn(sys.executable, path, env={"NUMBA_CACHE_DIR": tmp_path}).stdout == "2\n"
