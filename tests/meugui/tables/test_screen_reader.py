import pytest
from PySide6.QtGui import QAccessible

from engine import edits, utility
from meugui.tables.geometry import Cell
from tests.support.asymmetric import permit
from tests.support.table_user import CONTROL, Key

NAME = QAccessible.Text.Name


@pytest.fixture
def listening(application):
    QAccessible.setActive(True)
    if not QAccessible.isActive():
        pytest.skip("this Qt tells of a table's changes only when a real screen reader listens")
    yield
    QAccessible.setActive(False)


def cells(user):
    table = QAccessible.queryAccessibleInterface(user.grid)
    children = map(table.child, range(table.childCount()))
    return [child for child in children if child and child.role() == QAccessible.Role.Cell]


def heard(user):
    (focused,) = [cell for cell in cells(user) if cell.state().focused]
    return focused.text(NAME)


def test_a_cell_is_read_with_its_value_its_state_and_its_parents_states(user, listening):
    user.open("Result")
    table = QAccessible.queryAccessibleInterface(user.grid)
    assert (table.role(), table.text(NAME)) == (QAccessible.Role.Table, "Table of Result")
    assert heard(user) == "0.1, Result is closed when Test is yes, Oil is dry"
    user.press(Key.Key_Right)
    user.press(Key.Key_Down)
    assert heard(user) == "0.4, Result is open when Test is yes, Oil is wet"
    upright = sorted(cell.text(NAME) for cell in cells(user))
    assert "Sum 1, Test is no, Oil is soaking" in upright
    user.panel.commands["transpose"].trigger()
    assert heard(user) == "0.4, Result is open when Test is yes, Oil is wet"
    assert sorted(cell.text(NAME) for cell in cells(user)) == upright


def test_edits_are_read_back(user, listening):
    user.open("Oil")
    user.type("prior")
    editor = QAccessible.queryAccessibleInterface(user.grid.editor)
    assert (editor.text(NAME), editor.text(QAccessible.Text.Value)) == ("0.5, Oil is dry", "prior")
    user.type("\n")
    user.press(Key.Key_Up)
    assert heard(user) == "0.4, formula prior, Oil is dry"
    user.press(Key.Key_Delete)
    assert heard(user) == "empty, Oil is dry"
    user.press(Key.Key_Left)
    assert heard(user) == "dry, state 1 of 3"
    user.press(Key.Key_Down, CONTROL)
    assert heard(user) == "Add state"


def test_a_screen_reader_can_find_a_cell_and_move_the_cursor_there(user):
    user.open("Result")
    (cell,) = [each for each in cells(user) if each.text(NAME).startswith("0.6,")]
    assert user.grid.viewport().mapFromGlobal(cell.rect().center()) == user.point(0, 2)
    cell.actionInterface().doAction("Toggle")
    assert user.grid.selection.cursor == Cell(0, 2)


def test_every_cell_of_a_model_with_conditions_has_words(user, listening):
    said, diagram = [], edits.add_nodes(permit(), utility("Bonus", None, ["Apply", "Permit"]))
    for node in diagram:
        user.open(node.name, diagram)
        said += [cell.text(NAME) for cell in cells(user)]
    assert all(said)
    assert any(words.startswith("cannot arise, ") for words in said)
    assert any("option 1 of " in words for words in said)


@pytest.mark.parametrize("key", [Key.Key_Tab, Key.Key_Backtab])
def test_control_tab_leaves_from_any_cell(user, key):
    user.open("Result")
    user.click(2, 1)
    user.press(key, CONTROL)
    assert not user.grid.hasFocus()
    assert user.grid.selection.cursor == Cell(2, 1)
