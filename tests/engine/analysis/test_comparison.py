"""Before and after an edit, named scenarios, and a team's baselines."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import ModelError, Scenario, edits, parameter_edits, scenario_edits, state_edits
from engine.analysis import summary
from engine.formats import native
from engine.narration.blocks import Text
from engine.narration.case import Case
from engine.narration.differences import differences
from engine.narration.topics import comparison, scenarios, team
from meugui.resources import EXAMPLES
from tests.support import oracle


def told(topic, diagram, **arguments):
    case = Case(diagram, engine.solve(diagram), **arguments)
    findings = topic.findings(case, topic.compute(case))
    return " ".join(each.text for each in findings if isinstance(each, Text))


def compared(old, new):
    return engine.compare(old, engine.solve(old), new, engine.solve(new))


@pytest.fixture(scope="module")
def oil():
    dear = Scenario("Dear", {"test_price": 18})
    poor = Scenario("Poor", {"wet_revenue": "drilling_cost + 10"})
    return replace(engine.load(EXAMPLES / "oil_wildcatter.meu"), scenarios=(dear, poor))


@pytest.mark.parametrize("seed", range(25))
def test_the_loss_from_keeping_a_strategy_matches_enumeration(seed):
    old, rng = oracle.random_diagram(seed), np.random.default_rng(seed)
    utilities = old.of_kind(engine.Kind.UTILITY)
    new = old.with_nodes(*(u.updated(table=rng.integers(0, 7, u.table.shape)) for u in utilities))
    if seed % 2:
        new = edits.add_nodes(new, engine.chance("Extra", [*"ab"], [0.5, 0.5]))
    found, best = compared(old, new), oracle.optimum(new)
    assert found.difference == pytest.approx(best - oracle.optimum(old), abs=1e-9)
    kept = oracle.value(new, found.before.solution.policies)
    assert found.loss == pytest.approx(best - kept, abs=1e-9)
    assert found.changed or not found.loss


def test_an_edit_is_told_from_what_to_what(oil):
    new = parameter_edits.update_parameter(oil, "test_price", value=18)
    assert told(comparison, new, baseline=(oil, engine.solve(oil))) == (
        "What differs: test_price from 10 to 18. The expected utility falls from 22.5 to 20, and "
        "the strategy changes from “test, then drill unless diffuse” to “don’t test, then drill”. "
        "Keeping the old strategy would lose 5.5."
    )


def test_only_typed_inputs_differ(oil):
    new = edits.update(oil, "Oil", table=[0.4, 0.4, 0.2], position=(0, 0))
    assert differences(oil, replace(new, risk_tolerance=500)) == [
        ("Risk tolerance", "none", "500"),
        ("Chance that Oil is dry", "0.5", "0.4"),
        ("Chance that Oil is wet", "0.3", "0.4"),
    ]


def test_a_comparison_follows_new_names(oil):
    new = parameter_edits.update_parameter(
        edits.rename(oil, "Result", "Echo"), "test_price", name="fee"
    )
    found = compared(oil, new)
    assert found.renamed == (("Result", "Echo"), ("test_price", "fee"))
    assert (found.changed, found.loss, differences(found.before.diagram, new)) == ((), 0, [])


def test_a_strategy_is_not_kept_where_its_rules_would_be_misread(oil):
    for new in (
        state_edits.reorder_states(oil, "Result", oil["Result"].states[::-1]),
        edits.remove_nodes(oil, ["Result"]),
    ):
        found = compared(oil, new)
        assert found.loss is None and "“Result”" in found.reason


def test_scenarios_are_solved_afresh(oil):
    dear, poor = (each.comparison for each in engine.compare_scenarios(oil, engine.solve(oil)))
    assert (dear.after.solution.value, dear.loss) == pytest.approx((20, 5.5))
    direct = engine.solve(engine.set_parameters(oil, {"wet_revenue": 80}))
    assert poor.after.solution.value == pytest.approx(direct.value)
    assert "In “Dear” (test_price from 10 to 18), the expected" in told(scenarios, oil)


def test_a_scenario_that_cannot_be_solved_spoils_no_other(oil):
    broken = replace(oil, scenarios=(Scenario("Typo", {"tset_price": 1}), *oil.scenarios))
    assert "“Typo” could not be solved. There is no parameter" in told(scenarios, broken)


def test_scenarios_are_saved_outdate_nothing_and_follow_their_parameters(oil):
    assert native.loads(native.dumps(oil)) == oil != replace(oil, scenarios=())
    assert engine.same_problem(oil, scenario_edits.remove_scenario(oil, "Dear"))
    renamed = parameter_edits.update_parameter(oil, "drilling_cost", name="rig")
    renamed = parameter_edits.update_parameter(renamed, "test_price", name="fee")
    assert [each.values for each in renamed.scenarios] == [{"fee": 18}, {"wet_revenue": "rig + 10"}]
    removed = parameter_edits.remove_parameter(
        parameter_edits.remove_parameter(renamed, "fee"), "rig"
    )
    assert [each.values for each in removed.scenarios] == [{}, {"wet_revenue": "70 + 10"}]


def test_applying_a_scenario_loses_no_case(oil):
    def value(diagram, name):
        return engine.solve(scenario_edits.in_scenario(diagram, name)).value

    applied = scenario_edits.apply_scenario(oil, "Dear")
    assert applied.parameter("test_price").value == 18
    assert value(applied, "Poor") == value(oil, "Poor")
    assert value(applied, "Former base case") == pytest.approx(22.5)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("Dear", {}, "already a scenario"),
        (" ", {}, "needs a name"),
        ("New", {"nothing": 1}, "no parameter"),
        ("New", {"test_price": float("inf")}, "finite"),
        ("New", {"test_price": "2 * test_price"}, "circular"),
        ("New", {"test_price": "wet_revenu"}, "Did you mean"),
    ],
)
def test_a_bad_scenario_is_refused(oil, name, values, cause):
    with pytest.raises(ModelError, match=cause):
        scenario_edits.add_scenario(oil, name, values)


@pytest.mark.parametrize("seed", range(25))
def test_a_teams_baselines_match_enumeration(seed):
    diagram = oracle.random_diagram(seed, max_strategies=100, recall="limited")
    deciders = [node for node in diagram if node.has_choice]
    names = {node.name for node in deciders}
    hidden = {
        "blind": {node.name for node in diagram},
        "no_signals": names | diagram.descendants(*names),
        "choices_unseen": names,
    }
    for each in engine.team_baselines(diagram, engine.solve(diagram)):
        if each.sees_more:
            assert each.is_upper_bound and each.solution.value >= oracle.optimum(diagram) - 1e-9
            continue
        unseen = hidden[each.arrangement]
        fewer = (
            n.updated(parents=tuple(p for p in n.parents if p not in unseen)) for n in deciders
        )
        assert each.solution.value == pytest.approx(oracle.optimum(diagram.with_nodes(*fewer)))


def test_a_team_is_told_its_baselines():
    text = told(team, engine.load(EXAMPLES / "pig_breeding.meu"))
    assert "the best strategy would be worth 729.225, which nothing can beat" in text


@pytest.mark.parametrize("zero", [0, -22.5, 1e6])
def test_whether_a_bound_is_useful_does_not_depend_on_the_zero(oil, zero):
    diagram = edits.add_nodes(oil, engine.utility("Zero", zero))
    best = engine.solve(diagram)
    near, far = (
        summary.guarantee(diagram, replace(best, guarantee="none", upper_bound=best.value + gap))
        for gap in (50, 500)
    )
    assert "at most 50 below" in near.text and "No useful bound was proved" in far.detail
