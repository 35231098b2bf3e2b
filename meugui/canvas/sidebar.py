"""The palette of nodes and tools, and a searchable list of the diagram's nodes."""

from PySide6.QtCore import (
    QEvent,
    QObject,
    QPointF,
    QSize,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QWidget,
)

from meugui import theme
from meugui.actions import Command, make_actions
from meugui.canvas.node_list import NodeList
from meugui.canvas.pointer import Tool
from meugui.canvas.view import CanvasView
from meugui.document.document import Document
from meugui.text import plain_label
from meugui.widgets.controls import ENTER_KEYS
from meugui.widgets.layouts import vbox

_PLACING = "Drag it onto the canvas, or click here and then there."
_TIPS = {
    Tool.CHANCE: f"Something uncertain. {_PLACING}",
    Tool.DECISION: f"A choice that you make. {_PLACING}",
    Tool.UTILITY: f"What outcomes are worth. {_PLACING}",
    Tool.QUANTITY: f"An uncertain amount, such as sales of 250, 600 or 1,400 million. {_PLACING}",
    Tool.CALCULATION: f"A number that a formula gives, such as profit. {_PLACING}",
    Tool.ARC: "Join two nodes. You can also drag from a node's rim at any time.",
    Tool.PAST: "An arc from the previous period, as in a Markov model. Both its ends repeat.",
    Tool.NOTE: f"Free text. {_PLACING}",
}


class Sidebar(QWidget):
    def __init__(
        self, document: Document, canvas: CanvasView, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self.buttons = {tool: _ToolButton(tool, canvas) for tool in Tool}
        self.search = QLineEdit(placeholderText="Find a node", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a node")
        self.node_list = NodeList(document, canvas)
        self._no_match = plain_label("No node matches.", wrap=True)
        self._no_match.setProperty("role", "muted")
        layout = vbox(self, margins=(8, 8, 8, 4), spacing=1)
        for button in self.buttons.values():
            layout.addWidget(button)
        layout.addSpacing(7)
        layout.addWidget(self.search)
        layout.addSpacing(4)
        layout.addWidget(self._no_match)
        layout.addWidget(self.node_list, 1)
        self._no_match.hide()
        self.search.textChanged.connect(self._filter)
        self.search.installEventFilter(self)
        document.replaced.connect(self.search.clear)
        keys = QKeySequence.StandardKey.Find
        find = Command("find", "&Find Node", "Find a node by name", self._search, keys, "find")
        self.commands = make_actions(self, [find])

    def sizeHint(self) -> QSize:
        return QSize(170, 400)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (*ENTER_KEYS, Qt.Key.Key_Down, Qt.Key.Key_Up):
            self.node_list.step(-1 if event.key() == Qt.Key.Key_Up else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self._canvas.setFocus()
        else:
            return False
        return True

    def _search(self) -> None:
        if dock := self.parentWidget():
            dock.show()
        self.search.setFocus()
        self.search.selectAll()

    def _filter(self, text: str) -> None:
        self.node_list.filter(text)
        self._no_match.setVisible(bool(text.strip()) and not self.node_list.nodes)


class _ToolButton(QToolButton):
    """Click it to take up the tool, or drag from it straight onto the canvas."""

    def __init__(self, tool: Tool, canvas: CanvasView) -> None:
        super().__init__()
        self._tool, self._canvas = tool, canvas
        self._carrying = False
        self.setText(" Past arc" if tool is Tool.PAST else f" {tool.capitalize()}")
        self.setIcon(theme.icon(tool.value))
        self.setIconSize(QSize(18, 18))
        self.setFixedHeight(self.fontMetrics().height() + 11)  # the list of nodes needs the room
        self.setToolTip(_TIPS[tool])
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(self._take_up)
        canvas.pointer.tool_changed.connect(self._show_tool)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if (
            not self._carrying
            and self.isDown()
            and not self.rect().contains(event.position().toPoint())
        ):
            self._carrying = True
            self.setDown(False)
            self._take_up(True)
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
        if self._carrying:
            self._canvas.pointer.move(self._on_canvas(event))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        super().mouseReleaseEvent(event)
        if self._carrying:
            self._carrying = False
            self.unsetCursor()
            if (position := self._on_canvas(event)) is None:
                self._canvas.pointer.choose(None)
            else:
                self._canvas.pointer.drop(position)

    def _on_canvas(self, event: QMouseEvent) -> QPointF | None:
        position = self._canvas.mapFromGlobal(event.globalPosition())
        return position if self._canvas.rect().contains(position.toPoint()) else None

    def _take_up(self, chosen: bool) -> None:
        self._canvas.setFocus()
        self._canvas.pointer.choose(self._tool if chosen else None)

    def _show_tool(self) -> None:
        self.setChecked(self._canvas.pointer.tool is self._tool)
