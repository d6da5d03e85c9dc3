"""The arguments and options that commands share, and their parsing."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import typer

import sepset as ss

_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}
_SHARE = re.compile(r"(.+?): *([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *(?:,|$)")


def _parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d+(?:\.\d+)?(?:e\d\d?)?) *([kmgt]?)(i?)b?", text.strip().lower())
    if not found:
        raise typer.BadParameter(f"{text!r} is no size. Write it as 500MB, 2GiB or in bytes.")
    return int(float(found[1]) * (1024 if found[3] else 1000) ** _UNITS[found[2]])


Net = Annotated[str, typer.Argument(metavar="NET", help="A network file, or an example's name.")]
Cases = Annotated[
    Path,
    typer.Argument(
        metavar="CASES", help="A table, a folder of Parquet files, or - for standard input."
    ),
]
Given = Annotated[
    list[str] | None,
    typer.Option(
        "--given", "-g", metavar="NAME=STATE", help="A state, or a number. Repeat it for more."
    ),
]
Likelihood = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=W1,W2,...", help="Soft evidence: a weight for each state."),
]
Targets = Annotated[
    list[str] | None,
    typer.Option("--target", "-t", metavar="NAME", help="A variable to answer for. Repeatable."),
]
Missing = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[COLUMN=]LABEL",
        help="A label that means a gap, in one column or in all. Repeatable.",
    ),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The table's encoding, such as gbk or cp1250.")
]
Delimiter = Annotated[
    str | None, typer.Option(metavar="MARK", help="What parts the cells: ';', tab, space, ...")
]
Decimal = Annotated[
    str | None, typer.Option(metavar="MARK", help="The table's decimal mark: '.' or ','.")
]
Sheet = Annotated[
    str | None, typer.Option(metavar="NAME", help="A workbook's sheet, or its position from 0.")
]
Unknown = Annotated[
    Literal["error", "missing"], typer.Option(help="How to treat a label that is no state.")
]
Threads = Annotated[int | None, typer.Option(min=1, metavar="N", help="[default: every core]")]
MaxMemory = Annotated[
    int | None,
    typer.Option(
        parser=_parse_size, metavar="SIZE", help="Such as 2GB. [default: half of what is free]"
    ),
]
MaxWork = Annotated[
    float | None,
    typer.Option(metavar="N", help="The most multiplications for one case. [default: 1e11]"),
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]
SequenceColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="It tells a dynamic network's sequences apart.")
]
TimeColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="It has each row's step, or a regular date.")
]
Filtering = Annotated[
    bool, typer.Option("--filtering", help="In a sequence, go by the past and present only.")
]
Hidden = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A node that is not measured. Repeatable.")
]
TargetArguments = Annotated[list[str], typer.Argument(metavar="TARGET...")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]


def load(net: str, or_graph: bool = False) -> ss.Network:
    """Read a network or a diagram, for a command that knows nothing of time."""
    if isinstance(model := load_any(net, or_graph=or_graph), ss.DynamicNetwork):
        raise ss.InvalidArgument(
            f"{net} is a dynamic network, and this needs a static one. `sepset convert NET OUT "
            "--unroll STEPS` writes that. For a table of sequences, use posteriors, impute, "
            "surprise or forecast."
        )
    return cast(ss.Network, model)


def load_any(net: str, two_slice: bool = False, or_graph: bool = False) -> Any:
    """Read a network file, or an example if the name has no extension and no folder.

    With `or_graph`, it may hold a graph alone.
    """
    if is_table(net):
        raise ss.InvalidArgument(
            f"{net} names a table of cases, where a network file belongs. The network comes before "
            "the table, and `sepset learn DATA -o NET` makes one."
        )
    is_file = Path(net).suffix or Path(net).name != net or two_slice
    model = ss.read(net, two_slice=two_slice) if is_file else ss.example(net)
    if isinstance(model, ss.DAG) and not or_graph:
        raise ss.InvalidArgument(f"{net} holds a graph with no tables. `sepset fit` learns them.")
    return model


def is_table(path: str) -> bool:
    return Path(path).suffix.lower() in (".csv", ".tsv", ".parquet")


def names(net: Any, texts: Iterable[str]) -> list[str]:
    """Read variables' names. A text is split at its commas, unless it is a name as it stands."""
    dag = getattr(net, "dag", net)
    found = [name for t in texts if t for name in ([t] if t in dag else t.split(","))]
    for name in found:
        if name not in dag and (alone := name.partition("=")[0]) in dag:
            raise ss.InvalidArgument(
                f"This looks at the graph only, which has no states. Write {name!r} as {alone!r}."
            )
    return [*map(dag._resolve, found)]


def causal_question(
    net: ss.Network, treatment: str | None, outcome: str | None, hidden: Sequence[str] | None
) -> dict[str, Any]:
    sides = {"treatment": treatment, "outcome": outcome}
    found = {role: None if text is None else names(net, [text]) for role, text in sides.items()}
    return found | {"hidden": names(net, hidden or ())}


