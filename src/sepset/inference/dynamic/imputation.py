"""Filling the gaps of a table of sequences."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sepset.compiling import NONE, Codes, Floats
from sepset.context import Context
from sepset.files import PathLike
from sepset.inference.dynamic.changes import log_evidence, log_ratios, whole_log_ratios
from sepset.inference.dynamic.completion import BestPath, DrawnPath
from sepset.inference.dynamic.routes import Routes
from sepset.inference.dynamic.short_chains import Change
from sepset.inference.dynamic.states import writable
from sepset.inference.dynamic.tables import delivered, panel_for, warn_of_impossible
from sepset.inference.fillings import modes_and_means
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.chunks import concatenated
from sepset.tables.coding import CellRules
from sepset.tables.filling import Filler, numbers_for_bins
from sepset.tables.frames import check_new_names, wrap
from sepset.tables.matching import MatchedTable
from sepset.tables.sequences.panel import Layout
from sepset.tables.sources import TableLike, is_dask_frame


@dataclass(frozen=True)
class SequenceImputation:
    """A call of `impute` on a dynamic network. `added` names any column for a probability."""

    dbn: DynamicNetwork
    fill: str
    key: int
    added: list[str]
    context: Context

    def answer(
        self,
        cases: TableLike,
        layout: Layout,
        rules: CellRules,
        output: PathLike | None,
        escape_formulas: bool,
    ) -> Any:
        dbn, context = self.dbn, self.context
        panel = panel_for(dbn, cases, layout, rules, context)
        table, routes = panel.table, Routes(dbn, panel.steps, context)
        check_new_names(table.source.names, self.added)
        states, numbers, is_possible = self._filling(routes, table)
        n_lost = 0
        if not is_possible.all():
            n_lost = warn_of_impossible(panel, log_evidence(dbn, routes), "Their gaps were left.")
        is_kept = ~is_possible.repeat(panel.steps.lengths)
        states[:, is_kept] = NONE
        types = wrap(cases._meta) if is_dask_frame(cases) else None
        for_bins = numbers_for_bins(table, table.chunk_rows(context.memory / 4), types)
        filler, chunk = Filler(table, for_bins), concatenated([each.chunk for each in panel.slices])
        is_gap = dict(zip([*chunk.names, *chunk.schema.continuous], chunk.gaps, strict=True))
        rows = slice(None) if panel.places is None else panel.places
        written = {
            name: np.where(is_gap[name] & ~is_kept[rows], own[rows], np.nan)
            for name, own in numbers.items()
            if name in for_bins or name in dbn._gaussians
        }
        are_verbatim = [*map(all, zip(*map(filler.are_verbatim, panel.slices), strict=True))]
        frame = filler.fill(
            panel.frame(range(len(table.source.names))),
            chunk.codes,
            np.ascontiguousarray(states[:, rows]),
            written,
            are_verbatim,
            context.n_threads,
        )
        if self.added:
            logs = self._log_probabilities(routes, dict(zip(chunk.names, states, strict=True)))
            probabilities = np.where(is_kept, np.nan, np.minimum(np.exp(logs), 1))
            frame = frame.beside(self.added, probabilities[None, rows])
        return delivered(frame, panel, cases, output, escape_formulas, n_lost)

    def _filling(
        self, routes: Routes, table: MatchedTable
    ) -> tuple[Codes, dict[str, Floats], np.ndarray]:
        """Return the columns' states and numbers by step, and which sequences are possible."""
        dbn, steps, schema = self.dbn, routes.steps, table.schema
        continuous = [name for name in schema.continuous if name in table.columns]
        if self.fill == "each":
            logs, values = routes.posteriors(dbn, [*schema.names, *continuous])
            is_possible = np.add.reduceat(logs, steps.starts[:-1]) > -np.inf
            return *modes_and_means(schema.variables, continuous, values), is_possible
        how = (
            BestPath(dbn, self.context)
            if self.fill == "joint"
            else DrawnPath(dbn, self.context, self.key)
        )
        whole, is_possible = how.of(routes)
        states = whole.codes[[*map(whole.schema.names.index, schema.names)]]
        return states, {name: whole.line(name) for name in continuous}, is_possible

    def _log_probabilities(self, routes: Routes, states: dict[str, Codes]) -> Floats:
        """By step: ln P(its gaps' states | the sequence), as the static ones' times the others'."""
        dbn, steps, found = self.dbn, routes.steps, np.zeros(routes.steps.n_steps)
        filled = {
            n: np.maximum(own, steps.line(n)) for n, own in states.items() if n in steps.with_gaps
        }
        if static := filled.keys() & dbn.static:
            before, steps = log_evidence(dbn, routes), writable(steps)
            for name in static:
                steps.line(name)[:] = filled.pop(name)
            routes = Routes(dbn, steps, self.context)
            found = whole_log_ratios(steps, log_evidence(dbn, routes), before, False)
        if filled:
            where = np.any([own != steps.line(n) for n, own in filled.items()], axis=0)
            where &= found > -np.inf
            [ratios], _ = log_ratios(dbn, routes, [Change(filled, where)], False, self.context)
            found[where] += ratios[where]
        return found
