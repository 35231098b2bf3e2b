"""What a strategy is worth: exactly where that is feasible, else from fresh samples."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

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
_TRIAL = 0.25  # of that, for one of several finalists
_FOR_MEANS = 0.25  # of that, for each utility's mean beside a tilted value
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


Answer = tuple[Valuation, Guarantee, float | None]  # the last is the upper bound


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
    finalists = [best, *(rival for rival in run.finalists if (rival != best).any())]
    valuation = None
    if len(finalists) > 1 and not clock.stopped:
        strategies = map(run.messages.strategy, finalists)
        trials = [value_strategy(network, each, options, clock, _TRIAL) for each in strategies]
        best, valuation = max(zip(finalists, trials, strict=True), key=lambda pair: pair[1].value)
        # Picking the higher of two estimates flatters it, so it is estimated afresh.
        options = replace(options, seed=options.seed + 1)
    local = appraised(run, best) if network.decisions else None
    if valuation is None or valuation.standard_error:  # last, since it can be cut short
        valuation = value_strategy(network, run.messages.strategy(best), options, clock)
    if local is None:
        return valuation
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
    network: Network, strategy: Strategy, options: Options, clock: Clock, effort: float = 1.0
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
            return _sample(network, strategy, settled, options.seed, clock, effort)
        messages = collect(Messages(plan, settled, check), options)
        exact = Valuation(network, strategy, messages.value(), 0.0, beliefs.read(messages), True)
    except Interrupted:  # sampling gives an answer in any time
        return _sample(network, strategy, settled, options.seed, clock, effort)
    if len(plan.nodes) == len(network.names):
        return exact
    sampled = _estimate(settled, options.seed, clock, effort).marginals
    found = replace(exact.beliefs, marginals=sampled | exact.beliefs.marginals)
    return replace(exact, beliefs=found, exact_beliefs=False)


def _sample(
    network: Network,
    strategy: Strategy,
    settled: Network,
    seed: int,
    clock: Clock,
    effort: float = 1.0,
) -> Valuation:
    if not network.tilt:
        value, error, found = _means(settled, seed, clock, effort)
        return Valuation(network, strategy, value, error, found, False)
    # The value depends on more than the means, so it has samples of its own.
    amounts = {
        u: np.exp(each) if network.multiplied else each for u, each in settled.scores.items()
    }
    added = replace(settled, scores=amounts, tilt=0.0, multiplied=False)
    means = _means(added, seed, clock, _FOR_MEANS * effort)[2].utilities
    estimate = _estimate(settled, seed, clock, effort)
    found = Beliefs(estimate.marginals, means)
    return Valuation(network, strategy, estimate.value, estimate.standard_error, found, False)


def _means(
    settled: Network, seed: int, clock: Clock, effort: float
) -> tuple[float, float, Beliefs]:
    """The total and its error. Each utility is first averaged as far as its ancestors allow."""
    seconds = min(effort * min(_TIME_SHARE * clock.time_limit, 3), clock.seconds_left) / 3
    given = [Factor(settled.parents[u], scores) for u, scores in settled.scores.items()]
    averaged = Averager(settled, seconds, lambda: None).averaged(given)
    tables = dict(zip(settled.scores, averaged, strict=True))
    parents = [tables[n].scope if n in tables else own for n, own in enumerate(settled.parents)]
    smoother = replace(settled, parents=parents, scores={u: t.values for u, t in tables.items()})
    estimate = _estimate(smoother, seed, clock, effort)
    known = {u: float(table.values) for u, table in tables.items() if not table.scope}
    found = Beliefs(estimate.marginals, estimate.utilities | known)
    if len(known) == len(tables):
        return math.fsum(known.values()), 0.0, found
    return estimate.value, estimate.standard_error, found


def _estimate(settled: Network, seed: int, clock: Clock, effort: float) -> sampling.Estimate:
    share = effort * _TIME_SHARE * clock.time_limit
    return sampling.estimate(
        settled,
        {},
        seed=seed,
        draws=share * _DRAWS_PER_SECOND,
        seconds=max(effort * clock.seconds_left, share / 10),
        stopped=lambda: clock.stopped,
    )


def local_or_none(run: Run, valuation: Valuation) -> Guarantee:
    return "none" if run.compiled.omitted or valuation.beliefs.improvable else "local"
