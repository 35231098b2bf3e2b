"""What the solver would spend on a finer grid, counted before it is laid."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from engine.compiler import relevance
from engine.compiler.choice import ENTRIES_PER_SECOND
from engine.compiler.ordering import best_order
from engine.compiler.plan import TILTED_COST
from engine.compiler.scopes import Scopes
from engine.continuous.discretised import Discretised
from engine.lowering import lower
from engine.model.policy import Policies
from engine.options import Options

_BEYOND_REACH = 1e13  # entries
_READING = 30  # times that each entry of a policy is gone over, to lift it and to find the needs


@dataclass(frozen=True)
class Effort:
    """The entries of the junction tree go as a power of the fineness."""

    fineness: float
    entries: float
    power: float
    soluble: bool

    def at(self, fineness: float) -> float:
        return float(self.entries * (fineness / self.fineness) ** self.power)

    def fits(self, fineness: float, options: Options) -> bool:
        """Whether the solver would still choose a junction tree, with room for its messages."""
        passes = 4 if self.soluble else 40
        most = min(
            options.memory_limit * 2**20 / 4, options.time_limit * ENTRIES_PER_SECOND / passes
        )
        return self.at(fineness) <= max(most, 1e6)


def effort_of(
    grid: Discretised, fineness: float, check: Callable[[], None], keep: Policies
) -> Effort:
    with grid.in_users_names():
        lowered = lower(grid.diagram, grid.fitted(keep))
    needs = relevance.analyse(lowered.network)
    network = needs.applied_to(lowered.network)
    scopes = [
        (*network.parents[node], node) if network.sizes[node] > 1 else network.parents[node]
        for node in relevance.essential(network)
    ]
    growing = [
        lowered.origin(name) in grid.levels or name in grid.scenarios for name in network.names
    ]

    def entries(growth: int) -> float:
        sizes = [
            size * growth if grows and size > 1 else size
            for size, grows in zip(network.sizes, growing, strict=True)
        ]
        order = best_order(Scopes.of(scopes), sizes, _BEYOND_REACH, check)
        policies = sum(
            math.prod(sizes[n] for n in (*network.parents[d], d)) for d in network.decisions
        )
        return max(order.entries, 1) + _READING * policies if order else _BEYOND_REACH

    now, cost = entries(1), TILTED_COST / 3 if network.tilt else 1
    return Effort(fineness, cost * now, max(1, math.log2(entries(2) / now)), needs.soluble)
