import itertools
import math
import random
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import (
    Diagram,
    ModelError,
    Parameter,
    chance,
    decision,
    edits,
    expressions,
    parameter_edits,
    utility,
)
from engine.expressions import FormulaError
from engine.formats import native
from engine.model import cell_edits, formulas, table_formulas

PAYOFF = 'if(Drill = "yes", price * Volume - cost, 0)'


def wildcatter():
    volume = chance(
        "Volume",
        ["dry", "wet", "soaking"],
        [0, 0.3, 0],
        state_values=(0, 60, 135),
        cell_formulas=["p", "", "1 - p - 0.3"],
    )
    return formulas.recalculate(
        Diagram.of(
            volume,
            decision("Drill", ["yes", "no"]),
            utility("Payoff", parents=["Drill", "Volume"], formula=PAYOFF),
            utility("Fee", [-1, 0], ["Drill"]),
            parameters=(Parameter("price", 2, 1, 3), Parameter("cost", 70), Parameter("p", 0.5)),
        )
    )


def value_of(text, **parameters):
    named = tuple(Parameter(name, value) for name, value in parameters.items())
    diagram = Diagram.of(utility("U", formula=text), parameters=named)
    return float(formulas.recalculate(diagram)["U"].table)


def messages(diagram):
    return " ".join(problem.message for problem in engine.problems(diagram))


def test_tables_hold_the_calculated_numbers():
    diagram = wildcatter()
    assert diagram["Payoff"].table.tolist() == [[-70, 50, 200], [0, 0, 0]]
    assert diagram["Volume"].table == pytest.approx([0.5, 0.3, 0.2])
    assert engine.problems(diagram) == []
    assert native.loads(native.dumps(diagram)) == diagram


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 ^ 3 + 2 ** 2", 12),
        ("-x ^ 2", -9),
        ("2 × x − 1 ÷ 4", 5.75),
        ("30% * x", 0.9),
        ("MAX(1; x; 2) + min(x, 1)", 4),
        ("if(x > 2 and not x = 4, 1, 1 / 0)", 1),
        ("(x <> 3 or x ≥ 4) + 5", 5),
        ("round(2.5) + round(-0.5) + round(1.005, 2)", 3.01),
        ("ln(exp(x)) + log10(100) + sqrt(4) + abs(-1) + floor(1.5) + ceil(1.5)", 11),
    ],
)
def test_language(text, expected):
    assert value_of(text, x=3) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["oil price", "価格", "<b>R&D", "=1+1", "a]b", "[a]", "and", "if", "lambda", "v0", "ﬁ"]
)
def test_any_name_can_be_used_and_renamed_to(name):
    assert value_of(f"2 * {expressions.written(name)}", **{name: 4}) == 8
    before = wildcatter()
    for after in (
        edits.rename(before, "Volume", name),
        edits.rename(before, "Drill", name),
        parameter_edits.update_parameter(before, "price", name=name),
    ):
        assert after["Payoff"].formula != PAYOFF
        assert after["Payoff"].table.tolist() == before["Payoff"].table.tolist()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1 +", "incomplete"),
        ("oil price * 2", "square brackets"),
        ("(1 + 2", "brackets do not match"),
        ("0,3 * x", "decimal point"),
        ("min(x, 1,000)", "decimal point"),
        ("x.real", "cannot contain"),
        ("open(x)", "no function"),
        ('"a" * 99', "Quotes"),
        ("if(x, 1)", "takes 3 values"),
        ("1 < x < 2", "and"),
        ("1e999", "too large"),
        ("(" * 500 + "1" + ")" * 500, "incomplete"),
        ("1" + "+1" * 900, "at most 150"),
        ("1" * 3000, "2,000 characters"),
    ],
    ids=lambda text: text[:20],
)
def test_unreadable_formulas_say_why(text, reason):
    with pytest.raises(FormulaError, match=reason):
        expressions.parse(text)
    assert math.isnan(value_of(text, x=1))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("prize * 2", "Did you mean price?"),
        ("9 ^ 9 ^ 9 ^ 9", "overflows"),
        ("cost / Volume", "when Drill is yes and Volume is dry. It divides by zero"),
        ("Drill > 0", "“yes” of “Drill” carries no number"),
        ('Drill = "maybe"', "no state “maybe”"),
    ],
)
def test_failing_formulas_block_solving(text, reason):
    diagram = cell_edits.set_formula(wildcatter(), "Payoff", text)
    (problem,) = engine.problems(diagram)
    assert reason in problem.message
    assert (problem.node, problem.cell, problem.blocks_solving) == ("Payoff", (0, 0), True)


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(table_formulas, "MAX_FORMULA_WORK", 20)
    assert "too long to calculate for 6 cells" in messages(wildcatter())


def test_random_text_is_calculated_or_refused():
    words = [*"()()+-*/^,=<>%[]\"'.", "x", "1", "0", "if", "max", "not", "and", " ", "**"]
    rng = random.Random(0)
    texts = ("".join(rng.choices(words, k=rng.randint(1, 7))) for _ in range(1500))
    results = [value_of(text, x=2) for text in texts if text]
    assert 10 < sum(map(math.isfinite, results)) < len(results)


