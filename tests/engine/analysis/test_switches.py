"""That no switch is missed in silence: a proof holds, and narrow switches are found."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Input, Kind, Parameter
from engine.analysis import slopes
from engine.expressions import Calculator, parse
from engine.narration import sensitivity_advice
from engine.narration.switches import switch_points
from tests.engine.analysis.test_sensitivity import options_worth, swept
from tests.support import oracle


@pytest.mark.parametrize(
    ("formulas", "roots"),
    [
        (("0", "if(x > 0.61231 and x < 0.61232, 1, -1)"), [0.61231, 0.61232]),
        (("0", "if(x = 0.617, 1, -1)"), [0.617, 0.617]),
        (("0", "0.0001 - abs(x - 0.37)"), [0.3699, 0.3701]),
        (("0", "min(x - 0.371, 0.372 - x)"), [0.371, 0.372]),
        (("0", "1 - ((x - 0.625) * 1e4) ^ 2"), [0.6249, 0.6251]),
        (("exp(-1)", "exp(-((x - 0.73) / 0.0001) ^ 2)"), [0.7299, 0.7301]),
        (("0.5", "floor(x + 0.32) - floor(x + 0.31)"), [0.68, 0.69]),
        (("(x + 1) ^ 2", "3.26 * (x + 1) - 1.63 ^ 2 + 1e-6"), [0.629, 0.631]),  # both only rise
    ],
)
def test_narrow_switches_are_found(formulas, roots):
    sweep = swept(*options_worth(*formulas))
    assert [switch.setting for switch in sweep.switches] == pytest.approx(roots, abs=1e-7)


@pytest.mark.parametrize(
    ("formula", "proved"),
    [
        ("3 * (x - 2) / 7", True),
        ("max(x, 0.3) - abs(x - 0.5)", True),
        ("x * x", False),
        ("if(x > 0.5, 1, 0)", False),
        ("erf(x)", False),
    ],
)
def test_only_straight_lines_prove_that_there_is_no_switch(formula, proved):
    diagram, varied = options_worth("5", formula)
    study = engine.analyze(diagram, engine.solve(diagram))
    sweep = swept(diagram, varied)
    assert sweep.exact and not sweep.switches
    assert sweep.proved == study.tornado[0].steady == proved
    assert ("stays the same" in switch_points(diagram, sweep)) == proved
    assert ("at either end" in sensitivity_advice.tornado_verdict(study.tornado)) != proved
    assert bool(sensitivity_advice.between_the_ends(study.tornado)) != proved


def with_a_parameter(seed):
    """Some cells of one or two tables of a random diagram become formulas of x."""
    diagram, rng = oracle.random_diagram(seed, max_strategies=16), np.random.default_rng(seed)
    tabled = [node for node in diagram if node.kind is not Kind.DECISION and len(node.states) != 1]
    nodes = []
    for index in rng.permutation(len(tabled))[: rng.integers(1, 3)]:
        node = tabled[index]
        texts = np.full(node.cells.shape, "", object)
        shapes = ["x", "1 - x", "abs(x - 0.4)", "x * x"]
        for cell in rng.permutation(node.cells.size)[: 1 if node.states else 2]:
            texts.flat[cell] = f"{1 if node.states else 8} * ({rng.choice(shapes)})"
        for column in texts.reshape(-1, len(node.states)) if node.states else ():
            if text := "".join(column):
                column[column == ""] = f"(1 - {text}) / {len(column) - 1}"
        nodes.append(replace(node, cell_formulas=texts))
    diagram = replace(diagram.with_nodes(*nodes), parameters=(Parameter("x", 0.5, 0.05, 0.95),))
    return engine.recalculate(diagram)


@pytest.mark.parametrize("seed", range(40))
def test_what_is_proved_holds_all_along_the_range(seed):
    diagram = with_a_parameter(seed)
    solution, varied = engine.solve(diagram), Input.parameter(diagram, "x")
    sweep = engine.one_way(diagram, solution, varied, points=2)
    (bar,) = engine.tornado(diagram, solution, [varied])
    if bar.inside:
        variant = varied.set_to(diagram, bar.inside.setting)
        assert oracle.optimum(variant) > oracle.value(variant, solution.policies)
    assert [s.end for s in sweep.stretches[:-1]] == [s.setting for s in sweep.switches]
    for setting in np.linspace(0.05, 0.95, 13):
        variant = varied.set_to(diagram, setting)
        best = pytest.approx(oracle.optimum(variant), abs=1e-8)
        stretch = next(each for each in sweep.stretches if setting <= each.end)
        assert not sweep.proved or oracle.value(variant, stretch.solution.policies) == best
        assert not bar.steady or oracle.value(variant, solution.policies) == best


def test_a_risk_tolerance_or_a_weight_under_one_proves_nothing():
    diagram = replace(options_worth("5", "x")[0], risk_tolerance=10)
    for varied in (Input.risk_tolerance(diagram), Input.weight(diagram, "U")):
        assert not swept(diagram, varied).proved


@pytest.mark.parametrize(
    "text",
    [
        "x ^ 3 - 2 * x ^ 2 + 1 / (x + 3)",
        "2 ^ x * sqrt(abs(x)) - ln(x * x + 1)",
        "max(x, -x / 2, 0.3) * min(x, 1) + log10(x + 5)",
        "npv(x / 10, 1, x, -3) + average(x, 2) + product(x, x, 2) + sum(x, 1)",
        "if(x > 0.2 or not x >= -1, x, round(x, 1)) + 1 / x + x ^ -2",
    ],
)
def test_bounds_hold_the_value_and_the_slope(text):
    expression, rng = parse(text), np.random.default_rng(0)
    low = rng.uniform(-2, 2, (300, 1))
    settings = low + rng.choice([0.01, 0.3, 2], (300, 1)) * np.linspace(0, 1, 9)
    found = slopes.bounds(expression, lambda _: slopes.moving(low, settings[:, -1:]))
    values = Calculator()(expression, [settings])
    rises = np.diff(values) / np.diff(settings)
    for numbers, (least, most) in ((values, found.value), (rises, found.slope)):
        assert (numbers >= least - 1e-7).all() and (numbers <= most + 1e-7).all()
    assert found.continuous.any()
