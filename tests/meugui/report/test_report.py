import base64
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import engine
from engine import Diagram, Monitor, edits
from engine.model.parameters import Series
from engine.narration import registry
from engine.narration.blocks import Drawing, Table, Text
from engine.narration.sheets import Number, ResultSheet, number
from meugui.cli import main
from meugui.report.abridging import abridged
from meugui.report.appendix import appendix
from meugui.report.blocks import Definition
from meugui.report.grids import grids
from meugui.report.lengths import BRIEF, FULL
from meugui.report.pdf import pdf
from meugui.report.request import Request
from meugui.report.setting import Document, pieces
from meugui.report.strategy import strategy
from meugui.report.writing import write_report
from meugui.resources import EXAMPLES
from tests.support import examples, oracle
from tests.support.authored import Model
from tests.support.continuous import PROBLEMS
from tests.support.markov import sick_sicker

pytestmark = pytest.mark.usefixtures("qapp")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is absent")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.source = path.read_text("utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")


def pages_of(path):
    """With a line for each line of a page."""
    found = subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, check=True)
    return re.sub("[ \xa0]+", " ", re.sub("[\u200b\u2060]", "", found.stdout.decode())).split("\f")[
        :-1
    ]


def set_on_pages(blocks, path):
    path.write_bytes(pdf(Document("T", "", "", [("s", "S", list(pieces(blocks, Monitor())))])))
    return pages_of(path)


def words_of(blocks):
    said = (b.text + getattr(b, "formula", "") for b in blocks if isinstance(b, Text | Definition))
    return " ".join(said)


def studied(diagram):
    return engine.analyze(diagram, engine.solve(diagram))


@pytest.fixture
def no_analyses(monkeypatch):
    monkeypatch.setattr(registry, "ANALYSES", [])


@pytest.fixture(scope="module")
def awkward():
    diagram = examples.oil_wildcatter()
    for old, new in {
        "Oil": "価格",
        "Test": "<b>R&D",
        "Payoff": "=1+1",
        "Drill": '#panic("x") $a$ *b* @c',
    }.items():
        diagram = edits.rename(diagram, old, new)
    markup = "<script>alert(1)</script>"
    return studied(replace(diagram, title=markup, note=markup, units="<i>\x01"))


def test_the_page_is_complete_and_self_contained(tmp_path):
    write_report(
        studied(examples.oil_wildcatter()), tmp_path / "oil.html", Request(notes=["Assumed."])
    )
    page = Page(tmp_path / "oil.html")
    for phrase in (
        "Pay at most 12.5 for “Test”.",
        "Proved optimal",
        "if Result is diffuse",
        "Decision tree",
        "rescaled in proportion",
        "We now know it",
        "0.333333",
        "Assumed.",
    ):
        assert phrase in page.text
    assert page.source.count("<svg") >= 7
    assert [link[:5] for link in page.links if link[0] != "#"] == ["data:"]


def test_names_stay_text_in_the_page_and_its_drawings(awkward, tmp_path):
    write_report(awkward, tmp_path / "a.html")
    page = Page(tmp_path / "a.html")
    assert not page.tags & {"script", "b", "i"}
    assert all(name in page.text for name in ("価格", "<b>R&D", "=1+1", "<script>"))
    drawings = [base64.b64decode(page.links[-1].split(",")[1])]
    drawings += re.findall(r"<svg.*?</svg>", page.source, re.S)[:3]
    for drawing in drawings:
        assert "<b>R&D" in "".join(ElementTree.fromstring(drawing).itertext())


def test_characters_that_xml_cannot_hold_are_left_out_of_the_charts(tmp_path):
    diagram = replace(examples.oil_wildcatter(), units="k\uffff€")
    write_report(studied(diagram), tmp_path / "a.html")
    chart = re.findall(r"<svg.*?</svg>", Page(tmp_path / "a.html").source, re.S)[0]
    assert "(k€)" in "".join(ElementTree.fromstring(chart).itertext())


@needs_poppler
def test_names_stay_text_in_the_pdf(awkward, tmp_path):
    write_report(awkward, tmp_path / "a.PDF")
    text = "".join(pages_of(tmp_path / "a.PDF"))
    assert '#panic("x") $a$ *b* @c' in text
    assert all(name in text for name in ("<b>R&D", "=1+1", "<script>alert(1)</script>", "61%"))


