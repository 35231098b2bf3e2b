"""Whether a bound on the optimum tells the reader anything."""

import math

from engine.lift.solution import Solution
from engine.lowering import lower
from engine.model.diagram import Diagram


def has_useful_bound(diagram: Diagram, solution: Solution) -> bool:
    """Whether the bound is nearer to the strategy's value than that is to the worst outcome.

    Otherwise it leaves room for more than all that the strategy has gained. The test does not
    depend on the zero or the unit of utility.
    """
    gap = solution.gap
    return gap is not None and gap < math.inf and gap <= solution.value - _worst(diagram)


def _worst(diagram: Diagram) -> float:
    """The total if every utility were at its lowest."""
    if (key := "worst total") not in diagram.memo:
        network = lower(diagram).network
        lowest = sum(float(scores.min()) for scores in network.scores.values())
        diagram.memo[key] = network.in_user_units(lowest)
    worst: float = diagram.memo[key]
    return worst
