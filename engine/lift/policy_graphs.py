"""A controller over the plain network, as a policy graph and a policy for each decision."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.network import one_hot
from engine.compiler.stages import Stage
from engine.lift.policies import with_states
from engine.lowering import Lowered
from engine.model.policy import Policy
from engine.model.policy_graph import BELIEF, PolicyGraph, Reading, Turn
from engine.solvers.hidden.appraisal import Cases, by_history, by_state, option_values
from engine.solvers.hidden.controller import Controller, is_heeded, own_vectors
from engine.solvers.hidden.search import Planned
from engine.solvers.hidden.steps import successors
from engine.wording import percent

MOST_ROWS = 2**14  # of a policy that is also given as a table over the observations
_MOST_TELLING = 3  # nodes that describe a state of belief


def graph_policies(lowered: Lowered, planned: Planned) -> dict[str, Policy]:
    """Each is a table over what has been seen while that is small, and then over the states."""
    process, network = planned.process, lowered.network
    controller, states = _in_order(lowered, planned)
    graph = PolicyGraph(tuple(_layers(lowered, process.stages, controller, states)))
    # A table could not say in which of its rows a decision with conditions is forced.
    histories = (
        () if lowered.choosers or lowered.masks else by_history(process, controller, MOST_ROWS)
    )
    tabled, own, policies = iter(histories), own_vectors(process, controller), {}
    for place, stage in enumerate(process.stages):
        rows = next(tabled, None)
        if not stage.is_choice:
            continue
        turn = graph.turns[lowered.origin(network.names[stage.node])]
        cases, onward = rows or states[place], (own[place + 1], planned.vectors[place + 1])
        values = option_values(process, stage, cases, controller[place], onward)
        with np.errstate(over="ignore"):
            values = np.exp(values) if network.multiplied else values
        if rows is None:
            policies[turn.node] = _over_states(graph, turn, values)
            continue
        readings, choices = graph.read_before(turn.node), graph.table(turn.node)
        policy = Policy(
            turn.node, turn.outcomes, tuple(each.node for each in readings), choices,
            values.reshape(*choices.shape, -1), rows.chances.sum(1).reshape(choices.shape),
            graph=graph,
        )  # fmt: skip
        policies[turn.node] = with_states(lowered, policy)
    if not any(policy.observed for policy in policies.values()):  # there is nothing to remember
        return {name: replace(policy, graph=None) for name, policy in policies.items()}
    return policies


def _over_states(graph: PolicyGraph, turn: Turn, values: Floats) -> Policy:
    count = values.shape[1]
    values = np.pad(values, [(0, 0), (0, len(turn.outcomes) - count)], constant_values=np.nan)
    happens = turn.chances[:, :count].any(1) | ~turn.chances.any(1)
    choices = np.where(happens, turn.choices, count)
    names = tuple(_state_name(turn, state) for state in range(len(values)))
    return Policy(
        turn.node, turn.outcomes, (BELIEF,), choices, values, turn.probabilities,
        states={BELIEF: names}, settles_all=True, graph=graph,
    )  # fmt: skip


def _state_name(turn: Turn, state: int) -> str:
    """Its number, and the likeliest outcome of each node: "3: worn 62%"."""
    parts = []
    for name, beliefs in turn.beliefs.items():
        likeliest = int(beliefs[state].argmax())
        said = f"{turn.outcomes_of[name][likeliest]} {percent(beliefs[state, likeliest])}"
        parts.append(f"{name} {said}" if len(turn.beliefs) > 1 else said)
    return ": ".join(filter(None, (str(state + 1), ", ".join(parts))))


def _in_order(lowered: Lowered, planned: Planned) -> tuple[Controller, list[Cases]]:
    """With the states of each decision sorted by their option, and then by what they believe."""
    process, controller = planned.process, list(planned.controller)
    states = list(by_state(process, controller))
    for place, (stage, cases) in enumerate(zip(process.stages, states, strict=True)):
        if stage.is_choice:
            beliefs = reversed(_telling(lowered, stage, cases).values())
            means = [np.round(each @ np.arange(each.shape[1]), 9) for each in beliefs]
            order = np.lexsort([*means, controller[place].argmax(1)])
            before = controller[place - 1]
            controller[place - 1] = np.where(before < 0, -1, np.argsort(order)[before])
            controller[place] = controller[place][order]
            states[place] = Cases(cases.states, *(each[order] for each in cases[1:]))
    return controller, states


def _telling(lowered: Lowered, stage: Stage, cases: Cases) -> dict[str, Floats]:
    """Each state's beliefs about those of the user's nodes that differ most between states."""
    network, masses = lowered.network, cases.chances.sum(1)
    found = []
    for node, outcomes in zip(stage.held, stage.states.T, strict=True):
        if network.names[node] in lowered.diagram:
            joint = cases.chances @ one_hot(outcomes, network.sizes[node])
            belief = joint / np.maximum(masses, np.finfo(float).tiny)[:, None]
            spread = float(masses @ ((belief - joint.sum(0)) ** 2).sum(1))
            found.append((round(spread, 9), network.names[node], belief))
    found.sort(key=lambda each: -each[0])
    kept = [each for each in found if each[0] > 0] or found
    return {name: belief for _, name, belief in kept[:_MOST_TELLING]}


def _layers(
    lowered: Lowered, stages: tuple[Stage, ...], controller: Controller, states: list[Cases]
) -> list[Reading | Turn]:
    """What a stage that is not heeded does to the state is folded into the layer before it."""
    network, plain, layers = lowered.network, lowered.plain, list[Reading | Turn]()
    assert network.revealed is not None
    for stage, links, cases in zip(stages, controller, states, strict=True):
        name = network.names[stage.node]
        if stage.is_choice:
            layers.append(_turn(lowered, stage, links, cases))
        elif is_heeded(stage, links):
            source, chances = lowered.origin(name), successors(stage, cases.chances, stage.chances)
            first = network.names[network.revealed[stage.node]] if name in lowered.masks else ""
            seen_by = lowered.origin(first)
            levels = lowered.levels.get(source)
            layers.append(
                Reading(source, plain[name].states, links, chances.sum(-1), seen_by, levels)
            )
        elif layers:
            layers[-1] = replace(layers[-1], links=links[layers[-1].links, 0])
    return layers


def _turn(lowered: Lowered, stage: Stage, links: Ints, cases: Cases) -> Turn:
    name, choices = lowered.origin(lowered.network.names[stage.node]), links.argmax(1)
    done = lowered.plain[name]
    chances = cases.chances.sum(1, keepdims=True) * one_hot(choices, len(done.states))
    if (
        name in lowered.choosers
        and (tested := _tested(lowered, stage, done.parents[:-1])) is not None
    ):
        taken = done.cells[tuple(tested.values())]  # [hidden state, choice, outcome]
        taken = np.broadcast_to(taken, (stage.size, *taken.shape[-2:]))
        chances = np.einsum("sh,hso->so", cases.chances, taken[:, choices])
        # An option that is never available in a state is named by the one that it gives way to.
        lawful = chances[:, : stage.outcomes] > 0
        is_forced = ~lawful[np.arange(len(choices)), choices] & (lawful.sum(1) == 1)
        choices = np.where(is_forced, lawful.argmax(1), choices)
    onward = np.repeat(links.max(1, keepdims=True), len(done.states), 1)
    beliefs = _telling(lowered, stage, cases)
    outcomes = {node: lowered.plain[node].states for node in beliefs}
    return Turn(name, done.states, onward, chances, choices, beliefs, outcomes)


def _tested(lowered: Lowered, stage: Stage, names: tuple[str, ...]) -> Mapping[str, Ints] | None:
    """The outcomes of these nodes in each hidden state. None if the decision bears on nothing."""
    network, found = lowered.network, {}
    held = dict(zip(stage.held, stage.states.T, strict=True))
    for name in names:
        node, number = lowered.plain[name], network.numbers[name]
        if network.sizes[number] == 1:
            found[name] = np.full(stage.size, node.state_index(node.finding or node.states[0]))
        elif number in held:
            found[name] = held[number]
        else:
            return None
    return found
