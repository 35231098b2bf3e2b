"""A strategy that remembers by a few states of belief, where a table would need every history."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.errors import ModelError

BELIEF = "(state of belief)"  # the axis of a policy that goes by the state of its graph


@dataclass(frozen=True, eq=False)
class Layer:
    """One event. The strategy is in one of the layer's states, and moves to one of the next's."""

    node: str
    outcomes: tuple[str, ...]
    links: Ints  # [state, outcome]
    chances: Floats  # [state, outcome]: how often the strategy comes that way


@dataclass(frozen=True, eq=False)
class Reading(Layer):
    """A node is seen, and its outcome decides the next state."""

    seen_by: str  # if it is seen only sometimes: the decision whose sight of it this is
    levels: Floats | None  # of a calculation, whose values stand in for states


@dataclass(frozen=True, eq=False)
class Turn(Layer):
    """A decision is taken. The next state is the same whatever comes of it."""

    choices: Ints  # [state]: the option, which gives way to the first available one if it must
    beliefs: Mapping[str, Floats]  # [state, outcome] of the nodes that tell the states apart
    outcomes_of: Mapping[str, tuple[str, ...]]  # those nodes

    @property
    def probabilities(self) -> Floats:
        return np.asarray(self.chances.sum(1))


@dataclass(frozen=True, eq=False)
class PolicyGraph:
    """It starts in the one state of its first layer. Observations that it ignores are left out.

    In a model that repeats, nodes go by the names of their copies, such as "Test (period 3)".
    """

    layers: tuple[Reading | Turn, ...]

    @cached_property
    def turns(self) -> dict[str, Turn]:
        return {layer.node: layer for layer in self.layers if isinstance(layer, Turn)}

    def walk(self, outcome: Callable[[Reading], Any]) -> Iterator[tuple[Turn, Any]]:
        """Each turn with its state, given each reading's outcome as an index, or as arrays."""
        state: Any = 0
        for layer in self.layers:
            if isinstance(layer, Turn):
                yield layer, state
            state = layer.links[state, outcome(layer) if isinstance(layer, Reading) else 0]

    def read_before(self, decision: str) -> list[Reading]:
        earlier = self.layers[: self.layers.index(self.turns[decision])]
        return [layer for layer in earlier if isinstance(layer, Reading)]

    def table(self, decision: str) -> Array:
        """A decision's option for each combination of the outcomes that are read before it."""
        readings = self.read_before(decision)
        grids = np.indices([len(each.outcomes) for each in readings], sparse=True)
        walked = self.walk(dict(zip(readings, grids, strict=True)).__getitem__)
        return next(np.asarray(t.choices[states]) for t, states in walked if t.node == decision)

    def action(self, decision: str, history: Mapping[str, str | float]) -> str:
        """The option to take, given the outcome of each node that has been seen.

        Earlier decisions are taken to have followed the strategy. Any that are given must have.
        """
        if decision not in self.turns:
            raise ModelError(f"The policy graph has no decision called “{decision}”.")
        for turn, state in self.walk(lambda reading: _outcome(reading, history)):
            option = turn.outcomes[int(turn.choices[state])]
            if turn.node == decision:
                break
            taken = history.get(turn.node, option)
            if taken != option and not turn.chances[state, _outcome(turn, history)]:
                raise ModelError(
                    f"The strategy chooses “{option}” for “{turn.node}” there, not “{taken}”. "
                    "Fix the decisions that were taken, enter what was seen, and solve again."
                )
        return option

    def as_json(self) -> list[dict[str, Any]]:
        return [_layer_as_json(layer) for layer in self.layers]


def _outcome(layer: Layer, history: Mapping[str, str | float]) -> int:
    if layer.node not in history:
        raise ModelError(f"The history does not give the outcome of “{layer.node}”.")
    given = history[layer.node]
    if isinstance(given, str):
        if given in layer.outcomes:
            return layer.outcomes.index(given)
    elif isinstance(layer, Reading) and layer.levels is not None:
        nearest = int(np.abs(layer.levels - given).argmin())
        if math.isclose(layer.levels[nearest], given, abs_tol=1e-12):
            return nearest
    raise ModelError(f"“{given}” is not an outcome of “{layer.node}”.")


def _layer_as_json(layer: Reading | Turn) -> dict[str, Any]:
    if isinstance(layer, Reading):
        return {"see": layer.node, "outcomes": list(layer.outcomes), "next": layer.links.tolist()}
    return {
        "decide": layer.node,
        "actions": [layer.outcomes[choice] for choice in layer.choices.tolist()],
        "next": layer.links[:, 0].tolist(),
        "probabilities": layer.probabilities.tolist(),
        "beliefs": {name: belief.tolist() for name, belief in layer.beliefs.items()},
    }
