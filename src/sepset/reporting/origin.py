"""How a network was made, as its metadata tells, and the validation that is fair to it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import isclose
from pathlib import Path
from typing import Any, NamedTuple

from sepset.errors import InvalidArgument, UnknownName, warn
from sepset.graph.dag import Graph, each_of
from sepset.labels import Labels
from sepset.learning.provenance import option_text, option_value
from sepset.model.network import Network
from sepset.tables.coding import CellRules
from sepset.tables.reading import TableReader
from sepset.tables.sources import TableLike
from sepset.tables.sources.table_file import TableFile
from sepset.validation.cross_validation import cross_validate
from sepset.validation.evaluation import evaluate
from sepset.validation.results import Validation

_OF_READING = ("missing", "unknown")
_FOLDS = 10
_ON_THE_SAME_GRAPH = "fitted anew, on a graph and bins that have seen every row,"
_FLATTERED = "The validation flatters the network if these are the rows that it was made from."


class Checked(NamedTuple):
    """A validation, the `method` of it in words, and the `call` that repeats it."""

    validation: Validation
    method: str
    call: str


@dataclass(frozen=True)
class Origin:
    """A network's records. Any part may be absent, as in one that was built by hand."""

    net: Network
    learning: Mapping[str, Any]
    fitting: Mapping[str, Any]

    @classmethod
    def of(cls, net: Network) -> "Origin":
        records = (net.metadata.get(name) for name in ("learning", "fitting"))
        return cls(net, *(each if isinstance(each, Mapping) else {} for each in records))

    @property
    def function(self) -> str | None:
        found: str | None = self.fitting.get("call", {}).get("function")
        return found

    @property
    def texts(self) -> dict[str, str]:
        found = dict(self.fitting.get("call", {}).get("options", {}))
        if self.function == "learn" and self.learning and "ranked_by" not in self.learning:
            found.setdefault("score", "'bic'")  # the default of the releases without that record
        return found

    @property
    def options(self) -> dict[str, Any]:
        """Those whose values were kept."""
        found = {}
        for name, text in self.texts.items():
            with suppress(ValueError):
                found[name] = option_value(text)
        return found

    @property
    def edited(self) -> list[str]:
        """The nodes that have changed since it was fitted."""
        return [name for name, node in self.net.items() if self.function and not node._support]

    @property
    def left_out(self) -> dict[str, str]:
        """The training table's columns that are no variable, each with the reason."""
        ignored = dict.fromkeys(map(str, each_of(self.options.get("ignore"))), "on request")
        return ignored | dict(self.learning.get("left_out", self.fitting.get("left_out", {})))

    def reading_options(self, data: TableLike) -> dict[str, Any]:
        """Return the options by which its training table was read, as far as they apply here."""
        found = {name: value for name, value in self.options.items() if name in _OF_READING}
        for option in ("weights", "intervened"):
            if isinstance(column := self.options.get(option), str):
                headings = TableReader(CellRules("error", ())).open(data, [column], {}).names
                found |= {option: column} if Labels(headings).candidates(column) else {}
        return found

    def script(self, data: TableLike | None, is_training: bool) -> list[str]:
        """Return the lines of Python that make the network."""
        lines, texts = ["import sepset as ss", ""], self.texts
        if data is not None:
            lines.append(f"data = {_opening(data)}")
        table = "data" if is_training else "training_data"
        if not self.function:
            return [*lines, "net = ss.read(...)  # the network's file"]
        if (graph := texts.pop("dag", None)) == "<DAG>":
            dag = self.net.dag
            lines.append(f"graph = ss.DAG({list(dag.arcs)!r}, nodes={list(dag.nodes)!r})")
        elif graph:
            lines.append("graph = ss.read(...)  # the network as it was before")
        arguments = ["graph"] * bool(graph) + [table, *map("=".join, texts.items())]
        return [*lines, f"net = ss.{self.function}({', '.join(arguments)})"]

    def checked(
        self,
        data: TableLike,
        targets: Sequence[str],
        reading: dict[str, Any],
        limits: dict[str, Any],
    ) -> Checked:
        """Measure it on the rows as it is or, if it was fitted to them, out of fold."""
        as_it_is = evaluate(self.net, data, targets, **reading, **limits)
        if not self._was_fitted_to(as_it_is):
            self._warn_if_in_doubt(as_it_is, reading)
            return Checked(
                as_it_is,
                "The network was measured as it is. The figures are fair only if it was not made "
                "from these rows.",
                _call("evaluate", ["net", "data", repr(list(targets))], reading),
            )
        if as_it_is.rows < 2:
            raise InvalidArgument("One row cannot be dealt into folds.")
        checked = partial(self._out_of_fold, data, targets, min(_FOLDS, as_it_is.rows), limits)
        try:
            return checked(*self._repetition(reading))
        except UnknownName:  # an option names a variable that has been renamed since
            return checked(self.net, reading, _ON_THE_SAME_GRAPH)

    def _out_of_fold(
        self,
        data: TableLike,
        targets: Sequence[str],
        n_folds: int,
        limits: dict[str, Any],
        graph: Graph | None,
        options: dict[str, Any],
        how: str,
    ) -> Checked:
        if graph is None:
            favoured = options.pop("targets", False)
            options |= {"favour": favoured} if targets or favoured else {}
        dag = "None" if graph is None else "net" if graph is self.net else "graph"
        return Checked(
            cross_validate(data, graph, targets, n_folds, **options, **limits),
            f"These are the rows that the network was made from. So they were dealt into {n_folds} "
            f"folds, and the tables were {how} without each fold in turn, to predict it.",
            _call("cross_validate", ["data", dag, repr(list(targets)), str(n_folds)], options),
        )

    def _repetition(self, reading: dict[str, Any]) -> tuple[Graph | None, dict[str, Any], str]:
        """Return the graph and options that make it again as nearly as may be, and how in words."""
        options = self.options | reading
        options.pop("bootstrap", None)
        if self.function not in ("learn", "fit") or self._lost(reading):
            return self.net, reading, _ON_THE_SAME_GRAPH
        if self.function == "learn":
            return None, options, "learned anew, graph, bins and all,"
        if self.texts.get("dag") == "<DAG>":
            return self.net.dag, options, "fitted anew"
        return self.net, options, "fitted anew, starting from the present ones,"

    def _lost(self, reading: dict[str, Any]) -> set[str]:
        """The options whose values were not kept, and have not been given again."""
        return self.texts.keys() - self.options.keys() - reading.keys() - {"dag"}

    def _was_fitted_to(self, found: Validation) -> bool:
        total = found.log_likelihood * found.log_likelihood._sample.weights.sum()
        recorded = self.fitting.get("log_likelihood")
        return isinstance(recorded, float) and isclose(total, recorded, rel_tol=1e-6)

    def _warn_if_in_doubt(self, found: Validation, reading: dict[str, Any]) -> None:
        """The recorded likelihood tells the training rows from others, but not in these cases."""
        if "weights" in self._lost(reading):
            warn(f"{_FLATTERED} It was fitted with weights: pass them again to tell.")
        elif found.rows == self.fitting.get("rows") and (
            self.edited or self.fitting.get("method") == "hard-em"
        ):
            warn(f"{_FLATTERED} There are just as many, so they may well be.")


def _call(function: str, arguments: list[str], options: dict[str, Any]) -> str:
    named = (f"{name}={option_text(name, value)}" for name, value in options.items())
    return f"ss.{function}({', '.join([*arguments, *named])})"


def _opening(data: TableLike) -> str:
    """Only a file's name is given, since its folder is no business of the reader's."""
    if isinstance(data, str | os.PathLike):
        data = TableFile(data)
    if isinstance(data, TableFile):
        return f"ss.{replace(data, path=Path(data.path).name)!r}"
    return f"...  # the {type(data).__name__}"
