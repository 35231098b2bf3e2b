import math
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, Input, Kind, Parameter, decision, utility
from engine.analysis.default_inputs import default_inputs
from engine.model.formulas import recalculate
from engine.solvers import solver
from tests.support import examples, oracle


def swept(diagram, varied, **options):
    return engine.one_way(diagram, engine.solve(diagram), varied, **options)


def options_worth(*formulas, value=0.0, low=0.0, high=1.0):
    """One decision, whose options pay these formulas of x."""
    names = [f"o{i}" for i in range(len(formulas))]
    payoff = utility("U", np.zeros(len(names)), "D", cell_formulas=np.array(formulas, object))
    parameters = (Parameter("x", value, low, high),)
    diagram = recalculate(Diagram.of(decision("D", names), payoff, parameters=parameters))
    return diagram, Input.parameter(diagram, "x")


def test_the_test_breaks_even_at_twelve_and_a_half():
    oil = examples.oil_wildcatter()
    sweep = swept(oil, Input.cell(oil, "Cost", "yes", low=-19, high=-3))
    (switch,) = sweep.switches
    assert (switch.setting, switch.value) == pytest.approx((-12.5, 20), abs=1e-9)
    assert switch.changed[0] == "Test" and sweep.proved
    assert [s.solution.policies["Test"].actions for s in sweep.stretches] == [["no"], ["yes"]]


def test_a_tornado_marks_where_the_strategy_changes():
    oil = examples.oil_wildcatter()
    inputs = [
        Input.cell(oil, "Cost", "yes", low=-20, high=-5),
        Input.cell(oil, "Payoff", "yes", "soaking", low=150, high=250),
    ]
    soaking, cost = engine.tornado(oil, engine.solve(oil), inputs)
    assert (soaking.label, soaking.setting) == ("Payoff (Drill = yes, soaking)", 200)
    assert (soaking.low.value, soaking.high.value) == pytest.approx((13.5, 31.5))
    assert (soaking.low.changed, soaking.high.changed) == ((), ())
    assert (cost.low.value, cost.high.value) == pytest.approx((20, 27.5))
    assert "Test" in cost.low.changed and not cost.high.changed


def test_a_tie_is_not_a_change():
    diagram, varied = options_worth("1", "2 - x", low=0, high=1)
    (bar,) = engine.tornado(diagram, engine.solve(diagram), [varied])
    assert not bar.high.changed
    assert not swept(diagram, varied).switches


def test_a_tornado_compiles_once(monkeypatch):
    oil, plans, whole_tree = examples.oil_wildcatter(), [], solver.whole_tree
    solution = engine.solve(oil)
    monkeypatch.setattr(solver, "whole_tree", lambda *given: plans.append(1) or whole_tree(*given))
    inputs = [Input.cell(oil, "Cost", "yes", low=-11, high=-9 + step) for step in range(20)]
    engine.tornado(oil, solution, inputs)
    assert len(plans) == 1


@pytest.mark.parametrize(
    ("formulas", "roots"),
    [
        (("0.5", "x * x"), [math.sqrt(0.5)]),
        (("0.5", "x"), [0.5]),  # on a point of the grid
        (("0.512 - x", "0.001", "x - 0.512"), [0.511, 0.513]),  # between two points
        (("0.04", "(x - 0.53) ** 2"), [0.33, 0.73]),  # and back again
        (("0.5", "if(x > 0.3333, 1, 0)"), [0.3333]),
        (("0", "max(0, x - 0.33)"), [0.33]),  # at the end of a tie
        (("0", "x"), []),  # tied at the very start
    ],
)
def test_switch_points_are_exact(formulas, roots):
    sweep = swept(*options_worth(*formulas))
    assert [switch.setting for switch in sweep.switches] == pytest.approx(
        roots, abs=2e-7 if "max" in formulas[1] else 1e-10
    )
    assert len(sweep.stretches) == len(roots) + 1


@pytest.mark.parametrize("seed", range(40))
def test_sensitivity_matches_enumeration(seed):
    diagram = oracle.random_diagram(seed, max_strategies=32)
    solution = engine.solve(diagram)
    inputs = default_inputs(diagram, solution, most_cells=2)
    for bar in engine.tornado(diagram, solution, inputs):
        for end in (bar.low, bar.high):
            variant = bar.input.set_to(diagram, end.setting)
            best = oracle.optimum(variant)
            assert end.value == pytest.approx(best)
            assert bool(end.changed) == (best > oracle.value(variant, solution.policies) + 1e-9)
    for varied in (each for each in inputs if each.kind == "cell"):
        low, high = (0.01, 0.99) if varied.is_probability(diagram) else (0.01, 30)
        sweep = engine.one_way(diagram, solution, replace(varied, low=low, high=high), points=3)
        for stretch in sweep.stretches:
            for setting in np.linspace(stretch.start, stretch.end, 3):
                variant = varied.set_to(diagram, setting)
                kept = oracle.value(variant, stretch.solution.policies)
                assert kept == pytest.approx(oracle.optimum(variant), abs=1e-8)


