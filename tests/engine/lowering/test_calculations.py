import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import Diagram, Parameter, chance, decision, quantity, utility
from engine.expressions import FormulaError
from engine.lowering import lower
from engine.lowering.preview import terms_of
from engine.model import cell_edits
from tests.support import examples

YES_NO = ["yes", "no"]


def coins(count):
    return [chance(f"X{index}", ["0", "1"], [0.5, 0.5]) for index in range(count)]


def messages(diagram):
    return [problem.message for problem in engine.problems(diagram)]


def test_a_plain_diagram_passes_through_untouched():
    diagram = examples.oil_wildcatter()
    assert lower(diagram).plain is diagram


def test_a_sum_of_many_inputs_stays_apart():
    inputs = coins(100)
    diagram = Diagram.of(
        *inputs,
        decision("Go", YES_NO),
        quantity("Total", " + ".join(node.name for node in inputs)),
        utility("Gain", parents=["Go", "Total"], formula='if(Go = "yes", 2 * (Total - 40), 0)'),
    )
    assert max(node.table.size for node in lower(diagram).plain if node.table is not None) <= 4
    solution = engine.solve(diagram)
    assert solution.utilities == {"Gain": pytest.approx(20)}
    assert engine.quantity_means(diagram, solution) == ({"Total": pytest.approx(50)}, True)


def test_a_bend_in_a_sum_of_many_inputs_is_exact():
    inputs = coins(60)
    diagram = Diagram.of(
        *inputs,
        quantity("Claims", f"sum({', '.join(node.name for node in inputs)})"),
        utility("Excess", parents=["Claims"], formula="max(Claims - 33, 0)"),
    )
    expected = sum(math.comb(60, count) * (count - 33) for count in range(34, 61)) / 2**60
    solution = engine.solve(diagram)
    assert (solution.value, solution.standard_error) == (pytest.approx(expected, rel=1e-12), 0)
    assert set(solution.marginals) == {node.name for node in inputs}


def test_a_guard_holds_in_a_model_that_is_large_enough_to_be_taken_apart():
    inputs = coins(17)
    first, rest = (" + ".join(node.name for node in part) for part in (inputs[:12], inputs[12:]))
    formula = f'if(X0 = "1", abs({rest}) / abs({first}), 0)'
    diagram = Diagram.of(*inputs, quantity("R", formula), utility("U", None, ["R"], formula="R"))
    expected = 0.5 * 2.5 * sum(math.comb(11, k) / (k + 1) for k in range(12)) / 2**11
    assert engine.solve(diagram).value == pytest.approx(expected)


def test_too_wide_a_calculation_is_a_problem_that_names_it():
    rng = np.random.default_rng(0)
    inputs = [chance(f"X{i}", map(str, rng.random(100)), [0.01] * 100) for i in range(5)]
    diagram = Diagram.of(*inputs, quantity("Wide", "X0 * X1 * X2 * X3 * X4"))
    (problem,) = engine.problems(diagram)
    assert problem.node == "Wide" and "too large" in problem.message


def seeing_a_sum(**details):
    return Diagram.of(
        chance("A", ["0.1", "0.3"], [0.5, 0.5]),
        chance("B", ["0", "0.2"], [0.5, 0.5]),
        quantity("Sum", "scale * (A + B)", **details),
        decision("Guess", ["0.1", "0.3"], ["Sum"]),
        utility("Right", parents=["Guess", "A"], formula="Guess = A"),
        parameters=(Parameter("scale", 1),),
    )


def test_a_decision_sees_a_value_and_not_its_rounding_error():
    solution = engine.solve(seeing_a_sum())
    assert solution.value == pytest.approx(0.75)
    assert solution.policies["Guess"].levels["Sum"] == pytest.approx([0.1, 0.3, 0.5])


def test_a_policy_over_a_calculation_carries_over_to_other_values():
    policies = engine.solve(seeing_a_sum()).policies
    merged = engine.set_parameters(seeing_a_sum(), {"scale": 0})
    assert engine.evaluate(merged, policies).value == pytest.approx(0.5)
    moved = engine.set_parameters(seeing_a_sum(), {"scale": 1.1})
    assert engine.evaluate(moved, policies).value == pytest.approx(0.75)
    assert engine.solve(moved, start=policies, method="spu").value == pytest.approx(0.75)


