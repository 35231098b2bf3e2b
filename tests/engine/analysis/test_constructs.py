"""The analyses of models with calculations, noisy nodes, likelihoods and calculated numbers."""

import json

import numpy as np
import pytest

import engine
from engine import Diagram, Input, Parameter, decision, utility
from engine.analysis import summary
from engine.analysis.policy_table import policy_records
from tests.support.authored import Model
from tests.support.effort import PATIENCE


@pytest.mark.parametrize("seed", range(30))
def test_a_study_matches_the_worlds_of_the_model_as_written(seed):
    model = Model(seed)
    diagram = model.diagram
    solution = engine.solve(diagram)
    inputs = [] if seed % 3 else None  # the sensitivity is most of the work
    study = engine.analyze(diagram, solution, inputs, time_limit=PATIENCE)
    assert not study.omissions and json.dumps(study.as_json()) and study.findings
    assert summary.describe(diagram, solution)
    assert len(list(policy_records(diagram, solution, diagram.decisions))) >= len(diagram.decisions)
    cases = [case for case in model.following(solution.policies) if case[1]]
    totals, weights = (np.array([case[part] for case in cases]) for part in (2, 1))
    profile = study.risk.profile
    assert profile.worst == pytest.approx(totals.min(), abs=1e-9)
    assert profile.mean == pytest.approx(np.average(totals, weights=weights), abs=1e-9)
    for branch in study.branches:
        if all(diagram[name].states for name, _ in branch.path):
            here = [case for case in cases if all(case[0][n] == s for n, s in branch.path)]
            assert branch.value == pytest.approx(model.objective(here), abs=1e-9)
    for name in diagram.decisions:
        here = [case for case in cases if case[0][name] == cases[0][0][name]]
        option = diagram[name].states[cases[0][0][name]]
        supposed = engine.suppose(diagram, solution, {name: option})
        assert supposed.value == pytest.approx(model.objective(here), abs=1e-9)
    for pair in study.information.pairs:
        if pair.worth.reason and pair.worth.value == 0:
            informed = engine.solve(engine.edits.add_arc(diagram, pair.node, pair.decision))
            assert informed.value == pytest.approx(solution.value, abs=1e-9)


def paying(formula, *nodes, **details):
    payoff = utility("U", [0, 0], "D", cell_formulas=["1", formula], **details)
    parameters = Parameter("x", 0, 0, 1), Parameter("y", formula="abs(x - 0.617)")
    diagram = Diagram.of(decision("D", ["a", "b"]), payoff, *nodes, parameters=parameters)
    diagram = engine.recalculate(diagram)
    return engine.one_way(diagram, engine.solve(diagram), Input.parameter(diagram, "x"))


def test_a_parameter_is_followed_through_the_parameters_calculated_from_it():
    sweep = paying("1.001 - y")
    assert sweep.proved
    assert [switch.setting for switch in sweep.switches] == pytest.approx([0.616, 0.618])


def test_a_weight_or_a_calculation_that_moves_leaves_nothing_proved():
    assert paying("x / 2").proved
    assert not paying("x / 2", weight="1 + x").proved
    assert not paying("x / 2", engine.quantity("Q", "2 * U", "U")).proved


def test_default_inputs_reach_through_calculations():
    diagram = Diagram.of(
        engine.chance("X", ["1", "2"], [0.3, 0.7]),
        engine.quantity("Q", "X * X", "X"),
        utility("U", None, "Q", formula="Q"),
    )
    swung, bar = engine.tornado(diagram, engine.solve(diagram))
    assert (swung.label, swung.low.value, swung.high.value) == ("X", 1, 4)
    assert (bar.low.value, bar.high.value) == pytest.approx((3.28, 2.92))


@pytest.mark.parametrize("seed", range(40))
def test_a_calculation_is_worth_what_its_arc_adds(seed):
    model = Model(seed)
    diagram, solution = model.diagram, engine.solve(model.diagram)
    found = engine.information(diagram, solution)
    chances = len(diagram.of_kind(engine.Kind.CHANCE))
    assert len(found.pairs) + len(found.excluded) == chances * len(diagram.decisions)
    for pair in found.pairs:
        if diagram[pair.node].is_quantity:
            model.diagram = engine.edits.add_arc(diagram, pair.node, pair.decision)
            if (best := model.optimum(64)) is not None:
                assert pair.worth.value == pytest.approx(best - solution.value, abs=1e-8)


def test_knowing_a_sum_is_worth_more_than_knowing_a_term():
    coins = [engine.chance(name, ["0", "1"], [0.5, 0.5]) for name in "XY"]
    diagram = Diagram.of(
        *coins,
        engine.quantity("Heads", "X + Y", ["X", "Y"]),
        decision("Bet", ["1", "0"]),
        utility("Win", parents=["Heads", "Bet"], formula="Bet * if(Heads = 1, 10, -10)"),
    )
    study = engine.analyze(diagram, engine.solve(diagram))
    assert [study.information[name, "Bet"].value for name in ("Heads", "X")] == [5, 0]
    assert not study.omissions


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("A + w * B", {"A": 20, "B": -12}),
        ("(A - B) / 2", {"A": 10, "B": 2}),
        ("sum(Both, B)", {"A": 20, "B": -8}),
        ("A * B", {"Total": -40}),
        ("A + B + 1", {"Total": 18}),
        ("max(A, B)", {"Total": 20}),
        ("A / B", {"Total": -10}),
    ],
)
def test_the_shares_of_a_weighted_sum_are_its_terms(formula, expected):
    parents = ["Both", "B"] if "Both" in formula else ["A", "B"]
    both = [engine.quantity("Both", "A + B", ["A", "B"])] if "Both" in formula else []
    diagram = Diagram.of(
        utility("A", 5, weight=2),
        utility("B", -2),
        *both,
        utility("Total", parents=parents, formula=formula, weight=2),
        parameters=(Parameter("w", 3),),
    )
    shares = engine.utility_shares(diagram, engine.solve(diagram))
    assert {name: value for name, (value, _) in shares.items()} == pytest.approx(expected)


def test_a_parameter_of_a_plain_table_is_proved_steady_beside_calculations():
    diagram = Diagram.of(
        decision("D", ["1", "0"]),
        engine.quantity("Q", "10 * D", "D"),
        utility("Gain", parents="Q", formula="Q"),
        utility("Cost", parents="D", formula="-price * D"),
        parameters=(Parameter("price", 3),),
    )
    assert engine.tornado(diagram, engine.solve(diagram))[0].steady