def chance_part(net: "ss.Network | ss.InfluenceDiagram") -> ss.Network:
    return net.network if isinstance(net, ss.InfluenceDiagram) else net


def gap_labels(
    texts: Sequence[str] | None, table: Any, net: Iterable[str] | None = None
) -> list[str] | dict[str | None, list[str]]:
    """Parse each --missing. It is COLUMN=LABEL only if what precedes an `=` names a column."""
    texts = list(texts or ())
    if not any("=" in text for text in texts):
        return texts
    names = [*table.columns, *(net or ())]
    columns = {name.casefold(): name for name in reversed(names)} | {name: name for name in names}
    found: dict[str | None, list[str]] = {None: texts}  # a cell may also read a=9 in full
    for text in texts:
        starts = [text[:place] for place, character in enumerate(text) if character == "="]
        for start in starts:
            if column := columns.get(start) or columns.get(start.strip().casefold()):
                found.setdefault(column, []).append(text[len(start) + 1 :])
                break
        else:
            if starts and any(map(str.isalpha, starts[0])):
                message = f"There is no column {starts[0]!r}, so all of {text!r} is a gap's label."
                warnings.warn(message, ss.SepsetWarning, stacklevel=2)
    return found if len(found) > 1 else texts


def pairs(net: ss.Network, texts: Sequence[str] | None) -> dict[str, str]:
    """Parse each NAME=VALUE, or read a .evid file, into one mapping by variable."""
    found: dict[str, str] = {}
    for text in texts or ():
        is_file = "=" not in text and text.lower().endswith((".evid", ".evid.gz"))
        for name, value in ss.read_evidence(net, text).items() if is_file else [_split(net, text)]:
            if found.setdefault(name, value) != value:
                raise ss.InvalidArgument(
                    f"{name!r} is given twice: as {found[name]!r} and {value!r}."
                )
    return found


def settings(net: ss.Network, texts: Sequence[str]) -> dict[str, object]:
    """Parse each NAME=VALUE, NAME=STATE:P,STATE:P,... or NAME=mean:M,sd:S."""
    return {name: _setting(net, name, text) for name, text in pairs(net, texts).items()}


def _setting(net: ss.Network, name: str, text: str) -> object:
    states = [state.casefold() for state in getattr(chance_part(net).get(name), "states", ())]
    # A label may hold commas and colons, so each part ends only at a number.
    parts = list(_SHARE.finditer(text))
    if text.strip().casefold() in states or not parts:
        return text
    shares = {part[1].strip(): float(part[2]) for part in parts}
    if len(shares) < len(parts) or parts[-1].end() < len(text):
        raise ss.InvalidArgument(f"Write {text!r} as LABEL:NUMBER,..., with each label once.")
    if name not in net.continuous:
        return shares
    if shares.keys() != {"mean", "sd"}:
        raise ss.InvalidArgument(f"Set {name!r} to a number, or write {name}=mean:5,sd:2.")
    return ss.Normal(shares["mean"], shares["sd"])


def _split(net: ss.Network, text: str) -> tuple[str, str]:
    """Split NAME=VALUE at the first `=` that ends a variable's name."""
    first, *later = text.split(",")
    if later and first.partition("=")[0] in net and all(_is_pair(net, part) for part in later):
        raise ss.InvalidArgument(f"Repeat the option for each part of {text!r}.")
    signs = [place for place, character in enumerate(text) if character == "="]
    if not signs:
        raise ss.InvalidArgument(f"Write {text!r} as NAME=VALUE.")
    for place in signs:
        with suppress(ss.UnknownName):
            return net[text[:place]].name, text[place + 1 :]
    return net[text[: signs[0]]].name, ""  # raises, with the nearest name


def _is_pair(net: ss.Network, text: str) -> bool:
    name, sign, value = text.partition("=")
    if not sign or name not in net:
        return False
    return net[name].name in net.continuous or value in getattr(net[name], "states", ())


def numbers(net: ss.Network, texts: Sequence[str] | None, role: str) -> dict[str, list[float]]:
    """Parse each NAME=X,Y,... into a list of numbers. `role` names them in an error."""
    found = {}
    for name, text in pairs(net, texts).items():
        try:
            found[name] = [float(weight) for weight in text.split(",")]
        except ValueError:
            raise ss.InvalidArgument(
                f"The {role} of {name!r} must be numbers with commas between, not {text!r}."
            ) from None
    return found


def question(
    net: ss.Network,
    given: Sequence[str] | None,
    likelihood: Sequence[str] | None,
    max_memory: int | None,
    max_work: float | None,
) -> dict[str, Any]:
    """Return the keyword arguments for evidence and limits that every single query takes."""
    return {
        "given": pairs(net, given),
        "likelihood": numbers(net, likelihood, "likelihood"),
        "max_memory": max_memory,
        "max_work": max_work,
    }
