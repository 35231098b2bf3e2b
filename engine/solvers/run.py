"""The state of one solve: its clock, its messages, its best strategy and its history."""

import functools
import math
import weakref
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats
from engine.compiler.choice import Compiled, seconds_to_prepare
from engine.compiler.network import Network, Strategy
from engine.deadline import Deadline
from engine.errors import Cancelled
from engine.inference import beliefs, visits
from engine.inference.messages import TREMBLE, Messages, Update, collect
from engine.options import Options
from engine.solvers.junction_view import junction_view
from engine.solvers.monitor import Monitor, Progress
from engine.solvers.records import Ending, Sweep

_LONGEST_HISTORY = 1000
_BELIEF_INTERVAL = 0.05  # seconds


class Interrupted(Exception):
    """Time is up or Stop was asked for, and there is a strategy to return."""


def interrupt_if_expired(deadline: Deadline) -> None:
    if deadline.expired:
        raise Interrupted


class Clock(Deadline):
    """A solve's deadline, with the monitor that it reports to."""

    def __init__(self, time_limit: float, monitor: Monitor | None) -> None:
        super().__init__(time_limit, monitor)
        self.monitor = monitor
        self.watched = monitor is not None


def quiet_clock(clock: Clock, seconds: float) -> Clock:
    """For a solve that shares the Stop, but whose sweeps are not the answer's."""
    quiet = Clock(max(seconds, 0.05), clock.monitor)
    quiet.watched = False
    return quiet


