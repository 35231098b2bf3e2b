"""The best strategy for each draw, or for all on average, from the usual solver.

The draw becomes a node of the network. If the decisions see it, one solve optimises every draw; if
they do not, it finds the one strategy with the best mean.
"""

from functools import partial

import numpy as np

from engine.arrays import Floats, aligned
from engine.compiler import relevance
from engine.compiler.network import Network
from engine.lowering.draws.batching import Batch
from engine.options import Options
from engine.probabilistic.draw_node import with_draw_node
from engine.probabilistic.following import Choices, Plain
from engine.probabilistic.repertoire import Repertoire
from engine.solvers.monitor import Monitor
from engine.solvers.run import Clock
from engine.solvers.solver import NetworkSolver


class Optimiser:
    def __init__(self, repertoire: Repertoire, options: Options, monitor: Monitor) -> None:
        self._repertoire, self._options, self._monitor = repertoire, options, monitor
        self._solver, self._requisite = NetworkSolver(), repertoire.needs.requisite
        self._network = partial(with_draw_node, repertoire.batched)

    def optima(self, batch: Batch, prices: Floats) -> tuple[Floats, Floats, int]:
        """Each draw's best total and its criteria, and the number of draws that are not proved."""
        if self._repertoire.every_strategy:
            return *self._by_trying_all(batch, prices), 0
        strategy, unproved = self._for_each(batch, prices)
        return *self._repertoire.follower(strategy).outcomes(batch, prices), unproved

    def _for_each(self, batch: Batch, prices: Floats) -> tuple[Plain, int]:
        if self._repertoire.is_soluble:
            strategy, proved = self._solved(
                self._network(batch, prices, seen=True), self._requisite
            )
            return strategy, 0 if proved else len(batch)
        # A search over all the draws together would prove nothing, so each has its own.
        prices, found = np.broadcast_to(prices, (len(prices), len(batch))), []
        for draw in range(len(batch)):
            one = Batch(batch.values[:, [draw]], batch.rescaled)
            found.append(
                self._solved(self._network(one, prices[:, [draw]], seen=True), self._requisite)
            )
        joined = {
            node: Choices(parents, np.concatenate([each[node].options for each, _ in found], -1))
            for node, parents in self._requisite.items()
        }
        return joined, sum(not proved for _, proved in found)

    def _by_trying_all(self, batch: Batch, prices: Floats) -> tuple[Floats, Floats]:
        first, *others = self._repertoire.every_strategy
        best, criteria = first.outcomes(batch, prices)
        for follower in others:
            self._monitor.raise_if_stopped()
            totals, own = follower.outcomes(batch, prices)
            best, criteria = np.maximum(best, totals), np.where(totals > best, own, criteria)
        return best, criteria

    def can_learn(self, batch: Batch, prices: Floats) -> bool:
        """Whether a decision sees something that matters only as it tells of the parameters."""
        two = Batch(batch.values[:, [0, 0]], batch.rescaled)
        hidden = relevance.analyse(self._network(two, prices[:, :1], seen=False)).requisite
        return any(len(hidden[node + 1]) > len(own) for node, own in self._requisite.items())

    def on_average(self, batch: Batch, prices: Floats) -> tuple[Plain, bool]:
        return self._solved(self._network(batch, prices, seen=False), None)

    def _solved(
        self, network: Network, axes: dict[int, tuple[int, ...]] | None
    ) -> tuple[Plain, bool]:
        clock = Clock(self._options.time_limit, self._monitor)
        clock.watched = False
        outcome = self._solver.solve(network, self._options, clock)
        self._monitor.raise_if_stopped()
        strategy = {}
        for node, options in outcome.valuation.strategy.items():
            used = [parent - 1 for parent in outcome.valuation.network.parents[node]]
            parents = tuple(used) if axes is None else axes[node - 1]
            shape = (
                *self._repertoire.batched.network.shape(parents),
                1 if axes is None else network.sizes[0],
            )
            strategy[node - 1] = Choices(
                parents, np.broadcast_to(aligned(options, used, (*parents, -1)), shape)
            )
        return strategy, outcome.guarantee == "optimal"
