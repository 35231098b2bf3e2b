"""The solver's outcome, in the names and units that the user wrote."""

import math
from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.compiler.network import one_hot
from engine.errors import TooLarge
from engine.lift.policies import named_policies
from engine.lift.solution import Solution
from engine.lowering import Lowered
from engine.solvers.solver import Outcome
from engine.solvers.valuation import Valuation


def solution(
    lowered: Lowered,
    outcome: Outcome,
    seconds: float,
    uncounted: Mapping[int, float],
) -> Solution:
    """``uncounted`` has the expectations of the utilities that were scored as 0."""
    diagram, valuation, network = lowered.diagram, outcome.valuation, outcome.valuation.network
    value = network.in_user_units(valuation.value)
    if math.isinf(value):
        raise TooLarge("The product of the utilities is too large for a number. Scale them down.")
    bound = None if outcome.upper_bound is None else network.in_user_units(outcome.upper_bound)
    error = valuation.standard_error
    if error and network.multiplied:
        error = max(error * value, math.ulp(0))
    risky = diagram.risk_tolerance is not None
    utilities: dict[str, float] = {}
    for node, expected in {**valuation.beliefs.utilities, **uncounted}.items():
        name = lowered.origin(network.names[node])
        utilities[name] = utilities.get(name, 0.0) + expected
    return Solution(
        expected_utility=math.fsum(valuation.beliefs.utilities.values()) if risky else value,
        standard_error=error,
        guarantee=outcome.guarantee,
        upper_bound=None if bound == math.inf else bound,
        certain_equivalent=value if risky else None,
        policies=named_policies(lowered, valuation, outcome.omitted),
        marginals=named_marginals(lowered, valuation),
        utilities=utilities,
        marginals_exact=valuation.exact_beliefs,
        method=outcome.method,
        graph=outcome.graph,
        recall=diagram.recall,
        converged=outcome.converged,
        ending=outcome.ending,
        seconds=seconds,
        history=outcome.history,
    )


def named_marginals(lowered: Lowered, valuation: Valuation) -> dict[str, Floats]:
    names, plain = valuation.network.names, lowered.plain
    found = {names[node]: belief for node, belief in valuation.beliefs.marginals.items()}
    return {
        node.name: found[node.name]
        if node.finding is None
        else one_hot(np.array(node.state_index(node.finding)), len(node.states))
        for node in [plain[drawn.name] for drawn in lowered.diagram.nodes if drawn.states]
    }
