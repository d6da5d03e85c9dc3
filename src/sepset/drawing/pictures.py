"""Drawing a network or graph: the public function `draw`, and its result, `Picture`."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from sepset.checks import also_named, flag, warn_of_no_effect
from sepset.context import Context
from sepset.drawing.arcs import ArcStyles
from sepset.drawing.cards import cards_of_graph, cards_of_network
from sepset.drawing.causal import marked_cards, scaled_positions
from sepset.drawing.diagrams import cards_of_diagram
from sepset.errors import InvalidArgument, listing
from sepset.files import PathLike, format_suffix, replacing
from sepset.graph.causal.marked import CausalGraph
from sepset.graph.dag import Arc, Graph, Names, each_of
from sepset.graph.equivalence import EquivalenceClass
from sepset.model.decisions.diagram import InfluenceDiagram
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.evidence import Given, Likelihood
from sepset.model.graphical import GraphicalModel
from sepset.model.network import Network, way_to_network

_FORMATS = {".svg": "svg", ".png": "png", ".dot": "dot", ".gv": "dot"}
_DPI, _MAX_INCHES = 144, 60


class Picture:
    """A drawn network, as `svg`, `png` or `dot`. It shows itself in Jupyter.

    >>> import sepset as ss
    >>> picture = ss.draw(ss.example("flu"))
    >>> picture.svg[:4], picture.png[1:4], picture.dot[:7]
    ('<svg', b'PNG', 'digraph')
    """

    def __init__(self, source: str) -> None:
        self._source = source

    @property
    def dot(self) -> str:
        """Graphviz's source of the picture."""
        return self._source

    @cached_property
    def svg(self) -> str:
        """An `<svg>` element, to save or to put in a page."""
        from sepset.drawing.graphviz import render

        document = render(self._source, "svg").decode()
        return document[document.index("<svg") :]

    @cached_property
    def png(self) -> bytes:
        """The picture as PNG, at 144 dots an inch, or fewer if a side would pass 8,640 pixels."""
        from sepset.drawing.graphviz import render

        return render(self._source, "png", dpi=_DPI, size=_MAX_INCHES)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Picture>"


