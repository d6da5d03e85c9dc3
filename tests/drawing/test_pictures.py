import itertools
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest

import sepset as ss
from sepset.drawing.layout import BoxGraph

SVG = "{http://www.w3.org/2000/svg}"
BURGLARY = ss.example("burglary")
AWKWARD = [
    "<img src=x onerror=a()>", "a&lt;b & c", r"\N \G \\ \n", 'say "hi"', "]]>", "日本語", "node 1",
    "digraph", "ends in \\", "--><b>",
]  # fmt: skip


def groups(picture, kind):
    root = ElementTree.fromstring(picture.svg)
    found = (group for group in root.iter(f"{SVG}g") if group.get("class") == kind)
    return {group.find(f"{SVG}title").text: group for group in found}


def texts(group):
    return [text.text.strip() for text in group.iter(f"{SVG}text")]


def thick_arcs(picture):
    arcs = groups(picture, "edge").items()
    return {name for name, arc in arcs if float(arc.find(f"{SVG}path").get("stroke-width", 1)) > 2}


def boxes_of(picture):
    graph = pygraphviz.AGraph(string=picture.dot)
    laid = json.loads(graph.draw(format="json0", prog="dot"))["objects"]
    centres = np.array([node["pos"].split(",") for node in laid], float) * (1, -1)
    return centres, 72 * np.array([(node["width"], node["height"]) for node in laid], float)


def overlaps(centres, sizes):
    pairs = itertools.combinations(range(len(centres)), 2)
    return [
        (a, b) for a, b in pairs if (abs(centres[a] - centres[b]) < (sizes[a] + sizes[b]) / 2).all()
    ]


def test_cards_show_beliefs_and_findings():
    cards = groups(ss.draw(BURGLARY, given={"Alarm": "yes"}), "node")
    assert texts(cards["Burglary"]) == ["Burglary", "yes", "37.4%", "no", "62.6%"]
    assert texts(cards["Alarm"]) == ["Alarm", "observed", "yes", "100%", "no", "0%"]
    soft = groups(ss.draw(BURGLARY, likelihood={"Alarm": [0, 1]}), "node")
    assert texts(soft["Alarm"])[1] == "soft evidence"
    assert texts(soft["Burglary"]) == ["Burglary", "yes", "<0.1%", "no", ">99.9%"]


def test_without_bars_findings_may_be_names_alone():
    for graph in (BURGLARY, BURGLARY.dag):
        cards = groups(ss.draw(graph, given=["alarm"], bars=False), "node")
        assert [texts(cards[name]) for name in ("Alarm", "Burglary")] == [
            ["Alarm", "observed"],
            ["Burglary"],
        ]
    with pytest.raises(ss.InvalidArgument, match="state of 'Alarm'"):
        ss.draw(BURGLARY, given=["Alarm"])


def test_labels_stay_text():
    parents = [[], *([label] for label in AWKWARD)]
    net = ss.Network(
        ss.Node(label, [label, "\x00\x1b\ud800", ""], own, np.full([3] * len(own) + [3], 1 / 3))
        for label, own in zip(AWKWARD, parents, strict=False)
    )
    picture = ss.draw(net)
    shown = [texts(card) for card in groups(picture, "node").values()]
    assert sorted(card[:2] for card in shown) == sorted([label, label] for label in AWKWARD)
    assert shown[0][3] == r"\x00\x1b\ud800"
    tags = {part.tag.removeprefix(SVG) for part in ElementTree.fromstring(picture.svg).iter()}
    assert tags == {"svg", "g", "title", "polygon", "path", "text"}
    assert len(groups(picture, "edge")) == len(AWKWARD) - 1


def test_files_by_extension():
    for name, start in {"a.svg": b"<svg", "a.PNG": b"\x89PNG", "a.dot": b"digraph"}.items():
        ss.draw(BURGLARY, name)
        assert Path(name).read_bytes().startswith(start)
    assert set(pygraphviz.AGraph("a.dot").edges()) == set(BURGLARY.dag.arcs)
    with pytest.raises(ss.InvalidArgument, match="must end in"):
        ss.draw(BURGLARY, "a.jpg")
    before = Path("a.svg").read_bytes()
    with pytest.raises(ss.ImpossibleEvidence):
        ss.draw(ss.example("asia"), "a.svg", {"lung": "yes", "either": "no"})
    assert Path("a.svg").read_bytes() == before


def test_a_trail_is_thick():
    trail = ss.active_trail(BURGLARY, "Burglary", "Earthquake", "MaryCalls")
    assert thick_arcs(ss.draw(BURGLARY, trail=trail)) == {"Burglary->Alarm", "Earthquake->Alarm"}
    with pytest.raises(ss.InvalidArgument, match="arc between 'Burglary' and 'JohnCalls'"):
        ss.draw(BURGLARY, trail=["Burglary", "JohnCalls"])


