"""The mean of each calculation in each period, which the canvas charts. Free of Qt."""

from typing import Any

import numpy as np

from engine import Diagram, EngineError, Node, Solution
from engine.arrays import Floats
from engine.lowering.preview import terms_of
from engine.model.time import PERIOD


def means_in_each_period(
    diagram: Diagram, solution: Solution, **limits: Any
) -> tuple[dict[str, Floats], bool]:
    """And whether they are exact. Most, such as an age, need no second solve."""
    nodes = [node for node in diagram if not (node.states or diagram.counts_in_total(node.name))]
    found = {}
    for node in nodes:
        if (means := _from_marginals(diagram, solution, node)) is None:
            from engine.means import means_by_period  # here, since it imports Numba

            return means_by_period(diagram, solution, **limits)
        found[node.name] = means
    return found, solution.marginals_exact


def _from_marginals(diagram: Diagram, solution: Solution, node: Node) -> Floats | None:
    """For a calculation of the period and of one node at most."""
    trace = solution.trace
    if trace is None or solution.approximation or diagram.has_conditions or not node.is_quantity:
        return None
    try:
        (values,) = terms_of(diagram, node.name)
    except EngineError:
        return None
    behind = tuple(name for name in values.scope if name != PERIOD)
    if len(behind) > 1 or not solution.marginals.keys() >= set(behind):
        return None
    table = values.over((PERIOD, *behind))
    for name in behind:
        shares = trace.marginals.get(name) if node.repeats else None
        table = (table * (solution.marginals[name] if shares is None else shares)).sum(1)
    return np.broadcast_to(table, trace.times.shape)
