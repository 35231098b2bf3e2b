"""What a solve returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from engine.arrays import Floats
from engine.lift.trace import Trace
from engine.model.diagram import Recall
from engine.model.plan import Step
from engine.model.policy import Policy
from engine.model.policy_graph import PolicyGraph
from engine.model.spread import Spread
from engine.solvers.records import Ending, Guarantee, Sweep


@dataclass(frozen=True, eq=False)
class Approximation:
    """How a continuous model was solved."""

    guarantee: Guarantee  # that the solver gave for the last grid
    value_error: float  # of the strategy's own value, beside the standard error
    points: Mapping[str, int]  # for each quantity or decision that has a grid
    spreads: Mapping[str, Spread]  # of every continuous node, under the strategy


@dataclass(frozen=True, eq=False)
class Solution:
    """A strategy, what it is worth, and how far that can be trusted.

    With a risk attitude the solver maximises the certain equivalent, so ``upper_bound``,
    ``standard_error`` and the policies' ``values`` are about that.
    """

    expected_utility: float
    standard_error: float
    guarantee: Guarantee | Literal["approximate"]
    upper_bound: float | None
    certain_equivalent: float | None
    policies: Mapping[str, Policy]  # of every decision, in the order in which they are taken
    marginals: Mapping[str, Floats]  # over the outcomes of every node with states
    utilities: Mapping[str, float]  # each one's expectation, with its own weight, in its own units
    marginals_exact: bool  # also covers ``utilities`` and the policies' values and probabilities
    method: str
    graph: Literal["tree", "loopy"]
    recall: Recall
    converged: bool
    ending: Ending
    seconds: float
    notices: tuple[str, ...] = ()
    history: tuple[Sweep, ...] = field(default=(), repr=False)
    criteria: Mapping[str, float] = field(default_factory=dict)  # each in its own units
    grid_error: float = 0.0  # an estimate of how far the true optimum may lie from the value
    approximation: Approximation | None = field(default=None, repr=False)
    trace: Trace | None = field(default=None, repr=False)  # of a model that repeats
    # In that case also the answer in the names of the periods' copies. Only its policies, marginals
    # and value are for reading: ``pipeline.unrolled_solution`` gives its utilities in own units.
    unrolled: "Solution | None" = field(default=None, repr=False)

    @property
    def value(self) -> float:
        """What was maximised: the certain equivalent, or else the expected utility."""
        return self.expected_utility if self.certain_equivalent is None else self.certain_equivalent

    @cached_property
    def plan(self) -> Step | None:
        """If the order of the decisions depends on what is seen: what to do, step by step."""
        return next(filter(None, (policy.plan for policy in self.policies.values())), None)

    @cached_property
    def policy_graph(self) -> PolicyGraph | None:
        """If the strategy was planned over beliefs: its states, and how it moves between them."""
        free = (policy for policy in self.policies.values() if policy.probabilities is not None)
        return next(
            filter(None, (policy.graph for policy in (*free, *self.policies.values()))), None
        )

    @property
    def gap(self) -> float | None:
        """How far below the optimum the strategy can be, at most."""
        return None if self.upper_bound is None else max(0.0, self.upper_bound - self.value)

    def as_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "expected_utility": self.expected_utility,
            "standard_error": self.standard_error,
            "grid_error": self.grid_error,
            "guarantee": self.guarantee,
            "upper_bound": self.upper_bound,
            "method": self.method,
            "graph": self.graph,
            "recall": self.recall,
            "converged": self.converged,
            "ending": self.ending,
            "seconds": self.seconds,
            "policies": {name: _policy_as_json(policy) for name, policy in self.policies.items()},
            "marginals": {name: belief.tolist() for name, belief in self.marginals.items()},
            "marginals_exact": self.marginals_exact,
            "notices": list(self.notices),
        }
        if self.certain_equivalent is not None:
            result["certain_equivalent"] = self.certain_equivalent
        if self.criteria:
            result["criteria"] = dict(self.criteria)
        if graph := self.policy_graph:
            result["policy_graph"] = graph.as_json()
        if self.trace:
            result["trace"] = self.trace.as_json()
        if self.approximation:
            spreads = self.approximation.spreads
            result["quantities"] = {name: spread.as_json() for name, spread in spreads.items()}
        return result


def _policy_as_json(policy: Policy) -> dict[str, Any]:
    result: dict[str, Any] = {"parents": list(policy.parents), "actions": policy.actions}
    if states := {n: list(policy.states[n]) for n in policy.parents if n in policy.states}:
        result["states"] = states
    if levels := {n: policy.levels[n].tolist() for n in policy.parents if n in policy.continuous}:
        result["points"] = levels
    return result
