"""A policy graph in words: for each decision its states, their options, and where each leads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice

import numpy as np

from engine.analysis.cases import Condition, conditions_text, period_name, row_text
from engine.analysis.copies import origin, policy_label, seen_from
from engine.arrays import Floats
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy_graph import PolicyGraph, Reading, Turn
from engine.wording import counted, listed, percent

_MOST_MOVES = 12  # from one state
_MOST_OUTCOMES, _SLIGHT = 3, 0.005  # that a belief is told by; and the chance of one left unsaid


@dataclass(frozen=True, slots=True)
class Move:
    case: str  # as in "if Test is ok"; empty if there is no other
    state: int  # of the next decision, counted from 1


@dataclass(frozen=True, slots=True)
class State:
    number: int
    belief: str
    option: str
    probability: float
    moves: tuple[Move, ...]
    has_more_moves: bool


@dataclass(frozen=True, eq=False)
class Stretch:
    """Decisions in a row whose states act alike. Most are just one."""

    title: str
    turns: tuple[Turn, ...]
    readings: tuple[Reading, ...]  # between the first and the next decision
    following: Turn | None

    @property
    def size(self) -> int:
        return len(self.turns[0].choices)


def own_graph(solution: Solution) -> PolicyGraph | None:
    """The graph, if it was made for this very diagram, so that its beliefs hold."""
    graph, policies = solution.policy_graph, solution.policies
    if graph is None or not solution.utilities:
        return None
    fresh = all(
        name in policies and policies[name].probabilities is not None for name in graph.turns
    )
    return graph if fresh else None


class GraphOutline:
    def __init__(self, diagram: Diagram, graph: PolicyGraph) -> None:
        self.diagram, self.graph = diagram, graph
        self._turns = list(graph.turns.values())
        self._readings: list[list[Reading]] = [[]]  # before each turn, and after the last
        for layer in graph.layers:
            if isinstance(layer, Reading):
                self._readings[-1].append(layer)
            else:
                self._readings.append([])

    @cached_property
    def stretches(self) -> list[Stretch]:
        turns, found = self._turns, []
        for _, group in groupby(range(len(turns)), self._conduct):
            first, *others = group
            own, following = turns[first : first + 1 + len(others)], turns[first + 1 : first + 2]
            readings = tuple(self._readings[first + 1])
            found.append(
                Stretch(self._title(own), tuple(own), readings, next(iter(following), None))
            )
        return found

    @property
    def size(self) -> int:
        return sum(stretch.size for stretch in self.stretches)

    @property
    def note(self) -> str:
        """How to follow it."""
        most = max(len(turn.choices) for turn in self._turns)
        note = (
            f"The strategy remembers by a state of belief: up to {counted(most, 'state')} at a "
            "decision. Take the option of the state you are in; what you then see gives the next. "
            "A belief is the average over all the ways of coming to that state."
        )
        if any(self.diagram[origin(self.diagram, turn.node)[0]].available for turn in self._turns):
            note += " An option that is not available gives way to the first that is."
        return note

    @property
    def opening(self) -> tuple[tuple[Move, ...], bool]:
        """The ways into the first decision's states, and whether there are more."""
        return self._moves(self._readings[0], 0, self._turns[0])

    def states(self, stretch: Stretch, most: int | None = None) -> list[State]:
        """In order; of more than ``most``, the likeliest."""
        turn = stretch.turns[0]
        chances = np.mean([each.chances for each in stretch.turns], 0)
        found = []
        for state in sorted(np.argsort(-chances.sum(1), kind="stable")[:most].tolist()):
            onward = int(turn.links[state, 0])
            moves, more = self._moves(stretch.readings, onward, stretch.following)
            belief, option = self._belief(stretch, state), self._option(turn, state, chances[state])
            found.append(State(state + 1, belief, option, float(chances[state].sum()), moves, more))
        return found

    def _conduct(self, place: int) -> object:
        """Equal for copies of one decision that have the same states, options and moves."""
        turn, diagram = self._turns[place], self.diagram
        drawn, period = origin(diagram, turn.node)
        if period is None or place + 1 == len(self._turns):
            return place
        following = self._turns[place + 1].node
        readings = [
            (seen_from(diagram, each.node, following), each.outcomes, each.links.tolist())
            for each in self._readings[place + 1]
        ]
        acts = turn.choices.tolist(), turn.links.tolist(), (turn.chances > 0).tolist()
        believed = [seen_from(diagram, name, turn.node) for name in turn.beliefs]
        return drawn, period - place, origin(diagram, following)[0], acts, readings, believed

    def _title(self, turns: Sequence[Turn]) -> str:
        diagram = self.diagram
        (drawn, first), last = origin(diagram, turns[0].node), origin(diagram, turns[-1].node)[1]
        if first is None:
            return policy_label(diagram, drawn)
        unit = period_name(diagram)
        when = f"in {unit} {first}" if first == last else f"from {unit} {first} to {last}"
        return f"{diagram[drawn].label} {when}"

    def _belief(self, stretch: Stretch, state: int) -> str:
        turn, parts = stretch.turns[0], []
        weights = [each.probabilities[state] + np.finfo(float).tiny for each in stretch.turns]
        for place, name in enumerate(turn.beliefs):
            beliefs = [list(each.beliefs.values())[place][state] for each in stretch.turns]
            belief = np.average(beliefs, 0, weights)
            node = self.diagram[seen_from(self.diagram, name, turn.node)]
            likeliest = sorted(np.argsort(-belief, kind="stable")[:_MOST_OUTCOMES].tolist())
            chances = [
                row_text(node, turn.outcomes_of[name][each])
                + f" {percent(belief[each])}" * bool(belief[each] < 1 - 1e-12)
                for each in likeliest
                if belief[each] >= min(_SLIGHT, belief.max())
            ]
            parts.append(f"{node.label}: {', '.join(chances)}")
        return "; ".join(parts)

    def _option(self, turn: Turn, state: int, chances: Floats) -> str:
        node = self.diagram[origin(self.diagram, turn.node)[0]]
        taken = np.flatnonzero(chances).tolist() or [turn.choices[state]]
        taken.sort(key=lambda option: option != turn.choices[state])
        return listed([row_text(node, turn.outcomes[option]) for option in taken], "or else")

    def _moves(
        self, readings: Sequence[Reading], state: int, following: Turn | None
    ) -> tuple[tuple[Move, ...], bool]:
        if following is None:
            return (), False
        ways = list(islice(self._ways(readings, state, following.node), _MOST_MOVES + 1))
        moves = (
            Move(f"if {conditions_text(self.diagram, seen)}" if seen else "", end + 1)
            for seen, end in ways[:_MOST_MOVES]
        )
        return tuple(moves), len(ways) > _MOST_MOVES

    def _ways(
        self, readings: Sequence[Reading], state: int, decision: str
    ) -> Iterator[tuple[tuple[Condition, ...], int]]:
        if not readings:
            yield (), state
            return
        reading, groups = readings[0], dict[int, list[str]]()
        possible = reading.chances[state] > 0
        for outcome in np.flatnonzero(possible | ~possible.any()).tolist():
            groups.setdefault(int(reading.links[state, outcome]), []).append(
                reading.outcomes[outcome]
            )
        name = seen_from(self.diagram, reading.node, decision)
        for onward, outcomes in groups.items():
            own = (Condition(name, tuple(outcomes)),) * (len(groups) > 1)
            for seen, end in self._ways(readings[1:], onward, decision):
                yield own + seen, end


def moves_text(moves: Sequence[Move], has_more: bool) -> str:
    """As in "state 1 if Test is ok; state 3 if Test is bad"."""
    parts = [f"state {move.state} {move.case}".rstrip() for move in moves]
    return "; ".join([*parts, *["…"] * has_more])
