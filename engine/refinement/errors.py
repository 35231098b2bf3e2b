"""The value of a rule on the continuous model, and how far the optimum may lie from it.

There are two estimates. The tables' own value has no noise and is exact over discrete nodes, but
is off by what the grid distorts. A simulation of the rule has no such bias, but has noise. The
one with the smaller error is reported, and the other serves as a check on it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.continuous.estimates import Estimate
from engine.lift.solution import Solution
from engine.refinement.needs import Needs

_ROUNDING = 1e-9  # of the value: no estimate of an error is trusted below it
_FAR_BETTER = 20  # the tables' error is a cautious one
_UNTRIED = 0.1  # of what is at stake, as the error of a grid with none to compare it with


@dataclass(frozen=True, eq=False)
class Stage:
    """One grid, solved."""

    fineness: float
    solution: Solution  # lifted
    needs: Needs
    doubt: float
    noise: float  # the standard error of the tables' value
    simulated: Estimate | None  # on the same paths at every stage
    points: Mapping[str, int]  # of each node that has a grid
    is_exact: bool  # no finer grid would differ


class Verdict(NamedTuple):
    value: float
    standard_error: float
    value_error: float  # beside that
    grid_error: float  # of the optimum, were the strategy the best on its grid
    simulated: Estimate | None = None  # if the value is this one's
    shortfall: float = 0.0  # then the grid's error, before its noise is allowed for

    @property
    def error(self) -> float:
        return self.grid_error + 2 * self.standard_error


def by_tables(stages: Sequence[Stage], stakes: float, neglected: float) -> Verdict:
    last = stages[-1]
    value, changes = last.solution.value, _changes([each.solution.value for each in stages])
    drift = _drift(stages, changes) if changes else _UNTRIED * stakes * (not last.is_exact)
    # A change that is the integrals' own noise is no sign of bias.
    error = max(drift - last.noise, last.noise, last.needs.bending, _ROUNDING * abs(value))
    doubled = len(stages) > 2 and last.fineness == 4 * stages[-3].fineness
    if doubled and not last.noise and _is_quadratic(changes):
        value += changes[-1] / 3  # Richardson's extrapolation
    error += last.needs.slack + neglected
    return Verdict(
        value, math.hypot(last.noise, last.solution.standard_error), error, error + last.doubt
    )


def by_simulation(
    stages: Sequence[Stage], tables: Verdict, estimate: Estimate, neglected: float
) -> Verdict | None:
    """The rule's shortfall is judged by how much it has just gained, on the same paths."""
    recent = [each.simulated.value for each in stages[-4:] if each.simulated]
    if len(recent) < min(4, len(stages)) or not math.isfinite(
        estimate.standard_error + sum(recent)
    ):
        return None
    last, missed = stages[-1], tables.value - estimate.value - 3 * estimate.standard_error
    if len(recent) > 1:
        error = (
            max(_drift(stages, _changes(recent)), missed - 2 * tables.error)
            + last.doubt
            + last.needs.slack
        )
    else:
        error = max(missed, tables.grid_error)
    # The tables may know of a rare outcome that no path met.
    unmet = max(0.0, -missed - 6 * estimate.standard_error - 2 * tables.error)
    error += neglected + unmet + _ROUNDING * abs(estimate.value)
    noise = estimate.standard_error  # a loss smaller than this would not show
    return Verdict(estimate.value, noise, neglected + unmet, max(error, noise), estimate, error)


def verdict(
    stages: Sequence[Stage], estimate: Estimate | None, stakes: float, neglected: float
) -> Verdict:
    tables = by_tables(stages, stakes, neglected)
    if estimate is None or not math.isfinite(estimate.standard_error):
        return tables
    simulated = by_simulation(stages, tables, estimate, neglected)
    apart = abs(tables.value - estimate.value)
    if apart > 5 * estimate.standard_error + 2 * tables.error:
        tables = tables._replace(value_error=apart, grid_error=max(apart, tables.grid_error))
    if simulated and simulated.error < tables.error:
        return simulated
    if (
        _FAR_BETTER * estimate.standard_error < tables.value_error
    ):  # of the rule, if not the optimum
        return Verdict(
            estimate.value, estimate.standard_error, neglected, tables.error + apart, estimate
        )
    return tables


def _changes(values: Sequence[float]) -> list[float]:
    return [after - before for before, after in pairwise(values)]


def _is_quadratic(changes: Sequence[float]) -> bool:
    """Whether twice the points have just given about a quarter of the change."""
    return len(changes) > 1 and bool(changes[-1]) and 3 < changes[-2] / changes[-1] < 6


def _drift(stages: Sequence[Stage], changes: Sequence[float]) -> float:
    """What is left to change, if the error falls only as fast as the points grow in number.

    Unless it falls steadily, earlier changes count too, since the last can be small by luck.
    """
    growth = stages[-1].fineness / stages[-2].fineness
    recent = changes[-1:] if _is_quadratic(changes) else changes[-3:]
    sizes = [
        abs(change) / growth ** (age * (age + 1) / 2) for age, change in enumerate(recent[::-1])
    ]
    return float(max(sizes) / (growth - 1))
