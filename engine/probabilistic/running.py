"""Running the draws, batch by batch."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import asdict
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from engine.analysis.few_strategies import every_strategy
from engine.analysis.frontier import frontier
from engine.analysis.risk import sole_option
from engine.analysis.rivals import first_choice
from engine.analysis.strategy_names import option_names, strategy_names
from engine.arrays import Floats
from engine.deadline import Deadline, Stop
from engine.errors import Cancelled, EngineError, ModelError, TooLarge
from engine.lift.solution import Solution
from engine.limits import MAX_DRAWS
from engine.lowering import unrolled_and_lowered
from engine.lowering.draws.batching import batched
from engine.lowering.draws.faults import check_ranges
from engine.lowering.draws.sampling import Sampler
from engine.model.diagram import Diagram
from engine.model.formulas import recalculate, set_parameters
from engine.model.node import Kind
from engine.model.policy import Policy
from engine.model.total import has_trade_off, usual_pair
from engine.options import Options
from engine.pipeline import Solver, evaluate
from engine.probabilistic.results import Candidate, Uncertainty, centres_of, shares_of_best, tally
from engine.probabilistic.valuers import Batching, Looping, NeedsLooping, Valued, concatenated
from engine.solvers.monitor import Monitor

_MOST_KEPT, _KEPT_NUMBERS = 2**17, 2**24
_MOST_STRATEGIES = 12  # that are followed, where there are too many to list
_MOST_OPTIONS = 100
_PILOT, _AVERAGED = 256, 2**14  # draws that choose those, and the best one on average
_LOOPED_PILOT = 8
_SOLVE_SECONDS = 2.0  # for any one search
_BETWEEN_RESULTS = 0.15  # seconds
_ON_AVERAGE = Candidate(
    "Best on average", "It allows for the parameters being uncertain.", lambda: None
)


def uncertainty(
    diagram: Diagram,
    draws: int = 10_000,
    seed: int = 0,
    *,
    monitor: Monitor | None = None,
    on_result: Callable[[Uncertainty], None] | None = None,
    time_limit: float = math.inf,
    **options: Any,
) -> Uncertainty:
    """Choose the whole strategy afresh for each draw of the parameters that have distributions.

    ``on_result`` gets the results so far, now and then. Stop and the time limit keep what is done.
    """
    if not isinstance(draws, Integral) or draws < 1:
        raise ModelError(f"The number of draws must be a whole number from 1 up, not {draws}.")
    if draws > MAX_DRAWS:
        raise TooLarge(f"There can be at most {MAX_DRAWS:,} draws.")
    monitor = monitor or Monitor()
    deadline = Deadline(Options(time_limit=time_limit).time_limit, monitor)
    settings = Options(seed=seed, time_limit=min(time_limit, _SOLVE_SECONDS), **options)
    run = _Run(recalculate(diagram), int(draws), settings, deadline)
    with suppress(NeedsLooping):
        return run.results(run.valuer(), on_result)
    return run.results(run.looping(), on_result)


class _Run:
    def __init__(self, diagram: Diagram, draws: int, options: Options, deadline: Deadline) -> None:
        self._diagram, self._draws = diagram, draws
        self._options, self._deadline = options, deadline
        self._listening = Deadline(stop=deadline.stop)
        self._monitor = Monitor(beliefs=False, until=self._listening)
        self._sampler, self._solver = Sampler(diagram), Solver()
        if not self._sampler.names:
            raise ModelError("No parameter has a distribution. Give one to each that is uncertain.")

    def looping(self) -> Looping:
        return Looping(self._diagram, self._sampler, self._options, self._monitor)

    def valuer(self) -> Looping:
        diagram, sampler = self._diagram, self._sampler
        tables = batched(diagram, sampler, unrolled_and_lowered)
        if tables is None:
            unrolled_and_lowered(diagram)  # its own problems come first
        check_ranges(diagram, sampler, tables, unrolled_and_lowered)
        if tables is None:
            return self.looping()
        return Batching(diagram, sampler, self._options, self._monitor, tables)

    def results(
        self, valuer: Looping, on_result: Callable[[Uncertainty], None] | None
    ) -> Uncertainty:
        try:
            strategies, proved = self._strategies(valuer)
        except TooLarge:
            if not isinstance(valuer, Batching):
                raise
            raise NeedsLooping from None
        diagram, deadline, names = self._diagram, self._deadline, self._sampler.names
        columns = len(names) + (len(strategies) + 5) * (1 + len(diagram.criteria))
        room, due = min(_MOST_KEPT, _KEPT_NUMBERS // columns), _BETWEEN_RESULTS
        kept: list[tuple[Floats, Valued]] = []
        sums, centres, done, unproved = np.zeros(1), np.zeros(1), 0, 0

        def so_far() -> Uncertainty:
            if len(kept) > 1:
                kept[:] = [concatenated(kept)]
            parameters, valued = kept[0]
            return Uncertainty(
                diagram,
                strategies,
                valuer.exhaustive,
                proved,
                done,
                self._draws,
                unproved,
                self._options.seed,
                dict(zip(names, parameters, strict=True)),
                valued,
                sums,
                centres,
                partial(self._again, valuer, done),
            )

        with suppress(Cancelled):
            for parameters, valued in self._batches(valuer, 0, self._draws):
                centres = centres if done else centres_of(valued, diagram.risk_tolerance)
                sums = sums + tally(valued, done, centres, diagram.risk_tolerance)
                kept += [(parameters, valued)] * (done < room)
                done, unproved = done + len(valued.best), unproved + valued.unproved
                if deadline.expired:
                    break
                if on_result and done < self._draws and deadline.seconds >= due:
                    on_result(so_far())
                    due = deadline.seconds + _BETWEEN_RESULTS
        if not done:
            raise Cancelled
        return so_far()

    def _batches(self, valuer: Looping, start: int, stop: int) -> Iterator[tuple[Floats, Valued]]:
        size = valuer.at_once
        for first in range(start, stop, size):
            scores = self._sampler.scores(first, min(size, stop - first), self._options.seed)
            parameters = self._sampler.values(scores)
            yield parameters, valuer.value(scores, parameters)

    def _again(self, valuer: Looping, stop: int, start: int) -> Iterator[tuple[Floats, Valued]]:
        self._listening.stop = Stop()  # what ended the analysis does not end its export
        return self._batches(valuer, start, stop)

    def _strategies(self, valuer: Looping) -> tuple[tuple[Candidate, ...], bool]:
        """Those to follow through every draw, and whether none other has a better mean."""
        diagram, sampler = self._diagram, self._sampler
        free = [diagram[name] for name in diagram.decisions if diagram[name].has_choice]
        is_blind = len(free) < 2 and not any(n.repeats or diagram.known_at(n.name) for n in free)
        if is_blind and (options := self._options_alone(valuer)):
            return options, True
        typical = self._typical()
        # A list that is made where some case cannot arise lacks the strategies for that case.
        complete = valuer.reaches_all(np.array(list(typical.values())))
        found = self._listed(set_parameters(diagram, typical))
        listed, found = bool(found), found or [self._solve(diagram)]
        valuer.exhaustive = listed and complete
        for solution in found:
            valuer.add(solution.policies)
        if not (valuer.exhaustive or (listed and is_blind)):
            found += self._rivals(valuer, found, listed)
        names = zip(strategy_names(diagram, found), found, strict=True)
        strategies = tuple(
            Candidate(*name, partial(copy, each), _opening(diagram, each)) for name, each in names
        )
        if is_blind:
            return strategies, listed or not free
        if not isinstance(valuer, Batching) or any(node.repeats for node in free):
            return strategies, False
        scores = sampler.scores(0, min(self._draws, _AVERAGED), self._options.seed)
        added, proved = valuer.add_best_on_average(sampler.values(scores))
        return (*strategies, *[_ON_AVERAGE] * added), proved

    def _options_alone(self, valuer: Looping) -> tuple[Candidate, ...]:
        """The commonest case, one decision taken blind, needs no solve to list its strategies."""
        diagram, decisions = self._diagram, self._diagram.of_kind(Kind.DECISION)
        if len(decisions) != 1 or not (node := decisions[0]).is_free or node.has_conditions:
            return ()
        if not 1 < len(node.states) <= _MOST_OPTIONS or not (names := option_names(diagram, node)):
            return ()
        found, valuer.exhaustive = [], isinstance(valuer, Batching)
        for option, name in enumerate(names):
            policies = {node.name: Policy(node.name, node.states, (), np.array(option))}
            valuer.add(policies)
            found.append(
                Candidate(name, "", partial(evaluate, diagram, policies), node.states[option])
            )
        return tuple(found)

    def _typical(self) -> dict[str, float]:
        """A value of 0 or 1 gives way to the median, since draws reach cases that it does not."""
        sampler = self._sampler
        medians = sampler.values(np.zeros((sampler.dimensions, 1)))[:, 0].tolist()
        own = (self._diagram.parameter(name).value for name in sampler.names)
        return {
            name: median if value in (0, 1) else value
            for name, value, median in zip(sampler.names, own, medians, strict=True)
        }

    def _listed(self, typical: Diagram) -> list[Solution]:
        base = self._solve(typical)
        return every_strategy(
            typical, base, lambda keep: self._solve(typical, keep=keep) if keep else base
        )

    def _rivals(self, valuer: Looping, known: list[Solution], listed: bool) -> list[Solution]:
        """The frontier's strategies, then the optima of draws in which none so far is the best."""
        diagram, found, price = self._diagram, list[Solution](), 1.0
        base = known[0]
        if has_trade_off(diagram) and not listed:
            with suppress(EngineError):
                line = frontier(
                    diagram, base, monitor=self._monitor, **asdict(self._options)
                ).strategies
                others = [each for each in line if each.criteria != base.criteria]
                found += [
                    each.solution for each in others[:: 1 + len(others) * 2 // _MOST_STRATEGIES]
                ]
                price = line[-1].start or price
            for solution in found:
                valuer.add(solution.policies)
        count = min(_PILOT, valuer.at_once) if isinstance(valuer, Batching) else _LOOPED_PILOT
        stage, pilot = self._deadline.share(0.3), []
        for batch in self._batches(valuer, 0, min(count, self._draws)):
            pilot.append(batch)
            if stage.expired:
                break
        parameters, valued = concatenated(pilot)
        unmet = shares_of_best(valued.totals, valued.best)[-1] > 0
        while unmet.any() and len(found) + 1 < _MOST_STRATEGIES and not stage.expired:
            draw = int(unmet.argmax())
            found.append(self._solve(diagram, keep=valuer.solve(parameters[:, draw]).policies))
            valuer.add(found[-1].policies)
            unmet &= shares_of_best(valuer.newest(parameters)[None], valued.best)[-1] > 0
            unmet[draw] = False
        if isinstance(valuer, Batching) and has_trade_off(diagram):
            valuer.other_prices = self._other_prices(price)
        return found

    def _other_prices(self, otherwise: float) -> list[Floats]:
        """Optima at these keep the curves near the truth between them."""
        cost, effect = usual_pair(self._diagram)
        own = (effect.weight or 0) / (cost.weight or 1) or otherwise
        return [
            np.array(
                [
                    [{cost: 1.0, effect: share * own}.get(c, 0.0) * (-1 if c.minimise else 1)]
                    for c in self._diagram.criteria
                ]
            )
            for share in (0.25, 0.5, 1.0, 2.0)
            if share != 1 or effect.weight is None
        ]

    def _solve(self, diagram: Diagram, **held: Any) -> Solution:
        found = self._solver.solve(diagram, monitor=self._monitor, **held, **asdict(self._options))
        self._monitor.raise_if_stopped()
        return found


def _opening(diagram: Diagram, solution: Solution) -> str | None:
    decision = first_choice(diagram)
    return decision and sole_option(diagram, solution, decision)
