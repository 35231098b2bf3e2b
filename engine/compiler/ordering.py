"""Choosing the order in which variables are summed out."""

import heapq
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.compiler.scopes import Scopes
from engine.jit import inner, kernel

# What goes first. Staged models are often best swept from one end to the other. Each rule past
# the last is LEAST_FILL with noise of its own.
SMALLEST, LEAST_FILL, LATEST, EARLIEST = range(4)
_RULES = 100
_SLOTS_EACH = 16  # in the hash table of edges, for each variable
_ENTRIES_PER_PAIR = 25  # passed in messages, in the time that it takes to look up two variables
_MOST_FRUITLESS_WORK, _WORTH_A_CHECK = 1e8, 1e6


@dataclass(frozen=True, eq=False)
class Order:
    variables: Ints
    entries: float  # in all clusters together


def best_order(
    scopes: Scopes, sizes: Sequence[int], limit: float, check: Callable[[], None]
) -> Order | None:
    """The cheapest order found, or None if each needs more than ``limit`` entries.

    The search goes on only while it is cheap beside the message passing that it could save,
    and no order can do without reading the tables. ``check`` is called between tries.
    """
    bits, nothing = _bits(sizes), np.zeros(len(sizes), np.bool_)
    tables = np.exp2(np.diff(np.append(0, bits[scopes.axes].cumsum())[scopes.starts]))
    good_enough = max(8 * tables.max(initial=1), 2 * tables.sum())
    best, spent = None, 0
    for rule in range(_RULES):
        order, entries, pairs = _greedy(
            scopes.axes, scopes.starts, bits, nothing, rule, float(limit), math.inf
        )
        if entries < limit:
            best, limit = Order(order, entries), entries
        spent += pairs * _ENTRIES_PER_PAIR
        if spent > _WORTH_A_CHECK:
            check()
        at_stake = limit if best else min(limit, _MOST_FRUITLESS_WORK)
        if spent > at_stake or (best and best.entries < good_enough):
            break
    return best


def loopy_order(scopes: Scopes, sizes: Sequence[int], budget: int, first: Collection[int]) -> Ints:
    """An order for mini-buckets: a cluster over the budget will be split, so it adds no fill."""
    is_first = np.zeros(len(sizes), np.bool_)
    is_first[list(first)] = True
    return _greedy(
        scopes.axes, scopes.starts, _bits(sizes), is_first, SMALLEST, math.inf, math.log2(budget)
    )[0]


def _bits(sizes: Sequence[int]) -> Floats:
    """Multiples of 1/1024 add exactly, so equal clusters tie however they came about."""
    return np.asarray(np.rint(np.log2(sizes) * 1024) / 1024)


Chains = list[tuple[int, int]]  # an item, and the place of the next in its chain; 0 ends it


class _Graph(NamedTuple):
    """Numba's own sets are slow, and cannot be passed between kernels."""

    heads: Ints  # [variable]: the start of its chain of neighbours
    neighbours: Chains
    slots: Ints  # the start of each chain of edges in a hash table
    edges: Chains


@partial(kernel, small=30_000)
def _greedy(
    axes: Ints,
    starts: Ints,
    own_bits: Floats,
    is_first: Bools,
    rule: int,
    limit: float,
    split_bits: float,
) -> tuple[Ints, float, int]:
    """An order, cut short once its entries reach the limit; those; and the pairs looked up."""
    count, most_bits = len(own_bits), math.log2(limit)
    bits, ranks = own_bits.copy(), np.empty(count)  # the bits are of each variable's cluster
    is_left, order = np.empty(count, np.bool_), np.empty(count, np.int64)
    cluster, around = np.empty(count, np.int64), np.empty(count, np.int64)
    heads, slots = np.empty(count, np.int64), np.empty(_SLOTS_EACH * count + 1, np.int64)
    heads[:], slots[:], is_left[:] = 0, 0, False
    graph = _Graph(heads, [(0, 0)], slots, [(0, 0)])
    pairs = changed = done = 0
    for table in range(len(starts) - 1):
        pairs += _connect(graph, axes[starts[table] : starts[table + 1]], own_bits, bits)
    for variable in axes:
        if not is_left[variable]:
            is_left[variable], cluster[changed] = True, variable
            changed += 1
    queue, entries, noise, total = [(math.inf, 1)], 0.0, rule, changed
    while done < total:
        for variable in cluster[:changed]:
            if is_first[variable]:
                rank = 0.0
            elif rule == SMALLEST:
                rank = bits[variable]
            elif rule in (LATEST, EARLIEST):
                rank = float(variable if rule == EARLIEST else -variable)
            elif bits[variable] > most_bits:
                rank = math.inf
            else:
                size = _neighbours(graph, variable, is_left, around)
                rank = 2 * _missing_edges(graph, around[:size]) + bits[variable] / 64
                pairs += size * size // 2
                if rule != LEAST_FILL:
                    noise = (noise * 48271 + 1) % (2**31 - 1)
                    rank *= 1 + noise / 2**32
            ranks[variable] = rank
            heapq.heappush(queue, (rank, -variable))
        while True:
            rank, negated = heapq.heappop(queue)
            if is_left[-negated] and ranks[-negated] == rank:
                break
        variable = -negated
        entries += 2.0 ** min(bits[variable], 1000.0)
        if entries >= limit:
            break
        order[done], is_left[variable] = variable, False
        done += 1
        changed = _neighbours(graph, variable, is_left, cluster)
        pairs += 4 * (1 + changed)  # the queue's share
        for other in cluster[:changed]:
            bits[other] -= own_bits[variable]
        if bits[variable] <= split_bits:
            pairs += _connect(graph, cluster[:changed], own_bits, bits)
    return order[:done], entries, pairs


@inner
def _are_neighbours(slots: Ints, edges: Chains, first: int, second: int) -> bool:
    key = _key(slots, first, second)
    link = slots[key % len(slots)]
    while link and edges[link][0] != key:
        link = edges[link][1]
    return bool(link)


@inner
def _key(slots: Ints, first: int, second: int) -> int:
    return min(first, second) * (len(slots) // _SLOTS_EACH) + max(first, second)


@inner
def _connect(graph: _Graph, variables: Ints, own_bits: Floats, bits: Floats) -> int:
    """Make each a neighbour of all the others, and give the number of pairs."""
    heads, neighbours, slots, edges = graph
    for place in range(len(variables)):
        for other in range(place):
            first, second = variables[place], variables[other]
            if _are_neighbours(slots, edges, first, second):
                continue
            key = _key(slots, first, second)
            edges.append((key, slots[key % len(slots)]))
            slots[key % len(slots)] = len(edges) - 1
            for variable, neighbour in ((first, second), (second, first)):
                neighbours.append((neighbour, heads[variable]))
                heads[variable] = len(neighbours) - 1
                bits[variable] += own_bits[neighbour]
    return len(variables) ** 2 // 2


@inner
def _neighbours(graph: _Graph, variable: int, is_left: Bools, found: Ints) -> int:
    """List those that are left, and count them. The others are taken out of the chain."""
    heads, neighbours, _, _ = graph
    link, heads[variable], count = heads[variable], 0, 0
    while link:
        neighbour, onward = neighbours[link]
        if is_left[neighbour]:
            neighbours[link], heads[variable] = (neighbour, heads[variable]), link
            found[count] = neighbour
            count += 1
        link = onward
    return count


@inner
def _missing_edges(graph: _Graph, variables: Ints) -> int:
    (_, _, slots, edges), count = graph, 0
    for place in range(len(variables)):
        for other in range(place):
            count += not _are_neighbours(slots, edges, variables[place], variables[other])
    return count