@needs_poppler
def test_page_breaks_lose_no_row_and_repeat_the_header(tmp_path):
    blocks, names = [], iter(f"r{i}x" for i in range(1000))
    for count in [1] * 45 + [130, 15, 2, 57]:
        rows = [(next(names),) for _ in range(count)]
        blocks += [Text("Heading", "heading"), Table(ResultSheet(("Name",), rows))]
    pages = set_on_pages(blocks, tmp_path / "long.pdf")
    assert re.findall(r"r(\d+)x", "".join(pages)) == list(map(str, range(249)))
    for number_, page in enumerate(pages, 1):
        assert page.index("Name") < re.search(r"r\d+x", page).start()
        assert f"Page {number_} of {len(pages)}" in page


@needs_poppler
def test_no_number_wraps_or_touches_another_however_crowded_its_table(tmp_path):
    rng, blocks, figures = np.random.default_rng(0), [], []
    for width in (1, 4, 7, 12, 30):
        own = [f"−${rng.integers(10**12):,} ± {rng.integers(99)}" for _ in range(width)]
        row = ["W" * 40, *(Number(0, each) for each in own), "a long note " * 30]
        headers = ["Name", *["A header of several words"] * width, "Note"]
        blocks.append(Table(ResultSheet(headers, [row])))
        figures += own
    text = "".join(set_on_pages(blocks, tmp_path / "wide.pdf"))
    assert all(re.search(rf"\s{re.escape(each)}\s", text) for each in figures)


@needs_poppler
def test_a_long_name_stays_within_its_column(tmp_path):
    name = "hasSuggested(RCPWith,svm.py)" * 3 + "W" * 60
    sheet = ResultSheet([name] * 5, [[name] * 5])
    set_on_pages([Definition(name, "Chance", name), Table(sheet)], tmp_path / "a.pdf")
    page = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "a.pdf", "-"], text=True)
    boxes = np.array(re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)"', page), float)
    left, top, right = boxes[np.lexsort((boxes[:, 0], boxes[:, 1]))].T
    assert (left[1:] > right[:-1] - 1)[top[1:] == top[:-1]].all() and right.max() < 560


def test_columns_follow_their_content():
    sheet = ResultSheet(("N", "Prose", "Other"), [(number(5), "some words " * 40, "a")])
    (grid,) = grids(sheet, 660)
    assert sum(grid.widths) == pytest.approx(660) and grid.widths[1] > 550


@needs_poppler
@pytest.mark.parametrize(
    ("example", "heading"), [("drug_development", "The risk"), ("hiv_therapy", "ICER")]
)
def test_page_one_stands_alone_in_a_short_report(tmp_path, example, heading):
    diagram = engine.load(EXAMPLES / f"{example}.meu")
    inputs = [engine.Input.parameter(diagram, each.name) for each in diagram.parameters[:2]]
    study = engine.analyze(diagram, engine.solve(diagram), inputs, draws=100, time_limit=100)
    write_report(study, tmp_path / "r.pdf", Request(client="Acme"))
    first, second, *rest = pages_of(tmp_path / "r.pdf")
    for part in ("for Acme", "The question", "Recommendation", "Proved optimal", "matters most"):
        assert part in first
    assert heading in first and second.lstrip().startswith("The strategy") and len(rest) <= 8


@needs_poppler
def test_a_heading_and_its_first_words_stay_with_what_they_open(tmp_path):
    sheet = ResultSheet(("Name",), [("row",)] * 12)
    blocks = []
    for lines in range(1, 12):
        blocks += [*[Text("Filler")] * lines, Text("Heading", "heading")]
        blocks += [Text("Opening words. " * 20, "intro"), Table(sheet)]
    for page in set_on_pages(blocks, tmp_path / "a.pdf"):
        assert page.count("Heading") == page.count("Name")


@needs_poppler
def test_a_report_that_would_run_over_is_cut_and_says_so(tmp_path, no_analyses, monkeypatch):
    rng, names = np.random.default_rng(0), list("ABCD")
    coins = [engine.chance(name, ["a", "b"], [0.5, 0.5]) for name in names]
    costs = [engine.utility(f"U{i}", rng.integers(999, size=16), names) for i in range(9)]
    study, texts = studied(Diagram.of(*coins, *costs)), []
    for most in (10, 4):
        monkeypatch.setattr("meugui.report.fitting.MOST_PAGES", most)
        write_report(study, tmp_path / "r.pdf")
        texts.append(pages_of(tmp_path / "r.pdf"))
    assert len(texts[0]) > 4 >= len(texts[1])
    whole, cut = map("".join, texts)
    assert "is left out." not in whole and cut.count("is left out.") == len(costs)
    assert all(f"{each.name} Utility" in cut for each in costs)


