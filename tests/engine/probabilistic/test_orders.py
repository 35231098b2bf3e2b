import random

import pytest

from engine.probabilistic import following
from engine.probabilistic.orders import as_late_as_possible, tidying_early
from tests.engine.probabilistic.test_against_a_loop import compare, random_model


@pytest.mark.parametrize("seed", range(20))
def test_parents_come_first_and_nothing_comes_forward_before_the_evidence(seed):
    draw = random.Random(seed)
    parents = {node: draw.sample(range(node), min(node, draw.randint(0, 2))) for node in range(15)}
    late = as_late_as_possible(parents, [5, *range(10, 15)])
    early = tidying_early(late, parents, [draw.randint(1, 3) for _ in parents], {5})
    assert sorted(early) == sorted(late) and early[: late.index(5)] == late[: late.index(5)]
    assert all(early.index(each) < early.index(node) for node in early for each in parents[node])


def test_a_counter_steps_on_as_soon_as_it_can():
    parents = {0: [], 1: [0], 2: [0, 1], 3: [], 4: [3, 2]}  # age, failure, age again
    late = as_late_as_possible(parents, [1, 3, 4])
    assert (late, tidying_early(late, parents, [9, 2, 9, 2, 1], ())) == (
        [0, 1, 3, 2, 4],
        [*parents],
    )


@pytest.mark.parametrize("seed", range(100, 108))
def test_the_order_changes_no_value(seed, monkeypatch):
    def tidy(parents, ends):
        late = as_late_as_possible(parents, ends)
        return tidying_early(late, parents, [1] * 99, ())

    diagram = random_model(seed)
    diagram = diagram.with_nodes(*(node.updated(finding=None) for node in diagram))
    monkeypatch.setattr(following, "as_late_as_possible", tidy)
    compare(diagram, 3)
