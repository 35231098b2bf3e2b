"""Branch and bound in a hiding order, for each policy of a sender in turn.

While a sender's policy is open, its receivers are let see its reading. Once that is fixed, the
reading is hidden like any other cause, and most policies are ruled out by their first bound. This
is conditioning as in Pearl, "Fusion, Propagation, and Structuring in Belief Networks" (1986), with
a whole policy in place of a variable's state.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Bools
from engine.bounds.branch_and_bound import BranchAndBound
from engine.bounds.frontier_order import Limits, TooWide, steps_in_order
from engine.bounds.frontiers import Frontiers
from engine.bounds.gap import OptimalityGap
from engine.bounds.hiding import hidden_bound
from engine.bounds.hiding_order import OrderSearch
from engine.bounds.mirrors import twins
from engine.bounds.screens import screened
from engine.bounds.tables import Algebra, Scope
from engine.bounds.weights import Weights
from engine.compiler.network import Network, Strategy, one_hot
from engine.compiler.relevance import ancestry, essential

_MOST_POLICIES = 2**10
_FIRST_BOUNDS = 2**16, 2**20  # the work of an order for every case, and for those that survive it
_BRANCHING = 2**18
_HOPELESS = 1.0  # a total harm as great as the greatest that any one variable can do
_ROUNDS = 30
_PATIENCE = 32  # batches of nodes, after which a case is split again if it can be


class Conditioning:
    """A *case* gives the policies of some senders."""

    def __init__(
        self, network: Network, gap: OptimalityGap, check: Callable[[], None], room: int
    ) -> None:
        """``room`` is the number of entries that may be held at once."""
        self._network, self._gap, self._room = network, gap, room
        self._work = min(_BRANCHING, room // 100)
        self._screened = screened(network, Algebra(network.sizes, check))
        self._algebra = Algebra(self._screened.sizes, check)
        deciding = set(essential(network)).intersection(network.decisions)
        parents = [parent for decision in deciding for parent in network.parents[decision]]
        self._heard = deciding.intersection(ancestry(network, parents))
        self._open: list[tuple[float, Strategy]] = [(math.inf, {})]  # the highest bound last
        self._orders: dict[frozenset[int], Scope] = {}  # to branch in, by the senders fixed
        self._settled = -math.inf  # the highest bound of a case that is done with

    def turns(self) -> Iterator[None]:
        """Close the gap in short turns, or raise TooWide."""
        gap = self._gap
        while self._open and self._open[-1][0] > gap.value + gap.tolerance:
            bound, case = self._open.pop()
            senders = self._senders(case)
            if case or not senders:
                frontiers = yield from self._frontiers(case)
                search = BranchAndBound(frontiers, gap, self._room // 3, case, self._heard)
                for _ in range(_PATIENCE) if senders else itertools.count():
                    bound = min(bound, search.bound)
                    self._offer(bound)
                    yield
                    if not search.open_nodes:
                        self._settled, senders = max(self._settled, bound), {}
                        break
                    search.expand()
            if senders:
                yield from self._split(bound, case, senders)
        self._open.clear()
        self._offer(gap.value)

    def _offer(self, bound: float) -> None:
        self._gap.offer_bound(max(self._settled, bound, *(other for other, _ in self._open[-1:])))

    def _senders(self, case: Strategy) -> dict[int, Bools]:
        """The open decisions that others can hear and that have few policies, with their rows."""
        network, senders = self._network, {}
        for sender in sorted(self._heard - case.keys()):
            parents = network.parents[sender]
            states = [np.unique(case[p]) if p in case else range(network.sizes[p]) for p in parents]
            if 1 < math.prod(map(len, states)) <= math.log(_MOST_POLICIES, network.sizes[sender]):
                senders[sender] = np.zeros(network.shape(parents), bool)
                senders[sender][np.ix_(*states)] = True
        return senders

    def _split(self, bound: float, case: Strategy, senders: dict[int, Bools]) -> Iterator[None]:
        """Open a case for each policy of the sender whose knowledge is the most wanted."""
        network, algebra = self._screened, self._algebra
        search = yield from self._weighed(_given(network, case), whole=False)
        sender = max(senders, key=lambda sender: search.wanted(network.parents[sender]))
        policies = _policies(_given(network, case), sender, senders[sender])
        cases = [{**case, sender: policy} for policy in policies]
        if not case:  # bounding all cases would be wasted if none could then be searched
            yield from self._order(cases[-1], _ROUNDS // 2)
        search = yield from self._weighed(_given(network, cases[-1]), whole=False)
        bounds = [bound] * len(cases)
        for work in _FIRST_BOUNDS:
            yield from search.improve(work, work, _ROUNDS)
            if search.best.work > work:
                raise TooWide
            for index, narrower in enumerate(cases):
                if bounds[index] > self._gap.value:
                    given = _given(network, narrower)
                    own = yield from hidden_bound(given, search, algebra, self._room)
                    bounds[index] = min(bounds[index], own)
        self._open += zip(bounds, cases, strict=True)
        self._open.sort(key=lambda entry: entry[0])

    def _frontiers(self, case: Strategy) -> Generator[None, None, Frontiers]:
        if frozenset(case) not in self._orders:
            self._orders[frozenset(case)] = yield from self._order(case, _ROUNDS)
        given, limits = _given(self._network, case), Limits(0, 8 * self._work, 8 * self._work)
        steps = steps_in_order(given, self._algebra, limits, self._orders[frozenset(case)])
        return Frontiers(given, self._algebra, steps)

    def _order(self, case: Strategy, rounds: int) -> Generator[None, None, Scope]:
        """To branch in. Screens are left out, since their slack would take many more nodes."""
        search = yield from self._weighed(_given(self._network, case), whole=True)
        yield from search.improve(self._work, self._work, rounds)
        if search.best.work > self._work or search.best.harm > _HOPELESS:
            raise TooWide
        return search.best.variables

    def _weighed(self, network: Network, whole: bool) -> Generator[None, None, OrderSearch]:
        search = OrderSearch(network, Weights(network), self._algebra, whole)
        yield from search.weigh()
        return search


def _given(network: Network, case: Strategy) -> Network:
    """Unlike ``Network.following``, this keeps every arc, so that cases can share an order."""
    tables = {sender: one_hot(policy, network.sizes[sender]) for sender, policy in case.items()}
    free = tuple([decision for decision in network.decisions if decision not in case])
    return replace(network, tables=network.tables | tables, decisions=free)


def _policies(network: Network, sender: int, rows: Bools) -> Iterator[Array]:
    """All that differ in these rows, but for mere swaps of twin options."""
    earlier = twins(network, sender)
    for picks in itertools.product(range(len(earlier)), repeat=int(rows.sum())):
        if all(earlier[pick] in (None, *picks[:row]) for row, pick in enumerate(picks)):
            policy = np.full(rows.shape, picks[0])
            policy[rows] = picks
            yield policy
