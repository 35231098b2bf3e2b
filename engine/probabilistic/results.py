"""What the draws say."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import ModelError
from engine.lift.solution import Solution
from engine.model.criteria import Criterion
from engine.model.diagram import Diagram
from engine.model.total import has_trade_off, total_of, usual_pair
from engine.probabilistic.figures import Figure, figures, jackknife, percentiles, sums_by_set
from engine.probabilistic.regression import partial_value
from engine.probabilistic.valuers import Valued, mean_total
from engine.wording import quoted_list

_RUIN = 1e12  # risk tolerances of utility; no worse outcome could change a choice more
_TIE = 1e-10  # of the totals' size


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    description: str  # empty if the name says it all
    _solved: Callable[[], Solution | None] = field(repr=False)
    opening: str | None = None  # the option of the first decision, if it always takes the same

    @cached_property
    def solution(self) -> Solution | None:
        """At the parameters' own values; None for the one that is best on average."""
        return self._solved()


class Summary(NamedTuple):
    mean: Figure
    low: Figure  # the 2.5th percentile
    high: Figure  # the 97.5th


class Curves(NamedTuple):
    """By the price of the effect. Each has its standard errors beside it."""

    prices: Floats
    chances: Floats  # [price, strategy], and last that some other strategy is the best
    chance_errors: Floats
    preferred: list[int]  # the strategy with the best mean: the acceptability frontier
    evpi: Floats
    evpi_errors: Floats


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Means, chances and ``evpi`` are over all the draws. The rest is over those that are ``kept``.

    Totals are signed, so that more is better. Criteria are in their own units.
    """

    diagram: Diagram
    strategies: tuple[Candidate, ...]
    exhaustive: bool  # no other strategy is ever the best
    proved_on_average: bool  # no other has a better mean; else ``evpi`` may be too high
    draws: int  # that were done
    wanted: int
    unproved: int  # draws whose optimum is not proved
    seed: int
    parameters: dict[str, Floats]  # in the kept draws
    kept: Valued = field(repr=False)
    sums: Floats = field(repr=False)  # [set, strategy and then the optimum, what ``tally`` gives]
    centres: Floats = field(repr=False)  # a typical total of each of those
    rerun: Callable[[int], Iterator[tuple[Floats, Valued]]] = field(repr=False)  # from a draw on

    @cached_property
    def evpi(self) -> Figure:
        """The mean of each draw's optimum, less the best mean of any one strategy."""

        def gain(means: Floats) -> Floats:
            totals = self._totals(means)
            return np.asarray(totals[-1] - totals[:-1].max())

        value, error = self._of(gain)
        return Figure(max(float(value), 0.0), float(error))

    def evppi(self, *names: str, price: float | None = None) -> Figure:
        """What it is worth to learn these parameters, or groups of them, and choose then."""
        members = dict.fromkeys(each for name in names for each in self._members(name))
        known = np.array([self.parameters[name] for name in members]).reshape(len(members), -1)
        if price is not None:
            return partial_value(known, self._net_benefits(self.kept.criteria, price))
        totals, tolerance = self.kept.totals, self.diagram.risk_tolerance
        gains = totals - mean_total(totals, tolerance).max()
        if tolerance is None:
            return partial_value(known, gains)
        gain = partial_value(known, _to_utility(gains, tolerance).clip(-_RUIN * abs(tolerance)))
        # A fit may overshoot the most that a cautious utility can be.
        value = float(np.fmin(_to_gain(np.array(gain), tolerance), self.evpi))
        return Figure(value, gain.error * (value / gain if gain else 1))

    @property
    def groups(self) -> dict[str, list[str]]:
        """What research could be about: each group of parameters, and each that is in none."""
        found: dict[str, list[str]] = {}
        for name in self.parameters:
            found.setdefault(self.diagram.parameter(name).group or name, []).append(name)
        return found

    def ranked(self, price: float | None = None) -> list[tuple[str, Figure]]:
        """The ``evppi`` of each of ``groups``, the most valuable first."""
        values = [
            (name, self.evppi(*members, price=price)) for name, members in self.groups.items()
        ]
        return sorted(values, key=lambda each: -each[1])

    @cached_property
    def chances(self) -> tuple[Figure, ...]:
        """That each strategy is the best, and last that another is. Tied ones share a draw."""
        return figures(*self._of(lambda means: means[:, 1]))

    @cached_property
    def preferred(self) -> int:
        """The strategy with the best mean."""
        return int(self._totals(self.sums.sum(0) / self.draws)[:-1].argmax())

    def summary(
        self, strategy: int, criterion: str | None = None, against: int | None = None
    ) -> Summary:
        """Of a criterion or of the total; or of its increase over that of another strategy."""
        place = None if criterion is None else self._place(criterion)
        values = self.kept.totals if place is None else self.kept.criteria[:, place]

        def mean(means: Floats) -> Floats:
            own = self._totals(means) if place is None else means[:, 2 + place]
            return np.asarray(own[strategy] - (0 if against is None else own[against]))

        spread = values[strategy] - (0 if against is None else values[against])
        return Summary(Figure(*map(float, self._of(mean))), *percentiles(spread, 2.5, 97.5))

    def curves(
        self, prices: Sequence[float] | None = None, pair: tuple[Criterion, Criterion] | None = None
    ) -> Curves:
        """By expected values, with any other criteria counting for nothing."""
        steps = np.array(self.usual_prices(pair) if prices is None else prices, float)
        count = len(self.kept.best)
        chances, gains, preferred = [], [], []
        for price in steps.tolist():
            totals, optima = (
                self._net_benefits(each, price, pair)
                for each in (self.kept.criteria, self.kept.optima)
            )
            best = np.concatenate([totals, optima]).max(0)
            sums = sums_by_set(np.array([np.vstack([totals, best]), shares_of_best(totals, best)]))
            chances.append(jackknife(lambda means: means[1], sums, count))
            gains.append(jackknife(lambda means: means[0, -1] - means[0, :-1].max(), sums, count))
            preferred.append(int(totals.mean(1).argmax()))
        (chance, chance_error), (gain, gain_error) = (
            np.moveaxis(np.array(each), 1, 0) for each in (chances, gains)
        )
        return Curves(steps, chance, chance_error, preferred, gain.clip(0), gain_error)

    def usual_prices(self, pair: tuple[Criterion, Criterion] | None = None) -> Floats:
        """Round steps from 0 to past the model's own price, and a change of strategy near it."""
        cost, effect = pair or self._pair
        spent, gained = (self._signed(self.kept.criteria, each).mean(1) for each in (cost, effect))
        top = int(np.lexsort((spent, gained))[-1])
        behind = gained < gained[top]
        last = float(
            np.max((spent - spent[top])[behind] / (gained[top] - gained)[behind], initial=0)
        )
        own = (effect.weight or 0) / (cost.weight or 1)
        return round_steps(2 * max(own, min(last, 2.5 * own) if own else last) or 1.0)

    def rows(self) -> Iterator[list[object]]:
        """Headers, then one row for each draw. Draws that were not kept are calculated again."""
        criteria, total = [each.name for each in self.diagram.criteria], total_of(self.diagram)
        columns = [f"{s.name}: {what}" for s in self.strategies for what in (total.name, *criteria)]
        yield ["Draw", *self.parameters, *columns, f"Optimum: {total.name}", "Best strategy"]
        names, number = [*(each.name for each in self.strategies), "Another"], 0
        first = np.array(list(self.parameters.values())), self.kept
        for parameters, valued in chain([first], self.rerun(len(self.kept.best))):
            own = np.concatenate(
                [total.sign * valued.totals[:, None], valued.criteria[:, : len(criteria)]], 1
            )
            table = np.vstack([parameters, own.reshape(len(columns), -1), total.sign * valued.best])
            for row, winner in zip(
                table.T, shares_of_best(valued.totals, valued.best).argmax(0), strict=True
            ):
                if (number := number + 1) > self.draws:
                    return
                yield [number, *row.tolist(), names[winner]]

    @property
    def _pair(self) -> tuple[Criterion, Criterion]:
        if not has_trade_off(self.diagram):
            raise ModelError("A price needs two criteria, and a choice to make.")
        return usual_pair(self.diagram)

    def _net_benefits(
        self, criteria: Floats, price: float, pair: tuple[Criterion, Criterion] | None = None
    ) -> Floats:
        cost, effect = pair or self._pair
        return self._signed(criteria, cost) + price * self._signed(criteria, effect)

    def _signed(self, criteria: Floats, criterion: Criterion) -> Floats:
        return criteria[:, self._place(criterion.name)] * (-1 if criterion.minimise else 1)

    def _place(self, criterion: str) -> int:
        names = [each.name for each in self.diagram.criteria]
        if criterion not in names:
            raise ModelError(f"There is no criterion called “{criterion}”.")
        return names.index(criterion)

    def _members(self, name: str) -> list[str]:
        if members := [name] if name in self.parameters else self.groups.get(name):
            return members
        raise ModelError(
            f"“{name}” has no distribution. These have: {quoted_list(self.parameters, 8)}."
        )

    def _of(self, figure: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        return jackknife(figure, self.sums, self.draws)

    def _totals(self, means: Floats) -> Floats:
        """Of each strategy and then the optimum, from the means of what ``tally`` gives."""
        return self.centres + _to_gain(means[:, 0], self.diagram.risk_tolerance)


def _to_utility(gains: Floats, tolerance: float | None) -> Floats:
    """On a scale whose mean is what a risk attitude goes by."""
    return (
        gains if tolerance is None else -tolerance * np.expm1(np.minimum(-gains / tolerance, 600))
    )


@np.errstate(all="ignore")
def _to_gain(utilities: Floats, tolerance: float | None) -> Floats:
    return utilities if tolerance is None else -tolerance * np.log1p(-utilities / tolerance)


def centres_of(valued: Valued, tolerance: float | None) -> Floats:
    """Each has its own, since a poor strategy's utility could overflow on the scale of the best."""
    return mean_total(np.vstack([valued.totals, valued.best]), tolerance)


def tally(valued: Valued, start: int, centres: Floats, tolerance: float | None) -> Floats:
    """[set, strategy and then the optimum, (utility, share of the draws won, criteria...)]"""
    utilities = _to_utility(np.vstack([valued.totals, valued.best]) - centres[:, None], tolerance)
    criteria = np.pad(sums_by_set(valued.criteria, start), ((0, 0), (0, 1), (0, 0)))
    own = (
        sums_by_set(each, start)[..., None]
        for each in (utilities, shares_of_best(valued.totals, valued.best))
    )
    return np.concatenate([*own, criteria], -1)


def shares_of_best(totals: Floats, best: Floats) -> Floats:
    """[strategy and then any other, draw]"""
    level = totals >= best - _TIE * np.abs(best)
    level = np.vstack([level, ~level.any(0)])
    return np.asarray(level / level.sum(0))


def round_steps(end: float) -> Floats:
    """From 0 to at least this, in about 50 steps of 1, 2 or 5 times a power of ten."""
    scale = 10.0 ** np.floor(np.log10(end / 50))
    step = min(each * scale for each in (1, 2, 5, 10) if end / (each * scale) <= 80)
    return np.asarray(np.arange(np.ceil(end / step - 1e-9) + 1) * step)
