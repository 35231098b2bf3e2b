"""Perfect recall of more than a table can hold: plan over beliefs, and return a policy graph."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from engine.compiler.stages import Unstageable, staged
from engine.errors import Cancelled, ModelError, TooLarge
from engine.lift.policy_graphs import graph_policies
from engine.lift.solution import Solution
from engine.lowering import Lowered, lower
from engine.lowering.criteria import with_gauges
from engine.lowering.policy_graphs import as_controller
from engine.model.policy import Policies
from engine.request import Request
from engine.solvers.hidden import search
from engine.solvers.run import Clock, quiet_clock

ByTables = Callable[[Lowered, Request], Solution]
_ENTRIES_PER_SECOND, _FEWEST_ENTRIES = 4e5, 1e5  # of all the stages together
_ENTRIES_PER_MEGABYTE = 2**13
_WIDE_GAP = 0.01  # of the value, at half time; the search among tables then gets a turn
_LEAST_FOR_TABLES = 0.05  # seconds
_LEAST_TO_VALUE = 10.0  # seconds: a graph is small enough to be valued exactly, and always is


def planned_over_beliefs(
    lowered: Lowered, request: Request, by_tables: ByTables
) -> Solution | None:
    """None if the hidden state is too large, or the tilt too steep."""
    try:
        return _planned(lowered, request, by_tables)
    except Unstageable:
        return None


def _planned(lowered: Lowered, request: Request, by_tables: ByTables) -> Solution:
    options, clock = request.options, request.clock
    network = with_gauges(lowered, request.uncounted).scored
    most = max(_ENTRIES_PER_SECOND * options.time_limit, _FEWEST_ENTRIES)
    most = min(most, _ENTRIES_PER_MEGABYTE * options.memory_limit)
    process = staged(network, most, clock.stop.raise_if_stopped)
    start = None
    with suppress(ModelError):  # it was made for another diagram
        start = as_controller(lowered, request.start or {}, process)
    planner, rivals = search.BeliefSearch(network, process, options, start), []

    def is_behind() -> bool:
        return not (start or clock.stopped) and planner.has_gap_above(_WIDE_GAP)

    planner.run(clock, pause=lambda: clock.seconds > clock.seconds_left and is_behind())
    if is_behind():
        seconds = max(clock.seconds_left / 2, _LEAST_FOR_TABLES)
        limits = replace(options, time_limit=seconds)
        with suppress(Cancelled, TooLarge):
            own = replace(request, options=limits, clock=quiet_clock(clock, seconds))
            rivals.append(by_tables(lowered, own))
        if not any(each.guarantee == "optimal" for each in rivals):
            planner.run(clock)
    planned = planner.answer()

    unhurried = Clock(math.inf, None)  # Stop must not lose the strategy
    unhurried.monitor = clock.monitor  # for its view of the junction graph

    def valued(policies: Policies) -> Solution:
        kept = lower(lowered.diagram, {**policies, **request.keep})
        limits = replace(options, time_limit=max(options.time_limit, _LEAST_TO_VALUE))
        return by_tables(kept, replace(request, options=limits, clock=unhurried, start=None))

    policies = graph_policies(lowered, planned)
    best = valued(policies)
    best = replace(best, policies={**best.policies, **policies})
    bounds = [network.in_user_units(planned.upper_bound)]
    bounds += [each.upper_bound for each in rivals if each.upper_bound is not None]
    if request.start and start is None and not (planned.proved or clock.stopped):
        with suppress(ModelError):
            rivals += [valued(request.start)] if request.start.keys() >= policies.keys() else []
    for rival in rivals:
        surely = rival.value - 2 * rival.standard_error
        if surely > best.value or surely >= min(bounds):
            best = rival
    proved = not best.standard_error and (planned.proved or best.value >= min(bounds))
    return replace(
        best,
        guarantee="optimal" if proved else "none",
        upper_bound=best.value if proved else max(min(bounds), best.value),
        method=options.method,
        converged=proved,
        ending="finished" if proved else planned.ending,
        seconds=clock.seconds,
        history=planned.history,
    )
