from dataclasses import replace

import pytest

import engine
from engine import Diagram, chance, decision, edits, utility
from engine.analysis import summary
from engine.analysis.rules import policy_rules
from tests.support.answers import answer_with, solution_of
from tests.support.effort import scaled
from tests.support.examples import oil_wildcatter, umbrella
from tests.support.oracle import random_diagram


def told(diagram):
    return summary.describe(diagram, engine.solve(diagram))


def test_the_wildcatter():
    assert told(oil_wildcatter()).splitlines() == [
        "22.5: test, then drill unless diffuse",
        "Proved optimal. No strategy does better.",
        "",
        "Test: yes  (2.5 better)",
        "",
        "Drill:",
        "  if Result is diffuse → no  (41% of the time; 30.5 better)",
        "  otherwise → yes  (59% of the time; 32.9 to 87.5 better)",
    ]


def test_options_that_speak_for_themselves():
    assert told(umbrella()).startswith("77: take if rainy, otherwise leave\n")


@pytest.mark.parametrize(
    ("name", "options", "choices", "sentence"),
    [
        ("Drill?", ("yes", "no"), 1, "don’t drill"),
        ("Surgery", ("No", "Yes"), 0, "no surgery"),
        ("MRI", ("true", "false"), 0, "MRI"),
        ("Treat", ("yes", "no"), [1, 0], "treat if X0 is s1"),
        ("Treat", ("yes", "no"), [[0, 0], [0, 1]], "treat unless X0 is s1 and X1 is s1"),
        ("Do test?", ("no", "yes"), 1, "do test"),
        ("Dec:Test", ("no", "yes"), 1, "Dec:Test = yes"),
        ("When", ("now", "later"), 0, "When = now"),
        ("Dose", ("moderate", "strong"), 0, "Dose = moderate"),
        ("N", ("1", "2", "3"), [0, 1, 2], "N = 2 if X0 is s1, else 3 if X0 is s2, otherwise 1"),
        ("D1", ("yes", "no"), 0, "D1 = yes"),
        ("Price", ("low", "high"), [0, 1, 1], "Price = low if X0 is s0, otherwise high"),
        ("価格", ("=1+1", "<b>"), 1, "価格 = <b>"),
        ("D", ("a", "b"), [[0, 1, 0], [1, 0, 1], [1, 1, 0]], None),
    ],
)
def test_sentences(name, options, choices, sentence):
    found = summary.strategy_sentence(*answer_with(choices, options, name))
    assert found == (sentence or "choose D by X0 and X1")


def test_units_titles_evidence_and_fixed_decisions():
    diagram = edits.update(replace(oil_wildcatter(), units="$"), "Oil", finding="wet")
    text = told(edits.update(diagram, "Test", finding="no", title="Survey"))
    assert text.startswith("$50: no survey, then drill\n")
    assert "\nSolved given that Oil is wet, with Survey fixed to no.\n" in text
    assert "Survey: no\n  Fixed to this option." in text
    assert "Drill: yes  ($50 better)" in text


def test_a_risk_attitude_leads_with_the_certain_equivalent():
    text = told(replace(oil_wildcatter(), risk_tolerance=500))
    assert text.startswith("15.2635: ")
    assert "certain equivalent" in text
    assert "worth 22.5 on average" in text


