"""The examples in the manual run."""

import re
import shlex

import click
import pytest

from tallybayes.cli.main import main
from tests.support import ROOT, invoke

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = re.findall(
        r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    return [
        (kind, code) for kind, code in blocks if kind == "python" or code.startswith("tallybayes")
    ]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, code in examples(page):
        if kind == "python":
            exec(code, names)
        else:
            for line in code.splitlines():
                invoke(*shlex.split(line, comments=True)[1:])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r'(?:\]\(|src=")(?!http)([^)#"]*)#?([^)"]*)', page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def commands(command=main, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


COMMANDS = dict(commands())


def check_usage(line):
    """For an example that cannot run here: its command and its options exist."""
    words = shlex.split(re.split(r" [<>|&]", line)[0], comments=True)[1:]
    path = max((path for path in COMMANDS if tuple(words[: len(path)]) == path), key=len)
    command = COMMANDS[path]
    assert not isinstance(command, click.Group), line
    command.make_parser(click.Context(command)).parse_args(words[len(path) :])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_transcripts_use_real_options(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for line in re.findall(r"^\$ (tallybayes .*)", text, re.MULTILINE):
        check_usage(line)


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: " ".join(path) or "tallybayes")
def test_help_has_an_example(path):
    after_heading = invoke(*path, "--help").stdout.partition("Example")[2]
    lines = re.findall(r"^ +(tallybayes .*)", after_heading, re.MULTILINE)
    assert any(tuple(line.split()[1 : len(path) + 1]) == path for line in lines)
    for line in lines:
        check_usage(line)


@pytest.mark.parametrize("group", [(), ("mail",)])
def test_no_summary_of_a_command_is_cut_short(group):
    assert "...\n" not in invoke(*group, "--help").stdout.partition("Commands:")[2]