class Run:
    """Methods change ``messages``, and ``offer`` each strategy that they pass through."""

    def __init__(
        self,
        compiled: Compiled,
        network: Network,
        options: Options,
        clock: Clock,
        spare: Messages | None = None,
    ) -> None:
        """Makes the first pass, under uniform policies, in ``spare`` messages if there are any."""
        self.compiled, self.plan, self.options = compiled, compiled.plan, options
        self.network, self.clock = compiled.applied_to(network), clock
        self.best: Array | None = None
        self.best_value = -math.inf  # exact on a tree, else BP's estimate
        self.finalists: list[Array] = []  # rivals of ``best`` that an estimate may have misjudged
        self.upper_bound: float | None = None
        self.converged = False
        self.tremble = TREMBLE  # 0 once slips are seen to distort the value
        self.ending: Ending = "finished"
        self.history: list[Sweep] = []
        self.reserve = 0.0  # seconds kept back for valuing the result
        self.interruptible = True
        self.on_report: Callable[[], None] | None = None
        self._sweeps, self._stride = 0, 1
        self._judge: Messages | None = None
        self._judged: tuple[Array, float] | None = None
        self._beliefs: dict[str, Floats] = {}
        self._beliefs_due = 0.0
        started = clock.seconds
        first = int(compiled.backward[0]) if self.plan.decision_count else None
        check, seed = self._weak_checkpoint(), options.seed
        if spare is None:
            spare = Messages(self.plan, self.network, check, damping=options.damping, seed=seed)
        else:
            spare.load(self.network, check, False, seed)
        self.messages = collect(spare, options, first)
        self.show_graph()
        if self.plan.is_tree:
            self.reserve = min(8 * (clock.seconds - started), options.time_limit / 2)
        else:
            self.reserve = min(0.15 * options.time_limit, 3.0) + seconds_to_prepare(network)

    def show_graph(self) -> None:
        if self.clock.monitor is not None:
            self.clock.monitor.junction = functools.partial(junction_view, self.messages)

    @property
    def judge(self) -> Messages:
        """A second set of messages, which values strategies without disturbing the method."""
        if self._judge is None:
            own, options = self.messages, self.options
            self._judge = Messages(
                self.plan,
                self.network,
                own.checkpoint,
                logs=own.logs,
                damping=options.damping,
                seed=options.seed,
            )
        return self._judge

    @property
    def scale(self) -> float:
        """The size of the values being compared, by which to judge that a change is slight."""
        sizes = abs(self.best_value - self.messages.offset), self.messages.finest
        return max(filter(math.isfinite, sizes), default=1.0)

    def checkpoint(self) -> None:
        if self.interruptible and self.clock.seconds_left <= self.reserve:
            if self.best is not None:
                raise Interrupted
            if self.clock.stopped:
                raise Cancelled

    def note_interruption(self) -> None:
        self.ending = "stopped" if self.clock.stopped else "time limit"

    def sweep(self, update: Update) -> float:
        """Update every policy once: last decision first on a tree, to and fro on a loopy graph."""
        if self.plan.is_tree:
            update = update._replace(tremble=min(update.tremble, self.tremble))
            return self.messages.sweep(update, self.compiled.backward)
        return self.tour(update)

    def tour(self, update: Update) -> float:
        """A sweep in the order of the graph's own branches, which is the cheapest."""
        leaves = self.plan.active_tour
        self._stride = -self._stride
        return self.messages.sweep(update, leaves[:: self._stride])

    def load_scores(self, scores: dict[int, Floats]) -> None:
        """Go on with other utility tables."""
        self.network, self._judged = replace(self.network, scores=scores), None
        for messages in filter(None, (self.messages, self._judge)):
            messages.load_scores(scores)

    def begin(self) -> None:
        """Return to uniform policies; on a loopy graph, with beliefs to match."""
        self.messages.restart()
        self._stride = 1
        self.messages.settle(4, self.options.tolerance)

    def randomise(self, action: int = visits.SCRAMBLE) -> None:
        self.tour(Update(action, tremble=1e-3))

    def offer(self, choices: Array | None = None, wins_ties: bool = False) -> float:
        """Value a strategy, by default the present choices, and keep it if it is the best yet."""
        choices = self.messages.choices if choices is None else choices
        if self._judged is None or not np.array_equal(choices, self._judged[0]):
            self.judge.adopt(choices)
            self.judge.settle(8, 1e-3)
            self._judged = choices.copy(), self.judge.value()
        choices, value = self._judged
        rounding = 1e-300 + visits.TIE * min(abs(value - self.messages.offset), 1e300)
        if self.best is None or value > self.best_value + (-rounding if wins_ties else rounding):
            self.best, self.best_value = choices, value
        return value

    def stop_trembling(self, value: float) -> bool:
        """Give up slips if they move the choices' ``value``, as risk aversion can make them do."""
        if (
            self.tremble
            and self.plan.is_tree
            and abs(self.messages.value() - value) > 1e-9 * self.scale
        ):
            self.tremble = 0.0
            return True
        return False

    def enter(self, strategy: Strategy) -> Array:
        """Offer a strategy from outside, which the result must not fall below."""
        self.finalists.append(self.messages.flattened(strategy))
        self.offer(self.finalists[-1])
        return self.finalists[-1]

    def report(
        self, value: float, residual: float = math.nan, temperature: float = math.nan
    ) -> None:
        """Record a sweep, show it to whoever watches, and end the method if it is time to."""
        self._sweeps += 1
        if self.on_report is not None:
            self.on_report()
        units, clock = self.network.in_user_units, self.clock
        bound = None if self.upper_bound is None else units(self.upper_bound)
        if len(self.history) >= _LONGEST_HISTORY:
            del self.history[1::2]
        self.history.append(
            Sweep(
                self._sweeps, clock.seconds, units(value), units(self.best_value),
                residual, temperature, bound,
            )
        )  # fmt: skip
        if clock.watched and clock.monitor is not None:
            due = clock.monitor.paused or clock.seconds >= self._beliefs_due
            if due and clock.monitor.wants_beliefs and not clock.stopped:
                self._refresh_beliefs()
            with clock.held():
                clock.monitor.publish(Progress(tuple(self.history), self._beliefs))
        self.checkpoint()

    def _refresh_beliefs(self) -> None:
        started = self.clock.seconds
        names, certain = self.network.names, self.network.sizes
        marginals = beliefs.read(self.messages).marginals
        self._beliefs = {
            names[node]: p
            for node, p in marginals.items()
            if certain[node] > 1 and node not in self.network.auxiliary
        }
        # Showing beliefs may take a tenth of the time, and no more.
        now = self.clock.seconds
        self._beliefs_due = now + max(_BELIEF_INTERVAL, 9 * (now - started))

    def _weak_checkpoint(self) -> Callable[[], None]:
        # A strong reference back to the run would keep gigabytes alive until the next collection.
        owner = weakref.ref(self)

        def checkpoint() -> None:
            if run := owner():
                run.checkpoint()

        return checkpoint
