import pickle
from dataclasses import replace

import pytest

import engine
from engine import Diagram, ModelError, Parameter, Series, chance, parameter_edits, utility
from engine.model import fragments


def discounted():
    return engine.recalculate(
        Diagram.of(
            chance("Sales", ["low", "high"], [0.5, 0.5], state_values=("base", "3 * base")),
            utility("Gain", parents=["Sales"], formula="Sales * lookup(share, 2)", weight="factor"),
            parameters=(
                Parameter("factor", formula="1 / (1 + rate)", low="factor / 2", high=1),
                Parameter("rate", 0.25),
                Parameter("base", "$1M"),
            ),
            series=(Series("share", (3, 1), (0.9, 0.5)),),
            risk_tolerance="1e20 * base",
        )
    )


def messages(diagram):
    return " ".join(problem.message for problem in engine.problems(diagram))


def test_every_number_follows_the_parameters():
    diagram = discounted()
    assert diagram.parameter("factor").numbers == (0.8, 0.4, 1)
    assert engine.solve(diagram).value == pytest.approx(800_000)
    changed = engine.set_parameters(diagram, {"rate": 1, "base": 10})
    assert (changed["Gain"].weight, changed.risk_tolerance) == (0.5, 1e21)
    assert engine.solve(changed).value == pytest.approx(5)
    assert pickle.loads(pickle.dumps(diagram)) == diagram


def test_a_number_takes_the_place_of_a_formula():
    diagram = discounted()
    fixed = engine.set_parameters(engine.set_parameters(diagram, {"factor": 0.8}), {"rate": 9})
    assert (fixed["Gain"].weight, fixed.parameter("factor").formula) == (0.8, "")
    assert replace(diagram, risk_tolerance=1e26) != diagram
    assert engine.edits.update(diagram, "Gain", weight=0.8) != diagram


@pytest.mark.parametrize("name", ["factor", "rate", "base"])
def test_renaming_or_removing_a_parameter_changes_no_number(name):
    renamed = parameter_edits.update_parameter(discounted(), name, name="new name")
    for diagram in (renamed, parameter_edits.remove_parameter(discounted(), name)):
        assert engine.same_problem(diagram, discounted())
        assert name not in parameter_edits.users(diagram)


def test_a_removed_formula_lives_on_in_those_that_used_it():
    diagram = parameter_edits.remove_parameter(discounted(), "factor")
    assert engine.set_parameters(diagram, {"rate": 1})["Gain"].weight == 0.5


def test_a_circular_reference_names_its_circle():
    with pytest.raises(ModelError, match="circular reference: rate → factor → rate"):
        parameter_edits.update_parameter(discounted(), "rate", formula="factor / 2")
    circle = [Parameter(a, formula=f"{b} + 1") for a, b in ("ab", "bc", "ca")]
    diagram = Diagram(parameters=(*circle, Parameter("apart", formula="2 * 3")))
    assert "a → b → c → a" in messages(diagram) and diagram.parameter("apart").value == 6


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"rate": -1}, "parameter “factor” fails. It divides by zero"),
        ({"base": 0}, "tolerance is 0"),
    ],
)
def test_a_number_that_fails_blocks_solving(values, reason):
    with pytest.raises(engine.Unsolvable, match=reason):
        engine.solve(engine.set_parameters(discounted(), values))


def test_a_weight_cannot_use_a_node():
    diagram = engine.edits.update(discounted(), "Gain", weight="Sales")
    assert "not the node “Sales”" in messages(diagram)


def test_a_series_is_renamed_with_its_formulas_and_kept_while_used():
    diagram = parameter_edits.set_series(discounted(), Series("part", [0, 5], [1, 1]), "share")
    assert engine.solve(diagram).value == pytest.approx(1_600_000)
    with pytest.raises(ModelError, match="still used by “Gain”"):
        parameter_edits.remove_series(diagram, "part")
    with pytest.raises(ModelError, match="already a parameter"):
        parameter_edits.set_series(diagram, Series("rate", [0], [1]))
    with pytest.raises(ModelError, match="the key 1 twice"):
        Series("twice", [1, 1], [2, 3])


def test_a_scenario_keeps_what_its_formulas_need():
    values = {"base": "lookup(extra, 0) * rate", "rate": "1 + 1"}
    diagram = parameter_edits.set_series(discounted(), Series("extra", [0], [5]))
    diagram = engine.scenario_edits.add_scenario(diagram, "Boom", values)
    with pytest.raises(ModelError, match="still used by “Boom”"):
        parameter_edits.remove_series(diagram, "extra")
    diagram = parameter_edits.remove_parameter(diagram, "rate")
    assert engine.scenario_edits.in_scenario(diagram, "Boom").parameter("base").value == 10


def test_pasted_nodes_bring_all_that_their_numbers_need():
    other = Diagram(parameters=(Parameter("rate", 7),), series=(Series("share", [0], [0]),))
    pasted = fragments.paste(other, fragments.copy(discounted(), ["Sales", "Gain"]))
    assert engine.solve(pasted).value == pytest.approx(800_000)
    assert pasted.parameter("factor").formula == "1 / (1 + rate_2)"


def test_text_in_a_table_is_a_formula():
    coin = chance("Coin", ["a", "b", "c"], ["p", 0.5, "0.5 - p"])
    diagram = Diagram.of(coin, utility("U", "10 * p"), parameters=(Parameter("p", 0.2),))
    solution = engine.solve(diagram)
    assert (solution.value, *solution.marginals["Coin"]) == pytest.approx((2, 0.2, 0.5, 0.3))
