from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import engine
from engine import Diagram, Input, Parameter, chance, edits, utility
from engine.analysis.default_inputs import default_inputs, inputs_of
from engine.analysis.input_search import inputs_besides_cells, matching
from engine.analysis.saved_inputs import choose_inputs, saved_inputs
from engine.formats import native
from engine.model import criterion_edits, parameter_edits, state_edits
from tests.support import examples

EXAMPLES = sorted((Path(__file__).parents[3] / "assets/examples").glob("*.meu"))


def chosen():
    oil = replace(
        examples.oil_wildcatter(),
        parameters=(Parameter("p", 2),),
        criteria=(engine.Criterion("Money"), engine.Criterion("Other", weight=3)),
    )
    inputs = [
        Input.cell(oil, "Payoff", "yes", "wet", high=90),
        Input.parameter(oil, "p", 0, 9),
        Input.criterion_weight(oil, "Other"),
    ]
    return choose_inputs(oil, inputs)


def listed(diagram):
    inputs = saved_inputs(diagram, diagram.chosen_inputs)
    return [(each.label(diagram), each.low, each.high) for each in inputs]


def test_chosen_inputs_are_saved_used_and_outdate_nothing():
    diagram = native.loads(native.dumps(chosen()))
    assert diagram == chosen() and engine.same_problem(diagram, replace(diagram, chosen_inputs=()))
    bars = engine.analyze(diagram, engine.solve(diagram), time_limit=600).tornado
    assert {(bar.label, bar.low.setting, bar.high.setting) for bar in bars} == set(listed(diagram))
    assert len(bars) == 3


def test_they_follow_every_renaming_and_a_usual_end_follows_the_value():
    diagram = edits.rename(edits.rename(chosen(), "Oil", "Gas"), "Payoff", "Gain")
    diagram = state_edits.reorder_states(diagram, "Gas", ["wet", "soaking", "dry"])
    diagram = state_edits.rename_state(diagram, "Gas", "wet", "damp")
    diagram = edits.update(diagram, "Gain", table=diagram["Gain"].cells + 10)
    diagram = edits.reorder_parents(diagram, "Gain", ["Gas", "Drill"])
    diagram = parameter_edits.update_parameter(diagram, "p", name="q")
    diagram = criterion_edits.update_criterion(diagram, "Other", name="Rest")
    assert listed(diagram) == [
        ("Gain (Gas = damp, Drill = yes)", 48, 90),
        ("q", 0, 9),
        ("Weight of Rest", 2.4, 3.6),
    ]


def test_they_go_with_what_they_name():
    for diagram, gone in (
        (edits.remove_nodes(chosen(), ["Payoff"]), "cell"),
        (state_edits.remove_states(chosen(), "Oil", ["wet"]), "cell"),
        (parameter_edits.remove_parameter(chosen(), "p"), "parameter"),
        (criterion_edits.remove_criteria(chosen(), ["Other"]), "criterion weight"),
    ):
        kinds = [each.kind for each in diagram.chosen_inputs]
        assert len(kinds) == 2 and gone not in kinds


def test_a_backward_range_in_a_file_is_named():
    with pytest.raises(engine.EngineError, match="“p”"):
        native.loads(native.dumps(chosen()).replace(b'"low": 0', b'"low": 10'))


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_listed_input_is_found_by_its_label_and_survives_saving(path):
    diagram = engine.load(path)
    solution = engine.solve(diagram, time_limit=2)
    others = inputs_besides_cells(diagram, solution)
    inputs = [*default_inputs(diagram, solution), *islice(matching(diagram, others, ""), 80)]
    for each in inputs:
        for text in (each.label(diagram), each.label(diagram, True), each.label(diagram)[3:-2]):
            assert each in matching(diagram, others, text.upper())
    saved = choose_inputs(diagram, inputs, solution)
    assert engine.same_problem(saved, diagram)
    assert inputs_of(native.loads(native.dumps(saved)), solution) == inputs


def test_the_last_cell_of_a_huge_table_is_found():
    parents = [chance(f"N{i}", ["no", "yes"], [0.5, 0.5]) for i in range(14)]
    diagram = Diagram.of(*parents, utility("U", np.ones((2,) * 14), [n.name for n in parents]))
    cell = Input.cell(diagram, "U", "no", *["yes"] * 13)
    assert list(matching(diagram, [], cell.label(diagram))) == [cell]
