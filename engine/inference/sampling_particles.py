"""Compiled sampling of a population of weighted particles, resampled when the weights spread."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.compiler.network import Network
from engine.inference.sampling_proposal import WEIGH, Proposal
from engine.jit import kernel

States = NDArray[np.int32]  # [node, particle]

DRAWS_BETWEEN_CHECKS = 200_000  # a few milliseconds


class Tables(NamedTuple):
    """Many tables in flat arrays. Table t's scope is ``nodes[first_axis[t]:first_axis[t + 1]]``."""

    cells: Floats
    first_cell: Ints
    first_axis: Ints
    nodes: Ints
    sizes: Ints  # of every node in the network


def flatten(
    network: Network, scopes: Sequence[tuple[int, ...]], tables: Sequence[Floats]
) -> Tables:
    return Tables(
        np.concatenate([np.empty(0), *tables], axis=None),
        np.cumsum([0, *(table.size for table in tables)], dtype=np.int64),
        np.cumsum([0, *map(len, scopes)], dtype=np.int64),
        np.array([node for scope in scopes for node in scope], dtype=np.int64),
        np.array(network.sizes, dtype=np.int64),
    )


class Population(NamedTuple):
    states: States
    weights: Floats  # sum to 1
    log_mass: float  # the log of an unbiased estimate of the proposal's mean weight


class Sampler:
    def __init__(self, network: Network, proposal: Proposal) -> None:
        steps = proposal.steps
        self.log_scale = proposal.log_scale
        self.drawn = np.array([step.node for step in steps], dtype=np.int64)
        self.tables = flatten(network, [s.scope for s in steps], [s.table for s in steps])
        step_of_axis = np.repeat(np.arange(len(steps)), np.diff(self.tables.first_axis))
        self.first_use = np.full(len(network.sizes), len(steps))
        self.last_use = np.full(len(network.sizes), -1)
        np.minimum.at(self.first_use, self.tables.nodes, step_of_axis)
        np.maximum.at(self.last_use, self.tables.nodes, step_of_axis)

    def run(
        self, size: int, rng: np.random.Generator, interrupted: Callable[[], bool]
    ) -> Population | None:
        """A population that is independent of all others, or None if interrupted."""
        states = np.zeros((len(self.last_use), size), dtype=np.int32)
        log_weights, log_mass = np.zeros(size), self.log_scale
        genealogy: list[tuple[int, Ints]] = []
        step, stride = 0, max(1, DRAWS_BETWEEN_CHECKS // size)
        while step < len(self.drawn):
            if interrupted():
                return None
            end, key = min(step + stride, len(self.drawn)), rng.integers(2**64, dtype=np.uint64)
            step, uneven = advance(self.tables, self.drawn, step, end, states, log_weights, key)
            if uneven:
                weights, log_mean = normalise(log_weights)
                log_mass += log_mean
                if log_mass == -math.inf:
                    break
                cumulative = weights.cumsum()
                spokes = (rng.random() + np.arange(size)) * (cumulative[-1] / size)
                ancestors = cumulative[:-1].searchsorted(spokes, side="right")
                # Copying only the nodes still needed keeps the cost linear in the network's size.
                needed = np.flatnonzero((self.first_use < step) & (self.last_use >= step))
                states[needed] = states[needed].take(ancestors, axis=1)
                genealogy.append((step, ancestors))
                log_weights[:] = 0
        self._trace_back(states, genealogy)
        weights, log_mean = normalise(log_weights)
        return Population(states, weights, log_mass + log_mean)

    def _trace_back(self, states: States, genealogy: list[tuple[int, Ints]]) -> None:
        """Give each final particle its ancestors' states of the nodes that were left behind."""
        lineage = np.arange(states.shape[1])
        starts = [0, *(step for step, _ in genealogy)]
        for start, (end, ancestors) in reversed(list(zip(starts, genealogy, strict=False))):
            lineage = ancestors[lineage]
            left = np.flatnonzero((self.last_use >= start) & (self.last_use < end))
            states[left] = states[left].take(lineage, axis=1)


def normalise(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to 1 (or are all 0), and the log of their mean before that."""
    peak = float(log_weights.max())
    if peak == -math.inf:
        return np.zeros(len(log_weights)), peak
    weights = np.exp(log_weights - peak)
    return weights / weights.sum(), peak + math.log(weights.mean())


@kernel
def _locate(tables: Tables, table: int, skipped: int, states: States, cells: Ints) -> None:
    """Each particle's cell in a table, with the ``skipped`` last axes at their first state."""
    for particle in range(len(cells)):
        cells[particle] = tables.first_cell[table]
    stride, end = 1, tables.first_axis[table + 1]
    for axis in range(end - 1, tables.first_axis[table] - 1, -1):
        node = tables.nodes[axis]
        if axis < end - skipped:
            for particle in range(len(cells)):
                cells[particle] += stride * states[node, particle]
        stride *= tables.sizes[node]


@kernel
def advance(
    tables: Tables,
    drawn: Ints,
    start: int,
    end: int,
    states: States,
    log_weights: Floats,
    key: np.uint64,
) -> tuple[int, bool]:
    """Take steps until ``end``, or until the weights are worth under half as many even ones."""
    size, values = len(log_weights), tables.cells
    cells = np.empty(size, np.int64)
    for step in range(start, end):
        node = drawn[step]
        _locate(tables, step, np.int64(node != WEIGH), states, cells)  # type: ignore[arg-type]
        if node == WEIGH:
            peak, total, squares = -np.inf, 0.0, 0.0
            for particle in range(size):
                log_weights[particle] += values[cells[particle]]
                if log_weights[particle] > peak:
                    peak = log_weights[particle]
            for particle in range(size):
                weight = math.exp(log_weights[particle] - peak)
                total += weight
                squares += weight * weight
            if not 2 * total * total >= size * squares:
                return step + 1, True
            continue
        thresholds = tables.sizes[node] - 1
        for particle in range(size):
            # SplitMix64, written out because a call to NumPy's generator would triple the cost.
            key += np.uint64(0x9E3779B97F4A7C15)
            bits = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
            bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
            uniform = np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53
            state = 0
            for threshold in range(thresholds):
                uniform -= values[np.uint64(cells[particle] + threshold)]
                state += uniform >= 0
            states[node, particle] = state
    return end, False


@kernel
def tally(
    tables: Tables, summed: int, states: States, weights: Floats, visits: Floats, totals: Floats
) -> None:
    """Add each particle's weight to the cells it visits, and total the first ``summed`` tables."""
    cells = np.empty(len(weights), np.int64)
    for table in range(len(tables.first_cell) - 1):
        _locate(tables, table, np.int64(0), states, cells)  # type: ignore[arg-type]
        for particle in range(len(weights)):
            visits[np.uint64(cells[particle])] += weights[particle]
        if table < summed:
            for particle in range(len(weights)):
                totals[particle] += tables.cells[np.uint64(cells[particle])]
