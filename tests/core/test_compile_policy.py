import os
import sys
import textwrap
import zipfile

import pytest

from tallybayes.core.kernel_cache import KernelCache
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


def test_a_tiny_job_imports_neither_numba_nor_scikit_learn(tmp_path):
    program = f"""
        import sys
        from tallybayes.cli.main import main
        for arguments in (
            ["train", {str(REVIEWS / "train.csv")!r}, "-o", "model.tally", "--refine"],
            ["explain", "model.tally", "--input", "很好吃"],
        ):
            main(arguments, standalone_mode=False)
        print(sorted({{"numba", "sklearn", "polars"}} & sys.modules.keys()))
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
    assert any(cache.rglob("*.nbc"))


def test_kernels_still_run_where_no_cache_can_be_made(tmp_path):
    (tmp_path / f"tallybayes-{os.geteuid()}").touch()
    done = run_kernel(
        tmp_path, 2, HOME="/dev/null/home", XDG_CACHE_HOME="", NUMBA_CACHE_DIR="", TMPDIR=tmp_path
    )
    assert done.stdout == "3\n"
    assert not any(tmp_path.rglob("*.nbc"))


def test_a_damaged_cache_is_made_again(tmp_path):
    run_kernel(tmp_path, 1, NUMBA_CACHE_DIR=tmp_path)
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert (
        spawn(
            sys.executable, "-B", tmp_path / "example.py", env={"NUMBA_CACHE_DIR": tmp_path}
        ).stdout
        == "2\n"
    )
    assert index.stat().st_size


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


def test_each_version_of_numba_has_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    usual = KernelCache(run_kernel).folder
    monkeypatch.delitem(sys.modules, "numba", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "numba").mkdir()
    (tmp_path / "numba" / "__init__.py").touch()
    folders = []
    for version in ("0.62.0", "0.62.1", "0.62.0"):
        (tmp_path / "numba" / "_version.py").write_text(f"version = {version!r}")
        folders.append(KernelCache(run_kernel).folder)
    assert usual != folders[0] == folders[2] != folders[1]


def test_kernels_in_a_zip_archive_run_without_a_cache(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "example.pyz", "w") as archive:
        archive.writestr("__main__.py", KERNEL.replace("step(values[0])", "values[0] + 1"))
        archive.writestr("helping.py", "step = None")
    assert spawn(sys.executable, path, env={"NUMBA_CACHE_DIR": tmp_path}).stdout == "2\n"
