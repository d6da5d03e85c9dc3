"""What only large or repetitive networks meet: shared entries, rotations, slices and runs."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from samples import coin, copy_of, frame_of

import sepset as ss
from sepset.context import Context
from sepset.engine import program as program_module
from sepset.engine.evidence import CodedEvidence
from sepset.engine.lanes import row_groups, slices
from sepset.engine.lanes.structure import CircuitStructure
from sepset.engine.outputs import BestStates, ExpectedCounts, Marginals, Retractions, Samples
from sepset.engine.program import prepare
from sepset.inference.variable_index import index_of


def repetitive(seed):
    """Each table has at most two different rows, whose numbers repeat too."""
    net, rng = oracle.random_network(seed, 8), np.random.default_rng(seed)
    for name, node in net.items():
        rows = rng.integers(0, 3, (2, len(node.states))) + np.eye(2, len(node.states))[:1]
        table = (rows / rows.sum(axis=1, keepdims=True))[
            rng.integers(2, size=node.table.shape[:-1])
        ]
        net = net.with_table(name, table)
    return net


def with_long_axes(seed):
    rng = np.random.default_rng(seed)
    sizes = dict(zip("abcde", rng.permutation([2, 3, 5, 9, 19]).tolist(), strict=True))
    parents = {"a": "", "b": "a", "c": "ab", "d": "bc", "e": "acd"}
    return ss.Network(
        ss.Node(
            v,
            range(n),
            list(parents[v]),
            rng.dirichlet(np.ones(n), [sizes[p] for p in parents[v]] or None),
        )
        for v, n in sizes.items()
    )


class Rows:
    """Random findings, and each row's joint table with them."""

    def __init__(self, net, seed, n_rows=19):
        index, rng = index_of(net), np.random.default_rng(seed)
        self.factors, self.axes = index.factors, list(range(len(net)))
        self.prior = np.einsum(
            *(
                x
                for name, node in net.items()
                for x in (node.table, index.numbers([*node.parents, name]))
            ),
            self.axes,
        )
        codes = np.array([rng.integers(size, size=n_rows) for size in self.prior.shape], np.int32)
        codes[rng.random(codes.shape) < 0.7] = -1
        self.evidence = CodedEvidence(self.axes, codes, weights=rng.random(n_rows))
        self.joints = [*map(self.under, codes.T)]

    def under(self, codes):
        grids = zip(np.indices(self.prior.shape, sparse=True), codes, strict=True)
        return self.prior * ~np.logical_or.reduce(
            np.broadcast_arrays(*((code >= 0) & (grid != code) for grid, code in grids))
        )

    def program(self, output, regime="shared-tree"):
        return prepare(self.factors, output, self.evidence, Context(), regime=regime)

    def posteriors(self, scopes):
        with np.errstate(invalid="ignore"):
            return np.transpose(
                [
                    np.concatenate([np.einsum(j, self.axes, s) / j.sum() for s in scopes], None)
                    for j in self.joints
                ]
            )

    def check_sums(self, regime):
        found = self.program(Marginals(self.axes), regime).run(self.evidence)
        np.testing.assert_allclose(
            found.values, self.posteriors([[v] for v in self.axes]), rtol=1e-12
        )
        counts = self.program(ExpectedCounts(), regime).run(self.evidence).values
        wanted = np.nan_to_num(self.posteriors(self.factors.scopes)) @ self.evidence.weights
        np.testing.assert_allclose(counts, wanted, rtol=1e-12)
        return found.values.tobytes(), counts.tobytes()


@pytest.mark.parametrize("rotates", [False, True])
@pytest.mark.parametrize("seed", range(14))
def test_every_output_of_a_circuit(seed, rotates, monkeypatch, new_circuits):
    monkeypatch.setattr(CircuitStructure, "rotates", rotates)
    check_every_output(Rows(repetitive(seed), seed), seed)


