from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.compiler.choice import affordable_loopy
from engine.compiler.relevance import reduced
from engine.inference.messages import Messages
from engine.inference.sampling import estimate
from engine.lowering.numbering import number


def loopy_graph(diagram):
    monitor = engine.Monitor()
    engine.solve(diagram, monitor=monitor, method="spu", graph="loopy", max_sweeps=1)
    return monitor.junction()


@pytest.mark.parametrize("side", [4, 7])
@pytest.mark.parametrize("signals", ["chain", "tree", "grid"])
def test_the_loopy_graph_keeps_each_sensors_decisions_exact(signals, side):
    network = reduced(number(engine.sensor_network(side, side, signals=signals)))
    plan = affordable_loopy(network, engine.Options())
    cut = {network.names[plan.graph.scopes[leaf][0]].split()[0] for leaf, _ in plan.graph.links}
    assert cut
    assert cut <= {"Hidden", "Signal"}  # what sensors share; never a reading or a guess


def test_each_guess_is_made_in_a_cluster_with_its_hidden_state():
    diagram = engine.sensor_network(4, 4, signals="tree")
    clusters = [set(cluster.nodes) for cluster in loopy_graph(diagram).clusters]
    for sensor in range(1, 17):
        guess = diagram[f"Guess {sensor}"]
        assert any(nodes >= {guess.name, *guess.parents, f"Hidden {sensor}"} for nodes in clusters)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("field", ["chain", "tree"])
def test_the_loopy_graph_is_a_tree_when_the_field_and_the_signal_path_are(field, seed):
    assert loopy_graph(engine.sensor_network(4, 5, field=field, seed=seed)).is_tree


@pytest.mark.parametrize("signals", ["chain", "tree"])
def test_only_the_links_off_the_signal_path_are_cut(signals):
    """With those links made neutral, the loopy graph's own estimate must be right."""
    diagram = engine.sensor_network(4, 4, signals=signals, signal_cost=0, good_share=0.5)

    def carries_signals(link):
        first, second = (name.split()[1] for name in link.parents)
        return any(
            f"Signal {sender}" in diagram[f"Guess {receiver}"].parents
            for sender, receiver in ((first, second), (second, first))
        )

    idle = [node for node in diagram if node.finding and not carries_signals(node)]
    neutral = diagram.with_nodes(*(replace(n, table=np.full((5, 5, 2), 0.5)) for n in idle))
    network = reduced(number(neutral))
    plan = affordable_loopy(network, engine.Options())
    assert len(plan.graph.links) == len(idle) == 9
    # Everybody signals its reading, and guesses what it hears.
    strategy = {}
    for node in network.decisions:
        seen = np.indices(network.shape(network.parents[node]))
        strategy[node] = (seen[:1] if "Signal" in network.names[node] else seen[-1:]).sum(0) % 3
    messages = Messages(plan, network)
    messages.adopt(messages.flattened(strategy))
    assert messages.settle(100, 1e-10)
    exact = estimate(network, strategy)
    assert messages.value() == pytest.approx(exact.value, abs=1e-3 + 4 * exact.standard_error)
