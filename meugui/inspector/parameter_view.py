"""The table of parameters, with its selection, and columns that share the width there is."""

from PySide6.QtCore import QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView

from engine import Diagram, ModelError, Parameter
from engine.model.calculated import formula_of
from engine.wording import counted
from meugui.definitions.parameter_trial import with_distribution
from meugui.inspector.number_cells import NumberCells
from meugui.inspector.parameter_model import ParameterModel, name_of, shown
from meugui.inspector.parameter_paste import FIELDS, NUMBERS
from meugui.inspector.rows import RowsView

# The least, the usual and the greatest width.
_WIDTHS = {
    "name": (110, 150, 330),
    "value": (60, 90, 280),
    "low": (50, 70, 200),
    "high": (50, 70, 200),
    "distribution": (110, 150, 300),
    "group": (90, 90, 180),
    "note": (50, 60, 200),
}
_LEAST_OF_A_NOTE = 110
_Flag = QItemSelectionModel.SelectionFlag


class ParametersView(RowsView):
    def __init__(self, model: ParameterModel) -> None:
        super().__init__("Parameters", model)
        self._model = model
        self._chosen: set[str] = set()  # columns whose width the user has set
        self._wanted: dict[str, tuple[int, int]] = {}  # the least and the full width
        self._fitting = False
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # the ends tell names apart
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setStretchLastSection(True)
        header.sectionResized.connect(self._keep_width)
        cells = NumberCells(model.document, self)
        for field in (*NUMBERS, "distribution"):
            self.setItemDelegateForColumn(FIELDS.index(field), cells)

    def select(self, cell: QModelIndex) -> None:
        """Alone, even while Ctrl is down."""
        self.selectionModel().setCurrentIndex(cell, _Flag.ClearAndSelect)

    def select_correlated(self) -> None:
        """A lone parameter brings along those that it is correlated with."""
        names, model = list(map(name_of, self._model.rows)), self._model
        if len(rows := self.selected_rows()) == 1:
            pairs = ((each.first, each.second) for each in model.document.diagram.correlations)
            for name in {name for pair in pairs if names[rows[0]] in pair for name in pair}:
                self.selectionModel().select(model.index(names.index(name), 0), _Flag.Select)

    def set_distributions(self, texts: list[str]) -> None:
        """One for every selected row, or else several down the column."""
        rows = [self._model.rows[row] for row in self.selected_rows()]
        if len(texts) == 1:
            texts = texts * sum(isinstance(row, Parameter) for row in rows)
        elif len(rows) != len(texts):
            rows = self._model.rows[min(self.selected_rows(), default=0) :]
        names = [row.name for row in rows if isinstance(row, Parameter)]

        def change(diagram: Diagram) -> Diagram:
            if len(texts) > len(names):
                room = counted(len(names), "parameter")
                raise ModelError(f"There are {len(texts)} distributions, for {room}.")
            for name, text in zip(names, texts, strict=False):
                diagram = with_distribution(diagram, name, text)
            return diagram

        self._model.edit("Set Distributions", change)

    def refresh(self) -> None:
        """The cursor stays with its name, when rows come or go."""
        model, cursor = self._model, self.currentIndex()
        name = name_of(model.rows[cursor.row()]) if cursor.isValid() else None
        column = cursor.column()
        model.refresh()
        names = list(map(name_of, model.rows))
        if name in names and not self.currentIndex().isValid():
            self.select(model.index(names.index(name), column))
        self._measure()

    def _measure(self) -> None:
        rows = self._model.rows
        for field in FIELDS:
            plain = [shown(row, field) for row in rows]
            least, usual, most = _WIDTHS[field]
            if field in NUMBERS:  # a formula may be cut short, but never its value
                formulas = [formula_of(getattr(row, field, None)) for row in rows]
                least = max(least, self.width_for(plain))
                plain = [f"{f} = {text}" for f, text in zip(formulas, plain, strict=True) if f]
                least += 24 * bool(plain)
            elif field == "note" and any(plain):
                least = _LEAST_OF_A_NOTE
            self._wanted[field] = least, max(least, usual, min(most, self.width_for(plain)))
        self._fit()

    def hide_fields(self, *fields: str) -> None:
        """Groups show once there are any."""
        grouped = any(isinstance(row, Parameter) and row.group for row in self._model.rows)
        self._fitting = True
        for column, field in enumerate(FIELDS):
            self.setColumnHidden(column, field in fields or (field == "group" and not grouped))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _keep_width(self, column: int) -> None:
        header = self.horizontalHeader()
        is_last = all(map(self.isColumnHidden, range(column + 1, len(FIELDS))))
        if header.underMouse() and not (self._fitting or is_last):
            self._chosen.add(FIELDS[column])

    def _fit(self) -> None:
        """Beyond each column's least width, names, distributions and groups come first."""
        visible = [
            f for c, f in enumerate(FIELDS) if f in self._wanted and not self.isColumnHidden(c)
        ]
        widths = {
            f: self.columnWidth(FIELDS.index(f)) if f in self._chosen else self._wanted[f][0]
            for f in visible
        }
        for fields in (("name", "distribution", "group"), visible):
            wants = {
                f: self._wanted[f][1] - widths[f] for f in {*fields} & {*visible} - self._chosen
            }
            spare = self.viewport().width() - sum(widths.values())
            share = min(max(spare / (sum(wants.values()) or 1), 0), 1)
            widths |= {field: widths[field] + int(share * want) for field, want in wants.items()}
        self._fitting = True
        for field, width in widths.items():
            self.setColumnWidth(FIELDS.index(field), width)
        self._fitting = False
