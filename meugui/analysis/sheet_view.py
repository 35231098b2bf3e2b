"""The widget that shows an analysis as a table."""

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QTableView, QWidget

from engine.narration.sheets import Number, ResultSheet
from meugui.text import tooltip
from meugui.widgets.looks import LEFT, RIGHT
from meugui.widgets.spreadsheet_copy import copy_records

Index = QModelIndex | QPersistentModelIndex
_WIDEST_COLUMN = 340


def copy_rows(sheet: ResultSheet, rows: list[int]) -> None:
    """To the clipboard, under their header, with numbers as the user's spreadsheet reads them."""
    copy_records(sheet.records(rows))


class ResultSheetView(QTableView):
    """A read-only table of any length."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _ResultModel(self)
        self.setModel(self._model)
        self.setAccessibleName("The figures")
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item { padding: 0 6px; }")
        self.setWordWrap(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setAlternatingRowColors(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setMinimumSectionSize(84)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(40)

    @property
    def sheet(self) -> ResultSheet:
        return self._model.sheet

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            rows = [index.row() for index in self.selectionModel().selectedRows()]
            copy_rows(self.sheet, rows)
        else:
            super().keyPressEvent(event)

    def show_sheet(self, sheet: ResultSheet) -> None:
        self._model.beginResetModel()
        self._model.sheet = sheet
        self._model.numeric = [sheet.is_numeric(column) for column in range(len(sheet.headers))]
        self._model.endResetModel()
        header = self.horizontalHeader()
        header.setStretchLastSection(not any(self._model.numeric[-1:]))  # or it would stray far
        for column in range(len(sheet.headers)):
            width = max(self.sizeHintForColumn(column) + 2, header.sectionSizeHint(column))
            is_last = column == len(sheet.headers) - 1  # so its length pushes nothing out of sight
            self.setColumnWidth(
                column,
                width if is_last or self._model.numeric[column] else min(_WIDEST_COLUMN, width),
            )


class _ResultModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.sheet = ResultSheet((), ())
        self.numeric: list[bool] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.headers)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            cell = self.sheet.rows[index.row()][index.column()]
            if role == Qt.ItemDataRole.ToolTipRole and isinstance(cell, Number):
                return tooltip(cell.full_text)
            return self._text(str(cell), role)
        return self._alignment(index.column(), role)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> object:
        if orientation == Qt.Orientation.Vertical or section >= len(self.numeric):
            return None
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return self._text(self.sheet.headers[section], role)
        return self._alignment(section, role)

    def _text(self, text: str, role: int) -> str:
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)

    def _alignment(self, column: int, role: int) -> object:
        if role != Qt.ItemDataRole.TextAlignmentRole:
            return None
        return RIGHT if self.numeric[column] else LEFT
