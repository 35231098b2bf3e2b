"""The cost-effectiveness frontier, against enumeration and against OpenMarkov's files."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Criterion, Diagram, Kind, ModelError, Monitor, decision, utility
from engine.analysis import few_strategies
from engine.analysis.frontier import frontier
from engine.narration import frontier as told
from tests.support import markov, oracle
from tests.support.criteria import as_weights, therapies, with_random_criteria


def found_for(diagram, *pair, **options):
    return frontier(diagram, engine.solve(diagram), *pair, **options)


def enumerated(diagram):
    """The cost and the effect of every strategy."""
    parts = as_weights(diagram, Cost=1, Effect=0), as_weights(diagram, Cost=0, Effect=1)
    totals, chances = list(map(oracle.total_utility, parts)), oracle.chance_weights(parts[0])
    free = [node.name for node in diagram if node.is_free]
    points = set()
    for policies in itertools.product(*(oracle.all_policies(parts[0], name) for name in free)):
        weights = chances
        for policy in policies:
            weights = weights * policy
        points.add(tuple(round(oracle.objective(parts[0], weights, t), 9) for t in totals))
    return points


def wrapped(points):
    """The frontier by the textbook's rule: from the cheapest, always take the least ICER."""
    path = [min(points, key=lambda point: (point[0], -point[1]))]
    while onward := [point for point in points if point[1] > path[-1][1] + 1e-8]:
        ratios = {p: (p[0] - path[-1][0]) / (p[1] - path[-1][1]) for p in onward}
        path.append(max(p for p in onward if ratios[p] <= min(ratios.values()) + 1e-6))
    return path


@pytest.mark.parametrize("most_listed", [0, 24])
@pytest.mark.parametrize("seed", range(40))
def test_the_frontier_is_that_of_all_strategies(seed, most_listed, monkeypatch):
    monkeypatch.setattr(few_strategies, "MOST_LISTED", most_listed)
    diagram = with_random_criteria(seed, price=None if seed % 2 else 2.0)
    found, points = found_for(diagram), enumerated(diagram)
    best = [(each.cost, each.effect) for each in found.strategies]
    assert np.array(best) == pytest.approx(np.array(wrapped(points)), abs=1e-7)
    assert found.proved
    assert len({each.name for each in found.compared}) == len(found.compared)
    policies = found.compared[0].solution.policies
    if found.exhaustive and all(
        set(diagram.known_at(n)) == set(p.observed) for n, p in policies.items()
    ):
        listed = np.array([(each.cost, each.effect) for each in found.compared])
        assert all(np.abs(listed - point).sum(1).min() < 1e-7 for point in points)


def test_the_table_and_the_sentence():
    diagram = therapies()
    found = found_for(diagram)
    assert told.verdict(found) == (
        "Combination therapy is best above £6,276 a life year. Monotherapy is best below that."
    )
    assert [[str(cell) for cell in row] for row in told.table(diagram, found).rows] == [
        ["Monotherapy", "£1,200", "8.00", "", "", ""],
        ["Herbs", "£2,200", "7.50", "", "", "Dominated"],
        ["Short course", "£5,200", "8.25", "", "", "Ext. dominated"],
        ["Combination therapy", "£7,476", "9.00", "£6,276", "1", "£6,276"],
    ]


def test_without_a_price_the_study_leads_with_the_frontier():
    diagram = therapies()
    study = engine.analyze(diagram, engine.solve(diagram))
    assert study.recommendation.startswith("Combination therapy is best above £6,276")
    assert study.as_json()["frontier"] == [
        {"cost": 1200, "effect": 8, "from": 0, "strategy": "Monotherapy"},
        {"cost": 7476, "effect": 9, "from": 6276, "strategy": "Combination therapy"},
    ]


