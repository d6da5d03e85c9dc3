"""The choices in the learning dialog: what they make of a table's columns, and running them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any

import sepset as ss
from sepset.checks import one_of
from sepset.errors import collecting_warnings, counted
from sepset.explorer.models import bins_of, kind_of, role_of, shown_states_of, states_of
from sepset.explorer.typed_numbers import parse_number, separator_fault
from sepset.explorer.wording import title_of
from sepset.progress import Report

# What a column can be read as, for each task. A fit has its variables from the network.
_READINGS = {
    "learn": (
        "automatic",
        "labels",
        "number",
        "bins",
        "edges",
        "weights",
        "sequence",
        "time",
        "nothing",
    ),
    "fit": ("automatic", "weights", "sequence", "time"),
    "fit-states": ("automatic", "labels", "number", "bins", "edges", "weights"),
}
# Readings that only one column can have, which are options of that name.
_PURPOSES = {
    "weights": "How often each row counts",
    "sequence": "Which sequence a row belongs to",
    "time": "Each row's step or date",
}
_MOST_STATES_UNASKED = 60
_STATES_SHOWN = 6
_SAID_BY_COLUMN = ("Left out", "Made a state of each label")  # warnings that the list makes idle


@dataclass(frozen=True)
class LearningPlan:
    """A task, with the options for reading its table.

    `columns` lists those that the user has decided on: each a name, one of `_READINGS`, and the
    text that gives its number of bins or its edges. `file` has the options of `read_table`.
    With `numbers`, the columns that would be binned stay numbers. With a column of sequences or of
    times, a dynamic network is learned, whose arcs reach up to `lags` steps back.
    """

    task: str
    missing: Sequence[str] = ()
    strays_are_gaps: bool = False
    columns: Sequence[tuple[str, str, str]] = ()
    file: Mapping[str, str] = field(default_factory=dict)
    numbers: bool = False
    lags: int = 1

    def __post_init__(self) -> None:
        one_of("task", self.task, _READINGS)

    def run(self, path: Path, net: ss.Network, progress: Report) -> ss.Network:
        """Learn a network from the table, or fit `net` to it."""
        table = ss.read_table(path, **self.file)
        options = self._options(table, net)
        if self.task == "learn":
            options |= {"lags": self.lags} if self._read_as("sequence", "time") else {}
            return ss.learn(table, **options, progress=progress)
        return ss.fit(net if self.task == "fit" else net.dag, table, **options, progress=progress)

    def preview(self, path: Path, net: ss.Network) -> dict[str, Any]:
        """Say how each column is read, or else what `problem` stops the reading.

        Columns that `learn` would leave out, or that have too many states for a card, are marked
        `isLeftOut`, unless the user has decided on them.
        """
        names, found, problem = list[str](), dict[str, tuple[str, bool]](), None
        with collecting_warnings() as remarks:
            try:
                names = ss.read_table(path, **self.file).columns
                found = self._described(path, names, net)
            except ss.SepsetError as error:
                problem = str(error)
        described = (found.get(name, ("", False)) for name in names)
        return {
            "columns": [
                {"name": name, "description": description, "isLeftOut": is_left_out}
                for name, (description, is_left_out) in zip(names, described, strict=True)
            ],
            "readings": [
                reading
                for reading in _READINGS[self.task]
                if reading not in ("sequence", "time")
                or self.task == "learn"
                or kind_of(net) == "dynamic"
            ],
            "problem": problem,
            "remarks": [r for r in dict.fromkeys(remarks) if not r.startswith(_SAID_BY_COLUMN)],
        }

    def _described(
        self, path: Path, names: list[str], net: ss.Network
    ) -> dict[str, tuple[str, bool]]:
        """Return each column's description, and whether it is left out."""
        nodes, left_out = self._variables(path, names, net)
        found = dict.fromkeys(names, ("Not used.", False))
        found |= {name: (f"Left out: {why}.", True) for name, why in left_out.items()}
        found |= {name: (_description(node), False) for name, node in nodes.items()}
        for reading, purpose in _PURPOSES.items():
            found |= dict.fromkeys(self._read_as(reading), (f"{purpose}.", False))
        for name in nodes.keys() - self._read_as("labels", "bins", "edges"):
            if self.task == "learn" and (n := len(states_of(nodes[name]))) > _MOST_STATES_UNASKED:
                why = f"{n:,} different labels, such as {nodes[name].states[0]}, are too many"
                found[name] = f"Left out: {why}.", True
        return found

    def _variables(
        self, path: Path, names: list[str], net: ss.Network
    ) -> tuple[dict[str, ss.Node], dict[str, str]]:
        """Return the node that each column stands for, and why others are left out.

        A network with no arcs is learned, so that the columns are read just as they will be.
        """
        if self.task == "fit":
            titled = {title_of(node): node for node in net.values()}
            return {
                n: net[n] if n in net else titled[n] for n in names if n in net or n in titled
            }, {}
        table = ss.read_table(path, **self.file)
        alone = self._without_arcs(table, net, self._options(table, net))
        if self.task == "fit-states":
            return {name: alone[name] for name in names if name in alone}, {}
        return dict(alone), alone.metadata["learning"]["left_out"]

    def _without_arcs(self, table: Any, net: ss.Network, options: dict[str, Any]) -> ss.Network:
        if self.task == "fit-states":
            return ss.fit(ss.DAG(nodes=net.names), table, **options)
        return ss.learn(table, method="hill-climbing", max_parents=0, **options)

    def _read_as(self, *readings: str) -> list[str]:
        """Return the columns with one of these readings, if the task allows it."""
        allowed = set(readings).intersection(_READINGS[self.task])
        return [name for name, reading, _ in self.columns if reading in allowed]

    def _options(self, table: Any, net: ss.Network) -> dict[str, Any]:
        """Return the keyword arguments for `learn` or `fit`."""
        options: dict[str, Any] = {
            "missing": self.missing,
            "unknown": "missing" if self.strays_are_gaps else "error",
        }
        binned = self._read_as("labels", "bins", "edges")
        if bins := {n: _binning(n, how, text) for n, how, text in self.columns if n in binned}:
            options["bins"] = bins
        if ignored := self._read_as("nothing"):
            options["ignore"] = ignored
        for reading in _PURPOSES:
            if self._read_as(reading):
                options[reading] = column_for(reading, self.columns)
        if self.task == "fit-states" and kind_of(net) in ("diagram", "dynamic"):
            raise ss.InvalidArgument("This model keeps its states. Fit its tables instead.")
        if self.numbers and self.task != "fit":
            options["continuous"] = True
        if named := self._read_as("number"):
            others = self._without_arcs(table, net, options).continuous if self.numbers else ()
            options["continuous"] = list(dict.fromkeys([*named, *others]))
        return options


