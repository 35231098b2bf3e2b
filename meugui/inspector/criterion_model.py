"""The criteria as rows, for Qt's table view."""

import math
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from engine import Diagram
from engine.model import criterion_edits, parameter_edits
from engine.model.calculated import formula_of
from engine.model.criteria import Criterion
from engine.wording import listed
from meugui import theme
from meugui.definitions import typed_numbers
from meugui.document.document import Document
from meugui.inspector.parameter_model import FORMULA_ROLE
from meugui.inspector.rows import Index, Role, RowsModel
from meugui.tables import numbers
from meugui.tables.entry import decimal_mark
from meugui.widgets.looks import LEFT, RIGHT

COLUMNS = {  # each field's heading and tip
    "name": ("Name", ""),
    "units": ("Units", "Such as $, £ or QALY"),
    "minimise": ("Less is better", "Tick this for a cost, which is then subtracted"),
    "weight": ("Weight", "What one unit is worth. Leave it empty if it has no price yet."),
    "discount": ("Discount rate", "For each unit of time, in a model that repeats"),
    "utilities": ("Utilities", "Those that count toward it"),
}
NUMBERS = ("weight", "discount")
_FIELDS = tuple(COLUMNS)
_MOST_NAMES = 8


class CriterionModel(RowsModel):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent)
        self.rows: list[Criterion] = []
        self._refused: dict[tuple[int, int], str] = {}  # a text that stays in its cell to be mended

    def refresh(self) -> None:
        self._refused = {}
        self.show_rows(list(self.document.diagram.criteria))

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        heading, tip = COLUMNS[field := _FIELDS[section]]
        answers: dict[int, object] = {
            Role.DisplayRole: heading,
            Role.ToolTipRole: tip,
            Role.TextAlignmentRole: RIGHT if field in NUMBERS else LEFT,
        }
        return answers.get(role)

    def flags(self, index: Index) -> Qt.ItemFlag:
        others = {"minimise": Qt.ItemFlag.ItemIsUserCheckable, "utilities": Qt.ItemFlag.NoItemFlags}
        own = others.get(_FIELDS[index.column()], Qt.ItemFlag.ItemIsEditable)
        return super().flags(index) | own

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, field = self.rows[index.row()], _FIELDS[index.column()]
        refused = self._refused.get((index.row(), index.column()))
        number = getattr(row, field) if field in NUMBERS else None
        match role:
            case Role.CheckStateRole if field == "minimise":
                return Qt.CheckState.Checked if row.minimise else Qt.CheckState.Unchecked
            case Role.TextAlignmentRole:
                return RIGHT if field in NUMBERS else LEFT
            case Role.DisplayRole:
                return refused or self._shown(row, field)
            case Role.EditRole:
                return refused or _editable(row, field)
            case Role.ForegroundRole if refused or (number is not None and math.isnan(number)):
                return QColor(theme.current().bad)
            case Role.ForegroundRole if field == "utilities" or (field in NUMBERS and not number):
                return QColor(theme.current().muted)
        return formula_of(number) if role == FORMULA_ROLE and not refused else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        row, field, text = self.rows[index.row()], _FIELDS[index.column()], str(value).strip()
        self._refused = {}
        if role != Role.CheckStateRole and text == _editable(row, field):
            return True

        def change(diagram: Diagram) -> Diagram:
            new: object = text
            if field == "minimise":
                new = Qt.CheckState(value) == Qt.CheckState.Checked
            elif field == "weight" and not text:
                new = None
            elif field in NUMBERS:
                new = typed_numbers.read(text or "0", decimal_mark(), diagram)
                if not isinstance(new, str) and (own := _own_parameter(diagram, row, field)):
                    return parameter_edits.update_parameter(diagram, own, value=new)
            return criterion_edits.update_criterion(diagram, row.name, **{field: new})

        if not (done := self.edit("Change Criterion", change)):
            self._refused = {(index.row(), index.column()): text}
        return done

    def _shown(self, row: Criterion, field: str) -> str:
        if field == "utilities":
            users = criterion_edits.utilities_of(self.document.diagram, row.name)
            return listed([node.label for node in users], most=_MOST_NAMES) or "none yet"
        if field not in NUMBERS:
            return _editable(row, field)
        if (number := getattr(row, field)) is None:
            return "no price yet"
        if math.isnan(number):
            return "?"
        is_rate = field == "discount"
        return numbers.shown(number * (100 if is_rate else 1), decimal_mark()) + "%" * is_rate


def _own_parameter(diagram: Diagram, row: Criterion, field: str) -> str | None:
    """One that serves only this cell. Typing over it would leave it in reports at its old value."""
    name = formula_of(getattr(row, field))
    plain = any(each.name == name and not formula_of(each.value) for each in diagram.parameters)
    return name if plain and parameter_edits.users(diagram)[name] == [row.name] else None


def _editable(row: Criterion, field: str) -> str:
    if field in NUMBERS:
        return numbers.editable(getattr(row, field), decimal_mark())
    return {"name": row.name, "units": row.units}.get(field, "")
