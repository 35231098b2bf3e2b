import itertools
from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

import engine
from engine import Diagram, ModelError, Monitor, chance, decision, utility
from engine.analysis.joint_information import joint_information
from engine.model.time import Time
from engine.narration.information_sheets import information_digest
from tests.engine.analysis.test_against_decision_trees import KINDS, close, seeing, solved
from tests.support import continuous, examples, oracle
from tests.support.authored import Model
from tests.support.continuous import q


def coin(name, **details):
    return chance(name, ["a", "b"], [0.5, 0.5], **details)


def parity(count=2, *others, **settings):
    """Guess whether an even number of coins show b. No fewer than all of them tell anything."""
    names = list("XYZW"[:count])
    table = 10 * (np.indices((2,) * (count + 1)).sum(0) % 2 == 0)
    guess = decision("Guess", ["even", "odd"])
    payoff = utility("U", table, ["Guess", *names])
    return Diagram.of(*others, *map(coin, names), guess, payoff, **settings)


def test_two_worthless_nodes_are_worth_much_together():
    diagram = parity()
    solution = engine.solve(diagram)
    assert joint_information(diagram, solution, ["X"], "Guess").value == 0
    assert joint_information(diagram, solution, ["X", "Y"], "Guess").value == close(5)
    study = engine.analyze(diagram, solution)
    assert study.recommendation.endswith("Knowing X and Y together would add 5.")
    found = study.as_json()
    assert found["information_everything"] == {"value": 5, "proved": True}
    assert found["information_combination"] == {"nodes": ["X", "Y"], "value": 5, "proved": True}
    text = " ".join(getattr(each, "text", "") for each in study.findings)
    assert "would add 5. Knowing more than that would gain nothing further." in text
    assert information_digest(diagram, study.information).rows[0][0] == "Each of X and Y"


def test_the_few_that_matter_are_found_among_many():
    slight = []
    for index in range(9):
        slight += coin(f"N{index}"), utility(f"V{index}", np.eye(2) / 50, ["Guess", f"N{index}"])
    diagram = parity(3, *slight)
    found = engine.information(diagram, engine.solve(diagram))
    assert found.pairs[0].node.startswith("N")
    assert found.combination.nodes == ("X", "Y", "Z")
    assert found.combination.worth.value == close(5)


def test_a_node_that_only_explains_another_counts():
    mixed = chance("Mixed", ["a", "b"], [1, 0, 0, 1, 0, 1, 1, 0], ["X", "Key"])
    diagram = parity(1, coin("Key"), mixed)
    worth = joint_information(diagram, engine.solve(diagram), ["Key", "Mixed"])
    assert worth.value == close(5)


@pytest.mark.parametrize("seed", range(40))
def test_values_match_enumeration(seed):
    diagram = oracle.random_diagram(seed, max_strategies=16)
    solution, base = engine.solve(diagram), oracle.optimum(diagram)
    found = engine.information(diagram, solution)

    def check(worth, arcs):
        informed = reduce(lambda d, arc: engine.edits.add_arc(d, *arc), arcs, diagram)
        if oracle.strategy_count(informed) <= 300:
            assert worth.value == close(oracle.optimum(informed) - base)
        else:
            assert worth.value == close(engine.solve(informed).value - base)

    arcs = [(pair.node, pair.decision) for pair in found.pairs]
    if found.everything.proved:
        with suppress(ModelError):  # with limited recall, all the arcs together may close a cycle
            check(found.everything, arcs)
        assert all(pair.worth.value <= found.everything.value + 1e-9 for pair in found.pairs)
    for name in diagram.decisions:
        for both in itertools.combinations([arc for arc in arcs if arc[1] == name][:3], 2):
            check(joint_information(diagram, solution, [node for node, _ in both], name), both)


@pytest.mark.parametrize("kind", KINDS)
def test_conditions_against_decision_trees(kind):
    checked = 0
    for problem, solution in solved(kind, 14):
        found = engine.information(problem.diagram, solution)
        for name in problem.decisions:
            nodes = [p.node for p in found.pairs if p.decision == name and not p.worth.foreseen][:2]
            informed = reduce(lambda asked, node: seeing(asked, node, name), nodes, problem)
            if len(nodes) == 2 and (best := informed.optimum()) is not None:
                worth = joint_information(problem.diagram, solution, nodes, name)
                assert worth.value == close(max(0, best - solution.value))
                checked += 1
        assert all(pair.worth.value <= found.everything.value + 1e-8 for pair in found.pairs)
    assert checked


