"""How often a controller comes to each state, what it believes there, and its options' values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.stages import Process, Stage
from engine.solvers.hidden.controller import Controller, gathered, is_heeded
from engine.solvers.hidden.steps import best_vectors, expected_rewards, successors

_MOST_NUMBERS = 2**20  # histories times outcomes times hidden states


class Cases(NamedTuple):
    """Some ways of coming to a stage. All but the first are [case, hidden state]."""

    states: Ints  # of the controller
    chances: Floats
    weights: Floats
    gains: Floats  # the weight times the mean score so far

    def through(self, stage: Stage) -> list[Floats]:
        gains = successors(stage, self.gains) + successors(stage, self.weights, stage.gains)
        return [
            successors(stage, self.chances, stage.chances),
            successors(stage, self.weights),
            gains,
        ]


_START = Cases(np.zeros(1, np.int64), np.ones((1, 1)), np.ones((1, 1)), np.zeros((1, 1)))


def by_state(process: Process, controller: Controller) -> Iterator[Cases]:
    """Before each stage, a case for each state of the controller."""
    cases = _START
    for stage, links in zip(process.stages, controller, strict=True):
        yield cases
        sums = (gathered(links, each) for each in cases.through(stage))
        cases = Cases(np.arange(links.max() + 1), *sums)


def by_history(process: Process, controller: Controller, most: int) -> Iterator[Cases]:
    """A case for each combination of heeded outcomes, while there are no more than ``most``."""
    cases = _START
    for stage, whole in zip(process.stages, controller, strict=True):
        yield cases
        links, count = whole[cases.states], len(cases.states)
        heeded = is_heeded(stage, whole)
        if count * stage.outcomes > (most if heeded else np.inf):
            return
        if count * stage.outcomes * stage.onward > _MOST_NUMBERS:
            return
        onward = cases.through(stage)
        if heeded:
            cases = Cases(links.ravel(), *(each.reshape(-1, stage.onward) for each in onward))
        else:
            taken = (links >= 0)[..., None]
            cases = Cases(links.max(1), *((each * taken).sum(1) for each in onward))


def option_values(
    process: Process, stage: Stage, cases: Cases, links: Ints, onward: Sequence[Floats]
) -> Floats:
    """``[case, option]``, on the network's objective; NaN for a case that cannot arise.

    ``onward`` has the controller's own vectors for the next stage, and then the planner's. Another
    option than the controller's is followed by the best of all those.
    """
    beliefs, links = successors(stage, cases.weights), links[cases.states]
    worth = best_vectors(np.vstack(onward), beliefs)[1]
    worth[links >= 0] = (beliefs[links >= 0] * onward[0][links.max(1)]).sum(1)
    worth += expected_rewards(stage, cases.weights) + cases.gains.sum(1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return process.objective(worth / cases.chances.sum(1, keepdims=True))
