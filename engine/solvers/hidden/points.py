"""The beliefs that are kept before one stage, and their bounds."""

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.bounds.hull import Hull, Mixtures, best_mixtures, bounds_by
from engine.compiler.stages import Stage
from engine.solvers.hidden.steps import best_vectors, expected_rewards, successors, taking


class Points:
    """Each has an upper bound and, once it has been backed up, the vector that is best there."""

    def __init__(self, corners: Floats) -> None:
        self.corners = corners  # an upper bound for each state
        self.beliefs = np.zeros((0, len(corners)))
        self.upper, self.lower = np.zeros(0), np.zeros(0)
        self.vector = np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self.beliefs)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in vars(self).values() if isinstance(each, np.ndarray))

    def hull(self) -> Hull:
        supports = np.count_nonzero(self.beliefs, axis=1).astype(np.int64)
        sure = np.flatnonzero(supports == 1)
        np.minimum.at(self.corners, self.beliefs[sure].argmax(1), self.upper[sure])
        return Hull(np.ascontiguousarray(self.beliefs.T), supports, self.upper, self.corners)

    def add(self, beliefs: Floats) -> None:
        self.beliefs = np.concatenate([self.beliefs, beliefs])
        self.upper = np.concatenate([self.upper, np.einsum("bs,s->b", beliefs, self.corners)])


class Branching(Points):
    """Before the last thing that a decision sees. All that can follow a point is a point too.

    The worth has its sharpest bends just before a choice, the worst place to interpolate.
    """

    def __init__(self, corners: Floats, stage: Stage, following: Points) -> None:
        super().__init__(corners)
        self._stage, self._following = stage, following
        self.children = np.zeros((0, stage.outcomes), np.int64)
        self.masses = np.zeros((0, stage.outcomes))

    def add(self, beliefs: Floats) -> None:
        super().add(beliefs)
        onward = successors(self._stage, beliefs)
        masses = onward.sum(-1)
        children, possible = np.zeros(masses.shape, np.int64), masses > 0
        children[possible] = len(self._following) + np.arange(np.count_nonzero(possible))
        self._following.add(onward[possible] / masses[possible, None])
        self.children = np.concatenate([self.children, children])
        self.masses = np.concatenate([self.masses, masses])

    def back_up(self) -> Ints:
        """The vector that follows each outcome at each point."""
        following, rewards = self._following, expected_rewards(self._stage, self.beliefs)
        self.upper = (rewards + self.masses * following.upper[self.children]).sum(1)
        self.lower = (rewards + self.masses * following.lower[self.children]).sum(1)
        return following.vector[self.children]


class Interpolating(Points):
    """What follows a point is bounded by a mixture of the next stage's points."""

    def __init__(self, corners: Floats, stage: Stage) -> None:
        super().__init__(corners)
        self._stage = stage
        self._mixed, self._shares = Mixtures.of_corners(0, stage.outcomes, states=stage.onward)
        self._leading = np.zeros((0, stage.outcomes), bool)  # the outcomes that the bound rests on

    def add(self, beliefs: Floats) -> None:
        super().add(beliefs)
        shape = len(beliefs), self._stage.outcomes
        blank = Mixtures.of_corners(*shape, states=self._stage.onward)
        self._mixed = np.concatenate([self._mixed, blank.points])
        self._shares = np.concatenate([self._shares, blank.shares])
        self._leading = np.concatenate([self._leading, np.zeros(shape, bool)])

    def back_up(self, rows: slice, hull: Hull, vectors: Floats) -> tuple[Ints, Floats]:
        """For these points: the best links to the next stage's vectors, and their worth."""
        stage, beliefs = self._stage, self.beliefs[rows]
        onward, rewards = successors(stage, beliefs), expected_rewards(stage, beliefs)
        bounds = self._tighten(rows, hull, onward, rewards)
        if not stage.is_choice:
            links, worth = best_vectors(vectors, onward)
            return links, (worth + rewards).sum(1)
        links, worth = np.zeros(bounds.shape, np.int64), np.full(bounds.shape, -np.inf)
        leading = self._leading[rows]
        links[leading], worth[leading] = best_vectors(vectors, onward[leading])
        rivals = ~leading & (bounds >= (worth + rewards)[leading][:, None])
        links[rivals], worth[rivals] = best_vectors(vectors, onward[rivals])
        worth += rewards
        return taking(worth.argmax(1), links), worth.max(1)

    def look_ahead(self, rows: slice, hull: Hull) -> None:
        """Bound new points, so that probability can flow through them."""
        stage, beliefs = self._stage, self.beliefs[rows]
        self._tighten(rows, hull, successors(stage, beliefs), expected_rewards(stage, beliefs))

    def onward(self, flow: Floats) -> tuple[Floats, Mixtures]:
        """Where the flow into each point goes: the beliefs and their mixtures, times the flow."""
        rows = np.flatnonzero(flow > 0)
        point, outcome = np.nonzero(self._leading[rows])
        scale, cells = flow[rows[point], None], (rows[point], outcome)
        beliefs = successors(self._stage, self.beliefs[rows])[point, outcome]
        return scale * beliefs, Mixtures(self._mixed[cells], scale * self._shares[cells])

    def _tighten(self, rows: slice, hull: Hull, onward: Floats, rewards: Floats) -> Floats:
        """An old mixture still gives a bound, so an option that it rules out needs no new one."""
        mixed, shares = self._mixed[rows], self._shares[rows]
        bounds = rewards + bounds_by(hull, onward, Mixtures(mixed, shares))

        def refresh(wanted: Bools) -> None:
            beliefs = onward[wanted]
            found = best_mixtures(hull, beliefs)
            fresh = rewards[wanted] + bounds_by(hull, beliefs, found)
            better = fresh < bounds[wanted]
            cells = tuple(each[better] for each in np.nonzero(wanted))
            bounds[cells], mixed[cells], shares[cells] = (each[better] for each in (fresh, *found))

        def highest() -> Bools:
            return np.asarray(np.arange(bounds.shape[1]) == bounds.argmax(1)[:, None])

        if self._stage.is_choice:
            refresh(leading := highest())
            refresh(bounds > bounds[leading][:, None])
            self._leading[rows], self.upper[rows] = highest(), bounds.max(1)
        else:
            refresh(np.ones(bounds.shape, bool))
            self._leading[rows], self.upper[rows] = True, bounds.sum(1)
        return bounds