@also_named(dbn="net")
def draw(
    net: Graph | EquivalenceClass | DynamicNetwork,
    path: PathLike | None = None,
    given: Given | Names | None = None,
    *,
    likelihood: Likelihood | None = None,
    bars: bool = True,
    positions: bool = True,
    trail: Iterable[str] | None = None,
    confidences: Mapping[Arc, float] | bool = False,
    strengths: Mapping[Arc, float] | bool = False,
    against: Graph | EquivalenceClass | None = None,
    beside: Graph | EquivalenceClass | None = None,
    treatment: Names | None = None,
    outcome: Names | None = None,
    hidden: Names = (),
    order: Names | None = None,
    risk_tolerance: float | None = None,
    max_memory: int | None = None,
    max_work: float | None = None,
) -> Picture:
    """A picture of a network, diagram or graph, also written to `path` as .svg, .png or .dot.

    A network's nodes show their beliefs under the evidence as `bars`, and stand at their saved
    `positions`. Where there are no bars, `given` may list names alone. A continuous node shows
    its mean ± sd and its density. Where a mixed network's exact beliefs are out of reach, they come
    from importance sampling, and a caption says so.

    An influence diagram's bars are those under its best strategy, by `solve`'s `order` and
    `risk_tolerance`. If it cannot be solved it has no bars, and a caption says why.

    A dynamic network has a card for each variable and no bars. Its lagged arcs show their lags.

    `trail` lists names to highlight, as `active_trail` gives them. `confidences` maps arcs to
    numbers, or is True for those that `learn(bootstrap=...)` recorded. `strengths` maps arcs to
    numbers that set their widths, or is True for the bits of `arc_strengths`. `against` is another
    graph, whose differences are marked as `compare` finds them. `beside` is one to draw on the
    right, with its nodes in the same places and the differences marked on both sides.

    With a `treatment` and an `outcome`, it marks the causal paths, and the biasing ones that
    `given` leaves open. `hidden` nodes are dashed. A `CausalGraph` brings its own marks.

    >>> import sepset as ss
    >>> "37.4%" in draw(ss.example("burglary"), "alarm.png", given={"Alarm": "yes"}).svg
    True
    """
    if isinstance(path, Mapping):
        raise InvalidArgument("draw takes a path second. Pass findings by name, as given=...")
    if path is not None and format_suffix(path) not in _FORMATS:
        raise InvalidArgument(f"{path}: a picture's name must end in one of {listing(_FORMATS)}.")
    bars, positions = flag("bars", bars), flag("positions", positions)
    if isinstance(net, DynamicNetwork):
        from sepset.drawing.dynamic import check_unmarked, dynamic_dot  # needs the extra

        check_unmarked(
            given=given, likelihood=likelihood, trail=trail, confidences=confidences,
            strengths=strengths, against=against, beside=beside, treatment=treatment,
            outcome=outcome, hidden=[*each_of(hidden)] or None,
        )  # fmt: skip
        warn_of_no_effect(
            draw, "on a dynamic network", order=order, risk_tolerance=risk_tolerance,
            max_memory=max_memory, max_work=max_work,
        )  # fmt: skip
        return _saved(Picture(dynamic_dot(net, positions)), path)
    arcs = ArcStyles(net)
    on_trail = arcs.mark_trail(() if trail is None else trail)
    if confidences:
        arcs.mark_confidences(confidences)
    if isinstance(strengths, Mapping):
        arcs.mark_strengths(strengths, "")
    elif flag("strengths", strengths, "True, False or a mapping from arcs to numbers"):
        arcs.mark_strengths(_bits(net, Context(None, max_memory, max_work)), " bits")
    if against is not None:
        arcs.mark_differences(against)
    limits = {"max_memory": max_memory, "max_work": max_work}
    sides = [(net, arcs)]
    if beside is not None:
        if on_trail or confidences or strengths or against is not None:
            raise InvalidArgument(
                "beside marks the differences alone. Leave out trail, confidences, strengths and "
                "against."
            )
        sides.append((beside, ArcStyles(beside)))
        arcs.mark_against(beside)
        sides[1][1].mark_against(net)
    if not (bars and any(isinstance(graph, InfluenceDiagram) for graph, _ in sides)):
        reason = "without decisions" if bars else "without bars"
        warn_of_no_effect(draw, reason, order=order, risk_tolerance=risk_tolerance)
    labels = []
    for graph, styles in sides:
        if isinstance(graph, Network):
            cards, caption = cards_of_network(graph, given, likelihood, bars, limits)
        elif isinstance(graph, InfluenceDiagram):
            cards, caption = cards_of_diagram(
                graph, given, likelihood, bars, limits, order, risk_tolerance
            )
        else:
            cards, caption = cards_of_graph(styles.dag, given, likelihood), []
        if (
            isinstance(graph, CausalGraph)
            or treatment is not None
            or outcome is not None
            or [*each_of(hidden)]
        ):
            if treatment is not None and isinstance(graph, InfluenceDiagram | EquivalenceClass):
                raise InvalidArgument(
                    f"Causal paths need every arc to be a cause. {way_to_network(graph)}"
                )
            cards = marked_cards(cards, styles, treatment, outcome, hidden)
        styles.caption += caption
        labels.append({name: card.attributes(name in on_trail) for name, card in cards.items()})
    from sepset.drawing.composition import compose_dot, compose_pair  # needs the extra

    own = (
        {n: net[n].position for n in net}
        if isinstance(net, GraphicalModel)
        else scaled_positions(arcs.dag)
    )
    saved = [own.get(name) if positions else None for name in labels[0]]
    if beside is None or not saved:
        picture = Picture(compose_dot(labels[0], [*arcs.styles.items()], arcs.caption, saved))
    else:
        picture = Picture(
            compose_pair(labels, [s for _, s in sides], saved, _headings(net, beside))
        )
    return _saved(picture, path)


def _saved(picture: Picture, path: PathLike | None) -> Picture:
    if path is not None:
        content = getattr(picture, _FORMATS[format_suffix(path)])
        with replacing(path) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    return picture


def _bits(net: object, context: Context) -> dict[Arc, float]:
    from sepset.validation.strengths import arc_bits

    if not isinstance(net, Network):
        raise InvalidArgument(
            "strengths=True needs a Network. For a graph, give a mapping from arcs to numbers."
        )
    return arc_bits(net, context)


def _headings(*graphs: object) -> list[str]:
    names = [getattr(graph, "metadata", {}).get("name") for graph in graphs]
    pairs = zip(("first", "second"), names, strict=True)
    return [f"{side}: {name}" if name else side for side, name in pairs]
