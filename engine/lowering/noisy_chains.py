"""A noisy-MAX node becomes a chain that takes in one cause at a time.

Each link is the strongest state so far, so the tables grow with the number of causes and not with
its power.
"""

from collections.abc import Iterator

import numpy as np

from engine.expressions.calculator import apply
from engine.lowering.lowered import Lowered
from engine.model import noisy
from engine.model.builders import chance
from engine.model.definitions import NoisyMax, Table
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames
from engine.model.node import Node
from engine.model.shapes import check_table_size


def lower_noisy_nodes(lowered: Lowered) -> Lowered:
    if not any(isinstance(node.definition, NoisyMax) for node in lowered.plain.nodes):
        return lowered
    names, nodes = lowered.fresh_names(), []
    origins: dict[str, str] = {}
    place = {name: index for index, name in enumerate(lowered.plain.order)}
    for node in lowered.plain:
        if isinstance(node.definition, NoisyMax):
            # Chains that take shared causes in the same order stay narrow side by side.
            *links, node = _chain(
                noisy.with_causes(node, sorted(node.parents, key=place.__getitem__)),
                lowered.plain,
                names,
            )
            nodes += links
            origins |= {link.name: node.name for link in links}
        nodes.append(node)
    return lowered.with_nodes(nodes, origins)


def _chain(node: Node, diagram: Diagram, names: FreshNames) -> Iterator[Node]:
    """The links, ending with the node itself."""
    definition = noisy.definition_of(node)
    # As the solver reads 0.333 three times.
    rows = apply("/", (node.cells, apply("sum", list(node.cells.T))[:, None]))
    table = rows[-1]  # the leak, which the first link takes in too
    parents: tuple[str, ...] = ()
    for place, cause in enumerate(node.parents):
        if place:
            link = names.fresh(f"{node.name} (cause {place} of {len(node.parents)})")
            yield chance(link, node.states, table, parents)
            check_table_size(
                node.name, (len(node.states), definition.rows[place], len(node.states))
            )
            table, parents = np.eye(len(node.states))[:, None], (link,)
        effects = rows[definition.rows_of(place)]
        if diagram[cause].when:
            effects = np.vstack([effects, noisy.absent(node)])
        table = noisy.stronger(table, effects, definition.strongest)
        parents = (*parents, cause)
    yield node.updated(parents=parents, definition=Table(table))
