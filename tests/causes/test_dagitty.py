"""dagitty's text, and pictures of causal questions."""

import pickle
import re
from pathlib import Path

import pytest
from causal_oracle import random_question

import sepset as ss

AS_THE_SITE_WRITES = """dag {
bb="-3,-0.5,2,1.2"
"Blood pressure" [outcome,pos="1.400,0.900"]
Age [adjusted,pos="-0.500,-0.250"]
Gene [latent,pos="0.700,-0.300"]
salt.intake [exposure,pos="-2.200,0.900"]
Age -> "Blood pressure"
Age -> salt.intake [pos="-1.9,0.1"]
Gene -> "Blood pressure"
salt.intake -> "Blood pressure"
salt.intake <-> Age
}
"""


def marks(graph):
    return [sorted(each) for each in (graph.treatment, graph.outcome, graph.hidden, graph.adjusted)]


@pytest.mark.parametrize(
    ("encoding", "ends"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_a_file_is_read_with_its_marks_and_written_back(encoding, ends):
    Path("g.dagitty").write_bytes(AS_THE_SITE_WRITES.replace("\n", ends).encode(encoding))
    graph = ss.read("g.dagitty")
    assert marks(graph) == [
        ["salt.intake"],
        ["Blood pressure"],
        ["Gene", "U[Age,salt.intake]"],
        ["Age"],
    ]
    assert graph.positions["Age"] == (-0.5, -0.25)
    assert ss.check_adjustment(graph)
    ss.write(graph, "again.dagitty")
    assert "Age <-> salt.intake" in Path("again.dagitty").read_text()
    for again in (ss.read("again.dagitty"), pickle.loads(pickle.dumps(graph))):
        assert (again, marks(again), again.positions) == (graph, marks(graph), graph.positions)


@pytest.mark.parametrize(
    "text",
    [
        "dag { a -> c  b -> c  c -> d }",
        "DAG name{a->c;b->c;c->d}",
        "\ufeff{a b} -> c -> d",
        "library(dagitty)\ng <- dagitty('dag {\n{a b} -> c -> d\n}')\n",
        r'dagitty::dagitty( "{\"a\" b} -> c -> d" )',
        "d <- c <- {a, b}  # a remark",
        'strict digraph "g" { graph [bb="0,0,1,1"] "a" -> c b -> c c -> d [beta=-0.3] }',
    ],
)
def test_ways_to_write_one_graph(text):
    assert ss.from_dagitty(text) == ss.DAG([("a", "c"), ("b", "c"), ("c", "d")])


def test_a_group_joins_all_that_it_names():
    assert set(ss.from_dagitty("a -> {b -> c}").arcs) == {("a", "b"), ("a", "c"), ("b", "c")}


def test_any_graph_and_name_comes_back():
    for seed in range(20):
        dag, x, y, hidden, _ = random_question(seed)
        arcs = [
            *dag.arcs,
            *((name, y[0]) for name in ('say "hi"', "a\\b", "größe", "x -> y", "-1", "#;")),
        ]
        graph = ss.CausalGraph(arcs, dag.nodes, treatment=x, outcome=y, hidden=hidden)
        again = ss.from_dagitty(ss.to_dagitty(graph))
        assert (again, marks(again)) == (graph, marks(graph))
    with pytest.raises(ss.InvalidModel, match="cannot hold the name 'node'"):
        ss.to_dagitty(ss.DAG(nodes="node"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("dag {\n a -> b\n b -- c }", "line 3: the edge b -- c leaves a direction open"),
        ("dag { a -> b", "the end of the file"),
        ("dag { a -> b } c", "expected the end of the graph"),
        ("pag { a -> b }", "not a DAG's"),
        ("a -> b -> a", "cycle"),
        ("a 1 @0,1", "old format"),
        ("x-ray -> y", "found '-ray'.* \"double quotes\""),
        ("g <-\ndagitty('a → b')", "line 2: .* Edges are ->"),
        ("just words", "expected dagitty's text"),
        ('dag { a [pos="1"] }', "two numbers"),
        ("{" * 500, "nested"),
    ],
)
def test_what_cannot_be_read(text, complaint):
    with pytest.raises(ss.ParseError, match=complaint):
        ss.from_dagitty(text)


def test_nothing_is_dropped_in_silence():
    for text, said in [
        ("a -> s  s [selected]", "selection"),
        ("a -> b  a [latnet]", "'latnet' is no mark"),
    ]:
        with pytest.warns(ss.SepsetWarning, match=said):
            ss.from_dagitty(text)
    with pytest.warns(ss.SepsetWarning, match="no place for states or tables"):
        ss.write(ss.example("flu"), "flu.dagitty")
    with pytest.raises(ss.InvalidArgument, match=r"write it as \.dagitty"):
        ss.write(ss.DAG(nodes="a"), "a.bif")


def test_a_picture_shows_hidden_nodes_and_both_kinds_of_path():
    graph = ss.from_dagitty("X [e] Y [o] U [u] Z [a]  X -> M -> Y  Z -> {X Y}  U -> {X Y}  I -> X")

    def arcs_with(mark, picture):
        return {"".join(arc) for arc in re.findall(rf'"?(\w)"? -> "?(\w)"? .*{mark}', picture.dot)}

    picture = ss.draw(graph)
    assert arcs_with("dashed", picture) == {"UX", "UY"}
    assert arcs_with("3.5", picture) == {"XM", "MY"}
    assert all(word in picture.svg for word in ("hidden", "adjusted", "treatment", "biasing"))
    assert arcs_with("dashed", ss.draw(graph, given=[])) == {"UX", "UY", "ZX", "ZY"}
    flu = ss.draw(ss.example("flu"), treatment="Flu", outcome="Nose")
    assert "No biasing path is open" in flu.svg
