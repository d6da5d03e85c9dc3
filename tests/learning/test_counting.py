"""The quick ways to count and to climb, against the slow ones."""

from itertools import pairwise, permutations

import learning_oracle as slow
import numpy as np
import polars as pl
import pytest

import sepset as ss
from sepset.learning.counting import in_parts
from sepset.learning.counting.counter import FamilyCounter
from sepset.learning.graphs.budget import Budget
from sepset.learning.graphs.candidates import CandidateCache
from sepset.learning.graphs.climbing import climb
from sepset.learning.graphs.constraints import Constraints
from sepset.learning.graphs.order_walk import new_walk, sweep_orders
from sepset.learning.graphs.scorer import Scorer, families_of
from sepset.tables.coding import CellRules
from sepset.tables.partitions.local import LocalPartitions
from sepset.tables.reading import TableReader


def linked(n_rows, sizes, seed):
    """Columns that each copy one of two earlier ones, half of the time."""
    rng, columns = np.random.default_rng(seed), []
    for size in sizes:
        own = rng.integers(size, size=n_rows)
        for earlier in rng.permutation(len(columns))[:2]:
            own = np.where(rng.random(n_rows) < 0.4, columns[earlier] % size, own)
        columns.append(own)
    return pl.DataFrame({f"v{v:02}": column for v, column in enumerate(columns)})


def dataset(frame, weights=None, n_chunks=1):
    whole = TableReader(CellRules("error", ()), weights).of(frame, frame.columns, {}, True)
    [chunk] = whole.each(lambda chunk: chunk)
    parts = [chunk.take(rows) for rows in np.array_split(np.arange(chunk.n_rows), n_chunks)]
    return whole.with_partitions(LocalPartitions(parts, np.inf))


def scorer_of(data):
    counter = FamilyCounter(data)
    return Scorer(counter, counter.rule("sparse"), Constraints.checked(data, (), (), (), None))


@pytest.mark.parametrize("kind", ["one piece", "interpreted", "segments"])
@pytest.mark.parametrize("seed", range(3))
def test_chosen_extensions_in_a_table_of_many_blocks(seed, kind, monkeypatch):
    rng = np.random.default_rng(seed)
    frame = linked(400, [*rng.integers(1, 12, 19), 1], seed)
    weights = [np.ones(400), rng.integers(1, 4, 400) / 2, rng.random(400) + 0.1][seed]
    data = dataset(frame, weights, 5)
    monkeypatch.setattr(in_parts, "_WORDS_IN_A_SEGMENT", 3)
    monkeypatch.setattr(in_parts, "_COUNTS_IN_CACHE", 4000)
    if kind == "segments":
        monkeypatch.setattr(in_parts, "_MOST_ROWS_IN_ONE_PIECE", 100)
    counter = in_parts.counter_for(data, 1)
    assert isinstance(counter, in_parts._SegmentCounter) == (kind == "segments")
    families = [tuple(rng.permutation(20)[:size].tolist()) for size in (1, 2, 3, 2, 3, 1)]
    among = rng.random((6, 20)) < np.c_[[1, 0.3, 0.1, 0, 0.2, 0.1]]
    among[range(6), [family[-1] for family in families]] = False
    found, plain = counter.scores(counter.rule("sparse"), families, families, among)
    if kind == "interpreted":
        monkeypatch.setenv("SEPSET_KERNELS", "interpreted")
        again, _ = counter.scores(counter.rule("sparse"), families, families, among)
        assert counter._is_small
        np.testing.assert_array_equal(again, found)
    rows, sizes = frame.rows(), counter.sizes
    for (*parents, child), scores, is_counted in zip(families, found, among, strict=True):
        expected = [
            slow.family_score(rows, weights, sizes, child, parents + more, "sparse")
            if not more or is_counted[more[0]]
            else -np.inf
            for more in [[], *([v] for v in range(20))]
        ]
        assert scores == pytest.approx(expected)
    np.testing.assert_array_equal(plain, found[:, 0])


@pytest.mark.parametrize("method", ["annealing", "pc"])
def test_segments_and_threads_change_no_graph(method, monkeypatch):
    frame = linked(1500, [2, 3, 4] * 9, 0)
    whole = ss.learn(frame, method=method, threads=1)
    monkeypatch.setattr("sepset.tables.reading.CHUNK_CELLS", 27 * 400)
    monkeypatch.setattr(in_parts, "_WORDS_IN_A_SEGMENT", 8)
    monkeypatch.setattr(in_parts, "_MOST_ROWS_IN_ONE_PIECE", 100)
    assert ss.learn(frame.select(frame.columns[::-1]), method=method, threads=2).dag == whole.dag