def check_every_output(rows, seed):
    rows.check_sums("shared-tree")
    outputs = BestStates(), Samples(1, seed), Retractions(rows.axes)
    best, drawn, odds = (rows.program(output).run(rows.evidence).values for output in outputs)
    for row, joint in enumerate(rows.joints):
        if joint.any():
            assert joint[*best[:, row].astype(int)] == pytest.approx(joint.max())
            assert joint[*drawn[:, row].astype(int)] > 0
            codes = rows.evidence.codes[:, row]
            without = [
                rows.under(np.where(np.equal(rows.axes, v), -1, codes)).sum() for v in rows.axes
            ]
            np.testing.assert_allclose(1 + odds[:, row], without / joint.sum(), rtol=1e-12)


@pytest.fixture
def written_slices(monkeypatch):
    """Make slices nearly free, so that even a small table gets them, and list those written."""
    for cost in ("_SLICING_PER_OPERATION", "_GROUPING_A_ROW", "_MOVING_A_NUMBER"):
        monkeypatch.setattr(row_groups, cost, 0.0)
    monkeypatch.setattr(row_groups, "_GROUP", 20.0)
    monkeypatch.setattr(program_module, "SMALL_TABLE_CELLS", 0)
    written, slice_of = [], slices.slice_of
    monkeypatch.setattr(slices, "slice_of", lambda *how: written.append(s := slice_of(*how)) or s)
    return written