def test_confidences_label_the_arcs():
    net = ss.learn(ss.sample(ss.example("flu"), 300, seed=1), bootstrap=4)
    arcs = groups(ss.draw(net, confidences=True), "edge")
    assert {name: texts(arc) for name, arc in arcs.items()} == {
        f"{each['parent']}->{each['child']}": [f"{each['confidence']:.0%}"]
        for each in net.metadata["learning"]["bootstrap"]
        if each["in_graph"]
    }
    with pytest.raises(ss.InvalidArgument, match="no confidences"):
        ss.draw(BURGLARY, confidences=True)
    with pytest.raises(ss.InvalidArgument, match="between 0 and 1"):
        ss.draw(BURGLARY, confidences={("Burglary", "Alarm"): 80})


def test_differences_carry_signs():
    here = ss.DAG([("A", "C"), ("B", "C"), ("D", "E")], nodes="F")
    other = ss.DAG([("A", "C"), ("C", "B"), ("E", "F")], nodes="D")
    arcs = groups(ss.draw(here, against=other), "edge")
    signs = {name: texts(arc) for name, arc in arcs.items()}
    assert signs == {"A->C": ["±"], "B->C": ["±"], "D->E": ["+"], "E->F": ["−"]}


def test_a_class_has_edges_without_heads():
    arcs = groups(ss.draw(ss.equivalence_class(ss.example("asia"))), "edge").values()
    assert sum(arc.find(f"{SVG}polygon") is None for arc in arcs) == 3


def saved_places(places):
    nodes = zip(BURGLARY.values(), places, strict=True)
    return ss.Network(ss.Node(n.name, n.states, n.parents, n.table, position=at) for n, at in nodes)


def test_saved_positions_are_kept():
    places = [(0, 600), (400, 650), (200, 300), (0, 0), (500, 20)]
    centres, _ = boxes_of(ss.draw(saved_places(places)))
    np.testing.assert_allclose(centres - centres[0], np.subtract(places, places[0]), atol=0.1)
    centres, _ = boxes_of(ss.draw(saved_places(places), positions=False))
    assert centres[0, 1] < centres[2, 1] < centres[3, 1]


@pytest.mark.parametrize(
    "places",
    [
        [(0, 60), (40, 65), (20, 30), (0, 0), (50, 2)],
        [(0, 0)] * 5,
        [(0, 0), (0, 0), (300, 0), None, (600, 0)],
        [(0, 0), (1e300, 0), (5, 5), (-1e300, 3), (9, 1e-300)],
    ],
)
def test_crowded_positions_are_spread(places, capfd):
    assert not overlaps(*boxes_of(ss.draw(saved_places(places))))
    assert not capfd.readouterr().err


@pytest.mark.parametrize("seed", range(10))
def test_boxes_never_overlap_and_routes_end_at_them(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.uniform((100, 40), (300, 200), (25, 2))
    arcs = sorted({tuple(sorted(rng.choice(25, 2, replace=False).tolist())) for _ in range(35)})
    boxes = BoxGraph([*map(tuple, sizes)], arcs)
    saved = boxes.saved_places([*map(tuple, rng.uniform(0, 500, (25, 2)))])
    for places, routes in (boxes.layered_layout(), boxes.route_arcs(saved)):
        assert not overlaps(np.array(places), sizes)
        assert set(routes) == set(arcs)
        for ends, route in routes.items():
            for box, point in zip(ends, (route[0], route[-1]), strict=True):
                assert (abs(np.subtract(point, places[box])) <= sizes[box] / 2 + 3).all()


def test_jupyter_shows_networks_graphs_and_distributions():
    for shown in (BURGLARY, BURGLARY.dag, ss.equivalence_class(BURGLARY)):
        assert ">JohnCalls<" in shown._repr_mimebundle_()["image/svg+xml"]
    chain = ss.DAG((str(v), str(v + 1)) for v in range(500))
    assert chain._repr_mimebundle_() == {"text/plain": repr(chain)}
    net = ss.Network([ss.Node("<b>", ["<i>", "&"], table=[0.25, 0.75])])
    for shown in (ss.query(net, "<b>"), ss.marginals(net)):
        table = ElementTree.fromstring(f"<p>{shown._repr_html_()}</p>")
        assert [*table.itertext()] == ["<b>", "probability", "<i>", "0.25", "&", "0.75"]


def test_a_missing_extra_gives_its_command():
    program = """if True:
        import sys; sys.modules["pygraphviz"] = None
        import sepset as ss
        net = ss.example("flu")
        print(net._repr_mimebundle_()["text/plain"])
        for feature in (ss.draw, ss.explore):
            try: feature(net)
            except ss.MissingExtra as error: print(error)
    """
    lines = subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    assert lines[0].startswith("<Network of 5")
    for line, extra in zip(lines[1:], ["draw", "draw", "explore"], strict=True):
        assert f"sepset[{extra}]" in line
        assert "pip install" in line


def test_the_command(sepset):
    run = sepset("draw burglary -g Alarm=yes --trail Burglary Earthquake")
    trail = ["Burglary", "Alarm", "Earthquake"]
    assert run.out == ss.draw(BURGLARY, given={"Alarm": "yes"}, trail=trail).svg
    assert not sepset("draw burglary --trail Burglary Earthquake --likelihood Alarm=9,1").err
    assert "no trail" in sepset("draw burglary -o a.svg --trail Burglary Earthquake").err
    assert sepset("draw burglary -o a.svg --against flu").status == 1
