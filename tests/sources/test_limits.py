"""Input past a limit is refused in one line, by a process that has little memory."""

import gzip
import sys
import zipfile

import pytest
import xlsxwriter

import tallybayes as tb
from tests.support import COMMAND, spawn

MEGABYTE = 1 << 20
MOST_MEGABYTES = 800
# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURED = (
    "import resource, subprocess, sys; status = subprocess.run(sys.argv[1:]).returncode; "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000); sys.exit(status)"
)


def gzipped(start, piece, megabytes, end=b"\n"):
    member = gzip.compress(piece * (MEGABYTE // len(piece)))
    return lambda path: path.write_bytes(
        gzip.compress(start) + member * megabytes + gzip.compress(end)
    )


def plain(text):
    return lambda path: path.write_text(text)


def workbook(path, far=None, is_blank=False):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["label", "a", "b"])
        sheet.write_column(0, 1, ["text", "one", "two"])
        if far:
            sheet.write(far, None if is_blank else "x", book.add_format({"bold": True}))


def swollen_workbook(path):
    workbook(path)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", " ")
        archive.getinfo("xl/worksheets/sheet2.xml").file_size = 2_000 * MEGABYTE


HEADER = b"label,text\na,one\n"
CASES = {
    "a line": (gzipped(HEADER + b"b,", b"x", 120), "line 3: over the limit"),
    "a text": (gzipped(HEADER + b"b,", b"x", 50), "line 3: the text is over the limit"),
    "a quoted field": (
        gzipped(HEADER + b'b,"', b"x" * 999 + b"\n", 120),
        "line 3: a field is over",
    ),
    "columns": (plain("label," + ",".join(map(str, range(30_000)))), "limit of 20,000"),
    "separators in the header": (gzipped(b'"label",text', b",", 60), "limit of 20,000"),
    "separators in a row": (gzipped(HEADER + b'b,"x"', b",", 60), "limit of 20,000"),
    "classes": (plain("label,text\n" + "".join(f"c{n},x\n" for n in range(70_000))), "65,535"),
    "gzip": (gzipped(HEADER, b"b,two\n", 3_000), "decompresses to over the limit"),
    "a workbook": (swollen_workbook, "decompresses to over the limit"),
    "a far cell": (lambda path: workbook(path, "XFD1048576"), "reaches to XFD1048576"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="memory is measured as Linux does")
@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused(case, tmp_path):
    write, message = CASES[case]
    write(path := tmp_path / "data")
    command = (*COMMAND, "train", path, "-o", tmp_path / "model")
    done = spawn(sys.executable, "-c", MEASURED, *command, check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert str(path) in line
    assert message in line
    assert int(done.stdout) < MOST_MEGABYTES


def test_a_far_cell_that_has_only_a_format_does_not_count(tmp_path):
    workbook(tmp_path / "data", "XFD1048576", is_blank=True)
    assert tb.read(tmp_path / "data") == (["one", "two"], ["a", "b"])
