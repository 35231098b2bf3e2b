"""What stands between a diagram and its solution, node by node, with the remedy."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine import expressions
from engine.arrays import Bools, Floats
from engine.expressions import FormulaError
from engine.model import formulas, graph, parameters
from engine.model.batches import batches, column_sums, least_and_slack
from engine.model.calculated import Calculated, calculate
from engine.model.conditions import condition_problems
from engine.model.criterion_checks import criterion_problems
from engine.model.definitions import NoisyMax
from engine.model.diagram import Diagram, is_usable_tolerance
from engine.model.node import LARGEST_WEIGHT, NOT_APPLICABLE, Kind, Node
from engine.model.parameters import Parameter
from engine.model.possibility import possible_columns
from engine.model.problem import Problem, first_true, named, when
from engine.model.table_formulas import TableFormulas
from engine.model.time_checks import time_problems
from engine.wording import counted

SUM_TOLERANCE = 0.0015  # admits 0.333 three times; the solver rescales such a column
_LARGE_TABLE = 1_000_000
LARGEST_UTILITY = 1e200  # leaves room to weigh, add and tilt utilities without overflow


def written_problems(diagram: Diagram) -> list[Problem]:
    """Those that show in a recalculated diagram without lowering it."""
    found = [*number_problems(diagram), *condition_problems(diagram), *table_problems(diagram)]
    if not diagram.repeats:
        return found
    return [
        *time_problems(diagram, _failure),
        *(
            replace(problem, node=diagram.drawn(problem.node), in_first=True)
            if problem.node and not diagram.is_drawn(problem.node)
            else problem
            for problem in found
        ),
    ]


def number_problems(diagram: Diagram) -> Iterator[Problem]:
    """Single numbers whose formulas fail."""
    yield from _parameter_problems(diagram)
    yield from criterion_problems(diagram, _failure)
    if (tolerance := diagram.risk_tolerance) is not None and not is_usable_tolerance(tolerance):
        failure = _failure(diagram, tolerance, "the risk tolerance")
        yield Problem(
            None, failure or f"The risk tolerance is {tolerance:g}. Make it farther from 0."
        )
    for node in diagram.nodes:
        if not abs(node.weight) <= LARGEST_WEIGHT:
            failure = _failure(diagram, node.weight, f"the weight of {named(node)}")
            yield Problem(
                node.name, failure or f"The weight of {named(node)} must be no larger than 1e50."
            )
        if (ends := node.between) and not -math.inf < ends[0] < ends[1] < math.inf:
            failures = (_failure(diagram, end, f"an end of {named(node)}") for end in ends)
            wrong = (
                f"{named(node)} lies between {ends[0]:g} and {ends[1]:g}. "
                "Give it two finite ends, the lower first."
            )
            yield Problem(node.name, next(filter(None, failures), wrong))
        if node.state_values:
            for state, number in zip(node.states, node.state_values, strict=True):
                if failure := _failure(diagram, number, f"the state “{state}” of {named(node)}"):
                    yield Problem(node.name, failure)


def _parameter_problems(diagram: Diagram) -> Iterator[Problem]:
    derived = list(filter(Parameter.has_formulas, diagram.parameters))
    circle = parameters.circle(derived) if any(math.isnan(each.value) for each in derived) else []
    if circle:
        message = f"The formula of the parameter “{circle[0]}” fails. "
        yield Problem(None, message + parameters.circular_reference(circle), parameter=circle[0])
    for parameter in (each for each in derived if each.name not in circle):
        parts = ("the parameter", "the low end of", "the high end of")
        for part, number in zip(parts, parameter.numbers, strict=True):
            if failure := _failure(diagram, number, f"{part} “{parameter.name}”"):
                yield Problem(None, failure, parameter=parameter.name)


def _failure(diagram: Diagram, number: float | None, what: str) -> str | None:
    if isinstance(number, Calculated) and math.isnan(number):
        try:
            calculate(number.formula, diagram.assumptions)
        except FormulaError as error:
            nodes = [name for name in expressions.names(number.formula) if name in diagram]
            reason = f"It can use parameters, but not the node “{nodes[0]}”." if nodes else error
            return f"The formula of {what} fails. {reason}"
    return None


def suspects(diagram: Diagram, among: Sequence[Node] | None = None) -> set[str]:
    """A quick look at all the tables together: any that has a problem is among these."""
    nodes = diagram.definitions if among is None else among
    in_use = (node for node in nodes if node.finding is None or node.kind is Kind.CHANCE)
    return {
        node.name
        for batch, columns in batches(in_use)
        if not _flawless(diagram, batch, columns)
        for node in batch
    }


def table_problems(diagram: Diagram, among: Sequence[Node] | None = None) -> Iterator[Problem]:
    if not (doubtful := suspects(diagram, among)):
        return
    for node in diagram.definitions if among is None else among:
        if node.name in doubtful:
            check = _probability_problems if node.states else _utility_problems
            yield from check(diagram, excused(diagram, node))


def excused(diagram: Diagram, node: Node) -> Node:
    """The node with harmless numbers in the faulty columns that cannot arise, which need none."""
    if not diagram.has_conditions:
        return node
    cells = node.cells
    if node.states:
        faulty = ~_sums_to_one(cells) | (cells < 0).any(-1)
    else:
        faulty = ~(np.abs(cells) <= LARGEST_UTILITY)
        faulty |= (node.weight * cells < 0) & (diagram.combination == "product")
    needless = np.asarray(faulty & ~possible_columns(diagram, node, np.asarray(faulty)))
    if not needless.any():
        return node
    if not node.states:
        return node.updated(table=np.where(needless, 0.0, cells))
    first = np.arange(len(node.states)) == 0  # so that an imposed policy does not turn random
    filling = first if node.kind is Kind.DECISION else 1 / len(node.states)
    return node.updated(table=np.where(needless[..., None], filling, cells))


def _flawless(diagram: Diagram, batch: Sequence[Node], columns: Floats) -> bool:
    if batch[0].states:
        least, slack = least_and_slack(batch, columns)
        return least >= 0 and slack <= SUM_TOLERANCE
    return diagram.combination == "sum" and bool(np.abs(columns).max() <= LARGEST_UTILITY)


def evidence_problems(
    diagram: Diagram,
    kept: Mapping[str, Sequence[str]] | None = None,
    as_drawn: Callable[[str], Node] | None = None,
) -> Iterator[Problem]:
    """Evidence that a free decision could influence.

    ``kept`` gives the parents of set policies, and ``as_drawn`` the user's node for a plain one.
    """
    if not any(node.is_observed for node in diagram.nodes):
        return
    influenced_by: dict[str, str] = {}
    as_drawn = as_drawn or diagram.__getitem__
    for name in diagram.order:
        node = diagram[name]
        held = (kept or {}).get(name) if node.is_free else None
        if node.is_free and held is None:
            influenced_by[name] = name
        elif node.kind is not Kind.DECISION or node.finding is None:
            parents = diagram.predecessors[name] if held is None else held
            causes = [influenced_by[parent] for parent in parents if parent in influenced_by]
            if causes:
                influenced_by[name] = causes[0]
                if node.is_observed:
                    yield _evidence_problem(as_drawn(name), as_drawn(causes[0]))


def _evidence_problem(observed: Node, cause: Node) -> Problem:
    option = "one option" if cause.finding is None else "an option that is always available"
    return Problem(
        observed.name,
        f"{named(observed)} has evidence, but it depends on the decision {named(cause)}. "
        f"Fix “{cause.label}” to {option}, or clear the evidence.",
    )


def situation(diagram: Diagram, node: Node, index: Sequence[int]) -> str:
    """Where in a node's table an index lies, as a phrase to append: " when Oil is dry"."""
    axes = diagram.table_axes(node)
    if isinstance(node.definition, NoisyMax):
        return f" for the cause {axes[0].states[index[0]]}"
    return when(zip(axes[: len(node.parents)], index, strict=False))


