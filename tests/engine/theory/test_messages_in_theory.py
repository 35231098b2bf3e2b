import math
from itertools import pairwise

import numpy as np
import pytest

import engine
from benchmarks import families
from engine import Kind
from engine.compiler.plan import DOWN, UP
from engine.inference import beliefs
from tests.support import oracle
from tests.support.core import Core, assert_proportional, small_limid, summed_onto


def tangled(seed, budget):
    diagram = small_limid(seed, nodes=14, max_parents=3, decision_share=0.3, combination="product")
    core = Core(diagram, budget)
    assert core.plan.is_tree == (budget is None)
    return core


def cluster_beliefs(core):
    return {
        (join, left, right): core.factor(left, UP)
        * core.factor(right, UP)
        * core.factor(join, DOWN)
        for join, left, right, _ in core.plan.graph.joins.tolist()
    }


@pytest.mark.parametrize("budget", [None, 4])
@pytest.mark.parametrize("seed", range(6))
def test_beliefs_reparameterise_the_model_at_every_sweep(seed, budget):
    """Lemma B.4 (a). A policy is a message out of its decision's leaf, not part of the model."""
    core = tangled(seed, budget)
    target = oracle.chance_weights(core.diagram) * oracle.total_utility(core.diagram)
    graph = core.plan.graph
    for sweep in range(1, 4):
        core.sweep("annealed", sweep)
        clusters = [*cluster_beliefs(core).values()]
        clusters += [core.factor(leaf, DOWN) for leaf in core.decisions.values()]
        separators = [core.belief(leaf) for leaf in core.decisions.values()]
        separators += [core.belief(join) for join, *_ in graph.joins[:-1]]
        separators += [core.factor(a, UP) * core.factor(b, UP) for a, b in graph.links]
        assert_proportional(math.prod(clusters) / math.prod(separators), target)


@pytest.mark.parametrize("epsilon", [0, 0.5, 1])
@pytest.mark.parametrize("budget", [None, 4])
@pytest.mark.parametrize("seed", range(6))
def test_beliefs_are_consistent_at_a_fixed_point(seed, budget, epsilon):
    """Lemma B.4 (b): sum-consistency, and MEU-consistency at the decisions."""
    core = tangled(seed, budget)
    assert core.converge("meu-bp", epsilon=epsilon)
    for branches, belief in cluster_beliefs(core).items():
        for branch in branches[branches[0] == len(core.plan.branches) - 1 :]:
            assert_proportional(summed_onto(belief, core.belief(branch)), core.belief(branch))
    for first, second in core.plan.graph.links:
        assert_proportional(core.belief(first), core.factor(first, UP) * core.factor(second, UP))
        assert_proportional(core.belief(first), core.belief(second))
    for name, leaf in core.decisions.items():
        belief, axis = core.factor(leaf, DOWN), core.axis(name)
        annealed = (belief / belief.max(axis, keepdims=True)) ** (1 / max(epsilon, 1e-9))
        annealed /= annealed.sum(axis, keepdims=True)
        assert_proportional(belief * annealed ** (1 - epsilon), core.belief(leaf))


@pytest.mark.parametrize("seed", range(10))
def test_epsilon_one_is_sum_product(seed):
    core = tangled(seed, None)
    core.sweep("meu-bp", epsilon=1)
    target = oracle.chance_weights(core.diagram) * oracle.total_utility(core.diagram)
    for belief in cluster_beliefs(core).values():
        assert_proportional(belief, summed_onto(target, belief))


@pytest.mark.parametrize("method", ["proximal", "proximal-harmonic"])
@pytest.mark.parametrize("seed", range(20))
def test_the_proximal_method_never_loses_value_on_a_tree(seed, method):
    core = Core(oracle.random_diagram(seed, recall="limited", findings=False))
    values = [core.enumerated_value(core.policies())]
    for sweep in range(1, 12):
        core.sweep(method, sweep)
        values.append(core.enumerated_value(core.policies()))
        assert core.network.in_user_units(core.messages.value()) == pytest.approx(values[-1])
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(values))


@pytest.mark.parametrize("seed", range(10))
def test_a_proximal_step_moves_every_policy_from_the_same_belief(seed):
    core = tangled(seed, None)
    target = oracle.chance_weights(core.diagram) * oracle.total_utility(core.diagram)
    for _ in range(3):
        belief = math.prod(core.policies().values(), start=target)
        core.sweep("proximal")
        for name, policy in core.policies().items():
            family = summed_onto(belief, policy)
            assert policy == pytest.approx(family / family.sum(core.axis(name), keepdims=True))


