"""Working the main window with mouse and key events, as a user would."""

import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolButton

from meugui.canvas.frame import caption_box
from meugui.canvas.pointer import Tool
from meugui.tables.geometry import Cell
from tests.support.canvas import click, drag, rim_of, title_of
from tests.support.effort import PATIENCE
from tests.support.workers import is_idle


def pause(seconds=0.002):
    """Run the event loop. QTest.qWait would hold Python's lock, and so starve the workers."""
    end = time.perf_counter() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)
        if time.perf_counter() >= end:
            return


def wait_until(condition, seconds=PATIENCE):
    end = time.perf_counter() + seconds
    while not condition():
        assert time.perf_counter() < end, "waited in vain"
        pause()


def settle(window, quiet=0.0):
    """Wait until no worker has been busy for this many seconds."""
    while True:
        wait_until(lambda: is_idle(window))
        pause(quiet)
        if is_idle(window):
            return


def open_file(window, path):
    window.opening.open(path)
    settle(window)


def run(window, command):
    """Choose a command from its menu, and wait for what it starts."""
    window.commands[command].trigger()
    settle(window)


def press(window, keys):
    QTest.keySequence(window.windowHandle(), QKeySequence(keys))


def type_text(window, text):
    """Each character goes to whatever has the focus by then; a newline is Enter."""
    for character in text:
        if character == "\n":
            press(window, "Return")
        elif target := QApplication.focusWidget():
            key = ord(character.upper()) if character.isascii() else 0
            event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier, character)
            QApplication.sendEvent(target, event)


def click_tool(window, command):
    button = window.toolbar.widgetForAction(window.commands[command])
    click(button, button.rect().center())


def go_to(window, place):
    """Click "model", "analysis" or "solver"."""
    button = next(
        each
        for each in window.toolbar.findChildren(QToolButton)
        if each.defaultAction() is window.commands[f"show_{place}"]
    )
    click(button, button.rect().center())
    pause()


def ask(window, question):
    """Click a question in Analysis, and return its panel once that has the answer."""
    go_to(window, "analysis")
    questions = window.workspace.analysis
    (item,) = questions.list.findItems(question, Qt.MatchFlag.MatchExactly)
    assert not item.isHidden(), "the question is not offered"
    click(questions.list.viewport(), questions.list.visualItemRect(item).center())
    settle(window, 0.02)
    return questions.page(questions.current)


def drag_out(window, tool, at):
    button = window.workspace.sidebar.buttons[Tool(tool)]
    drag(button, QPoint(20, 10), button.mapFromGlobal(window.workspace.canvas.mapToGlobal(at)))


def draw_arc(window, parent, child):
    canvas = window.workspace.canvas
    drag(canvas, rim_of(canvas, parent) - QPoint(2, 0), title_of(canvas, child))


def draw_past_arc(window, parent, child):
    canvas, button = window.workspace.canvas, window.workspace.sidebar.buttons[Tool.PAST]
    click(button, button.rect().center())
    for name in (parent, child):
        click(canvas, title_of(canvas, name))
    canvas.pointer.choose(None)


def click_node(window, name):
    click(window.workspace.canvas, title_of(window.workspace.canvas, name))
    pause()


def type_states(window, name, states):
    click_node(window, name)
    grid = window.workspace.table.grid
    click(grid.viewport(), grid.places.rect(Cell(grid.places.name_index, 0)).center())
    type_text(window, "".join(f"{state}\n" for state in states))


def type_table(window, name, cells):
    """The last cell is left half typed."""
    click_node(window, name)
    grid = window.workspace.table.grid
    click(grid.viewport(), grid.places.rect(Cell(0, 0)).center())
    type_text(window, "\n".join(cells.split()))


def add_nodes(window, *nodes):
    for tool, name, x, y in nodes:
        drag_out(window, tool, QPoint(x, y))
        type_text(window, f"{name}\n")


def repeat_all_between(window, corner, opposite):
    drag(window.workspace.canvas, QPoint(*corner), QPoint(*opposite))
    press(window, "Ctrl+T")


def type_horizon(window, text):
    canvas = window.workspace.canvas
    click(canvas, canvas.camera.to_view(caption_box(canvas.scene).mean(axis=0)).toPoint())
    type_text(window, f"{text}\n")


def paste(window, text):
    QApplication.clipboard().setText(text)
    press(window, "Ctrl+V")


def paste_in(window, name, cell, text):
    click_node(window, name)
    grid = window.workspace.show_tab("table").grid
    click(grid.viewport(), grid.places.rect(cell).center())
    paste(window, text)


def paste_parameters(window, text):
    view = window.workspace.show_tab("parameters").view
    view.setFocus()
    view.clearSelection()
    paste(window, text)


def type_formula(window, name, text):
    click_node(window, name)
    type_in(window, window.workspace.show_tab("table").editor.formula.edit, text)


def type_in(window, field, text):
    field.setFocus()
    field.selectAll()
    enter(window, text)


def enter(window, text):
    type_text(window, text)
    while popup := QApplication.activePopupWidget():  # the list of names that could follow
        popup.hide()
    window.activateWindow()
    wait_until(window.isActiveWindow)
    press(window, "Return")
    pause()


def draw_wildcatter(window):
    add_nodes(
        window,
        ("chance", "Oil", 620, 90),
        ("decision", "Test", 160, 270),
        ("chance", "Result", 390, 90),
        ("decision", "Drill", 390, 270),
        ("utility", "Cost", 160, 90),
        ("utility", "Payoff", 620, 270),
    )
    arcs = "Test Result, Oil Result, Test Drill, Result Drill, Test Cost, Drill Payoff, Oil Payoff"
    for arc in arcs.split(","):
        draw_arc(window, *arc.split())


def fill_in_wildcatter(window):
    type_states(window, "Oil", ["dry", "wet", "soaking"])
    type_states(window, "Result", ["closed", "open", "diffuse"])
    for name, cells in {
        "Oil": "0.5 30% 1/5",
        "Cost": "-10 0",
        "Payoff": "-70 50 200 0 0 0",
        "Result": ".1 .3 .6 .3 .4 .3 .5 .4 .1" + " 1/3" * 9,
    }.items():
        type_table(window, name, cells)
        if name != "Result":
            press(window, "Return")
