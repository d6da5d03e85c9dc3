"""Reading a table for a causal question: the columns that its formula and their gaps call for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sepset.effects.cases import Cases
from sepset.effects.completion import Families, families_with_gaps
from sepset.errors import DataError, InvalidArgument, listing, warn
from sepset.graph.causal.estimand import Estimand
from sepset.graph.causal.formulas import probabilities_in
from sepset.graph.causal.projection import Projection
from sepset.graph.dag import Graph
from sepset.labels import Labels, is_absent
from sepset.learning.parameters.templates import blank_network, known_variables
from sepset.learning.provenance import passing_on_warnings
from sepset.model.evidence import Given, state_index
from sepset.tables.dataset import Dataset
from sepset.tables.matching import match_columns
from sepset.tables.options import binnings_by_name
from sepset.tables.reading import TableReader
from sepset.tables.schema import Variable
from sepset.tables.sources import TableLike

_ADVICE = "What was not measured goes under `hidden`."
_SKEWED = 3.0  # an exponential distribution has a skewness of 2


class Study(NamedTuple):
    """The `cases` that bear on an effect, and the `families` that are to fill their gaps."""

    cases: Cases
    families: Families
    gappy: list[str]  # the variables of the formula that have gaps
    nodes: Mapping[str, Any]  # with the variables' states, and no more
    given: dict[str, int]
    n_rows: int


def read_study(
    graph: Graph,
    data: TableLike,
    estimand: Estimand,
    given: Given | None,
    reader: TableReader,
    is_default: bool,
) -> Study:
    """Read the columns that an estimand needs, and those that help to fill their gaps.

    `is_default` says that the reader's `continuous` was not the caller's own choice.
    """
    question = estimand._question
    measured = Projection(question.dag, question.hidden, question.affected)
    wanted = {*question.treatment, *question.outcome, *question.given}
    wanted.update(*(factor.variables for factor in probabilities_in(estimand._formula)))
    known = {n: v for n, v in known_variables(graph, None).items() if n in measured.rank}
    with reader.connected(data) as reader, passing_on_warnings(["continuous"] * is_default):
        source = reader.open(data, measured.order, known)
        found = match_columns(
            source, Labels(measured.order), range(len(source.names)), known.values()
        )
        if absent := [name for name in measured.order if name not in found]:
            nearest = Labels(source.names).nearest(absent[0])
            raise DataError(
                f"In {source.label}, there is no column {listing(absent)}."
                f"{f' Is it {nearest!r}?' if nearest else ''} {_ADVICE}"
            )
        table = _measured(reader, data, measured.order, known)
        cases = Cases.of(table, reader.context)
    gappy = [name for name in measured.order if cases.gaps(name).any()]
    every = {v: tuple(sorted(measured.predictors(v))) for v in measured.order} if gappy else {}
    families = families_with_gaps(every, gappy, wanted)
    cases = cases.only(wanted.union(families, *families.values()))
    cases = _straightened(cases, table, {*question.treatment, *question.outcome}).standardised()
    if not reader.transform:
        _warn_of_skew(cases, wanted.intersection(gappy) - {*question.treatment, *question.outcome})
    blank = blank_network(table.schema, dict.fromkeys(cases.columns, ()))
    nodes = {
        n: node.replace(transform=None) if n in blank.continuous else node
        for n, node in blank.items()
    }
    pairs = () if given is None else given.items()
    states = {question.dag._resolve(name): state for name, state in pairs if not is_absent(state)}
    codes = _subgroup(states, nodes, cases)
    return Study(
        cases, families, [v for v in gappy if v in wanted], nodes, codes, table.n_rows_read
    )


def _measured(
    reader: TableReader, data: TableLike, names: Sequence[str], known: Mapping[str, Variable]
) -> Dataset:
    """Read columns that must each show a cell. Naming some as continuous bins no others."""
    try:
        table = reader.of(data, names, known, quietly=True)
    except DataError as error:
        fault, advice_of_fit, _ = str(error).partition("If it is a hidden variable")
        if advice_of_fit:
            raise DataError(fault + _ADVICE) from None
        raise
    if table.hidden:
        raise DataError(f"Every cell of {listing(table.hidden)} is a gap. {_ADVICE}")
    if isinstance(reader.bins, Mapping) and not isinstance(reader.continuous, bool):
        on_purpose = {*known, *binnings_by_name(reader.bins, names)}
        if binned := [
            v.name for v in table.schema.variables if v.bins and v.name not in on_purpose
        ]:
            reader = replace(reader, continuous=[*table.schema.continuous, *binned])
            return reader.of(data, names, known, quietly=True)
    return table


def _straightened(cases: Cases, table: Dataset, in_own_units: set[str]) -> Cases:
    columns = dict(cases.columns)
    for name, column in table.schema.numbers.items():
        if column.transform and name in columns and name not in in_own_units:
            columns[name] = column.transform(columns[name])
    return replace(cases, columns=columns)


def _warn_of_skew(cases: Cases, gappy: set[str]) -> None:
    def skewness(name: str) -> float:
        rows = cases.showing([name])
        return float(np.average(rows.columns[name] ** 3, weights=rows.weights))

    if skewed := [v for v in sorted(gappy) if not cases.sizes[v] and abs(skewness(v)) > _SKEWED]:
        warn(
            f"The gaps in {listing(skewed)} are filled with Gaussian noise, but the numbers are "
            "very skewed, so the estimate may be biased. Set `transform`, or take logarithms."
        )


def _subgroup(
    given: Mapping[str, object], nodes: Mapping[str, Any], cases: Cases
) -> dict[str, int]:
    if numbers := [name for name in given if not cases.sizes[name]]:
        raise InvalidArgument(
            f"A subgroup needs states, and {listing(numbers)} is continuous. Give it bins, as in "
            f"bins={{{numbers[0]!r}: 3}}."
        )
    codes = {name: state_index(nodes[name], given[name]) for name in sorted(given)}
    if not np.any(cases.matching(codes)):
        raise DataError(f"No row has {dict(given)}, so the table says nothing of that subgroup.")
    return codes
