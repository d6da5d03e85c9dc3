"""Reading and writing take work in proportion to the file. Work is counted here, never timed."""

import gc
import sys
import tracemalloc
from itertools import product

import numpy as np
import pytest

import sepset as ss

pytestmark = pytest.mark.filterwarnings("ignore::sepset.SepsetWarning")


def root(name, size=2):
    return ss.Node(name, [f"s{state}" for state in range(size)], table=np.full(size, 1 / size))


def numbers(n):
    return [ss.GaussianNode(f"v{v}", table=ss.Normal(0, 1)) for v in range(n)]


def weights(n):
    return {f"v{v}": 0.5 for v in range(n)}


def effects(n):
    return {("a", f"s{state}"): 0.5 for state in range(1, n)}


def chain(n):
    links = (ss.Node(f"v{v}", ["a", "b"], [f"v{v - 1}"], np.eye(2)) for v in range(1, n))
    return [root("v0"), *links]


def normals(n):
    rows = {f"s{state}": ss.Normal(state, 1) for state in range(n)}
    return [root("a", n), ss.GaussianNode("y", ["a"], rows)]


SHAPES = {
    "chain": ("bif xmlbif net xdsl dne dsc uai json", chain),
    "names": ("bif xdsl", lambda n: [root(f"{chr(0x2500 + v)}?") for v in range(n)]),
    "causes": ("xdsl json", lambda n: [
        root("a", n), ss.Node("y", ["yes", "no"], table=ss.NoisyOr(effects(n), on="yes"))
    ]),
    "regression": ("net xdsl json", lambda n: [
        *numbers(n), ss.GaussianNode("y", [*weights(n)], ss.Normal(0, 1, weights(n)))
    ]),
    "softmax": ("json", lambda n: [
        *numbers(n), ss.Node("y", ["a", "b"], table=ss.Softmax({"a": (0, weights(n))}))
    ]),
    "additive": ("xdsl json", lambda n: [
        root("a", n), ss.GaussianNode("y", ["a"], ss.Normal(0, 1, effects(n)))
    ]),
}  # fmt: skip


def lines_run(net, path):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        ss.write(net, path, rename=True)
        assert len(ss.read(path)) == len(net)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    ("shape", "suffix"), [(s, x) for s, (suffixes, _) in SHAPES.items() for x in suffixes.split()]
)
def test_four_times_the_network_runs_four_times_the_lines(shape, suffix, tmp_path):
    nodes_of, path = SHAPES[shape][1], tmp_path / f"a.{suffix}"
    _, small, large = (lines_run(ss.Network(nodes_of(n)), path) for n in (3, 40, 160))
    assert large < 4.2 * small


def test_an_equation_over_many_states_needs_no_square_of_memory(tmp_path):
    net, path = ss.Network(normals(2000)), tmp_path / "a.xdsl"
    ss.write(net, path)
    ss.read(path)
    tracemalloc.start()
    try:
        assert ss.read(path) == net
        assert tracemalloc.get_traced_memory()[1] < 8 * 2000**2
    finally:
        tracemalloc.stop()


def test_sums_of_conditions_mean_what_they_say(tmp_path):
    equation = (
        'Normal(0,1)-If(a="s0",2*x,0)+(b="s1")+If(a="s0",Normal(a,3),0)-(a="s2")'
        '+If(b="s2",If(a="s1",7,0)+b*x,0)+If(a<>"s1",5,0)+If(If(a="s2",4,0),10,0)'
    )
    path, table = tmp_path / "a.xdsl", dict.fromkeys(product(*[root("a", 3).states] * 2))
    plain = ss.GaussianNode("y", ["a", "b", "x"], dict.fromkeys(table, ss.Normal(0, 1)))
    x = ss.GaussianNode("x", table=ss.Normal(0, 1))
    ss.write(ss.Network([root("a", 3), root("b", 3), x, plain]), path)
    head, _, rest = path.read_text().partition("<definition>y=")
    path.write_text(
        f"{head}<definition>y={equation.replace('<>', '&lt;>')}{rest[rest.index('<') :]}"
    )
    found = ss.read(path)["y"].table
    for a, b in product(range(3), repeat=2):
        normal = found[f"s{a}", f"s{b}"]
        assert normal.mean == (b == 1) + 9 * (a == 2) + 7 * ((a, b) == (1, 2)) + 5 * (a != 1)
        assert normal.sd == pytest.approx(10**0.5 if a == 0 else 1)
        assert normal.weights["x"] == -2 * (a == 0) + 2 * (b == 2)


def test_a_condition_on_a_parent_of_one_state_holds_in_every_row(tmp_path):
    rows = {(f"s{a}", "s0"): ss.Normal(a, 1) for a in range(3)}
    nodes = [root("a", 3), root("b", 1), ss.GaussianNode("y", ["a", "b"], rows)]
    ss.write(net := ss.Network(nodes), path := tmp_path / "a.xdsl")
    head, _, rest = path.read_text().partition("<definition>y=")
    path.write_text(f'{head}<definition>y=If(b="s0",Normal(a,1),0){rest[rest.index("<") :]}')
    assert ss.read(path) == net


def test_a_large_file_sets_off_one_collection_of_the_young(tmp_path):
    ss.write(ss.Network(chain(1000)), path := tmp_path / "a.xdsl")
    ss.read(path)
    gc.collect(0)
    seen = []
    gc.callbacks.append(lambda phase, details: seen.append(details["generation"]))
    try:
        ss.read(path)
    finally:
        gc.callbacks.pop()
    assert len(seen) <= 4  # a start and a stop, and on newer Pythons perhaps one more of each


@pytest.mark.parametrize("is_on", [True, False])
def test_the_collector_is_left_as_it_was(is_on, tmp_path):
    (gc.enable if is_on else gc.disable)()
    try:
        ss.write(ss.example("flu"), tmp_path / "a.bif")
        assert gc.isenabled() == is_on
        with pytest.raises(ss.MissingFile):
            ss.read(tmp_path / "b.bif")
        assert gc.isenabled() == is_on
    finally:
        gc.enable()
