"""Improving policies by simulation, where loopy BP's view of the options is biased.

Each option of a decision is played out on the same samples with the same random numbers, so the
differences between options are unbiased and far less noisy than the outcomes.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from engine.arrays import Array, Floats
from engine.compiler.network import Network, Strategy
from engine.inference import sampling
from engine.inference.sampling_particles import States, advance, flatten, tally

_DRAWS_PER_SECOND = 2e8
_BATCH, _MOST_BATCHES = 8192, 16
_PRIOR_SAMPLES = 8  # how much a row's estimate leans on that of the coarser row


def affordable_batches(network: Network, seconds: float) -> int:
    """For one sweep in about this time; 0 if there would be too few to tell options apart."""
    if network.tilt:  # a tilted mean hangs on rare outcomes that plain samples miss
        return 0
    states = _BATCH * len(network.names)
    draws = states * sum(network.sizes[decision] + 1 for decision in network.decisions) / 2
    count = int(min(seconds * _DRAWS_PER_SECOND / draws, _MOST_BATCHES, 2**25 / states))
    return count if count >= 2 else 0


def improvements(
    network: Network, strategy: Strategy, batch_count: int, seed: int, check: Callable[[], None]
) -> Iterator[tuple[Strategy, float]]:
    """One sweep, last decision first, yielding each better strategy and its gain."""
    rng = np.random.default_rng(seed)
    batches = []
    for _ in range(batch_count):
        check()
        batches.append(_samples(network, strategy, rng))
    settled = network.following(strategy)
    for decision in reversed(network.decisions):
        future, outcomes = _Future(settled, decision), []
        keys = rng.integers(2**64, size=batch_count, dtype=np.uint64)
        seen = np.hstack([states[list(network.parents[decision])] for states in batches])
        for states, key in zip(batches, keys, strict=True):
            check()
            options = range(network.sizes[decision])
            outcomes.append([future.play(states, option, key) for option in options])
        policy, gain = _refitted(strategy[decision], seen, np.hstack(outcomes), check)
        if gain:
            strategy = {**strategy, decision: policy}
            settled = network.following(strategy)
            yield strategy, gain
        taken = np.broadcast_to(strategy[decision][tuple(seen)], seen.shape[1:])
        for states, key, choices in zip(batches, keys, np.split(taken, batch_count), strict=True):
            future.play(states, choices, key)


def _samples(network: Network, strategy: Strategy, rng: np.random.Generator) -> States:
    states, _, weights = sampling.draw(network, strategy, _BATCH, int(rng.integers(2**32)))
    if network.observed:
        states = states[rng.choice(_BATCH, _BATCH, p=weights)]
    return np.ascontiguousarray(states.T, np.int32)


class _Future:
    """The nodes that a decision affects. Evidence is never among them."""

    def __init__(self, network: Network, decision: int) -> None:
        affected = {decision}
        for node in range(decision + 1, len(network.names)):
            if not affected.isdisjoint(network.parents[node]):
                affected.add(node)
        drawn = sorted(node for node in affected - {decision} if node in network.tables)
        paid = sorted(affected.intersection(network.scores))
        self._decision, self._drawn, self._paid = decision, np.array(drawn, np.int64), len(paid)
        self._tables = flatten(
            network,
            [(*network.parents[node], node) for node in drawn],
            [network.tables[node] for node in drawn],
        )
        self._scores = flatten(
            network, [network.parents[node] for node in paid], [network.scores[n] for n in paid]
        )

    def play(self, states: States, choices: Array | int, key: np.uint64) -> Floats:
        """Draw the samples' futures anew, in place, and return what each earns."""
        states[self._decision] = choices
        unweighted, totals = np.zeros((2, _BATCH))
        advance(self._tables, self._drawn, 0, len(self._drawn), states, unweighted, key)
        visits = np.zeros(len(self._scores.cells))
        tally(self._scores, self._paid, states, unweighted, visits, totals)
        return totals


def _refitted(
    policy: Array, seen: States, outcomes: Floats, check: Callable[[], None]
) -> tuple[Array, float]:
    """The policy that does best on held-out samples, and a cautious estimate of its gain.

    ``seen`` is [observation, sample] and ``outcomes`` [option, sample]. Rows are split by one
    observation after another, the most telling first.
    """
    count = outcomes.shape[1]
    fit, held = slice(None, 3 * count // 4), slice(3 * count // 4, None)
    advantages = outcomes[:, fit] - outcomes[:, fit].mean(0)
    tests = np.arange(count)[held]
    present = outcomes[policy[tuple(seen[:, held])], tests]
    rows, means = np.zeros(count, np.int64), advantages.mean(1, keepdims=True)
    rounding = 1e-12 * float(np.abs(present).mean())
    used: list[int] = []
    best, best_gain = policy, 0.0
    while True:
        choices = means.argmax(0).astype(np.int32)
        gains = outcomes[choices[rows[held]], tests] - present
        if (gain := gains.mean() - 2 * gains.std() / math.sqrt(len(gains))) > best_gain + rounding:
            table = choices.reshape([policy.shape[axis] for axis in used]).transpose(
                np.argsort(used)
            )
            unused = [axis for axis in range(policy.ndim) if axis not in used]
            best, best_gain = np.broadcast_to(np.expand_dims(table, unused), policy.shape), gain
        residuals, splits = advantages - means[:, rows[fit]], []
        for axis in set(range(policy.ndim)).difference(used):
            check()
            finer, size = rows[fit] * policy.shape[axis] + seen[axis, fit], len(choices)
            size *= policy.shape[axis]
            sums = np.array([np.bincount(finer, residual, size) for residual in residuals])
            shifts = sums / (np.bincount(finer, minlength=size) + _PRIOR_SAMPLES)
            splits.append((float((sums * shifts).sum()), axis, shifts))
        if not splits or len(choices) > count // _PRIOR_SAMPLES:
            return best, best_gain
        _, axis, shifts = max(splits, key=lambda split: split[:2])
        used.append(axis)
        rows = rows * policy.shape[axis] + seen[axis]
        means = np.repeat(means, policy.shape[axis], axis=1) + shifts
