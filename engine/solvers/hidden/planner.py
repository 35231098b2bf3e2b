"""Point-based value iteration between two bounds, over a finite horizon.

Each stage keeps some beliefs, its *points*. Going backward, each point gets a value vector, which
is the exact worth of a strategy from there on, and an upper bound from the next stage's hull. Going
forward, probability flows along the options with the highest bounds, and a belief that is no point
is split among those that bound it. The gap is the sum of what these splits give away, so the
beliefs that give away most become points.

After Pineau, Gordon and Thrun (IJCAI 2003), and Poupart, Kim and Kim (ICAPS 2011).
"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

import numpy as np

from engine.arrays import Bools, Floats, summed
from engine.bounds.hull import MOST_STEPS, Hull, Mixtures
from engine.compiler.stages import Process, Stage
from engine.solvers.hidden.points import Branching, Interpolating, Points
from engine.solvers.hidden.steps import best_vectors, distinct, vectors_of

Found = TypeVar("Found")
_FEWEST_NEW = 4  # points of a stage, in one pass
_FEW_STATES = 16  # with no more, every corner is a point from the start
_WORK_AT_ONCE = 2e7  # multiplications between two checks of the clock
_WORTH_SHARING = 1e6  # between two threads


class Planner:
    """Call ``back_up``, then ``explore`` and ``back_up`` by turns. Bounds are in worth.

    ``check`` may raise to end the planning; ``vectors`` and the bounds then stay as they were.
    """

    def __init__(self, process: Process, known: Sequence[Floats] | None = None) -> None:
        """``known`` has the vectors of a strategy to go on from, for each stage."""
        self.check: Callable[[], None] = lambda: None
        self.helper: Executor | None = None  # a second thread
        self._stages, self._known = process.stages, known
        last = np.full(1, process.final_worth)
        self._points, before_choice = [Points(last)], False
        for stage in reversed(self._stages):
            following = self._points[-1]
            corners = _seeing_all(stage, following.corners)
            if before_choice and not stage.is_choice:
                self._points.append(Branching(corners, stage, following))
            else:
                self._points.append(Interpolating(corners, stage))
            before_choice = stage.is_choice
        self._points.reverse()
        for points in self._points:
            if not len(points):
                size = len(points.corners)
                corners = np.eye(size) if 1 < size <= _FEW_STATES else np.zeros((0, size))
                points.add(np.vstack([np.full(size, 1 / size), corners]))
        self._points[-1].lower = last.copy()
        self.vectors: list[Floats] = [last[None]]  # before each stage, and after the last
        self._latest = self.vectors  # a pass can do slightly worse than the one before
        self.lower, self.upper = -np.inf, float(self._points[0].upper[0])

    @property
    def megabytes(self) -> float:
        """With room for the vectors of three passes."""
        held = [*(points.nbytes for points in self._points), *(3 * v.nbytes for v in self.vectors)]
        return sum(held) / 2**20

    def back_up(self) -> None:
        vectors = self._latest[-1:]
        for place in reversed(range(len(self._stages))):
            stage, points = self._stages[place], self._points[place]
            if isinstance(points, Interpolating):
                hull = self._points[place + 1].hull()
                work = partial(points.back_up, hull=hull, vectors=vectors[-1])
                parts = self._in_batches(work, 0, len(points), hull, stage)
                links, points.lower = map(np.concatenate, zip(*parts, strict=True))
            else:
                assert isinstance(points, Branching)
                links = points.back_up()
            plans, points.vector = distinct(links)
            found = vectors_of(stage, plans, vectors[-1])
            vectors.append(found if self._known is None else np.vstack([found, self._known[place]]))
        if (lower := float(vectors[-1].max())) >= self.lower:
            self.vectors, self.lower = vectors[::-1], lower
        self._latest = vectors[::-1]
        self.upper = min(self.upper, float(self._points[0].upper[0]))

    def explore(self, growth: float) -> int:
        """Add up to this share of points where they would narrow the gap most; say how many."""
        before = sum(map(len, self._points))
        slight, flow = (self.upper - self.lower) / (4 * before), np.ones(1)
        for place, stage in enumerate(self._stages[:-1]):
            points, following = self._points[place : place + 2]
            if isinstance(points, Branching):
                masses = (flow[:, None] * points.masses).ravel()
                flow = summed(points.children.ravel(), masses, len(following))
                continue
            assert isinstance(points, Interpolating)
            self.check()
            hull = following.hull()
            work = partial(points.look_ahead, hull=hull)
            self._in_batches(work, len(points.lower), len(points), hull, stage)
            most = max(_FEWEST_NEW, int(growth * len(following)))
            flow = _spread(following, self._latest[place + 1], *points.onward(flow), slight, most)
        return sum(map(len, self._points)) - before

    def _in_batches(
        self, work: Callable[[slice], Found], start: int, end: int, hull: Hull, stage: Stage
    ) -> list[Found]:
        """Of points, two batches at a time where that is worth a second thread."""
        size, count = hull.points.shape
        each = stage.outcomes * min(size, MOST_STEPS) * size * (size + count)
        step, found = max(1, int(_WORK_AT_ONCE / each)), list[Found]()
        for first in range(start, end, 2 * step):
            self.check()
            last = min(first + 2 * step, end)
            if not self.helper or last - first < 2 or (last - first) * each < _WORTH_SHARING:
                found.append(work(slice(first, last)))
                continue
            middle = (first + last) // 2
            shared = self.helper.submit(work, slice(middle, last))
            found += [work(slice(first, middle)), shared.result()]
        return found


def _seeing_all(stage: Stage, onward: Floats) -> Floats:
    """The worth of each state to one who always knows the state."""
    links = np.eye(stage.outcomes, dtype=np.int64) - 1
    each = vectors_of(stage, links, onward[None])
    return np.asarray(each.max(0) if stage.is_choice else each.sum(0))


def _spread(
    points: Points, vectors: Floats, reached: Floats, split: Mixtures, slight: float, most: int
) -> Floats:
    """Make points of the reached beliefs that give away most. Returns the flow into every point."""
    count, masses = len(points), reached.sum(1)
    reached, masses, mixed, shares = (each[masses > 0] for each in (reached, masses, *split))
    in_corners = reached.copy()
    for part in np.flatnonzero(shares.any(0)):
        in_corners -= shares[:, part, None] * points.beliefs[mixed[:, part]]
    in_corners[in_corners < 1e-9 * reached] = 0
    # A corner that is no point has never been backed up, so its whole gap is given away.
    sure = np.flatnonzero(np.count_nonzero(points.beliefs, axis=1) == 1)
    states, floors = points.beliefs[sure].argmax(1), points.corners.copy()
    floors[states] = points.lower[sure]
    losses = (shares * points.lower[mixed]).sum(1) + np.einsum("bs,s->b", in_corners, floors)
    losses -= best_vectors(vectors, reached)[1]

    beliefs = np.concatenate([points.beliefs, reached / masses[:, None]])
    _, first, groups = np.unique(_keys(beliefs), return_index=True, return_inverse=True)
    groups, is_new = groups[count:], first >= count
    chosen = _largest(summed(groups, losses, len(first)) * is_new, slight, most) & is_new
    points.add(beliefs[first[chosen]])
    first[chosen] = np.arange(count, len(points))
    whole = (chosen | ~is_new)[groups]
    flow = np.zeros(len(points))
    np.add.at(flow, first[groups[whole]], masses[whole])
    np.add.at(flow, mixed[~whole].ravel(), shares[~whole].ravel())

    cornered = in_corners[~whole].sum(0)
    sure = np.flatnonzero(np.count_nonzero(points.beliefs, axis=1) == 1)
    states = points.beliefs[sure].argmax(1)
    flow[sure] += cornered[states]
    cornered[states] = 0
    doubts = cornered * (points.corners - vectors.max(0))
    if len(fresh := np.flatnonzero(_largest(doubts, slight, most))):
        points.add((fresh[:, None] == np.arange(len(floors))).astype(float))
    return np.concatenate([flow, cornered[fresh]])


def _keys(beliefs: Floats) -> Floats:
    """Equal for beliefs that differ by rounding alone. The root tells rare states from none."""
    mixer = np.log(np.arange(beliefs.shape[1]) + np.pi)
    return np.asarray(np.round(np.einsum("bs,s->b", np.sqrt(beliefs), mixer), 13))


def _largest(values: Floats, above: float, most: int) -> Bools:
    chosen = np.zeros(len(values), bool)
    chosen[np.argsort(-values)[:most]] = True
    return np.asarray(chosen & (values > above))
