from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

import engine
from benchmarks import families
from benchmarks.team_problems import broadcast, random_team, recycling, tiger
from engine.bounds import team_search
from engine.bounds.frontier_order import TooWide
from engine.bounds.gap import OptimalityGap
from engine.bounds.relaxation import relax
from engine.bounds.stages import agents_of, is_team_with_memory
from engine.bounds.team_search import TeamSearch
from engine.compiler.relevance import reduced
from engine.lowering import unroll
from engine.lowering.numbering import number
from tests.support.bounds import algebra, case_of, cases, signalling_cases, value_of

pytestmark = pytest.mark.usefixtures("quiet_logarithms")


def searched(network, optimum=-np.inf, room=10**7):
    gap = OptimalityGap(network)
    for _ in TeamSearch(network, agents_of(network), algebra(network), gap, room).turns():
        assert gap.upper_bound >= optimum - 1e-9
    assert gap.closed
    return gap


def remembering(seed):
    """A random team, whose second agent also gets a look at the start or hears the first."""
    team = random_team(states=2, seed=seed)
    diagram = replace(team, moves=team.moves.round() if seed % 2 else team.moves).staged(2)
    extra = [
        engine.chance("Glimpse", ["a", "b"], [0.8, 0.2, 0.2, 0.8], ["State 0"]),
        engine.chance("News", ["a", "b"], [0.6, 0.4, 0.1, 0.9], ["State 0"], finding="a"),
    ]
    seen = {
        "Act 1.0": ("Glimpse",),
        "Act 1.1": ("Glimpse", ["Reading 1.1", "Act 0.0"][seed % 3 > 1]),
    }
    nodes = [replace(node, parents=seen.get(node.name, node.parents)) for node in diagram.nodes]
    setting = [{}, {"combination": "product"}, {"risk_tolerance": 3}, {"risk_tolerance": -3}]
    return replace(diagram, nodes=(*extra, *nodes), **setting[seed // 2 % 4])


@pytest.mark.parametrize("patience", [1, 16])
def test_any_small_diagram_is_solved_exactly(monkeypatch, patience):
    monkeypatch.setattr(team_search, "_FIRST_PATIENCE", patience)
    monkeypatch.setattr(team_search, "_WHOLE_PROBLEM", 2)
    teams = [case_of(remembering(seed), seed) for seed in range(patience, patience + 8)]
    solved = 0
    for case in [*cases()[patience::5], *signalling_cases()[patience % 2 :: 2], *teams]:
        with suppress(TooWide):
            gap = searched(case.network, case.optimum)
            assert gap.value == pytest.approx(case.optimum), case.seed
            assert value_of(case, gap.strategy) == pytest.approx(case.optimum), case.seed
            solved += 1
    assert solved > 70


@pytest.mark.parametrize(
    ("diagram", "published"),
    [(tiger().staged(5), 7.026451), (broadcast().staged(5, True), 4.79)],
)
def test_published_optima(diagram, published):
    assert searched(reduced(number(diagram))).value == pytest.approx(published, abs=1e-6)


@pytest.mark.parametrize("team", [tiger((0.9, 0.7, 0.8)), recycling(), random_team()])
def test_the_strategy_has_its_value_and_a_frame_the_same_optimum(team):
    network = reduced(number(team.staged(3)))
    gap, framed = searched(network), reduced(number(unroll(team.framed(3)).diagram))
    settled = network.following(gap.strategy)
    assert relax(settled, algebra(settled), lambda: 2**20, 10**8).bound == pytest.approx(gap.value)
    assert searched(framed).value == pytest.approx(gap.value)
    assert is_team_with_memory(agents_of(framed))


def test_forgetful_and_lone_decision_makers_are_left_to_other_methods():
    for diagram in (families.relay(4), families.short_memory(4), families.full_memory(4)):
        assert not is_team_with_memory(agents_of(reduced(number(diagram))))


def test_it_gives_up_when_out_of_room():
    with pytest.raises(TooWide):
        searched(reduced(number(tiger().staged(6))), room=10**4)


def test_the_solver_proves_the_tiger():
    solution = engine.solve(tiger().framed(5), time_limit=60)
    assert solution.guarantee == "optimal"
    assert solution.value == pytest.approx(7.026451)
