"""The grid in which scenarios are typed, pasted, renamed and applied."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLayout, QLineEdit, QSizePolicy, QWidget

from engine import EngineError
from engine.model import scenario_edits
from engine.model.calculated import as_typed
from engine.spreadsheet import to_tsv
from meugui.actions import Command, make_actions
from meugui.document.document import Document
from meugui.inspector.number_cells import NumberCells
from meugui.inspector.rows import RowsView
from meugui.inspector.scenario_model import ScenarioModel
from meugui.inspector.scenario_paste import names_from, pasted_scenarios
from meugui.tables.message import MessageLine, reading_remedies
from meugui.tables.paste import is_one_cell
from meugui.widgets.controls import action_button
from meugui.widgets.layouts import hbox, vbox
from meugui.widgets.refreshing import Panel
from meugui.widgets.regional import system_marks
from meugui.widgets.two_line_header import TwoLineHeader

_HINT = "An empty cell keeps the base value."
_NARROWEST, _WIDEST, _WIDEST_ON_ONE_LINE = 100, 220, 160


class _Grid(RowsView):
    copy_pressed = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_pressed.emit()
        else:
            super().keyPressEvent(event)


class ScenarioGrid(Panel):
    applied = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.model = ScenarioModel(document, self)
        view = self.view = _Grid("Scenarios", self.model)
        view.verticalHeader().show()
        self._header = TwoLineHeader(view)
        view.setItemDelegate(NumberCells(document, view))
        self.message = MessageLine(one_line=True)
        self.name_editor = QLineEdit(view.horizontalHeader())
        self.name_editor.hide()
        self.name_editor.setAccessibleName("The scenario’s name")
        self._renaming = ""
        self.commands = make_actions(self, self._commands())
        tools = hbox(bar := QWidget(), margins=(8, 3, 8, 3), spacing=4)
        bar.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        tools.addWidget(self.message, 1)
        for action in self.commands.values():
            tools.addWidget(action_button(action))
        layout = vbox(self, margins=(1, 0, 0, 0), spacing=0)  # clear of the page's border
        layout.setSizeConstraint(QLayout.SizeConstraint.SetMaximumSize)
        layout.addWidget(bar)
        layout.addWidget(view)
        document.changed.connect(self.invalidate)
        self.model.refused.connect(self._refuse)
        view.delete_pressed.connect(self._clear)
        view.paste_pressed.connect(self._paste)
        view.copy_pressed.connect(self._copy)
        view.selectionModel().currentChanged.connect(self._enable)
        view.horizontalHeader().sectionDoubleClicked.connect(self._start_renaming)
        self.name_editor.editingFinished.connect(self._rename)

    def _commands(self) -> list[Command]:
        applying = "Make this scenario the base case, and keep the present values as a scenario"
        return [
            Command("add", "Add", "Add a scenario", self._add, icon="add"),
            Command(
                "rename", "Rename", "Rename this scenario", self._rename_current, icon="rename"
            ),
            Command("remove", "Remove", "Remove this scenario", self._remove, icon="remove"),
            Command("apply", "Apply to Model", applying, self._apply),
        ]

    @property
    def current(self) -> str | None:
        """The scenario that the cursor is in."""
        return self.model.scenario_at(self.view.currentIndex().column())

    def refresh(self) -> None:
        model, view = self.model, self.view
        row, column = view.currentIndex().row(), view.currentIndex().column()
        model.refresh()
        if not view.currentIndex().isValid():
            row, column = min(row, len(model.rows) - 1), min(column, len(model.headings) - 1)
            view.setCurrentIndex(model.index(max(0, row), max(1, column)))
        for place, name in enumerate(model.headings):
            halved, whole = self._header.widths_for(name)
            title = whole if whole <= _WIDEST_ON_ONE_LINE else halved
            width = max(title, view.width_for(model.texts(place)), _NARROWEST)
            view.setColumnWidth(place, min(width, _WIDEST))
        self._header.fit(model.headings)
        rows = (len(model.rows) + 1) * view.verticalHeader().defaultSectionSize()
        view.setMaximumHeight(rows + view.horizontalHeader().sizeHint().height())
        self.message.say(_HINT)
        self._enable()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._renaming:
            self.name_editor.setText(self._renaming)
            self._rename()
        else:
            super().keyPressEvent(event)

    def _enable(self) -> None:
        for name in ("rename", "remove", "apply"):
            self.commands[name].setEnabled(self.current is not None)

    def _refuse(self, reason: str) -> None:
        self.message.say(reason, bad=True)

    def _add(self) -> None:
        column = len(self._document.diagram.scenarios)
        name = names_from(self._document.diagram, column, 1)[0]
        if self.model.edit("Add Scenario", partial(scenario_edits.add_scenario, name=name)):
            self.view.setCurrentIndex(self.model.index(0, column + 1))
            self._rename_current()

    def _remove(self) -> None:
        if name := self.current:
            self.model.edit("Remove Scenario", partial(scenario_edits.remove_scenario, name=name))

    def _apply(self) -> None:
        apply = partial(scenario_edits.apply_scenario, name=self.current or "")
        if self.model.edit("Apply Scenario", apply):
            self.applied.emit()

    def _rename_current(self) -> None:
        self._start_renaming(self.view.currentIndex().column())

    def _start_renaming(self, column: int) -> None:
        if name := self.model.scenario_at(column):
            header, editor, self._renaming = self.view.horizontalHeader(), self.name_editor, name
            left = header.sectionViewportPosition(column)
            editor.setGeometry(left, 0, max(header.sectionSize(column), 160), header.height())
            editor.setText(name)
            editor.selectAll()
            editor.show()
            editor.setFocus()

    def _rename(self) -> None:
        old, self._renaming, new = self._renaming, "", self.name_editor.text().strip()
        if self.name_editor.hasFocus():
            self.view.setFocus()
        self.name_editor.hide()
        if old and new != old:
            self.model.edit(
                "Rename Scenario", partial(scenario_edits.rename_scenario, old=old, new=new)
            )

    def _clear(self) -> None:
        self.model.fill(self.view.selectionModel().selectedIndexes(), "")

    def _copy(self) -> None:
        """Whole columns come with the parameters' names and their own."""
        model, cells = self.model, self.view.selectionModel().selectedIndexes()
        rows, columns = self.view.selected_rows(), sorted({cell.column() for cell in cells})
        records: list[list[object]] = [
            [as_typed(model.number(r, c)) for c in columns] for r in rows
        ]
        if len(cells) > 1 and len(rows) == len(model.rows):
            kept = [
                place for place, column in enumerate(columns) if column < len(model.headings) - 1
            ]
            heading: list[object] = [
                "Parameter",
                *(model.headings[columns[place]] for place in kept),
            ]
            named = zip(model.rows, records, strict=True)
            records = [heading, *([name, *(own[place] for place in kept)] for name, own in named)]
        QApplication.clipboard().setText(to_tsv(records, system_marks()))

    def _paste(self) -> None:
        text = QApplication.clipboard().text()
        if text.strip() and is_one_cell(text):
            self.model.fill(self.view.selectionModel().selectedIndexes(), text.strip())
        else:
            self._paste_block(text)

    def _paste_block(self, text: str, mark: str | None = None) -> None:
        cells = self.view.selectionModel().selectedIndexes() or [self.view.currentIndex()]
        row, column = min(each.row() for each in cells), min(each.column() for each in cells)
        diagram = self._document.diagram
        column = column - 1 if column > 0 else len(diagram.scenarios)
        try:
            after = pasted_scenarios(diagram, text, max(0, row), column, mark)
        except EngineError as error:
            remedies = reading_remedies(error, partial(self._paste_block, text))
            self.message.say(str(error), bad=True, remedies=remedies)
        else:
            self._document.edit("Paste Scenarios", lambda _: after)
