"""Beliefs carried forward through a stage, and value vectors carried back."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.stages import Stage
from engine.jit import kernel


def successors(stage: Stage, beliefs: Floats, entries: Floats | None = None) -> Floats:
    """``[belief, outcome, next state]``, not normalised. ``entries`` stand in for the weights."""
    found = np.zeros((len(beliefs), stage.outcomes, stage.onward))
    weights = stage.weights if entries is None else entries
    _push(stage.starts, stage.targets, weights, np.ascontiguousarray(beliefs), found)
    return found


def vectors_of(stage: Stage, links: Ints, onward: Floats) -> Floats:
    """The worth, in each state, of following each outcome with a vector of the next stage.

    ``links`` is ``[plan, outcome]``, with −1 for the options that a plan does not take.
    """
    found = np.zeros((len(links), stage.size))
    links = np.ascontiguousarray(links)
    _pull(stage.starts, stage.targets, stage.weights, stage.rewards, links, onward, found)
    return found


def best_vectors(vectors: Floats, beliefs: Floats) -> tuple[Ints, Floats]:
    """For beliefs along the last axis: the vector that is worth most, and its worth."""
    flat = np.ascontiguousarray(beliefs.reshape(-1, beliefs.shape[-1]))
    best, worth = np.zeros(len(flat), np.int64), np.zeros(len(flat))
    _maximise(np.ascontiguousarray(vectors.T), flat, best, worth)
    return best.reshape(beliefs.shape[:-1]), worth.reshape(beliefs.shape[:-1])


def expected_rewards(stage: Stage, beliefs: Floats) -> Floats:
    return np.asarray(np.einsum("bs,os->bo", beliefs, stage.rewards))


def taking(choices: Ints, links: Ints) -> Ints:
    """The links of just these options."""
    return np.where(np.arange(links.shape[1]) == choices[:, None], links, -1)


def distinct(links: Ints) -> tuple[Ints, Ints]:
    """The different rows, and the place of each row among them. ``np.unique`` is far slower."""
    order = np.lexsort(links.T)
    ordered, places = links[order], np.empty(len(links), np.int64)
    is_first = np.append(True, (ordered[1:] != ordered[:-1]).any(1))
    places[order] = is_first.cumsum() - 1
    return ordered[is_first], places


@kernel
def _push(starts: Ints, targets: Ints, weights: Floats, beliefs: Floats, found: Floats) -> None:
    count, size = beliefs.shape
    for row in range(count):
        for state in range(size):
            mass = beliefs[row, state]
            for outcome in range(found.shape[1] if mass else 0):
                cell = outcome * size + state
                for entry in range(starts[cell], starts[cell + 1]):
                    found[row, outcome, targets[entry]] += mass * weights[entry]


@kernel
def _pull(
    starts: Ints,
    targets: Ints,
    weights: Floats,
    rewards: Floats,
    links: Ints,
    onward: Floats,
    found: Floats,
) -> None:
    count, size = found.shape
    for row in range(count):
        for outcome in range(links.shape[1]):
            link = links[row, outcome]
            for state in range(size if link >= 0 else 0):
                cell, worth = outcome * size + state, rewards[outcome, state]
                for entry in range(starts[cell], starts[cell + 1]):
                    worth += weights[entry] * onward[link, targets[entry]]
                found[row, state] += worth


@kernel
def _maximise(columns: Floats, beliefs: Floats, best: Ints, worth: Floats) -> None:
    size, count = columns.shape
    totals = np.empty(count)
    for row in range(len(beliefs)):
        totals[:] = 0
        for state in range(size):
            mass, column = beliefs[row, state], columns[state]
            for vector in range(count if mass else 0):
                totals[vector] += mass * column[vector]
        leader, most = 0, totals[0]
        for vector in range(count):
            if totals[vector] > most:
                leader, most = vector, totals[vector]
        best[row], worth[row] = leader, most
