"""The rows of a noisy-MAX node: adding and moving causes, and the table that they stand for."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from engine.arrays import Array, Floats
from engine.expressions.calculator import apply
from engine.factors import Factor
from engine.model.definitions import NoisyMax
from engine.model.node import Node
from engine.model.shapes import check_table_size


def definition_of(node: Node) -> NoisyMax:
    assert isinstance(node.definition, NoisyMax)
    return node.definition


def absent(node: Node) -> Floats:
    """The distribution that a cause with no effect gives."""
    weakest = -1 if definition_of(node).strongest == "first" else 0
    return np.asarray(np.eye(len(node.states))[weakest])


def with_cause(node: Node, parent: str, states: int) -> Node:
    def inserted(cells: Array) -> Array:
        row = "" if cells.dtype == object else absent(node)
        return np.insert(cells, [len(cells) - 1] * states, row, axis=0)

    rows = (*definition_of(node).rows, states)
    return node.rearranged(inserted, parents=(*node.parents, parent), rows=rows)


def with_causes(node: Node, parents: Sequence[str]) -> Node:
    """The node with just these of its causes, in this order."""
    blocks = [definition_of(node).rows_of(node.parents.index(parent)) for parent in parents]
    picks = [*(row for block in blocks for row in block), -1]
    rows = tuple(map(len, blocks))
    return node.rearranged(lambda cells: cells[picks], parents=tuple(parents), rows=rows)


def with_cause_states(node: Node, parent: str, sources: Sequence[int | None]) -> Node:
    """``sources`` gives the old position of each of the parent's states. A new one is blank."""
    place = node.parents.index(parent)
    block, rows = definition_of(node).rows_of(place), list(definition_of(node).rows)
    rows[place] = len(sources)

    def moved(cells: Array) -> Array:
        blank = np.full_like(cells[0], "" if cells.dtype == object else np.nan)
        own = [blank if source is None else cells[block[source]] for source in sources]
        return np.concatenate([cells[: block.start], own, cells[block.stop :]])

    return node.rearranged(moved, rows=tuple(rows))


def at_most(distributions: Floats, strongest: str) -> Floats:
    """For each state, the chance of one that is no stronger. These multiply over the causes."""
    upwards = slice(None, None, -1 if strongest == "first" else 1)
    sums = accumulate(np.moveaxis(distributions, -1, 0)[upwards], lambda *both: apply("+", both))
    return np.stack(list(sums)[upwards], -1)


def exactly(cumulative: Floats, strongest: str) -> Floats:
    """The inverse of ``at_most``."""
    upwards = slice(None, None, -1 if strongest == "first" else 1)
    return np.diff(cumulative[..., upwards], prepend=0)[..., upwards]


def stronger(first: Floats, second: Floats, strongest: str) -> Floats:
    """The distribution of the stronger of two independent states, on the last axis.

    It subtracts nothing, so a chance of 1e-20 keeps its digits.
    """
    first_at_most, second_at_most = at_most(first, strongest), at_most(second, strongest)
    weaker = np.roll(first_at_most, -1 if strongest == "first" else 1, -1)
    weaker[..., -1 if strongest == "first" else 0] = 0
    ways = apply("*", (first, second_at_most)), apply("*", (weaker, second))
    return np.asarray(apply("+", ways))


def full_table(node: Node) -> Floats:
    """``[parent 1, ..., parent n, own state]``, if that is within the limits."""
    definition, scope = definition_of(node), (*node.parents, node.name)
    check_table_size(node.name, (*definition.rows, len(node.states)))
    table = Factor((node.name,), node.cells[-1]).over(scope)
    for place, parent in enumerate(node.parents):
        cause = Factor((parent, node.name), node.cells[definition.rows_of(place)])
        table = stronger(table, cause.over(scope), definition.strongest)
    return table
