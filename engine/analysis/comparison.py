"""Two answers side by side: before and after an edit, or in the base case and in a scenario."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

from engine.analysis.copies import as_drawn, decisions_of, origin
from engine.analysis.rules import policy_rules
from engine.analysis.sensitivity import kept_in
from engine.analysis.strategies import changed_decisions, lasting
from engine.analysis.variants import (
    Checked,
    OnProgress,
    VariantSolver,
    is_proved,
    is_sound,
    margin_of,
)
from engine.errors import EngineError, ModelError
from engine.lift.solution import Solution
from engine.model import edits, parameter_edits
from engine.model.calculated import as_typed
from engine.model.continuity import continuous_nodes
from engine.model.diagram import Diagram
from engine.model.node import Node
from engine.model.policy import Policy
from engine.model.scenario_edits import in_scenario
from engine.model.time import PERIOD
from engine.model.total import total_of
from engine.solvers.monitor import Monitor

_SHAPE = attrgetter(
    "kind", "outcomes", "parents", "conditions", "revealed", "repeats", "starts", "same_policy"
)


class Answer(NamedTuple):
    diagram: Diagram
    solution: Solution


@dataclass(frozen=True, eq=False)
class Comparison(Checked):
    before: Answer  # with the names that things have afterwards
    after: Answer
    difference: float | None  # in value; None if the two totals are in different units
    changed: tuple[str, ...]  # the decisions that go differently, are new or are gone
    loss: float | None  # from keeping the old strategy in the new model; None if it cannot be kept
    proved: bool
    error: float | None = None  # of a difference, in a continuous model
    adapted: bool = False  # the old strategy may have had to give way, or be added to
    is_gradual: bool = False  # the rules move with any input, and a slight move is no change
    reason: str = ""  # why there is no loss
    renamed: tuple[tuple[str, str], ...] = ()  # nodes and parameters: the old name, and the new


class ScenarioResult(NamedTuple):
    name: str
    comparison: Comparison | None  # with the base case
    reason: str = ""  # why there is none


def compare(
    old: Diagram,
    old_solution: Solution,
    new: Diagram,
    new_solution: Solution,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Comparison:
    """What an edit did to the answer. The two diagrams may differ in any way."""
    before, renamed = Answer(old, old_solution), tuple(_renamings(old, new))
    solver = VariantSolver(new, new_solution, 1 + bool(renamed), monitor, on_progress, options)
    for was, now in renamed:
        if old.is_drawn(was):
            old = edits.rename(old, was, now)
        else:
            old = parameter_edits.update_parameter(old, was, name=now)
    if old.order == before.diagram.order:
        before = Answer(old, old_solution)
    elif is_sound(old_solution):  # its policies go by name, and a proved answer can be found again
        before = Answer(old, solver.solve(old, {}))
    else:
        renamed = ()
    return replace(_compared(solver, before, Answer(new, new_solution)), renamed=renamed)


def compare_scenarios(
    diagram: Diagram,
    solution: Solution,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> list[ScenarioResult]:
    """Each of the diagram's scenarios, solved afresh."""
    steps = 2 * len(diagram.scenarios)
    solver = VariantSolver(diagram, solution, steps, monitor, on_progress, options)
    base, found = Answer(diagram, solution), []
    for scenario in diagram.scenarios:
        try:
            solver.raise_if_halted()
            variant = in_scenario(diagram, scenario.name)
            solved = Answer(variant, solver.solve(variant))
            solver.advance()
            found.append(ScenarioResult(scenario.name, _compared(solver, base, solved)))
        except EngineError as error:
            found.append(ScenarioResult(scenario.name, None, str(error)))
    return found


def _compared(solver: VariantSolver, before: Answer, after: Answer) -> Comparison:
    (old, was), (new, now) = before, after
    margin, is_alike = margin_of(was, now), _outline(old) == _outline(new)

    def gain(second: Solution, first: Solution) -> float:
        found, error = solver.gain(second, first), margin_of(first, second)
        return 0.0 if error is not None and abs(found) <= error else found

    def differing(strategy: Solution) -> tuple[str, ...]:
        return tuple(origin(new, name)[0] for name in changed_decisions(new, strategy, now))

    changed = differing(was) if is_alike else _with_other_rules(before, after)
    adapted, loss, reason = _may_give_way(old, new), 0.0, ""
    is_gradual = any(each.approximation or each.policy_graph for each in (was, now))
    if changed or not is_alike or is_gradual or _horizon(old) != _horizon(new):
        try:
            loss = gain(now, kept := _kept(solver, before, new, is_alike))
        except EngineError as error:
            reason = str(error) or solver.halted
        else:
            if not is_alike:  # rules that read alike may act otherwise, and the reverse
                changed = (*changed * adapted, *differing(kept))
    solver.advance()
    return Comparison(
        before,
        after,
        0.0 - gain(was, now) if _measure(old) == _measure(new) else None,
        tuple(dict.fromkeys(changed)),
        None if reason else loss,
        is_proved(was, now),
        margin,
        adapted,
        is_gradual,
        reason,
    )


