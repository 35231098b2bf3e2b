"""The table as Qt's accessibility sees it: a model of words, and a current cell.

PySide cannot implement Qt's accessible table interface, so the grid inherits that of QTableView.
It draws for itself, because QTableView has no nested or editable headers and no frozen sums, and
takes a third of a second to select 100,000 cells.
"""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QTableView, QWidget

from meugui.tables import spoken
from meugui.tables.geometry import Cell, Geometry
from meugui.tables.selection import Selection

Index = QModelIndex | QPersistentModelIndex
_WORDS = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)


class _Words(QAbstractTableModel):
    """The rows and columns as on screen, with the states' names and the sums among them."""

    places: Geometry | None = None
    _shape = (0, 0)

    def show(self, places: Geometry | None) -> None:
        """Always afresh, since a screen reader remembers the words of the cells it has met."""
        self.beginResetModel()
        self.places, self._shape = places, (0, 0)
        if places:
            along = places.situations.count - places.name_index
            across = places.states.count + bool(places.states.tail)
            self._shape = (along, across) if places.transposed else (across, along)
        self.endResetModel()

    def cell(self, index: Index) -> Cell:
        assert self.places is not None  # or there would be no index
        place = index.row(), index.column()
        along, state = place if self.places.transposed else place[::-1]
        return Cell(along + self.places.name_index, state)

    def index_of(self, cell: Cell) -> QModelIndex:
        assert self.places is not None
        place = cell.situation - self.places.name_index, cell.state
        return self.index(*(place if self.places.transposed else place[::-1]))

    def rowCount(self, parent: Index | None = None) -> int:
        return self._shape[0]

    def columnCount(self, parent: Index | None = None) -> int:
        return self._shape[1]

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable  # or Qt turns input methods off

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.places is None or role not in _WORDS or not index.isValid():
            return None
        return spoken.cell_words(self.places, self.cell(index))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        down = orientation == Qt.Orientation.Vertical
        if self.places is None or role not in _WORDS or not 0 <= section < self._shape[not down]:
            return None
        if down == self.places.transposed:
            return spoken.situation_words(self.places, section + self.places.name_index)
        return spoken.state_words(self.places, section)


class AccessibleTable(QTableView):
    """Leaves drawing, scrolling, the mouse and the keys to its subclasses."""

    cell_wanted = Signal(object)  # a screen reader selected this Cell

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.words = _Words(self)
        self._mirroring = False
        self.setModel(self.words)
        self.setAutoScroll(False)
        self.setTabKeyNavigation(False)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.horizontalHeader().hide()
        self.verticalHeader().hide()
        super().updateGeometries()  # once, to hide the corner between the headers

    def mirror(self, chosen: Selection) -> None:
        self._mirroring = True
        if self.words.places:
            cursor, flag = self.words.index_of(chosen.cursor), QItemSelectionModel.SelectionFlag
            (left, right), (top, bottom) = map(sorted, zip(chosen.cursor, chosen.end, strict=True))
            corners = map(self.words.index_of, (Cell(left, top), Cell(right, bottom)))
            self.selectionModel().select(QItemSelection(*corners), flag.ClearAndSelect)
            self.selectionModel().setCurrentIndex(cursor, flag.NoUpdate)
        self._mirroring = False

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        """Qt's own would list every cell of the selection."""
        if not (self._mirroring or selected.isEmpty()):
            self.cell_wanted.emit(self.words.cell(selected.first().topLeft()))

    def focusInEvent(self, event: QFocusEvent) -> None:
        QTimer.singleShot(0, self, self._point_to_cursor)  # after Qt has announced the whole table

    def visualRect(self, index: Index) -> QRect:
        places = self.words.places
        return places.rect(self.words.cell(index)) if places and index.isValid() else QRect()

    def indexAt(self, point: QPoint) -> QModelIndex:
        cell = self.words.places.cell_at(point) if self.words.places else None
        return self.words.index_of(cell) if cell else QModelIndex()

    def updateGeometries(self) -> None:
        """Qt's own would set the scroll bars' ranges."""

    def doItemsLayout(self) -> None:
        """Qt's own would draw the table a second time."""

    def _point_to_cursor(self) -> None:
        if self.hasFocus():
            self.currentChanged(self.currentIndex(), QModelIndex())
