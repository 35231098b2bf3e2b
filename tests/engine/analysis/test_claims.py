"""Each frequency, price and direction that a sentence states, against enumeration."""

import re
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, Kind, chance, edits, utility
from engine.analysis.imperfect_information import InformationCurve
from engine.analysis.questions import Worth
from engine.analysis.readings import Measurement
from engine.analysis.risk import open_decisions
from engine.inference import distribution
from engine.narration import information_charts
from engine.narration.downside import downside
from meugui.theme import LIGHT
from tests.engine.analysis.test_risk import enumerated
from tests.support import oracle
from tests.support.effort import scaled

NUMBER = r"(−?[\d,]+(?:\.\d+)?(?:e[-+]\d+)?)"
OFTEN = r"(?:([\d.]+|>99\.9)% of the time|about once in ([\d,]+) times)"


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def near(value):
    return pytest.approx(value, rel=1e-3, abs=1e-9)


def check_frequency(share, once_in, probability):
    if once_in:
        assert 1 / number(once_in) == pytest.approx(probability, rel=0.06)
    else:
        assert number(share.lstrip(">")) == pytest.approx(100 * probability, abs=0.101)


def with_a_price(seed):
    diagram, rng = oracle.random_diagram(seed, max_strategies=16), np.random.default_rng(seed)
    if diagram.combination == "product" or not open_decisions(diagram):
        return diagram
    first = diagram[open_decisions(diagram)[0]]
    return edits.add_nodes(
        diagram, utility("Fee", -rng.integers(0, 3, len(first.states)), first.name)
    )


def fixed(diagram, decision, option):
    return oracle.optimum(edits.set_findings(diagram, {decision: option}))


def check_price(diagram, decision, option, worth):
    """With its sure costs set to that much, the option ties with the best of the others."""
    index, nodes = diagram[decision].state_index(option), []
    for node in diagram.of_kind(Kind.UTILITY):
        if node.parents == (decision,) and node.cells.max() <= 0:
            table = np.array(node.cells)
            table[index] = -worth if node.name == "Fee" else 0
            nodes.append(replace(node, table=table))
    repriced = diagram.with_nodes(*nodes)
    others = [
        fixed(repriced, decision, each) for each in diagram[decision].states if each != option
    ]
    return fixed(repriced, decision, option) - max(others)


def check(sentence, diagram, solution):
    """Returns the kind of claim. A sentence of no known kind fails."""
    totals, chances = enumerated(diagram, solution.policies)
    best = oracle.optimum(diagram)
    if found := re.fullmatch(rf"That is worth (?:a sure )?{NUMBER}(.*)", sentence):
        assert number(found[1]) == near(best)
        if rival := re.search(r"“(\w+)” for (\w+)", found[2]):
            is_whole = "against 0" in found[2]  # so the lead is the value itself
            lead = found if is_whole else re.search(rf"{NUMBER} more", found[2])
            assert best - fixed(diagram, rival[2], rival[1]) == near(number(lead[1]) if lead else 0)
        return "worth"
    if found := re.fullmatch(rf"The total is negative {OFTEN}", sentence):
        check_frequency(*found.groups(), chances[totals < 0].sum())
        return "loss"
    if found := re.fullmatch(rf"The total is {NUMBER} or worse {OFTEN}", sentence):
        check_frequency(found[2], found[3], chances[totals <= number(found[1]) + 1e-6].sum())
        return "tail"
    if found := re.fullmatch(rf"The worst total, {NUMBER}, comes {OFTEN}", sentence):
        assert number(found[1]) == near(totals[0])
        check_frequency(found[2], found[3], chances[0])
        return "worst"
    if found := re.match(rf"Pay at most {NUMBER} for choosing “(\w+)” for (\w+)", sentence):
        lead = check_price(diagram, found[3], found[2], number(found[1]))
        assert lead == pytest.approx(0, abs=1e-4)
        assert ("it costs now" in sentence) == (fixed(diagram, found[3], found[2]) < best - 1e-9)
        return "price"
    if found := re.match(r"Even at no cost, choosing “(\w+)” for (\w+)", sentence):
        assert check_price(diagram, found[2], found[1], 0) <= 1e-9
        return "worthless"
    if found := re.fullmatch(rf"Knowing (\w+) before deciding (\w+) would add {NUMBER}", sentence):
        informed = edits.add_arc(diagram, found[1], found[2])
        if oracle.strategy_count(informed) <= 600:
            assert number(found[3]) == near(oracle.optimum(informed) - best)
        return "information"
    if found := re.fullmatch(rf"Knowing (.+) together would add {NUMBER}", sentence):
        informed = diagram
        for pair in engine.information(diagram, solution).pairs:
            if pair.node in re.split(", | and ", found[1]):
                informed = edits.add_arc(informed, pair.node, pair.decision)
        assert number(found[2]) == near(engine.solve(informed).value - best)
        return "information"
    assert sentence.startswith("There is no risk") and len(totals) == 1
    return "sure"


def test_every_statement_of_a_recommendation_is_true():
    kinds = set()
    for seed in range(scaled(70)):
        diagram = with_a_price(seed)
        solution = engine.solve(diagram)
        text = engine.analyze(diagram, solution, inputs=[]).recommendation
        for sentence in text[text.index("That is worth") : -1].split(". "):
            kinds.add(check(sentence, diagram, solution))
    assert kinds == {"worth", "loss", "tail", "worst", "price", "worthless", "information", "sure"}


@pytest.mark.parametrize("seed", range(25))
def test_supposing_an_option_conditions_on_it(seed):
    diagram = oracle.random_diagram(seed)
    solution = engine.solve(diagram)
    joint = oracle.joint(diagram, solution.policies)
    for node in diagram.of_kind(Kind.DECISION):
        for state, indicator in zip(node.states, np.eye(len(node.states)), strict=True):
            cases = joint * oracle.spread(diagram, indicator, [node.name])
            if cases.any():
                supposed = engine.suppose(diagram, solution, {node.name: state})
                assert supposed.value == pytest.approx(oracle.objective(diagram, cases), abs=1e-9)


def hazards(*chances_and_losses):
    nodes = []
    for i, (probability, loss) in enumerate(chances_and_losses):
        nodes += [chance(f"X{i}", ["yes", "no"], [probability, 1 - probability])]
        nodes += [utility(f"U{i}", [-loss, 10], f"X{i}")]
    diagram = Diagram.of(*nodes)
    return downside(diagram, engine.risk_profile(diagram, engine.solve(diagram)))


def test_a_disaster_is_not_hidden_by_a_rarer_one_or_by_small_losses():
    text = hazards((0.02, 1e6), (1e-9, 1e9), (0.4, 50))
    assert text.startswith("The total is −999,980 or worse 2% of the time. The worst total, −1B,")


def test_a_disaster_that_no_sample_meets_is_still_named(monkeypatch):
    monkeypatch.setattr(distribution, "_MOST_OUTCOMES", 0)
    assert "The worst possible total is −1B." in hazards((1e-12, 1e9), (0.4, 50))


def test_a_gain_that_its_error_swamps_is_not_drawn_as_nothing():
    gains = {1: (60, 20), 2: (0, 70), 3: (30, 20), 9: (0, 1)}
    points = tuple((x, Worth(gain, True, error=error)) for x, (gain, error) in gains.items())
    found = InformationCurve(
        "X", "D", Measurement(1), points[0][1], Worth(100, True), "deviation", points
    )
    chart = information_charts.curve(Diagram(), found, LIGHT)
    assert chart.lines[0].points == [(1, 60), (3, 30), (9, 0)]
