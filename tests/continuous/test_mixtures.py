"""Mixtures, transforms, softmax nodes and information, against SciPy's integrals."""

from math import inf, log, log2

import mixed_oracle as oracle
import numpy as np
import polars as pl
import pytest
from scipy import integrate, special, stats

import sepset as ss

KIND = ss.Node("kind", ["small", "large"], table=[0.3, 0.7])
SIZES = {"small": ss.Normal(0, 0.1), "large": ss.Normal(2, 0.8)}


def sized(transform=None):
    size = ss.GaussianNode("size", ["kind"], SIZES, transform=transform)
    return ss.Network([KIND, size, ss.GaussianNode("seen", table=ss.Normal(1, 0.5, {"size": 2}))])


def integral(function, low=-8.0, high=12.0):
    return integrate.quad(function, low, high, points=[0, 2], limit=300, epsabs=1e-12)[0]


def size_density(x):
    return 0.3 * stats.norm.pdf(x, 0, 0.1) + 0.7 * stats.norm.pdf(x, 2, 0.8)


@pytest.mark.parametrize("transform", [None, ss.Asinh(3, 1)])
def test_a_mixture_is_its_density(transform):
    net = sized(transform)
    found, restore = ss.query(net, "size"), transform.inverse if transform else float
    mean = integral(lambda z: restore(z) * size_density(z))
    assert found.mean == pytest.approx(mean)
    assert found.sd**2 == pytest.approx(
        integral(lambda z: (restore(z) - mean) ** 2 * size_density(z))
    )
    assert ss.posteriors(net, pl.DataFrame({"kind": [None]}))["size"][0] == pytest.approx(
        [found.mean, found.sd]
    )
    x = restore(1.5)
    assert found.cdf(x) == pytest.approx(0.3 + 0.7 * stats.norm.cdf(1.5, 2, 0.8))
    assert found.pdf(x) == pytest.approx((found.cdf(x + 1e-5) - found.cdf(x - 1e-5)) / 2e-5)
    assert log(found.pdf(x)) == pytest.approx(ss.log_evidence(net, {"size": x}))
    shares = np.array([[1e-200, 0.01], [0.3, 0.99]])
    np.testing.assert_allclose(found.cdf(found.quantile(shares)), shares, 1e-9)
    assert found.quantile(1 - 2**-50) == pytest.approx(
        restore(stats.norm.isf(2**-50 / 0.7, 2, 0.8))
    )
    assert found.quantile([0, 1]).tolist() == [-inf, inf]
    assert ss.sample(net, 20_000, seed=0)["size"].median() == pytest.approx(
        found.quantile(0.5), rel=0.03
    )
    assert ss.query(ss.intervene(net, {"size": x}), "seen").mean == pytest.approx(4)
    assert ss.query(net, "size", {"size": 0.7}).mean == 0.7
    assert found.to_frame()["weight"].to_list() == pytest.approx([0.3, 0.7])


def test_a_mixture_prints_plots_and_refuses(tmp_path):
    net = sized().rename({"size": "<b>$x^$"})
    found = ss.query(net, "<b>$x^$")
    assert "&lt;b&gt;" in found._repr_html_()
    assert repr(ss.query(net, "seen", {"seen": 3})) == "seen  = 3"
    [curve] = found.plot(tmp_path / "size.svg").axes[0].lines
    np.testing.assert_allclose(curve.get_ydata(), size_density(curve.get_xdata()))
    assert (tmp_path / "size.svg").read_text().startswith("<?xml")
    for wrong in (lambda: found.quantile(1.5), lambda: found.cdf("x"), lambda: found.plot("a.doc")):
        with pytest.raises(ss.InvalidArgument):
            wrong()


def with_a_buyer():
    scores = {"yes": (1, {"size": -1.5, ("kind", "large"): 0.5})}
    happy = ss.GaussianNode("joy", ["buys"], {"yes": ss.Normal(3, 1), "no": ss.Normal(0, 1)})
    return sized().with_nodes(ss.Node("buys", ["yes", "no"], table=ss.Softmax(scores)), happy)


@pytest.mark.parametrize(
    "given", [{"size": 0.2}, {"size": 0.2, "joy": 2.0}, {"size": 900.0, "buys": "yes"}]
)
def test_a_softmax_is_exact_where_its_parents_are_observed(given):
    net = with_a_buyer()
    total, components = oracle.posterior(net, given)
    table = ss.posteriors(net, pl.DataFrame([given] * 2))
    assert [ss.log_evidence(net, given), *table.log_evidence] == pytest.approx([total] * 3)
    for name in ("kind", "buys", "joy"):
        assert table[name][1] == pytest.approx(oracle.marginal(net, components, name))


