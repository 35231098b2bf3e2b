"""Whether the grids so far are good enough, and whether to simulate as well."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from engine.continuous.estimates import Estimate
from engine.errors import Cancelled
from engine.refinement import errors
from engine.refinement.brevity import Brevity
from engine.refinement.errors import Stage, Verdict
from engine.refinement.simulating import Trials
from engine.solvers.run import Clock

# An error this small, beside the value, is not worth that much more work, counted in entries.
_GOOD_ENOUGH = ((1e-6, 0.0), (2e-5, 2e6), (3e-4, 2e7), (1e-3, 8e7))
_WANTED_NOISE = 3e-5  # of the value, in a simulation
_SEARCHING_WORK = 4e6  # for a gain between the points, where no grid has found any


class Accuracy:
    """Of ``stages``, to which the caller goes on adding."""

    def __init__(
        self, stages: Sequence[Stage], trials: Trials, neglected: float, brevity: Brevity | None
    ) -> None:
        self._stages, self._trials = stages, trials
        self._neglected, self._brevity = neglected, brevity

    def final_simulation(self, clock: Clock) -> Estimate | None:
        last, brevity, wanted = self._stages[-1], self._brevity, math.inf
        found = self.verdict(last.simulated)
        allowed = brevity.allowed_error(found.value) if brevity else 0.0
        if brevity and not brevity.needs_spreads and (last.is_exact or found.error <= allowed):
            return None
        if last.simulated and self.simulation_may_win():
            wanted = max(_WANTED_NOISE * self._scale(found), allowed / 4)
        with suppress(Cancelled):
            seconds, check = clock.seconds_left, clock.stop.raise_if_stopped
            return self._trials.final(last.solution.policies, wanted, seconds, check)
        return None

    def serves_a_variant(self) -> bool:
        """Two grids of points may agree by luck, as two integrals will not."""
        stages, last = self._stages, self._stages[-1]
        if not self._brevity or len(stages) < 2 + bool(last.points) or self._is_searching():
            return False
        found = self.verdict(last.simulated)
        return bool(last.solution.utilities) and (
            found.error <= self._brevity.allowed_error(found.value)
        )

    def _is_searching(self) -> bool:
        """No grid has found a gain, though there may be one between the points."""
        before, last = self._stages[-2:]
        is_flat = bool(last.points) and last.solution.value == before.solution.value
        return last.needs.is_blind or is_flat

    def simulation_may_win(self) -> bool:
        if not self._stages:
            return True
        last = self._stages[-1]
        if self._brevity and last.solution.guarantee == "optimal" and not last.noise:
            return False  # another grid costs a variant less
        tables = errors.by_tables(self._stages, self._trials.latest.deviation, self._neglected)
        scale = self._scale(tables)
        may_win = (
            3 * self._trials.least_noise < tables.error
            and tables.error > _GOOD_ENOUGH[1][0] * scale
        )
        return last.simulated is not None and may_win

    def verdict(self, simulated: Estimate | None) -> Verdict:
        return errors.verdict(
            self._stages, simulated, self._trials.latest.deviation, self._neglected
        )

    def _scale(self, found: Verdict) -> float:
        """A value near 0 is measured against the spread of the total, within reason."""
        if abs(found.value) < 3 * found.error and (first := self._stages[0].simulated):
            return max(first.deviation, abs(first.value))  # as where all cost can be avoided
        spread = self._trials.latest.deviation / 100
        return max(abs(found.value), min(spread, 10 * abs(found.value) or math.inf))

    def is_good_enough(self, work: float) -> bool:
        stages, last = self._stages, self._stages[-1]
        if len(stages) < (3 if work < _GOOD_ENOUGH[-1][1] else 2):
            return False
        if self._is_searching() and work < _SEARCHING_WORK:
            return False
        if last.solution.utilities:
            found = self.verdict(last.simulated)
            error, scale = found.error, self._scale(found)
            tables = errors.by_tables(stages, self._trials.latest.deviation, self._neglected)
            if last.simulated and (
                other := errors.by_simulation(stages, tables, last.simulated, self._neglected)
            ):
                error = min(error, other.shortfall + 2 * self._trials.least_noise)
        else:
            before = stages[-2].solution.marginals
            moved = (np.abs(p - before[name]).max() for name, p in last.solution.marginals.items())
            error, scale = float(max(moved, default=0)), 1.0
        return any(error <= share * scale and work >= most for share, most in _GOOD_ENOUGH)
