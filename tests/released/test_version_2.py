"""Files of every kind that version 2 of the JSON format brought. They open, whole, from now on."""

import json
from pathlib import Path

import numpy as np
import pytest
from released import originals_2 as originals
from released.originals_2 import BUILT, FOLDER, LEARNED

import sepset as ss


def stored(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def as_json(model):
    """All of a model, with the notes and counts that are no part of equality."""
    ss.write(model, "again.json")
    return stored("again.json")


def test_every_file_is_tried():
    assert {path.name for path in FOLDER.iterdir()} == {
        *BUILT, *LEARNED, "learner.json", "graph.dagitty"
    }  # fmt: skip


@pytest.mark.parametrize("name", BUILT)
def test_a_model_equals_its_original(name):
    model, original = ss.read(FOLDER / name), BUILT[name]()
    assert (type(model), model, model.names) == (type(original), original, original.names)
    assert as_json(model) == as_json(original)


@pytest.mark.parametrize("name", [name for name in BUILT | LEARNED if name.endswith(".json")])
def test_nothing_in_a_file_is_lost(name):
    assert stored(FOLDER / name)["version"] == (1 if name == "classifier.json" else 2)
    assert as_json(ss.read(FOLDER / name)) == stored(FOLDER / name)


def test_counts_still_give_intervals():
    net = ss.read(FOLDER / "counts.json")
    assert net["sex"].counts.tolist() == [12.5, 11.5]  # with half an imaginary row each
    for name in ("counts.json", "fitted.json"):
        found = ss.query(ss.read(FOLDER / name), "sex", interval=0.95)
        assert 0.25 < found.lower[0] < found["f"] < found.upper[0] < 0.75


def test_a_record_of_learning_still_gives_confidences_and_a_report():
    net = ss.read(FOLDER / "learned.json")
    assert {"dose", "level"} in [{*arc} for arc in ss.averaged_graph(net, 0.5).arcs]
    ss.report(net, "report.html")
    assert "bootstrap=2" in Path("report.html").read_text(encoding="utf-8")


def test_a_learner_goes_on_as_if_it_had_never_stopped():
    loaded, unbroken = ss.OnlineLearner.load(FOLDER / "learner.json"), originals.learner()
    loaded.save("again.json")
    assert stored("again.json") == stored(FOLDER / "learner.json")
    for learner in (loaded, unbroken):
        learner.update({"age": 70, "fever": "mild"})
    assert (loaded.network["age"].description, loaded.n_rows) == ("In years", 3)
    for name, node in loaded.network.items():
        np.testing.assert_allclose(node.table, unbroken.network[name].table, atol=1e-6)


def test_a_causal_graph_keeps_its_marks():
    graph, original = ss.read(FOLDER / "graph.dagitty"), originals.causal_graph()
    assert (graph, repr(graph), graph.positions) == (original, repr(original), original.positions)
