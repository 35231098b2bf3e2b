"""The inputs that are varied when the user has chosen none."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from engine.analysis.inputs import Input, arising_cells, is_plain
from engine.analysis.rescaling import names_in
from engine.analysis.rounding import penalty_size
from engine.analysis.saved_inputs import saved_inputs
from engine.analysis.uncertain import is_uncertain_number
from engine.arrays import Floats
from engine.errors import EngineError
from engine.lift.solution import Solution
from engine.model.calculated import formula_of
from engine.model.diagram import Diagram
from engine.model.formulas import is_used_as_number
from engine.model.node import Kind, Node
from engine.model.scope import state_numbers
from engine.model.total import criteria_in_use, numeraire


def inputs_of(diagram: Diagram, solution: Solution) -> list[Input]:
    """Those that are saved with the model or, failing that, the default ones."""
    saved = saved_inputs(diagram, diagram.chosen_inputs, solution)
    return saved or default_inputs(diagram, solution)


def default_inputs(diagram: Diagram, solution: Solution, most_cells: int = 24) -> list[Input]:
    """The parameters or, failing those, the cells likeliest to matter; and the risk tolerance.

    So too each uncertain number, states' numbers, the horizon, and each criterion's price and
    discount rate, unless that is a formula, which its parameters vary.
    """
    typed = (p.name for p in diagram.parameters if p.distribution or not names_in(p.formula))
    inputs = [Input.parameter(diagram, name) for name in typed]
    nodes = uncertain_inputs(diagram, solution)
    if solution.approximation or diagram.repeats:  # each of their solves takes longer
        most_cells //= 3
    if not inputs:
        candidates = sorted(_candidates(diagram, solution, most_cells), key=lambda each: -each[0])
        inputs = [Input.cell(diagram, *cell) for _, cell in candidates[:most_cells]]
    # The nodes come first, in case time runs out: their ranges are as a rule the widest.
    inputs = [*nodes, *inputs, *(each for each in time_inputs(diagram) if _is_typed(diagram, each))]
    inputs += [i for i in state_number_inputs(diagram) if _is_estimate(diagram, i)][:most_cells]
    unit = numeraire(diagram)
    priced = [each for each in criteria_in_use(diagram) if each.weight]
    for each in priced if len(priced) > 1 else ():
        if each is not unit and not names_in(formula_of(each.weight)):
            inputs.append(Input.criterion_weight(diagram, each.name))
    return inputs if diagram.risk_tolerance is None else [*inputs, Input.risk_tolerance(diagram)]


def uncertain_inputs(diagram: Diagram, solution: Solution) -> list[Input]:
    found = []
    for node in filter(is_uncertain_number, diagram):
        with suppress(EngineError):  # it never happens
            found.append(Input.node(diagram, node.name, solution=solution))
    return [each for each in found if each.low < each.high]


def state_number_inputs(diagram: Diagram) -> Iterator[Input]:
    """Of the nodes that formulas use as numbers."""
    for node in diagram:
        numbered = np.flatnonzero(np.isfinite(state_numbers(node)))
        if len(numbered) and is_used_as_number(diagram, node.name):
            yield from (Input.state_number(diagram, node.name, node.states[i]) for i in numbered)


def _is_estimate(diagram: Diagram, varied: Input) -> bool:
    """An option's number is chosen, a state called "250" is that by name, and 0 means none."""
    node = diagram[varied.name]
    typed = node.state_values and node.state_values[varied.index[0]]
    return node.kind is Kind.CHANCE and bool(typed) and not names_in(formula_of(typed or None))


def time_inputs(diagram: Diagram) -> list[Input]:
    if not diagram.repeats:
        return []
    names = [each.name for each in criteria_in_use(diagram)] if diagram.criteria else [""]
    return [*(Input.discount(diagram, name) for name in names), Input.horizon(diagram)]


def _is_typed(diagram: Diagram, varied: Input) -> bool:
    """A model that does not discount has no rate to doubt."""
    assert diagram.time is not None
    rates = {each.name: each.discount for each in diagram.criteria}
    rate = rates.get(varied.name, diagram.time.discount)
    return varied.kind == "horizon" or bool(rate and not names_in(formula_of(rate)))


def _candidates(
    diagram: Diagram, solution: Solution, most: int
) -> Iterator[tuple[float, tuple[str, ...]]]:
    """Cells with a guess at their influence, which halves with each arc away from a utility."""
    stakes: dict[str, float] = {}
    penalty = penalty_size(diagram, solution)
    calculated = abs(solution.value) or 1.0  # at stake in a utility whose cells are not at hand
    for name in reversed(diagram.order):
        node = diagram[name]
        if node.kind is Kind.UTILITY and is_plain(diagram, node):
            influence = np.abs(diagram.worth_of(name) * node.weight * _needed(diagram, node))
            influence = influence * _reach(diagram, node, solution)
            influence = np.where(influence > penalty, 0, influence)  # a fifth less is as bad
            stakes[name] = 2 * float(influence.sum())
        else:
            later = [stakes[child] / 2 for child in diagram.successors[name]]
            later += [calculated / 2] * node.repeats  # it may act through a later period
            later += [calculated / 4] * bool(node.revealed)  # decisions see it without an arc
            stakes[name] = max(later, default=0) + (name in solution.utilities) * calculated
            if node.kind is Kind.DECISION or not is_plain(diagram, node):
                continue
            cells = _needed(diagram, node)
            doubt = np.minimum(cells, 1 - cells)
            if len(node.states) == 2:
                doubt[..., 1] = 0  # the same input as its complement
            influence = stakes[name] * doubt * _reach(diagram, node, solution)[..., None]
        axes = diagram.table_axes(node)
        for cell in np.argsort(-influence, axis=None, kind="stable")[:most]:
            index = np.unravel_index(cell, influence.shape)
            if influence[index] > 0:
                states = (axis.states[i] for axis, i in zip(axes, index, strict=True))
                yield float(influence[index]), (name, *states)


def _needed(diagram: Diagram, node: Node) -> Floats:
    return np.where(arising_cells(diagram, node), node.cells, 0.0)


def _reach(diagram: Diagram, node: Node, solution: Solution) -> Floats:
    """Roughly how often each column applies. What the strategy avoids counts a little."""
    reach = np.ones(())
    for parent in node.parents:
        floor = 0.2 if diagram[parent].is_free or diagram[parent].when else 0.0
        count = len(diagram[parent].outcomes)  # an earlier period has no beliefs of its own
        beliefs = solution.marginals.get(parent, np.full(count, 1 / count))
        if solution.trace and (drawn := diagram.drawn(parent)) in solution.trace.marginals:
            typical = np.nanmean(solution.trace.marginals[drawn], 0)
            beliefs = typical if len(typical) == count else beliefs
        reach = np.multiply.outer(reach, np.maximum(beliefs, floor))
    return reach
