"""The result of `posteriors`: in memory, or lazy for a Dask frame."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidArgument, counted
from sepset.files import PathLike
from sepset.graph.dag import Names
from sepset.inference.distribution import ByVariable
from sepset.inference.slots import slots_of
from sepset.inference.table_scan import DistinctAnswers
from sepset.model.node import Node
from sepset.tables.frames import Frame, check_new_names


class PlotsOverTime(Protocol):
    """What a dynamic network's posteriors are plotted by: see `dynamic/timelines.py`."""

    def plot(
        self, slots: Mapping[str, range], path: PathLike | None, targets: Any, sequences: Any
    ) -> Any: ...


class Posteriors(Mapping[str, Floats]):
    """A mapping from each target to a read-only rows × states array.

    A continuous target's array has two columns, its mean and its sd.

    `log_evidence` has one number for each row. `method` names the regime that was used, and
    `ignored_columns` the columns that are no variable. For a Dask frame, the arrays and the frame
    are lazy ones of Dask's, and `method` is the one asked for.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Nose": ["yes", None], "Headache": ["yes", "no"]})
    >>> ss.posteriors(ss.example("flu"), cases, "Flu").to_frame().columns
    ['Flu=yes', 'Flu=no']
    """

    def __init__(
        self,
        targets: list[Node],
        answers: DistinctAnswers,
        others: Frame,
        method: str,
        with_evidence: bool,
        timelines: PlotsOverTime | None = None,
    ) -> None:
        # Equal rows share their answer, and are expanded only when asked for.
        self._targets, self._answers, self._others = targets, answers, others
        self._with_evidence, self._timelines = with_evidence, timelines
        self._slots = _slots_of(targets)
        self._arrays: dict[range, Floats] = {}
        self.log_evidence: Floats = _read_only(answers.expand(answers.log_evidence))
        self.method = method
        self.ignored_columns = tuple(others.names)

    def __getitem__(self, name: str) -> Floats:
        if (slots := self._slots[name]) not in self._arrays:
            block = self._answers.values[slots.start : slots.stop]
            self._arrays[slots] = _read_only(self._answers.expand(block).T)
        return self._arrays[slots]

    def __iter__(self) -> Iterator[str]:
        return iter(self._slots)

    def __len__(self) -> int:
        return len(self._slots)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        rows = counted(len(self.log_evidence), "row")
        return f"<Posteriors of {counted(len(self), 'variable')} for {rows}>"

    def to_frame(self) -> Any:
        """The input's other columns, then one column `name=state` for each state of each target.

        A continuous target has the columns `name.mean` and `name.sd`.

        The frame is of the input's library (Polars for a file), and keeps a pandas index.
        """
        evidence = ["log_evidence"] if self._with_evidence else []
        return as_frame(self._targets, self._answers, self._others, evidence).native

    def plot(
        self, path: PathLike | None = None, targets: Names | None = None, *, sequences: Any = None
    ) -> Any:
        """A Matplotlib figure of a dynamic network's beliefs over time, also saved to `path`.

        States are stacked by their probabilities, and a number has its mean ± 2 sd. There is a row
        for each of `targets` and a column for each of `sequences`, which are cells of that column
        of the table. By default they are the first eight and the first three.

        >>> import sepset as ss
        >>> days = {"umbrella": ["yes", "yes", None, "no"]}
        >>> figure = ss.posteriors(ss.example("weather"), days).plot("rain.png", "rain")
        """
        if self._timelines is None:
            raise InvalidArgument(
                "plot shows beliefs over time, so it needs a dynamic network. For one case of a "
                "static one, use draw."
            )
        return self._timelines.plot(self._slots, path, targets, sequences)


def as_frame(
    targets: Sequence[Node], answers: DistinctAnswers, others: Frame, evidence: list[str]
) -> Frame:
    """`evidence` holds the name for a column of the log-evidence, if there is to be one."""
    names, (log_evidence, slots, place) = column_names(targets) + evidence, answers
    check_new_names(others.names, names)
    numbers = np.empty((len(names), len(log_evidence if place is None else place)))
    if place is None:
        numbers[: len(slots)] = slots
    else:
        slots.take(place, axis=1, out=numbers[: len(slots)], mode="clip")
    numbers[len(slots) :] = answers.expand(log_evidence)
    return others.beside(names, numbers)


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


class LazyPosteriors(Posteriors):
    """Posteriors in a Dask frame whose last column is the log-evidence. Its arrays are lazy too."""

    def __init__(
        self,
        targets: list[Node],
        frame: Any,
        method: str,
        with_evidence: bool,
        timelines: PlotsOverTime | None = None,
    ) -> None:
        self._timelines = timelines
        self._slots, self._lazy, self._with_evidence = _slots_of(targets), frame, with_evidence
        n_others = len(frame.columns) - len(column_names(targets)) - 1
        self._numbers = list(frame.columns[n_others:])
        self.log_evidence = frame[self._numbers[-1]].to_dask_array()
        self.method, self.ignored_columns = method, tuple(map(str, frame.columns[:n_others]))

    def __getitem__(self, name: str) -> Any:
        return self._lazy[[self._numbers[slot] for slot in self._slots[name]]].to_dask_array()

    def __repr__(self) -> str:
        return f"<Posteriors of {counted(len(self), 'variable')}, not yet computed>"

    def to_frame(self) -> Any:
        return self._lazy if self._with_evidence else self._lazy.drop(columns=self._numbers[-1:])


def column_names(targets: Sequence[Node]) -> list[str]:
    return [name for node in targets for name in _columns_of(node)]


def _columns_of(node: Node) -> list[str]:
    discrete = [f"{node.name}={state}" for state in node._states]
    return discrete or [f"{node.name}.mean", f"{node.name}.sd"]


def _slots_of(targets: Sequence[Node]) -> ByVariable[range]:
    nodes = {node.name: node for node in targets}
    return ByVariable(slots_of(nodes, nodes).items())
