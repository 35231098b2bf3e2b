"""The widget that shows an analysis as a table."""

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QTableView, QWidget

from engine.narration.sheets import Number, ResultSheet
from meugui.text import tooltip
from meugui.widgets.eliding import lines_when_wrapped
from meugui.widgets.looks import LEFT, RIGHT
from meugui.widgets.spreadsheet_copy import copy_records
from meugui.widgets.two_line_header import TwoLineHeader

Index = QModelIndex | QPersistentModelIndex
_WIDEST_COLUMN, _LEAST_FOR_NOTES, _SHORT_TITLE = 340, 200, 130
_MOST_LINES = 5
_MARGIN = 22  # beside a cell's text: the style sheet's padding, and Qt's own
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
        self.header = TwoLineHeader(self)
        self._cells: list[int] = []  # the width of each column's cells, if none is cut
        self._titles: list[tuple[int, int]] = []  # and of its title, on two lines and on one
        self._wrapped = 0  # rows that have been given a height of their own
        self._row_height = self.fontMetrics().height() + 7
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
        self.verticalHeader().setDefaultSectionSize(self._row_height)
        self.header.setMinimumSectionSize(84)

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
        self._measure()  # first, since the reset may resize the view
        self._model.endResetModel()
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    @property
    def _has_spare_height(self) -> bool:
        return 2 * self._row_height * (len(self.sheet.rows) + 1) <= self.height()

    def _fit(self) -> None:
        room = self.viewport().width()
        widths = self._share_out(self._wanted(room), room)
        self.header.setStretchLastSection(False)  # which would keep its old width
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
        self.header.setStretchLastSection(not any(self._model.numeric[-1:]))  # numbers would stray
        self.header.fit(list(self.sheet.headers))
        self._wrap_rows(list(map(self.columnWidth, range(len(widths)))))

    def _wanted(self, room: int) -> list[int]:
        """Long titles take two lines if columns would otherwise be out of sight."""
        least, numeric = self.header.minimumSectionSize(), self._model.numeric
        columns = list(zip(self._cells, self._titles, strict=True))
        wanted = [max(least, cells, whole) for cells, (_, whole) in columns]
        notes = max(0, wanted[-1] - _LEAST_FOR_NOTES) if numeric and not numeric[-1] else 0
        if sum(wanted) - notes <= room:
            return wanted
        return [
            max(least, cells, halved if whole > _SHORT_TITLE else whole)
            for cells, (halved, whole) in columns
        ]

    def _share_out(self, wanted: list[int], room: int) -> list[int]:
        """The last column pushes nothing out of sight, so it is whole unless it can wrap."""
        numeric = self._model.numeric
        widths = [w if numeric[c] else min(_WIDEST_COLUMN, w) for c, w in enumerate(wanted[:-1])]
        if wanted and not numeric[-1] and self._has_spare_height:
            return [*widths, min(wanted[-1], max(_LEAST_FOR_NOTES, room - sum(widths)))]
        return widths + wanted[-1:]

    def _wrap_rows(self, widths: list[int]) -> None:
        """Words that would be cut take more lines, if the height is going spare."""
        cut = [column for column, width in enumerate(widths) if width < self._cells[column]]
        rows = self.sheet.rows if cut and self._has_spare_height else ()
        metrics, before, self._wrapped = self.fontMetrics(), self._wrapped, len(rows)
        if bool(rows) != self.wordWrap():
            self.setWordWrap(bool(rows))
        for row in range(len(rows), before):
            self.setRowHeight(row, self._row_height)
        for row, cells in enumerate(rows):
            lines = (lines_when_wrapped(str(cells[c]), metrics, widths[c] - _MARGIN) for c in cut)
            more = min(_MOST_LINES, max(lines)) - 1
            self.setRowHeight(row, self._row_height + more * metrics.lineSpacing())

    def _measure(self) -> None:
        """From rows spread over the sheet. Qt would see only the first, and take far longer."""
        self.ensurePolished()
        headers, rows = self.sheet.headers, self.sheet.rows
        width = self.fontMetrics().horizontalAdvance
        self._titles = list(map(self.header.widths_for, headers))
        self._cells = [0] * len(headers)
        if headers and rows:
            stride = len(rows) * len(headers) // _CELLS_MEASURED + 1
            sample = [rows[0], *(rows[row] for row in range(len(rows) - 1, 0, -stride))]
            columns = zip(*sample, strict=True)
            self._cells = [_MARGIN + max(map(width, {*map(str, each)})) for each in columns]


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
