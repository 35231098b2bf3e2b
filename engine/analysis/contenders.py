"""What competes for a two-way map: whole strategies, or the options of the first decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.analysis.risk import sole_option
from engine.analysis.rivals import Rivals
from engine.analysis.sensitivity import kept_in
from engine.analysis.strategies import changed_decisions
from engine.analysis.variants import VariantSolver, error_of
from engine.errors import EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram

MOST_STRATEGIES = 24


class TooManyStrategies(Exception):
    pass


@dataclass(frozen=True, eq=False)
class Contest:
    """At one point of the map. Contenders are numbered."""

    variant: Diagram
    winner: int
    solved: list[Solution]  # all that its being the winner rests on
    values: dict[int, float | None] = field(default_factory=dict)  # so far; None if it has none


class Strategies:
    """Numbered as they are found, the base strategy first."""

    decision, recommended = None, 0

    def __init__(self, solver: VariantSolver, most: int = MOST_STRATEGIES) -> None:
        self.solver, self._most = solver, most
        self.solutions = {0: solver.base}

    def contest(self, variant: Diagram) -> Contest:
        solver = self.solver
        solved, values = solver.solve(variant), dict[int, float | None]()
        for number, known in self.solutions.items():
            if not changed_decisions(variant, known, solved):
                return Contest(variant, number, [solved], {number: solved.value})
        for number, known in self.solutions.items():  # a tie makes no new strategy
            kept = kept_in(solver, variant, known)
            values[number] = kept.value
            ties = solver.gain(solved, kept) <= 2 * error_of(solved, kept)
            # A condition may have taken an option away, so that it was not kept at all.
            if ties and not changed_decisions(variant, known, kept):
                return Contest(variant, number, [solved], values)
        if (number := len(self.solutions)) == self._most:
            raise TooManyStrategies
        self.solutions[number] = solved
        return Contest(variant, number, [solved], values | {number: solved.value})

    def value(self, contest: Contest, number: int) -> float | None:
        if number not in contest.values:
            self.solver.raise_if_halted()
            try:
                kept = kept_in(self.solver, contest.variant, self.solutions[number])
                contest.values[number] = kept.value
            except EngineError:
                self.solver.raise_if_halted()
                contest.values[number] = None
        return contest.values[number]


class FirstOptions:
    """Numbered as in the decision, which is taken blind. The rest is chosen afresh."""

    def __init__(self, solver: VariantSolver, decision: str, options: Mapping[str, Any]) -> None:
        self.solver, self.decision = solver, decision
        self._rivals = Rivals(solver.diagram, solver.base, decision, 25, solver.monitor, options)
        self.solutions: dict[int, Solution] = {}  # one at which each option is best
        option = sole_option(solver.diagram, solver.base, decision)
        self.recommended = None if option is None else solver.diagram[decision].state_index(option)

    def contest(self, variant: Diagram) -> Contest:
        solved = self._rivals.taking(variant)
        found = {variant[self.decision].state_index(name): each for name, each in solved.items()}
        best = max(found.values(), key=lambda each: each.value)
        tied = [number for number, each in found.items() if not self.solver.gain(best, each)]
        winner = min(tied, key=lambda number: number not in self.solutions)
        self.solutions.setdefault(winner, found[winner])
        values: dict[int, float | None] = {number: each.value for number, each in found.items()}
        return Contest(variant, winner, list(found.values()), values)

    def value(self, contest: Contest, number: int) -> float | None:
        return contest.values.get(number)
