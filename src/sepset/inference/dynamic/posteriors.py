"""Smoothing and filtering: the posteriors at every row of a table of sequences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sepset.context import Context
from sepset.errors import warn
from sepset.files import PathLike
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.linear import linked_numbers
from sepset.inference.dynamic.particles import ParticleFilter
from sepset.inference.dynamic.pieces import Answers
from sepset.inference.dynamic.routes import Routes
from sepset.inference.dynamic.switching import open_switches
from sepset.inference.dynamic.tables import check_apart, delivered, panel_for, warn_of_impossible
from sepset.inference.dynamic.timelines import Timelines
from sepset.inference.posteriors_result import LazyPosteriors, Posteriors, as_frame
from sepset.inference.table_scan import DistinctAnswers
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.coding import CellRules
from sepset.tables.sequences.panel import Layout
from sepset.tables.sequences.steps import Steps
from sepset.tables.sources import TableLike, is_dask_frame

PARTICLE_FILTER = "particle-filter"


@dataclass(frozen=True)
class SequencePosteriors:
    """A call of `posteriors` on a dynamic network, with its options."""

    dbn: DynamicNetwork
    targets: Sequence[str]
    filtering: bool
    method: str
    with_evidence: bool
    samples: int

    def answer(
        self,
        cases: TableLike,
        layout: Layout,
        rules: CellRules,
        context: Context,
        output: PathLike | None,
        escape_formulas: bool,
    ) -> Any:
        check_apart(cases, output)
        dbn, panel = self.dbn, panel_for(self.dbn, cases, layout, rules, context)
        found, method = self._answers(panel.steps, context)
        outcome = "Their probabilities are NaN, and their log_evidence is -inf at that row."
        n_lost = warn_of_impossible(panel, found.log_evidence, outcome)
        nodes, others = [dbn[name] for name in self.targets], panel.frame(panel.table.others)
        answers = DistinctAnswers(*found, panel.places)
        timelines = Timelines.of(dbn, panel, answers.values, self.filtering)
        if output is None and not is_dask_frame(cases):
            return Posteriors(nodes, answers, others, method, self.with_evidence, timelines)
        added = (
            ["log_evidence"] if self.with_evidence else ["log_evidence, carried"] * (output is None)
        )
        result = delivered(
            as_frame(nodes, answers, others, added), panel, cases, output, escape_formulas, n_lost
        )
        if output is not None:
            return replace(result, method=method)
        return LazyPosteriors(nodes, result, method, self.with_evidence, timelines)

    def _answers(self, steps: Steps, context: Context) -> tuple[Answers, str]:
        """Return them with the name of the method that was used."""
        dbn, targets = self.dbn, self.targets
        if self.method == PARTICLE_FILTER:
            if open_switches(dbn, linked_numbers(Interface(dbn, steps.with_gaps)), steps):
                particles = ParticleFilter(dbn, steps, self.samples, context)
                return particles.posteriors(targets, self.filtering), self.method
            warn(
                "The option `method` has no effect, since no unobserved variable switches an "
                "unobserved continuous state. The answer is exact. Leave it out."
            )
        carried = [name for name in dbn.static if self.filtering and name in targets]
        routes = Routes(dbn, steps, context, carried)
        return routes.posteriors(dbn, targets, self.filtering), "exact"
