import gzip
import json
import re
from pathlib import Path

import numpy as np
import oracle
import pytest
from samples import BITS, ROOT, many_causes

import sepset as ss

NAMED = ["json", "bif", "xmlbif", "net", "xdsl", "dne", "dsc"]
EVERY = [*NAMED, "uai"]
ODD = ["(0, 5]", "very high", "é", "01", 'a"b', "<b>&--", "a\\b"]
ODD += [" padded", "two\nlines", "", "%", "//", "default", "node", "\0", "\ud800"]

pytestmark = pytest.mark.filterwarnings("ignore:UAI has no names")


def rewrite(path, data):
    path.unlink()  # ext4 waits for the disk when a file is written over
    path.write_bytes(data)


def round_trip(net, suffix, **options):
    ss.write(net, f"net.{suffix}", **options)
    return ss.read(f"net.{suffix}")


def same_by_position(a, b):
    names = dict(zip(a, b, strict=True))
    return all(
        b[names[name]].parents == tuple(map(names.get, node.parents))
        and np.array_equal(b[names[name]].table, node.table)
        for name, node in a.items()
    )


def version_1_network():
    graded = ss.NoisyMax(
        {('a "cause"', "é"): [0.7, 0.2, 0.1]}, [0, 0.1, 0.9], order=["none", "mild", "bad"]
    )
    return ss.Network(
        [
            ss.Node(
                'a "cause"',
                ["é", "01", ""],
                table=[0.1, 0.2, 0.7],
                title="A cause",
                position=(1.5, -2),
            ),
            ss.Node("graded", ["bad", "mild", "none"], table=graded),
            ss.Node("either", BITS, table=ss.NoisyOr({("graded", "bad"): 0.9}, on=1, leak=0.01)),
            ss.Node("sign", BITS, table=ss.Logistic({("either", 1): 1 / 3}, on=0, bias=-1)),
            ss.Node("plain", ["x", "y"], ["sign"], [[0.9, 0.1], [1 / 3, 2 / 3]]),
        ],
        {"name": "every feature", "learned": {"method": "by a model", "rows": 0}},
    )


@pytest.mark.parametrize("suffix", EVERY)
def test_random_networks_come_back_to_the_bit(suffix):
    for seed in range(40):
        net = oracle.random_network(seed)
        back = round_trip(net, suffix + ".gz" * (seed % 2))
        assert same_by_position(net, back) if suffix == "uai" else back == net


@pytest.mark.parametrize("suffix", EVERY)
def test_a_number_is_the_double_nearest_its_text(suffix):
    [node] = round_trip(ss.Network([ss.Node("a", ["x", "y"], table=[0.9, 0.1])]), suffix).values()
    assert node.table[0] == 0.9
    assert "0.9" in re.split(r"[^\d.]+", Path(f"net.{suffix}").read_text())


@pytest.mark.parametrize("suffix", NAMED)
@pytest.mark.parametrize("label", ODD, ids=ascii)
def test_an_odd_label_comes_back_or_is_refused_by_name(suffix, label):
    for name, state in [("a", label)] + [(label, "s")] * bool(label):
        net = ss.Network([
            ss.Node(name, [state, "t"], table=[0.3, 0.7]),
            ss.Node("child", ["u", "v"], [name], [[0.1, 0.9], [0.6, 0.4]]),
        ])  # fmt: skip
        try:
            assert round_trip(net, suffix) == net
        except ss.InvalidModel as error:
            refusal = str(error)
        else:
            continue
        assert suffix != "json"
        assert f"cannot hold {label!r}" in refusal
        with pytest.warns(ss.SepsetWarning, match="Renamed 1 label"):
            assert same_by_position(net, round_trip(net, suffix, rename=True))


def test_renaming_keeps_labels_apart():
    net = ss.Network(
        [ss.Node("a b", ["<5", "≥5", "5", "x_5", "-5", "(5)"], table=np.full(6, 1 / 6))]
    )
    with pytest.warns(ss.SepsetWarning):
        back = round_trip(net, "xdsl", rename=True)
    assert back["a_b"].states == ("lt_5", "≥5", "x_5_2", "x_5", "m5", "x_5_3")


@pytest.mark.parametrize("suffix", NAMED)
def test_titles_and_positions_survive(suffix):
    node = ss.Node("a", ["x", "y"], table=[0.5, 0.5], title="Is it <5 & é?", position=(120, 45))
    back = round_trip(ss.Network([node], {"name": "My net"}).rename({"a": "b"}), suffix)
    assert (back["b"].title, back["b"].position, back.metadata["name"]) == (
        node.title,
        (120, 45),
        "My net",
    )


