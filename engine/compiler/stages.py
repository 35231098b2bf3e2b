"""A perfect-recall network as a process with a hidden state: one stage for each event.

An event is seeing one node, or taking one decision. The *state* before a stage is the outcome of
the nodes that have happened and still matter, whether they were seen or not. Only states that can
arise are listed, so what is known, or follows from the rest, costs little.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints, summed
from engine.compiler.network import Network
from engine.compiler.relevance import ancestry

OPENING = -1  # the event of the first stage, which takes in the evidence and shows nothing
MOST_STATES = 2**12
_MOST_COURSES = 2**21  # through one stage
_CELLS_PER_ENTRY = 16  # of courses, that may be worked through for each entry allowed
_WIDEST_EXPONENT = 100.0  # of one tilted utility; products of a few must stay within range


class Unstageable(Exception):
    """The state is too large, or the tilt too steep for plain weights."""


@dataclass(frozen=True, eq=False)
class Stage:
    """Its entries, sorted by outcome and then by state, are the ways to get to the next stage.

    Under a tilt the scores are factors of the weights, and the rewards are 0.
    """

    node: int
    is_choice: bool
    held: tuple[int, ...]  # the nodes of the state
    states: Ints  # [state, held node]
    onward: int  # the number of states of the next stage
    starts: Ints  # [outcome × state + 1]: where the entries of each begin
    targets: Ints
    chances: Floats
    weights: Floats
    gains: Floats  # the weight times the mean score on the way
    rewards: Floats  # [outcome, state]: the sum of those gains

    @property
    def outcomes(self) -> int:
        return len(self.rewards)

    @property
    def size(self) -> int:
        return len(self.states)


@dataclass(frozen=True, eq=False)
class Process:
    """Its *worth* is linear in the belief, and rises with the network's objective."""

    stages: tuple[Stage, ...]
    tilt: float
    log_scale: float  # that was taken out of the tilted weights

    @property
    def final_worth(self) -> float:
        return float(np.sign(self.tilt))

    def objective(self, worth: Floats) -> Floats:
        if not self.tilt:
            return worth
        with np.errstate(divide="ignore"):
            return np.asarray((np.log(np.abs(worth)) + self.log_scale) / self.tilt)


def staged(network: Network, most_entries: float, check: Callable[[], None]) -> Process:
    """Raises ``Unstageable``. Evidence must not lie below a decision."""
    schedule = _Schedule(network)
    courses, stages = _Courses(network, min(_MOST_COURSES, most_entries)), []
    cells_left = _CELLS_PER_ENTRY * most_entries
    for place, event in enumerate(schedule.events):
        is_choice = event != OPENING and event not in network.tables
        courses.begin()
        for node in schedule.due(place):
            check()
            courses.extend(node, is_event=node == event)
            if (cells_left := cells_left - courses.cells) < 0:
                raise Unstageable
            courses.keep(schedule.needed_after(node, event))
        stages.append(courses.finish(event, is_choice, schedule.held))
        most_entries -= len(stages[-1].targets)
        if most_entries < 0:
            raise Unstageable
    if not (evidence := stages[0].chances.sum()) > 0:
        raise Unstageable
    first, scale = stages[0], 1 / evidence
    stages[0] = replace(
        first, chances=first.chances * scale, weights=first.weights * scale,
        gains=first.gains * scale, rewards=first.rewards * scale,
    )  # fmt: skip
    return Process(tuple(stages), network.tilt, courses.log_scale)


class _Schedule:
    """When each node happens: as late as it can, or sooner if that makes the state smaller."""

    def __init__(self, network: Network) -> None:
        assert network.revealed is not None
        self._network = network
        self._free = free = set(network.decisions)
        turns = [(when, 0, n) for n, when in network.revealed.items() if n not in free]
        turns = sorted([*turns, *((node, 1, node) for node in free)])
        last = turns.index((max(free), 1, max(free)))
        self.events = [OPENING, *(node for _, _, node in turns[: last + 1])]
        self._turn = {node: place for place, node in enumerate(self.events)}
        nodes = ancestry(network, [*self.events[1:], *network.scores, *network.observed])
        self._latest = self._deadlines(nodes)
        self._waiting: list[list[int]] = [[] for _ in self.events]
        for node in nodes:
            self._waiting[self._latest[node]].append(node)
        self._uses = Counter(p for n in nodes if n not in free for p in network.parents[n])
        self._uses.update(self.events[1:])
        self._done = set[int]()
        self.held: set[int] = set()

    def _deadlines(self, nodes: Sequence[int]) -> dict[int, int]:
        """A utility is due as soon as it waits for no event, and brings on what only it needs."""
        network = self._network
        latest = {n: self._turn[n] for n in self.events[1:]} | dict.fromkeys(network.observed, 0)

        def pass_back() -> None:
            for node in reversed(nodes):
                if node in latest and node not in self._free:
                    for parent in network.parents[node]:
                        latest[parent] = min(latest.get(parent, latest[node]), latest[node])

        pass_back()
        earliest = dict(latest)
        for node in (each for each in nodes if each not in latest):
            earliest[node] = max((earliest[p] for p in network.parents[node]), default=0)
        latest |= {node: earliest[node] for node in network.scores}
        pass_back()
        if any(latest[node] < self._turn[node] for node in network.decisions):
            raise Unstageable
        return latest

    def due(self, place: int) -> list[int]:
        """The nodes that happen in a stage, parents first. The event is there even if it has."""
        event = self.events[place]
        needed = [node for node in self._waiting[place] if node not in self._done]
        if event != OPENING and event not in needed:
            needed.insert(0, event)
        made, sooner = set(needed), []
        for later in range(place + 1, len(self.events)):
            if self.events[later] in self._free:
                break
            for node in self._waiting[later]:
                is_open = node not in self._done and node not in self._turn
                if is_open and all(p in made or p in self._done for p in self._parents(node)):
                    made.add(node)
                    sooner.append(node)
        return needed + sooner[: self._best_count(needed, sooner, event)]

    def _best_count(self, needed: list[int], sooner: list[int], event: int) -> int:
        held, spent, widths = {*self.held, *needed}, Counter([event]), []
        for count in range(len(sooner) + 1):
            for node in sooner[count - 1 : count] if count else needed:
                held.add(node)
                spent.update(self._parents(node))
            sizes = (self._network.sizes[n] for n in held if self._uses[n] > spent[n])
            widths.append((math.prod(sizes), -count))
        return -min(widths)[1]

    def _parents(self, node: int) -> tuple[int, ...]:
        return () if node in self._free or node in self._done else self._network.parents[node]

    def needed_after(self, node: int, event: int) -> set[int]:
        """Notes that the node has happened."""
        self._uses.subtract([*self._parents(node), *[event] * (node == event)])
        self._done.add(node)
        self.held = {each for each in (*self.held, node) if self._uses[each] > 0}
        return self.held


