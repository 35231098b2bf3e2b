"""The editor of tables: the grid, its commands, and a utility's formula above it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPoint, QSettings, Qt
from PySide6.QtGui import QFocusEvent, QResizeEvent
from PySide6.QtWidgets import QMenu, QSplitter

from engine import Kind, Node
from engine.expressions.tokens import Span
from engine.model.transitions import in_matrix_order
from meugui.definitions.editor import Drafts, Editor
from meugui.definitions.form_buttons import FormButtons, noisy_meaning
from meugui.definitions.formula_field import FormulaField
from meugui.definitions.period_pane import PeriodPane
from meugui.document.document import Document
from meugui.tables import commands, reasons, remedies
from meugui.tables.entry import decimal_mark
from meugui.tables.geometry import Cell
from meugui.tables.node_table import NodeTable
from meugui.tables.operations import TableOperations
from meugui.tables.status import status_at
from meugui.widgets.controls import action_button
from meugui.widgets.labels import caption
from meugui.widgets.layouts import hbox, vbox
from meugui.worker import Worker

_TOOLS = (
    *("normalise", "complement", "uniform", "fill"),
    *("remove_policy", "counts", "state_numbers", "transpose"),
)
_TRANSPOSED = "tables/transposed"
_ROOM_FOR_FORMULA, _ROOM_FOR_PICTURE = 320, 250
_FEW_ANCESTORS = 60  # with more, a worker finds out which columns can arise


class TableEditor(Editor):
    def __init__(self, document: Document, drafts: Drafts) -> None:
        super().__init__(document, drafts)
        self.table: NodeTable | None = None
        self._spoke_of_formula = self._widths_chosen = False
        self.operations = TableOperations(document, self.message)
        self.grid = self.operations.grid
        self.formula = FormulaField(document, drafts, most_lines=4)
        self.commands = commands.make_commands(self, self.operations, self._change_view)
        self.forms = FormButtons(document, self.operations)
        self.periods = PeriodPane(self.operations)
        self._halves = QSplitter(childrenCollapsible=False)
        self.meaning = caption(wrap=True)
        self._buttons = [action_button(self.commands[name]) for name in _TOOLS]
        self._worker = Worker(self)
        self._worker.finished.connect(self._show_worked_out)
        self._arrange()
        commands.enable(self.commands, None)
        self.commands["transpose"].setChecked(QSettings().value(_TRANSPOSED, False, bool) is True)
        self.formula.finished.connect(self._leave_formula)
        self.formula.status_changed.connect(self._follow_formula)
        self.formula.numbering_wanted.connect(self.numbering_wanted)
        for source in (self.formula, self.periods):
            source.place_wanted.connect(self.place_wanted)
        self.operations.numbering_wanted.connect(self.numbering_wanted)
        self.operations.counts_wanted.connect(lambda: self.commands["counts"].setChecked(True))
        self.grid.selection_changed.connect(self._describe)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_menu)

    def show_node(self, node: Node | None) -> None:
        diagram, old = self._document.diagram, self.table
        diagram = in_matrix_order(diagram, node.name) if node else diagram
        afresh = not (old and node and old.node.name == node.name)
        if node is None or node.kind is not Kind.UTILITY:
            self.formula.show_node(None)  # first, or hiding the field would apply its draft
        if afresh or (old and old.diagram is not diagram):
            self.grid.cancel_editing()
            self.table = NodeTable(diagram, node.name, decimal_mark()) if node else None
            self._worker.cancel()
            if afresh:
                self.grid.show_sheet(None)
            if self.table:
                self._work_out(self.table, old)
            self.periods.show_table(self.table)
            if self.table:
                self._show(self.table, afresh)
                self._share_width()
        if self.table and self.table.is_utility:
            self.formula.show_node(node)
        else:
            self.formula.values.hide()
        commands.enable(self.commands, self.table)
        for button in self._buttons:
            button.setVisible(button.defaultAction().isEnabled())
        self._fit_buttons()

    def show_place(self, cell: Sequence[int] | None, span: Span | None) -> None:
        table = self.table
        if table and table.situations and cell:
            parents = self._document.diagram[table.node.name].parents  # a matrix reorders them
            if parents != table.node.parents:
                cell = [*(cell[parents.index(name)] for name in table.node.parents), cell[-1]]
            flat = int(np.ravel_multi_index(cell, table.node.cells.shape, mode="clip"))
            self.grid.select(Cell(*divmod(flat, table.width)))
        self.grid.setFocus()
        if table and table.is_utility and span:
            self.formula.edit.select(span)

    def show_missing_number(self) -> None:
        if self.table and (states := remedies.unnumbered(self.table.node)):
            self.commands["state_numbers"].setChecked(True)
            self.grid.select(Cell(-1, states[0]))

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.grid.setFocus()  # as a focus proxy, it would make Tab skip the buttons before it

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_buttons()
        self._share_width()

    def _keep_widths(self) -> None:
        self._widths_chosen = True

    def _share_width(self) -> None:
        """The cells get what they need, as long as that leaves a picture some room."""
        if (places := self.grid.places) and not (self.periods.isHidden() or self._widths_chosen):
            track, room = places.across, self.width()
            needed = track.start + track.count * track.size + track.tail + 14
            cells = needed if needed <= room - _ROOM_FOR_PICTURE else room * 2 // 3
            cells = cells if places.table.is_matrix else room
            self._halves.setSizes([cells, max(1, room - cells)])

    def _arrange(self) -> None:
        self.formula.edit.setAccessibleName("Formula for the whole table")
        self.formula.edit.setPlaceholderText("Formula for the whole table: price * Volume - cost")
        self.meaning.setProperty("role", "muted")
        for label in (self.condition, self.meaning):
            label.setContentsMargins(10, 0, 8, 4)
        top = Qt.AlignmentFlag.AlignTop
        bar = hbox(margins=(10, 2, 6, 2), spacing=3)
        bar.addWidget(self.heading, 0, top)
        bar.addWidget(self.forms, 0, top)
        bar.addWidget(self.formula.edit, 100)
        bar.addStretch(1)
        for button in self._buttons:
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            bar.addWidget(button, 0, top)
        rows = vbox(self, spacing=0)
        rows.addLayout(bar)
        rows.addWidget(self.condition)
        rows.addWidget(self.meaning)
        halves = hbox(spacing=0)
        self._halves.addWidget(self.grid)
        self._halves.addWidget(self.periods)
        self._halves.splitterMoved.connect(self._keep_widths)
        self.periods.calculated.connect(self._share_width)
        self.periods.hide()
        halves.addWidget(self._halves, 1)
        halves.addWidget(self.formula.values, 1)
        rows.addLayout(halves, 1)
        rows.addWidget(self.message)
        self.formula.values.hide()

    def _fit_buttons(self) -> None:
        """Where their words would crowd the bar, the buttons show only their icons."""
        shown = [button for button in self._buttons if not button.isHidden()]
        words = sum(self.fontMetrics().horizontalAdvance(b.text()) + 40 for b in shown)
        beside = _ROOM_FOR_FORMULA if self.forms.isHidden() else self.forms.sizeHint().width()
        wide = self.heading.sizeHint().width() + beside + words < self.width()
        styles = Qt.ToolButtonStyle
        for button in shown:
            button.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if wide else styles.ToolButtonIconOnly
            )

    def _show(self, table: NodeTable, afresh: bool) -> None:
        node = table.node
        self.heading.show_node(node)
        sentences = [reasons.happening(table.diagram, node)]
        if table.situations:  # else there is room beside each option
            sentences += [
                f"“{option}” is {reasons.availability(table.diagram, node, option)}."
                for option in node.available
            ]
        self.condition.say(" ".join(filter(None, sentences)))
        self.forms.show_table(table)
        self.meaning.setVisible(table.noisy is not None)
        self.meaning.setText(noisy_meaning(table) if table.noisy else "")
        self.formula.edit.setVisible(table.is_utility)
        if afresh:
            self.commands["counts"].setChecked(False)
            used = remedies.needs_state_numbers(table.diagram, node.name)
            self.commands["state_numbers"].setChecked(used or node.state_values is not None)
        self.grid.show_sheet(table)

    def _work_out(self, table: NodeTable, old: NodeTable | None) -> None:
        diagram = table.diagram
        if (
            diagram.has_conditions
            and table.situations
            and len(diagram.ancestors(table.node.name)) > _FEW_ANCESTORS
        ):
            table.presume(old)
            self._worker.start(lambda _: table.worked_out())

    def _show_worked_out(self, table: NodeTable) -> None:
        assert self.table is not None  # or the worker was cancelled
        if not np.array_equal(
            [table.possible, table.reached], [self.table.possible, self.table.reached]
        ):
            self.table = table
            self.periods.show_table(table)
            self.grid.show_sheet(table)

    def _change_view(self, _: bool) -> None:
        self.grid.finish_editing()
        self.grid.numbered = self.commands["state_numbers"].isChecked()
        counting = self.commands["counts"].isChecked()
        self.grid.lone_counts = (self.grid.lone_counts or {}) if counting else None
        if self.grid.transposed != self.commands["transpose"].isChecked():
            self.grid.transposed = not self.grid.transposed
            QSettings().setValue(_TRANSPOSED, self.grid.transposed)
        if self.grid.places:
            self.grid.show_sheet(self.grid.places.table)
            self.grid.reveal(self.grid.selection.cursor)
            self._share_width()

    def _follow_formula(self) -> None:
        """The formula's values show beside the table wherever its cells cannot give them."""
        formula, table = self.formula, self.table
        varies = bool(table and table.node.formula and table.varying.any())
        formula.values.setVisible(varies or formula.is_being_typed)
        if self._spoke_of_formula or self.formula.status.bad or self.formula.edit.in_hand:
            self._describe()

    def _leave_formula(self) -> None:
        if self.table:  # else the new formula called for another editor
            self.grid.setFocus()

    def _show_menu(self, point: QPoint) -> None:
        if self.table:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            commands.fill_menu(menu, self.commands, self.operations, self.table)
            menu.popup(self.grid.viewport().mapToGlobal(point))

    def _describe(self) -> None:
        formula, places = self.formula, self.grid.places
        if places is None:
            return
        status = status_at(places, self.grid.selection.cursor, self.operations)
        self.grid.setAccessibleDescription(status.text)
        unseen = formula.status.bad and not status.bad  # as when an input has no value
        self._spoke_of_formula = formula.edit.in_hand or formula.is_waiting or unseen
        self.message.say(*(formula.status if self._spoke_of_formula else status))