@pytest.mark.parametrize("seed", range(4))
def test_the_proximal_history_rises(seed):
    solution = engine.solve(families.relay(5, seed), method="proximal", graph="tree", max_sweeps=30)
    values = [sweep.value for sweep in solution.history]
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(values))
    assert values[-1] > values[0]


def eliminate(diagram):
    """Textbook elimination: sum out what is never seen, then take turns to maximise and to sum."""
    order = list(dict.fromkeys(n for d in diagram.decisions for n in (*diagram.known_at(d), d)))
    hidden = [node.name for node in diagram if node.states and node.name not in order]
    axes = [node.name for node in diagram if node.states]
    factors = [
        oracle.spread(diagram, node.table, [*node.parents, node.name])
        for node in diagram.of_kind(Kind.CHANCE)
    ] + [oracle.total_utility(diagram)]
    for name in reversed(order + hidden):
        axis = axes.index(name)
        bucket = math.prod(f for f in factors if f.shape[axis] > 1)
        factors = [f for f in factors if f.shape[axis] == 1]
        if isinstance(bucket, np.ndarray):
            remove = np.max if diagram[name].kind is Kind.DECISION else np.sum
            factors.append(remove(bucket, axis, keepdims=True))
    return math.prod(factors).item()


@pytest.mark.parametrize("seed", range(20))
def test_one_zero_temperature_sweep_equals_variable_elimination(seed):
    diagram = oracle.random_diagram(
        seed, max_strategies=math.inf, recall="perfect", findings=False, risk_tolerance=None
    )
    assert engine.solve(diagram, method="meu-bp").value == pytest.approx(eliminate(diagram))
    core = Core(families.full_memory(3, seed))
    core.sweep("meu-bp")
    assert core.messages.value() == pytest.approx(eliminate(core.diagram))


@pytest.mark.parametrize("seed", range(10))
def test_each_collected_message_is_an_intermediate_factor_of_elimination(seed):
    core = Core(small_limid(seed, nodes=13, max_parents=3))
    core.sweep("spu")
    tables, policies = {}, core.policies()
    for leaf, node in enumerate(core.diagram[core.network.names[n]] for n in core.plan.nodes):
        if node.kind is Kind.UTILITY:
            tables[leaf] = 1.0, oracle.spread(core.diagram, node.table, node.parents)
        elif node.kind is Kind.CHANCE:
            tables[leaf] = oracle.spread(core.diagram, node.table, [*node.parents, node.name]), 0.0
        else:
            tables[leaf] = policies[node.name], 0.0
    for join, left, right, _ in core.plan.graph.joins[:-1]:
        (p1, v1), (p2, v2) = (tables.get(branch, (1.0, 0.0)) for branch in (left, right))
        tables[join] = p1 * p2, v1 + v2  # everything below, with nothing summed out
        p, v = (core.spread(join, core.messages.message(join, UP)[..., i]) for i in (0, 1))
        weights, total = np.broadcast_arrays(*tables[join], p)[:2]
        mass = summed_onto(weights, p)
        assert_proportional(p, mass)
        shifts = (summed_onto(weights * total, p) / mass - v)[p > 1e-9]
        assert shifts == pytest.approx(shifts[0], abs=1e-9)  # tables may be stored shifted


@pytest.mark.parametrize("seed", range(5))
def test_beliefs_three_ways(seed):
    diagram = engine.random_limid(14, states=2, decision_share=0.2, concentration=2, seed=seed)
    errors = {}
    for way in ("tree", "loopy", "mean-field"):
        solution = engine.solve(diagram, method="spu", beliefs=way, cluster_budget=4)
        exact = oracle.marginals(diagram, solution.policies)
        errors[way] = np.mean([np.abs(solution.marginals[n] - exact[n]).max() for n in exact])
        assert errors[way] < 1e-9 or not solution.marginals_exact
    assert errors["tree"] < 1e-9
    assert errors["loopy"] < 0.03
    assert errors["mean-field"] < 0.08


def test_loopy_beliefs_without_decisions_are_close_on_an_observed_field():
    sensors = engine.sensor_network(2, 3, seed=2)
    field = engine.Diagram.of(*(n for n in sensors if n.name.startswith(("Hidden", "Link"))))
    core = Core(field, budget=25)
    assert not core.plan.is_tree
    assert core.messages.settle(200, 1e-10)
    exact = oracle.marginals(field, {})
    for node, belief in beliefs.read(core.messages).marginals.items():
        if len(belief) > 1:
            assert belief == pytest.approx(exact[core.network.names[node]], abs=0.005)
