from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, Input, Parameter, chance, decision, edits, quantity, utility
from engine.analysis.default_inputs import default_inputs
from engine.analysis.margin_tornado import NoRival, margin_tornado
from engine.analysis.two_way import has_map, telling_pair, two_way
from engine.model.time import Time
from engine.narration import map_views, margin_views, sensitivity_charts
from meugui.theme import LIGHT
from tests.support import examples, oracle

AMPLE = {"time_limit": 600}


def with_formulas(*formulas, **parameters):
    """One decision, whose options are worth these."""
    options = [*"abcdefghijkl"[: len(formulas)]]
    return engine.recalculate(
        Diagram.of(
            decision("D", options),
            utility("U", list(formulas), ["D"]),
            parameters=tuple(Parameter(name, *numbers) for name, numbers in parameters.items()),
        )
    )


@pytest.fixture
def coarse_maps():
    """Here they are as fine as in the program."""


def mapped(diagram, **options):
    x, y = (Input.parameter(diagram, name) for name in "xy")
    return two_way(diagram, engine.solve(diagram), x, y, **AMPLE | options)


@pytest.mark.parametrize("seed", range(8))
def test_a_map_agrees_with_direct_solves(seed):
    diagram = oracle.random_diagram(seed) if seed else examples.oil_wildcatter()
    solution = engine.solve(diagram)
    bars = engine.tornado(diagram, solution, **AMPLE)
    if not (has_map(diagram, solution) and (pair := telling_pair(diagram, bars))):
        pytest.skip("It has nothing to map.")
    x, y = pair
    found = two_way(diagram, solution, x, y, **AMPLE)
    assert found.finished and sum(each.share for each in found.regions) == pytest.approx(1)
    for at in np.random.default_rng(seed).uniform((x.low, y.low), (x.high, y.high), (25, 2)):
        variant = y.set_to(x.set_to(diagram, at[0]), at[1])
        kept = engine.evaluate(variant, found.at(*at).solution.policies)
        assert kept.value == pytest.approx(engine.solve(variant).value, rel=1e-6, abs=1e-9)


def test_straight_boundaries_are_exact_and_a_curved_island_is_close():
    straight = mapped(with_formulas("x", "2 * y", "0.3", x=(0.5, 0, 1), y=(0.1, 0, 1)))
    shares = {each.name[-1]: each.share for each in straight.regions}
    assert shares == pytest.approx({"a": 0.2275, "b": 0.7275, "c": 0.045}, abs=1e-6)
    island = mapped(with_formulas("x^2 + y^2", "0.25", x=(0.9, -1, 1), y=(0.9, -1, 1)))
    assert island.regions[1].share == pytest.approx(np.pi / 16, rel=0.01)
    assert len(island.regions[0].outlines) == 2 and island.at(0, 0) is island.regions[1]


def test_the_base_case_lies_in_its_own_region_however_small():
    spot = "0.002 - (x - 0.56)^2 - (y - 0.56)^2"
    found = mapped(with_formulas(spot, "0", x=(0.56, 0, 1), y=(0.56, 0, 1)))
    assert found.at(0.56, 0.56).name.endswith("a")


def test_a_region_has_the_colour_of_the_option_that_it_starts_with():
    diagram = with_formulas("x", "y", "0.5", x=(0.1, 0, 1), y=(0.1, 0, 1))
    found = mapped(diagram)
    (choice,) = diagram.decisions
    options = [int(each.solution.policies[choice].choices) for each in found.regions]
    assert options[0] == 2
    areas = map_views.chart(diagram, found, LIGHT).areas
    assert [each.colour for each in areas] == [LIGHT.series[option] for option in options]


def test_a_map_is_streamed_and_stop_keeps_the_last():
    monitor, drafts = engine.Monitor(), []
    diagram = with_formulas("x", "y", x=(0.5, 0, 1), y=(0.4, 0, 1))
    found = mapped(diagram, monitor=monitor, on_map=lambda m: (drafts.append(m), monitor.stop()))
    assert drafts == [found] and not found.finished and "rough" in found.reason


def test_a_map_is_blank_where_the_model_fails():
    found = mapped(with_formulas("sqrt(x)", "y", x=(0.5, -1, 1), y=(0.4, 0, 1)))
    assert found.at(-0.5, 0.5) is None and found.at(0.9, 0.1) and "blank" in found.reason


def test_two_cells_of_a_column_are_refused():
    oil = examples.oil_wildcatter()
    cells = (Input.cell(oil, "Oil", state) for state in ("dry", "wet"))
    with pytest.raises(engine.ModelError, match="cannot be set apart"):
        two_way(oil, engine.solve(oil), *cells)


def test_an_option_that_a_condition_takes_away_loses_its_region():
    diagram = with_formulas("1 + y", "0", x=(0.2, 0, 1), y=(0.4, 0, 1))
    found = mapped(edits.update(diagram, "D", available={"a": "x < 0.7"}))
    assert [each.share for each in found.regions] == pytest.approx([0.7, 0.3], abs=1 / 32)


def test_a_repeating_model_is_mapped_over_its_horizon():
    diagram = engine.recalculate(
        Diagram.of(
            decision("Buy", ["yes", "no"]),
            utility("Price", ["-x", 0], ["Buy"]),
            utility("Rent", [1, 0], ["Buy"], repeats=True),
            parameters=(Parameter("x", 4.2, 2, 8),),
            time=Time(5),
        )
    )
    x, y = Input.parameter(diagram, "x"), Input.horizon(diagram, 2, 8)
    found = two_way(diagram, engine.solve(diagram), x, y, **AMPLE)
    assert found.at(3.5, 4) is found.at(6.5, 7) is not found.at(4.5, 4) is found.at(7.5, 7)


