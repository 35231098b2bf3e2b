"""The types of node that a user draws: making a new one, and turning one into another."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

import numpy as np

from engine.errors import ModelError
from engine.expressions.periods import previous
from engine.model import formulas
from engine.model.calculated import as_typed
from engine.model.condition_edits import check_conditions_survive
from engine.model.continuity import is_random
from engine.model.definitions import Formula, same
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames, names_in
from engine.model.node import Kind, Node
from engine.model.shapes import check_parent, check_table_size, earlier_parent


class NodeType(StrEnum):
    """The kinds of node, with random quantities and calculations apart from those with states."""

    CHANCE = "chance"
    DECISION = "decision"
    UTILITY = "utility"
    QUANTITY = "quantity"
    CALCULATION = "calculation"

    @classmethod
    def of(cls, node: Node) -> "NodeType":
        if node.is_quantity:
            return cls.QUANTITY if is_random(node) else cls.CALCULATION
        return cls(node.kind.value)

    @property
    def kind(self) -> Kind:
        return Kind.CHANCE if self in _FIRST_FORMULAS else Kind(self.value)


# A new quantity has no numbers yet, so that none is ever solved with made-up ones.
_FIRST_FORMULAS = {NodeType.QUANTITY: "percentiles()", NodeType.CALCULATION: ""}


def new_node(diagram: Diagram, node_type: NodeType, position: tuple[float, float]) -> Node:
    """A node to add to this diagram, with a free name and a blank table or formula."""
    name = FreshNames(names_in(diagram)).fresh(node_type.capitalize())
    return _blank(name, node_type).updated(position=position)


def change_type(diagram: Diagram, names: Iterable[str], node_type: NodeType) -> Diagram:
    """Arcs, states and a formula stay where the new type can have them; the table starts afresh.

    It is refused if an arc or a condition could not stay, or if a child's table would lose what
    was typed in it.
    """
    nodes = (diagram[name] for name in names)
    changed = {n.name: _converted(n, node_type) for n in nodes if NodeType.of(n) is not node_type}
    return with_converted(diagram, changed)


def with_converted(diagram: Diagram, changed: Mapping[str, Node]) -> Diagram:
    """Swap in nodes that may have gained or lost their states, and refit their children."""

    def refitted(child: Node) -> Node:
        """With its table in shape for parents that have gained or lost their states."""
        for axis, name in enumerate(child.parents):
            if parent := changed.get(diagram.drawn(name)):
                _check_arc_stays(parent, child, is_earlier=name != parent.name)
                if child.table is not None and parent.states != diagram[name].states:
                    child = _with_axis(child, axis, parent)
        return child

    users = (
        n for n, used in diagram.sources_in_time.items() if not changed.keys().isdisjoint(used)
    )
    result = dict(changed)
    result |= {n: changed.get(n, diagram[n]).in_each_definition(refitted) for n in users}
    after = formulas.recalculate(diagram.with_nodes(*result.values()))
    check_conditions_survive(diagram, after, "Changing the kind")
    return after


def _blank(name: str, node_type: NodeType) -> Node:
    if node_type in _FIRST_FORMULAS:
        return Node(name, Kind.CHANCE, definition=Formula(_FIRST_FORMULAS[node_type]))
    return Node(name, node_type.kind, () if node_type is NodeType.UTILITY else ("yes", "no"))


def _converted(old: Node, node_type: NodeType) -> Node:
    new = _as_type(old, node_type)
    if (opening := old.opening) is None or new.definition is None:
        return new
    # A quantity may well start from a known value.
    is_known = node_type is NodeType.QUANTITY and opening.is_quantity and not is_random(opening)
    return new.with_opening(opening if is_known else _as_type(opening, node_type))


def _as_type(old: Node, node_type: NodeType) -> Node:
    if old.available or old.seen_when:
        raise ModelError(
            f"Only a decision has conditions on its options and arcs. Remove those of "
            f"“{old.label}” first."
        )
    if old.revealed and node_type.kind is not Kind.CHANCE:
        raise ModelError(
            f"“{old.label}” is set to become known, which a {node_type} cannot. Change that first."
        )
    kept: tuple[str, ...] = ("parents", "title", "note", "position", "submodel", "when", "revealed")
    kept += ("repeats", "starts")
    new = _blank(old.name, node_type).updated(**{field: getattr(old, field) for field in kept})
    if old.states and new.states:
        policy = old.table if old.kind is Kind.DECISION else None
        return new.updated(states=old.states, state_values=old.state_values, table=policy)
    if old.states or new.states or is_random(old):
        return new
    if old.cell_formulas is not None or (not old.formula and _has_numbers(old)):
        raise ModelError(
            f"A {node_type} is one formula, so the cells of “{old.label}” would be lost. "
            "Give it one formula first, or draw an arc from it to a new calculation."
        )
    if not old.formula:
        return new
    formula = _weighted_formula(old)
    is_noisy = node_type is NodeType.QUANTITY  # around the value that it had
    return new.updated(formula=f"normal({formula}, 0)" if is_noisy else formula)


def _weighted_formula(old: Node) -> str:
    if (weight := as_typed(old.weight)) == 1:
        return old.formula
    factor = f"({weight})" if isinstance(weight, str) else repr(weight).removesuffix(".0")
    return f"{factor} * ({old.formula})"


def _called(node: Node) -> str:
    return "an amount" if node.between else f"a {NodeType.of(node)}"


def _has_numbers(node: Node) -> bool:
    return node.table is not None and not np.isnan(node.table).all()


def _check_arc_stays(parent: Node, child: Node, is_earlier: bool) -> None:
    try:
        check_parent(parent, child)
        if is_earlier:
            earlier_parent(previous(parent.name), child, {parent.name: parent})
    except ModelError:
        raise ModelError(
            f"“{parent.label}” cannot become {_called(parent)} while an arc leads from it to "
            f"“{child.label}”. Delete the arc first."
        ) from None


def _with_axis(child: Node, axis: int, parent: Node) -> Node:
    shape = list(child.cells.shape)
    shape[axis] = len(parent.outcomes) or 1
    check_table_size(child.name, tuple(shape))
    texts = formulas.cell_texts(child)
    typed = np.where(texts.astype(bool) | bool(child.formula), np.nan, child.cells)
    if not all(
        same(cells, np.broadcast_to(cells.take([0], axis), cells.shape)) for cells in (texts, typed)
    ):
        raise ModelError(
            f"The table of “{child.label}” differs with the states of “{parent.label}”, and "
            f"{_called(parent)} has none. Delete the arc first, or use a formula there."
        )
    return child.rearranged(lambda cells: cells.take([0] * shape[axis], axis))
