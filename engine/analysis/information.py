"""What it is worth to see a chance node before a decision, to see all, or to forget nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from engine.analysis.joint_information import Joint, few_that_carry, sights, worth_together
from engine.analysis.promise import promise
from engine.analysis.questions import Question, Screened, Worth, lone_solver, screened, worth_of
from engine.analysis.variants import OnProgress, VariantSolver
from engine.deadline import Deadline
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.options import Options
from engine.solvers.monitor import Monitor


@dataclass(frozen=True, slots=True)
class Pair:
    node: str
    decision: str
    worth: Worth


@dataclass(frozen=True)
class Information:
    pairs: tuple[Pair, ...]  # the most valuable first, and those not computed last
    excluded: tuple[Pair, ...]  # the decision sees the node already, or could not
    memory: Worth | None  # of remembering everything, for a diagram with limited recall
    everything: Worth | None = None  # of each decision seeing all that it could
    combination: Joint | None = None  # a few nodes that carry much of that, if no single one does

    def __getitem__(self, key: tuple[str, str]) -> Worth:
        """``information["Oil", "Drill"]``"""
        for pair in (*self.pairs, *self.excluded):
            if (pair.node, pair.decision) == key:
                return pair.worth
        raise KeyError(key)


_MOST_RANKED = 1000  # questions about a continuous model, to ask the most promising first
_PAIRS_SHARE = 0.75  # of the time; the rest is kept for knowing everything
_LITTLE = 0.5  # of the value of knowing everything; below it, a combination is looked for

_IRRELEVANT = Worth(0.0, True, "It tells nothing more about what the decision affects.")
_USELESS_EARLIER = Worth(0.0, True, "It is worth nothing even if seen earlier.")


def information(
    diagram: Diagram,
    solution: Solution,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> Information:
    """The gain from an arc into each decision from each chance node or calculation it could see.

    With perfect recall the later decisions remember the node too. Each solve starts from the base
    strategy, so no gain is negative. Of a conditional node that has yet to happen, what is seen is
    how it would turn out. With a free order, a node is seen as soon as it is settled.
    """
    answers = screened(diagram, monitor or Monitor())
    limit = Options(**options).time_limit
    deadline, memory = Deadline(limit), None

    def solver_apart() -> VariantSolver:
        """For work that can be far harder than all the pairs, and so has its own time limit."""
        seconds = min(limit / 4, max(limit / 20, deadline.seconds_left))
        return lone_solver(diagram, solution, monitor, options | {"time_limit": seconds})

    questions = _in_turn(diagram, solution, answers)
    if diagram.recall == "limited":
        memory = worth_of(solver_apart(), partial(replace, recall="perfect"), False)
    own = options | {"time_limit": _PAIRS_SHARE * max(limit / 2, deadline.seconds_left)}
    steps = len(questions)
    solver = VariantSolver(diagram, solution, steps, monitor, on_progress, own, values_only=True)
    solved = _solved(solver, questions)
    pairs, excluded = _ranked(diagram, answers, solved)
    every, best = sights(diagram, answers), pairs[0].worth if pairs else Worth(0.0, True)
    if not questions and not any(diagram[each.node].repeats for each in every):
        return Information(pairs, excluded, memory, Worth(0.0, True))  # d-separation composes
    only = solved.get(every[0]) if len(every) == 1 else None
    everything = _no_less(only or worth_together(solver_apart(), every), best)
    combination = None
    if everything.value and (best.value or 0) < _LITTLE * everything.value:
        ranking = [pair.node for pair in pairs]
        combination = few_that_carry(solver_apart(), every, everything, ranking)
    return Information(pairs, excluded, memory, everything, combination)


def _in_turn(diagram: Diagram, solution: Solution, answers: Sequence[Screened]) -> list[Question]:
    """Earlier decisions come first: they gain the most, and may settle the later ones."""
    questions = list(dict.fromkeys(q for _, _, q in answers if isinstance(q, Question) and q.tells))
    if solution.approximation and not diagram.repeats and len(questions) <= _MOST_RANKED:
        score, first = promise(diagram, solution), next(iter(diagram.decisions), "")
        questions.sort(key=lambda q: -score(q.node, q.decision or first))
    return questions


def _solved(solver: VariantSolver, questions: Sequence[Question]) -> dict[Question, Worth]:
    solved: dict[Question, Worth] = {}
    useless = set()
    for question in questions:
        if question.node in useless:
            solved[question] = _USELESS_EARLIER
            solver.advance()
        else:
            solved[question] = worth = worth_of(solver, question.asked, bool(question.later))
            # That a node has happened may tell more than how it would turn out.
            if solver.diagram.recall == "perfect" and worth == Worth(0.0, True):
                useless.add(question.node)
    return solved


def _ranked(
    diagram: Diagram, answers: Sequence[Screened], solved: dict[Question, Worth]
) -> tuple[tuple[Pair, ...], tuple[Pair, ...]]:
    pairs: list[Pair] = []
    excluded: list[Pair] = []
    for node, decision, answer in answers:
        worth = answer if isinstance(answer, Worth) else solved.get(answer, _IRRELEVANT)
        # Only an excluded pair is sure to have no value.
        (excluded if worth.value is None and worth.proved else pairs).append(
            Pair(node, decision, worth)
        )
    turns = {name: turn for turn, name in enumerate(diagram.decisions)}
    # Among equals the latest decision leads: nothing is gained by finding out sooner.
    pairs.sort(key=lambda pair: (_rank(pair.worth), -turns[pair.decision] * bool(pair.worth.value)))
    return tuple(pairs), tuple(excluded)


def _rank(worth: Worth) -> float:
    return 1.0 if worth.value is None else -float(f"{worth.value:.10g}")


def _no_less(everything: Worth, single: Worth) -> Worth:
    """A search, or a coarse grid, may find less in all the nodes than is known to lie in one."""
    if everything.proved or everything.value is None or not single.value:
        return everything
    errors = (everything.error or 0) + (single.error or 0)
    if everything.value and everything.value + errors >= single.value:
        return everything
    return Worth(single.value, False, foreseen=single.foreseen)
