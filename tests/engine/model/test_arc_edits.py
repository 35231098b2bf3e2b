import numpy as np
import pytest

import engine
from engine import Diagram, ModelError, Time, arc_edits, chance, decision, quantity, utility

NAN = np.nan


def model(states, *children):
    even = np.full(len(states), 1 / len(states))
    return Diagram.of(
        chance("Old", ["low", "high"], [0.5, 0.5]),
        chance("New", states, even),
        chance("Other", ["a", "b"], [0.5, 0.5]),
        *children,
    )


@pytest.mark.parametrize(
    ("states", "rows", "words"),
    [
        (["High", "low"], [[3, 4], [1, 2]], "Its table is kept."),
        (["no", "yes"], [[1, 2], [3, 4]], "“low” as “no” and “high” as “yes”"),
        (["low", "mid", "high"], [[1, 2], [NAN, NAN], [3, 4]], "“mid” is blank"),
        (["high"], [[3, 4]], "“low” was dropped"),
    ],
)
def test_a_table_follows_the_tail(states, rows, words):
    before = model(states, utility("U", [[1, 2], [3, 4]], ["Old", "Other"]))
    after, arc, account = arc_edits.move_tail(before, "Old", "U", "New")
    assert (after["U"].parents, arc) == (("New", "Other"), ("New", "U"))
    np.testing.assert_array_equal(after["U"].table, rows)
    assert words in account


def test_formulas_conditions_and_causes_follow_the_tail():
    before = model(
        ["no", "yes"],
        quantity("Q", 'if(Old = "high", 5, 1)'),
        decision("D", ["go", "stay"], ["Old"], available={"go": 'Old = "low"'}),
        engine.noisy_or("N", ["on", "off"], {"Old": [0.7, 0.1]}),
        utility("U", parents=["Q", "D"], formula='Q * (D = "go")'),
    )
    after = before
    for child in "QDN":
        after = arc_edits.move_tail(after, "Old", child, "New").diagram
    assert (after["Q"].formula, after["D"].available) == (
        'if(New = "yes", 5, 1)',
        {"go": 'New = "no"'},
    )
    np.testing.assert_array_equal(after["N"].table, before["N"].table)
    assert not after.successors["Old"] and not any(p.blocks_solving for p in engine.problems(after))
    with pytest.raises(ModelError, match="cycle"):
        arc_edits.move_tail(after, "New", "Q", "U")


def test_an_arc_from_the_past_stays_one():
    moves = [0.9, 0.1, 0.2, 0.8]
    state = chance("State", ["a", "b"], moves, ["previous(State)"], repeats=True, first="a")
    before = Diagram.of(state, chance("Other", ["a", "b"], [0.5, 0.5]), time=Time(3))
    after = arc_edits.move_tail(before, "previous(State)", "State", "Other").diagram
    assert after["State"].parents == ("previous(Other)",) and after["Other"].repeats
    assert after["State"].table.ravel().tolist() == moves


def test_the_head_takes_the_table_to_a_blank_node_and_repeats_any_other():
    before = model(["x"], utility("U", [1, 2], ["Old"]), utility("Blank"), utility("Full", 7))
    after, _, account = arc_edits.move_head(before, "Old", "U", "Blank")
    assert (after["Blank"].table.tolist(), after["U"].table.tolist()) == ([1, 2], 1)
    assert "has taken the table" in account and "only the part for “low”" in account
    assert arc_edits.move_head(before, "Old", "U", "Full").diagram["Full"].table.tolist() == [7, 7]
    with pytest.raises(ModelError, match="already joins"):
        arc_edits.move_head(before, "Old", "U", "U")
