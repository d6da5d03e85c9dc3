"""How a posterior depends on each table entry.

When an entry θ changes and the rest of its row moves in proportion, both P(target, evidence) and
P(evidence) are linear in θ. Two backward passes give both slopes for all entries at once, and with
them each entry's whole curve (Kjærulff and van der Gaag, 2000). A curve is kept as those lines'
values at θ = 0 and θ = 1, in logarithms, so that no subtraction can cancel.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike

from sepset.checks import also_named, positive, warn_of_no_effect, whole
from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.outputs import Derivatives
from sepset.engine.question import Question, connected_to, evidence_factors, with_ancestors
from sepset.engine.single import run_one_case
from sepset.errors import InvalidArgument
from sepset.files import PathLike
from sepset.graph.dag import Names
from sepset.inference.questions import posteriors_or_raise
from sepset.inference.tornado import Swing, plot_tornado
from sepset.inference.variable_index import VariableIndex, index_of
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.evidence import Evidence, Given, Likelihood, state_index
from sepset.model.network import Network
from sepset.tabular import Rows, by_fields

_MAX_DENSE = 2**12  # a noisy node with a larger table is reported cause by cause
_LAYOUT = by_fields(
    node=str, state=str, parents=str, parent_states=str, value=float, derivative=float
)


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """An item of `sensitivity`: the table entry P(node = state | parents = parent_states).

    `value` is the entry, and `derivative` the posterior's slope by it.

    >>> import sepset as ss
    >>> steepest = ss.sensitivity(ss.example("burglary"), "Burglary", "yes", {"Alarm": "yes"})[0]
    >>> steepest.node, steepest.curve([0, 0.002, 1]).round(3)
    ('Burglary', array([0.   , 0.544, 1.   ]))
    """

    node: str
    parents: tuple[str, ...]
    parent_states: tuple[str, ...]
    state: str
    value: float
    derivative: float
    # ln P(state, evidence) and ln P(another state, evidence), with the entry at 0; then at 1
    _ends: tuple[float, ...] = field(repr=False)

    def curve(self, values: ArrayLike) -> Any:
        """The posterior if the entry had each of `values`; NaN where the evidence is impossible."""
        numbers = np.asarray(values)
        if numbers.dtype.kind not in "iuf" or not np.all((numbers >= 0) & (numbers <= 1 + 1e-15)):
            raise InvalidArgument(f"An entry's values must lie between 0 and 1, not {values!r}.")
        entry = np.minimum(numbers.astype(np.float64), 1)
        yes_at_0, no_at_0, yes_at_1, no_at_1 = self._ends
        with np.errstate(divide="ignore", invalid="ignore"):
            log_entry, log_rest = np.log(entry), np.log1p(-entry)
            yes = np.logaddexp(log_rest + yes_at_0, log_entry + yes_at_1)
            no = np.logaddexp(log_rest + no_at_0, log_entry + no_at_1)
            return np.exp(yes - np.logaddexp(yes, no))


class Sensitivities(Rows[Sensitivity]):
    """A list of entries with their slopes. A slice of it is one too."""

    def __init__(self, items: Iterable[Sensitivity] = (), heading: str = "posterior") -> None:
        super().__init__(items, _LAYOUT)
        self._heading = heading

    def plot(self, path: PathLike | None = None, *, top: int = 10, change: float = 0.05) -> Any:
        """A Matplotlib tornado: the posterior with each entry `change` lower, and higher.

        It shows the `top` entries that move it most. The two entries of a row of two are one bar.
        """
        top, swings = whole("top", top, 1), self._swings(change)
        if not swings:
            raise InvalidArgument("No entry moves this posterior, so there is nothing to plot.")
        now = float(swings[0][0].curve(swings[0][0].value))
        return plot_tornado([swing for _, swing in swings[:top]], now, self._heading, path)

    def _swings(self, change: float) -> list[tuple[Sensitivity, Swing]]:
        """Return a tornado's bars, each with its entry, the widest first."""
        change = positive("change", change)
        swings: dict[object, tuple[Sensitivity, Swing]] = {}
        for item in (item for item in self if item.derivative):
            now, ends = float(item.curve(item.value)), item._ends
            values = max(item.value - change, 0.0), min(item.value + change, 1.0)
            low, high = np.nan_to_num(item.curve(values), nan=now).tolist()
            curve = frozenset(tuple(np.round(end, 9)) for end in (ends[:2], ends[2:]))
            key = item.node, item.parents, item.parent_states, curve, round(abs(high - low), 12)
            swings.setdefault(key, (item, Swing(_in_words(item), values, (low, high))))
        return sorted(swings.values(), key=lambda s: -abs(s[1].posteriors[1] - s[1].posteriors[0]))

    @overload
    def __getitem__(self, place: SupportsIndex, /) -> Sensitivity: ...
    @overload
    def __getitem__(self, place: slice, /) -> "Sensitivities": ...
    def __getitem__(self, place: Any, /) -> Any:
        found = super().__getitem__(place)
        return Sensitivities(found, self._heading) if isinstance(place, slice) else found