@pytest.mark.parametrize("method", ["importance-sampling", "likelihood-weighting"])
def test_an_open_softmax_says_so_and_is_answered_by_sampling(method):
    net, given = with_a_buyer(), {"buys": "yes", "seen": 3.0}
    assert ss.query(net, "size", {"seen": 3}).sd == ss.query(sized(), "size", {"seen": 3}).sd
    for ask in (ss.marginals, ss.log_evidence, lambda n, g: ss.sample(n, 1, g)):
        with pytest.raises(ss.InvalidArgument, match=r"'buys' is a Softmax.*importance-sampling"):
            ask(net, given)
    cases = pl.DataFrame({"size": [1.0, None], "joy": [1.0, 1.0]})
    with pytest.raises(ss.InvalidArgument, match="In row 2: There is no exact answer"):
        ss.posteriors(net, cases, "kind")
    with pytest.warns(ss.SepsetWarning, match="got NaN for want of an exact answer"):
        assert np.isfinite(ss.surprise(net, cases)[0, "joy"])

    def joint(x, large):
        prior = 0.7 * stats.norm.pdf(x, 2, 0.8) if large else 0.3 * stats.norm.pdf(x, 0, 0.1)
        return prior * special.expit(1 - 1.5 * x + 0.5 * large) * stats.norm.pdf(3, 1 + 2 * x, 0.5)

    small, large = (integral(lambda x, k=k: joint(x, k)) for k in (0, 1))
    mean = integral(lambda x: x * (joint(x, 0) + joint(x, 1))) / (small + large)
    found = ss.marginals(net, given, method=method, samples=20_000)
    assert found["size"].mean == pytest.approx(mean, abs=4 * found["size"].standard_error)
    assert found["size"].standard_error < 0.01
    error = found["kind"].standard_errors[0]
    assert found["kind"]["small"] == pytest.approx(small / (small + large), abs=4 * error)
    assert method in repr(found["size"])


def test_samples_pass_through_an_open_softmax():
    share = integral(lambda x: 0.7 * stats.norm.pdf(x, 2, 0.8) * special.expit(1.5 - 1.5 * x))
    share += integral(lambda x: 0.3 * stats.norm.pdf(x, 0, 0.1) * special.expit(1 - 1.5 * x))
    rows = ss.sample(with_a_buyer(), 40_000, seed=0)
    assert [(rows["buys"] == "yes").mean(), rows["joy"].mean() / 3] == pytest.approx(
        [share] * 2, abs=0.01
    )


def test_information_between_all_kinds():
    def bits(net, target, given=None):
        return {each.variable: each.bits for each in ss.value_of_information(net, target, given)}

    def entropy(density, *limits):
        return integral(lambda x: special.entr(density(x)), *limits) / log(2)

    def seen_density(y):
        return 0.3 * stats.norm.pdf(y, 1, 0.29**0.5) + 0.7 * stats.norm.pdf(y, 5, 2.81**0.5)

    net, within = sized(), 0.3 * stats.norm(0, 0.1).entropy() + 0.7 * stats.norm(0, 0.8).entropy()
    about_kind = entropy(size_density) - within / log(2)
    assert bits(net, "kind")["size"] == pytest.approx(about_kind, abs=1e-7)
    about_seen = entropy(seen_density, -12, 22) - stats.norm(0, 0.5).entropy() / log(2)
    assert bits(net, "size") == pytest.approx({"kind": about_kind, "seen": about_seen}, abs=1e-6)
    assert bits(net, "seen", {"kind": "large"}) == pytest.approx({"size": log2(2.81 / 0.25) / 2})
    assert bits(sized(ss.Asinh(3)), ["kind", "size"])["seen"] == pytest.approx(about_seen, abs=1e-6)
    assert bits(net.with_table("seen", ss.Normal(0, 0, {"size": 1})), "size")["seen"] == inf


BUYS = ss.Network([
    KIND,
    ss.GaussianNode("price", ["kind"], SIZES, transform=ss.Asinh(2)),
    ss.Node("buys", ["yes", "no"], table=ss.Softmax({"yes": (1, {"price": -0.8})})),
    ss.GaussianNode("spent", ["buys"], {"yes": ss.Normal(5, 2), "no": ss.Normal(0, 0)}),
])  # fmt: skip


