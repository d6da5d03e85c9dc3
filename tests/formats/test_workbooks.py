"""A network as a workbook, and what people do to one before it comes back."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import oracle
import polars as pl
import pytest
import xlsxwriter
from samples import BITS, birds, coin, many_causes

import sepset as ss
from sepset.formats import network_files
from sepset.formats.workbook import writing

BURGLARY = ss.example("burglary")
ODD = [
    "=1+1",
    "@x",
    "01",
    "1",
    "1.0",
    "TRUE",
    "true",
    " pad ",
    "pad",
    "two\nlines",
    "",
    "\0",
    "\ud800",
]
ODD += ["sum", "Index", "sepset", "history", "<r>b</r>", "_x0041_", "a/b", "a:b", "it's", "'q'"]
ODD += ["NULL", "nan", "#N/A", "http://a.invalid", "😀" * 40, "x" * 40, "x" * 41, "y" * 40_000]


def every_feature():
    bins = ss.Bins([1 / 3, 18], [0, 7, 40], bounds=(-1, 120))
    notes = {"title": "=Âge", "description": " One\r\ntwo\t\0 ", "position": (1.5, -2)}
    graded = ss.NoisyMax({("either", "1"): [0.7, 0.2, 0.1]}, [0, 0.1, 0.9], order=[*"cba"])
    nodes = [
        ss.Node("age", bins.labels, table=[0.1 + 0.2, 1e-300, 0.7], bins=bins, **notes),
        ss.Node("either", BITS, table=ss.NoisyOr({("age", bins.labels[1]): 0.0}, on=1, leak=0.01)),
        ss.Node("graded", [*"abc"], table=graded, title=""),
        ss.Node("sign", BITS, table=ss.Logistic({("either", 1): 1 / 3}, on=0, bias=-1)),
    ]
    return ss.Network(nodes, {"name": "every feature", "state_values": {"sign": {"0": -1, "1": 1}}})


def as_json(net):
    ss.write(net, "net.json")
    return json.loads(Path("net.json").read_bytes())


def edited(change, net=BURGLARY):
    """Return the network as it comes back after `change` has had its workbook."""
    ss.write(net, "net.xlsx")
    change(book := openpyxl.load_workbook("net.xlsx"))
    book.save("net.xlsx")
    return ss.read("net.xlsx")


def typed(sheet, **cells):
    def change(book):
        for cell, value in cells.items():
            book[sheet][cell] = value

    return change


def refill(sheet, rows, top=1, left=1):
    sheet.delete_rows(1, sheet.max_row)
    for row, values in enumerate(rows, top):
        for column, value in enumerate(values, left):
            sheet.cell(row, column, value)


@pytest.mark.parametrize("name", ["net.xlsx", "net.XLSX.gz"])
def test_everything_comes_back(name):
    for net in (every_feature(), many_causes(40), ss.Network([])):
        ss.write(net, name)
        first = Path(name).read_bytes()
        assert as_json(ss.read(name)) == as_json(net)
        ss.write(net, name)
        assert Path(name).read_bytes() == first


def test_any_label_comes_back_and_none_is_a_formula():
    rng = np.random.default_rng(0)
    nodes = [ss.Node("root", ODD, table=rng.dirichlet(np.ones(len(ODD))))]
    for name in filter(str.strip, ODD):
        table = rng.dirichlet(np.ones(3), len(ODD))
        nodes.append(ss.Node(name, ["root", "sum", "=A1"], ["root"], table, title=name))
    ss.write(net := ss.Network(nodes), "odd.xlsx")
    assert as_json(ss.read("odd.xlsx")) == as_json(net)
    book = openpyxl.load_workbook("odd.xlsx")
    assert all(len(name.encode("utf-16le")) <= 62 for name in book.sheetnames)
    formulas = [c.value for s in book for row in s for c in row if c.data_type == "f"]
    assert formulas
    assert all(formula.startswith("=SUM(") for formula in formulas)


@pytest.mark.parametrize("seed", range(8))
def test_the_numbers_come_from_sheets_in_any_arrangement(seed):
    net, rng = oracle.random_network(seed), np.random.default_rng(seed)
    blank = net
    for name, node in net.items():
        blank = blank.with_table(name, np.full(node.table.shape, 1 / len(node.states)))

    def fill_in(book):
        for name, node in net.items():
            frame = node.to_frame().sample(fraction=1, shuffle=True, seed=seed)
            frame = frame.with_columns(remark=pl.lit("checked"), year=2020)
            frame = frame[rng.permutation(frame.columns).tolist()]
            first, *rest = frame.rows()
            rows = [["Ann's numbers"], [], frame.columns, first, [], *rest, [], ["See the paper."]]
            refill(book[name], rows, top=2, left=3)
            book.move_sheet(name, int(rng.integers(-3, 1)))
        book.create_sheet("Notes", 0).append(["yes", "no", 3])

    for name, node in edited(fill_in, blank).items():
        np.testing.assert_allclose(node.table, net[name].table, rtol=1e-14)


def test_a_program_that_keeps_15_digits_changes_nothing():
    def rounded(book):
        for cell in (cell for sheet in book for row in sheet for cell in row):
            if isinstance(cell.value, float):
                cell.value = float(f"{cell.value:.15g}")

    for net in (oracle.random_network(3), every_feature()):
        assert as_json(edited(rounded, net)) == as_json(net)


def test_the_sheets_are_laid_out_to_be_filled_in():
    ss.write(BURGLARY, "net.xlsx")
    book = openpyxl.load_workbook("net.xlsx", data_only=True)
    assert [s.title for s in book if s.sheet_state == "visible"] == ["Index", *BURGLARY]
    sheet = book["Alarm"]
    assert [cell.value for cell in sheet[1][:5]] == ["Burglary", "Earthquake", "yes", "no", "sum"]
    assert [cell.value for cell in sheet[2][:5]] == ["yes", "yes", 0.95, 0.05, 1]
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("C2", "A1:E5")
    assert book["Index"]["A4"].hyperlink.location == "Alarm!A1"


@pytest.mark.parametrize(
    ("yes", "no", "expected"),
    [
        (0.125, 0.875, 0.125),
        ("12.5 %", "87,5\u00a0%", 0.125),
        ("0,7%", "%99,3", 0.007),
        ("0,125", " .875 ", 0.125),
        ("1,25E-1", 0.875, 0.125),
        (1, None, 1),
        (" ", "100%", 0),
        (-1e-17, 1, 0),
    ],
)
def test_numbers_as_people_type_them(yes, no, expected):
    found = edited(typed("JohnCalls", B3=yes, C3=no))
    assert found == BURGLARY.with_rows("JohnCalls", {"no": [expected, 1 - expected]})


def test_a_formula_gives_its_computed_value():
    ss.write(BURGLARY, "net.xlsx")
    with xlsxwriter.Workbook("saved.xlsx") as book:
        for old in openpyxl.load_workbook("net.xlsx", data_only=True):
            sheet = book.add_worksheet(old.title)
            for row, values in enumerate(old.values):
                sheet.write_row(row, 0, values)
        sheet = book.get_worksheet_by_name("JohnCalls")
        sheet.write("B2", 0.75, book.add_format({"num_format": "0%"}))
        sheet.write_formula("C2", "=1-B2", None, 0.25)
        sheet.set_row(1, options={"hidden": True})  # as a filter does
    assert ss.read("saved.xlsx") == BURGLARY.with_rows("JohnCalls", {"yes": [0.75, 0.25]})


def test_labels_match_as_everywhere_and_totals_are_passed_over():
    net = ss.Network([coin("a"), ss.Node("b", [True, False], ["a"], [[0.2, 0.8], [0.6, 0.4]])])
    assert edited(typed("b", A1="A ", B1=True, C1="FALSE", A2=0, A3=1.0, B5=0.8), net) == net


def test_compact_forms_are_edited_by_their_parameters():
    def change(book):
        typed("either", C2="5%", C3=0.5)(book)
        typed("graded", C3=0.5, D3=0.5, E3=None)(book)
        typed("sign", C2="−2,5")(book)

    net = every_feature()
    expected = net.with_rows("either", {"leak": 0.05, ("age", net["age"].states[0]): 0.5})
    expected = expected.with_rows("graded", {("either", 0): [0.5, 0.5, 0]})
    assert edited(change, net) == expected.with_rows("sign", {"bias": -2.5})
    with pytest.raises(ss.ParseError, match=r"'sign', cell C2: .* decimals or thousands"):
        edited(typed("sign", C2="1,500"), net)
    with pytest.raises(ss.ParseError, match="'either', cell C3: a number is missing"):
        edited(typed("either", C3=None), net)
    with pytest.raises(ss.ParseError, match="cell A3: the row for cause=bias, state=0 is not one"):
        edited(typed("sign", A3="bias"), net)


def test_continuous_nodes_have_sheets_too():
    normals = {"0": ss.Normal(1, 2), "1": ss.Normal(3, 4)}
    buys = ss.Node("buys", BITS, table=ss.Softmax({"0": (5, {"bias": -1})}))
    net = ss.Network([coin("a"), ss.GaussianNode("bias", ["a"], normals), buys])
    assert as_json(edited(lambda book: None, net)) == as_json(net)
    assert edited(typed("bias", B3="-7,5"), net)["bias"].local["1"] == ss.Normal(-7.5, 4)
    assert edited(typed("buys", C3=2), net)["buys"].local == ss.Softmax({"0": (5, {"bias": 2})})
    with pytest.raises(ss.ParseError, match=r"'bias', cell C2: .* an sd from 0 up"):
        edited(typed("bias", B2=0, C2=-1, B3=9), net)


def test_the_index_gives_titles_and_descriptions():
    found = edited(typed("Index", B2=None, B3="Either", C3="Asked\ntwice"), net := every_feature())
    assert (found["age"].title, found["age"].description) == (None, net["age"].description)
    assert (found["either"].title, found["either"].description) == ("Either", "Asked\ntwice")
    assert as_json(edited(lambda book: book.remove(book["Index"]), net)) == as_json(net)


def test_renamed_and_copied_sheets():
    def swap(book):
        john, mary = book["JohnCalls"], book["MaryCalls"]
        john.title, mary.title, john.title = "other", "JohnCalls", "MaryCalls"
        book["Alarm"].title = "Done"

    def copy_twice(book):
        book.copy_worksheet(book["Alarm"])
        book["Alarm"].title = "Old"

    assert edited(swap) == BURGLARY
    with pytest.warns(ss.SepsetWarning, match="passed over .* 'Alarm Copy'"):
        assert edited(lambda book: book.copy_worksheet(book["Alarm"])) == BURGLARY
    with pytest.raises(ss.ParseError, match="Give that name to one of 'Old', 'Alarm Copy'"):
        edited(copy_twice)


def test_a_row_that_nearly_sums_to_one_is_scaled_with_a_warning():
    with pytest.warns(ss.SepsetWarning, match="'Burglary', cells A2:B2: the row sums to 0.99"):
        found = edited(typed("Burglary", A2=0.33, B2=0.66))
    assert found["Burglary"].table.tolist() == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (typed("Alarm", C3=0.5), "'Alarm', cells C3:D3: the row sums to 0.56, not 1"),
        (typed("Alarm", D3=None), "'Alarm', cell D3: a number is missing"),
        (typed("Alarm", D3="=1-C3"), "cell D3: .* never computed"),
        (typed("Alarm", D3="#DIV/0!"), "cell D3: .* has failed"),
        (typed("Alarm", C3=94, D3=6), "cell C3: 94 is no probability.* write 94%"),
        (typed("Alarm", C3=-0.1, D3=1.1), "cell C3: -0.1 is no probability"),
        (typed("Alarm", C3="about 0.9"), "cell C3: 'about 0.9' is no number"),
        (typed("Alarm", C3=True, D3=False), "cell C3: 'true' is no number"),
        (typed("Alarm", B3="noo"), "cell B3: 'noo' is no label under 'Earthquake'. Did you mean"),
        (typed("Alarm", A3=None), "cell A3: this row needs its label under 'Burglary'"),
        (typed("Alarm", A3=None, B3=None), "cell A3: this row needs its label"),
        (typed("Alarm", B3="yes"), "cell A3: .*Burglary=yes, Earthquake=yes is also in row 2"),
        (typed("Alarm", A6="maybe", B6="no", C6=1), "cell A6: 'maybe' is no label"),
        (typed("Alarm", D1="never"), "cell D1: the headings in this row lack 'no'"),
        (typed("Alarm", K1="yes"), "cell K1: the heading 'yes' is also in C1"),
        (typed("Burglary", A2=None, B2=None), "'Burglary', cell A2: a number is missing"),
        (typed("Burglary", A4=0.5, B4=0.5), "'Burglary', cell A4: the row is also in row 2"),
        (lambda book: book["Alarm"].delete_rows(3), "lacks the row for .*yes, Earthquake=no"),
        (lambda book: refill(book["Alarm"], []), "'Alarm', cell A1: the headings"),
        (lambda book: refill(book["Burglary"], [["no", "yes"], [1, "?"]], 4, 27), "cell AB5"),
        (lambda book: book.remove(book["Alarm"]), "lacks the sheet 'Alarm'"),
        (lambda book: book.remove(book["sepset"]), "lacks the hidden sheet"),
        (typed("sepset", B2="|{|"), "the hidden sheet 'sepset'"),
    ],
)  # fmt: skip
def test_what_is_unclear_is_refused_by_its_cell(change, complaint):
    with pytest.raises(ss.ParseError, match=complaint):
        edited(change)


def test_every_faulty_sheet_is_named_at_once():
    with pytest.raises(ss.ParseError, match=r"'Alarm', cell C2.*\n.*'MaryCalls', cell B2"):
        edited(lambda book: [typed("Alarm", C2="?")(book), typed("MaryCalls", B2="?")(book)])


def test_cases_and_networks_are_told_apart():
    for name in ("cases.xlsx", "cases.csv"):
        ss.sample(BURGLARY, 5, seed=1, output=name)
        with pytest.raises(ss.ParseError, match=r"table of cases.*learn makes a network"):
            ss.read(name)
    ss.write(BURGLARY, "net.xlsx")
    with pytest.raises(ss.DataError, match="holds a network, not a table of cases"):
        ss.learn("net.xlsx")
    assert ss.read_table("net.xlsx", sheet="Index").to_frame()["variable"][0] == "Burglary"


def test_damaged_and_oversized_files_are_refused(monkeypatch):
    ss.write(BURGLARY, "net.xlsx")
    whole = Path("net.xlsx").read_bytes()
    for content in (b"", b"a,b\n1,2\n", whole[: len(whole) // 2]):
        Path("bad.xlsx").write_bytes(content)
        with pytest.raises(ss.ParseError, match="cannot be read as a workbook"):
            ss.read("bad.xlsx")
    with pytest.raises(ss.TooLarge, match="Delete the stray cells"):
        edited(typed("Alarm", XFD1000000="here"))
    Path("net.xlsx").write_bytes(whole)
    monkeypatch.setattr(writing, "MOST_CELLS", 20)
    with pytest.raises(ss.TooLarge, match="The table of 'Alarm'"):
        ss.write(BURGLARY, "net.xlsx")
    assert Path("net.xlsx").read_bytes() == whole
    with zipfile.ZipFile("net.xlsx") as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    monkeypatch.setattr(network_files, "MAX_FILE_BYTES", unpacked - 1)
    with pytest.raises(ss.TooLarge, match="unpacked"):
        ss.read("net.xlsx")


def test_convert_goes_both_ways(sepset):
    assert sepset("convert asia asia.xlsx").status == 0
    assert sepset("convert asia.xlsx asia.bif").status == 0
    assert ss.read("asia.bif") == ss.example("asia")


def test_an_additive_node_is_edited_term_by_term():
    found = edited(typed("mass", C3=250, C4="47,5", C6=0), birds())
    weights = {"flipper": 47.5, ("species", "gentoo"): 250}
    assert found["mass"].local == ss.Normal(-5000, 250, weights)
    assert found["krill"] == birds()["krill"]
    with pytest.raises(ss.ParseError, match=r"'mass', cell C3: .* an sd from 0 up"):
        edited(typed("mass", C3=-1), birds())
