"""Solving a network of plain tables from start to finish."""

import functools
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Literal

from engine.compiler.choice import (
    Compiled,
    approximated,
    seconds_to_prepare,
    whole_tree,
)
from engine.compiler.network import Network, Strategy
from engine.compiler.relevance import Relevance, analyse
from engine.errors import TooLarge
from engine.inference.messages import TREMBLE, Messages
from engine.options import Options
from engine.solvers import penalties, short_memory
from engine.solvers.chosen_beliefs import with_chosen_beliefs
from engine.solvers.exact import solve_exactly
from engine.solvers.methods import run_method
from engine.solvers.records import Ending, Guarantee, Sweep
from engine.solvers.run import Clock, Interrupted, Run
from engine.solvers.short_memory import Start, Widening
from engine.solvers.uncapping import uncapped
from engine.solvers.valuation import Answer, Valuation, local_or_none, value_best

# The options that the choice of a graph depends on.
_SHAPING = attrgetter("method", "graph", "time_limit", "cluster_budget", "memory_limit")
_WORTH_KEEPING = 10_000  # entries of messages; allocating more is slight beside passing them
_TRIAL_SHARE = 0.25  # of the time left


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a solve found, by node number and in score units."""

    valuation: Valuation
    guarantee: Guarantee
    upper_bound: float | None
    omitted: dict[int, list[int]]  # the observations that did not fit in each policy
    method: str
    graph: Literal["tree", "loopy"]
    converged: bool
    ending: Ending
    history: tuple[Sweep, ...]


class NetworkSolver:
    """Keeps the compiled plan while only a network's numbers change. For one thread at a time."""

    def __init__(self) -> None:
        self._structure: object = None
        self._relevance: Relevance | None = None
        self._compiled: Compiled | None = None
        self._short: Compiled | None = None  # in which decisions see just their drawn parents
        self._spare: Messages | None = None  # of the last solve, to be filled again

    def solve(
        self, network: Network, options: Options, clock: Clock, start: Start | None = None
    ) -> Outcome:
        relevance, compiled = self._analyse(network, options, clock), self._compiled
        share, check = 0.0, clock.stop.raise_if_stopped
        is_automatic = options.method == options.graph == "auto"
        if (
            is_automatic
            and network.revealed is not None
            and not (compiled and compiled.solvable_exactly)
        ):
            share = short_memory.time_share(network, relevance, options)
        if not share:
            return self._solve(
                self._compile(network, options, clock), network, options, clock, start
            )
        if self._short is None:
            self._short = short_memory.narrowed_to_drawn(network, relevance, options, check)
        widening = Widening(share, functools.partial(self._compile, network, clock=clock), start)
        return self._solve(self._short, network, options, clock, start, widening)

    def _solve(
        self,
        compiled: Compiled,
        network: Network,
        options: Options,
        clock: Clock,
        start: Start | None,
        widening: Widening | None = None,
    ) -> Outcome:
        spare, self._spare = self._spare, None
        if compiled.solvable_exactly:
            run = Run(compiled, network, options, clock, spare)
            answer = _optimise(run, None)
            # A monitor may go on reading them, for its view of the junction graph.
            if compiled.plan.entries <= _WORTH_KEEPING and clock.monitor is None:
                self._spare = run.messages
        else:
            hurried = clock.earlier(_time_to_finish(network, options))
            run, answer = _search(compiled, network, options, hurried, start, widening)
        valuation, guarantee, bound = answer
        valuation = valuation.at_most(bound)
        try:
            valuation = with_chosen_beliefs(valuation, options, clock)
        except Interrupted:  # the automatic beliefs stand
            run.note_interruption()
        if valuation.standard_error and run.clock.expired:  # that cut the sampling short
            run.note_interruption()
        exact_path = options.method == "auto" and compiled.solvable_exactly
        return Outcome(
            valuation,
            guarantee,
            bound,
            run.compiled.omitted if valuation.network is run.network else {},
            "meu-bp" if exact_path else options.method,
            "tree" if run.plan.is_tree else "loopy",
            run.converged,
            run.ending,
            tuple(run.history),
        )

    def remembers_too_much(self, network: Network, options: Options, clock: Clock) -> bool:
        """Whether the automatic method has perfect recall, and cannot afford the exact tables."""
        if network.revealed is None or not options.method == options.graph == "auto":
            return False
        try:
            self._analyse(network, options, clock)
        except TooLarge:
            return True
        return bool(network.decisions) and not (self._compiled and self._compiled.solvable_exactly)

    def _analyse(self, network: Network, options: Options, clock: Clock) -> Relevance:
        """Also compiles the whole tree, if that is affordable."""
        structure = (
            network.sizes, network.parents, network.decisions, network.observed,
            tuple(network.scores), network.tilt != 0, network.revealed, _SHAPING(options),
        )  # fmt: skip
        if self._relevance is None or structure != self._structure:
            relevance = analyse(network)
            self._compiled = whole_tree(network, relevance, options, clock.stop.raise_if_stopped)
            self._structure, self._relevance = structure, relevance
            self._short = self._spare = None
        return self._relevance

    def _compile(self, network: Network, options: Options, clock: Clock) -> Compiled:
        if self._compiled is None:
            assert self._relevance is not None
            check = clock.stop.raise_if_stopped
            self._compiled = approximated(network, self._relevance, options, check)
        return self._compiled


