"""Options that no table tells apart, such as two signals of the same cost.

Swapping them in a policy, and in the rows of all who see it, changes no strategy's value.
"""

from collections.abc import Set

import numpy as np

from engine.arrays import Array, Ints
from engine.bounds import kernels
from engine.bounds.frontiers import Frontiers
from engine.compiler.network import Network

_MOST_SWAPS = 3  # every combination of them is tried


def twins(network: Network, decision: int) -> list[int | None]:
    """For each option, the last before it that is just like it."""
    tables = [
        np.moveaxis(table, network.parents[node].index(decision), 0)
        for node, table in (network.tables | network.scores).items()
        if decision in network.parents[node]
    ]
    return [
        max((o for o in range(own) if all((t[o] == t[own]).all() for t in tables)), default=None)
        for own in range(network.sizes[decision])
    ]


class Mirrors:
    """Tells which partial strategies are new, and not just an earlier one with twins swapped."""

    def __init__(self, frontiers: Frontiers, senders: Set[int], room: int) -> None:
        """``room`` is the number of entries that may be held."""
        network, starts = frontiers.network, frontiers.layout[:, kernels.POLICY]
        places = {
            step.variable: np.arange(starts[position], starts[position + 1])
            for position, step in enumerate(frontiers.steps)
            if step.given is None
        }
        # For each swap: the sender's rows, its options renamed, and where each row comes from.
        self._swaps: list[tuple[Ints, Ints, Ints]] = []
        for sender in sorted(places.keys() & senders):
            for option, twin in enumerate(twins(network, sender)):
                if twin is None or len(self._swaps) == _MOST_SWAPS:
                    continue
                renamed, sources = np.arange(network.sizes[sender]), np.arange(starts[-1])
                renamed[[option, twin]] = twin, option
                for receiver, rows in places.items():
                    if sender in (parents := network.parents[receiver]):
                        table = rows.reshape(network.shape(parents))
                        sources[rows] = table.take(renamed, parents.index(sender)).ravel()
                self._swaps.append((places[sender], np.append(renamed, -1), sources))
        self._seen: set[bytes] = set()
        self._capacity = room // (starts[-1] + 32)

    def unseen(self, nodes: Array) -> Array:
        """``nodes`` is [strategy, row of a policy], with −1 where the row is open."""
        if not self._swaps:
            return nodes
        forms = [nodes]
        for rows, renamed, sources in self._swaps:
            for form in forms.copy():
                forms.append(form[:, sources])
                forms[-1][:, rows] = renamed[forms[-1][:, rows]]
        kept = []
        for index in range(len(nodes)):
            if (key := min(form[index].tobytes() for form in forms)) not in self._seen:
                kept.append(index)
                if len(self._seen) < self._capacity:
                    self._seen.add(key)
        return nodes[kept]
