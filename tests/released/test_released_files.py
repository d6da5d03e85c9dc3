"""Each folder here holds files that one release wrote. They open, whole, in every later one."""

import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from released import originals

import sepset as ss

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/every-form.json"))
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)


def test_the_first_release_is_here():
    assert "a61290f" in [folder.name for folder in RELEASES]


@each_release
def test_a_network_of_every_form(folder):
    net, expected = ss.read(folder / "every-form.json"), originals.every_form()
    assert (net, net.names, net.metadata) == (expected, expected.names, expected.metadata)
    assert (net["age"].title, net["age"].position) == ("Âge", (1.5, -2))
    ss.write(net, "again.json")
    assert Path("again.json").read_bytes() == (folder / "every-form.json").read_bytes()


@each_release
def test_a_learned_network_with_its_record(folder):
    stored = json.loads(gzip.decompress((folder / "learned.json.gz").read_bytes()))
    net = ss.read(folder / "learned.json.gz")
    assert net.metadata == stored["metadata"]
    assert net.metadata["learning"]["bootstrap"][0]["confidence"] == 1
    for fields in stored["nodes"]:
        assert net[fields["name"]].table.tolist() == fields["table"]
    assert net["height"].bins == originals.learned()["height"].bins


@each_release
@pytest.mark.parametrize("method", originals.METHODS)
def test_a_learner_goes_on_as_if_it_had_never_stopped(folder, method):
    path = folder / f"learner-{method}.json"
    loaded, unbroken = ss.OnlineLearner.load(path), originals.learner(method)
    loaded.save("again.json")
    assert json.loads(Path("again.json").read_text()) == json.loads(path.read_text())
    assert loaded.n_rows == len(originals.ROWS)
    for learner in (loaded, unbroken):
        learner.update(originals.ROWS[::-1])
    for name in loaded.network:  # the logistic node's optimiser stops a little short
        np.testing.assert_allclose(
            loaded.network[name].table, unbroken.network[name].table, atol=1e-6
        )


def entries(path):
    """Each line of a pinned interface by its name, as positional arguments and the other words."""
    found = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("sepset "):
            _, name, *words = line.split()
            found[f"sepset {name}"] = [], {word for each in words for word in each.split("/")}
        else:
            name, _, arguments = line.removesuffix(")").partition("(")
            positional, _, named = arguments.partition("*")
            found[name] = re.findall(r"(\w+)(=[^,]*)?", positional), {*named.split(", ")} - {""}
    return found


@each_release
def test_no_name_argument_or_default_of_a_release_is_lost(folder):
    now = entries(Path(__file__).parents[1] / "product" / "interface.txt")
    for name, (positional, named) in entries(folder / "interface.txt").items():
        own, added = now[name][0][: len(positional)], now[name][0][len(positional) :]
        kept = [(new[0], old[1] and new[1]) for old, new in zip(positional, own, strict=True)]
        assert (kept, named - now[name][1]) == (positional, set()), name
        assert all(default for _, default in added), name
