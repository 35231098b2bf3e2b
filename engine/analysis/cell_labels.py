"""The name of one cell of a table, as in P(Oil = wet) or Payoff (Drill = yes, soaking)."""

from collections.abc import Sequence

from engine.model.diagram import Diagram
from engine.model.node import Kind, Node

_LONGEST_NAMES = 55  # letters, of all the parents; past that, none is named
_FEW = 4  # parents, whose states can be told apart by their order


def cell_label(diagram: Diagram, node: Node, states: Sequence[str], brief: bool) -> str:
    """If ``brief``, no parent is named."""
    letters = sum(len(diagram[name].label) for name in node.parents)
    brief |= letters > _LONGEST_NAMES and len(node.parents) <= _FEW
    given = ", ".join(
        state if brief or _speaks_for_itself(state, axis) else f"{axis.label} = {state}"
        for axis, state in zip(diagram.table_axes(node), states, strict=True)
        if axis is not node
    )
    if node.kind is Kind.UTILITY:
        return f"{node.label} ({given})" if given else node.label
    return f"P({node.label} = {states[-1]}{' | ' if given else ''}{given})"


def _speaks_for_itself(state: str, node: Node) -> bool:
    """A short state, such as "no" or "low", does not tell which parent it belongs to."""
    is_word = len(state) > 5 and state.isalpha()
    return is_word or " = " in state or state.startswith(f"{node.label} ")
