"""The scenarios as columns beside the parameters' own values, for Qt's table view."""

import math
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from engine import Diagram
from engine.model import scenario_edits
from engine.model.calculated import as_number
from engine.narration.chart import shortened
from engine.narration.topics.scenarios import BASE
from meugui import theme
from meugui.definitions import typed_numbers
from meugui.document.document import Document
from meugui.inspector.rows import Index, Role, RowsModel
from meugui.inspector.scenario_paste import names_from
from meugui.tables import numbers
from meugui.tables.entry import decimal_mark
from meugui.text import tooltip
from meugui.widgets.looks import RIGHT

_NEW = "New scenario"


class ScenarioModel(RowsModel):
    """A row for each parameter. The first column is the model's, and the last is yet to be made."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent)
        self.rows: list[str] = []
        self.headings: list[str] = []
        self._columns: list[dict[str, float]] = []

    def refresh(self) -> None:
        diagram = self.document.diagram
        columns = [
            {each.name: each.value for each in diagram.parameters},
            *({n: as_number(v) for n, v in each.values.items()} for each in diagram.scenarios),
            {},
        ]
        # A file that was edited by hand may set a parameter that does not exist.
        rows = list(dict.fromkeys(name for column in columns for name in column))
        headings = [BASE, *(each.name for each in diagram.scenarios), _NEW]
        if resets := (rows, headings) != (self.rows, self.headings):
            self.beginResetModel()
        self.rows, self.headings, self._columns = rows, headings, columns
        if resets:
            self.endResetModel()
        else:
            self.show_rows(rows)

    def scenario_at(self, column: int) -> str | None:
        return self.headings[column] if 0 < column < len(self.headings) - 1 else None

    def number(self, row: int, column: int) -> float | None:
        return self._columns[column].get(self.rows[row])

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        names = self.headings if across else self.rows
        if not 0 <= section < len(names):
            return None
        if role == Role.TextAlignmentRole and across:
            return RIGHT
        if role == Role.ToolTipRole:
            return tooltip(names[section])
        if role == Role.DisplayRole:
            return names[section] if across else shortened(names[section], 44)
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() else flags

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        match role:
            case Role.TextAlignmentRole:
                return RIGHT
            case Role.DisplayRole:
                return _shown(self.number(index.row(), index.column()), decimal_mark())
            case Role.EditRole:
                return numbers.editable(self.number(index.row(), index.column()), decimal_mark())
            case Role.ForegroundRole if not index.column():
                return QColor(theme.current().muted)
        return None

    def texts(self, column: int) -> list[str]:
        mark = decimal_mark()
        return [_shown(number, mark) for number in self._columns[column].values()]

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        text = str(value).strip()
        return text == self.data(index, Role.EditRole) or self.fill([index], text)

    def fill(self, cells: list[Any], text: str) -> bool:
        """Give cells one value as typed, or none."""
        rows: dict[int, list[str]] = {}
        for cell in cells:
            if cell.column() and (text or self.scenario_at(cell.column())):
                rows.setdefault(cell.column(), []).append(self.rows[cell.row()])

        def change(diagram: Diagram) -> Diagram:
            value = typed_numbers.read(text, decimal_mark(), diagram) if text else None
            for column, parameters in rows.items():
                if (name := self.scenario_at(column)) is None:
                    name = names_from(diagram, len(diagram.scenarios), 1)[0]
                    diagram = scenario_edits.add_scenario(diagram, name)
                diagram = scenario_edits.set_values(diagram, name, dict.fromkeys(parameters, value))
            return diagram

        return self.edit("Change Scenario", change)


def _shown(number: float | None, mark: str) -> str:
    """A scenario's formula is not calculated, and so is shown as it was typed."""
    if number is None or math.isnan(number):
        return numbers.editable(number)
    return numbers.shown(number, mark)
