"""A Sphinx extension: the directive `api`, which gives the entries of some public names.

`tests/product/interface.txt` says which members and constructors are public.
"""

import inspect
import re
from functools import cached_property
from operator import attrgetter
from pathlib import Path

from docutils import nodes
from docutils.parsers.rst import Parser
from sphinx.util.docutils import SphinxDirective, new_document

import sepset

PINNED = (Path(__file__).parents[2] / "tests/product/interface.txt").read_text(encoding="utf-8")


def has_constructor(name):
    return f"\n{name}(" in f"\n{PINNED}"


def members(name):
    """A class's public members."""
    return re.findall(rf"^{re.escape(name)}\.(\w+)", PINNED, re.M)


def entry(name):
    """The lines that document a name. Plain attributes are told of in their class's docstring."""
    value = attrgetter(name)(sepset)
    if not inspect.isclass(value):
        return [f".. autofunction:: sepset.{name}", ""]
    kind = "exception" if issubclass(value, Exception) else "class"
    # An empty signature hides a constructor that is not public.
    lines = [f".. auto{kind}:: sepset.{name}{'' if has_constructor(name) else '()'}"]
    held = {member: getattr(value, member, None) for member in members(name)}
    shown = [
        member
        for member, each in held.items()
        if inspect.isroutine(each) or isinstance(each, property | cached_property)
    ]
    if shown:
        lines += [f"   :members: {', '.join(shown)}", "   :undoc-members:"]
    return [*lines, ""]


class Api(SphinxDirective):
    """A table of the names in its body, each with its first line, and then their entries."""

    has_content = True

    def run(self):
        names = " ".join(self.content).split()
        lines = [".. autosummary::", "   :signatures: none", ""]
        lines += [f"   ~sepset.{name}" for name in names]
        lines += ["", *(line for name in names for line in entry(name))]
        # autodoc writes reStructuredText, which the page's Markdown parser cannot read.
        document = new_document(self.get_source_info()[0], self.state.document.settings)
        Parser().parse("\n".join(lines), document)
        for target in document.findall(nodes.Element):
            for identifier in target["ids"]:
                self.state.document.ids[identifier] = target
        return document.children


def as_restructured_text(app, what, name, value, options, lines):
    """Docstrings are plain text with `code` and examples. Public names become links."""
    name = name.removeprefix("sepset.")
    # In `learn`, `score` is the option and not the function.
    own = {name, *members(name), *members(name.rpartition(".")[0])}
    own.update(*(re.findall(r"\w+", s) for s in re.findall(rf"^{name}(\(.*)", PINNED, re.M)))

    def marked_up(part):
        if not part.startswith("`"):
            return re.sub(r"([|_\\])", r"\\\1", part)
        code = part.strip("`")
        linked = code in sepset.__all__ and code not in own
        return rf"\ :py:obj:`~sepset.{code}`\ " if linked else rf"\ ``{code}``\ "

    paragraphs = [
        each if each.startswith(">>>") else "".join(map(marked_up, re.split(r"(`[^`]+`)", each)))
        for each in "\n".join(lines).split("\n\n")
    ]
    lines[:] = "\n\n".join(paragraphs).split("\n")


def setup(app):
    app.add_directive("api", Api)
    app.connect("autodoc-process-docstring", as_restructured_text)