def test_whole_tables_agree_with_cell_by_cell_arithmetic():
    parents = [
        chance(name, map(str, range(1, size))) for name, size in zip("ABC", (3, 5, 4), strict=True)
    ]
    node = utility("U", parents=["C", "A", "B"], formula="if(A > B, A ^ C, max(B, C) / A)")
    table = formulas.recalculate(Diagram.of(*parents, node))["U"].table
    for c, a, b in itertools.product(range(1, 4), range(1, 3), range(1, 5)):
        assert table[c - 1, a - 1, b - 1] == (a**c if a > b else max(b, c) / a)


def test_formulas_that_differ_only_in_their_numbers_each_keep_their_own():
    texts = ["x + 1", "2 * P", "", "x + 50%", "x + 3", "007", "x + 1", "4 * P", "x + 5%"]
    node = utility("U", [9] * 9, ["P"], cell_formulas=texts)
    diagram = Diagram.of(chance("P", map(str, range(9))), node, parameters=(Parameter("x", 10),))
    table = formulas.recalculate(diagram)["U"].table
    np.testing.assert_array_equal(table, [11, 2, 9, 10.5, 13, np.nan, 11, 28, 10.05])


def test_a_parameter_keeps_its_value_beside_a_like_formula_of_a_calculation():
    texts = [["Sales"], ["fee"]]
    diagram = Diagram.of(
        decision("Market", ["launch", "license"]),
        engine.quantity("Sales", "3"),
        utility("Gain", [[0], [0]], ["Market", "Sales"], cell_formulas=texts),
        parameters=(Parameter("fee", 5),),
    )
    assert engine.solve(formulas.recalculate(diagram)).value == 5


def test_uncertain_parameters_may_come_before_any_node():
    diagram = Diagram(parameters=(Parameter("p", 0.2, distribution="beta(2, 8)"),))
    assert engine.problems(diagram) == engine.problems(Diagram())


def test_setting_parameters_touches_only_what_depends_on_them():
    before = wildcatter()
    after = formulas.set_parameters(before, {"p": 0.1})
    assert after["Volume"].table == pytest.approx([0.1, 0.3, 0.6])
    assert [node.name for node in after if node is not before[node.name]] == ["Volume"]
    assert formulas.set_parameters(after, {"p": 0.5}) == before
    with pytest.raises(ModelError, match="no parameter called “q”"):
        formulas.set_parameters(before, {"q": 1})


def test_a_probability_pushed_out_of_range_blocks_solving():
    assert formulas.set_parameters(wildcatter(), {"p": 0.7})["Volume"].table[2] == pytest.approx(0)
    assert "gives -0.1, but" in messages(formulas.set_parameters(wildcatter(), {"p": 0.8}))


def test_tables_left_out_of_date_by_hand_are_not_trusted():
    diagram = wildcatter()
    diagram = replace(diagram, parameters=(Parameter("price", 9), *diagram.parameters[1:]))
    assert engine.solve(diagram).value == pytest.approx(334)
    diagram = replace(diagram, parameters=diagram.parameters[1:])
    assert "no node or parameter called “price”" in messages(diagram)


def test_a_formula_outlives_the_arc_that_it_needs():
    before = wildcatter()
    cut = edits.remove_arc(before, "Volume", "Payoff")
    assert "Draw an arc" in messages(cut)
    restored = edits.add_arc(edits.rename(cut, "Volume", "Oil"), "Oil", "Payoff")
    assert restored["Payoff"].table.tolist() == before["Payoff"].table.tolist()


def test_a_number_written_over_a_formula_stays():
    diagram = edits.update(wildcatter(), "Payoff", table=[[-70, 55, 200], [0, 0, 0]])
    diagram = edits.update(diagram, "Volume", table=[0.4, 0.3, diagram["Volume"].table[2]])
    diagram = formulas.set_parameters(diagram, {"cost": 0, "p": 0.4})
    assert diagram["Payoff"].table[0].tolist() == [0, 55, 270]
    assert diagram["Volume"].cell_formulas.tolist() == ["", "", "1 - p - 0.3"]


def test_removing_a_parameter_keeps_the_numbers():
    before = cell_edits.set_formula(wildcatter(), "Fee", "cost ^ 2 - price")
    before = formulas.set_parameters(before, {"cost": -3})
    after = parameter_edits.remove_parameter(before, "cost")
    assert after["Fee"].formula == "(-3) ^ 2 - price"
    assert all(np.array_equal(after[n].table, before[n].table) for n in ("Fee", "Payoff"))


def test_nodes_and_parameters_do_not_share_names():
    diagram = wildcatter()
    with pytest.raises(ModelError, match="already a parameter"):
        edits.rename(diagram, "Volume", "price")
    with pytest.raises(ModelError, match="already a node"):
        parameter_edits.add_parameter(diagram, Parameter("Volume", 1))
    with pytest.raises(ModelError, match="above its high end"):
        parameter_edits.update_parameter(diagram, "price", low=5)
    clash = edits.add_arc(edits.add_nodes(diagram, chance("cost", ["1"], [1])), "cost", "Payoff")
    assert "both a node and a parameter" in messages(clash)


def test_references_are_renamed_at_once_and_not_inside_states():
    node = utility("U", 0, formula='a - b + (a = "b")')
    assert formulas.rename_references(node, {"a": "b", "b": "a"}).formula == 'b - a + (b = "b")'
