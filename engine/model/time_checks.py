"""What is wrong with the way in which a model repeats, and the weight of each period."""

import math
from collections.abc import Callable, Iterator
from itertools import dropwhile

import numpy as np

from engine import expressions
from engine.arrays import Floats
from engine.expressions import Calculator, FormulaError
from engine.expressions.calculator import apply
from engine.model import calculated, graph
from engine.model.diagram import Diagram
from engine.model.edits import exists_in
from engine.model.node import LARGEST_WEIGHT, Kind, Node
from engine.model.problem import Problem, named
from engine.model.time import CLOCK_WORDS, WEIGHTS


def period_weights(diagram: Diagram, weights: str = "") -> Floats:
    """For each period, by the diagram's weights or these. Raises ``FormulaError``."""
    time = diagram.time
    assert time is not None
    periods, weights = range(time.periods + 1), weights or time.weights
    if weights in WEIGHTS:
        first, between, last = WEIGHTS[weights]
        found = np.full(len(periods), float(between))
        found[0] += first - between
        found[-1] += last - between
        return found
    expression, inputs = expressions.parse(weights), []
    for reference in expression.references:
        if reference.name in diagram.assumptions:
            inputs.append(calculated.assumption(diagram.assumptions, reference))
        elif reference.name in CLOCK_WORDS and reference.state is None and not reference.is_series:
            inputs.append(time.clock(reference.name, periods))  # type: ignore[arg-type]
        else:
            raise FormulaError(
                f"“{reference.name}” is not a parameter, nor one of {', '.join(WEIGHTS)}."
            )
    found = np.broadcast_to(Calculator()(expression, inputs), len(periods))
    if (failing := ~(np.abs(found) <= LARGEST_WEIGHT)).any():
        raise FormulaError(f"In period {failing.argmax()}: {calculated.no_value(expression)}")
    return found


def discount_factors(diagram: Diagram, utility: str) -> Floats:
    """For each period, at the rate of the utility's criterion."""
    time = diagram.time
    assert time is not None
    rate = (diagram.criterion_of(utility) or time).discount
    with np.errstate(all="ignore"):
        growth = apply("max", (apply("+", (1.0, rate)), 0.0))  # so that a rate below −1 fails
        return np.asarray(apply("^", (growth, -time.length * np.arange(time.periods + 1))))


def after_the_frame(diagram: Diagram) -> set[str]:
    """The nodes that do not repeat, but depend on some that do or are decided after them."""
    repeating = {node.name for node in diagram if node.repeats}
    later = repeating.union(dropwhile(lambda name: name not in repeating, diagram.decisions))
    return (later | graph.reachable(later, diagram.successors)) - repeating


def time_problems(
    diagram: Diagram, failure: Callable[[Diagram, float | None, str], str | None]
) -> Iterator[Problem]:
    """``failure`` says why a number's formula fails, if it does."""
    time = diagram.time
    assert time is not None
    if not 0 < time.length < math.inf:
        wrong = f"The length of a period is {time.length:g}. Make it more than 0."
        yield Problem(None, failure(diagram, time.length, "the length of a period") or wrong)
    if not -1 < time.discount < math.inf:
        wrong = f"The discount rate is {time.discount:g}. Make it more than −1."
        yield Problem(None, failure(diagram, time.discount, "the discount rate") or wrong)
    for node in (None, *(each for each in diagram if each.period_weights)):
        try:
            period_weights(diagram, node.period_weights if node else "")
        except FormulaError as error:
            whose = f" of {named(node)}" if node else ""
            yield Problem(node.name if node else None, f"The period weights{whose} fail. {error}")
    after = after_the_frame(diagram)
    for node in diagram:
        for check in (_misplaced(diagram, node, after), _unsupported(diagram, node)):
            yield from (Problem(node.name, message) for message in check)
        if node.repeats:
            yield from _missing_sources(diagram, node)


def _misplaced(diagram: Diagram, node: Node, after: set[str]) -> Iterator[str]:
    assert diagram.time is not None
    if node.starts > diagram.time.periods:
        yield f"{named(node)} starts in period {node.starts}, after the last. Start it earlier."
    for source in map(diagram.__getitem__, diagram.predecessors[node.name]):
        if node.repeats and source.name in after:
            yield (
                f"{named(node)} repeats, but depends on {named(source)}, which comes after the "
                f"last period. Put “{source.label}” in the frame, or remove an arc."
            )
        if source.repeats and source.kind is Kind.UTILITY and not node.repeats:
            yield (
                f"{named(node)} uses the repeating utility {named(source)}, and would count only "
                f"its last period. Put “{node.label}” in the frame."
            )


def _unsupported(diagram: Diagram, node: Node) -> Iterator[str]:
    if node.repeats and node.kind is Kind.DECISION and diagram.free_order:
        yield f"{named(node)} repeats, so the decisions keep their order. Fix the order."
    if node.same_policy and node.between:
        yield (
            f"{named(node)} is an amount, so it cannot be held to one policy. "
            "Give it options, or take it out of the frame."
        )


def _missing_sources(diagram: Diagram, node: Node) -> Iterator[Problem]:
    """A decision that is open to choice just does not see what does not exist yet."""
    if node.definition is None:
        return
    opening, period = node.opening, node.starts
    for each, period in ((opening or node, node.starts), (node, node.starts + 1)):
        missing = [name for name in each.parents if not exists_in(diagram, name, period)]
        if not missing or _counts_for_nothing(diagram, node, period):
            continue
        if period == node.starts and not opening:
            remedy = f"Give it a first-period definition, or start it in period {period + 1}."
        else:
            remedy = "Remove that arc, or start the nodes in the same period."
        message = (
            f"{named(node)} depends on “{missing[0]}”, which does not exist in period {period}."
        )
        yield Problem(node.name, f"{message} {remedy}", period=period, in_first=each is opening)
        return


def _counts_for_nothing(diagram: Diagram, node: Node, period: int) -> bool:
    assert diagram.time is not None
    if period > diagram.time.periods:
        return True
    weights = node.period_weights or diagram.time.weights
    return diagram.counts_in_total(node.name) and period == 0 and weights == "end"
