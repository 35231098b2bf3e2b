"""What several nodes are worth together, which may be far more or less than their sum."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from engine.analysis.foresight import Unforeseeable
from engine.analysis.questions import (
    Question,
    Screened,
    Worth,
    check_pair,
    is_seen,
    lone_solver,
    screened,
    worth_of,
)
from engine.analysis.reach import bearing_on_the_future
from engine.analysis.variants import VariantSolver
from engine.errors import ModelError
from engine.expressions.periods import previous
from engine.lift.solution import Solution
from engine.model.continuity import continuous_nodes, is_random
from engine.model.diagram import Diagram
from engine.solvers.monitor import Monitor

_MOST_NAMED = 6
_SHARES = 0.9, 0.5  # of the whole that a few nodes should carry; the second if the first needs many


@dataclass(frozen=True, slots=True)
class Joint:
    nodes: tuple[str, ...]
    worth: Worth


def joint_information(
    diagram: Diagram,
    solution: Solution,
    nodes: Iterable[str] | None = None,
    decision: str | None = None,
    *,
    monitor: Monitor | None = None,
    **options: Any,
) -> Worth:
    """The gain from seeing all these nodes or, without any given, all that could be seen.

    They are seen before ``decision`` or, without one, before every decision that could see them.
    A node that is named and cannot be seen is refused.
    """
    named = None if nodes is None else {nodes} if isinstance(nodes, str) else set(nodes)
    for name in (None, *(named or ())):
        check_pair(diagram, name, decision)
    answers = [
        (node, watcher, answer)
        for node, watcher, answer in screened(diagram, monitor or Monitor())
        if decision in (None, watcher) and (named is None or node in named)
    ]
    questions = sights(diagram, answers, named is None, decision is None)
    a_period_late = {diagram.drawn(q.node) for q in questions if not diagram.is_drawn(q.node)}
    for name in sorted((named or set()) - a_period_late):
        _check_visible(diagram, name, [answer for node, _, answer in answers if node == name])
    return worth_together(lone_solver(diagram, solution, monitor, options), questions)


def _check_visible(diagram: Diagram, name: str, answers: Sequence[Worth | Question]) -> None:
    reason = "There is no decision to see it."
    for answer in answers:
        if isinstance(answer, Worth):
            if answer.value is not None or is_seen(answer):
                return
            reason = answer.reason
            continue
        try:
            answer.settled(diagram)
        except Unforeseeable as error:
            reason = str(error)
        else:
            return
    raise ModelError(f"“{diagram[name].label}” cannot be known in time. {reason}")


def sights(
    diagram: Diagram, answers: Sequence[Screened], all_nodes: bool = True, always: bool = True
) -> list[Question]:
    """The questions to ask at once, earlier decisions first, less those that others imply.

    If ``always``, what a repeated decision leads to is seen in the next period.
    """
    remembers = diagram.recall == "perfect" and not diagram.repeats

    def distinct(wanted: Iterable[Screened]) -> list[Question]:
        found: dict[object, Question] = {}
        for name, decision, answer in wanted:
            if isinstance(answer, Question):
                found.setdefault(name if remembers and not answer.later else answer, answer)
            elif always and _only_afterwards(diagram, name, decision, answer):
                found[name, decision] = Question(previous(name), decision)
        return list(found.values())

    if not all_nodes:
        return distinct(answers)
    ways = [distinct(each for each in answers if not _follows_from_the_rest(diagram, each[0]))]
    if remembers and not diagram.free_order and (gridded := continuous_nodes(diagram)):
        # Each quantity that is seen needs a grid, and many may act through a few calculations.
        ways.append(distinct(_summing_up(diagram, answers)))
        ways.sort(key=lambda way: sum(question.node in gridded for question in way))
    return ways[0]


def _summing_up(diagram: Diagram, answers: Iterable[Screened]) -> Iterator[Screened]:
    """The pairs whose nodes hold all that the past can tell their decisions."""
    known = set(diagram.decisions)
    for decision, own in groupby(answers, itemgetter(1)):
        for node in map(diagram.__getitem__, diagram.order):
            is_calculation = node.is_quantity and not is_random(node)
            if is_calculation and known.issuperset(diagram.predecessors[node.name]):
                known.add(node.name)
        needed = bearing_on_the_future(diagram, decision) - known
        for name, _, answer in own:
            if isinstance(answer, Question) and (answer.later or name in needed):
                known.update(() if answer.later else [name])
                yield name, decision, answer


def _only_afterwards(diagram: Diagram, name: str, decision: str, answer: Worth) -> bool:
    both_repeat = diagram[name].repeats and diagram[decision].repeats
    return both_repeat and answer.value is None and not is_seen(answer)


def _follows_from_the_rest(diagram: Diagram, name: str) -> bool:
    """Such a calculation tells nothing once its inputs are known, and might need a grid."""
    node = diagram[name]
    if node.states or any(map(is_random, node.definitions)) or node.has_conditions:
        return False
    if diagram.repeats or any(child in diagram.decisions for child in diagram.children[name]):
        return False
    return diagram.recall == "perfect" or diagram.ancestors(name).isdisjoint(diagram.decisions)


def worth_together(solver: VariantSolver, questions: Sequence[Question]) -> Worth:
    """What cannot be foreseen is seen when it happens, if that is among the questions."""
    if not questions:
        return Worth(0.0, True)
    foreseen: set[str] = set()
    barred: list[Question] = []

    def inform(diagram: Diagram) -> Diagram:
        for question in questions:
            solver.raise_if_halted()
            if question.later and question.node in foreseen and diagram.recall == "perfect":
                continue
            try:
                diagram = question.asked(diagram)
            except Unforeseeable:
                continue
            except ModelError:  # as where two decisions would each see the other's effect
                barred.append(question)
                continue
            if question.later:
                foreseen.add(question.node)
        return diagram

    worth = replace(worth_of(solver, inform, False), foreseen=bool(foreseen))
    return replace(worth, proved=False, error=None) if barred else worth


def few_that_carry(
    solver: VariantSolver, questions: Sequence[Question], whole: Worth, ranking: Sequence[str]
) -> Joint | None:
    """A small set with most of the value of the whole, if one is found in time.

    Nodes are taken away rather than added, since none need be worth anything alone. They go in
    ever smaller batches, from the end of ``ranking``.
    """
    diagram = solver.diagram
    asked = dict.fromkeys(diagram.drawn(each.node) for each in questions)
    kept = [name for name in dict.fromkeys((*ranking, *asked)) if name in asked][::-1]
    worth = whole

    @cache
    def worth_of_only(names: frozenset[str]) -> Worth:
        return worth_together(solver, [q for q in questions if diagram.drawn(q.node) in names])

    solver.expect(2 * len(kept))
    for share in _SHARES:
        batch = len(kept)
        while batch > 1:
            batch, start = (batch + 1) // 2, 0
            while start < len(kept) and not solver.halted:
                rest = kept[:start] + kept[start + batch :]
                without = worth_of_only(frozenset(rest))
                if (without.value or 0) >= share * (whole.value or 0):
                    kept, worth = rest, without
                else:
                    start += batch
        if len(kept) <= _MOST_NAMED:
            return Joint(tuple(node.name for node in diagram if node.name in kept), worth)
    return None
