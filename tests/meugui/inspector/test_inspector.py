from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QToolButton

from engine import Parameter, Scenario, Series, edits
from engine.model import cell_edits, parameter_edits
from meugui.document.document import Document
from meugui.inspector.knowledge import known_when
from meugui.inspector.panel import Inspector
from meugui.inspector.parameters import ParametersPanel
from tests.support.examples import oil_wildcatter, pigs

Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def document():
    document = Document()
    document.reset(oil_wildcatter())
    return document


def shown(qtbot, panel):
    qtbot.addWidget(panel)
    with qtbot.waitActive(panel):
        panel.show()
        panel.activateWindow()
    return panel


def retype(qtbot, field, text, finish=Key.Key_Return):
    field.setFocus()
    qtbot.keyClick(field, Key.Key_A, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(field, Key.Key_Backspace)
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, finish)


def choose(qtbot, box, key):
    qtbot.keyClick(box, Key.Key_Space)
    qtbot.keyClick(box.view(), key)
    qtbot.keyClick(box.view(), Key.Key_Return)


def test_a_nodes_details(qtbot, document):
    inspector = shown(qtbot, Inspector(document))
    document.select(["Oil"])
    retype(qtbot, inspector.name, "Field")
    retype(qtbot, inspector.title, "<b>R&D", Key.Key_Tab)
    retype(qtbot, inspector.note, "From the survey", Key.Key_Tab)
    choose(qtbot, inspector.evidence.choice, Key.Key_Down)
    qtbot.keyClick(inspector.deterministic, Key.Key_Space)
    node = document.diagram["Field"]
    assert (node.title, node.note, node.finding) == ("<b>R&D", "From the survey", "dry")
    assert node.table.tolist() == [1, 0, 0]
    assert (document.selection, document.undo_stack.count()) == (("Field",), 5)
    document.undo_stack.setIndex(0)
    assert (inspector.name.text(), inspector.note.toPlainText()) == ("Oil", "")


def test_refusals_are_shown_in_place(qtbot, document):
    inspector = shown(qtbot, Inspector(document))
    document.select(["Cost"])
    retype(qtbot, inspector.name, "Oil")
    assert "already a node" in inspector.error.text()
    qtbot.keyClick(inspector.name, Key.Key_Escape)
    assert inspector.name.text() == "Cost"
    retype(qtbot, inspector.weight.line, "very heavy")
    assert (inspector.error.isVisible(), document.undo_stack.count()) == (True, 0)
    retype(qtbot, inspector.weight.line, "50%")
    assert (inspector.error.isVisible(), document.diagram["Cost"].weight) == (False, 0.5)


def test_the_models_details(qtbot, document):
    inspector = shown(qtbot, Inspector(document))
    retype(qtbot, inspector.units, "$")
    retype(qtbot, inspector.risk_tolerance.line, "1,000")
    choose(qtbot, inspector.combination, Key.Key_Down)
    assert "not to a product" in inspector.error.text()
    assert inspector.combination.currentData() == "sum"
    assert (document.diagram.units, document.diagram.risk_tolerance) == ("$", 1000)
    retype(qtbot, inspector.risk_tolerance.line, "")
    choose(qtbot, inspector.combination, Key.Key_Down)
    assert document.diagram.combination == "product"


def test_what_a_decision_knows(qtbot, document):
    document.reset(edits.update(oil_wildcatter(), "Result", title="<b>R&D"))
    document.select(["Drill"])
    inspector = shown(qtbot, Inspector(document))
    assert "you know “Test” and “<b>R&D”" in inspector.known.text()
    assert inspector.known.textFormat() == Qt.TextFormat.PlainText
    assert "nothing observed" in known_when(document.diagram, "Test")
    assert "remember “Test1” and “Treat1”" in known_when(pigs(3, "perfect"), "Treat2")
    assert "do not know “Treat1”" in known_when(pigs(3, "limited"), "Treat2")


def type_cells(qtbot, *texts):
    for text in texts:
        for letter in text:
            qtbot.keyClick(QApplication.focusWidget(), letter)
        qtbot.keyClick(QApplication.focusWidget(), Key.Key_Tab)
        QApplication.processEvents()


def click_cell(qtbot, panel, row, column):
    place = panel.view.visualRect(panel.model.index(row, column)).center()
    qtbot.mouseClick(panel.view.viewport(), LEFT, pos=place)


def test_parameters_are_added_renamed_and_removed(qtbot, document):
    panel = shown(qtbot, ParametersPanel(document))
    qtbot.mouseClick(panel.findChild(QToolButton), LEFT)
    type_cells(qtbot, "fee", "10", "5", "12,5")
    assert document.diagram.parameters == (Parameter("fee", 10, 5, 12.5),)
    document.edit("Formula", lambda d: cell_edits.set_formula(d, "Cost", '-fee * (Test = "yes")'))
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Escape)
    click_cell(qtbot, panel, 0, 0)
    type_cells(qtbot, "test fee", "8", "99")
    assert "above its high end" in panel.message.text
    assert document.diagram["Cost"].formula == '-[test fee] * (Test = "yes")'
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Escape)
    click_cell(qtbot, panel, 0, 0)
    assert panel.message.text == "Used by Cost."
    qtbot.keyClick(panel.view, Key.Key_Delete)
    assert (document.diagram.parameters, document.diagram["Cost"].table.tolist()) == ((), [-8, 0])


