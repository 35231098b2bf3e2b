"""The best strategy for each draw, or for all on average, from the usual solver.

The draw becomes a node of the network. If the decisions see it, one solve optimises every draw; if
they do not, it finds the one strategy with the best mean.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, aligned, varying
from engine.compiler import relevance
from engine.compiler.network import Network
from engine.errors import TooLarge
from engine.lowering.draws.batching import Batch, Batched
from engine.lowering.policies import nearest_strategy
from engine.lowering.unrolling.policies import for_each_period
from engine.model.policy import Policies
from engine.options import Options
from engine.probabilistic.following import Choices, Follower, Plain
from engine.probabilistic.listing import held_strategies, plain_strategies
from engine.probabilistic.products import Products
from engine.solvers.monitor import Monitor
from engine.solvers.run import Clock
from engine.solvers.solver import NetworkSolver

_MOST_HELD_STEPS = 2**18  # nodes, over all the strategies
_SEARCH_WORK = 1e6  # entries that take as long as a search of one small draw


class Optimiser:
    def __init__(self, batched: Batched, options: Options, monitor: Monitor) -> None:
        self._batched, self._options, self._monitor = batched, options, monitor
        self._solver, self.needs = NetworkSolver(), relevance.analyse(batched.network)
        self._products = Products()

        self._is_held = any(n.same_policy and n.has_choice for n in batched.unrolled.source)
        self.is_soluble = self.needs.soluble and not self._is_held

    def follower(self, strategy: Plain) -> Follower:
        return Follower(self._batched, strategy, self._products)

    def plain(self, policies: Policies) -> Plain:
        batched, strategy = self._batched, {}
        if any(policy.graph for policy in policies.values()):
            raise TooLarge("A policy graph is followed through each draw on its own.")
        # A held policy acts on what it sees even in periods where that is of no use.
        network = batched.network if self._is_held else self.needs.applied_to(batched.network)
        if batched.unrolled.source.repeats:
            policies = for_each_period(batched.unrolled, policies)
        for node, options in nearest_strategy(batched.lowered, policies, network).items():
            used, slim = varying(options)
            parents = tuple(network.parents[node][axis] for axis in used)
            strategy[node] = Choices(parents, slim[..., None])
        return strategy

    def optima(self, batch: Batch, prices: Floats) -> tuple[Floats, Floats, int]:
        """Each draw's best total and its criteria, and the number of draws that are not proved."""
        if self.every_strategy:
            return *self._by_trying_all(batch, prices), 0
        strategy, unproved = self._for_each(batch, prices)
        return *self.follower(strategy).outcomes(batch, prices), unproved

    def _for_each(self, batch: Batch, prices: Floats) -> tuple[Plain, int]:
        if self.is_soluble:
            strategy, proved = self._solved(
                self._network(batch, prices, seen=True), self.needs.requisite
            )
            return strategy, 0 if proved else len(batch)
        # A search over all the draws together would prove nothing, so each has its own.
        prices, found = np.broadcast_to(prices, (len(prices), len(batch))), []
        for draw in range(len(batch)):
            one = Batch(batch.values[:, [draw]], batch.rescaled)
            found.append(
                self._solved(self._network(one, prices[:, [draw]], seen=True), self.needs.requisite)
            )
        joined = {
            node: Choices(parents, np.concatenate([each[node].options for each, _ in found], -1))
            for node, parents in self.needs.requisite.items()
        }
        return joined, sum(not proved for _, proved in found)

    @cached_property
    def every_strategy(self) -> list[Follower]:
        """Of a diagram that is not soluble, if following them all is quicker than a search.

        Raises ``TooLarge`` if policies are held, and too many: the solver cannot hold them.
        """
        if self._is_held:
            held = held_strategies(self._batched.unrolled)
            if not 0 < len(held) * len(self._batched.cells) <= _MOST_HELD_STEPS:
                raise TooLarge("There are too many policies to try them all in each draw.")
            return [self.follower(self.plain(each)) for each in held]
        found = (
            [] if self.is_soluble else plain_strategies(self._batched.network, self.needs.requisite)
        )
        if found and self.follower(found[0]).work * len(found) > _SEARCH_WORK:
            return []
        return list(map(self.follower, found))

    def _by_trying_all(self, batch: Batch, prices: Floats) -> tuple[Floats, Floats]:
        first, *others = self.every_strategy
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
        return any(len(hidden[node + 1]) > len(own) for node, own in self.needs.requisite.items())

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
            shape = (*self._batched.network.shape(parents), 1 if axes is None else network.sizes[0])
            strategy[node - 1] = Choices(
                parents, np.broadcast_to(aligned(options, used, (*parents, -1)), shape)
            )
        return strategy, outcome.guarantee == "optimal"

    @np.errstate(divide="ignore")
    def _network(self, batch: Batch, prices: Floats, seen: bool) -> Network:
        """The draw is node 0, so every other number is one more."""
        batched, base, count = self._batched, self._batched.network, len(batch)
        parents = [(), *(tuple(parent + 1 for parent in each) for each in base.parents)]
        tables, scores, made = {0: np.full(count, 1 / count)}, {}, dict[int, Floats]()
        for node, cells in batched.cells.items():
            if id(cells) not in made:
                made[id(cells)] = batch.table(cells, node not in batched.weights)
            table = made[id(cells)]
            if node in batched.weights:
                table = table * (batched.weights[node] * prices[batched.criteria[node]])
            table = np.moveaxis(table, -1, 0) if table.shape[-1] > 1 else table[..., 0]
            if table.ndim > cells.places.ndim:
                parents[node + 1] = (0, *parents[node + 1])
            if node in batched.weights:
                scores[node + 1] = np.asarray(np.log(table) if base.multiplied else table)
            else:
                table = table.clip(0)
                tables[node + 1] = (
                    table[..., [batched.findings[node]]] if node in batched.findings else table
                )
        revealed = (
            None if base.revealed is None else {n + 1: p + 1 for n, p in base.revealed.items()}
        )
        if seen and count > 1:
            for node in base.decisions:
                parents[node + 1] = (0, *parents[node + 1])
            revealed = revealed if revealed is None else revealed | {0: 1}
        return replace(
            base,
            names=("\0draw", *base.names),
            sizes=[count, *base.sizes],
            parents=parents,
            tables=tables,
            scores=scores,
            decisions=tuple(node + 1 for node in base.decisions),
            observed=frozenset(node + 1 for node in base.observed),
            revealed=revealed,
            auxiliary=frozenset(),
        )
