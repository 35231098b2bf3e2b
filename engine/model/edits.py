"""Edits as pure functions: each returns a new diagram, or raises an error that says why not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from engine import expressions
from engine.errors import EngineError, ModelError
from engine.expressions import FormulaError
from engine.expressions.periods import past, renamed_too
from engine.model import formulas, noisy
from engine.model.chosen_inputs import with_nodes_renamed
from engine.model.definitions import First, NoisyMax, Table
from engine.model.diagram import Diagram
from engine.model.node import NOT_APPLICABLE, Kind, Node
from engine.model.parameters import Series, circular_reference
from engine.model.shapes import check_parent, check_table_size, earlier_parent
from engine.model.submodels import is_key
from engine.model.time import CLOCK_WORDS

_CELL_FIELDS = {"table", "formula", "cell_formulas"}


def update(diagram: Diagram, name: str, /, **changes: Any) -> Diagram:
    """Change fields that concern one node alone: its table, finding, note, weight and so on.

    In a new table given without formulas, a changed number replaces that cell's formula.
    """
    old = diagram[name]
    if old.finding == NOT_APPLICABLE and old.when and not changes.get("when", old.when):
        changes["finding"] = None
    new = old.updated(**changes)
    changed = {name: new}
    if len(new.outcomes) < len(old.outcomes) and not new.when and old.when:
        changed = along_arcs_from(diagram, new, _without_na_column)
    result = diagram.with_nodes(*changed.values())
    if formulas.has_formulas(old) and changes.keys() & _CELL_FIELDS == {"table"}:
        result = result.with_nodes(_typed_over(old, result[name]))
    return formulas.recalculate(result)


def along_arcs_from(
    diagram: Diagram, source: Node, change: Callable[[Node, str], Node]
) -> dict[str, Node]:
    """A node's new version and its children, each with a change made for every arc from it.

    ``change`` is given a definition, and its parent: the node, in this period or an earlier one.
    """

    def changed(child: Node) -> Node:
        for parent in child.parents:
            if diagram.drawn(parent) == source.name:
                child = change(child, parent)
        return child

    names = diagram.children[source.name]
    if diagram.time:
        names = [name for name, used in diagram.sources_in_time.items() if source.name in used]
    nodes = {name: diagram[name] for name in names} | {source.name: source}
    return {name: node.in_each_definition(changed) for name, node in nodes.items()}


def _without_na_column(child: Node, parent: str) -> Node:
    """For a parent that now always happens."""
    if type(child.definition) is not Table:
        return child
    return child.rearranged(partial(np.delete, obj=-1, axis=child.parents.index(parent)))


def move(diagram: Diagram, positions: Mapping[str, tuple[float, float]]) -> Diagram:
    """Give new centres to nodes, by name, and to the boxes of submodels, by key."""
    nodes = (diagram[n].updated(position=at) for n, at in positions.items() if not is_key(n))
    moved = diagram.with_nodes(*nodes)
    if not any(map(is_key, positions)):
        return moved
    boxes = (replace(s, position=positions.get(s.key, s.position)) for s in diagram.submodels)
    return moved.regrouped(boxes)


def set_findings(diagram: Diagram, findings: Mapping[str, str | None]) -> Diagram:
    """Observe chance nodes and fix decisions, in place of any likelihood; None retracts."""
    return diagram.with_nodes(
        *(
            replace(diagram[name], finding=state, likelihood=None)
            for name, state in findings.items()
        )
    )


def set_likelihoods(diagram: Diagram, likelihoods: Mapping[str, Sequence[float] | None]) -> Diagram:
    """Enter uncertain evidence: how likely it is given each state. Only the ratios matter."""
    return diagram.with_nodes(
        *(diagram[n].updated(finding=None, likelihood=given) for n, given in likelihoods.items())
    )


def add_nodes(diagram: Diagram, *nodes: Node) -> Diagram:
    return formulas.recalculate(replace(diagram, nodes=(*diagram.nodes, *nodes)))


def remove_nodes(diagram: Diagram, names: Iterable[str]) -> Diagram:
    removed = {diagram[name].name for name in names}
    kept = (cut_off(diagram, node, removed) for node in diagram if node.name not in removed)
    return formulas.recalculate(replace(diagram, nodes=tuple(kept)))


def cut_off(diagram: Diagram, node: Node, sources: set[str]) -> Node:
    """The node with no arc from any of these, in any period or definition."""
    parents = (name for each in node.definitions for name in each.parents)
    cut = {name for name in parents if diagram.drawn(name) in sources}
    return node.in_each_definition(lambda each: without_parents(each, cut))


def clock_words_used(diagram: Diagram) -> set[str]:
    """Those, such as t, that a new node or parameter of the same name would take over."""
    if diagram.time is None:
        return set()
    used = formulas.names_in_time(diagram.time)
    used.update(*(formulas.names_used(node) for node in diagram if node.repeats))
    return {
        n for n in used & CLOCK_WORDS.keys() if n not in diagram and n not in diagram.assumptions
    }


def check_name(diagram: Diagram, old: str, new: str) -> None:
    """Raise if the new name is taken. Quick enough to ask while typing."""
    if new != old and new in diagram:
        raise ModelError(f"There is already a node called “{new}”.")
    if new != old and new in diagram.assumptions:
        what = "series" if isinstance(diagram.assumptions[new], Series) else "parameter"
        raise ModelError(f"There is already a {what} called “{new}”.")
    if new != old and new in CLOCK_WORDS and new in clock_words_used(diagram):
        raise ModelError(f"Formulas already use “{new}” for {CLOCK_WORDS[new]}.")


def rename(diagram: Diagram, old: str, new: str) -> Diagram:
    check_name(diagram, old, new)
    names = with_earlier_names(diagram, {diagram[old].name: new})
    nodes = [with_parents_renamed(node, names) for node in diagram]
    chosen = with_nodes_renamed(diagram.chosen_inputs, names)
    if old in diagram.assumptions:  # formulas keep the name, and it now means the parameter
        del names[old]
    nodes = [formulas.rename_references(node, names) for node in nodes]
    nodes = [node.updated(name=new) if node.name == old else node for node in nodes]
    order = tuple(new if name == old else name for name in diagram.decision_order)
    return formulas.recalculate(
        replace(diagram, nodes=tuple(nodes), decision_order=order, chosen_inputs=chosen)
    )


def with_earlier_names(diagram: Diagram, names: Mapping[str, str]) -> dict[str, str]:
    """A renaming of nodes, extended to names such as previous(State) that the diagram uses."""
    if diagram.time is None:
        return dict(names)
    used = {name for each in diagram.definitions for name in each.parents}
    used.update(*map(formulas.names_used, diagram))
    return renamed_too(names, (name for name in used if not diagram.is_drawn(name)))


def with_parents_renamed(node: Node, names: Mapping[str, str]) -> Node:
    def renamed(each: Node) -> Node:
        if names.keys().isdisjoint(each.parents):
            return each
        return each.updated(
            parents=tuple(names.get(parent, parent) for parent in each.parents),
            seen_when={names.get(parent, parent): text for parent, text in each.seen_when.items()},
        )

    return node.in_each_definition(renamed)


def check_arc(diagram: Diagram, parent: str, child: str) -> None:
    """Raise if the arc may not be drawn. Quick enough to ask while hovering."""
    target = diagram[child]
    if not diagram.is_drawn(parent) and past(parent):
        earlier_parent(parent, target, {node.name: node for node in diagram})
    source = diagram[parent]
    if parent == diagram.drawn(child):
        raise ModelError("An arc must join two different nodes.")
    check_parent(source, target)
    if parent in target.parents:
        raise ModelError(f"There is already an arc from “{source.label}” to “{target.label}”.")
    if parent in diagram.descendants(child):
        raise ModelError(f"“{target.label}” leads to “{source.label}”, so this would be a cycle.")
    if type(target.definition) is Table:
        check_table_size(child, (*target.cells.shape, len(source.outcomes) or 1))


def add_arc(diagram: Diagram, parent: str, child: str) -> Diagram:
    """The child's table is repeated for each state of its new parent. A new cause has no effect.

    With an arc from an earlier period, what the child was so far stays as its first period.
    """
    check_arc(diagram, parent, child)
    node = diagram[child]
    if diagram.is_drawn(child) and node.repeats and not exists_in(diagram, parent, node.starts):
        node = _with_a_start(node)
    axis, count = len(node.parents), len(diagram[parent].outcomes) or 1
    if isinstance(node.definition, NoisyMax):
        return diagram.with_nodes(noisy.with_cause(node, parent, len(diagram[parent].states)))
    repeated = node.rearranged(
        lambda cells: np.repeat(np.expand_dims(cells, axis), count, axis),
        parents=(*node.parents, parent),
    )
    return formulas.recalculate(diagram.with_nodes(repeated))


def exists_in(diagram: Diagram, parent: str, period: int) -> bool:
    return period_of(diagram, parent, period) is not None


def period_of(diagram: Diagram, parent: str, period: int) -> int | None:
    """The period of a parent, for a child in this one. None if it does not exist yet.

    An arc that reaches back before its source began reads the source's first period.
    """
    starts = diagram[parent].starts
    if diagram.is_drawn(parent) or (found := past(parent)) is None:
        return period if period >= starts else None
    return max(period - found.lag, starts) if period > starts else None


def _with_a_start(node: Node) -> Node:
    """A blank utility becomes a reward on transitions, which are counted as they end."""
    if node.first or node.definition is None:
        return node
    if node.kind is Kind.UTILITY and not formulas.has_formulas(node) and np.isnan(node.cells).all():
        return node.updated(starts=node.starts + 1, period_weights=node.period_weights or "end")
    return node.updated(first=First(node.definition, node.parents))


def with_arcs_from_names(diagram: Diagram, name: str, formula: str) -> Diagram:
    """Draw the arcs that a formula of this node needs. A circle is refused, and named."""
    node = diagram[name]
    for source in diagram.nodes_named(node, formula):
        if source not in node.parents and (source != diagram.drawn(name) or not node.states):
            try:
                if route := _route(
                    diagram, diagram.drawn(name), source
                ):  # each needs the one before it
                    raise ModelError(circular_reference([name, *reversed(route)]))
                diagram = add_arc(diagram, source, name)
            except EngineError as error:
                mentions = sorted(expressions.references(formula), key=lambda r: r.name != source)
                place = next(r for r in mentions if diagram.drawn(r.name) == diagram.drawn(source))
                raise FormulaError(str(error), expressions.span_of(formula, place)) from None
    return diagram


def _route(diagram: Diagram, start: str, end: str) -> list[str]:
    """The nodes on a path of arcs, ends included; empty if there is none."""
    below = diagram.descendants(start) | {start}
    route = [end] if end in below else []
    while route and route[-1] != start:
        route.append(next(each for each in diagram.predecessors[route[-1]] if each in below))
    return route[::-1]


def check_is_parent(diagram: Diagram, parent: str, child: str) -> None:
    if parent not in diagram[child].parents:
        raise ModelError(f"There is no arc from “{parent}” to “{child}”.")


def remove_arc(diagram: Diagram, parent: str, child: str) -> Diagram:
    """The child keeps the slice of its table for the parent's first state.

    A formula that uses the parent is kept, and fails until it is changed or the arc is back.
    """
    check_is_parent(diagram, parent, child)
    node = without_parents(diagram[child], {parent})
    if node.first and node.definition and node.first == First(node.definition, node.parents):
        node = node.updated(first=None)
    return formulas.recalculate(diagram.with_nodes(node))


def reorder_parents(diagram: Diagram, name: str, parents: Sequence[str]) -> Diagram:
    node = diagram[name]
    if sorted(parents) != sorted(node.parents):
        raise ModelError(f"The new order must list each parent of “{name}” once.")
    if isinstance(node.definition, NoisyMax):
        return diagram.with_nodes(noisy.with_causes(node, parents))
    axes = [node.parents.index(parent) for parent in parents]
    return diagram.with_nodes(
        node.rearranged(
            lambda cells: cells.transpose(*axes, *range(len(axes), cells.ndim)),
            parents=tuple(parents),
        )
    )


def _typed_over(old: Node, new: Node) -> Node:
    if new.table is None or new.table.shape != old.cells.shape:
        return new.updated(formula="", cell_formulas=None)
    texts = formulas.cell_texts(new)
    changed = (new.table != old.cells) & ~(np.isnan(new.table) & np.isnan(old.cells))
    texts[changed] = formulas.plain_texts(new, new.table[changed])
    return formulas.with_cell_texts(new, texts)


def without_parents(node: Node, removed: set[str]) -> Node:
    if removed.isdisjoint(node.parents):
        return node
    index = tuple(0 if parent in removed else slice(None) for parent in node.parents)
    parents = tuple(parent for parent in node.parents if parent not in removed)
    if isinstance(node.definition, NoisyMax):
        return noisy.with_causes(node, parents)
    arcs = {parent: text for parent, text in node.seen_when.items() if parent not in removed}
    return node.rearranged(lambda cells: cells[index], parents=parents, seen_when=arcs)
