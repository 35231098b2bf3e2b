"""The rows of one series, for Qt's table view. A blank row at the end takes a new key."""

from bisect import bisect
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor

from engine import Diagram, ModelError, Series
from engine.model import parameter_edits
from meugui import theme
from meugui.inspector.rows import Index, Role, RowsModel, RowsView
from meugui.tables import numbers
from meugui.tables.entry import decimal_mark
from meugui.widgets.looks import RIGHT

_HEADINGS = ("Key", "Value")
_SAMPLES = 100
_LEAST_WIDTH = 100


class SeriesModel(RowsModel):
    key_placed = Signal(int)  # the row at which a typed key came to lie

    series: Series | None = None

    def show(self, series: Series | None) -> None:
        if series is self.series:
            return
        if (
            series
            and self.series
            and (series.name, series.keys) == (self.series.name, self.series.keys)
        ):
            self.series = series
            self.dataChanged.emit(self.index(0, 1), self.index(len(series.keys), 1))
        else:
            self.beginResetModel()
            self.series = series
            self.endResetModel()

    def samples(self, column: int) -> list[str]:
        """Texts that include about the longest: the extremes, and rows from all along."""
        own = (self.series.keys, self.series.values)[column] if self.series else (0.0,)
        some = min(own), max(own), min(own, key=abs), *own[:: 1 + len(own) // _SAMPLES]
        return [_shown(number, column, decimal_mark()) for number in some]

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if self.series is None else len(self.series.keys) + 1

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Role.TextAlignmentRole:
            return RIGHT
        across = orientation == Qt.Orientation.Horizontal
        return _HEADINGS[section] if across and role == Role.DisplayRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        if self._number(index) is None and index.column():
            return Qt.ItemFlag.NoItemFlags
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        number, mark = self._number(index), decimal_mark()
        if role == Role.TextAlignmentRole:
            return RIGHT
        if role == Role.ForegroundRole and number is None:
            return QColor(theme.current().muted)
        if role == Role.DisplayRole and number is None:
            return None if index.column() else "New key…"
        if role == Role.DisplayRole and number is not None:
            return _shown(number, index.column(), mark)
        return numbers.editable(number, mark) if role == Role.EditRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        series, row, column, text = self.series, index.row(), index.column(), str(value).strip()
        if series is None or text == self.data(index, Role.EditRole):
            return True
        rows = list(zip(series.keys, series.values, strict=True))

        def change(diagram: Diagram) -> Diagram:
            number = numbers.required(text, decimal_mark())
            if row < len(rows):
                rows[row] = (rows[row][0], number) if column else (number, rows[row][1])
            else:  # with the value that a look-up gave there until now
                rows.append((number, series.values[max(bisect(series.keys, number) - 1, 0)]))
            return _with_rows(diagram, series, rows)

        done = self.edit("Change Series", change)
        if done and not column:
            self.key_placed.emit(sorted(rows).index(rows[row]))
        return done

    def remove(self, chosen: Collection[int]) -> None:
        if (series := self.series) is not None:
            rows, gone = enumerate(zip(series.keys, series.values, strict=True)), set(chosen)
            kept = [pair for row, pair in rows if row not in gone]
            self.edit("Remove Rows", lambda diagram: _with_rows(diagram, series, kept))

    def _number(self, index: Index) -> float | None:
        if self.series is None or not 0 <= index.row() < len(self.series.keys):
            return None
        return (self.series.keys, self.series.values)[index.column()][index.row()]


class SeriesView(RowsView):
    """As wide as its numbers need."""

    def __init__(self, model: SeriesModel) -> None:
        super().__init__("Rows of the series", model)
        self._series = model
        self.horizontalHeader().setStretchLastSection(True)
        model.modelReset.connect(self._fit)
        model.dataChanged.connect(self._fit)

    def _fit(self) -> None:
        keys, values = (max(_LEAST_WIDTH, self.width_for(self._series.samples(c))) for c in (0, 1))
        self.setColumnWidth(0, keys)
        self.setFixedWidth(keys + values + self.verticalScrollBar().sizeHint().width())


def _shown(number: float, column: int, mark: str) -> str:
    """Keys are often years, which take no separator."""
    return numbers.shown(number, mark) if column else numbers.editable(number, mark)


def _with_rows(diagram: Diagram, series: Series, rows: Collection[tuple[float, float]]) -> Diagram:
    if not rows:
        raise ModelError(f"“{series.name}” needs at least one row.")
    keys, values = zip(*rows, strict=True)
    return parameter_edits.set_series(diagram, replace(series, keys=keys, values=values))
