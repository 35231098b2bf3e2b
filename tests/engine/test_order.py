import itertools
from dataclasses import replace

import numpy as np
import pytest

import engine
from engine import Diagram, Kind, ModelError, chance, decision, utility
from engine.model.precedence import unordered_decisions
from engine.model.structure_edits import order_decisions, reverse_arc
from tests.support import decision_trees, oracle
from tests.support.effort import scaled
from tests.support.orders import SIDES, guessing


def coin(name):
    return chance(name, SIDES, [0.5, 0.5])


def match(name, *parents):
    return utility(name, np.arange(2 ** len(parents)) % 3, parents)


def loosely_ordered(seed):
    """Three decisions with few arcs between them, among coins that they may see."""
    rng = np.random.default_rng(seed)
    nodes = []

    def some(most):
        names = [node.name for node in nodes if node.states]
        return list(rng.permutation(names)[: rng.integers(most + 1)])

    for index, kind in enumerate("X" + "".join(rng.permutation(list("XXXXDDD")))):
        parents = some(2 if kind == "X" else 1)
        table = rng.dirichlet([0.4, 0.4], [2] * len(parents))
        if kind == "X":
            seen = "h" if rng.random() < 0.05 else None
            nodes.append(chance(f"X{index}", SIDES, table, parents, finding=seen))
        else:
            settled = rng.choice([{}, {"finding": "h"}, {"table": table}], p=[0.86, 0.07, 0.07])
            nodes.append(decision(f"D{index}", SIDES, parents, **settled))
    for index in range(3):
        parents = some(3)
        nodes.append(utility(f"U{index}", rng.random([2] * len(parents)), parents))
    settings = rng.choice([{}, {}, {"combination": "product"}, {"risk_tolerance": 0.5}])
    diagram = Diagram.of(*nodes, **settings)
    if any(problem.blocks_solving for problem in engine.problems(diagram)):
        return loosely_ordered([*np.atleast_1d(seed), 1])
    return replace(diagram, decision_order=tuple(rng.permutation(diagram.decisions).tolist()))


def rolled_back(diagram):
    """The optimum under perfect recall, by folding back the whole decision tree."""
    axes = [node.name for node in diagram if node.kind is not Kind.UTILITY]
    total, tolerance = oracle.total_utility(diagram), diagram.risk_tolerance
    weights = oracle.chance_weights(diagram)
    worth = weights * (total if tolerance is None else -np.exp(-total / tolerance))
    for name in reversed([name for name in diagram.decisions if diagram[name].is_free]):
        known = {name, *diagram.known_at(name)}
        hidden = tuple(axis for axis, other in enumerate(axes) if other not in known)
        worth = worth.sum(hidden, keepdims=True).max(axes.index(name), keepdims=True)
    return worth.sum()


@pytest.mark.parametrize("gives_up", [False, True])
def test_the_order_is_never_passed_over_where_it_matters(monkeypatch, gives_up):
    if gives_up:
        monkeypatch.setattr("engine.model.precedence._MOST_VISITS", 0)
    quiet = mattered = false_alarms = 0
    for seed in range(scaled(400)):
        diagram = loosely_ordered(seed)
        orders = {
            (other := replace(diagram, decision_order=order)).decisions: other
            for order in itertools.permutations(diagram.decisions)
        }
        matters = np.ptp([rolled_back(other) for other in orders.values()]) > 1e-12
        found = unordered_decisions(diagram)
        assert found or not matters, seed
        mattered += matters
        quiet += len(orders) > 1 and not found
        false_alarms += bool(found) and not matters
    assert mattered > scaled(25) and (gives_up or quiet > 2 * false_alarms)


def test_nor_is_it_passed_over_with_conditions():
    quiet = mattered = 0
    for seed in range(scaled(250)):
        problem = decision_trees.Problem(seed)
        diagram, optima = problem.diagram, {}
        if not 2 <= len(diagram.decisions) <= 4:
            continue
        for order in itertools.permutations(diagram.decisions):
            if replace(diagram, decision_order=order).decisions == order:
                problem.decisions = order
                optima[order] = problem.optimum()
        matters, found = np.ptp(list(optima.values())) > 1e-9, unordered_decisions(diagram)
        assert found or not matters, seed
        assert len(optima) > 1 or not found, seed
        assert engine.open_order(replace(diagram, free_order=True)) is None
        mattered += matters
        quiet += len(optima) > 1 and not found
    assert mattered > scaled(2) and quiet > scaled(25)


