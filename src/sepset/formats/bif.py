"""The Bayesian Interchange Format, as JavaBayes, bnlearn, aGrUM and pgmpy write it.

A `table` lists the child's index slowest and the last parent's fastest. A row is placed by its
own labels. A `default` row fills what nothing else sets; without one a missing row is an error.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from math import prod

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, counted
from sepset.formats.assembly import Assembly
from sepset.formats.tokens import C_COMMENTS, Syntax, Tokens
from sepset.labels import Labels
from sepset.model.network import Network

_SYNTAX = Syntax(comment=C_COMMENTS, word=r'(?:[^\s{}(),;|"/]++|/(?![/*]))++')
_PROPERTY_TEXT = re.compile(r'((?:"[^"]*+"|[^";])*+);')
_STATE_COUNT = re.compile(r"discrete\s*\[\s*(\d{1,9})\s*\]", re.IGNORECASE)
_PLAIN_ROW_LABELS = re.compile(r'\(([^{}();|"/]*+)\)')
_BARE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")


@dataclass
class _Probability:
    """A `probability` block, kept until every variable is declared."""

    position: int
    name: str
    parents: list[str]
    table: list[float] | None = None
    default: list[float] | None = None
    rows: list[tuple[int, list[str], list[float]]] = field(default_factory=list)


def parse(text: str, source: str) -> Network:
    tokens = Tokens(text, source, _SYNTAX)
    assembly = Assembly(source, tokens.where)
    metadata: dict[str, str] = {}
    blocks = []
    inside_network = False  # some writers close this block only at the end of the file
    while tokens.next or inside_network:
        if not inside_network and tokens.accept("network"):
            if title := " ".join(tokens.names("{")):
                metadata["name"] = title
            inside_network = True
        elif inside_network and tokens.accept("}"):
            inside_network = False
        elif tokens.accept("variable"):
            _variable(tokens, assembly)
        elif tokens.accept("probability"):
            blocks.append(_probability(tokens))
        elif not _skip_property(tokens):
            raise tokens.unexpected("'variable' or 'probability'")
    for block in blocks:
        with assembly.at(block.position):
            assembly.define(block.name, block.parents, _lay_out(block, assembly))
    return assembly.network(metadata)


def _skip_property(tokens: Tokens) -> bool:
    if not tokens.accept("property"):
        return tokens.accept(";")
    if not tokens.match(_PROPERTY_TEXT):
        raise tokens.error("this property is never closed by ';'.")
    return True


def _variable(tokens: Tokens, assembly: Assembly) -> None:
    position, name = tokens.position, tokens.name("a variable's name")
    tokens.expect("{")
    states = None
    while not tokens.accept("}"):
        if _skip_property(tokens):
            continue
        if states is not None or not tokens.accept("type"):
            raise tokens.unexpected(f"'property' or '}}' in the variable {name!r}")
        if not (count := tokens.match(_STATE_COUNT)):
            raise tokens.unexpected(f"'discrete [ n ]' as the type of {name!r}")
        tokens.expect("{")
        states = tokens.names("}")
        if len(states) != int(count[1]):
            raise tokens.error(
                f"{name!r} declares {count[1]} states but lists {len(states)}.", count.start()
            )
    assembly.declare(name, states or [], position)


def _probability(tokens: Tokens) -> _Probability:
    position = tokens.position
    tokens.expect("(")
    block = _Probability(position, tokens.name("a variable's name"), tokens.names(")", ",|"))
    tokens.expect("{")
    while not tokens.accept("}"):
        position = tokens.position
        if plain := tokens.match(_PLAIN_ROW_LABELS):
            block.rows.append((position, plain[1].replace(",", " ").split(), tokens.numbers(";")))
        elif tokens.accept("("):
            block.rows.append((position, tokens.names(")"), tokens.numbers(";")))
        elif block.table is None and tokens.accept("table"):
            block.table = tokens.numbers(";")
        elif block.default is None and tokens.accept("default"):
            block.default = tokens.numbers(";")
        elif not _skip_property(tokens):
            raise tokens.unexpected(f"a row, or one 'table' or 'default', for {block.name!r}")
    return block


def _lay_out(block: _Probability, assembly: Assembly) -> Floats:
    *parent_sizes, size = assembly.shape(block.name, block.parents)
    rows = np.full((prod(parent_sizes), size), np.nan)
    if block.default is not None:
        if len(block.default) != size:
            raise InvalidModel(f"the default row of {block.name!r} needs {size} numbers.")
        rows[:] = block.default
    if block.table is not None:
        if len(block.table) != rows.size:
            return np.array(block.table)  # the assembly words the complaint
        rows[:] = np.reshape(block.table, (size, -1)).T
    if block.rows:
        rows[_row_numbers(block, assembly)] = [numbers for _, _, numbers in block.rows]
    if (unset := np.isnan(rows[:, 0])).any():
        row = assembly.describe(block.parents, int(unset.argmax()))
        raise InvalidModel(f"the table of {block.name!r} lacks {row}.")
    return rows


def _row_numbers(block: _Probability, assembly: Assembly) -> list[int]:
    size = len(assembly.states[block.name])
    parents = [(f"state of {name!r}", Labels(assembly.states[name])) for name in block.parents]
    placed: dict[int, None] = {}
    for position, states, numbers in block.rows:
        try:
            if len(states) != len(parents) or len(numbers) != size:
                raise InvalidModel(
                    f"a row of {block.name!r} needs {counted(len(parents), 'parent state')} and "
                    f"{counted(size, 'number')}; this one has {len(states)} and {len(numbers)}."
                )
            row = 0
            for state, (kind, labels) in zip(states, parents, strict=True):
                index = labels.position.get(state)
                row *= len(labels.position)
                row += labels.index(state, kind) if index is None else index
            if row in placed:
                described = assembly.describe(block.parents, row)
                raise InvalidModel(f"the table of {block.name!r} gives {described} twice.")
            placed[row] = None
        except (InvalidModel, KeyError):
            with assembly.at(position):
                raise
    return list(placed)


def render(net: Network) -> Iterator[str]:
    title = str(net.metadata.get("name", "unknown"))
    yield f"network {_label(re.sub(_UNWRITABLE, ' ', title))} {{\n}}\n"
    states = {name: [_label(state) for state in node.states] for name, node in net.items()}
    for name, labels in states.items():
        yield f"variable {_label(name)} {{\n"
        yield f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};\n}}\n"
    for name, node in net.items():
        bar = f" | {', '.join(map(_label, node.parents))}" if node.parents else ""
        yield f"probability ( {_label(name)}{bar} ) {{\n"
        rows = node.table.reshape(-1, len(node.states))
        for key, row in zip(product(*(states[p] for p in node.parents)), rows, strict=True):
            head = f"({', '.join(key)})" if key else "table"
            yield f"  {head} {', '.join(map(repr, row.tolist()))};\n"
        yield "}\n"


_UNWRITABLE = re.compile(r'["\x00-\x1f]')


def _label(text: str) -> str:
    if _UNWRITABLE.search(text):
        raise InvalidModel(
            f"BIF cannot hold the label {text!r}: it has no way to write a double quote or a "
            "control character. Rename it."
        )
    return text if _BARE.fullmatch(text) else f'"{text}"'
