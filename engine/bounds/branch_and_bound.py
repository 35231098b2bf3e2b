"""Best-first branch and bound over the rows of policies, with an information relaxation as bound.

A node costs one pass back through the frontiers, for its bound, and one forward, for a strategy and
the row to split on. The nodes can be exponential in the rows. Compare Yuan, Wu and Hansen, "Solving
Multistage Influence Diagrams using Branch-and-Bound Search" (2010).
"""

import math
from collections.abc import Set
from itertools import pairwise

import numpy as np

from engine.arrays import Array, Floats
from engine.bounds import kernels
from engine.bounds.frontier_order import TooWide
from engine.bounds.frontiers import DECAY, Frontiers
from engine.bounds.gap import OptimalityGap
from engine.bounds.mirrors import Mirrors
from engine.compiler.network import Strategy

_FAVOUR = 10.0
_MOST_NODES = 2**20
_ENTRIES_AT_ONCE = 2**22  # in the tables of all the nodes that are bounded side by side
_TERMS_AT_ONCE = 2**21
_TERMS_IN_A_BATCH = 2**25


class BranchAndBound:
    """A node fixes some rows. In the others, its bound lets the decision see the whole frontier."""

    def __init__(
        self,
        frontiers: Frontiers,
        gap: OptimalityGap,
        room: int,
        case: Strategy | None = None,
        senders: Set[int] = frozenset(),
    ) -> None:
        """``room`` is the number of entries that may be held at once. Raises TooWide.

        A ``case`` gives policies that the frontiers take as fixed. The bound holds only for it.
        The ``senders`` are split on sooner, and their twin options are tried only one way round.
        """
        self._frontiers, self._gap, self._case = frontiers, gap, case or {}
        layout = frontiers.layout
        self._terms, rows = 1 + layout[-1, kernels.TERMS], layout[-1, kernels.POLICY]
        entries = sum(frontiers.entries)
        self._lanes = int(np.clip(min(_ENTRIES_AT_ONCE, room // 4) // entries, 4, kernels.LANES))
        capacity = min(_MOST_NODES, (room - 2 * entries * self._lanes) // (rows + 8))
        if capacity < 1 or frontiers.decay[-1] >= 2 * DECAY:
            raise TooWide
        self._options = np.repeat(layout[:, kernels.STATES], layout[:, kernels.ROWS])
        self._gains = np.zeros_like(frontiers.gains) if frontiers.tilt else frontiers.gains
        self._values, self._reach = np.zeros((2, entries, self._lanes))
        self._values[0], self._touched = np.sign(frontiers.tilt), np.zeros(entries, bool)
        self._held = np.zeros((self._lanes, rows), np.int32)  # the picks that the values are for
        self._lanes_filled = 0
        self._reached = np.empty(max(frontiers.entries), np.int64)
        # The kernels take the steps in stretches, between which a stop can be noticed.
        marks = layout[:, kernels.TERMS] * self._lanes // _TERMS_AT_ONCE
        cuts = [0, *np.flatnonzero(np.diff(marks)) + 1, len(layout) - 1]
        self._stretches = [layout[start : end + 1] for start, end in pairwise(cuts)]
        # What rounding of exp(tilt · score) can hide; it matters only when the tilt is very slight.
        self._blur = 2e-16 * len(layout) / abs(frontiers.tilt) if frontiers.tilt else 0.0
        self._picks = np.empty((capacity, rows), np.int32)
        self._bounds = np.empty(capacity)  # −inf marks a free place
        self._branches = np.empty(capacity, np.int64)
        favoured = [_FAVOUR if step.variable in senders else 1.0 for step in frontiers.steps]
        self._priorities = np.repeat(favoured, layout[:-1, kernels.ROWS])
        self._mirrors = Mirrors(frontiers, senders, room // 4)
        self._used = 0
        self._settled = -math.inf  # the highest bound of a node that had no row to branch on
        self.open_nodes = 0
        self.bound = math.inf
        self._add(np.full((1, rows), -1, np.int32))

    def expand(self) -> None:
        """Split some of the nodes with the highest bounds. Raises TooWide once out of room."""
        bounds = self._bounds[: self._used]
        most = max(self._lanes, _TERMS_IN_A_BATCH // (self._terms + 1000)) // self._options.max()
        count = max(1, min(self.open_nodes, most, max(kernels.LANES, self.open_nodes // 8)))
        best = np.argpartition(-bounds, count - 1)[:count]
        rows = self._branches[best]
        origins, options = np.nonzero(np.arange(self._options.max()) < self._options[rows, None])
        children = self._picks[best[origins]]
        children[np.arange(len(children)), rows[origins]] = options
        bounds[best] = -np.inf
        self._add(self._mirrors.unseen(children))

    def _add(self, nodes: Array) -> None:
        results, completed = self._appraise(nodes)
        gap, bounds = self._gap, results[kernels.BOUND] + self._blur
        values = np.nan_to_num(results[kernels.VALUE], nan=-np.inf, neginf=-np.inf)
        if len(nodes) and (gap.strategy is None or values.max() > gap.value + gap.tolerance):
            self._offer(completed[values.argmax()])
        is_leaf = results[kernels.BRANCH] < 0
        self._settled = bounds.max(initial=self._settled, where=is_leaf)
        known = gap.value
        cut = known + gap.tolerance
        kept = np.flatnonzero((bounds > cut) & ~is_leaf)
        held = self._bounds[: self._used]
        held[held <= cut] = -np.inf
        places = np.flatnonzero(held == -np.inf)[: len(kept)]
        places = np.append(places, self._used + np.arange(len(kept) - len(places)))
        self._used = int(places.max(initial=self._used - 1)) + 1
        if self._used > len(self._bounds):
            raise TooWide
        self._picks[places], self._bounds[places] = nodes[kept], bounds[kept]
        self._branches[places] = results[kernels.BRANCH, kept]
        held = self._bounds[: self._used]
        self.open_nodes = int(np.count_nonzero(held > -np.inf))
        self.bound = float(held.max(initial=max(known, self._settled)))
        if not self._case:
            gap.offer_bound(self.bound)

    def _offer(self, picks: Array) -> None:
        """Value a strategy afresh, free of the rounding in the regrets."""
        frontiers = self._frontiers
        table: Floats = np.zeros((1, 1))
        for position in range(len(frontiers.steps)):
            start, end = frontiers.layout[position : position + 2, kernels.POLICY]
            if start == end:
                table = frontiers.advance(table, position)
            else:
                outcomes = frontiers.outcomes(table, position)[0]
                by_row = outcomes.reshape(len(outcomes), end - start, -1)
                table = by_row[picks[start:end], np.arange(end - start)].reshape(1, -1)
        strategy = {**frontiers.strategy(picks), **self._case}
        self._gap.offer_strategy(strategy, float(table[0, 0]) + frontiers.constant)

    def _appraise(self, nodes: Array) -> tuple[Floats, Array]:
        frontiers, lanes = self._frontiers, self._lanes
        results, completed = np.empty((4, len(nodes))), np.empty_like(nodes)
        scratch, part = np.zeros((4, lanes)), np.empty((4, lanes))
        terms = (frontiers.sources, frontiers.weights, self._gains, self._values)
        for first in range(0, len(nodes), lanes):
            picks = nodes[first : first + lanes]
            stale = len(picks) > self._lanes_filled
            self._lanes_filled = max(self._lanes_filled, len(picks))
            for stretch in self._stretches:
                frontiers.check()
                stale = kernels.look_back(picks, stretch, *terms, self._held, stale)
            part[kernels.BOUND] = part[kernels.VALUE] = self._values[-1]
            part[kernels.BRANCH], part[kernels.REGRET] = -1, 0
            beaten = self._scores(part[kernels.BOUND]) + self._blur < self._gap.value
            self._reach[-1], self._touched[-1] = ~beaten, True
            flows = self._reach, self._touched, scratch, self._reached, self._priorities
            for stretch in reversed(self._stretches):
                frontiers.check()
                given = (picks, stretch, *terms, *flows, completed[first:], part)
                kernels.look_forward(*given)
            results[:, first : first + lanes] = part[:, : len(picks)]
        results[: kernels.VALUE + 1] = self._scores(results[: kernels.VALUE + 1])
        return results, completed

    def _scores(self, values: Floats) -> Floats:
        frontiers = self._frontiers
        if frontiers.tilt:
            linear = np.maximum(np.sign(frontiers.tilt) * values, 0)
            values = (np.log(linear) + frontiers.log_scale) / frontiers.tilt
        return values + frontiers.constant
