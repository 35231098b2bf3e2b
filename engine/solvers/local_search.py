"""Improving a strategy on a tree: upset a few neighbouring policies, re-optimise, keep any gain."""

import random
from collections.abc import Callable

import numpy as np

from engine.arrays import Ints
from engine.inference import visits
from engine.inference.messages import Update
from engine.solvers.methods import best_responses, iterate
from engine.solvers.run import Run

_NEIGHBOURS = 14
_ROUND_WORK = 10_000_000  # entries between two reports
_PATIENCE = 300  # fruitless trials for each decision that has a partner


def search(run: Run, satisfied: Callable[[], bool]) -> None:
    """Go on until ``satisfied``, or until progress stalls. Stalling is counted, not timed."""
    if satisfied():
        return
    trials = _Trials(run)
    patience = _PATIENCE * len(trials.centres)
    count, done, last_gain = 1, 0, 0
    _resume(run)
    while done - last_gain < max(patience, last_gain) and not satisfied():
        messages, before, work = run.messages, run.best_value, run.messages.work
        record = messages.record
        messages.run(trials.next(count), Update(tremble=run.tremble, gain=2.0))
        done += count
        if messages.record > record:
            run.offer(messages.kept_choices)
        if run.best_value > before:
            last_gain = done
            iterate(run, best_responses, run.options.max_sweeps)
            _resume(run)
        else:
            run.report(run.best_value)
        count = max(1, min(2 * count, count * _ROUND_WORK // (1 + messages.work - work)))


def _resume(run: Run) -> None:
    assert run.best is not None
    run.messages.adopt(run.best, run.tremble)
    run.messages.begin_trials()


class _Trials:
    """Makes the steps of trials. Only a decision in a group of several can be stuck."""

    def __init__(self, run: Run) -> None:
        self._random = random.Random(run.options.seed)
        self._run = run
        self._place = {leaf: place for place, leaf in enumerate(run.plan.active_tour.tolist())}
        self._group = {leaf: group for group in run.compiled.groups for leaf in group}
        self.centres = [leaf for leaf in self._place if len(self._group[leaf]) > 1]
        self._turn = 0
        self._nearest: dict[int, list[int]] = {}
        self._leaf = {run.plan.nodes[leaf]: leaf for leaf in self._place}
        self._adjacent = [list(parents) for parents in run.network.parents]
        for node, parents in enumerate(run.network.parents):
            for parent in parents:
                self._adjacent[parent].append(node)

    def next(self, count: int) -> Ints:
        leaves: list[int] = []
        actions: list[int] = []
        for _ in range(count):
            self._turn += 1
            for part, action in self._trial(self.centres[self._turn % len(self.centres)]):
                leaves += part
                actions += [action] * len(part)
        return np.column_stack([leaves, actions]).astype(np.int64)

    def _trial(self, centre: int) -> list[tuple[list[int], int]]:
        draw, group, near = self._random, self._group[centre], self._near(centre)
        if draw.random() < 0.5 / len(group):
            upset = region = group  # a restart of the whole group
        else:
            upset = near[: draw.randint(1, _NEIGHBOURS // 2 + 1)]
            region = near[: len(upset) + draw.randint(2, _NEIGHBOURS // 2)]
        onward = sorted(region, key=self._place.__getitem__, reverse=draw.random() < 0.5)
        back = onward[::-1]
        shaken = [leaf for leaf in onward if leaf in upset]
        if draw.random() < 0.5:
            # A soft, noisy start lets a sender and its listener agree on a code.
            start = [(shaken, visits.SCRAMBLE)]
            start += [(shaken[::-1], visits.MIRROR), (shaken, visits.MIRROR)] * 3
        else:
            start = [(shaken, visits.SHAKE)]
            start.append(([leaf for leaf in back if leaf not in upset], visits.BEST))
        responses = [(onward, visits.BEST), (back, visits.BEST), (onward, visits.BEST)]
        return [*start, *responses, (onward[-1:], visits.JUDGE), (back, visits.SETTLE)]

    def _near(self, centre: int) -> list[int]:
        """The decisions closest to this one in the diagram, itself first."""
        if centre not in self._nearest:
            queue = [self._run.plan.nodes[centre]]
            seen, found = set(queue), []
            for node in queue:
                if node in self._leaf:
                    found.append(self._leaf[node])
                    if len(found) > _NEIGHBOURS:
                        break
                fresh = [other for other in self._adjacent[node] if other not in seen]
                seen.update(fresh)
                queue += fresh
            self._nearest[centre] = found
        return self._nearest[centre]