def _kept(solver: VariantSolver, before: Answer, new: Diagram, is_alike: bool) -> Solution:
    """The old strategy in the new model. Decisions that it has no rule for are chosen afresh."""
    old, was = before
    if not is_alike and (was.policy_graph or _kind_of_model(old) != _kind_of_model(new)):
        raise ModelError("The model has changed too much.")
    policies = {n: p for n, p in was.policies.items() if origin(old, n)[0] in new.decisions}
    for policy in () if is_alike else policies.values():
        for name in _read_by(old, policy, bool(was.approximation)):
            if name not in new:
                raise ModelError(f"It depends on “{old[name].label}”, which is gone.")
            if not _is_read_alike(old, new, name):
                raise ModelError(f"It depends on “{new[name].label}”, whose states have changed.")
    strategy = replace(was, policies=policies)
    if set(new.decisions) <= set(old.decisions):
        return kept_in(solver, new, strategy)
    return solver.solve(
        new, {}, policies if _horizon(old) == _horizon(new) else lasting(new, strategy)
    )


def _read_by(diagram: Diagram, policy: Policy, is_gridded: bool) -> set[str]:
    drawn = as_drawn(diagram, policy)
    names = {drawn.decision, *(drawn.observed if is_gridded else drawn.parents)} - {PERIOD}
    return names | {
        origin(diagram, step.node)[0] for step in (policy.plan.walk() if policy.plan else ())
    }


def _is_read_alike(old: Diagram, new: Diagram, name: str) -> bool:
    """A policy goes by the places of states, so one may be renamed but not moved."""
    was, now = old[name].outcomes, new[name].outcomes
    if len(was) != len(now) or (name in continuous_nodes(old)) != (name in continuous_nodes(new)):
        return False
    return all(first == second or first not in now for first, second in zip(was, now, strict=True))


def _with_other_rules(before: Answer, after: Answer) -> tuple[str, ...]:
    """For diagrams of different shapes, whose policies cannot be laid over each other."""

    def rules(answer: Answer) -> dict[str, object]:
        return {
            name: [(r.conditions, r.when, r.option) for r in policy_rules(*answer, name).rules]
            for name in decisions_of(*answer)
        }

    old, new = rules(before), rules(after)
    return tuple(name for name in new | old if old.get(name) != new.get(name))


def _renamings(old: Diagram, new: Diagram) -> Iterator[tuple[str, str]]:
    """What has a new name, and is otherwise the same and in the same place in the list."""

    def is_fresh(was: str, now: str) -> bool:
        return not (was in new or was in new.assumptions or now in old or now in old.assumptions)

    def looks(node: Node) -> object:
        return node.kind, node.states, len(node.parents), node.position, node.repeats

    for node, other in zip(old.nodes, new.nodes, strict=False):
        if is_fresh(node.name, other.name) and looks(node) == looks(other):
            yield node.name, other.name
    for first, second in zip(old.parameters, new.parameters, strict=False):
        if is_fresh(first.name, second.name) and as_typed(first.value) == as_typed(second.value):
            yield first.name, second.name


def _may_give_way(old: Diagram, new: Diagram) -> bool:
    decisions = map(new.__getitem__, new.decisions)
    is_bound = any(node.available or not node.is_free for node in decisions)
    return is_bound or _horizon(old) != _horizon(new) or set(old.decisions) != set(new.decisions)


def _outline(diagram: Diagram) -> object:
    """All but the numbers and the evidence."""
    nodes = {each.name: (*_SHAPE(each), type(each.definition)) for each in diagram.definitions}
    return (
        nodes,
        _kind_of_model(diagram),
        continuous_nodes(diagram),
        diagram.recall,
        diagram.decisions,
    )


def _kind_of_model(diagram: Diagram) -> object:
    return diagram.repeats, diagram.free_order, bool(continuous_nodes(diagram))


def _horizon(diagram: Diagram) -> int | None:
    return diagram.time.periods if diagram.time and diagram.repeats else None


def _measure(diagram: Diagram) -> object:
    total = total_of(diagram)
    return total.units, total.minimised
