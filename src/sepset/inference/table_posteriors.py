"""The main job: exact posteriors for every row of a table with gaps."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.errors import DataError, TooLarge, counted, in_bytes
from sepset.files import PathLike
from sepset.inference.distribution import matching
from sepset.inference.numbering import Names
from sepset.inference.scoring import Scoring
from sepset.model.evidence import Likelihood
from sepset.model.network import Network
from sepset.progress import ProgressOption
from sepset.resources import Resources, available_memory
from sepset.tables.coding import Unknown
from sepset.tables.frames import Frame
from sepset.tables.source import TableLike, columns_of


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
        self,
        scoring: Scoring,
        slots: Floats,
        log_evidence: Floats,
        place: Codes | Ints | None,
        others: Frame,
    ) -> None:
        # Equal rows share a column of `slots`, and are spread out only when asked for.
        self._states, self._slots, self._place, self._others = scoring.states, slots, place, others
        starts = accumulate(map(len, self._states.values()), initial=0)
        self._start = dict(zip(self._states, starts, strict=False))
        self._arrays: dict[str, Floats] = {}
        self.log_evidence: Floats = _read_only(
            log_evidence if place is None else log_evidence[place]
        )
        self.method: str = scoring.method
        self.ignored_columns: tuple[str, ...] = tuple(others.names)

    def __getitem__(self, name: str) -> Floats:
        if name not in self._states:
            return self[matching({target: target for target in self._states}, name)]
        if name not in self._arrays:
            block = self._slots[self._start[name] :][: len(self._states[name])]
            spread = block if self._place is None else block.take(self._place, axis=1)
            self._arrays[name] = _read_only(spread.T)
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        rows = counted(len(self.log_evidence), "row")
        return f"<Posteriors of {counted(len(self), 'variable')} for {rows}>"

    def to_frame(self, *, log_evidence: bool = False) -> Any:
        """The input's other columns, then one column `name=state` for each state of each target.

        The frame is of the input's library (Polars for a file), and keeps a pandas index.
        `log_evidence` adds a column of that name.
        """
        names = [f"{name}={state}" for name, states in self._states.items() for state in states]
        names += ["log_evidence"] * log_evidence
        taken = Counter([*set(self._others.names), *names])
        if clashes := [name for name, times in taken.items() if times > 1]:
            raise DataError(
                f"The output would have two columns named {clashes[0]!r}. "
                "Rename or remove that column of the input."
            )
        numbers = np.empty((len(names), len(self.log_evidence)))
        if self._place is None:
            numbers[: len(self._slots)] = self._slots
        else:
            self._slots.take(self._place, axis=1, out=numbers[: len(self._slots)], mode="clip")
        numbers[len(self._slots) :] = self.log_evidence
        return self._others.beside(names, numbers)


def _read_only(array: Floats) -> Floats:
    array.flags.writeable = False
    return array


def posteriors(
    net: Network,
    cases: TableLike,
    targets: Names | None = None,
    *,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    progress: ProgressOption = False,
) -> Posteriors:
    """The exact posterior of every target (by default every variable) in every row.

    `cases` is a pandas, Polars or Arrow table, or the path of a CSV or Parquet file. Nulls, empty
    cells, `?` and the labels in `missing` are gaps. A label that is no state is an error, or a gap
    under `unknown="missing"`. `likelihood` is soft evidence for all rows. An impossible row gets
    NaN and a `log_evidence` of `-inf`, and one warning counts such rows.

    `method` may force one of the two exact regimes, "shared-tree" or "per-row".

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"JohnCalls": ["yes", "yes"], "MaryCalls": ["yes", None]})
    >>> ss.posteriors(ss.example("burglary"), cases)["Burglary"].round(3)
    array([[0.284, 0.716],
           [0.016, 0.984]])
    """
    resources = Resources(threads, max_memory)
    scoring = Scoring(net, cases, targets, likelihood, method, unknown, missing, resources)
    source, others = scoring.table.source, scoring.table.others
    if (size := 8 * scoring.n_slots * source.max_rows) > available_memory():
        raise TooLarge(
            f"The result alone takes {in_bytes(size)}, more than is available. Name fewer targets, "
            "or use write_posteriors, which streams to a file."
        )
    slots, used = np.empty((scoring.n_slots, source.max_rows)), 0
    logs, places, kept = [], [], []
    with scoring.running(progress, bytes_per_row=0) as chunks:
        for chunk in chunks:
            log_evidence, place = scoring.score(chunk, slots, used)
            places.append(used + (np.arange(len(log_evidence)) if place is None else place))
            logs.append(log_evidence)
            kept.append(chunk.frame.select(others))
            used += len(log_evidence)
    place = np.concatenate(places) if used < scoring.n_rows else None
    other_columns = columns_of(source, others, kept)
    return Posteriors(scoring, slots[:, :used], np.concatenate(logs), place, other_columns)


@dataclass(frozen=True)
class Written:
    """What `write_posteriors` did: rows written, those that were impossible, and the regime.

    >>> Written(rows=100, impossible_rows=0, ignored_columns=("id",), method="per-row").rows
    100
    """

    rows: int
    impossible_rows: int
    ignored_columns: tuple[str, ...]
    method: str


def write_posteriors(
    net: Network,
    cases: TableLike,
    path: PathLike,
    targets: Names | None = None,
    *,
    log_evidence: bool = False,
    likelihood: Likelihood | None = None,
    unknown: Unknown = "error",
    missing: Iterable[object] | str = (),
    method: str = "exact",
    threads: int | None = None,
    max_memory: int | None = None,
    progress: ProgressOption = False,
) -> Written:
    """Write `posteriors(...).to_frame()` to a CSV, TSV or Parquet file, a chunk at a time.

    The file appears whole or not at all.

    >>> import polars as pl, sepset as ss
    >>> cases = pl.DataFrame({"Nose": ["yes", None], "Headache": ["yes", "no"]})
    >>> ss.write_posteriors(ss.example("flu"), cases, "scored.csv", ["Flu", "Allergy"]).rows
    2
    """
    from sepset.tables.writing import write_table

    resources = Resources(threads, max_memory)
    scoring = Scoring(net, cases, targets, likelihood, method, unknown, missing, resources)
    others = scoring.table.others

    def frames() -> Iterator[Any]:
        with scoring.running(progress, bytes_per_row=64 * scoring.n_slots) as chunks:
            for chunk in chunks:
                slots = np.empty((scoring.n_slots, len(chunk.frame)))
                logs, place = scoring.score(chunk, slots, 0)
                part = Posteriors(scoring, slots, logs, place, chunk.frame.select(others))
                yield part.to_frame(log_evidence=log_evidence)

    write_table(frames(), path)
    ignored = tuple(scoring.table.source.names[column] for column in others)
    return Written(scoring.n_rows, scoring.n_impossible, ignored, scoring.method)
