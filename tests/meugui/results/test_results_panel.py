import csv

import numpy as np
import pytest
from PySide6.QtCore import QLocale, QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextLayout
from PySide6.QtWidgets import QLabel

from engine import Diagram, Options, chance, decision, utility
from engine.analysis.plan_outline import outline
from meugui.results.lines import Line, place_line
from meugui.results.panel import ResultsPanel
from meugui.results.plan_page import PlanPage
from meugui.results.table_page import TablePage
from meugui.widgets.labels import breakable
from tests.support.answers import answer_with
from tests.support.asymmetric import permit
from tests.support.examples import many_tests, oil_wildcatter, pigs
from tests.support.orders import guessing
from tests.support.solving import Bench

LEFT = Qt.MouseButton.LeftButton


def mounted(qtbot, diagram):
    bench = Bench(qtbot, diagram)
    return bench, bench.mount(ResultsPanel(bench.document, bench.controller), width=320)


def cells(model, row):
    return [model.index(row, column).data() for column in range(model.columnCount())]


def test_from_the_empty_panel_to_the_answer(qtbot):
    bench, panel = mounted(qtbot, oil_wildcatter())
    assert panel.banner.title.text() == "Not solved yet"
    qtbot.mouseClick(panel.banner.button, LEFT)
    bench.settle()
    assert not panel.banner.isVisible()
    assert panel.answer.value.text() == "22.5"
    assert panel.answer.sentence.text() == "Test, then drill unless diffuse."
    assert panel.answer.cautions.text().startswith("The total is negative 61% of the time.")
    assert panel.answer.verdict.title.text() == "✓ Proved optimal"
    assert not panel.answer.verdict.button.isVisible()
    assert [view.accessibleName() for view in panel.rules.views if view.isVisible()] == [
        "Test → yes",
        "Drill\nif Result is diffuse → no\notherwise → yes",
    ]


def test_the_cautions_are_worked_out_only_for_an_answer_in_sight(qtbot):
    bench, panel = mounted(qtbot, oil_wildcatter())
    label = panel.answer.cautions
    panel.hide()
    bench.solve()
    assert not label.text()
    panel.show()
    bench.settle()
    assert label.text() and label.isEnabled()
    bench.update_node("Cost", table=[-20, 0])
    assert not label.isEnabled()
    bench.document.reset(pigs())
    assert not label.text()


