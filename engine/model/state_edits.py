"""Editing a node's states. Its own table, its children's, its finding and formulas all follow."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from engine import expressions
from engine.arrays import Array
from engine.errors import ModelError, TooLarge
from engine.expressions import Reference
from engine.limits import MAX_STATES
from engine.model import formulas, noisy
from engine.model.calculated import as_number
from engine.model.definitions import NoisyMax
from engine.model.diagram import Diagram
from engine.model.edits import along_arcs_from, update, with_earlier_names
from engine.model.node import Kind, Node
from engine.model.scope import number_in
from engine.model.shapes import check_table_size


def new_state_name(node: Node) -> str:
    word = "option" if node.kind is Kind.DECISION else "state"
    names = (f"{word} {number}" for number in count(len(node.states) + 1))
    return next(name for name in names if name not in node.states)


def add_state(diagram: Diagram, name: str, state: str, index: int | None = None) -> Diagram:
    """The new state has probability 0, and the children get empty cells for it."""
    states = list(diagram[name].states)
    sources: list[int | None] = list(range(len(states)))
    index = len(states) if index is None else index
    states.insert(index, state)
    sources.insert(index, None)
    return _restated(diagram, name, states, sources)


def rename_state(diagram: Diagram, name: str, old: str, new: str) -> Diagram:
    states = list(diagram[name].states)
    states[diagram[name].state_index(old)] = new
    return _restated(diagram, name, states, range(len(states)))


def remove_states(diagram: Diagram, name: str, removed: Collection[str]) -> Diagram:
    """The other probabilities stay as typed, so their columns may need normalising."""
    node = diagram[name]
    gone = {node.state_index(state) for state in removed}
    kept = [index for index in range(len(node.states)) if index not in gone]
    return _restated(diagram, name, [node.states[index] for index in kept], kept)


def reorder_states(diagram: Diagram, name: str, states: Sequence[str]) -> Diagram:
    """A noisy node's states are in order of strength. Reversed, they keep their strengths."""
    node = diagram[name]
    if sorted(states) != sorted(node.states):
        raise ModelError(f"The new order must list each state of “{name}” once.")
    if isinstance(node.definition, NoisyMax) and tuple(states) == node.states[::-1]:
        other_end = "last" if node.definition.strongest == "first" else "first"
        diagram = diagram.with_nodes(node.updated(strongest=other_end))
    return set_states(diagram, name, states)


def set_states(diagram: Diagram, name: str, states: Sequence[str]) -> Diagram:
    """Replace the list. States that stay keep their numbers; new names take over the others'."""
    old = {state: index for index, state in enumerate(diagram[name].states)}
    staying = set(states)
    spare = (index for state, index in old.items() if state not in staying)
    sources = [old[state] if state in old else next(spare, None) for state in states]
    return _restated(diagram, name, states, sources)


def set_state_values(
    diagram: Diagram, name: str, numbers: Mapping[str, float | str | None]
) -> Diagram:
    """Give states the numbers that they stand for in formulas, or formulas; None takes one away."""
    node = diagram[name]
    values = list(node.state_values or (None,) * len(node.states))
    for state, value in numbers.items():
        if isinstance(value, str):
            expressions.parse(value)
        elif value is not None and not math.isfinite(value):
            raise ModelError(f"The number of “{state}” must be finite.")
        values[node.state_index(state)] = value if value is None else as_number(value)
    return update(diagram, diagram.drawn(name), state_values=_tidy(values))


def _tidy(values: Sequence[float | None]) -> tuple[float | None, ...] | None:
    return tuple(values) if any(value is not None for value in values) else None


