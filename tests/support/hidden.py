"""Models with a hidden state, and a way to have even small ones planned over beliefs."""

from contextlib import contextmanager
from unittest import mock

import numpy as np

from engine import Diagram, Parameter, chance, decision, utility
from engine.model.time import Time
from engine.solvers.solver import NetworkSolver


@contextmanager
def planning(most_rows=2**14):
    """Every solve with perfect recall gives a policy graph, with tables of up to so many rows."""

    def always(_, network, options, clock):
        return network.revealed is not None and bool(network.decisions)

    with (
        mock.patch.object(NetworkSolver, "remembers_too_much", always),
        mock.patch("engine.lift.policy_graphs.MOST_ROWS", most_rows),
    ):
        yield


def hidden_process(stages, states, seed=0, varying=False):
    """As many readings and options as states. If ``varying``, each stage has tables of its own."""
    rng, names = np.random.default_rng(seed), [f"s{state}" for state in range(states)]
    nodes = [chance("S0", names, np.full(states, 1 / states))]
    for t in range(stages):
        if varying or not t:
            moves = rng.dirichlet(np.full(states, 0.4), (states, states))
            signs = (np.eye(states) + rng.dirichlet(np.ones(states), states)) / 2
            gains = rng.uniform(-5, 10, (states, states))
        nodes += [
            chance(f"O{t}", names, signs, [f"S{t}"]),
            decision(f"D{t}", names, [f"O{t}"]),
            utility(f"U{t}", gains, [f"S{t}", f"D{t}"]),
            chance(f"S{t + 1}", names, moves, [f"S{t}", f"D{t}"]),
        ]
    return Diagram.of(*nodes)


def tangled_process(seed, stages=3):
    """A state of two nodes, one sometimes seen, with zeros, evidence and any attitude to risk."""
    rng, nodes, sizes = np.random.default_rng(seed), [], {}
    style = [{}, {}, {"combination": "product"}, {"risk_tolerance": 4}, {"risk_tolerance": -6}]
    settings = style[seed % len(style)]

    def add(name, size, parents, **details):
        shape, sizes[name] = (*(sizes[parent] for parent in parents), size), size
        table = rng.random(shape) ** 3 * (rng.random(shape) > 0.15) + 0.05 * np.eye(size)[0]
        states = [f"s{state}" for state in range(size)]
        nodes.append(chance(name, states, table / table.sum(-1, keepdims=True), parents, **details))

    add("A0", 3, [])
    add("B0", 2, ["A0"])
    add("Known", 2, ["A0"], finding="s0" if seed % 2 else None)
    for t in range(stages):
        add(f"O{t}", 2, [f"A{t}", *[f"D{t - 1}"] * (t > 0)])
        nodes.append(decision(f"D{t}", ["x", "y"], [f"O{t}", *[f"B{t}"] * (rng.random() < 0.4)]))
        sizes[f"D{t}"] = 2
        add(f"A{t + 1}", 3, [f"A{t}", f"B{t}", f"D{t}"])
        add(f"B{t + 1}", 2, [f"B{t}", "A0"][: 1 + (rng.random() < 0.3)])
        gains = rng.integers(0 if "combination" in settings else -9, 9, (3, 2, 2))
        nodes.append(utility(f"U{t}", gains, [f"A{t}", f"B{t + 1}", f"D{t}"]))
    return Diagram.of(*nodes, **settings)


def machine(periods, **settings):
    """It wears unseen, and a noisy test is all that tells when to replace it."""
    wear = [["#", "wear", 0.02], [0, 0.8, 0.2], [0, 0, 1]]
    signs = [[0.85, 0.15], [0.4, 0.6], [0.1, 0.9]]
    return Diagram.of(
        chance(
            "Machine", ["good", "worn", "broken"], [wear, [wear[0]] * 3],
            ["previous(Action)", "previous(Machine)"], repeats=True, first="good",
        ),
        chance("Test", ["quiet", "noisy"], signs, ["Machine"], repeats=True),
        decision("Action", ["keep", "replace"], ["Test"], repeats=True),
        utility("Output", [100, 70, 0], ["Machine"], repeats=True),
        utility("Outlay", [0, "-price"], ["Action"], repeats=True),
        time=Time(periods, discount=0.05),
        parameters=(Parameter("wear", 0.15, distribution="beta(15, 85)"), Parameter("price", 120)),
        **settings,
    )  # fmt: skip
