"""What a strategy is worth: exactly where that is feasible, else from fresh samples."""

import functools
import math
from dataclasses import dataclass, replace

from engine.arrays import Array
from engine.compiler.choice import affordable_tree, allowance
from engine.compiler.network import Network, Strategy
from engine.factors import Factor
from engine.inference import beliefs, sampling
from engine.inference.averaging import Averager
from engine.inference.beliefs import Beliefs
from engine.inference.messages import TREMBLE, Messages, collect
from engine.options import Options
from engine.solvers.records import Guarantee
from engine.solvers.run import Clock, Interrupted, Run, interrupt_if_expired

_TIME_SHARE = 0.1  # of the time limit, for valuing one strategy
_DRAWS_PER_SECOND = 1e8
_MEGABYTES_PER_SECOND = 1000  # fresh memory is slow to touch
_QUICK_WORK = 3e7  # entries that can still be calibrated after Stop


@dataclass(frozen=True, eq=False)
class Valuation:
    network: Network
    strategy: Strategy
    value: float  # of the objective, in score units
    standard_error: float
    beliefs: Beliefs
    exact_beliefs: bool

    def at_most(self, bound: float | None) -> "Valuation":
        """An estimate can stray above a proved bound, but the value itself cannot."""
        if self.standard_error and bound is not None and self.value > bound:
            return replace(self, value=bound)
        return self

    def known_to_be(self, value: float) -> "Valuation":
        """With its exact value. A risk attitude also needs the mean, which may be sampled."""
        if self.standard_error and self.network.tilt and not self.network.multiplied:
            return self
        return replace(self, value=value, standard_error=0.0)


def value_best(run: Run) -> Valuation:
    """The run's best strategy, with its option values."""
    assert run.best is not None
    return _on_tree(run, run.best) if run.plan.is_tree else _on_loops(run, run.best)


def _on_tree(run: Run, choices: Array) -> Valuation:
    messages, network, options = run.messages, run.network, run.options
    strategy = messages.strategy(choices)
    if run.clock.stopped and run.plan.work > _QUICK_WORK:
        settled = network.following(strategy)
        return _sample(network, strategy, settled, options.seed, run.clock).known_to_be(
            run.best_value
        )
    found = beliefs.read(messages) if run.compiled.solvable_exactly else appraised(run, choices)
    valuation = Valuation(network, strategy, run.best_value, 0.0, found, True)
    if len(run.plan.nodes) < len(network.names):  # barren nodes made the tree too dear
        rest = value_strategy(network, strategy, options, run.clock)
        found = replace(found, marginals=rest.beliefs.marginals | found.marginals)
        return replace(valuation, beliefs=found, exact_beliefs=rest.exact_beliefs)
    return valuation


def _on_loops(run: Run, best: Array) -> Valuation:
    network, options, clock = run.network, run.options, run.clock
    rivals = [rival for rival in run.finalists if (rival != best).any()]
    valuation = value_strategy(network, run.messages.strategy(best), options, clock)
    for rival in () if clock.stopped else rivals:
        other = value_strategy(network, run.messages.strategy(rival), options, clock)
        if other.value > valuation.value:
            best, valuation = rival, other
        if math.isclose(other.value, valuation.value, abs_tol=4 * valuation.standard_error):
            # Picking the higher of two close estimates flatters it, so estimate it afresh.
            fresh = replace(options, seed=options.seed + 1)
            valuation = value_strategy(network, valuation.strategy, fresh, clock)
    if not network.decisions:
        return valuation
    local = appraised(run, best)
    found = replace(valuation.beliefs, reach=local.reach, option_values=local.option_values)
    return replace(valuation, beliefs=replace(found, improvable=True), exact_beliefs=False)


def appraised(run: Run, choices: Array) -> Beliefs:
    """The run's own view of a strategy, with values for the rows that it never reaches."""
    if run.plan.is_tree:
        run.messages.appraise(choices)
        return beliefs.read(run.messages)
    run.judge.adopt(choices, TREMBLE)
    run.judge.settle(1 if run.clock.stopped else 6, 1e-4)
    return beliefs.read(run.judge)


def value_strategy(
    network: Network, strategy: Strategy, options: Options, clock: Clock
) -> Valuation:
    """Policies often ignore most of what they see, so a tree may now fit where none did."""
    settled = network.following(strategy)
    seconds = _TIME_SHARE * options.time_limit
    most = allowance(settled, options, seconds, searching=False)
    most = replace(
        most, megabytes=min(most.megabytes / 2, max(64, seconds * _MEGABYTES_PER_SECOND))
    )
    check = functools.partial(interrupt_if_expired, clock)
    try:
        if (plan := affordable_tree(settled, most, check)) is None:
            return _sample(network, strategy, settled, options.seed, clock)
        messages = collect(Messages(plan, settled, check), options)
        exact = Valuation(network, strategy, messages.value(), 0.0, beliefs.read(messages), True)
    except Interrupted:  # sampling gives an answer in any time
        return _sample(network, strategy, settled, options.seed, clock)
    if len(plan.nodes) == len(network.names):
        return exact
    sampled = _estimate(settled, options.seed, clock).marginals
    found = replace(exact.beliefs, marginals=sampled | exact.beliefs.marginals)
    return replace(exact, beliefs=found, exact_beliefs=False)


def _sample(
    network: Network, strategy: Strategy, settled: Network, seed: int, clock: Clock
) -> Valuation:
    """Each utility is first averaged exactly, as far as its own ancestors allow."""
    tables = {u: Factor(settled.parents[u], scores) for u, scores in settled.scores.items()}
    if not network.multiplied:
        seconds = 0 if clock.stopped else min(_TIME_SHARE * clock.time_limit, 3) / 3
        averaged = Averager(settled, seconds, lambda: None).averaged(list(tables.values()))
        tables = dict(zip(tables, averaged, strict=True))
    if not network.tilt:  # else the value depends on more than each utility's mean
        parents = [tables[n].scope if n in tables else own for n, own in enumerate(settled.parents)]
        settled = replace(settled, parents=parents, scores={u: t.values for u, t in tables.items()})
    estimate = _estimate(settled, seed, clock)
    known = {u: float(t.values) for u, t in tables.items() if not (t.scope or network.multiplied)}
    found = Beliefs(estimate.marginals, estimate.utilities | known)
    if len(known) == len(tables) and not network.tilt:
        return Valuation(network, strategy, math.fsum(known.values()), 0.0, found, False)
    return Valuation(network, strategy, estimate.value, estimate.standard_error, found, False)


def _estimate(settled: Network, seed: int, clock: Clock) -> sampling.Estimate:
    share = _TIME_SHARE * clock.time_limit
    return sampling.estimate(
        settled,
        {},
        seed=seed,
        draws=share * _DRAWS_PER_SECOND,
        seconds=max(clock.seconds_left, share / 5),
        stopped=lambda: clock.stopped,
    )


def local_or_none(run: Run, valuation: Valuation) -> Guarantee:
    return "none" if run.compiled.omitted or valuation.beliefs.improvable else "local"
