"""The junction graph as flat arrays for the kernels, with its cost known before allocating."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.arrays import Ints, unnamed
from engine.compiler import junction, ordering
from engine.compiler.detaching import detached_parents
from engine.compiler.network import Network
from engine.compiler.scopes import Scope, Scopes
from engine.jit import linear_kernel

# Columns of ``Plan.branches``. UP and DOWN locate the branch's two messages among all entries.
UP, DOWN, ENTRIES, FIRST_AXIS, LAST_AXIS, LEFT, RIGHT, ABOVE, WORK, TWIN, FIRST_ROW = range(11)
BYTES_PER_ENTRY = 16  # a probability and a value
TILTED_COST = 12  # how much dearer an entry is when it needs an exponential


class Layout(NamedTuple):
    """The part of a plan that kernels read."""

    branches: Ints  # [branch, column]
    axes: Ints  # the variables of each branch, slowest first
    sizes: Ints  # [variable]


class PolicyPlace(NamedTuple):
    decision: int
    shape: tuple[int, ...]  # of its parents
    rows: slice  # among those of all policies
    entries: slice


@dataclass(frozen=True, eq=False)
class Plan:
    """Leaf i holds the table of ``nodes[i]``. Free decisions come first, then chance, then utility.

    The leaves' upward messages are those tables, and lie end to end at the start of the entries.
    """

    nodes: tuple[int, ...]
    decision_count: int
    first_utility: int  # a leaf
    graph: junction.Junction
    is_tree: bool
    branches: Ints
    layout: Layout  # unnamed
    tour: Ints  # every leaf, in depth-first order
    sources: Ints  # for each variable, the smallest table that holds it, or −1
    belief_tour: Ints  # the part of the tour that beliefs are read from
    policy_places: list[PolicyPlace]
    policy_entries: int
    policy_rows: int
    entries: int  # of all messages, in both directions
    work: int  # cluster entries visited by one pass toward the root

    @cached_property
    def active_tour(self) -> Ints:
        """The part of the tour at which a sweep has something to update: decisions and links."""
        active = (self.tour < self.decision_count) | (self.branches[self.tour, TWIN] >= 0)
        return self.tour.compress(active)

    @property
    def megabytes(self) -> float:
        return (self.entries + self.policy_entries) * BYTES_PER_ENTRY / 2**20


@dataclass(frozen=True)
class Allowance:
    """What a junction tree may cost."""

    work: float
    megabytes: float


def tree_plan(
    network: Network, nodes: Sequence[int], allowance: Allowance, check: Callable[[], None]
) -> Plan | None:
    """A junction tree over these nodes, or None if none was found within the allowance."""
    leaves, scopes = _leaves(network, nodes)
    flat = Scopes.of(scopes)
    order = ordering.best_order(flat, network.sizes, 2 * allowance.work, check)
    return _tree(network, leaves, flat, order.variables, allowance) if order else None


def ordered_plan(
    network: Network, nodes: Sequence[int], order: Ints, allowance: Allowance
) -> Plan | None:
    """The junction tree that sums variables out in this order, if it is within the allowance."""
    leaves, scopes = _leaves(network, nodes)
    return _tree(network, leaves, Scopes.of(scopes), order, allowance)


def _tree(
    network: Network, leaves: list[int], scopes: Scopes, order: Ints, allowance: Allowance
) -> Plan | None:
    graph = junction.tree(scopes, network.sizes, order, allowance.work)
    plan = _flatten(network, leaves, graph) if graph else None
    return plan if plan and plan.megabytes <= allowance.megabytes else None


def loopy_plan(network: Network, nodes: Sequence[int], budget: int) -> Plan:
    """A junction graph with clusters of about ``budget`` entries; a tree, if that is enough."""
    leaves, scopes = _leaves(network, nodes)
    # A decision that only earns goes first, so that no link cuts it off from what it sees.
    causes = {
        parent for node in leaves if node not in network.scores for parent in network.parents[node]
    }
    earners, flat = set(network.decisions) - causes, Scopes.of(scopes)
    order = ordering.loopy_order(flat, network.sizes, budget, earners)
    policy_count = len(set(nodes).intersection(network.decisions))
    graph = junction.loopy(flat, network.sizes, order, budget, policy_count)
    if len(graph.links) and (detached := detached_parents(network)):
        cut = [detached.get(node, ()) for node in leaves]
        kept = [tuple(v for v in scope if v not in cut[leaf]) for leaf, scope in enumerate(scopes)]
        cuts = [(leaf, variable) for leaf, variables in enumerate(cut) for variable in variables]
        order = ordering.loopy_order(Scopes.of(kept), network.sizes, budget, earners)
        graph = junction.loopy(flat, network.sizes, order, budget, policy_count, cuts)
    return _flatten(network, leaves, graph)


def _leaves(network: Network, nodes: Sequence[int]) -> tuple[list[int], list[Scope]]:
    wanted = set(nodes)
    leaves = [n for n in chain(network.decisions, network.tables, network.scores) if n in wanted]
    parents, sizes = network.parents, network.sizes
    return leaves, [(*parents[node], node) if sizes[node] > 1 else parents[node] for node in leaves]


def _flatten(network: Network, leaves: list[int], graph: junction.Junction) -> Plan:
    branches = np.empty((len(graph.entries), FIRST_ROW + 1), np.int64)
    branches.fill(-1)
    branches[:, ENTRIES], axes, starts = graph.entries, graph.scopes.axes, graph.scopes.starts
    branches[:, FIRST_AXIS], branches[:, LAST_AXIS] = starts[:-1], starts[1:]
    branches[graph.links, TWIN] = graph.links[:, ::-1]
    layout = unnamed(Layout(branches, axes, np.array(network.sizes, np.int64)))
    decision_count = len(set(network.decisions).intersection(leaves))
    first_utility = len(leaves) - len(network.scores.keys() & leaves)
    tour, belief_tour = np.empty((2, len(graph.entries) - len(graph.joins)), np.int64)
    sources = np.empty(len(network.sizes), np.int64)
    _connect(layout, graph.joins, decision_count)
    read = _tours(layout, first_utility, len(leaves), sources, tour, belief_tour)
    places, row, entry = [], 0, 0
    for node, entries in zip(leaves, graph.entries[:decision_count].tolist(), strict=False):
        rows, shape = entries // network.sizes[node], network.shape(network.parents[node])
        places.append(
            PolicyPlace(node, shape, slice(row, row + rows), slice(entry, entry + entries))
        )
        row, entry = row + rows, entry + entries
    return Plan(
        nodes=tuple(leaves),
        decision_count=decision_count,
        first_utility=first_utility,
        graph=graph,
        is_tree=not len(graph.links),
        branches=branches,
        layout=layout,
        tour=tour,
        sources=sources,
        belief_tour=belief_tour[:read],
        policy_places=places,
        policy_entries=entry,
        policy_rows=row,
        entries=2 * int(graph.entries.sum()),
        work=int(graph.joins[:, 3].sum()),
    )


@linear_kernel
def _connect(layout: Layout, joins: Ints, decision_count: int) -> None:
    """Fill in the branches, given their ENTRIES and axes."""
    branches, axes, sizes = layout
    entries = rows = 0
    for branch in range(len(branches)):
        branches[branch, UP] = entries
        entries += branches[branch, ENTRIES]
        if branch < decision_count:
            branches[branch, FIRST_ROW] = rows
            rows += branches[branch, ENTRIES] // sizes[axes[branches[branch, LAST_AXIS] - 1]]
    for branch in range(len(branches)):
        branches[branch, DOWN] = branches[branch, UP] + entries
    for index in range(len(joins)):
        join, left, right = joins[index, 0], joins[index, 1], joins[index, 2]
        branches[join, LEFT], branches[join, RIGHT] = left, right
        branches[join, WORK] = joins[index, 3]
        branches[left, ABOVE] = branches[right, ABOVE] = join


@linear_kernel
def _tours(
    layout: Layout, first_utility: int, tables: int, sources: Ints, tour: Ints, belief_tour: Ints
) -> int:
    """Fill in the last three, and give the length of the belief tour."""
    branches, axes, _ = layout
    for variable in range(len(sources)):
        sources[variable] = -1
    for leaf in range(tables):
        for axis in range(branches[leaf, FIRST_AXIS], branches[leaf, LAST_AXIS]):
            known = sources[axes[axis]]
            if known < 0 or branches[leaf, ENTRIES] < branches[known, ENTRIES]:
                sources[axes[axis]] = leaf
    branch, read = len(branches) - 1, 0
    for place in range(len(tour)):
        while branches[branch, LEFT] >= 0:
            branch = branches[branch, LEFT]
        tour[place] = belief_tour[read] = branch
        wanted = branches[branch, FIRST_ROW] >= 0 or first_utility <= branch < tables
        for axis in range(branches[branch, FIRST_AXIS], branches[branch, LAST_AXIS]):
            wanted = wanted or sources[axes[axis]] == branch
        read += wanted
        while branch >= 0 and branches[branches[branch, ABOVE], LEFT] != branch:
            branch = branches[branch, ABOVE]
        branch = branches[branches[branch, ABOVE], RIGHT]
    return read