def zero_columns(node: Node) -> Bools:
    """Columns of zeros, which stand for situations that cannot arise."""
    return np.asarray(~node.cells.any(axis=-1))


def _sums_to_one(table: Floats) -> Bools:
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(column_sums(table) - 1) <= SUM_TOLERANCE)


def _blank_problem(diagram: Diagram, node: Node) -> Problem | None:
    blank = np.isnan(node.cells)
    if blank.any() and formulas.has_formulas(node):
        blank &= ~TableFormulas(diagram, node).varying()
    if not blank.any():
        return None
    cell = first_true(blank)
    if reason := formulas.failure(diagram, node, cell):
        where = "" if blank.all() else situation(diagram, node, cell)
        message = f"A formula of {named(node)} fails{where}. {reason}"
    elif blank.all():
        message = f"The table of {named(node)} is not filled in. Type its numbers."
    else:
        where = situation(diagram, node, cell)
        absent = zip(diagram.table_axes(node), cell[: len(node.parents)], strict=False)
        unless = any(axis.states[i : i + 1] == (NOT_APPLICABLE,) for axis, i in absent)
        remedy = ", or say that it does not happen then" * unless
        message = f"The table of {named(node)} has an empty cell{where}. Type its number{remedy}."
    return Problem(node.name, message, cell=cell)