def test_a_calculation_can_be_observed():
    assert engine.solve(seeing_a_sum(finding="0.5")).marginals["A"].tolist() == [0, 1]
    assert "cannot be 0.4: it is 0.1, 0.3 or 0.5" in messages(seeing_a_sum(finding="0.4"))[0]


def test_the_order_of_decisions_outlives_an_arc_that_no_formula_uses():
    diagram = Diagram.of(
        decision("Late", YES_NO, ["Nothing"]),
        decision("Early", YES_NO),
        quantity("Nothing", "0", ["Early"]),
        utility("U", [1, 0, 0, 2], ["Early", "Late"]),
        decision_order=("Late", "Early"),
    )
    assert lower(diagram).plain.decisions == diagram.decisions == ("Early", "Late")


def test_a_utility_counts_once_whether_it_feeds_another_or_is_only_looked_at():
    base = (utility("A", 3), utility("B", 4, weight=2), quantity("Both", "A * B"))
    assert engine.solve(Diagram.of(*base)).value == 11
    top = utility("Top", parents=["Both"], formula="Both")
    assert engine.solve(Diagram.of(*base, top)).utilities == {"Top": 24}
    assert engine.solve(Diagram.of(*base, top, utility("C", 2), combination="product")).value == (
        pytest.approx(48)
    )


def test_cells_may_use_a_calculation_beside_plain_numbers():
    diagram = Diagram.of(
        chance("Size", ["10", "30"], [0.5, 0.5]),
        quantity("Worth", "2 * Size"),
        decision("Buy", YES_NO),
        utility("Gain", [0, 38], ["Buy", "Worth"], cell_formulas=["iferror(Worth, 99)", ""]),
    )
    assert messages(diagram) == [] and engine.solve(diagram).value == 40


@pytest.mark.parametrize(
    ("states", "values", "expected"),
    [
        (["ballet", "boxing"], None, 0.38),
        (["boxing", "ballet"], None, 0.62),
        (["boxing", "ballet"], (1, 2), 0.38),
    ],
)
def test_nodes_with_the_same_states_can_be_compared(states, values, expected):
    diagram = Diagram.of(
        chance("Ann", ["ballet", "boxing"], [0.8, 0.2], state_values=values),
        chance("Bob", states, [0.7, 0.3], state_values=values),
        utility("Apart", parents=["Ann", "Bob"], formula="Ann <> Bob"),
    )
    assert engine.solve(diagram).value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("formula", "reason", "place"),
    [
        ("", "has no formula", None),
        ("1 / Size", "when Size is 0. It divides by zero", None),
        ("Colour", "“red” of “Colour” carries no number", None),
        ("Size * prize", "Did you mean price?", "prize"),
        ("Size +\n Q", "circular reference: Q → Q", "Q"),
        ("2 * Other", "not a parent", "Other"),
        ("life", "is a series", "life"),
        ("lookup(price, 1)", "not a series", "price"),
        ("lookup(life, Size)", "beyond the ends of the series “life”", None),
    ],
)
def test_a_failing_calculation_is_the_only_problem_reported(formula, reason, place):
    diagram = Diagram.of(
        chance("Size", ["0", "5"], [0.5, 0.5]),
        chance("Colour", ["red"], [1]),
        chance("Other", ["1"], [1]),
        quantity("Q", formula, ["Size", "Colour"]),
        utility("U", parents=["Q"], formula="Q"),
        parameters=(Parameter("price", 1),),
        series=(engine.Series("life", (0, 1), (2, 3)),),
    )
    (problem,) = engine.problems(diagram)
    assert problem.node == "Q" and reason in problem.message
    assert (problem.span and formula[slice(*problem.span)]) == place
    with pytest.raises(engine.Unsolvable, match="“Q”"):
        engine.solve(diagram)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["Q", "1 - Q"], "when Size is 5. It gives 1.25"),
        (["Q / 2", "0.5"], "when Size is 1 sum to"),
    ],
)
def test_probabilities_from_a_calculation_are_checked(cells, reason):
    diagram = Diagram.of(
        chance("Size", ["1", "5"], [0.5, 0.5]),
        quantity("Q", "Size / 4"),
        chance("Hit", YES_NO, parents=["Q"], cell_formulas=cells),
    )
    (problem,) = engine.problems(diagram)
    assert problem.node == "Hit" and reason in problem.message


