"""What a screen reader says of a table's cells and headers. Free of widgets."""

import math

from engine import Kind
from engine.expressions.tokens import REMAINDER
from meugui.tables import numbers, reasons
from meugui.tables.geometry import Cell, Geometry


def cell_words(places: Geometry, cell: Cell) -> str:
    """The value comes first, so that a listener who knows the place can move on."""
    table, (situation, state) = places.table, cell
    if situation < 0:
        return _state_words(places, cell)
    if state == table.width:
        given = situation_words(places, situation)
        return f"Sum {table.shown(float(table.sums[situation]))}, {given}"
    return f"{_value(places, cell)}, {table.describe(situation, state)}"


def situation_words(places: Geometry, situation: int) -> str:
    table = places.table
    if situation < 0:
        return _kind_of_state(places).capitalize() if situation == places.name_index else "Number"
    return ", ".join(level.phrase(situation) for level in table.levels) or table.node.label


def state_words(places: Geometry, state: int) -> str:
    table = places.table
    if table.is_utility:
        return table.measure
    return table.node.states[state] if state < table.width else "Sum"


def _kind_of_state(places: Geometry) -> str:
    return "option" if places.table.node.kind is Kind.DECISION else "state"


def _state_words(places: Geometry, cell: Cell) -> str:
    table, node, word = places.table, places.table.node, _kind_of_state(places)
    if table.is_utility:
        return table.measure
    if cell.state == table.width:
        return f"Add {word}" if cell.situation == places.name_index else ""
    name = node.states[cell.state]
    if cell.situation != places.name_index:
        number = numbers.editable(table.state_value(cell.state), table.mark)
        return f"{number or 'empty'}, the number of {name}"
    place = f"{word} {cell.state + 1} of {table.width}"
    return ", ".join(filter(None, [name, place, reasons.availability(table.diagram, node, name)]))


def _value(places: Geometry, cell: Cell) -> str:
    table, value = places.table, float(places.table.in_period[cell])
    if not table.possible[cell.situation]:
        return "cannot arise"
    if table.is_picked:
        return "picked" if value == 1 else "not picked"
    if places.counting and (counts := places.counts(cell.situation)):
        return f"count {numbers.shown(counts[cell.state], table.mark, 9)}"
    own = table.own_formula(*cell)
    formula = "the remainder" if own == REMAINDER else own and f"formula {own}"
    if not math.isnan(value):
        shown = table.shown(value)
    elif table.varying[cell]:
        shown = "varies"
    else:
        shown = "error" if table.formula(*cell) else "empty"
    return ", ".join(filter(None, [shown, formula]))
