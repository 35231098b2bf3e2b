"""The numbers of a model that sensitivity analysis can vary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.analysis import input_units, uncertain
from engine.analysis.cell_labels import cell_label
from engine.analysis.ranges import SWING, drawn_range, number_range, probability_range
from engine.analysis.rescaling import formulas_with, rescaled_nodes
from engine.arrays import Bools
from engine.errors import ModelError
from engine.lift.solution import Solution
from engine.limits import MAX_PERIODS
from engine.model.chosen_inputs import InputKind
from engine.model.definitions import Table
from engine.model.diagram import Diagram
from engine.model.formulas import set_parameters
from engine.model.node import Kind, Node
from engine.model.possibility import possible_columns
from engine.model.scope import state_numbers
from engine.model.state_edits import set_state_values
from engine.model.time_edits import set_time
from engine.model.total import total_of
from engine.pipeline import solve
from engine.units import sign_of
from engine.wording import compared


@dataclass(frozen=True)
class Input:
    """One number, and the range over which to vary it."""

    kind: InputKind
    name: str  # of the parameter, the node or the criterion
    index: tuple[int, ...]  # of the cell, or the state
    low: float
    high: float
    median: float = 0.0  # of an uncertain node, which has no one value in the model

    def __post_init__(self) -> None:
        if not (math.isfinite(self.low) and math.isfinite(self.high) and self.low <= self.high):
            raise ModelError("A range needs two finite numbers, the lower one first.")
        if self.kind == "risk tolerance" and self.low <= 0 <= self.high:
            raise ModelError("The range of the risk tolerance must not include 0.")

    @classmethod
    def parameter(
        cls, diagram: Diagram, name: str, low: float | None = None, high: float | None = None
    ) -> "Input":
        parameter = diagram.parameter(name)
        low = parameter.low if low is None else low
        high = parameter.high if high is None else high
        if parameter.distribution and (low is None or high is None):
            low, high = drawn_range(diagram, name, low, high)
        usual = probability_range if _fills_a_cell(diagram, name) else number_range
        return cls("parameter", name, (), *usual(parameter.value, low, high))

    @classmethod
    def cell(
        cls,
        diagram: Diagram,
        name: str,
        *states: str,
        low: float | None = None,
        high: float | None = None,
    ) -> "Input":
        """``states`` are those of the node's parents, then its own unless it is a utility."""
        node = diagram[name]
        axes = diagram.table_axes(node)
        if node.kind is Kind.DECISION or len(node.states) == 1 or node.table is None:
            raise ModelError(f"“{name}” has no numbers that can be varied.")
        if len(states) != len(axes):
            names = ", ".join(axis.name for axis in axes) or "no node"
            raise ModelError(f"A cell of “{name}” is named by a state of each of: {names}.")
        index = tuple(axis.state_index(state) for axis, state in zip(axes, states, strict=True))
        if not arising_cells(diagram, node)[index]:
            raise ModelError(f"That cell of “{name}” is for a situation that cannot arise.")
        value = float(node.cells[index])
        if node.kind is Kind.UTILITY:
            return cls("cell", name, index, *number_range(value, low, high))
        low, high = probability_range(value, low, high)
        if low < 0 or high > 1:
            raise ModelError("The range of a probability must lie between 0 and 1.")
        return cls("cell", name, index, low, high)

    @classmethod
    def weight(
        cls, diagram: Diagram, name: str, low: float | None = None, high: float | None = None
    ) -> "Input":
        if diagram[name].kind is not Kind.UTILITY:
            raise ModelError(f"“{name}” is not a utility, so it has no weight.")
        return cls("weight", name, (), *number_range(diagram[name].weight, low, high))

    @classmethod
    def criterion_weight(
        cls, diagram: Diagram, name: str, low: float | None = None, high: float | None = None
    ) -> "Input":
        ends = number_range(_criterion_weight(diagram, name), low, high)
        if min(ends) < 0 and low is not None:
            raise ModelError("The weight of a criterion cannot be negative.")
        return cls("criterion weight", name, (), max(0.0, ends[0]), ends[1])

    @classmethod
    def risk_tolerance(
        cls, diagram: Diagram, low: float | None = None, high: float | None = None
    ) -> "Input":
        if diagram.risk_tolerance is None:
            raise ModelError("The diagram has no risk tolerance to vary.")
        return cls("risk tolerance", "", (), *number_range(diagram.risk_tolerance, low, high))

    @classmethod
    def node(
        cls,
        diagram: Diagram,
        name: str,
        low: float | None = None,
        high: float | None = None,
        solution: Solution | None = None,
    ) -> "Input":
        """An uncertain node, from its 10th to its 90th percentile under the best strategy.

        Without a ``solution``, finding those takes a solve.
        """
        if not uncertain.is_uncertain_number(diagram[name]):
            raise ModelError(f"“{name}” is not an uncertain number that is settled once.")
        if not (marks := uncertain.landmarks(diagram, solution or solve(diagram), name)):
            raise ModelError(f"“{name}” never happens under the best strategy.")
        ends = marks[0] if low is None else low, marks[2] if high is None else high
        return cls("node", name, (), *ends, marks[1])

    @classmethod
    def state_number(
        cls,
        diagram: Diagram,
        name: str,
        state: str,
        low: float | None = None,
        high: float | None = None,
    ) -> "Input":
        """The number that a state stands for in formulas."""
        index = diagram[name].state_index(state)
        numbers = state_numbers(diagram[name])
        if index >= len(numbers) or math.isnan(numbers[index]):
            raise ModelError(f"The state “{state}” of “{name}” has no number to vary.")
        return cls("state number", name, (index,), *number_range(float(numbers[index]), low, high))

    @classmethod
    def discount(
        cls, diagram: Diagram, name: str = "", low: float | None = None, high: float | None = None
    ) -> "Input":
        """The discount rate of a criterion or, with no name, of a model that has no criteria."""
        rate = _discount(diagram, name)
        return cls("discount", name, (), *number_range(rate, low, high, SWING * abs(rate) or 0.01))

    @classmethod
    def horizon(
        cls, diagram: Diagram, low: float | None = None, high: float | None = None
    ) -> "Input":
        periods = _periods(diagram)
        ends = number_range(periods, low, high, max(1, round(SWING * periods)))
        first, last = (min(MAX_PERIODS, max(0, round(end))) for end in ends)
        return cls("horizon", "", (), first, last)

    def states(self, diagram: Diagram) -> tuple[str, ...]:
        """The states that name a cell, or the one whose number it is."""
        if self.kind == "state number":
            return (diagram[self.name].states[self.index[0]],)
        axes = diagram.table_axes(diagram[self.name])
        return tuple(axis.states[state] for axis, state in zip(axes, self.index, strict=True))

    def is_probability(self, diagram: Diagram) -> bool:
        """Whether varying it rescales the rest of a column."""
        if self.kind == "parameter" and formulas_with(diagram, self.name):
            ends = (set_parameters(diagram, {self.name: end}) for end in (self.low, self.high))
            return any(rescaled_nodes(diagram, varied, self.name) for varied in ends)
        return self.kind == "cell" and diagram[self.name].kind is Kind.CHANCE

    def is_share(self, diagram: Diagram) -> bool:
        """Whether it reads as a percentage, being a probability or a discount rate."""
        if self.kind == "parameter":
            return 0 <= self.low <= self.high <= 1 and _fills_a_cell(diagram, self.name)
        return self.kind == "discount" or self.is_probability(diagram)

    def units(self, diagram: Diagram) -> str:
        """Where the model says what they are."""
        if self.kind == "criterion weight":
            return input_units.of_weight(diagram, self.name)
        if self.kind == "parameter":
            return input_units.of_parameter(diagram, self.name)
        if self.kind == "node":
            return input_units.of_quantity(diagram[self.name])
        if self.kind == "cell":
            return input_units.of_cells(diagram, diagram[self.name])
        return total_of(diagram).units * (self.kind == "risk tolerance")

    def texts(self, diagram: Diagram, settings: Sequence[float]) -> list[str]:
        """For reading, with the digits that it takes to tell them apart."""
        if self.is_share(diagram):
            return compared([100 * each for each in settings], "%", 3)
        return compared(settings, sign_of(self.units(diagram)), 4)

    def steps(self, diagram: Diagram) -> list[float]:
        """The settings within its range, if it can take only some; else none."""
        if self.kind == "horizon":
            return list(range(int(self.low), int(self.high) + 1))
        numbers = state_numbers(diagram[self.name]).tolist() if self.kind == "node" else []
        return sorted({each for each in numbers if self.low <= each <= self.high})

    def is_supposed(self, diagram: Diagram) -> bool:
        """Whether it follows from a decision, so that the strategy must be kept as it is."""
        return self.kind == "node" and uncertain.follows_a_choice(diagram, self.name)

    def value(self, diagram: Diagram) -> float:
        if self.kind == "node":
            return self.median
        if self.kind == "horizon":
            return _periods(diagram)
        if self.kind == "discount":
            return _discount(diagram, self.name)
        if self.kind == "parameter":
            return diagram.parameter(self.name).value
        if self.kind == "risk tolerance":
            return diagram.risk_tolerance or math.inf
        if self.kind == "criterion weight":
            return _criterion_weight(diagram, self.name)
        node = diagram[self.name]
        if self.kind == "state number":
            return float(state_numbers(node)[self.index])
        return node.weight if self.kind == "weight" else float(node.cells[self.index])

    def label(self, diagram: Diagram, brief: bool = False) -> str:
        """price, P(Oil = wet) or Payoff (Drill = yes, soaking); if brief, no parent is named."""
        if self.kind in ("parameter", "risk tolerance"):
            return self.name or "Risk tolerance"
        if self.kind == "criterion weight":
            return "Willingness to pay" if self.units(diagram) else f"Weight of {self.name}"
        if self.kind == "horizon":
            return "Number of periods"
        if self.kind == "discount":
            return f"Discount rate of {self.name}" if self.name else "Discount rate"
        node = diagram[self.name]
        if self.kind == "node":
            return node.label
        if self.kind == "weight":
            return f"Weight of {node.label}"
        states = self.states(diagram)
        if self.kind == "state number":
            return f"{node.label} if {states[0]}"
        return cell_label(diagram, node, states, brief)

    def set_to(self, diagram: Diagram, value: float) -> Diagram:
        """A copy of the diagram with this one number changed."""
        if self.kind == "node":
            return uncertain.held_at(diagram, self.name, value)
        if self.kind == "horizon":
            return set_time(diagram, periods=round(value))
        if self.kind == "discount":
            return (
                _with_criterion(diagram, self.name, discount=value)
                if self.name
                else set_time(diagram, discount=value)
            )
        if self.kind == "parameter":
            varied = set_parameters(diagram, {self.name: value})
            rescaled = rescaled_nodes(diagram, varied, self.name)
            return varied.with_nodes(*rescaled) if rescaled else varied
        if self.kind == "risk tolerance":
            return replace(diagram, risk_tolerance=value)
        if self.kind == "criterion weight":
            return _with_criterion(diagram, self.name, weight=value)
        node = diagram[self.name]
        if self.kind == "weight":
            return diagram.with_nodes(replace(node, weight=value))
        if self.kind == "state number":
            return set_state_values(diagram, self.name, {self.states(diagram)[0]: value})
        table = np.array(node.cells)
        if node.kind is Kind.CHANCE:
            column = table[self.index[:-1]]
            rest = np.arange(len(column)) != self.index[-1]
            shares = column[rest] if column[rest].any() else np.ones(len(column) - 1)
            column[rest] = shares / shares.sum() * (1 - value)
        table[self.index] = value
        return diagram.with_nodes(node.updated(table=table, formula="", cell_formulas=None))


