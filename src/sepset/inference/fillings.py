"""What goes into a row's gaps: its best explanation, each cell's own best guess, or a draw."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf
from typing import NamedTuple

import numpy as np

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.context import Context
from sepset.engine.outputs import BestStates
from sepset.errors import ImpossibleEvidence, TooLarge
from sepset.inference.continuous.table_program import MixedTableProgram
from sepset.inference.explanation_search import MAX_DENSE, ExplanationSearch
from sepset.inference.marginals_program import marginals_program
from sepset.inference.random_cells import drawn_in_turn, normals, uniforms
from sepset.inference.table_scan import DistinctAnswers, TableProgram, TableScan
from sepset.inference.variable_index import index_of
from sepset.model.evidence import Likelihood
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.distinct import distinct_rows
from sepset.tables.matching import schema_of
from sepset.tables.schema import Schema, Variable

_TIED = 1e-12


class Filling(NamedTuple):
    """For a chunk: a state for each cell, and numbers by name. An impossible row has -inf."""

    scores: Floats
    states: Codes
    numbers: dict[str, Floats]


class Fill(ABC):
    """One way of filling the chunks of a scan."""

    def __init__(self, scan: TableScan) -> None:
        self._scan, self._net = scan, scan.question.net
        self._names = scan.table.schema.names
        self._continuous = [
            name for name in scan.table.schema.continuous if name in scan.table.columns
        ]

    @property
    @abstractmethod
    def regime(self) -> str: ...

    @abstractmethod
    def __call__(self, chunk: Chunk, first_row: int) -> Filling: ...

    def _completed(
        self, program: MixedTableProgram, whole: Chunk, scores: Floats, noise: Floats | None
    ) -> Filling:
        numbers = dict(zip(whole.schema.continuous, program.completed(whole, noise), strict=True))
        states = whole.codes[[whole.names.index(name) for name in self._names]]
        return Filling(scores, states, {name: numbers[name] for name in self._continuous})


class JointFill(Fill):
    """The most probable explanation of a discrete network's row."""

    def __init__(self, scan: TableScan) -> None:
        super().__init__(scan)
        self._index = index_of(self._net, MAX_DENSE, bounded=True)
        self._maxima = TableProgram(scan, self._index, BestStates())

    @property
    def regime(self) -> str:
        return self._maxima.regime

    def __call__(self, chunk: Chunk, first_row: int) -> Filling:
        scan, codes = self._scan, chunk.codes
        best = self._maxima.run(codes, scan.report)
        if self._index.wide:
            distinct, soft = distinct_rows(codes)[0] if codes.size else codes, scan.question.soft
            correct_bounds(
                self._net, self._names, distinct, best, soft.soft, scan.context, scan.rows_before
            )
        best.values[:, best.log_evidence == -inf] = NONE
        own = [best.values[v] for v in self._index.numbers(self._names)]
        states = best.expand(np.stack(own, dtype=np.int32, casting="unsafe"))
        return Filling(best.expand(best.log_evidence), states, {})


class MixedJointFill(Fill):
    """The most probable states, and each number's mean given those."""

    def __init__(self, scan: TableScan) -> None:
        super().__init__(scan)
        self._program = MixedTableProgram(scan, ())

    @property
    def regime(self) -> str:
        return self._program.regime

    def __call__(self, chunk: Chunk, first_row: int) -> Filling:
        schema = schema_of(self._net)
        scores, states = self._program.best_states(chunk, schema.names)
        return self._completed(
            self._program, replace(chunk, schema=schema, codes=states), scores, None
        )


class EachFill(Fill):
    """Each cell's own mode, of which the first wins a tie, or its mean if it is a number."""

    def __init__(self, scan: TableScan) -> None:
        super().__init__(scan)
        self._program = marginals_program(scan, [*self._names, *self._continuous])

    @property
    def regime(self) -> str:
        return self._program.regime

    def __call__(self, chunk: Chunk, first_row: int) -> Filling:
        found = self._program.answers(chunk, self._scan.report)
        states, numbers = modes_and_means(chunk.variables, self._continuous, found.values)
        states[:, found.log_evidence == -inf] = NONE
        numbers = {name: found.expand(own) for name, own in numbers.items()}
        return Filling(found.expand(found.log_evidence), found.expand(states), numbers)


