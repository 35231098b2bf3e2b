"""What the worker does for one solve. Free of Qt."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

import engine
from engine import Diagram, Monitor, Options, Solution, TooLarge
from engine.analysis import summary
from engine.arrays import Floats
from engine.lift.continuing import continued
from meugui.solving.courses import means_in_each_period

_SECONDS_FOR_MEANS = 1.0  # the answer waits for them; past this they are sampled


@dataclass(frozen=True)
class Request:
    diagram: Diagram
    options: Options
    earlier: Solution | None = None  # the answer that the search goes on from
    asked_for: bool = True  # as opposed to started by live mode


class Answer(NamedTuple):
    solution: Solution
    sentence: str
    headline: str
    means: Mapping[str, float]
    means_sampled: bool
    traces: Mapping[str, Floats]  # by period: a repeating node's probabilities, or else its mean


def answer(solver: "engine.Solver", request: Request, monitor: Monitor) -> Answer:
    diagram, options, earlier = request.diagram, request.options, request.earlier
    start = None if earlier is None else earlier.policies
    solution = solver.solve(diagram, monitor=monitor, start=start, **asdict(options))
    if earlier is not None:
        solution = continued(earlier, solution)
    limits: dict[str, Any] = {"time_limit": _SECONDS_FOR_MEANS, "seed": options.seed}
    limits["memory_limit"] = options.memory_limit
    means: dict[str, float] = {}
    exact, traces = True, dict(solution.trace.marginals if solution.trace else {})
    with suppress(TooLarge):  # the strategy stands without them
        if not diagram.repeats:
            means, exact = engine.quantity_means(diagram, solution, **limits)
        else:
            by_period, exact = means_in_each_period(diagram, solution, **limits)
            means = {name: float(values[-1]) for name, values in by_period.items()}
            traces |= by_period
    sentence = summary.strategy_sentence(diagram, solution)
    headline = summary.headline(diagram, solution, sentence)
    return Answer(solution, sentence, headline, means, not exact, traces)


def decided_amounts(solution: Solution | None) -> dict[str, float]:
    """Of the decisions on an amount that choose the same wherever they arise."""
    found = {}
    for name, policy in solution.policies.items() if solution else ():
        if policy.amounts is not None:
            amounts = policy.amounts[np.isfinite(policy.amounts)]
            if amounts.size and amounts.min() == amounts.max():
                found[name] = float(amounts[0])
    return found
