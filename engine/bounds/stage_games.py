"""One stage of a team's problem, once the policies of the stages before are fixed.

An agent's histories are merged into *types* when they give it the same belief about the state and
the others' types, which loses nothing: Oliehoek, Spaan, Amato and Whiteson, "Incremental Clustering
and Expansion for Faster Optimal Planning in Dec-POMDPs" (2013).
"""

import functools
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.bounds.frontier_order import TooWide
from engine.bounds.stages import Stage

_ALIKE = 2.0**-44  # beliefs whose every entry agrees to this share differ only by rounding
_LARGEST_GAME = 2**20  # entries

Picks = Ints  # an option for each type of each member in turn, or −1 where it is still open


class Arrival:
    """The weight of each joint type and state as a stage begins."""

    def __init__(self, histories: Floats) -> None:
        """``histories`` has an axis for each member, and a last one for the state."""
        self.labels: list[Ints] = []  # each member's type for each of its histories
        for member in range(histories.ndim - 1):
            rows = histories.swapaxes(0, member)
            labels, merged = _clustered(rows.reshape(len(rows), -1))
            histories = merged.reshape(-1, *rows.shape[1:]).swapaxes(0, member)
            self.labels.append(labels)
        self.types = histories.shape[:-1]
        self.weights = histories.reshape(-1, histories.shape[-1])  # [joint type, state]


def arrive(stages: Sequence[Stage], now: int, outcomes: Floats, types: tuple[int, ...]) -> Arrival:
    """From ``outcomes`` [joint type, joint reading and state] of the stage before ``now``."""
    before, stage = stages[now - 1], stages[now]
    gone = tuple([i for i, agent in enumerate(before.members) if agent not in stage.members])
    kept = outcomes.reshape(*types, -1).sum(gone)
    count = len(stage.members)
    old = (*kept.shape[:-1], *[1] * (count + 1 - kept.ndim))
    paired = [axis for member in range(count) for axis in (member, count + member)]
    histories = kept.reshape(*old, *stage.readings, -1).transpose(*paired, -1)
    sizes = [known * new for known, new in zip(old, stage.readings, strict=True)]
    return Arrival(histories.reshape(*sizes, -1))


def _clustered(rows: Floats) -> tuple[Ints, Floats]:
    """Merge the rows that are proportional. Those that cannot occur join the first."""
    totals = rows.sum(1)
    live, labels = np.flatnonzero(totals), np.zeros(len(rows), np.int64)
    if len(live) < 2:
        return labels, rows.sum(0, keepdims=True)
    beliefs = rows[live] / totals[live, None]
    order = (beliefs @ np.sqrt(np.arange(2, rows.shape[1] + 2))).argsort()
    live, beliefs = live[order], beliefs[order]
    starts = np.ones(len(live), bool)
    starts[1:] = (np.abs(beliefs[1:] - beliefs[:-1]) > _ALIKE * beliefs[1:]).any(1)
    labels[live] = starts.cumsum() - 1
    return labels, np.add.reduceat(rows[live], np.flatnonzero(starts))


class Game:
    """Each member picks an option for each of its types.

    ``payoffs`` [joint type, joint option] bound all that is still to come, and fall as the
    ``rough`` ones are worked out.
    """

    def __init__(
        self,
        stages: Sequence[Stage],
        now: int,
        arrival: Arrival,
        hopes: Floats,
        earned: float,
        origin: "tuple[Game, Picks] | None",
    ) -> None:
        """``hopes`` [state, joint option] give the first payoffs. Raises TooWide."""
        stage = self.stage = stages[now]
        if len(arrival.weights) * max(stage.transition[0].size, len(hopes.T)) > _LARGEST_GAME:
            raise TooWide
        self.now, self.arrival, self.earned, self.origin = now, arrival, earned, origin
        self.is_last = now == len(stages) - 1
        self.payoffs = arrival.weights @ hopes
        masses = arrival.weights.sum(1)
        self.rough = np.repeat(masses[:, None] * (not self.is_last) > 0, len(hopes.T), 1)
        types = arrival.types
        self._spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *types]).tolist())]
        self._joint = np.indices(types).reshape(len(types), len(masses))  # each member's type
        # The last member answers the others exactly, so its types come last; likely ones first.
        self.turns = [
            (span.start + own, options)
            for span, member, options in zip(self._spans, self._joint, stage.options, strict=True)
            for own in np.argsort(-np.bincount(member, masses)).tolist()
        ]
        self.open = np.full(len(self.turns), -1, np.int64)
        self.leading = self._spans[-1].start if types else 0  # the turns of the other members

    def of_member(self, picks: Picks, member: int) -> Ints:
        return picks[self._spans[member]]

    def joint_options(self, picks: Picks) -> Ints:
        """For each joint type, from complete picks."""
        joint = np.zeros(len(self.payoffs), np.int64)
        for span, own, options in zip(self._spans, self._joint, self.stage.options, strict=True):
            joint = joint * options + picks[span][own]
        return joint

    def appraise(self, picks: Picks) -> tuple[float, Ints, Ints]:
        """A bound on every completion; its joint options; and the last member's part in them.

        In open types, all members but the last may choose by the joint type.
        """
        types, options = self.arrival.types or (1,), self.stage.options or (1,)
        allowed = self.payoffs.reshape(-1, *options)
        for member, (span, own) in enumerate(zip(self._spans, self._joint, strict=True)):
            chosen = picks[span]
            if chosen.max() >= 0:
                shape = [-1, *[1] * len(options)]
                shape[1 + member] = options[member]
                allowed = allowed + _bans(options[member])[chosen[own]].reshape(shape)
        allowed = allowed.reshape(-1, types[-1], math.prod(options[:-1]), options[-1])
        totals = allowed.max(2).sum(0)
        answers = totals.argmax(1)
        others = allowed[:, np.arange(types[-1]), :, answers].argmax(2).T
        bound = self.earned + float(totals.max(1).sum())
        return bound, (others * options[-1] + answers).ravel(), answers


@functools.cache
def _bans(options: int) -> Floats:
    """[pick, option]: −inf where the pick rules the option out. The last row is for an open one."""
    return np.vstack([np.where(np.eye(options), 0, -np.inf), np.zeros(options)])
