"""The decision tree: its rejected options against enumeration, its words and its layout."""

import itertools
import math
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import engine
from engine import chance, decision, quantity, utility
from engine.analysis.branch import walk
from engine.narration.plotting.svg import svg
from engine.narration.tree import telling
from engine.narration.tree.layout import Planner
from engine.narration.tree.shapes import Drafter
from engine.narration.tree.twigs import trunk, twigs
from meugui.resources import EXAMPLES
from meugui.theme import LIGHT
from tests.support import examples
from tests.support.decision_trees import Problem

KINDS = {"perfect": {}, "limited": {"recall": "limited"}, "free": {"free_order": True}}


def whole_tree(diagram, size=100):
    tree = engine.StrategyTree(diagram, engine.solve(diagram))
    return tree, tree.with_rejected(tree.grow(size=size), size)


def values(grown):
    return {branch.states: branch.value for branch in walk(grown)}


def width(text, bold):
    return (7 + bold) * len(text)


def on_path(cases, steps):
    return [case for case in cases if steps.items() <= case[0].items()]


def enumerated(problem, tree, steps):
    """The cases on a path, with the later decisions at their best or keeping their rules."""
    cases = on_path(problem.worlds(), steps)
    if tree.rolls_back:
        return problem._rolled(cases, [])
    others = {n: policy for n, policy in tree.solution.policies.items() if n not in steps}
    return [c for c in cases if problem._obeys(c[0], replace(tree.solution, policies=others))]


@pytest.mark.parametrize("kind", KINDS)
def test_rejected_options_match_enumeration(kind):
    checked = 0
    for seed in range(10):
        problem = Problem(seed, **KINDS[kind])
        if any(each.blocks_solving for each in engine.problems(problem.diagram)):
            continue
        tree, grown = whole_tree(problem.diagram, 16)
        for parent in (each for each in (tree.root, *walk(grown)) if each.path in grown):
            children = grown[parent.path]
            if not problem.tolerance:
                mean = math.fsum(each.chance * each.value for each in children if not each.rejected)
                assert mean == pytest.approx(parent.value, abs=1e-8)
            for child in (each for each in children if each.rejected):
                assert not child.unvalued and on_path(problem.worlds(), child.steps)
                if not child.partly_available:
                    checked += 1
                    cases = enumerated(problem, tree, child.steps)
                    assert child.value == pytest.approx(problem.value(cases), abs=1e-8)
                    assert not tree.rolls_back or child.value <= parent.value + 1e-8
    assert checked > 10


def test_a_rejected_option_is_followed_by_the_best_choices_there():
    tree, grown = whole_tree(examples.oil_wildcatter())
    found = values(grown)
    assert [found["no",], found["no", "yes"], found["no", "no"]] == pytest.approx([20, 20, 0])
    assert "best choices after them" in telling.note(tree, list(walk(grown)))


def test_a_team_is_told_why_a_rejected_option_can_look_better():
    coin = chance("Coin", [*"ht"], [0.6, 0.4])
    calls = decision("First", [*"ht"], ["Coin"]), decision("Second", [*"ht"])
    prizes = (utility(f"U{call.name}", [[1, 0], [0, 1]], [call.name, "Coin"]) for call in calls)
    tree, grown = whole_tree(engine.Diagram.of(coin, *calls, *prizes, recall="limited"))
    (other,) = (each for each in walk(grown) if each.states == ("t", "t", "t"))
    assert other.rejected and other.value == 2 > values(grown)["t", "t", "h"]
    assert "does not see all" in telling.note(tree, list(walk(grown)))


def test_an_option_that_is_only_sometimes_available_says_so():
    diagram = engine.Diagram.of(
        chance("Shop", ["open", "shut"], [0.25, 0.75]),
        decision(
            "Do",
            ["wait", "buy", "steal"],
            ["Shop"],
            available={"buy": 'Shop = "open"', "steal": "0"},
        ),
        utility("U", [4, 0, 9], ["Do"]),
    )
    _, (wait, buy) = (grown := whole_tree(diagram))[0], grown[1][()]
    assert (wait.value, buy.value, buy.partly_available) == (4, pytest.approx(3), True)


def test_a_continuous_models_rejected_options_are_valued_on_the_same_paths():
    diagram = engine.Diagram.of(
        quantity("W", "uniform(0, 100)"),
        decision("Go", ["yes", "no"], ["W"]),
        utility("U", formula='if(Go = "yes", W - 40, 0)', parents=["Go", "W"]),
    )
    rejected = [each.value for each in walk(whole_tree(diagram)[1]) if each.rejected]
    assert rejected == pytest.approx([-20, 0], abs=0.2)


def test_a_repeating_models_rejected_options_are_those_of_its_unrolled_diagram():
    diagram = engine.load(EXAMPLES / "machine_replacement.meu")
    plain = engine.unroll(diagram).diagram
    first, second = (values(whole_tree(each, 5)[1]) for each in (diagram, plain))
    assert first == pytest.approx(second)
    held = engine.edits.set_findings(plain, {plain.decisions[0]: "replace"})
    assert first["replace",] == pytest.approx(engine.solve(held).value)


def test_an_option_that_there_was_no_time_for_has_no_value():
    tree = engine.StrategyTree(oil := examples.oil_wildcatter(), engine.solve(oil))
    grown, monitor = tree.grow(size=1), engine.Monitor()
    monitor.stop()
    taken, other = twigs(tree.with_rejected(grown, monitor=monitor))[()]
    assert (taken.value, other.value, other.shape) == ("22.5", "not valued", None)


def test_long_names_overlap_nothing_and_a_page_is_not_overfilled():
    oil = examples.oil_wildcatter()
    long = "<b>A name & a very long one, which goes on " * 2
    diagram = oil.with_nodes(*(node.updated(title=long + node.name) for node in oil))
    tree, grown = whole_tree(diagram)
    planner, root, fans = Planner(width, 8), trunk(tree.root), twigs(grown)
    boxes = [place.box for place in planner.layout(root, fans, fans).places]
    assert len(boxes) == 26
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] + 1 or b[3] <= a[1] + 1
    page = planner.layout(root, fans, planner.fitting(root, fans, 900, 300))
    assert page.width <= 900 and page.height <= 300 and 3 < len(page.places) < 26
    drawing = svg(Drafter(LIGHT, width).picture(page), "serif", "Tree")
    assert "<b>A name & a very" in ElementTree.fromstring(drawing).itertext()
