import gc
import re
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QSettings, Qt, QUrl
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QListView, QPlainTextEdit

import engine
from engine import edits
from meugui import style, theme
from meugui.resources import DOCS, EXAMPLES
from meugui.window.main_window import MainWindow, open_windows
from tests.support import driving
from tests.support.canvas import click
from tests.support.dialogs import answering
from tests.support.driving import click_node, pause, press, settle, type_text, wait_until
from tests.support.examples import oil_wildcatter
from tests.support.orders import guessing


@pytest.fixture
def oil(window):
    window.opening.open_example(EXAMPLES / "oil_wildcatter.meu")
    settle(window)


def test_a_newcomer_draws_solves_saves_and_reopens_the_wildcatter(window, tmp_path):
    driving.draw_wildcatter(window)
    driving.fill_in_wildcatter(window)
    driving.click_tool(window, "solve")
    settle(window, 0.1)
    for node in oil_wildcatter():
        drawn = window.document.diagram[node.name]
        assert (drawn.kind, drawn.states, drawn.parents) == (node.kind, node.states, node.parents)
        assert node.table is None or np.allclose(drawn.table, node.table)
    assert window.status.message.text() == "22.5: test, then drill unless diffuse"
    labels = window.workspace.results.findChildren(QLabel)
    assert any("Proved optimal" in label.text() for label in labels if label.isVisible())
    beliefs = window.workspace.canvas.scene.marks.marginals
    assert beliefs["Drill"] == pytest.approx([0.59, 0.41])

    built = window.document.diagram
    with answering(tmp_path / "oil"):
        press(window, "Ctrl+S")
    settle(window)
    window.activateWindow()
    wait_until(window.isActiveWindow)
    press(window, "Ctrl+N")
    assert not len(window.document.diagram) and not window.workspace.canvas.scene.marks.marginals
    with answering(tmp_path / "oil.meu"):
        press(window, "Ctrl+O")
    settle(window)
    assert window.document.diagram == built


@pytest.mark.parametrize("command", ["Ctrl+S", "close"])
@pytest.mark.parametrize("field", ["cell", "name", "note"])
def test_what_is_half_typed_is_saved(window, oil, tmp_path, field, command):
    window.file.write(tmp_path / "oil.meu")
    settle(window)
    click_node(window, "Cost")
    if field == "cell":
        driving.type_table(window, "Cost", "-12")
    elif field == "name":
        press(window, "F2")
        type_text(window, "Fee")
    else:
        notes = window.workspace.inspector.findChildren(QPlainTextEdit)
        next(note for note in notes if note.isVisible()).setFocus()
        type_text(window, "A guess.")
    if command == "close":
        with answering("Save"):
            window.close()
    else:
        press(window, command)
        settle(window)
    saved = engine.load(tmp_path / "oil.meu")
    if field == "name":
        assert "Fee" in saved
    else:
        assert (
            saved["Cost"].table[0] == -12 if field == "cell" else "A guess." in saved["Cost"].note
        )


def test_a_failed_solve_lists_the_problems_and_a_click_goes_to_the_cell(window, oil):
    table = window.document.diagram["Payoff"].table.copy()
    table.flat[4] = np.nan
    window.document.edit("Blank", lambda diagram: edits.update(diagram, "Payoff", table=table))
    press(window, "F5")
    settle(window, 0.1)
    problems = window.workspace.problems
    assert problems.isVisible() and window.status.problems.text() == "1 problem"
    click(problems.view.viewport(), problems.view.visualRect(problems.model.index(0)).center())
    type_text(window, "7\n")
    assert window.document.diagram["Payoff"].table.flat[4] == 7
    wait_until(lambda: not problems.model.problems)


def test_edit_commands_go_to_the_part_with_the_focus(window, oil):
    driving.type_table(window, "Cost", "-10")
    window.commands["select_all"].trigger()
    window.commands["copy"].trigger()
    assert QApplication.clipboard().text() == "-10"
    press(window, "Escape")
    window.commands["delete"].trigger()
    assert np.isnan(window.document.diagram["Cost"].table[0])
    click_node(window, "Cost")
    window.commands["delete"].trigger()
    assert "Cost" not in window.document.diagram
    click_node(window, "Payoff")
    press(window, "Del")
    assert "Payoff" not in window.document.diagram
    press(window, "Ctrl+Z")
    assert "Payoff" in window.document.diagram


def test_nodes_are_copied_between_windows(window, oil):
    press(window, "Ctrl+A")
    press(window, "Ctrl+C")
    press(window, "Ctrl+Shift+N")
    other = open_windows[-1]
    wait_until(other.isActiveWindow)
    assert other.welcome.isVisible()
    other.commands["paste"].trigger()
    assert len(other.document.diagram) == 6 and other.workspace.isVisible()


def test_quitting_stops_at_a_window_whose_work_is_to_be_kept(window, oil):
    window.recall.commands["limited_recall"].trigger()
    other = MainWindow.show_new()
    with answering("Cancel"):
        other.commands["quit"].trigger()
    assert window in open_windows
    with answering("Don’t Save"):
        window.commands["quit"].trigger()
    assert not open_windows


def test_a_refused_edit_is_explained(window, oil):
    driving.draw_arc(window, "Drill", "Test")
    assert window.status.refusal.isVisible() and "cycle" in window.status.refusal.text()