def test_scenarios_are_named_among_the_uses_of_a_parameter_and_when_it_goes(qtbot, document):
    parameters = Parameter("fee", 10), Parameter("tax", 1)
    cases = Scenario("Dear", {"fee": 20}), Scenario("Taxed", {"tax": "fee / 2"})
    document.reset(replace(document.diagram, parameters=parameters, scenarios=cases))
    panel = shown(qtbot, ParametersPanel(document))
    click_cell(qtbot, panel, 0, 0)
    assert panel.message.text == "Used by the scenario “Taxed”. It is set by the scenario “Dear”."
    qtbot.keyClick(panel.view, Key.Key_Delete)
    assert document.diagram.scenarios[0].values == {}
    assert panel.message.text == (
        "The formulas that used it now hold its value or formula instead. "
        "What was set for it in the scenario “Dear” is removed too."
    )


def test_a_name_that_a_formula_lacks_waits_for_its_value(qtbot, document):
    document.edit("Formula", lambda diagram: cell_edits.set_formula(diagram, "Cost", "-fee"))
    panel = shown(qtbot, ParametersPanel(document))
    click_cell(qtbot, panel, 0, 1)
    type_cells(qtbot, "3")
    assert document.diagram["Cost"].table.tolist() == [-3, -3]


def test_parameters_are_pasted_from_a_spreadsheet(qtbot, document):
    panel = shown(qtbot, ParametersPanel(document))
    for text in (
        "Parameter\tHigh\tValue\nfee\t20\t10\np\t\t30%\n",
        "fee\t12,5\n",
        "fee\t1\nOil\t2",  # the name of a node, so none of this is taken
    ):
        QApplication.clipboard().setText(text)
        qtbot.keyClick(panel.view, Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert document.diagram.parameters == (Parameter("fee", 12.5, None, 20), Parameter("p", 0.3))
    qtbot.waitUntil(lambda: "already a node" in panel.message.text)


def test_stray_keys_on_a_closed_list_change_nothing(qtbot, document):
    inspector = shown(qtbot, Inspector(document))
    document.select(["Oil"])
    for key in (Key.Key_W, Key.Key_End, Key.Key_PageDown, Key.Key_Right, Key.Key_Down):
        qtbot.keyClick(inspector.evidence.choice, key)
    inspector.evidence.choice.hidePopup()
    assert document.undo_stack.count() == 0


def test_a_note_reaches_the_document_while_it_is_typed_as_one_step(qtbot, document):
    note = shown(qtbot, Inspector(document)).note
    document.select(["Oil"])
    before = document.diagram
    note.setFocus()
    note.selectAll()
    qtbot.keyClicks(note, "ad")
    qtbot.keyClick(note, Key.Key_Left)
    qtbot.keyClicks(note, "b")
    qtbot.waitUntil(lambda: document.diagram["Oil"].note == "abd")
    qtbot.keyClicks(note, "c")
    qtbot.keyClick(note, Key.Key_Tab)
    assert (document.diagram["Oil"].note, document.undo_stack.count()) == ("abcd", 1)
    retype(qtbot, note, "later", Key.Key_Tab)
    assert document.undo_stack.count() == 2
    document.undo_stack.setIndex(0)
    assert document.diagram is before


def test_typing_on_after_a_save_is_unsaved_work(document):
    run = object()
    document.edit("", lambda diagram: edits.update(diagram, "Oil", note="a"), run=run)
    document.undo_stack.setClean()
    document.edit("", lambda diagram: edits.update(diagram, "Oil", note="ab"), run=run)
    assert not document.undo_stack.isClean()


def test_enter_among_no_parameters_draws_no_complaint_from_qt(qtbot, qtlog, document):
    qtbot.keyClick(shown(qtbot, ParametersPanel(document)).view, Key.Key_Return)
    assert not [record for record in qtlog.records if "edit:" in record.message]


@pytest.mark.parametrize(
    "text",
    [
        "fee\t10\t5\t20\tA quote\r\np\t0.3\t\t\t\r\n",
        "fee\t10\t5\t20\tA quote\n\np\t0.3",
        "Inputs\n\nValue\tName\t\tLow\tHigh\tNote\n10\tfee\t\t5\t20\tA quote\n0.3\tp\n",
    ],
)
def test_pasted_parameters_may_be_ragged(qtbot, document, text):
    panel = shown(qtbot, ParametersPanel(document))
    QApplication.clipboard().setText(text)
    qtbot.keyClick(panel.view, Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    assert document.diagram.parameters == (
        Parameter("fee", 10, 5, 20, "A quote"),
        Parameter("p", 0.3),
    )


def paste(qtbot, view, text):
    QApplication.clipboard().setText(text)
    qtbot.keyClick(view, Key.Key_V, Qt.KeyboardModifier.ControlModifier)


def test_a_weight_and_the_risk_tolerance_take_formulas(qtbot, document):
    document.reset(replace(document.diagram, parameters=(Parameter("r", 0.25),)))
    inspector = shown(qtbot, Inspector(document))
    retype(qtbot, inspector.risk_tolerance.line, "2k / r")
    assert inspector.risk_tolerance.outcome.text() == "= 8,000"
    document.select(["Cost"])
    retype(qtbot, inspector.weight.line, "1 / (1 + rate)")
    assert "no parameter called “rate”" in inspector.weight.outcome.text()
    document.edit("Rename", lambda d: parameter_edits.update_parameter(d, "r", name="rate"))
    assert (inspector.weight.line.text(), inspector.weight.outcome.text()) == (
        "1 / (1 + rate)",
        "= 0.8",
    )
    retype(qtbot, inspector.weight.line, "2 * Oil")
    assert "not the node “Oil”" in inspector.error.text()
    qtbot.keyClick(inspector.weight.line, Key.Key_Escape)


def test_a_circular_formula_is_named_and_stays_to_be_mended(qtbot, document):
    panel = shown(qtbot, ParametersPanel(document))
    paste(qtbot, panel.view, "net\t=gross - 40k\tnet / 2\ngross\t$250M")
    assert document.diagram.parameter("net").numbers == (249_960_000, 124_980_000, None)
    click_cell(qtbot, panel, 1, 1)
    type_cells(qtbot, "net + 1")
    assert "gross → net → gross" in panel.message.text
    assert panel.model.index(1, 1).data(Qt.ItemDataRole.EditRole) == "net + 1"
    panel.model.setData(panel.model.index(1, 1), "50k")
    assert panel.model.index(0, 1).data() == "10,000"
    paste(qtbot, panel.view, "cost\tTBD")
    assert "“TBD” is not a number" in panel.message.text


@pytest.mark.parametrize(
    "text",
    [
        "Age\tRisk\n60\t0.011\n70\t0.025\n",
        "Life table 2020\r\n\r\nAge;Risk\r\n70;0,025\r\n60;0,011\r\n",
        "Age\tRisk\tSource\n60\t0.011\tcensus\n70\t0.025\n",
        "Age,Risk\n60,1.1%\n\n70,2.5%",
    ],
)
def test_two_pasted_columns_become_a_series(qtbot, document, text):
    paste(qtbot, shown(qtbot, ParametersPanel(document)).view, text)
    assert document.diagram.series == (Series("Risk", (60, 70), (0.011, 0.025)),)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("~1\t0.5\n1\t0.2", "“~1” is not a number"),
        ("1\t0.5\n2\t", "needs both"),
        ("1\t0.5\t7\n2\t0.2\t8\n3\t0.1\t9", "two columns"),
        ("1\t0.5\n1\t0.2", "the key 1 twice"),
        ("1\t1,250\n2\t7", "could mean"),
        ("0.5\t1\n0.1\t2\n0.3\t3", "Put the keys first"),
    ],
)
def test_a_doubtful_series_is_refused(qtbot, document, text, reason):
    panel = shown(qtbot, ParametersPanel(document))
    paste(qtbot, panel.view, text)
    assert reason in panel.message.text and not document.diagram.series


