"""Small diagrams with optima found by enumeration, for testing bounds."""

import functools
import math
from typing import NamedTuple

import numpy as np

import engine
from engine.bounds.tables import Algebra
from engine.compiler.network import Network
from engine.compiler.relevance import reduced
from engine.lowering.numbering import number
from tests.support import oracle

_SETTINGS = [{}, {}, {"combination": "product"}, {"risk_tolerance": 4}, {"risk_tolerance": -4}]


class Case(NamedTuple):
    seed: int
    diagram: engine.Diagram
    network: Network
    optimum: float  # on the network's objective


def algebra(network):
    return Algebra(network.sizes, lambda: None)


def on_objective(diagram, value):
    if diagram.combination != "product":
        return value
    return math.log(value) if value else -math.inf


def case_of(diagram, seed=0):
    return Case(
        seed, diagram, reduced(number(diagram)), on_objective(diagram, oracle.optimum(diagram))
    )


@functools.cache
def cases():
    plain = [case_of(oracle.random_diagram(seed), seed) for seed in range(150)]
    return plain + [case_of(tangled_diagram(seed), seed) for seed in range(150, 300)]


def value_of(case, strategy):
    network, weights = case.network, oracle.chance_weights(case.diagram)
    assert set(strategy) == set(network.decisions)
    for decision, choices in strategy.items():
        parents = network.parents[decision]
        assert choices.ndim == len(parents)
        weights = weights * oracle.policy_weights(
            case.diagram,
            network.names[decision],
            [network.names[parent] for parent in parents],
            np.broadcast_to(choices, network.shape(parents)),
        )
    return on_objective(case.diagram, oracle.objective(case.diagram, weights))


def tangled_diagram(seed):
    """Forgetful decisions among hidden causes, with findings on their side effects."""
    rng = np.random.default_rng(seed)
    setting = _SETTINGS[seed % len(_SETTINGS)]
    names, nodes = [], []

    def recent(count):
        return [str(name) for name in rng.permutation(names[-5:])[:count]]

    def chance(name, parents, zeros, **details):
        table = rng.dirichlet([0.6, 0.6], (2,) * len(parents))
        table = np.where(rng.random((*table.shape[:-1], 1)) < zeros, table.round(), table)
        return engine.chance(name, ["a", "b"], table, parents, **details)

    for index, kind in enumerate("CCC" + "".join(rng.permutation(list("DDDCC"))) + "C"):
        if index == 3 and seed % 3 == 0:
            nodes += [chance(f"E{i}", recent(2), 0, finding="a") for i in range(2)]
        if kind == "D":
            nodes.append(engine.decision(f"D{index}", ["a", "b"], recent(1)))
        else:
            nodes.append(chance(f"X{index}", recent(rng.integers(1, 4)), 0.15))
        names.append(nodes[-1].name)
        if index > 3:
            parents = recent(3)
            table = rng.integers(0 if "combination" in setting else -9, 10, (2, 2, 2))
            nodes.append(engine.utility(f"U{index}", table, parents))
    return engine.Diagram.of(*nodes, recall="limited", **setting)


@functools.cache
def signalling_cases(count=30):
    return [case_of(signalling_diagram(seed), seed) for seed in range(count)]


def signalling_diagram(seed):
    """Two sensors that guess linked causes. The first may pay to signal, perhaps through noise."""
    rng = np.random.default_rng(seed)
    setting = _SETTINGS[2 if seed % 5 == 1 else seed % 5]  # screens are for products
    nodes = {}

    def add(node):
        nodes[node.name] = node
        return node.name

    def shape(parents):
        return [len(nodes[parent].states) for parent in parents]

    def chance(name, states, parents, zeros=0.2 * (seed % 2), **details):
        table = rng.dirichlet([2] * states, shape(parents))
        certain = np.eye(states)[table.argmax(-1)]
        table = np.where(rng.random((*table.shape[:-1], 1)) < zeros, certain, table)
        return add(engine.chance(name, list("abc"[:states]), table, parents, **details))

    def guess(name, cause, seen):
        parents = [cause, add(engine.decision(name, ["a", "b"], seen))]
        low = 0 if "combination" in setting else -5
        add(engine.utility(f"Reward of {name}", rng.integers(low, 6, shape(parents)), parents))

    first = chance("First", 2, [])
    second = chance("Second", 2, [first])
    if seed % 3 == 0:
        chance("Link", 2, [first, second], zeros=0, finding="a")
    reading = chance("Reading", 3, [first])
    guess("Own guess", first, [reading])
    options = list("abc"[: 3 if seed % 4 == 0 else 2])
    signal = add(engine.decision("Signal", options, [reading]))
    add(engine.utility("Cost", [1, *[0.97] * (len(options) - 1)], [signal]))
    if seed % 7 < 2:
        signal = chance("Heard", 2, [signal])
    guess("Other guess", second, [signal, *[chance("Hint", 2, [second])] * (len(options) == 2)])
    return engine.Diagram.of(*nodes.values(), recall="limited", **setting)