def test_a_softmax_is_exact_below_an_intervention():
    net, chance = ss.intervene(BUYS, {"price": 3}), special.expit(1 - 0.8 * np.arcsinh(1.5))
    assert ss.query(net, "buys")["yes"] == pytest.approx(chance)
    assert ss.query(net, "spent").mean == pytest.approx(5 * chance)
    assert ss.log_evidence(net, {"buys": "yes"}) == pytest.approx(log(chance))
    cases = pl.DataFrame({"price": [None, 3.0], "spent": [None, None]})
    assert ss.posteriors(net, cases, "buys")["buys"][:, 0] == pytest.approx([chance, chance])
    assert ss.sample(net, 20, given={"spent": 4.0})["buys"].to_list() == ["yes"] * 20


def test_a_draw_passes_over_a_softmax_that_has_no_column():
    cases = pl.DataFrame({"price": [None] * 2000}, {"price": pl.Float64})
    drawn = ss.impute(BUYS, cases, fill="draw")["price"].to_numpy()
    assert stats.kstest(drawn, ss.query(BUYS, "price").cdf).pvalue > 0.01


@pytest.mark.parametrize("options", [{}, {"method": "importance-sampling", "samples": 4000}])
def test_a_point_mass_is_shown_as_one(options):
    spent = ss.query(BUYS, "spent", {"price": 1.0}, **options)
    chance = special.expit(1 - 0.8 * np.arcsinh(0.5))
    assert spent.pdf(0) == inf
    assert spent.pdf([0.01, 5]) == pytest.approx(chance * stats.norm(5, 2).pdf([0.01, 5]), abs=0.02)
    assert spent._repr_html_().count("<path") == 1
    [label] = spent.plot().axes[0].texts
    assert float(label.get_text().split()[-1]) == pytest.approx(1 - chance, abs=0.03)


def test_points_alone_and_beside_gaussians():
    points = {"small": ss.Normal(1, 0), "large": ss.Normal(2, 0)}
    count = ss.query(ss.Network([KIND, ss.GaussianNode("count", ["kind"], points)]), "count")
    assert repr(count).endswith("a mixture of 2 points")
    assert count._repr_html_().count("<path") == 2
    spent = ss.query(BUYS, "spent", {"price": 1.0})
    assert repr(spent).endswith("a mixture of 1 Gaussian and 1 point")
    assert spent.quantile([0, 1]).tolist() == [-inf, inf]


def test_a_sampled_constant_is_exact():
    net = ss.Network([ss.GaussianNode("k", table=ss.Normal(7, 0))])
    found = ss.query(net, "k", method="likelihood-weighting", samples=3000)
    assert (found.mean, found.sd) == (7, 0)


def test_a_narrow_answer_far_from_zero_keeps_its_digits_and_has_no_points():
    net = ss.Network([ss.GaussianNode("time", table=ss.Normal(1e12, 2))])
    assert "from 999999999996.08 to 1000000000003.92" in repr(ss.query(net, "time"))
    sampled = ss.query(net, "time", method="likelihood-weighting", samples=5000)
    assert len(sampled.means) < 5000
    assert np.isfinite(sampled.pdf(sampled.means[::10])).all()


def test_a_variance_beyond_a_float_is_refused():
    steps = [ss.GaussianNode(f"x{i + 1}", table=ss.Normal(0, 1, {f"x{i}": 1e40})) for i in range(5)]
    net = ss.Network([ss.GaussianNode("x0", table=ss.Normal(0, 1)), *steps])
    with pytest.raises(ss.InvalidModel, match="variance of 'x5' is too large"):
        ss.query(net, "x5")


@pytest.mark.parametrize(
    "far", [ss.Normal(400, 1), ss.Normal(800, 1), ss.Normal(800, 0), ss.Normal(0, 50)]
)
def test_an_sd_beyond_a_float_is_infinite_once_a_transform_is_undone(far):
    normals = {"near": ss.Normal(0, 1), "far": far}
    roots = [ss.Node("a", list(normals), table=[0.5, 0.5])]
    net = ss.Network([*roots, ss.GaussianNode("x", ["a"], normals, transform=ss.Asinh(1))])
    assert ss.query(net, "x").sd == np.inf
    sds = ss.posteriors(net, {"a": [None, "near"]}, "x")["x"][:, 1]
    assert sds == pytest.approx([np.inf, np.sqrt(np.expm1(2) / 2)])
