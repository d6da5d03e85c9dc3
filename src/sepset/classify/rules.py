"""A decision tree as a network, whose tables are tied by the tree's leaves.

A hidden variable says which leaf, or rule, a row falls under. It is the one parent of the class
and of every feature, and a feature has no chance of a state that the rule excludes. So a complete
row gets its leaf's prediction, and one with gaps weighs the leaves that it could reach (Correia,
Peharz and de Campos, 2020). Each distribution is smoothed toward that of the branch above it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from sepset.classify.model import MixtureModel, estimated, unused_name
from sepset.compiling import NONE, Floats, Ints
from sepset.context import Context
from sepset.learning.parameters.sufficient_statistics import family_counts
from sepset.learning.prediction.anova import is_ordered
from sepset.learning.priors import Prior
from sepset.model.network import Network
from sepset.tables.chunks import Chunk
from sepset.tables.schema import Variable

_MOST_RULES, _MOST_ENTRIES = 512, 2**21
_NOISE_FOR_A_LEAF = 16.0  # over the rows: the nats that a test costs, and more rows of smoothing
_FEATURE_SMOOTHING = 8.0  # imaginary rows, spread as in the branch above
_PRUNING_ROWS = 0.5  # the imaginary rows in a leaf's marginal likelihood


class Tree(NamedTuple):
    """By branch, the root first: the variable that it tests, its children, and what it allows."""

    tested: Ints  # NONE in a leaf
    children: Ints  # 2 × branches
    allows: np.ndarray  # branches × the states of all variables
    firsts: Ints  # each variable's first place among those, and then their number

    def levels(self) -> Iterator[Ints]:
        """Yield the branches that test something, by depth."""
        level = np.zeros(1, np.int64)
        while len(level := level[self.tested[level] != NONE]):
            yield level
            level = self.children[:, level].ravel()

    def leaves(self) -> Ints:
        """Return the leaves, from left to right."""
        found, waiting = [], [0]
        while waiting:
            if self.tested[branch := waiting.pop()] == NONE:
                found.append(branch)
            else:
                waiting += self.children[::-1, branch].tolist()
        return np.array(found)

    def reached(self, codes: np.ndarray) -> Ints:
        """Return each row's leaf, or NONE if a gap stops it on the way."""
        branches, rows = np.zeros(codes.shape[1], np.int64), np.arange(codes.shape[1])
        while len(rows := rows[self.tested[branches[rows]] != NONE]):
            tested, (left, right) = self.tested[branches[rows]], self.children[:, branches[rows]]
            states = codes[tested, rows]
            goes_left = self.allows[left, self.firsts[tested] + states]
            branches[rows] = np.where(states == NONE, NONE, np.where(goes_left, left, right))
            rows = rows[states != NONE]
        return branches


@dataclass(frozen=True)
class RuleModel:
    """A fitted tree. `tables` is branches × the states of all variables, and `rows` by branch."""

    variables: tuple[Variable, ...]
    target: int
    tree: Tree
    tables: Floats
    rows: Floats

    @property
    def network(self) -> Network:
        return self._as_tables.network

    @property
    def n_parameters(self) -> int:
        allowed = self.tree.allows[self.tree.leaves()]
        return int(allowed.sum() - len(allowed) * (len(self.variables) - 1) - 1)

    def posteriors(self, data: Chunk, context: Context) -> Floats:
        """Rows × classes. A row that a gap keeps from a leaf is summed over all of them."""
        leaves = self.tree.reached(data.codes)
        found = self.tables[leaves, slice(*self.tree.firsts[self.target :][:2])]
        if len(rows := np.flatnonzero(leaves == NONE)):
            found[rows] = self._as_tables.posteriors(data.take(rows), context)
        return found

    @cached_property
    def _as_tables(self) -> MixtureModel:
        leaves, hidden = self.tree.leaves(), len(self.variables)
        states = tuple(f"{i}: {self._described(leaf)}" for i, leaf in enumerate(leaves, 1))
        rule = Variable(unused_name("rule", self.variables), states)
        tables = np.split(self.tables[leaves], self.tree.firsts[1:-1], axis=1)
        tables.append(self.rows[leaves] / self.rows[0])
        families = [*((hidden, v) for v in range(hidden)), (hidden,)]
        return MixtureModel(
            [*self.variables, rule], self.target, families, tables, self.n_parameters
        )

    def _described(self, leaf: int) -> str:
        allows, firsts, parts = self.tree.allows[leaf], self.tree.firsts, []
        for v in np.flatnonzero(~np.logical_and.reduceat(allows, firsts[:-1])):
            variable, own = self.variables[v], allows[firsts[v] : firsts[v + 1]]
            states = [variable.states[state] for state in np.flatnonzero(own)]
            if len(states) > 2 and is_ordered(variable):
                parts.append(f"{variable.name}={states[0]} to {states[-1]}")
            elif 2 * len(states) > len(own) + 1:
                others = (variable.states[state] for state in np.flatnonzero(~own))
                parts.append(f"{variable.name} not {' or '.join(others)}")
            else:
                parts.append(f"{variable.name}={' or '.join(states)}")
        return " & ".join(parts) or "any row"


