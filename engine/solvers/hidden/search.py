"""The planner under a solve's clock: its passes, its progress and its answer."""

import functools
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.bounds.gap import OptimalityGap
from engine.compiler.network import Network
from engine.compiler.stages import Process, Unstageable, staged
from engine.deadline import Deadline
from engine.options import Options
from engine.solvers.hidden.controller import Controller, compact, own_vectors, tidied
from engine.solvers.hidden.planner import Planner
from engine.solvers.monitor import Progress
from engine.solvers.records import Ending, Sweep
from engine.solvers.run import Clock, Interrupted, interrupt_if_expired

# A smaller graph is worth a slight loss: a share of the gap, but between these shares of the value.
_LOSS_OF_GAP, _LEAST_LOSS, _MOST_LOSS = 0.05, 1e-7, 4e-6
# The analyses hold the links as plain tables. These are their entries, for each second of the time
# limit, and at least and at most.
_LINKS_PER_SECOND, _FEWEST_LINKS, _MOST_LINKS = 1e6, 1e5, 2**24
_RANGE = 1e200  # past which a tilted worth may have lost terms to underflow
_LEAST_GROWTH, _MOST_GROWTH = 0.1, 1.0  # of the points, in one pass
_SECONDS_PER_LINK, _SECONDS_PER_STAGE = 1.2e-7, 3e-3  # kept back, to make and value the graph


@dataclass(frozen=True, eq=False)
class Planned:
    """Values are on the network's objective."""

    process: Process
    controller: Controller
    vectors: list[Floats]  # the planner's
    value: float
    upper_bound: float
    proved: bool
    ending: Ending
    history: tuple[Sweep, ...]


class BeliefSearch:
    """``run`` it, and take the ``answer``. It raises ``Unstageable`` if a tilt is too steep."""

    def __init__(
        self, network: Network, process: Process, options: Options, start: Controller | None
    ) -> None:
        self._network, self._process, self._options = network, process, options
        self._start = start and tidied(process, start)
        self._known = own_vectors(process, self._start) if self._start else None
        self._planner = Planner(process, self._known)
        self._gap = OptimalityGap(network)
        finite = (scores[np.isfinite(scores)] for scores in network.scores.values())
        self._at_stake = sum(float(np.ptp(scores)) for scores in finite)
        self._history: list[Sweep] = []
        self._ending: Ending = "finished"
        self._last_pass = 1e-6  # seconds
        links = _LINKS_PER_SECOND * options.time_limit
        self._links = min(max(links, _FEWEST_LINKS), _MOST_LINKS, options.memory_limit * 2**13)

    @property
    def _size(self) -> float:
        """Of the value, by which to judge a difference. A constant added to it is no part."""
        return min(self._at_stake, 1.0 if self._network.multiplied else abs(self._gap.value))

    def has_gap_above(self, share: float) -> bool:
        gap = self._gap
        return not (gap.closed or gap.upper_bound - gap.value <= share * self._size)

    def run(self, clock: Clock, pause: Callable[[], bool] = lambda: False) -> None:
        """Until the gap closes, time is up, or ``pause`` says so. One pass is always made."""
        reserve = _SECONDS_PER_LINK * self._links + _SECONDS_PER_STAGE * len(self._process.stages)
        deadline = clock.nested(max(clock.seconds_left - reserve, clock.seconds_left / 2))
        planner = self._planner
        with ThreadPoolExecutor(1, "meugui-beliefs") as planner.helper:
            if not self._history:
                planner.check = clock.stop.raise_if_stopped
                self._back_up(clock)
            planner.check = functools.partial(interrupt_if_expired, deadline)
            try:
                while not (self._gap.closed or pause()) and self._refined(clock, deadline):
                    pass
            except Interrupted:
                self._ending = "stopped" if clock.stopped else "time limit"

    def _refined(self, clock: Clock, deadline: Deadline) -> bool:
        """A pass takes time in the square of the points, so the last is sized to what is left."""
        planner, began = self._planner, deadline.seconds
        in_time = math.sqrt(max(0.0, deadline.seconds_left) / self._last_pass) - 1
        in_memory = self._options.memory_limit / 2 / planner.megabytes - 1
        if in_memory < _LEAST_GROWTH:
            return False
        gap = planner.upper - planner.lower
        added = planner.explore(min(max(in_time, _LEAST_GROWTH), in_memory, _MOST_GROWTH))
        self._back_up(clock)
        self._last_pass = max(deadline.seconds - began, 1e-6)
        return bool(added) or planner.upper - planner.lower < gap

    def _back_up(self, clock: Clock) -> None:
        planner, gap, units = self._planner, self._gap, self._network.in_user_units
        planner.back_up()
        sizes = abs(planner.lower), abs(planner.upper)
        if self._process.tilt and not all(1 / _RANGE < size < _RANGE for size in sizes):
            raise Unstageable
        gap.offer_strategy({}, self._objective(planner.lower))
        gap.offer_bound(max(self._objective(planner.upper), gap.value))
        value, bound = units(gap.value), units(gap.upper_bound)
        number = len(self._history) + 1
        self._history.append(Sweep(number, clock.seconds, value, value, math.nan, math.nan, bound))
        if clock.watched and clock.monitor is not None:
            with clock.held():
                clock.monitor.publish(Progress(tuple(self._history), {}))

    def _objective(self, worth: float) -> float:
        return float(self._process.objective(np.array(worth)))

    def answer(self) -> Planned:
        """The strategy that the search began from stands, unless it is more than slightly worse."""
        process, planner, gap = self._process, self._planner, self._gap
        loss = 0.0
        if not gap.closed:
            loss = max(_LOSS_OF_GAP * (gap.upper_bound - gap.value), _LEAST_LOSS * self._size)
            loss = min(loss, _MOST_LOSS * self._size)
            loss *= abs(process.tilt * planner.lower) if process.tilt else 1  # in worth
        outcomes = sum(stage.outcomes for stage in process.stages if not stage.is_choice)
        most = max(2, int(math.sqrt(self._links / outcomes)))
        controller = compact(process, planner.vectors, loss, most)
        worth = float(own_vectors(process, controller)[0][0, 0])
        if self._start and self._known:
            before = float(self._known[0][0, 0])
            if before >= worth - max(loss, 1e-13 * abs(worth)):
                controller, worth = self._start, before
        value = self._objective(worth)
        proved = gap.upper_bound <= value + gap.tolerance
        bound = value if proved else gap.upper_bound
        ending, history = self._ending, tuple(self._history)
        return Planned(process, controller, planner.vectors, value, bound, proved, ending, history)


def load_kernels() -> None:
    calling_a_coin = Network(
        names=("Coin", "Hint", "Call", "Win"),
        sizes=[2, 2, 2, 1],
        parents=[(), (0,), (1,), (0, 2)],
        tables={0: np.full(2, 0.5), 1: np.array([[0.75, 0.25], [0.25, 0.75]])},
        scores={3: np.eye(2)},
        decisions=(2,),
        revealed={1: 2, 2: 3},
    )
    process = staged(calling_a_coin, math.inf, lambda: None)
    search = BeliefSearch(calling_a_coin, process, Options(), None)
    search.run(Clock(math.inf, None))
    search.answer()
