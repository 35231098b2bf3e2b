"""The messages of one plan: its policies, the sweeps that update them, and its value."""

import functools
import math
from collections.abc import Callable, Mapping

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints
from engine.compiler.network import Network, Strategy
from engine.compiler.plan import ENTRIES, TWIN, UP, Plan
from engine.inference import loading, visits
from engine.inference.driver import NO_UPDATE, Driver
from engine.inference.driver import Update as Update
from engine.inference.state import (
    ANCHOR,
    CHOSEN,
    KEPT,
    LOG_POLICY,
    OPTION_VALUE,
)
from engine.options import Options

TREMBLE = 1e-20  # the chance of a slip, which gives a value to rows that a strategy never reaches
_INNER_PASSES, _INNER_TOLERANCE = 5, 1e-6  # of a proximal step
_NO_CHOICE = np.zeros((), np.int32)


def steps(leaves: Ints, actions: Ints | int) -> Ints:
    result = np.empty((len(leaves), 2), np.int64)
    result[:, 0], result[:, 1] = leaves, actions
    return result


class Messages(Driver):
    """Starts with uniform policies. ``checkpoint`` is called every few milliseconds, and may raise.

    Policies lie end to end in ``choices``, one option for each row.
    """

    def __init__(
        self,
        plan: Plan,
        network: Network,
        checkpoint: Callable[[], None] = lambda: None,
        *,
        logs: bool = False,
        damping: float = 0.0,
        seed: int = 0,
    ) -> None:
        super().__init__(plan, network, damping)
        self.choices = self._choices[CHOSEN]
        self._measure = np.full((1, 2), visits.MEASURE)
        self._every_utility = np.ones(len(plan.nodes) - plan.first_utility, np.bool_)
        self.load(network, checkpoint, logs, seed)

    def load(self, network: Network, checkpoint: Callable[[], None], logs: bool, seed: int) -> None:
        """Start afresh, on any network that has the plan's structure."""
        self._begin(network, checkpoint, logs)
        self._status.random = _scrambled(seed)
        self.load_scores(network.scores)
        self.restart()
        self._status.work = 0

    @property
    def option_values(self) -> Floats:
        """As at each policy's last visit, without the ``offset``."""
        values: Floats = self._policies[OPTION_VALUE]
        return values

    @property
    def close_call(self) -> float:
        """The largest size of the values between which a best response found a near tie."""
        return float(self._status.close_call)

    def restart(self) -> None:
        """Go back to uniform policies and empty links."""
        plan = self.plan
        loading.reset(plan.layout, self._state, self.logs, self._found, len(plan.nodes))
        if self._status.work:  # untouched memory costs nothing
            self._policies[LOG_POLICY] = 0

    def adopt(self, choices: Array, tremble: float = 0.0) -> None:
        """Follow these choices, and keep them as the ones to restore after a failed trial."""
        self._choices[:] = choices
        branches, count = self.plan.branches, self.plan.decision_count
        if not count:
            return
        table = np.full(self.plan.policy_entries, tremble)
        table[self._chosen_entries()] = 1
        before = self.cells[: len(table), 0].copy()
        self._store(0, table)
        differs = before != self.cells[: len(table), 0]
        self._touch(np.flatnonzero(np.logical_or.reduceat(differs, branches[:count, UP])))

    def appraise(self, choices: Array) -> None:
        """Follow these choices, having valued the rows that they never reach."""
        self.adopt(choices, TREMBLE)
        self.sweep(Update(visits.APPRAISE), self.plan.active_tour)
        self.adopt(choices)

    def soften(self, lean: float) -> None:
        """Set the log-policies to favour the present choices by this much."""
        levels = self._policies[LOG_POLICY]
        levels[:] = -lean
        levels[self._chosen_entries()] = 0

    def sweep(self, update: Update, leaves: Ints) -> float:
        """Update these leaves, which are policies and links; return the largest change."""
        if update.action == visits.POWER and update.memory:
            return self._proximal_step(update, leaves)
        return self._pass(update, leaves)

    def _proximal_step(self, update: Update, leaves: Ints) -> float:
        """MEU-BP at ε = w, on the diagram times the present policies to the power w.

        Each pass raises a lower bound on the value that is tight at the start, so on a tree the
        value never falls. At w = 1 no message changes: all policies move at once, as in EM.
        """
        levels, anchor = self._policies[LOG_POLICY], self._policies[ANCHOR]
        anchor[:] = levels
        for _ in range(_INNER_PASSES if update.exponent else 1):
            if self._pass(update, leaves) < _INNER_TOLERANCE:
                break
        change = float(np.abs(np.exp(levels) - np.exp(anchor)).max(initial=0))
        anchor[:] = levels
        return max(change, self._pass(Update(visits.POWER, gain=0.0), leaves))

    def _pass(self, update: Update, leaves: Ints) -> float:
        program = steps(leaves, update.action)
        if not self.plan.is_tree:
            program[self.plan.branches[leaves, TWIN] >= 0, 1] = visits.PULL
        return self.run(program, update)

    def settle(self, most_sweeps: int, tolerance: float) -> bool:
        """Pass messages around the loops, with the policies fixed; tell whether they converged."""
        if self.plan.is_tree:
            return True
        links = self.plan.tour[self.plan.branches[self.plan.tour, TWIN] >= 0]
        for sweep in range(most_sweeps):
            if self.sweep(NO_UPDATE, links[:: -1 if sweep % 2 else 1]) <= tolerance and sweep:
                return True
            self.checkpoint()
        return False

    def calibrate(self) -> None:
        """Bring the message into every table up to date."""
        tour = self.plan.tour
        self.run(steps(tour[tour < len(self.plan.nodes)], visits.VISIT))

    def value(self, leaf: int | None = None) -> float:
        """The objective under the present policies: exact on a tree, else the Bethe estimate.

        NaN if the evidence is impossible. It is measured at a leaf, by default the last visited.
        """
        focus = self._status.focus if leaf is None else leaf
        self._measure[0, 0] = focus if focus >= 0 else self.plan.tour[0]
        self.run(self._measure)
        return float(self._status.value) + self.offset

    def begin_trials(self) -> None:
        """Make the present value the record that ``JUDGE`` steps compare with."""
        self._status.record = self.value() - self.offset

    @property
    def record(self) -> float:
        return float(self._status.record) + self.offset

    @property
    def kept_choices(self) -> Array:
        return np.asarray(self._choices[KEPT])

    def strategy(self, choices: Array) -> Strategy:
        """Flat choices as an array for each decision. One that is barren takes its first option."""
        strategy = dict.fromkeys(self.network.decisions, _NO_CHOICE)
        for node, shape, rows, _ in self.plan.policy_places:
            strategy[node] = choices[rows].reshape(shape)
        return strategy

    def flattened(self, strategy: Mapping[int, Array]) -> Array:
        """The inverse of ``strategy``. Axes of length 1 are repeated."""
        places = self.plan.policy_places
        tables = [np.broadcast_to(strategy[node], shape) for node, shape, _, _ in places]
        return np.concatenate([np.zeros(0), *tables], axis=None).astype(np.int32)

    def load_scores(self, scores: Mapping[int, Floats]) -> None:
        plan = self.plan
        tables = [scores[node] for node in plan.nodes[plan.first_utility :]]
        self.scores = np.concatenate(tables or [np.empty(0)], axis=None, dtype=np.float64)
        self.count_only(self._every_utility)

    def count_only(self, on: Bools) -> None:
        """Count only these utilities, given in the plan's order."""
        plan, settings = self.plan, self._settings
        # Values are held without the offset. The finest is the least size of a score that is not 0.
        self.offset, floor, span, self.finest = loading.store_scores(
            plan.branches, self._state, self.logs, self._found, plan.first_utility, self.scores, on
        )
        settings.span = span or 1.0
        settings.floor = -math.inf if self.network.multiplied else floor

    def _chosen_entries(self) -> Ints:
        """Where each row's present choice lies among the policies' entries."""
        plan = self.plan
        options = np.array(self.network.shape(plan.nodes[: plan.decision_count]), np.int64)
        widths = np.repeat(options, plan.branches[: plan.decision_count, ENTRIES] // options)
        return np.asarray(np.cumsum(widths) - widths + self.choices)

    def _touch(self, leaves: Ints) -> None:
        """Note that these leaves were changed from outside, so that there is no focus."""
        if len(leaves):
            self._status.stamp += 2
            self._stamps[2 * leaves] = self._status.stamp
            self._status.focus = -1


def collect(messages: Messages, options: Options, leaf: int | None = None) -> Messages:
    """Make the first pass, toward a leaf; again in logarithms if a tree comes near underflow."""
    messages.settle(4, options.tolerance)
    value = messages.value(leaf)
    if messages.plan.is_tree and messages.near_underflow:
        messages.load(messages.network, messages.checkpoint, True, options.seed)
        value = messages.value(leaf)
    if math.isnan(value):
        raise messages.network.impossible_evidence()
    return messages


@functools.lru_cache(64)
def _scrambled(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1)[0])
