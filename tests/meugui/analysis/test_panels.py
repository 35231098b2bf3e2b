import csv
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QLocale, QPointF, Qt
from PySide6.QtWidgets import QMenu

import engine
from engine import edits
from engine.analysis.inputs import Input
from meugui.analysis.information import InformationPanel
from meugui.analysis.inputs_dialog import InputsDialog
from meugui.analysis.risk import RiskPanel
from meugui.analysis.sensitivity import SensitivityPanel
from meugui.analysis.strategy_tree import StrategyTreePanel
from meugui.analysis.what_if import WhatIfPanel
from tests.support import examples, oracle
from tests.support.authored import Model
from tests.support.dialogs import answering
from tests.support.solving import Bench

PANELS = [RiskPanel, InformationPanel, SensitivityPanel, WhatIfPanel, StrategyTreePanel]
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def show(qtbot):
    def show(kind, diagram=None, solve=True):
        bench = Bench(qtbot, diagram or examples.oil_wildcatter())
        panel = bench.mount(kind(bench.document, bench.controller))
        if solve:
            bench.solve()
            qtbot.wait(1)
        return bench, panel

    return show


def rows(view):
    return [[str(cell) for cell in row] for row in view.sheet.rows]


def pick(qtbot, panel, row, text):
    table = panel.table
    centre = table.visualRect(table.model().index(row, 0)).center()
    qtbot.mouseClick(table.viewport(), LEFT, pos=centre)
    (menu,) = [menu for menu in panel.findChildren(QMenu) if menu.isVisible()]
    (action,) = [action for action in menu.actions() if action.text() == text]
    qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


@pytest.mark.parametrize("kind", PANELS)
def test_a_panel_follows_the_solution_and_leaves_the_model_alone(show, qtbot, kind):
    bench, panel = show(kind, solve=False)
    before = bench.document.diagram
    assert panel.message.text().startswith("Solve the diagram")
    qtbot.mouseClick(panel.solve_button, LEFT)
    bench.settle()
    assert panel.body.isVisible() and panel.body.isEnabled()
    assert bench.document.diagram is before and not bench.document.undo_stack.count()

    bench.update_node("Cost", table=[-20, 0])
    assert not panel.body.isEnabled() and "changed" in panel.note.text()
    bench.document.undo_stack.undo()
    assert panel.body.isEnabled()
    bench.document.reset(examples.umbrella())
    assert not panel.body.isVisible()


def test_the_panels_take_any_diagram(show, qtbot):
    bench, first = show(PANELS[0], solve=False)
    others = [bench.mount(kind(bench.document, bench.controller)) for kind in PANELS[1:]]
    plain = engine.Diagram.of(engine.chance("X", ["a", "b"], [0.5, 0.5]))
    for diagram in (plain, *(oracle.random_diagram(seed, 40) for seed in range(5))):
        bench.document.reset(diagram)
        bench.solve()
        qtbot.wait(1)
        assert all(panel.body.isVisible() == (diagram is not plain) for panel in (first, *others))
        assert diagram is not plain or first.message.text().startswith("Add a utility")


def test_a_hidden_panel_waits_until_it_is_shown(show):
    bench, panel = show(InformationPanel, solve=False)
    panel.hide()
    bench.solve()
    assert not panel.table.sheet.rows
    panel.show()
    bench.settle()
    assert rows(panel.table)[0][:3] == ["Oil", "Drill", "32.5"]


def test_risk(show, qtbot):
    bench, panel = show(RiskPanel)
    assert "Pay at most 12.5 for “Test”." in panel.note.text()
    assert ["Standard deviation", "87.5", "103.9"] in rows(panel.table)
    bench.wait(lambda: panel.histogram.chart)
    heights = sorted(box.value for box in panel.histogram.chart.boxes)
    assert heights == pytest.approx([0.18, 0.2, 0.2, 0.21, 0.3, 0.41, 0.5])
    qtbot.keyClick(panel.decisions, Qt.Key.Key_Down)
    bench.settle()
    assert panel.table.sheet.headers[2] == "always yes"


def test_chart_data_is_exported_as_numbers_and_guarded_text(show, tmp_path):
    bench, panel = show(RiskPanel, edits.rename(examples.oil_wildcatter(), "Test", "=価格"))
    with answering(tmp_path / "profile.csv"):
        panel.export("Risk profile")
    bench.settle()
    lines = list(csv.reader((tmp_path / "profile.csv").read_text("utf-8-sig").splitlines()))
    assert lines[1][:2] == ["'=価格: yes", "-80"] and float(lines[1][2]) == pytest.approx(0.2)


