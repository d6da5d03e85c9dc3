"""Drawing a node as a card: a box with its name, and a bar for each state or a density."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

from sepset.drawing.densities import N_COLUMNS, Density, density_of, exact_text
from sepset.drawing.dot import Markup, text
from sepset.errors import InvalidArgument, TooLarge, listing
from sepset.graph.causal.marked import CausalGraph
from sepset.graph.dag import DAG, Names
from sepset.inference.questions import marginals
from sepset.model.bins import shown_states
from sepset.model.evidence import Evidence, Given, Likelihood
from sepset.model.network import Network

INK, MUTED, ACCENT = "#1c2430", "#66707f", "#b4430b"
_HEADING, _BAR, _TRACK = "#e9edf3", "#3574c4", "#e9edf3"
_DECISION, _UTILITY, _STATIC = "#bfe3c8", "#f6dc8f", "#f3ead7"
_PARTS: dict[str | None, str] = {"treatment": _DECISION, "outcome": "#c4dbf7", "hidden": "white"}
_BAR_WIDTH = 56
_COLUMN_WIDTH, _DENSITY_HEIGHT = 3, 28
_SAMPLES = 50_000
_LINE_LENGTH = 28  # letters


@dataclass(frozen=True)
class Card:
    """What a picture shows of one node: its label, any evidence, and its marginal."""

    label: str
    note: str | None = None  # what is known of the node
    beliefs: Sequence[tuple[Any, float]] = ()
    observed: str | None = None
    density: Density | None = None
    values: Sequence[tuple[str, str, bool]] = ()  # an option, its worth, and whether it is best
    role: Literal["chance", "decision", "utility"] | None = None  # in an influence diagram
    is_static: bool = False  # in a dynamic network
    part: str | None = None  # in a causal question: treatment, outcome or hidden

    def attributes(self, on_trail: bool) -> dict[str, object]:
        """Return the node's attributes for Graphviz. In a diagram, its outline shows its role."""
        colour, rows = ACCENT if on_trail else MUTED, self._rows()
        if self.role is None:
            fill = _STATIC if self.is_static else _PARTS.get(self.part, _HEADING)
            return {"label": self._label(rows, fill, 3 if on_trail else 1, colour)}
        outline: dict[str, object] = {"color": colour, "penwidth": 3 if on_trail else 1}
        if self.role == "decision":
            label = self._label(rows, _DECISION, 3 if on_trail else 2, ACCENT if on_trail else INK)
            return {"label": label}
        if self.role == "utility":
            mean = "".join(f"<br/>{text(value)}" for _, value, _ in self.values)
            outline |= {"shape": "hexagon", "style": "filled", "fillcolor": _UTILITY}
            return {"label": Markup(f"<b>{_wrapped(self.label)}</b>{mean}"), **outline}
        if rows:
            outline |= {"shape": "box", "style": "rounded,filled", "fillcolor": "white"}
            return {"label": self._label(rows, _HEADING, 0, colour), "margin": 0.06, **outline}
        outline |= {
            "shape": "ellipse",
            "style": "filled",
            "fillcolor": INK if self.note else _HEADING,
        }
        return {"label": Markup(self._heading()), **outline}

    def _heading(self) -> str:
        heading = f"<b>{_wrapped(self.label)}</b>"
        if remark := "static" if self.is_static else self.part:
            heading += f'<br/><font point-size="9"><i>{remark}</i></font>'
        if self.note:
            heading += f'<br/><font point-size="9">{_wrapped(self.note)}</font>'
        return f'<font color="{"white" if self.note else INK}">{heading}</font>'

    def _rows(self) -> str:
        if self.density:
            return _density_rows(self.density, self.observed is not None)
        bars = (_row(state, p, state == self.observed) for state, p in self.beliefs)
        return "".join([*bars, *(_option_row(*each) for each in self.values)])

    def _label(self, rows: str, fill: str, border: int, colour: str) -> Markup:
        """Return the card as an HTML-like label."""
        body = f'<tr><td><table border="0" cellspacing="0" cellpadding="1">{rows}</table></td></tr>'
        rounded = ' style="rounded"' if self.role == "chance" else ""
        outline = ' style="dashed"' if self.part == "hidden" else rounded
        return Markup(
            f'<table border="{border}" color="{colour}" '
            f'cellborder="0" cellspacing="0" cellpadding="5" bgcolor="white"{outline}>'
            f'<tr><td bgcolor="{INK if self.note else fill}"{rounded}>{self._heading()}</td></tr>'
            f"{body if rows else ''}</table>"
        )


def cards_of_graph(dag: DAG, given: Names | None, likelihood: Likelihood | None) -> dict[str, Card]:
    """Return a card for each node of a graph, which has no probabilities to show."""
    if likelihood:
        raise InvalidArgument("Soft evidence needs a Network, not a graph alone.")
    note = "observed"
    if isinstance(dag, CausalGraph):
        note, given = "adjusted", dag.adjusted if given is None else given
    observed = dag._resolve_all(given)
    return {name: Card(name, note if name in observed else None) for name in dag}