@pytest.mark.filterwarnings("ignore:Renamed")
def test_a_wide_noisy_node_stays_compact_in_json_and_xdsl():
    net = many_causes(100)
    assert round_trip(net, "json") == net
    found = ss.query(round_trip(net, "xdsl", rename=True), "effect").probabilities[0]
    assert found == pytest.approx(1 - 0.95**100)
    with pytest.raises(ss.TooLarge, match="'effect'"):
        ss.write(net, "net.bif")


def test_a_file_of_version_1_opens_whole():
    net, expected = ss.read(ROOT / "tests" / "formats" / "version-1.json"), version_1_network()
    assert (net, net.names, net.metadata) == (expected, expected.names, expected.metadata)
    assert (net['a "cause"'].title, net['a "cause"'].position) == ("A cause", (1.5, -2))


def test_a_newer_version_is_refused():
    Path("net.json").write_text(json.dumps({"format": "sepset", "version": 3, "other": []}))
    with pytest.raises(ss.ParseError, match=r"version 3.*Upgrade"):
        ss.read("net.json")


@pytest.mark.filterwarnings("ignore::sepset.SepsetWarning")
@pytest.mark.parametrize("suffix", EVERY)
def test_a_file_cut_at_any_byte_is_refused(suffix):
    net = ss.example("flu")
    ss.write(net, path := Path(f"net.{suffix}"))
    data = path.read_bytes().rstrip(b";\n")
    # UAI has no closing mark, so it cannot tell a last number that lost a digit from a rounded one.
    for length in range(len(data) - 2 * (suffix == "uai")):
        rewrite(path, data[:length])
        with pytest.raises(ss.ParseError):
            ss.read(path)


@pytest.mark.filterwarnings("ignore::sepset.SepsetWarning")
@pytest.mark.parametrize("metadata", [{}, {"name": 'A "new" one', "description": "To\ndo"}])
@pytest.mark.parametrize("suffix", EVERY)
def test_an_empty_network_comes_back_only_from_its_whole_file(suffix, metadata):
    assert round_trip(ss.Network([], metadata), suffix) == ss.Network([])
    data = (path := Path(f"net.{suffix}")).read_bytes().rstrip()
    for cut_or_foreign in [*(data[:n] for n in range(len(data))), b"<BIF><NETWORK/></BIF>"]:
        rewrite(path, cut_or_foreign)
        with pytest.raises(ss.ParseError):
            ss.read(path)


@pytest.mark.filterwarnings("ignore::sepset.SepsetWarning")
@pytest.mark.parametrize("suffix", EVERY)
def test_a_mutated_file_gives_a_network_or_a_sepset_error(suffix):
    rng, path, outcomes = np.random.default_rng(0), Path(f"net.{suffix}"), set()
    ss.write(version_1_network(), path, rename=True)
    pieces = re.findall(rb"\w+|\W", path.read_bytes())
    spare = [*pieces, b"1e999", b"-1", b"9" * 30, b"\xff", b"null", b"[]", b"{}", b"/*"]
    for _ in range(600):
        mutant = list(pieces)
        for place in rng.integers(len(pieces) - 9, size=rng.integers(1, 3)):
            mutant[place : place + rng.integers(4)] = [
                spare[rng.integers(len(spare))]
            ] * rng.integers(2)
        rewrite(path, b"".join(mutant))
        try:
            outcomes.add(type(ss.read(path)))
        except ss.SepsetError:
            outcomes.add(ss.SepsetError)
    assert outcomes == {ss.Network, ss.SepsetError}


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.xml", '<!DOCTYPE BIF [<!ENTITY a "aaaa">]><BIF>&a;</BIF>', "entities"),
        ("a.xdsl", "<smile>" * 5000, "nested more than 100"),
        ("a.net", "net { a = " + "(" * 5000, "nested more than 100"),
        ("a.dne", "bnet a {" + "visual v {" * 5000, "nested more than 100"),
        ("a.json", "[" * 200_000, "nested too deeply"),
        ("a.bif", "/* " * 100_000, "never closed"),
        ("a.uai", "BAYES 1 999999999 1 1 0 2 0 1", "limit is"),
    ],
    ids=lambda value: value[:8],
)
def test_hostile_files_are_refused(name, text, complaint):
    Path(name).write_text(text)
    with pytest.raises(ss.SepsetError, match=f"{name}.*{complaint}"):
        ss.read(name)


def test_the_limit_on_size_counts_decompressed_bytes_and_guards_writing(monkeypatch):
    ss.write(ss.example("flu"), "old.json")
    Path("a.bif.gz").write_bytes(gzip.compress(b" " * 50_000))
    car = ss.example("car")
    monkeypatch.setattr("sepset.formats.network_files.MAX_FILE_BYTES", 2000)
    with pytest.raises(ss.TooLarge, match="at most 2 kB"):
        ss.read("a.bif.gz")
    with pytest.raises(ss.TooLarge):
        ss.write(car, "old.json")
    assert len(ss.read("old.json")) == 5


