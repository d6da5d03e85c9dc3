import pickle
from itertools import combinations, product

import graph_oracle
import numpy as np
import pytest
from scipy.optimize import linprog

import sepset as ss
from sepset import theory


def test_worked_values():
    assert theory.finite_bound(1000, 1000, 0.05) == pytest.approx(0.070368628, abs=1e-9)
    assert theory.vc_bound(3, 1000, 0.05) == pytest.approx(0.163978344, abs=1e-9)
    assert theory.held_out_bound(10, 100) == pytest.approx(0.163717623, abs=1e-9)
    assert theory.held_out_bound(0, 100) == pytest.approx(0.029513050, abs=1e-9)
    assert (theory.linear_vc(5), theory.stump_vc(1), theory.stump_vc(2)) == (6, 2, 3)
    assert theory.tree_count(4, 3) == 5 * 27 * 16
    naive = graph_oracle.with_random_tables(ss.DAG(("y", f"x{i}") for i in range(7)), 0)
    assert theory.network_vc(naive, "y") == 8


def test_bounds_say_when_they_say_nothing():
    assert theory.finite_bound(2**5000, 10).vacuous
    for vc in (theory.nearest_neighbour_vc(), theory.neural_network_vc(5), 101, 2**5000):
        assert pickle.loads(pickle.dumps(theory.vc_bound(vc, 100))).withheld


@pytest.mark.parametrize(("size", "gap"), [(1, 0.9), (3, 0.05), (1000, 0.3)])
def test_rows_needed_are_the_fewest(size, gap):
    m = theory.vc_rows_needed(size, gap)
    assert theory.vc_bound(size, m) <= gap < theory.vc_bound(size, m - 1)
    m = theory.finite_rows_needed(size, gap)
    assert theory.finite_bound(size, m) <= gap < theory.finite_bound(size, m - 1)


@pytest.mark.parametrize("seed", range(10))
def test_a_networks_dimension_is_the_rank_of_its_indicators(seed):
    net = graph_oracle.with_random_tables(graph_oracle.random_dag(seed, 5, 7), 0)
    rows = [dict(zip(net, row, strict=True)) for row in product([0, 1], repeat=len(net))]
    families = [sorted({v, *net[v].parents} - {"v0"}) for v in ("v0", *net.dag.children("v0"))]
    indicators = [
        [tuple(row[v] for v in family) == cell for row in rows]
        for family in families
        for cell in product([0, 1], repeat=len(family))
    ]
    assert theory.network_vc(net, "v0") == np.linalg.matrix_rank(np.array(indicators, float))


def test_three_points_are_shattered_by_lines_and_a_square_is_not():
    assert theory.shatters("linear", [(0, 0), (1, 0), (0, 1)])
    assert not theory.shatters("linear", [(0, 0), (1, 0), (1, 1), (0, 1)])


@pytest.mark.parametrize("seed", range(25))
def test_shattering_against_every_labelling(seed):
    points = np.random.default_rng(seed).integers(0, 3, (2 + seed % 3, 1 + seed % 4))
    lifted = np.column_stack([points, np.ones(len(points))])

    def by_line(labels):
        signed = np.where(labels, -1, 1)[:, None] * lifted
        return linprog(0 * lifted[0], signed, -np.ones(len(points)), bounds=(None, None)).success

    def by_stump(labels):
        return any(
            (side == (x > t)).tolist() == [*labels]
            for x in points.T
            for t in range(-1, 3)
            for side in (0, 1)
        )

    def by_neighbour(labels):
        return len({*zip(map(tuple, points), labels, strict=True)}) == len({*map(tuple, points)})

    for kind, can in {
        "linear": by_line,
        "stumps": by_stump,
        "nearest-neighbour": by_neighbour,
    }.items():
        found = theory.shatters(kind, points)
        assert bool(found) == all(map(can, product([False, True], repeat=len(points))))
        assert found or not can(found.witness)


@pytest.mark.parametrize("seed", range(15))
def test_the_dimension_of_a_finite_class(seed):
    table = np.random.default_rng(seed).integers(0, 2, (1 + 3 * seed, 7))
    sets = [
        s
        for n in range(8)
        for s in combinations(range(7), n)
        if len({*map(tuple, table[:, s])}) == 2**n
    ]
    found = theory.finite_vc(table)
    assert found == len(found.shattered) == len(sets[-1])
    assert found.shattered in sets
    assert [*theory.shatters(table).witness] not in table.tolist()


def test_minimisers_err_least_and_their_bounds_hold():
    rules = [theory.Stump(j, t, s, 1 - s) for j in (0, 1) for t in range(-1, 5) for s in (0, 1)]
    grid = np.array([*product(range(5), repeat=2)])
    chance, failures = np.where(grid[:, 0] > 1, 0.7, 0.4), np.zeros(2)
    for rng in map(np.random.default_rng, range(40)):
        drawn = rng.integers(0, 25, 120)
        x, y = grid[drawn], (rng.random(120) < chance[drawn]).astype(int)
        found = theory.best_stump(x, y, 0.2), theory.best_hypothesis(rules, x, y, 0.2)
        assert (
            found[0].training_error
            == found[1].training_error
            == np.mean([*map(found[0].hypothesis, x)] != y)
        )
        failures += [np.abs([*map(f.hypothesis, grid)] - chance).mean() > f.bound for f in found]
    assert failures.max() <= 0.2 * 40


def test_the_command(sepset):
    assert "It takes 1,981 rows" in sepset("bound --hypotheses 1000 --gap 0.05").out
    assert "rule of thumb" in sepset("bound --family neural-network --n-weights 9 --rows 99").out
    assert '"vc": 6' in sepset("bound --network flu -t Sinus -m 1000 --json").out
    assert "vacuous" in sepset("bound --hypotheses 2^5000 -m 10").out
    assert "Give one of" in sepset("bound --rows 10").err
