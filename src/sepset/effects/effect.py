"""An estimated causal effect, and how it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from itertools import product
from math import inf, isfinite
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from sepset.compiling import Floats
from sepset.effects.contrast import Contrast, digits_for, figure, figures_of, interval_of, ratio
from sepset.effects.levels import Doses, States, cell_of
from sepset.effects.overlap import Unsupported
from sepset.errors import InvalidArgument, counted, listing
from sepset.files import PathLike
from sepset.graph.causal.estimand import Estimand
from sepset.inference.continuous.mixture import Mixture
from sepset.inference.distribution import Distribution
from sepset.labels import number_of
from sepset.model.bins import shown_states
from sepset.plotting import new_axes, saved
from sepset.tabular import aligned, frame_of, free_heading, html_table

if TYPE_CHECKING:
    import polars as pl

_SMOOTHING = 0.6  # the sd of each of a mixture's Gaussians, in steps of its grid
_BASELINES = ("no", "none", "false", "absent", "control", "placebo")  # for printing only
_SHOWN_ROWS, _SHOWN_STRATA, _WIDTH = 24, 5, 100


@dataclass(frozen=True, repr=False, eq=False)
class Effect:
    """The outcome under each level of the treatment, as `causal_effect` estimates it.

    `effect[state]` is a `Distribution`, or a `Mixture` for a number. Several treatments take a
    tuple of states, and a numeric one takes any dose. `estimand` is the formula, `estimator` how it
    was evaluated on so many `rows`, and `assumptions` what must be true for the answer to be.

    `interval` is the level of its intervals.

    >>> import sepset as ss
    >>> cases = ss.sample(flu := ss.example("flu"), 5000, seed=1)
    >>> effect = ss.causal_effect(flu, cases, "Sinus", "Nose")
    >>> round(effect["yes"]["yes"], 1), effect.estimand
    (0.9, P(Nose | do(Sinus)) = P(Nose | Sinus))
    """

    estimand: Estimand
    estimator: str
    rows: int
    assumptions: tuple[str, ...]
    interval: float
    _levels: States | Doses
    _nodes: Sequence[Any]  # of the outcome
    _estimates: Floats  # levels × outcomes × the estimate and then each resample's
    _crude: Floats  # levels × outcomes
    _shape: tuple[Floats, Floats] | None  # of a number: a grid, and levels × its shares
    _unsupported: Sequence[Unsupported]
    _subgroup: str  # the states that are given, in words

    @property
    def states(self) -> tuple[Any, ...]:
        """The levels that some row has; of a numeric treatment, some usual doses."""
        return tuple(self._levels.keys)

    @property
    def unsupported(self) -> "pl.DataFrame":
        """A frame of each `treatment` level that a `stratum` of so many `rows` never gets."""
        return frame_of({"treatment": str, "stratum": str, "rows": float}, self._unsupported)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.states)

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, state: object) -> Any:
        shares = self._levels.shares(state)
        found = shares @ self._estimates[..., 0]
        if self._shape is None:
            shape = [len(node.states) for node in self._nodes]
            return Distribution(self._nodes, (found.clip(0) / found.clip(0).sum()).reshape(shape))
        grid, weights = self._shape[0], (shares @ self._shape[1]).clip(0)
        offsets = grid - np.average(grid, weights=weights)
        variance = np.average(offsets**2, weights=weights)
        own = min((_SMOOTHING * (grid[1] - grid[0])) ** 2, variance)
        means = found[0] + offsets * np.sqrt(1 - own / (variance or 1))
        return Mixture(self._nodes[0], weights, means, np.full(len(grid), np.sqrt(own)))

    def difference(self, state: object, baseline: object, outcome_state: object = None) -> Contrast:
        """The `Contrast` of two levels: in the probability of `outcome_state`, or in the mean."""
        shares = np.array([self._levels.shares(state), self._levels.shares(baseline)])
        scores, measure = self._scores(outcome_state)
        pair, crude = shares @ (scores @ self._estimates), shares @ self._crude @ scores
        sd = None
        if outcome_state is None:
            sd = float(
                np.sqrt(np.mean([self._variance(each, scores) for each in (state, baseline)]))
            )
        figures = figures_of(pair, sd, self.interval) | {"crude": float(crude[0] - crude[1])}
        if outcome_state is None and len(scores) == 2:  # as of 0 and 1, whose mean is a risk
            risks = shares @ self._estimates[:, scores.argmax()]
            of_risks = figures_of(risks, None, self.interval)
            figures |= {key: of_risks[key] for key in ("e_value", "e_value_of_interval")}
        treatment = _text(self.estimand.treatment)
        return Contrast(
            _shown(state, self._treatments),
            _shown(baseline, self._treatments),
            measure,
            **figures,
            interval=self.interval,
            treatment=treatment,
        )

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame with each level's `probability` of each outcome, or its `mean`.

        `lower` and `upper` are its interval, and `crude` is what the rows of that level show.
        """
        names = [*self.estimand.treatment, *(() if self._shape else self.estimand.outcome)]
        figures = ["mean" if self._shape else "probability", "lower", "upper", "crude"]
        columns: dict[str, type] = dict.fromkeys(names, str)
        columns |= {self._levels.name: float} if isinstance(self._levels, Doses) else {}
        columns |= {free_heading(heading, names): float for heading in figures}
        return frame_of(columns, self._rows())

    def plot(self, path: PathLike | None = None) -> Any:
        """Each level's estimate and interval, beside the crude one. It returns the figure."""
        rows = [*self._rows()][:_SHOWN_ROWS]
        names = ", ".join(self.estimand.outcome)
        measure = f"mean of {names}" if self._shape else f"probability of {names}"
        axes = new_axes(measure, ", ".join(self.estimand.treatment), (6.0, 1.4 + 0.35 * len(rows)))
        places = np.arange(len(rows))
        values, lows, highs, crudes = np.array([row[-4:] for row in rows], float).T
        axes.hlines(places, lows, highs, color="#3574c4")
        axes.plot(values, places, "o", color="#3574c4", label="if set")
        axes.plot(crudes, places, "x", color="#66707f", label="crude")
        axes.set_yticks(places, [", ".join(self._labels(row)) for row in rows], parse_math=False)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.figure.legend(loc="outside upper right", ncols=2, frameon=False)
        return saved(axes.figure, path)

    @property
    def _treatments(self) -> Sequence[Any]:
        return self._levels.nodes if isinstance(self._levels, States) else ()

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        outcomes = [()] if self._shape else [*product(*(node.states for node in self._nodes))]
        bounds = (-inf, inf) if self._shape else (0, 1)
        for key in self.states:
            shares = self._levels.shares(key)
            found = zip(
                outcomes,
                np.tensordot(shares, self._estimates, 1),
                shares @ self._crude,
                strict=True,
            )
            for outcome, own, crude in found:
                ends = interval_of(own, self.interval, bounds) if len(own) > 1 else (None, None)
                value, crude = np.clip([own[0], crude], *bounds)  # a dose's curve may overshoot
                yield *(key if isinstance(key, tuple) else [key]), *outcome, value, *ends, crude

    def _labels(self, row: Sequence[Any]) -> list[str]:
        """Return a row's level and outcome as text."""
        nodes = [*(self._treatments or [None]), *self._nodes]
        return [_shown(state, [node]) for state, node in zip(row[:-4], nodes, strict=False)]

    def _scores(self, outcome_state: object) -> tuple[Floats, str]:
        """Return what each outcome counts for, and the measure in words."""
        names = ", ".join(self.estimand.outcome)
        if outcome_state is not None:
            if self._shape:
                raise InvalidArgument(
                    f"{names!r} is continuous, so leave outcome_state out. For the chance of "
                    f"passing a number, give causal_effect bins={{{names!r}: [number]}}."
                )
            is_it = np.arange(self._crude.shape[1]) == cell_of(self._nodes, outcome_state)
            return is_it.astype(float), f"P({names} = {_shown(outcome_state, self._nodes)})"
        if self._numbers is None:
            states = listing(self[self.states[0]].keys())
            raise InvalidArgument(f"{names!r} has no mean. Name an outcome_state: {states}.")
        is_binned = not self._shape and self._nodes[0].bins
        return self._numbers, f"the mean of {'binned ' if is_binned else ''}{names}"

    @cached_property
    def _numbers(self) -> Floats | None:
        """What each outcome counts for in the mean, if there is a mean."""
        if self._shape:
            return np.ones(1)
        node = self._nodes[0]
        found = node.bins.representatives if node.bins else [*map(number_of, node.states)]
        return np.array(found) if len(self._nodes) == 1 and all(map(isfinite, found)) else None

    def _variance(self, state: object, scores: Floats) -> float:
        if self._shape:
            return float(self[state].sd ** 2)
        chances = self[state].probabilities
        return float(chances @ (scores - chances @ scores) ** 2)

    def _outcomes_to_show(self) -> list[Any]:
        """Of two states, one will do. Otherwise None for the mean, if there is one, or each."""
        states = [] if self._shape else _baseline_first([*self[self.states[0]].keys()])
        if len(states) == 2:
            return states[1:]
        return states if self._numbers is None else [None]

    def _contrasts(self) -> list[Contrast]:
        """Each level against a baseline."""
        first, *rest = _baseline_first(self.states)
        pairs = product(rest, self._outcomes_to_show())
        return [self.difference(state, first, outcome) for state, outcome in pairs]

    def _lines(self) -> list[list[str]]:
        frame = self.to_frame().head(_SHOWN_ROWS)
        lines, digits = [list(frame.columns)], digits_for([row[-4] for row in frame.rows()], 4)

        def text(value: float | None) -> str:
            return figure(value or 0, digits) if self._shape else figure(round(value or 0, 10))

        lines += [[*self._labels(row), *map(text, row[-4:])] for row in frame.rows()]
        return lines if self._estimates.shape[-1] > 1 else [[*row[:-3], row[-1]] for row in lines]

    def _paragraphs(self, contrasts: Sequence[Contrast]) -> list[list[str]]:
        n_more = self._crude.shape[1] * len(self) - _SHOWN_ROWS
        found = [[f"and {counted(n_more, 'more row')}"]] if n_more > 0 else []
        if len(contrasts) == 1:
            found.append(repr(contrasts[0]).splitlines())
        elif len(contrasts) <= _SHOWN_ROWS:
            found.append(
                [
                    repr(each).splitlines()[0] + f"; E-value {ratio(each.e_value)}"
                    for each in contrasts
                ]
            )
        if strata := self._unsupported:
            lines = [f"  {t} in {where} ({counted(round(n), 'row')})" for t, where, n in strata]
            more = [f"  and {len(lines) - _SHOWN_STRATA:,} more"] * (len(lines) > _SHOWN_STRATA)
            found.append(
                ["The estimate is a guess where the table lacks:", *lines[:_SHOWN_STRATA], *more]
            )
        return [*found, ["It assumes that:", *(f"- {each}" for each in self.assumptions)]]

    def _heading(self) -> str:
        question = str(replace(self.estimand._question, given=()))
        question += f" given {self._subgroup}" if self._subgroup else ""
        return f"The {question}, from {counted(self.rows, 'row')}, by {self.estimator}."

    def __repr__(self) -> str:
        return self._in_words(self._contrasts())

    def _in_words(self, contrasts: Sequence[Contrast]) -> str:
        paragraphs = (
            "\n".join(fill(line, _WIDTH, subsequent_indent="  ") for line in lines)
            for lines in self._paragraphs(contrasts)
        )
        return "\n\n".join([self._heading(), aligned(self._lines()), *paragraphs])

    def _repr_html_(self) -> str:
        paragraphs = self._paragraphs(self._contrasts())
        rest = "".join(f"<p>{'<br>'.join(map(escape, lines))}</p>" for lines in paragraphs)
        table = html_table(self._lines(), self._heading())
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{rest}</div>'


def _baseline_first(states: Sequence[Any]) -> list[Any]:
    return sorted(states, key=lambda state: str(state).casefold() not in _BASELINES)


def _shown(key: object, nodes: Sequence[Any]) -> str:
    """Write some nodes' states, with the long decimals of their bins rounded."""
    short: dict[str, str] = {}
    for node in (node for node in nodes if getattr(node, "bins", None)):
        short |= zip(node.states, shown_states(node.states, node.bins), strict=True)
    texts = map(_text, key if isinstance(key, tuple | list) else [key])
    return ", ".join(short.get(text, text) for text in texts)


def _text(value: object) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(map(_text, value))
    return f"{value:.12g}" if isinstance(value, float) else str(value)
