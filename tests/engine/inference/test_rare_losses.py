"""Losses too rare for any sample to meet, in diagrams too wide for a junction tree."""

import math
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, chance, decision, utility
from engine.compiler import ordering
from engine.factors import Factor
from engine.inference.averaging import Averager
from engine.lowering import lower
from engine.solvers.valuation import Valuation
from tests.support import oracle

SIDE, RARE, LOSS = 22, 1e-7, -1e9


def wide(*more):
    """A lattice of fair coins that pays 1 for heads in its last corner, and 100 for acting."""
    nodes = []
    for row, column in np.ndindex(SIDE, SIDE):
        parents = [f"{r},{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
        heads = [[0.5], [0.3, 0.7], [0.2, 0.5, 0.5, 0.8]][len(parents)]
        table = [each for p in heads for each in (p, 1 - p)]
        nodes.append(chance(f"{row},{column}", ["h", "t"], table, parents))
    pay = utility("Prize", [1, 0], [nodes[-1].name]), utility("Fee", [100, 0], ["Act"])
    return Diagram.of(*nodes, decision("Act", ["yes", "no"]), *pay, *more, recall="limited")


CORNER = f"{SIDE - 1},{SIDE - 1}"
FIRE = chance("Fire", ["yes", "no"], [RARE, 1 - RARE])
CASES = {  # the nodes, and the amount lost with its chance
    "alone": ([FIRE, utility("Loss", [LOSS, 0], ["Fire"])], LOSS, RARE),
    "twice": ([FIRE, *(utility(n, [LOSS, 0], ["Fire"]) for n in "AB")], 2 * LOSS, RARE),
    "beside the lattice": (
        [FIRE, utility("Loss", [LOSS, 0, 0, 0], ["Fire", CORNER])], LOSS, RARE / 2
    ),
    "caused by the lattice": (
        [
            chance("Fire", ["yes", "no"], [2 * RARE, 1 - 2 * RARE, 0, 1], [CORNER]),
            utility("Loss", [LOSS, 0], ["Fire"]),
        ],
        LOSS, RARE,
    ),
    "behind evidence": (
        [
            FIRE,
            chance("Alarm", ["on", "off"], [0.5, 0.5, 0, 1], ["Fire"], finding="off"),
            utility("Loss", [LOSS, 0], ["Fire"]),
        ],
        LOSS, RARE / 2,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_a_rare_loss_counts_in_the_value_and_the_deviation(name, monkeypatch):
    monkeypatch.setattr(ordering, "_MOST_FRUITLESS_WORK", 0)  # no order would do
    nodes, loss, rarity = CASES[name]
    diagram = wide(*nodes)
    found = engine.solve(diagram, method="spu", memory_limit=8, time_limit=2)
    assert 0 < found.standard_error < 1
    assert found.value == pytest.approx(100.5 + loss * rarity, abs=5 * found.standard_error)
    profile = engine.risk_profile(diagram, found)
    assert not profile.moments_exact and profile.mean == pytest.approx(found.value, abs=5)
    assert profile.standard_deviation == pytest.approx(-loss * math.sqrt(rarity), rel=0.03)


@pytest.mark.parametrize("tolerance", [1e8, 1e11])
@pytest.mark.parametrize("name", ["caused by the lattice", "behind evidence"])
def test_a_rare_loss_counts_under_a_risk_attitude(name, tolerance, monkeypatch):
    monkeypatch.setattr(ordering, "_MOST_FRUITLESS_WORK", 0)
    nodes, loss, rarity = CASES[name]
    diagram = replace(wide(*nodes), risk_tolerance=tolerance)
    found = engine.solve(diagram, method="spu", memory_limit=8, time_limit=1e-3)  # in a hurry
    cost = tolerance * math.log1p(rarity * math.expm1(-loss / tolerance))
    assert 0 < found.standard_error < cost / 4
    assert found.certain_equivalent == pytest.approx(100.5 - cost, abs=5 * found.standard_error)
    assert found.expected_utility == pytest.approx(100.5 + loss * rarity, abs=5)


def test_an_estimate_is_never_above_the_bound():
    estimate = Valuation(None, {}, 5.0, 1.0, None, False)
    assert [estimate.at_most(bound).value for bound in (None, 6.0, 4.0)] == [5, 5, 4]


@pytest.mark.parametrize("seed", range(30))
def test_averaging_gives_each_utility_its_expectation(seed):
    diagram = replace(oracle.random_diagram(seed, recall="limited"), combination="sum")
    found = engine.solve(diagram := replace(diagram, risk_tolerance=None))
    network = lower(diagram, found.policies).network
    tables = [Factor(network.parents[node], scores) for node, scores in network.scores.items()]
    for node, mean in zip(
        network.scores, Averager(network, 1, lambda: None).averaged(tables), strict=True
    ):
        assert mean.values == pytest.approx(found.utilities[network.names[node]])
