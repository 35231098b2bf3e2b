"""The probabilities of a count, which need no integral: they are known exactly."""

import math

import numpy as np

from engine.continuous.integrals import Setting
from engine.continuous.points import Points
from engine.continuous.roles import Consumer
from engine.continuous.rules import place_among
from engine.continuous.world import Noise, World, noises_of
from engine.expressions.distributions import Count, chance_between, scipy, score_within
from engine.expressions.sums import Table, sizes_of
from engine.factors import Factor
from engine.limits import MAX_TABLE_ENTRIES
from engine.model.continuity import finding_range, inputs_of
from engine.model.diagram import Diagram

_CHANCE_WORK = 100  # entries that take as long as the chance of one count
_FARTHEST = 12.0  # score; the tail costs few points, and a risk attitude may lean on it
_AT_ONCE = 2**16  # chances


class CountTabulator:
    """Making one costs little, and tells the ``work`` before any of it is done."""

    is_exact = False  # it shares the counts among the points of a grid

    def __init__(
        self, setting: Setting, consumer: Consumer, count: Count, arguments: list[Table]
    ) -> None:
        self._setting, self._node, self._count = setting, consumer.node, count
        self._sizes, self._levels = sizes_of(arguments), setting.levels[consumer.node.name]
        spread = np.broadcast_arrays(*(each.over(tuple(self._sizes)) for each in arguments))
        self._arguments = np.reshape(spread, (len(arguments), -1, 1))
        finding = consumer.node.finding
        low, high = (-math.inf, math.inf) if finding is None else finding_range(finding)
        # The ends of the grid take all that lies beyond them.
        self._ends = math.ceil(max(low, 0)) - 1, np.floor(high)
        self._first, self._last = math.floor(self._levels[0]), math.ceil(self._levels[-1])
        self.entries = math.prod(self._sizes.values()) * (self._last - self._first + 1)
        self.work = _CHANCE_WORK * self.entries

    def chances(self) -> Table:
        """As a ``Tabulator`` gives them."""
        counts = np.arange(self._first, self._last + 1.0)
        edges = np.concatenate([self._ends[:1], counts[:-1], self._ends[1:]]).clip(*self._ends)
        row, part = place_among(self._levels, counts)
        part = np.zeros(len(counts)) if part is None else part
        places = np.tile(np.arange(len(counts)), 2), np.append(row, row + (part > 0))
        shares = scipy.sparse.csr_array(
            (np.append(1 - part, part), places), (len(counts), len(self._levels))
        )
        rows, step = [], max(1, _AT_ONCE // len(edges))
        for start in range(0, self._arguments.shape[1], step):
            self._setting.check()
            scores = self._count.up_to(edges, *self._arguments[:, start : start + step])
            rows.append(np.nan_to_num(chance_between(scores[:, :-1], scores[:, 1:])) @ shares)
        table = np.concatenate(rows).reshape(*self._sizes.values(), -1)
        return Factor((*self._sizes, self._node.name), table)


def count_points(diagram: Diagram, noise: Noise, most: int) -> Points | None:
    """A score for each value of a count that depends on nothing, if they are few enough."""
    node = diagram[noise.node]
    if inputs_of(diagram, node) or noises_of(node) != [noise]:
        return None
    if not (found := World(diagram, {}).count(node)):
        return None
    count, arguments = found[0], [float(each.values) for each in found[1]]
    least, greatest = count.reach(*arguments)
    if greatest - least > most:
        return None
    edges = count.up_to(np.arange(least - 1, greatest + 1), *arguments)
    scores, chances = score_within(edges[:-1], edges[1:], 0.0)
    met = (np.abs(scores) <= _FARTHEST) & (chances > 0)
    return Points(scores[met][None], chances[met] / chances[met].sum())


def count_tabulator(setting: Setting, consumer: Consumer) -> CountTabulator | None:
    """For a count with a grid, if its own score is the only one left to integrate."""
    own = [noise for noise in consumer.noises if noise not in setting.scores]
    if consumer.part != "grid" or len(own) != 1 or own != noises_of(consumer.node)[-1:]:
        return None
    if not (count := setting.world(consumer.sources, consumer.steps, {}).count(consumer.node)):
        return None
    found = CountTabulator(setting, consumer, *count)
    return found if found.entries <= MAX_TABLE_ENTRIES else None
