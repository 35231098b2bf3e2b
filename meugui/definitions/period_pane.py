"""Beside a repeating node's table: the period whose numbers show, and a picture of its moves."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from engine import Diagram, Node
from engine.layout.captions import shortened
from engine.model import transitions
from engine.model.cell_edits import by_situation
from engine.model.time import first_period
from meugui.definitions.form_buttons import Choice
from meugui.definitions.state_picture import StatePicture
from meugui.tables import in_period
from meugui.tables.geometry import Cell
from meugui.tables.in_period import Inputs, Moment
from meugui.tables.node_table import NodeTable
from meugui.tables.operations import TableOperations
from meugui.widgets.layouts import hbox, vbox
from meugui.worker import Worker

_MOST_CASES = 3  # with more, there is no room to say which case the numbers are of
_MOST_CHOICES = 40


class PeriodPane(QWidget):
    place_wanted = Signal(str)  # the name of a first-period definition
    calculated = Signal()  # cells that showed formulas now show numbers

    def __init__(self, operations: TableOperations) -> None:
        super().__init__()
        self._operations, self._grid = operations, operations.grid
        self._table: NodeTable | None = None
        self._inputs: Inputs = {}
        self._states: dict[str, int] = {}
        self.start = Choice("The state in its first period")
        self.period = QSpinBox(prefix="t = ")
        self.spell = QSpinBox(prefix="in state: ", minimum=1)
        self.cases = [Choice("The case whose numbers are shown") for _ in range(_MOST_CASES)]
        self.picture = StatePicture()
        bar = hbox(margins=(2, 0, 6, 0), spacing=2)
        bar.addWidget(self.start)
        bar.addStretch(1)
        for choice in self.cases:
            choice.setMinimumWidth(70)
            bar.addWidget(choice)
        for box, tip in (
            (self.spell, "The periods spent in the state, for the numbers that are shown"),
            (self.period, "The period whose numbers are shown"),
        ):
            box.setKeyboardTracking(False)
            box.setToolTip(tip)
            box.setStyleSheet("padding-top: 1px; padding-bottom: 1px;")
            box.setAccessibleName(tip)
            box.valueChanged.connect(self._show_numbers)
            bar.addWidget(box)
        rows = vbox(self, spacing=0)
        rows.addLayout(bar)
        rows.addWidget(self.picture, 1)
        rows.addStretch(0)
        self._worker = Worker(self)
        self._worker.finished.connect(self._take_inputs)
        self._grid.selection_changed.connect(self._show_picture)
        self.picture.move_chosen.connect(self._go_to_move)

    def show_table(self, table: NodeTable | None) -> None:
        old, self._table = self._table, None
        varies = bool(table and table.node.repeats and table.varying.any())
        wanted = bool(table and (table.is_matrix or (varies and not table.node.formula)))
        self.setVisible(wanted)
        self._worker.cancel()
        if not (table and wanted):
            return
        diagram, node = table.diagram, table.node
        periods = in_period.periods_of(diagram, node)
        self.period.setRange(periods[0], periods[-1])
        if not (old and old.node.name == node.name):
            self._states = {}
            self.period.setValue(periods[0])
        # The last inputs stand in until the new come, so that the numbers do not blink.
        if not (old and old.node.name == node.name and _outline(old.diagram) == _outline(diagram)):
            self._inputs = {}
        self.period.setVisible(varies)
        self.spell.setVisible(in_period.counts_periods(diagram, node))
        self.picture.setVisible(table.is_matrix)
        self.start.setVisible(table.is_matrix)
        self._table = table
        if table.is_matrix:
            self._offer_starts(node)
        if varies:
            self._worker.start(lambda _: in_period.inputs_of(diagram, node))
        self._show_numbers()

    def _offer_starts(self, node: Node) -> None:
        start = transitions.starting_state(node)
        words = "Start" if start is None else f"Start: {shortened(node.states[start], 14)}"
        self.start.offer(words)
        for index, state in enumerate(node.states[:_MOST_CHOICES]):
            run = partial(self._operations.change, "Set the Start", transitions.start_in, index)
            self.start.add(state, index == start, run)
        if node.first:
            edit = partial(self.place_wanted.emit, first_period(node.name))
            self.start.add("Probabilities…", start is None, edit)

    def _take_inputs(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._show_numbers()
        self.calculated.emit()

    def _show_numbers(self) -> None:
        if (table := self._table) is None:
            return
        diagram, node, inputs = table.diagram, table.node, self._inputs
        cases = in_period.cases_of(diagram, node, inputs) if table.varying.any() else []
        if len(cases) > _MOST_CASES:
            cases, inputs = [], {}
        self._offer_cases(cases)
        self.spell.setMaximum(max(1, self.period.value() + 1 - table.is_matrix))
        if table.varying.any():
            moment = Moment(self.period.value(), self.spell.value(), self._states)
            table.in_period = by_situation(
                node, in_period.numbers_at(diagram, node, inputs, moment)
            )
            if self._grid.places and self._grid.places.table is table:
                self._grid.show_sheet(table)
        self._show_picture()

    def _offer_cases(self, nodes: list[Node]) -> None:
        self._states = {n.name: min(self._states.get(n.name, 0), len(n.states) - 1) for n in nodes}
        for place, choice in enumerate(self.cases):
            choice.setVisible(place < len(nodes))
        for choice, node in zip(self.cases, nodes, strict=False):
            chosen = self._states[node.name]
            # With three, there is no room to name the nodes.
            label = f"{shortened(node.label, 10)}: " if len(nodes) < _MOST_CASES else ""
            choice.offer(label + shortened(node.states[chosen], 10 if label else 16))
            for index, state in enumerate(node.states[:_MOST_CHOICES]):
                run = partial(self._choose_case, node.name, index)
                choice.add(f"{node.label} is {state}", index == chosen, run)

    def _choose_case(self, name: str, state: int) -> None:
        self._states[name] = state
        self._show_numbers()

    def _show_picture(self) -> None:
        if self._table and self._table.is_matrix:
            self.picture.show_matrix(self._table, self._grid.selection.cursor)

    def _go_to_move(self, cell: Cell) -> None:
        self._grid.select(cell)
        self._grid.setFocus()


def _outline(diagram: Diagram) -> object:
    nodes = [(node.name, node.repeats, len(node.outcomes)) for node in diagram]
    return diagram.time and diagram.time.periods, nodes