def arising_cells(diagram: Diagram, node: Node) -> Bools:
    """For each cell of a node's table, whether its situation can arise."""
    columns = possible_columns(diagram, node)
    return np.broadcast_to(columns[..., None] if node.states else columns, node.cells.shape)


def is_plain(diagram: Diagram, node: Node) -> bool:
    """Whether the solver reads the node's table, if it has one, just as it stands."""
    if not all(diagram[parent].states for parent in node.parents):
        return False
    if not node.states and diagram.successors[node.name]:
        return False
    return node.definition is None or type(node.definition) is Table


def _with_criterion(diagram: Diagram, name: str, **changes: Any) -> Diagram:
    criteria = (replace(c, **changes) if c.name == name else c for c in diagram.criteria)
    return replace(diagram, criteria=tuple(criteria))


def _periods(diagram: Diagram) -> int:
    if diagram.time is None:
        raise ModelError("The diagram has no periods.")
    return diagram.time.periods


def _discount(diagram: Diagram, name: str) -> float:
    rates = {each.name: each.discount for each in diagram.criteria}
    if diagram.time is None or name not in (rates := rates or {"": diagram.time.discount}):
        raise ModelError(f"There is no discount rate{f' of “{name}”' * bool(name)} to vary.")
    return float(rates[name])


def _fills_a_cell(diagram: Diagram, parameter: str) -> bool:
    """Of a table of probabilities."""
    return any(parameter in map(str.strip, each.flat) for each in formulas_with(diagram, parameter))


def _criterion_weight(diagram: Diagram, name: str) -> float:
    weight = next((each.weight for each in diagram.criteria if each.name == name), None)
    if weight is None:
        raise ModelError(f"There is no criterion called “{name}” with a weight to vary.")
    return weight
