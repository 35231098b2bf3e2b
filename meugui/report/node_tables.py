"""A node's table as it was typed: its numbers and formulas, but not the cells that one fills."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine import Diagram, Node
from engine.expressions.tokens import REMAINDER
from engine.model.calculated import formula_of
from engine.model.possibility import possible_columns
from engine.model.total import units_of
from engine.narration.blocks import Finding, Table, Text
from engine.narration.chart import titled
from engine.narration.sheets import Cell, Number, ResultSheet
from engine.wording import amount, counted, listed

_FORMULA_ROOM = 60  # letters, across a row
_CELLS_IN_A_ROW = 10  # a wider table counts as longer
_FEW_ROWS = 8
_MOST_MERGED = 50  # cells for each row that there is room for; a larger table is not even tried
_LISTED, _ANY = "Its probability", "(any)"

_Line = tuple[list[str], tuple[Cell, ...]]  # the parents' states, and the rest of a row


class Row(NamedTuple):
    states: list[str]  # of the parents
    values: list[float]  # NaN where it varies with a calculation
    formulas: list[str]  # each cell's own


class Rows:
    """One for each combination of the parents' states that can arise."""

    def __init__(self, diagram: Diagram, node: Node) -> None:
        self._node = node
        self._axes = [axis for axis in diagram.table_axes(node) if axis is not node]
        self.wanted = possible_columns(diagram, node)
        self.parents = [axis.label for axis in self._axes if axis.states]
        self.states = [axis.states for axis in self._axes if axis.states]
        is_ingredient = diagram.criteria and not diagram.counts_in_total(node.name)
        units = "" if node.states or is_ingredient else units_of(diagram, node.name)
        self.columns = node.states or (titled("Value", units),)

    def __len__(self) -> int:
        return int(np.count_nonzero(self.wanted))

    def __iter__(self) -> Iterator[Row]:
        node, width = self._node, len(self.columns)
        values, texts = node.cells.reshape(-1, width), node.cell_formulas
        for place in np.flatnonzero(self.wanted):
            at = zip(self._axes, np.unravel_index(place, self.wanted.shape), strict=True)
            yield Row(
                [axis.states[state] for axis, state in at if axis.states],
                values[place].tolist(),
                [""] * width if texts is None else texts.reshape(-1, width)[place].tolist(),
            )


def typed(value: float | None, units: str = "") -> Number:
    """An input with all the digits that it is likely to have been given, after any formula."""
    formula = formula_of(value)
    text = "–" if value is None else amount(value, units, 6 if formula else 10)
    return Number(value, f"{formula} = {text}" if formula else text)


def typed_table(diagram: Diagram, node: Node, most: int) -> Iterator[Finding]:
    """Whole, if it has no more than ``most`` rows. The start of a table would tell little."""
    if node.table is None or (node.formula and node.cell_formulas is None):
        return
    rows = Rows(diagram, node)
    if node.formula and node.cell_formulas is not None:
        rows.wanted = rows.wanted & (node.cell_formulas != "")
        yield Text("But in these cases:" * bool(rows), "caption")
    found = list(rows) if len(rows) * len(rows.columns) <= _MOST_MERGED * most else None
    sheet = found and _sheet(node, rows, found)
    if found is None or (sheet and _length(sheet) > most):
        size = counted(len(rows) * len(rows.columns), "cell")
        yield Text(f"Its table of {size} is left out.", "note")
    elif sheet:
        yield Table(sheet)
        if sheet.headers[-1] == _LISTED and node.states and not all(all(r.values) for r in found):
            yield Text("Any other probability is 0.", "note")


def _length(sheet: ResultSheet) -> float:
    return len(sheet.rows) * max(1, len(sheet.headers) / _CELLS_IN_A_ROW)


def _sheet(node: Node, rows: Rows, found: list[Row]) -> ResultSheet:
    def cell(value: float, formula: str) -> Number:
        text = amount(value, digits=6 if node.states or formula else 10)
        formula = "the rest" if formula == REMAINDER else formula
        said = formula if np.isnan(value) else f"{formula} = {text}"
        return Number(None if np.isnan(value) else value, said if formula else text)

    widest = max(len(formula) for row in found for formula in row.formulas)
    lines: list[_Line]
    if widest * len(rows.columns) <= _FORMULA_ROOM or not node.states:
        headers = [*rows.columns]
        lines = [(row.states, (*map(cell, row.values, row.formulas),)) for row in found]
    else:  # long formulas would crush each other side by side, so each gets a row
        headers = [node.label, _LISTED]
        lines = [
            (row.states, (state, cell(value, formula).text))
            for row in found
            for state, value, formula in zip(node.states, row.values, row.formulas, strict=True)
            if formula or value
        ]
    # A short table is easier to check as it was typed.
    if len(lines) > _FEW_ROWS and len(merged := _merged(lines, rows.states)) <= 0.7 * len(lines):
        lines = merged
    used = [n for n in range(len(rows.parents)) if any(own[n] != _ANY for own, _ in lines)]
    body = [(*(states[n] for n in used), *cells) for states, cells in lines]
    return ResultSheet([*(rows.parents[n] for n in used), *headers], body)


def _merged(lines: list[_Line], all_states: list[tuple[str, ...]]) -> list[_Line]:
    """Rows that differ only in one parent's state become one, for each parent in turn."""
    cases: list[tuple[tuple[tuple[str, ...], ...], tuple[Cell, ...]]]
    cases = [(tuple((state,) for state in states), cells) for states, cells in lines]
    for axis in range(len(all_states)):
        groups: dict[Any, list[str]] = {}
        for states, cells in cases:
            groups.setdefault((states[:axis], states[axis + 1 :], cells), []).extend(states[axis])
        cases = [((*a, tuple(own), *b), cells) for (a, b, cells), own in groups.items()]

    def said(states: tuple[str, ...], possible: tuple[str, ...]) -> str:
        return _ANY if len(states) == len(possible) > 1 else listed(states, "or")

    return [(list(map(said, states, all_states)), cells) for states, cells in cases]
