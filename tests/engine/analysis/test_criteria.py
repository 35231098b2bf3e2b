"""Criteria in their own units, and costs that read as costs."""

import re
from dataclasses import replace

import pytest

import engine
from engine import (
    Criterion,
    Diagram,
    Input,
    Parameter,
    chance,
    decision,
    pipeline,
    quantity,
    utility,
)
from engine.analysis import summary
from engine.analysis.criteria import criterion_texts
from engine.analysis.policy_table import PolicyTable
from engine.model.total import Total, total_of
from engine.narration import risk_sheets
from engine.narration.blocks import Drawing, Table, Text
from engine.solvers.solver import NetworkSolver
from meugui.theme import LIGHT
from tests.support import oracle
from tests.support.criteria import as_weights, repairs, therapies, with_random_criteria


@pytest.mark.parametrize("price", [None, 0, 2.5])
@pytest.mark.parametrize("seed", range(12))
def test_the_weighted_sum_is_best_and_each_criterion_is_in_its_own_units(seed, price):
    diagram = with_random_criteria(seed, price)
    solution = engine.solve(diagram)
    best = oracle.optimum(as_weights(diagram, Cost=-1, Effect=price or 0))
    assert solution.value == pytest.approx(best, abs=1e-9)
    for name, value in solution.criteria.items():
        alone = as_weights(diagram, **{"Cost": 0, "Effect": 0, name: 1})
        assert value == pytest.approx(oracle.value(alone, solution.policies), abs=1e-9)


@pytest.mark.parametrize("seed", range(12))
def test_every_analysis_agrees_with_weights_typed_by_hand(seed):
    diagram = with_random_criteria(seed, 2.5, recall="perfect")
    found = []
    for each in (diagram, as_weights(diagram, Cost=-1, Effect=2.5)):
        solution = engine.solve(each)
        risk, information = engine.risk(each, solution), engine.information(each, solution)
        values = [option.value for option in risk.alternatives]
        gains = sorted(pair.worth.value or 0 for pair in information.pairs)
        found.append([risk.profile.mean, risk.profile.standard_deviation, *values, *gains])
    assert found[0] == pytest.approx(found[1], abs=1e-9)


def test_a_cost_that_feeds_a_calculation_is_seen_unweighted():
    diagram = Diagram.of(
        chance("Pump", ["holds", "fails"], [0.9, 0.1]),
        utility("Bill", [10, 50], ["Pump"]),
        quantity("Share", "Bill / 100", ["Bill"]),
        criteria=(Criterion("Cost", "$", minimise=True, weight=3),),
    )
    solution = engine.solve(diagram)
    assert (solution.value, solution.utilities) == (pytest.approx(-42), {"Bill": pytest.approx(14)})
    assert engine.quantity_means(diagram, solution).values["Share"] == pytest.approx(0.14)


def test_the_total_is_named_after_what_it_holds():
    assert total_of(therapies(20_000)) == Total("Net monetary benefit", "£")
    assert total_of(therapies()) == Total("Expected cost", "£", minimised=True)
    assert total_of(Diagram(units="€")) == Total("Expected utility", "€")
    in_years = (Criterion("Cost", "£", True, 1 / 20_000), Criterion("Effect", "life years"))
    assert total_of(replace(therapies(), criteria=in_years)) == Total("Net benefit", "life years")


@pytest.mark.parametrize("tolerance", [None, 1e6])
def test_costs_alone_never_read_as_negative(tolerance):
    diagram = repairs(risk_tolerance=tolerance)
    solution = engine.solve(diagram)
    study = engine.analyze(diagram, solution)
    texts = [summary.describe(diagram, solution), study.recommendation]
    for finding in study.findings:
        if isinstance(finding, Text):
            texts.append(finding.text)
        elif isinstance(finding, Table):
            texts += [str(cell) for row in finding.sheet.rows for cell in row]
        elif isinstance(finding, Drawing):
            chart = finding.chart(LIGHT)
            assert chart.x.end > 0 and chart.y.end > 0
    assert not [text for text in texts if re.search("−", text)]
    assert min(PolicyTable(diagram, solution, "Plan").row(0).values) > 0


def test_the_risk_of_a_cost_is_in_its_upper_tail():
    diagram = repairs()
    study = engine.analyze(diagram, engine.solve(diagram))
    column = {row[0]: str(row[1]) for row in risk_sheets.statistics(diagram, study.risk).rows}
    names = "Mean", "5th percentile", "95th percentile", "CVaR (worst 5%)"
    assert [column[name] for name in names] == ["$1,000", "$500", "$5,500", "$5,500"]
    assert study.recommendation == (
        "Choose “wait” for Plan. That costs $1,000, which is $100 less than choosing “service” for "
        "Plan. The worst cost, $5,500, comes 10% of the time. Knowing Pump before deciding Plan "
        "would save $440."
    )


