"""The report's page, the record of the call behind it, and the commands of validation."""

import json
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest
from bs4 import BeautifulSoup
from samples import birds, with_gaps

import sepset as ss
from sepset.learning.provenance import option_value
from sepset.reporting.origin import Origin

FLU = ss.example("flu")


def page_of(net, *arguments, **options):
    ss.report(net, "report.html", *arguments, **options)
    return BeautifulSoup(Path("report.html").read_text("utf-8"), "html.parser")


def rows_of(page):
    return [[cell.text for cell in row.find_all("td")] for row in page.find_all("tr")]


def test_its_script_repeats_the_network_and_the_validation():
    cases = with_gaps(ss.sample(FLU, 150), 0.1).fill_null("dunno")
    cases.with_columns(id=pl.format("p{}", pl.int_range(150))).write_csv("cases.csv")
    options = {"method": "hill-climbing", "prior": ss.BDeu(2), "missing": ["dunno"]}
    with pytest.warns(ss.SepsetWarning, match="Left out"):
        ss.write(ss.learn("cases.csv", **options, required=[("Flu", "Sinus")]), "net.json")
    page = page_of(net := ss.read("net.json"), Path("cases.csv").resolve(), "Sinus")
    *making, checking = page.pre.text.splitlines()
    with pytest.warns(ss.SepsetWarning):  # noqa: PT031
        exec("\n".join(making), names := {})
        found = eval(checking, names)
    assert names["net"] == net
    assert found.folds is not None
    assert found._cells()[2] in rows_of(page)
    assert str(Path.cwd()) not in page.text
    assert sum("Left out" in item.text for item in page.find_all("li")) == 1
    share = (cases["Flu"] == "dunno").mean()
    assert ["Flu", "2 labels", "no; yes", f"{share:.1%}"] in rows_of(page)
    assert [f"{p:.3f}" for p in net["Sinus"].table.reshape(-1, 2)[0]] in (
        r[-3:-1] for r in rows_of(page)
    )


def test_other_rows_are_evaluated_as_they_are_even_from_dask():
    truth = birds(softmax=False)
    net, test = ss.fit(truth, ss.sample(truth, 200, seed=1)), ss.sample(truth, 200, seed=2)
    target = truth.continuous[0]
    page = page_of(net, dd.from_pandas(test.to_pandas(), npartitions=2), target)
    assert ss.evaluate(net, test, target)._cells()[-2] in rows_of(page)
    assert "ss.evaluate(" in page.pre.text


def test_training_rows_are_learned_from_anew_or_said_to_flatter():
    cases, weights = ss.sample(FLU, 6).select("Flu", "Nose"), [1, 2] * 3
    net = ss.learn(cases, weights=weights, start=ss.DAG([("Flu", "Nose")]), method="hill-climbing")
    assert "learned anew" in page_of(net, cases, weights=weights).text
    assert "flatters the network" in page_of(net, cases).text
    edited = ss.fit(ss.DAG([("Flu", "Nose")]), cases, states={"Flu": ["yes", "no"]})
    assert "flatters the network" in page_of(edited.with_table("Flu", [0.4, 0.6]), cases).text
    renamed = page_of(edited.rename({"Flu": "F"}), cases.rename({"Flu": "F"}))
    assert "have seen every row" in renamed.text


def test_it_tells_how_latent_classes_were_found_and_other_rows_need_no_weights():
    cases = ss.sample(FLU, 60)
    net = ss.latent_classes(cases.with_columns(n=2), 2, restarts=0, weights="n", ignore="Flu")
    page = page_of(net, cases.drop("Flu"), missing=["?"])
    assert "ss.latent_classes(training_data, k=2, restarts=0, weights='n'" in page.pre.text
    assert "ss.evaluate(net, data, [], missing=['?'])" in page.pre.text
    assert ["Flu", "left out", "on request", ""] in rows_of(page)


