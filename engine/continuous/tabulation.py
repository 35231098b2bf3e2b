"""The probabilities of a node with states or a grid, from continuous inputs."""

import math

import numpy as np

from engine.continuous.integrals import POINT, Integral, Setting, without_points
from engine.continuous.roles import Consumer
from engine.continuous.world import World
from engine.errors import TooLarge
from engine.expressions.sums import Sum, Table, constant, sizes_of
from engine.factors import Factor
from engine.limits import MAX_TABLE_ENTRIES
from engine.model.continuity import finding_range

_DEPOSIT_WORK = 8  # entries that take as long as sharing out one value


class Tabulator:
    """Making one costs little, and tells the ``work`` before any of it is done."""

    def __init__(self, setting: Setting, consumer: Consumer) -> None:
        self._setting, self._consumer, self._node = setting, consumer, consumer.node
        own = [noise for noise in consumer.noises if noise not in setting.scores]
        is_grid = consumer.part == "grid"
        self._integral = Integral(
            setting, consumer.sources, consumer.steps, own, self._calculate, is_grid
        )
        (outline,) = self._integral.outline
        self._sizes = {name: size for name, size in sizes_of(outline).items() if name != POINT}
        rows = math.prod(self._sizes.values())
        entries = rows * len(setting.levels[self._node.name] if is_grid else outline)
        if entries > MAX_TABLE_ENTRIES:
            raise TooLarge(f"Its table would have {entries:,} entries.")
        self.work = self._integral.work + _DEPOSIT_WORK * (
            entries + is_grid * rows * self._integral.count
        )

    @property
    def is_exact(self) -> bool:
        return self._integral.is_exact

    def chances(self) -> Table:
        """The node's own axis is last. With evidence, a row sums to its likelihood."""
        if self._consumer.part == "grid":
            return self._shares()
        scope, ((chances,),) = tuple(self._sizes), self._integral.means()
        columns = np.broadcast_arrays(*(each.over(scope) for each in chances))
        return Factor((*scope, self._node.name), np.stack(columns, -1))

    def _shares(self) -> Table:
        from engine.continuous.deposit import deposit  # the window starts without Numba

        node, integral = self._node, self._integral
        levels, scope = self._setting.levels[node.name], without_points(integral.outline[0][0])
        low, high = (-math.inf, math.inf) if node.finding is None else finding_range(node.finding)
        middle = (low + high) / 2
        reach = self._reach_of_finding(middle) if math.isfinite(middle) else 0.0
        reach *= high - low < reach  # a range that is narrower could fall between the points
        out = np.zeros((math.prod(self._sizes.values()), len(levels)))
        for ((table,),), (_, weights, _) in integral.pieces(integral.count):
            values = np.broadcast_to(
                table.over((*scope, POINT)), (*self._sizes.values(), len(weights))
            )
            rows = np.array(values, order="C").reshape(len(out), -1)
            if reach and not integral.joined:  # a peak is smoother than a window
                near = np.nan_to_num(1 - np.abs(rows - middle) / reach).clip(0) @ weights
                out += near[:, None]
            else:
                deposit(rows, weights, integral.joined, levels, low - reach, high + reach, out)
        return Factor((*scope, node.name), out.reshape(*self._sizes.values(), -1))

    def _reach_of_finding(self, value: float) -> float:
        """How near a value must come to count. A line between two points can be cut anywhere."""
        count = len(self._integral.noises)
        scores = np.random.default_rng(0).standard_normal((count, 32 if count else 1))
        values = self._integral.at(scores)[0][0].values
        spread = float(np.ptp(np.nanquantile(values, (0.25, 0.75)))) or 1.0
        if self._integral.joined:
            return 1e-8 * max(spread, abs(value))
        return spread / 16 / math.sqrt(self._setting.fineness)

    def _calculate(self, world: World) -> list[Sum]:
        node = self._node
        if self._consumer.part == "grid":
            return [[world.total(world.defined(node))]]
        if self._consumer.part == "states":
            return [world.probabilities(node)]
        holds = world.holds(node, node.when)
        return [[holds, world.summer().join("-", constant(1), holds)]]
