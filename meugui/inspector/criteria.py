"""The Criteria tab: what the utilities measure, and what each measure is worth."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine.model import criterion_edits
from engine.model.criteria import Criterion
from engine.model.fresh_names import FreshNames
from meugui.actions import Command, make_actions
from meugui.definitions import typed_numbers
from meugui.document.document import Document
from meugui.inspector.criterion_model import COLUMNS, NUMBERS, CriterionModel
from meugui.inspector.number_cells import NumberCells
from meugui.inspector.rows import RowsView
from meugui.tables.message import MessageLine
from meugui.widgets.controls import action_button
from meugui.widgets.layouts import hbox, vbox
from meugui.widgets.refreshing import Panel

_INTRODUCTION = (
    "Criteria keep utilities in their own units, such as cost in £ and effect in QALYs. "
    "Solve maximises their weighted sum."
)
_ADVICE = "Choose each utility’s criterion in Details. Type costs as positive numbers."
_WIDTHS = (150, 80, 110, 140, 120)
_WIDEST_NAME = 280


class CriteriaPanel(Panel):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.model = CriterionModel(document, self)
        self.view = RowsView("Criteria", self.model)
        self.message = MessageLine()
        # fmt: off
        self.commands = make_actions(self, [
            Command("cost_and_effect", "Cost and Effect",
                    "Add the usual pair, with a parameter for the willingness to pay",
                    self.add_pair, icon="utility"),
            Command("add_criterion", "Add", "Add a criterion", self._add, icon="add"),
            Command("delete", "Remove", "Remove the selected criteria", self._remove,
                    icon="remove"),
            Command("criterion_up", "Move Up", "List it earlier", partial(self._move, -1)),
            Command("criterion_down", "Move Down", "List it later", partial(self._move, 1)),
        ])
        # fmt: on
        self._arrange()
        self.view.delete_pressed.connect(self._delete)
        self.view.selectionModel().selectionChanged.connect(self._describe)
        # Queued, so that it outlasts the move to the next cell.
        self.model.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self.invalidate)
        self.refresh()

    def _arrange(self) -> None:
        header, cells = self.view.horizontalHeader(), NumberCells(self._document, self.view)
        header.setStretchLastSection(True)
        for column, width in enumerate(_WIDTHS):
            header.resizeSection(column, width)
        for field in NUMBERS:
            self.view.setItemDelegateForColumn(list(COLUMNS).index(field), cells)
        bar = hbox(margins=(6, 3, 6, 3))
        for action in self.commands.values():
            bar.addWidget(action_button(action))
        bar.addStretch()
        rows = vbox(self, spacing=0)
        rows.addLayout(bar)
        rows.addWidget(self.view, 1)
        rows.addWidget(self.message)

    def refresh(self) -> None:
        self.model.refresh()
        names = self.view.width_for(each.name for each in self.model.rows)
        self.view.setColumnWidth(0, max(self.view.columnWidth(0), min(names, _WIDEST_NAME)))
        for column in map(list(COLUMNS).index, NUMBERS):
            cells = (self.model.index(row, column) for row in range(self.model.rowCount()))
            needed = self.view.width_for(f"… = {cell.data()}" for cell in cells)
            self.view.setColumnWidth(column, max(self.view.columnWidth(column), needed))
        self._describe()

    def _describe(self) -> None:
        diagram, rows = self._document.diagram, self.view.selected_rows()
        for name, enabled in (
            ("cost_and_effect", not diagram.criteria),
            ("delete", bool(rows)),
            ("criterion_up", len(rows) == 1 and rows[0] > 0),
            ("criterion_down", len(rows) == 1 and rows[0] < len(diagram.criteria) - 1),
        ):
            self.commands[name].setEnabled(enabled)
        failures = (typed_numbers.failure(n, diagram) for c in diagram.criteria for n in c.numbers)
        failure = next(filter(None, failures), "")
        self.message.say(failure or (_ADVICE if diagram.criteria else _INTRODUCTION), bool(failure))

    def _refuse(self, reason: str) -> None:
        self.message.say(reason, bad=True)

    def add_pair(self) -> None:
        if self.model.edit("Add Cost and Effect", criterion_edits.add_cost_and_effect):
            self.message.say(f"The weight of Effect is the willingness to pay. {_ADVICE}")

    def _add(self) -> None:
        self.view.setFocus()
        diagram = self._document.diagram
        name = FreshNames(each.name for each in diagram.criteria).fresh("Criterion")
        new = Criterion(name, "" if diagram.criteria else diagram.units)
        if self.model.edit("Add Criterion", lambda d: criterion_edits.add_criterion(d, new)):
            self.view.setCurrentIndex(self.model.index(len(diagram.criteria), 0))
            self.view.edit(self.view.currentIndex())

    def _move(self, step: int) -> None:
        (row,) = self.view.selected_rows()
        name, place = self.model.rows[row].name, row + step
        self.model.edit("Move Criterion", lambda d: criterion_edits.move_criterion(d, name, place))
        self.view.setCurrentIndex(self.view.currentIndex().siblingAtRow(place))

    def _delete(self) -> None:
        """The Delete key empties a lone cell other than a name, and otherwise removes rows."""
        chosen = self.view.selectionModel().selectedIndexes()
        if len(chosen) == 1 and chosen[0].column():
            self.model.setData(chosen[0], "")
        else:
            self._remove()

    def _remove(self) -> None:
        names = [self.model.rows[row].name for row in self.view.selected_rows()]
        self.model.edit("Remove Criterion", lambda d: criterion_edits.remove_criteria(d, names))
