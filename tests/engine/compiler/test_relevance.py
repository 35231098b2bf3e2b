import networkx as nx
import numpy as np
import pytest

import engine
from engine.compiler import relevance
from engine.lowering.numbering import number
from tests.support import examples
from tests.support.effort import scaled


def random_structure(seed):
    rng = np.random.default_rng(seed)
    nodes, variables, influenced = [], [], set()
    for index in range(rng.integers(6, 26)):
        recent = variables[-int(rng.integers(2, 7)) :]
        parents = [name for name in recent if rng.random() < 0.45]
        name, draw = f"N{index}", rng.random()
        if draw < 0.22:
            nodes.append(engine.utility(name, np.ones([2] * len(parents)), parents))
            continue
        variables.append(name)
        if draw < 0.5 or influenced.intersection(parents):
            influenced.add(name)
        if draw < 0.5:
            nodes.append(engine.decision(name, ["a", "b"], parents))
        else:
            finding = "a" if name not in influenced and rng.random() < 0.2 else None
            table = np.full([2] * (len(parents) + 1), 0.5)
            nodes.append(engine.chance(name, ["a", "b"], table, parents, finding=finding))
    return engine.Diagram.of(
        *nodes,
        recall=str(rng.choice(["limited", "limited", "perfect"])),
        combination=str(rng.choice(["sum", "sum", "product"])),
    )


def by_d_separation(diagram):
    """Requisite observations and relevance groups, straight from their definitions."""
    evidence = {node.name for node in diagram if node.finding}
    utilities = {node.name for node in diagram.of_kind(engine.Kind.UTILITY)}
    graph = nx.DiGraph()
    graph.add_nodes_from(diagram.order)
    for node in diagram:
        parents = diagram.known_at(node.name) if node.is_free else node.parents
        graph.add_edges_from((parent, node.name) for parent in parents if parent not in evidence)

    def matters(node, decision):
        below = utilities & nx.descendants(graph, decision)
        given = {decision, *graph.predecessors(decision), *evidence} - {node}
        if diagram.combination == "product":
            given |= utilities - below
        return bool(below) and not nx.is_d_separator(graph, {node}, below, given)

    while useless := [
        (parent, decision)
        for decision in diagram.decisions
        for parent in graph.predecessors(decision)
        if not matters(parent, decision)
    ]:
        graph.remove_edges_from(useless)
    requisite = {decision: set(graph.predecessors(decision)) for decision in diagram.decisions}
    graph.add_edges_from((f"policy {decision}", decision) for decision in diagram.decisions)
    needs = nx.DiGraph()
    needs.add_nodes_from(diagram.decisions)
    for decision in diagram.decisions:
        graph.remove_edge(f"policy {decision}", decision)
        others = [other for other in diagram.decisions if other != decision]
        needs.add_edges_from((decision, o) for o in others if matters(f"policy {o}", decision))
        graph.add_edge(f"policy {decision}", decision)
    return requisite, needs


@pytest.mark.parametrize("batch", range(scaled(4)))
def test_bayes_ball_agrees_with_d_separation(batch):
    for seed in range(100 * batch, 100 * batch + 100):
        diagram = random_structure(seed)
        network = number(diagram)
        found = relevance.analyse(network)
        requisite, needs = by_d_separation(diagram)
        names = network.names
        assert {
            names[decision]: {names[node] for node in seen}
            for decision, seen in found.requisite.items()
        } == requisite, seed
        groups = [frozenset(names[decision] for decision in group) for group in found.groups]
        assert set(groups) == set(map(frozenset, nx.strongly_connected_components(needs))), seed
        place = {decision: index for index, group in enumerate(groups) for decision in group}
        assert all(place[needed] <= place[decision] for decision, needed in needs.edges), seed


def test_false_solubility_is_seen_through():
    assert not relevance.analyse(number(examples.false_solubility())).soluble


def test_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(relevance, "MAX_REMEMBERED", 2000)
    with pytest.raises(engine.TooLarge, match="limited recall"):
        engine.solve(examples.pigs(100, "perfect"), method="spu")
