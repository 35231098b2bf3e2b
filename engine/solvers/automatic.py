"""The anytime method for diagrams that are not soluble, or are too wide to solve exactly.

This thread looks for better strategies while a second one lowers the bound. The search never
reads what the other thread finds, except to stop, so its path depends on the seed alone.
"""

import math
from contextlib import suppress
from dataclasses import replace

from engine.arrays import varying
from engine.compiler.choice import ENTRIES_PER_SECOND
from engine.compiler.network import Network, Strategy
from engine.errors import Cancelled, TooLarge
from engine.inference import visits
from engine.inference.messages import TREMBLE, Update
from engine.solvers import local_search, rollouts
from engine.solvers.methods import best_responses, iterate
from engine.solvers.prover import Prover
from engine.solvers.run import Interrupted, Run
from engine.solvers.short_memory import Widening, carried_over, is_beaten
from engine.solvers.valuation import Answer, Valuation, local_or_none, value_best, value_strategy

_RESPONSES = 12  # sweeps of best responses that finish a start on a loopy graph
_FRUITLESS_STARTS = 12  # on a loopy graph, after which the search has stalled
_ROLLOUT_SWEEPS, _ROLLOUT_SHARE = 3, 0.2  # and the share of the time limit for each


def search_and_prove(
    run: Run, start: Strategy | None, widening: Widening | None
) -> tuple[Run, Answer]:
    """The answer, and the run that it comes from."""
    full = run.compiled.relevance.applied_to(run.network)
    reserve = run.reserve
    with Prover(run, full) as prover:
        if widening and widening.share < 1:
            run.reserve = max(reserve, (1 - widening.share) * run.clock.seconds_left)
        valuation = _best_found(run, start, prover)
        if widening and widening.share < 1 and not (prover.gap.closed or run.clock.expired):
            with suppress(Cancelled, TooLarge):
                run, valuation = _widened(run, valuation, widening, prover, reserve)
            prover.follow(run)
        prover.wait()
    if (rival := prover.rival(valuation.value, valuation.standard_error)) is not None:
        valuation = _adopted(run, full, rival).known_to_be(prover.gap.value)
    proved = not valuation.standard_error and prover.proves(valuation.value)
    bound = valuation.value if proved else prover.gap.upper_bound
    if proved:
        run.converged, run.ending = True, "finished"
    run.upper_bound, run.best_value = bound, valuation.value
    run.report(valuation.value)
    return run, (valuation, "optimal" if proved else local_or_none(run, valuation), bound)


def _best_found(run: Run, start: Strategy | None, prover: Prover) -> Valuation:
    try:
        if start is not None:
            run.messages.adopt(run.enter(start), TREMBLE)
            iterate(run, best_responses, run.options.max_sweeps)
            run.begin()
        _search(run, prover)
    except Interrupted:
        run.note_interruption()
    run.interruptible = False
    valuation = value_best(run)
    if not valuation.standard_error:
        prover.offer(valuation.value)
    return valuation


def _widened(
    short: Run, found: Valuation, widening: Widening, prover: Prover, reserve: float
) -> tuple[Run, Valuation]:
    """The better of what was found with short memory, and what wider policies make of it."""
    options = short.options
    spare = options.memory_limit - prover.megabytes - 2 * short.plan.megabytes
    limits = replace(options, memory_limit=math.ceil(max(spare, options.memory_limit / 8)))
    compiled = widening.compile(limits)
    limits = replace(limits, time_limit=(1 - widening.share) * options.time_limit)
    wide = Run(compiled, short.network, limits, short.clock)
    wide.reserve = max(wide.reserve, reserve)
    prover.follow(wide)
    start = widening.start(wide.network) if widening.start else carried_over(found, wide.network)
    valuation = _best_found(wide, start, prover)
    if wide.ending != "finished":
        short.ending = wide.ending
    wide.ending = short.ending
    return (wide, valuation) if is_beaten(found, valuation) else (short, found)


def _adopted(run: Run, full: Network, strategy: Strategy) -> Valuation:
    """The valuation of a strategy that the bounds found."""
    if not run.compiled.omitted:
        run.best, run.finalists = None, []
        choices = run.messages.flattened(strategy)
        run.offer(choices)
        if run.plan.is_tree and not run.clock.expired:  # a proof is blind to rows never reached
            run.messages.adopt(choices, TREMBLE)
            run.messages.sweep(Update(visits.BEST, TREMBLE), run.compiled.backward)
            run.offer(wins_ties=True)
        return value_best(run)
    parents, slim = list(full.parents), {}
    for node in full.decisions:
        used, slim[node] = varying(strategy[node])
        parents[node] = tuple(full.parents[node][axis] for axis in used)
    return value_strategy(replace(full, parents=parents), slim, run.options, run.clock)


def _search(run: Run, prover: Prover) -> None:
    options = run.options
    run.messages.threads = run.judge.threads = 1  # the other core is the prover's
    run.converged = iterate(run, best_responses, options.max_sweeps)
    if run.plan.is_tree:
        prover.lead()
        local_search.search(run, lambda: prover.proves(run.best_value))
        return
    assert run.best is not None
    run.finalists.append(run.best)
    batches = rollouts.affordable_batches(run.network, _ROLLOUT_SHARE * options.time_limit)
    work = _ROLLOUT_SHARE * options.time_limit * ENTRIES_PER_SECOND if batches else math.inf
    _restart_on_loops(run, work)
    for sweep in range(_ROLLOUT_SWEEPS if batches else 0):
        before = run.best_value
        strategy, seed = run.messages.strategy(run.best), options.seed + sweep
        for better, gain in rollouts.improvements(
            run.network, strategy, batches, seed, run.checkpoint
        ):
            run.best, run.best_value = run.messages.flattened(better), run.best_value + gain
            run.report(run.best_value)
        if run.best_value <= before + 1e-4 * run.scale:
            break


def _restart_on_loops(run: Run, most_work: float) -> None:
    """Noisy soft starts, by turns from nothing and from the best strategy so far."""
    start = fruitless = 0
    while fruitless < _FRUITLESS_STARTS and run.messages.work + run.judge.work < most_work:
        assert run.best is not None
        before = run.best_value
        if start % 4 == 0:
            run.begin()
            run.messages.soften(0)
        else:
            run.messages.adopt(run.best, TREMBLE)
            run.messages.soften(2 + start % 4)
        for sweep in range(1, 21):
            residual = run.tour(Update(visits.MIRROR, TREMBLE, gain=sweep / 5, noise=1 / sweep))
            run.report(run.messages.value(), residual, 5 / sweep)
        run.converged |= iterate(run, best_responses, _RESPONSES)
        start += 1
        fruitless = 0 if run.best_value > before + 1e-6 * run.scale else fruitless + 1
