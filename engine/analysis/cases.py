"""What has been seen, and how to say it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from engine.model.diagram import Diagram
from engine.model.node import NOT_APPLICABLE, Kind, Node
from engine.model.policy import NOT_SEEN
from engine.model.time import PERIOD
from engine.wording import listed, spoken

Range = tuple[float, float]  # an end that is open is infinite

_VERBS = {"success": "succeeds", "succeeds": "succeeds", "failure": "fails", "fails": "fails"}
_NO_VENTURE = ("result", "results", "outcome", "status")  # a trial succeeds, but not its result


@dataclass(frozen=True, slots=True)
class Condition:
    node: str
    states: tuple[str, ...]  # the node is in one of these, which may be n/a or NOT_SEEN
    ranges: tuple[Range, ...] = ()  # or its number lies in one of these
    closed: bool = False  # whether they hold their ends


def conditions_text(diagram: Diagram, conditions: Sequence[Condition]) -> str:
    # The comma keeps "A is x or y, and B is z" from being read another way.
    several = any(len(each.states) + len(each.ranges) > 1 for each in conditions)
    return (", and " if several else " and ").join(
        _range_text(diagram[each.node], each)
        if each.ranges
        else _condition_text(diagram[each.node], each.states)
        for each in conditions
    )


def apart(conditions: Sequence[Condition]) -> tuple[tuple[Condition, ...], Condition | None]:
    """What is seen, and the condition on the period."""
    seen = tuple(each for each in conditions if each.node != PERIOD)
    return seen, next((each for each in conditions if each.node == PERIOD), None)


def period_name(diagram: Diagram) -> str:
    """A period is "year" only if it lasts just one."""
    time = diagram.time
    return time.unit if time and time.length == 1 and time.unit else "period"


def periods_text(diagram: Diagram, periods: Condition) -> str:
    """As in "until year 14", which includes that year, or "in years 3 to 7"."""
    name, last = period_name(diagram), diagram.time.periods if diagram.time else math.inf
    parts = []
    for low, high in periods.ranges:
        if low in (high, last):
            parts.append(f"in {name} {low:,.0f}")
        elif low == -math.inf:
            parts.append(f"until {name} {min(high, last):,.0f}")
        else:
            parts.append(f"from {name} {low:,.0f}" + f" to {high:,.0f}" * (high < math.inf))
    if len(parts) > 2 and all(part.startswith("in ") for part in parts):
        return f"in {name} {listed([f'{low:,.0f}' for low, _ in periods.ranges], 'or')}"
    return listed(parts, "or")


def is_state(node: Node, row: str) -> bool:
    """False for the rows in which a node does not happen, or is not seen."""
    return row in node.states or row not in (NOT_APPLICABLE, NOT_SEEN)


def row_text(node: Node, row: str) -> str:
    """A row of a policy's axis, for a table's cell."""
    if is_state(node, row):
        return row
    return NOT_SEEN if row == NOT_SEEN else "(does not happen)"


def outcome_texts(node: Node) -> list[str]:
    return [row_text(node, outcome) for outcome in node.outcomes]


def outcome_verb(node: Node, state: str) -> str:
    """For something that is only sometimes tried, "succeeds" or "fails"; else empty."""
    tried = node.when and node.kind is Kind.CHANCE and not node.label.lower().endswith(_NO_VENTURE)
    verbs = [_VERBS.get(each.lower(), "") for each in node.states] if tried else []
    verb = _VERBS.get(state.lower(), "")
    return verb if verbs.count(verb) == 1 else ""


def _range_text(node: Node, condition: Condition) -> str:
    parts = []
    for low, high in condition.ranges:
        least, most = spoken(low, digits=12), spoken(high, digits=12)
        if low == -math.inf and high == math.inf:
            parts.append("seen")
        elif low == -math.inf:
            parts.append(f"at most {most}" if condition.closed else f"below {most}")
        elif high == math.inf:
            parts.append(f"at least {least}" if condition.closed else f"above {least}")
        elif condition.closed:
            parts.append(least if low == high else f"from {least} to {most}")
        else:
            parts.append(f"between {least} and {most}")
    text = f"{node.label} is {listed(parts, 'or')}"
    return f"{text} or {_condition_text(node, condition.states)}" if condition.states else text


def _condition_text(node: Node, rows: tuple[str, ...]) -> str:
    states = [row for row in rows if is_state(node, row)]
    absent, unseen = (row in rows and row not in states for row in (NOT_APPLICABLE, NOT_SEEN))
    # "Is not" also holds of a node that does not happen.
    negatable = node.states and not unseen and absent == bool(node.when)
    if negatable and len(states) > 2 and 2 * len(states) > len(node.states) + 1:
        named = set(states)
        others = [_quoted(state) for state in node.states if state not in named]
        if len(others) == 1:
            return f"{node.label} is not {others[0]}"
        if others:
            return f"{node.label} is none of {', '.join(others)}"
    if absent and len(rows) == 1 and node.kind is Kind.CHANCE:
        return f"there is no {node.label}"
    claims = []
    if states:
        verb = outcome_verb(node, states[0]) if len(states) == 1 else ""
        claims.append(verb or f"is {listed([_quoted(state) for state in states], 'or')}")
    if absent:
        claims.append("does not happen" if node.kind is Kind.CHANCE else "does not come up")
    if unseen:
        claims.append("is not seen")
    return f"{node.label} {' or '.join(claims)}"


def _quoted(state: str) -> str:
    """A state of several words would run into the sentence around it."""
    return f"“{state}”" if " " in state else state
