from pathlib import Path

import oracle
import pytest

import sepset as ss

HEAD = """
variable A { type discrete [ 2 ] { a0, a1 }; }
variable B { type discrete [ 3 ] { b0, b1, b2 }; }
probability ( A ) { table 0.9, 0.1; }
"""


def parse(text):
    Path("net.bif").write_text(text)
    return ss.read("net.bif")


@pytest.mark.parametrize("name", ["net.bif", "net.BIF.gz"])
def test_random_networks_come_back_to_the_bit(name):
    for seed in range(30):
        net = oracle.random_network(seed)
        ss.write(net, name)
        assert (ss.read(name), ss.read(name).names) == (net, net.names)


@pytest.mark.parametrize(
    "block",
    [
        "probability ( B | A ) { (a1) 0.1, 0.2, 0.7; (a0) 0.5, 0.3, 0.2; }",
        'probability ( "B" "A" ) { table 0.5 0.1 /* b1 */ 0.3 0.2 // b2\n 2e-1 .7; }',
        'probability(B|A){ property "a; b"; ("a1") 0.1 0.2 0.7; default 0.5 0.3 0.2; }',
    ],
)
def test_ways_to_write_a_table(block):
    assert parse(HEAD + block)["B"].table.tolist() == [[0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("", "line 3: 'B' has no table"),
        ("probability (B|A) { (a0) 1,0,0; }", "line 5: .* lacks the row for A=a1"),
        ("probability (B|A) { (a0) 1,0,0;\n(a0) 1,0,0; }", "line 6: .* A=a0 twice"),
        ("probability (B|A) { (a0) 1,0,0;\n(a2) 1,0,0; }", "line 6: 'a2' is no state of 'A'"),
        ("probability (B|A) { (a0) 1,0,0; (a1) .9,0,0; }", "row for A=a1 sums to 0.9"),
        ("probability (B|A) { (a0) 1,0; }", "needs 1 parent state and 3 numbers"),
        ("probability (B|A) { table 1,0; }", "needs 6 numbers, but has 2"),
        ("probability (B|C) { table 1,0; }", "'C', never declared"),
        ("probability (B) { table 1, 0, nan; }", "expected a number or ';', but found 'nan'"),
        ("probability (A) { table 1, 0; }", "two tables"),
        ("variable C { type discrete [3] { x, y }; }", "declares 3 states but lists 2"),
    ],
)
def test_errors_give_file_line_and_cause(block, complaint):
    with pytest.raises(ss.ParseError, match=f"net.bif, .*{complaint}"):
        parse(HEAD + block)


def test_45_parents_and_a_default_row_are_refused_before_allocating():
    parents = [f"p{i}" for i in range(45)]
    text = "".join(f"variable {v} {{ type discrete[2] {{ a, b }}; }}\n" for v in [*parents, "c"])
    with pytest.raises(ss.TooLarge, match=r"line 47: .*45 parents.*7.04e\+13 entries"):
        parse(f"{text}probability ( c | {', '.join(parents)} ) {{ default 0.5, 0.5; }}")


@pytest.mark.parametrize("name", ["net.bif", "net.bif.gz"])
def test_a_file_cut_at_any_byte_is_refused(name):
    ss.write(ss.example("flu"), name)
    data = Path(name).read_bytes()
    for length in range(len(data.rstrip(b"\n"))):
        Path(name).write_bytes(data[:length])
        with pytest.raises(ss.ParseError):
            ss.read(name)


def test_odd_labels_come_back_or_are_refused_by_name():
    odd = ["(0, 5]", "very high", "é", "01", "<b>&--", "//", "default", ""]
    net = ss.Network([
        ss.Node("a | b", odd, table=[0.125] * 8),
        ss.Node("table", ["x"], ["a | b"], [[1]] * 8),
    ])  # fmt: skip
    ss.write(net, "net.bif")
    with pytest.raises(ss.InvalidModel, match='a"b'):
        ss.write(net.rename({"table": 'a"b'}), "net.bif")
    assert ss.read("net.bif") == net
    assert [path.name for path in Path().iterdir()] == ["net.bif"]


def test_missing_files_and_examples_are_named():
    with pytest.raises(FileNotFoundError, match=r"nothing\.bif"):
        ss.read("nothing.bif")
    with pytest.raises(ss.UnknownName, match="Did you mean 'burglary'"):
        ss.example("burglar")


def test_the_examples():
    sizes = {name: len(ss.example(name)) for name in ("asia", "burglary", "car", "flu", "radio")}
    assert sizes == {"asia": 8, "burglary": 5, "car": 18, "flu": 5, "radio": 5}
    assert ss.example("flu").dag.parents("Sinus") == ("Flu", "Allergy")
    assert ss.example("radio").dag.children("Earthquake") == ("Alarm", "Radio")
