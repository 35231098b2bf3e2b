"""Running the kernels on a plan's arrays, with large messages shared out or read in place."""

import functools
import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import NamedTuple

import numpy as np

from engine import jit
from engine.arrays import Floats, Ints, unnamed
from engine.compiler.network import Network
from engine.compiler.plan import ABOVE, ENTRIES, TILTED_COST, UP, WORK, Plan
from engine.inference import kernels, large_tables, loading, products, visits
from engine.inference.state import (
    Scratch,
    Settings,
    State,
    Status,
    boxed,
)

_FAINT = 1e-140  # the product of two smaller probabilities could underflow
_QUOTA = 4_000_000  # entries between two calls of the checkpoint
_UNCOMPILED_QUOTA = 10_000
_WORTH_TWO_THREADS = 150_000  # entries
_WORTH_A_CALL = 2048  # entries of a table; smaller ones are stored together


class Update(NamedTuple):
    """How a visit changes a policy; ``visits`` explains the actions."""

    action: int = visits.VISIT
    tremble: float = 0.0
    memory: float = 1.0
    gain: float = 1.0
    exponent: float = 1.0  # of the policy in outgoing messages: 1 − ε; an anchor has the rest
    noise: float = 0.0


NO_UPDATE = Update()


class Driver:
    def __init__(self, plan: Plan, network: Network, damping: float) -> None:
        self.plan, self.network = plan, network
        self._cells = np.empty(2 * plan.entries)
        self._stamps = np.zeros(2 * len(plan.branches), np.int64)
        self._policies = np.zeros((3, plan.policy_entries))
        self._choices = np.zeros((2, plan.policy_rows), np.int32)
        self._state = unnamed(State(self._cells, self._stamps, self._policies, self._choices))
        self._settings, self._status = Settings(damping=damping), Status()
        self._given, self._found = boxed(self._settings), boxed(self._status)
        self._scratch = [self._new_scratch()]

    def _begin(self, network: Network, checkpoint: Callable[[], None], logs: bool) -> None:
        self.network, self.checkpoint, self.logs, self.threads = network, checkpoint, logs, 2
        self._slowness = TILTED_COST if network.tilt or logs else 1
        settings, status = self._settings, self._status
        settings.tilt, settings.logs = network.tilt, logs
        status.faintest = 1.0
        self._load_tables()

    @property
    def cells(self) -> Floats:
        """[entry, (p, v)]"""
        return self._cells.reshape(-1, 2)

    @property
    def work(self) -> int:
        """The entries visited so far: a clock that is the same on every machine."""
        return int(self._status.work) * self._slowness

    @property
    def near_underflow(self) -> bool:
        """Whether the work so far should be done again with ``logs``."""
        return not self.logs and self._status.faintest < _FAINT

    def run(self, program: Ints, update: Update = NO_UPDATE) -> float:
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

    def _new_scratch(self) -> Scratch:
        sizes = self.network.sizes
        scratch = Scratch(
            np.zeros((4, len(sizes)), np.int64),
            np.empty((2, max(products.BLOCK, max(sizes, default=1)), 2), np.uint64),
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
                    products.rescale(plan.branches, self._cells, self._given[0], message, peak)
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
            return products.contract(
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
        products.rescale(plan.branches, cells, self._given[0], message, peak)
        stamps[message] = stamp


def _flat(table: Floats) -> Floats:
    flat = table.ravel()
    flat.setflags(write=False)  # so that each kernel needs one signature only
    return flat
