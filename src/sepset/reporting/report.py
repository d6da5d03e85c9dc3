"""Gathering a report's parts, and writing its page."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from importlib.resources import files
from io import BytesIO
from typing import Any

from sepset.checks import text
from sepset.compiling import Floats
from sepset.context import Context, Scheduler
from sepset.drawing.pictures import draw
from sepset.errors import (
    InvalidArgument,
    TooLarge,
    collecting_warnings,
    distinct_warnings,
    listing,
    needing_extra,
    warn,
)
from sepset.files import PathLike, format_suffix, replacing
from sepset.graph.dag import Names
from sepset.inference.interval import FEW_ROWS
from sepset.inference.variable_index import target_names
from sepset.labels import Labels
from sepset.learning.parameters.templates import read_for
from sepset.learning.provenance import passing_on_warnings
from sepset.model.network import Network, check_network
from sepset.reporting import sections
from sepset.reporting.origin import Origin
from sepset.tables.chunks import Chunk
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.matching import match_columns
from sepset.tables.reading import TableReader, Weights
from sepset.tables.schema import variables_of
from sepset.tables.sources import TableLike, rereadable
from sepset.validation.strengths import arc_strengths

_MOST_NODES_WITH_BARS = 40


def report(
    net: Network,
    path: PathLike,
    data: TableLike | None = None,
    targets: Names = (),
    *,
    title: str | None = None,
    weights: Weights = None,
    unknown: Unknown = "error",
    missing: Missing = (),
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
) -> None:
    """Write one HTML page about a network, which needs nothing else to be read or printed.

    It has the picture, how each column was read, the arcs' strengths, the tables with their counts,
    the warnings, and the code that repeats it all. With `data` it has a validation too: out of fold
    if those are the rows that the network was made from. They are read as they were then, unless
    the options say otherwise.

    The page goes to `path`, under the heading `title`. `targets` are the variables whose prediction
    it validates. It needs the extra `report`.

    >>> import pathlib, sepset as ss
    >>> report(ss.example("flu"), "flu.html")
    >>> "Sinus given Flu, Allergy" in pathlib.Path("flu.html").read_text("utf-8")
    True
    """
    check_network(net)
    if format_suffix(path) not in (".html", ".htm"):
        raise InvalidArgument(f"{path}: a report's name must end in .html.")
    with needing_extra("report", "A report"):
        import jinja2
        import matplotlib  # noqa: F401
        import pygraphviz  # noqa: F401

    # A wrong limit is refused here, where it cannot pass for a part that has no answer.
    Context(threads, max_memory, max_work, scheduler=scheduler)
    origin, title = Origin.of(net), title if title is None else text("title", title)
    names = target_names(net, () if targets is None else targets)
    given = {
        "weights": weights,
        "unknown": None if unknown == "error" else unknown,
        "missing": missing or None,
        "scheduler": scheduler,
    }
    options = {name: value for name, value in given.items() if value is not None}
    if data is None and (unused := ["targets"] * bool(names) + [*options]):
        warn(f"Without `data`, {listing(unused)} can have no effect. Give a table to validate on.")
    data = rereadable(data)
    options = origin.reading_options(data) | options if data is not None else {}
    limits: dict[str, Any] = {"threads": threads, "max_memory": max_memory, "max_work": max_work}
    limits["scheduler"] = options.pop("scheduler", None)
    names = names or _favoured(origin)
    with replacing(path) as file, collecting_warnings() as warnings:
        if data is not None:
            _warn_of_other_columns(origin, data, options)
        with passing_on_warnings(ignoring=["unmatched columns"]):
            parts = _parts(origin, data, names, options, limits)
        template = files(__package__).joinpath("page.html").read_text("utf-8")
        pages = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
        )
        if origin.edited:
            warn(f"Edited since the network was fitted: {listing(origin.edited)}.")
        page = pages.from_string(template).render(
            title=title or net.metadata.get("name") or "A Bayesian network",
            description=net.metadata.get("description"),
            warnings=distinct_warnings([*origin.fitting.get("warnings", ()), *warnings]),
            version=version("sepset"),
            few_rows=FEW_ROWS,
            **parts,
        )
        file.write(page.encode(errors="xmlcharrefreplace"))


def _favoured(origin: Origin) -> list[str]:
    return [name for name in origin.net if name in origin.learning.get("targets", ())]


def _warn_of_other_columns(origin: Origin, data: TableLike, options: dict[str, Any]) -> None:
    """Warn of the columns that are no variable, unless the network's record explains them."""
    known = variables_of(origin.net)
    source = _reader(options, Context()).open(data, known, known)
    explained = [*origin.left_out, options.get("weights"), options.get("intervened")]
    headings = Labels(source.names)
    expected = [
        headings.position[heading]
        for name in explained
        if isinstance(name, str)
        for heading in headings.candidates(name)
    ]
    match_columns(source, Labels(known), expected, known.values())


