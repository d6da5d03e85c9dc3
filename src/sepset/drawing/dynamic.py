"""A dynamic network rolled up: a card for each variable, and its lags written on the arcs."""

from collections.abc import Sized

from sepset.drawing.cards import Card
from sepset.drawing.composition import compose_dot
from sepset.errors import InvalidArgument
from sepset.formats.dynamic.slices import first_slice
from sepset.graph.dag import Arc
from sepset.model.dynamic.lags import lagged
from sepset.model.dynamic.network import DynamicNetwork

_LAGGED = "#2b62ab"


def check_unmarked(**marks: object) -> None:
    for option, value in marks.items():
        if not (value is None or value is False or (isinstance(value, Sized) and not len(value))):
            raise InvalidArgument(
                f"The picture of a dynamic network takes no `{option}`. Draw dbn.unroll(steps) "
                "with that, or plot its posteriors over time."
            )


def dynamic_dot(dbn: DynamicNetwork, positions: bool) -> str:
    first, late, static = first_slice(dbn), dbn.dag, set(dbn.static)
    cards = {
        name: Card(node.title or name, is_static=name in static).attributes(on_trail=False)
        for name, node in first.items()
    }
    # Two variables may be joined within a step and across steps, for good or only at the start.
    lags: dict[tuple[Arc, bool, bool], set[int]] = {}
    for node in dbn.nodes:
        for parent in node.parents:
            (variable, lag), lasts = lagged(parent), parent in dbn[node.name].parents
            lags.setdefault(((variable, node.name), lag > 0, lasts), set()).add(lag)
    arcs = []
    for ((tail, head), is_lagged, lasts), own in lags.items():
        style: dict[str, object] = {} if lasts else {"style": "dashed"}
        if is_lagged:
            label = ", ".join(f"t−{lag}" for lag in sorted(own))
            style |= {"label": f" {label} ", "color": _LAGGED, "fontcolor": _LAGGED}
            if head != tail and head in late.ancestors(
                tail
            ):  # so that the arcs within a step still run downward
                style["constraint"] = "false"
        arcs.append(((tail, head), style))
    caption = [
        *["An arc marked t−1 comes from one step earlier."] * bool(dbn.lags),
        *["A dashed arc holds only at the start."] * (not all(lasts for *_, lasts in lags)),
    ]
    saved = [node.position if positions else None for node in first.values()]
    return compose_dot(cards, arcs, caption, saved)