def column_for(purpose: str, columns: Sequence[tuple[str, str, str]]) -> str | None:
    """Return the one column, if any, that is read as this one of `_PURPOSES`."""
    names = [name for name, reading, _ in columns if reading == purpose]
    if len(names) > 1:
        what = "the rows' weights" if purpose == "weights" else f"the {purpose}s"
        raise ss.InvalidArgument(f"Only one column can hold {what}.")
    return names[0] if names else None


def _binning(name: str, reading: str, text: str) -> int | list[float] | None:
    """Return a column's entry in the option `bins`."""
    if reading == "labels":
        return None
    words = [word.rstrip(",") for word in text.replace(";", " ").split()]
    if fault := separator_fault(*words):
        raise ss.InvalidArgument(f"In the bins of {name!r}: {fault}")
    numbers = [*map(parse_number, words)]
    if reading == "edges":
        if not numbers or any(map(isnan, numbers)):
            raise ss.InvalidArgument(f"The edges of {name!r} must be numbers, such as 18; 65.")
        return numbers
    if not (len(numbers) == 1 and numbers[0].is_integer()):
        raise ss.InvalidArgument(f"The number of bins of {name!r} must be whole, such as 5.")
    return int(numbers[0])


def _description(node: ss.Node) -> str:
    if not (states := shown_states_of(node)):
        return "A number." if role_of(node) == "number" else "Not used."
    listed = " · ".join(states[:_STATES_SHOWN]) + (" …" if len(states) > _STATES_SHOWN else "")
    return f"{counted(len(states), 'bin' if bins_of(node) else 'state')}: {listed}"