@pytest.mark.parametrize("price", [None, 20_000])
def test_a_supposition_is_in_each_criterions_own_units(price):
    diagram = therapies(price)
    answer = engine.suppose(diagram, engine.solve(diagram), {"Course": "severe"})
    wanted = {"Cost": 7676, "Effect": 9} if price else {"Cost": 1400, "Effect": 8}
    assert answer.solution.criteria == pytest.approx(wanted)
    assert answer.difference == pytest.approx(-200)


@pytest.mark.parametrize("typed", [False, True])
def test_the_price_is_an_input_whose_switch_is_the_icer(typed):
    diagram = therapies(
        6000 if typed else "wtp", parameters=(Parameter("wtp", 6000),) * (not typed)
    )
    solution = engine.solve(diagram)
    varied = Input.criterion_weight(diagram, "Effect") if typed else Input.parameter(diagram, "wtp")
    assert any(b.input == varied and b.high.changed for b in engine.tornado(diagram, solution))
    sweep = engine.one_way(diagram, solution, varied)
    assert [switch.setting for switch in sweep.switches] == pytest.approx([6276]) and sweep.proved


def test_nothing_is_proved_when_a_parameter_moves_both_a_price_and_what_it_prices():
    diagram = therapies("1000 * x", parameters=(Parameter("x", 1),))
    bonus = utility("Bonus", formula="x", criterion="Effect")
    diagram = replace(diagram, nodes=(*diagram.nodes, bonus))
    assert not engine.tornado(diagram, engine.solve(diagram))[0].steady


def test_a_bad_weight_is_a_problem_that_names_the_criterion():
    [problem] = [each for each in engine.problems(therapies(-1)) if each.blocks_solving]
    assert "“Effect” is -1" in problem.message


def test_each_criterion_has_a_profile_in_its_own_units():
    diagram = therapies(20_000)
    own = engine.risk(diagram, engine.solve(diagram)).criteria
    assert own["Cost"].outcomes() == [(7276, 0.5), (7676, 0.5)]
    assert own["Effect"].outcomes() == [(9, 1)]


def _solves(monkeypatch):
    """The networks that reach the solver from now on."""
    engine.solve(therapies())
    seen, solve = [], NetworkSolver.solve
    monkeypatch.setattr(
        NetworkSolver, "solve", lambda self, *given: seen.append(given[0]) or solve(self, *given)
    )
    return seen


@pytest.mark.parametrize("tolerance", [None, 50])
def test_a_criterion_that_counts_for_nothing_takes_no_second_solve(monkeypatch, tolerance):
    diagram = Diagram.of(
        chance("Fault", ["none", "rare"], [1 - 1e-12, 1e-12]),
        utility("Bill", [10, 50], ["Fault"]),
        utility("Life", [0.001, -3e8], ["Fault"], criterion="Effect"),
        criteria=(Criterion("Cost", minimise=True), Criterion("Effect", weight=None)),
        risk_tolerance=tolerance,
    )
    solves = _solves(monkeypatch)
    solution = engine.solve(diagram)
    assert len(solves) == 1
    assert solution.expected_utility == pytest.approx(-10)
    assert solution.criteria["Effect"] == pytest.approx(0.0007 - 1e-15, rel=1e-13, abs=0)


def _drug():
    return Diagram.of(
        decision("Treat", ["no", "yes"]),
        quantity("Dose", "lognormal(1, 0.4)"),
        utility("Bill", parents=["Treat", "Dose"], formula='1000 * Dose * (1 + (Treat = "no"))'),
        utility("Life", parents=["Dose"], formula="Dose", criterion="Effect"),
        criteria=(Criterion("Cost", "£", minimise=True), Criterion("Effect", weight=None)),
    )


def test_a_continuous_model_gives_its_criteria_as_estimates():
    texts = criterion_texts(_drug(), engine.solve(_drug()))
    assert texts == [("Cost", "about £2,940"), ("Effect", "about 2.94")]


def test_stop_shortens_the_valuing_of_an_unpriced_criterion(monkeypatch):
    monitor, limits, refine = engine.Monitor(), [], pipeline.refine

    def stopping(solve, diagram, options, clock, *rest):
        limits.append(clock.time_limit)
        if len(limits) == 2:
            monitor.stop()
            assert clock.stopped
            raise engine.Cancelled
        return refine(solve, diagram, options, clock, *rest)

    monkeypatch.setattr(pipeline, "refine", stopping)
    solution = engine.solve(_drug(), monitor=monitor)
    assert limits == [10, 10, 0.1]
    assert solution.criteria["Effect"] == pytest.approx(2.945, rel=0.01)
