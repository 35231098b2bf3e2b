"""Averaging tables exactly over as much as their own ancestors allow, to leave less to sampling.

Samples miss a loss that comes once in ten million. Averaged over its rare cause, it is an ordinary
amount that every sample meets (Rao-Blackwellisation).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import spreads
from engine.compiler.network import Network
from engine.compiler.plan import Allowance, tree_plan
from engine.compiler.relevance import ancestry, essential
from engine.factors import Factor
from engine.inference.messages import Messages, collect
from engine.options import Options

Table = Factor[int]

_WIDEST = 2**12  # entries, to which a table may grow
_TREE = Allowance(2e7, 256)
# Effort is counted in nodes that are ordered for a tree, so that it is the same on every machine.
_NODES_PER_SECOND, _LEAST_NODES = 20_000, 500
_NODES_A_STEP, _NODES_A_TREE = 2, 20


class Averager:
    """For a network without free decisions. ``check`` is called often, and may raise."""

    def __init__(self, network: Network, seconds: float, check: Callable[[], None]) -> None:
        self._network, self._check = network, check
        self._effort = max(_LEAST_NODES, seconds * _NODES_PER_SECOND)
        self._fruitless = self._effort / 4  # that may go on trees which prove too wide
        self._informed = set(ancestry(network, network.observed))
        self._ancestors: list[int] = []  # of each node, as bits
        for parents in network.parents:
            self._ancestors.append(self._above(parents) | sum(1 << each for each in parents))

    def averaged(self, tables: Sequence[Table]) -> list[Table]:
        """Each has the same expectation as before, and no scope if that is now known.

        Those with the widest range come first, in case the effort does not reach to all.
        """
        found = list(tables)
        for improve in (self._stepwise, self._by_tree):
            ranges = spreads([each.values for each in found])
            for place in np.argsort(-ranges, kind="stable").tolist():
                found[place] = improve(found[place])
        return found

    def are_independent(self, first: Table, second: Table) -> bool:
        own, other = (
            self._above(scope) | sum(1 << each for each in scope) for scope, _ in (first, second)
        )
        return not (own & other or self._informed)

    def _above(self, nodes: Sequence[int]) -> int:
        bits = 0
        for node in nodes:
            bits |= self._ancestors[node]
        return bits

    def _stepwise(self, table: Table) -> Table:
        """A node can give way to its parents if no evidence, and no other axis, lies below it."""
        network, reserve = self._network, 2 * self._fruitless
        while table.scope and self._effort > reserve:
            self._check()
            self._effort -= _NODES_A_STEP
            above = self._above(table.scope)
            scopes = {
                node: tuple(sorted({*table.scope, *network.parents[node]} - {node}))
                for node in table.scope
                if not (above >> node & 1 or node in self._informed)
            }
            entries = {node: math.prod(network.shape(scope)) for node, scope in scopes.items()}
            node = min(entries, key=lambda each: (entries[each], -each), default=-1)
            if node < 0 or entries[node] > max(_WIDEST, table.values.size):
                break
            joint = (*scopes[node], node)
            chances = Factor((*network.parents[node], node), network.tables[node]).over(joint)
            mean = np.einsum("...i,...i->...", table.over(joint), chances)
            table = Factor(scopes[node], np.asarray(mean))
        return table

    def _by_tree(self, table: Table) -> Table:
        if not table.scope or min(self._effort, self._fruitless) <= 0:
            return table
        network = self._network
        alone = replace(
            network,
            names=(*network.names, ""),
            sizes=[*network.sizes, 1],
            parents=[*network.parents, table.scope],
            scores={len(network.names): table.values},
            tilt=0.0,
        )
        nodes = essential(alone)
        self._effort -= len(nodes) + _NODES_A_TREE
        if (plan := tree_plan(alone, nodes, _TREE, self._check)) is None:
            self._fruitless -= 3 * len(nodes)  # several orders were tried
            return table
        return Factor((), np.array(collect(Messages(plan, alone, self._check), Options()).value()))
