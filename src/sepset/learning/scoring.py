"""How well a graph fits a table, and whether a table shows two variables to be independent."""

from dataclasses import dataclass
from math import prod

import numpy as np

from sepset.checks import one_of
from sepset.context import Context, Scheduler
from sepset.errors import DataError, InvalidArgument, TooLarge
from sepset.graph.dag import Graph, Names, each_of
from sepset.learning.continuous.f_tests import f_tests
from sepset.learning.continuous.regressions import log_likelihood
from sepset.learning.continuous.scores import bge_score
from sepset.learning.counting.counter import FamilyCounter
from sepset.learning.counting.independence import upper_tails
from sepset.learning.counting.scores import (
    Score,
    ScoreRule,
    check_score,
    rule_for,
    score_name,
    table_score,
)
from sepset.learning.fitting import em_for
from sepset.learning.parameters.em import EM, Run, fitting_record
from sepset.learning.parameters.estimator import expected_log
from sepset.learning.parameters.templates import read_for
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.tables.binning import DEFAULT_BINS
from sepset.tables.coding import CellRules, Missing, Unknown
from sepset.tables.reading import BinsOption, Continuous, StatesOption, TableReader, Weights
from sepset.tables.sources import TableLike

TESTS = ("g2", "chi2")


def score(
    dag: Graph,
    data: TableLike,
    score: Score = "bic",
    *,
    weights: Weights = None,
    intervened: str | None = None,
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    unknown: Unknown = "error",
    missing: Missing = (),
    threads: int | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
    scheduler: Scheduler = None,
) -> float:
    """A graph's score on a table, in natural logarithms; higher is better.

    A network stands for its graph and states alone. With gaps, the likelihood is that of what is
    observed, maximised by EM, and the Bayesian scores are the Cheeseman-Stutz approximation. With
    `continuous` columns, as in `fit`, the Bayesian score is "bge". `intervened` is as in `fit`.

    The tables are fitted to these very rows. To measure a network as it is, use `evaluate`.

    `score` is "bic", "aic", "sparse", "bdeu", "k2", "log-likelihood", "bge" or a `BDeu`.

    >>> import polars as pl, sepset as ss
    >>> tosses = pl.DataFrame({"coin": ["heads", "tails"]})
    >>> round(score(ss.DAG(nodes="coin"), tosses, "aic"), 4)
    -2.3863
    """
    context, _ = Context(threads, max_memory, max_work, scheduler=scheduler), score_name(score)
    reader = TableReader(
        CellRules(unknown, missing),
        weights,
        states,
        bins,
        context,
        continuous,
        intervened=intervened,
    )
    with reader.connected(data) as reader:
        table, template = read_for(dag, data, reader)
        check_score(score, bool(template.continuous))
        dense = (
            n if n._local._TAKES_NUMBERS else n.replace(table=n.table) for n in template.values()
        )
        em = em_for(Network(dense), table, None)
        run = em.run(next(em.starts(table.hidden, template is dag, np.random.default_rng(0))))
    fitting_record(em, run, None)  # for its warning
    return score_of(em, run, score)


def score_of(em: EM, run: Run, score: Score) -> float:
    return score_by(rule_for(score, em.data.total_weight), em, run)


def score_by(rule: ScoreRule, em: EM, run: Run) -> float:
    """The score of the expected counts, plus the entropy of the gaps."""
    estimator, total = em.estimator, run.log_likelihoods[-1]
    for name, node in estimator.whole.items():
        if node._states and not node._family.continuous:
            counts, table = (
                estimator.table(flat, estimator.index.number[name])
                for flat in (run.counts, run.estimate.values)
            )
            total += table_score(rule, counts, node.n_parameters) - expected_log(counts, table)
        elif node._states and rule.is_bayesian:
            raise no_bge_score(name)
        else:
            total -= rule.penalty * n_fitted(node)
    for moments, parameters in zip(run.moments, run.estimate.regressions, strict=True):
        if rule.is_bayesian and moments.count.any():
            total += bge_score(moments) - log_likelihood(moments, parameters)
    return total


