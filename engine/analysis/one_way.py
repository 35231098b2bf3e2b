"""The value across one input's range, and the settings at which the strategy switches."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from engine.analysis.dependence import Dependence
from engine.analysis.inputs import Input
from engine.analysis.rivals import Curve, option_curves
from engine.analysis.variants import OnProgress, VariantSolver
from engine.analysis.walk import COARSE, Point, Walk
from engine.deadline import Deadline
from engine.errors import Cancelled, EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.options import Options
from engine.solvers.monitor import Monitor

_GRID_POINTS = 9  # at most, in a continuous model


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of an input's range over which one strategy is best."""

    start: float
    end: float
    solution: Solution


@dataclass(frozen=True)
class Switch:
    setting: float
    value: float
    changed: tuple[str, ...]  # the decisions that change here


@dataclass(frozen=True, eq=False)
class Step:
    """From the best strategy at one setting to the best at another."""

    settings: tuple[float, float]
    solutions: tuple[Solution, Solution]
    changed: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class OneWay:
    input: Input
    label: str
    setting: float  # in the model as it stands
    best: tuple[tuple[float, float], ...]  # (setting, value when solved again), switches included
    kept: tuple[tuple[float, float], ...]  # (setting, value of the base strategy)
    switches: tuple[Switch, ...]
    stretches: tuple[Stretch, ...]
    exact: bool  # every solve was proved optimal
    proved: bool  # so they were, and it is proved that there is no other switch
    searched: int  # settings that were solved
    reason: str  # why part of the range is missing, if it is
    unlocated: Step | None  # outward over the nearest switch that was not located, if any
    sound: bool = True  # every solve was proved, if only on a grid
    gradual: tuple[str, ...] = ()  # thresholds and amounts, which move by degrees and never switch
    decision: str | None = None  # the first, if it has options
    options: Mapping[str, Curve] = field(default_factory=dict)  # each, with the rest chosen afresh
    own: int = 0  # the stretch of the recommended strategy
    drift: Step | None = None  # of what is gradual, from one end of the range to the other
    error: float | None = None  # of a switch's setting, in a continuous model


def one_way(
    diagram: Diagram,
    solution: Solution,
    varied: Input,
    *,
    points: int = 21,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> OneWay:
    """Solve at ``points`` settings, and locate the switches between them.

    The settings at which a formula turns, bends or jumps are solved too, and near ties are looked
    into. A switch is the root of the difference between two strategies' values. Solving there
    uncovers any strategy that lies between the two.
    """
    setting = varied.value(diagram)
    points = max(2, min(points, _GRID_POINTS) if solution.approximation else points)
    grid = set(np.linspace(varied.low, varied.high, points).tolist())
    if steps := varied.steps(diagram):
        grid = {steps[round(place)] for place in np.linspace(0, len(steps) - 1, points)}
    grid |= {setting} if varied.low <= setting <= varied.high else set()
    covered = bool(steps) and grid.issuperset(steps) and not varied.is_supposed(diagram)
    dependence = Dependence(diagram, varied)
    deadline = Deadline(Options(**options).time_limit / 10, monitor)
    grid.update(dependence.landmarks(lambda: deadline.expired))
    linear = dependence.is_linear_between(sorted(grid))
    # The spare steps leave time for the roots.
    solver = VariantSolver(diagram, solution, 4 * len(grid), monitor, on_progress, options, True)
    whole = Deadline(Options(**options).time_limit)
    walk = Walk(solver, varied)
    solved = walk.across(sorted(grid))
    if not solved:
        raise Cancelled if solver.monitor.stopped else EngineError(walk.reason)
    if not (linear or steps or solution.approximation or diagram.repeats):
        solved = walk.with_near_ties(solved)
    start, crossings, end = walk.crossings(solved, setting)
    held = _held(start, crossings)
    switches = [
        Switch(after.setting, after.value, walk.changes(before.strategy, after.strategy))
        for before, after in pairwise(held)
    ]
    ends = [*(switch.setting for switch in switches), end]
    best = tuple(sorted({point.setting: point.value for point in (*held, *solved)}.items()))
    rest = options | {"time_limit": max(whole.seconds_left, 1e-9)}
    settings = [setting for setting, _ in best]
    if diagram.repeats:  # each solve is costly, and the lines are smooth between the switches
        marks = {setting, settings[-1], *ends, *settings[:: 1 + len(settings) // _GRID_POINTS]}
        settings = [each for each in settings if each in marks]
    decision, curves = option_curves(diagram, solution, varied, settings, solver.monitor, rest)
    return OneWay(
        varied,
        varied.label(diagram),
        setting,
        best,
        tuple(sorted(walk.kept)),
        tuple(switches),
        tuple(Stretch(p.setting, to, p.strategy) for p, to in zip(held, ends, strict=True)),
        walk.exact,
        walk.exact and (linear or covered) and not (walk.reason or walk.unlocated),
        len(solved),
        walk.reason,
        _nearest_unlocated(walk, setting),
        walk.sound,
        walk.gradual,
        decision,
        curves,
        _own_stretch(walk, held, setting, solution if varied.kind == "node" else None),
        _drift(walk, solved[0], solved[-1]),
        COARSE * (varied.high - varied.low) if solution.approximation else None,
    )


def _nearest_unlocated(walk: Walk, setting: float) -> Step | None:
    if not walk.unlocated:
        return None
    near, far = sorted(walk.unlocated[0], key=lambda point: abs(point.setting - setting))
    changed: tuple[str, ...] = ()
    with suppress(EngineError):  # to compare horizons takes a solve
        changed = walk.changes(near.strategy, far.strategy)
    return Step((near.setting, far.setting), (near.strategy, far.strategy), changed)


def _own_stretch(walk: Walk, held: list[Point], setting: float, base: Solution | None) -> int:
    """A node's median need not call for the ``base`` strategy, which is best on average."""
    own = sum(point.setting <= setting for point in held[1:])
    nearest_first = sorted(range(len(held)), key=lambda place: abs(place - own))
    return next(
        (n for n in nearest_first if base and not walk.changes(base, held[n].strategy)), own
    )


def _drift(walk: Walk, low: Point, high: Point) -> Step | None:
    if not (walk.gradual and low.solved and high.solved) or low is high:
        return None
    return Step((low.setting, high.setting), (low.solved, high.solved), walk.gradual)


def _held(start: Point, crossings: list[Point]) -> list[Point]:
    """Where each strategy takes over, without those that are best at one point only, in a tie."""
    return list({point.setting: point for point in (start, *crossings)}.values())