def test_a_series_is_pasted_where_it_is_missed_then_edited_renamed_and_removed(qtbot, document):
    document.edit("Formula", lambda d: cell_edits.set_formula(d, "Cost", "lookup(fees, 2)"))
    panel = shown(qtbot, ParametersPanel(document))
    click_cell(qtbot, panel, 0, 0)
    paste(qtbot, panel.view, "1\t5\n3\t7")
    assert document.diagram["Cost"].table.tolist() == [5, 5]
    panel.series_view.setFocus()
    panel.series_view.setCurrentIndex(panel.series.index(2, 0))
    type_cells(qtbot, "2", "6")
    assert document.diagram.series == (Series("fees", (1, 2, 3), (5, 6, 7)),)
    qtbot.keyClick(QApplication.focusWidget(), Key.Key_Escape)
    qtbot.keyClick(panel.series_view, Key.Key_Delete)
    assert document.diagram.series[0].keys == (1, 2)
    panel.model.setData(panel.model.index(0, 0), "price list")
    assert document.diagram["Cost"].formula == "lookup([price list], 2)"
    click_cell(qtbot, panel, 0, 0)
    panel.commands["delete"].trigger()
    qtbot.waitUntil(lambda: "still used by “Cost”" in panel.message.text)
    document.edit("Formula", lambda d: cell_edits.set_formula(d, "Cost", "1"))
    panel.commands["delete"].trigger()
    assert not document.diagram.series
