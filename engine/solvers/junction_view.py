"""The junction graph as people draw it: joins that lie within a neighbour are merged into it."""

from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.compiler.plan import ABOVE, DOWN, UP
from engine.errors import TooLarge
from engine.inference.messages import Messages
from engine.solvers.records import Cluster, JunctionView, Separator

_LARGEST_BELIEF = 1_000_000  # entries


def junction_view(messages: Messages) -> JunctionView:
    plan, names = messages.plan, messages.network.names
    graph, above = plan.graph, plan.branches[:, ABOVE].tolist()
    joins = {join: (left, right, work) for join, left, right, work in graph.joins.tolist()}
    variables = {
        j: {*graph.scopes[left], *graph.scopes[right]} for j, (left, right, _) in joins.items()
    }
    merged_into: dict[int, int] = {}

    def largest(join: int) -> int:
        trail = []
        while join in merged_into:
            trail.append(join)
            join = merged_into[join]
        merged_into.update(dict.fromkeys(trail, join))
        return join

    edges = [(join, above[join]) for join in joins if graph.scopes[join]]
    for join, parent in edges:
        first, second = largest(join), largest(parent)
        if len(variables[first]) == len(graph.scopes[join]):
            merged_into[first] = second
        elif len(variables[second]) == len(graph.scopes[join]):
            merged_into[second] = first
    shown = [join for join in joins if variables[join] and join not in merged_into]
    index = {join: position for position, join in enumerate(shown)}
    held: dict[int, list[int]] = {join: [] for join in shown}
    for leaf in range(len(plan.nodes)):
        if graph.scopes[leaf]:
            held[largest(above[leaf])].append(leaf)

    def named(nodes: set[int] | tuple[int, ...]) -> tuple[str, ...]:
        return tuple(names[node] for node in sorted(nodes))

    clusters = tuple(
        Cluster(
            named(variables[join]),
            joins[join][2],
            named({plan.nodes[leaf] for leaf in held[join] if leaf < plan.decision_count}),
            named({plan.nodes[leaf] for leaf in held[join] if leaf >= plan.decision_count}),
        )
        for join in shown
    )
    ends = [(join, join, parent) for join, parent in edges]
    ends += [(first, above[first], above[second]) for first, second in graph.links.tolist()]
    separators = tuple(
        Separator((index[largest(first)], index[largest(second)]), named(graph.scopes[branch]))
        for branch, first, second in ends
        if largest(first) != largest(second)
    )

    def belief(cluster: int) -> Floats:
        join = shown[cluster]
        left, right, entries = joins[join]
        if entries > _LARGEST_BELIEF:
            raise TooLarge(f"This cluster has {entries:,} entries, which is too many to show.")
        messages.calibrate()
        axes = sorted(variables[join])
        factors: list[Any] = []
        for branch, direction in ((left, UP), (right, UP), (join, DOWN)):
            p = messages.message(branch, direction)[..., 0]
            factors += [np.exp(p) if messages.logs else p, [*map(axes.index, graph.scopes[branch])]]
        joint = np.einsum(*factors, list(range(len(axes))))
        return np.asarray(joint / joint.sum())

    return JunctionView(clusters, separators, plan.is_tree, belief)
