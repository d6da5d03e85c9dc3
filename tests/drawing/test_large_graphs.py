"""The layout that stands in for dot, and the process in which Graphviz runs."""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

import sepset as ss
from sepset.drawing import graphviz
from sepset.drawing.layers import layered_places, layers_of
from sepset.drawing.layout import BoxGraph, _overlap_factors
from sepset.explorer.document import Document

N = 320
SHAPES = {
    "fan": [(0, v) for v in range(1, N)],
    "funnel": [(v, 0) for v in range(1, N)],
    "chain": [(v - 1, v) for v in range(1, N)],
    "skips": [(v - step, v) for v in range(2, N) for step in (1, 2)],
    "two layers": [(v * step % 40, v) for v in range(40, N) for step in (1, 7)],
    "tree": [((v - 1) // 3, v) for v in range(1, N)],
    "pairs": [(v, v + 1) for v in range(0, N, 2)],
    "complete": [*combinations(range(30), 2)],
    "cycles": [(v, (v + 1) % 50) for v in range(50)] + [(60, 60), (61, 62), (62, 61)],
    "no arcs": [],
}
# dot takes minutes over this.
SLOW = "digraph {" + " ".join(f"{a} -> {b}" for a, b in combinations(range(60), 2)) + "}"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's signals")


def every_factor(places, sizes):
    """Compare every box with every other."""
    places, sizes = np.array(places), np.array(sizes)
    distances = np.maximum(abs(places[:, None] - places), 1e-6)
    needed = ((sizes[:, None] + sizes) / 2 / distances).min(axis=2)
    np.fill_diagonal(needed, 0)
    return needed.max(axis=1)


@pytest.mark.parametrize("shape", SHAPES)
def test_no_boxes_overlap_and_the_whole_suits_a_screen(shape):
    sizes = np.random.default_rng(0).uniform((60, 30), (200, 120), (N, 2)).tolist()
    places = layered_places(sizes, SHAPES[shape])
    assert every_factor(places, sizes).max() < 1
    width, height = np.ptp(places, axis=0)
    assert 0.5 < width / height < 3


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_have_parents_in_earlier_layers_and_no_overlaps(seed):
    rng = np.random.default_rng(seed)
    n, reach = rng.integers(2, 150), rng.choice([2, 5, 150])
    order = rng.permutation(n).tolist()
    heads = rng.integers(1, n, rng.integers(4 * n))
    arcs = sorted({(order[rng.integers(max(0, v - reach), v)], order[v]) for v in heads})
    layers = layers_of(n, arcs)
    assert all(layers[tail] < layers[head] for tail, head in arcs)
    sizes = np.exp(rng.uniform(2, 7, (n, 2))).tolist()
    assert every_factor(layered_places(sizes, arcs), sizes).max() < 1


@pytest.mark.parametrize("shape", ["fan", "funnel", "two layers", "tree"])
def test_causes_come_before_their_effects(shape):
    places = np.array(layered_places([(80, 40)] * N, SHAPES[shape]))
    tails, heads = np.transpose(SHAPES[shape])
    assert (places[tails] < places[heads]).all(axis=0).any()


def test_a_folded_chain_keeps_neighbours_together():
    places = np.array(layered_places([(80, 40)] * N, SHAPES["chain"]))
    assert np.hypot(*np.diff(places, axis=0).T).max() < 250


@pytest.mark.parametrize("seed", range(10))
def test_comparing_near_boxes_finds_every_overlap(seed):
    rng = np.random.default_rng(seed)
    sizes, places = rng.uniform(10, 200, (150, 2)), rng.integers(-30, 30, (150, 2)) * 8.0 * seed
    found, wanted = _overlap_factors(places, sizes), every_factor(places, sizes)
    np.testing.assert_allclose(np.maximum(found, 1), np.maximum(wanted, 1))


def test_only_graphs_that_are_hard_for_dot_leave_it():
    assert BoxGraph([(80, 40)] * 100, SHAPES["tree"][:99]).quick_places() is None
    assert BoxGraph([(80, 40)] * 30, SHAPES["complete"]).quick_places()


def test_a_large_picture_and_the_explorer_have_every_node_and_arc(capfd):
    root = ss.Node("root", ["a", "b"], table=[0.5, 0.5])
    net = ss.Network([root, *(ss.Node(f"v{v}", [0, 1], ["root"], np.eye(2)) for v in range(N))])
    picture = ss.draw(net, bars=False, strengths={("root", "v1"): 1.0})
    assert 'layout="nop"' in picture.dot
    assert (picture.svg.count('class="node"'), picture.svg.count('class="edge"')) == (N + 1, N)
    assert ss.draw(net.dag, beside=net.dag).svg.count('class="edge"') == 2 * N
    cards = Document.opened(net, "fan").for_page["nodes"]
    places, sizes = ([[c[k] for k in keys] for c in cards] for keys in ("xy", ("width", "height")))
    assert every_factor(places, sizes).max() < 1
    assert not capfd.readouterr().err


def test_a_large_dynamic_network_keeps_its_loops():
    first = [ss.Node(f"v{v}", [0, 1], table=[0.5, 0.5]) for v in range(N)]
    later = [ss.Node(n.name, [0, 1], [ss.past(n.name)], np.eye(2)) for n in first]
    assert ss.draw(ss.DynamicNetwork(first + later)).svg.count("t−1") == N + 1


@pytest.fixture
def started(monkeypatch):
    """The outcome of each attempt to start a worker, from a state in which none is idle."""
    workers, start = [], graphviz._new_worker
    monkeypatch.setattr(graphviz, "_idle", [])
    monkeypatch.setattr(graphviz, "_new_worker", lambda: workers.append(w := start()) or w)
    yield workers
    graphviz._end_idle_workers()


def test_threads_get_their_own_pictures_and_keep_their_workers(started):
    with ThreadPoolExecutor(2) as pool:
        found = [*pool.map(lambda v: graphviz.render(f"digraph {{ n{v} }}", "svg"), range(6))]
    assert all(f">n{v}<".encode() in svg for v, svg in enumerate(found))
    assert set(graphviz._idle) == set(started)
    assert len(started) <= 2


def test_what_graphviz_says_reaches_the_caller(capsys):
    with pytest.raises(ss.SepsetError, match="Graphviz could not draw this"):
        graphviz.render("digraph { a }", "no such format")
    graphviz.render("digraph { a [shape=blob] }", "svg")
    assert "blob" in capsys.readouterr().err


def test_a_worker_that_died_is_replaced_or_reported(monkeypatch):
    graphviz.render("digraph { a }", "svg")
    dead = graphviz._idle[-1]
    dead.kill()
    dead.wait()
    assert b">b<" in graphviz.render("digraph { b }", "svg")
    last = graphviz._idle.pop()
    last.kill()
    monkeypatch.setattr(graphviz, "_idle_worker", lambda: last)
    with pytest.raises(ss.SepsetError, match="Graphviz ended early"):
        graphviz.render(SLOW, "svg")


@pytest.mark.parametrize(
    ("name", "value"),
    [("frozen", True), *(("executable", path) for path in (None, "/bin/true", "gone/python"))],
)
def test_with_no_python_to_start_it_draws_in_its_own_process(monkeypatch, started, name, value):
    monkeypatch.setattr(sys, name, value, raising=False)
    assert b">a<" in graphviz.render("digraph { a }", "svg")
    assert started == [None]


def test_a_worker_starts_whatever_the_folder_and_the_site_hold(monkeypatch, started, tmp_path):
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text("print('Welcome', end='', flush=True)")
    (tmp_path / "random.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", ["", str(site), *sys.path])
    monkeypatch.setenv("PYTHONVERBOSE", "2")
    assert b">a<" in graphviz.render("digraph { a }", "svg")
    assert started[0].poll() is None


@on_linux
def test_ctrl_c_ends_slow_work_and_a_fork_has_a_worker_of_its_own():
    program = f"""if True:
        import os, signal
        from sepset.drawing.graphviz import _idle, render
        render("digraph {{ a }}", "svg")
        [worker] = _idle
        if not os.fork():
            os._exit(b">b<" not in render("digraph {{ b }}", "svg") or worker in _idle)
        print(os.wait()[1], worker.poll())
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        try: render({SLOW!r}, "svg")
        except KeyboardInterrupt: print(worker.returncode, b">c<" in render("digraph {{c}}", "svg"))
    """
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=60)
    assert printed.split() == ["0", "None", "-9", "True"]


@on_linux
def test_a_busy_worker_ends_with_its_parent():
    graphviz.render("digraph { a }", "svg")
    worker = graphviz._idle.pop()
    try:
        os.write(worker.stdin.fileno(), pickle.dumps((SLOW, "svg", {})))
        worker.stderr.close()  # as the end of this process would
        assert worker.wait(30) == -signal.SIGIO
    finally:
        graphviz._end(worker)
