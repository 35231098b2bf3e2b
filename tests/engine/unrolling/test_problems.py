"""A fault in a model that repeats names the node and the period."""

from dataclasses import replace

import pytest

import engine
from engine import Diagram, Series, chance, decision, edits, quantity, utility
from engine.errors import ModelError, TooLarge
from engine.lowering.preview import terms_of
from engine.model import time_edits
from engine.model.time import PERIOD, Time
from engine.order import open_order
from tests.support import markov


def living(death, stay="#", **details):
    return Diagram.of(
        chance("Life", ["alive", "dead"], [[stay, death], [0, 1]], ["previous(Life)"],
               repeats=True, **{"first": "alive", **details}),
        utility("Years", [1, 0], ["Life"], repeats=True),
        series=(Series("table", (60, 70), (0.01, 0.02)),),
        time=Time(30),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("diagram", "period", "words"),
    [
        (living(0.1, first=None), 0, "first-period definition"),
        (living("lookup(table, 60 + t)"), 11, "beyond the ends of the series “table”"),
        (living("t / 20"), 21, "gives 1.05"),
        (living("t / 100", stay="min(1 - t / 100, 0.99) - (t > 6) / 10"), 7, "sum to 0.9"),
        (
            living("lookup(table, 60 + periods_in(Life))"),
            11,
            "beyond the ends of the series “table”",
        ),
    ],
)
def test_a_problem_names_the_node_and_the_period(diagram, period, words):
    (problem,) = engine.problems(diagram)
    assert (problem.node, problem.period) == ("Life", period)
    assert words in problem.message and f"period {period}" in problem.message
    with pytest.raises(engine.Unsolvable) as raised:
        engine.solve(diagram)
    assert raised.value.problems == (problem,)


def test_a_long_count_fails_in_the_first_period_that_can_reach_it():
    diagram = time_edits.set_time(living("periods_in(Life) / 55"), periods=90)
    (problem,) = engine.problems(diagram)
    assert (problem.node, problem.period) == ("Life", 56)
    assert not engine.problems(time_edits.set_time(diagram, periods=55))


def test_a_condition_that_fails_in_one_period():
    (problem,) = engine.problems(markov.maintenance(available={"replace": "1 / (t - 4)"}))
    assert (problem.node, problem.period) == ("Action", 4) and "period 4" in problem.message


def test_a_series_that_ends_too_soon_for_a_calculation():
    (problem,) = engine.problems(time_edits.set_time(markov.hip_replacement(), periods=80))
    assert (problem.node, problem.period) == ("Death", 71) and "period 71" in problem.message


def test_a_formula_need_have_no_value_in_a_period_that_has_no_weight():
    diagram = Diagram.of(utility("U", formula="1 / t", repeats=True), time=Time(2, weights="end"))
    assert engine.solve(diagram).value == 1.5


def test_too_long_a_horizon_is_refused():
    with pytest.raises(TooLarge, match="limit is 10,000"):
        time_edits.set_time(markov.hiv(), periods=10**9)
    with pytest.raises(TooLarge, match="limit is 100,000"):
        engine.solve(markov.implants(10_000))
    with pytest.raises(TooLarge, match="periods_in"):
        engine.solve(edits.add_nodes(markov.tunnel(5000), decision("D", ["a", "b"], ["State"])))
    with pytest.raises(ModelError, match="whole number"):
        Time(2.5)


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([utility("U", formula="t")], "Put it in the frame"),
        ([utility("U", formula="periods_in(Machine)", repeats=True)], "not a parent"),
        ([utility("U", formula='previous(Machine) = "good"', repeats=True)], "not a parent"),
        ([utility("U", formula="previous(Machine + 1)", repeats=True)], "Name just a node"),
        ([utility("U", formula="#")], "stands alone"),
        ([utility("U", 1, when='previous(Machine) = "good"')], "Put it in the frame"),
        ([utility("U", 1, repeats=True, starts=99)], "after the last"),
        ([utility("U", 1, repeats=True, period_weights="half")], "period weights"),
        ([utility("U", parents=["Output"], formula="Output")], "only its last period"),
        (
            [
                quantity("Q", 'Machine = "good"', ["Machine"]),
                utility("U", parents=["Q"], formula="Q", repeats=True),
            ],
            "comes after the last period",
        ),
    ],
)
def test_what_cannot_be_unrolled_says_why(nodes, words):
    problem = engine.problems(edits.add_nodes(markov.maintenance(), *nodes))[0]
    assert problem.node == "U" and words in problem.message


def test_evidence_is_named_as_it_was_entered():
    with pytest.raises(ModelError, match="evidence on “Machine” is impossible"):
        engine.solve(edits.set_findings(markov.maintenance(), {"Machine": "worn"}))


def test_a_policy_for_another_horizon_can_start_a_search_but_not_be_kept():
    policies, longer = engine.solve(markov.maintenance(8)).policies, markov.maintenance(9)
    assert engine.solve(longer, start=policies).guarantee == "optimal"
    with pytest.raises(ModelError, match="number of periods"):
        engine.evaluate(longer, policies)


def test_looks_and_unused_parameters_do_not_outdate_an_answer():
    diagram = engine.recalculate(markov.hiv())
    spare = (*diagram.parameters, engine.Parameter("spare", 1))
    assert engine.same_problem(diagram, edits.move(diagram, {"State": (5, 5)}))
    assert engine.same_problem(diagram, replace(diagram, parameters=spare))
    assert not engine.same_problem(diagram, time_edits.set_time(diagram, periods=21))


def test_an_open_order_is_found_through_later_periods():
    """Only next period's utility ties Guess to what Look sees."""
    diagram = Diagram.of(
        chance("Coin", ["h", "t"], [0.5, 0.5], repeats=True),
        decision("Guess", ["h", "t"], repeats=True),
        decision("Look", ["a", "b"], ["Coin"], repeats=True),
        utility("Win", [1, 0, 0, 1], ["previous(Coin)", "previous(Guess)"], repeats=True, starts=1),
        time=Time(4, weights="end"),
    )
    found = open_order(diagram)
    assert engine.solve(diagram).value == 2
    assert [each.value for each in found.orders] == [4] and found.free not in found.other_readings
    assert open_order(markov.maintenance()) is None


def test_a_calculation_is_previewed_over_the_periods():
    diagram = markov.hip_replacement()
    (death,) = terms_of(diagram, "Death")
    assert death.scope == (PERIOD,) and death.values[[0, 5, 60]].tolist() == [
        0.0067,
        0.0193,
        0.1548,
    ]
    (failure,) = terms_of(diagram, "Failure")
    assert set(failure.scope) == {PERIOD, "Prosthesis"}
