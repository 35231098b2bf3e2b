"""A team's value beside plain baselines, in which its members see less or more.

Each baseline is the same diagram with other arcs into its decisions, solved afresh.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from engine.analysis.questions import lone_solver
from engine.analysis.strategies import open_to_influence
from engine.analysis.variants import Checked, OnProgress, VariantSolver, is_proved, margin_of
from engine.deadline import Deadline
from engine.errors import EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.edits import without_parents
from engine.model.node import Node
from engine.options import Options
from engine.solvers.monitor import Monitor

Arrangement = Literal["blind", "no_signals", "choices_unseen", "recall", "pooled"]

_QUICKEST_FIRST = "blind", "recall", "no_signals", "choices_unseen", "pooled"  # as a rule
_SHORTEST = 0.1  # seconds


@dataclass(frozen=True, eq=False)
class Baseline(Checked):
    """By ``arrangement``, a decision sees:

    - blind: nothing;
    - no_signals: what it does now, less all that another choice can influence;
    - choices_unseen: what it does now, less the other choices themselves;
    - recall: also all that the earlier decisions saw and chose;
    - pooled: also all that the later ones see, unless a decision leads to it.
    """

    arrangement: Arrangement
    solution: Solution | None
    difference: float = 0.0  # in value, from the team's strategy
    proved: bool = False  # that no strategy does better under this arrangement
    error: float | None = None
    is_upper_bound: bool = False  # on what the team can reach
    reason: str = ""  # why there is no solution

    @property
    def sees_more(self) -> bool:
        return self.arrangement in ("recall", "pooled")


def team_baselines(
    diagram: Diagram,
    solution: Solution,
    *,
    monitor: Monitor | None = None,
    on_progress: OnProgress | None = None,
    **options: Any,
) -> list[Baseline]:
    """From the least informed to the most. One that repeats another, or the team, is left out."""
    variants = dict(_variants(diagram))
    deadline, found = Deadline(Options(**options).time_limit), dict[Arrangement, Baseline]()
    # A condition goes by what its decision sees, so to see more can then do harm.
    never_harms = not any(diagram[name].has_conditions for name in diagram.decisions)
    shared = solution  # the best strategy so far that is open to those who see more
    for arrangement in sorted(variants, key=_QUICKEST_FIRST.index):
        seconds = max(deadline.seconds_left, _SHORTEST) / (len(variants) - len(found))
        solver = lone_solver(diagram, solution, monitor, options | {"time_limit": seconds})
        own = _solved(solver, arrangement, variants[arrangement], shared)
        if own.sees_more and own.solution and never_harms:
            # A search among wider policies may lose the strategy that it began with.
            if not own.sound and own.solution.value < shared.value:
                own = replace(own, solution=shared, difference=solver.gain(shared))
            shared, own = own.solution or shared, replace(own, is_upper_bound=own.proved)
        found[arrangement] = own
        if on_progress is not None:
            on_progress(len(found) / len(variants))
    return [found[arrangement] for arrangement in variants]


def _solved(
    solver: VariantSolver, arrangement: Arrangement, variant: Diagram, start: Solution
) -> Baseline:
    try:
        solver.raise_if_halted()
        solved = solver.solve(variant, start.policies)
    except EngineError as error:
        return Baseline(arrangement, None, reason=str(error))
    return Baseline(arrangement, solved, solver.gain(solved), is_proved(solved), margin_of(solved))


def _variants(diagram: Diagram) -> Iterator[tuple[Arrangement, Diagram]]:
    influenced = open_to_influence(diagram)
    hiding: dict[Arrangement, Callable[[str], bool]] = {
        "blind": lambda _: True,
        "no_signals": lambda name: name in influenced,
        "choices_unseen": lambda name: name in influenced and diagram[name].has_choice,
    }
    deciders, tried = [node for node in diagram if node.has_choice], []
    for arrangement, is_hidden in hiding.items():
        hidden = [_hidden_from(diagram, node, is_hidden) for node in deciders]
        if any(hidden) and hidden not in tried:
            tried.append(hidden)
            yield arrangement, diagram.with_nodes(*map(without_parents, deciders, hidden))
    unheld = (node.updated(same_policy=False) for node in deciders if node.same_policy)
    sharing = replace(diagram.with_nodes(*unheld), recall="perfect")
    yield "recall", sharing
    if deciders and not diagram.repeats:
        first = next(diagram[name] for name in diagram.decisions if diagram[name].has_choice)
        later = diagram.descendants(*diagram.decisions).union(diagram.decisions)
        seen = (name for node in deciders for name in node.parents if name not in node.seen_when)
        known = later.union(sharing.known_at(first.name))
        if more := dict.fromkeys(name for name in seen if name not in known):
            yield "pooled", sharing.with_nodes(first.updated(parents=(*first.parents, *more)))


def _hidden_from(diagram: Diagram, decision: Node, is_hidden: Callable[[str], bool]) -> set[str]:
    """A decision goes on seeing what its conditions test, as it could not obey them otherwise."""
    tested = diagram.tested.get(decision.name, ())
    return {
        name for name in decision.parents if name not in tested and is_hidden(diagram.drawn(name))
    }
