"""Fields that hand in what was typed on Enter, or on losing the focus."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from engine import Diagram
from engine.model.calculated import formula_of
from meugui import theme
from meugui.definitions import typed_numbers
from meugui.document.drafts import hand_in_drafts
from meugui.tables import numbers
from meugui.tables.entry import Entry, decimal_mark
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import vbox

_OPENING_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Space, Qt.Key.Key_F4)


def name_field(field: QWidget, name: str) -> None:
    """For a screen reader, which does not follow a form's label into a field of several parts."""
    (field.focusProxy() or field).setAccessibleName(name)


class LineField(Entry):
    def __init__(self, commit: Callable[[str], object], placeholder: str = "") -> None:
        super().__init__()
        self._commit, self._shown = commit, ""
        self.setPlaceholderText(placeholder)
        self.returnPressed.connect(self.finish)
        self.left.connect(self.finish)
        self.escaped.connect(self._revert)

    def show_value(self, text: str, afresh: bool) -> None:
        """What is being typed outlasts changes elsewhere in the diagram."""
        if afresh or text != self._shown:
            self._shown = text
            self._revert()

    def finish(self) -> None:
        """A refused text stays in the field, to be mended."""
        if self.isModified() and self._commit(self.text().strip()):
            self._revert()

    def _revert(self) -> None:
        self.setText(self._shown)
        if not self.hasFocus():
            self.setCursorPosition(0)


class NumberField(QWidget):
    """A number or a formula of parameters, over the formula's value or why it has none."""

    def __init__(self, commit: Callable[[str], object], placeholder: str = "") -> None:
        super().__init__()
        self.line, self.outcome = LineField(commit, placeholder), paragraph()
        column = vbox(self, spacing=3)
        column.addWidget(self.line)
        column.addWidget(self.outcome)
        self.setFocusProxy(self.line)

    def show_number(self, number: float | None, diagram: Diagram, afresh: bool) -> None:
        mark, colours = decimal_mark(), theme.current()
        self.line.show_value(numbers.editable(number, mark), afresh)
        self.line.offer(diagram.assumptions)
        if failure := typed_numbers.failure(number, diagram):
            say(self.outcome, failure, colours.bad)
        elif number is not None and formula_of(number):
            say(self.outcome, f"= {numbers.shown(number, mark)}", colours.muted)
        else:
            self.outcome.hide()


class NoteField(QPlainTextEdit):
    """``commit`` takes the text and the run of typing that it belongs to."""

    def __init__(self, commit: Callable[[str, object], object], placeholder: str) -> None:
        super().__init__()
        self._run = object()
        hand_in_drafts(self, self._hand_in)
        self._commit, self._shown = commit, ""
        self.setPlaceholderText(placeholder)
        self.setTabChangesFocus(True)
        self.setMinimumHeight(3 * self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        """It asks for no more than it must have, so that the panel scrolls only when it is full."""
        return self.minimumSize()

    def show_value(self, text: str, afresh: bool) -> None:
        if afresh or text != self._shown:
            self._shown = text
            if afresh or text != self.toPlainText():
                self._run = object()
                self.setPlainText(text)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._hand_in()
        self._run = object()

    def _hand_in(self) -> None:
        if self.document().isModified():
            self.document().setModified(False)
            self._commit(self.toPlainText(), self._run)


class ChoiceField(QComboBox):
    """Changes only by a choice from its open list, so no stray key or wheel edits the model."""

    def __init__(self) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _OPENING_KEYS:
            self.showPopup()
        else:
            event.ignore()
