"""The last pass: a diagram of plain tables becomes a numbered network."""

from collections.abc import Iterable, Mapping

import numpy as np

from engine.arrays import Floats
from engine.compiler.network import Network, one_hot
from engine.copies import altered
from engine.model.batches import batches, column_sums, least_and_slack
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.policy import Policy

_DECISION = Kind.DECISION  # looking it up is slow beside the rest of the work on a node


def number(
    diagram: Diagram, keep: Mapping[str, Policy] | None = None, auxiliary: Iterable[str] = ()
) -> Network:
    """Number a plain diagram. Decisions see their drawn parents; ``keep`` imposes policies."""
    nodes = list(map(diagram.__getitem__, diagram.order))
    nodes = [as_solved(node, keep) if node.kind is _DECISION else node for node in nodes]
    index = {name: position for position, name in enumerate(diagram.order)}
    certain = certain_states(nodes)
    tables, scores = _numbers(diagram, dict(enumerate(nodes)), certain)
    sizes = [1 if node.name in certain else len(node.states) or 1 for node in nodes]
    multiplied, tolerance = diagram.combination == "product", diagram.risk_tolerance
    return Network(
        diagram.order,
        sizes,
        [tuple([index[name] for name in node.parents if name not in certain]) for node in nodes],
        tables,
        scores,
        tuple([position for position, node in enumerate(nodes) if node.definition is None]),
        frozenset([position for position in tables if nodes[position].finding is not None]),
        1.0 if multiplied else 0.0 if tolerance is None else -1 / tolerance,
        multiplied,
        _revelations(diagram, index, sizes) if diagram.recall == "perfect" else None,
        frozenset([index[name] for name in auxiliary]),
    )


def reloaded(network: Network, diagram: Diagram, changed: Iterable[Node]) -> Network:
    """The network of a diagram in which only the numbers of these nodes have changed."""
    nodes = {network.numbers[node.name]: node for node in changed}
    certain = (diagram[network.names[position]] for position in network.certain)
    tables, scores = _numbers(diagram, nodes, certain_states(certain))
    return altered(network, tables=network.tables | tables, scores=network.scores | scores)


def certain_states(nodes: Iterable[Node]) -> dict[str, int]:
    """The state that each node is known to be in, for those that have only one possibility."""
    return {
        node.name: 0 if node.finding is None else node.state_index(node.finding)
        for node in nodes
        if node.finding is not None or len(node.states) == 1
    }


def _numbers(
    diagram: Diagram, nodes: Mapping[int, Node], certain: Mapping[str, int]
) -> tuple[dict[int, Floats], dict[int, Floats]]:
    """The tables and the scores of these nodes, by position."""
    normalised = _normalised(nodes.values())
    tables: dict[int, Floats] = {}
    scores: dict[int, Floats] = {}
    for position, node in nodes.items():
        if (table := normalised.get(node.name, node.table)) is None:
            continue
        if certain and not certain.keys().isdisjoint(node.parents):
            table = table[(*(certain.get(name, slice(None)) for name in node.parents), ...)]
        if not node.states:
            score = table if node.weight == 1 else np.asarray(node.weight * table)
            scores[position] = _log(score) if diagram.combination == "product" else score
        else:
            tables[position] = (
                table if node.finding is None else table[..., certain[node.name], None]
            )
    return tables, scores


def _revelations(diagram: Diagram, index: Mapping[str, int], sizes: list[int]) -> dict[int, int]:
    revealed = {}
    for name in reversed(diagram.decisions):
        position = index[name]
        revealed[position] = position + 1
        for parent in diagram[name].parents:
            revealed[index[parent]] = position
    return {node: position for node, position in revealed.items() if sizes[node] > 1}


def as_solved(node: Node, keep: Mapping[str, Policy] | None) -> Node:
    """A decision that is not open to choice gets the table that it follows."""
    if node.kind is not Kind.DECISION:
        return node
    if node.finding is not None or len(node.states) == 1:
        choice = 0 if node.finding is None else node.state_index(node.finding)
        return node.updated(parents=(), table=one_hot(np.array(choice), len(node.states)))
    if keep and node.name in keep and node.is_free:
        policy = keep[node.name]
        table = one_hot(policy.used_choices, len(node.states))
        return node.updated(parents=policy.parents, table=table)
    return node


def _normalised(nodes: Iterable[Node]) -> dict[str, Floats]:
    """Rescaled tables for the nodes whose columns are rounded, with columns of zeros uniform."""
    result = {}
    for group, columns in batches(node for node in nodes if node.states):
        if least_and_slack(group, columns)[1] > 1e-14:
            sums = column_sums(columns)
            empty = sums == 0
            scaled = columns / np.where(empty, 1, sums)[:, None]
            scaled[empty] = 1 / columns.shape[1]
            cells, start = scaled.ravel(), 0
            for node in group:
                table = node.cells
                result[node.name] = cells[start : start + table.size].reshape(table.shape)
                start += table.size
    return result


def _log(table: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(table))
