"""The messages of one plan, and the driver of the kernels that update them."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine import jit
from engine.arrays import Array, Bools, Floats, Ints, unnamed
from engine.compiler.network import Network, Strategy
from engine.compiler.plan import ABOVE, ENTRIES, TILTED_COST, TWIN, UP, WORK, Plan
from engine.inference import kernels, large_tables, loading
from engine.inference.state import (
    ANCHOR,
    CHOSEN,
    KEPT,
    LOG_POLICY,
    OPTION_VALUE,
    Scratch,
    Settings,
    State,
    Status,
    boxed,
)
from engine.options import Options

TREMBLE = 1e-20  # the chance of a slip, which gives a value to rows that a strategy never reaches
_FAINT = 1e-140  # the product of two smaller probabilities could underflow
_QUOTA = 4_000_000  # entries between two calls of the checkpoint
_UNCOMPILED_QUOTA = 10_000
_WORTH_TWO_THREADS = 150_000  # entries
_WORTH_A_CALL = 2048  # entries of a table; smaller ones are stored together
_INNER_PASSES, _INNER_TOLERANCE = 5, 1e-6  # of a proximal step
_NO_CHOICE = np.zeros((), np.int32)


class Update(NamedTuple):
    """How a visit changes a policy; ``kernels`` explains the actions."""

    action: int = kernels.VISIT
    tremble: float = 0.0
    memory: float = 1.0
    gain: float = 1.0
    exponent: float = 1.0  # of the policy in outgoing messages: 1 − ε; an anchor has the rest
    noise: float = 0.0


_NO_UPDATE = Update()


def steps(leaves: Ints, actions: Ints | int) -> Ints:
    result = np.empty((len(leaves), 2), np.int64)
    result[:, 0], result[:, 1] = leaves, actions
    return result


class Messages:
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
        self.plan, self.network = plan, network
        self._cells = np.empty(2 * plan.entries)
        self._stamps = np.zeros(2 * len(plan.branches), np.int64)
        self._policies = np.zeros((3, plan.policy_entries))
        self._choices = np.zeros((2, plan.policy_rows), np.int32)
        self._state = unnamed(State(self._cells, self._stamps, self._policies, self._choices))
        self.choices = self._choices[CHOSEN]
        self._settings, self._status = Settings(damping=damping), Status()
        self._given, self._found = boxed(self._settings), boxed(self._status)
        self._scratch = [self._new_scratch()]
        self._measure = np.full((1, 2), kernels.MEASURE)
        self._every_utility = np.ones(len(plan.nodes) - plan.first_utility, np.bool_)
        self.load(network, checkpoint, logs, seed)

    def load(self, network: Network, checkpoint: Callable[[], None], logs: bool, seed: int) -> None:
        """Start afresh, on any network that has the plan's structure."""
        self.network, self.checkpoint, self.logs, self.threads = network, checkpoint, logs, 2
        self._slowness = TILTED_COST if network.tilt or logs else 1
        settings, status = self._settings, self._status
        settings.tilt, settings.logs = network.tilt, logs
        status.faintest, status.random = 1.0, _scrambled(seed)
        self._load_tables()
        self.load_scores(network.scores)
        self.restart()
        status.work = 0

    @property
    def cells(self) -> Floats:
        """[entry, (p, v)]"""
        return self._cells.reshape(-1, 2)

    @property
    def option_values(self) -> Floats:
        """As at each policy's last visit, without the ``offset``."""
        values: Floats = self._policies[OPTION_VALUE]
        return values

    @property
    def work(self) -> int:
        """The entries visited so far: a clock that is the same on every machine."""
        return int(self._status.work) * self._slowness

    @property
    def near_underflow(self) -> bool:
        """Whether the work so far should be done again with ``logs``."""
        return not self.logs and self._status.faintest < _FAINT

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
        self.sweep(Update(kernels.APPRAISE), self.plan.active_tour)
        self.adopt(choices)

    def soften(self, lean: float) -> None:
        """Set the log-policies to favour the present choices by this much."""
        levels = self._policies[LOG_POLICY]
        levels[:] = -lean
        levels[self._chosen_entries()] = 0

    def sweep(self, update: Update, leaves: Ints) -> float:
        """Update these leaves, which are policies and links; return the largest change."""
        if update.action == kernels.POWER and update.memory:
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
        return max(change, self._pass(Update(kernels.POWER, gain=0.0), leaves))

    def _pass(self, update: Update, leaves: Ints) -> float:
        program = steps(leaves, update.action)
        if not self.plan.is_tree:
            program[self.plan.branches[leaves, TWIN] >= 0, 1] = kernels.PULL
        return self.run(program, update)

    def settle(self, most_sweeps: int, tolerance: float) -> bool:
        """Pass messages around the loops, with the policies fixed; tell whether they converged."""
        if self.plan.is_tree:
            return True
        links = self.plan.tour[self.plan.branches[self.plan.tour, TWIN] >= 0]
        for sweep in range(most_sweeps):
            if self.sweep(_NO_UPDATE, links[:: -1 if sweep % 2 else 1]) <= tolerance and sweep:
                return True
            self.checkpoint()
        return False

    def calibrate(self) -> None:
        """Bring the message into every table up to date."""
        tour = self.plan.tour
        self.run(steps(tour[tour < len(self.plan.nodes)], kernels.VISIT))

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

    def run(self, program: Ints, update: Update = _NO_UPDATE) -> float:
        """Carry out rows of (leaf, action), and return the largest change that they made."""
        settings, status = self._settings, self._status
        _, settings.tremble, settings.memory, settings.gain, settings.exponent, settings.noise = (
            update
        )
        status.residual = status.step = 0
        quota = _QUOTA // self._slowness
        settings.large = _WORTH_TWO_THREADS if self.threads > 1 else quota
        if self._unstored:
            self._store_leaves(program[:, 0].tolist())
            settings.large = min(settings.large, large_tables.LARGE)
        while True:
            settings.quota = quota if jit.is_loaded(kernels.run) else _UNCOMPILED_QUOTA
            kernels.run(
                program, self.plan.layout, self._state, self._scratch[0], self._given, self._found
            )
            if status.step == len(program):
                return float(status.residual)
            if status.pending >= 0 and not self._compute_from_table():
                self._compute_large()
            self.checkpoint()

    def message(self, branch: int, direction: int) -> Floats:
        """A view of the message UP or DOWN a branch: [its variables..., (p, v)]."""
        self._store_leaves([branch] if direction == UP else [])
        start, entries = self.plan.branches[branch, [direction, ENTRIES]]
        shape = self.network.shape(self.plan.graph.scopes[branch])
        return self.cells[start : start + entries].reshape(*shape, 2)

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

    def _load_tables(self) -> None:
        plan, own = self.plan, self.network.tables
        chance = [own[node] for node in plan.nodes[plan.decision_count : plan.first_utility]]
        self._unstored: dict[int, Floats] = {}  # by leaf, until a kernel needs to read them
        leaf, is_plain = plan.decision_count, self._slowness == 1
        for large, run in groupby(chance, lambda table: table.size > _WORTH_A_CALL):
            for tables in ([each] for each in run) if large else [list(run)]:
                if is_plain and tables[0].size >= large_tables.LARGE:
                    self._unstored[leaf] = _flat(tables[0])
                else:
                    cells = tables[0] if large else np.concatenate(tables, axis=None)
                    self._store(plan.branches[leaf, UP], cells)
                leaf += len(tables)

    def _store_leaves(self, leaves: Iterable[int]) -> None:
        for leaf in self._unstored.keys() & leaves:
            self._store(self.plan.branches[leaf, UP], self._unstored.pop(leaf))

    def _store(self, start: int, probabilities: Floats) -> None:
        flat = _flat(probabilities)
        faintest = loading.store_probabilities(self._cells, self.logs, start, flat)
        if faintest < _FAINT:
            self._status.faintest = faintest

    def _touch(self, leaves: Ints) -> None:
        """Note that these leaves were changed from outside, so that there is no focus."""
        if len(leaves):
            self._status.stamp += 2
            self._stamps[2 * leaves] = self._status.stamp
            self._status.focus = -1

    def _new_scratch(self) -> Scratch:
        sizes = self.network.sizes
        scratch = Scratch(
            np.zeros((4, len(sizes)), np.int64),
            np.empty((2, max(kernels.BLOCK, max(sizes, default=1)), 2), np.uint64),
            np.empty(len(self._stamps) + 2, np.int64),
        )
        return unnamed(scratch)

    @functools.cached_property
    def _helper(self) -> ThreadPoolExecutor:
        """Its thread ends when these messages are freed."""
        self._scratch.append(self._new_scratch())
        return ThreadPoolExecutor(1, "meugui-kernel")

    def _compute_from_table(self) -> bool:
        """The pending message, if it comes from a table that is not stored, and lies within it."""
        plan, status, scopes = self.plan, self._status, self.plan.graph.scopes
        message = status.pending
        for own, other in ((status.first, status.second), (status.second, status.first)):
            if own & 1 or (leaf := own >> 1) not in self._unstored:
                continue
            is_within = set(scopes[leaf]).issuperset(scopes[other >> 1] + scopes[message >> 1])
            entries = plan.graph.entries[other >> 1] + plan.graph.entries[message >> 1]
            if is_within and large_tables.TIMES_LARGER * entries <= self._unstored[leaf].size:
                self._store_leaves([] if other & 1 else [other >> 1])
                peak, faintest = large_tables.contract(
                    plan.layout, self._cells, self._unstored[leaf], leaf, other, message
                )
                if peak >= 0:
                    status.faintest = min(status.faintest, faintest)
                    kernels.rescale(plan.branches, self._cells, self._given[0], message, peak)
                    return True
            self._store_leaves([leaf])
        return False

    def _compute_large(self) -> None:
        """Compute the pending message in shares, on two threads, with checkpoints between."""
        plan, status = self.plan, self._status
        cells, stamps = self._cells, self._stamps
        message, first, second = status.pending, status.first, status.second
        join = plan.branches[message >> 1, ABOVE] if message & 1 else message >> 1
        threads = self.threads if plan.branches[join, WORK] >= _WORTH_TWO_THREADS else 1
        work = plan.branches[join, WORK] * self._slowness
        parts = threads * math.ceil(work / (threads * _QUOTA))

        def compute(part: int) -> float:
            strides, offsets, _ = self._scratch[part % threads]
            return kernels.contract(
                *plan.layout, cells, self._given[0], self._found[0], strides, offsets,
                message, first, second, part, parts,
            )  # fmt: skip

        # If a checkpoint raises, the half-written message must not pass for current.
        stamp, stamps[message] = stamps[message], 0
        peak = -math.inf
        for part in range(0, parts, threads):
            if part:
                self.checkpoint()
            other = self._helper.submit(compute, part + 1) if threads > 1 else None
            peak = max(peak, compute(part), other.result() if other else peak)
        kernels.rescale(plan.branches, cells, self._given[0], message, peak)
        stamps[message] = stamp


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


def _flat(table: Floats) -> Floats:
    flat = table.ravel()
    flat.setflags(write=False)  # so that each kernel needs one signature only
    return flat


@functools.lru_cache(64)
def _scrambled(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1)[0])
