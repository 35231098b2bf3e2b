"""Solving along one input's range, and closing in on where the strategy switches."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

from engine.analysis import roots
from engine.analysis.dependence import PRECISION
from engine.analysis.inputs import Input
from engine.analysis.sensitivity import improved_on, kept_in
from engine.analysis.situations import Situations
from engine.analysis.strategies import changed_decisions, is_gradual, lasting
from engine.analysis.variants import VariantSolver, error_of, is_proved, is_sound
from engine.errors import Cancelled, EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy import Policies

_MOST_SWITCHES = 12  # to look for; a strategy with many rows may switch in each of them
_MOST_DIPS, _DIP_STEPS = 3, 16  # near ties that are looked into, and solves for each
# Of the range: how closely a continuous or a repeating model's roots are found.
COARSE, _ROUGH = 1e-3, 1e-7


@dataclass(frozen=True, eq=False)
class Point:
    setting: float
    value: float
    strategy: Solution  # one that is best at this setting
    lead: float = math.inf  # of its closest choice over the next best option
    solved: Solution | None = None  # here, with its own thresholds and amounts

    @property
    def policies(self) -> Policies:
        return self.strategy.policies


def _lead(variant: Diagram, solved: Solution) -> float:
    if solved.approximation or variant.repeats:
        return math.inf
    rows = (Situations.of(variant, solved, name) for name in solved.policies)
    leads = (each.margins[each.reachable & (each.margins > 0)] for each in rows)
    return min((float(each.min()) for each in leads if each.size), default=math.inf)


class Walk:
    """Solves along an input's range."""

    def __init__(self, solver: VariantSolver, varied: Input) -> None:
        self._solver, self._varied = solver, varied
        self._precision = PRECISION * (varied.high - varied.low)
        self.kept: list[tuple[float, float]] = []
        self.exact = self.sound = True
        self._steps = varied.steps(solver.diagram)
        self._supposed = varied.is_supposed(solver.diagram)
        diagram, policies = solver.diagram, solver.base.policies
        crisp = {name for name, policy in policies.items() if not is_gradual(policy)}
        self.gradual = tuple(
            n for n in diagram.decisions if diagram[n].has_choice and n not in crisp
        )
        self.reason = ""
        self.unlocated: list[tuple[Point, Point]] = []  # round each switch that was not sought
        self._variants = {solver.base: solver.diagram}  # that each strategy was found for

    def changes(self, before: Solution, after: Solution) -> tuple[str, ...]:
        if self._varied.kind == "horizon":
            before = self._holding(self._variants[after], before)
        changed = changed_decisions(self._variants[after], before, after)
        return tuple(name for name in changed if name not in self.gradual)

    def _holding(self, variant: Diagram, strategy: Solution) -> Solution:
        """The strategy valued at another setting, with its thresholds and amounts adapted."""
        if not self.gradual:
            return kept_in(self._solver, variant, strategy)
        crisp = lasting(variant, strategy).items()
        return self._solver.solve(variant, {}, {n: p for n, p in crisp if n not in self.gradual})

    def _kept(self, variant: Diagram, solved: Solution) -> Solution:
        """The base strategy's value, which takes no further solve while it is still the best."""
        base = self._solver.base
        costly = (base.approximation or variant.repeats) and self._varied.kind != "horizon"
        if self._supposed or (
            costly and not self.gradual and not changed_decisions(variant, base, solved)
        ):
            return solved
        return kept_in(self._solver, variant, base)

    def _switches(
        self, variant: Diagram, before: Solution, solved: Solution, kept: Solution | None = None
    ) -> bool:
        if self._supposed:
            return False
        if not self.gradual:
            return bool(improved_on(self._solver, variant, before, solved, kept))
        if set(changed_decisions(variant, before, solved)) <= set(self.gradual):
            return False
        held = self._holding(variant, before)
        return self._solver.gain(solved, held) > 2 * error_of(solved, held)

    def across(self, settings: list[float], first: Solution | None = None) -> list[Point]:
        """Each strategy is held for as long as it is best."""
        solver, current, points = self._solver, first or self._solver.base, []
        for setting in settings:
            try:
                variant = self._variant(setting)
                solved = self._solve(variant, current.policies)
                kept = self._kept(variant, solved)
                if self._switches(
                    variant, current, solved, kept if current is solver.base else None
                ):
                    current, self._variants[solved] = solved, variant
            except Cancelled as error:
                self.reason = f"From {self._text(setting)} on: {error}"
                break
            except EngineError as error:
                self.reason = self.reason or f"At {self._text(setting)}: {error}"
            else:
                points.append(Point(setting, solved.value, current, _lead(variant, solved), solved))
                self.kept.append((setting, kept.value))
            solver.advance(2)
        return points

    def with_near_ties(self, points: list[Point]) -> list[Point]:
        """Where a choice's lead shrinks and grows again, a rival may pass it between two points."""
        dips = [
            (before, point, after)
            for before, point, after in zip(points, points[1:], points[2:], strict=False)
            if before.strategy is after.strategy and before.lead >= point.lead < after.lead
            # A smooth lead falls by less than this between the points.
            if point.lead < max(before.lead, after.lead) - point.lead
        ]
        dips.sort(key=lambda dip: dip[1].lead)
        reason = self.reason
        found = [point for dip in dips[:_MOST_DIPS] for point in self._bottom(*dip)]
        self.reason = reason  # to cut this short leaves out no part of the range
        return sorted([*points, *found], key=lambda point: point.setting)

    def _bottom(self, before: Point, point: Point, after: Point) -> list[Point]:
        """Close in on the least lead, and return the first point that has another strategy."""
        for _ in range(_DIP_STEPS):
            leftward = point.setting - before.setting > after.setting - point.setting
            setting = (point.setting + (before if leftward else after).setting) / 2
            tried = self.across([setting], point.strategy)
            if not tried or tried[0].strategy is not point.strategy:
                return tried
            self.kept.pop()
            around = sorted([before, point, after, *tried], key=lambda each: each.setting)
            before, point, after = around[:3] if around[1].lead <= around[2].lead else around[1:]
        return []

    def crossings(self, points: list[Point], base: float) -> tuple[Point, list[Point], float]:
        """The switches, and the start and end of the part of the range in which all are found.

        Those nearest to ``base`` matter most, so they are sought first.
        """
        gaps = [(low, high) for low, high in pairwise(points) if low.strategy is not high.strategy]
        gaps.sort(key=lambda gap: abs((gap[0].setting + gap[1].setting) / 2 - base))
        found: list[Point] = []
        with suppress(EngineError):
            while gaps and len(found) < _MOST_SWITCHES:
                found += self._between(*gaps[0])
                gaps.pop(0)
                self._solver.advance(2)
        below = [high for low, high in gaps if low.setting < base]
        start = max(below, key=lambda point: point.setting, default=points[0])
        end = min(
            (low.setting for low, _ in gaps if low.setting >= base), default=points[-1].setting
        )
        self.unlocated = gaps
        inside = [point for point in found if start.setting <= point.setting <= end]
        return start, sorted(inside, key=lambda point: point.setting), end

    def _between(self, low: Point, high: Point) -> list[Point]:
        solver = self._solver

        def advantage(setting: float) -> float:
            variant = self._variant(setting)
            return solver.gain(*(self._holding(variant, side.strategy) for side in (high, low)))

        if self._steps:
            steps = [step for step in self._steps if low.setting < step <= high.setting]
            root = roots.first_step(advantage, steps)
        elif solver.base.approximation or solver.diagram.repeats:
            share = COARSE if solver.base.approximation else _ROUGH
            precision = share * (self._varied.high - self._varied.low)
            root = roots.rough_root(advantage, low.setting, high.setting, precision)
        else:
            root = roots.root(advantage, low.setting, high.setting, self._precision)
        variant = self._variant(root)
        solved = self._solve(variant, low.policies)
        if low.setting < root < high.setting and all(
            self._switches(variant, side.strategy, solved) for side in (low, high)
        ):
            middle, self._variants[solved] = Point(root, solved.value, solved), variant
            return [*self._between(low, middle), *self._between(middle, high)]
        return [Point(root, solved.value, high.strategy)]

    def _text(self, setting: float) -> str:
        return self._varied.texts(self._solver.diagram, [setting])[0]

    def _variant(self, setting: float) -> Diagram:
        self._solver.raise_if_halted()
        return self._varied.set_to(self._solver.diagram, setting)

    def _solve(self, variant: Diagram, start: Policies) -> Solution:
        solved = self._solver.solve(variant, start, start if self._supposed else None)
        self.sound &= is_sound(solved)
        self.exact &= is_proved(solved)
        return solved
