"""Moving one end of an arc to another node, keeping as much of the table as can be kept."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.errors import ModelError
from engine.expressions import Reference
from engine.expressions.periods import previous
from engine.model import edits, formulas, frame_edits, noisy, time_edits
from engine.model.definitions import NoisyMax, Table
from engine.model.diagram import Diagram
from engine.model.node import NOT_APPLICABLE, Kind, Node
from engine.model.state_edits import with_axis_from
from engine.wording import listed, quoted_list

_NO_CONDITIONS = {"when": "", "available": None, "seen_when": None, "revealed": "", "finding": None}
_MOST_STATES = 4  # that a sentence names


class Reconnected(NamedTuple):
    diagram: Diagram
    arc: tuple[str, str]  # its parent and its child, as they are now
    account: str  # what became of the tables, in sentences


def move_tail(diagram: Diagram, parent: str, child: str, source: str) -> Reconnected:
    """The child depends on ``source`` in place of the parent, in its formulas and conditions too.

    Columns go to the states of the same name or, if no names agree, to the states in their order.
    """
    edits.check_is_parent(diagram, parent, child)
    if lag := frame_edits.lag_of(diagram, parent):
        diagram, source = time_edits.set_repeating(diagram, [source]), previous(source, lag)
    _check_is_new(diagram, (parent, child), (source, child))
    before, old, new = diagram[diagram.drawn(child)], diagram[parent], diagram[source]
    cut = frame_edits.remove_arcs(diagram, [(parent, child)])
    for each in before.definitions:
        if parent in each.parents:
            edits.check_arc(cut, source, each.name if each.name in cut else before.name)
    sources = _matched(old, new)
    states = {
        old.outcomes[s]: state
        for state, s in zip(new.outcomes, sources, strict=False)
        if s is not None and old.states
    }

    def refitted(each: Node) -> Node:
        if parent not in each.parents:
            return each
        if isinstance(each.definition, NoisyMax):
            own = [s if s is not None and s < len(old.states) else None for s in sources]
            return noisy.with_cause_states(each, parent, own[: len(new.states)])
        axis = each.parents.index(parent)
        picks = sources if _varies(each, parent) else [0] * len(sources)
        return with_axis_from(each, axis, picks, is_own=False)

    def follow(found: Reference) -> Reference:
        if found.name != parent:
            return found
        return found._replace(name=source, state=states.get(found.state or "", found.state))

    node = formulas.rewrite_references(before.in_each_definition(refitted), {parent}, follow)
    node = edits.with_parents_renamed(node, {parent: source})
    account = [f"“{before.label}” now {_verb(before)} “{new.label}” in place of “{old.label}”."]
    if any(_varies(each, parent) for each in before.definitions):
        account += _of_columns(old, new, sources)
    if used := [found for found in formulas.references_in(before) if found.name == parent]:
        tested = sorted({r.state for r in used if r.state})
        pairs = [(state, states[state]) for state in tested if state in states]
        account.append(
            f"Its formulas{' and conditions' * before.has_conditions} follow{_as(pairs)}."
        )
        if lost := [state for state in tested if state not in states]:
            account.append(f"They still test for {_few(lost)}, so they need mending.")
    after = formulas.recalculate(diagram.with_nodes(node))
    return Reconnected(after, (source, child), " ".join(account))


def move_head(diagram: Diagram, parent: str, child: str, target: str) -> Reconnected:
    """The parent leads to ``target`` in place of the child.

    A blank target takes over the child's table, if it fits. Any other is repeated for each state.
    """
    edits.check_is_parent(diagram, parent, child)
    _check_is_new(diagram, (parent, child), (parent, target))
    source, old = diagram[parent], diagram[child]
    after = frame_edits.remove_arcs(diagram, [(parent, child)])
    if frame_edits.lag_of(diagram, parent):
        after = time_edits.set_repeating(after, [target])
    after = edits.add_arc(after, parent, target)
    new = after[target]
    account = [f"“{new.label}” now {_verb(new)} “{source.label}”."]
    if parent in old.seen_when and new.kind is old.kind:
        conditions = {**new.seen_when, parent: old.seen_when[parent]}
        after = edits.update(after, target, seen_when=conditions)
        account.append("The condition on the arc went with it.")
    elif parent in old.seen_when:
        account.append("The condition on the arc was dropped, as only a decision can have one.")
    if _is_blank(new) and not _is_blank(old) and _outline(new) == _outline(old):
        after = edits.reorder_parents(after, target, old.parents)
        after = edits.update(after, target, definition=old.definition)
        account.append(f"It was blank, and has taken the table of “{old.label}”.")
    elif type(new.definition) is Table and source.states and not _is_blank(new):
        account.append("Its table is repeated for each state.")
    if isinstance(old.definition, NoisyMax):
        account.append(f"“{old.label}” has lost that cause.")
    elif _varies(old, parent):
        account.append(f"“{old.label}” keeps only the part for “{source.states[0]}”.")
    if parent in formulas.names_used(after[diagram.drawn(child)].updated(**_NO_CONDITIONS)):
        account.append(f"A formula of “{old.label}” still uses it, and needs mending.")
    return Reconnected(after, (parent, target), " ".join(account))


def _check_is_new(diagram: Diagram, old: tuple[str, str], new: tuple[str, str]) -> None:
    if old[0] == new[0] and diagram.drawn(old[1]) == diagram.drawn(new[1]):
        raise ModelError("The arc already joins those two nodes.")


def _matched(old: Node, new: Node) -> list[int | None]:
    """For each outcome of the new parent, the old one whose columns it gets."""
    if not (old.states and new.states):
        return [0] * (len(new.outcomes) or 1)
    places = {state.casefold(): place for place, state in enumerate(old.states)}
    found = [
        old.states.index(state) if state in old.states else places.get(state.casefold())
        for state in new.states
    ]
    if len(old.states) == len(new.states) or set(found) == {None}:
        spare = set(range(len(old.states))).difference(found)
        found = [place if s is None and place in spare else s for place, s in enumerate(found)]
    if new.when:
        found.append(old.outcomes.index(NOT_APPLICABLE) if old.when else None)
    return found


def _of_columns(old: Node, new: Node, sources: Sequence[int | None]) -> Iterator[str]:
    if not new.states:
        yield f"Its table keeps only the part for “{old.states[0]}”."
        return
    pairs = [
        (old.outcomes[s], state)
        for state, s in zip(new.outcomes, sources, strict=True)
        if s is not None
    ]
    yield f"Its table is kept{_as(pairs)}."
    if blank := [state for state, s in zip(new.outcomes, sources, strict=True) if s is None]:
        yield f"The part for {_few(blank)} is blank."
    if dropped := [state for place, state in enumerate(old.outcomes) if place not in sources]:
        yield f"The part for {_few(dropped)} was dropped."


def _as(pairs: Sequence[tuple[str, str]]) -> str:
    renamed = [f"“{was}” as “{now}”" for was, now in pairs if was.casefold() != now.casefold()]
    return f", with {listed(renamed, most=_MOST_STATES)}" if renamed else ""


def _varies(node: Node, parent: str) -> bool:
    """Whether what was typed in its cells differs with the state of this parent."""
    if parent not in node.parents or node.table is None or node.formula:
        return False
    if isinstance(node.definition, NoisyMax):
        return True
    axis, cells = node.parents.index(parent), node.table
    if (texts := node.cell_formulas) is not None:
        if (texts != texts.take([0], axis)).any():
            return True
        cells = np.where(texts == "", cells, 0)
    first = np.broadcast_to(cells.take([0], axis), cells.shape)
    return not np.array_equal(cells, first, equal_nan=True)


def _is_blank(node: Node) -> bool:
    is_table = type(node.definition) is Table and not node.formula and node.cell_formulas is None
    return is_table and bool(np.isnan(node.cells).all())


def _outline(node: Node) -> tuple[object, ...]:
    return node.kind, node.states, set(node.parents), type(node.definition), node.repeats


def _verb(node: Node) -> str:
    return "sees" if node.kind is Kind.DECISION else "depends on"


def _few(states: Sequence[str]) -> str:
    return quoted_list(states, _MOST_STATES)
