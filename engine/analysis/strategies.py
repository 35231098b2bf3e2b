"""Strategies by what they do: acted out as chance nodes, and compared."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.analysis.paths import sample
from engine.arrays import Ints, aligned
from engine.compiler.network import one_hot
from engine.lift.solution import Solution
from engine.lowering import Lowered, lower
from engine.lowering.numbering import as_solved
from engine.lowering.unrolling.unrolled import in_period
from engine.model import graph
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.model.node import Kind
from engine.model.plan import Step
from engine.model.policy import Policies, Policy
from engine.model.time import PERIOD

Courses = Mapping[str, Ints]  # for each node, its outcome in each course of events
_MOST_COURSES = 200_000
_COMPARED_PATHS = 2**11
SLIGHT_MOVE = 0.05  # of the cases for a threshold, and of its size for an amount


def open_to_influence(diagram: Diagram) -> set[str]:
    """The decisions that offer a choice, and all that they lead to."""
    choices = [node.name for node in diagram if node.has_choice]
    if diagram.repeats:
        return graph.reachable(choices, graph.turned(diagram.sources_in_time)).union(choices)
    return diagram.descendants(*choices).union(choices)


def following(diagram: Diagram, solution: Solution) -> Lowered:
    """In the plain diagram, each decision is a chance node that acts out the strategy.

    A finding on it then picks out the cases with that option, where it would force a decision.
    """
    lowered, nodes = lower(diagram, solution.policies), []
    for name in lowered.plain.decisions:
        node = as_solved(lowered.plain[name], lowered.keep)
        if node.table is None:  # the chooser of an option that is available wherever it counts
            node = node.updated(parents=(), table=one_hot(np.array(0), len(node.states)))
        nodes.append(node.updated(kind=Kind.CHANCE, finding=None, formula="", cell_formulas=None))
    return replace(lowered, plain=lowered.plain.with_nodes(*nodes), keep={})


def changed_decisions(diagram: Diagram, before: Solution, after: Solution) -> tuple[str, ...]:
    """The decisions that differ in a situation that ``after``, a solution of ``diagram``, reaches.

    In a plan that is the first decision to differ on each path. Order alone is no difference.
    A threshold or an amount always moves a little, and differs only by more than ``SLIGHT_MOVE``.
    """
    if before.approximation or after.approximation or before.policy_graph or after.policy_graph:
        if not diagram.repeats and _are_alike(before.policies, after.policies):
            return ()
        return _acting_otherwise(diagram, before, after)
    if before.unrolled and after.unrolled and diagram.repeats:
        return _changed_in_some_period(diagram, before.unrolled, after.unrolled)
    policies = before.policies
    differing = tuple(n for n, policy in after.policies.items() if _differs(policies[n], policy))
    if before.plan is None and not (differing and diagram.has_conditions):
        return differing
    lowered = following(diagram, after)
    if before.plan is not None:
        wanted = {step.node for step in before.plan.walk()}.union(policies)
        if (courses := _courses(lowered.plain, wanted)) is None:
            return differing
        undecided = {name for name in policies if diagram[name].has_choice}
        found = set(_departures(diagram, before.plan, courses, undecided))
        return tuple(name for name in after.policies if name in found)
    return tuple(name for name in differing if _may_depart(lowered, policies[name]))


def is_gradual(policy: Policy) -> bool:
    """Whether it sets an amount, or reads a continuum or beliefs, and so moves by degrees."""
    return (
        bool(policy.continuous or (policy.graph and policy.parents)) or policy.amounts is not None
    )


def lasting(diagram: Diagram, solution: Solution) -> dict[str, Policy]:
    """The policies that still apply if the horizon moves: all but those that go by the period."""
    return {
        name: policy
        for name, policy in solution.policies.items()
        if diagram.is_drawn(name)
        and PERIOD not in policy.observed
        and not (policy.graph and diagram.repeats)
    }


def _changed_in_some_period(diagram: Diagram, before: Solution, after: Solution) -> tuple[str, ...]:
    drawn, old = _drawn_decisions(diagram), before.policies
    changed: dict[str, None] = {}
    for name, policy in after.policies.items():
        if drawn[name] not in changed and name in old and _differs(old[name], policy):
            changed[drawn[name]] = None
    return tuple(changed)


def _drawn_decisions(diagram: Diagram) -> dict[str, str]:
    """By the name of each, and of each period's copy."""
    periods = range(diagram.time.periods + 1 if diagram.time else 0)
    copies = {in_period(name, period): name for name in diagram.decisions for period in periods}
    return copies | {name: name for name in diagram.decisions}


