"""Exact elimination in a given order, where a decision sees whatever its table still names.

If a sender's reading goes first, no later step learns more of it than the signal could carry. The
tables then range over *events*, "the reading is in this set", and the sender's step splits the
reading's states into one event for each option, which pays that option's cost. This is choosing
a prescription in Nayyar, Mahajan and Teneketzis, "Decentralized Stochastic Control with Partial
History Sharing: A Common Information Approach" (2013).
"""

import math
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.bounds.frontier_order import TooWide
from engine.bounds.frontiers import DECAY
from engine.bounds.swellings import PLANE, Step, swell
from engine.bounds.tables import BLOCK, Algebra, Scope, union, without
from engine.factors import Factor

_DRIFT = 2.0**8  # how far a table's largest weight may be from 1


@dataclass(eq=False)
class _Table:
    """A factor, and the steps that are still to be applied to it."""

    factor: Factor[int]
    scope: set[int]  # after those steps
    fall: float  # bounds the size of the logarithm of any weight but 0, at any of them
    steps: list[Step] = field(default_factory=list)
    peak: int = 0  # entries of the largest table on the way


class OrderedElimination:
    """With gains, all that a decision affects must go before it, so that it cannot move weights."""

    def __init__(
        self, order: Scope, decisions: Iterable[int], sign: float, algebra: Algebra, room: int
    ) -> None:
        """With a negative ``sign``, decisions seek the least weight."""
        self._order, self._sign, self._room = order, sign, room
        self._algebra = Algebra(algebra.sizes, algebra.check)
        self._place = {variable: place for place, variable in enumerate(order)}
        self._choices: dict[int, Scope] = {d: (d,) for d in decisions}  # with any event
        self._buckets: dict[int, list[_Table]] = defaultdict(list)
        self._log_scale = 0.0
        self._planes = 1

    def run(
        self,
        factors: Iterable[Factor[int]],
        gains: Sequence[Factor[int]] = (),
        private: Mapping[int, int] | None = None,
    ) -> Generator[None, None, tuple[float, float]]:
        """The sum of all terms, and the logarithm of its unit. Raises TooWide.

        ``private`` gives the reading that may go before each sender.
        """
        self._planes = 2 if gains else 1
        for scope, values in [*factors, *self._memberships(private or {})]:
            planes = np.stack([values, 0 * values][: self._planes])
            self._file(self._held(Factor((PLANE, *scope), planes)))
        for scope, values in gains:
            self._file(self._held(Factor((PLANE, *scope), np.stack([1 + 0 * values, values]))))
        for place, variable in enumerate(self._order):
            if place in self._buckets:
                self._eliminate(variable, self._buckets.pop(place))
                yield
        ends = [self._written(table).factor.values for table in self._buckets[len(self._order)]]
        if not all(end[0] for end in ends):
            return 0.0, 0.0
        worth = math.fsum(end[1] / end[0] for end in ends) if gains else 1.0
        return worth, math.fsum([self._log_scale, *(math.log(end[0]) for end in ends)])

    def _memberships(self, private: Mapping[int, int]) -> list[Factor[int]]:
        sizes, factors = list(self._algebra.sizes), []
        for sender, reading in private.items():
            if self._place[reading] < self._place[sender]:
                event, states = len(sizes), sizes[reading]
                sizes.append(2**states)
                self._place[event], self._choices[sender] = self._place[sender], (sender, event)
                bits = np.arange(2**states)[:, None] >> np.arange(states) & 1
                factors.append(Factor((event, reading), bits.astype(float)))
        self._algebra.sizes = sizes
        return factors

    def _file(self, table: _Table) -> None:
        place = min(map(self._place.__getitem__, table.scope), default=len(self._order))
        self._buckets[place].append(table)

    def _eliminate(self, variable: int, bucket: list[_Table]) -> None:
        size = self._algebra.size
        *others, main = sorted(bucket, key=lambda table: size(table.scope))
        others = [self._written(table) for table in others]
        gone = self._choices.get(variable, (variable,))
        scope = main.scope.union(*(table.scope for table in others)).difference(gone)
        fall = sum(table.fall for table in others) + math.log(size(gone))
        swells_again = size(scope) > size(main.scope) < main.peak
        if swells_again or main.fall + fall > DECAY or main.peak <= BLOCK:
            main = self._written(main)
        main.scope, main.fall, main.peak = scope, main.fall + fall, max(main.peak, size(scope))
        if main.fall > 2 * DECAY:  # weights could underflow
            raise TooWide
        given = self._product([table.factor for table in others])
        main.steps.append(Step(gone, self._sign if variable in self._choices else 0.0, given))
        self._file(main)

    def _product(self, factors: list[Factor[int]]) -> Factor[int]:
        if len(factors) == 1:
            return factors[0]
        scope = (PLANE, *without(union(factors), [PLANE]))
        entries = self._planes * self._algebra.size(scope[1:])
        if 3 * entries > self._room:
            raise TooWide
        values = np.eye(self._planes, 1).reshape(-1, *[1] * len(scope[1:]))
        for factor in factors:
            self._algebra.check()
            other, before = factor.over(scope), values
            values = before * other[:1]
            values[1:] += before[:1] * other[1:]
        self._room += sum(factor.values.size for factor in factors) - entries
        return Factor(scope, values)

    def _written(self, table: _Table) -> _Table:
        if not table.steps:
            return table
        result = swell(table.factor, table.steps, self._algebra, self._room)
        self._room += table.factor.values.size + sum(s.given.values.size for s in table.steps)
        table.factor, table.steps = result, []
        return self._held(result)

    def _held(self, factor: Factor[int]) -> _Table:
        values = factor.values
        top, low = float(values[0].max()), float(values[0].min())
        if not low:
            low = float(values[0].min(initial=top, where=values[0] > 0))
        if top and not 1 / _DRIFT <= top <= _DRIFT:
            values /= top
            self._log_scale, top, low = self._log_scale + math.log(top), 1.0, low / top
        self._room -= values.size
        return _Table(factor, set(factor.scope[1:]), math.log(max(top, 1 / (low or 1))))