def test_stop_keeps_what_is_done_and_more_time_finishes(show, qtbot, monkeypatch):
    bench, panel = show(InformationPanel, solve=False)
    reached, add_arc = threading.Event(), edits.add_arc

    def held(diagram, node, decision):
        if decision == "Drill" and not reached.is_set():
            reached.set()
            while not panel.was_stopped:
                threading.Event().wait(0.001)
            raise engine.Cancelled
        return add_arc(diagram, node, decision)

    monkeypatch.setattr("engine.analysis.questions.add_arc", held)
    bench.press("solve")
    bench.wait(lambda: reached.is_set() and panel.progress_bar.value() == 50)
    qtbot.mouseClick(panel.stop_button, LEFT)
    bench.settle()
    assert [row[2] for row in rows(panel.table)[:2]] == ["32.5", "–"]
    qtbot.mouseClick(panel.retry_button, LEFT)
    bench.settle()
    assert [row[2] for row in rows(panel.table)[:2]] == ["32.5", "32.5"]


def test_choosing_a_cell_and_clicking_its_bar_finds_the_switch(show, qtbot):
    bench, panel = show(SensitivityPanel)
    qtbot.mouseClick(panel.inputs_button, LEFT)
    dialog = panel.findChild(InputsDialog)
    dialog.table.selectAll()
    qtbot.mouseClick(dialog.remove_button, LEFT)
    for words in ("cost yes", "oil dry"):
        dialog.search.setText(words)
        dialog.offers.setCurrentRow(0)
        qtbot.mouseClick(dialog.add_button, LEFT)
    dialog.table.item(0, 1).setText("cheap")
    dialog.accept()
    assert dialog.isVisible() and "cheap" in dialog.problem.text()
    dialog.table.item(0, 1).setText("-20")
    dialog.accept()
    bench.settle()
    bench.wait(lambda: panel.tornado.chart and panel.tornado.chart.rows == 2)
    assert "rescaled in proportion" in panel.note.text()
    panel.grab()  # lays it out
    bar = QPointF(*panel.tornado.picture.frame.pixel(22.5, -1)).toPoint()
    qtbot.mouseClick(panel.tornado, LEFT, pos=bar)
    bench.settle()
    assert "is below −12.5, choose “no” for Test instead of “yes”" in panel.note.text()
    assert "◆ −20" in [label.text for label in panel.tornado.chart.labels]


def test_what_if_evidence(show, qtbot):
    bench, panel = show(WhatIfPanel)
    pick(qtbot, panel, 0, "wet")
    bench.settle()
    answers = [(card.title.text(), card.value.text()) for card in panel.cards]
    assert answers == [("We now know this", "50"), ("Suppose this happens", "25")]
    assert bench.document.diagram["Oil"].finding is None


def test_what_if_a_policy_is_edited_or_fixed(show, qtbot):
    bench, panel = show(WhatIfPanel)
    qtbot.keyClick(panel.subject, Qt.Key.Key_End)
    pick(qtbot, panel, [row[2] for row in rows(panel.table)].index("41%"), "yes")
    bench.settle()
    assert panel.cards[1].text.text().startswith("Costs 12.5 against the optimum.")
    qtbot.keyClick(panel.fixed, Qt.Key.Key_End)
    bench.settle()
    assert [card.value.text() for card in panel.cards] == ["0", "−10"]


def test_what_if_offers_only_what_can_be_done(show, qtbot):
    happens, granted = 'Apply = "yes"', 'Permit = "granted"'
    diagram = engine.Diagram.of(
        engine.decision("Apply", ["yes", "no"]),
        engine.chance("Permit", ["granted", "denied"], [0.3, 0.7], when=happens),
        engine.decision(
            "Use", ["build", "let", "sell"], ["Permit"], when=happens, available={"let": granted}
        ),
        engine.utility("Worth", [200, 100, 50, 0], ["Use"]),
    )
    bench, panel = show(WhatIfPanel, diagram)
    qtbot.keyClick(panel.subject, Qt.Key.Key_End)
    assert [row[:2] for row in rows(panel.table)] == [["yes", "granted"], ["yes", "denied"]]
    pick(qtbot, panel, 1, "sell")
    bench.settle()
    assert panel.cards[1].value.text() == "95"
    panel.fixed.setCurrentText("let")
    panel.fixed.activated.emit(2)
    bench.settle()
    assert panel.cards[1].value.text() == "170"


def test_what_if_holds_a_plan_only_to_single_options(show, qtbot):
    bench, panel = show(WhatIfPanel, examples.many_tests(2))
    qtbot.keyClick(panel.subject, Qt.Key.Key_End)
    pick(qtbot, panel, [row[0] for row in rows(panel.table)].index("Therapy"), "always no")
    bench.settle()
    assert panel.cards[0].value.text() == "9.02" and not panel.cards[1].isVisible()


def test_shared_titles_are_told_apart(show):
    oil = examples.oil_wildcatter()
    twins = oil.with_nodes(*(replace(oil[name], title="Well") for name in ("Oil", "Result")))
    assert rows(show(InformationPanel, twins)[1].table)[0][0] == "Well (Oil)"


