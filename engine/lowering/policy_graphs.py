"""A policy graph as plain tables: a chance node for its state after each thing that it reads."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Ints
from engine.compiler.network import one_hot
from engine.errors import ModelError
from engine.lowering.lowered import Lowered
from engine.lowering.numbering import certain_states
from engine.lowering.unrolling.policies import nearest
from engine.model.builders import chance
from engine.model.node import Kind, Node
from engine.model.policy import NOT_SEEN, Policies
from engine.model.policy_graph import PolicyGraph, Reading, Turn

if TYPE_CHECKING:  # it loads Numba, which the window does not wait for
    from engine.compiler.stages import Process


def following_graphs(lowered: Lowered) -> Lowered:
    """The decisions that are held to a graph become chance nodes that read its state."""
    plain, names = lowered.plain, lowered.fresh_names()
    graphs: dict[PolicyGraph, dict[str, Ints]] = {}
    for name, policy in lowered.keep.items():
        is_open = plain[lowered.choosers.get(name, name)].is_free
        if is_open and policy.graph and (choices := policy.choices_by_state) is not None:
            graphs.setdefault(policy.graph, {})[name] = choices
    if not graphs:
        return lowered
    nodes, origins = {node.name: node for node in plain}, {}
    for graph, waiting in graphs.items():
        memory: list[str] = []  # the node that holds the state, once there is more than one
        states, read = np.zeros((), np.int64), list[Reading]()  # for each outcome of that node
        left = len(waiting)
        for layer in graph.layers:
            if isinstance(layer, Turn):
                if layer.node in waiting:
                    _check_seen(lowered, layer.node, read)
                    read = [] if plain.recall == "perfect" else read
                    node = plain[lowered.choosers.get(layer.node, layer.node)]
                    table = one_hot(
                        waiting[layer.node][states] % len(node.states), len(node.states)
                    )
                    nodes[node.name] = chance(
                        node.name, node.states, table, memory, title=node.title
                    )
                    if not (left := left - 1):
                        break
                states = layer.links[states, 0]
                continue
            seen, links = _plain_links(lowered, layer)
            read.append(layer)
            if not (count := int(links.max())):
                memory, states = [], np.zeros((), np.int64)
                continue
            made, states_of = names.fresh(f"{layer.node} (remembered)"), range(count + 1)
            table = one_hot(links[states], count + 1)
            nodes[made] = chance(made, map(str, states_of), table, [*memory, seen])
            origins[made], memory, states = layer.node, [made], np.array(states_of)
    held = {name: lowered.keep[name] for waiting in graphs.values() for name in waiting}
    nodes |= {node.name: node for node in _remembering(lowered, nodes)}
    keep = {name: policy for name, policy in lowered.keep.items() if name not in held}
    return replace(lowered.with_nodes(nodes.values(), origins), keep=keep, followed=held)


def _remembering(lowered: Lowered, nodes: dict[str, Node]) -> Iterator[Node]:
    """The next open decision is told what those that became chance nodes saw and did."""
    before, news = lowered.plain, list[str]()
    for name in before.decisions if before.recall == "perfect" else ():
        node = nodes[name]
        if node.kind is Kind.CHANCE:
            news += [*before[name].parents, lowered.origin(name)]
        elif news and node.table is None:
            yield node.updated(parents=tuple(dict.fromkeys([*node.parents, *news])))
            news = []


def _check_seen(lowered: Lowered, decision: str, readings: list[Reading]) -> None:
    plain, chooser = lowered.plain, lowered.choosers.get(decision, decision)
    wanted = {_plain_name(lowered, each): each for each in readings}
    if unseen := wanted.keys() - plain[chooser].parents:
        for name in sorted(unseen.difference(plain.known_at(chooser))):
            source = wanted[name].node
            raise ModelError(f"The policy for “{decision}” uses “{source}”, which it cannot see.")


def _plain_name(lowered: Lowered, reading: Reading) -> str:
    return lowered.sights.get(reading.seen_by, {}).get(reading.node, reading.node)


def _plain_links(lowered: Lowered, reading: Reading) -> tuple[str, Ints]:
    """The plain node that is read, and the links for each of its states."""
    name, was_masked = _plain_name(lowered, reading), reading.outcomes[-1] == NOT_SEEN
    if name not in lowered.plain:
        raise ModelError(f"The policy graph uses “{reading.node}”, which is not in the diagram.")
    picks = np.arange(len(reading.outcomes) - was_masked)
    levels = lowered.levels.get(reading.node)
    if reading.levels is not None and levels is not None and len(levels) != len(reading.levels):
        picks = np.append(nearest(reading.levels, levels), picks[len(reading.levels) :])
    if was_masked and name != reading.node:
        picks = np.append(picks, -1)
    if len(picks) != len(lowered.plain[name].states):
        raise ModelError(f"The policy graph does not match the states of “{reading.node}”.")
    return name, reading.links[:, picks]


def as_controller(lowered: Lowered, policies: Policies, process: "Process") -> list[Ints] | None:
    """For each stage, the links of the one graph that these policies follow, if it fits."""
    network, plain = lowered.network, lowered.plain
    graph = next(filter(None, (policy.graph for policy in policies.values())), None)
    if graph is None:
        return None
    certain, layers = certain_states(plain), list(graph.layers[::-1])
    staged = {network.names[stage.node] for stage in process.stages[1:]}
    controller, states = list[Ints](), np.zeros(1, np.int64)
    for stage in process.stages:
        name = network.names[stage.node] if controller else ""
        links = np.repeat(states[:, None], stage.outcomes, 1)
        is_pending = stage.is_choice
        while layers:
            layer = layers[-1]
            if isinstance(layer, Turn):
                node, table = lowered.choosers.get(layer.node, layer.node), layer.links
            else:
                node, table = _plain_links(lowered, layer)
            if node == name and isinstance(layer, Turn):
                policy = policies.get(layer.node)
                if (
                    not policy
                    or policy.graph is not graph
                    or (choices := policy.choices_by_state) is None
                ):
                    return None
                taken = choices[states, None] % stage.outcomes == np.arange(stage.outcomes)
                links, is_pending = np.where(taken, table[states, :1], -1), False
            elif node == name:
                links = table[states]
            elif node in staged:
                break
            elif isinstance(layer, Turn) or node in certain:
                links = np.where(links < 0, -1, table[links, certain.get(node, 0)])
            else:
                return None
            layers.pop()
        if is_pending:
            return None
        controller.append(links)
        states = np.arange(links.max() + 1)
    return None if layers else controller
