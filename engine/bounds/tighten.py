"""Shares one core among the bounding methods."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, takewhile

import numpy as np

from engine.bounds.branch_and_bound import BranchAndBound
from engine.bounds.conditioning import Conditioning
from engine.bounds.dominance import Dominance
from engine.bounds.frontier_order import Limits, TooWide, frontier_order
from engine.bounds.frontiers import Frontiers
from engine.bounds.gap import OptimalityGap
from engine.bounds.growing_relaxations import GrowingRelaxations
from engine.bounds.hiding import GrowingOrders
from engine.bounds.pruning import PruningTests
from engine.bounds.stages import agents_of, is_team_with_memory
from engine.bounds.tables import Algebra
from engine.bounds.team_search import TeamSearch
from engine.compiler.network import Network
from engine.deadline import Deadline

_FOR_DOMINANCE = Limits(hiding=2**8, step_terms=2**16, all_terms=2**23)
_FOR_BRANCHING = Limits(hiding=2**10, step_terms=2**20, all_terms=2**22)
_LARGEST_TEAM = 600  # nodes; the methods for teams take quadratic time to set up
_TEAM_SHARES = 3  # of the time, to one for each other method: it runs only where it suits
_SCRATCH = 16  # megabytes for the blocks being worked on
_HEAD_START = 0.03  # seconds in which dominance works alone: enough for a textbook diagram
_PATIENCE = 1.0  # seconds that a method gets before it can be said to have stalled


class _Over(Exception):
    """The gap is closed, or the deadline has expired."""


def best_cases(network: Network) -> float:
    """Every utility at its best."""
    return sum((float(scores.max()) for scores in network.scores.values()), 0.0)


def tighten(network: Network, gap: OptimalityGap, deadline: Deadline, memory_limit: int) -> None:
    """Lower the bound until the gap closes or nothing is left to try. The limit is in MB."""
    gap.offer_bound(best_cases(network))
    megabytes = max(memory_limit - _SCRATCH, memory_limit / 4)
    with suppress(_Over), np.errstate(all="ignore"):
        _Portfolio(network, gap, deadline, int(megabytes * 2**20 / 8)).run()


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    network = Network(
        names=("First", "Hidden", "Second", "Match"),
        sizes=[2, 2, 2, 1],
        parents=[(), (0,), (), (1, 2)],
        tables={1: np.array([[0.9, 0.1], [0.1, 0.9]])},
        scores={3: np.eye(2)},
        decisions=(0, 2),
    )
    algebra = Algebra(network.sizes, lambda: None)
    frontiers = Frontiers(network, algebra, frontier_order(network, algebra, _FOR_DOMINANCE))
    PruningTests(frontiers).upper_bounds(np.zeros((1, 1)), 0)
    list(Dominance(frontiers, OptimalityGap(network), 10**4).turns())
    BranchAndBound(frontiers, OptimalityGap(network), 10**4)
    orders = GrowingOrders(network, OptimalityGap(network), Deadline(1), lambda: None)
    list(islice(orders.turns(math.inf, 10**4), 50))


class _Portfolio:
    def __init__(self, network: Network, gap: OptimalityGap, deadline: Deadline, room: int) -> None:
        self._network, self._gap, self._deadline = network, gap, deadline
        self._room = room  # entries of 8 bytes
        self._check = partial(_check, gap, deadline)
        self._relaxations = GrowingRelaxations(network, gap, self._check)
        self._hidden = math.inf  # the bound from hiding orders
        self._more_orders: Iterator[None] = iter(())

    def run(self) -> None:
        self._relaxations.run_next(math.inf, self._room)
        conditioning = self._conditioning_turns()
        others = _timed(self._other_turns(conditioning))
        with suppress(TooWide):
            self._alternate_dominance_with(others)
        for _ in chain(others, conditioning):  # the last resort, if hiding never led
            self._check()
        while self._relaxations.run_next(self._deadline.seconds_left, self._room):
            pass
        for _ in self._more_orders:  # in the time that is too short for another relaxation
            self._check()

    def _alternate_dominance_with(self, others: Iterator[float]) -> None:
        """Dominance gets 3/4 of the time while it advances steadily, and otherwise 1/3."""
        longest_step = max(_PATIENCE, self._deadline.seconds_left / 5)
        dominance = Dominance(self._frontiers(_FOR_DOMINANCE), self._gap, self._room // 2)
        worked = on_this_step = 0.0  # seconds
        credit, position = _HEAD_START, 0
        for seconds in _timed(dominance.turns()):
            worked, credit = worked + seconds, credit - seconds
            on_this_step = on_this_step + seconds if dominance.position == position else 0.0
            position = dominance.position
            if on_this_step > (_PATIENCE / 4 if self._is_outdone(math.inf) else longest_step):
                return
            while credit < 0:
                credit += next(others, math.inf) * (0.5 if on_this_step > worked / 4 else 3)

    def _other_turns(self, conditioning: Iterator[None]) -> Iterator[None]:
        """Quick relaxations. Then the next turn goes to whichever method has had the least time."""
        seconds = min(_PATIENCE, self._deadline.seconds_left) / 10
        while self._relaxations.run_next(seconds, self._room // 6):
            yield
        used: dict[Iterator[float], float] = {_timed(self._branching_turns()): 0.0}
        if len(self._network.names) <= _LARGEST_TEAM:
            used[(taken / _TEAM_SHARES for taken in _timed(self._team_turns()))] = 0.0
            # It starts as if it had had a turn, so a quick proof is spared its kernels.
            used[_timed(self._hiding_turns(conditioning))] = seconds
        while used:
            self._check()
            method = min(used, key=used.__getitem__)
            used[method] += next(method, math.inf)
            if used[method] == math.inf:
                del used[method]
            yield

    def _team_turns(self) -> Iterator[None]:
        network = self._network
        if is_team_with_memory(agents := agents_of(network)):
            algebra = Algebra(network.sizes, self._check)
            with suppress(TooWide):
                yield from TeamSearch(network, agents, algebra, self._gap, self._room // 4).turns()

    def _hiding_turns(self, conditioning: Iterator[None]) -> Iterator[None]:
        """Hiding orders until they stall, then conditioning, then more orders if they lead."""
        network, gap, rival = self._network, self._gap, self._relaxations.bound
        with suppress(TooWide):
            orders = GrowingOrders(network, gap, self._deadline, self._check)
            self._more_orders = tries = orders.turns(rival, self._room // 2)
            for _ in takewhile(lambda _: orders.failures < 2, tries):
                self._hidden = orders.bound
                yield
            if orders.bound < rival:
                yield from conditioning
            if self._is_outdone(math.inf) or gap.strategy is None:  # sampled values are not offered
                yield from tries

    def _conditioning_turns(self) -> Iterator[None]:
        if len(self._network.names) <= _LARGEST_TEAM:
            with suppress(TooWide):
                cases = Conditioning(self._network, self._gap, self._check, self._room // 2)
                yield from cases.turns()

    def _branching_turns(self) -> Iterator[None]:
        """Branch and bound until it stalls."""
        gap, deadline, relaxations = self._gap, self._deadline, self._relaxations
        room, interval = self._room // 6, _PATIENCE / 2
        with suppress(TooWide):
            search = BranchAndBound(self._frontiers(_FOR_BRANCHING), gap, room)
            while search.open_nodes:
                before, nodes, review = (
                    search.bound - gap.value,
                    search.open_nodes,
                    Deadline(interval),
                )
                while search.open_nodes and not review.expired:
                    yield
                    search.expand()
                    if interval > _PATIENCE / 2 and self._is_outdone(search.bound):
                        return
                interval *= 2
                after = search.bound - gap.value
                if after > before / 2 and self._is_outdone(search.bound):
                    return
                if after > (relaxations.bound - gap.value) / 2:
                    relaxations.run_next(min(interval, deadline.seconds_left / 2), room)
                if after > 0.95 * before and search.open_nodes > 2 * nodes > 2:
                    return

    def _is_outdone(self, bound: float) -> bool:
        """Whether hiding has left less than half the gap of this bound and of the relaxations."""
        value = self._gap.value
        return self._hidden - value < (min(bound, self._relaxations.bound) - value) / 2

    def _frontiers(self, limits: Limits) -> Frontiers:
        algebra = Algebra(self._network.sizes, self._check)
        limits = replace(limits, all_terms=min(limits.all_terms, self._room // 100))
        try:
            steps = frontier_order(self._network, algebra, limits)
        except TooWide:
            steps = frontier_order(self._network, algebra, replace(limits, hiding=0))
        return Frontiers(self._network, algebra, steps)


def _check(gap: OptimalityGap, deadline: Deadline) -> None:
    """Called often: work should end within a few hundredths of a second."""
    if gap.closed or deadline.expired:
        raise _Over


def _timed(turns: Iterator[None]) -> Iterator[float]:
    """The seconds that each turn takes."""
    stopwatch = Deadline()
    for _ in turns:
        yield stopwatch.seconds
        stopwatch = Deadline()