def test_the_other_readings_are_valued_and_named():
    found = engine.open_order(guessing(), time_limit=60)
    assert found.decisions == ("B", "A")
    assert [(other.diagram.decisions, other.value) for other in found.orders] == [(("A", "B"), 101)]
    assert found.team.value == pytest.approx(oracle.optimum(found.team.diagram))
    assert "takes “B” first" in found.assumption and "The other order gives 101." in found.sentences
    assert found.free.value == 101 and "use a free order, which gives 101." in found.sentences[2]
    assert engine.open_order(found.orders[0].diagram, time_limit=60).orders[0].value == 51
    assert engine.open_order(guessing(), time_limit=0).orders[0].value is None


def test_each_alternative_makes_the_swap_that_it_names():
    for seed in range(60):
        found = engine.open_order(loosely_ordered(seed), time_limit=0)
        for other in found.orders if found else ():
            before, after = found.diagram.decisions, other.diagram.decisions
            first, second = other.swapped
            assert before.index(first) > before.index(second)
            assert after.index(first) < after.index(second)


def test_an_order_that_cannot_matter_is_not_mentioned():
    a, b = decision("A", SIDES, "X"), decision("B", SIDES, "Y")
    apart = Diagram.of(
        *map(coin, "XYP"), a, b, match("U", "A", "X", "P"), match("V", "B", "Y", "P")
    )
    same_view = Diagram.of(coin("X"), a, decision("B", SIDES, "X"), match("U", "A", "B", "X"))
    settled = engine.edits.add_arc(guessing(), "A", "B")
    for diagram in (apart, same_view, settled, replace(guessing(), recall="limited")):
        assert engine.open_order(diagram) is None
    assert engine.open_order(replace(apart, risk_tolerance=1), time_limit=0) is not None


def test_hundreds_of_decisions_take_a_few_balls_each():
    nodes = [coin("W")]
    for i in range(300):
        sensor = chance(f"X{i}", SIDES, [0.7, 0.3, 0.3, 0.7], "W")
        nodes += [sensor, decision(f"D{i}", SIDES, f"X{i}"), match(f"U{i}", f"D{i}", "W")]
    balls = []
    assert len(unordered_decisions(Diagram.of(*nodes), lambda: balls.append(1))) == 300
    assert len(balls) <= 3 * 300


def test_any_order_that_the_arcs_allow_can_be_asked_for():
    for seed in range(40):
        diagram = loosely_ordered(seed)
        for order in itertools.permutations(diagram.decisions):
            if replace(diagram, decision_order=order).decisions == order:
                assert order_decisions(diagram, order).decisions == order
            else:
                with pytest.raises(ModelError, match="must be taken first"):
                    order_decisions(diagram, order)


def test_reversing_an_arc_leaves_the_problem_as_it_was():
    reversals = 0
    for seed in range(scaled(150)):
        diagram = loosely_ordered(seed)
        if seed % 2:  # a table that ignores a parent is turned without Bayes' rule
            node = diagram.of_kind(Kind.CHANCE)[-1]
            flat = np.broadcast_to(node.table[:1], node.table.shape)
            diagram = diagram.with_nodes(replace(node, table=flat)) if node.parents else diagram
        for parent, child in ((p, node.name) for node in diagram for p in node.parents):
            try:
                turned = reverse_arc(diagram, parent, child)
            except ModelError:
                continue
            reversals += 1
            assert turned.decisions == diagram.decisions
            assert all(turned.known_at(d) == diagram.known_at(d) for d in diagram.decisions)
            assert not any(problem.blocks_solving for problem in engine.problems(turned))
            assert rolled_back(turned) == pytest.approx(rolled_back(diagram))
    assert reversals > scaled(100)


def test_a_reversal_that_would_reorder_the_decisions_is_refused():
    diagram = Diagram.of(
        coin("P"),
        decision("A", SIDES, "P"),
        decision("B", SIDES),
        chance("Q", SIDES, [0.9, 0.1, 0.9, 0.1, 0.2, 0.8, 0.2, 0.8], ["B", "P"]),
        utility("U", [100, 0, 0, 100], ["P", "B"]),
    )
    with pytest.raises(ModelError, match="order of the decisions"):
        reverse_arc(diagram, "P", "Q")
