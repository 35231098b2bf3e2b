import datetime
import shutil
import subprocess
import zipfile
from dataclasses import replace

import openpyxl
import pytest

import engine
from engine import Correlation, Diagram, FormatError, Monitor, Parameter, Series, TooLarge
from engine.narration import registry
from engine.narration.blocks import Text
from meugui.cli import main
from meugui.report import workbook
from meugui.report.workbook import book as writing
from meugui.report.workbook import reading
from meugui.report.workbook.book import Records, Sheet, sheet_name
from tests.support.markov import maintenance

HEADER = "Parameter", "Value", "Low", "High", "Distribution"
MODEL = engine.recalculate(
    Diagram.of(
        engine.chance("=1+1", ["@yes", "-no"], [0.1 + 0.2, 0.7]),
        engine.decision("Go", ["yes", "no"]),
        engine.utility("Gain", None, ["Go"], formula='(Go = "yes") * (twice + lookup(life, 1))'),
        parameters=(
            Parameter("price", 0.1 + 0.2, 0.1, "2 * price", note="=HYPERLINK(1) _x0041_\n\x01two"),
            Parameter("share", 1 / 3, group="<r><oops</r>"),
            Parameter("twice", formula="2 * price"),
        ),
        series=(Series("life", (1, 2, 7 / 3), (0.25, 1 / 7, 3), "A note"),),
        units="$",
    )
)


def studied(diagram):
    return engine.analyze(diagram, engine.solve(diagram), inputs=[])


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("book") / "model.xlsx"
    workbook.save(studied(MODEL), path)
    return path


def made(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def cells_of(sheet):
    return [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]


def test_numbers_keep_every_digit_and_text_is_never_a_formula(saved):
    book = openpyxl.load_workbook(saved)
    assert book.sheetnames[:8] == [
        "Summary", "Parameters", "Series", "Nodes and formulas", "Tables", "Strategy", "Policies",
        "Risk",
    ]  # fmt: skip
    cells = [cell for sheet in book for cell in cells_of(sheet)]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    guarded = [cell for cell in cells if cell.value in ("=1+1", "@yes", "-no")]
    assert len(guarded) >= 3 and all(cell.quotePrefix for cell in guarded)
    assert 0.30000000000000004 in [cell.value for cell in cells_of(book["Tables"])]
    value = next(cell for cell in cells_of(book["Summary"]) if cell.data_type == "n")
    assert value.value == engine.solve(MODEL).value and value.number_format.startswith('"$"')


def test_every_period_is_in_the_workbook(tmp_path, monkeypatch):
    monkeypatch.setattr(
        registry, "ANALYSES", [a for a in registry.ANALYSES if a.name == "over_time"]
    )
    diagram = maintenance()
    diagram = replace(diagram, time=replace(diagram.time, periods=23))
    workbook.save(studied(diagram), tmp_path / "a.xlsx")
    periods = [cell.value for cell in openpyxl.load_workbook(tmp_path / "a.xlsx")["Over time"]["A"]]
    start = periods.index("Period") + 1
    assert periods[start : start + 24] == list(range(24))


def test_sheet_names_are_legal_and_unique():
    taken = []
    for title in ["How sure?", "how SURE", "'[a]/b:*'", "History", "", "😀" * 40, "😀" * 40]:
        taken.append(sheet_name(title, taken))
    assert taken == [
        "How sure",
        "how SURE 2",
        "a b",
        "History 2",
        "Sheet",
        "😀" * 15,
        "😀" * 14 + " 2",
    ]


def test_what_passes_a_limit_is_cut_and_said_to_be(tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "MOST_COLUMNS", 20)
    table = Records(["h"] * 25, ([row] * 25 for row in range(10**9)))
    sheet = Sheet("S", [Text("x" * 40_000), table, Text("more")], most_cells=101)
    (tmp_path / "a.xlsx").write_bytes(writing.workbook([sheet], "", "", Monitor()))
    found = openpyxl.load_workbook(tmp_path / "a.xlsx")["S"]
    first, *rest = (cell.value for cell in found["A"])
    assert len(first) == 32_767 and found.max_column == 20
    assert rest == [
        "h", 0, 1, 2, 3, 4, "Only the first 5 rows of this table fit.",
        "Only the first 20 columns of this table fit.", None,
        "This sheet is full, so the rest is left out.",
    ]  # fmt: skip


def test_an_untouched_workbook_changes_nothing(saved):
    assert workbook.read_inputs(MODEL, saved) == workbook.Revision(MODEL, [], [])


def test_an_untidy_sheet_is_read(tmp_path):
    rows = [
        ["Our inputs"], [], [None, " VALUE ", "Source", "parameter", "High"],
        [None, None, None, "Costs"],
        [None, "12.5%", "a paper", " share\xa0", 1],
        [],
        [None, "$1,250.50", None, "price", "3 * price"],
        [None, "price / 2", None, "extra"],
    ]  # fmt: skip
    series = [["Series", "Key", "Value"], ["life", 5, "0,5"], ["new", 0, 1], ["life", "1", 0.75]]
    found = workbook.read_inputs(MODEL, made(tmp_path / "a.xlsx", parameters=rows, Series=series))
    assert found.changes == [
        "share: 0.333333333333333 → 0.125; high none → 1.",
        "price: 0.3 → 1,250.5; high 2 * price → 3 * price.",
        "extra: new parameter, price / 2.",
        "life: 1 row changed, 1 row added, 2 rows removed.",
        "new: new series of 1 row.",
    ]
    assert "“Costs”" in found.notices[0] and "“twice”" in found.notices[1]
    assert found.diagram.parameter("price").low == 0.1
    assert engine.solve(found.diagram).value == 2 * 1250.5 + 0.75


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["price", "1,250"]], "B2: The text “1,250” could mean 1250 or 1.25"),
        ([["price", datetime.date(2020, 1, 2)]], "B2: It holds a date"),
        ([["price", True]], "B2: TRUE is not a number"),
        ([["price", "#DIV/0!"]], "B2: It shows the error"),
        ([["price", "=1+1"]], "B2: Its formula has no saved result"),
        ([["price", "n/a"]], "B2: “n/a” is not a number"),
        ([["price", None, 1]], "B2: “price” needs a value"),
        ([["price", "1 / (share - share)"]], "B2: It divides by zero"),
        ([["price", "twice"]], "B2: This is a circular reference"),
        ([["price", 1, 5, 2]], "A2: The low end"),
        ([["price", 1, None, None, "beta(a, 2)"]], "E2: “beta.a, 2.” is not a distribution"),
        ([["price", 1], ["price", 2]], "A3: “price” is also in Parameters!A2"),
        ([["prise", 1]], "A2: The model has no “prise”. If “price”"),
        ([["price", 1], ["Price", 2]], "A3: The model has no “Price”"),
        ([["Go", 1]], "A2: There is already a node"),
        ([["life", 1]], "A2: There is already a series"),
        ([[None, 1]], "A2: This row needs a name"),
    ],
)
def test_a_doubtful_cell_is_named(tmp_path, rows, message):
    with pytest.raises(FormatError, match=f"^Parameters!{message}"):
        workbook.read_inputs(MODEL, made(tmp_path / "a.xlsx", Parameters=[HEADER, *rows]))