def test_a_range_can_be_edited_where_the_decimal_mark_is_neither_point_nor_comma(qtbot, request):
    usual = QLocale()
    request.addfinalizer(lambda: QLocale.setDefault(usual))
    QLocale.setDefault(QLocale("ar_EG"))
    bench, chosen = Bench(qtbot, examples.oil_wildcatter()), []
    diagram = bench.document.diagram
    dialog = InputsDialog(diagram, [Input.cell(diagram, "Oil", "dry")], bench)
    dialog.chosen.connect(chosen.extend)
    low = dialog.table.item(0, 1)
    low.setText(low.text() + "5")
    dialog.accept()
    assert [each.low for each in chosen] == [0.45]


def test_the_tornado_scrolls_its_rows_under_a_fixed_axis_and_cuts_no_condition(show, qtbot):
    oil = edits.update(examples.oil_wildcatter(), "Drill", title="Drill the northern field at once")
    bench, panel = show(SensitivityPanel, oil)
    bench.settle()
    view = panel.tornado
    qtbot.waitUntil(lambda: view.scroll_bar.isVisible())
    view.scroll_bar.setValue(view.scroll_bar.maximum())
    qtbot.waitUntil(lambda: view.picture.rows.start > 0)
    assert view.picture.rows.stop == view.chart.rows
    assert "Payoff (yes, soaking)" in [name for _, name in view.chart.y.ticks]


def test_a_parameter_that_is_a_probability_is_rescaled_and_time_mends_no_bad_range(show):
    oil = examples.oil_wildcatter()
    oil = oil.with_nodes(replace(oil["Oil"], cell_formulas=["pdry", "", ""]))
    diagram = replace(oil, parameters=(engine.Parameter("pdry", 0.5, 0.2, 1.5),))
    bench, panel = show(SensitivityPanel, diagram)
    bench.settle()
    assert "beside pdry are rescaled" in panel.note.text()
    assert "No value for 1 of 2 ends" in panel.note.text()
    assert not panel.retry_button.isVisible()


def test_risk_columns_are_headed_by_the_options_alone(show):
    bench, panel = show(RiskPanel)
    bench.settle()
    assert list(panel.table.sheet.headers) == ["", "yes", "no"]


def test_exports_and_copies_follow_the_decimal_comma(show, qtbot, tmp_path, request, qapp):
    usual = QLocale()
    request.addfinalizer(lambda: QLocale.setDefault(usual))
    QLocale.setDefault(QLocale("de_DE"))
    bench, panel = show(InformationPanel)
    with answering(tmp_path / "worth.csv"):
        panel.export("Value of information")
    bench.settle()
    assert "Oil;Drill;32,5" in (tmp_path / "worth.csv").read_text("utf-8-sig")
    panel.table.selectRow(0)
    qtbot.keyClick(panel.table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert "Oil\tDrill\t32,5" in qapp.clipboard().text()


def test_the_panels_take_calculations_and_noisy_nodes(show, qtbot):
    bench, first = show(PANELS[0], solve=False)
    others = [bench.mount(kind(bench.document, bench.controller)) for kind in PANELS[1:]]
    for seed in range(6):
        bench.document.reset(engine.recalculate(Model(seed).diagram))
        bench.solve()
        for index in range(others[2].subject.count()):
            others[2].subject.setCurrentIndex(index)
            others[2].subject.activated.emit(index)
            assert rows(others[2].table)
        assert all(panel.body.isVisible() for panel in (first, *others))


def test_chosen_inputs_are_an_edit_that_outdates_nothing(show, qtbot):
    bench, panel = show(SensitivityPanel)
    bench.settle()
    usual, solution = panel.varied.count(), bench.controller.solution
    qtbot.mouseClick(panel.inputs_button, LEFT)
    dialog = panel.findChild(InputsDialog)
    dialog.table.selectRow(0)
    qtbot.mouseClick(dialog.remove_button, LEFT)
    dialog.accept()
    bench.wait(lambda: panel.varied.count() == usual - 1)
    assert len(bench.document.diagram.chosen_inputs) == usual - 1
    assert bench.controller.solution is solution and not bench.controller.stale
    bench.document.undo_stack.undo()
    bench.wait(lambda: panel.varied.count() == usual)


def test_the_margin_and_the_map_are_views_of_sensitivity(show):
    bench, panel = show(SensitivityPanel)
    bench.settle()
    for place, words in ((1, "leads “no” by 2.5"), (2, "vary together")):
        panel.view.setCurrentIndex(place)
        bench.wait(lambda words=words: words in panel.note.text())
    bench.wait(lambda: panel.map.chart and panel.map.chart.areas)
    assert not panel.tornado.isVisible() and {"Margins", "Two-way map"} <= set(panel.exports)
