"""Choosing an order of elimination that hides from each decision what it would most like to see."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bounds.annealing import EARLIER, EVENTS, LINKS, SPLITTING, STATES, WIDEST, anneal
from engine.bounds.frontier_order import TooWide
from engine.bounds.harms import Harms
from engine.bounds.tables import Algebra, Scope
from engine.bounds.weights import Weights
from engine.compiler.network import Network
from engine.compiler.relevance import essential

_MOST_PRIVATE_STATES = 6  # an event is a subset of them
_LESSER = 0.25  # the weight of a harm that is indirect, or that branching removes anyway
_MOVES_AT_ONCE = 2**11
_HOT, _COLD = 0.2, 0.03  # in a decision's share of the harm
# The cost of passing a limit starts low, rises while the order is past it, and else falls.
_LENIENT, _STRICT, _TIGHTENING, _EASING = 0.01, 1.0, 10, 80

Lists = Mapping[int, set[int]]


class Order(NamedTuple):
    variables: Scope
    harm: float  # an estimate, which serves only to compare orders
    work: float  # about the entries of all the tables that it makes
    largest: float


class OrderSearch:
    """A decision goes after its descendants and before its parents, but for a private reading."""

    def __init__(self, network: Network, weights: Weights, algebra: Algebra, whole: bool) -> None:
        """With ``whole``, each decision's table names all its parents, and none goes before it."""
        self._network, self._weights, self._algebra = network, weights, algebra
        nodes = [node for node in essential(network) if node not in network.scores]
        self._variables = [node for node in nodes if node not in network.observed]
        self._number = {variable: index for index, variable in enumerate(self._variables)}
        self._decisions = sorted(self._number.keys() & network.decisions)
        if not self._decisions:
            raise TooWide
        scopes = [table.scope for table in (weights.factors | weights.gains).values()]
        scopes += [(d, *network.parents[d]) for d in self._decisions if whole]
        self._links: dict[int, set[int]] = defaultdict(set)
        for scope in scopes:
            for variable in scope:
                self._links[variable].update(set(scope) - {variable})
        self._before, self._whole = _precedence(network, nodes), whole
        count = len(self._variables)
        self._traits = np.ones((3, count))
        self._traits[STATES] = algebra.shape(self._variables)
        self._private, self._harms = np.full(count, -1), np.zeros((count, count))
        self._pairs = np.zeros((1, 2), np.int64)
        self._lists = self._listed()
        self._orders = np.tile(_smallest_first(self._lists, self._traits, algebra), (5, 1))
        self._scratch = np.zeros((2, count, 3)), np.zeros((2, count, WIDEST + 4), np.int64)
        self._random = np.random.default_rng(0)
        self.private: dict[int, int] = {}  # each sender's reading, which may go before it
        self.best = self._anneal(np.ones(3), 0, 0.0, 0.0)

    def weigh(self) -> Iterator[None]:
        """Estimate the harms, which ``improve`` needs, and find the private readings."""
        network, number, harms = self._network, self._number, self._harms
        estimate = Harms(self._weights, self._algebra)
        for decision in self._decisions:
            for variable, harm in estimate.of(decision, network.parents[decision]).items():
                harms[number[decision], number[variable]] = harm
            yield
        for decision in reversed(self._decisions) if self._whole else ():
            self._pass_back(decision)
        for decision in () if self._whole else self._decisions:
            readings = [
                parent
                for parent in network.parents[decision]
                if parent in network.tables and network.sizes[parent] <= _MOST_PRIVATE_STATES
            ]
            if readings and self._before[decision].intersection(self._decisions):
                self._keep_private(decision, max(readings, key=lambda v: harms[:, number[v]].sum()))
        for sender, reading in self.private.items():
            self._before[reading].remove(sender)
            self._links[reading].add(sender)
        harms /= harms.max() or 1
        odds = np.sqrt(harms.ravel()) + 1e-100
        drawn = self._random.choice(odds.size, 16 * len(number), p=odds / odds.sum())
        self._pairs, self._lists = np.column_stack(np.divmod(drawn, len(number))), self._listed()
        self.best = self._anneal(np.ones(3), 0, 0.0, 0.0)

    def wanted(self, variables: Scope) -> float:
        """The harm in showing these to every decision."""
        return float(self._harms[:, [self._number[variable] for variable in variables]].sum())

    def improve(self, work: float, largest: float, rounds: int) -> Iterator[None]:
        """Look for the least harm within these limits. A round takes a few milliseconds."""

        def rank(order: Order) -> tuple[float, float, float]:
            return max(1, order.work / work, order.largest / largest), order.harm, order.work

        limits, strictness = np.array([0, work, largest], float), _LENIENT
        self._orders[0] = [self._number[variable] for variable in self.best.variables]
        for temperature in np.geomspace(_HOT, _COLD, rounds) / len(self._decisions):
            order = self._anneal(limits, _MOVES_AT_ONCE, strictness, float(temperature))
            self.best = min(self.best, order, key=rank)
            strictness *= np.exp((_TIGHTENING if rank(order)[0] > 1 else -_EASING) / rounds)
            strictness = float(np.clip(strictness, _LENIENT, _STRICT))
            yield

    def _pass_back(self, receiver: int) -> None:
        """A sender can pass on what it is shown, and suit its signal to what the receiver knows.

        A receiver's own harm counts for less, since its rows have to be branched on anyway.
        """
        parents, harms = self._network.parents, self._harms
        heard = [self._number[parent] for parent in parents[receiver]]
        senders = set(parents[receiver]).intersection(self._decisions)
        for sender in senders:
            own = [self._number[parent] for parent in parents[sender]]
            passed = harms[self._number[receiver]].copy()
            passed[heard], passed[own] = _LESSER * passed[own].sum(), 0
            harms[self._number[sender]] += passed
        harms[self._number[receiver]] *= _LESSER if senders else 1

    def _keep_private(self, sender: int, reading: int) -> None:
        states, options = self._network.shape((reading, sender))
        own, source = self._number[sender], self._number[reading]
        self.private[sender], self._private[own] = reading, source
        self._traits[EVENTS, own] = 2**states * (options if self._links[sender] else 1)
        self._traits[SPLITTING, own] = options * 3**states / 8
        self._harms[:, own] += self._harms[:, source] * min(1, (options - 1) / states)

    def _listed(self) -> Ints:
        after: dict[int, set[int]] = defaultdict(set)
        for variable, others in self._before.items():
            for other in others:
                after[other].add(variable)
        planes: Sequence[Lists] = (self._links, self._before, after)
        longest = max([len(others) for plane in planes for others in plane.values()], default=0)
        lists = np.full((len(planes), len(self._number), 1 + longest), -1)
        for rows, plane in zip(lists, planes, strict=True):
            for variable, others in plane.items():
                rows[self._number[variable], : len(others)] = sorted(
                    self._number[v] for v in others
                )
        return lists

    def _anneal(self, limits: Floats, moves: int, strictness: float, temperature: float) -> Order:
        self._algebra.check()
        found, puzzle = np.zeros(3), (self._lists, self._traits, self._private, self._harms)
        settings = limits, strictness, temperature, self._random.random((moves, 4))
        anneal(*puzzle, self._whole, self._pairs, *settings, self._orders, *self._scratch, found)
        variables = tuple([self._variables[index] for index in self._orders[0].tolist()])
        return Order(variables, *found.tolist())