def _time_to_finish(network: Network, options: Options) -> float:
    """For the bounds to stop, and the answer to be put in the user's names."""
    limit = options.time_limit
    return min(limit / 100, 0.1) + min(seconds_to_prepare(network) / 2, limit / 5)


def _search(
    compiled: Compiled,
    network: Network,
    options: Options,
    clock: Clock,
    start: Start | None,
    widening: Widening | None,
) -> tuple[Run, Answer]:
    """Optimise under each cap on penalties in turn, until one changes nothing, and then with none.

    A cap gets the bulk of the time only once a strategy is known that it does not flatter.
    """
    first = None if start is None else start(compiled.applied_to(network))
    for cap in penalties.caps(network) if compiled.plan.decision_count else ():
        relaxed = replace(network, scores=penalties.capped(network, cap))
        for share in (_TRIAL_SHARE, 1):
            run = Run(compiled, relaxed, options, clock.share(share))
            run, (valuation, guarantee, bound) = _searched(run, first, widening)
            run.clock = clock
            true = uncapped(run, valuation, network, cap)
            noise = min(4 * (true.standard_error + valuation.standard_error), cap / 1000)
            flattered = true.value < valuation.value - noise - 1e-12 * run.scale
            if flattered or true.standard_error:
                guarantee = "none"
            if not flattered and run.ending == "time limit" and share < 1:
                first = short_memory.carried_over(valuation, compiled.applied_to(network))
                continue
            if flattered and not clock.stopped:
                break
            return run, (true, guarantee, true.value if guarantee == "optimal" else bound)
    return _searched(Run(compiled, network, options, clock), first, widening)


def _searched(run: Run, start: Strategy | None, widening: Widening | None) -> tuple[Run, Answer]:
    if run.options.method != "auto" or not run.plan.decision_count:
        return run, _optimise(run, start)
    from engine.solvers import automatic  # soluble diagrams never need the bounds

    return automatic.search_and_prove(run, start, widening)


def _optimise(run: Run, start: Strategy | None) -> Answer:
    options = run.options
    if not run.plan.decision_count:  # nothing to choose, or no choice matters
        run.best = run.messages.choices
        try:
            run.converged = run.messages.settle(options.max_sweeps, options.tolerance)
        except Interrupted:
            run.note_interruption()
        run.interruptible = False
        run.best_value = run.messages.value()
        valuation = _finish(run)
        if valuation.standard_error:
            return valuation, "none", None
        return valuation, "optimal", valuation.value
    if run.compiled.solvable_exactly:
        plain = options.method in ("auto", "elimination", "spu")
        if not plain and (options.method != "meu-bp" or options.epsilon):
            with suppress(Interrupted):
                run_method(run)
            run.interruptible = False
            run.begin()
        solve_exactly(run)
        return _finish(run), "optimal", run.best_value
    try:
        if start is not None:
            choices = run.enter(start)
            if options.method == "spu":
                run.messages.adopt(choices, TREMBLE)
        run_method(run)
    except Interrupted:
        run.note_interruption()
    valuation = _finish(run)
    return valuation, local_or_none(run, valuation), None


def _finish(run: Run) -> Valuation:
    run.interruptible = False
    if not run.history or run.upper_bound is not None:
        run.report(run.best_value, 0 if run.converged else math.nan, 0)
    return value_best(run)
