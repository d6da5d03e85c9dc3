"""Single questions: a joint posterior, every marginal, and the probability of the evidence."""

from math import inf, log
from typing import Any

from sepset.checks import positive, refuse_true, warn_of_no_effect, whole
from sepset.compiling import Floats
from sepset.context import Context
from sepset.engine.evidence import Report
from sepset.engine.question import Question
from sepset.engine.single import answer
from sepset.errors import InvalidArgument
from sepset.graph.dag import Names, each_of
from sepset.inference.approximations import approximate
from sepset.inference.conflicts import impossible
from sepset.inference.distribution import Distribution, DistributionsByName
from sepset.inference.variable_index import index_of, target_names
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network, check_network
from sepset.model.node import Node
from sepset.progress import ProgressOption

_SAMPLES = 100_000


def query(
    net: Network | InfluenceDiagram,
    targets: Names,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    interval: float | None = None,
    method: str = "exact",
    samples: int = _SAMPLES,
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> Any:
    """P(targets | evidence), with one axis for each target in the order given.

    The answer is a `Distribution` or, for one continuous target, a `Mixture`.

    `given` maps variables to observed states or numbers. `likelihood` is soft evidence: it maps
    variables to a weight for each state, by which the joint is multiplied. Whatever cannot matter
    to the targets is pruned, but impossible evidence always raises `ImpossibleEvidence`.

    `interval`, such as 0.95, adds a credible interval from a fitted network's counts: the answer's
    `lower` and `upper`, and the table rows that it `rests_on`.

    `method` may ask for an approximation instead: "importance-sampling" or "likelihood-weighting",
    which take `samples` and `seed`, or "loopy".

    >>> import sepset as ss
    >>> ss.query(ss.example("asia"), "lung", given={"xray": "yes", "dysp": "yes"})
    lung=yes  0.621253
    lung=no   0.378747
    """
    if isinstance(net, InfluenceDiagram):
        net = net._network_for(each_of(targets), given, likelihood)
    check_network(net)
    context = Context(threads, max_memory, max_work, progress, seed)
    if targets is None or not (names := target_names(net, targets)):
        raise InvalidArgument("query needs at least one target. marginals() answers for them all.")
    evidence = Evidence.checked(net, given, likelihood)
    level = _checked_level(net, interval, method)
    if net._gaussians:
        found = _about_mixed(net, evidence, [names], method, samples, context)
    else:
        question = index_of(net).joint_question(evidence, names, context)
        about = [[net[name] for name in names]]
        found = _distributions(net, evidence, question, about, method, samples, context)
    return _with_intervals(net, evidence, found, level, context)[0]


def marginals(
    net: Network | InfluenceDiagram,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    interval: float | None = None,
    method: str = "exact",
    samples: int = _SAMPLES,
    seed: int | None = 0,
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> DistributionsByName:
    """Every variable's own posterior, from one propagation. An observed variable's is one-hot.

    The options are those of `query`.

    >>> import sepset as ss
    >>> beliefs = ss.marginals(ss.example("burglary"), given={"Alarm": "yes"})
    >>> round(beliefs["Burglary"]["yes"], 4), beliefs["Alarm"]["yes"]
    (0.3736, 1.0)
    """
    if isinstance(net, InfluenceDiagram):
        net = net._network_for(net.network, given, likelihood)
    context = Context(threads, max_memory, max_work, progress, seed)
    evidence = Evidence.checked(net, given, likelihood)
    level = _checked_level(net, interval, method)
    if net._gaussians:
        found = _about_mixed(net, evidence, [[name] for name in net], method, samples, context)
    else:
        question, about = index_of(net).question(evidence, net.names), net._cached(_each_alone)
        found = _distributions(net, evidence, question, about, method, samples, context)
    return DistributionsByName(
        zip(net, _with_intervals(net, evidence, found, level, context), strict=True)
    )


def log_evidence(
    net: Network | InfluenceDiagram,
    given: Given | None = None,
    *,
    likelihood: Likelihood | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    progress: ProgressOption = False,
) -> float:
    """ln P(given), or `-inf` if it is impossible. Soft evidence enters with its weights as given.

    With numbers among the findings it is a log density, which may be positive. In an influence
    diagram it is that of the findings, with the decisions in `given` taken for certain.

    >>> import math, sepset as ss
    >>> both_call = {"JohnCalls": "yes", "MaryCalls": "yes"}
    >>> round(math.exp(ss.log_evidence(ss.example("burglary"), both_call)), 9)
    0.0020841
    """
    context, decisions = Context(None, max_memory, max_work, progress), tuple[str, ...]()
    if isinstance(net, InfluenceDiagram):
        decisions, net = net.decisions, net._network_for((), given, likelihood)
    evidence = Evidence.checked(net, given, likelihood)
    if net._gaussians:
        from sepset.inference.continuous.one_case import case_log_evidence

        found = case_log_evidence(net, evidence, context) if evidence.names else 0.0
    else:
        with context.reporting_share("Summing") as report:
            found = answer(index_of(net).question(evidence), context, report).log_total
    if set(evidence.names).difference(decisions):
        # The chance part takes each decision at random.
        return found + sum(log(len(net[d].states)) for d in decisions if d in evidence.hard)
    return 0.0


def _checked_level(net: Network, interval: float | None, method: str) -> float | None:
    if interval is None:
        return None
    refuse_true(interval=interval)
    level = positive("interval", interval, below=1)
    if method != "exact":
        raise InvalidArgument("An interval needs the exact method. Leave out one or the other.")
    if not any(node._is_fitted for node in net.values()):
        raise InvalidArgument(
            "This network has no counts, so nothing says how sure its tables are. fit and learn "
            "give a network counts, and only .json and .xlsx files keep them."
        )
    return level


def _with_intervals(
    net: Network, evidence: Evidence, answers: list[Any], level: float | None, context: Context
) -> list[Any]:
    if level is not None:
        from sepset.inference.credible.delta_method import add_intervals

        add_intervals(net, evidence, answers, level, context)
    return answers


def _each_alone(net: Network) -> list[list[Node]]:
    return [[node] for node in net.values()]


def _distributions(
    net: Network,
    evidence: Evidence,
    question: Question,
    about: list[list[Node]],
    method: str,
    samples: int,
    context: Context,
) -> list[Distribution]:
    _warn_of_unused(method, samples, context)
    with context.reporting_share("Answering") as report:
        if method != "exact":
            return approximate(net, evidence, question, about, method, samples, context, report)
        found = posteriors_or_raise(net, evidence, question, context, report)
    return [*map(Distribution, about, found)]


def _about_mixed(
    net: Network,
    evidence: Evidence,
    about: list[list[str]],
    method: str,
    samples: int,
    context: Context,
) -> list[Any]:
    from sepset.inference.continuous.one_case import case_joint, case_marginals

    _warn_of_unused(method, samples, context)
    with context.reporting_share("Answering") as report:
        if method != "exact":
            from sepset.inference.continuous.estimates import estimated

            return estimated(net, evidence, about, method, samples, context, report)
        if len(about) == 1:
            return [case_joint(net, evidence, about[0], context)]
        return [*case_marginals(net, evidence, [name for [name] in about], context).values()]


def _warn_of_unused(method: str, samples: int, context: Context) -> None:
    if method in ("exact", "loopy") and (samples, context.seed) != (_SAMPLES, 0):
        context.random_key()  # refuses a wrong seed
        options = {"samples": whole("samples", samples, 1), "seed": context.seed}
        warn_of_no_effect(query, f"with method={method!r}", **options)


def posteriors_or_raise(
    net: Network,
    evidence: Evidence,
    question: Question,
    context: Context,
    report: Report = lambda done: None,
) -> list[Floats]:
    """Return the exact answer, or raise the error that names the findings in conflict."""
    found = answer(question, context, report)
    if found.log_total == -inf:
        raise impossible(net, evidence, context)
    return found.posteriors
