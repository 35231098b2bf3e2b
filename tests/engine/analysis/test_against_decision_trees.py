"""The analyses of random asymmetric problems, against rolling back the whole decision tree."""

import copy
import math
from collections import Counter

import numpy as np
import pytest

import engine
from engine import Kind
from engine.analysis.branch import walk
from engine.analysis.default_inputs import default_inputs
from engine.analysis.what_if import available_options
from tests.support.decision_trees import NA, Problem
from tests.support.effort import scaled

KINDS = {"perfect": {}, "limited": {"recall": "limited"}, "free": {"free_order": True}}
every_problem = pytest.mark.parametrize("kind", KINDS)


def solved(kind, count=12):
    for seed in range(count):
        problem = Problem(seed, **KINDS[kind])
        sound = not any(each.blocks_solving for each in engine.problems(problem.diagram))
        if sound and problem.decisions and problem.diagram.has_conditions:
            print("seed", seed)  # shown if a test fails
            yield problem, engine.solve(problem.diagram)


def changed(problem, **nodes):
    """The oracle reads only ``nodes``, so its diagram is left as it was."""
    twin = copy.copy(problem)
    twin.nodes = problem.nodes | nodes
    return twin


def fixed(problem, name, state):
    return changed(problem, **{name: problem.nodes[name].updated(finding=state)})


def close(value):
    return pytest.approx(value, rel=1e-8, abs=1e-8)


def chance_of(cases):
    return math.fsum(weight for _, weight, _ in cases)


def taking(cases, name, state):
    return [case for case in cases if case[0][name] == state]


@every_problem
def test_risk_profiles_and_alternatives(kind):
    for problem, solution in solved(kind):
        cases, totals = problem.following(solution), Counter()
        for _, weight, total in cases:
            totals[total] += weight / chance_of(cases)
        profile = engine.risk_profile(problem.diagram, solution)
        assert np.array(profile.outcomes()) == close(np.array(sorted(totals.items())))
        for name in (n for n in problem.decisions if problem.nodes[n].is_free):
            for each in engine.risk(problem.diagram, solution, name).alternatives:
                if not each.available:
                    assert not taking(problem.worlds(), name, each.option)
                elif (best := fixed(problem, name, each.option).optimum()) is not None:
                    assert each.value == close(best)
                    assert problem.tolerance or each.profile.mean == close(best)
                if each.distinct:
                    assert taking(problem.worlds(), name, each.option)


@every_problem
def test_suppose(kind):
    for problem, solution in solved(kind):
        cases = problem.following(solution)
        for name, node in problem.nodes.items():
            for state in node.outcomes:
                if alike := taking(cases, name, state):
                    answer = engine.suppose(problem.diagram, solution, {name: state})
                    assert answer.value == close(problem.value(alike))


@every_problem
def test_now_know_and_what_it_changes(kind):
    for problem, solution in solved(kind):
        blind = problem.nodes.keys() - problem.diagram.descendants(*problem.decisions)
        for name in sorted(blind - set(problem.decisions)):
            node = problem.nodes[name]
            if node.kind is Kind.CHANCE and not node.when and solution.marginals[name][0]:
                known = fixed(problem, name, "a")
                if any(name in text for text in problem.tests):
                    continue  # the oracle does not tell the decisions of evidence
                answer = engine.now_know(problem.diagram, solution, {name: "a"})
                assert (best := known.optimum()) is None or answer.value == close(best)
                same = known.following(answer.solution) == known.following(solution)
                assert same == (not answer.changed)


@every_problem
def test_imposing_an_option_and_what_it_changes(kind):
    for problem, solution in solved(kind, scaled(30)):
        for name in (n for n in problem.decisions if problem.nodes[n].is_free):
            held = fixed(problem, name, "b")
            answer = engine.impose(problem.diagram, solution, {name: "b"})
            assert (best := held.optimum()) is None or answer.value == close(best)
            same = held.following(answer.solution) == problem.following(solution)
            assert same == (not answer.changed)
            if solution.plan is None:
                policy = solution.policies[name]
                offered = available_options(problem.diagram, policy)
                assert (offered.any(-1) == (policy.choices < offered.shape[-1])).all()
        kept = engine.impose(problem.diagram, solution, solution.policies)
        assert (kept.difference, kept.changed) == (0, ())


@every_problem
def test_the_strategy_tree(kind):
    for problem, solution in solved(kind):
        cases = problem.following(solution)
        grown = engine.StrategyTree(problem.diagram, solution).grow(size=10_000)
        for children in grown.values():
            assert sum(child.chance for child in children) == close(1)
        for branch in walk(grown):
            alike = cases
            for (name, _), state in zip(branch.path, branch.states, strict=True):
                alike = taking(alike, name, state)
                assert state != NA or name not in problem.decisions
            assert branch.probability == close(chance_of(alike) / chance_of(cases))
            assert branch.value == close(problem.value(alike))
            if branch.next_node is None:
                assert problem.product or len({total for _, _, total in alike}) == 1


def foreseeing(problem, name):
    """With a node that is drawn in every world and that this one copies, and that node's name."""
    node, early = problem.nodes[name], f"{name} early"
    made = node.updated(name=early, when="", revealed="", finding=None)
    twin = copy.copy(problem)
    twin.nodes = {}
    for each, other in problem.nodes.items():
        both = {early: made, name: node.updated(parents=(early,))}
        twin.nodes |= both if each == name else {each: other}
    copying = {(s,): [float(s == t) for t in node.states] for s in node.states}
    twin.tables = problem.tables | {early: problem.tables[name], name: copying}
    twin.earlier = problem.earlier | {early: set(node.parents)}
    return twin, early


def seeing(problem, name, decision):
    if problem.free_order:
        return changed(problem, **{name: problem.nodes[name].updated(revealed=True)})
    node = problem.nodes[decision]
    parents = tuple(dict.fromkeys((*node.parents, name)))
    arcs = {**node.seen_when, name: ""}
    return changed(problem, **{decision: node.updated(parents=parents, seen_when=arcs)})


@every_problem
def test_information(kind):
    foreseen = 0
    for problem, solution in solved(kind, 25):
        found = engine.information(problem.diagram, solution)
        for pair in found.pairs:
            asked, name = problem, pair.node
            if pair.worth.foreseen:
                parents = problem.nodes[name].parents
                if any(problem.earlier[p] or p in problem.decisions for p in parents):
                    assert pair.worth.value >= 0
                    continue
                if parents and any(p in problem.nodes[name].when for p in parents):
                    continue  # its table has columns that cannot arise
                asked, name = foreseeing(problem, name)
                foreseen += 1
            if (best := seeing(asked, name, pair.decision).optimum()) is not None:
                assert pair.worth.value == close(max(0, best - solution.value)), pair
        for pair in found.excluded:
            if "already" in pair.worth.reason:
                best = seeing(problem, pair.node, pair.decision).optimum()
                assert best is None or best == close(solution.value)
    assert foreseen


@every_problem
def test_a_bar_is_steady_only_if_the_strategy_stays_best(kind):
    for problem, solution in solved(kind, 8):
        diagram = problem.diagram
        inputs = default_inputs(diagram, solution, 3)
        for bar in engine.tornado(diagram, solution, inputs):
            for end in (bar.low, bar.high):
                kept = engine.evaluate(bar.input.set_to(diagram, end.setting), solution.policies)
                assert (kept.value == close(end.value)) == (not end.changed)
                assert not (bar.steady and end.changed)
