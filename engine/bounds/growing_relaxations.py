"""Relaxed elimination again and again, each time with the largest budget that the time allows."""

import math
from collections.abc import Callable

from engine.bounds.gap import OptimalityGap
from engine.bounds.relaxation import relax
from engine.bounds.tables import Algebra
from engine.compiler.network import Network
from engine.deadline import Deadline

_FIRST_TABLE, _LARGEST_TABLE = 2**10, 2**25
_SLOW = 0.25  # seconds


class GrowingRelaxations:
    def __init__(self, network: Network, gap: OptimalityGap, check: Callable[[], None]) -> None:
        self._network, self._gap = network, gap
        self._algebra = Algebra(network.sizes, check)
        self._budget = 0
        self._seconds = 0.0  # that the latest one took
        self._failures = 0  # slow ones in a row that did not lower the bound
        self._exhausted = False
        self.bound = math.inf

    def run_next(self, seconds: float, room: int) -> bool:
        """Run the largest that may fit in the time, and say whether one did fit."""
        growth = min(32, 1.5 * seconds / (self._seconds + 1e-9))
        budget = min(max(int(self._budget * growth), _FIRST_TABLE), _LARGEST_TABLE, room // 12)
        if self._exhausted or growth < 3 or budget < 2 * self._budget:
            return False
        # Rather than run out of time and give nothing, it finishes on the budget of the last one.
        retreat = Deadline(0.9 * seconds - 1.3 * self._seconds)

        def affordable() -> int:
            return self._budget if retreat.expired else budget

        relaxed = relax(self._network, self._algebra, affordable, room)
        if relaxed.strategy is not None:
            self._gap.offer_strategy(relaxed.strategy, relaxed.bound)
        self._gap.offer_bound(relaxed.bound)
        self._budget, self._seconds = affordable(), retreat.seconds
        slow = self._seconds > _SLOW
        self._failures = 0 if relaxed.bound < self.bound else self._failures + slow
        self._exhausted = self._failures == 2 or not (relaxed.cramped or relaxed.revealing)
        self.bound = min(self.bound, relaxed.bound)
        return self._budget == budget  # after a retreat, the same time would give the same again