class _Courses:
    """The ways through one stage: rows of outcomes, after the state and the event's outcome."""

    def __init__(self, network: Network, most: float) -> None:
        self._network, self._most = network, most
        self._held: tuple[int, ...] = ()
        self._states = np.zeros((1, 0), np.int64)
        self._weights: Floats = np.ones(1)
        self.log_scale = 0.0

    @property
    def cells(self) -> int:
        return self._rows.size

    def begin(self) -> None:
        count = len(self._states)
        self._nodes = list(self._held)
        self._rows = np.column_stack([np.zeros(count, np.int64), np.arange(count), self._states])
        self._sums = np.tile([1.0, 1.0, 0.0], (count, 1))  # the chance, the weight and the gain

    def extend(self, node: int, is_event: bool) -> None:
        network = self._network
        if node in network.scores:
            self._score(network.scores[node], network.parents[node])
        elif node not in self._nodes:
            shape = len(self._rows), network.sizes[node]
            if math.prod(shape) > self._most:
                raise Unstageable
            chances = np.ones(shape)
            if node in network.tables:
                chances *= network.tables[node][self._columns(network.parents[node])]
            row, outcome = np.nonzero(chances)
            self._rows = np.column_stack([self._rows[row], outcome])
            self._sums = self._sums[row] * chances[row, outcome, None]
            self._nodes.append(node)
        if is_event:
            self._rows[:, 0] = self._columns([node])[0]

    def _score(self, scores: Floats, parents: Iterable[int]) -> None:
        if not (tilt := self._network.tilt):
            self._sums[:, 2] += self._sums[:, 1] * scores[self._columns(parents)]
            return
        exponents = tilt * scores
        finite = exponents[np.isfinite(exponents)]
        if not len(finite) or np.ptp(finite) > _WIDEST_EXPONENT:
            raise Unstageable
        self._sums[:, 1] *= np.exp(exponents - finite.max())[self._columns(parents)]
        self.log_scale += float(finite.max())

    def _columns(self, nodes: Iterable[int]) -> tuple[Ints, ...]:
        return tuple(self._rows[:, 2 + self._nodes.index(node)] for node in nodes)

    def keep(self, needed: set[int]) -> None:
        if len(needed) < len(self._nodes):
            kept = [place for place, node in enumerate(self._nodes) if node in needed]
            self._nodes = [self._nodes[place] for place in kept]
            self._merge(self._rows[:, [0, 1, *(2 + place for place in kept)]])

    def _merge(self, rows: Ints) -> None:
        self._rows, groups = _distinct(rows)
        self._sums = np.column_stack([summed(groups, each) for each in self._sums.T])

    def _rescale(self, targets: Ints) -> None:
        """Keeps the weight of acting at random near 1, however many stages there are."""
        weights = self._sums[:, 1]
        self._weights = summed(targets, weights * self._weights[self._rows[:, 1]])
        if not (scale := float(self._weights.sum())) > 0:
            raise Unstageable
        weights /= scale
        self._weights /= scale
        self.log_scale += math.log(scale)

    def finish(self, event: int, is_choice: bool, needed: set[int]) -> Stage:
        self.keep(needed)
        self._merge(self._rows)
        onward, targets = _distinct(self._rows[:, 2:])
        if len(onward) > MOST_STATES:
            raise Unstageable
        outcomes, size = 1 if event == OPENING else self._network.sizes[event], len(self._states)
        cells = self._rows[:, 0] * size + self._rows[:, 1]
        if self._network.tilt:
            self._rescale(targets)
        chances, weights, gains = np.ascontiguousarray(self._sums.T)
        stage = Stage(
            event, is_choice, self._held, self._states, len(onward),
            np.searchsorted(cells, np.arange(outcomes * size + 1)), targets, chances, weights,
            gains, summed(cells, gains, outcomes * size).reshape(outcomes, size),
        )  # fmt: skip
        self._held, self._states = tuple(self._nodes), onward
        return stage


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """In ascending order, and the place of each row among them."""
    sizes = rows.max(0, initial=0) + 1
    if not len(rows) or math.prod(sizes.tolist()) >= 2**62:
        raise Unstageable
    strides = np.cumprod([1, *sizes[::-1]])[-2::-1] if len(sizes) else sizes
    _, first, places = np.unique(rows @ strides, return_index=True, return_inverse=True)
    return rows[first], places
