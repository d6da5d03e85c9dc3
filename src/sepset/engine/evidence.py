"""What goes into the engine for some rows, and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sepset.compiling import NONE, Codes, Floats, Ints, check_range
from sepset.engine.factors import Factors
from sepset.engine.scaling import LN_2, MAX_SPAN
from sepset.engine.ties import on_grid

Report = Callable[[float], object]  # of the rows done, which conditioning makes fractional


class KernelEvidence(NamedTuple):
    """Evidence as kernels see it: flat arrays, with rows running fastest.

    Row `r` has the state `codes[c * n_rows + r]`, or NONE, for `variables[c]`. `likelihoods` holds
    the entries of the by-row factors in the same way, one table after another.
    """

    variables: Ints
    codes: Codes
    likelihoods: Floats
    weights: Floats
    n_rows: int


class KernelResult(NamedTuple):
    """A result as kernels see it: row `r` has its numbers at `slots[slot * stride + r]`."""

    log_evidence: Floats
    slots: Floats
    stride: int


class Result(NamedTuple):
    """ln P(evidence) for each row, and slots × rows of the output. An impossible row has -inf."""

    log_evidence: Floats
    values: Floats

    def flat(self) -> KernelResult:
        """Return the kernels' view of it. `values` may be some columns of a wider array."""
        n_slots, n_rows = self.values.shape
        if n_slots < 2 or self.values.flags.c_contiguous:
            return KernelResult(self.log_evidence, self.values.reshape(-1), n_rows)
        stride = self.values.strides[0] // 8
        slots = np.lib.stride_tricks.as_strided(self.values, [(n_slots - 1) * stride + n_rows], [8])
        return KernelResult(self.log_evidence, slots, stride)


@dataclass(frozen=True)
class CodedEvidence:
    """The evidence of some rows: hard findings, and a likelihood for each by-row factor.

    `codes` is variables × rows, with NONE for a gap. Each of `log_likelihoods` has its factor's
    axes and then the rows; as logarithms they hold any ratio. `weights` count in expected counts.
    `first_row` is the place of these rows in the whole table, which settles their random numbers.
    """

    variables: Sequence[int] | Ints
    codes: Codes
    log_likelihoods: Sequence[Floats] = ()
    weights: Floats | None = None
    first_row: int = 0

    @classmethod
    def of_one_case(cls, observed: Mapping[int, int]) -> "CodedEvidence":
        return cls(list(observed), np.array([*observed.values()], np.int32).reshape(-1, 1))

    @property
    def n_rows(self) -> int:
        return int(self.codes.shape[1])

    def observed(self, row: int) -> dict[int, int]:
        """Return the state of each variable that one row observes."""
        pairs = zip(map(int, self.variables), self.codes[:, row].tolist(), strict=True)
        return {v: code for v, code in pairs if code != NONE}

    def row_codes(self, row: int, n_variables: int) -> Ints:
        """Return one row's state, or NONE, for every variable."""
        codes = np.full(n_variables, NONE)
        codes[list(self.variables)] = self.codes[:, row]
        return codes

    def take(self, rows: ArrayLike) -> "CodedEvidence":
        rows = np.asarray(rows)
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            log_likelihoods=[each.take(rows, axis=-1) for each in self.log_likelihoods],
            weights=None if self.weights is None else self.weights[rows],
        )

    def check(self, factors: Factors) -> None:
        """Raise unless every index and shape fits `factors`. Kernels check nothing."""
        variables = np.asarray(self.variables, np.int64)
        check_range("A variable", variables, 0, len(factors.sizes))
        if len(set(variables.tolist())) != len(variables) or self.codes.shape != (
            len(variables),
            self.n_rows,
        ):
            raise ValueError("The codes need one line for each of some distinct variables.")
        check_range("A state code", self.codes, NONE, factors.size_array[variables])
        shapes = [(*factors.tables[factor].shape, self.n_rows) for factor in factors.by_row]
        if [each.shape for each in self.log_likelihoods] != shapes:
            raise ValueError(f"The likelihoods need the shapes {shapes}.")
        if not all((each < inf).all() for each in self.log_likelihoods):
            raise ValueError("A likelihood is infinite or NaN.")
        if self.weights is not None and self.weights.shape != (self.n_rows,):
            raise ValueError("The weights need one number for each row.")

    def normalised(self) -> tuple["CodedEvidence", Floats]:
        """Scale each likelihood to a largest entry of 1. Also return ln of what each row lost."""
        scaled, removed = [], np.zeros(self.n_rows)
        for logs in self.log_likelihoods:
            largest = np.nan_to_num(logs.reshape(-1, self.n_rows).max(axis=0), neginf=0.0)
            scaled.append(logs - largest)
            removed += largest
        return replace(self, log_likelihoods=scaled), removed

    def as_logs(self, ranked: bool) -> KernelEvidence:
        """Return the kernels' view in logarithms, which `ranked` rounds as `ties` demands."""
        logs = np.concatenate([np.empty(0), *self.log_likelihoods], axis=None)
        return KernelEvidence(
            np.array(self.variables, np.int64),
            np.require(self.codes, np.int32, ["C", "W"]).reshape(-1),
            on_grid(logs) if ranked else logs,
            np.empty(0) if self.weights is None else np.require(self.weights, float, ["C", "W"]),
            self.n_rows,
        )

    def as_probabilities(self) -> "PlainEvidence":
        """Return the kernels' view in plain numbers, of evidence that has been `normalised`."""
        cases = self.as_logs(ranked=False)
        if not self.log_likelihoods:
            return PlainEvidence(cases, np.empty(0), np.zeros(self.n_rows, bool))
        spans = np.zeros((len(self.log_likelihoods), self.n_rows))
        for span, logs in zip(spans, self.log_likelihoods, strict=True):
            span[:] = np.nan_to_num(logs, neginf=0.0).reshape(-1, self.n_rows).min(axis=0) / -LN_2
        needs_logs = np.asarray((spans > MAX_SPAN).any(axis=0))
        cases.likelihoods.reshape(-1, self.n_rows)[:, needs_logs] = 0
        np.exp(cases.likelihoods, out=cases.likelihoods)
        return PlainEvidence(cases, spans.max(axis=1, initial=0, where=~needs_logs), needs_logs)


class PlainEvidence(NamedTuple):
    """Evidence in plain numbers, with a bound on each by-row factor's span (see `scaling`).

    A row whose likelihoods lie too far apart `needs_logs`, and has ones in their place.
    """

    cases: KernelEvidence
    spans: Floats
    needs_logs: NDArray[np.bool_]
