"""What an estimate rests on, in words."""

from collections.abc import Iterator

from sepset.graph.causal.estimand import Estimand
from sepset.graph.causal.question import in_words


def estimator_in_words(estimand: Estimand, is_doubly_robust: bool) -> str:
    if estimand.method == "back-door":
        if not estimand.adjusted:
            return "plain comparison" if is_doubly_robust else "regression"
        return "doubly robust adjustment" if is_doubly_robust else "regression adjustment"
    names = {"front-door": "the front door", "no effect": "the graph alone"}
    return names.get(estimand.method, "the general formula")


def assumptions_of(
    estimand: Estimand,
    is_learned: bool,
    is_doubly_robust: bool,
    regressed: list[str],
    gappy: list[str],
    binned: list[str],
) -> Iterator[str]:
    """Yield the assumptions behind an estimate, a sentence each.

    `regressed` variables have a regression for a model. `binned` ones are adjusted for.
    """
    treatment, outcome = in_words(estimand.treatment), in_words(estimand.outcome)
    learned = " This one was learned from data, which does not make it causal." * is_learned
    yield f"The graph's arcs are causes, and it lacks no common cause.{learned}"
    if estimand.method == "no effect":
        yield f"{treatment} is no cause of {outcome}. The rows cannot overrule the graph."
        return
    if estimand.adjusted:
        yield f"Adjusting for {in_words(estimand.adjusted)} leaves no confounding."
    if binned:
        yield f"Nothing confounds within a bin of {in_words(binned)}, which is seldom quite true."
    if estimand.mediators:
        yield f"{treatment} acts on {outcome} only through {in_words(estimand.mediators)}."
    yield f"Every kind of case can get every level of {treatment}, and no case affects another."
    if regressed and not is_doubly_robust:
        yield f"The regression is right for {in_words(regressed)}."
    elif set(regressed) >= {*estimand.treatment, *estimand.outcome}:
        yield f"The regression is right for {outcome} or for {treatment}. One of the two will do."
    if gappy:
        yield (
            f"Whether {in_words(gappy)} {'has a gap' if len(gappy) == 1 else 'have gaps'} depends "
            "only on what the row shows, and the models that fill the gaps are right."
        )
