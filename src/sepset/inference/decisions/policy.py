"""A decision's policy: the option to take in each situation."""

from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidArgument, counted, listing
from sepset.inference.decisions.induction import worth
from sepset.inference.decisions.potentials import beats, joined, shape_of, size_of
from sepset.inference.decisions.problem import Policies, Problem
from sepset.model.bins import shown_states
from sepset.model.evidence import Evidence, Given
from sepset.tabular import aligned, free_heading, html_table

if TYPE_CHECKING:
    import polars as pl

_SHOWN = 24
_IMPOSSIBLE_SHOWN = 6  # more situations that cannot arise would bury the others


class _Prospects(NamedTuple):
    """By situation, with the last of the policy's parents changing fastest."""

    probabilities: Floats
    values: Floats  # situations × options
    is_tied: np.ndarray  # the same shape: whether another option is as good as the chosen one


class Policy:
    """The option that a `decision` takes for each combination of its `parents`' states.

    Those are the variables that it needs, of all that it knows.

    >>> import sepset as ss
    >>> drill = ss.solve(ss.example("oil"))["Drill"]
    >>> drill.parents, drill.choice({"Test": "yes", "Seismic": "open"})
    (('Test', 'Seismic'), 'yes')
    """

    def __init__(self, decision: str, problem: Problem, policies: Policies) -> None:
        self.decision, self._problem, self._policies = decision, problem, policies
        self._table, self._options = policies[decision], problem.diagram[decision].states
        self.parents = tuple(reversed(self._table.names))

    def choice(self, known: Given | None = None) -> str:
        """The option for a situation. Variables that the policy does not need are passed over."""
        solved, seen = self._problem.evidence, Evidence.checked(self._problem.net, known, None)
        before, now = {**solved.hard, **solved.numbers}, {**seen.hard, **seen.numbers}
        if changed := [name for name in now if name in before and before[name] != now[name]]:
            raise InvalidArgument(
                f"This policy was found given another value of {changed[0]!r}. Solve again."
            )
        options = np.unique((left := self._table.at(seen.hard)).values)
        if len(options) > 1:
            raise InvalidArgument(
                f"The choice for {self.decision!r} also depends on {listing(left.names[::-1])}."
            )
        return self._options[int(options[0])]

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame with a row for each situation, and the option under the decision's name.

        Then come the options `tied` with it, the situation's `probability`, and as
        `decision=option` each option's expected utility: null if the situation cannot arise.
        """
        import polars as pl

        (chances, values, is_tied), net = self._prospects, self._problem.net
        codes = np.indices(self._shape, np.int32).reshape(len(self.parents), len(chances))
        situations = [
            pl.Series(parent, net[parent].states).gather(own)
            for parent, own in zip(self.parents, codes, strict=True)
        ]
        options = pl.Series(self.decision, self._options)
        patterns, places = np.unique(is_tied, axis=0, return_inverse=True)
        ties = [", ".join(options.filter(each)) or None for each in patterns]
        figures = [
            pl.Series("tied", ties, dtype=pl.String).gather(places.ravel()),
            pl.Series("probability", chances),
        ]
        for option, own in zip(self._options, values.T, strict=True):
            figures.append(pl.Series(f"{self.decision}={option}", own, nan_to_null=True))
        figures = [each.alias(free_heading(each.name, net)) for each in figures]
        return pl.DataFrame([*situations, options.gather(self._choices), *figures])

    @property
    def _shape(self) -> tuple[int, ...]:
        return shape_of(reversed(self._table.axes))

    @property
    def _choices(self) -> np.ndarray:
        return self._table.values[..., 0].T.ravel()

    @cached_property
    def _prospects(self) -> _Prospects:
        """Each option is followed by the strategy's later policies."""
        name, situation, own = self.decision, self._table.axes, self._problem.axes[self.decision]
        rest = self._problem.following({d: each for d, each in self._policies.items() if d != name})
        by_option = worth(rest, rest.joints, joined(situation, [own])).by_state_of(own)[..., 0]
        chances = rest.joints.of(situation).values[..., 0].T.ravel()
        values = np.where(chances[:, None] > 0, by_option.T.reshape(-1, own.size), np.nan)
        if name in rest.known:  # it was taken already, so the others were never weighed
            values[:, np.arange(own.size) != self._choices[0]] = np.nan
        is_chosen = np.equal.outer(self._choices, range(own.size))
        chosen = values[is_chosen][:, None]
        is_tied = np.isfinite(values) & ~beats(values, chosen) & ~beats(chosen, values)
        return _Prospects(chances, values, is_tied & ~is_chosen)

    def _cells(self) -> tuple[list[list[str]], str]:
        """Return the lines to show and a note. Of many situations, the likeliest are shown."""
        (chances, values, is_tied), net, choices = self._prospects, self._problem.net, self._choices
        n_impossible = int(np.sum(chances == 0))
        n_hidden = n_impossible if n_impossible > _IMPOSSIBLE_SHOWN else 0
        shown = np.sort(np.argsort(-chances, kind="stable")[: min(_SHOWN, len(chances) - n_hidden)])
        labels = [shown_states(net[parent].states, net[parent].bins) for parent in self.parents]
        lines = [[*self.parents, self.decision, self._problem.measure, ""]]
        for row, chosen in zip(shown, choices[shown], strict=True):
            codes = np.unravel_index(row, self._shape)
            states = [own[code] for own, code in zip(labels, codes, strict=True)]
            if chances[row] == 0:
                lines.append([*states, "", "", "cannot arise"])
                continue
            tied = ", ".join(self._options[option] for option in np.flatnonzero(is_tied[row]))
            value = utility_in_words(values[row, chosen])
            lines.append([*states, self._options[chosen], value, tied and f"tied with {tied}"])
        n_more = len(chances) - len(shown) - n_hidden
        notes = [f"and {counted(n_more, 'less likely situation')}"] if n_more else []
        if n_hidden:
            notes.append(f"and {counted(n_hidden, 'situation')} that cannot arise")
        return lines, ", ".join(notes)

    def __len__(self) -> int:
        return size_of(self._table.axes)

    def __repr__(self) -> str:
        lines, note = self._cells()
        return "\n".join(filter(None, [aligned(lines), note]))

    def _repr_html_(self) -> str:
        lines, note = self._cells()
        return html_table(lines) + (note and f"<p>{escape(note)}</p>")


def utility_in_words(value: float) -> str:
    if value == -np.inf:
        return "forbidden"
    return f"{value:,.0f}" if 1e6 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"
