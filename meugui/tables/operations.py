"""What typing and each command do to the table on show."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from engine import Diagram, EngineError
from engine.limits import MAX_COPIED_CELLS
from engine.model import cell_edits, edits, state_edits, transitions
from engine.model.cell_edits import Block
from meugui.document.document import Document
from meugui.tables import (
    clipboard,
    copying,
    counts,
    forms,
    numbers,
    paste,
    remedies,
    selection,
    typing_into,
)
from meugui.tables.geometry import Cell, Geometry
from meugui.tables.grid import Grid
from meugui.tables.matching import Source
from meugui.tables.message import MessageLine, Remedies, reading_remedies
from meugui.tables.node_table import NodeTable
from meugui.tables.paste import NotProbabilities, Paste
from meugui.tables.placement import Target
from meugui.tables.skipping import AmbiguousColumns
from meugui.tables.spaced_names import with_brackets
from meugui.widgets.spreadsheet_copy import as_text

T = TypeVar("T")


class TableOperations(QObject):
    numbering_wanted = Signal(str)  # the node whose states need numbers
    counts_wanted = Signal()

    def __init__(self, document: Document, message: MessageLine) -> None:
        super().__init__(message)
        self._document, self._message = document, message
        self.grid = Grid(self.enter)
        self.grid.state_dropped.connect(self.move_state)
        self.grid.parent_dropped.connect(self.move_parent)

    @property
    def _places(self) -> Geometry:
        assert self.grid.places is not None  # commands are disabled without a table
        return self.grid.places

    @property
    def _table(self) -> NodeTable:
        return self._places.table

    @property
    def _block(self) -> Block:
        """The selected cells. A selected state stands for all its cells."""
        chosen, whole = self.grid.selection, self._table.whole
        if not chosen.on_states:
            return Block(chosen.situations, chosen.states)
        return Block(
            whole.situations, whole.states[chosen.states.start : chosen.states.stop] or whole.states
        )

    def change(self, text: str, edit: Callable[..., Diagram], *arguments: object) -> bool:
        """One undo step of ``edit(diagram, name, *arguments)``, or its reason shown in place."""
        name = self._table.node.name
        try:
            after = edit(
                transitions.in_matrix_order(self._document.diagram, name), name, *arguments
            )
        except EngineError as error:
            self._message.say(str(error), bad=True)
            return False
        return self._document.edit(text, lambda _: after)

    def enter(self, text: str, whole_selection: bool) -> bool:
        table, (situation, state) = self._table, self.grid.selection.cursor
        if situation == self._places.name_index:
            if state == table.width:
                return not text or self.change("Add State", _add_state, text)
            old = table.node.states[state]
            return self.change("Rename State", state_edits.rename_state, old, text)
        if situation < 0:
            typing = partial(typing_into.type_state_number, state=state, text=text, mark=table.mark)
            return self._type("Set State's Number", typing, text)
        block = Block(range(situation, situation + 1), range(state, state + 1))
        block = self._block if whole_selection else block
        if table.is_picked:
            return self.change("Pick State", cell_edits.pick, block.situations, state)
        if self._places.counting and not text.startswith("*"):
            return self._type_count(Cell(situation, state), text)
        if text.startswith("*") and table.is_matrix:
            return self.change("Multiply", transitions.multiply, self._block, text[1:].strip())
        if text == "#" and table.node.repeats and not (table.is_utility or table.noisy):
            return self.change("Edit Cell", transitions.take_remainder, block)
        if text == "#" and not table.is_utility:
            return self.complement(block)
        text = with_brackets(table.diagram, text)
        typing = partial(typing_into.type_cells, block=block, text=text, mark=table.mark)
        if not self._type("Edit Cell", typing, text):
            if table.takes_counts and min(numbers.readings(text).values(), default=0) > 1:
                start = partial(self._start_counting, Cell(situation, state), text)
                self._message.say(self._message.text, True, {"Keep as Counts": start})
            return False
        shown = self.grid.places  # none, if the new arc made this utility a calculation
        if shown and shown.table.is_matrix:
            rows, new = table.shape[-2], shown.table.situations // table.situations
            matrix, row = divmod(situation, rows)  # a new parent splits each matrix, not each row
            if table.is_matrix and new > 1:
                self.grid.select(Cell(matrix * new * rows + row, state))
        elif shown and (moved := typing_into.moved(block, table, shown.table)) != block:
            self.grid.select(Cell(moved.situations[0], state))
        return True

    def _start_counting(self, cell: Cell, text: str) -> None:
        self.grid.cancel_editing()
        self.counts_wanted.emit()
        self._type_count(cell, text)
        self.grid.select(selection.after_enter(self._places, cell, 1))
        self.grid.setFocus()

    def _type_count(self, cell: Cell, text: str) -> bool:
        places, lone = self._places, self.grid.lone_counts
        assert lone is not None
        column = list(places.counts(cell.situation) or [0.0] * places.table.width)

        def edit(diagram: Diagram, name: str) -> Diagram:
            column[cell.state] = numbers.required(text or "0", places.table.mark)
            if not any(column) and not places.counts(cell.situation):
                return diagram  # zeros that come before the first count
            after = counts.with_counts(NodeTable(diagram, name), cell.situation, column)
            lone.pop(cell.situation, None)
            if sum(map(bool, column)) == 1:
                lone[cell.situation] = column
            return after

        if done := self.change("Edit Count", edit):
            self.grid.show_sheet(self._table)  # a lone count may leave the model as it was
        return done

    def remedies(self, formula: str) -> Remedies:
        """For a formula that is in the table, and fails."""
        diagram, number = self._document.diagram, self.numbering_wanted.emit
        return remedies.formula_remedies(diagram, formula, self._add_parameters, number)

    def set_form(self, form: forms.Form) -> None:
        before = self._table.node
        step = f"Make {forms.form_name(before, form)}"
        if self.change(step, forms.set_form, form) and forms.form_of(before) != form:
            self._warn(" ".join(forms.losses(self._table.diagram, before, self._table.node)))

    def set_strongest(self, end: forms.End) -> None:
        before = self._table
        if (
            self.change("Set Strongest State", forms.set_strongest, end)
            and before is not self._table
        ):
            self._warn("The numbers were turned round, so each cause keeps its strength.")

    def normalise(self, everything: bool = False) -> None:
        block = self._table.whole if everything else self._block
        self.change("Normalise", cell_edits.normalise, block.situations)

    def complement(self, block: Block | None = None) -> bool:
        return self.change("Complement", cell_edits.complement, block or self._block)

    def stay(self) -> None:
        self.change("Stay Otherwise", transitions.stay_otherwise, self._block.situations)

    def multiply(self) -> None:
        self.grid.select_block(self._block)
        self.grid.open_cell("* ")

    def uniform(self) -> None:
        self.change("Uniform", cell_edits.uniform, self._block.situations)

    def fill(self) -> None:
        block = self._block
        if self._table.is_picked:
            block = Block(block.situations, self._table.whole.states)
        if len(block.situations) == 1 and (len(block.states) == 1 or self._table.is_picked):
            self._message.say("Select the cells to fill, starting with those to repeat.", True)
        else:
            self.change("Fill", cell_edits.fill, block)

    def delete(self) -> None:
        table, chosen, block = self._table, self.grid.selection, self._block
        if chosen.cursor.situation == self._places.name_index:
            self.remove_states()
        elif chosen.on_states:
            cleared = dict.fromkeys(table.node.states[block.slices[1]])
            self.change("Clear Numbers", state_edits.set_state_values, cleared)
        else:
            block = Block(block.situations, table.whole.states) if table.is_picked else block
            self.change("Clear Cells", cell_edits.set_cells, block.indices(table.node), math.nan)

    def select_all(self) -> None:
        table, cursor = self._table, self.grid.selection.cursor
        if table.situations:
            self.grid.select_block(table.whole)
        else:
            self.grid.select(cursor._replace(state=0), cursor._replace(state=table.width - 1))

    def add_state(self) -> None:
        """Insert a state after the cursor's, with its name open for typing."""
        index = min(self.grid.selection.cursor.state + 1, self._table.width)
        name = state_edits.new_state_name(self._table.node)
        if self.change("Add State", _add_state, name, index):
            self.grid.select(Cell(self._places.name_index, index))
            self.grid.open_cell()

    def rename_state(self) -> None:
        self.grid.select(Cell(self._places.name_index, self.grid.selection.cursor.state))
        self.grid.open_cell()

    def remove_states(self) -> None:
        chosen = self.grid.selection.states
        if names := self._table.node.states[chosen.start : chosen.stop]:
            self.change("Remove State" + "s" * (len(names) > 1), state_edits.remove_states, names)
            self.grid.select(
                self.grid.selection.cursor._replace(state=min(chosen.start, self._table.width - 1))
            )

    def shift_state(self, step: int) -> None:
        state = self.grid.selection.cursor.state
        self.move_state(state, state + step)

    def move_state(self, source: int, target: int) -> None:
        states = self._table.node.states
        if source < len(states) and 0 <= target < len(states):
            self.change("Move State", state_edits.reorder_states, _moved(states, source, target))
            self.grid.select(self.grid.selection.cursor._replace(state=target))

    def move_parent(self, source: int, target: int) -> None:
        order = [*_moved(self._table.causes, source, target), *self._table.inputs]
        parents = [parent.name for parent in order]
        self.change("Reorder Parents", edits.reorder_parents, parents)

    def remove_policy(self) -> None:
        self.change("Remove Policy", partial(edits.update, table=None, cell_formulas=None))

    def cut(self) -> None:
        if self.copy():
            self.delete()

    def copy(self, with_headers: bool = False) -> bool:
        table, chosen, block = self._table, self.grid.selection, self._block
        if with_headers and chosen.cursor == chosen.end:
            block = table.whole
        of_states = chosen.on_states and not (with_headers and table.situations)
        if not of_states and len(block.situations) * len(block.states) > MAX_COPIED_CELLS:
            self._message.say(f"At most {MAX_COPIED_CELLS:,} cells can be copied at once.", True)
            return False
        target = Target(block, self._places.transposed)
        if of_states:
            clipboard.put(copying.states(table, block.states), Paste("", table.mark))
            return True
        rows, own = copying.cells(table, target, with_headers, as_counts=self._places.counting), ""
        if table.node.cell_formulas is not None:
            own = as_text(copying.cells(table, target, with_headers, with_formulas=True))
        source = None if with_headers else Source.of(table, target)
        clipboard.put(rows, Paste(own, table.mark, source=source))
        return True

    def paste(self, as_states: bool = False) -> None:
        if as_states:
            self.grid.select(Cell(self._places.name_index, 0))
        pasted = clipboard.take(self.grid.selection.cursor.situation == self._places.name_index)
        is_own = pasted.mark is not None  # probabilities or formulas, from one of our tables
        self._paste(replace(pasted, as_counts=self._places.counting and not is_own))

    def _paste(self, pasted: Paste) -> None:
        table, chosen, block = self._table, self.grid.selection, None
        try:
            if chosen.cursor.situation == self._places.name_index:
                after = paste.paste_states(table, pasted, chosen.states.start)
            elif chosen.on_states:
                after = paste.paste_state_values(table, pasted, chosen.states.start)
            else:
                target = Target(self._block, self._places.transposed)
                after, block = paste.paste_cells(table.worked_out(), pasted, target)
        except EngineError as error:
            self._message.say(f"Nothing was pasted. {error}", True, self._retries(pasted, error))
            return
        self._document.edit("Paste", lambda _: after)
        if block and pasted.as_counts:
            self.counts_wanted.emit()
        if block:
            self.grid.select_block(block)

    def _retries(self, pasted: Paste, error: EngineError) -> Remedies:
        if isinstance(error, numbers.AmbiguousNumber):
            return reading_remedies(error, lambda mark: self._paste(replace(pasted, mark=mark)))
        if isinstance(error, AmbiguousColumns):
            return {way: partial(self._paste, replace(pasted, skipping=way)) for way in error.ways}
        if isinstance(error, NotProbabilities) and not self._table.is_picked:
            weights = replace(pasted, as_weights=True)
            label = "Divide Each Row by Its Sum" if self._table.is_matrix else "Paste and Normalise"
            ways = {label: weights}
            if self._table.takes_counts:
                ways["Keep as Counts"] = replace(pasted, as_counts=True)
            return {label: partial(self._paste, way) for label, way in ways.items()}
        return {}

    def _type(self, step: str, typing: Callable[..., Diagram], text: str) -> bool:
        """If the text is refused for want of parameters, offer to add them and try it again."""
        if self.change(step, typing):
            return True
        add = partial(self._add_parameters, then=typing)
        if offer := remedies.formula_remedies(self._document.diagram, text, add):
            self._message.say(self._message.text, True, offer)
        return False

    def _add_parameters(self, names: list[str], then: Callable[..., Diagram] | None = None) -> None:
        self.grid.cancel_editing()
        if add := remedies.ask_for_parameters(self.grid, names):
            self.change("Add Parameter", lambda d, name: then(add(d), name) if then else add(d))

    def _warn(self, text: str) -> None:
        if text:
            self._message.say(text, False, {"Undo": self._document.undo_stack.undo})


def _add_state(diagram: Diagram, name: str, state: str, index: int | None = None) -> Diagram:
    added = state_edits.add_state(diagram, name, state, index)
    return transitions.stay_where_blank(added, diagram.drawn(name))


def _moved(items: Sequence[T], source: int, target: int) -> list[T]:
    order = list(items)
    order.insert(target, order.pop(source))
    return order