# In each, B has the parents (Z, A), and P(B = first state) is 0.9, 0.7, 0.4, 0.2 with A fastest.
DIALECTS = {
    "old.xml": """<?XML VERSION="1.0"?><bif xmlns="urn:x"><network>
        <variable><name> Z </name><value>0</value><value>1</value></variable>
        <variable><name>A</name><value>0</value><value>1</value></variable>
        <variable><name>B</name><value>0</value><value>1</value></variable>
        <probability><for>Z</for><table>.5 .5</table></probability>
        <probability><for>A</for><default><table>.5 .5</table></default></probability>
        <probability><for>B</for><given>Z</given><given>A</given>
        <table>.9 .7 .4 <!-- note --> .2 .1 .3 .6 .8</table></probability></network></bif>""",
    "class.net": """class C { inputs = (); discrete node Z { states = (x y); }
        node A { subtype = number; states = ("" ""); state_values = (3 4); }
        node B { states = ("a" "b"); } potential (Z |) { data = (1 1); } % weights
        potential (A) { data = (5 5); experience = 3; }
        potential (B | Z A) { data = (((90 10) (70 30)) ((40 60) (20 80))); } }""",
    "old.dne": """bnet N {\rdefine node Two { numstates = 2; };\rnode Z : Two { probs = (0.5); };
        node K { kind = CONSTANT; discrete = FALSE; };
        node A { discrete = FALSE; levels = (0, 5, INFINITY); probs = (.5, .5); };
        node B { states = (a, b); parents = (Z, A);
        probs = (((.9), (.7)), ((.4), (.2))); evidence = a; };};""",
    "any.dsc": """belief network "n" node Z { type : discrete [ 2 ] = { "1", "0" }; }
        node A { type : discrete[2] = {"x", "y"}; } node B { type : discrete[2] = {"a", "b"}; }
        probability ( Z ) { 0.5, 0.5; } probability ( A ) { default : 0.5, 0.5; }
        probability ( B | Z, A ) { (1, 0) : .4, .6; (0, 0) : .9, .1;
        (1, 1) : .2, .8; (0, 1) : .7, .3; }""",
    "child first.uai": "MARKOV 3 2 2 2 3  3 2 0 1  1 0  1 1 # note\n"
    "8 .9 .7 .4 .2 .1 .3 .6 .8 2 .5 .5 2 .5 .5 0",
}


@pytest.mark.filterwarnings("ignore:class.net.*experience counts")
@pytest.mark.parametrize("name", DIALECTS)
def test_dialects_and_the_order_of_parents(name):
    Path(name).write_text(DIALECTS[name])
    table = list(ss.read(name).values())[2].table
    np.testing.assert_allclose(table[..., 0], [[0.9, 0.7], [0.4, 0.2]])


def test_convert_and_evidence_files(sepset):
    assert sepset("convert burglary net.uai").err.startswith("warning: UAI has no names")
    ss.write_evidence(ss.example("burglary"), {"JohnCalls": "yes", "MaryCalls": "yes"}, "net.evid")
    assert "0.2842" in sepset("query net.uai 0 --given net.evid").out
    assert "cannot hold '0'" in sepset("convert net.uai net.xdsl").err
    assert sepset("convert net.uai net.xdsl --rename").status == 0
    Path("bad.evid").write_text("1 0 7")
    assert "no variable 0 with a state 7" in sepset("query net.uai -g bad.evid").err


NET_HEAD = "node A { states = (x y); } node B { states = (a b c); } potential (A) { data = (1 1); }"
DNE_HEAD = "bnet N { node A { states = (x, y); probs = (.5, .5); }; node B { states = (a, b);"


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("a.net", NET_HEAD + "potential (B | A) { data = ((.1 .5) (.2 .3) (.7 .2)); }", "needs 3"),
        ("a.net", NET_HEAD + "potential (B) { experience = 1 data = (1 2 3); }", "expected ';'"),
        ("a.dne", DNE_HEAD + "parents = (A); probs = ((.3, .7)); }; };", "2 rows of 2"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-2"?><BIF>ó</BIF>', "ISO-8859-2"),
    ],
)
def test_what_could_be_misread_is_refused(name, text, complaint):
    Path(name).write_text(text, encoding="utf-8")
    with pytest.raises(ss.ParseError, match=complaint):
        ss.read(name)


def test_boolean_nodes_and_unknown_escapes_in_net():
    nodes = r'node A { subtype = boolean; states = ("" ""); } node B { states = ("a\b" "c"); }'
    Path("a.net").write_text(nodes + "potential (A) {data = (1 1);} potential (B) {data = (1 1);}")
    assert [node.states for node in ss.read("a.net").values()] == [("false", "true"), ("a\\b", "c")]
