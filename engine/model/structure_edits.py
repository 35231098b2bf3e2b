"""Edits to the shape of a diagram: removals, reversals, the decisions' order and text notes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError
from engine.model import edits, formulas, levels
from engine.model.definitions import NoisyMax, same
from engine.model.diagram import Diagram, TextNote
from engine.model.node import Kind, Node
from engine.model.shapes import check_table_size
from engine.model.submodels import is_key
from engine.model.validation import evidence_problems, table_problems


def relabel(diagram: Diagram, name: str, label: str) -> Diagram:
    """Change what is shown for a node: its title if it has one, else its name."""
    if diagram[name].title and label:
        return edits.update(diagram, name, title=label)
    return edits.rename(diagram, name, label)


def remove(
    diagram: Diagram,
    names: Iterable[str] = (),
    arcs: Iterable[tuple[str, str]] = (),
    notes: Collection[int] = (),
) -> Diagram:
    """Remove nodes, (parent, child) arcs and text notes at once.

    A submodel, given by its key among the names, goes with all that is in it.
    """
    keys, inner_notes = levels.with_contents(diagram, names)
    cut: dict[str, set[str]] = defaultdict(set)
    for parent, child in arcs:
        cut[child].add(parent)
    diagram = diagram.with_nodes(*(edits.without_parents(diagram[c], cut[c]) for c in cut))
    if notes := {*notes, *inner_notes}:
        kept = (note for index, note in enumerate(diagram.text_notes) if index not in notes)
        diagram = replace(diagram, text_notes=tuple(kept))
    diagram = edits.remove_nodes(diagram, (key for key in keys if not is_key(key)))
    if not any(map(is_key, keys)):
        return diagram
    return diagram.regrouped(each for each in diagram.submodels if each.key not in keys)


def reverse_arc(diagram: Diagram, parent: str, child: str) -> Diagram:
    """Turn an arc round, by Bayes' rule if the child's table depends on it.

    It is the same problem afterwards: the decisions keep their order and what they know.
    """
    if not (diagram.is_drawn(parent) and diagram.is_drawn(child)) and parent in diagram:
        raise ModelError(
            "An arc from an earlier period, or of the first alone, cannot be reversed."
        )
    for end in (diagram[child], diagram[parent]):
        if end.first or (end.repeats, end.starts) != (
            diagram[child].repeats,
            diagram[child].starts,
        ):
            raise ModelError(
                f"“{end.label}” is not alike in all the periods of this arc, so Bayes’ rule does "
                "not apply. Delete the arc and draw the other instead."
            )
        if end.kind is Kind.DECISION:
            raise ModelError(
                f"Reversing this arc would change what “{end.label}” knows when it is taken. "
                "Delete the arc and draw the other instead."
            )
        if not end.states:
            raise ModelError(f"“{end.label}” has no states, so Bayes’ rule does not apply to it.")
    # Only the arcs may have held the decisions in their order so far.
    result = _reversed(replace(diagram, decision_order=diagram.decisions), parent, child)
    if result.decisions != diagram.decisions:
        raise ModelError("Reversing this arc would change the order of the decisions.")
    if _awaited(result) != _awaited(diagram):
        raise ModelError("Reversing this arc would change what is known when a decision is taken.")
    if (found := [*evidence_problems(result, {})]) and not any(evidence_problems(diagram, {})):
        raise ModelError(f"After reversing this arc there would be no answer. {found[0].message}")
    return result


def _awaited(diagram: Diagram) -> dict[str, set[str]]:
    """For each node with no fixed turn at which it is known, the decisions that must come first."""
    names = (*diagram.seen_once_settled(), *(diagram.decisions if diagram.free_order else ()))
    return {name: diagram.ancestors(name).intersection(diagram.decisions) for name in names}


def _reversed(diagram: Diagram, parent: str, child: str) -> Diagram:
    cut = edits.remove_arc(diagram, parent, child)
    turned = edits.add_arc(cut, child, parent)
    source, target = diagram[parent], diagram[child]
    restored = edits.reorder_parents(edits.add_arc(cut, parent, child), child, target.parents)
    if same(restored[child], target) and parent not in formulas.names_used(target):
        return turned
    for node in (source, target):
        if node.when:
            raise ModelError(
                f"“{node.label}” happens only sometimes, so Bayes’ rule would lose its condition. "
                "Delete the arc and draw the other instead."
            )
        if isinstance(node.definition, NoisyMax):
            raise ModelError(
                f"Bayes’ rule would replace the causes of “{node.label}” with a full table. "
                "Turn it into a table first, or delete the arc."
            )
        if formulas.has_formulas(node):
            raise ModelError(
                f"Bayes’ rule would replace the formulas of “{node.label}” with numbers. "
                "Type numbers over them first, or delete the arc."
            )
    for problem in table_problems(diagram):
        if problem.blocks_solving and problem.node in (parent, child):
            raise ModelError(f"Bayes’ rule needs both tables in order. {problem.message}")
    return diagram.with_nodes(*_by_bayes(diagram, source, target))


def _by_bayes(diagram: Diagram, source: Node, target: Node) -> tuple[Node, Node]:
    """Both nodes inherit the other's parents, and their joint distribution stays as it is."""
    given = tuple(n for n in dict.fromkeys(target.parents + source.parents) if n != source.name)
    axes = (*given, target.name, source.name)
    check_table_size(source.name, tuple(len(diagram[name].outcomes) or 1 for name in axes))

    def spread(node: Node) -> Floats:
        cells = np.nan_to_num(node.cells)  # a column that cannot arise may be blank
        own, sums = (*node.parents, node.name), cells.sum(axis=-1, keepdims=True)
        table = cells / np.where(sums > 0, sums, 1)  # as the solver reads 0.333 three times
        table = table.transpose([own.index(name) for name in axes if name in own])
        return np.expand_dims(table, [axis for axis, name in enumerate(axes) if name not in own])

    def with_table(node: Node, parents: tuple[str, ...], table: Floats) -> Node:
        if diagram.has_conditions:
            table = np.where(np.isclose(table.sum(axis=-1, keepdims=True), 1), table, np.nan)
        certain = node.deterministic and bool(np.isin(table, (0, 1)).all())
        return node.updated(parents=parents, table=table, deterministic=certain)

    prior = spread(source)
    joint = prior * spread(target)
    marginal = joint.sum(axis=-1, keepdims=True)
    # An observation that cannot occur leaves the prior as it is.
    posterior = np.where(marginal > 0, joint / np.where(marginal > 0, marginal, 1), prior)
    return (
        with_table(source, (*given, target.name), posterior),
        with_table(target, given, marginal[..., 0].clip(max=1)),
    )