def no_bge_score(name: str) -> InvalidArgument:
    return InvalidArgument(f"BGe has no score for {name!r}, a discrete child of numbers. Use BIC.")


def n_fitted(node: Node) -> int:
    """Count the parameters. A softmax is fitted with every term, whichever its template lists."""
    family = node._family
    n_terms = 1 + len(family.continuous) + sum(size - 1 for size in family.discrete_shape)
    return n_terms * (len(node.states) - 1) if node._states else node.n_parameters


@dataclass(frozen=True)
class IndependenceTest:
    """The result of a test of independence, against which a low `p_value` speaks.

    `rows` counts those that showed every variable.

    `statistic` is G², χ² or F, with its nominal `degrees_of_freedom`.

    >>> import sepset as ss
    >>> cases = ss.sample(ss.example("flu"), 1000, seed=1)
    >>> independence_test(cases, "Flu", "Nose", given="Sinus").degrees_of_freedom
    2
    """

    statistic: float
    degrees_of_freedom: int
    p_value: float
    rows: int


def independence_test(
    data: TableLike,
    a: str,
    b: str,
    given: Names = (),
    *,
    test: str = "g2",
    weights: Weights = None,
    states: StatesOption = None,
    bins: BinsOption = DEFAULT_BINS,
    continuous: Continuous = False,
    unknown: Unknown = "error",
    missing: Missing = (),
) -> IndependenceTest:
    """The "g2" (likelihood ratio) or "chi2" (Pearson) test of two columns, given others.

    It uses the rows in which none of these columns has a gap. The p-value is close to that of
    shuffling `a` within each combination of `given`, so it holds in sparse tables too. In dense
    ones it is that of the χ² distribution, with (|a| − 1)(|b| − 1) degrees for each combination.

    With `continuous` columns, as in `fit`, it is the F test of a regression. Among numbers alone,
    that is the exact test of their partial correlation.

    >>> import sepset as ss
    >>> independence_test(ss.sample(ss.example("flu"), 1000, seed=1), "Flu", "Sinus").p_value < 0.01
    True
    """
    if hasattr(given, "items") or not (isinstance(a, str) and isinstance(b, str)):
        raise InvalidArgument("independence_test takes two columns' names, and names as `given`.")
    names, pearson = [*map(str, each_of(given)), a, b], one_of("test", test, TESTS) == "chi2"
    if len(set(names)) < len(names):
        raise InvalidArgument(f"The test names {max(names, key=names.count)!r} twice.")
    reader = TableReader(CellRules(unknown, missing), weights, states, bins, Context(1), continuous)
    table = reader.of(data, names, {}, quietly=True)
    if not (rows := table.n_rows - table.summary.n_incomplete):
        raise DataError("Every row has a gap in one of the columns of the test.")
    *family, other = map(table.schema.nodes.index, names)
    if table.schema.continuous:
        if (pair := sorted([family[-1], other]))[1] < len(table.names):
            raise InvalidArgument(
                f"{a!r} and {b!r} are discrete, so a test of them cannot be given the continuous "
                f"{table.schema.continuous[0]!r}. Leave that binned."
            )
        found = f_tests(table, [(family[:-1], pair[0], pair[1])])
        return IndependenceTest(
            found.statistic.item(), round(found.freedom.item()), found.p_value.item(), rows
        )
    *sizes, size_a, size_b = table.sizes[[*family, other]].tolist()
    if (freedom := prod(sizes) * (size_a - 1) * (size_b - 1)) > 1e300:
        raise TooLarge("The test has too many combinations of `given`. Give fewer columns.")
    counter, families = FamilyCounter(table), [tuple(family)]
    statistic = counter.statistics(families, pearson)[0, other]
    [p_value] = upper_tails(counter.null_moments(families, [[other]], pearson)).tolist()
    return IndependenceTest(float(statistic), freedom, p_value, rows)
