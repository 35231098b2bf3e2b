"""The tornado: how the value and the strategy respond at the ends of each input's range."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from engine.analysis.default_inputs import inputs_of
from engine.analysis.dependence import Dependence
from engine.analysis.inputs import Input
from engine.analysis.rescaling import names_in
from engine.analysis.risk import sole_option
from engine.analysis.strategies import changed_decisions, lasting
from engine.analysis.variants import (
    Checked,
    OnProgress,
    VariantSolver,
    error_of,
    is_proved,
    margin_of,
)
from engine.errors import EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy import Policies
from engine.solvers.monitor import Monitor

_MOST_INSIDE = 24  # settings within one bar's range that are tried


@dataclass(frozen=True)
class End(Checked):
    """The model solved again with an input at one setting, such as an end of its range."""

    setting: float
    value: float | None  # None when it was not computed
    changed: tuple[str, ...] = ()  # the decisions that are then better taken differently
    proved: bool = False
    reason: str = ""  # why there is no value
    criteria: Mapping[str, float] = field(default_factory=dict, hash=False)  # in their own units
    error: float | None = None  # of the value, in a continuous model
    option: str = ""  # that the first changed decision then always takes, if it does


@dataclass(frozen=True)
class Bar:
    input: Input
    label: str
    setting: float  # in the model as it stands
    low: End
    high: End
    swing: float  # from the least to the greatest of the two ends and the base value
    inside: End | None = None  # a setting that changes the strategy, where neither end does
    steady: bool = False  # it is proved that no setting in the range changes the strategy
    supposed: bool = False  # it follows from a decision, so the strategy was kept

    @property
    def is_valued(self) -> bool:
        """At one end at least."""
        return self.low.value is not None or self.high.value is not None

    @property
    def changes_strategy(self) -> bool:
        return bool(self.changed)

    @property
    def changed(self) -> tuple[str, ...]:
        """The decisions that change at any setting that was tried."""
        inside = self.inside.changed if self.inside else ()
        return tuple(dict.fromkeys((*self.low.changed, *self.high.changed, *inside)))


def tornado(
    diagram: Diagram,
    solution: Solution,
    inputs: Sequence[Input] | None = None,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> list[Bar]:
    """Solve again at both ends of each input's range. The widest swing comes first.

    Where the ends agree, settings at which a formula turns, bends or jumps are tried too.
    """
    inputs = inputs_of(diagram, solution) if inputs is None else inputs
    steps = 2 * len(inputs)
    solver = VariantSolver(diagram, solution, steps, monitor, on_progress, options, rough=True)
    bars = []
    for varied in inputs:
        low, high = _end(solver, varied, varied.low), _end(solver, varied, varied.high)
        values = [solution.value, *(end.value for end in (low, high) if end.value is not None)]
        swing = max(values) - min(values)
        own = varied, varied.label(diagram), varied.value(diagram)
        bars.append(Bar(*own, low, high, swing, supposed=varied.is_supposed(diagram)))
    bars = [_looked_inside(solver, bar) for bar in bars]
    return sorted(bars, key=lambda bar: -bar.swing)


def most_telling(bars: Sequence[Bar]) -> Bar | None:
    """The widest bar that changes the strategy or, failing that, the value."""
    changing = (bar for bar in bars if bar.changes_strategy)
    return next(changing, None) or next((bar for bar in bars if bar.swing), None)


def _looked_inside(solver: VariantSolver, bar: Bar) -> Bar:
    if bar.changes_strategy or solver.halted or solver.base.approximation:
        return bar
    if steps := bar.input.steps(solver.diagram):
        settled = bar.input.kind == "node" and not bar.input.is_supposed(solver.diagram)
        proved = bar.low.proved and bar.high.proved and len(steps) <= 2
        return replace(bar, steady=settled and proved)
    dependence = Dependence(solver.diagram, bar.input)
    marks = dependence.landmarks(lambda: solver.halted)
    settings = sorted({bar.low.setting, *marks, bar.high.setting})
    linear = dependence.is_linear_between(settings)
    tried = settings[1:-1]
    if not linear:
        tried += [(low + high) / 2 for low, high in pairwise(settings)]
    proved = linear and bar.low.proved and bar.high.proved and len(tried) <= _MOST_INSIDE
    # The roundest first: those are the ones to name, and the thresholds in the formulas.
    for setting in sorted(tried, key=lambda setting: len(repr(setting)))[:_MOST_INSIDE]:
        inside = _end(solver, bar.input, setting)
        if inside.changed:
            return replace(bar, inside=inside)
        proved &= inside.proved
    return replace(bar, steady=proved)


def _end(solver: VariantSolver, varied: Input, setting: float) -> End:
    try:
        if solver.halted:
            return End(setting, None, reason=solver.halted)
        variant = varied.set_to(solver.diagram, setting)
        changed: tuple[str, ...] = ()
        if varied.is_supposed(solver.diagram):
            solved = solver.evaluate(variant, solver.base.policies)
        else:
            solved = solver.solve(variant)
            changed = improved_on(solver, variant, solver.base, solved)
        value = solved.value if solver.gain(solved) else solver.base.value
        proved = is_proved(solved)
        margin = None if proved else margin_of(solved, solver.base)
        option = _new_option(solver, variant, solved, changed[0]) if changed else ""
        return End(setting, value, changed, proved, "", solved.criteria, margin, option)
    except EngineError as error:
        return End(setting, None, reason=str(error))
    finally:
        solver.advance()


def _new_option(solver: VariantSolver, variant: Diagram, solved: Solution, decision: str) -> str:
    if not variant[decision].states or variant[decision].repeats:
        return ""
    option = sole_option(variant, solved, decision)
    return option if option and option != sole_option(solver.diagram, solver.base, decision) else ""


def improved_on(
    solver: VariantSolver,
    variant: Diagram,
    before: Solution,
    solved: Solution,
    kept: Solution | None = None,
) -> tuple[str, ...]:
    """The decisions that had to change. A tie is no change, nor is a gain within sampling error.

    ``kept`` is ``before`` as valued in the variant, if that is at hand.
    """
    held = _held(variant, before)
    if len(held) < len(before.policies) and before.approximation:
        # The periods that were added have no policy to follow.
        before = kept = kept or kept_in(solver, variant, before)
    changed = changed_decisions(variant, before, solved)
    if len(held) < len(before.policies):
        changed = tuple(name for name in changed if name in held)
    if not changed:
        return ()
    kept = kept or kept_in(solver, variant, before)
    if solver.gain(solved, kept) > 2 * error_of(solved, kept):
        return changed
    # A condition may have taken away an option, so that the strategy could not be kept at all.
    return changed_decisions(variant, before, kept) if _tests_numbers(variant) else ()


def kept_in(solver: VariantSolver, variant: Diagram, strategy: Solution) -> Solution:
    """The strategy valued in a variant. To another horizon, its policies by period are adapted."""
    held = _held(variant, strategy)
    if len(held) < len(strategy.policies):
        return solver.solve(variant, {}, held)
    return solver.evaluate(variant, held)


def _held(variant: Diagram, strategy: Solution) -> Policies:
    if variant.time and strategy.trace and variant.time.periods + 1 != len(strategy.trace.times):
        return lasting(variant, strategy)
    return strategy.policies


def _tests_numbers(diagram: Diagram) -> bool:
    texts = (text for node in diagram for text in (*node.conditions, node.revealed) if text)
    names = {name for text in texts for name in names_in(text)}
    return any(name not in diagram or not diagram[name].states for name in names)
