"""Working the canvas with mouse and key events, as a user would."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from engine.layout.curves import trace
from meugui.canvas.node_artist import row_box

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def move(widget, point, held=Qt.MouseButton.NoButton):
    at = QPointF(point)
    event = QMouseEvent(
        QEvent.Type.MouseMove, at, widget.mapToGlobal(at), Qt.MouseButton.NoButton, held, NO_KEYS
    )
    QApplication.sendEvent(widget, event)


def click(widget, point, keys=NO_KEYS):
    QTest.mouseClick(widget, LEFT, keys, point)


def drag(widget, start, end, release=True, button=LEFT, keys=NO_KEYS):
    QTest.mousePress(widget, button, keys, start)
    move(widget, (start + end) / 2, button)
    move(widget, end, button)
    if release:
        QTest.mouseRelease(widget, button, keys, end)


def wheel(widget, point, notches, keys=NO_KEYS):
    at = QPointF(point)
    event = QWheelEvent(
        at,
        widget.mapToGlobal(at),
        QPoint(),
        QPoint(0, round(120 * notches)),
        Qt.MouseButton.NoButton,
        keys,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(widget, event)


def context_menu(canvas, point):
    reason = QContextMenuEvent.Reason.Mouse
    QApplication.sendEvent(canvas, QContextMenuEvent(reason, point, canvas.mapToGlobal(point)))
    return QApplication.activePopupWidget()


def submenu_entries(menu, action):
    """In PySide 6.8, ``QAction.menu()`` hands the submenu to Python, which then deletes it."""
    owners = (each for each in menu.findChildren(QMenu) if each.menuAction() is action)
    return [entry for owner in owners for entry in owner.actions()]


def pick(menu, *texts):
    """Choose an entry, through submenus."""
    entries = menu.actions()
    for text in texts:
        (action,) = [entry for entry in entries if entry.text().replace("&", "") == text]
        entries = submenu_entries(menu, action)
    menu.hide()
    action.trigger()
    menu.close()


def title_of(canvas, name):
    """A pixel on the node that is neither its rim nor a belief bar."""
    canvas.enter_level_of(name)
    rows = canvas.scene.figures[canvas.scene.index[name]].rows
    return canvas.position_of(name) - QPoint(0, round(rows * 8 * canvas.camera.zoom))


def rim_of(canvas, name):
    canvas.enter_level_of(name)
    width = canvas.scene.figures[canvas.scene.index[name]].width
    return canvas.position_of(name) + QPoint(round(width / 2 * canvas.camera.zoom), 0)


def bar_of(canvas, name, row):
    box = row_box(canvas.scene.figures[canvas.scene.index[name]], row)
    middle = QPointF(box.left() + 15, box.center().y())
    return canvas.position_of(name) + (middle * canvas.camera.zoom).toPoint()


def middle_of_arc(canvas, parent, child):
    scene = canvas.scene
    arcs = [arc for arc in range(len(scene.arcs)) if scene.arc_names(arc) == (parent, child)]
    return canvas.camera.to_view(trace(scene.courses(np.array(arcs)), 2)[0, 1]).toPoint()


def picture(canvas):
    """The view, once it has finished drawing."""
    image = canvas.grab().toImage()
    while not canvas.backdrop.settled:
        image = canvas.grab().toImage()
    return image
