"""How many paths a rule is simulated on."""

import math
from collections.abc import Callable

from engine.continuous.estimates import Estimate, estimate
from engine.continuous.simulation import Simulator
from engine.jit.clock import now
from engine.model.diagram import Diagram
from engine.model.policy import Policies

_STAGE_PATHS, _MOST_PATHS = 2**13, 2**19
_STAGE_WORK, _MOST_WORK = 2**19, 2**23  # paths times nodes
_GAIN = 0.6  # the standard error falls about as this power of the paths


class Trials:
    """Each grid's rule is tried on the same few paths, and the last rule on fresh ones."""

    def __init__(self, diagram: Diagram, seed: int) -> None:
        self._diagram, self._seed = diagram, seed
        self._few = min(_STAGE_PATHS, self._paths_for(_STAGE_WORK))
        self._most = min(_MOST_PATHS, self._paths_for(_MOST_WORK))
        self.latest = Estimate(math.nan, math.inf, {}, 0.0, ())  # of no paths
        self._seconds = math.inf  # that it took

    def brief(self, policies: Policies, check: Callable[[], None]) -> Estimate:
        started = now()
        self.latest = estimate(
            Simulator(self._diagram, policies), self._few, (self._seed, 0), check
        )
        self._seconds = max(now() - started, 1e-3)  # the clock stops while another thread compiles
        return self.latest

    def final(
        self, policies: Policies, wanted_error: float, seconds: float, check: Callable[[], None]
    ) -> Estimate:
        ratio = self.latest.standard_error / wanted_error if wanted_error else math.inf
        doublings = math.ceil(math.log2(min(ratio, 1e9)) / _GAIN) if ratio > 1 else 0
        affordable = math.floor(math.log2(max(seconds / self._seconds, 1)))
        count = min(self._few * 2 ** min(doublings, affordable), self._most)
        simulator = Simulator(self._diagram, policies)
        return estimate(simulator, max(count, 2 * self._few), (self._seed, 1), check)

    @property
    def least_noise(self) -> float:
        """The standard error that the most paths should give."""
        return float(self.latest.standard_error * (self._few / self._most) ** _GAIN)

    def _paths_for(self, work: float) -> int:
        return int(2 ** int(math.log2(max(512, work / len(self._diagram)))))
