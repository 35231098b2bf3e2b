"""Planning over beliefs, against enumeration and against the exact tables."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.bounds.hull import Hull, best_mixtures, bounds_by
from engine.model.policy_graph import BELIEF
from tests.support import decision_trees, hidden, oracle
from tests.support.hidden import planning


def test_the_value_and_every_bound_agree_with_enumeration():
    for seed in range(20):
        diagram = oracle.random_diagram(seed, recall="perfect")
        with planning():
            solution = engine.solve(diagram)
        optimum = oracle.optimum(diagram)
        assert solution.guarantee == "optimal", seed
        assert solution.value == pytest.approx(optimum, abs=1e-9), seed
        assert oracle.value(diagram, solution.policies) == pytest.approx(optimum, abs=1e-9), seed


def test_a_tangled_process_has_the_answer_of_the_exact_tables():
    loose = 0
    for seed in range(10):
        diagram = hidden.tangled_process(seed, stages=4)
        exact = engine.solve(diagram)
        with planning(most_rows=1 if seed < 5 else 2**14):
            solution = engine.solve(diagram)
        assert (solution.guarantee, solution.value) == ("optimal", pytest.approx(exact.value))
        for sweep in solution.history:
            assert sweep.best - 1e-9 <= exact.value <= sweep.upper_bound + 1e-9, seed
        loose += solution.history[0].upper_bound > exact.value + 1e-3
        last = solution.policies["D3"]
        assert last.probabilities.sum() == pytest.approx(1)
        if diagram.risk_tolerance is None:
            chosen = np.take_along_axis(last.values, last.choices[..., None], -1)[..., 0]
            assert np.nansum(chosen * last.probabilities) == pytest.approx(exact.value), seed
        half = {name: solution.policies[name] for name in ("D1", "D3")}
        assert engine.solve(diagram, keep=half).value == pytest.approx(exact.value), seed
    assert loose > 5


def test_conditions_and_masks():
    planned = 0
    for seed in range(38, 58):
        diagram = decision_trees.Problem(seed, recall="perfect").diagram
        if any(problem.blocks_solving for problem in engine.problems(diagram)):
            continue
        exact = engine.solve(diagram).value
        with planning():
            solution = engine.solve(diagram)
        free = [name for name in solution.policies if diagram[name].is_free]
        some = {name: solution.policies[name] for name in free[seed % 2 :: 2]}
        assert solution.value == pytest.approx(exact, abs=1e-9), seed
        assert engine.solve(diagram, keep=some).value == pytest.approx(exact, abs=1e-9), seed
        planned += solution.policy_graph is not None
    assert planned > 12


def test_the_hull_is_the_best_mixture():
    from scipy.optimize import linprog

    rng = np.random.default_rng(0)
    points = rng.dirichlet(np.ones(4), 40) * (rng.random((40, 4)) > 0.2) + [1e-3, 0, 0, 0]
    points /= points.sum(1, keepdims=True)
    bounds, corners = (points**2).sum(1), np.ones(4)
    hull = Hull(points.T.copy(), np.count_nonzero(points, axis=1), bounds, corners)
    beliefs = rng.random((12, 4)) * (rng.random((12, 4)) > 0.2)
    found = bounds_by(hull, beliefs, best_mixtures(hull, beliefs))
    columns, costs = np.hstack([points.T, np.eye(4)]), np.append(bounds, corners)
    assert found == pytest.approx([linprog(costs, A_eq=columns, b_eq=b).fun for b in beliefs])


@pytest.fixture(scope="module")
def solved():
    diagram = hidden.hidden_process(18, 2, seed=5)
    return diagram, engine.solve(diagram)


def test_a_long_process_is_proved_and_has_tables_while_they_are_small(solved):
    diagram, solution = solved
    assert solution.guarantee == "optimal"
    assert solution.value >= engine.solve(replace(diagram, recall="limited"), method="spu").value
    assert solution.policies["D17"].observed == (BELIEF,)
    policy, graph = solution.policies["D3"], solution.policy_graph
    assert len(policy.parents) > 1
    rows = itertools.product(*(diagram[name].states for name in policy.parents))
    usual = dict.fromkeys(policy.observed, "s0")
    histories = (usual | dict(zip(policy.parents, row, strict=True)) for row in rows)
    assert [graph.action("D3", history) for history in histories] == policy.actions


def test_the_json_alone_gives_the_value(solved):
    diagram, solution = solved
    beliefs, total = {0: diagram["S0"].table}, 0.0
    for layer in solution.as_json()["policy_graph"]:
        stage, onward = (layer.get("see") or layer["decide"])[1:], {}
        for state, belief in beliefs.items():
            if "see" in layer:
                ways = zip(layer["next"][state], belief * diagram[f"O{stage}"].table.T, strict=True)
            else:
                option = diagram[f"D{stage}"].state_index(layer["actions"][state])
                total += belief @ diagram[f"U{stage}"].table[:, option]
                moves = diagram[f"S{int(stage) + 1}"].table[:, option]
                ways = [(layer["next"][state], belief @ moves)]
            for following, mass in ways:
                onward[following] = onward.get(following, 0) + mass
        beliefs = onward
    assert total == pytest.approx(solution.value, rel=1e-12)


def test_a_history_that_the_graph_cannot_follow_is_refused(solved):
    graph = solved[1].policy_graph
    other = "s1" if graph.action("D0", {"O0": "s0"}) == "s0" else "s0"
    for history, message in (
        ({"O0": "s0"}, "does not give the outcome of “O1”"),
        ({"O0": "s7"}, "“s7” is not an outcome of “O0”"),
        ({"O0": "s0", "D0": other, "O1": "s0"}, "Fix the decisions that were taken"),
    ):
        with pytest.raises(engine.ModelError, match=message):
            graph.action("D1", history)


def test_an_edited_table_is_followed_and_not_its_graph(solved):
    diagram, solution = solved
    first = solution.policies["D0"]
    edited = {**solution.policies, "D0": replace(first, choices=1 - first.choices)}
    assert engine.evaluate(diagram, edited).value < solution.value - 0.01
    with pytest.raises(engine.ModelError, match="which it cannot see"):
        engine.evaluate(replace(diagram, recall="limited"), solution.policies)


def test_stop_returns_a_strategy_that_is_no_worse_than_the_start(solved):
    diagram, solution = solved
    values = []
    for start in (None, solution.policies):
        monitor = engine.Monitor(lambda _: monitor.stop())  # noqa: B023
        stopped = engine.solve(diagram, monitor=monitor, start=start)
        assert (stopped.ending, len(stopped.history)) == ("stopped", 1)
        assert stopped.upper_bound > solution.value
        assert engine.evaluate(diagram, stopped.policies).value == pytest.approx(stopped.value)
        values.append(stopped.value)
    assert values[0] < values[1] == pytest.approx(solution.value)


def test_remembering_more_scores_no_less_where_tables_must_be_narrowed(monkeypatch):
    monkeypatch.setattr("engine.compiler.stages.MOST_STATES", 1)
    # Policies that are narrowed this far see nothing at all.
    monkeypatch.setattr("engine.compiler.choice._NARROWED_POLICIES", (2,))
    diagram = hidden.hidden_process(18, 2, varying=True)
    monkeypatch.setattr("engine.solvers.prover.tighten", lambda *_: None)
    monkeypatch.setattr("engine.solvers.local_search._PATIENCE", 5)
    forgetful, solution = map(engine.solve, (replace(diagram, recall="limited"), diagram))
    assert solution.upper_bound >= solution.value >= forgetful.value - 1e-9
    assert solution.policies["D9"].omitted