def test_the_rest_of_a_column_is_rescaled_in_proportion():
    oil = examples.oil_wildcatter()
    assert Input.cell(oil, "Oil", "dry").set_to(oil, 0.8)["Oil"].table == pytest.approx(
        [0.8, 0.12, 0.08]
    )
    certain = engine.edits.update(oil, "Oil", table=[1, 0, 0])
    varied = Input.cell(certain, "Oil", "dry").set_to(certain, 0.8)
    assert varied["Oil"].table == pytest.approx([0.8, 0.1, 0.1])


def test_an_end_that_breaks_the_model_says_why():
    diagram, varied = options_worth("1", "1 / x", value=1)
    (bar,) = engine.tornado(diagram, engine.solve(diagram), [varied])
    assert bar.low.value is None and "U" in bar.low.reason
    sweep = swept(diagram, varied)
    assert sweep.reason.startswith("At 0:") and sweep.best[0][0] > 0


def test_bad_inputs_are_refused():
    oil = examples.oil_wildcatter()
    for make, message in (
        (lambda: Input.cell(oil, "Oil", "dry", high=2), "between 0 and 1"),
        (lambda: Input.cell(oil, "Payoff", "yes"), "Drill, Oil"),
        (lambda: Input.cell(oil, "Cost", "yes", low=2, high=1), "lower one first"),
        (lambda: Input.parameter(oil, "price"), "no parameter"),
        (lambda: Input.risk_tolerance(oil), "no risk tolerance"),
    ):
        with pytest.raises(engine.ModelError, match=message):
            make()


def test_default_inputs_are_cells_only_without_parameters():
    diagram, varied = options_worth("1", "x")
    assert default_inputs(diagram, engine.solve(diagram)) == [varied]
    oil = examples.oil_wildcatter()
    kinds = {oil[each.name].kind for each in default_inputs(oil, engine.solve(oil))}
    assert kinds == {Kind.CHANCE, Kind.UTILITY}


def test_of_very_many_switches_the_nearest_are_located():
    tangents = [f"{2 * i / 40} * x - {(i / 40) ** 2}" for i in range(41)]
    sweep = swept(*options_worth(*tangents, value=0.6))
    settings = np.array([switch.setting for switch in sweep.switches])
    assert settings == pytest.approx(np.arange(0.4625, 0.75, 0.025))
    assert sweep.unlocated.settings == pytest.approx((0.45, 0.4))
    assert (sweep.best[0][0], sweep.best[-1][0]) == (0, 1)


def with_oil_formulas(*texts, table=(0.5, 0.3, 0.2), value=0.5):
    oil = examples.oil_wildcatter()
    node = replace(oil["Oil"], table=table, cell_formulas=np.array(texts, object))
    return recalculate(replace(oil.with_nodes(node), parameters=(Parameter("p", value),)))


def test_a_parameter_in_a_probability_cell_acts_like_the_cell():
    oil, diagram = examples.oil_wildcatter(), with_oil_formulas("p", "", "")
    varied = Input.parameter(diagram, "p", 0.2, 0.9)
    cell = Input.cell(oil, "Oil", "dry", low=0.2, high=0.9)
    assert varied.is_probability(diagram)
    (bar,) = engine.tornado(diagram, engine.solve(diagram), [varied])
    (expected,) = engine.tornado(oil, engine.solve(oil), [cell])
    assert [bar.low.value, bar.high.value] == pytest.approx(
        [expected.low.value, expected.high.value]
    )
    assert np.array(swept(diagram, varied).best) == pytest.approx(np.array(swept(oil, cell).best))


def test_only_plain_cells_are_rescaled_and_only_if_need_be():
    balanced = with_oil_formulas("p", "0.8 - p", "")
    varied = Input.parameter(balanced, "p")
    assert not varied.is_probability(balanced)
    assert varied.set_to(balanced, 0.6)["Oil"].cells == pytest.approx([0.6, 0.2, 0.2])
    mixed = with_oil_formulas("p", "p / 2", "", table=(0.5, 0.25, 0.25))
    assert varied.set_to(mixed, 0.6)["Oil"].cells == pytest.approx([0.6, 0.3, 0.1])
    certain = with_oil_formulas("p", "", "", table=(1, 0, 0), value=1)
    assert varied.set_to(certain, 0.6)["Oil"].cells == pytest.approx([0.6, 0.2, 0.2])
    assert Input.parameter(certain, "p").high == 1
