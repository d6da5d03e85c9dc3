"""The beliefs of a mixed network: exact wherever they can be, and else sampled and marked."""

from typing import Any, cast

import sepset as ss
from sepset.explorer.continuous import actions  # noqa: F401  (which registers them)
from sepset.explorer.continuous.densities import summaries
from sepset.explorer.kind import Kind
from sepset.explorer.scene import Scene

SAMPLING: dict[str, Any] = {"method": "importance-sampling", "samples": 20_000}


class Mixed(Kind):
    """A network with continuous variables."""

    def beliefs(self, scene: Scene) -> dict[str, Any]:
        found = mixed_beliefs(scene.intervened, scene.evidence)
        is_exact = scene.findings.keys().isdisjoint(found["sampled"])
        return found | {"logEvidence": None, "isPartial": is_exact}


def mixed_beliefs(net: ss.Network, evidence: dict[str, Any]) -> dict[str, Any]:
    """Return the `marginals`, the numbers' `details`, and which nodes were `sampled`."""
    observed = {*evidence["given"], *evidence["likelihood"]}
    inexact, reason = _below_open_softmaxes(net, evidence), "a Softmax has an unobserved number"
    exact: dict[str, Any] = {}
    try:
        if not inexact & observed:
            exact = ss.marginals(net.without(*inexact) if inexact else net, **evidence)
    except ss.TooLarge:
        if not net.continuous:
            raise
        reason = "the exact answer is too large"
    found, remarks = dict(exact), []
    if sampled := [name for name in net if name not in exact]:
        needed = {*sampled, *observed, *net.dag.ancestors([*sampled, *observed])}
        estimates = ss.marginals(net.without(*(set(net) - needed)), **evidence, **SAMPLING)
        found |= {name: estimates[name] for name in sampled}
        size = estimates[sampled[0]].effective_sample_size
        remarks = [f"≈ marks estimates from {size:,.0f} effective samples, since {reason}."]
    numbers = {name: cast(ss.GaussianNode, net[name]) for name in net.continuous}
    return {
        "marginals": [[v, found[v].probabilities.tolist()] for v in net if v not in numbers],
        "details": [
            *zip(numbers, summaries([(n, found[v]) for v, n in numbers.items()]), strict=True)
        ],
        "sampled": sampled,
        "remarks": remarks,
    }


def _below_open_softmaxes(net: ss.Network, evidence: dict[str, Any]) -> set[str]:
    """Return the nodes with states that have an unobserved number as a parent, and all below."""
    hidden = set(net.continuous).difference(evidence["given"])
    softmaxes = {child for v in hidden for child in net.dag.children(v)}.difference(net.continuous)
    return softmaxes | net.dag.descendants(softmaxes)
