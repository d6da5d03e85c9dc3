"""Single questions: a joint posterior, every marginal, and the probability of the evidence."""

from math import inf

from sepset.compiling import Floats
from sepset.engine.single import Question, answer
from sepset.errors import InvalidArgument
from sepset.inference.conflicts import impossible
from sepset.inference.distribution import ByVariable, Distribution
from sepset.inference.numbering import Names, numbering_of, target_names
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network
from sepset.resources import Resources


def query(
    net: Network,
    targets: Names,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
) -> Distribution:
    """P(targets | evidence), exactly, with one axis for each target in the order given.

    `given` maps variables to observed states. `likelihood` is soft evidence: it maps variables to
    a weight for each state, by which the joint is multiplied. Whatever cannot matter to the
    targets is pruned, but impossible evidence always raises `ImpossibleEvidence`.

    >>> import sepset as ss
    >>> ss.query(ss.example("asia"), "lung", given={"xray": "yes", "dysp": "yes"})
    lung=yes  0.621253
    lung=no   0.378747
    """
    numbering, resources = numbering_of(net), Resources(max_memory=max_memory)
    if targets is None or not (names := target_names(net, targets)):
        raise InvalidArgument("query needs at least one target. marginals() answers for them all.")
    evidence = Evidence.checked(net, given, likelihood)
    question = numbering.joint_question(evidence, names, resources)
    [joint] = posteriors_or_raise(net, evidence, question, resources)
    return Distribution([net[name] for name in names], joint)


def marginals(
    net: Network,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
) -> dict[str, Distribution]:
    """Every variable's own posterior, from one propagation. An observed variable's is one-hot.

    >>> import sepset as ss
    >>> beliefs = ss.marginals(ss.example("burglary"), given={"Alarm": "yes"})
    >>> round(beliefs["Burglary"]["yes"], 4), beliefs["Alarm"]["yes"]
    (0.3736, 1.0)
    """
    numbering, resources = numbering_of(net), Resources(max_memory=max_memory)
    evidence = Evidence.checked(net, given, likelihood)
    found = posteriors_or_raise(net, evidence, numbering.question(evidence, net.names), resources)
    return ByVariable(
        (node.name, Distribution([node], each))
        for node, each in zip(net.values(), found, strict=True)
    )


def log_evidence(
    net: Network,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
) -> float:
    """ln P(given), or `-inf` if it is impossible. Soft evidence enters with its weights as given.

    >>> import math, sepset as ss
    >>> both_call = {"JohnCalls": "yes", "MaryCalls": "yes"}
    >>> round(math.exp(ss.log_evidence(ss.example("burglary"), both_call)), 9)
    0.0020841
    """
    numbering, resources = numbering_of(net), Resources(max_memory=max_memory)
    evidence = Evidence.checked(net, given, likelihood)
    return answer(numbering.question(evidence), resources).log_total if evidence.names else 0.0


def posteriors_or_raise(
    net: Network, evidence: Evidence, question: Question, resources: Resources
) -> list[Floats]:
    found = answer(question, resources)
    if found.log_total == -inf:
        raise impossible(net, evidence, resources)
    return found.posteriors
