"""The analyses of small asymmetric problems whose answers can be worked out by hand."""

from dataclasses import replace

import pytest

import engine
from engine import Diagram, ModelError, Parameter, chance, decision, quantity, utility
from engine.analysis.branch import walk
from engine.analysis.default_inputs import default_inputs
from engine.analysis.what_if import edited
from engine.narration import information_sheets, risk_sheets
from tests.support import examples

FUNDED, RUN = 'Fund = "yes"', 'Next = "run"'


def trials(third, *more):
    """Phase II, whose table says nothing of Fund, and then phase III."""
    return Diagram.of(
        decision("Fund", ["yes", "no"]),
        chance("II", ["strong", "weak", "fail"], [0.2, 0.2, 0.6], when=FUNDED),
        decision("Next", ["run", "stop"], ["II"], when='II = "strong" or II = "weak"'),
        third,
        utility("Cost II", -10, when=FUNDED),
        utility("Cost III", -20, when=RUN),
        utility("Sales", 200, when='III = "success"'),
        *more,
    )


def third(table, parents=(), when=RUN):
    return chance("III", ["success", "fail"], table, parents, when=when)


def information(diagram):
    return engine.information(diagram, engine.solve(diagram))


def test_a_trial_is_worth_knowing_before_it_is_funded():
    diagram = trials(third([0.5, 0.5]))
    found = information(diagram)
    assert found["II", "Fund"].value == pytest.approx(0.6 * 10)
    assert found["III", "Next"].value == pytest.approx(0.4 * 0.5 * 20)
    assert found["III", "Fund"].value == pytest.approx(0.5 * (0.4 * 20 + 10))
    text = engine.analyze(diagram, engine.solve(diagram)).recommendation
    assert "Pay at most 32 for “Fund”." in text
    assert text.endswith("Knowing how III would turn out, before deciding Fund, would add 9.")


def test_what_if_it_is_known_how_a_trial_would_turn_out():
    diagram = trials(third([0.5, 0.5]))
    solution = engine.solve(diagram)
    doomed = engine.now_know(diagram, solution, {"III": "fail"})
    assert (doomed.value, doomed.changed) == (0, ("Fund",))
    sure = engine.now_know(diagram, solution, {"II": "weak", "III": "success"})
    assert (sure.value, sure.changed) == (pytest.approx(170), ())
    success, fail = engine.analyze(diagram, solution, inputs=[]).scenarios
    assert (success.node, success.probability, success.foreseen) == (
        "III",
        pytest.approx(0.5),
        True,
    )
    assert (success.known.value, fail.supposed.value) == pytest.approx((62, -18))


def test_a_parent_that_has_one_state_whenever_the_node_happens_is_ignored():
    diagram = trials(third([[0.5, 0.5], [0.9, 0.1]], ["Next"]))
    assert information(diagram)["III", "Fund"].value == pytest.approx(9)


def test_blank_columns_are_no_bar_once_the_decision_knows_of_them():
    blank = [float("nan")] * 2
    found = information(trials(third([[0.7, 0.3], [0.3, 0.7], blank], ["II"])))
    assert found["III", "Next"].value == pytest.approx(0.2 * (0.3 + 0.7) * 20)
    assert found["III", "Fund"].value is None
    assert "only in some of the cases" in found["III", "Fund"].reason


def test_a_conditional_parent_is_foreseen_with_its_child():
    diagram = Diagram.of(
        decision("Fund", ["yes", "no"]),
        chance("Effect", ["real", "none"], [0.5, 0.5], when=FUNDED),
        chance("Trial", ["good", "bad"], [0.9, 0.1, 0.2, 0.8], ["Effect"], when=FUNDED),
        utility("Worth", [100, -100], ["Effect"], when=FUNDED),
    )
    assert information(diagram)["Trial", "Fund"].value == pytest.approx(45 - 10)


def test_an_outcome_that_depends_on_the_option_cannot_be_known_first():
    diagram = Diagram.of(
        decision("Dose", ["low", "high", "none"]),
        chance("Cure", ["yes", "no"], [0.3, 0.7, 0.6, 0.4, 0, 1], ["Dose"], when='Dose <> "none"'),
        utility("Worth", 10, when='Cure = "yes"'),
    )
    worth = information(diagram)["Cure", "Dose"]
    assert worth.value is None and "depends on Dose" in worth.reason


