"""A repeating model period by period, under the strategy and under each option taken first."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from engine.analysis import reach
from engine.analysis.risk import open_decisions, sole_option
from engine.analysis.variants import OnProgress, VariantSolver, is_sound
from engine.arrays import Floats
from engine.errors import EngineError, ModelError
from engine.lift.solution import Solution
from engine.lift.trace import Trace
from engine.means import means_by_period
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.model.time import weights_formula
from engine.model.time_edits import set_time
from engine.model.total import criteria_in_use, total_of
from engine.solvers.monitor import Monitor

MOST_OPTIONS = 7  # beside the strategy: as many as a chart has colours for


@dataclass(frozen=True, eq=False)
class Course:
    """One strategy through the periods. The amounts are by criterion, in its own units."""

    option: str | None  # of the first decision; None if there is none, or the strategy mixes them
    trace: Trace
    added: Mapping[str, Floats]  # to the total in each period, weighted and discounted
    arising: Mapping[str, Floats]  # before the weights and the discount; empty if time ran out
    means: Mapping[str, Floats]  # of each repeating calculation that is left to chance
    exact: bool
    sound: bool  # the strategy behind it was shown to be best, if only on a grid


@dataclass(frozen=True, eq=False)
class OverTime:
    decision: str | None  # the first, if it is taken once
    courses: tuple[Course, ...]  # the strategy's, then one for each other option
    units: Mapping[str, str]  # by criterion; a model without criteria has just "Utility"
    left_out: Mapping[str, str]  # why, by option


def over_time(
    diagram: Diagram,
    solution: Solution,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> OverTime:
    """Each other option is taken wherever it is available, with the rest chosen afresh."""
    if solution.trace is None:
        raise ModelError("No node repeats, so there are no periods to show.")
    firsts = open_decisions(diagram, solution)[:1]
    decision = next((n for n in firsts if diagram[n].states and not diagram[n].repeats), None)
    chosen = decision and sole_option(diagram, solution, decision)
    others = [each for each in diagram[decision].states if each != chosen] if decision else []
    steps = 1 + 2 * min(len(others), MOST_OPTIONS)
    solver = VariantSolver(diagram, solution, steps, monitor, on_progress, options)
    courses = [_course(solver, diagram, solution, chosen)]
    left_out = dict.fromkeys(others[MOST_OPTIONS:], f"At most {MOST_OPTIONS} others are shown.")
    for option in others[:MOST_OPTIONS]:
        assert decision is not None
        variant = set_findings(diagram, {decision: option})
        try:
            solver.raise_if_halted()
            solved = solver.solve(variant)
        except EngineError as error:
            left_out[option] = str(error)
        else:
            solver.advance()
            courses.append(_course(solver, variant, solved, option))
    units = {each.name: each.units for each in criteria_in_use(diagram)}
    units = {name: units.get(name, diagram.units) for name in courses[0].added}
    return OverTime(decision, tuple(courses), units, left_out)


def _course(
    solver: VariantSolver, diagram: Diagram, solved: Solution, option: str | None
) -> Course:
    assert solved.trace is not None
    added = _amounts(diagram, solved)
    arising: dict[str, Floats] = {}
    means: dict[str, Floats] = {}
    calculated = {n.name for n in diagram if n.repeats and n.is_quantity} - set(
        solved.trace.spreads
    )
    with suppress(EngineError):  # what there was no time for is left empty
        solver.raise_if_halted()
        arising = added and _amounts(
            diagram, solver.evaluate(_unweighted(diagram), solved.policies)
        )
        if wanted := calculated & reach.left_to_chance(diagram):
            found = means_by_period(diagram, solved, **solver.limits())
            means = {name: each for name, each in found.values.items() if name in wanted}
    solver.advance()
    return Course(
        option, solved.trace, added, arising, means, solved.marginals_exact, is_sound(solved)
    )


def _amounts(diagram: Diagram, solved: Solution) -> dict[str, Floats]:
    """Empty for utilities that multiply, since no period then has a share of its own."""
    trace = solved.trace
    if trace is None or not trace.utilities or diagram.combination != "sum":
        return {}
    if diagram.criteria:
        return {each.name: trace.criteria[each.name] for each in criteria_in_use(diagram)}
    first, *rest = trace.utilities.values()
    return {"Utility": total_of(diagram).sign * sum(rest, first)}


def _unweighted(diagram: Diagram) -> Diagram:
    """A utility's own formula of weights stays, since it may say when the amount is paid."""
    named = (n for n in diagram if n.period_weights and not weights_formula(n.period_weights))
    plain = diagram.with_nodes(*(node.updated(period_weights="") for node in named))
    criteria = tuple(replace(each, discount=0.0) for each in diagram.criteria)
    return set_time(replace(plain, criteria=criteria), weights="all", discount=0.0)
