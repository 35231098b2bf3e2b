"""Each analysis of a repeating model, against matrix products and the unrolled diagram."""

import json
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Criterion, Diagram, chance, decision, edits, quantity, utility
from engine.analysis.branch import walk
from engine.analysis.default_inputs import default_inputs
from engine.analysis.over_time import over_time
from engine.lowering import unroll
from engine.model.time import Time
from engine.model.time_edits import set_time
from engine.narration import time_views
from engine.narration.blocks import Table
from meugui.theme import LIGHT
from tests.support import markov

AMPLE = {"time_limit": 60}


def solved(diagram):
    return diagram, engine.solve(diagram)


def unseen_wear(periods=3):
    plain = edits.remove_arc(markov.maintenance(periods), "Machine", "Action")
    return plain.with_nodes(plain["Outlay"].updated(table=[0, -40]))


def test_each_option_has_its_trace_and_its_amounts():
    diagram, solution = solved(markov.sick_sicker())
    found = over_time(diagram, solution, **AMPLE)
    assert [course.option for course in found.courses] == ["B", "none", "A", "both"]
    for course in found.courses:
        option = diagram["Treatment"].state_index(course.option)
        moves = engine.recalculate(diagram)["State"].cells[option]
        cohort = np.array([np.linalg.matrix_power(moves, t)[0] for t in range(76)])
        assert course.trace.marginals["State"] == pytest.approx(cohort)
        costs = diagram["Care"].cells + diagram["Drugs"].cells[option]
        assert course.arising["Cost"] == pytest.approx(cohort @ costs)
    for name, total in solution.criteria.items():
        assert found.courses[0].added[name].sum() == pytest.approx(total)


def test_a_quantity_has_a_band():
    diagram = Diagram.of(
        quantity("Level", "previous(Level) + normal(1, 2)", repeats=True, first="0"),
        utility("Gain", parents=["Level"], formula="Level", repeats=True),
        time=Time(4),
    )
    found = over_time(*solved(diagram), **AMPLE)
    views = {view.subject: view for view in time_views.views(diagram, found)}
    _, mean, low, _, high = (cell.value for cell in views["Level"].sheet().rows[4])
    assert (mean, low, high) == pytest.approx((4, 4 - 4 * 1.2816, 4 + 4 * 1.2816), abs=0.1)
    assert views["Level"].charts[0][1](LIGHT).areas


def test_a_calculation_has_its_mean():
    diagram = Diagram.of(
        chance("Coin", ["0", "1"], [0.75, 0.25], repeats=True),
        quantity("Prize", "Coin * t", repeats=True),
        utility("Gain", parents=["Prize"], formula="Prize", repeats=True),
        time=Time(4),
    )
    found = over_time(*solved(diagram), **AMPLE)
    assert found.courses[0].means["Prize"] == pytest.approx(np.arange(5) / 4)
    assert [view.subject for view in time_views.views(diagram, found)] == [
        "Coin",
        "Prize",
        "Utility",
    ]


def test_a_long_horizon_is_drawn_with_few_points_and_keeps_its_ends():
    diagram, solution = solved(markov.cohort(1200, 3))
    view = next(time_views.views(diagram, over_time(diagram, solution, **AMPLE)))
    assert len(view.sheet().rows) == 1201
    for line in view.charts[0][1](LIGHT).lines:
        assert len(line.points) < 500 and line.points[0][0] == 0
        assert line.points[-1][0] == solution.trace.times[-1]


def test_a_repeated_decision_sees_a_node_in_every_period():
    diagram, solution = solved(unseen_wear())
    seeing = engine.solve(edits.add_arc(diagram, "Machine", "Action")).value
    worth = engine.information(diagram, solution, **AMPLE)["Machine", "Action"]
    assert worth.proved and worth.value == pytest.approx(seeing - solution.value) and worth.value


def test_a_decision_before_the_periods_cannot_see_into_them():
    found = engine.information(*solved(markov.hiv()), **AMPLE)
    assert not found.pairs and found["State", "Therapy"].reason


def test_the_profile_and_the_tree_are_those_of_the_unrolled_diagram():
    diagram, solution = solved(markov.maintenance(4))
    plain = solved(unroll(diagram).diagram)
    own, other = engine.risk(diagram, solution, **AMPLE), engine.risk_profile(*plain)
    assert own.profile.totals == pytest.approx(other.totals)
    assert own.profile.probabilities == pytest.approx(other.probabilities)
    assert own.chosen is None  # though it always keeps in the last period
    trees = [engine.StrategyTree(*each).grow(size=12) for each in ((diagram, solution), plain)]
    first, second = ([(b.path, round(b.value, 6)) for b in walk(tree)] for tree in trees)
    assert first == second and len(first) >= 12


def test_the_horizon_and_the_discount_rate_are_inputs():
    diagram, solution = solved(markov.maintenance(5))
    inputs = default_inputs(diagram, solution)
    assert {each.kind for each in inputs} == {"cell", "discount", "horizon"}
    timed = [each for each in inputs if each.kind != "cell"]
    for bar in engine.tornado(diagram, solution, timed, **AMPLE):
        field = "periods" if bar.input.kind == "horizon" else "discount"
        for end in (bar.low, bar.high):
            truth = engine.solve(set_time(diagram, **{field: end.setting}))
            assert end.value == pytest.approx(truth.value)
        assert field == "discount" or not bar.changes_strategy


def test_the_horizon_switches_at_a_whole_number_of_periods():
    diagram = Diagram.of(
        decision("Buy", ["yes", "no"]),
        utility("Price", [-37.5, 0], ["Buy"]),
        utility("Saving", [1, 0], ["Buy"], repeats=True),
        time=Time(30),
    )
    sweep = engine.one_way(*solved(diagram), engine.Input.horizon(diagram, 1, 100), **AMPLE)
    assert [(each.setting, each.changed) for each in sweep.switches] == [(38, ("Buy",))]


def test_a_study_under_criteria_leaves_nothing_out():
    plain = unseen_wear()
    criteria = Criterion("Cost", "$", minimise=True), Criterion("Made", "units", weight=1.5)
    diagram = replace(plain, criteria=criteria).with_nodes(
        plain["Output"].updated(criterion="Made"), plain["Outlay"].updated(table=[0, 40])
    )
    study = engine.analyze(*solved(diagram), **AMPLE)
    assert not study.omissions and study.branches and study.information.pairs
    found = json.loads(json.dumps(study.as_json(), allow_nan=False))
    (own,) = found["over_time"]["strategies"]
    assert own["criteria"]["Cost"]["cumulative"][-1] == pytest.approx(found["criteria"]["Cost"])
    assert any(f.sheet.headers[0] == "Period" for f in study.findings if isinstance(f, Table))