def test_typing_a_name_draws_its_arc_and_a_circle_is_named():
    diagram = Diagram.of(*coins(2), *(quantity(name, "") for name in "ABC"))
    for name, formula in (("A", "X0 + X1"), ("A", "X1"), ("B", "2 * A"), ("C", "B")):
        diagram = cell_edits.set_formula(diagram, name, formula)
    assert [diagram[name].parents for name in "ABC"] == [("X1",), ("A",), ("B",)]
    with pytest.raises(FormulaError, match="circular reference: A → C → B → A") as refusal:
        cell_edits.set_formula(diagram, "A", "X1 + C")
    assert refusal.value.span == (5, 6)
    assert engine.edits.rename(diagram, "A", "net gain")["B"].formula == "2 * [net gain]"


def test_only_a_change_to_the_lowered_diagram_outdates_an_answer():
    diagram = seeing_a_sum()
    update, same = engine.edits.update, engine.same_problem
    assert same(diagram, update(diagram, "Sum", note="Why", position=(1, 2)))
    assert same(diagram, engine.parameter_edits.add_parameter(diagram, Parameter("unused", 3)))
    assert same(diagram, update(diagram, "Sum", formula="(A + B) * scale"))
    for changed in (
        engine.set_parameters(diagram, {"scale": 2}),
        engine.edits.set_likelihoods(diagram, {"A": [1, 2]}),
        engine.edits.set_findings(diagram, {"Guess": "0.1"}),
        engine.state_edits.rename_state(diagram, "Guess", "0.1", "low"),
        update(diagram, "Right", weight="2 * scale"),
        update(diagram, "Sum", formula="1 / 0"),
        replace(diagram, risk_tolerance=5),
        replace(diagram, recall="limited"),
    ):
        assert not same(diagram, changed)


def test_the_drug_model_as_named_calculations_has_the_value_of_the_long_formula():
    long = engine.load(Path(__file__).with_name("samples") / "pharma_with_penalties.meu")
    impossible = '(PhaseII <> "success" and Next <> "abandon")'
    impossible += ' or (PhaseIII <> "success" and Market <> "shelve")'
    named = Diagram.of(
        *(node for node in long if node.states),
        quantity("Lifetime sales", "Sales * annuity(r, 10)"),
        quantity(
            "At launch",
            """if(Market = "launch", margin * [Lifetime sales] - launch_cost,
               if(Market = "license", milestone + royalty * [Lifetime sales], 0))""",
        ),
        quantity("Phase III", 'if(PhaseIII = "success", [At launch], 0) / (1 + r)^3 - CostIII'),
        quantity("Year 2", 'if(Next = "run III", [Phase III], (Next = "license early") * upfront)'),
        quantity("NPV", 'if(Fund = "go", npv(r, 0, (PhaseII = "success") * [Year 2]) - cost2, 0)'),
        utility("Value", parents=["NPV"], formula="NPV"),
        utility(
            "Forbidden",
            None,
            ["PhaseII", "Next", "PhaseIII", "Market"],
            formula=f"-$1000bn * ({impossible})",
        ),
        parameters=long.parameters,
    )
    solution = engine.solve(named)
    assert solution.value == pytest.approx(engine.solve(long).value, rel=1e-12)
    assert round(solution.value) == 190_618_205 and solution.guarantee == "optimal"


def test_a_preview_needs_only_the_calculation_s_own_inputs():
    diagram = engine.edits.add_nodes(seeing_a_sum(), quantity("Broken", "1 / 0"))
    (table,) = terms_of(diagram, "Sum")
    assert table.over(("A", "B")) == pytest.approx(np.array([[0.1, 0.3], [0.3, 0.5]]))
