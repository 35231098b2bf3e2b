"""Calculating something at many points, over the scores that no scenario node chooses."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.continuous import points
from engine.continuous.estimates import REPLICATES
from engine.continuous.grids import CELLS
from engine.continuous.points import Points
from engine.continuous.turning import best_turn, trial_points
from engine.continuous.world import Noise, World, noises_of
from engine.expressions.sums import Sum, Table, sizes_of
from engine.factors import Factor
from engine.limits import MAX_TABLE_ENTRIES
from engine.model.diagram import Diagram
from engine.model.node import Node

POINT = "\0point"  # the axis of the integral
_AT_ONCE = 2**17  # entries, so that a calculation stays in the processor's cache
# Points at a fineness of 1, by how many grids and scenario nodes the table is over.
_LATTICE, _JOINED, _SCATTERED = (2048, 1024, 64, 16), (512, 16, 16, 16), (4096, 512, 64, 32)
_ROWS_AND_POINTS = 2**18  # at a fineness of 1
_AGREEMENT = 1e-10  # relative
_SCORE_WORK = 30  # entries that take as long as a score and its quantile


@dataclass(frozen=True, eq=False)
class Setting:
    """What all the tables of one discretisation share."""

    diagram: Diagram
    fineness: float
    levels: Mapping[str, Floats]
    scores: Mapping[Noise, Table]  # of the scenario nodes
    random: np.random.Generator
    check: Callable[[], None]  # may raise, to stop

    def world(
        self, sources: Sequence[str], steps: Sequence[Node], own: Mapping[Noise, Table]
    ) -> World:
        """With an axis for each of ``sources``, and the ``steps`` from there calculated."""
        diagram = self.diagram
        world = World(diagram, {**self.scores, **own})
        for name in sources:
            if diagram[name].states:
                world.states[name] = Factor((name,), np.arange(len(diagram[name].outcomes)))
            else:  # n/a is worth 0
                numbers = np.append(self.levels[name], [0.0] * bool(diagram[name].when))
                world.numbers[name] = [Factor((name,), numbers)]
        for node in steps:
            if node.states:
                world.states[node.name] = world.drawn(node)
            else:
                world.numbers[node.name] = world.number(node)
        return world

    def own_noises(self, node: Node) -> list[Noise]:
        noises = [Noise(node.name)] if node.states else noises_of(node)
        return [noise for noise in noises if noise not in self.scores]


class Integral:
    """Making one costs little, and tells the ``work`` before any of it is done.

    ``calculate`` gives what is to be integrated. The points of a single score may be ``joined``.
    """

    def __init__(
        self,
        setting: Setting,
        sources: Sequence[str],
        steps: Sequence[Node],
        noises: Sequence[Noise],
        calculate: Callable[[World], list[Sum]],
        joined: bool = False,
    ) -> None:
        self._setting, self._sources = setting, sources
        self._steps, self._calculate = steps, calculate
        # The scores that pick states come last, where points do not stretch them.
        self.noises = sorted(noises, key=lambda noise: bool(setting.diagram[noise.node].states))
        self.joined = joined and len(noises) == 1
        world = self._world(np.zeros((len(noises), 1)))
        self.outline = calculate(world)
        self._widest = max(world.widest, 1)
        smooth = {*setting.levels, *(table.scope[0] for table in setting.scores.values())}
        varied = [sizes_of([t]) for terms in self.outline for t in terms if POINT in t.scope] or [
            {}
        ]
        axes = min(3, max(len(smooth & sizes.keys()) for sizes in varied))
        rows = max(math.prod(n for name, n in s.items() if name not in smooth) for s in varied)
        usual = (_JOINED if self.joined else _LATTICE if len(noises) == 1 else _SCATTERED)[axes]
        most = max(16, 2 ** int(math.log2(max(_ROWS_AND_POINTS // rows // CELLS**axes, 1))))
        self.count = max(24, round(min(usual, most) * setting.fineness)) if noises else 1
        self.is_replicated = len(noises) > 1 and not axes
        self.work = (world.work + _SCORE_WORK * len(noises)) * self.count
        self.is_exact = False  # the means have been taken, and more points would not move them

    def at(self, scores: Floats) -> list[Sum]:
        return self._calculate(self._world(scores))

    def outlined_means(self) -> list[Sum]:
        """Tables shaped like the means, with any numbers."""
        return [[term.at({POINT: 0}) for term in terms] for terms in self.outline]

    def means(self, replicated: bool = False) -> list[list[Sum]]:
        """From all the points together, or from each independent set of them."""
        sets = REPLICATES if replicated and self.is_replicated else 1
        return [self._means(self.count // sets) for _ in range(sets)]

    def pieces(self, count: int) -> Iterator[tuple[list[Sum], Points]]:
        """What is calculated, for a few points at a time."""
        rule, overlap = self._points(count), self.joined
        at_once = _AT_ONCE * min(1 + len(self._steps) // 4, 16)  # each step has its overhead
        size = max(at_once // self._widest, min(16, MAX_TABLE_ENTRIES // 4 // self._widest), 1)
        for start in range(0, len(rule.weights) - overlap, size):
            self._setting.check()
            piece = slice(start, start + size + overlap)
            own = Points(*(each if each is None else each[..., piece] for each in rule))  # type: ignore[arg-type]
            yield self.at(own.scores), own

    def _points(self, count: int) -> Points:
        setting, dimensions = self._setting, len(self.noises)
        plain = sum(bool(setting.diagram[noise.node].states) for noise in self.noises)
        if dimensions > 1:
            # The first grid is the smallest, and what it finds serves for the rest.
            if (key := ("turn", *self.noises)) not in setting.diagram.memo:
                quick = self._widest * trial_points(dimensions) <= MAX_TABLE_ENTRIES
                setting.diagram.memo[key] = (
                    best_turn(self._rows, dimensions, plain) if quick else None
                )
            return points.scattered(
                dimensions, count, setting.random, plain, setting.diagram.memo[key]
            )
        if self.noises:
            return points.lattice(count, self.joined)
        return Points(np.zeros((0, 1)), np.ones(1))

    def _rows(self, scores: Floats) -> Floats:
        """[row, point]: a few rows of each table."""
        tables = [term for terms in self.at(scores) for term in terms if POINT in term.scope]
        rows = [t.over((*without_points(t), POINT)).reshape(-1, scores.shape[1]) for t in tables]
        return np.concatenate([each[:: max(1, len(each) // 32) | 1] for each in rows])

    def _means(self, count: int) -> list[Sum]:
        sums = [[_RunningMean() for _ in terms] for terms in self.outline]
        for found, rule in self.pieces(count):
            for own, terms in zip(sums, found, strict=True):
                for mean, term in zip(own, terms, strict=True):
                    mean.add(term.over((*without_points(term), POINT)), rule)
        self.is_exact = len(self.noises) < 2 and all(m.is_exact for own in sums for m in own)
        return [
            [Factor(without_points(term), mean.result()) for term, mean in zip(*each, strict=True)]
            for each in zip(self.outline, sums, strict=True)
        ]

    def _world(self, scores: Floats) -> World:
        own = {noise: Factor((POINT,), row) for noise, row in zip(self.noises, scores, strict=True)}
        return self._setting.world(self._sources, self._steps, own)


def without_points(table: Table) -> tuple[str, ...]:
    return tuple(name for name in table.scope if name != POINT)


class _RunningMean:
    """Over the last axis. A point at which a formula fails counts for nothing."""

    def __init__(self) -> None:
        self._sums: Any = 0.0  # of the values, and of their weights
        self._excess: Any = 0.0
        self._usual: tuple[Floats, Floats] | None = None
        self._odd_less_even: Any = 0.0
        self._size: Any = 0.0
        self._points = 0

    @property
    def is_exact(self) -> bool:
        """A lattice's odd points and its even ones agree, unless the values bend or jump."""
        return bool(np.all(np.abs(self._odd_less_even) <= _AGREEMENT * self._size))

    def add(self, values: Floats, rule: Points) -> None:
        if len(rule.scores) == 1 and values.shape[-1] > 1:
            signs = (self._points + np.arange(values.shape[-1])) % 2 * 2 - 1
            self._odd_less_even += np.einsum("...i,i->...", values, signs * rule.weights)
            self._size += np.einsum("...i,i->...", np.abs(values), rule.weights)
        self._points += len(rule.weights)
        if rule.ordinary is None or values.shape[-1] == 1:
            self._sums += _weighed(values, rule.weights)
            return
        self._usual = self._usual or points.usual_range(
            values[..., : np.count_nonzero(rule.ordinary)]
        )
        usual = values.clip(*self._usual)
        self._sums += _weighed(usual, rule.ordinary)
        self._excess += _weighed(values - usual, rule.weights)[0]

    def result(self) -> Floats:
        return np.asarray(self._sums[0] / self._sums[1] + self._excess)


def _weighed(values: Floats, weights: Floats) -> Floats:
    if values.shape[-1] == 1:
        weights = weights.sum(keepdims=True)
    total = np.einsum("...i,i->...", values, weights)
    if np.isfinite(total).all():
        return np.array([total, np.full(total.shape, weights.sum())])
    finite = np.isfinite(values)
    return np.array([np.where(finite, values, 0) @ weights, finite @ weights])
