"""The analyses of a strategy that is a policy graph, beside those of the exact tables."""

import pytest

import engine
from engine.analysis import summary
from engine.analysis.graph_formats import graph_records
from engine.analysis.policy_table import PolicyTable
from tests.support import hidden
from tests.support.hidden import planning


@pytest.fixture(scope="module")
def both():
    diagram = hidden.machine(6)
    with planning(most_rows=1):
        planned = engine.solve(diagram)
    return diagram, engine.solve(diagram), planned


def test_the_analyses_agree_with_those_of_the_tables(both):
    diagram, exact, planned = both
    assert planned.policy_graph and not exact.policy_graph
    assert planned.trace.marginals["Action"] == pytest.approx(exact.trace.marginals["Action"])
    found = []
    for solution in (exact, planned):
        profile = engine.risk_profile(diagram, solution)
        imposed = engine.impose(diagram, solution, {"Action": "keep"})
        supposed = engine.suppose(diagram, solution, {"Test": "noisy"})
        assert imposed.changed == ("Action",)
        found.append([profile.mean, profile.percentile(10), imposed.value, supposed.value])
    assert found[1] == pytest.approx(found[0])


def test_the_tree_follows_the_graph(both):
    diagram, exact, planned = both
    trees = [engine.StrategyTree(diagram, each).grow(size=20) for each in (exact, planned)]
    leaves = [[b for children in tree.values() for b in children] for tree in trees]
    assert [b.steps for b in leaves[1]] == [b.steps for b in leaves[0]]


def test_uncertain_parameters_are_drawn_through_the_graph():
    diagram = hidden.machine(4)
    exact = engine.uncertainty(diagram, 2)
    with planning(most_rows=1):
        planned = engine.uncertainty(diagram, 2)
    assert planned.kept.best == pytest.approx(exact.kept.best)
    assert planned.kept.totals[0] == pytest.approx(exact.kept.totals[0])


def test_a_small_graph_is_written_out(both):
    diagram, _, planned = both
    text = summary.describe(diagram, planned)
    assert ": decide by what is believed about Machine\n" in text
    assert "Action in year 0:\n  state 1 (Machine: good) → keep\n" in text
    assert "then state 1 if Test is quiet; state 2 if Test is noisy" in text
    table = PolicyTable(diagram, planned, "Action (period 2)")
    assert table.row(0).states[0].startswith("1: good ")
    header, *rows = graph_records(diagram, planned.policy_graph)
    assert sum(row[-1] for row in rows) == pytest.approx(rows[-1][header.index("Step")])
