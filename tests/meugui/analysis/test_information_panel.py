import pytest
from PySide6.QtCore import Qt

from engine import edits
from meugui.analysis.information import InformationPanel
from tests.engine.analysis.test_imperfect_information import clinic
from tests.engine.analysis.test_joint_information import parity
from tests.support import examples
from tests.support.solving import Bench


@pytest.fixture
def show(qtbot):
    def show(diagram, view=0):
        bench = Bench(qtbot, diagram)
        panel = bench.mount(InformationPanel(bench.document, bench.controller))
        bench.solve()
        bench.wait(lambda: panel.table.sheet.rows)
        for _ in range(view):
            qtbot.keyClick(panel.view, Qt.Key.Key_Right)
        bench.settle()
        return bench, panel

    return show


def enter(qtbot, bench, field, text):
    field.selectAll()
    qtbot.keyClicks(field, text)
    qtbot.keyClick(field, Qt.Key.Key_Return)
    bench.settle()


def test_a_combination_is_named_and_can_be_unticked(show, qtbot):
    bench, panel = show(parity())
    assert "Knowing X and Y together would add 5." in panel.note.text()
    qtbot.keyClick(panel.view, Qt.Key.Key_Right)
    bench.settle()
    assert panel.note.text().endswith("together, before deciding Guess, would add 5.")
    panel.joint.nodes.item(0).setCheckState(Qt.CheckState.Unchecked)
    bench.settle()
    assert panel.note.text() == "Knowing Y, before deciding Guess, would add nothing."


def test_a_test_is_valued_and_added_in_one_step(show, qtbot):
    bench, panel = show(clinic(), view=2)
    before, form = bench.document.diagram, panel.imperfect
    enter(qtbot, bench, form.fields["sensitivity"], "120%")
    assert not panel.add_button.isEnabled() and form.isEnabled()
    enter(qtbot, bench, form.fields["sensitivity"], "0.8")
    assert "would add 5.1. That is 34% of" in panel.note.text()
    qtbot.mouseClick(panel.add_button, Qt.MouseButton.LeftButton)
    assert bench.document.diagram["Treat"].parents == bench.document.selection == ("Test of Ill",)
    bench.document.undo_stack.undo()
    assert bench.document.diagram is before


def test_long_names_leave_every_column_in_sight(show, qtbot):
    oil = examples.oil_wildcatter()
    for name in ("Oil", "Drill"):
        oil = edits.update(oil, name, title=f"{name} in the far northern block " * 4)
    _, panel = show(oil)
    qtbot.wait(1)
    assert panel.table.horizontalHeader().length() <= panel.table.viewport().width()
