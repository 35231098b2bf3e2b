"""Valuing some strategies in a run of draws, beside the best one for each draw."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.deadline import Deadline
from engine.errors import TooLarge
from engine.lift.solution import Solution
from engine.lowering import unrolled_and_lowered
from engine.lowering.draws.batching import Batched
from engine.lowering.draws.faults import blamed, check_draw
from engine.lowering.draws.sampling import Sampler
from engine.model.diagram import Diagram
from engine.model.formulas import set_parameters
from engine.model.policy import Policies
from engine.model.problem import Unsolvable
from engine.options import Options
from engine.pipeline import Solver
from engine.probabilistic.following import Follower
from engine.probabilistic.optimising import Optimiser
from engine.probabilistic.repertoire import Repertoire
from engine.solvers.monitor import Monitor

_IN_CACHE, _IN_MEMORY = 2**18, 2**24  # numbers in one table of a batch, and in all of it
_MOST_AT_ONCE, _BATCH_WORK = 2**14, 3e8  # draws; entries
_FEWEST_AT_ONCE = 16  # with fewer, the innermost loops are too short to be quick
_SOLVED_ENTRIES = 2**21  # of a batch that goes to the solver
_SECONDS_TO_REPLAN = 0.25


class Valued(NamedTuple):
    """The last axis of each is the draw."""

    totals: Floats  # [strategy]
    criteria: Floats  # [strategy, criterion]
    best: Floats  # the total of the draw's own optimum
    # [price, criterion]: of that optimum, then of those at other prices; none if all were listed.
    optima: Floats
    unproved: int = 0


def concatenated(batches: Sequence[tuple[Floats, Valued]]) -> tuple[Floats, Valued]:
    """Batches of [parameter, draw] and their values, as one."""
    parts = zip(*((parameters, *valued[:-1]) for parameters, valued in batches), strict=True)
    parameters, totals, criteria, best, optima = (np.concatenate(part, -1) for part in parts)
    unproved = sum(valued.unproved for _, valued in batches)
    return parameters, Valued(totals, criteria, best, optima, unproved)


class Looping:
    """Solves each draw as an ordinary diagram, which works for any model."""

    def __init__(
        self, diagram: Diagram, sampler: Sampler, options: Options, monitor: Monitor
    ) -> None:
        self.exhaustive = False  # every strategy has been added, and no draw can bring another
        self._diagram, self._sampler = diagram, sampler
        self._options, self._monitor = options, monitor
        self._strategies: list[tuple[Solver, Policies]] = []
        self._solver = Solver()

    @property
    def at_once(self) -> int:
        """So few that the time limit is kept, however slow a solve is."""
        return 1

    def reaches_all(self, parameters: Floats) -> bool:
        """Whether one draw is known to reach every case that any other does."""
        return False

    def add(self, policies: Policies) -> None:
        self._strategies.append((Solver(), policies))

    def newest(self, parameters: Floats) -> Floats:
        """By draw, the total of the strategy that was added last."""
        solver, policies = self._strategies[-1]
        diagrams = map(self._at, parameters.T)
        return np.array([self._solved(solver, d, keep=policies).value for d in diagrams])

    def solve(self, parameters: Floats) -> Solution:
        return self._optimum(self._at(parameters))

    def _optimum(self, diagram: Diagram) -> Solution:
        """Planning over beliefs would take all the time that it is given, so it goes on briefly."""
        start = next((p for _, p in self._strategies if any(e.graph for e in p.values())), None)
        brief = {"start": start, "time_limit": _SECONDS_TO_REPLAN} if start else {}
        return self._solved(self._solver, diagram, **brief)

    def value(self, scores: Floats, parameters: Floats) -> Valued:
        rows, unproved = [], 0
        for draw in range(parameters.shape[1]):
            diagram = self._at(parameters[:, draw])
            try:
                found = [self._solved(s, diagram, keep=each) for s, each in self._strategies]
                found.append(self._optimum(diagram))
            except Unsolvable as error:
                values = dict(zip(self._sampler.names, parameters[:, draw].tolist(), strict=True))
                raise blamed(
                    self._diagram, self._sampler, scores[:, draw], values, error.problems[0]
                ) from None
            unproved += any(each.guarantee != "optimal" for each in found)
            rows.append([[s.value, *(s.criteria.values() or [s.expected_utility])] for s in found])
        table, count = np.moveaxis(np.array(rows), 0, -1), len(self._strategies)
        return Valued(
            table[:count, 0], table[:count, 1:], table[:, 0].max(0), table[count:, 1:], unproved
        )

    def _at(self, parameters: Floats) -> Diagram:
        return set_parameters(
            self._diagram, dict(zip(self._sampler.names, parameters.tolist(), strict=True))
        )

    def _solved(self, solver: Solver, diagram: Diagram, **held: Any) -> Solution:
        quiet = Monitor(beliefs=False, until=Deadline(stop=self._monitor))
        found = solver.solve(diagram, monitor=quiet, **asdict(self._options) | held)
        self._monitor.raise_if_stopped()
        return found


class Batching(Looping):
    """Gives the tables an axis of draws. ``add`` raises ``TooLarge`` if the diagram is too wide."""

    def __init__(
        self,
        diagram: Diagram,
        sampler: Sampler,
        options: Options,
        monitor: Monitor,
        batched: Batched,
    ) -> None:
        super().__init__(diagram, sampler, options, monitor)
        self.other_prices: list[Floats] = []  # at which each draw is also optimised
        self._batched, self._repertoire = batched, Repertoire(batched)
        self._optimiser = Optimiser(self._repertoire, options, monitor)
        self._followers: list[Follower] = []

    @property
    def at_once(self) -> int:
        widest = max(each.widest for each in self._followers)
        work = sum(each.work for each in self._followers) + 1
        most = min(
            _MOST_AT_ONCE,
            max(_IN_CACHE // widest, _BATCH_WORK // work // 8, _FEWEST_AT_ONCE),
            _IN_MEMORY // max(widest, self._batched.numbers),
        )
        if tried := self._repertoire.every_strategy if not self.exhaustive else []:
            most = min(most, max(1024, _BATCH_WORK // (len(tried) * tried[0].work + 1)))
        elif not self.exhaustive:
            most = min(
                most, _SOLVED_ENTRIES // self._entries if self._repertoire.is_soluble else 16
            )
        return max(1, int(most))

    @property
    def _entries(self) -> int:
        network = self._batched.network
        return sum(each.places.size for each in self._batched.cells.values()) + sum(
            math.prod(network.shape((*parents, node)))
            for node, parents in self._repertoire.needs.requisite.items()
        )

    def reaches_all(self, parameters: Floats) -> bool:
        return not self._batched.has_gaps(parameters)

    def add(self, policies: Policies) -> None:
        self._followers.append(self._repertoire.following(policies))

    def newest(self, parameters: Floats) -> Floats:
        batch = self._batched.batch(parameters)[0]
        return self._followers[-1].outcomes(batch, self._batched.prices(batch))[0]

    def add_best_on_average(self, parameters: Floats) -> tuple[bool, bool]:
        """Whether it is better on these draws than all so far, and so added; and whether proved."""
        batch, optimiser = self._batched.batch(parameters)[0], self._optimiser
        prices = self._batched.prices(batch)
        if self.exhaustive and not optimiser.can_learn(batch, prices):
            return False, True
        count = max(64, _SOLVED_ENTRIES // self._entries)
        batch, prices = self._batched.batch(parameters[:, :count])[0], prices[:, :count]
        with suppress(TooLarge):
            strategy, proved = optimiser.on_average(batch, prices)
            followers = [*self._followers, self._repertoire.follower(strategy)]
            totals = np.array([each.outcomes(batch, prices)[0] for each in followers])
            means = mean_total(totals, self._diagram.risk_tolerance)
            if better := bool(means[-1] > means[:-1].max() + 1e-9 * np.abs(totals).mean()):
                self._followers = followers
            return better, proved
        return False, False

    def value(self, scores: Floats, parameters: Floats) -> Valued:
        batch, faulty = self._batched.batch(parameters)
        for draw in np.flatnonzero(faulty)[:1]:
            check_draw(
                self._diagram,
                self._sampler,
                scores[:, draw],
                parameters[:, draw],
                unrolled_and_lowered,
            )
            raise NeedsLooping  # the number at fault stands where the model cannot get to
        prices, found = self._batched.prices(batch), []
        for follower in self._followers:
            found.append(follower.outcomes(batch, prices, self._monitor))
        totals, criteria = (np.array(each) for each in zip(*found, strict=True))
        if self.exhaustive:
            return Valued(totals, criteria, totals.max(0), criteria[:0])
        every_price = (prices, *self.other_prices * self._repertoire.is_soluble)
        best, optima, unproved = zip(
            *(self._optimiser.optima(batch, each) for each in every_price), strict=True
        )
        top = np.maximum(best[0], totals.max(0))
        return Valued(totals, criteria, top, np.array(optima), max(unproved))


class NeedsLooping(Exception):
    """The batched tables cannot serve this model after all."""


def mean_total(totals: Floats, tolerance: float | None) -> Floats:
    """Over the last axis. Under a risk attitude it is the certain equivalent of them all."""
    if tolerance is None:
        return np.asarray(totals.mean(-1))
    exponents = -totals / tolerance
    peak = exponents.max(-1, keepdims=True)
    return np.asarray(-tolerance * (peak[..., 0] + np.log1p(np.expm1(exponents - peak).mean(-1))))
