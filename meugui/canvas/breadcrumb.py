"""The way from the top level down to the submodel in view. Each step leads back there."""

from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolButton, QWidget

from engine.layout.captions import shortened
from meugui import theme
from meugui.canvas import ink
from meugui.text import menu_text, plain_label, tooltip
from meugui.widgets.layouts import hbox

TOP_LEVEL = "Top level"
_MOST_STEPS = 4  # after the top level


class Breadcrumb(QWidget):
    chosen = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.buttons: dict[str, QToolButton] = {}
        self._path: list[str] = []
        self._row = hbox(self, margins=(4, 2, 10, 2), spacing=2)
        self._row.setSizeConstraint(self._row.SizeConstraint.SetFixedSize)
        self.setAccessibleName("Submodel in view")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_NoMousePropagation)
        self.move(8, 6)
        self.hide()

    def show_path(self, path: list[str]) -> None:
        if path == self._path:
            return
        self._path, self.buttons = path, {}
        while (item := self._row.takeAt(0)) and (widget := item.widget()):
            widget.hide()
            widget.deleteLater()
        for name in ["", *path[-_MOST_STEPS:-1]] if path else ():
            button = self.buttons[name] = QToolButton(self)
            button.setText(menu_text(shortened(name) or TOP_LEVEL))
            button.setAccessibleName(f"Go to {name or TOP_LEVEL.lower()}")
            button.setToolTip(tooltip(f"Go to {name or 'the top level'}, or drop nodes here"))
            button.setStyleSheet("padding: 1px 4px;")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._choose, name))
            self._row.addWidget(button)
            self._row.addWidget(
                plain_label("› … ›" if len(path) > _MOST_STEPS and not name else "›")
            )
        if path:
            here = plain_label(shortened(path[-1], 40))
            here.setStyleSheet("font-weight: bold; padding-left: 4px;")
            self._row.addWidget(here)
        self.setVisible(bool(path))

    def box_of(self, submodel: str) -> QRectF:
        """In the pixels of the canvas."""
        return QRectF(self.buttons[submodel].geometry().translated(self.pos()))

    def step_at(self, pixel: QPointF) -> str | None:
        return next((name for name in self.buttons if self.box_of(name).contains(pixel)), None)

    def _choose(self, name: str, _checked: bool = False) -> None:
        self.chosen.emit(name)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(ink.pen(theme.current().border, 1))
            painter.setBrush(QColor(theme.current().window))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 7, 7)
