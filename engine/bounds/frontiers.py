"""The steps of a frontier order as flat arrays, through which many tables are carried at once."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from engine.arrays import Array, Floats
from engine.bounds import kernels
from engine.bounds.frontier_order import Step
from engine.bounds.relaxation import first_options
from engine.bounds.tables import BLOCK, Algebra, Scope, fold, tilted
from engine.compiler.network import Network, Strategy
from engine.factors import Factor

DECAY = 300.0  # how far the logarithm of a weight may fall before underflow could hide a sign


class Frontiers:
    """Position i is the frontier before step i. Tables are arrays [candidate, frontier's entry].

    The steps that are left stand for the earlier part of the diagram, whose strategy is not yet
    known. Letting its decisions see their whole frontier bounds what any such strategy can do.
    """

    def __init__(self, network: Network, algebra: Algebra, steps: Sequence[Step]) -> None:
        self.network = network
        self.steps = steps
        self.tilt = network.tilt
        self.check = algebra.check
        self.constant = sum(float(s) for s in network.scores.values() if s.ndim == 0)
        self.entries = [1, *(algebra.size(step.frontier) for step in steps)]
        states = [network.sizes[step.variable] for step in steps]
        layout = self.layout = np.zeros((len(steps) + 1, 6), np.int64)
        layout[:-1, kernels.ENTRIES], layout[:-1, kernels.STATES] = self.entries[1:], states
        layout[:-1, kernels.ROWS] = [0 if s.given else network.rows(s.variable) for s in steps]
        layout[1:, kernels.POLICY] = np.cumsum(layout[:-1, kernels.ROWS])
        layout[1:, kernels.TERMS] = np.cumsum(np.multiply(self.entries[1:], states))
        layout[1:, kernels.TABLE] = np.cumsum(self.entries[:-1])
        terms = layout[-1, kernels.TERMS]
        self.sources = np.empty(terms, np.uint32)
        self._chances, self.gains = np.ones(terms), np.zeros(terms)
        # A tilted objective is linear in exp(tilt · score), where gains become factors.
        self.weights = np.empty(terms) if self.tilt else self._chances
        self.decay = np.zeros(len(layout))  # the greatest fall in a log weight before each position
        self.log_scale = 0.0  # of the product of all weights
        frontier: Scope = ()
        for position, step in enumerate(steps):
            self.check()
            self._flatten(position, algebra, frontier)
            frontier = step.frontier

    def by_chunks(self, count: int, width: int, work: Callable[[slice], Array]) -> Array:
        """The results for ``count`` candidates of this width, with checks for a stop between."""
        result = np.empty(0)
        for chunk in self.chunks(count, width):
            part = work(chunk)
            if chunk.start == 0:
                result = np.empty((count, *part.shape[1:]), part.dtype)
            result[chunk] = part
        return result

    def chunks(self, count: int, width: int) -> Iterator[slice]:
        size = max(1, 2 * BLOCK // width)
        for start in range(0, count, size):
            self.check()
            yield slice(start, start + size)

    def outcomes(self, tables: Floats, position: int) -> Floats:
        """The tables with this step's gains, as [candidate, state, entry of the next frontier]."""
        sources, gains = self.part(self.sources, position), self.part(self.gains, position)
        result: Floats = tables.take(sources, axis=1) + gains
        return result

    def advance(self, tables: Floats, position: int) -> Floats:
        """Take a step. If it is a decision's, that sees the whole frontier."""
        chances = self.part(self._chances, position)

        def work(chunk: slice) -> Floats:
            outcomes = self.outcomes(tables[chunk], position).swapaxes(0, 1)
            if self.steps[position].given is None:
                return fold(np.maximum, outcomes)
            return tilted(outcomes, chances[:, None], self.tilt)

        return self.by_chunks(len(tables), chances.size, work)

    def strategy(self, picks: Array) -> Strategy:
        """From an option for each row of each step's policy."""
        network, strategy = self.network, first_options(self.network)
        policies = np.split(picks.astype(np.int64), self.layout[1:-1, kernels.POLICY])
        for step, policy in zip(self.steps, policies, strict=False):
            if step.given is None:
                shape = network.shape(network.parents[step.variable])
                strategy[step.variable] = policy.reshape(shape)
        return strategy

    def part(self, terms: Array, position: int) -> Array:
        """A step's share of an array, as [state, entry of the next frontier]."""
        start, end = self.layout[position : position + 2, kernels.TERMS]
        return terms[start:end].reshape(-1, self.entries[position + 1])

    def _flatten(self, position: int, algebra: Algebra, before: Scope) -> None:
        step = self.steps[position]
        scope = (step.variable, *step.frontier)
        sources, chances, gains = (
            self.part(terms, position).reshape(algebra.shape(scope))
            for terms in (self.sources, self._chances, self.gains)
        )
        numbers: Array = np.arange(self.entries[position]).reshape(algebra.shape(before))
        sources[...] = Factor(before, numbers).over(scope)
        if step.given is not None:
            chances[...] = step.given.over(scope)
        for table in step.gains:
            gains += table.over(scope)
        if self.tilt:
            logs = np.log(chances) + self.tilt * gains
            top = max(float(logs.max()), -1e300)
            logs -= top
            self.log_scale += top
            self.part(self.weights, position)[...] = np.exp(logs).reshape(len(logs), -1)
            fall = -logs.min(initial=0, where=logs > -np.inf)
            self.decay[position + 1] = self.decay[position] + min(fall, 2 * DECAY)
