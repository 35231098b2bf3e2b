from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Kind
from engine.analysis.branch import walk
from engine.analysis.what_if import edited
from engine.narration.tree.telling import step
from tests.support import examples, oracle


@pytest.fixture(scope="module")
def oil():
    diagram = examples.oil_wildcatter()
    return diagram, engine.solve(diagram)


def test_knowing_and_supposing_differ(oil):
    known, supposed = (ask(*oil, {"Oil": "wet"}) for ask in (engine.now_know, engine.suppose))
    assert (known.value, supposed.value) == pytest.approx((50, 25))
    assert "Test" in known.changed and not supposed.changed


def test_a_result_can_be_supposed_but_is_known_only_once_the_test_is_taken(oil):
    assert engine.suppose(*oil, {"Result": "closed"}).value == pytest.approx(77.5)
    with pytest.raises(engine.Unsolvable, match="Test"):
        engine.now_know(*oil, {"Result": "closed"})
    assert engine.now_know(*oil, {"Test": "yes", "Result": "closed"}).value == pytest.approx(77.5)


def test_the_cost_of_a_fixed_decision_or_an_edited_policy(oil):
    assert engine.impose(*oil, {"Test": "no"}).difference == pytest.approx(-2.5)
    policy = oil[1].policies["Drill"]
    index = tuple({"Test": 0, "Result": 2}[name] for name in policy.observed)
    reckless = edited(policy, index, 0)
    assert engine.impose(*oil, {"Drill": reckless, "Test": "yes"}).value == pytest.approx(10)
    assert policy.choices[index] == 1


@pytest.mark.parametrize("seed", range(40))
def test_supposing_each_state_averages_to_the_base(seed):
    diagram = oracle.random_diagram(seed, risk_tolerance=None)
    solution = engine.solve(diagram)
    for node in diagram.of_kind(Kind.CHANCE):
        chances = zip(node.states, solution.marginals[node.name], strict=True)
        parts = [
            p * engine.suppose(diagram, solution, {node.name: state}).value
            for state, p in chances
            if p > 0
        ]
        assert sum(parts) == pytest.approx(oracle.optimum(diagram))


def test_the_wildcatters_tree(oil):
    branches = list(walk(engine.StrategyTree(*oil).grow(size=100)))
    steps = [step(branch) for branch in branches]
    assert steps[:4] == ["Test: yes", "Result is closed", "Drill: yes", "Oil is dry"]
    assert steps[-2:] == ["Result is diffuse", "Drill: no"]
    assert [branches[-2].chance, branches[-2].value] == pytest.approx([0.41, -10])


def test_a_large_tree_is_grown_only_as_asked():
    diagram = examples.pigs(30)
    solution = engine.solve(diagram, method="spu")
    assert 5 <= len(list(walk(engine.StrategyTree(diagram, solution).grow(size=5)))) <= 6


def test_a_random_imposed_policy_branches_like_chance():
    umbrella = examples.umbrella()
    diagram = umbrella.with_nodes(replace(umbrella["Umbrella"], table=np.full((3, 2), 0.5)))
    grown = engine.StrategyTree(diagram, engine.solve(diagram)).grow(size=100)
    leaves = [branch for branch in walk(grown) if branch.next_node is None]
    assert sorted(leaf.probability for leaf in leaves) == pytest.approx([0.15, 0.15, 0.35, 0.35])


@pytest.mark.parametrize("seed", range(60))
def test_the_tree_matches_enumeration(seed):
    diagram = oracle.random_diagram(seed)
    solution = engine.solve(diagram)
    joint = oracle.joint(diagram, solution.policies)
    branches = list(walk(engine.StrategyTree(diagram, solution).grow(size=10_000)))
    for branch in branches:
        weights = joint
        for name, state in branch.path:
            weights = weights * oracle.spread(
                diagram, np.eye(len(diagram[name].states))[state], [name]
            )
        assert branch.probability == pytest.approx(weights.sum()) and weights.sum() > 0
        assert branch.value == pytest.approx(oracle.objective(diagram, weights), abs=1e-9)
    assert sum(b.probability for b in branches if b.next_node is None) == pytest.approx(1)