def modes_and_means(
    variables: Sequence[Variable], continuous: Sequence[str], values: Floats
) -> tuple[Codes, dict[str, Floats]]:
    """`values` is slots × rows of their posteriors. A binned variable gets a mean too."""
    ends = [*accumulate((len(each.states) for each in variables), initial=0)]
    states = np.empty((len(variables), values.shape[1]), np.int32)
    numbers = dict(zip(continuous, values[ends[-1] :: 2], strict=True))
    for v, (name, _, bins) in enumerate(variables):
        shares = values[ends[v] : ends[v + 1]]
        states[v] = (shares >= shares.max(axis=0) - _TIED).argmax(axis=0)
        if bins:
            numbers[name] = np.array(bins.representatives) @ shares
    return states, numbers


class DrawnFill(Fill):
    """An exact draw from the row's posterior, which follows from the key and the row's place."""

    def __init__(self, scan: TableScan, key: int) -> None:
        super().__init__(scan)
        self._drawn = _with_ancestors(scan) if self._net.continuous else scan.table.schema
        self._key, self._program = key, marginals_program(scan, self._drawn.names)
        self._totals = marginals_program(scan, ())

    @property
    def regime(self) -> str:
        return self._totals.regime

    def __call__(self, chunk: Chunk, first_row: int) -> Filling:
        found, places = self._totals.answers(chunk), first_row + np.arange(chunk.n_rows)
        scores = found.expand(found.log_evidence)
        whole = _widened(chunk, self._drawn) if self._net.continuous else chunk

        def marginals(codes: Codes, rows: Ints) -> Floats:
            own = self._program.answers(replace(whole.take(rows), codes=codes))
            return own.expand(own.values)

        stream = {name: place for place, name in enumerate(sorted(self._net))}
        chances = uniforms(self._key, [stream[name] for name in whole.names], places)
        states = drawn_in_turn(whole.codes, whole.sizes.tolist(), marginals, chances)
        states[:, scores == -inf] = NONE
        if not isinstance(self._program, MixedTableProgram):
            return Filling(scores, states, {})
        noise = normals(self._key, [stream[name] for name in whole.schema.continuous], places)
        return self._completed(self._program, replace(whole, codes=states), scores, noise)


def _with_ancestors(scan: TableScan) -> Schema:
    """The numbers' gaps depend on their discrete ancestors, which may have no column."""
    net, shown = scan.question.net, scan.table.columns
    schema, needed = schema_of(net), {*shown, *net.dag.ancestors(shown)}
    return replace(schema, variables=[v for v in schema.variables if v.name in needed])


def _widened(chunk: Chunk, schema: Schema) -> Chunk:
    codes = np.full((len(schema.names), chunk.n_rows), NONE, np.int32)
    codes[[schema.names.index(name) for name in chunk.names]] = chunk.codes
    return replace(chunk, schema=schema, codes=codes)


def correct_bounds(
    net: Network,
    variables: Sequence[str],
    distinct: Codes,
    best: DistinctAnswers,
    likelihood: Likelihood | None,
    context: Context,
    rows_before: int = 0,
) -> None:
    """Explain anew the rows in which a wide noisy node is present, where its bound is loose."""
    index = index_of(net, MAX_DENSE, bounded=True)
    noisy = {index.number[name]: effects for name in index.wide if (effects := net[name]._effects)}
    inexact = [best.values[v] != effects.absent_state for v, effects in noisy.items()]
    for row in np.flatnonzero(np.any(inexact, axis=0) & (best.log_evidence > -inf)):
        cells = zip(variables, distinct[:, row].tolist(), strict=True)
        given = {name: net[name].states[code] for name, code in cells if code != NONE}
        search = ExplanationSearch(net, given, likelihood, context.for_steps())
        try:
            search.log_evidence()
            best.log_evidence[row], best.values[:, row] = search.best()
        except ImpossibleEvidence:
            best.log_evidence[row] = -inf
        except TooLarge as error:
            first = row if best.place is None else np.argmax(best.place == row)
            raise TooLarge(f"In row {rows_before + first + 1}: {error}") from None
