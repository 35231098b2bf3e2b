"""The expectations of calculations under a strategy, by a second solve that gauges them."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.lift.solution import Solution
from engine.lowering import lower
from engine.lowering.gauges import gauge_name, gauging_periods, gauging_quantities
from engine.model.diagram import Diagram
from engine.pipeline import evaluate, solve


class Means(NamedTuple):
    values: dict[str, float]  # in the last period, for one that repeats
    exact: bool


def quantity_means(diagram: Diagram, solution: Solution, **arguments: Any) -> Means:
    """Under a strategy, the expectation of each calculation and of each utility within another."""
    if all(node.states or diagram.counts_in_total(node.name) for node in diagram):
        return Means({}, True)
    if diagram.repeats:
        by_period, exact = means_by_period(diagram, solution, **arguments)
        return Means({name: float(means[-1]) for name, means in by_period.items()}, exact)
    if solution.approximation:
        spreads = solution.approximation.spreads.items()
        return Means({n: s.mean for n, s in spreads if not diagram.counts_in_total(n)}, False)
    lowered = lower(diagram, solution.policies)
    gauged = solve(gauging_quantities(lowered), **arguments)
    values = {
        name: math.fsum(gauged.utilities[gauge_name(name, term)] for term in range(len(terms)))
        for name, terms in lowered.quantities.items()
    }
    return Means(values, gauged.marginals_exact)


class PeriodMeans(NamedTuple):
    values: dict[str, Floats]  # NaN before a node starts
    exact: bool


def means_by_period(diagram: Diagram, solution: Solution, **arguments: Any) -> PeriodMeans:
    """``quantity_means`` in each period, for a diagram that repeats."""
    gauged = evaluate(gauging_periods(diagram), solution.policies, **arguments)
    assert gauged.trace is not None
    values = {}
    for node in (each for each in diagram if gauge_name(each.name) in gauged.utilities):
        means = gauged.trace.utilities[gauge_name(node.name)]
        values[node.name] = means.copy() if node.repeats else np.full_like(means, means.sum())
        values[node.name][: node.starts] = math.nan
    return PeriodMeans(values, gauged.marginals_exact and not gauged.approximation)