def test_a_card_selects_its_node_and_opens_its_table(qtbot):
    bench, panel = mounted(qtbot, oil_wildcatter())
    bench.solve()
    qtbot.mouseClick(panel.rules.views[1], LEFT)
    assert bench.document.selection == ("Drill",)
    qtbot.mouseDClick(panel.rules.views[1], LEFT)
    assert cells(panel.page(TablePage).model, 0) == [
        "yes",
        "closed",
        "yes",
        "24%",
        "77.5",
        "−10",
        "87.5",
    ]
    assert cells(panel.page(TablePage).model, 3)[3] == "never"
    panel.page(TablePage).view.selectRow(0)
    qtbot.keyClick(panel.page(TablePage).view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text().splitlines()[1].startswith("yes\tclosed\tyes\t0.2")
    panel.page(TablePage).shown.setCurrentIndex(2)
    assert [cells(panel.page(TablePage).model, row)[3] for row in range(3)] == ["41%", "35%", "24%"]


def test_a_stale_answer_turns_grey_and_problems_are_listed(qtbot):
    bench, panel = mounted(qtbot, oil_wildcatter())
    bench.solve()
    fresh = panel.answer.value.palette().windowText().color()
    bench.update_node("Oil", table=[0.5, 0.3, 0.1])
    bench.update_node("Payoff", table=None)
    assert panel.banner.title.text() == "Out of date"
    assert panel.answer.value.palette().windowText().color() != fresh
    bench.solve()
    assert panel.banner.title.text() == "2 things to mend first"
    assert all(name in panel.banner.detail.text() for name in ("Oil", "Payoff"))


def test_many_decisions_are_paged_and_found(qtbot):
    bench, panel = mounted(qtbot, pigs(31, "limited"))
    bench.controller.options = Options(method="spu")
    bench.solve()
    names = bench.document.diagram.decisions
    for act, shown in (
        (lambda: qtbot.mouseClick(panel.rules.next, LEFT), names[12:24]),
        (lambda: bench.document.select([names[-1]]), names[24:]),
        (lambda: qtbot.keyClicks(panel.rules.search, "17"), names[16:17]),
    ):
        act()
        bench.settle()
        assert tuple(card.node for card in panel.rules.cards) == shown


def test_a_bayesian_network_shows_beliefs(qtbot):
    bench, panel = mounted(qtbot, Diagram.of(chance("Rain", ["yes", "no"], [0.3, 0.7])))
    bench.solve()
    assert panel.rules.views[0].accessibleName() == "Rain\nyes → 30%\nno → 70%"
    assert not panel.tabs.isVisible()


def test_a_million_rows_are_shown_lazily(qtbot):
    bench = Bench(qtbot, Diagram())
    page = bench.mount(TablePage())
    page.show_answer(*answer_with(np.arange(10**6).reshape((10,) * 6) % 7 % 2), stale=False)
    bench.settle()
    assert page.model.rowCount() == 10**6
    assert cells(page.model, 999_993) == [*["s9"] * 5, "s3", "b", "–"]


@pytest.fixture
def hostile():
    return Diagram.of(
        chance("<b>R&D", ["=1+1", "価格"], [0.5, 0.5]),
        decision("<i>Go", ["@a", "<u>b"], ["<b>R&D"]),
        utility("U", [1, 0, -3, 1], ["<b>R&D", "<i>Go"]),
        units="<s>",
    )


def test_names_stay_text(qtbot, hostile, tmp_path):
    bench, panel = mounted(qtbot, hostile)
    bench.solve()
    assert panel.answer.value.text() == "1 <s>"
    panel.tabs.setCurrentIndex(1)
    labels = [label for label in panel.findChildren(QLabel) if label.text()]
    assert {label.textFormat() for label in labels} == {Qt.TextFormat.PlainText}
    tip = panel.page(TablePage).model.headerData(
        0, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole
    )
    assert "&lt;b&gt;R&amp;D" in tip
    panel.export_button.export(tmp_path / "policies.csv", ("<i>Go",))
    bench.settle()
    rows = list(csv.reader((tmp_path / "policies.csv").read_text("utf-8-sig").splitlines()))
    assert rows[1:] == [
        ["'=1+1", "'@a", "0.5", "1", "0", "1"],
        ["価格", "<u>b", "0.5", "-3", "1", "4"],
    ]


def test_a_failed_export_says_why(qtbot, tmp_path):
    bench, panel = mounted(qtbot, oil_wildcatter())
    bench.solve()
    panel.export_button.export(tmp_path / "absent" / "policies.csv", ("Drill",))
    bench.settle()
    assert panel.banner.isVisible()
    assert "no folder" in panel.banner.detail.text()


def test_an_assumed_order_is_named_and_the_other_readings_are_one_step_away(qtbot):
    bench, panel = mounted(qtbot, guessing())
    note = panel.answer.order
    bench.solve()
    assert note.isVisible() and "takes “B” first" in note.detail.text()
    outcomes = [label.text().split()[-1] for label in note.outcomes.values()]
    assert outcomes == ["101.", "101.", "51."]
    qtbot.mouseClick(note.swap_button, LEFT)
    bench.settle()
    assert (panel.answer.value.text(), bench.document.undo_stack.count()) == ("101", 1)
    assert "takes “A” first" in note.detail.text()
    qtbot.mouseClick(note.team_button, LEFT)
    bench.settle()
    assert panel.answer.value.text() == "51" and not note.isVisible()


def test_a_long_option_is_shown_in_full(qapp):
    line = Line("if the permit is granted", "build a floating platform in deep water")
    assert place_line(qapp.font(), line, QPoint(), 270, bold=False).pill_text == line.pill


def test_a_loss_keeps_its_sign_at_the_end_of_a_line(qapp):
    layout = QTextLayout(text := breakable("It is −$407,107,438"), qapp.font())
    layout.beginLayout()
    first = layout.createLine()
    first.setNumColumns(10)
    layout.endLayout()
    assert text[: first.textLength()] == "It is "


def test_exported_policies_follow_the_system(qtbot, tmp_path):
    bench, panel = mounted(qtbot, oil_wildcatter())
    bench.solve()
    QLocale.setDefault(QLocale("de_DE"))
    try:
        panel.export_button.export(tmp_path / "policies.csv", ("Test",))
    finally:
        QLocale.setDefault(QLocale.system())
    bench.settle()
    assert ";22,5" in (tmp_path / "policies.csv").read_text("utf-8-sig")


def test_without_a_utility_no_rule_is_shown(qtbot):
    bench, panel = mounted(qtbot, Diagram.of(decision("D", ["a", "b"])))
    bench.solve()
    assert panel.answer.verdict.title.text() == "Nothing to choose"
    assert not panel.rules.isVisible() and not panel.tabs.isVisible()


def test_a_plan_has_the_first_tab_and_folds(qtbot, qtmodeltester, tmp_path):
    bench, panel = mounted(qtbot, many_tests(4))
    solution = bench.solve()
    page, view = panel.page(PlanPage), panel.page(PlanPage).view

    def shown():
        rows, index = [], page.model.index(0, 0)
        while index.isValid():
            rows.append(page.model.row(index))
            index = view.indexBelow(index)
        return rows

    qtmodeltester.check(page.model)
    whole = outline(bench.document.diagram, solution)
    assert page.isVisible() and 2 < len(shown()) < len(whole)
    page.unfold.click()
    assert shown() == whole
    page.fold.click()
    bench.update_node("Symptom", title="Cough")
    assert [row.text for row in shown()] == ["if Cough is absent", "if Cough is present"]
    qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(page.model.index(0, 0)).center())
    assert bench.document.selection == ("Symptom",)
    panel.export_button.export(tmp_path / "plan.csv", None)
    bench.settle()
    records = list(csv.reader((tmp_path / "plan.csv").read_text("utf-8-sig").splitlines()))
    assert [record[2] for record in records[1:]] == [row.option for row in whole if row.option]
    panel.tabs.setCurrentIndex(1)
    qtbot.mouseDClick(panel.rules.views[0], LEFT)
    assert panel.page(TablePage).isVisible()
    bench.document.reset(permit())
    bench.solve()
    assert panel.tabs.count() == 2 and panel.page(TablePage).isVisible() and not page.isVisible()
    assert cells(panel.page(TablePage).model, 1) == [
        "denied",
        "sell",
        "70%",
        "unavailable",
        "40",
        "–",
    ]
