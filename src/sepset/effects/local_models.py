"""The distribution of one variable given some others: a table, or a regression.

It is a table where the parents are labels and the rows fill its cells. Otherwise it is a
regression, as a `Softmax` or an additive `GaussianNode` is, which has no empty cells.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log, pi
from typing import Any, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.context import Context
from sepset.effects.cases import Cases, Values
from sepset.effects.regressions import Regression, Term, width_of
from sepset.effects.selection import chosen_terms, main_terms
from sepset.errors import TooLarge, in_bytes
from sepset.learning.priors import BDeu, Pseudocount, count_by_entry

CountingPrior = BDeu | Pseudocount | None

_ROWS_FOR_A_CELL, _MOST_CELLS = 10, 2**16
_COPIES = 4  # of a regression's design and curvature
_LEAST_SD = 1e-4  # of a standardised number


class Form(NamedTuple):
    """What a local model is like. A table's `terms` serve for the cells that have no row."""

    head: str
    parents: tuple[str, ...]
    terms: Sequence[Term]
    is_table: bool


class LocalModel:
    """A form with its parameters, in complete rows. A number has an sd for each state of `arms`."""

    def __init__(self, form: Form, cases: Cases, prior: CountingPrior, arms: Sequence[str]) -> None:
        self.form, self._cases, self._prior = form, cases, prior
        self._size, self._column = cases.sizes[form.head], cases.columns[form.head]
        self._arms = [name for name in arms if name in form.parents and cases.sizes[name]]
        if form.is_table:
            self._cells = np.broadcast_to(cases.cells(form.parents, cases.columns), len(cases))
        self._table = self.sds = np.ones(0)

    @cached_property
    def _regression(self) -> Regression:
        return Regression(self.form.head, self.form.terms, self._cases)

    def fit(self, weights: Floats) -> None:
        if self.form.is_table:
            self._table = self._counted(weights)
        else:
            self._regression.fit(weights)
        if not self._size:
            self.sds = self._residual_sds(weights)

    def predictions(self, values: Values | None = None) -> Floats:
        """Return a `Regression`'s kind of predictions, by default for the rows themselves."""
        if not self.form.is_table:
            return self._regression.on_rows() if values is None else self._regression.at(values)
        cells = self._cells if values is None else self._cases.cells(self.form.parents, values)
        return self._table.take(cells, axis=1)

    def sd(self, values: Values) -> Floats:
        return np.asarray(self.sds[self._cases.cells(self._arms, values)])

    def log_density(self, values: Values | None = None, least_sd: float = 0.0) -> Floats:
        """Return ln P(head | parents), by default for the rows themselves."""
        found, values = self.predictions(values), values or self._cases.columns
        own = values[self.form.head]
        if self._size:
            return np.asarray(np.take_along_axis(found, own[None], axis=0)[0])
        sd = self.sd(values).clip(least_sd)
        return np.asarray(-0.5 * ((own - found[0]) / sd) ** 2 - np.log(sd) - log(2 * pi) / 2)

    def _counted(self, weights: Floats) -> Floats:
        n_cells = self._cases.n_cells(self.form.parents)
        totals = np.bincount(self._cells, weights, n_cells)
        with np.errstate(divide="ignore", invalid="ignore"):
            if self._size:
                entries = self._column * n_cells + self._cells
                counts: Any = np.bincount(entries, weights, self._size * n_cells).reshape(
                    -1, n_cells
                )
                if self._prior is not None:
                    counts = counts + count_by_entry(self._prior, counts.size)
                table = np.log(counts / counts.sum(axis=0))
            else:
                table = (np.bincount(self._cells, weights * self._column, n_cells) / totals)[None]
        if len(empty := np.flatnonzero(totals == 0)):
            self._regression.fit(weights)
            table[:, empty] = self._regression.at(self._cases.states_of(self.form.parents, empty))
        return np.asarray(table)

    def _residual_sds(self, weights: Floats) -> Floats:
        """Each arm gets one imaginary row with the variance of all."""
        cases, squares = self._cases, (self._column - self.predictions()[0]) ** 2
        arms = np.broadcast_to(cases.cells(self._arms, cases.columns), len(cases))
        totals, sums = (
            np.bincount(arms, w, cases.n_cells(self._arms)) for w in (weights, weights * squares)
        )
        return np.asarray(
            np.sqrt((sums + sums.sum() / totals.sum()) / (totals + 1)).clip(_LEAST_SD)
        )


@dataclass
class LocalModels:
    """The local models in some complete `cases`, each made and fitted when first asked for.

    `shown` are the same rows with their gaps, which say whether a table's cells are filled.
    """

    shown: Cases
    cases: Cases
    prior: CountingPrior
    treatment: Sequence[str]
    context: Context
    _made: dict[tuple[str, tuple[str, ...]], LocalModel] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.weights = self.cases.weights

    @property
    def regressed(self) -> list[str]:
        """The variables for which some model is no table."""
        return sorted({model.form.head for model in self._made.values() if not model.form.is_table})

    def apart(self) -> "LocalModels":
        """Return a copy whose further models this one will not have to fit again."""
        return replace(self, _made=dict(self._made))

    def fit(self, weights: Floats) -> None:
        self.weights = weights
        for model in self._made.values():
            model.fit(weights)

    def of(self, head: str, parents: Iterable[str]) -> LocalModel:
        key = head, tuple(sorted(parents))
        return self._made.get(key) or self.made(self._form(*key))

    def chain(self, heads: Sequence[str], given: Collection[str]) -> list[LocalModel]:
        """Return the models whose product is the joint distribution of several variables."""
        return [self.of(head, [*given, *heads[:place]]) for place, head in enumerate(heads)]

    def made(self, form: Form) -> LocalModel:
        model = self._made[form[:2]] = LocalModel(form, self.cases, self.prior, self.treatment)
        model.fit(self.weights)
        return model

    def _form(self, head: str, parents: tuple[str, ...]) -> Form:
        if self.fills_table([head], parents):
            return Form(head, parents, main_terms(parents), True)
        self._check_size(head, parents)
        return Form(head, parents, chosen_terms(head, parents, self.cases, self.treatment), False)

    def _check_size(self, head: str, parents: tuple[str, ...]) -> None:
        """A label with thousands of states, such as an identifier, would fill the memory."""
        sizes = self.cases.sizes
        width = sum(width_of(term, self.cases) for term in main_terms(parents))
        entries = width * len(self.cases) + (width * (sizes[head] or 1)) ** 2
        if not self.context.allows(size := 8 * _COPIES * entries):
            widest = max((head, *parents), key=sizes.__getitem__)
            advice = f"Group the {sizes[widest]:,} states of {widest!r}" * (sizes[widest] > 2)
            raise TooLarge(
                f"The regression of {head!r} needs about {in_bytes(size)}. "
                f"{advice or 'Take a sample of the rows'}, or raise max_memory."
            )

    def fills_table(self, heads: Sequence[str], parents: Sequence[str]) -> bool:
        """Whether the combinations that occur have rows enough. With no prior, one each will do."""
        if not 0 < (n_cells := self.shown.n_cells(parents)) <= _MOST_CELLS:
            return False
        rows = self.shown.showing([*heads, *parents])
        n_seen = len(rows.distinct(parents)[0])
        is_full = n_seen == n_cells and (self.prior is None or n_cells == 1)
        return is_full or rows.weights.sum() >= _ROWS_FOR_A_CELL * max(n_seen, 1)