def rules(data: Chunk, target: int, prior: Prior) -> RuleModel:
    """Grow, prune and smooth a decision tree.

    `data` has no gaps. The `prior` smooths the root, and through it the rest.
    """
    tree = _grown(data, target)
    cells = tree.reached(data.codes) * tree.firsts[-1] + tree.firsts[:-1, None] + data.codes
    weights = np.tile(data.row_weights, len(cells))
    counts = np.bincount(cells.ravel(), weights, tree.allows.size).astype(np.float64)
    counts = counts.reshape(tree.allows.shape)
    for level in [*tree.levels()][::-1]:
        counts[level] = counts[tree.children[:, level]].sum(axis=0)
    by_class = counts[:, tree.firsts[target] : tree.firsts[target + 1]]
    # The more leaves the rows needed, the more of them are chance.
    noise = _NOISE_FOR_A_LEAF * np.sum(tree.tested == NONE) / data.total_weight
    tree, tables = _pruned(tree, by_class, noise), np.zeros(counts.shape)
    tables[0] = np.hstack([estimated(counts[0, a:b], prior) for a, b in pairwise(tree.firsts)])

    def normalised(values: Floats) -> Floats:
        totals = np.add.reduceat(values, tree.firsts[:-1], axis=-1)
        return np.asarray(values / totals.repeat(data.sizes, axis=-1))

    smoothing = np.where(np.arange(len(cells)) == target, 1 + noise, _FEATURE_SMOOTHING)
    for level in tree.levels():
        below = tree.children[:, level]
        expected = normalised(tables[level] * tree.allows[below])
        tables[below] = normalised(counts[below] + smoothing.repeat(data.sizes) * expected)
    return RuleModel(tuple(data.variables), target, tree, tables, by_class.sum(axis=1))


def _grown(data: Chunk, target: int) -> Tree:
    """scikit-learn grows it, on the ranks of each feature's states."""
    from sklearn.tree import DecisionTreeClassifier

    firsts, features = np.cumsum([0, *data.sizes]), np.delete(range(len(data.sizes)), target)
    counts = family_counts(data, [(v, target) for v in features.tolist()])
    columns = [(v, _ranks(data.variables[v], own)) for v, own in zip(features, counts, strict=True)]
    grower = DecisionTreeClassifier(
        criterion="entropy",
        max_leaf_nodes=int(np.clip(_MOST_ENTRIES // firsts[-1], 2, _MOST_RULES)),
        random_state=0,
    )
    x = np.array([order.astype(np.float32)[data.codes[v]] for v, order in columns]).T
    found = grower.fit(x, data.codes[target], data.weights, check_input=False).tree_
    children = np.array([found.children_left, found.children_right])
    tested, allows = np.full(found.node_count, NONE), np.ones((found.node_count, firsts[-1]), bool)
    for branch in np.flatnonzero(children[0] >= 0):  # a child comes after its parent
        v, order = columns[found.feature[branch]]
        goes_left, below = order <= found.threshold[branch], children[:, branch]
        tested[branch], allows[below] = v, allows[branch]
        allows[below, firsts[v] : firsts[v + 1]] &= [goes_left, ~goes_left]
    return Tree(tested, children, allows, firsts)


def _ranks(variable: Variable, counts: Floats) -> Ints:
    """Return each state's place in the order that tests cut. `counts` is states × classes.

    Labels go by the main axis of their classes' shares (Coppersmith, Hong and Hosking, 1999).
    """
    if len(counts) <= 2 or is_ordered(variable):
        return np.arange(len(counts))
    totals = counts.sum(axis=1)
    excess = counts - np.outer(totals, counts.sum(axis=0) / totals.sum())
    roots = (totals + 1) ** 0.5
    axis = np.linalg.svd(excess / roots[:, None], full_matrices=False)[0][:, 0] / roots
    axis = (axis * np.sign(axis[np.abs(axis).round(9).argmax()])).round(9)
    return np.asarray(axis.argsort(kind="stable").argsort())


def _pruned(tree: Tree, counts: Floats, cost: float) -> Tree:
    """Return the subtree of greatest marginal likelihood, less a `cost` for each test."""
    each = _PRUNING_ROWS / counts.shape[1]
    best = (gammaln(counts + each) - gammaln(each)).sum(axis=1)
    best += gammaln(_PRUNING_ROWS) - gammaln(counts.sum(axis=1) + _PRUNING_ROWS)
    tested = tree.tested.copy()
    for level in [*tree.levels()][::-1]:
        split = best[tree.children[:, level]].sum(axis=0) - cost
        tested[level[split <= best[level]]] = NONE
        best[level] = np.maximum(best[level], split)
    return tree._replace(tested=tested)
