"""Which decisions are known to be jointly optimal, from the shape of the junction tree.

Theorem 4.1 of Liu and Ihler: root the tree anywhere, and take the decisions that observe the whole
separator from their cluster toward the root. At a zero-temperature fixed point, no joint change of
their policies improves the strategy.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.lift.solution import Solution
from engine.lowering import unroll
from engine.model.diagram import Diagram
from engine.model.policy import Policy
from engine.model.time import PERIOD
from engine.solvers.records import JunctionView

_ROUNDING = 1e-11
_GROUPS_NAMED, _DECISIONS_NAMED = 4, 6


def unimprovable_groups(solution: Solution, junction: JunctionView) -> list[tuple[str, ...]]:
    """Groups of decisions that no joint change can improve, the others staying as they are.

    ``junction`` is ``monitor.junction()`` from the same solve. The largest group comes first, and
    none lies within another. The fixed point is checked, not assumed, so any method will do. A
    loopy graph gives no groups. The test is sufficient, not necessary: larger groups may exist.
    In a model that repeats, each period's decision is named apart, as "Action (period 3)".
    """
    if _why_unproved(solution, junction):
        return []
    policies = (solution.unrolled or solution).policies
    bit = {name: 1 << position for position, name in enumerate(policies)}
    steady = {name for name in policies if _is_best(policies[name], everywhere=True)}
    # Any cluster that holds a decision's family can serve as its own, with the same fixed points.
    settled = [
        [name for name in nodes if name in steady and set(policies[name].observed) <= set(nodes)]
        for nodes in (cluster.nodes for cluster in junction.clusters)
    ]

    def consistent(cluster: int, separator: Sequence[str]) -> int:
        chains = _chains(settled[cluster], separator, policies)
        return sum(bit[name] for name in max(chains, key=len, default=[]))

    neighbours: list[list[tuple[int, tuple[str, ...]]]] = [[] for _ in junction.clusters]
    for separator in junction.separators:
        first, second = separator.clusters
        neighbours[first].append((second, separator.nodes))
        neighbours[second].append((first, separator.nodes))

    parts: list[set[int]] = []  # the groups of each connected part, as sets of bits
    outside: dict[int, int] = {}  # for each root, the consistent decisions of the other clusters
    for start in range(len(neighbours)):
        if start in outside:
            continue
        edges, outside[start] = [(start, start, tuple[str, ...]())], 0
        for _, cluster, _ in edges:
            for other, nodes in neighbours[cluster]:
                if other not in outside:
                    outside[other] = 0
                    outside[start] |= consistent(other, nodes)
                    edges.append((cluster, other, nodes))
        # Moving the root along an edge changes the direction of that edge alone.
        for old, new, nodes in edges[1:]:
            outside[new] = outside[old] & ~consistent(new, nodes) | consistent(old, nodes)
        parts.append(
            {
                outside[root] | sum(bit[name] for name in chain)
                for _, root, _ in edges
                for chain in _chains(settled[root], (), policies) or [[]]
            }
        )

    # Unconnected parts do not interact, so each group can take in the largest of every other part.
    largest = [max(part, key=int.bit_count) for part in parts]
    total = sum(largest)
    groups = {total - own + g for part, own in zip(parts, largest, strict=True) for g in part}
    groups |= {bit[name] for name in policies if _is_best(policies[name], everywhere=False)}
    maximal: list[int] = []
    for group in sorted(groups - {0}, key=lambda group: (-group.bit_count(), group)):
        if all(group & ~other for other in maximal):
            maximal.append(group)
    return [tuple(name for name in policies if bit[name] & group) for group in maximal]


def describe_groups(diagram: Diagram, solution: Solution, junction: JunctionView) -> str:
    """``unimprovable_groups`` in a sentence or two."""
    if solution.guarantee == "optimal":
        return "The strategy is optimal, so no group of decisions can be improved."
    if reason := _why_unproved(solution, junction):
        return reason
    groups = unimprovable_groups(solution, junction)
    if not groups:
        return "No decision's policy has been shown to be a best response to the others."
    plain = unroll(diagram).diagram
    joint = [[plain[name].label for name in group] for group in groups if len(group) > 1]
    if not joint:
        count = "No single decision" if solution.guarantee == "local" else "Not every decision"
        return f"{count} can be improved alone. The tree proves nothing about joint changes."
    named = [_listed(group, ", ", _DECISIONS_NAMED) for group in joint]
    which = "this group" if len(joint) == 1 else "any one of these groups"
    listed = _listed([f"({group})" for group in named], "; ", _GROUPS_NAMED)
    return f"No joint change within {which} can improve the strategy: {listed}."


def _why_unproved(solution: Solution, junction: JunctionView) -> str:
    """Empty if the theorem applies."""
    if solution.policy_graph:
        return "This graph only values a policy graph, and proves nothing about other strategies."
    if solution.approximation:
        return "This graph is of a grid, so it proves nothing about the continuous model."
    if (copies := solution.unrolled) and any(
        name not in copies.policies and PERIOD not in policy.observed
        for name, policy in solution.policies.items()
    ):
        return "This graph values one held policy, and proves nothing about others."
    if not junction.is_tree:
        return "A loopy graph proves nothing about changing decisions, alone or together."
    return ""


def _listed(items: list[str], comma: str, most: int) -> str:
    if len(items) <= most + 1:
        return comma.join(items)
    return f"{comma.join(items[:most])} and {len(items) - most:,} more"


def _chains(
    decisions: list[str], separator: Sequence[str], policies: Mapping[str, Policy]
) -> list[list[str]]:
    """The consistent sets among one cluster's decisions, which come in the order taken.

    The cluster could be split into one for each decision of a chain, provided that each observes
    the one before it and all that it observed.
    """
    chains = []
    for first in range(len(decisions)):
        chain: list[str] = []
        needed = set(separator)
        for name in decisions[first:]:
            if needed.issubset(policies[name].observed):
                chain.append(name)
                needed = {name, *policies[name].observed}
        chains.append(chain)
    return chains


def _is_best(policy: Policy, everywhere: bool) -> bool:
    """Whether the policy is a best response where it is used or, ``everywhere``, could be.

    A joint change can lead to situations that the strategy never reaches, so those count too.
    """
    if policy.values is None or policy.probabilities is None or policy.omitted:
        return False
    possible = ~np.isnan(policy.values).all(-1) if everywhere else policy.probabilities > 0
    values = policy.values[possible]
    chosen = np.take_along_axis(values, policy.choices[possible][:, None], -1)[:, 0]
    best = np.fmax.reduce(values, -1)
    # In a product, a zero elsewhere makes all options look alike until a joint change lifts it.
    if everywhere and (values == 0).all(-1).any():
        return False
    return bool(np.isfinite(best).all() and (chosen >= best - _ROUNDING * np.abs(best)).all())
