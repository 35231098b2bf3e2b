"""Lowering again after an edit that changed only numbers, as sensitivity analysis and typing do."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from engine.copies import altered
from engine.lowering.lowered import Lowered
from engine.lowering.numbering import reloaded
from engine.model.definitions import Table
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.policy import Policies
from engine.model.validation import number_problems, table_problems


def _all_but(model: Any, *names: str) -> "attrgetter[Any]":
    return attrgetter(
        *(each.name for each in fields(model) if each.init and each.name not in names)
    )


# Everything else must stay as it was, so a new field takes the long way until it is listed here.
_DIAGRAM_REST = _all_but(
    Diagram,
    "nodes",
    "parameters",
    "series",
    "title",
    "note",
    "units",
    "text_notes",
    "chosen_inputs",
    "submodels",
    "scenarios",
)
_NODE_REST = _all_but(
    Node, "definition", "weight", "state_values", "title", "note", "position", "submodel"
)


def reload(last: Lowered, diagram: Diagram, keep: Policies) -> Lowered | None:
    """None unless both diagrams are plain and sound, and differ only in their numbers."""
    before = last.diagram
    if last.plain is not before or last.zero_columns or last.keep != keep:
        return None
    if len(diagram) != len(before) or _DIAGRAM_REST(diagram) != _DIAGRAM_REST(before):
        return None
    changed = []
    for old, new in zip(before.nodes, diagram.nodes, strict=True):
        if new is not old:
            if _NODE_REST(new) != _NODE_REST(old):
                return None
            if new.definition is old.definition is None:
                continue
            if new.kind is Kind.DECISION or type(new.definition) is not Table:
                return None
            changed.append(new)
    if any(number_problems(diagram)) or any(table_problems(diagram, changed)):
        return None
    network = reloaded(last.network, diagram, changed)
    return altered(last, diagram=diagram, plain=diagram, network=network)
