"""The options of the first decision in variants of a model, each with the rest chosen afresh."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analysis.inputs import Input
from engine.analysis.risk import open_decisions
from engine.analysis.rounding import penalty_size
from engine.analysis.variants import VariantSolver, is_sound
from engine.errors import Cancelled, EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.model.policy import Policy
from engine.solvers.monitor import Monitor

_MOST_CURVES = 7  # the chart has as many colours to spare


@dataclass(frozen=True)
class Curve:
    """One option across an input's range."""

    points: tuple[tuple[float, float | None], ...]  # (setting, value); None where it has none
    sound: bool  # every solve was proved, if only on a grid


def first_choice(diagram: Diagram, solution: Solution | None = None) -> str | None:
    """The first decision, if it is among options and not of an amount."""
    return next((n for n in open_decisions(diagram, solution)[:1] if diagram[n].states), None)


class Rivals:
    """Each option has a solver of its own, whose compiled plan lasts while only numbers change."""

    def __init__(
        self,
        diagram: Diagram,
        solution: Solution,
        decision: str,
        steps: int,
        monitor: Monitor | None,
        options: Mapping[str, Any],
    ) -> None:
        self.decision, self._states = decision, diagram[decision].states
        steps *= len(self._states)
        self._solvers = {
            option: VariantSolver(diagram, solution, steps, monitor, None, options, rough=True)
            for option in self._states
        }
        self.solver = self._solvers[self._states[0]]

    def taking(self, variant: Diagram, options: Iterable[str] | None = None) -> dict[str, Solution]:
        """Each taken wherever it is available. One that never is, or is forbidden, is left out."""
        found, node = {}, variant[self.decision]
        for option in self._states if options is None else options:
            solver = self._solvers[option]
            solver.raise_if_halted()
            solved = self._solved(solver, variant, option)
            solver.advance(len(self._states))
            limited = option in node.available and not node.repeats
            if not limited or solved.marginals[node.name][node.state_index(option)]:
                found[option] = solved
        best = max((each.value for each in found.values()), default=0.0)
        penalty = penalty_size(self.solver.diagram, self.solver.base)
        return {option: each for option, each in found.items() if best - each.value <= penalty}

    def _solved(self, solver: VariantSolver, variant: Diagram, option: str) -> Solution:
        node = variant[self.decision]
        is_plain = not (node.has_conditions or variant.repeats or variant.free_order)
        if not (is_plain and solver.base.approximation):
            return solver.solve(set_findings(variant, {node.name: option}))
        # The options then share the variant's checks and its integrals.
        taken = Policy(node.name, node.states, (), np.array(node.state_index(option)))
        return solver.solve(variant, keep={node.name: taken})


def option_curves(
    diagram: Diagram,
    solution: Solution,
    varied: Input,
    settings: Sequence[float],
    monitor: Monitor,
    options: Mapping[str, Any],
) -> tuple[str | None, dict[str, Curve]]:
    """The first decision, and the options that come nearest to being best; none if time is up."""
    decision = first_choice(diagram, solution)
    if decision is None or varied.is_supposed(diagram):
        return None, {}
    rivals = Rivals(diagram, solution, decision, len(settings), monitor, options)
    found: dict[float, dict[str, Solution]] = {}
    for setting in settings:
        try:
            found[setting] = rivals.taking(varied.set_to(diagram, setting))
        except Cancelled:
            return decision, {}
        except EngineError:
            found[setting] = {}
    gaps: dict[str, float] = {}
    for solved in found.values():
        for option, each in solved.items():
            gap = max(other.value for other in solved.values()) - each.value
            gaps[option] = min(gap, gaps.get(option, gap))
    nearest = sorted(gaps, key=gaps.__getitem__)[:_MOST_CURVES]
    return decision, {
        option: Curve(
            tuple((x, at[option].value if option in at else None) for x, at in found.items()),
            is_sound(*(at[option] for at in found.values() if option in at)),
        )
        for option in diagram[decision].states
        if option in nearest
    }
