"""Solving a diagram: lower it to plain tables, solve those, and lift the result."""

import functools
import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from engine.compiler.network import ImpossibleEvidence
from engine.compiler.uncounted import Uncounted
from engine.errors import Cancelled, ModelError, TooLarge
from engine.held_policies import best_held_policies, open_held_decisions
from engine.lift import naming
from engine.lift.criteria import in_own_units
from engine.lift.periods import rolled_up
from engine.lift.plans import planned_policies
from engine.lift.solution import Solution
from engine.long_memory import planned_over_beliefs
from engine.lowering import Lowered, lower, unroll
from engine.lowering.criteria import measuring, with_gauges
from engine.lowering.free_order import sequencing
from engine.lowering.policies import nearest_strategy
from engine.lowering.unrolling.policies import for_each_period
from engine.lowering.unrolling.unrolled import Unrolled, in_period
from engine.model.cell_edits import with_remainders_spelt_out
from engine.model.continuity import is_continuous
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.model.formulas import recalculate
from engine.model.policy import Policies
from engine.options import Options
from engine.order_search import best_fixed_order
from engine.refinement.brevity import Brevity
from engine.refinement.refine import refine
from engine.request import Request
from engine.screening import screen
from engine.solvers.free_order import best_plan
from engine.solvers.monitor import Monitor
from engine.solvers.run import Clock, quiet_clock
from engine.solvers.solver import NetworkSolver

_DEFAULTS = Options()
_INDUCTION_SHARE = 0.8  # of the time limit; the rest is for a search, should it run out
_SHORTEST_INDUCTION = 0.1  # seconds
_AFTER_STOP = 0.1  # seconds, to value the strategy that was found


class Solver:
    """Keeps the compiled plan while only a diagram's numbers change. For one thread at a time."""

    def __init__(self, brevity: Brevity | None = None) -> None:
        self._solver, self._brevity = NetworkSolver(), brevity
        self._lowered: Lowered | None = None
        self._unrolled: Unrolled | None = None

    def solve(
        self,
        diagram: Diagram,
        *,
        monitor: Monitor | None = None,
        start: Policies | None = None,
        keep: Policies | None = None,
        **options: Any,
    ) -> Solution:
        """Find the best strategy that the method can. ``options`` are the fields of ``Options``.

        The search goes on from the policies in ``start``, and holds decisions to those in ``keep``.
        """
        settings = Options(**options) if options else _DEFAULTS
        try:
            clock = Clock(settings.time_limit, monitor)
            diagram = recalculate(diagram)
            measured, uncounted = measuring(diagram)
            found = self._solve(measured, Request(settings, clock, start, keep or {}, uncounted))
            # Sampled gauges are noisy, so the strategy is then valued again.
            weighted = measured if found.marginals_exact or clock.stopped else diagram
            again = functools.partial(_value_again, options, clock, found.policies)
            return in_own_units(weighted, found, again)
        except MemoryError:
            raise TooLarge(
                "The computer ran out of memory. "
                f"Set the memory limit below {settings.memory_limit:,} MB."
            ) from None

    def evaluate(
        self,
        diagram: Diagram,
        policies: Policies,
        *,
        monitor: Monitor | None = None,
        **options: Any,
    ) -> Solution:
        """The value of following these policies. Evidence may lie downstream of them."""
        for name in diagram.decisions:
            node = diagram[name]
            if node.is_free and {name, in_period(name, node.starts)}.isdisjoint(policies):
                raise ModelError(f"There is no policy for “{name}”.")
        return self.solve(diagram, monitor=monitor, keep=policies, **options)

    def _solve(self, diagram: Diagram, request: Request) -> Solution:
        if diagram.repeats:
            return self._solve_periods(diagram, request)
        options, clock, keep = request.options, request.clock, request.keep
        if is_continuous(diagram):
            diagram = with_remainders_spelt_out(recalculate(diagram))
            solve_grid, start = self._solve_on_grid, request.start
            return refine(solve_grid, diagram, options, clock, start, keep, self._brevity)
        lowered = self._lowered = lower(diagram, keep, self._lowered)
        try:
            notices = screen(lowered, functools.partial(_solve_aside, options, clock))
            solve = self._solve_free_order if lowered.precedence else self._solve_lowered
            found = solve(lowered, request)
        except ImpossibleEvidence as error:
            raise lowered.reworded(error) from None
        return replace(found, notices=notices + found.notices) if notices else found

    def _solve_on_grid(
        self,
        diagram: Diagram,
        options: Options,
        clock: Clock,
        start: Policies | None,
        keep: Policies,
    ) -> Solution:
        return self._solve(diagram, Request(options, clock, start, keep, tables_only=True))

    def _solve_periods(self, diagram: Diagram, request: Request) -> Solution:
        unrolled = self._unrolled = unroll(diagram, priced=True, last=self._unrolled)
        runs = (run for run in unrolled.runs if run.owner in request.uncounted)
        copies = frozenset(name for run in runs for name in run.names)
        clock, start, keep = request.clock, request.start, request.keep
        held = bool(open_held_decisions(unrolled, keep))

        def solve_within(limit: Clock, first: Policies | None, kept: Policies) -> Solution:
            begun = first and for_each_period(unrolled, first, strict=False)
            own = Request(
                request.options, limit, begun, for_each_period(unrolled, kept), copies, held
            )
            return self._solve(unrolled.diagram, own)

        with unrolled.in_drawn_names():
            if held:
                return best_held_policies(diagram, unrolled, solve_within, clock, start, keep)
            return rolled_up(unrolled, solve_within(clock, start, keep))

    def _solve_lowered(self, lowered: Lowered, request: Request) -> Solution:
        gauged = with_gauges(lowered, request.uncounted)
        may_plan = not (request.tables_only or lowered.diagram.free_order)
        if may_plan and self._solver.remembers_too_much(
            gauged.network, request.options, request.clock
        ):
            aside = Solver()._solve_by_tables  # which leaves this one's plan as it is
            if found := planned_over_beliefs(lowered, request, aside):
                return found
        return self._solve_by_tables(lowered, request, gauged)

    def _solve_by_tables(
        self, lowered: Lowered, request: Request, gauged: Uncounted | None = None
    ) -> Solution:
        start, clock = request.start, request.clock
        first = None if start is None else functools.partial(nearest_strategy, lowered, start)
        gauged = gauged or with_gauges(lowered, request.uncounted)
        outcome = self._solver.solve(gauged.network, request.options, clock, first)
        measures = gauged.expectations(outcome.valuation.beliefs.marginals)
        return naming.solution(lowered, outcome, clock.seconds, measures)

    def _solve_free_order(self, lowered: Lowered, request: Request) -> Solution:
        """Backward induction finds the plan, which is then valued like any other strategy."""
        diagram, clock, keep = lowered.diagram, request.clock, request.keep
        stage = clock.share(_INDUCTION_SHARE, at_least=_SHORTEST_INDUCTION)
        request = replace(request, start=None)

        def check() -> None:
            clock.stop.raise_if_stopped()
            if stage.expired:
                raise TooLarge("There was not enough time to try every order.")

        def solve_in(order: tuple[str, ...], seconds: float) -> Solution:
            limits = replace(request.options, time_limit=seconds)
            own = replace(request, options=limits, clock=Clock(seconds, clock.monitor))
            return self._solve_by_tables(lower(diagram, keep, order=order), own)

        try:
            scored = with_gauges(lowered, request.uncounted).scored
            policies = planned_policies(lowered, best_plan(scored, sequencing(lowered), check))
        except TooLarge as error:
            return best_fixed_order(lowered.precedence, solve_in, clock, str(error))
        held = set_findings(
            diagram, {name: keep[name].actions[0] for name in keep if diagram[name].is_free}
        )
        solution = self._solve_by_tables(lower(held, policies), request)
        plan = next(iter(policies.values())).plan  # with the values that the induction found
        whole = {n: policies.get(n) or replace(p, plan=plan) for n, p in solution.policies.items()}
        return replace(solution, policies=whole, method="elimination")


