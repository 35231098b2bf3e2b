"""Progress, Stop, pausing, limits, seeds, and the reuse of plans."""

import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import engine
from benchmarks import families
from engine import edits
from engine.inference import mean_field
from engine.inference.messages import Messages
from engine.solvers import chosen_beliefs, solver
from tests.support import examples, oracle


def actions(solution):
    return {name: (policy.parents, policy.actions) for name, policy in solution.policies.items()}


def test_a_solver_that_is_used_again_changes_no_earlier_answer_and_gives_a_fresh_one():
    for seed in range(30):
        diagram, reused = oracle.random_diagram(seed, recall="perfect"), engine.Solver()
        flipped = [replace(u, table=np.flip(u.table)) for u in diagram.of_kind(engine.Kind.UTILITY)]
        variants = diagram, diagram.with_nodes(*flipped), diagram
        answers = [reused.solve(variant, method="annealed") for variant in variants]
        for variant, answer in zip(variants, answers, strict=True):
            fresh = engine.solve(variant, method="annealed")
            assert answer.as_json() | {"seconds": 0} == fresh.as_json() | {"seconds": 0}
            for name, policy in fresh.policies.items():
                np.testing.assert_equal(answer.policies[name].values, policy.values)


def test_progress_carries_sweeps_and_beliefs():
    seen = []
    solution = engine.solve(
        examples.pigs(5), method="annealed", monitor=engine.Monitor(seen.append)
    )
    assert [progress.sweep.number for progress in seen] == list(range(1, len(seen) + 1))
    assert seen[1].sweep.temperature == 0.5
    assert seen[-1].sweep.best == pytest.approx(solution.expected_utility)
    assert all(belief.sum() == pytest.approx(1) for belief in seen[0].beliefs.values())
    assert seen[0].beliefs


def test_a_soluble_solve_reports_its_beliefs_too():
    monitor = engine.Monitor()
    engine.solve(examples.oil_wildcatter(), monitor=monitor)
    assert monitor.latest.sweep.value == pytest.approx(22.5)
    assert monitor.latest.beliefs["Result"] == pytest.approx([0.24, 0.35, 0.41])


def test_stopping_before_there_is_a_strategy():
    monitor = engine.Monitor()
    monitor.stop()
    with pytest.raises(engine.Cancelled):
        engine.solve(families.process(2000), monitor=monitor)


@pytest.mark.parametrize("graph", ["tree", "loopy"])
def test_stopping_keeps_the_best_so_far_and_leaves_no_thread(graph):
    threads, diagram = threading.active_count(), families.lattice(9)
    monitor = engine.Monitor(lambda progress: monitor.stop())
    solution = engine.solve(diagram, monitor=monitor, graph=graph, cluster_budget=16)
    assert solution.ending == "stopped"
    exact = engine.evaluate(diagram, solution.policies).expected_utility
    assert solution.expected_utility == pytest.approx(exact, abs=1e-9 + 6 * solution.standard_error)
    assert threading.active_count() == threads


def test_pausing_and_stepping():
    def held_at(number):
        deadline = time.monotonic() + 60
        while not (monitor.waiting and monitor.latest.sweep.number == number):
            assert time.monotonic() < deadline
            time.sleep(0.001)

    monitor = engine.Monitor()
    monitor.pause()
    with ThreadPoolExecutor() as pool:
        future = pool.submit(engine.solve, examples.pigs(5), method="annealed", monitor=monitor)
        try:
            held_at(1)
            monitor.step()
            held_at(2)
        finally:
            monitor.resume()
    assert len(future.result().history) > 2


def test_the_time_limit_ends_a_search_with_a_strategy():
    solution = engine.solve(families.lattice(9), time_limit=1e-6)
    assert solution.ending == "time limit"
    assert solution.upper_bound >= solution.expected_utility > 0


def test_a_method_that_does_not_converge_says_so_and_returns_its_best():
    solution = engine.solve(families.relay(5), method="perturbed", max_sweeps=4)
    assert (solution.converged, solution.ending) == (False, "sweep limit")
    assert solution.expected_utility == pytest.approx(max(s.value for s in solution.history))


@pytest.mark.parametrize("options", [{}, {"method": "perturbed", "restarts": 2, "max_sweeps": 9}])
def test_the_same_seed_gives_the_same_strategy(options):
    diagram = families.relay(3, seed=1)
    first, second = (engine.solve(diagram, seed=5, time_limit=60, **options) for _ in range(2))
    assert actions(first) == actions(second)


def test_auto_is_never_worse_than_single_policy_updating():
    gains = []
    for diagram in (families.relay(3, 2), families.short_memory(7), engine.random_limid(16)):
        spu = engine.solve(diagram, method="spu").expected_utility
        gains.append(engine.solve(diagram, time_limit=1).expected_utility - spu)
    assert min(gains) > -1e-9
    assert max(gains) > 0.01


def test_a_plan_is_reused_until_the_structure_changes(monkeypatch):
    engine.warm_up()
    compilations, whole_tree = [], solver.whole_tree
    monkeypatch.setattr(solver, "whole_tree", lambda *a: compilations.append(1) or whole_tree(*a))
    reusing, diagram = engine.Solver(), examples.oil_wildcatter()
    assert reusing.solve(diagram).expected_utility == pytest.approx(22.5)
    cheaper = edits.update(diagram, "Cost", table=[-5, 0])
    assert reusing.solve(cheaper).expected_utility == pytest.approx(27.5)
    assert len(compilations) == 1
    informed = edits.add_arc(diagram, "Oil", "Drill")
    assert reusing.solve(informed).expected_utility == pytest.approx(55)
    assert len(compilations) == 2


@pytest.mark.parametrize("diagram", [examples.oil_wildcatter(), examples.pigs(4)])
def test_messages_are_freed_without_waiting_for_the_collector(diagram):
    engine.solve(diagram)
    gc.collect()
    gc.disable()
    try:
        before = sum(type(thing) is Messages for thing in gc.get_objects())
        engine.solve(diagram, monitor=engine.Monitor())
        assert sum(type(thing) is Messages for thing in gc.get_objects()) == before
    finally:
        gc.enable()


@pytest.mark.parametrize("beliefs", ["loopy", "mean-field"])
def test_stop_holds_for_the_chosen_beliefs_and_leaves_the_automatic_ones(beliefs):
    monitor = engine.Monitor(lambda progress: monitor.stop())
    solution = engine.solve(examples.oil_wildcatter(), beliefs=beliefs, monitor=monitor)
    assert (solution.ending, solution.guarantee) == ("stopped", "optimal")
    assert solution.marginals["Result"] == pytest.approx([0.24, 0.35, 0.41])


@pytest.mark.parametrize(
    ("beliefs", "module", "work"),
    [
        ("tree", chosen_beliefs, "tree_plan"),
        ("loopy", chosen_beliefs, "Messages"),
        ("mean-field", mean_field, "_sweep"),
    ],
)
def test_the_time_limit_ends_beliefs_that_would_go_on(beliefs, module, work, monkeypatch):
    def endless(*arguments, **_):
        while True:
            arguments[-1]()  # the check

    monkeypatch.setattr(module, work, endless)
    settings = {"method": "spu", "graph": "loopy", "cluster_budget": 4, "time_limit": 0.2}
    assert engine.solve(families.lattice(3), beliefs=beliefs, **settings).ending == "time limit"