def test_a_bayesian_network_gives_its_beliefs():
    lines = told(Diagram.of(chance("Rain", ["yes", "no"], [0.3, 0.7]))).splitlines()
    assert (lines[0], lines[-1]) == ("Beliefs of a Bayesian network", "Rain: yes 30%, no 70%")


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"upper_bound": 10.8}, "Best found: at most 0.8 below the optimum"),
        ({"upper_bound": 11.2301}, "Best found: at most 1.24 below the optimum"),
        ({"upper_bound": 12, "standard_error": 1}, "Best found: at most about 2 below the optimum"),
        ({"upper_bound": None, "guarantee": "local"}, "Locally optimal"),
        ({"upper_bound": None}, "Best found: no guarantee"),
        ({"upper_bound": float("inf")}, "Best found: no guarantee"),
    ],
)
def test_a_guarantee_never_claims_too_much(fields, text):
    assert summary.guarantee(*answer_with(0, **{"guarantee": "none"} | fields)).text == text


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"ending": "stopped"}, "Stopped early"),
        ({"ending": "time limit"}, "time limit"),
        ({"converged": False}, "did not converge"),
        ({"expected_utility": 103.2468, "standard_error": 0.1234}, "103.2 ± 0.2"),
        ({"marginals_exact": False}, "approximate"),
        ({"notices": ("Mind this.",)}, "Mind this."),
    ],
)
def test_caveats(fields, words):
    assert words in summary.describe(*answer_with(0, guarantee="none", **fields))
    assert words not in summary.describe(*answer_with(0, guarantee="none"))


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ([[0.3, 0.1 + 0.2]] * 2, "tied with another option"),
        ([[1, 1], [3, 1]], "from tied to 2 better"),
        ([[1, 2], [3, 1]], "another option is up to 1 better"),
    ],
)
def test_margins(values, text):
    diagram, solution = answer_with([0, 0], values=values)
    rule_set = policy_rules(diagram, solution, "D")
    assert summary.margin_text(diagram, rule_set, rule_set.rules[0]) == text


def test_omitted_observations_are_named():
    diagram, solution = answer_with([0, 1])
    policy = replace(solution.policies["D"], omitted=("X0",))
    assert "Ignores X0" in summary.describe(diagram, solution_of(policy))


def test_every_decision_of_random_diagrams_is_told():
    for seed in range(60):
        diagram = random_diagram(seed)
        text = told(diagram)
        assert all(f"\n{name}:" in text for name in diagram.decisions)
        assert "nan" not in text


def test_a_fair_bet_is_worth_0_and_ties_with_passing():
    diagram = Diagram.of(
        chance("Die", ["1", "2", "3"], [0.1, 0.2, 0.7]),
        decision("Bet", ["yes", "no"]),
        utility("Win", [[7, 7, -3], [0, 0, 0]], ["Bet", "Die"]),
    )
    assert told(diagram).startswith("0: ")
    assert "(tied with another option)" in told(diagram)


def test_a_held_decision_qualifies_the_premise_and_the_guarantee():
    oil = oil_wildcatter()
    assert told(edits.update(oil, "Test", finding="no")).splitlines()[1:3] == [
        "Solved with Test fixed to no.",
        "Proved optimal. No strategy with Test fixed to no does better.",
    ]
    imposed = oil.with_nodes(replace(oil["Test"], table=[0, 1]))
    solution = engine.solve(imposed)
    assert "with the policy of Test imposed" in summary.premise(imposed)
    for level, bound in (("optimal", 20), ("local", 21), ("local", None), ("none", None)):
        verdict = summary.guarantee(imposed, replace(solution, guarantee=level, upper_bound=bound))
        assert "with the policy of Test imposed" in verdict.detail


def test_margins_say_when_they_hold_other_policies_unchanged():
    oil = oil_wildcatter()
    forgetful = replace(
        oil.with_nodes(replace(oil["Drill"], parents=("Result",))), recall="limited"
    )
    assert "9.17 better" in told(forgetful)
    assert "keep the other policies unchanged" in told(forgetful)
    assert "unchanged" not in told(edits.update(forgetful, "Test", finding="yes"))


def test_a_first_margin_without_that_note_is_the_cost_of_deciding_otherwise():
    checked = 0
    for seed in range(scaled(150)):
        diagram = random_diagram(seed)
        solution = engine.solve(diagram)
        if len(diagram.decisions) < 2 or summary.margin_note(diagram, solution):
            continue
        first = diagram[diagram.decisions[0]]
        if first.is_free and not first.parents and len(first.states) > 1:
            fixed = (edits.update(diagram, first.name, finding=each) for each in first.states)
            *_, second, best = sorted(engine.solve(each).value for each in fixed)
            (rule,) = policy_rules(diagram, solution, first.name).rules
            assert rule.margins[0] == pytest.approx(best - second, abs=1e-8)
            checked += 1
    assert checked > 5