def test_users_text_stays_text_and_nothing_is_fetched():
    nasty = "</td><script>alert(1)</script>$\\x${{ 7*7 }}"
    net = FLU.rename({"Flu": nasty}).rename_states(nasty, {"yes": "<img src=x>"})
    net = net.with_nodes(net["Nose"].replace(title=nasty, description=nasty))
    page = page_of(net, ss.sample(net, 50), nasty, title=nasty)
    assert page.h1.text == nasty
    assert not page.find_all(["script", "link", "a"])
    assert [each["src"][:15] for each in page.find_all("img")] == ["data:image/png;"]


def test_what_is_wrong_is_said():
    net = ss.fit(FLU.dag, ss.sample(FLU, 50))
    assert (
        "Edited since the network was fitted: 'Flu'"
        in page_of(net.with_table("Flu", [0.5, 0.5])).text
    )
    with pytest.warns(ss.SepsetWarning, match="Without `data`"):
        page_of(net, targets="Flu")
    with pytest.raises(ss.InvalidArgument, match=r"\.html"):
        ss.report(net, "report.pdf")
    before = Path("report.html").read_bytes()
    with pytest.raises(ss.DataError, match="maybe"):
        page_of(net, pl.DataFrame({"Flu": ["maybe"]}))
    assert Path("report.html").read_bytes() == before


@pytest.mark.parametrize("text", ["print(1)", "ss.read(path='x')", "<ndarray>", "ss.BDeu(no=1)"])
def test_a_recorded_option_runs_no_code(text):
    with pytest.raises(ValueError, match="not recorded"):
        option_value(text)


def test_the_commands_give_the_librarys_figures(sepset):
    (cases := ss.sample(FLU, 200)).write_csv("cases.csv")
    ss.write(net := ss.fit(FLU, cases), "net.json")
    shown = json.loads(sepset("evaluate net.json cases.csv -t Nose --plot p.png --json").out)
    assert shown["targets"]["Nose"]["auc"]["value"] == ss.evaluate(net, cases, "Nose")["Nose"].auc
    assert Path("p.png").stat().st_size
    shown = json.loads(sepset("cross-validate cases.csv --graph flu --folds 3 --json").out)
    assert shown["log_likelihood"]["value"] == ss.cross_validate(cases, FLU, folds=3).log_likelihood
    shown = json.loads(sepset("query net.json --interval 0.9 --json").out)
    assert shown["upper"]["Flu"]["yes"] == pytest.approx(
        ss.query(net, "Flu", interval=0.9).upper[0]
    )
    assert sepset("report net.json -o r.html").out == "Saved in r.html.\n"
    assert "needs a --target" in sepset("cross-validate absent.csv --plot p.png").err
    sepset("compare net.json flu --plot both.svg")
    assert Path("both.svg").read_text("utf-8").count(">Headache<") == 2
    assert "no counts" in sepset("query flu --interval 0.9").err


def test_a_network_from_before_the_sparse_score_is_learned_again_by_bic(tmp_path):
    net = ss.learn(ss.sample(ss.example("flu"), 100, seed=0))
    assert "score" not in Origin.of(net).options
    ss.write(net, path := tmp_path / "old.json")
    saved = json.loads(path.read_text())
    del saved["metadata"]["learning"]["ranked_by"]
    path.write_text(json.dumps(saved))
    assert Origin.of(ss.read(path)).options == {"score": "bic"}


def test_only_a_column_that_the_record_does_not_explain_is_warned_of():
    cases = ss.sample(FLU, 60).with_columns(Cabin=pl.lit("C85"), times=pl.lit(1))
    net = ss.learn(cases, ignore=["cabin"], weights="times", method="chow-liu")
    assert "Passed over" not in page_of(net, cases).text
    page = page_of(net, cases.head(20).with_columns(Deck=pl.lit("C")))
    assert page.text.count("Passed over") == 1
    assert "Passed over 1 column matching no variable: 'Deck'." in page.text


def test_a_regressions_mean_is_called_an_intercept():
    root = ss.GaussianNode("x", table=ss.Normal(0, 1))
    child = ss.GaussianNode("y", ["x"], ss.Normal(3, 1, {"x": 2}))
    assert "intercept" not in page_of(ss.Network([root])).text
    assert page_of(ss.Network([root, child])).text.count("The mean is an intercept") == 1