def _restated(
    diagram: Diagram, name: str, states: Sequence[str], sources: Sequence[int | None]
) -> Diagram:
    """``sources`` gives the old position of each state, and None for a new one."""
    node = diagram[name := diagram.drawn(name)]
    if len(states) > max(MAX_STATES, len(node.states)):
        raise TooLarge(f"“{name}” would have {len(states):,} states; the limit is {MAX_STATES:,}.")
    renamed = {
        node.states[source]: state
        for state, source in zip(states, sources, strict=True)
        if source is not None
    }
    values = _carried_values(diagram, node, states, sources)
    own = replace(
        node,
        states=tuple(states),
        state_values=values,
        finding=renamed.get(node.finding or "") if node.finding in node.states else node.finding,
        available={renamed[old]: text for old, text in node.available.items() if old in renamed},
        likelihood=_carried_likelihood(node, sources),
    )

    def with_columns(child: Node, parent: str) -> Node:
        if isinstance(child.definition, NoisyMax):
            return noisy.with_cause_states(child, parent, sources)
        columns = [*sources, *range(len(node.states), len(node.outcomes))]  # n/a stays last
        return with_axis_from(child, child.parents.index(parent), columns, False)

    changed = {name: own}
    if list(sources) != list(range(len(node.states))):
        own = own.in_each_definition(
            lambda each: with_axis_from(each, len(diagram.table_shape(each)) - 1, sources, True)
        )
        changed = along_arcs_from(diagram, own, with_columns)
    spellings = with_earlier_names(diagram, {name: name})

    def follow(found: Reference) -> Reference:
        if found.name in spellings and found.state in renamed:
            return Reference(found.name, renamed[found.state])
        return found

    nodes = [changed.get(each.name, each) for each in diagram]
    if any(old != new for old, new in renamed.items()):
        nodes = [formulas.rewrite_references(each, spellings, follow) for each in nodes]
    return formulas.recalculate(replace(diagram, nodes=tuple(nodes)))


def _carried_likelihood(node: Node, sources: Sequence[int | None]) -> tuple[float, ...] | None:
    """Like a finding, it goes with its last possible state. It does not count against a new one."""
    if (old := node.likelihood) is None:
        return None
    new = tuple(max(old) if source is None else old[source] for source in sources)
    return new if any(new) else None


def _carried_values(
    diagram: Diagram, node: Node, states: Sequence[str], sources: Sequence[int | None]
) -> tuple[float | None, ...] | None:
    """A state called "250" that formulas use still means 250 once it is called "high"."""
    used = formulas.is_used_as_number(diagram, node.name)
    values: list[float | None] = []
    for state, source in zip(states, sources, strict=True):
        value = None if source is None or node.state_values is None else node.state_values[source]
        if used and value is None and source is not None and math.isnan(number_in(state)):
            implied = number_in(node.states[source])
            value = None if math.isnan(implied) else implied
        values.append(value)
    return _tidy(values)


def with_axis_from(node: Node, axis: int, sources: Sequence[int | None], is_own: bool) -> Node:
    """``sources`` gives the old place of each slice of the table, and None for a new one."""
    if node.table is None:
        return node
    shape = node.table.shape
    check_table_size(node.name, (*shape[:axis], len(sources), *shape[axis + 1 :]))
    picks = [shape[axis] if source is None else source for source in sources]

    def rearrange(cells: Array) -> Array:
        first = cells.take([0], axis)
        if cells.dtype == object:  # a formula that every state shares goes to a new one too
            shared = (cells == first).all(axis, keepdims=True) & (not is_own)
            fresh = np.where(shared, first, "")
        elif is_own:  # an untouched column stays untouched
            fresh = np.where(np.isnan(cells).all(axis, keepdims=True), np.nan, 0.0)
        else:
            fresh = np.full_like(first, np.nan)
        return np.concatenate([cells, fresh], axis).take(picks, axis)

    moved = node.rearranged(rearrange)
    if is_own:  # zeros would claim that the situation cannot arise
        emptied = node.table.any(-1, keepdims=True) & ~moved.cells.any(-1, keepdims=True)
        moved = moved.updated(table=np.where(emptied, np.nan, moved.cells))
    if moved.cell_formulas is None:
        return moved
    return formulas.with_cell_texts(moved, moved.cell_formulas)