def solve(diagram: Diagram, **arguments: Any) -> Solution:
    """``Solver().solve(diagram, ...)``, for a diagram that is solved once."""
    return Solver().solve(diagram, **arguments)


def evaluate(diagram: Diagram, policies: Policies, **arguments: Any) -> Solution:
    """``Solver().evaluate(diagram, policies, ...)``, for a diagram that is valued once."""
    return Solver().evaluate(diagram, policies, **arguments)


def unrolled_solution(diagram: Diagram, solution: Solution) -> tuple[Unrolled, Solution]:
    """The ordinary diagram that a repeating one stands for, and the same answer in its names."""
    unrolled, whole = unroll(diagram), solution.unrolled
    if whole is None:
        return unrolled, solution
    was_measured = whole.marginals_exact and measuring(diagram)[1]
    weighted = measuring(unrolled.diagram)[0] if was_measured else unrolled.diagram
    return unrolled, in_own_units(weighted, whole, lambda even: evaluate(even, whole.policies))


def _value_again(
    options: dict[str, Any], clock: Clock, policies: Policies, diagram: Diagram
) -> Solution:
    """After Stop it is brief, so that the strategy found is not lost."""
    if not clock.stopped:
        with suppress(Cancelled):
            # A monitor of its own leaves the caller's with the graph of the search.
            monitor = Monitor(beliefs=False, until=clock.nested(math.inf))
            return evaluate(diagram, policies, monitor=monitor, **options)
    return evaluate(diagram, policies, **options | {"time_limit": _AFTER_STOP})


def _solve_aside(options: Options, clock: Clock, diagram: Diagram) -> Solution:
    """A solve within another, which shares its limits and its Stop but reports nothing."""
    limits = Options(time_limit=options.time_limit / 4, memory_limit=options.memory_limit)
    return Solver()._solve(diagram, Request(limits, quiet_clock(clock, limits.time_limit)))
