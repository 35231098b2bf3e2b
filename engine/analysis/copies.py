"""A repeated decision that has a separate policy for each period, such as "Sell (period 3)"."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from engine.expressions.periods import previous
from engine.lift.solution import Solution
from engine.lowering import unroll
from engine.model.diagram import Diagram
from engine.model.policy import Policy
from engine.model.policy_graph import BELIEF


def decisions_of(diagram: Diagram, solution: Solution) -> list[str]:
    """The drawn decisions behind the solution's policies, in the order of taking them."""
    return list(dict.fromkeys(origin(diagram, name)[0] for name in solution.policies))


def copies_of(diagram: Diagram, solution: Solution, decision: str) -> dict[int, str]:
    """The names of its policies by period; none if it has just one."""
    origins = ((name, *origin(diagram, name)) for name in solution.policies)
    return {when: name for name, drawn, when in origins if drawn == decision and when is not None}


def origin(diagram: Diagram, name: str) -> tuple[str, int | None]:
    """The drawn node, and the period if the name is that of a copy."""
    return (name, None) if diagram.is_drawn(name) else origins(diagram)[name]


def origins(diagram: Diagram) -> Mapping[str, tuple[str, int | None]]:
    """Of every node of the unrolled diagram."""
    if "origins" not in diagram.memo:
        diagram.memo["origins"] = unroll(diagram).origins
    found: Mapping[str, tuple[str, int | None]] = diagram.memo["origins"]
    return found


def policy_label(diagram: Diagram, name: str) -> str:
    drawn, period = origin(diagram, name)
    return diagram[drawn].label + ("" if period is None else f" (period {period})")


def seen_from(diagram: Diagram, name: str, decision: str) -> str:
    """A copy's name as this decision has it, such as previous(Price). Any other as it is."""
    if name == BELIEF or diagram.time is None:
        return name
    (source, then), now = origin(diagram, name), origin(diagram, decision)[1]
    lag = 0 if then is None else (diagram.time.periods if now is None else now) - then
    return previous(source, lag) if lag > 0 else source


def as_drawn(diagram: Diagram, policy: Policy) -> Policy:
    """A copy's policy in the diagram's own names, such as previous(Price). Any other as it is."""
    decision, now = origin(diagram, policy.decision)
    if now is None and not (policy.graph and diagram.repeats):
        return policy

    drawn = partial(seen_from, diagram, decision=policy.decision)

    def rekeyed(by_copy: Mapping[str, Any]) -> dict[str, Any]:
        return dict(zip(map(drawn, by_copy), by_copy.values(), strict=True))

    rows = {
        name: unroll(diagram).diagram[name].states
        for name in policy.observed
        if name not in {*policy.states, *policy.levels} and not diagram[drawn(name)].states
    }
    return replace(
        policy,
        decision=decision,
        observed=tuple(map(drawn, policy.observed)),
        omitted=tuple(map(drawn, policy.omitted)),
        levels=rekeyed(policy.levels),
        states=rekeyed({**rows, **policy.states}),
        continuous=frozenset(map(drawn, policy.continuous)),
    )
