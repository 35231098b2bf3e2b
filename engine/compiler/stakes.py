"""Which utilities bear on a decision's choice. The others add the same to all of a row's options.

In a sum they are the decision's descendants. Under a tilt every utility also weighs its parents as
evidence does, so they are all those that are d-connected to it, given what it sees. Each question
takes one search of the graph.
"""

from itertools import chain

import numpy as np

from engine.arrays import Bools, Ints
from engine.compiler.network import Network
from engine.compiler.relevance import essential
from engine.jit import linear_kernel


class Stakes:
    """Searches a graph in which vertex n is node n, and vertex count + n is its table."""

    def __init__(self, network: Network) -> None:
        self._parents, count = network.parents, len(network.names)
        onward: list[list[int]] = [[] for _ in range(2 * count)]
        for node in essential(network):
            onward[count + node].append(node)
            for parent in network.parents[node]:
                onward[parent].append(count + node)
            if network.tilt:
                onward[node].append(count + node)
                onward[count + node] += network.parents[node]
        self._starts = np.cumsum([0, *map(len, onward)])
        self._targets = np.fromiter(chain.from_iterable(onward), np.int64)
        self._tilted, self._last = network.tilt != 0, -1
        self._reached, self._queue = np.zeros(2 * count, np.bool_), np.empty(2 * count, np.int64)

    def of(self, decision: int) -> Bools:
        """By node; true for the utilities at stake."""
        self._reached = np.zeros(len(self._starts) - 1, np.bool_)
        self._reached[list(self._parents[decision])] = self._tilted  # else no path leads back
        self._search(decision)
        return self._reached.copy()

    def beyond_the_last(self, decision: int) -> Ints | None:
        """The vertices that it adds to those of the last decision asked about, if it has them all.

        Along a chain of decisions, this takes one search in all. After None, ask ``of``.
        """
        if self._tilted or self._last < 0:
            return None
        last = self._last
        found = self._search(decision)
        return None if set(self._parents[last]).isdisjoint(found.tolist()) else found

    def _search(self, decision: int) -> Ints:
        self._last, self._reached[decision] = decision, True
        count = _search(self._starts, self._targets, decision, self._reached, self._queue)
        return self._queue[:count]


@linear_kernel
def _search(starts: Ints, targets: Ints, source: int, reached: Bools, queue: Ints) -> int:
    queue[0], done, count = source, 0, 1
    while done < count:
        vertex = queue[done]
        done += 1
        for edge in range(starts[vertex], starts[vertex + 1]):
            if not reached[targets[edge]]:
                reached[targets[edge]], queue[count] = True, targets[edge]
                count += 1
    return count
