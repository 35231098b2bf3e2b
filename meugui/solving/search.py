"""The solve that is under way: its thread, its pauses, its progress and the record of its runs."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from PySide6.QtCore import QObject, QTimer, Signal

import engine
from engine import Cancelled, Diagram, EngineError, Monitor, Progress
from engine.arrays import Floats
from engine.lift.continuing import continued_history
from engine.solvers.records import JunctionView, Sweep
from meugui.solving.job import Answer, Request, answer
from meugui.solving.runs import METHOD_NAMES, Run
from meugui.solving.staleness import same_problem
from meugui.worker import Worker

_POLL_MILLISECONDS = 50
_RUNS_KEPT = 6


class Search(QObject):
    """Unless it is cancelled or superseded, it ends in ``answered``, ``failed`` or ``gave_up``."""

    progressed = Signal(object)  # a Progress
    answered = Signal(object)  # an Answer
    failed = Signal(object)  # an EngineError
    gave_up = Signal()  # it was stopped before it had either

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.request: Request | None = None  # the latest
        self.progress: Progress | None = None  # while it runs
        self.runs: list[Run] = []  # on one problem, the latest last
        self.outrun = False  # the diagram has been edited since it started
        self._polled: Progress | None = None
        self._released: Progress | None = None  # the sweep at which a pause was last let go
        self._reading = threading.Lock()  # keeps the solver still while its messages are read
        self._worker = Worker(self)
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._poll)
        self._worker.finished.connect(self._finish)
        self._worker.failed.connect(self._fail)

    @property
    def diagram(self) -> Diagram | None:
        """What the runs and the junction graph are about."""
        return None if self.request is None else self.request.diagram

    @property
    def asked_for(self) -> bool:
        return self.request is not None and self.request.asked_for

    @property
    def running(self) -> bool:
        return self._worker.busy

    @property
    def paused(self) -> bool:
        return self.running and self._worker.monitor.paused

    @property
    def at_rest(self) -> bool:
        """Whether the solver's messages may be read: it has ended, or has reached its pause."""
        monitor = self._worker.monitor
        held = monitor.paused and monitor.waiting and monitor.latest is not self._released
        return not self.running or (held and not monitor.stopped)

    @property
    def junction(self) -> Callable[[], JunctionView] | None:
        """Draws up the latest run's junction graph, once there is one."""
        return None if self.request is None else self._worker.monitor.junction

    def read_belief(self, graph: JunctionView, cluster: int) -> Floats:
        """For another worker's thread. Raises ``Cancelled`` if the solver has moved on."""
        with self._reading:
            if not self.at_rest:
                raise Cancelled
            return graph.belief(cluster)

    def start(self, request: Request, paused: bool = False) -> None:
        if self.diagram is None or not same_problem(self.diagram, request.diagram):
            self.runs = []
        self.runs = [run for run in self.runs if run.history]
        if request.earlier is None or not self.runs:
            number = self.runs[-1].number + 1 if self.runs else 1
            label = METHOD_NAMES[request.options.method]
            self.runs = [*self.runs[1 - _RUNS_KEPT :], Run(number, label, ())]
        self.request, self.outrun = request, False
        self.progress = self._polled = None
        monitor = Monitor()
        if paused:
            monitor.pause()
        self._worker.start(partial(self._job, request), monitor)
        self._timer.start()

    def pause(self) -> None:
        self._worker.monitor.pause()

    def resume(self) -> None:
        self._release(self._worker.monitor.resume)

    def step(self) -> None:
        self._release(self._worker.monitor.step)

    def stop(self) -> None:
        """End it, keeping the best strategy so far."""
        if self.running:
            self._release(self._worker.stop)

    def cancel(self) -> None:
        self._worker.cancel()
        self._end()

    def clear(self) -> None:
        """Let go of the solver too, whose tables can fill gigabytes."""
        self.cancel()
        self.request, self.runs = None, []
        self._worker.monitor = Monitor()
        vars(self).pop("_solver", None)

    @cached_property
    def _solver(self) -> "engine.Solver":
        """Made on the worker's thread, which alone uses it, because it imports Numba."""
        return engine.Solver()

    def _job(self, request: Request, monitor: Monitor) -> Answer:
        _make_way()
        return answer(self._solver, request, monitor)

    def _release(self, go_on: Callable[[], None]) -> None:
        with self._reading:
            self._released = self._worker.monitor.latest
            go_on()

    def _poll(self) -> None:
        if not self.running:
            self._end()
            self.gave_up.emit()
            return
        monitor = self._worker.monitor
        latest = monitor.latest
        if latest is None or latest is self._polled or self.request is None:
            return
        if self.paused and not monitor.waiting:
            return  # so that views which read the messages hear of this sweep once they may
        self._polled = latest
        history = continued_history(self.request.earlier, latest.history)
        self._record(history)
        self.progress = Progress(history, {} if self.outrun else latest.beliefs)
        self.progressed.emit(self.progress)

    def _finish(self, found: Answer) -> None:
        self._record(found.solution.history)
        self._end()
        self.answered.emit(found)

    def _fail(self, error: EngineError) -> None:
        self._end()
        self.failed.emit(error)

    def _end(self) -> None:
        self._timer.stop()
        self.progress = None

    def _record(self, history: tuple[Sweep, ...]) -> None:
        self.runs[-1] = replace(self.runs[-1], history=history)


def _make_way() -> None:
    """This thread, and any that it starts, keep their share of the cores but do not cut in.

    Whenever the window lets go of Python's lock it wakes a worker, which Linux would run in its
    place while a search has both cores busy.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes have only the usual policy
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