def cards_of_network(
    net: Network,
    given: Given | Names | None,
    likelihood: Likelihood | None,
    bars: bool,
    limits: Mapping[str, Any],
) -> tuple[dict[str, Card], list[str]]:
    """Return a card for each node, with its posterior marginal if `bars` is set, and a caption."""
    findings = cast(Given, given) if hasattr(given, "items") else None
    evidence, named = Evidence.checked(net, findings, likelihood), net.dag._resolve_all(given)
    if bars and named and findings is None:
        raise InvalidArgument(
            f"Bars need the state of {listing(named)}. Give it, or draw without bars."
        )
    states = {name: net[name].states[state] for name, state in evidence.hard.items()}
    notes = dict.fromkeys(evidence.soft, "soft evidence") | dict.fromkeys(named, "observed")
    shown = {n: shown_states(node.states, node.bins) for n, node in net.items() if node._states}
    observed = {name: shown[name][state] for name, state in evidence.hard.items()}
    observed |= {name: exact_text(number) for name, number in evidence.numbers.items()}
    if not bars:
        notes |= {name: f"observed: {state}" for name, state in observed.items()}
        return {name: Card(net[name].title or name, notes.get(name)) for name in net}, []
    beliefs = _beliefs(net, {**states, **evidence.numbers}, likelihood, limits)
    cards = {
        name: Card(
            net[name].title or name,
            notes.get(name),
            [*zip(shown[name], belief.probabilities.tolist(), strict=True)]
            if name in shown
            else (),
            observed.get(name),
            None if name in shown else density_of(belief),
        )
        for name, belief in beliefs.items()
    }
    return cards, [*{belief.caveat for belief in beliefs.values() if belief.approximate}]


def _beliefs(
    net: Network, given: Given, likelihood: Likelihood | None, limits: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Return the exact marginals or, where a mixed network has none within reach, a sampler's."""
    try:
        return marginals(net, given, likelihood=likelihood, **limits)
    except (InvalidArgument, TooLarge):  # a wrong argument is refused again below
        if not net.continuous:
            raise
    sampling = {"method": "importance-sampling", "samples": _SAMPLES, **limits}
    return marginals(net, given, likelihood=likelihood, **sampling)


def _density_rows(density: Density, is_observed: bool) -> str:
    summary = f"<b>{text(density.summary)}</b>" if is_observed else text(density.summary)
    rows = f'<tr><td colspan="2"><font point-size="10">{summary}</font></td></tr>'
    if not density.heights:
        return rows
    columns = "".join(
        _column(round(height * _DENSITY_HEIGHT), place in density.spikes)
        for place, height in enumerate(density.heights)
    )
    ends = "".join(
        f'<td align="{side}"><font point-size="8" color="{MUTED}">{text(end)}</font></td>'
        for side, end in zip(("left", "right"), density.ends, strict=True)
    )
    return (
        f'{rows}<tr><td colspan="2"><table border="0" cellspacing="0" cellpadding="0" '
        f'fixedsize="true" width="{N_COLUMNS * _COLUMN_WIDTH}" height="{_DENSITY_HEIGHT}">'
        f"<tr>{columns}</tr></table></td></tr><tr>{ends}</tr>"
    )


def _column(height: int, is_spike: bool) -> str:
    """Columns of no height make the axis."""
    colour = INK if is_spike else _BAR if height else _TRACK
    size = f'width="{_COLUMN_WIDTH}" height="{max(height, 1)}" fixedsize="true"'
    return (  # a cell would be stretched to its row's height, and a table is not
        f'<td valign="bottom"><table border="0" cellspacing="0" cellpadding="0" valign="bottom" '
        f'{size}><tr><td {size} bgcolor="{colour}"></td></tr></table></td>'
    )


def _row(state: str, p: float, is_observed: bool) -> str:
    name = f"<b>{_wrapped(state)}</b>" if is_observed else _wrapped(state)
    filled = round(p * _BAR_WIDTH)
    parts = "".join(
        f'<td width="{width}" height="9" fixedsize="true" bgcolor="{colour}"></td>'
        for width, colour in ((filled, INK if is_observed else _BAR), (_BAR_WIDTH - filled, _TRACK))
        if width
    )
    return (
        f'<tr><td align="left" balign="left"><font point-size="10">{name}</font></td>'
        f'<td width="42" align="right"><font point-size="10">{text(_percent(p))}</font></td>'
        f'<td width="{_BAR_WIDTH + 8}"><table border="0" cellspacing="0" cellpadding="0" '
        f'align="right" fixedsize="true" width="{_BAR_WIDTH}" height="9"><tr>{parts}</tr></table>'
        "</td></tr>"
    )


def _option_row(option: str, value: str, is_best: bool) -> str:
    cells = [_wrapped(option), text(value), "best" if is_best else " "]
    name, worth, mark = (
        f'<font point-size="10">{f"<b>{cell}</b>" if is_best else cell}</font>' for cell in cells
    )
    return (
        f'<tr><td align="left" balign="left">{name}</td>'
        f'<td width="{12 + 7 * len(value)}" align="right">{worth}</td>'
        f'<td width="36" align="right">{mark}</td></tr>'
    )


def _wrapped(label: str) -> str:
    lines = textwrap.wrap(label, _LINE_LENGTH, expand_tabs=False, break_on_hyphens=False)
    return "<br/>".join(map(text, lines or [""]))


def _percent(p: float) -> str:
    """Write a percentage to one decimal, but never 0% or 100% for what is not certain."""
    if p == 0 or p > 1 - 1e-14:
        return f"{p:.0%}"
    return "<0.1%" if p < 0.0005 else ">99.9%" if p >= 0.9995 else f"{p:.1%}"
