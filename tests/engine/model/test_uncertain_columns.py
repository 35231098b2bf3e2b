import math

import numpy as np
import pytest

import engine
from engine import Diagram, ModelError, chance, decision, utility
from engine.model import cell_edits, parameter_edits
from engine.model.time import Time, first_period
from engine.model.uncertain_columns import counts_of, set_counts

STATES = ["well", "ill", "dead"]


@pytest.fixture
def trial():
    return Diagram(
        (
            decision("Drug", ["old", "new"]),
            chance("Health", STATES, [[0.5, 0.5, 0], [0.6, 0.3, 0.1]], ["Drug"]),
            utility("Well", [1, 0, 0], ["Health"]),
        )
    )


def test_a_column_is_dirichlet_and_keeps_its_zeros(trial):
    diagram = set_counts(trial, "Health", {0: [6, 2, 0]})
    assert diagram["Health"].cells.tolist() == [[0.75, 0.25, 0], [0.6, 0.3, 0.1]]
    names = [each.name for each in diagram.parameters]
    assert names == ["Health (old): well", "Health (old): ill", "Health (old): total"]
    assert [counts_of(diagram, "Health", each) for each in (0, 1)] == [[6, 2, 0], None]
    drawn = np.random.default_rng(0).beta(6, 2, 400_000)
    expected = np.maximum(drawn, 0.6).mean() - drawn.mean()
    assert engine.uncertainty(diagram, draws=4096).evpi == pytest.approx(expected, rel=0.03)


def test_new_counts_replace_the_old_and_keep_their_names(trial):
    diagram = set_counts(trial, "Health", {0: [6, 2, 0]})
    diagram = parameter_edits.update_parameter(diagram, "Health (old): well", name="cured")
    diagram = set_counts(diagram, "Health", {0: [1, 0, 0.5]})
    names = [each.name for each in diagram.parameters]
    assert names == ["cured", "Health (old): dead", "Health (old): total"]
    assert counts_of(diagram, "Health", 0) == [1, 0, 0.5]
    certain = set_counts(diagram, "Health", {0: [0, 9, 0]})
    assert not certain.parameters
    assert certain["Health"].cells[0].tolist() == [0, 1, 0]


def test_counts_that_another_column_shares_stay(trial):
    diagram = set_counts(trial, "Health", {0: [6, 2, 0]})
    diagram = cell_edits.fill(diagram, "Health", cell_edits.Block(range(2), range(3)))
    diagram = set_counts(diagram, "Health", {0: [1, 1, 0]})
    assert [counts_of(diagram, "Health", each) for each in (0, 1)] == [[1, 1, 0], [6, 2, 0]]


def test_a_changed_total_is_not_dirichlet(trial):
    diagram = set_counts(trial, "Health", {0: [6, 2, 0]})
    total = diagram.parameters[-1]
    for formula in ("8", f"{total.formula} + 1", total.formula.replace("+", "*")):
        changed = parameter_edits.update_parameter(diagram, total.name, formula=formula)
        assert counts_of(changed, "Health", 0) is None


def test_transitions_and_the_first_period():
    health = chance(
        "Health", STATES, np.eye(3), ["previous(Health)"], first=[1, 0, 0], repeats=True
    )
    diagram = Diagram((health, utility("Well", [1, 0, 0], ["Health"], repeats=True)), time=Time(3))
    diagram = set_counts(diagram, "Health", {0: [8, 1, 1], 1: [0, 3, 1]})
    diagram = set_counts(diagram, first_period("Health"), {0: [9, 1, 0]})
    assert diagram["Health"].opening.cells.tolist() == [0.9, 0.1, 0]
    assert diagram["Health"].cells[1].tolist() == [0, 0.75, 0.25]
    assert counts_of(diagram, first_period("Health"), 0) == [9, 1, 0]
    assert diagram.parameter("Health (ill): dead").group == "Health (ill)"
    again = set_counts(diagram, first_period("Health"), {0: [9, 1, 0]})
    assert again == diagram


def test_hundreds_of_states():
    states = [f"a rather long name for state {n}" for n in range(300)]
    counts = list(range(1, 301))
    diagram = set_counts(Diagram((chance("Wide", states),)), "Wide", {0: counts})
    assert diagram["Wide"].cells == pytest.approx(np.divide(counts, sum(counts)))
    assert counts_of(diagram, "Wide", 0) == counts
    assert not set_counts(diagram, "Wide", {0: [1] + [0] * 299}).parameters


@pytest.mark.parametrize(
    ("name", "counts", "message"),
    [
        ("Well", {0: [1]}, "no table of probabilities"),
        ("Health", {2: [1, 1, 1]}, "no column"),
        ("Health", {0: [1, 1]}, "needs 3 counts"),
        *(("Health", {0: [bad, 0, 0]}, "0 or more") for bad in (0, -1, math.nan, math.inf)),
    ],
)
def test_bad_counts_are_refused(trial, name, counts, message):
    with pytest.raises(ModelError, match=message):
        set_counts(trial, name, counts)


def test_a_scenario_follows_the_counts_that_stay_and_forgets_the_rest(trial):
    diagram = set_counts(trial, "Health", {0: [6, 2, 2]})
    first, _, last, _ = (each.name for each in diagram.parameters[-4:])
    diagram = engine.scenario_edits.add_scenario(diagram, "Other", {first: 8, last: 1})
    diagram = set_counts(diagram, "Health", {0: [6, 2, 0]})
    other = engine.scenario_edits.in_scenario(diagram, "Other")
    assert other["Health"].table.ravel()[:3].tolist() == [0.8, 0.2, 0]
