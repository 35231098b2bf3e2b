"""Each analysis of a continuous model, against closed forms."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import engine
from engine import Parameter, chance, decision
from engine.analysis.branch import walk
from engine.analysis.promise import promise
from engine.analysis.variants import VariantSolver, error_of
from engine.narration import advice, densities, information_sheets
from engine.narration.switches import switch_points
from tests.support.continuous import PHI, PROBLEMS, YES_NO, W, gain, go, model, newsvendor, q

AMPLE = {"time_limit": 60}


def solved(diagram):
    return diagram, engine.solve(diagram)


def test_a_profile_has_the_percentiles_and_cvar_of_a_quantity_that_nothing_sees():
    profile = engine.risk_profile(*solved(go([], "W", W)))
    assert profile.smooth and not profile.exact and not profile.lumps
    for percent in (1, 5, 50, 90):
        assert profile.percentile(percent) == pytest.approx(
            stats.norm(10, 50).ppf(percent / 100), abs=0.1
        )
    assert profile.cvar(5) == pytest.approx(10 - 50 * stats.norm.pdf(1.644854) / 0.05, abs=0.1)
    assert profile.chance_of_loss == pytest.approx(PHI(-0.2), abs=1e-3)
    places, heights = np.array(densities.density(profile, -200, 200)[1:-1]).T
    assert heights == pytest.approx(stats.norm(10, 50).pdf(places), abs=2e-4)
    assert f"{profile.samples:,} simulated paths" in advice.exactness(profile)


def test_stopping_is_a_lump():
    profile = engine.risk_profile(*solved(go(["W"], "W", W)))
    ((total, chance_of_it),) = profile.lumps
    assert total == 0 and chance_of_it == pytest.approx(PHI(-0.2), abs=2e-3)
    assert profile.signed(-1).lumps == profile.lumps


def test_an_amount_has_a_curve():
    risk = engine.risk(*solved(newsvendor()), **AMPLE)
    assert not risk.alternatives and len(risk.curve) > 11
    for order, value in risk.curve:
        cost = 2 * gain(order - 120, 10) + 18 * gain(120 - order, 10)
        assert value == pytest.approx(-cost, rel=0.01)


def test_information_matches_the_difference_of_two_normals():
    nodes = q("P1", "normal(1, 1)"), q("P2", "normal(0, 2)"), q("D", "P1 - P2")
    idle = q("Idle", "normal(P1 * 0, 1)"), q("Fixed", "2 + 3")
    diagram, solution = solved(go([], "D", *nodes, *idle))
    found = engine.information(diagram, solution, **AMPLE)
    for name, truth in {"P1": 0.08331547, "P2": 0.39559311, "D": 0.47981071}.items():
        worth = found[name, "Go"]
        assert worth.sound and not worth.proved
        assert abs(worth.value - truth) <= 3 * worth.error + 1e-7 < 0.01
    assert found["Idle", "Go"].value == 0 and found["Fixed", "Go"].reason
    text = str(information_sheets.information(diagram, found.pairs).rows)
    assert "about 0" in text and advice.UNPROVED not in text


def test_the_input_that_sways_the_choice_is_the_most_promising():
    nodes = q("Slight", "normal(0, 5)"), q("Sunk", "normal(0, 100)"), W
    score = promise(*solved(go([], "W + Slight", *nodes, ("Either", "Sunk"))))
    assert score("W", "Go") > 10 * max(score("Slight", "Go"), score("Sunk", "Go"))


def test_a_quantity_can_be_foreseen():
    diagram = model(decision("Go", YES_NO), q("W", "normal(10, 50)", when='Go = "yes"'), ("U", "W"))
    worth = engine.information(*solved(diagram), **AMPLE)["W", "Go"]
    assert worth.foreseen and worth.value == pytest.approx(gain(10, 50) - 10, rel=2e-3)


def test_the_tornado_swings_uncertain_nodes_between_their_percentiles():
    size = chance("Size", ["1", "2", "3", "4"], [0.05, 0.5, 0.4, 0.05])
    sales = q("Sales", "percentiles(250, 600, 1400)")
    diagram, solution = solved(go([], "Sales - 200 * Size", sales, size))
    mean = solution.approximation.spreads["Sales"].mean
    bars = {bar.label: bar for bar in engine.tornado(diagram, solution, **AMPLE)}
    low, high = bars["Sales"].low, bars["Sales"].high
    assert (low.setting, bars["Sales"].setting, high.setting) == (250, 600, 1400)
    assert (low.value, high.value) == pytest.approx((0, 1400 - 490))
    assert low.changed == ("Go",) and not high.changed
    assert (bars["Size"].low.setting, bars["Size"].high.setting) == (2, 3)
    assert bars["Size"].high.value == pytest.approx(mean - 600, abs=1)
    (switch,) = engine.one_way(diagram, solution, bars["Sales"].input, **AMPLE).switches
    assert switch.setting == pytest.approx(490, abs=1.2) and switch.changed == ("Go",)


def test_a_reading_in_the_tornado_tells_of_its_cause():
    diagram, solution = solved(go(["R"], "W", W, q("R", "normal(W, 30)")))
    varied = engine.Input.node(diagram, "R", solution=solution)
    (bar,) = engine.tornado(diagram, solution, [varied], **AMPLE)
    assert bar.high.value == pytest.approx(10 + (varied.high - 10) * 25 / 34, rel=0.01)


def test_an_amount_that_only_drifts_is_no_change_of_strategy():
    diagram = replace(newsvendor(), parameters=(Parameter("over", 2),))
    formula = diagram["Cost"].formula.replace("-2 ", "-over ")
    diagram, solution = solved(diagram.with_nodes(diagram["Cost"].updated(formula=formula)))
    varied = engine.Input.parameter(diagram, "over", 1.6, 40)
    (bar,) = engine.tornado(diagram, solution, [varied], **AMPLE)
    assert (bar.low.changed, bar.high.changed) == ((), ("Order",))
    sweep = engine.one_way(diagram, solution, varied, points=3, **AMPLE)
    assert sweep.gradual == ("Order",) and not sweep.switches and not sweep.proved
    said = switch_points(diagram, sweep)
    orders = stats.norm(120, 10).ppf([18 / 19.6, 18 / 58])
    assert list(map(float, re.findall(r"order ([\d.]+)", said))) == pytest.approx(orders, abs=1)


@pytest.mark.parametrize(
    ("payoff", "truth", "needs_one_grid"),
    [
        ("Sales - price", lambda price: max(0, 100 - price), True),
        ("max(Sales - price, 0) - 5", lambda price: max(0, gain(100 - price, 30) - 5), False),
        ("(Sales > price) - 0.1", lambda price: PHI((100 - price) / 30) - 0.1, False),
    ],
)
def test_a_variant_takes_one_grid_only_if_that_is_exact(payoff, truth, needs_one_grid):
    sales, price = q("Sales", "normal(100, 30)"), Parameter("price", 90, 60, 130)
    worth = engine.utility("U", None, ["Go", "Sales"], formula=f'(Go = "yes") * ({payoff})')
    diagram = model(sales, decision("Go", YES_NO), worth, parameters=(price,))
    solver = VariantSolver(diagram, engine.solve(diagram), 2, None, None, AMPLE, values_only=True)
    for setting in (60, 130):
        found = solver.solve(engine.Input.parameter(diagram, "price").set_to(diagram, setting))
        assert abs(found.value - truth(setting)) <= 2 * error_of(found) + 1e-9
        assert error_of(found) <= 0.01 * abs(found.value - solver.base.value)
        assert (max(each.number for each in found.history) <= 2) == needs_one_grid


def test_a_switch_is_told_from_the_recommended_strategy_and_in_the_inputs_units(monkeypatch):
    diagram, solution = solved(go([], "Sales - 650", q("Sales", "percentiles($250, $600, $1400)")))
    varied = engine.Input.node(diagram, "Sales", solution=solution)
    said = switch_points(diagram, engine.one_way(diagram, solution, varied, points=3, **AMPLE))
    assert said.startswith("If Sales is known to be below $650, choose “no” for Go instead of")
    monkeypatch.setattr("engine.analysis.walk._MOST_SWITCHES", 0)
    said = switch_points(diagram, engine.one_way(diagram, solution, varied, points=3, **AMPLE))
    assert "$825 rather than $600, choose “yes” for Go instead of “no”" in said


def test_what_if():
    diagram, solution = solved(newsvendor())
    order = solution.policies["Order"].actions[0]
    supposed = engine.suppose(diagram, solution, {"Demand": "110"})
    assert supposed.value == pytest.approx(-2 * (order - 110), rel=1e-3)
    assert engine.now_know(diagram, solution, {"Demand": "110"}).value == pytest.approx(0, abs=0.1)
    imposed = engine.impose(diagram, solution, {"Order": "120"})
    assert imposed.value == pytest.approx(-20 * gain(0, 10), rel=1e-3)
    assert imposed.changed == ("Order",) and imposed.sound and not imposed.proved
    going = engine.suppose(*solved(go(["W"], "W", W)), {"Go": "yes"})
    assert going.value == pytest.approx(gain(10, 50) / PHI(0.2), rel=2e-3)


def test_the_tree_splits_a_quantity_at_its_threshold():
    tree = engine.StrategyTree(*solved(go(["W"], "W - 25", W)))
    below, stop, above, launch = walk(tree.grow(size=10))
    assert (stop.states, launch.states) == (("below 25", "no"), ("above 25", "yes"))
    assert below.chance == pytest.approx(PHI(0.3), abs=1e-3) and below.value == 0
    assert above.value == pytest.approx(gain(-15, 50) / PHI(-0.3), rel=2e-3)


@pytest.mark.parametrize("name", ["newsvendor", "seen normal"])
def test_a_study_is_whole_and_neither_proved_nor_in_doubt(name):
    study = engine.analyze(*solved(PROBLEMS[name]()[0]), **AMPLE)
    assert not study.omissions and not study.has_unproved
    assert advice.UNPROVED not in study.recommendation
    found = json.loads(json.dumps(study.as_json(), allow_nan=False))
    assert not any(row["proved"] for row in found["information"] if "error" in row)
    assert found["tornado"] and found["strategy_tree"] and not found["risk_profile_exact"]
