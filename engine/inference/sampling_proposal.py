"""Rewriting a network so that sampling it forwards heeds the evidence that lies ahead.

Mini-bucket elimination, run against the sampling order, folds each likelihood into the tables of
the nodes before it. What does not fit in a table becomes a correction to the sample's weight. The
product of all tables stays the same, so a small budget costs precision but adds no bias.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, aligned, spreads
from engine.compiler.network import Network

TOTAL_ENTRIES = 2**21  # shared among the nodes' rewritten tables
_LEAST_BUDGET = 256  # entries of one
_MOST_URGENT, _WEAKER = 200, 1000  # nodes; times weaker than the strongest, and still urgent
WEIGH = -1  # in place of a node: the step adds its table to the log weight


class Factor(NamedTuple):
    scope: tuple[int, ...]
    table: Floats


class Step(NamedTuple):
    """Draw ``node`` from a table of probabilities, or ``WEIGH`` by one of logarithms."""

    node: int
    scope: tuple[int, ...]  # ends with the node that is drawn
    table: Floats


class Proposal(NamedTuple):
    steps: list[Step]
    log_scale: float  # the part of the weight that all samples share

    @property
    def widest_weight(self) -> float:
        """The largest finite range of a step's log weights."""
        ranges = spreads([step.table for step in self.steps if step.node == WEIGH])
        return float(ranges.max(initial=0, where=ranges < np.inf))


def propose(network: Network, tilt: float, hurried: Callable[[], bool]) -> Proposal:
    """Steps whose mean weight is P(evidence) · E[exp(tilt · score) | evidence].

    Once ``hurried()``, the remaining likelihoods are left as plain weights, but for a few of the
    strongest: those may be rare losses, which no sample would meet.
    """
    order = _sampling_order(network)
    rank = {node: position for position, node in enumerate(order)}
    budget = min(max(TOTAL_ENTRIES // max(len(order), 1), _LEAST_BUDGET), 2**15)
    ranges = spreads(list(network.scores.values()))
    urgent = abs(tilt) * ranges.max(initial=0, where=ranges < np.inf) / _WEAKER
    urgent_left = _MOST_URGENT
    buckets: dict[int | None, list[Factor]] = defaultdict(list)

    def postpone(factor: Factor) -> None:
        buckets[max(factor.scope, key=rank.__getitem__, default=None)].append(factor)

    steps: list[Step] = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for node in sorted(network.observed):
            postpone(Factor(network.parents[node], np.log(network.tables[node][..., 0])))
        if tilt:
            for node, score in network.scores.items():
                postpone(Factor(network.parents[node], tilt * score))
        for node in reversed(order):
            scope, table = (*network.parents[node], node), network.tables[node]
            ahead = buckets.pop(node, [])
            if ahead and hurried():
                budget = _LEAST_BUDGET
                if urgent_left and max(map(_strength, ahead)) >= urgent:
                    urgent_left -= 1
                else:
                    steps += [Step(WEIGH, *factor) for factor in ahead]
                    ahead = []
            if ahead:
                own, *others = _mini_buckets(network, Factor(scope, np.log(table)), ahead, budget)
                scope, logs = _combined(network, own, node)
                message, logs = _split(logs, 0.0)
                postpone(Factor(scope[:-1], message))
                table = np.exp(logs)
                table[np.isneginf(message)] = 1 / network.sizes[node]  # only weightless samples
                typical = np.log(table.reshape(-1, network.sizes[node]).mean(0))
                for group in others:
                    other_scope, logs = _combined(network, group, node)
                    message, logs = _split(logs, typical)
                    postpone(Factor(other_scope[:-1], message))
                    steps.append(Step(WEIGH, other_scope, logs))
            steps.append(Step(node, scope, table))
    return Proposal(steps[::-1], sum(float(factor.table) for factor in buckets[None]))


def _sampling_order(network: Network) -> list[int]:
    """Parents first, finishing one neighbourhood before the next, so that weights come early."""
    latest_root: list[int] = []
    for node, parents in enumerate(network.parents):
        latest_root.append(max([latest_root[parent] for parent in parents], default=node))
    order = sorted(network.tables, key=lambda node: (latest_root[node], node))
    return [node for node in order if network.sizes[node] > 1]


def _mini_buckets(
    network: Network, own: Factor, ahead: list[Factor], budget: int
) -> list[list[Factor]]:
    """Groups that fit the budget; the strongest factors join the node's own table, in the first."""
    groups, scopes = [[own]], [set(own.scope)]
    for factor in sorted(ahead, key=_strength, reverse=True) if len(ahead) > 1 else ahead:
        for group, scope in zip(groups, scopes, strict=True):
            entries = math.prod([network.sizes[node] for node in scope.union(factor.scope)])
            if entries <= budget or scope.issuperset(factor.scope):
                group.append(factor)
                scope.update(factor.scope)
                break
        else:
            groups.append([factor])
            scopes.append(set(factor.scope))
    return groups


def _strength(factor: Factor) -> float:
    lowest = float(factor.table.min())
    return math.inf if lowest == -math.inf else float(factor.table.max()) - lowest


def _combined(network: Network, factors: Iterable[Factor], last: int) -> Factor:
    """The sum of tables of logarithms, with the axis of ``last`` at the end."""
    scope = (*sorted({node for factor in factors for node in factor.scope} - {last}), last)
    total = np.zeros(network.shape(scope))
    for nodes, table in factors:
        total += aligned(table, nodes, scope)
    return Factor(scope, total)


def _split(logs: Floats, log_shares: Floats | float) -> tuple[Floats, Floats]:
    """The log of the weighted sum over the last axis, and what is left of ``logs`` without it."""
    # NumPy reduces a short last axis slowly, so it is moved to the front.
    terms = np.ascontiguousarray(np.moveaxis(logs + log_shares, -1, 0))
    peak = terms.max(0)
    possible = peak > -np.inf
    peak = np.where(possible, peak, 0.0)
    total = np.asarray(peak + np.log(np.exp(terms - peak).sum(0)))
    return total, logs - np.where(possible, total, np.inf)[..., None]
