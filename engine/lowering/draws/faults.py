"""Distributions that can give a model a number which it does not allow."""

import numpy as np

from engine.arrays import Floats
from engine.lowering.draws.batching import Batched, Lower, batched
from engine.lowering.draws.sampling import Sampler
from engine.model import formulas
from engine.model.diagram import Diagram
from engine.model.problem import Problem, Unsolvable
from engine.wording import amount, listed

_MOST_NAMED = 3


def draw_problems(diagram: Diagram, lower: Lower) -> list[Problem]:
    """They stand in the way of a probabilistic analysis, but not of a solve."""
    if not any(each.distribution for each in diagram.parameters):
        return []
    try:
        sampler = Sampler(diagram)
        # Without batches it takes two lowerings for each parameter, which is left to the analysis.
        if tables := batched(diagram, sampler, lower):
            check_ranges(diagram, sampler, tables, lower)
    except Unsolvable as error:
        return list(error.problems)
    return []


def check_ranges(diagram: Diagram, sampler: Sampler, tables: Batched | None, lower: Lower) -> None:
    """Each score in turn goes to either extreme. Raises ``Unsolvable`` with the parameters."""
    owners = [name for name, rows in sampler.rows.items() for _ in range(2 * len(rows))]
    (scores, parameters), found = sampler.probes, dict[str, Problem]()
    suspects = np.arange(len(owners))
    if tables and owners:
        suspects = suspects[tables.batch(parameters)[1][:-1]]
    for draw in suspects.tolist():
        if owners[draw] not in found:
            try:
                check_draw(diagram, sampler, scores[:, draw], parameters[:, draw], lower)
            except Unsolvable as error:
                found[owners[draw]] = error.problems[0]
    if found:
        raise Unsolvable(list(found.values()))


def check_draw(
    diagram: Diagram, sampler: Sampler, scores: Floats, parameters: Floats, lower: Lower
) -> None:
    """If the model fails in this draw, blame the parameters farthest from their medians."""
    values = dict(zip(sampler.names, parameters.tolist(), strict=True))
    try:
        lower(formulas.set_parameters(diagram, values))
    except Unsolvable as error:
        raise blamed(diagram, sampler, scores, values, error.problems[0]) from None


def blamed(
    diagram: Diagram, sampler: Sampler, scores: Floats, values: dict[str, float], problem: Problem
) -> Unsolvable:
    distances = {
        name: float(np.abs(scores[rows]).max(initial=0)) for name, rows in sampler.rows.items()
    }
    used: set[str] = set()
    if problem.node in diagram:
        names = diagram.ancestors(problem.node or "") | {problem.node or ""}
        nodes = (
            diagram[name] for name in names if name == problem.node or not diagram[name].states
        )
        used = formulas.assumptions_used(diagram, nodes)
    moved = [
        name
        for name in sorted(distances, key=distances.__getitem__, reverse=True)
        if distances[name]
    ]
    culprits = ([name for name in moved if name in used] or moved or sampler.names)[:_MOST_NAMED]
    drawn = listed([f"“{name}” is {amount(values[name], digits=4)}" for name in culprits])
    message = (
        f"The distributions allow a draw in which {drawn}. {problem.message} "
        "Truncate the distribution, or choose one that stays in range, as beta does."
    )
    return Unsolvable([Problem(None, message, blocks_solving=False, parameter=culprits[0])])
