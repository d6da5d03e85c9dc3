"""Kernels that judge every way to extend a family by one parent: by a score, or by a test."""

from math import log

from sepset.compiling import Floats, Ints, from_python, in_place, inner
from sepset.compiling.sets import Sets, members_of
from sepset.learning.counting.bits import BitSets
from sepset.learning.counting.cells import CountWorkspace, choose_columns, fill_counts, sum_siblings
from sepset.learning.counting.scores import ScoreRule, term

ROUNDING = 1e-12  # of the total weight: a count found by subtraction may be off by so much


@from_python
@in_place
def score_families(
    bits: BitSets,
    rule: ScoreRule,
    families: Sets,
    others: Sets,
    span: Ints,
    workspace: CountWorkspace,
    out: Floats,
) -> None:
    """Each family's score, followed by that with each of its `others` as one more parent."""
    for index in range(span[0], span[1]):
        family, extras = members_of(families, index), members_of(others, index)
        scores, width = out[index + others.start[index] :], choose_columns(bits, extras, workspace)
        n_cells = fill_counts(bits, family, index, width, workspace)
        n_states = bits.sizes[family[len(family) - 1]]
        entries = 1.0
        for v in family:
            entries *= bits.sizes[v]
        alpha = 1.0 if rule.is_k2 else rule.imaginary_rows / entries
        price = rule.penalty * entries / n_states * (n_states - 1)
        scores[0] = -price - rule.arc_penalty * (len(family) - 1)
        for place in range(len(extras)):
            scores[1 + place] = -price * bits.sizes[extras[place]] - rule.arc_penalty * len(family)
        first, columns = 0, workspace.first_column
        while first < n_cells:
            end = sum_siblings(workspace, first, n_cells, width)
            if alpha or end > first + 1:  # a sure child adds nothing to the likelihood
                margin = workspace.margin
                _add_terms(bits, rule, extras, columns, margin, alpha * n_states, -1.0, scores)
                for cell in range(first, end):
                    counts = workspace.counts[cell * width :]
                    _add_terms(bits, rule, extras, columns, counts, alpha, 1.0, scores)
            first = end


@in_place
def _add_terms(
    bits: BitSets,
    rule: ScoreRule,
    extras: Ints,
    first_column: Ints,
    counts: Floats,
    alpha: float,
    sign: float,
    scores: Floats,
) -> None:
    scores[0] += sign * term(rule, counts[0], alpha)
    for place in range(len(extras)):
        v = extras[place]
        share = alpha / bits.sizes[v] if rule.imaginary_rows else alpha
        rest, total, begin = counts[0], 0.0, first_column[v]
        for column in range(begin, begin + bits.first_column[v + 1] - bits.first_column[v]):
            rest -= counts[column]
            total += term(rule, counts[column], share)
        scores[1 + place] += sign * (total + term(rule, rest, share))


@from_python
@in_place
def measure_dependence(
    bits: BitSets,
    families: Sets,
    others: Sets,
    span: Ints,
    pearson: bool,
    workspace: CountWorkspace,
    out: Floats,
) -> None:
    """For each family and each of its `others`: G², or χ², of that and the family's last, given
    the rest.
    """
    least, margin = ROUNDING * bits.totals[0], workspace.margin
    for index in range(span[0], span[1]):
        width = choose_columns(bits, members_of(others, index), workspace)
        n_cells, first = fill_counts(bits, members_of(families, index), index, width, workspace), 0
        while first < n_cells:
            end = sum_siblings(workspace, first, n_cells, width)
            for cell in range(first, end if end > first + 1 else first):
                counts = workspace.counts[cell * width :]
                for test in range(others.start[index], others.start[index + 1]):
                    v = others.members[test]
                    begin = workspace.first_column[v] + bits.has_gaps[v]
                    out[test] += _share(bits, v, begin, counts, margin, least, pearson)
            first = end


@inner
def _share(
    bits: BitSets, v: int, begin: int, counts: Floats, margin: Floats, least: float, pearson: bool
) -> float:
    """One cell's part of the statistic, over the rows in which `v` is observed.

    The counts of its states start at `begin`.
    """
    in_cell, in_margin, end = counts[0], margin[0], begin + bits.sizes[v] - 1
    if bits.has_gaps[v]:
        in_cell, in_margin = in_cell - counts[begin - 1], in_margin - margin[begin - 1]
    rest, margin_rest, total = in_cell, in_margin, 0.0
    for column in range(begin, end + 1 if in_cell > least else begin):
        seen, among = (counts[column], margin[column]) if column < end else (rest, margin_rest)
        rest, margin_rest, expected = rest - seen, margin_rest - among, in_cell * among / in_margin
        if pearson and among > least:
            total += (seen - expected) * (seen - expected) / expected
        elif not pearson and seen > least:
            total += 2 * seen * log(seen / expected)
    return total
