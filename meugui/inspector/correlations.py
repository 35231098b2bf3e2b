"""The correlations among some parameters, as a matrix."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from engine import Diagram, EngineError
from engine.model import parameter_edits
from meugui import theme
from meugui.document.document import Document
from meugui.inspector.correlation_paste import pasted_matrix
from meugui.inspector.rows import Index, Role, RowsModel, RowsView
from meugui.tables import clipboard, numbers
from meugui.tables.entry import decimal_mark
from meugui.tables.message import Status, reading_remedies
from meugui.tables.paste import is_one_cell
from meugui.text import tooltip
from meugui.widgets.looks import LEFT, RIGHT

_NAME_WIDTH, _CELL_WIDTH = 170, 62


class CorrelationModel(RowsModel):
    """Columns go by their rows' numbers, which leaves the room to the names."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent)
        self.rows: list[str] = []
        self._values: dict[frozenset[str], float] = {}

    def show_names(self, names: Sequence[str]) -> None:
        pairs = self.document.diagram.correlations
        self._values = {frozenset((each.first, each.second)): each.value for each in pairs}
        self.show_rows(list(names))

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.rows) + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        match role:
            case Role.TextAlignmentRole:
                return RIGHT if section else LEFT
            case Role.DisplayRole:
                return str(section) if section else "Correlations"
            case Role.ToolTipRole if section:
                return tooltip(self.rows[section - 1])
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if len(self.pair(index)) == 2 else flags

    def pair(self, index: Index) -> tuple[str, ...]:
        """Only one name, on the diagonal and among the names."""
        places = index.row(), index.column() - 1
        return tuple(dict.fromkeys(self.rows[place] for place in places if place >= 0))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        pair, colours = self.pair(index), theme.current()
        value = self._values.get(frozenset(pair), 0.0 if len(pair) == 2 else 1.0)
        match role:
            case Role.ToolTipRole:
                return tooltip("\n".join(pair))
            case Role.DisplayRole if not index.column():
                return f"{index.row() + 1}  {pair[0]}"
            case _ if not index.column():
                return None
            case Role.TextAlignmentRole:
                return RIGHT
            case Role.DisplayRole:
                return numbers.shown(round(value, 3), decimal_mark())
            case Role.EditRole:
                return numbers.editable(value, decimal_mark())
            case Role.ForegroundRole if len(pair) == 1 or not value:
                return QColor(colours.muted)
            case Role.BackgroundRole if len(pair) == 2 and value:
                hue = colours.accent if value > 0 else colours.muted
                return QColor(theme.mix(colours.surface, hue, 0.3 * abs(value)))
        return None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        (first, second), text = self.pair(index), str(value).strip() or "0"

        def change(diagram: Diagram) -> Diagram:
            typed = numbers.required(text, decimal_mark())
            if typed == self._values.get(frozenset((first, second)), 0):
                return diagram
            return parameter_edits.set_correlation(diagram, first, second, typed)

        return self.edit("Set Correlation", change)


class CorrelationsView(RowsView):
    said = Signal(object)  # a Status

    def __init__(self, document: Document, parent: QWidget) -> None:
        self.matrix = CorrelationModel(document, parent)
        super().__init__("Correlations", self.matrix)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().setDefaultSectionSize(_CELL_WIDTH)
        self.matrix.modelReset.connect(self._fit)
        self.paste_pressed.connect(self.paste)
        self.delete_pressed.connect(self._clear)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        room = self.viewport().width() - _CELL_WIDTH * len(self.matrix.rows)
        self.setColumnWidth(0, max(_NAME_WIDTH, room))

    def paste(self) -> None:
        text, index = clipboard.text(), self.currentIndex()
        if is_one_cell(text) and index.flags() & Qt.ItemFlag.ItemIsEditable:
            self.matrix.setData(index, text)
        else:
            self._paste_matrix(text)

    def _paste_matrix(self, text: str, mark: str | None = None) -> None:
        document = self.matrix.document
        try:
            after, remark = pasted_matrix(document.diagram, self.matrix.rows, text, mark)
        except EngineError as error:
            remedies = reading_remedies(error, partial(self._paste_matrix, text))
            self.said.emit(Status(f"Nothing was pasted. {error}", True, remedies))
            return
        document.edit("Paste Correlations", lambda _: after)
        if remark:
            self.said.emit(Status(remark))

    def _clear(self) -> None:
        pairs = [
            self.matrix.pair(index)
            for index in self.selectedIndexes()
            if index.data(Role.EditRole) != "0"
        ]

        def clear(diagram: Diagram) -> Diagram:
            for first, second in (pair for pair in pairs if len(pair) == 2):
                diagram = parameter_edits.set_correlation(diagram, first, second, 0)
            return diagram

        self.matrix.edit("Clear Correlations", clear)
