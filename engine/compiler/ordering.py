"""Choosing the order in which variables are summed out."""

import heapq
import math
import random
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

Scope = tuple[int, ...]
Neighbours = dict[int, set[int]]
# Ranks a variable, given the graph and the logarithm of the size of its cluster. Lowest goes first.
Rank = Callable[[Neighbours, int, float], float]

# Ordering one variable takes about as long as passing messages over this many table entries.
ENTRIES_PER_VARIABLE = 40_000
_MAX_RANDOM_TRIES = 24
_MOST_FRUITLESS_WORK = 3e8


@dataclass(frozen=True)
class Order:
    variables: list[int]
    entries: float  # in all clusters together


def best_order(
    scopes: Sequence[Scope], sizes: Sequence[int], limit: float, check: Callable[[], None]
) -> Order | None:
    """The cheapest order found, or None if each needs more than ``limit`` entries.

    The search goes on only while it is cheap beside the message passing that it could save,
    and no order can do without reading the tables.
    ``check`` is called now and then, and may raise.
    """
    graph = _graph(scopes)
    tables = [math.prod([sizes[v] for v in scope]) for scope in scopes]
    good_enough = max(8 * max(tables, default=1), 2 * sum(tables))
    best, spent = None, 0
    for rank in _ranks(math.log2(limit)):
        best = _greedy(graph, sizes, rank, best.entries if best else limit, check) or best
        spent += len(graph) * ENTRIES_PER_VARIABLE
        at_stake = best.entries if best else min(limit, _MOST_FRUITLESS_WORK)
        if spent > at_stake or (best and best.entries < good_enough):
            break
    return best


def loopy_order(
    scopes: Sequence[Scope],
    sizes: Sequence[int],
    budget: int,
    first: Container[int],
    check: Callable[[], None],
) -> list[int]:
    """An order for mini-buckets: a cluster over the budget will be split, so it adds no fill."""

    def rank(graph: Neighbours, variable: int, bits: float) -> float:
        return 0 if variable in first else bits

    order = _greedy(_graph(scopes), sizes, rank, math.inf, check, math.log2(budget))
    assert order is not None
    return order.variables


def _graph(scopes: Iterable[Scope]) -> Neighbours:
    """Each variable counts among its own neighbours, so its set is its cluster."""
    graph: Neighbours = {}
    for scope in scopes:
        for variable in scope:
            if variable in graph:
                graph[variable].update(scope)
            else:
                graph[variable] = set(scope)
    return graph


def _ranks(most_bits: float) -> Iterator[Rank]:
    def by_fill(graph: Neighbours, variable: int, bits: float) -> float:
        if bits > most_bits:
            return math.inf
        cluster = graph[variable]
        return sum([len(cluster - graph[other]) for other in cluster]) + bits / 64

    yield lambda graph, variable, bits: bits
    yield by_fill
    # Staged models are often best swept from one end to the other.
    yield lambda graph, variable, bits: -variable
    yield lambda graph, variable, bits: variable
    noise = random.Random(0).random
    for _ in range(_MAX_RANDOM_TRIES):
        yield lambda graph, variable, bits: by_fill(graph, variable, bits) * (1 + noise() / 2)


def _greedy(
    start: Neighbours,
    sizes: Sequence[int],
    rank: Rank,
    limit: float,
    check: Callable[[], None],
    split_bits: float = math.inf,
) -> Order | None:
    graph = {variable: set(cluster) for variable, cluster in start.items()}
    # Multiples of 1/1024 add exactly, so equal clusters tie however they came about.
    own_bits = {variable: round(math.log2(sizes[variable]) * 1024) / 1024 for variable in graph}
    bits_of = own_bits.__getitem__
    bits = {variable: sum(map(bits_of, cluster)) for variable, cluster in graph.items()}
    ranks = {variable: rank(graph, variable, bits[variable]) for variable in graph}
    queue = [(value, -variable) for variable, value in ranks.items()]
    heapq.heapify(queue)
    order: list[int] = []
    entries = 0.0
    while graph:
        value, variable = heapq.heappop(queue)
        variable = -variable
        if variable not in graph or ranks[variable] != value:
            continue
        entries += 2 ** min(bits[variable], 1000)
        if entries >= limit:
            return None
        order.append(variable)
        if len(order) % 256 == 0:
            check()
        cluster = graph.pop(variable)
        cluster.discard(variable)
        fills = bits[variable] <= split_bits
        for other in cluster:
            neighbours = graph[other]
            neighbours.discard(variable)
            bits[other] -= own_bits[variable]
            if fills and not cluster <= neighbours:
                bits[other] += sum(map(bits_of, cluster - neighbours))
                neighbours |= cluster
        for other in cluster:
            ranks[other] = value = rank(graph, other, bits[other])
            heapq.heappush(queue, (value, -other))
    return Order(order, entries)