def reverse_decisions(diagram: Diagram, one: str, other: str) -> Diagram:
    """Take the later of two decisions first, along with the decisions that lead to it."""
    _check_decisions(diagram, (one, other))
    return _take_before(diagram, *sorted((one, other), key=diagram.decisions.index, reverse=True))


def order_decisions(diagram: Diagram, names: Sequence[str]) -> Diagram:
    """Take these decisions in this order. The others move only if the arcs require it."""
    _check_decisions(diagram, names)
    for index, name in enumerate(names):
        if name in names[:index]:
            raise ModelError(f"The order names “{diagram[name].label}” twice.")
        earliest = min(names[index:], key=diagram.decisions.index)
        # The check covers all that are to follow, since those that lead to it move with it.
        _check_may_precede(diagram, name, names[index:])
        diagram = _take_before(diagram, name, earliest)
    return diagram


def _check_decisions(diagram: Diagram, names: Iterable[str]) -> None:
    for name in names:
        if diagram[name].kind is not Kind.DECISION:
            raise ModelError(f"“{diagram[name].label}” is not a decision.")


def _check_may_precede(diagram: Diagram, name: str, others: Iterable[str]) -> None:
    for other in filter(diagram.ancestors(name).__contains__, others):
        raise ModelError(
            f"Arcs{' or conditions' * diagram.has_conditions} lead from “{diagram[other].label}” "
            f"to “{diagram[name].label}”, so it must be taken first."
        )


def _take_before(diagram: Diagram, later: str, earlier: str) -> Diagram:
    _check_may_precede(diagram, later, [earlier])
    order, needed = diagram.decisions, diagram.ancestors(later) | {later}
    start, stop = order.index(earlier), order.index(later)
    between = sorted(order[start : stop + 1], key=lambda name: name not in needed)
    return replace(diagram, decision_order=(*order[:start], *between, *order[stop + 1 :]))


def set_text_notes(diagram: Diagram, changes: Mapping[int, TextNote]) -> Diagram:
    """Replace notes by index. An index past the end adds one, and a blank note is dropped."""
    if not changes:
        return diagram
    notes = (dict(enumerate(diagram.text_notes)) | dict(changes)).values()
    return diagram.regrouped(diagram.submodels, text_notes=(n for n in notes if n.text.strip()))
