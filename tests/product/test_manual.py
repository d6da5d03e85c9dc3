"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import re
import shutil

import pytest
from samples import ROOT

import sepset as ss

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def pages_with(marker):
    pages = [page for page in PAGES if marker in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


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
