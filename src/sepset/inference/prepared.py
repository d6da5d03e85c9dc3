"""A network compiled once for fixed targets, for services and loops."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sepset.context import Context
from sepset.engine.compiled_tree import CompiledTree
from sepset.engine.junction_tree import Cliques, calibrated
from sepset.engine.question import Question
from sepset.engine.single import compile_for_any_case, cost
from sepset.errors import InvalidArgument, TooLarge, counted
from sepset.graph.dag import Names
from sepset.inference.distribution import Distribution, DistributionsByName
from sepset.inference.questions import posteriors_or_raise
from sepset.inference.variable_index import index_of, target_names
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network, check_network

# Beyond this, a plan for each case's own findings is faster than one tree for all.
_MOST_TREE_ENTRIES = 2**18
_BYTES_PER_TREE_ENTRY = 400  # while it is built


class PreparedNetwork:
    """A network that is ready to give the posteriors of its `targets`. Threads may share it.

    >>> import sepset as ss
    >>> ss.prepare(ss.example("burglary"), ["Burglary", "Earthquake"])
    <PreparedNetwork of 5 variables, for 2 targets>
    """

    def __init__(self, net: Network, targets: Sequence[str], context: Context) -> None:
        self._net, self._targets, self._context = net, tuple(targets), context
        self._tree: CompiledTree | None = None
        if net.continuous:  # its groups depend on the findings, so each case gets its own plan
            return
        self._index = index = index_of(net)
        ends = accumulate(len(net[name].states) for name in targets)
        self._places = [
            (name, (net[name],), slice(end - len(net[name].states), end))
            for name, end in zip(targets, ends, strict=True)
        ]
        self._findings = {
            name: {state: (index.number[name], code) for code, state in enumerate(node.states)}
            for name, node in net.items()
        }
        compile_for_any_case(index.factors_under(Evidence({}, {}), about=()), context)
        self._tree = self._compiled_tree()

    @property
    def network(self) -> Network:
        """The network that it answers for."""
        return self._net

    @property
    def targets(self) -> tuple[str, ...]:
        """The names of the variables that it answers about."""
        return self._targets

    def marginals(
        self, given: Given | None = None, *, likelihood: Likelihood | None = None
    ) -> DistributionsByName:
        """Each target's own posterior, as `marginals` gives it."""
        if self._tree and likelihood is None:
            values = self._tree.posteriors(self._observed(given))
            if values is not None:
                found = DistributionsByName()
                for name, nodes, slots in self._places:
                    found[name] = Distribution(nodes, values[slots])
                return found
        evidence = Evidence.checked(self._net, given, likelihood)
        if self._net.continuous:
            from sepset.inference.continuous.one_case import case_marginals

            mixed: Any = case_marginals(self._net, evidence, self._targets, self._context)
            return DistributionsByName(mixed)
        question = self._index.question(evidence, self._targets, needs_total=False)
        arrays = posteriors_or_raise(self._net, evidence, question, self._context)
        pairs = zip(self._places, arrays, strict=True)
        return DistributionsByName(
            (name, Distribution(nodes, array)) for (name, nodes, _), array in pairs
        )

    def _observed(self, given: Given | None) -> dict[int, int]:
        if type(given) is dict:
            try:  # findings that are spelled exactly need no matching
                return dict([self._findings[name][state] for name, state in given.items()])
            except (KeyError, TypeError):
                pass
        hard = Evidence.checked(self._net, given, None).hard
        return {self._index.number[name]: state for name, state in hard.items()}

    def _compiled_tree(self) -> CompiledTree | None:
        try:
            factors, context = self._index.factors, self._context
        except TooLarge:  # a table that is too wide may do for each case's own findings
            return None
        elimination, terms, _ = cost(Question(factors, {}, range(len(factors.sizes))))
        if elimination.total > _MOST_TREE_ENTRIES or terms > context.work:
            return None
        if not context.allows(_BYTES_PER_TREE_ENTRY * elimination.total):
            return None
        tree = calibrated(Cliques(factors.sizes, factors.scopes, elimination), factors)
        return CompiledTree(tree, self._index.numbers(self._targets)) if tree else None

    def __reduce__(self) -> tuple[type["PreparedNetwork"], tuple[object, ...]]:
        return PreparedNetwork, (self._net, self._targets, self._context)

    def __repr__(self) -> str:
        variables = counted(len(self._net), "variable")
        targets = counted(len(self._targets), "target")
        return f"<PreparedNetwork of {variables}, for {targets}>"


def prepare(
    net: Network,
    targets: Names | None = None,
    *,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> PreparedNetwork:
    """Compile a network once, to ask it many times about `targets`: by default every variable.

    The result is a `PreparedNetwork`, whose `marginals` takes the findings.

    >>> import sepset as ss
    >>> alarm = prepare(ss.example("burglary"), "Burglary")
    >>> round(alarm.marginals({"JohnCalls": "yes", "MaryCalls": "yes"})["Burglary"]["yes"], 3)
    0.284
    """
    check_network(net)
    if not (names := target_names(net, targets)):
        raise InvalidArgument("prepare needs at least one target. Leave targets out for them all.")
    return PreparedNetwork(net, names, Context(None, max_memory, max_work))
