"""The program that gives a table's posteriors, for a network of either kind."""

from collections.abc import Sequence

from sepset.engine.outputs import Marginals
from sepset.inference.continuous.table_program import MixedTableProgram
from sepset.inference.table_scan import TableProgram, TableScan
from sepset.inference.variable_index import index_of


def marginals_program(
    scan: TableScan, targets: Sequence[str], cases_per_row: int = 1, lenient: bool = False
) -> TableProgram | MixedTableProgram:
    """Return a program whose slots hold each target's probabilities, or its mean and sd."""
    net = scan.question.net
    if net.continuous:
        return MixedTableProgram(scan, targets, cases_per_row, lenient)
    index = index_of(net)
    return TableProgram(scan, index, Marginals(index.numbers(targets)), cases_per_row, targets)
