"""A policy's table as Qt's views read it."""

import math
from functools import lru_cache
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import (
    QColor,
)
from PySide6.QtWidgets import (
    QWidget,
)

from engine import Kind
from engine.analysis.policy_table import PolicyTable, Row
from engine.wording import compared, percent, spoken
from meugui import theme
from meugui.text import tooltip
from meugui.widgets.looks import RIGHT, scaled

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class PolicyModel(QAbstractTableModel):
    """The columns are the observations, the choice, the probability, the options and the margin."""

    def __init__(self, table: PolicyTable, value_name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = table
        self.stale = False
        self._row = lru_cache(256)(table.row)
        self._choice = len(table.observed)
        self.bold = scaled(parent.font(), bold=True)
        self.headers = [(node.label, f"What is known of {node.label}") for node in table.observed]
        self.headers.append((table.decision.label, "The option that the strategy takes"))
        self.headers.append(("Prob.", "How often the strategy meets this situation"))
        if table.has_values and table.decision.between:
            self.headers.append(("Value", f"{value_name} here"))
        elif table.has_values:
            options = table.decision.states
            self.headers += [(option, f"{value_name} of “{option}” here") for option in options]
            self.headers.append(("Margin", "How much better the choice is than the next best"))

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.table)

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.headers)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation is Qt.Orientation.Horizontal:
            if role == _Role.DisplayRole:
                return self.headers[section][0]
            if role == _Role.ToolTipRole:
                return tooltip(self.headers[section][1])
        return None

    def data(self, index: _Index, role: int = 0) -> Any:
        row, column = self._row(index.row()), index.column()
        if role == _Role.DisplayRole:
            return self.text(index.row(), column)
        if role == _Role.TextAlignmentRole and column > self._choice:
            return RIGHT
        if role == _Role.ToolTipRole:
            never = "The strategy never meets this situation."
            return tooltip(self.text(index.row(), column, digits=10) if row.reachable else never)
        if self.stale or not row.reachable:
            return QColor(theme.current().muted) if role == _Role.ForegroundRole else None
        option = column - self._choice - 2
        if role == _Role.ForegroundRole and 0 <= option < len(row.values):
            return QColor(theme.current().muted) if math.isnan(row.values[option]) else None
        if role == _Role.BackgroundRole and column == self._choice:
            return QColor(theme.current().fill[Kind.DECISION])
        if role == _Role.FontRole and (
            column == self._choice or option == row.choice < len(self.table.decision.states)
        ):
            return self.bold
        return None

    def text(self, index: int, column: int, digits: int = 4) -> str:
        row: Row = self._row(index)
        option = column - self._choice - 2
        if column < self._choice:
            return row.states[column]
        if column == self._choice:
            options = self.table.decision.states
            return options[row.choice] if options else spoken(row.amount, digits=digits)
        if option < 0:
            if math.isnan(row.probability):
                return "–"
            return percent(row.probability) if row.reachable else "never"
        if option < len(row.values):
            rivals = [row.values[option], *row.values[row.choice : row.choice + 1]]
            rivals.append(rivals[-1] - row.margin)
            return self.table.lack(row, option) or compared(rivals, digits=digits)[0]
        return "tie" if row.margin == 0 else spoken(row.margin, digits=digits - 1)