def _in_words(item: Sensitivity) -> str:
    given = ", ".join(map("=".join, zip(item.parents, item.parent_states, strict=True)))
    return f"P({item.node}={item.state}{' | ' if given else ''}{given})"


@also_named(diagram="net", decision="target")
def sensitivity(
    net: Network | InfluenceDiagram,
    target: str,
    state: object = None,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    order: Names | None = None,
    risk_tolerance: float | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Any:
    """The derivative of P(target = state | evidence) by every table entry, steepest first.

    The rest of an entry's row moves in proportion, or equally if it is all zeros. A noisy node
    whose table would pass 4,096 entries reports the rows of its leak and of each parent's effect
    instead. The result is a list, whose `plot` is a tornado.

    For an influence diagram the target is a decision, with no state. The result has a
    `DecisionThreshold` for each probability and utility that could change the best choice, nearest
    first. `order` and `risk_tolerance` are those of `solve`.

    >>> import sepset as ss
    >>> item = sensitivity(ss.example("flu"), "Sinus", "yes")[0]
    >>> item.node, item.parent_states, item.state, round(item.derivative, 2)
    ('Sinus', ('no', 'no'), 'yes', 0.76)
    """
    context = Context(None, max_memory, max_work)
    if isinstance(net, InfluenceDiagram):
        from sepset.inference.decisions.problem import Problem
        from sepset.inference.decisions.thresholds import thresholds

        net._check_target(target)
        if state is not None and (given is not None or not hasattr(state, "items")):
            raise InvalidArgument(
                "For a decision, sensitivity takes no state. Findings go in `given`."
            )
        findings: Any = given if state is None else state
        return thresholds(
            Problem.of(net, findings, likelihood, risk_tolerance, context), target, order
        )
    index = index_of(net, _MAX_DENSE)
    warn_of_no_effect(sensitivity, "without decisions", order=order, risk_tolerance=risk_tolerance)
    node, evidence = net[target], Evidence.checked(net, given, likelihood)
    chosen = np.arange(len(node.states)) == state_index(node, state)
    asked = index.joint_question(evidence, [node.name], context)
    posteriors_or_raise(net, evidence, asked, context)
    unmoved, curves = _curves(asked, chosen.astype(np.float64), context)
    items = []
    for name, parents, factor in _tables(net, index):
        table = index.factors.tables[factor]
        labels = product(product(*(net[parent].states for parent in parents)), net[name].states)
        numbers = curves[factor].tolist() if factor in curves else [unmoved] * table.size
        items += [
            Sensitivity(name, parents, row, own, value, derivative, tuple(ends))
            for (row, own), value, (derivative, *ends) in zip(
                labels, table.ravel().tolist(), numbers, strict=True
            )
        ]
    items.sort(key=lambda item: -float(f"{abs(item.derivative):.13g}"))
    condition = " | evidence" if evidence.names else ""
    return Sensitivities(items, f"P({node.name}={node.states[chosen.argmax()]}{condition})")


def _tables(net: Network, index: VariableIndex) -> Iterator[tuple[str, tuple[str, ...], int]]:
    for name in net.dag.topological_order:
        if name in index.wide:
            causes = [(), *((parent,) for parent in net[name].parents)]
            yield from ((name, *pair) for pair in zip(causes, index.wide[name], strict=True))
        else:
            yield name, net[name].parents, index.number[name]


def _curves(
    asked: Question, chosen: Floats, context: Context
) -> tuple[list[float], dict[int, Floats]]:
    """A curve is its derivative and then its four ends. Return that of an entry that changes
    nothing, and for each table that matters those of its entries.
    """
    factors, observed, [target] = asked.factors, asked.observed, asked.variables
    ancestral = with_ancestors(factors, [target, *evidence_factors(factors, observed)])
    tables = sorted(f for f in ancestral if f < len(factors.sizes))
    connected = connected_to(factors, ancestral, observed, [target])
    # Splitting the evidence's probability in two spares a posterior near 0 or 1 a cancellation.
    (log_yes, by_yes), (log_no, by_no) = (
        _log_derivatives(
            Question(factors.with_weights([((target,), part)]), observed), tables, context
        )
        for part in (chosen, 1 - chosen)
    )
    log_total, curves = np.logaddexp(log_yes, log_no), {}
    yes, no = np.exp(log_yes - log_total), np.exp(log_no - log_total)
    for factor, *logs in zip(tables, by_yes, by_no, strict=True):
        if (n_states := factors.tables[factor].shape[-1]) == 1:
            continue
        table = factors.tables[factor].reshape(-1, n_states)
        logs = [each.reshape(table.shape) - log_total for each in logs]
        d_yes, d_no = (_along_row(table, np.exp(np.minimum(each, 700))) for each in logs)
        slope = d_yes * no - d_no * yes + 0.0 if factor in connected else np.zeros(table.shape)
        at_0, at_1 = zip(*(_log_ends(table, each) for each in logs), strict=True)
        curves[factor] = np.stack([slope, *at_0, *at_1], axis=-1).reshape(table.size, -1)
    return [0.0, *[float(log_yes - log_total), float(log_no - log_total)] * 2], curves


def _log_derivatives(
    question: Question, by: list[int], context: Context
) -> tuple[float, list[Floats]]:
    [log_total], values = run_one_case(question, Derivatives(by), context)
    return log_total, question.factors.split(values[:, 0], (), by)


def _along_row(table: Floats, partial: Floats) -> Floats:
    """From partial derivatives, those with the rest of the row moving in proportion."""
    rest = _sum_of_others(table)
    equally = _sum_of_others(partial) / (table.shape[-1] - 1)
    np.divide(_sum_of_others(table * partial), rest, out=equally, where=rest > 0)
    return np.asarray(partial - equally)


def _log_ends(table: Floats, log_partial: Floats) -> tuple[Floats, Floats]:
    """From the logarithms of a probability's partial derivatives by rows × states, those of its
    values with each entry at 0, and at 1. It is the sum of each entry times its derivative.
    """
    rest = _sum_of_others(table)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = np.log(table) + log_partial
        in_proportion = _sum_of_others(parts, np.logaddexp) - np.log(rest)
    equally = _sum_of_others(log_partial, np.logaddexp) - np.log(table.shape[-1] - 1)
    other_rows = _sum_of_others(np.logaddexp.reduce(parts, axis=-1), np.logaddexp)[:, None]
    own_row = np.where(rest > 0, in_proportion, equally)
    return np.logaddexp(other_rows, own_row), np.logaddexp(other_rows, log_partial)


def _sum_of_others(array: Floats, add: np.ufunc = np.add) -> Floats:
    """Along the last axis, by adding rather than by subtracting, which would lose a small rest."""
    before, after = np.full((2, *array.shape), add.identity, np.float64)
    before[..., 1:] = add.accumulate(array[..., :-1], axis=-1)
    after[..., :-1] = add.accumulate(array[..., :0:-1], axis=-1)[..., ::-1]
    return np.asarray(add(before, after))
