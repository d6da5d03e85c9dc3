"""Plotting the beliefs of a few sequences over time."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sepset.compiling import Floats, Ints
from sepset.errors import InvalidArgument, counted, listing
from sepset.files import PathLike
from sepset.graph.dag import Names, each_of
from sepset.labels import Labels
from sepset.model.bins import shown_states
from sepset.model.dynamic.network import DynamicNetwork
from sepset.plotting import labelled, new_figure, plot_format, saved
from sepset.tables.sequences.clock import Clock
from sepset.tables.sequences.panel import Panel

_USUAL_TARGETS, _USUAL_SEQUENCES, _MOST_EACH_WAY = 8, 3, 24
_MOST_SPANS, _MOST_IN_LEGEND, _MOST_MARKED = 1000, 20, 60
_COLOURS = ["#3574c4", "#f0b35b", "#4f9d69", "#c4553b", "#8d6cc0", "#9ad0e6", "#7d6450", "#e79ac0"]


@dataclass(frozen=True)
class Timelines:
    """The answers at every step, skipped ones too, as slots × steps, and when those steps were.

    The other fields are those of a `Panel`. `time` is the name of that column, if there is one.
    """

    dbn: DynamicNetwork
    values: Floats
    filtering: bool
    starts: Ints
    keys: Sequence[object]
    places: Ints | None
    rows: Ints | None
    clock: Clock
    period: int
    time: str | None

    @classmethod
    def of(cls, dbn: DynamicNetwork, panel: Panel, values: Floats, filtering: bool) -> Self:
        names, column = panel.table.source.names, panel.columns.get("time")
        where = panel.steps.starts, panel.keys, panel.places, panel.rows, panel.clock, panel.period
        return cls(dbn, values, filtering, *where, None if column is None else names[column])

    def plot(
        self, slots: Mapping[str, range], path: PathLike | None, targets: Any, sequences: Any
    ) -> Any:
        plot_format(path)
        names, chosen = self._targets(slots, targets), self._sequences(sequences)
        if not (0 < len(names) <= _MOST_EACH_WAY and 0 < len(chosen) <= _MOST_EACH_WAY):
            raise InvalidArgument(
                f"A plot holds from 1 to {_MOST_EACH_WAY} targets and sequences, not "
                f"{counted(len(names), 'target')} and {counted(len(chosen), 'sequence')}."
            )
        figure = new_figure((max(7.0, 1.6 + 3.4 * len(chosen)), 1.1 + 1.5 * len(names)))
        grid = figure.subplots(len(names), len(chosen), sharex="col", sharey="row", squeeze=False)
        for column, sequence in zip(grid.T, chosen, strict=True):
            begin, end = self.starts[sequence : sequence + 2]
            cuts = np.linspace(0, end - begin, min(end - begin, _MOST_SPANS) + 1).astype(np.int64)
            edges = self._edges(sequence, cuts)
            for axes, name in zip(column, names, strict=True):
                own = self.values[slots[name].start : slots[name].stop, begin:end]
                (_stack if self.dbn[name]._states else _band)(axes, edges, cuts[:-1], own)
                axes.set_xlim(edges[0], edges[-1])
                labelled(axes, "", "")
            _label_times(column[-1], self.time or "step", edges)
            if self.keys:
                column[0].set_title(_short(self.keys[sequence]), fontsize=10, parse_math=False)
        for row, name in zip(grid, names, strict=True):
            self._label_row(row, name)
        figure.suptitle(self._title(len(names), len(slots), chosen), fontsize=10)
        return saved(figure, path)

    def _targets(self, slots: Mapping[str, range], targets: Names | None) -> list[str]:
        if targets is None:
            return sorted(slots, key=self.dbn.static.__contains__)[:_USUAL_TARGETS]
        names = [*dict.fromkeys(self.dbn[str(name)].name for name in each_of(targets))]
        if unasked := [name for name in names if name not in slots]:
            raise InvalidArgument(
                f"These posteriors are of {listing(slots)}. Ask for {unasked[0]!r} too, to plot it."
            )
        return names

    def _sequences(self, sequences: Any) -> list[int]:
        if sequences is None:
            return [*range(min(len(self.starts) - 1, _USUAL_SEQUENCES))]
        if not self.keys:
            raise InvalidArgument(
                "`sequences` chooses by the column `sequence`, and none was named."
            )
        keys = Labels(map(str, self.keys))
        is_one = isinstance(sequences, str) or not isinstance(sequences, Iterable)
        return [keys.index(key, "sequence") for key in ([sequences] if is_one else sequences)]

    def _edges(self, sequence: int, cuts: Ints) -> Any:
        """Return the times half a step before these steps of a sequence."""
        if self.time is None:
            return cuts - 0.5
        row = self.starts[sequence]
        if self.places is not None:
            row = np.searchsorted(self.places if self.rows is None else self.places[self.rows], row)
        first = np.full(len(cuts), row)
        before, now = (self.clock.after(first, (cuts - lag) * self.period) for lag in (1, 0))
        return before + (now - before) / 2

    def _label_row(self, row: Sequence[Any], name: str) -> None:
        node = self.dbn[name]
        labelled(row[0], row[0].get_xlabel(), "\n".join(textwrap.wrap(node.title or name, 16)[:4]))
        if node._states:
            labels = [*map(_short, shown_states(node.states, node.bins))]
            handles = row[-1].collections[: len(labels)]
        else:
            labels, handles = ["± 2 sd", "mean"], [row[-1].collections[0], row[-1].lines[0]]
        if len(labels) <= _MOST_IN_LEGEND:
            legend = row[-1].legend(
                handles[::-1], labels[::-1], loc="center left", bbox_to_anchor=(1, 0.5),
                fontsize=8, frameon=False, ncols=1 + (len(labels) - 1) // 7,
            )  # fmt: skip
            for text in legend.get_texts():
                text.set_parse_math(False)

    def _title(self, n_shown: int, n_targets: int, chosen: Sequence[int]) -> str:
        parts = ["Given the past and present" if self.filtering else "Given the whole sequence"]
        if n_shown < n_targets:
            parts.append(f"{n_shown} of {n_targets:,} variables")
        if len(chosen) < len(self.starts) - 1:
            parts.append(f"{len(chosen)} of {len(self.starts) - 1:,} sequences")
        if np.diff(self.starts)[[*chosen]].max() > _MOST_SPANS:
            parts.append("neighbouring steps averaged")
        return "; ".join(parts)


def _short(label: object) -> str:
    return text if len(text := str(label)) <= 30 else f"{text[:29]}…"


def _means(values: Floats, cuts: Ints) -> Floats:
    return np.asarray(np.add.reduceat(values, cuts, axis=-1) / np.diff([*cuts, values.shape[-1]]))


def _stack(axes: Any, edges: Any, cuts: Ints, probabilities: Floats) -> None:
    from matplotlib import colormaps

    shares, n = _means(probabilities, cuts), len(probabilities)
    colours = _COLOURS if n <= len(_COLOURS) else colormaps["turbo"](np.linspace(0.05, 0.95, n))
    axes.stackplot(edges, np.hstack([shares, shares[:, -1:]]), step="post", colors=colours, lw=0)
    axes.set_ylim(0, 1)
    axes.set_yticks([0, 0.5, 1])
    _mark_impossible(axes, shares)


def _band(axes: Any, edges: Any, cuts: Ints, moments: Floats) -> None:
    """Over a span of several steps, the band covers all of theirs."""
    (mean, sd), middles = moments, edges[:-1] + np.diff(edges) / 2
    low, high = np.minimum.reduceat(mean - 2 * sd, cuts), np.maximum.reduceat(mean + 2 * sd, cuts)
    low, high = np.append(low, low[-1]), np.append(high, high[-1])
    axes.fill_between(edges, low, high, step="post", color=_COLOURS[0], alpha=0.25, lw=0)
    marker = "." if len(cuts) <= _MOST_MARKED else ""
    axes.plot(middles, _means(mean, cuts), color=_COLOURS[0], marker=marker, lw=1.2)
    _mark_impossible(axes, mean)


def _mark_impossible(axes: Any, values: Floats) -> None:
    if np.isnan(values).any():
        axes.text(0.98, 0.5, "cannot occur", transform=axes.transAxes, ha="right", va="center")


def _label_times(axes: Any, name: str, edges: Any) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.ticker import MaxNLocator

    labelled(axes, _short(name), "")
    if edges.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        locator = MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.xaxis.set_major_locator(locator)