def _acting_otherwise(diagram: Diagram, before: Solution, after: Solution) -> tuple[str, ...]:
    """By following both strategies along the same paths."""
    unfixed = set_findings(diagram, {n: None for n in diagram.decisions if diagram[n].finding})
    old, new = sample(unfixed, before, _COMPARED_PATHS), sample(diagram, after, _COMPARED_PATHS)
    drawn = _drawn_decisions(diagram)
    changed: dict[str, None] = {}
    for name, policy in (before.unrolled or before).policies.items():
        if name not in new.outcomes:
            continue
        weights = new.weights * (old.happens(name) & new.happens(name))
        was, now = old.outcomes[name], new.outcomes[name]
        if new.diagram[name].between:
            moved = weights @ np.abs(now - was) > SLIGHT_MOVE * (weights @ np.abs(was))
        else:
            moved = weights @ (was != now) > SLIGHT_MOVE * is_gradual(policy) * weights.sum()
        if moved:
            changed[drawn[name]] = None
    return tuple(changed)


def _are_alike(before: Policies, after: Policies) -> bool:
    """Whether the tables alone show it, which spares a simulation."""
    both = (*before.values(), *after.values())
    if before.keys() != after.keys() or any(is_gradual(p) or p.plan or p.graph for p in both):
        return False
    return not any(_differs(before[name], policy) for name, policy in after.items())


def _differs(before: Policy, after: Policy) -> bool:
    """By the tables alone, which may find a difference that cannot arise."""
    before = before.at_levels(after.levels)
    rows = dict(zip(after.observed, after.choices.shape, strict=True))
    if tuple(map(rows.get, before.parents)) != before.used_choices.shape:
        return True
    different = aligned(before.used_choices, before.parents, after.observed) != after.choices
    reached = True if after.probabilities is None else after.probabilities > 0
    return bool((different & reached).any())


def _may_depart(lowered: Lowered, policy: Policy) -> bool:
    """Whether the strategy that is acted out ever does what this policy would not."""
    name, plain, policy = policy.decision, lowered.plain, policy.at_levels(lowered.levels)
    seen = [lowered.sights.get(name, {}).get(each, each) for each in policy.parents]
    choices = policy.used_choices
    for axis, each in enumerate(policy.parents):
        if each in policy.sometimes_unseen and seen[axis] == each:
            # The decision now has another turn. It is sure only of what is never seen at all.
            seen[axis] = lowered.final_sights.get(each, (each, None))[0]
            shown, unseen = np.split(choices, [-1], axis)
            rows = [np.where(shown == unseen, shown, -1), unseen]
            choices = np.concatenate(rows[: 1 + (seen[axis] != each)], axis)
    if tuple(len(plain[each].states) for each in seen) != choices.shape:
        return True
    if (courses := _courses(plain, {name, *seen})) is None:
        return True
    return bool((choices[tuple(courses[each] for each in seen)] != courses[name]).any())


def _departures(
    diagram: Diagram, step: Step | None, courses: Courses, undecided: set[str]
) -> Iterator[str]:
    """The decisions at which these courses of events leave a plan."""
    if step is None:
        return
    for outcome in np.unique(courses[step.node]).tolist():
        rows = courses[step.node] == outcome
        alike = {name: column[rows] for name, column in courses.items()}
        if outcome in step.branches:
            yield from _departures(diagram, step.branches[outcome], alike, undecided - {step.node})
        elif step.is_choice:
            yield step.node
        else:  # the plan did not foresee this, so all that is then decided is new
            yield from (n for n in undecided if (alike[n] < len(diagram[n].states)).any())


def _courses(plain: Diagram, wanted: set[str]) -> Courses | None:
    """The outcomes that these nodes can have together, given the evidence; None if too many."""
    ends = [node.name for node in plain if node.finding is not None]
    order = _causes_first(plain, [*ends, *sorted(wanted)])
    uses = Counter(parent for name in order for parent in plain[name].parents)
    names: list[str] = []
    rows = np.zeros((1, 0), np.int64)
    for node in map(plain.__getitem__, order):
        if len(rows) * len(node.states) > _MOST_COURSES:
            return None
        columns = node.cells[tuple(rows[:, names.index(parent)] for parent in node.parents)]
        support = np.broadcast_to(columns > 0, (len(rows), len(node.states)))
        if node.finding is not None:
            support = support & (np.array(node.states) == node.finding)
        row, outcome = np.nonzero(support)
        rows, names = np.column_stack([rows[row], outcome]), [*names, node.name]
        uses.subtract(node.parents)
        kept = [place for place, name in enumerate(names) if uses[name] or name in wanted]
        if len(kept) < len(names):
            names, rows = [names[place] for place in kept], np.unique(rows[:, kept], axis=0)
    return dict(zip(names, rows.T, strict=True))


def _causes_first(plain: Diagram, ends: list[str]) -> list[str]:
    """Each end as soon as possible, so that evidence thins the courses before they multiply."""
    place = {name: index for index, name in enumerate(plain.order)}
    families = (sorted({end, *plain.ancestors(end)}, key=place.__getitem__) for end in ends)
    return list(dict.fromkeys(name for family in families for name in family))
