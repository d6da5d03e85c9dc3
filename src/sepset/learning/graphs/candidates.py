"""Candidate parent sets: every family counted so far, with the extensions that improve on it.

Among many variables, most families are extended only by the few that are *near* their child (as in
Friedman, Nachman and Peér's sparse candidates, 1999). Those are the best extensions of the families
that were counted against every variable, and the child's neighbours in the graphs so far.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.compiling.sets import Sets, pack
from sepset.learning.counting.counter import Family
from sepset.learning.graphs.scorer import Scorer, families_of, with_parent

_MOST_OPTIONS = 64  # for a family with optional parents; the others keep all of theirs
_MAX_BATCH_CELLS = 2**22
_NEAREST = 12  # from each family that is counted against every variable
_ALL_ARE_NEAR = 24  # variables


class Candidates(NamedTuple):
    """The counted families as kernels see them, each with its options.

    An *option* is a family with one more parent, or with the child itself for none. A family's
    options come best first, and end with the family as it is.
    """

    ranked: Sets  # by variable: its families, by their best option
    parents: Sets  # by family
    options: Sets  # by family: each option's extra parent
    score: Floats  # by option
    family: Ints
    reach: Floats  # [parent, child]: the best score of any option with that arc


class CandidateCache:
    """The families that have been counted, kept ranked for the walk."""

    def __init__(self, scorer: Scorer, has_numbers: bool) -> None:
        """A regression's extensions all come at once, so with numbers every variable is near."""
        self._all_are_near = has_numbers or scorer.n <= _ALL_ARE_NEAR
        self._scorer, n = scorer, scorer.n
        self._families: list[Family] = []
        self._seen, self._seen_in_full = set[Family](), set[Family]()
        self._is_near = np.zeros((n, n), bool)  # [child, parent]
        self._child, self._is_counted = np.empty(0, np.int64), np.empty(0, bool)
        self.candidates = Candidates(
            pack([]), pack([]), pack([]), np.empty(0), self._child, np.full(n * n, -np.inf)
        )
        self.add(families_of(scorer.constraints.required), in_full=True)

    def __len__(self) -> int:
        return len(self._families)

    def add(self, families: Iterable[Family], in_full: bool = False) -> int:
        """Count those that are new, and return their number."""
        in_full |= self._all_are_near
        seen = self._seen_in_full if in_full else self._seen
        new = [family for family in dict.fromkeys(families) if family not in seen]
        seen.update(new)
        step = 1 + _MAX_BATCH_CELLS // self._scorer.n
        for first in range(0, len(new), step):
            self._add(new[first : first + step], in_full)
        return len(new)

    def bring_near(self, graph: list[Family]) -> None:
        """Make each variable's Markov blanket and grandparents near to it."""
        pairs = [(v, w) for family in graph for v in family for w in family]
        pairs += [(f[-1], w) for f in graph for v in f[:-1] for w in graph[v]]
        self._is_near[tuple(zip(*pairs, strict=True))] = True

    def families(self, options: Ints) -> list[Family]:
        owners = self.candidates.family[options]
        extras = self.candidates.options.members[options]
        pairs = zip(map(self._families.__getitem__, owners.tolist()), extras.tolist(), strict=True)
        return [family if v == family[-1] else with_parent(family, v) for family, v in pairs]

    def most_promising(self, priorities: Floats, most: int) -> list[Family]:
        """Return the families of the options of highest priority that are not yet counted."""
        options = np.flatnonzero((priorities > -np.inf) & ~self._is_counted)
        options = options[np.argsort(-priorities[options], kind="stable")]
        found: dict[Family, None] = {}
        while len(options) and len(found) < most:
            part, options = options[: most - len(found)], options[most - len(found) :]
            self._is_counted[part] = True
            found.update((f, None) for f in self.families(part) if f not in self._seen)
        return list(found)

    def _add(self, new: list[Family], in_full: bool) -> None:
        candidates, n, rows = self.candidates, self._scorer.n, np.arange(len(new))
        child, parents = np.array([f[-1] for f in new]), pack([f[:-1] for f in new])
        among = None if in_full else self._is_near[child]
        options, score = self._options(child, *self._scorer.extensions(new, (), among))
        lengths, best = np.diff(options.start), score[options.start[:-1]]
        if in_full:
            is_near = np.arange(len(score)) - options.start[:-1].repeat(lengths) < _NEAREST
            self._is_near[child.repeat(lengths)[is_near], options.members[is_near]] = True
        np.maximum.at(candidates.reach, options.members * n + child.repeat(lengths), score)
        owner = rows.repeat(np.diff(parents.start))
        np.maximum.at(candidates.reach, parents.members * n + child[owner], best[owner])

        family = np.append(candidates.family, (len(self._families) + rows).repeat(lengths))
        self._families += new
        self._seen.update(new)
        self._child = np.append(self._child, child)
        self._is_counted = np.append(self._is_counted, options.members == child.repeat(lengths))
        options, scores = _joined(candidates.options, options), np.append(candidates.score, score)
        order = np.lexsort((-scores[options.start[:-1]], self._child))
        ranked = Sets(np.searchsorted(self._child[order], np.arange(n + 1)), order)
        self.candidates = Candidates(
            ranked, _joined(candidates.parents, parents), options, scores, family, candidates.reach
        )

    def _options(self, child: Ints, own: Floats, extended: Floats) -> tuple[Sets, Floats]:
        """Return each family's options, best first, and their scores."""
        is_option, rows = extended > own[:, None] + self._scorer.least_gain, np.arange(len(own))
        is_option[rows, child], extended[rows, child] = True, own
        row, extra = np.divmod(np.flatnonzero(is_option), self._scorer.n)
        extra = extra[np.lexsort((-extended[row, extra], row))]
        if self._families:
            rank = np.arange(len(row)) - row.searchsorted(rows)[row]
            is_kept = (rank < _MOST_OPTIONS) | (extra == child[row])
            row, extra = row[is_kept], extra[is_kept]
        return Sets(row.searchsorted(np.arange(len(own) + 1)), extra), extended[row, extra]


def _joined(first: Sets, second: Sets) -> Sets:
    start = np.append(first.start, second.start[1:] + first.start[-1])
    return Sets(start, np.append(first.members, second.members))
