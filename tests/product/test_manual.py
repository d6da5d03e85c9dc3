"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import re
import shutil

import pytest
import typer
from samples import ROOT

import sepset as ss
from sepset.cli.app import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def pages_with(marker):
    pages = [page for page in PAGES if marker in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture(autouse=True)
def _with_the_example_files(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")


@pages_with(">>> ")
def test_python_examples(page):
    result = doctest.testfile(str(page), False, optionflags=FLAGS, encoding="utf-8")
    assert result.attempted
    assert not result.failed


@pages_with("\n$ sepset ")
def test_commands(page, sepset):
    text = page.read_text(encoding="utf-8")
    for arguments, shown in re.findall(r"^\$ sepset (.*)\n((?:(?!\$ |```).*\n)*)", text, re.M):
        run = sepset(arguments)
        assert run.status == 0, run.err
        assert doctest.OutputChecker().check_output(shown, run.out, FLAGS), run.out


@pages_with(".md")
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_every_public_name_loads_and_is_documented():
    for name in ss.__all__:
        assert getattr(ss, name).__doc__, name


def test_every_error_is_public():
    errors = {
        kind.__name__
        for kind in ss.SepsetError.__subclasses__()
        if kind.__module__ == "sepset.errors"
    }
    assert errors <= set(ss.__all__)


def test_the_reference_has_every_public_name_once():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    listed = " ".join(re.findall(r"```\{api\}([^`]*)```", text)).split()
    public = {
        f"{module.__name__}.{name}".removeprefix("sepset.")
        for module in (ss, ss.classify, ss.theory)
        for name in module.__all__
    }
    assert sorted(listed) == sorted(public - {"classify", "theory"})


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+)\.md\)", PAGES[0].read_text(encoding="utf-8"))
    assert {page.stem for page in (ROOT / "docs").glob("*.md")} - set(linked) == {"index"}


def test_the_manual_has_every_command_and_no_option_that_is_not_there():
    commands = typer.main.get_command(app).commands
    text = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert [name for name in commands if f"`{name}`" not in text] == []

    options = {
        name: {word for p in command.params for word in (*p.opts, *p.secondary_opts)}
        for name, command in commands.items()
    }
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    for name, rest in re.findall(r"`sepset ([a-z-]+) ([^`]*)`", text):
        assert set(re.findall(r"--[a-z-]+", rest)) <= options[name], (name, rest)
