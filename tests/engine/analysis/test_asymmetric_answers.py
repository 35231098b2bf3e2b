"""What is said of asymmetric problems, against their decision trees."""

import math
import re

import pytest

import engine
from engine.analysis import summary
from engine.analysis.plan_outline import plan_entries
from engine.analysis.policy_table import PolicyTable
from engine.analysis.rules import policy_rules
from engine.model.policy import NOT_SEEN
from tests.support.decision_trees import NA, Problem
from tests.support.effort import scaled

SEEDS = scaled(80)


def solved(seeds, **kind):
    for seed in seeds:
        problem = Problem(seed, **kind)
        if problem.decisions and not engine.problems(problem.diagram):
            yield problem, engine.solve(problem.diagram)


def weight(cases):
    return sum(case[1] for case in cases)


def lead(problem, cases, name, option, taken):
    """Of an option over the next best, that is open in all these cases, or else None."""
    values, shares = {}, {}
    for each in {world[name] for world, _, _ in cases}:
        chosen = [case for case in cases if case[0][name] == each]
        best = problem._rolled(chosen, [*taken, name])
        values[each], shares[each] = problem.value(best), weight(best)
    rivals = [v for o, v in values.items() if o != option and shares[o] > shares[option] - 1e-12]
    return values[option] - max(rivals) if rivals else None


def check_rules(problem, solution):
    diagram, cases, order = problem.diagram, problem.following(solution), list(solution.policies)
    for place, name in enumerate(order):
        rule_set, taken = policy_rules(diagram, solution, name, limit=99), order[:place]
        met = {rule: [] for rule in rule_set.rules}
        for case in cases:
            known = problem.known(case[0], taken, name)
            matching = [
                rule
                for rule in rule_set.rules
                if all(known.get(each.node, NOT_SEEN) in each.states for each in rule.conditions)
            ]
            matching = [rule for rule in matching if rule.conditions] or matching
            assert {rule.option for rule in matching} == {case[0][name]} - {NA}
            for rule in matching[:1]:
                met[rule].append((known, case))
        absent = any(case[0][name] == NA for case in cases)
        assert rule_set.sometimes_absent == absent
        for rule, found in met.items():
            assert found
            if rule.probability is None:
                continue
            assert rule.probability == pytest.approx(weight(c for _, c in found) / weight(cases))
            if problem.recall == "perfect" and diagram[name].is_free and not problem.free_order:
                check_margins(problem, rule, name, taken, [known for known, _ in found])


def check_margins(problem, rule, name, taken, situations):
    alike = {frozenset(known.items()): [] for known in situations}
    for case in problem.worlds():
        alike.get(frozenset(problem.known(case[0], taken, name).items()), []).append(case)
    leads = [lead(problem, cases, name, rule.option, taken) for cases in alike.values()]
    assert rule.forced == (None in leads)
    if not (leads := [each for each in leads if each is not None]):
        assert rule.margins is None
    elif problem.product:  # a settled factor scales a margin, and a row averages over those
        assert min(leads) - 1e-9 <= rule.margins[0] <= rule.margins[1] <= max(leads) + 1e-9
    else:
        assert rule.margins == pytest.approx((min(leads), max(leads)), abs=1e-9)


@pytest.mark.parametrize(
    "kind", [{"recall": "perfect"}, {"recall": "limited"}, {"free_order": True}], ids=str
)
def test_rules_say_what_the_strategy_does(kind):
    answers = [each for each in solved(range(SEEDS), **kind) if each[1].plan is None]
    assert len(answers) > scaled(20)
    for problem, solution in answers:
        check_rules(problem, solution)


def check_entries(problem, entries, cases, everything, taken):
    """``cases`` are those that get here. ``everything`` has the other options' too, if known."""
    share = weight(cases) / problem.total
    for entry in entries:
        if entry.case is not None:
            node, states = entry.case.node, entry.case.states
            inside = [case for case in cases if case[0][node] in states]
            assert inside
            assert entry.probability == pytest.approx(weight(inside) / problem.total)
            wider = [case for case in everything if (case[0][node],) == states]
            check_entries(problem, entry.onward, inside, wider, taken)
            continue
        (name,) = entry.decisions
        assert entry.probability == pytest.approx(share)
        assert {world[name] for world, _, _ in cases} == {entry.option} != {NA}
        if problem.tolerance:
            assert entry.margins is None
        elif everything:
            margin = lead(problem, everything, name, entry.option, taken)
            assert entry.margins == (None if margin is None else pytest.approx((margin, margin)))
            problem.margins_checked += 1
        everything = [case for case in everything if case[0][name] == entry.option]
        taken = [*taken, name]
    if later := [entry for entry in entries if entry.case is not None]:
        assert sum(entry.probability for entry in later) == pytest.approx(share)
    else:
        left = [n for n in problem.decisions if problem.diagram[n].is_free and n not in taken]
        assert all(world[name] == NA for name in left for world, _, _ in cases)


def test_an_outline_says_what_the_plan_does():
    answers = [each for each in solved(range(4 * SEEDS), free_order=True) if each[1].plan]
    assert len(answers) > scaled(10)
    for problem, solution in answers:
        cases = problem.following(solution)
        problem.total, problem.margins_checked = weight(cases), 0
        # The oracle cannot tell when a decision was passed that the plan leaves out.
        nodes = [problem.diagram[name] for name in problem.decisions]
        told = all(node.is_free and not node.when for node in nodes)
        entries = plan_entries(problem.diagram, solution)
        check_entries(problem, entries, cases, problem.worlds() if told else [], [])
        for name in problem.decisions:
            rules = policy_rules(problem.diagram, solution, name, limit=99).rules
            done = {world[name] for world, _, _ in cases} - {NA}
            if all(rule.probability is not None for rule in rules):
                assert {rule.option for rule in rules} == done
                for option in done:
                    share = weight(c for c in cases if c[0][name] == option) / problem.total
                    said = sum(rule.probability for rule in rules if rule.option == option)
                    assert said == pytest.approx(share)
    assert sum(problem.margins_checked for problem, _ in answers) > scaled(20)


@pytest.mark.parametrize("kind", [{}, {"recall": "limited"}, {"free_order": True}], ids=str)
def test_no_text_or_table_offers_what_does_not_happen(kind):
    for problem, solution in solved(range(SEEDS), **kind):
        diagram = problem.diagram
        assert not re.search(r"n/a|\bnan\b|\(not seen\)", summary.describe(diagram, solution))
        for name in solution.policies:
            table = PolicyTable(diagram, solution, name)
            assert NA not in {cell for record in table.records() for cell in record}
            rows = [table.row(index) for index in range(len(table))]
            if rows and not math.isnan(rows[0].probability):
                happens = solution.marginals[name][: len(diagram[name].states)].sum()
                assert sum(row.probability for row in rows) == pytest.approx(happens)