def _reader(options: dict[str, Any], context: Context) -> TableReader:
    rules = CellRules(options.get("unknown", "error"), options.get("missing", ()))
    return TableReader(
        rules, options.get("weights"), context=context, intervened=options.get("intervened")
    )


def _parts(
    origin: Origin,
    data: TableLike | None,
    targets: list[str],
    options: dict[str, Any],
    limits: dict[str, Any],
) -> dict[str, Any]:
    net, gaps, checked, strengths = origin.net, None, None, None
    if data is not None:
        gaps = _gaps(net, data, options, limits)
        with _if_possible("validation"):
            checked = origin.checked(data, targets, options, limits)
    with _if_possible("table of strengths"):
        strengths = arc_strengths(net, data, **options, **limits)
    validation = checked and checked.validation
    script = origin.script(data, validation is not None and validation.folds is not None)
    head, *lines = validation._cells() if validation else [[]]
    confusions = map(sections.confusion, validation.values()) if validation else ()
    return {
        "summary": list(sections.summary(origin)),
        "is_learned": bool(origin.learning),
        "picture": _picture(net, strengths, limits),
        "columns": sections.columns(origin, gaps),
        "has_data": data is not None,
        "strengths": None if strengths is None else sections.strengths(strengths),
        "method": checked and checked.method,
        "validation": validation and sections.Table(head, lines, 2, validation._caption()),
        "plot": _embedded(validation.plot()) if validation and targets else None,
        "confusions": [each for each in confusions if each],
        "tables": [sections.parameters(net, node) for node in net.values()],
        "script": "\n".join([*script, *([checked.call] if checked else [])]),
    }


@contextmanager
def _if_possible(part: str) -> Iterator[None]:
    """A question that has no exact or affordable answer costs the report that part alone."""
    try:
        yield
    except (InvalidArgument, TooLarge) as error:
        warn(f"There is no {part}. {error}")


def _gaps(
    net: Network, data: TableLike, options: dict[str, Any], limits: dict[str, Any]
) -> dict[str, float]:
    """Return the share of each variable's cells that are gaps."""
    with _reader(options, Context(**limits)).connected(data) as reader:
        table, _ = read_for(net, data, reader)
        shares = (table.total(_gap_counts) + table.n_blank) / table.n_rows_read
    return dict(zip(table.schema.nodes, shares.tolist(), strict=True))


def _gap_counts(chunk: Chunk) -> Floats:
    found: Floats = chunk.gaps.sum(axis=1, dtype=float)
    return found


def _picture(net: Network, strengths: Any, limits: dict[str, Any]) -> str:
    options = {name: limits[name] for name in ("max_memory", "max_work")}
    arcs = (
        () if strengths is None else strengths.select("parent", "child", "bits").drop_nulls().rows()
    )
    widths = {(parent, child): bits for parent, child, bits in arcs} or False
    if len(net) <= _MOST_NODES_WITH_BARS:
        with _if_possible("bar in the picture"):
            return draw(net, strengths=widths, **options).svg
    return draw(net, strengths=widths, bars=False).svg


def _embedded(figure: Any) -> str:
    figure.savefig(picture := BytesIO(), format="png", dpi=160, metadata={"Software": None})
    return f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"
