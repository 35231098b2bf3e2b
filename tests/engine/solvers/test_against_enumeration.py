"""Random diagrams with zeros, ties, negative utilities, one-state nodes and islands."""

import functools
import itertools

import numpy as np
import pytest

import engine
from engine.inference import driver
from engine.options import METHODS
from engine.solvers import valuation
from tests.support import oracle
from tests.support.effort import scaled


@functools.cache
def case(seed):
    diagram = oracle.random_diagram(seed)
    return diagram, oracle.optimum(diagram)


@functools.cache
def hard_cases():
    """Those on which policies depend on each other."""
    cases = map(case, range(400))
    return [c for c in cases if engine.solve(c[0], method="spu").guarantee != "optimal"]


def check_promises(diagram, optimum, solution):
    value = oracle.value(diagram, solution.policies)
    assert solution.standard_error == 0
    assert solution.value == pytest.approx(value, abs=1e-9)
    joint = oracle.joint(diagram, solution.policies)
    assert solution.expected_utility == pytest.approx((joint * oracle.total_utility(diagram)).sum())
    for name, marginal in oracle.marginals(diagram, solution.policies).items():
        assert solution.marginals[name] == pytest.approx(marginal, abs=1e-9)
    if solution.upper_bound is not None:
        assert solution.upper_bound >= optimum - 1e-9
    if solution.guarantee == "optimal":
        assert value == pytest.approx(optimum, abs=1e-8)
    if solution.guarantee == "local":
        for name in (node.name for node in diagram if node.is_free):
            assert oracle.optimum(diagram, [name], solution.policies) <= value + 1e-8


def test_auto_proves_the_optimum():
    for diagram, optimum in map(case, range(400)):
        solution = engine.solve(diagram)
        check_promises(diagram, optimum, solution)
        assert solution.guarantee == "optimal"


@pytest.mark.parametrize("method", [m for m in METHODS if m not in ("auto", "elimination")])
@pytest.mark.parametrize("graph", ["tree", "loopy"])
def test_every_method_keeps_its_promises(method, graph):
    assert len(hard_cases()) > 30
    for diagram, optimum in [*hard_cases()[: scaled(60)], *map(case, range(scaled(20)))]:
        solution = engine.solve(
            diagram, method=method, graph=graph, cluster_budget=1, max_sweeps=6, restarts=1
        )
        check_promises(diagram, optimum, solution)


@pytest.mark.parametrize(
    "options", [{"method": "elimination"}, {"method": "meu-bp", "epsilon": 0.5}]
)
def test_perfect_recall_is_always_proved(options):
    for seed in range(40):
        diagram = oracle.random_diagram(seed, recall="perfect")
        solution = engine.solve(diagram, max_sweeps=3, **options)
        check_promises(diagram, oracle.optimum(diagram), solution)
        assert solution.guarantee == "optimal"


def test_a_solve_stopped_after_its_first_sweep_claims_nothing_false():
    for diagram, optimum in hard_cases():
        monitor = engine.Monitor(lambda progress: monitor.stop())  # noqa: B023
        check_promises(diagram, optimum, engine.solve(diagram, monitor=monitor))


def test_auto_on_loopy_graphs():
    for diagram, optimum in hard_cases()[:12]:
        check_promises(diagram, optimum, engine.solve(diagram, graph="loopy", cluster_budget=1))


def test_messages_shared_between_threads(monkeypatch):
    monkeypatch.setattr(driver, "_WORTH_TWO_THREADS", 2)
    monkeypatch.setattr(driver, "_QUOTA", 24)
    for diagram, optimum in map(case, range(25)):
        check_promises(diagram, optimum, engine.solve(diagram, method="spu"))


def test_messages_in_logarithms(monkeypatch):
    monkeypatch.setattr(driver, "_FAINT", 2)
    for diagram, optimum in map(case, range(80)):
        check_promises(diagram, optimum, engine.solve(diagram))


def test_option_values_and_the_chance_of_each_row():
    for diagram, _ in map(case, range(100)):
        solution = engine.solve(diagram)
        for name in (node.name for node in diagram if node.is_free):
            policy = solution.policies[name]
            if policy.values is None:
                continue
            joint = oracle.joint(diagram, solution.policies)
            for row in itertools.product(*map(range, policy.choices.shape)):
                indicator = np.zeros(policy.choices.shape)
                indicator[row] = 1
                here = oracle.spread(diagram, indicator, policy.observed)
                assert policy.probabilities[row] == pytest.approx((joint * here).sum(), abs=1e-9)
                for option in range(len(policy.options)) if policy.probabilities[row] else ():
                    always = engine.Policy(name, policy.options, (), np.array(option))
                    weights = oracle.joint(diagram, {**solution.policies, name: always}) * here
                    expected = oracle.objective(diagram, weights)
                    assert policy.values[row][option] == pytest.approx(expected, abs=1e-8)


def test_keeping_and_starting_from_policies():
    for diagram, optimum in hard_cases():
        rough = engine.solve(diagram, method="proximal", max_sweeps=1)
        assert engine.evaluate(diagram, rough.policies).value == pytest.approx(rough.value)
        first, *rest = [node.name for node in diagram if node.is_free]
        kept = engine.solve(diagram, keep={first: rough.policies[first]})
        assert kept.value == pytest.approx(oracle.optimum(diagram, rest, rough.policies))
        best = engine.solve(diagram).policies
        resumed = engine.solve(diagram, method="spu", max_sweeps=1, start=best)
        assert resumed.value == pytest.approx(optimum)


def test_a_proved_optimum_replaces_a_sampled_strategy(monkeypatch):
    monkeypatch.setattr(valuation, "affordable_tree", lambda *arguments: None)
    loopy = 0
    for diagram, optimum in hard_cases():
        solution = engine.solve(diagram, graph="loopy", cluster_budget=1, time_limit=60)
        if solution.graph == "loopy" and diagram.risk_tolerance is None:
            loopy += 1
            assert (solution.guarantee, solution.standard_error) == ("optimal", 0)
            assert solution.value == pytest.approx(optimum, abs=1e-9)
            assert oracle.value(diagram, solution.policies) == pytest.approx(optimum, abs=1e-9)
        if loopy == 6:
            break
    assert loopy == 6
