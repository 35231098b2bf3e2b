"""Choosing the junction graph that a solve can afford."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from engine.compiler.narrowing import Narrower, policy_entries
from engine.compiler.network import Network
from engine.compiler.plan import TILTED_COST, Allowance, Plan, loopy_plan, ordered_plan, tree_plan
from engine.compiler.relevance import Relevance, analyse, essential
from engine.copies import altered
from engine.errors import ModelError, TooLarge
from engine.options import Options

# Costs are counted, not timed, so that the choice is the same on every machine.
ENTRIES_PER_SECOND = 1e9
_ENTRIES_PER_NODE = 40_000  # that could be passed in the time that a node takes to prepare
_PASSES_TO_SOLVE = 4  # of a soluble diagram: in, back through the decisions, and out
_PASSES_TO_SEARCH = 40
_NARROWED_POLICIES = (2**16, 2**12, 2**8)  # entries, tried in turn for a tree
_LOOPY_POLICY, _LOOPY_POLICIES_PER_SECOND = 2**14, 100_000  # entries in one, and in all
_SLIGHT_WORK, _SLIGHT_SECONDS = 3e6, 0.1
_SIMILAR_WORK = 1.1  # times a tree's, which is not worth searching for a better order


class Compiled:
    """Depends on a diagram's structure alone, so it serves again when only numbers change."""

    def __init__(self, relevance: Relevance, parents: list[tuple[int, ...]], plan: Plan) -> None:
        """In ``parents``, decisions have the observations that their policies use."""
        self.relevance, self.parents, self.plan = relevance, parents, plan
        # The requisite observations that did not fit in each policy.
        self.omitted = {
            decision: lacking
            for decision, requisite in relevance.requisite.items()
            if requisite is not parents[decision]
            and (lacking := list(filterfalse(set(parents[decision]).__contains__, requisite)))
        }
        self.solvable_exactly = plan.is_tree and relevance.soluble and not self.omitted
        leaf = {node: index for index, node in enumerate(plan.nodes[: plan.decision_count])}
        groups = ([leaf[d] for d in group if d in leaf] for group in relevance.groups)
        self.groups = [group for group in groups if group]  # the relevance groups, as leaves
        # The decisions' leaves, each after those whose policies it depends on, where possible.
        self.backward = np.array([leaf for group in self.groups for leaf in group], np.int64)

    def applied_to(self, network: Network) -> Network:
        return altered(network, parents=self.parents, revealed=None)


def compile_network(network: Network, options: Options, check: Callable[[], None]) -> Compiled:
    relevance = analyse(network)
    whole = whole_tree(network, relevance, options, check)
    return whole or approximated(network, relevance, options, check)


def whole_tree(
    network: Network, relevance: Relevance, options: Options, check: Callable[[], None]
) -> Compiled | None:
    """A tree in which every policy sees all that it needs, if that is wanted and affordable."""
    if options.method == "elimination":
        _require_soluble(network, relevance, options)
    if options.graph == "loopy":
        return None
    full = relevance.applied_to(network)
    if not relevance.soluble and is_pressed(network, options):
        return None
    exact = allowance(full, options, _seconds(options), searching=not relevance.soluble)
    if relevance.soluble:  # even a loopy graph would take this long, just to be compiled
        exact = replace(exact, work=max(exact.work, _ENTRIES_PER_NODE * len(full.names)))
    plan = affordable_tree(full, exact, check)
    return Compiled(relevance, full.parents, plan) if plan else None


def _seconds(options: Options) -> float:
    insist = options.graph == "tree" or options.method == "elimination"
    return math.inf if insist else options.time_limit


def seconds_to_prepare(network: Network) -> float:
    """Roughly, for a stage of the solve that must go through every node."""
    return _ENTRIES_PER_NODE * len(network.names) / ENTRIES_PER_SECOND


def is_pressed(network: Network, options: Options) -> bool:
    """Whether just to look for a tree would take all the time."""
    return seconds_to_prepare(network) > max(_seconds(options), _SLIGHT_SECONDS)


