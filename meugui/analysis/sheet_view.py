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
_CELLS_MEASURED = 600
# Qt asks for seven roles of each cell that it draws, and naming one costs more than answering.
_DISPLAY, _TOOLTIP = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole.value


def copy_rows(sheet: ResultSheet, rows: list[int]) -> None:
    """To the clipboard, under their header, with numbers as the user's spreadsheet reads them."""
    copy_records(sheet.records(rows))


class ResultSheetView(QTableView):
    """A read-only table of any length."""

    def __init__(self) -> None:
        super().__init__()
        self._model = _ResultModel(self)
        self._wanted: list[int] = []  # the width of each column, if nothing is cut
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
        self._wanted = self._measure()
        self._fit()

    def _fit(self) -> None:
        numeric, last = self._model.numeric, len(self._wanted) - 1
        self.horizontalHeader().setStretchLastSection(not any(numeric[-1:]))  # or it would stray
        for column, width in enumerate(self._wanted):
            whole = numeric[column] or column == last  # which pushes nothing out of sight
            self.setColumnWidth(column, width if whole else min(_WIDEST_COLUMN, width))

    def _measure(self) -> list[int]:
        """From rows spread over the sheet. Qt would see only the first, and take far longer."""
        headers, rows, header = self.sheet.headers, self.sheet.rows, self.horizontalHeader()
        if not headers:
            return []
        self.ensurePolished()
        width, header_size = self.fontMetrics().horizontalAdvance, header.fontMetrics().size
        titles = [header_size(0, text).width() for text in headers]
        margin = header.sectionSizeFromContents(0).width() - titles[0]
        wanted = [max(header.minimumSectionSize(), title + margin) for title in titles]
        if rows:
            stride = len(rows) * len(headers) // _CELLS_MEASURED + 1
            sample = [rows[0], *(rows[row] for row in range(len(rows) - 1, 0, -stride))]
            margin = self.sizeHintForIndex(self._model.index(0, 0)).width() + 3
            margin -= width(str(rows[0][0]))
            for column, cells in enumerate(zip(*sample, strict=True)):
                wanted[column] = max(wanted[column], margin + max(map(width, {*map(str, cells)})))
        return wanted


class _ResultModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.sheet = ResultSheet((), ())
        self.numeric: list[bool] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.headers)

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role == _ALIGNMENT:
            return RIGHT if self.numeric[index.column()] else LEFT
        if role not in (_DISPLAY, _TOOLTIP):
            return None
        cell = self.sheet.rows[index.row()][index.column()]
        if role == _DISPLAY:
            return str(cell)
        return tooltip(cell.full_text if isinstance(cell, Number) else cell)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if role not in (_DISPLAY, _TOOLTIP, _ALIGNMENT) or section >= len(self.numeric):
            return None
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _ALIGNMENT:
            return RIGHT if self.numeric[section] else LEFT
        text = self.sheet.headers[section]
        return text if role == _DISPLAY else tooltip(text)