@pytest.mark.parametrize("make", [repetitive, with_long_axes])
@pytest.mark.parametrize("seed", range(8))
def test_every_output_of_slices(make, seed, written_slices):
    rows = Rows(make(seed), seed, n_rows=70)
    check_every_output(rows, seed)
    whole = rows.program(Marginals(rows.axes))._executor._built.size.n_terms
    assert min(len(each.code.terms) // 2 for each in written_slices) < whole


def test_slices_change_no_bit_and_serve_the_next_run(written_slices, monkeypatch):
    rows = Rows(with_long_axes(3), 3, n_rows=200)
    program = rows.program(Marginals(rows.axes[::-1], joints=[2]))
    first, n_written = program.run(rows.evidence), len(written_slices)
    again = program.run(rows.evidence)
    assert len(written_slices) == n_written > 10
    monkeypatch.setattr(row_groups, "_GROUP", np.inf)
    for found in (again, program.run(rows.evidence)):
        np.testing.assert_equal(tuple(found), tuple(first))


def test_sliced_counts_do_not_depend_on_the_threads(written_slices):
    rows = Rows(with_long_axes(4), 4, n_rows=200)
    programs = (
        prepare(rows.factors, ExpectedCounts(), rows.evidence, Context(n), regime="shared-tree")
        for n in (1, 2, 5)
    )
    assert len({each.run(rows.evidence).values.tobytes() for each in programs}) == 1
    assert written_slices


def test_likelihoods_move_with_their_rows_into_slices(written_slices):
    rows, rng = Rows(with_long_axes(5), 5, n_rows=90), np.random.default_rng(5)
    logs = rng.normal(size=(rows.prior.shape[-1], 90))
    rows.joints = [joint * np.exp(own) for joint, own in zip(rows.joints, logs.T, strict=True)]
    rows.factors = rows.factors.with_likelihoods_by_row([(rows.axes[-1],)])
    rows.evidence = replace(rows.evidence, log_likelihoods=[logs])
    rows.check_sums("shared-tree")
    assert written_slices


def test_slices_are_rescaled_as_the_whole_is(written_slices):
    chain = [coin("x000"), *(copy_of(f"x{i + 1:03}", f"x{i:03}", 1 - 2.0**-40) for i in range(80))]
    net, rng = ss.Network(chain), np.random.default_rng(0)
    codes = rng.integers(2, size=(60, 81))
    cases = [{v.name: v.states[c] for v, c in zip(chain, row, strict=True)} for row in codes]
    found = ss.posteriors(net, frame_of(net, cases), method="shared-tree")
    n_changes = np.count_nonzero(np.diff(codes), axis=1)
    np.testing.assert_allclose(found.log_evidence, -np.log(2) * (1 + 40 * n_changes), rtol=1e-11)
    assert written_slices


def test_equal_numbers_shrink_a_circuit_and_other_numbers_get_their_own():
    net, rng = with_long_axes(0), np.random.default_rng(0)
    shape = net["e"].table.shape
    alike = net.with_table("e", np.broadcast_to(rng.dirichlet(np.ones(shape[-1])), shape))
    sizes = []
    for each in (alike, net, alike):
        (rows := Rows(each, 0)).check_sums("shared-tree")
        sizes.append(rows.program(Marginals(rows.axes))._executor._built.size.n_terms)
    assert sizes[0] == sizes[2] < sizes[1]


@pytest.mark.parametrize("seed", range(8))
def test_products_along_runs(seed):
    Rows(with_long_axes(seed), seed).check_sums("per-row")


def test_runs_give_the_same_bits_in_the_interpreter(monkeypatch):
    rows = Rows(with_long_axes(1), 1, n_rows=2)
    compiled = rows.check_sums("per-row")
    monkeypatch.setenv("SEPSET_KERNELS", "interpreted")
    assert rows.check_sums("per-row") == compiled


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("end", ["x000", "x266"])
def test_a_surprise_survives_derivatives_beyond_the_range_of_doubles(end, step):
    """Along a chain of exact copies, half the witnesses speak for the finding, and half against."""
    chain = [coin("x000"), *(copy_of(f"x{i + 1:03}", f"x{i:03}", 1.0) for i in range(266))]
    witnesses = [copy_of(f"y{i:03}", f"x{i:03}", 1 - 2.0**-12) for i in range(266)]
    net = ss.Network([*chain, *witnesses])
    case = {node.name: node.states[place >= 133] for place, node in enumerate(witnesses[::step])}
    found = ss.surprise(
        net, frame_of(net, [case | {end: net[end].states[0]}]), method="shared-tree"
    )
    assert found[end][0] == pytest.approx(1)


@pytest.mark.parametrize("regime", ["shared-tree", "per-row"])
def test_counts_survive_a_derivative_that_overflows(regime):
    net = ss.Network([ss.Node("a", ["x", "y"], table=[1, 1e-310])])
    evidence = CodedEvidence([0], np.array([[0, 1, -1]], np.int32), weights=np.array([1, 2, 4.0]))
    program = prepare(index_of(net).factors, ExpectedCounts(), evidence, Context(), regime=regime)
    assert program.run(evidence).values.tolist() == pytest.approx([5, 2])


def test_equal_tables_are_read_from_one_place():
    table = np.random.default_rng(0).dirichlet(np.ones(3), 3)
    later = [
        ss.Node(f"x{i + 1}", range(3), [f"x{i}"], table[::-1] if i == 2 else table)
        for i in range(4)
    ]
    rows = Rows(ss.Network([ss.Node("x0", range(3), table=table[0]), *later]), 0)
    assert len(set(rows.factors.start_of_equal)) == 3
    rows.check_sums("per-row")


@pytest.mark.parametrize("weights", [[1e308, 1.0], [1e200, 1e-200]])
def test_counts_keep_weights_that_lie_far_apart(weights):
    factors = index_of(ss.Network([coin("a")])).factors
    evidence = CodedEvidence([0], np.array([[0, 1]], np.int32), weights=np.array(weights))
    program = prepare(factors, ExpectedCounts(), evidence, Context(), regime="shared-tree")
    np.testing.assert_allclose(program.run(evidence).values, weights, rtol=1e-12)


def test_counts_in_little_memory_do_not_depend_on_the_threads():
    rows = Rows(with_long_axes(0), 0, n_rows=60)

    def counts(threads, memory):
        context = Context(threads, memory)
        program = prepare(rows.factors, ExpectedCounts(), rows.evidence, context, regime="per-row")
        return program.run(rows.evidence).values.tobytes()

    for memory in (2**19, 2**20, 2**21):
        assert counts(1, memory) == counts(2, memory) == counts(8, memory)