def test_other_faults_are_named(tmp_path):
    path, header = tmp_path / "a.xlsx", ["Series", "Key", "Value"]
    drawn = [Parameter(name, 1, distribution="normal(1, 1)") for name in "ab"]
    diagram = replace(
        MODEL, parameters=(*MODEL.parameters, *drawn), correlations=(Correlation("a", "b", 0.5),)
    )
    for sheets, message in (
        ({"Other": []}, "no sheet called Parameters or Series"),
        ({"Parameters": [["Name", "Value"]]}, "needs a row with the headers"),
        ({"Parameters": [[*HEADER, "value"]]}, "F1: The header “Value” is also in Parameters!B1"),
        ({"Parameters": [HEADER, ["a", 1]]}, "A2: “a” is correlated"),
        ({"Series": [header, ["life", 1, 2], ["life", 1, 3]]}, "B3: .* key 1 in Series!B2"),
        ({"Series": [header, ["life", 1]]}, "Series!C2: It is blank"),
    ):
        with pytest.raises(FormatError, match=message):
            workbook.read_inputs(diagram, made(path, **sheets))
    path.write_text("Parameter,Value")
    with pytest.raises(FormatError, match="not an Excel workbook"):
        workbook.read_inputs(MODEL, path)


def test_a_workbook_that_is_too_large_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("xl/sharedStrings.xml", bytes(reading.MOST_SHARED_BYTES + 1))
    with pytest.raises(TooLarge, match="32 MB"):
        workbook.read_inputs(MODEL, tmp_path / "a.xlsx")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is absent")
def test_a_workbook_that_calc_has_recalculated_and_saved(saved, tmp_path):
    book = openpyxl.load_workbook(saved)
    book["Parameters"]["B4"] = "=Series!C3*2"
    book.save(tmp_path / "edited.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "calc"]
    subprocess.run([*command, "edited.xlsx"], cwd=tmp_path, check=True, capture_output=True)
    found = workbook.read_inputs(MODEL, tmp_path / "calc" / "edited.xlsx")
    assert found.changes == ["share: 0.333333333333333 → 0.5."]


def test_the_command_line_writes_and_reads_a_workbook(tmp_path, capsys):
    model, out = tmp_path / "m.meu", tmp_path / "new.meu"
    engine.save(MODEL, model)
    inputs = made(tmp_path / "in.xlsx", Parameters=[HEADER[:2], ["share", 0.5]])
    assert main(["convert", str(model), str(out), "--inputs", str(inputs)]) == 0
    assert "share: 0.333333333333333 → 0.5." in capsys.readouterr().err
    assert main(["report", str(out), str(inputs), "--sections", "inputs"]) == 0
    assert workbook.read_inputs(MODEL, inputs).diagram.parameter("share").value == 0.5
