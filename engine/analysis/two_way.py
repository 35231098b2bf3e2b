"""The two-way map: which strategy is best where, as two inputs vary together.

The model is solved on a coarse grid, and squares whose corners disagree are quartered, round after
round. In the last squares the boundary is where the contenders' values, interpolated, are equal.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from engine.analysis import outlines
from engine.analysis.contenders import Contest, FirstOptions, Strategies, TooManyStrategies
from engine.analysis.inputs import Input
from engine.analysis.margin_tornado import Margins
from engine.analysis.outlines import Polygon
from engine.analysis.risk import open_decisions
from engine.analysis.rivals import first_choice
from engine.analysis.sensitivity import Bar
from engine.analysis.strategies import is_gradual
from engine.analysis.strategy_names import strategy_names
from engine.analysis.variants import OnProgress, VariantSolver, is_proved, is_sound
from engine.errors import Cancelled, EngineError, ModelError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.model.total import lacks_price
from engine.solvers.monitor import Monitor

_Square = tuple[int, int, int]  # its lower left corner and its side, in the finest squares
_Contenders = Strategies | FirstOptions

# Squares along each side: everywhere, and where the winners differ.
_PLAIN, _REPEATING, _CONTINUOUS = (8, 32), (4, 16), (4, 8)
_FEW_STRATEGIES = 8  # with more, the options of a first decision tell more
_TIE = 1e-300  # by which a winner leads those that it ties with


@dataclass(frozen=True, eq=False)
class Region:
    name: str
    description: str  # empty if the name says it all
    solution: Solution  # found at one point of it
    outlines: tuple[Polygon, ...]  # in the inputs' own units; holes go clockwise
    share: float  # of the map
    is_recommended: bool  # in the model as it stands


@dataclass(frozen=True, eq=False)
class TwoWay:
    x: Input
    y: Input
    labels: tuple[str, str]
    setting: tuple[float, float]  # in the model as it stands
    regions: tuple[Region, ...]
    decision: str | None  # whose options the regions are; None if they are whole strategies
    exact: bool  # every solve was proved optimal
    sound: bool  # every solve was proved, if only on a grid
    searched: int  # points that were solved
    reason: str  # why it is rougher than it should be, or has blanks
    finished: bool  # else more time would sharpen it

    def at(self, x: float, y: float) -> Region | None:
        return next((r for r in self.regions if outlines.encloses(r.outlines, x, y)), None)


def has_map(diagram: Diagram, solution: Solution) -> bool:
    """Thresholds and amounts move by degrees, so only a first decision among options is mapped."""
    if lacks_price(diagram) or not open_decisions(diagram, solution):
        return False
    return not _moves_by_degrees(solution) or _blind_choice(diagram, solution) is not None


def telling_pair(
    diagram: Diagram, bars: Sequence[Bar], margins: Margins | None = None
) -> tuple[Input, Input] | None:
    """The two that matter most to the decision, among those that can be varied together."""
    leads = {b.input: (b.changes_decision, b.swing) for b in (margins.bars if margins else ())}

    def rank(bar: Bar) -> tuple[bool, bool, float, float]:
        decides, swing = leads.get(bar.input, (False, 0.0))
        return decides, bar.changes_strategy, swing, bar.swing

    ranked = (bar.input for bar in sorted(bars, key=rank, reverse=True))
    return next((pair for pair in combinations(ranked, 2) if not _conflict(diagram, *pair)), None)


def two_way(
    diagram: Diagram,
    solution: Solution,
    x: Input,
    y: Input,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    on_map: Callable[[TwoWay], None] | None = None,
    **options: Any,
) -> TwoWay:
    """``on_map`` gets the map after each round. If time runs out, the last one is returned."""
    if not has_map(diagram, solution):
        raise ModelError("There are no distinct best strategies to map.")
    if conflict := _conflict(diagram, x, y):
        raise ModelError(conflict)
    solver = VariantSolver(diagram, solution, 100, monitor, None, options, rough=True)
    blind, found = _blind_choice(diagram, solution), None
    ways: list[_Contenders] = [] if blind is None else [FirstOptions(solver, blind, options)]
    if not _moves_by_degrees(solution):
        ways.insert(0, Strategies(solver, _FEW_STRATEGIES) if ways else Strategies(solver))
    for contenders in ways:
        survey = _Survey(contenders, x, y)
        try:
            for done in survey.rounds():
                found = survey.map(finished=done == 1)
                if on_map is not None:
                    on_map(found)
                if on_progress is not None:
                    on_progress(done)
            break
        except TooManyStrategies:
            if contenders is ways[-1]:
                raise EngineError("Too many strategies are best somewhere to map them.") from None
        except Cancelled:
            if found is None:
                raise
            break
    assert found is not None
    if found.finished and not found.regions:
        raise EngineError(found.reason)
    return found


def _moves_by_degrees(solution: Solution) -> bool:
    return any(map(is_gradual, solution.policies.values()))


def _blind_choice(diagram: Diagram, solution: Solution) -> str | None:
    name = first_choice(diagram, solution)
    if name is None or diagram.free_order or diagram[name].repeats or diagram[name].when:
        return None
    return None if solution.policies[name].observed else name


def _conflict(diagram: Diagram, x: Input, y: Input) -> str:
    """Why the two cannot be mapped, if they cannot."""
    for each in (x, y):
        if each.is_supposed(diagram):
            return f"{each.label(diagram)} follows from a decision, so it cannot be known first."
        if each.low == each.high:
            return f"{each.label(diagram)} has no range to map."
    if (x.kind, x.name, x.index) == (y.kind, y.name, y.index):
        return "A map needs two different inputs."
    kinds = {x.kind, y.kind} if x.name == y.name else set()
    one_column = (
        kinds == {"cell"} and diagram[x.name].kind is Kind.CHANCE and x.index[:-1] == y.index[:-1]
    )
    if one_column or kinds in ({"node", "cell"}, {"node", "state number"}):
        return f"{x.label(diagram)} and {y.label(diagram)} cannot be set apart from each other."
    return ""


class _Survey:
    def __init__(self, contenders: _Contenders, x: Input, y: Input) -> None:
        self._contenders, self._inputs = contenders, (x, y)
        self._diagram, base = contenders.solver.diagram, contenders.solver.base
        grids = (
            _CONTINUOUS if base.approximation else _REPEATING if self._diagram.repeats else _PLAIN
        )
        self._is_costly = base.approximation is not None
        self._side, self._largest = grids[1], grids[1] // grids[0]
        self._squares: list[_Square] = [(0, 0, self._side)]
        self._steps = [each.steps(self._diagram) for each in self._inputs]
        self._contests: dict[tuple[float, ...], Contest | None] = {}  # None where the model fails
        self._failure = ""
        self._base = x.value(self._diagram), y.value(self._diagram)

    def rounds(self) -> Iterator[float]:
        """Yields the share that is done, whenever there is a whole map to show."""
        done = 0.0
        while coarse := {each for each in self._squares if self._is_too_large(each)}:
            if done:
                yield done
            squares = [each for each in self._squares if each not in coarse]
            for left, bottom, size in sorted(coarse):
                half = size // 2
                squares += [(left + i, bottom + j, half) for i, j in product((0, half), repeat=2)]
            for corner in (corner for each in squares for corner in _corners(each)):
                self._solve(self._settings(*corner))
            self._squares = squares
            done = min(0.9, max(done, 1 / min(size for _, _, size in squares)))
        if self._is_costly:
            yield done  # lest time run out while the boundaries are placed
        yield 1.0

    def map(self, finished: bool) -> TwoWay:
        parts: dict[int, list[Polygon]] = defaultdict(list)
        for square in self._squares:
            for winner, part in self._parts(square, finished or not self._is_costly):
                parts[winner].append(part)
        shapes = {n: shape for n in sorted(parts) if (shape := outlines.merged(parts[n]))}
        diagram, decision = self._diagram, self._contenders.decision
        solutions = [self._contenders.solutions[number] for number in shapes]
        if decision is None:
            names = strategy_names(diagram, solutions)
        else:
            names = [(diagram[decision].states[number], "") for number in shapes]
        regions = tuple(
            Region(
                *name,
                solution,
                tuple([self._place(*vertex) for vertex in outline] for outline in shape),
                sum(map(outlines.area, shape)) / self._side**2,
                number == self._contenders.recommended,
            )
            for name, solution, (number, shape) in zip(
                names, solutions, shapes.items(), strict=True
            )
        )
        solved = [each for contest in self._contests.values() if contest for each in contest.solved]
        x, y = self._inputs
        rough = "" if finished else "The map was not finished, so its boundaries are rough."
        return TwoWay(
            x,
            y,
            (x.label(diagram), y.label(diagram)),
            self._base,
            regions,
            decision,
            is_proved(*solved),
            is_sound(*solved),
            sum(map(bool, self._contests.values())),
            f"{rough} {self._failure}".strip(),
            finished,
        )

    def _is_too_large(self, square: _Square) -> bool:
        """A smaller neighbour may have found another winner halfway along a side."""
        left, bottom, size = square
        if size == 1 or size > self._largest:
            return size > 1
        points = (
            self._settings(left + i, bottom + j) for i, j in product((0, size // 2, size), repeat=2)
        )
        known = [self._contests[each] for each in points if each in self._contests]
        winners = {contest and contest.winner for contest in known}
        (x0, y0), (x1, y1) = self._place(left, bottom), self._place(left + size, bottom + size)
        if x0 <= self._base[0] <= x1 and y0 <= self._base[1] <= y1:
            at_base = self._solve(self._base)  # however small its region, that must show
            winners.add(at_base and at_base.winner)
        return len(winners) > 1

    def _parts(self, square: _Square, interpolate: bool) -> Iterator[tuple[int, Polygon]]:
        """To ``interpolate`` values each winner at the corners that it lost, a solve apiece."""
        corners = _corners(square)
        contests = [c for each in corners if (c := self._contests[self._settings(*each)])]
        if len(contests) < len(corners):
            return
        winners = sorted({contest.winner for contest in contests})
        if len(winners) == 1:
            yield winners[0], list(corners)
            return
        wins = np.array([[contest.winner == n for n in winners] for contest in contests])
        # Where a state or an option comes and goes the values do not meet, and halfway must do.
        ends = zip(
            self._inputs, self._steps, *(self._settings(*c) for c in corners[::2]), strict=True
        )
        jumps = any(each.kind == "node" and steps and a != b for each, steps, a, b in ends)
        leads = np.where(wins, 0.0, -1.0)
        if interpolate and not jumps:
            rows = [[self._contenders.value(c, n) for n in winners] for c in contests]
            values = np.array(rows, float)
            if not np.isnan(values).any():
                leads = np.where(wins, 0.0, np.minimum(values - values[wins][:, None], -_TIE))
        for place, part in outlines.parts_won(np.column_stack([corners, leads])):
            yield winners[place], part

    def _place(self, across: float, up: float) -> tuple[float, float]:
        x, y = (
            each.high if at == self._side else each.low + (each.high - each.low) * at / self._side
            for each, at in zip(self._inputs, (across, up), strict=True)
        )
        return x, y

    def _settings(self, across: float, up: float) -> tuple[float, ...]:
        """An input that can take only some settings takes the nearest."""
        return tuple(
            steps[int(np.abs(np.subtract(steps, at)).argmin())] if steps else at
            for at, steps in zip(self._place(across, up), self._steps, strict=True)
        )

    def _solve(self, settings: tuple[float, ...]) -> Contest | None:
        if settings not in self._contests:
            self._contenders.solver.raise_if_halted()
            # A node is found by its states' numbers, and a cell ends its table's formulas.
            pairs = sorted(
                zip(self._inputs, settings, strict=True),
                key=lambda pair: (pair[0].kind != "node", pair[0].kind == "cell"),
            )
            try:
                variant = self._diagram
                for varied, setting in pairs:
                    variant = varied.set_to(variant, setting)
                self._contests[settings] = self._contenders.contest(variant)
            except Cancelled:
                raise
            except EngineError as error:
                self._contests[settings] = None
                self._failure = self._failure or f"It is blank where the model fails: {error}"
        return self._contests[settings]


def _corners(square: _Square) -> list[tuple[int, int]]:
    x, y, size = square
    return [(x, y), (x + size, y), (x + size, y + size), (x, y + size)]