@pytest.mark.parametrize("seed", range(4))
def test_climbing_ends_where_no_change_of_one_arc_gains(seed):
    frame = linked(600, [2, 3, 2, 2, 3, 2, 2], seed)
    scorer = scorer_of(dataset(frame))
    chain = [(), *((v,) for v in range(6))]
    graph = climb(scorer, chain if seed % 2 else [()] * 7, Budget()).graph
    arcs = {(v, w) for w, parents in enumerate(graph) for v in parents}

    def score(arcs):
        try:
            ss.DAG([(str(v), str(w)) for v, w in arcs])
        except ss.InvalidModel:
            return -np.inf
        return sum(scorer.scores([(*sorted(v for v, u in arcs if u == w), w) for w in range(7)]))

    changes = [({(v, w)} ^ arcs) - {(w, v)} for v, w in permutations(range(7), 2)]
    assert max(map(score, changes)) <= score(arcs) + 1e-6


def test_the_walk_keeps_each_variable_with_its_best_option():
    scorer = scorer_of(dataset(linked(800, [2, 3] * 15, 1)))
    cache, graph = CandidateCache(scorer, False), climb(scorer, [()] * 30, Budget()).graph
    cache.bring_near(families_of(graph))
    cache.add([*families_of(graph), *((v, v + 1) for v in range(29))])
    scores, walk = cache.candidates.score, new_walk([*range(30)], np.arange(30), 450)
    options = cache.families(np.arange(len(scores)))
    assert scores == pytest.approx(scorer.scores(options))
    for key, heat in enumerate([1000.0, 30.0, 1.0]):
        sweep_orders.compiled(cache.candidates, walk, np.full(2, heat), key, np.zeros(len(scores)))
        best = np.full(30, -np.inf)
        for (*parents, child), score in zip(options, scores, strict=True):
            if all(walk.place[v] < walk.place[child] for v in parents):
                best[child] = max(best[child], score)
        np.testing.assert_array_equal(scores[walk.option], best)


def test_the_default_finds_a_weak_arc_into_a_large_table():
    rng = np.random.default_rng(0)
    a, b = rng.integers(8, size=8000), rng.integers(4, size=8000)
    chance = 0.2 + 0.08 * a + 0.06 * (-1) ** b
    frame = pl.DataFrame({"a": a, "b": b, "c": rng.random(8000) < chance})
    net, by_bic = ss.learn(frame, tiers=[["a", "b"], "c"]), ss.learn(frame, score="bic")
    assert set(net["c"].parents) == {"a", "b"}
    assert set(by_bic["c"].parents) != {"a", "b"}
    record = net.metadata["learning"]
    assert (record["ranked_by"], record["score"]) == ("sparse", "bic")
    assert record["score_value"] == pytest.approx(ss.score(net, frame))
    assert by_bic.metadata["fitting"]["call"]["options"] == {"score": "'bic'"}


def test_the_sparse_score_is_equal_for_equivalent_graphs_and_needs_counts():
    frame = linked(60, [3, 4, 5], 0)
    forwards, backwards = [("v00", "v01"), ("v01", "v02")], [("v02", "v01"), ("v01", "v00")]
    first, second = (ss.score(ss.DAG(arcs), frame, "sparse") for arcs in (forwards, backwards))
    assert first == pytest.approx(second)
    numbers = frame.with_columns(x=np.linspace(0, 1, 60))
    assert ss.learn(numbers, continuous=["x"]).metadata["learning"]["ranked_by"] == "bic"
    with pytest.raises(ss.InvalidArgument, match="use 'bic'"):
        ss.learn(numbers, continuous=["x"], score="sparse")


def test_a_dynamic_network_has_the_sparse_score_of_its_steps():
    states = np.cumsum(np.random.default_rng(0).random(500) < 0.1) % 3
    dbn = ss.learn(pl.DataFrame({"x": states}), lags=1, score="sparse")
    pairs, ones = [*pairwise(states)], np.ones(499)
    late = slow.family_score(pairs, ones, [3, 3], 1, [0], "sparse")
    first = -2 * 20 / 500**0.5  # one row fills one of three cells
    assert dbn.metadata["learning"]["score_value"] == pytest.approx(late + first, abs=0.05)
