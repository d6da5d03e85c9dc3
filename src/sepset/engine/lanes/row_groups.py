"""Grouping rows by the states that they observe, so that a slice of the circuit serves each group.

The rows are split as by a decision tree, first on the variable that spares the most work. A split
must spare more than it costs to write the slices.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sepset.compiling import NONE, Codes, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.engine.evidence import CodedEvidence
from sepset.engine.lanes.circuit import Circuit
from sepset.engine.lanes.slices import States
from sepset.threads import for_each_column

# In the time of one operation for one row.
_SLICING_PER_OPERATION, _GROUP = 30.0, 1e6
_GROUPING_A_ROW, _MOVING_A_NUMBER = 2500.0, 12.0

_ROWS_SAMPLED, _MOST_VARIABLES, _MOST_RUNS = 256, 32, 3


class Group(NamedTuple):
    """Some rows, and the states that none of them allows."""

    rows: Ints
    is_out: States
    operations: float  # an estimate, for one row


def groups_of_rows(
    circuit: Circuit, sizes: Ints, variables: Ints, codes: Codes, n_slots: int, n_runs: float
) -> list[Group]:
    """Return no groups if they would not repay moving the rows' codes and answers about.

    Slices serve again in the other runs, on more rows of the table or in other iterations.
    """
    n_rows, total = codes.shape[1], len(circuit.code.terms) // 2 + len(circuit.code.out)
    moving = _GROUPING_A_ROW + _MOVING_A_NUMBER * (len(codes) + 2 * n_slots)
    slicing = _SLICING_PER_OPERATION * total / np.clip(n_runs, 1, _MOST_RUNS) + _GROUP
    if n_rows * (total - moving) < 4 * slicing:
        return []
    work, holds = _work_by_step(circuit), _variables_by_step(circuit)[:, variables]
    observed = (codes[:, :: 1 + n_rows // _ROWS_SAMPLED] != NONE).mean(axis=1)
    spared = observed * (1 - 1 / sizes[variables])
    columns = np.argsort(-(work @ holds) * spared, kind="stable")[:_MOST_VARIABLES]
    holds = holds[:, columns]
    if work @ (1 - np.prod(1 - holds * spared[columns], axis=1)) < 2 * moving:
        return []
    variables = variables[columns]
    tree = _Tree(
        [codes[column] for column in columns], observed[columns], sizes[variables],
        circuit.indicator[variables], holds.astype(float), slicing,
    )  # fmt: skip
    none_out = np.zeros(len(circuit.state_at), bool)
    groups = list(tree.split(np.arange(n_rows), none_out, work, np.ones(len(columns))))
    cost = sum(len(group.rows) * (group.operations + moving) + slicing for group in groups)
    return groups if cost < n_rows * total else []


def in_order(evidence: CodedEvidence, order: Ints, n_threads: int) -> CodedEvidence:
    """Return the evidence with its rows in this order."""
    codes = np.empty_like(evidence.codes, order="C")

    def move(line: int) -> None:
        evidence.codes[line].take(order, out=codes[line], mode="wrap")  # which needs no buffer

    for_each_column(move, codes.shape, n_threads)
    return replace(replace(evidence, codes=codes[:0]).take(order), codes=codes)


def undo_order(order: Ints, lines: list[Floats], n_threads: int) -> None:
    """Move the answers in each line back to their rows' own places."""
    place = np.empty_like(order)
    place[order] = np.arange(len(order))

    def move(line: int) -> None:
        lines[line].copy().take(place, out=lines[line], mode="wrap")

    for_each_column(move, (len(lines), len(order)), n_threads)


class _Tree(NamedTuple):
    """The variables on which rows may be split."""

    codes: list[Codes]
    observed: Floats  # in what share of the rows
    sizes: Ints
    indicator: Ints
    holds: Floats  # [step, variable]
    slicing: float  # what a group costs

    def split(self, rows: Ints, is_out: States, work: Floats, is_open: Floats) -> Iterator[Group]:
        """Yield the groups of these rows, for which the steps have so much `work` left."""
        at_stake = (work @ self.holds) * is_open
        is_open = is_open.copy()
        for v in np.argsort(-at_stake * (1 - 1 / self.sizes), kind="stable").tolist():
            n_parts = np.sqrt(len(rows) * self.observed[v] * at_stake[v] / self.slicing)
            if n_parts < 2:
                continue
            is_open[v], codes, size = 0.0, self.codes[v].take(rows), self.sizes[v]
            seen = np.flatnonzero(codes != NONE)
            codes, is_left = codes[seen], np.ones(len(rows), bool)
            counts = np.bincount(codes, minlength=size)
            # With many states, neighbours share a part.
            parts = (
                np.arange(size)
                if n_parts >= size
                else offsets(counts)[:-1] * int(n_parts) // max(len(seen), 1)
            )
            for part in np.unique(parts[counts > 0]):
                is_in = (parts == part) & (counts > 0)
                spared = 1 - np.count_nonzero(is_in) / size
                if counts[is_in].sum() * spared * at_stake[v] > self.slicing:
                    own, more_out = seen[is_in[codes]], is_out.copy()
                    more_out[self.indicator[v] :][:size], is_left[own] = ~is_in, False
                    less = work * (1 - spared * self.holds[:, v])
                    yield from self.split(rows[own], more_out, less, is_open)
            rows = rows[is_left]
        if len(rows):
            yield Group(rows, is_out, work.sum())


def _work_by_step(circuit: Circuit) -> Floats:
    """The terms and sums of each step's tensor, and of the derivatives by its operands."""
    plan, first = circuit.plan, circuit.passes.first
    by_pass = np.append(np.diff(circuit.code.start[first]) / 2 + np.diff(first), 0)  # and for NONE
    steps = slice(plan.unit + 1, plan.root + 1)
    backward = by_pass[circuit.backward[[plan.left[steps], plan.right[steps]]]].sum(axis=0)
    return np.asarray(by_pass[: plan.root - plan.unit] + backward)


def _variables_by_step(circuit: Circuit) -> NDArray[np.bool_]:
    plan, n = circuit.plan, circuit.plan.root + 1
    holds = np.zeros((n, len(plan.axis)), bool)
    tensors = np.arange(n).repeat(np.diff(plan.axes.start[: n + 1]))
    holds[tensors, plan.variable[plan.axes.members[: len(tensors)]]] = True
    return np.asarray(holds[plan.left[plan.unit + 1 : n]] | holds[plan.right[plan.unit + 1 : n]])