def test_two_stages_foreseen_together():
    diagram = Diagram.of(
        decision("Fund", ["yes", "no"]),
        chance("Trial", ["pass", "fail"], [0.4, 0.6], when='Fund = "yes"'),
        chance("Review", ["pass", "fail"], [0.5, 0.5], when='Trial = "pass"'),
        utility("Cost", -60, when='Fund = "yes"'),
        utility("Sales", 500, when='Review = "pass"'),
    )
    worth = joint_information(diagram, engine.solve(diagram), ["Trial", "Review"], "Fund")
    assert worth.value == close(0.2 * 440 - 40) and worth.foreseen


def test_many_quantities_are_known_through_their_sum():
    names = [f"X{index}" for index in range(16)]
    nodes = [q(name, "normal(0.25, 2)") for name in names]
    diagram = continuous.go([], "Sum", *nodes, q("Sum", " + ".join(names)))
    worth = joint_information(diagram, engine.solve(diagram), time_limit=30)
    assert worth.sound and worth.value == pytest.approx(continuous.gain(4, 8) - 4, rel=0.01)


def test_summing_up_keeps_what_a_later_decision_needs():
    diagram = continuous.go(
        [],
        "Early + Late",
        *(q(name, "normal(0, 3)") for name in "ABC"),
        q("Early", "A + B"),
        decision("Wait", ["yes", "no"]),
        q("Late", 'C * (Wait = "yes")'),
    )
    worth = joint_information(diagram, engine.solve(diagram), decision="Go", time_limit=30)
    assert worth.value == pytest.approx(continuous.gain(0, 27**0.5), abs=3 * worth.error + 0.01)


@pytest.mark.parametrize("seed", range(12))
def test_calculations_add_nothing_to_everything(seed):
    diagram = engine.recalculate(Model(seed).diagram)
    solution = engine.solve(diagram)
    found = engine.information(diagram, solution)
    named = joint_information(diagram, solution, {pair.node for pair in found.pairs})
    assert found.everything.value == close(named.value) or not named.proved


def test_what_a_repeated_decision_leads_to_is_known_a_period_later():
    diagram = Diagram.of(
        coin("Side"),
        decision("Guess", ["a", "b"], repeats=True),
        chance("Hit", ["yes", "no"], [1, 0, 0, 1, 0, 1, 1, 0], ["Side", "Guess"], repeats=True),
        utility("U", [1, 0], ["Hit"], repeats=True),
        time=Time(3),
    )
    solution = engine.solve(diagram)
    assert joint_information(diagram, solution).value == close(1.5)
    assert joint_information(diagram, solution, ["Hit"]).value == close(1)


def test_decisions_that_cannot_each_see_the_others_effect_are_not_proved():
    nodes = []
    for one, other in ("AB", "BA"):
        nodes += [
            decision(one, ["a", "b"]),
            chance(f"After {one}", ["a", "b"], [0.5, 0.5, 0.4, 0.6], [one]),
            utility(f"U{one}", np.eye(2), [one, f"After {other}"]),
        ]
    diagram = Diagram.of(*nodes, recall="limited")
    worth = joint_information(diagram, engine.solve(diagram))
    assert worth.value == close(0.36) and not worth.sound


def test_what_cannot_be_known_is_refused():
    oil = examples.oil_wildcatter()
    solution = engine.solve(oil)
    for nodes, name, words in (
        (["Oil", "Result"], "Test", "depends on this decision"),
        (["Drill"], None, "not a chance node"),
        (["Oil"], "Result", "not a decision"),
        (["Gas"], None, "no node called"),
    ):
        with pytest.raises(ModelError, match=words):
            joint_information(oil, solution, nodes, name)
    assert joint_information(oil, solution, ["Oil", "Result"], "Drill").value == close(32.5)


def test_a_stopped_analysis_claims_nothing_of_combinations():
    diagram, monitor = replace(parity(), risk_tolerance=20), Monitor()
    found = engine.information(
        diagram, engine.solve(diagram), monitor=monitor, on_progress=lambda _: monitor.stop()
    )
    assert found.everything.value is None and found.combination is None
