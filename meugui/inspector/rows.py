"""What the tables of parameters, criteria and a series' rows have in common."""

import heapq
from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QTableView, QWidget

from engine import Diagram, EngineError
from meugui.document.document import Document
from meugui.widgets.controls import ENTER_KEYS

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_PADDING = 20
_Move = QTableView.CursorAction


class RowsModel(QAbstractTableModel):
    refused = Signal(str)

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.document = document
        self.rows: list[Any] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def show_rows(self, rows: list[Any]) -> None:
        if len(rows) != len(self.rows):
            self.beginResetModel()
            self.rows = rows
            self.endResetModel()
        elif rows:  # even if they are equal as typed, since their formulas' values may differ
            self.rows = rows
            last = self.index(len(rows) - 1, self.columnCount() - 1)
            self.dataChanged.emit(self.index(0, 0), last)

    def edit(self, text: str, change: Callable[[Diagram], Diagram]) -> bool:
        try:
            after = change(self.document.diagram)
        except EngineError as error:
            self.refused.emit(str(error))
            return False
        return self.document.edit(text, lambda _: after)


class RowsView(QTableView):
    delete_pressed = Signal()
    paste_pressed = Signal()

    def __init__(self, name: str, model: RowsModel) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setModel(model)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)  # so that the buttons and forms of a row can be reached
        self.setStyleSheet("QTableView::item { padding: 0 5px; }")
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setHighlightSections(False)

    def width_for(self, texts: Iterable[str]) -> int:
        """Not through Qt's cells: each call into Qt would hand the turn to a busy worker."""
        longest = heapq.nlargest(4, texts, key=len)
        return max(map(self.fontMetrics().horizontalAdvance, longest), default=0) + _PADDING

    def selected_rows(self) -> list[int]:
        spans = self.selectionModel().selection().toList()
        return sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})

    def moveCursor(
        self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier
    ) -> QModelIndex:
        """Tab ends the typing in the last cell, where Qt would go round to the first."""
        old, new = self.currentIndex(), super().moveCursor(action, modifiers)
        before, after = ((each.row(), each.column()) for each in (old, new))
        wraps = {_Move.MoveNext: after < before, _Move.MovePrevious: after > before}
        return QModelIndex() if old.isValid() and wraps.get(action) else new

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            # Not by masking: on Windows, ~ShiftModifier lacks Ctrl and Alt too.
            is_plain = event.modifiers() in Qt.KeyboardModifier.ShiftModifier
            typing = is_plain and event.text().isalnum()
            if (
                typing
                or event.key() == Qt.Key.Key_F2
                or event.matches(QKeySequence.StandardKey.Delete)
            ):
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Delete):
            self.delete_pressed.emit()
        elif event.matches(QKeySequence.StandardKey.Paste):
            self.paste_pressed.emit()
        elif event.key() in ENTER_KEYS and self.state() != QTableView.State.EditingState:
            if self.currentIndex().flags() & Qt.ItemFlag.ItemIsEditable:
                self.edit(self.currentIndex())
        else:
            super().keyPressEvent(event)