def approximated(
    network: Network, relevance: Relevance, options: Options, check: Callable[[], None]
) -> Compiled:
    """A tree with narrower policies, or else a loopy graph."""
    full, seconds = relevance.applied_to(network), _seconds(options)
    narrower, tried = Narrower(full, check), full.parents
    may_be_tree = options.graph != "loopy" and not is_pressed(network, options)
    if may_be_tree and options.method != "elimination":
        most = allowance(full, options, seconds / 8, searching=True)
        for narrow in map(narrower.narrowed, _NARROWED_POLICIES):
            if narrow.parents != tried and (plan := affordable_tree(narrow, most, check)):
                return Compiled(relevance, narrow.parents, plan)
            tried = narrow.parents
    if options.graph == "tree" or options.method == "elimination":
        raise TooLarge(
            f"A junction tree for this diagram needs more than {options.memory_limit:,} MB. "
            "Use the automatic method and graph, or raise the memory limit."
        )
    share = _LOOPY_POLICIES_PER_SECOND * options.time_limit / max(1, len(full.decisions))
    widest = min(max(_LOOPY_POLICY, options.cluster_budget), share)
    narrow = narrower.narrowed(max(int(widest), _NARROWED_POLICIES[-1]))
    return Compiled(relevance, narrow.parents, affordable_loopy(narrow, options))


def allowance(network: Network, options: Options, seconds: float, searching: bool) -> Allowance:
    passes = _PASSES_TO_SEARCH if searching else _PASSES_TO_SOLVE
    work = seconds * ENTRIES_PER_SECOND / passes / (TILTED_COST if network.tilt else 1)
    # A search keeps a second set of messages, and leaves room for the bounds.
    megabytes = options.memory_limit / (2 if searching else 1)
    return Allowance(min(max(work, _SLIGHT_WORK), 1e12), megabytes)


def affordable_tree(network: Network, most: Allowance, check: Callable[[], None]) -> Plan | None:
    """A tree, with the barren nodes too if their beliefs come cheaply that way."""
    if sum(policy_entries(network, decision) for decision in network.decisions) > most.work:
        return None
    needed, everything = essential(network), range(len(network.names))
    if len(needed) == len(everything) or not needed:
        whole = tree_plan(network, everything, most, check)
        return whole if whole or needed else tree_plan(network, [], most, check)
    if whole := tree_plan(network, everything, Allowance(_SLIGHT_WORK, most.megabytes), check):
        return whole
    plan = tree_plan(network, needed, most, check)
    if plan is None:
        return None
    barren = sorted(set(everything) - set(needed), reverse=True)
    own = 2 * sum(network.rows(node) * network.sizes[node] for node in barren)  # to sum them out
    similar = replace(most, work=min(most.work, _SIMILAR_WORK * plan.work + own))
    if whole := ordered_plan(network, everything, np.append(barren, plan.graph.order), similar):
        return whole
    twice = replace(most, work=min(most.work, 2 * plan.work))
    return tree_plan(network, everything, twice, check) or plan


def affordable_loopy(network: Network, options: Options) -> Plan:
    """Barren nodes would only add loops, so they are left out unless beliefs are all there is."""
    nodes = essential(network) if network.decisions else range(len(network.names))
    plan = loopy_plan(network, nodes, options.cluster_budget)
    if 2 * plan.megabytes > options.memory_limit:
        raise TooLarge(
            f"Even a loopy graph needs {2 * plan.megabytes:,.0f} MB, and the limit "
            f"is {options.memory_limit:,} MB. Lower the cluster budget, or raise the memory limit."
        )
    return plan


def _require_soluble(network: Network, relevance: Relevance, options: Options) -> None:
    if options.graph == "loopy":
        raise ModelError("Elimination is exact, so it cannot run on a loopy graph.")
    for group in relevance.groups:
        if len(group) > 1:
            first, second = (network.names[decision] for decision in sorted(group)[:2])
            raise ModelError(
                f"Elimination needs a soluble diagram, but the best policies of “{first}” and "
                f"“{second}” depend on each other. Use the method “auto”, or perfect recall."
            )
