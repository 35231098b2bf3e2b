"""A line that says what is wrong or what to do next, with buttons that do it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QResizeEvent
from PySide6.QtWidgets import QPushButton, QWidget

from meugui.tables import numbers
from meugui.text import menu_text
from meugui.widgets.labels import caption
from meugui.widgets.layouts import hbox

Remedies = Mapping[str, Callable[[], object]]


class Status(NamedTuple):
    text: str
    bad: bool = False
    remedies: Remedies | None = None


def reading_remedies(error: Exception, retry: Callable[[str], object]) -> Remedies:
    """For a number that can be read in two ways. ``retry`` takes the decimal mark."""
    readings = error.readings if isinstance(error, numbers.AmbiguousNumber) else {}
    return {
        f"Read as {numbers.editable(value)}": partial(retry, mark)
        for mark, value in readings.items()
    }


class MessageLine(QWidget):
    def __init__(self, one_line: bool = False, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        # For all but errors, so that moving about never shifts the layout.
        self._one_line = one_line
        self.label = caption(wrap=True)
        self.buttons = [QPushButton(), QPushButton()]
        self._remedies: list[Callable[[], object]] = []
        row = hbox(self, margins=(10, 1, 8, 1))
        row.addWidget(self.label, 1)
        for index, button in enumerate(self.buttons):
            button.setStyleSheet("padding: 1px 10px;")
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click leaves the editing as it is
            button.clicked.connect(lambda _=False, index=index: self._remedies[index]())
            row.addWidget(button)
        self.setMinimumHeight(self.fontMetrics().height() + 8)
        self.text = ""
        self.say("")

    def say(self, text: str, bad: bool = False, remedies: Remedies | None = None) -> None:
        if bad and text != self.text and self.isVisible():  # a screen reader's focus is elsewhere
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))
        self.text, self._bad = text, bad
        role = "bad" if bad else "muted"
        if self.label.property("role") != role:
            self.label.setProperty("role", role)
            self.label.style().polish(self.label)
        names = list(remedies or {})
        self._remedies = list((remedies or {}).values())
        for index, button in enumerate(self.buttons):
            button.setVisible(index < len(names))
            button.setText(menu_text(names[index]) if index < len(names) else "")
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        cut = self._one_line and not self._bad
        room = self.width() - 24 - 170 * len(self._remedies) if cut else 4 * max(300, self.width())
        text = self.text.replace("\n", " ") if cut else self.text
        self.label.setWordWrap(not cut)
        self.label.setText(self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room))
