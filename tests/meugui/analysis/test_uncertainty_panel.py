import json
from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

import engine
from engine import Correlation, Parameter
from engine.narration.uncertainty.review import is_numbered
from engine.narration.uncertainty.views import RESEARCH
from meugui.analysis.group_dialog import GroupDialog
from meugui.analysis.uncertainty import DRAWS, UncertaintyPanel
from meugui.cli import main
from tests.support.criteria import therapies
from tests.support.dialogs import answering
from tests.support.solving import Bench
from tests.support.sure import drugs, pumps


@pytest.fixture
def shown(qtbot):
    def shown(diagram):
        bench = Bench(qtbot, diagram)
        panel = bench.mount(UncertaintyPanel(bench.document, bench.controller))
        panel.settings.draws.blockSignals(True)
        panel.settings.draws.setValue(1000)
        panel.settings.draws.blockSignals(False)
        bench.solve()
        return bench, panel

    return shown


def note(panel):
    return panel.note.text().replace("\u2060", "")


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


@pytest.mark.parametrize("diagram", [drugs(), drugs(None), pumps()])
def test_every_view_is_drawn(qtbot, shown, diagram):
    _bench, panel = shown(diagram)
    for view in panel.told.views:
        panel.views.choose(view.title)
        assert panel.table.sheet == view.sheet and view.sheet.rows
        qtbot.waitUntil(lambda view=view: view.drawing is None or panel.chart.chart is not None)


def test_the_controls_make_new_draws(qtbot, shown):
    bench, panel = shown(drugs())
    assert note(panel).startswith("At £20,000 a QALY, “New drug” is the best choice")
    for typed in ("10k", "-1", "lots"):
        panel.settings.price_edit.setText(typed)
        qtbot.keyClick(panel.settings.price_edit, Qt.Key.Key_Return)
        bench.settle()
        assert note(panel).startswith("At £10,000 a QALY, “Old drug” is the best choice")
    panel.settings.seed.setValue(7)
    panel.settings.draws.setValue(500)
    bench.settle()
    assert (panel.told.review.study.seed, panel.told.review.study.draws) == (7, 500)


@pytest.mark.parametrize(
    "change",
    [
        {"correlations": (Correlation("extra", "benefit", 0.9),)},
        {"parameters": (Parameter("extra", 8000), *drugs().parameters[1:])},
    ],
)
def test_a_change_that_leaves_the_solution_redoes_the_draws(shown, change):
    bench, panel = shown(drugs())
    solution, before = bench.controller.solution, panel.told.review.evpi
    assert bench.document.edit("Edit", lambda diagram: replace(diagram, **change))
    bench.settle()
    assert bench.controller.solution is solution and panel.told.review.evpi < before


def test_without_distributions_it_says_what_to_do(shown):
    _bench, panel = shown(therapies())
    assert panel.message.text().startswith("Give a parameter a distribution")


def test_results_stream_in_and_stop_keeps_them(shown):
    bench, panel = shown(drugs())
    panel.settings.draws.setValue(100_000_000)
    bench.wait(lambda: panel.told.review.study.wanted > 1000)
    assert panel.busy and DRAWS not in panel.exports and "Only" not in note(panel)
    panel.stop_button.click()
    bench.settle()
    study = panel.told.review.study
    assert f"Only {study.draws:,} of the 100,000,000 draws" in note(panel)
    assert panel.body.isEnabled() and DRAWS in panel.exports
    panel.views.choose(RESEARCH)
    bench.settle()
    assert panel.told.review.study is study and len(panel.table.sheet.rows) == 2


def test_a_group_and_a_comparator_use_the_same_draws(shown):
    bench, panel = shown(drugs())
    study = panel.told.review.study
    choose(panel.comparators, "Against New drug")
    bench.settle()
    assert panel.table.sheet.rows[0][2].value == pytest.approx(-8000, rel=0.01)
    panel.views.choose(RESEARCH)
    panel.group_button.click()
    dialog = panel.findChild(GroupDialog)
    for item in dialog.items:
        item.setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    bench.settle()
    assert "Learning extra and benefit together is worth" in note(panel)
    assert panel.told.review.study is study


def test_exports(shown, tmp_path):
    bench, panel = shown(drugs())
    for name, lines, header in ((DRAWS, 1001, "benefit"), (RESEARCH, 3, "EVPPI: standard error")):
        with answering(path := tmp_path / f"{name}.csv"):
            panel.export(name)
        bench.settle()
        written = path.read_text("utf-8-sig").splitlines()
        assert len(written) == lines and header in written[0]


def test_the_commands(tmp_path, capsys):
    engine.save(drugs(options=("<b>old", "new")), model := tmp_path / "model.meu")
    table, page = tmp_path / "draws.csv", tmp_path / "report.html"
    asked = ["--draws", "300", "--seed", "3", "--evppi", "extra, benefit", "--time-limit", "600"]
    assert main(["analyze", str(model), "--json", "--draws-csv", str(table), *asked]) == 0
    found = json.loads(capsys.readouterr().out)["uncertainty"]
    assert (found["draws"], found["seed"], found["evppi"][0]["chosen"]) == (300, 3, True)
    assert len(table.read_text("utf-8-sig").splitlines()) == 301
    assert main(["report", str(model), str(page), "--willingness-to-pay", "5000", *asked]) == 0
    text = page.read_text("utf-8").replace("\u2060", "")
    assert "How sure are we?" in text and "At £5,000 a QALY" in text and "<b>old" not in text


@pytest.mark.parametrize(
    ("diagram", "words", "message"),
    [
        (drugs(), "--draws 0", "from 1 to"),
        (drugs(), "--evppi extra,fame", "“fame”"),
        (drugs(), "--willingness-to-pay nan", "from 0 to"),
        (pumps(), "--willingness-to-pay 5", "two criteria"),
        (therapies(), "--draws 5", "has a distribution"),
    ],
)
def test_bad_requests_are_refused(tmp_path, capsys, diagram, words, message):
    engine.save(diagram, model := tmp_path / "model.meu")
    assert main(["analyze", str(model), *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_strategies_are_numbered_as_on_the_frontier(shown):
    options = ["an old drug, " * 12, "a new drug, " * 12]  # too long to serve as names
    sick = engine.chance("Sick", ["yes", "no"], [0.3, 0.7])
    plain = drugs(options=options)
    nodes = (replace(n, parents=("Sick",)) if n.name == "Drug" else n for n in plain)
    bench, panel = shown(replace(plain, nodes=(sick, *nodes)))
    bench.settle()
    found = engine.frontier(bench.document.diagram, bench.controller.solution)
    numbers = {each.description: each.name for each in found.compared}
    numbered = [each for each in panel.told.review.study.strategies if is_numbered(each)]
    assert numbered and all(numbers[each.description] == each.name for each in numbered)
    choose(panel.comparators, f"Against {numbered[-1].name}")
    bench.settle()
    review = panel.told.review
    assert review.study.strategies[review.comparator].description == numbered[-1].description
    assert "afresh" not in note(panel)
