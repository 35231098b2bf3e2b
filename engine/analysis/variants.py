"""Solving many variants of one diagram, within one time limit."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from engine.analysis.criteria import weighted_utilities
from engine.analysis.rounding import noise
from engine.deadline import Deadline
from engine.errors import Cancelled
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy import Policies
from engine.options import Options
from engine.pipeline import Solver
from engine.refinement.brevity import Brevity
from engine.solvers.monitor import Monitor

OnProgress = Callable[[float], None]  # takes the share of the work that is done, from 0 to 1

NO_TIME = "There was no time left to compute this."
STOPPED = "Stopped before this was computed."
_SHORTEST_SOLVE = 0.1  # seconds; with less, the solver would give up on easy exact answers
_REFINING = 1 / 20  # of the time limit, for one continuous variant
_ROUNDING = 1e-13  # relative; a smaller difference between two values is no difference


class VariantSolver:
    """Solves variants of one diagram. ``time_limit`` among the options covers all of them."""

    def __init__(
        self,
        diagram: Diagram,
        base: Solution,
        steps: int,
        monitor: Monitor | None,
        on_progress: OnProgress | None,
        options: Mapping[str, Any],
        rough: bool = False,
        values_only: bool = False,
    ) -> None:
        """If ``rough``, a continuous variant is refined only briefly, as suits a chart.

        Then, or if ``values_only``, the spreads of its quantities are not simulated.
        """
        limit = Options(**options).time_limit
        self.diagram, self.base = diagram, base
        self.monitor = monitor or Monitor()
        self._on_progress = on_progress
        self._options = dict(options)
        self._steps, self._done = max(1, steps), 0
        self._deadline = Deadline(limit, self.monitor)
        # An exact solve runs on past its time limit, which one step among many must not do.
        self._cutoff = self._deadline.nested(limit + _SHORTEST_SOLVE if steps > 1 else math.inf)
        # A variant of a diagram that was proved can usually be proved in about the same time.
        needed = min(2 * base.seconds, limit / 4) if is_proved(base) else 0.0
        self._shortest = max(_SHORTEST_SOLVE, needed)
        self._allowance: float | None = None
        # Refinement would use any time it is given, as where a variant's value is near 0.
        enough = base.seconds / 2 if rough else max(2 * base.seconds, _REFINING * limit)
        refined = base.approximation and is_sound(base)
        self._longest = max(_SHORTEST_SOLVE, enough) if refined else math.inf
        # Each kind of call has its own compiled plan, which lasts while only numbers change.
        needs_spreads = not (rough or values_only)
        brevity = Brevity(base.value, error_of(base), needs_spreads) if refined else None
        self._solver, self._evaluator = Solver(brevity), Solver(brevity)

    @property
    def halted(self) -> str:
        """Why no more solves should begin, or "" while they may."""
        if self.monitor.stopped:
            return STOPPED
        return NO_TIME if self._deadline.expired else ""

    def raise_if_halted(self) -> None:
        if self.halted:
            raise Cancelled(self.halted)

    def expect(self, steps: int) -> None:
        """For work whose length shows only as it goes."""
        self._steps = steps

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._on_progress is not None:
            self._on_progress(min(1.0, self._done / self._steps))

    def solve(
        self, diagram: Diagram, start: Policies | None = None, keep: Policies | None = None
    ) -> Solution:
        """Never worse than ``start``, which is the base strategy unless given."""
        start = self.base.policies if start is None else start
        return self._timed(partial(self._solver.solve, diagram, start=start, keep=keep))

    def evaluate(self, diagram: Diagram, policies: Policies) -> Solution:
        return self._timed(partial(self._evaluator.evaluate, diagram, policies))

    def gain(self, after: Solution, before: Solution | None = None) -> float:
        """The difference in value, from the base unless told, with rounding error read as none."""
        before = before or self.base
        difference = after.value - before.value
        size = max(abs(after.value), abs(before.value))
        if self.diagram.combination == "sum":  # where gains and losses may cancel
            size = max(size, sum(map(abs, weighted_utilities(self.diagram, before).values())))
        rounding = _ROUNDING * size + noise(self.diagram, self.base)
        return 0.0 if abs(difference) <= rounding else difference

    def limits(self) -> dict[str, Any]:
        """The options and the Stop for one step that does its own solving."""
        self.raise_if_halted()
        seconds = min(self._deadline.seconds_left, self._longest)
        monitor = Monitor(beliefs=False, until=self._cutoff)
        return self._options | {"time_limit": max(seconds, _SHORTEST_SOLVE), "monitor": monitor}

    def _timed(self, solve: Callable[..., Solution]) -> Solution:
        """Run on a fair share of the time left, so that what one step saves goes to the rest."""
        left = self._deadline.seconds_left
        # A new limit means a new plan, so one that has been enough is kept.
        if self._allowance is None or self._allowance > left:
            fair = left / max(1, self._steps - self._done)
            self._allowance = max(fair, min(self._shortest, left), _SHORTEST_SOLVE / 2)
        try:
            options = self._options | {"time_limit": min(self._allowance, self._longest)}
            solution = solve(monitor=Monitor(beliefs=False, until=self._cutoff), **options)
        except Cancelled:
            raise Cancelled(self.halted) from None
        if not is_proved(solution):
            self._allowance = None
        return solution


def is_proved(*solutions: Solution) -> bool:
    return all(each.guarantee == "optimal" and not each.standard_error for each in solutions)


def is_sound(*solutions: Solution) -> bool:
    """Whether each is proved or, for a continuous model, best on its grid with a stated error."""
    return all(
        each.approximation.guarantee == "optimal" and math.isfinite(error_of(each))
        if each.approximation
        else is_proved(each)
        for each in solutions
    )


def error_of(*solutions: Solution) -> float:
    """Of a value, or of a difference between values."""
    noise = math.hypot(*(each.standard_error for each in solutions))
    return noise + sum(each.grid_error for each in solutions)


def margin_of(*solutions: Solution) -> float | None:
    """The error, where it stands in place of a proof; None if they are proved, or in doubt."""
    return error_of(*solutions) if is_sound(*solutions) and not is_proved(*solutions) else None


class Checked:
    """A result that is proved, or approximate within ``error``, or neither and so in doubt."""

    __slots__ = ()
    proved: bool
    error: float | None

    @property
    def sound(self) -> bool:
        return self.proved or self.error is not None