def test_a_third_criterion_is_left_out_or_chosen():
    diagram = therapies(20_000)
    harm = utility("Strokes", [3, 1, 3, 3], ["Therapy"], criterion="Harm")
    criteria = (*diagram.criteria, Criterion("Harm", "strokes", minimise=True, weight=1e6))
    diagram = replace(diagram, nodes=(*diagram.nodes, harm), criteria=criteria)
    assert "Harm counts for nothing" in told.limits(diagram, found_for(diagram))
    verdict = told.verdict(found_for(diagram, None, "Harm"))
    assert verdict.startswith("Herbs is best above £500 a stroke avoided.")
    for pair in (("Cost", "Cost"), ("Cost", "Fame")):
        with pytest.raises(ModelError, match=pair[1]):
            found_for(diagram, *pair)


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(few_strategies, "MOST_LISTED", 0)
    monitor, steps = Monitor(), itertools.count(1)
    found = found_for(
        therapies(), monitor=monitor, on_progress=lambda _: next(steps) == 2 and monitor.stop()
    )
    assert not found.proved and "(not proved)" in told.verdict(found)
    assert told.limits(therapies(), found).startswith("The search was stopped.")


def test_the_search_ends_on_a_frontier_that_is_a_curve():
    diagram = Diagram.of(
        decision("Dose", between=(0, 4)),
        utility("Drug", parents=["Dose"], formula="100 * Dose", criterion="Cost"),
        utility(
            "Life",
            parents=["Dose"],
            formula="sqrt(Dose)",
            criterion="Effect",
        ),
        criteria=therapies().criteria,
    )
    found = found_for(diagram, time_limit=60)
    assert not found.reason and not found.proved and 5 < len(found.strategies) < 100
    for each in found.strategies:
        assert each.effect == pytest.approx((each.cost / 100) ** 0.5, abs=0.02)


def test_openmarkovs_frontiers(shared):
    folder = shared / "cases" / "openmarkov"
    references = json.loads((folder / "reference.json").read_text("utf-8"))
    names = [n for n, each in references.items() if "frontier" in each]
    for name in names:
        diagram = engine.load(folder / name)
        found = found_for(diagram, time_limit=60)
        best = np.array([(each.cost, each.effect) for each in found.strategies])
        assert best == pytest.approx(np.array(references[name]["frontier"]), rel=1e-8), name
        assert found.proved and all(n.weight == 1 for n in diagram.of_kind(Kind.UTILITY))
        for each in found.strategies[1::4]:
            assert each.solution.criteria == pytest.approx(each.criteria), name
    assert names


def test_a_model_that_repeats_has_its_published_ratio():
    verdict = told.verdict(found_for(markov.hiv()))
    assert verdict.startswith("Combination is best above £6,276 a life year.")
    standings = [each.standing for each in found_for(markov.sick_sicker()).compared]
    assert standings == ["frontier", "frontier", "dominated", "frontier"]


def test_a_listed_strategy_is_named_by_the_cases_that_it_reaches():
    diagram = Diagram.of(
        engine.chance("Disease", ["no", "yes"], [0.8, 0.2]),
        decision("Test", ["no", "yes"]),
        engine.chance("Result", ["neg", "pos"], [[0.9, 0.1], [0.2, 0.8]], ["Disease"],
                      when='Test = "yes"'),
        decision("Treat", ["no", "yes"], ["Test", "Result"]),
        utility("Bill", [[0, 900], [50, 950]], ["Test", "Treat"]),
        utility("Life", [[9, 9], [3, 7]], ["Disease", "Treat"], criterion="Effect"),
        criteria=therapies().criteria,
    )  # fmt: skip
    names = {each.name for each in frontier(diagram, engine.solve(diagram)).compared}
    assert {"Don’t test, then treat", "Test, then treat", "Test, then treat if pos"} <= names


def test_a_listing_that_is_stopped_keeps_the_strategies_so_far():
    diagram, monitor = therapies(), Monitor()
    solution = engine.solve(diagram)
    found = frontier(diagram, solution, monitor=monitor, on_progress=lambda _: monitor.stop())
    assert [each.name for each in found.compared] == ["Monotherapy", "Herbs"]
    assert not (found.proved or found.exhaustive)
