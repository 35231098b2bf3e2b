"""A policy over the periods, as a policy for each copy of its decision."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints
from engine.errors import ModelError
from engine.factors import Factor
from engine.lowering.unrolling.unrolled import Unrolled, in_period
from engine.model.conditions import Truth, truth
from engine.model.diagram import Diagram
from engine.model.formulas import recalculate
from engine.model.node import ALWAYS, Node
from engine.model.policy import Policies, Policy
from engine.model.time import PERIOD


def for_each_period(
    unrolled: Unrolled, policies: Policies, strict: bool = True
) -> dict[str, Policy]:
    """Unless ``strict``, a policy made for another horizon is cut short or drawn out."""
    source, found = unrolled.source, {}
    assert source.time is not None
    last = source.time.periods
    for name, policy in policies.items():
        if policy.graph or not source.is_drawn(name):  # it is a copy's already, or will be refused
            found[name] = policy
        elif not source[name].repeats:
            found[name] = _in(unrolled, policy, name, last, 0)
        else:
            periods, rows = range(source[name].starts, last + 1), 1
            if PERIOD in policy.observed:
                rows = policy.choices.shape[policy.observed.index(PERIOD)]
            if strict and rows != len(periods) and PERIOD in policy.parents:
                raise ModelError(f"The policy for “{name}” does not match the number of periods.")
            for row, period in enumerate(periods):
                copy = in_period(name, period)
                found[copy] = _in(unrolled, policy, copy, period, min(row, rows - 1))
                if source[name].same_policy and source[name].available:
                    found[copy] = replace(found[copy], settles_all=True)
    return found


def with_held_choices_open(diagram: Diagram) -> Diagram:
    """Where a held decision's fixed option is not available, one policy still serves all periods.

    So it becomes an open decision whose other options are available only there.
    """

    def opened(node: Node) -> Node:
        fixed = node.available[node.finding or ""]
        others = (option for option in node.states if option != node.finding)
        rest = {o: f"({node.available.get(o, ALWAYS)}) and not ({fixed})" for o in others}
        return node.updated(finding=None, available={**node.available, **rest})

    held = [opened(n) for n in diagram if n.same_policy and n.has_choice and not n.is_free]
    return recalculate(diagram.with_nodes(*held)) if held else diagram


def ever_available(unrolled: Unrolled, held: Policy) -> Bools:
    """``[row, option]`` of a held policy: whether that choice can be made in some period."""
    source, size = unrolled.source, held.choices.size
    assert source.time is not None
    node, found = source[held.decision], np.zeros((size, len(held.options)), bool)
    numbered = replace(held, choices=np.arange(size).reshape(held.choices.shape))
    for period in range(node.starts, source.time.periods + 1) if node.available else ():
        rows = _in(unrolled, numbered, in_period(node.name, period), period, 0)
        if (offers := _offers(unrolled.diagram, rows.decision)) is None:
            return np.ones_like(found)
        scope = tuple(dict.fromkeys(rows.observed + offers.scope))
        places, allowed = np.broadcast_arrays(
            Factor(rows.observed, rows.choices).over(scope), offers.over(scope)
        )
        found[places[allowed], np.nonzero(allowed)[-1]] = True
    return np.asarray(found | ~found.any(-1, keepdims=True))


def _offers(diagram: Diagram, decision: str) -> Truth | None:
    """Over what its conditions test, then its options. None if that takes a lowering to tell."""
    node = diagram[decision]
    found = [truth(diagram, node, node.available.get(option, ALWAYS)) for option in node.states]
    truths = [each for each in found if each is not None]
    scope = tuple(dict.fromkeys(name for each in truths for name in each.scope))
    if "masked" not in diagram.memo:
        diagram.memo["masked"] = {n.name for n in diagram if n.revealed}.union(
            *(each.seen_when for each in diagram)
        )
    if len(truths) < len(found) or not diagram.memo["masked"].isdisjoint(scope):
        return None
    allowed = np.broadcast_arrays(*(each.over(scope) for each in truths))
    return Factor((*scope, decision), np.stack(allowed, -1))


def nearest(levels: Floats, wanted: Floats) -> Ints:
    """For each wanted value, the place of the nearest of these ascending ones."""
    return np.searchsorted((levels[:-1] + levels[1:]) / 2, wanted)


def _in(unrolled: Unrolled, policy: Policy, decision: str, period: int, row: int) -> Policy:
    """Each axis is renamed. One for what does not exist yet is held at its first row."""
    copies = {name: unrolled.copy_of(name, period) for name in policy.observed if name != PERIOD}
    names = {name: copy for name, copy in copies.items() if copy}
    observed = tuple(dict.fromkeys(names.values()))
    levels, picks = {}, {}
    for name, size in zip(policy.observed, policy.choices.shape, strict=True):
        if name in names and names[name] not in picks:
            picks[names[name]] = np.arange(size)
            exists = name in policy.levels and names[name] in unrolled.diagram
            if exists and (carried := unrolled.diagram[names[name]].state_values):
                rows = nearest(policy.levels[name], np.array(carried))
                picks[names[name]] = np.append(rows, np.arange(len(policy.levels[name]), size))
            elif name in policy.levels:
                levels[names[name]] = policy.levels[name]
    grids = dict(zip(picks, np.ix_(*picks.values()), strict=True))
    index = [row if n == PERIOD else grids[names[n]] if n in names else 0 for n in policy.observed]

    def picked(table: Array) -> Array:
        return np.asarray(table[(*index, ...)])

    return Policy(
        decision,
        policy.options,
        observed,
        picked(policy.choices),
        levels=levels
        | ({decision: policy.levels[n]} if (n := policy.decision) in policy.levels else {}),
        sometimes_unseen=frozenset(names[n] for n in policy.sometimes_unseen if n in names),
        plan=policy.plan,
        order=policy.order,
        continuous=frozenset(names[name] for name in policy.continuous if name in names),
        amounts=None if policy.amounts is None else picked(policy.amounts),
    )
