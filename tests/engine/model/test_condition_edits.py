import random
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, Kind, ModelError, chance, decision, edits, quantity, utility
from engine.expressions import FormulaError
from engine.layout.captions import caption
from engine.model import condition_edits, fragments, structure_edits
from engine.model.condition_edits import Slot, set_condition, slots
from engine.model.conditions import condition_problems, truth
from engine.model.node_types import NodeType, change_type
from engine.model.ticks import Ticks, formula_for, in_words, ticks_of
from tests.support.decision_trees import Problem
from tests.support.effort import scaled

YES_NO = ["yes", "no"]


def permit():
    return Diagram.of(
        decision("Apply", YES_NO),
        chance("Permit", ["granted", "denied"], [0.3, 0.7], when='Apply = "yes"'),
        chance("Soil type", ["1", "2", "3", "4", 'say "5"'], [0.2] * 5),
        decision("Use", ["build", "sell"]),
        utility("Worth", [200, 50], ["Use"]),
    )


def conditions_in(diagram):
    return {slot: text for node in diagram for slot in slots(node) if (text := slot.text(diagram))}


def test_ticks_and_their_formula_agree_both_ways():
    diagram, rng = permit(), random.Random(0)
    for _ in range(300):
        nodes = rng.sample(diagram.nodes[:3], rng.randint(1, 3))
        outcomes = {
            n.name: frozenset(rng.sample(n.outcomes, rng.randint(1, len(n.outcomes))))
            for n in nodes
        }
        ticks = Ticks(outcomes, len(nodes) > 1 and rng.random() < 0.5)
        text = formula_for(diagram, ticks)
        assert ticks_of(diagram, text) == ticks
        holds = truth(diagram, diagram["Use"], text).over(tuple(outcomes))
        for case in np.ndindex(holds.shape):
            met = [n.outcomes[i] in outcomes[n.name] for n, i in zip(nodes, case, strict=True)]
            assert holds[case] == (any if ticks.any_node else all)(met)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('not (Permit == "n/a")', "Permit happens"),
        ('Permit <> "granted"', "Permit is denied or n/a"),
        ('not (Apply = "no" or Permit = "n/a")', "Apply is yes, and Permit happens"),
        ('Apply = "yes" and (Permit = "denied" or Use = "sell")', None),
        ('Apply = "yes" and Apply = "no"', None),
        ("[Soil type] > 2", None),
        ('Apply = "maybe"', None),
        ("Apply =", None),
    ],
)
def test_a_formula_that_ticks_cannot_show_stands_as_it_is(text, words):
    assert (ticks_of(permit(), text) is None) == (words is None)
    assert in_words(permit(), text) == (words or text)


def test_a_decision_gets_the_arc_that_its_condition_needs():
    slot = Slot("Use", "available", "build")
    diagram = set_condition(permit(), slot, 'Permit = "granted" and Apply = "yes"')
    assert diagram["Use"].parents == ("Permit",)  # it remembers Apply
    assert engine.solve(diagram).value == pytest.approx(0.3 * 200 + 0.7 * 50)
    assert caption(diagram, "Permit", diagram["Use"]) == ["build if granted"]
    team = set_condition(replace(permit(), recall="limited"), slot, 'Apply = "yes"')
    assert team["Use"].parents == ("Apply",)
    assert not set_condition(diagram, slot, "")["Use"].available


@pytest.mark.parametrize(
    ("text", "reason", "place"),
    [
        ('1 and Permit = "granted"', "comes after “Apply”", 'Permit = "granted"'),
        ('Usee = "sell"', "Did you mean Use", 'Usee = "sell"'),
        ('Use = "keep"', "no state “keep”", 'Use = "keep"'),
        ("(Use", "brackets", "("),
    ],
)
def test_a_faulty_condition_is_refused_at_its_place(text, reason, place):
    with pytest.raises(FormulaError, match=reason) as caught:
        set_condition(permit(), Slot("Apply", "when"), text)
    assert text[slice(*caught.value.span)] == place


@pytest.mark.parametrize("settings", [{}, {"recall": "limited"}, {"free_order": True}])
def test_whatever_is_offered_can_be_ticked(settings):
    ticked = 0
    for seed in range(scaled(12)):
        diagram = Problem(seed, **settings).diagram
        for slot in (slot for node in diagram for slot in slots(node)):
            if slot.field == "revealed" and diagram.recall == "limited":
                continue
            for other in (n for n in condition_edits.testable(diagram, slot) if n.states):
                text = formula_for(diagram, Ticks({other.name: frozenset("a")}))
                after = set_condition(diagram, slot, text)
                assert conditions_in(after) == conditions_in(diagram) | {slot: text}
                assert not any(condition_problems(after))
                ticked += 1
    assert ticked > scaled(300)


def test_changing_a_kind_keeps_every_condition_or_is_refused():
    changed = refused = 0
    for seed in range(25):
        diagram = Problem(seed).diagram
        for node, node_type in ((n, t) for n in diagram for t in NodeType):
            try:
                after = change_type(diagram, [node.name], node_type)
            except ModelError:
                refused += 1
                continue
            changed += node.has_conditions and node_type is not NodeType.of(node)
            assert conditions_in(after) == conditions_in(diagram)
            assert not any(condition_problems(after))
    assert changed > 30 and refused > 30


def test_a_conditional_calculation_that_gains_states_gives_its_children_a_column_for_na():
    diagram = edits.add_nodes(
        permit(),
        quantity("Size", "3", when='Apply = "yes"'),
        utility("Fee", [-5], ["Size"]),
    )
    assert change_type(diagram, ["Size"], NodeType.CHANCE)["Fee"].table.tolist() == [-5] * 3


@pytest.mark.parametrize("free_order", [False, True])
def test_reversing_an_arc_keeps_the_conditions_and_the_optimum(free_order):
    reversals = 0
    for seed in range(scaled(120)):
        diagram = Problem(seed, free_order=free_order).diagram
        for parent, child in ((p, n.name) for n in diagram.of_kind(Kind.CHANCE) for p in n.parents):
            try:
                turned = structure_edits.reverse_arc(diagram, parent, child)
            except ModelError:
                continue
            reversals += 1
            assert conditions_in(turned) == conditions_in(diagram)
            assert engine.solve(turned).value == pytest.approx(engine.solve(diagram).value), seed
    assert reversals > scaled(10)


def test_deleting_what_is_tested_leaves_the_condition_as_a_problem_until_it_is_back():
    diagram = permit()
    cut = structure_edits.remove(diagram, ["Apply"])
    assert conditions_in(cut) == conditions_in(diagram)
    assert "“Apply”" in condition_edits.fault(cut, Slot("Permit", "when"), engine.problems(cut))
    assert not any(condition_problems(fragments.paste(cut, fragments.copy(diagram, ["Apply"]))))


def test_arrange_puts_what_is_tested_first_with_room_for_the_caption():
    places = engine.layout.arrange(permit())
    assert places["Apply"][1] == places["Permit"][1]
    wordy = set_condition(permit(), Slot("Permit", "when"), '(Apply = "yes") * 1000 > 25 + 25')
    wider = engine.layout.arrange(wordy)
    assert 0 < places["Permit"][0] - places["Apply"][0] < wider["Permit"][0] - wider["Apply"][0]
