"""An order of decisions that the arcs leave open: what was assumed, and what else could be."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from engine.errors import EngineError
from engine.jit.clock import now
from engine.model.diagram import Diagram
from engine.model.precedence import unordered_decisions
from engine.model.structure_edits import reverse_decisions
from engine.model.total import total_of
from engine.pipeline import solve
from engine.solvers.monitor import Monitor
from engine.wording import quoted_list

_MOST_ORDERS = 3
_MOST_NAMED = 6


@dataclass(frozen=True)
class Reading:
    """Another way to read the arcs: in another order, in a free one, or with limited recall."""

    diagram: Diagram
    swapped: tuple[str, str] | None  # the first now comes before the second; None if no two are
    value: float | None = None  # the optimum, if it was quickly proved


@dataclass(frozen=True)
class OpenOrder:
    diagram: Diagram
    decisions: tuple[str, ...]  # those whose order could matter, in the order assumed
    orders: tuple[Reading, ...]  # one to three of the other orders, the best first
    team: Reading  # each decision sees only its own parents
    free: Reading  # the solver chooses the order

    @property
    def assumption(self) -> str:
        labels = [self.diagram[name].label for name in self.decisions]
        if len(labels) == 2:
            return (
                f"The arcs do not say which of {quoted_list(labels)} comes first. "
                f"This answer takes “{labels[0]}” first, and any guarantee is for that order."
            )
        named = ", then ".join(f"“{label}”" for label in labels[:_MOST_NAMED])
        rest = ", then the rest" * (len(labels) > _MOST_NAMED)
        return (
            f"The arcs do not settle the order of {len(labels):,} decisions. "
            f"This answer takes {named}{rest}, and any guarantee is for that order."
        )

    def outcome(self, reading: Reading) -> str:
        """What one of the other readings gives, in a sentence."""
        gives = None if reading.value is None else total_of(self.diagram).text(reading.value)
        if reading.diagram.free_order:
            free = "To let the solver choose what to do next, use a free order"
            return f"{free}." if gives is None else f"{free}, which gives {gives}."
        if reading.swapped is None:
            team = "If they are taken by a team who do not confer, use limited recall"
            return f"{team}." if gives is None else f"{team}, which gives {gives}."
        first, second = (self.diagram[name].label for name in reading.swapped)
        only = len(self.diagram.decisions) == 2
        subject = "The other order" if only else f"Moving “{first}” ahead of “{second}”"
        return f"{subject} {'may change the answer' if gives is None else f'gives {gives}'}."

    @property
    def other_readings(self) -> tuple[Reading, ...]:
        """A free order, unless a decision repeats; a team, unless a node is revealed to all."""
        fixed = any(self.diagram[name].repeats for name in self.diagram.decisions)
        revealed = any(node.revealed for node in self.diagram)
        return (self.free,) * (not fixed) + (self.team,) * (not revealed)

    @property
    def sentences(self) -> tuple[str, ...]:
        return (self.assumption, *map(self.outcome, (*self.orders, *self.other_readings)))

    def as_json(self) -> dict[str, Any]:
        return {
            "decisions": list(self.decisions),
            "assumed": list(self.diagram.decisions),
            "alternatives": [
                {"order": list(other.diagram.decisions), "value": other.value}
                for other in self.orders
            ],
            "limited_recall_value": self.team.value,
            "free_order_value": self.free.value,
            "sentences": list(self.sentences),
        }


def open_order(
    diagram: Diagram, *, time_limit: float = 1.0, monitor: Monitor | None = None
) -> OpenOrder | None:
    """None if the order is free, or if the graph shows that every order has the same optimum.

    The other readings share ``time_limit`` seconds to be solved in; with 0, none is. A ``monitor``
    is only asked whether to stop, which leaves the remaining values out.
    """
    informants = unordered_decisions(diagram)
    if not informants:
        return None
    orders = [
        Reading(reverse_decisions(diagram, *pair), pair) for pair in _swaps(diagram, informants)
    ]
    distinct = {other.diagram.decisions: other for other in reversed(orders)}
    others = replace(diagram, recall="limited"), replace(diagram, free_order=True)
    readings = [*reversed(distinct.values()), *(Reading(other, None) for other in others)]
    *orders, team, free = _valued(readings, time_limit, monitor or Monitor())
    orders.sort(key=lambda other: math.inf if other.value is None else -other.value)
    involved = set(informants).union(*informants.values())
    decisions = tuple(name for name in diagram.decisions if name in involved)
    return OpenOrder(diagram, decisions, tuple(orders), team, free)


def _swaps(diagram: Diagram, informants: dict[str, list[str]]) -> list[tuple[str, str]]:
    """A few (later, earlier) pairs, starting with those in which the earlier gains by waiting."""
    turn = {name: index for index, name in enumerate(diagram.decisions)}
    pairs = [(other, name) for name, others in informants.items() for other in others]
    gains = [(a, b) for a, b in pairs if turn[a] > turn[b]]
    losses = [(b, a) for a, b in pairs if turn[a] < turn[b]]
    return list(dict.fromkeys(gains + losses))[:_MOST_ORDERS]


def _valued(readings: list[Reading], time_limit: float, monitor: Monitor) -> Iterator[Reading]:
    spent = 0.0
    for done, reading in enumerate(readings):
        share = (time_limit - spent) / (len(readings) - done)
        if share > 0 and not monitor.stopped:
            started = now()
            try:
                solution = solve(reading.diagram, time_limit=share)
            except EngineError:  # the reading is still offered, without a value
                spent += now() - started
            else:
                spent += solution.seconds
                if solution.guarantee == "optimal":
                    reading = replace(reading, value=solution.value)
        yield reading
