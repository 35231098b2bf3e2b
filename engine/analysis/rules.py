"""A policy as a few merged if-then rules.

The rules speak only of situations that the strategy can reach, which is what keeps them short.
Each is right wherever it applies, so they can be read in any order, with "otherwise" last.
Where two overlap, the situation counts towards the probability and the margins of the first.
"""

from dataclasses import replace
from weakref import WeakKeyDictionary

from engine.analysis.cases import Condition
from engine.analysis.copies import copies_of
from engine.analysis.graph_rules import as_example, graph_rules
from engine.analysis.grid_rules import grid_rules
from engine.analysis.margins import ruled_out_beyond
from engine.analysis.period_rules import joined_over_periods, period_rules
from engine.analysis.rule_set import Rule, RuleSet, yes_index
from engine.analysis.rule_table import merged
from engine.analysis.situations import Situations, is_gridded
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy import Policy
from engine.model.policy_graph import BELIEF

__all__ = ["MAX_RULES", "Condition", "Rule", "RuleSet", "policy_rules", "yes_index"]

MAX_RULES = 16

# A new title rewords the rules, which for a huge policy would take too long to find again.
_found: WeakKeyDictionary[Policy, dict[tuple[object, ...], RuleSet]] = WeakKeyDictionary()


def policy_rules(
    diagram: Diagram, solution: Solution, decision: str, limit: int = MAX_RULES
) -> RuleSet:
    """At most ``limit`` rules and an "otherwise"; failing that, those for the likeliest cases."""
    if decision not in solution.policies:
        copies = copies_of(diagram, solution, decision).items()
        if planned := [name for _, name in copies if solution.policies[name].graph]:
            middle = planned[(len(planned) - 1) // 2]
            return as_example(diagram, middle, policy_rules(diagram, solution, middle))
        each = {period: policy_rules(diagram, solution, name) for period, name in copies}
        return joined_over_periods(diagram, each, limit)
    policy = solution.policies[decision]
    known = _found.setdefault(policy, {})
    # Amounts and notes are in words already.
    worded = is_gridded(policy) or diagram.repeats or policy.graph
    titles = (diagram.time, *(node.title for node in diagram)) if worded else ()
    key = limit, solution.marginals_exact, titles
    if key not in known:
        known[key] = _made(diagram, solution, decision, limit)
    return known[key]


def _made(diagram: Diagram, solution: Solution, decision: str, limit: int) -> RuleSet:
    situations = Situations.of(diagram, solution, decision)
    policy = solution.policies[decision]
    is_long = BELIEF in policy.observed or policy.choices.size > MAX_RULES or diagram.repeats
    if policy.graph and policy.choices_by_state is not None and is_long:
        found = graph_rules(diagram, situations, policy.graph.turns[decision])
    elif is_gridded(situations.policy):
        found = grid_rules(diagram, solution, situations, limit)
    elif diagram.repeats:
        found = period_rules(diagram, situations, limit)
    else:
        found = merged(diagram, situations, limit)
    penalty = ruled_out_beyond(diagram, solution, (rule.margins for rule in found.rules))
    return replace(found, exact=solution.marginals_exact, penalty=penalty)