def _probability_problems(diagram: Diagram, node: Node) -> Iterator[Problem]:
    name, table = node.name, node.cells
    if blank := _blank_problem(diagram, node):
        yield blank
        return
    zeros = zero_columns(node)
    may_be_zeros = bool(node.parents) and not isinstance(node.definition, NoisyMax)
    varying = np.isnan(table).any(axis=-1)  # these are checked once lowered
    wrong = ~_sums_to_one(table) & ~(zeros & may_be_zeros) & ~varying
    if wrong.any():
        column = first_true(wrong)
        others = int(wrong.sum()) - 1
        more = f" (and {counted(others, 'more column')})" if others else ""
        yield Problem(
            name,
            f"The probabilities of {named(node)}{situation(diagram, node, column)} sum to "
            f"{table[column].sum():.6g}, not 1{more}. Correct them, or normalise.",
            cell=(*column, 0),
        )
        return
    if (table < 0).any():
        cell = first_true(table < 0)
        yield Problem(
            name,
            f"{named(node)} has a negative probability, {table[cell]:.6g}"
            f"{situation(diagram, node, cell)}. Make each lie between 0 and 1.",
            cell=cell,
        )
    if zeros.any():
        yield zero_column_problem(diagram, node, arises=False)


def zero_column_problem(diagram: Diagram, node: Node, arises: bool) -> Problem:
    column = first_true(zero_columns(node))
    remedy = (
        "That situation can arise, so fill them in."
        if arises
        else "Fill them in, unless that situation cannot arise."
    )
    return Problem(
        node.name,
        f"The probabilities of {named(node)}{situation(diagram, node, column)} are all 0. {remedy}",
        blocks_solving=arises,
        cell=(*column, 0),
    )


def _utility_problems(diagram: Diagram, node: Node) -> Iterator[Problem]:
    name, table = node.name, node.cells
    if blank := _blank_problem(diagram, node):
        yield blank
    elif (np.abs(table) > LARGEST_UTILITY).any():
        cell = first_true(np.abs(table) > LARGEST_UTILITY)
        where = situation(diagram, node, cell)
        message = f"{named(node)} is {table[cell]:g}{where}. Use a smaller number."
        yield Problem(name, message, cell=cell)
    elif (
        diagram.combination == "product"
        and diagram.counts_in_total(name)
        and (node.weight * table < 0).any()
    ):
        cell = first_true(node.weight * table < 0)
        yield Problem(
            name,
            f"{named(node)} is negative{situation(diagram, node, cell)}, but multiplied utilities "
            "must be 0 or more. Change it, or let the utilities add.",
            cell=cell,
        )


def advice(diagram: Diagram) -> Iterator[Problem]:
    utilities = [node.name for node in diagram.of_kind(Kind.UTILITY)]
    if diagram.decisions and not utilities:
        message = "There is no utility node, so every choice is as good as any other. Add one."
        yield Problem(None, message, blocks_solving=False)
    elif diagram.decisions:
        sources = diagram.sources_in_time if diagram.time else diagram.predecessors
        influential = graph.reachable([*utilities, *diagram.seen_once_settled()], sources)
        influential.update(name for node in diagram for name in expressions.names(node.revealed))
        for name in diagram.decisions:
            if name not in influential:
                yield Problem(
                    name,
                    f"The decision {named(diagram[name])} affects no utility. "
                    "Draw an arc from it, or delete it.",
                    blocks_solving=False,
                )
    for node in diagram.nodes:
        if node.table is not None and node.table.size > _LARGE_TABLE:
            yield Problem(
                node.name,
                f"The table of {named(node)} has {node.table.size:,} entries, which is slow to "
                "edit and solve. Put a node between it and some of its parents.",
                blocks_solving=False,
            )
