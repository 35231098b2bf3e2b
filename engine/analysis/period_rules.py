"""The rules of a repeated decision, merged over the periods."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from engine.analysis.cases import Condition, period_name, periods_text
from engine.analysis.rule_set import Rule, RuleSet
from engine.analysis.rule_table import merged
from engine.analysis.scales import Scale
from engine.analysis.situations import Situations
from engine.model.diagram import Diagram
from engine.model.policy import Policy
from engine.model.time import PERIOD
from engine.wording import spoken

_EXAMPLES = 5  # periods, where each has rules of its own


def periods_of(policy: Policy) -> list[int]:
    return list(map(int, policy.states[PERIOD]))


def period_rules(diagram: Diagram, situations: Situations, limit: int) -> RuleSet:
    """For one table. A rule's probability is then its share of the periods."""
    policy, notes = situations.policy, []
    scales = {name: Scale.of_values(levels.tolist()) for name, levels in policy.levels.items()}
    if PERIOD in policy.observed:
        periods = periods_of(policy)
        scales[PERIOD] = Scale.of_values(periods)
        live = _periods_that_count(situations)
        reachable, weights = situations.reachable.copy(), situations.weights / live
        reachable[live:], weights[live:] = False, 0
        if (situations.reachable & situations.happens)[live:].any():
            idle = scales[PERIOD].condition(PERIOD, range(live, len(periods)), ())
            notes.append(f"The choice makes no difference {periods_text(diagram, idle)}.")
        situations = replace(situations, reachable=reachable, weights=weights)
    return replace(merged(diagram, situations, limit, scales), notes=tuple(notes))


def _periods_that_count(situations: Situations) -> int:
    """In the last ones nothing may be left at stake, and the choice is then arbitrary."""
    values, count = situations.policy.values, len(situations.reachable)
    if values is None:
        return count
    tied = (situations.margins == 0) & (np.fmax.reduce(values, -1) == np.fmin.reduce(values, -1))
    idle = (tied | ~situations.reachable).reshape(count, -1).all(1)
    return count - int(idle[::-1].argmin())


def joined_over_periods(diagram: Diagram, each: Mapping[int, RuleSet], limit: int) -> RuleSet:
    """From a policy for each period. Where they are too many to list, a few are examples."""
    scale, first = Scale.of_values(list(each)), min(each)
    stretches = [
        (scale.condition(PERIOD, [period - first for period in periods], ()), periods)
        for said, group in groupby(each, lambda period: _said(each[period]))
        if (periods := list(group)) and said
    ]
    whole = replace(
        each[first],
        parents=tuple(dict.fromkeys(name for own in each.values() for name in own.parents)),
        uncovered=sum(own.uncovered for own in each.values()),
        sometimes_absent=any(own.sometimes_absent for own in each.values()),
        gridded=any(own.gridded for own in each.values()),
        over_a_quantity=any(own.over_a_quantity for own in each.values()),
        notes=tuple(dict.fromkeys(note for own in each.values() for note in own.notes)),
    )
    if len(stretches) < 2:
        rules = each[stretches[0][1][0]].rules if stretches else ()
        return replace(whole, rules=tuple(map(_bare, rules)))
    whole = replace(whole, parents=(*whole.parents, PERIOD))
    lasts = [each[periods[0]].rules[-1] for _, periods in stretches]
    shared = len({rule.option for rule in lasts}) == 1 and not any(r.conditions for r in lasts)
    shared &= not whole.uncovered and (whole.gridded or not whole.sometimes_absent)
    listed = [
        [_during(diagram, rule, during, len(own) > 1) for rule in (own[:-1] if shared else own)]
        for during, periods in stretches
        if len(own := each[periods[0]].rules) > shared
    ]
    rest = [_bare(lasts[0])] if shared else []
    if sum(map(len, listed)) <= min(limit, 2 * _EXAMPLES):
        return replace(whole, rules=(*(rule for rules in listed for rule in rules), *rest))
    picks = np.unique(np.linspace(0, len(listed) - 1, _EXAMPLES).round().astype(int))
    examples = [rule for pick in picks for rule in listed[pick]]
    examples += [replace(rule, when="otherwise in these periods") for rule in rest]
    moving = _moving_threshold(diagram, each) if shared else None
    note = "The rule changes with the period, and these are examples. The chart has every period."
    return replace(
        whole,
        rules=tuple(examples),
        uncovered=max(whole.uncovered, len(listed) - len(picks), 1),
        notes=(note, *whole.notes),
        gist=replace(whole, rules=(moving, *rest)) if moving else None,
    )


def _said(rule_set: RuleSet) -> list[Rule]:
    return list(map(_bare, rule_set.rules))


def _bare(rule: Rule) -> Rule:
    return replace(rule, probability=None, margins=None)


def _during(diagram: Diagram, rule: Rule, periods: Condition, has_others: bool) -> Rule:
    when = rule.when or ("otherwise" if has_others and not rule.conditions else "")
    when = when and f"{when} {periods_text(diagram, periods)}"
    return replace(_bare(rule), conditions=(*rule.conditions, periods), when=when)


def _moving_threshold(diagram: Diagram, each: Mapping[int, RuleSet]) -> Rule | None:
    """If every period with an exception makes the same one, past a level of the same quantity."""
    levels, kinds = {}, set()
    for period, own in each.items():
        if len(own.rules) < 2:
            continue
        rule = own.rules[0]
        if len(own.rules) > 2 or len(rule.conditions) != 1:
            return None
        (condition,) = rule.conditions
        if condition.states or condition.closed or len(condition.ranges) != 1:
            return None
        low, high = condition.ranges[0]
        if math.isfinite(high - low):
            return None
        kinds.add((condition.node, "below" if low == -math.inf else "above", rule.option))
        levels[period] = high if low == -math.inf else low
    if len(kinds) != 1 or any(after != before + 1 for before, after in pairwise(levels)):
        return None
    ((node, side, option),) = kinds
    start, end = (
        f"{spoken(levels[period], digits=12)} in {period_name(diagram)} {period}"
        for period in (min(levels), max(levels))
    )
    when = f"if {diagram[node].label} is {side} a level that goes from {start} to {end}"
    return Rule((), option, None, None, when=when)