def test_a_model_with_a_threshold_is_mapped_by_its_first_option():
    diagram = Diagram.of(
        decision("Enter", ["yes", "no"]),
        quantity("Worth", "normal(0, 1)"),
        decision("Sell", ["yes", "no"], ["Enter", "Worth"]),
        utility("Gain", parents=["Enter", "Sell", "Worth"],
                formula='if(Enter = "yes", if(Sell = "yes", y * Worth, 0) - x, 0)'),
        parameters=(Parameter("x", 0.3, 0, 1), Parameter("y", 1, 1, 2)),
    )  # fmt: skip
    found = mapped(diagram)
    assert found.decision == "Enter" and not found.exact
    assert found.regions[0].share == pytest.approx(1.5 / np.sqrt(2 * np.pi), abs=0.01)
    assert "recommended option of Enter is best over about 60%" in map_views.verdict(diagram, found)


def test_the_margin_is_over_the_best_of_the_others():
    diagram = with_formulas("5", "4", "x", "-1e23", x=(1, 0, 7))
    found = margin_tornado(diagram, engine.solve(diagram), **AMPLE)
    (bar,) = found.bars
    assert (found.option, found.base.rival, found.base.margin) == ("a", "b", 1)
    assert (bar.low.margin, bar.high.margin, bar.high.rival) == (1, -2, "c")
    assert bar.high.changed and not bar.low.changed
    assert sensitivity_charts.margin_tornado(diagram, found, found.bars, LIGHT).x.start < -2


@pytest.mark.parametrize("seed", range(6))
def test_margins_and_option_lines_agree_with_direct_solves(seed):
    diagram = oracle.random_diagram(seed) if seed else examples.oil_wildcatter()
    solution = engine.solve(diagram)
    varied = default_inputs(diagram, solution)[0]
    sweep = engine.one_way(diagram, solution, varied, points=3, **AMPLE)
    assert sweep.options
    for option, curve in sweep.options.items():
        for setting, value in curve.points:
            held = edits.set_findings(varied.set_to(diagram, setting), {sweep.decision: option})
            assert value == pytest.approx(engine.solve(held).value)
    if not solution.policies[sweep.decision].observed:
        found = margin_tornado(diagram, solution, [varied], **AMPLE)
        values = {option: curve.points[0][1] for option, curve in sweep.options.items()}
        own = values.pop(found.option)
        assert found.bars[0].low.margin == pytest.approx(own - max(values.values()))


def test_a_decision_that_depends_on_what_is_seen_has_no_margin():
    diagram = examples.umbrella()
    with pytest.raises(NoRival):
        margin_tornado(diagram, engine.solve(diagram))


def treatment(price=50.0):
    return engine.recalculate(
        Diagram.of(
            decision("Treat", ["new", "old"]),
            utility("Spend", ["100 + extra + 20 * both", 100], ["Treat"], criterion="Cost"),
            utility("Health", ["5 + gain + both", 5], ["Treat"], criterion="Effect"),
            parameters=(
                Parameter("extra", 60, -10, 120),
                Parameter("gain", 2, -1, 3),
                Parameter("both", 0, -4, 1),
            ),
            criteria=(
                engine.Criterion("Cost", "£", minimise=True),
                engine.Criterion("Effect", "QALY", weight=price),
            ),
        )
    )


@pytest.mark.parametrize("price", [50.0, 10.0, None])
def test_an_icer_is_given_only_where_more_is_paid_for_more(price):
    diagram = treatment(price)
    inputs = [Input.parameter(diagram, each.name) for each in diagram.parameters]
    found = margin_tornado(diagram, engine.solve(diagram), inputs, **AMPLE)
    assert (found.icer.option, found.icer.price, found.base.increment.icer) == ("new", price, 30)
    ends = {bar.label: (bar.low.increment, bar.high.increment) for bar in found.bars}
    assert {name: (low.quadrant, low.icer, high.icer) for name, (low, high) in ends.items()} == {
        "extra": ("dominant", None, 60),
        "gain": ("dominated", None, 20),
        "both": ("reversed", None, pytest.approx(80 / 3)),
    }
    chart = sensitivity_charts.icer_tornado(diagram, found, found.bars, LIGHT)
    assert any("cheaper, less effective" in label.text for label in chart.labels)
    assert "At 3 ends" in margin_views.icer_verdict(found)


def test_analyze_gives_them_all():
    diagram = treatment()
    found = engine.analyze(diagram, engine.solve(diagram), **AMPLE).as_json()
    assert found["margin_tornado"]["base"]["increment"]["icer"] == 30
    assert {found["two_way"][axis]["input"] for axis in "xy"} == {"gain", "both"}
    assert list(found["one_way"]["options"]) == ["new", "old"]


def test_states_numbers_and_percentiles_are_inputs():
    diagram = Diagram.of(
        replace(chance("Sales", ["low", "high"], [0.5, 0.5]), state_values=(10, 30)),
        utility("Profit", parents=["Sales"], formula="Sales - cost"),
        parameters=(
            Parameter("cost", 5, distribution="normal(5, 2)"),
            Parameter("other", 5, high=6, distribution="uniform(0, 10)"),
        ),
    )
    bars = {bar.label: bar for bar in engine.tornado(diagram, engine.solve(diagram), **AMPLE)}
    high, cost, other = bars["Sales if high"], bars["cost"].input, bars["other"].input
    assert (high.low.value, high.high.value) == pytest.approx((12, 18))
    assert (cost.low, cost.high) == pytest.approx((2.437, 7.563), abs=0.01)
    assert (other.low, other.high) == pytest.approx((1, 6), abs=0.01)