def test_the_recall_chooser_edits_the_diagram_and_follows_undo(window, oil):
    window.recall.setFocus()
    press(window, "Down")
    assert window.document.diagram.recall == "perfect"  # it has only opened the list
    QTest.keyClick(window.recall.view(), Qt.Key.Key_Down)
    QTest.keyClick(window.recall.view(), Qt.Key.Key_Return)
    assert window.document.diagram.recall == "limited"
    window.commands["undo"].trigger()
    assert window.recall.currentData() == "perfect"
    assert window.commands["redo"].isEnabled()


def test_every_command_has_a_menu_entry_a_tip_and_keys_of_its_own(window):
    listed = {action for menu in window.menus.values() for action in menu.actions()}
    assert [name for name, action in window.commands.items() if action not in listed] == []
    assert all(action.statusTip() for action in window.commands.values())
    icons = [action.icon() for action in window.commands.values() if not action.icon().isNull()]
    assert not any(icon.pixmap(16).isNull() for icon in icons)
    keys = [key.toString() for action in window.commands.values() for key in action.shortcuts()]
    assert sorted(keys) == sorted(set(keys))
    for title, menu in window.menus.items():
        letters = re.findall(r"&(\w)", " ".join(action.text() for action in menu.actions()).lower())
        assert sorted(letters) == sorted(set(letters)), title


def test_every_tab_fits_a_small_screen(window, oil):
    press(window, "F5")
    for name in window.workspace.names:
        window.workspace.show_tab(name)
        settle(window, 0.01)
    assert (window.width(), window.height()) == (1280, 720)
    press(window, "Ctrl+1")
    assert window.workspace.canvas.height() > 300


def test_the_layout_is_remembered_and_can_be_reset(window):
    window.commands["toggle_sidebar"].trigger()
    window.close()
    again = MainWindow.show_new()
    again.opening.new()
    assert not again.workspace.sidebar.isVisible()
    again.commands["reset_layout"].trigger()
    assert again.workspace.sidebar.isVisible()


def test_the_theme_can_be_chosen(window, oil):
    def lightness():
        pause()
        corner = window.workspace.canvas.mapTo(window, QPoint(5, 5))
        return window.grab().toImage().pixelColor(corner).lightness()

    window.commands["theme_dark"].trigger()
    assert theme.current() is theme.DARK and style.chosen() == "dark" and lightness() < 60
    window.commands["theme_light"].trigger()
    assert lightness() > 200


def test_the_manual_follows_its_links(window):
    window.commands["tutorial"].trigger()
    manual = window.viewing.manual
    assert "wildcatter" in manual.browser.toPlainText()
    manual.browser.anchorClicked.emit(QUrl("tables.md"))
    title = (DOCS / "tables.md").read_text(encoding="utf-8").splitlines()[0].lstrip("# ")
    assert manual.browser.toPlainText().startswith(title)
    manual.browser.anchorClicked.emit(QUrl("analyses.md#what-if"))
    assert manual.browser.cursorForPosition(QPoint(40, 8)).block().text() == "What if"


def test_the_manual_can_go_behind_its_window_and_closes_with_it(window, qtbot):
    other = MainWindow.show_new()
    other.commands["manual"].trigger()
    manual = other.viewing.manual
    assert manual.windowHandle().transientParent() is None
    with qtbot.waitSignal(manual.destroyed):
        other.close()


def test_a_click_on_a_tab_takes_the_keys(window, oil):
    tabs = window.workspace.model.bottom
    window.workspace.table.show_cell("Oil")
    click(tabs.tabBar(), tabs.tabBar().tabRect(tabs.names.index("problems")).center())
    assert QApplication.focusWidget() is tabs.tabBar()
    press(window, "Down")
    assert window.document.undo_stack.count() == 0


def test_a_detached_panel_stays_in_front_and_its_key_activates_it(window, oil):
    dock = window.workspace.model.docks["bottom"]
    window.commands["detach"].trigger()
    wait_until(dock.windowTitle, 5)
    assert dock.windowType() == Qt.WindowType.Tool
    for command, expected in (("show_details", window), ("show_table", dock)):
        window.commands[command].trigger()
        wait_until(lambda expected=expected: QApplication.activeWindow() is expected, 5)


def test_the_window_shows_before_any_slow_library_is_imported():
    script = (
        "import sys; from PySide6.QtCore import QSettings as S;"
        "S.setPath(S.Format.IniFormat, S.Scope.UserScope, sys.argv[1]);"
        "from meugui.window import application;"
        "app = application.create(); window = application.MainWindow.show_new(); window.repaint();"
        "print(*{'numba', 'networkx', 'lark', 'jinja2', 'highspy'} & {*sys.modules})"
    )
    settings = str(Path(QSettings().fileName()).parents[1])
    done = subprocess.run([sys.executable, "-c", script, settings], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip()) == (0, "")


def test_the_list_of_nodes_has_the_canvas_menu(window):
    window.document.reset(guessing())
    window.document.select(["X"])
    nodes = window.workspace.sidebar.findChild(QListView)
    at = nodes.visualRect(nodes.model().index(0, 0)).center()
    QApplication.sendEvent(
        nodes.viewport(),
        QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, nodes.mapToGlobal(at)),
    )
    menu = QApplication.activePopupWidget()
    assert window.commands["rename"] in menu.actions()
    menu.close()


def test_a_closed_window_frees_its_solver(window):
    driving.open_file(window, EXAMPLES / "oil_wildcatter.meu")
    driving.run(window, "solve")
    solver = weakref.ref(window.controller.search._solver)
    window.close()
    gc.collect()
    assert solver() is None
