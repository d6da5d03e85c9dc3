"""Reading and writing a network or a diagram in the format that its file's extension names."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from sepset.checks import also_named, flag, warn_of_no_effect
from sepset.errors import (
    InvalidArgument,
    InvalidModel,
    ParseError,
    SepsetError,
    TooLarge,
    in_bytes,
    listing,
    warn,
)
from sepset.files import DAMAGED_GZIP, PathLike, format_suffix, open_bytes, replacing
from sepset.formats.collector import without_collections
from sepset.formats.continuous.refusals import check_format_holds
from sepset.formats.decisions.writing import check_holds_diagram, kind_of, warn_of_recall
from sepset.formats.levels import state_values
from sepset.formats.sizes import table_bytes
from sepset.formats.text import description_of
from sepset.graph.dag import DAG
from sepset.labels import Labels
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Evidence, Given
from sepset.model.graphical import GraphicalModel
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.tabular import Findings

MAX_FILE_BYTES = 256_000_000  # after any decompression

_FORMATS = {
    ".json": "native", ".bif": "bif", ".xmlbif": "xmlbif", ".bifxml": "xmlbif", ".xml": "xmlbif",
    ".net": "hugin", ".xdsl": "genie", ".dne": "netica", ".dnet": "netica", ".dsc": "dsc",
    ".uai": "uai", ".xlsx": "workbook", ".dagitty": "dagitty",
}  # fmt: skip
_READ_ONLY = {".oobn": "hugin"}
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_WITH_BINS = ("native", "hugin", "genie", "netica")
# These formats have no closing mark, so only a comment tells an empty network from a cut file.
_COMMENT_MARKS = {"bif": "//", "dsc": "//", "hugin": "%"}
_ADVICE = {
    ".neta": "This is Netica's binary format. Netica can save the network as .dne.",
    ".hkb": "This is Hugin's binary format. Hugin can save the network as .net.",
    ".oobn": "That is only read. For Hugin, write .net.",
    ".dsl": "This is GeNIe's old format. GeNIe can save the network as .xdsl.",
    ".txt": "If it is dagitty's text, name it .dagitty.",
    ".xbl": "This is BayesiaLab's own format. Export the network in one of those.",
    **dict.fromkeys(
        (".xls", ".xlsm", ".xlsb", ".ods", ".numbers"),
        "If it is a network's workbook, save it as .xlsx again.",
    ),
    **dict.fromkeys(
        (".csv", ".tsv", ".parquet"),
        "This names a table of cases. learn makes a network from one, and fit fills in a graph.",
    ),
}
_EXAMPLES = Path(__file__).parent / "examples"


# A plain union would fail the type checks of every caller who knows that the file is a network's.
@without_collections
def read(path: PathLike, *, two_slice: bool = False) -> Network | Any:
    """Read a network file. The extension names the format, and may be followed by .gz.

    dagitty's text gives a `CausalGraph`. A file with a decision or a utility gives an
    `InfluenceDiagram`, and a temporal one a `DynamicNetwork`. With `two_slice`, so does an ordinary
    file that names its variables as pyAgrum does: `X0` at the first step, and `Xt` at later ones.

    >>> import sepset as ss
    >>> ss.write(ss.example("asia"), "asia.xdsl.gz")
    >>> ss.read("asia.xdsl.gz")
    <Network of 8 variables, 8 arcs and 18 parameters>
    """
    open_bytes(path).close()  # a missing file is reported as that, whatever its name
    form, two_slice = _format_of(path, ParseError), flag("two_slice", two_slice)
    net = (
        form.load(path, MAX_FILE_BYTES)
        if hasattr(form, "load")  # it is no text
        else _parsed(form, text_of(path), path)
    )
    if not two_slice:
        return net
    from sepset.formats.dynamic.two_slices import from_two_slices

    return from_two_slices(net, str(path))


@without_collections
@also_named(dbn="net")
def write(
    net: Network | InfluenceDiagram | DynamicNetwork | DAG, path: PathLike, *, rename: bool = False
) -> None:
    """Write a network, with every digit needed to read it back. A failure changes no file.

    A label that the format cannot hold is refused by name or, with `rename`, changed with a
    warning. `rename` also changes those that other tools would not read. Only .json and .xlsx
    hold every label and every compact distribution. The latter has a sheet for each node. They also
    hold every mixed network; .net and .xdsl hold one with no transform and no Softmax of a number.
    An influence diagram goes into any format but .bif, .dsc and .uai. A dynamic network goes into
    .json or, if it is discrete, .xdsl. A graph alone goes into .dagitty.

    >>> import sepset as ss
    >>> ss.write(ss.example("flu"), "flu.json")
    >>> ss.read("flu.json") == ss.example("flu")
    True
    """
    if isinstance(net, DAG | Network) and format_suffix(path) == ".dagitty":
        _write_graph(net, path, flag("rename", rename))
        return
    if isinstance(net, DAG):
        raise InvalidArgument(
            f"{path}: a DAG has no tables, so write it as .dagitty, or learn them with fit(dag, "
            "data)."
        )
    if not isinstance(net, Network | InfluenceDiagram | DynamicNetwork):
        raise InvalidArgument(
            f"write takes a model or a DAG and then a path, not {type(net).__name__}."
        )
    form, rename = _format_of(path, InvalidArgument), flag("rename", rename)
    if format_suffix(path) == ".dagitty":
        raise InvalidModel(
            f"{path} cannot hold decisions or time. Write .json, or its arcs alone, which are in "
            "its `dag`."
        )
    if isinstance(net, DynamicNetwork):
        _write_dynamic(net, form, path, rename)
        return
    if hasattr(form, "save"):  # it is no text, and holds everything
        with replacing(path) as file:
            form.save(net, file, str(path))
        return
    holds_all = format_suffix(path) == ".json"
    if not holds_all:
        if isinstance(net, InfluenceDiagram):
            check_holds_diagram(net, getattr(form, "DIAGRAMS", None), path)
        check_format_holds(net, path)
        _check_tables_fit(net.values(), form, path)
    if form.RULES:
        net = form.RULES.enforce(net, rename)
    _write_text(_rendered(form, net, path), path)
    if not holds_all:
        _warn_of_losses(net, form, path)
        if isinstance(net, InfluenceDiagram):
            warn_of_recall(net, form.DIAGRAMS, path)


def _write_graph(graph: DAG | Network, path: PathLike, rename: bool) -> None:
    from sepset.formats.dagitty import to_dagitty

    _write_text([to_dagitty(graph)], path)
    warn_of_no_effect(write, "on a .dagitty file", rename=rename)
    if isinstance(graph, Network):
        warn(f"{path} has no place for states or tables. A .json file keeps them.")


def _write_dynamic(dbn: DynamicNetwork, form: ModuleType, path: PathLike, rename: bool) -> None:
    from sepset.formats.dynamic.plates import plates_of
    from sepset.formats.dynamic.slices import under_rules

    if format_suffix(path) == ".json":
        _write_text(form.render(dbn), path)
        return
    if format_suffix(path) != ".xdsl":
        able = ".json" if dbn.continuous else ".json or .xdsl"
        raise InvalidModel(
            f"{path} cannot hold a dynamic network. Write {able}, or write a fixed number of "
            "steps: dbn.unroll(steps)."
        )
    plates = plates_of(under_rules(dbn, form.RULES, rename), path)
    _check_tables_fit([*plates.first.values(), *(node for _, node in plates.later)], form, path)
    _write_text(form.render(plates.first, plates), path)
    _warn_of_losses(plates.first, form, path)
    plates.warn_of_added_arcs(path)


def _write_text(pieces: Iterable[str], path: PathLike) -> None:
    size = 0
    with replacing(path) as file:
        for piece in pieces:
            # Only JSON lets a lone surrogate through, and this is JSON's own way to write one.
            size += file.write(piece.encode(errors="backslashreplace"))
            _check_size(size, path)


def _check_tables_fit(nodes: Iterable[Node], form: ModuleType, path: PathLike) -> None:
    """Refuse a file that is bound to be too large, before any of it is written."""
    stays_compact, total = getattr(form, "stays_compact", lambda node: False), 0
    for node in nodes:
        if kind_of(node) == "chance" and stays_compact(node):
            continue
        total += table_bytes(node, format_suffix(path), MAX_FILE_BYTES)
        if total > MAX_FILE_BYTES:
            advice = "" if node._local._STORES_TABLE else " A .json file keeps that node compact."
            raise TooLarge(
                f"{path}: a network file may hold at most {in_bytes(MAX_FILE_BYTES)} of text. With "
                f"the table of {node.name!r} this would pass "
                f"{in_bytes(min(total, 10**300))}.{advice}"
            )


def _warn_of_losses(net: GraphicalModel, form: ModuleType, path: PathLike) -> None:
    """Say in one warning what the format had no place for."""
    kind, lost = _FORMATS[format_suffix(path)], []
    if kind not in _WITH_BINS and (binned := [n for n in net if net[n]._states and net[n].bins]):
        lost.append(f"the bins of {listing(binned)}, whose states will accept no raw numbers")
    held = form.held_state_values(net) if hasattr(form, "held_state_values") else {}
    if valued := [name for name in state_values(net) if name not in held]:
        lost.append(f"the values of the states of {listing(valued)}")
    if kind == "uai" and any(node.title or node.description for node in net.values()):
        lost.append("titles and descriptions")
    if kind in ("uai", "dsc") and description_of(net):
        lost.append("the network's description")
    if lost:
        warn(f"{path} has no place for {', nor for '.join(lost)}. A .json file keeps them.")


def example(name: str) -> Any:
    """A model that comes with sepset: asia, burglary, car, flu, radio, oil or weather.

    oil is an influence diagram, and weather a dynamic network.

    >>> example("burglary").names
    ('Burglary', 'Earthquake', 'Alarm', 'JohnCalls', 'MaryCalls')
    """
    paths = sorted(_EXAMPLES.iterdir())
    path = paths[Labels(path.stem for path in paths).index(name, "example")]
    return _format_of(path, ParseError).parse(path.read_text("utf-8"), str(path))


def read_evidence(net: Network, path: PathLike) -> Findings[str]:
    """The findings in a UAI evidence file, which gives variables and states by position.

    >>> import sepset as ss
    >>> ss.write_evidence(ss.example("flu"), {"Nose": "no"}, "flu.evid")
    >>> ss.read_evidence(ss.example("flu"), "flu.evid")
    {'Nose': 'no'}
    """
    from sepset.formats.uai import parse_evidence

    check_network(net)
    findings = parse_evidence(text_of(path), str(path))
    for v, state in findings.items():
        if v < len(net) and net.names[v] in net._gaussians:
            raise ParseError(_holds_no_numbers(path, net.names[v]))
        if v >= len(net) or state >= len(net[net.names[v]].states):
            raise ParseError(f"{path}: the network has no variable {v} with a state {state}.")
    return Findings((net.names[v], net[net.names[v]].states[s]) for v, s in findings.items())


def write_evidence(net: Network, given: Given, path: PathLike) -> None:
    """Write findings as a UAI evidence file, by their positions in `net`.

    >>> import pathlib, sepset as ss
    >>> ss.write_evidence(ss.example("flu"), {"Nose": "no"}, "flu.evid")
    >>> pathlib.Path("flu.evid").read_text().split()
    ['1', '3', '1']
    """
    from sepset.formats.uai import render_evidence

    evidence = Evidence.checked(net, given, None)
    if evidence.numbers:
        raise InvalidArgument(_holds_no_numbers(path, min(evidence.numbers)))
    hard = evidence.hard
    with replacing(path) as file:
        file.write(render_evidence({v: hard[n] for v, n in enumerate(net) if n in hard}).encode())


def _holds_no_numbers(path: PathLike, name: str) -> str:
    return (
        f"{path}: a UAI evidence file holds the positions of states, and {name!r} is continuous. "
        "Give its number by name, or keep the case as a row of a table."
    )


def text_of(path: PathLike) -> str:
    """Return a file's text, decompressed and decoded, with its line ends made uniform."""
    from bs4 import UnicodeDammit

    data = bytearray()
    with open_bytes(path) as file:
        try:
            while block := file.read(2**24):
                data += block
                _check_size(len(data), path)
        except DAMAGED_GZIP as error:
            raise ParseError(f"{path}: the gzip data is damaged or cut short ({error}).") from None
    if not data:
        raise ParseError(f"{path}: the file is empty.")
    decoded = UnicodeDammit(bytes(data), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    is_known = decoded.original_encoding in _ENCODINGS  # any other is a guess
    if not is_known or decoded.contains_replacement_characters or "\0" in text[:1000]:
        raise ParseError(
            f"{path}: this is no text in UTF-8, UTF-16 with its mark, or Windows-1252. sepset "
            f"reads {listing(_FORMATS, 20)}. Netica can save a binary file as .dne."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _rendered(form: ModuleType, net: GraphicalModel, path: PathLike) -> Iterator[str]:
    yield from form.render(net)
    if not net and (mark := _COMMENT_MARKS.get(_FORMATS.get(format_suffix(path), ""))):
        yield f"{mark} This network has no variables.\n"


def _parsed(form: ModuleType, text: str, path: PathLike) -> GraphicalModel:
    """Refuse a file with no variables as cut short or foreign, unless `write` gives just that."""
    net: GraphicalModel = form.parse(text, str(path))
    is_doubtful = not net and format_suffix(path) not in (".json", ".dagitty")
    if is_doubtful and text.split() != "".join(_rendered(form, net, path)).split():
        raise ParseError(f"{path}: the file declares no variables.")
    return net


def _check_size(size: int, path: PathLike) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"{path}: a network file may hold at most {in_bytes(MAX_FILE_BYTES)} of text."
        )


def _format_of(path: PathLike, error: type[SepsetError]) -> ModuleType:
    """Return the module for the path's extension, or raise `error`."""
    formats = _FORMATS | _READ_ONLY if error is ParseError else _FORMATS
    if format_suffix(path) not in formats:
        rule = f"{path}: a network file's name must end in one of {listing(formats, 20)}."
        raise error(f"{rule} {_ADVICE.get(format_suffix(path), '')}".strip())
    return import_module(f"sepset.formats.{formats[format_suffix(path)]}")