def test_what_definitions_share_is_said_once():
    coins = [engine.chance(name, ["a", "b"], [0.25, 0.75]) for name in "ABC"]
    noisy = [engine.chance(f"Y{n}", ["a", "b"], [[0.9, 0.1], [0.2, 0.8]], n) for n in "AB"]
    copy = engine.chance("Copy", ["a", "b"], np.eye(2), "C")
    opposite = engine.chance("Opposite", ["a", "b"], 1 - np.eye(2), "C")
    blocks = list(appendix(Diagram.of(*coins, *noisy, copy, opposite), BRIEF))
    assert {each.name: each.text for each in blocks if isinstance(each, Definition)} == {
        "Each of A, B and C": "a: 0.25; b: 0.75",
        "YA": "",
        "YB": "Its table is that of YA, with B for A.",
        "Copy": "Always the same as C.",
        "Opposite": "",
    }


def test_what_is_cut_is_named():
    sheet = ResultSheet(("N",), [(str(row),) for row in range(30)])
    findings = [Table(sheet, ranked=True), Drawing(None, "", detail=True)]
    findings += [Text("Extra", "heading"), Text("About it", "intro"), Table(sheet, detail=True)]
    table, *notes = abridged(findings, BRIEF)
    assert len(table.sheet.rows) == 8
    assert words_of(notes) == (
        "Left out, ranking lower: 22 more rows. Left out for brevity: “Extra” and 1 more chart."
    )


def test_formulas_are_printed_in_place_of_the_cells_that_they_fill():
    coins = [engine.chance(f"C{i}", ["0", "1"], [0.5, 0.5]) for i in range(8)]
    names = [coin.name for coin in coins]
    filled = engine.utility("Filled", None, names, formula="C0 + C1")
    diagram = engine.recalculate(
        Diagram.of(*coins, filled, engine.utility("U", np.arange(256), names))
    )
    for room, sizes in ((BRIEF, []), (FULL, [256])):
        blocks = list(appendix(diagram, room))
        assert [len(b.sheet.rows) for b in blocks if isinstance(b, Table)] == sizes
        assert "C0 + C1" in words_of(blocks) and "0: 0.5; 1: 0.5" in words_of(blocks)
        assert ("Its table of 256 cells is left out." in words_of(blocks)) == (room is BRIEF)


def test_rows_that_are_alike_are_merged():
    parents = [engine.chance(name, ["a", "b", "c", "d"], [0.25] * 4) for name in "XY"]
    cost = engine.utility("U", [1] * 4 + [2, 2, 3, 4] * 3, ["X", "Y"])
    *_, table = appendix(Diagram.of(*parents, cost), BRIEF)
    assert [list(map(str, row)) for row in table.sheet.rows] == [
        ["a", "(any)", "1"],
        ["b, c or d", "a or b", "2"],
        ["b, c or d", "c", "3"],
        ["b, c or d", "d", "4"],
    ]


def test_sections_are_chosen_on_the_command_line(tmp_path, capsys):
    model, page = str(EXAMPLES / "umbrella.meu"), tmp_path / "r.html"
    asked = ["--sections", "risk, inputs,model", "--without", "model", "--title", "Rain?"]
    assert main(["report", model, str(page), *asked, "--author", "Ann"]) == 0
    found = Page(page)
    assert re.findall('<section id="(.*?)"', found.source) == ["risk", "about", "inputs"]
    assert all(each in found.text for each in ("Rain?", "by Ann", "left out: “Summary”"))
    assert main(["report", model, str(page), "--without", "risks"]) == 2
    assert "no section “risks”" in capsys.readouterr().err


def test_any_diagram_has_a_report(tmp_path):
    network = Diagram.of(engine.chance("X", ["a", "b"], [0.5, 0.5]))
    for diagram in (Diagram(), network, *(oracle.random_diagram(seed, 40) for seed in range(3))):
        write_report(studied(diagram), tmp_path / "r.pdf")
        assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")


