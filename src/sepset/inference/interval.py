"""The credible interval that an answer may carry, and the table rows that it rests on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sepset.tabular import Rows, by_fields

LAYOUT = by_fields(node=str, parents=str, parent_states=str, rows=float, share=float)

FEW_ROWS = 10

_LARGE_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class VarianceShare:
    """An item of an answer's `rests_on`: one row of a table, and how much doubt it causes.

    It is the row of `node` for these `parent_states`. `rows` counts the real and imaginary rows of
    data behind it, and `share` is its part of the answer's variance.

    A node that is one regression, or has a compact form, counts as one row, with no `parents`.

    >>> import sepset as ss
    >>> asia = ss.example("asia")
    >>> fitted = ss.fit(asia, ss.sample(asia, 500, seed=1))
    >>> print(ss.query(fitted, "tub", {"asia": "yes"}, interval=0.9).rests_on[0])
    P(tub | asia=yes), from ... rows
    """

    node: str
    parents: tuple[str, ...]
    parent_states: tuple[str, ...]
    rows: float
    share: float

    def __str__(self) -> str:
        given = ", ".join(map("=".join, zip(self.parents, self.parent_states, strict=True)))
        entry = f"{self.node} | {given}" if given else self.node
        rows = rows_in_words(self.rows)
        return f"P({entry}), from {rows} {'row' if rows == '1' else 'rows'}"


def rows_in_words(rows: float) -> str:
    return f"{rows:,.0f}" if rows >= FEW_ROWS else f"{rows:.2g}"


class Interval(NamedTuple):
    """Equal-tailed bounds that hold the truth with probability `level`."""

    level: float
    lower: Any
    upper: Any
    rests_on: Rows[VarianceShare]


class MayHaveInterval:
    """An answer. Its interval's attributes are None, unless `interval=` asked for one."""

    _interval: Interval | None = None

    @property
    def lower(self) -> Any:
        """The credible interval's lower end: for each probability, or for a number's mean."""
        return self._interval and self._interval.lower

    @property
    def upper(self) -> Any:
        """The credible interval's upper end."""
        return self._interval and self._interval.upper

    @property
    def rests_on(self) -> Rows[VarianceShare] | None:
        """The table rows that make the interval as wide as it is, the largest share first."""
        return self._interval.rests_on if self._interval else None

    def _interval_notes(self) -> list[str]:
        """Return a line for each row that matters and has little data behind it."""
        thin = (r for r in self.rests_on or () if r.rows < FEW_ROWS and r.share > _LARGE_SHARE)
        return [f"{each.share:.0%} of the doubt is about {each}." for each in thin]
