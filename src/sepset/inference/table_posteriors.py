"""The main job: exact posteriors for every row of a table with gaps."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import Any, overload

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.engine.factors import wanting
from sepset.errors import counted
from sepset.files import PathLike
from sepset.graph.dag import Names
from sepset.inference.distribution import ByVariable
from sepset.inference.numbering import numbering_of, target_names
from sepset.inference.table_pass import (
    Answerer,
    Answers,
    TablePass,
    Written,
    check_not_overwritten,
    check_result_fits,
)
from sepset.model.evidence import Evidence, Likelihood
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.progress import ProgressOption
from sepset.resources import Resources
from sepset.tables.cells import Unknown
from sepset.tables.frames import Frame, check_new_names
from sepset.tables.source import TableLike

_FATE = "Their probabilities are NaN, and their log_evidence is -inf."


class Posteriors(Mapping[str, Floats]):
    """A mapping from each target to a read-only rows × states array.

    `log_evidence` has one number for each row. `method` names the regime that was used, and
    `ignored_columns` the columns that are no variable.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Nose": ["yes", None], "Headache": ["yes", "no"]})
    >>> ss.posteriors(ss.example("flu"), cases, "Flu").to_frame().columns
    ['Flu=yes', 'Flu=no']
    """

    def __init__(
        self, targets: list[Node], answers: Answers, others: Frame, method: str, with_evidence: bool
    ) -> None:
        # Equal rows share their answer, and are spread out only when asked for.
        self._targets, self._answers, self._others = targets, answers, others
        self._with_evidence = with_evidence
        ends = accumulate(len(node.states) for node in targets)
        self._slots = ByVariable(
            (node.name, range(end - len(node.states), end))
            for node, end in zip(targets, ends, strict=True)
        )
        self._arrays: dict[range, Floats] = {}
        self.log_evidence: Floats = _read_only(answers.spread(answers.log_evidence))
        self.method = method
        self.ignored_columns = tuple(others.names)

    def __getitem__(self, name: str) -> Floats:
        if (slots := self._slots[name]) not in self._arrays:
            block = self._answers.slots[slots.start : slots.stop]
            self._arrays[slots] = _read_only(self._answers.spread(block).T)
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

        The frame is of the input's library (Polars for a file), and keeps a pandas index.
        """
        return self._frame().native

    def _frame(self) -> Frame:
        names = [f"{node.name}={state}" for node in self._targets for state in node.states]
        n_slots, (_, slots, place) = len(names), self._answers
        names += ["log_evidence"] * self._with_evidence
        check_new_names(self._others.names, names)
        numbers = np.empty((len(names), len(self.log_evidence)))
        if place is None:
            numbers[:n_slots] = slots
        else:
            slots.take(place, axis=1, out=numbers[:n_slots], mode="clip")
        numbers[n_slots:] = self.log_evidence
        return self._others.beside(names, numbers)


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


@overload
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    output: None = ...,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Iterable[object] | str = ...,
    method: str = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    progress: ProgressOption = ...,
) -> Posteriors: ...
@overload
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = ...,
    *,
    output: PathLike,
    escape_formulas: bool = ...,
    log_evidence: bool = ...,
    likelihood: Likelihood | None = ...,
    unknown: Unknown = ...,
    missing: Iterable[object] | str = ...,
    method: str = ...,
    threads: int | None = ...,
    max_memory: int | None = ...,
    max_work: float | None = ...,
    progress: ProgressOption = ...,
) -> Written: ...
def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = None,
    *,
    output: PathLike | None = None,
    escape_formulas: bool = True,
    log_evidence: bool = False,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> Posteriors | Written:
    """The exact posterior of every target (by default every variable) in every row.

    `cases` is a pandas, Polars or Arrow table, or a CSV, Parquet or xlsx file. Nulls, empty
    cells, `?` and the labels in `missing` are gaps. A label that is no state is an error, or a gap
    under `unknown="missing"`. `likelihood` is soft evidence for all rows. An impossible row gets
    NaN and a `log_evidence` of `-inf`, and one warning counts such rows.

    With `output`, the result's frame streams to that file instead. `log_evidence` gives the frame a
    column of that name. `method` may force an exact regime, "shared-tree" or "per-row".

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"JohnCalls": ["yes", "yes"], "MaryCalls": ["yes", None]})
    >>> ss.posteriors(ss.example("burglary"), cases)["Burglary"].round(3)
    array([[0.284, 0.716],
           [0.016, 0.984]])
    """
    check_not_overwritten(cases, output)
    numbering, names = numbering_of(net), target_names(net, targets)
    factors = numbering.factors_under(Evidence.checked(net, None, likelihood))
    wanted, nodes = wanting(factors, numbering.numbers(names)), [net[name] for name in names]
    resources = Resources(threads, max_memory, max_work)
    run = TablePass(net, cases, unknown, missing, method, resources, progress)
    engine = Answerer(run, numbering, factors, wanted)
    if output is None:
        return Posteriors(nodes, *_whole(run, engine, wanted.n_slots), engine.method, log_evidence)

    def frames() -> Iterator[Frame]:
        for chunk in run.chunks("Scoring", 64 * wanted.n_slots, _FATE):
            answers, others = (
                engine.answer(chunk.codes, run.report),
                chunk.frame.select(run.table.others),
            )
            part = Posteriors(nodes, answers, others, engine.method, log_evidence)
            run.count_impossible(part.log_evidence)
            yield part._frame()

    written: Written = run.deliver(frames(), output, escape_formulas, engine)
    return written


def _whole(run: TablePass, engine: Answerer, n_slots: int) -> tuple[Answers, Frame]:
    """Every chunk's answers, written straight into one array, and the table's other columns."""
    source, others = run.table.source, run.table.others
    check_result_fits(8 * n_slots * source.max_rows)
    slots, used = np.empty((n_slots, source.max_rows)), 0
    logs, kept = [], []
    places: list[tuple[int, int, Any]] = []
    for chunk in run.chunks("Scoring", 0, _FATE):
        part = engine.answer(chunk.codes, run.report, into=(slots, used))
        run.count_impossible(part.spread(part.log_evidence))
        logs.append(part.log_evidence)
        places.append((used, len(part.log_evidence), part.place))
        used += len(part.log_evidence)
        if source.whole is None:
            kept.append(chunk.frame.select(others))
    place: Ints | None = None
    if used < run.n_rows:
        place = np.concatenate(
            [at + (np.arange(n) if own is None else own) for at, n, own in places]
        )
    frame = kept[0].above(kept[1:]) if source.whole is None else source.whole.select(others)
    return Answers(np.concatenate(logs), slots[:, :used], place), frame