def test_a_stopped_report_leaves_the_old_file(awkward, tmp_path):
    (tmp_path / "r.html").write_text("old")
    monitor = Monitor()
    monitor.stop()
    with pytest.raises(engine.Cancelled):
        write_report(awkward, tmp_path / "r.html", monitor=monitor)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_command_line_needs_no_display(tmp_path):
    model, report = tmp_path / "umbrella.meu", tmp_path / "out.pdf"
    engine.save(examples.umbrella(), model)
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    script = "from meugui.cli import main; raise SystemExit(main())"
    command = [sys.executable, "-c", script, "report", model, report]
    subprocess.run(command, env=environment, check=True)
    assert report.stat().st_size > 10_000


def test_the_inputs_of_a_model_with_every_construct(tmp_path, no_analyses):
    diagram = Diagram.of(
        engine.chance("A", ["1", "2"], [0.5, 0.5], likelihood=[0.2, 0.8]),
        engine.noisy_or("Fault", ["yes", "no"], {"A": [0.125, 0.6]}, leak=0.01),
        engine.quantity("Sales", "A * twice", "A"),
        engine.decision("Go", ["yes", "no"], "Sales"),
        engine.utility("U", None, ["Go", "Sales"], formula='(Go = "yes") * (Sales - 5)'),
        engine.utility("Repair", [-3, 0], "Fault", weight="base / 4"),
        parameters=(engine.Parameter("base", 2), engine.Parameter("twice", formula="2 * base")),
        series=(Series("life", (1, 2), (0.25, 0.375)),),
    )
    write_report(studied(engine.recalculate(diagram)), tmp_path / "a.html")
    text = Page(tmp_path / "a.html").text
    for phrase in (
        "there is uncertain evidence on A",
        "if Sales is",
        "twice42 * base",
        "Calculation. A * twice",
        "A = 10.1250.875",
        "the weight base / 4 = 0.5",
        "0.375",
    ):
        assert phrase in text


@pytest.mark.parametrize("seed", range(2))
def test_a_report_prints_every_formula_of_a_model_with_calculations(no_analyses, tmp_path, seed):
    diagram = edits.add_nodes(Model(seed).diagram, engine.quantity("Twice", "2 * double"))
    write_report(engine.analyze(diagram, engine.solve(diagram)), tmp_path / "r.html")
    text = Page(tmp_path / "r.html").text
    assert all(node.formula in text for node in diagram)


def test_conditions_and_the_plan_are_printed(no_analyses):
    tests = examples.many_tests(2)
    harm = engine.utility("Harm", [-0.125, -0.25], ["Result1"], when='Test1 = "yes"')
    diagram = edits.add_nodes(tests, harm)
    blocks = list(appendix(diagram, FULL))
    texts = words_of(blocks)
    assert "Happens only if Test1" in texts and "Counts only if Test1" in texts
    assert "left out." not in texts.partition("Nodes")[2] and "Left out" not in texts
    assert "Value, by Result1. negative: −0.125; positive: −0.25 " in texts + " "
    study = engine.analyze(diagram, engine.solve(diagram), inputs=[])
    page = [block for block in strategy(study, BRIEF) if isinstance(block, Table)]
    assert page[0].sheet.rows[0][0] == "if Symptom is absent"


def test_the_inputs_give_the_model_as_drawn():
    blocks = list(appendix(sick_sicker(), BRIEF))
    for phrase in ("periods are 0 to 75, of 1 year each", "rate of 3% per year", "first period:"):
        assert phrase in words_of(blocks)
    rows = [row for each in blocks if isinstance(each, Table) for row in each.sheet.rows]
    assert any(str(row[-1]).startswith("rate_to_prob(") for row in rows)
    text = words_of(appendix(PROBLEMS["newsvendor"]()[0], BRIEF))
    assert "normal(120, 10)" in text and "An amount from 0 to 300." in text


def test_every_line_of_a_step_is_indented():
    (grid,) = grids(ResultSheet(("Step",), [("\N{NO-BREAK SPACE}" * 8 + "Drill",)]), 660)
    assert (grid.rows[0].cells, grid.rows[0].indent) == (["Drill"], 24)


def test_a_minus_stays_with_its_currency_sign():
    (words,) = pieces([Text("−$5 or −5")], Monitor())
    assert words.text == "−\N{WORD JOINER}$5 or −5"
