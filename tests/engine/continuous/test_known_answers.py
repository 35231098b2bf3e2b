"""The stated error must be honest, and small."""

import numpy as np
import pytest

import engine
from engine import Diagram, decision, quantity, utility
from tests.support import continuous
from tests.support.continuous import PROBLEMS, solved_problem

# These fall short of 0.1% in the time that a test may take, and say so by their error.
ROUGH = {
    "reading of a sum", "pareto near its limit", "product of lognormals", "kink in ten inputs",
    "rare loss in two inputs", "rare loss among many", "sum observed", "three readings",
    "correlated readings", "nearly equal readings", "cautious about many", "seen count",
}  # fmt: skip


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_truth_lies_within_the_stated_error(name):
    diagram, truth = PROBLEMS[name]()
    found = engine.solve(diagram, time_limit=0.7) if name in ROUGH else solved_problem(name)[1]
    assert found.guarantee == "approximate"
    digits = 1e-5 if "put" in name.split() else 0  # as published
    assert abs(found.value - truth) <= 3 * (found.grid_error + found.standard_error) + digits
    assert name in ROUGH or found.value == pytest.approx(truth, rel=1e-3)


def test_the_newsvendor_orders_the_published_amount():
    found = engine.solve(continuous.newsvendor())
    assert found.policies["Order"].actions == [pytest.approx(132.8155, rel=2e-4)]
    assert found.as_json()["grid_error"] == found.grid_error > 0


def test_a_put_with_fifty_dates():
    found = engine.solve(continuous.put(36, 40, 0.06, 0.2, 1, 50), time_limit=100)
    assert found.value == pytest.approx(4.4778, rel=2e-4)


def test_an_amount_follows_what_is_seen():
    policy = solved_problem("estimating")[1].policies["Guess"]
    readings = np.linspace(-100, 100, 9)
    guesses = np.interp(readings, policy.levels["R"], policy.amounts)
    assert guesses == pytest.approx(10 + 0.64 * (readings - 10), abs=0.2)


def test_a_team_learns_to_signal():
    """No linear rule costs under 0.96, and no rule is known that costs under 0.1669."""
    found = engine.solve(continuous.witsenhausen(), time_limit=4)
    assert 0.1668 < -found.value < 0.45
    assert found.approximation.guarantee != "optimal" or found.grid_error > 0.01


def test_a_discrete_model_has_no_grid_error():
    found = engine.solve(engine.Diagram.of(engine.utility("U", 3)))
    assert (found.grid_error, found.guarantee, found.approximation) == (0, "optimal", None)


@pytest.mark.parametrize(
    ("cell", "mean", "is_linear"),
    [
        ("Worth / 2 - 3 * Cost", (1.44 * 7 - 1) / 2 - 3, True),
        ("Worth * Cost", 1.44 * 7 - 4 / 3, False),
        ("max(Cost, 1)", 1.25, False),
    ],
)
def test_cells_that_are_linear_in_quantities_need_only_their_means(cell, mean, is_linear):
    diagram = Diagram.of(
        decision("Market", ["launch", "stop"]),
        quantity("Sales", "uniform(4, 10)"),
        quantity("Cost", "uniform(0, 2)"),
        quantity("Worth", "annuity(25%, 2, Sales) - Cost", ["Sales", "Cost"]),
        utility(
            "Gain", [[[0]], [[0]]], ["Market", "Worth", "Cost"], cell_formulas=[[[cell]], [[""]]]
        ),
    )
    assert engine.solve(diagram).value == pytest.approx(mean, rel=1e-6 if is_linear else 1e-3)
