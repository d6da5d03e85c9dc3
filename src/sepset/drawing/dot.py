"""Writing DOT. Users' labels enter it only through `text`, so they stay text."""

import html
import re
from collections.abc import Iterable

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold most


class Markup(str):
    """One of Graphviz's HTML-like labels."""


def text(label: str) -> str:
    """A label as it goes into markup. Graphviz would take \\N for the node's name."""
    shown = _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], label)
    return html.escape(shown).replace("\\", "\\\\") or " "


def identifier(name: str, place: int) -> str:
    """The name itself if it is a plain word; a DOT string cannot hold every other."""
    return f'"{name}"' if re.fullmatch(r"\w{1,200}", name) else f'"node {place + 1}"'


def statement(subject: object, **attributes: object) -> str:
    """A line about a node, an edge or the defaults. Attributes that are None are left out."""
    pairs = (
        f"{key}=<{value}>" if isinstance(value, Markup) else f'{key}="{value}"'
        for key, value in attributes.items()
        if value is not None
    )
    return f"  {subject} [{', '.join(pairs)}];\n"


def digraph(statements: Iterable[str]) -> str:
    return f"digraph network {{\n{''.join(statements)}}}\n"
