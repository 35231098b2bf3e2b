import math

import networkx as nx
import numpy as np
import pytest

import engine
from benchmarks import families
from engine.compiler import joining, junction, ordering
from engine.compiler.scopes import Scopes
from tests.support import examples, oracle


def solved(diagram, **options):
    monitor = engine.Monitor()
    solution = engine.solve(diagram, monitor=monitor, method="spu", max_sweeps=2, **options)
    return solution, monitor.junction()


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("options", [{"graph": "tree"}, {"graph": "loopy", "cluster_budget": 27}])
def test_running_intersection_and_decision_clusters(seed, options):
    solution, view = solved(engine.random_limid(30, seed=seed), **options)
    for separator in view.separators:
        for end in separator.clusters:
            assert set(separator.nodes) <= set(view.clusters[end].nodes)
    for name in {name for cluster in view.clusters for name in cluster.nodes}:
        graph = nx.MultiGraph([s.clusters for s in view.separators if name in s.nodes])
        graph.add_nodes_from(i for i, c in enumerate(view.clusters) if name in c.nodes)
        assert nx.is_tree(graph), name
    for cluster in view.clusters:
        for name in cluster.decisions:
            assert {name, *solution.policies[name].observed} <= set(cluster.nodes)


def test_a_loopy_graph_keeps_to_its_budget():
    _, view = solved(families.lattice(8), graph="loopy", cluster_budget=32)
    assert not view.is_tree
    assert max(cluster.entries for cluster in view.clusters) <= 32


@pytest.mark.parametrize("rule", range(5))
def test_an_order_costs_what_eliminating_by_hand_does(rule):
    rng, sizes = np.random.default_rng(rule), [2, 3, 4] * 10
    scopes = [tuple(rng.choice(30, 3, replace=False).tolist()) for _ in range(40)]
    flat, bits = Scopes.of(scopes), np.log2(sizes)
    order, entries, _ = ordering._greedy(
        flat.axes, flat.starts, bits, np.zeros(30, bool), rule, math.inf, math.inf
    )
    left, clusters = list(map(set, scopes)), []
    for variable in order.tolist():
        cluster = set().union(*(scope for scope in left if variable in scope))
        left = [*(scope for scope in left if variable not in scope), cluster - {variable}]
        clusters.append(math.prod(sizes[each] for each in cluster))
    assert not any(left) and entries == pytest.approx(sum(clusters))
    assert junction.tree(flat, sizes, order, math.inf).joins[:, 3].max() <= max(clusters)


def test_a_graph_that_outgrows_its_room_is_built_again(monkeypatch):
    diagram, empty = families.lattice(5), joining.empty
    usual, _ = solved(diagram)
    monkeypatch.setattr(joining, "empty", lambda sizes, room: empty(sizes, room // 50))
    assert solved(diagram)[0].value == usual.value


def test_cluster_beliefs_are_joint_marginals():
    diagram = examples.pigs(3)
    solution, view = solved(diagram)
    joint = oracle.joint(diagram, solution.policies)
    names = [node.name for node in diagram if node.states]
    for index, cluster in enumerate(view.clusters):
        expected = np.einsum(joint, range(len(names)), [names.index(n) for n in cluster.nodes])
        assert view.belief(index) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"graph": "tree"}, {"method": "elimination"}])
def test_a_tree_past_the_memory_limit_is_refused(options):
    diagram = families.process(2, width=9)
    with pytest.raises(engine.TooLarge, match="1 MB"):
        engine.solve(diagram, memory_limit=1, **options)


def test_the_automatic_graph_is_loopy_only_when_it_must_be():
    assert solved(families.lattice(5))[0].graph == "tree"
    assert solved(families.lattice(26), time_limit=1)[0].graph == "loopy"


def test_a_policy_too_wide_for_a_table_keeps_the_telling_observations():
    nodes = [engine.chance("Truth", ["a", "b"], [0.5, 0.5])]
    nodes.append(engine.chance("Echo", ["a", "b"], [0.99, 0.01, 0.01, 0.99], ["Truth"]))
    nodes += [
        engine.chance(f"Near{i}", ["a", "b"], [0.8, 0.2, 0.2, 0.8], ["Truth"]) for i in range(3)
    ]
    nodes += [
        engine.chance(f"Far{i}", ["a", "b"], [0.6, 0.4, 0.4, 0.6], ["Echo"]) for i in range(70)
    ]
    diagram = engine.Diagram.of(
        *nodes,
        engine.decision("Guess", ["a", "b"], [node.name for node in nodes[2:]]),
        engine.utility("Right", [1, 0, 0, 1], ["Truth", "Guess"]),
        recall="limited",  # perfect recall would get a policy graph
    )
    solution = engine.solve(diagram, time_limit=1)
    policy = solution.policies["Guess"]
    assert {"Near0", "Near1", "Near2"} <= set(policy.observed)
    assert sorted([*policy.observed, *policy.omitted]) == sorted(diagram["Guess"].parents)
    assert solution.expected_utility > 0.896  # which is all that the near ones give
    assert solution.guarantee == "none"


def test_barren_nodes_too_wide_for_a_tree_do_not_spoil_the_proof():
    grid = []
    for row in range(30):
        for column in range(30):
            parents = [
                f"G{r}_{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0
            ]
            table = np.broadcast_to([0.25, 0.75], [2] * (len(parents) + 1))
            grid.append(engine.chance(f"G{row}_{column}", ["a", "b"], table, parents))
    solution = engine.solve(engine.edits.add_nodes(examples.oil_wildcatter(), *grid), time_limit=2)
    assert (solution.guarantee, solution.expected_utility) == ("optimal", pytest.approx(22.5))
    assert not solution.marginals_exact
    assert solution.marginals["G29_29"] == pytest.approx([0.25, 0.75], abs=0.05)
