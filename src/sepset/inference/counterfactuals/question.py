"""What would have happened, in a case that is known to have gone otherwise."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from sepset.errors import InvalidArgument, TooLarge, listing
from sepset.graph.dag import Names, reached
from sepset.inference.counterfactuals.couplings import couple
from sepset.inference.counterfactuals.twin import Twin
from sepset.inference.distribution import Distribution
from sepset.inference.questions import query
from sepset.inference.variable_index import target_names
from sepset.model.evidence import Evidence, Given
from sepset.model.intervention import set_nodes
from sepset.model.network import Network, check_network

_MOST_NAMED, _WORK_FOR_A_NAME = 8, 1e7  # once it is sure that there is no answer


def counterfactual(
    net: Network,
    target: Names,
    given: Given | None,
    do: Given,
    *,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Any:
    """What the target would have been under `do`, in a case where `given` was in fact observed.

    The answer is a `Distribution` or, for a continuous target, a `Mixture`. Several discrete
    targets give their joint distribution. `do` is as in `intervene`.

    It is exact, if each node between `do` and the target keeps its noise: a noisy-OR or noisy-MAX
    each cause's effect, a `Logistic` its threshold, a `GaussianNode` its standardised residual. A
    plain table has no such noise. It serves where it is a function of its parents, where those
    cannot have changed, or where no finding lies at or below it. Otherwise `InvalidArgument` is
    raised.

    >>> import sepset as ss
    >>> cough = ss.NoisyOr({("smokes", "yes"): 0.5}, on="yes", leak=0.2)
    >>> net = ss.Network([
    ...     ss.Node("smokes", ["yes", "no"], table=[0.3, 0.7]),
    ...     ss.Node("coughs", ["yes", "no"], table=cough),
    ... ])
    >>> counterfactual(net, "coughs", {"smokes": "yes", "coughs": "yes"}, do={"smokes": "no"})
    coughs=yes  0.333333
    coughs=no   0.666667
    """
    check_network(net)
    if target is None or not (targets := target_names(net, target)):
        raise InvalidArgument("counterfactual needs at least one target.")
    if len(targets) > 1 and (numbers := [name for name in targets if name in net._gaussians]):
        raise InvalidArgument(
            f"{numbers[0]!r} is continuous, so it can be a target only by itself."
        )
    evidence = Evidence.checked(net, given, None)
    twin = _twin_of(net, targets, evidence, {node.name: node for node in set_nodes(net, do, "do")})
    both, asked = Network(twin.nodes.values()), [*map(twin.other, targets)]
    # A copy that is certain is given too, so that a wide node can drop it as it drops a finding.
    findings = {n: both[n].states[v] for n, v in twin.known.items() if both[n]._states}
    ask = partial(query, both, given=findings | dict(evidence.numbers), max_memory=max_memory)
    _check_settled(twin, {*asked, *both.dag.ancestors(asked)}, ask, max_work)
    found = ask(asked, max_work=max_work)
    if isinstance(found, Distribution):
        return Distribution([net[name] for name in targets], found.probabilities)
    node = net._gaussians[targets[0]]
    return type(found)(node, found.weights, found.means, found.sds, observed=found._observed)


def _twin_of(
    net: Network, targets: Sequence[str], evidence: Evidence, roots: dict[str, Any]
) -> Twin:
    parents = {name: () if name in roots else node.parents for name, node in net.items()}
    causes, asked = {*targets, *reached(parents, targets)}, {*targets, *evidence.names}
    needed = asked | net.dag.ancestors(asked)
    twin = Twin(net, evidence, (name for name in net if name in needed))
    for name in net.dag.topological_order:
        if name in causes and name in roots:
            twin.add_copy(net[name], (), roots[name].table)
        elif name in causes:
            couple(twin, net[name])
    return twin


def _check_settled(
    twin: Twin, relevant: Collection[str], ask: Callable[..., Any], max_work: float | None
) -> None:
    for name, obstacle in twin.inexact.items():
        if twin.other(name) in relevant:
            raise InvalidArgument(
                f"There is no exact answer, since {name!r} is a Softmax and its parent {obstacle}"
            )
    unsettled, others = list[str](), ""
    for name, flag in twin.doubts.items():
        if twin.other(name) not in relevant:
            continue
        if len(unsettled) == _MOST_NAMED:
            others = " and perhaps others"
            break
        try:
            if ask(flag, max_work=_WORK_FOR_A_NAME if unsettled else max_work)["yes"] > 0:
                unsettled.append(name)
        except TooLarge:
            if not unsettled:
                raise
            others = " and perhaps others"
            break
    if unsettled:
        raise InvalidArgument(
            f"Tables alone do not settle this counterfactual. `do` may change the parents of "
            f"{listing(unsettled)}{others}, with findings at or below. A table says how often each "
            "state occurs, not what the same case would have done under other parents, and "
            "mechanisms with equal tables differ on that. Make each a NoisyOr, a NoisyMax, a "
            "Logistic, or a function of its parents and of a new root for its noise. For a new "
            "case, not this one, ask query(intervene(net, do), ...)."
        )
