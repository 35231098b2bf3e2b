"""Policies that come with a solve, fitted to the plain diagram."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array, aligned
from engine.compiler.network import Network, Strategy
from engine.errors import ModelError
from engine.lowering.free_order import following_plan
from engine.lowering.lowered import Lowered
from engine.lowering.policy_graphs import following_graphs
from engine.model.conditions import truth
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.plan import Step
from engine.model.policy import Policies, Policy


def plan_of(lowered: Lowered) -> Step | None:
    """The plan that the kept policies come from, if they are a whole strategy that has one."""
    diagram, keep = lowered.diagram, lowered.keep
    if not diagram.free_order or any(
        diagram[n].is_free and n not in keep for n in diagram.decisions
    ):
        return None
    plans = {
        policy.plan for name, policy in keep.items() if name in diagram and diagram[name].is_free
    }
    return plans.pop() if len(plans) == 1 else None


def lower_fixed_options(lowered: Lowered) -> Lowered:
    """To keep one option throughout means wherever it is available, as fixing a decision does."""
    plain, keep = lowered.plain, dict(lowered.keep)
    if not (plain.has_conditions or plain.free_order):
        return lowered
    _check_options(lowered)
    fixed = []
    for name, policy in () if plan_of(lowered) else lowered.keep.items():
        is_one_option = not (policy.parents or policy.settles_all)
        if is_one_option and plain[name].is_free and policy.actions[0] in plain[name].states:
            fixed.append(plain[name].updated(finding=keep.pop(name).actions[0]))
    plain = plain.with_nodes(*fixed)
    for name in plain.decisions:
        if (node := plain[name]).finding in node.available and _always_available(plain, node):
            others = {o: text for o, text in node.available.items() if o != node.finding}
            plain = plain.with_nodes(node.updated(available=others))
    orders = {policy.order for policy in keep.values()}
    order = lowered.order or (orders.pop() if len(orders) == 1 else ())
    return replace(lowered, plain=plain, keep=keep, order=order)


def _always_available(diagram: Diagram, fixed: Node) -> bool:
    """Given the evidence, so that the decision has no choice left."""
    condition = truth(diagram, fixed, fixed.available[fixed.finding or ""])
    assert condition is not None  # calculations have become nodes with states
    certain = {
        node.name: node.state_index(node.finding)
        for node in map(diagram.__getitem__, condition.scope)
        if node.finding is not None
        and (node.kind is Kind.CHANCE or not (node.when or node.finding in node.available))
    }
    return bool(condition.at(certain).values.all())


def lower_policies(lowered: Lowered) -> Lowered:
    """Refuses policies that were made for a different diagram."""
    if not lowered.keep:
        return lowered
    _check_options(lowered)
    if plan := plan_of(lowered):
        return following_plan(lowered, plan)
    lowered = lowered if lowered.precedence else following_graphs(lowered)
    plain, keep = lowered.plain, {}
    for name, given in lowered.keep.items():
        policy = _plain(lowered, given)
        if not plain[policy.decision].is_free:
            continue
        if lowered.precedence:
            raise ModelError(
                f"The order is free, so “{name}” can be held only to one option, or as a part of a "
                "whole strategy that was solved."
            )
        drawn = set(plain[policy.decision].parents)
        known = drawn if drawn.issuperset(policy.parents) else plain.known_at(policy.decision)
        for parent, count in zip(policy.parents, policy.used_choices.shape, strict=True):
            source = lowered.origin(parent)
            if parent not in known:
                raise ModelError(f"The policy for “{name}” uses “{source}”, which it cannot see.")
            if count != len(plain[parent].states):
                raise ModelError(
                    f"The policy for “{name}” does not match the states of “{source}”."
                )
        keep[policy.decision] = policy
    return replace(lowered, keep=keep)


def _check_options(lowered: Lowered) -> None:
    diagram = lowered.diagram
    for name, policy in lowered.keep.items():
        node = diagram[name] if name in diagram.decision_order else None
        if node is None or policy.options not in (node.states, node.outcomes):
            raise ModelError(f"The policy for “{name}” does not match that node's options.")


def _plain(lowered: Lowered, policy: Policy) -> Policy:
    """The policy of the decision's chooser, over the plain nodes that it sees."""
    if lowered.plain is lowered.diagram and not policy.sometimes_unseen:
        return policy
    name, plain, policy = policy.decision, lowered.plain, policy.at_levels(lowered.levels)
    chooser, sights = lowered.choosers.get(name, name), lowered.sights.get(name, {})
    options = plain[chooser].states
    choices = np.where(policy.choices < len(options), policy.choices, 0)  # n/a needs no choice
    for axis, seen in enumerate(policy.observed):
        if seen not in plain:
            continue
        picks = np.arange(choices.shape[axis] - (seen in policy.sometimes_unseen))
        if seen in sights and seen in policy.sometimes_unseen:
            picks = np.append(picks, -1)
        choices = choices.take(picks, axis)
    observed = tuple(sights.get(seen, seen) for seen in policy.observed)
    return Policy(chooser, options, observed, choices)


def nearest_strategy(lowered: Lowered, policies: Policies, network: Network) -> Strategy:
    """The nearest strategy in the network. An observation that it lacks is held at one state."""
    diagram = lowered.plain
    strategy: dict[int, Array] = {}
    for decision in network.decisions:
        seen = [network.names[parent] for parent in network.parents[decision]]
        drawn = lowered.as_drawn(network.names[decision])
        policy = policies.get(drawn.name)
        if policy is None or len(policy.options) not in (len(drawn.states), len(drawn.outcomes)):
            strategy[decision] = np.zeros((), np.int32)
            continue
        policy = _plain(lowered, policy)
        index: list[slice | int] = []
        for name, count in zip(policy.parents, policy.used_choices.shape, strict=True):
            if name not in diagram or len(diagram[name].states) != count:
                index.append(0)
            else:
                node = diagram[name]
                held = 0 if node.finding is None else node.state_index(node.finding)
                index.append(slice(None) if name in seen else held)
        kept = [name for name, i in zip(policy.parents, index, strict=True) if i == slice(None)]
        strategy[decision] = aligned(policy.used_choices[(*index, ...)], kept, seen)
    return strategy
