"""Bounds from eliminating in an order that hides what matters most, with ever more work allowed."""

import math
from collections.abc import Callable, Generator, Iterator

from engine.bounds.frontier_order import TooWide
from engine.bounds.gap import OptimalityGap
from engine.bounds.hiding_order import OrderSearch
from engine.bounds.ordered_elimination import OrderedElimination
from engine.bounds.screens import screened
from engine.bounds.tables import Algebra
from engine.bounds.weights import Weights
from engine.compiler.network import Network
from engine.compiler.relevance import ancestry
from engine.deadline import Deadline

_FIRST_WORK, _FIRST_ROUNDS = 2**22, 16
_MORE_WORK, _MORE_ROUNDS = 16, 4  # at most, from one try to the next
_ROUNDS_PER_VARIABLE = 4  # at most
_SEARCHING, _ELIMINATING = 0.3, 0.75  # the shares of the time left that each may plan to take
_MOST_FAILURES = 8
_WORK_PER_SECOND = 5e7  # a cautious guess, until it has been measured


def hidden_bound(
    network: Network, search: OrderSearch, algebra: Algebra, room: int
) -> Generator[None, None, float]:
    """In the search's best order, which was for a network with these arcs. Raises TooWide."""
    weights, order = Weights(network), search.best.variables
    elimination = OrderedElimination(order, network.decisions, weights.sign, algebra, room)
    factors, gains = weights.factors.values(), list(weights.gains.values())
    worth, log_scale = yield from elimination.run(factors, gains, search.private)
    if weights.tilt:
        evidence = [weights.factors[node] for node in ancestry(network, network.observed)]
        _, log_chance = yield from OrderedElimination(order, (), 1.0, algebra, room).run(evidence)
        return weights.score(weights.sign * worth, log_scale - log_chance) + weights.blur
    return worth


class GrowingOrders:
    def __init__(
        self, network: Network, gap: OptimalityGap, deadline: Deadline, check: Callable[[], None]
    ) -> None:
        """Raises TooWide."""
        network = screened(network, Algebra(network.sizes, check))
        self._network, self._gap, self._deadline = network, gap, deadline
        self._algebra = Algebra(network.sizes, check)
        self._search = OrderSearch(network, Weights(network), self._algebra, whole=False)
        self.bound = math.inf
        self.failures = 0  # tries in a row that gained nothing; one with work to spare counts twice

    def turns(self, rival: float, room: int) -> Iterator[None]:
        """Until it has long stalled, or at once if the first try fails to beat the ``rival``."""
        search, deadline = self._search, self._deadline
        if search.best.work > _WORK_PER_SECOND * deadline.seconds_left:
            raise TooWide
        yield from search.weigh()
        work, rounds, rate = float(_FIRST_WORK), _FIRST_ROUNDS, _WORK_PER_SECOND
        harm, largest = math.inf, room / 1.25
        while self.failures < _MOST_FAILURES and rounds:
            stopwatch = Deadline()
            yield from search.improve(work, largest, rounds)
            pace, order = rounds / stopwatch.seconds, search.best
            gained = False
            if order.harm < harm and order.work < rate * deadline.seconds_left:
                stopwatch = Deadline()
                try:
                    bound = yield from hidden_bound(self._network, search, self._algebra, room)
                except TooWide:  # a step can need several times the room of its largest table
                    largest = min(largest, order.largest) / 2
                else:
                    self._gap.offer_bound(bound)
                    gained = bound < self.bound
                    self.bound, harm = min(self.bound, bound), order.harm
                    rate = max(order.work / stopwatch.seconds, rate * (order.work < _FIRST_WORK))
            if self.bound > rival:
                return
            self.failures = 0 if gained else self.failures + 1 + (order.work < work / _MORE_WORK)
            most = min(_MORE_ROUNDS * rounds, _ROUNDS_PER_VARIABLE * len(order.variables))
            rounds = int(min(most, pace * _SEARCHING * max(0, deadline.seconds_left)))
            seconds = _ELIMINATING * (deadline.seconds_left - rounds / pace)
            work = max(1.0, min(_MORE_WORK * work, rate * seconds))