def test_a_calculation_and_a_noisy_node_can_be_foreseen():
    diagram = Diagram.of(
        decision("Fund", ["yes", "no"]),
        chance("Market", ["up", "down"], [0.5, 0.5], state_values=(30, -10)),
        quantity("Profit", "2 * Market", when=FUNDED),
        engine.noisy_or("Boom", ["yes", "no"], {"Market": [1, 0]}, when=FUNDED),
        utility("Worth", parents=["Profit"], formula="Profit"),
    )
    found = information(diagram)
    assert found["Profit", "Fund"].value == found["Boom", "Fund"].value == pytest.approx(10)


def permit(**details):
    available = {"build": 'Permit = "granted"', "mine": 'Permit = "mining"'}
    return Diagram.of(
        chance("Permit", ["granted", "denied", "mining"], [0.3, 0.7, 0], **details),
        decision("Use", ["build", "sell", "mine"], ["Permit"], available=available),
        utility("Worth", [200, 50, 900], ["Use"]),
    )


def test_only_an_option_that_makes_a_difference_is_a_rival():
    diagram = permit()
    risk = engine.risk(diagram, engine.solve(diagram))
    build, sell, mine = risk.alternatives
    assert risk.rival is sell and sell.shortfall == pytest.approx(45)
    assert build.reason == "The strategy takes it wherever it is available."
    assert (mine.value, mine.reason) == (None, "Never available.")
    assert [name for name, _ in risk_sheets.profiles(diagram, risk)] == [
        "Strategy",
        "Use: always sell",
    ]
    denied = permit(finding="denied")
    risk = engine.risk(denied, engine.solve(denied))
    assert risk.rival is None and not risk.alternatives[0].available


def test_cells_that_cannot_arise_are_no_inputs():
    diagram = trials(third([[0.7, 0.3], [0.3, 0.7], [0.5, 0.5]], ["II"]))
    labels = {each.label(diagram) for each in default_inputs(diagram, engine.solve(diagram))}
    assert {label for label in labels if label.startswith("P(III")} == {
        "P(III = success | strong)",
        "P(III = success | II = weak)",
    }
    assert "P(II = fail)" in labels
    with pytest.raises(ModelError, match="cannot arise"):
        engine.Input.cell(diagram, "III", "fail", "success")


@pytest.mark.parametrize("options", [["rent", "buy"], ["buy", "rent"]])
def test_a_parameter_in_a_condition_switches_the_strategy(options):
    diagram = Diagram.of(
        decision("Home", options, available={"buy": "budget >= 70"}),
        utility("Worth", 5, when='Home = "buy"'),
        parameters=(Parameter("budget", 100, 0, 200),),
    )
    solution = engine.solve(diagram)
    (bar,) = engine.tornado(diagram, solution)
    assert (bar.low.changed, bar.high.changed) == (("Home",), ())
    sweep = engine.one_way(diagram, solution, bar.input)
    assert [switch.setting for switch in sweep.switches] == [pytest.approx(70)]
    assert not sweep.proved


def test_a_sum_that_may_not_happen_is_one_share():
    diagram = Diagram.of(
        chance("Coin", ["heads", "tails"], [0.5, 0.5]),
        utility("Part", 10),
        utility("Whole", parents=["Part"], formula="2 * Part", when='Coin = "heads"'),
    )
    assert engine.utility_shares(diagram, engine.solve(diagram)) == {"Whole": (10, 1)}


def test_the_accuracy_of_a_revealed_test_is_an_input():
    diagram = examples.many_tests(2)
    assert "Result1" in {each.name for each in default_inputs(diagram, engine.solve(diagram))}


def test_the_tree_follows_the_plan():
    diagram = examples.many_tests(3)
    solution = engine.solve(diagram)
    for branch in walk(engine.StrategyTree(diagram, solution).grow(size=40)):
        step = solution.plan
        for name, state in branch.path:
            assert step is None or step.node == name
            step = step and step.branches[state]
        assert "n/a" not in branch.states


def test_a_plan_has_one_row_for_each_node_and_no_price():
    diagram = examples.many_tests(2)
    study = engine.analyze(diagram, engine.solve(diagram), inputs=[])
    seen = diagram.with_nodes(replace(diagram["Disease"], revealed=True))
    gain = engine.solve(seen).value - study.solution.value
    assert study.information["Disease", "Therapy"].value == pytest.approx(gain)
    rows = information_sheets.information_digest(diagram, study.information).rows
    assert len(rows) == 4 and {row[1] for row in rows} == {"any decision"}
    assert study.break_even is None


def test_an_edited_policy_leaves_its_plan():
    diagram = examples.many_tests(2)
    solution = engine.solve(diagram)
    never = edited(solution.policies["Therapy"], (), 0)
    answer = engine.impose(diagram, solution, {"Therapy": never})
    assert answer.value == pytest.approx(0.86 * 10 + 0.14 * 3) and answer.changed
