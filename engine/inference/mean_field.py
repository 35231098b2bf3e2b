"""Beliefs from the fully factorised distribution that is closest to the network's."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.network import Network
from engine.inference.sampling import draw
from engine.inference.sampling_particles import Tables, flatten
from engine.jit import kernel

MAX_SWEEPS = 200
TOLERANCE = 1e-7
# Stands in for a probability of 0, whose logarithm would veto every state of an unsure neighbour.
SMALLEST_PROBABILITY = 1e-12
_CELLS_AT_ONCE = 500_000


def mean_field(network: Network, check: Callable[[], None] = lambda: None) -> dict[int, Floats]:
    """Approximate marginals of every chance node, in a network with no free decisions.

    Coordinate ascent on the evidence lower bound covers the ancestors of the findings. The other
    nodes cannot change those, so each follows from its parents as if they were independent; that
    keeps a deterministic policy from freezing what it observes.
    ``check`` is called often, and may raise.
    """
    coupled = set(network.observed)
    for node in reversed(range(len(network.sizes))):
        if node in coupled:
            coupled.update(network.parents[node])
    first_state = np.cumsum([0, *network.sizes], dtype=np.int64)
    beliefs = np.zeros(first_state[-1])
    beliefs[first_state[:-1]] = 1
    if coupled:
        # Starting from one possible world keeps the ascent away from contradictions.
        samples = draw(network, {}, 64, check=check)
        beliefs[:] = 0
        beliefs[first_state[:-1] + samples.states[samples.weights.argmax()]] = 1
        _ascend(network, sorted(coupled), first_state, beliefs, check)
    free = sorted(network.tables.keys() - coupled)
    nodes = np.array(free, dtype=np.int64)
    _sweep(
        _families(network, free), nodes, np.arange(len(free)), False, first_state, beliefs, check
    )
    return {node: beliefs[first_state[node] : first_state[node + 1]] for node in network.tables}


def _families(network: Network, nodes: list[int]) -> Tables:
    scopes = [(*network.parents[node], node) for node in nodes]
    return flatten(network, scopes, [network.tables[node] for node in nodes])


def _ascend(
    network: Network,
    coupled: list[int],
    first_state: Ints,
    beliefs: Floats,
    check: Callable[[], None],
) -> None:
    tables = _families(network, coupled)
    tables = tables._replace(cells=np.log(np.maximum(tables.cells, SMALLEST_PROBABILITY)))
    by_node = np.argsort(tables.nodes, kind="stable")
    holders = np.repeat(np.arange(len(coupled)), np.diff(tables.first_axis))[by_node]
    for _ in range(MAX_SWEEPS):
        if (
            _sweep(tables, tables.nodes[by_node], holders, True, first_state, beliefs, check)
            < TOLERANCE
        ):
            break


def _sweep(
    tables: Tables,
    nodes: Ints,
    holders: Ints,
    logs: bool,
    first_state: Ints,
    beliefs: Floats,
    check: Callable[[], None],
) -> float:
    """``_update`` in stretches of whole nodes, with checks between."""
    starts = np.flatnonzero(np.diff(nodes, prepend=-1))
    marks = np.cumsum(np.diff(tables.first_cell)[holders])[starts] // _CELLS_AT_ONCE
    change = 0.0
    for start, end in pairwise([*starts[np.diff(marks, prepend=-1) > 0], len(nodes)]):
        check()
        part = slice(start, end)
        change = max(
            change, _update(tables, nodes[part], holders[part], logs, first_state, beliefs)
        )
    return change


@kernel
def _update(
    tables: Tables, nodes: Ints, holders: Ints, logs: bool, first_state: Ints, beliefs: Floats
) -> float:
    """Set each node's belief from the expectations of its tables, and return the largest change.

    Table ``holders[i]`` counts toward ``nodes[i]``, and a node's entries are adjacent.
    """
    sums, change = np.zeros(len(beliefs)), 0.0
    for entry in range(len(nodes)):
        node, table = nodes[entry], holders[entry]
        start, end = first_state[node], first_state[node + 1]
        for cell in range(tables.first_cell[table], tables.first_cell[table + 1]):
            rest, term, own = cell - tables.first_cell[table], tables.cells[cell], 0
            for axis in range(tables.first_axis[table + 1] - 1, tables.first_axis[table] - 1, -1):
                other = tables.nodes[axis]
                state = rest % tables.sizes[other]
                rest //= tables.sizes[other]
                if other == node:
                    own = state
                else:
                    term *= beliefs[first_state[other] + state]
            sums[start + own] += term
        if entry + 1 < len(nodes) and nodes[entry + 1] == node:
            continue
        peak, total = -np.inf, 0.0
        for state in range(start, end):
            peak = max(peak, sums[state])
        for state in range(start, end):
            if logs:
                sums[state] = math.exp(sums[state] - peak)
            total += sums[state]
        for state in range(start, end):
            change = max(change, abs(sums[state] / total - beliefs[state]))
            beliefs[state] = sums[state] / total
    return change