def _precedence(network: Network, nodes: list[int]) -> dict[int, set[int]]:
    """For each variable, some that must go before it. The rest follow from these."""
    before: dict[int, set[int]] = defaultdict(set)
    causes: dict[int, set[int]] = {}  # the nearest decisions at or above each node
    for node in nodes:
        is_free = node not in network.tables
        above = set[int]().union(*(causes[parent] for parent in network.parents[node]))
        causes[node] = {node} if is_free else above
        for earlier in above.union(network.parents[node]) if is_free else above:
            before[earlier].add(node)
    return before


def _smallest_first(lists: Ints, traits: Floats, algebra: Algebra) -> Ints:
    """A greedy order to start from."""
    logs = np.log(traits[STATES])
    count = len(logs)
    linked, waits = np.zeros((2, count, count + 1), bool)  # the last column takes the −1s
    linked[np.arange(count)[:, None], lists[LINKS]] = True
    waits[np.arange(count)[:, None], lists[EARLIER]] = True
    linked, waits = linked[:, :count], waits[:, :count]
    costs, waiting, order = linked @ logs, waits.sum(1), []
    for _ in range(count):
        algebra.check()
        variable = count - 1 - int(np.where(waiting, np.inf, costs)[::-1].argmin())
        near = np.flatnonzero(linked[variable])
        linked[np.ix_(near, near)] = True
        linked[near, near] = linked[near, variable] = False
        costs[near] = linked[near] @ logs
        waiting -= waits[:, variable]
        waiting[variable] = -1
        order.append(variable)
    return np.array(order, np.int64)
