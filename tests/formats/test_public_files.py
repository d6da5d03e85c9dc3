"""Files written by other tools."""

import json
from math import log

import numpy as np
import pytest
from samples import SHARED, needs_shared, standard

import sepset as ss

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::sepset.SepsetWarning")]

FOLDER = SHARED / "formats"
EXPECTED = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.is_dir() else {}
NETWORKS = sorted(path.name.split(".")[0] for path in SHARED.glob("networks/*.bif.gz"))


@pytest.mark.parametrize("name", [name for name in EXPECTED if not name.startswith("refuse")])
def test_a_file_reads_as_expected(name):
    net, expected = ss.read(FOLDER / name), EXPECTED[name]
    assert (list(net), len(net.dag.arcs)) == (expected["variables"], expected["arcs"])
    for found, marginal in zip(ss.marginals(net).values(), expected["marginals"], strict=True):
        np.testing.assert_allclose(found.probabilities, marginal, rtol=0, atol=1e-7)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith("refuse")])
def test_a_file_is_refused_with_its_cause(name):
    with pytest.raises(ss.ParseError) as caught:
        ss.read(FOLDER / name)
    message = str(caught.value).replace(str(FOLDER / name), "").lower()
    assert any(word in message for word in EXPECTED[name]["mentions_one_of"])


@pytest.mark.parametrize("name", NETWORKS)
def test_a_standard_network_survives_every_format(name):
    net = standard(name)
    for suffix in ("json", "bif", "xmlbif", "net", "xdsl", "dne", "dsc", "uai"):
        ss.write(net, f"net.{suffix}", rename=True)
        back = ss.read(f"net.{suffix}")
        names = dict(zip(net, back, strict=True)) if suffix != "xdsl" else {n: n for n in net}
        for name, node in net.items():
            assert back[names[name]].parents == tuple(names[parent] for parent in node.parents)
            assert np.array_equal(back[names[name]].table, node.table)


@pytest.mark.parametrize("path", sorted(SHARED.glob("uai/*.uai")), ids=lambda path: path.stem)
def test_the_official_answers_of_the_uai_competition(path):
    net = ss.read(path)
    given = ss.read_evidence(net, f"{path}.evid")
    official = path.with_suffix(".uai.PR").read_text().split()[1]
    assert float(f"{ss.log_evidence(net, given) / log(10):.6g}") == float(official)
    found = [[len(d), *d.probabilities] for d in ss.marginals(net, given).values()]
    official = np.array(path.with_suffix(".uai.MAR").read_text().split()[2:], float)
    np.testing.assert_allclose(np.concatenate(found), official, rtol=5.1e-6, atol=0)
