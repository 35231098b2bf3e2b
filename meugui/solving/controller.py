"""Solving the open diagram, and knowing whether the answer still holds."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from importlib import import_module

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

import engine
from engine import Cancelled, Diagram, EngineError, Kind, Monitor, Options, Progress, Solution
from engine.analysis import summary
from engine.arrays import Floats
from engine.lift.continuing import continued_history
from engine.solvers.records import JunctionView, Sweep
from meugui.actions import Command, make_actions
from meugui.document.document import Document
from meugui.solving.comparison import Comparison
from meugui.solving.job import Answer, Request, answer
from meugui.solving.runs import METHOD_NAMES, Run
from meugui.solving.settings import SettingsDialog
from meugui.solving.staleness import Recheck, differ_in_looks_alone, same_labels, same_problem
from meugui.worker import Worker

_POLL_MILLISECONDS = 50
_RUNS_KEPT = 6
_WARMING = "Preparing the solver. This takes a while only the first time…"


class SolveController(QObject):
    """``solution`` is the last answer, and ``solved_diagram`` the diagram that it is about.

    While the answer is not ``stale``, ``solved_diagram`` follows the document's moves and titles.
    """

    changed = Signal()  # the answer, or whether it is stale, running or paused
    progressed = Signal(object)  # a Progress
    status = Signal(str)
    failed = Signal(object)  # the EngineError of a solve that the user asked for

    def __init__(self, document: Document, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.options = Options()
        self.solution: Solution | None = None
        self.solved_diagram: Diagram | None = None
        self.sentence = ""  # the solution's strategy in words
        self.means: Mapping[str, float] = {}  # of calculations, and utilities within others
        self.means_sampled = False
        self.traces: Mapping[str, Floats] = {}  # of repeating nodes: see ``Answer``
        self.stale = False
        self.error: EngineError | None = None  # why the diagram as it stands has no answer
        self.progress: Progress | None = None  # of the running solve
        self.runs: list[Run] = []  # on one problem, the latest last
        self.run_diagram: Diagram | None = None  # what the runs and the junction graph are about
        self.comparison = Comparison(self)
        self._document = document
        self._request: Request | None = None
        self._polled: Progress | None = None
        self._outrun = False  # the diagram has been edited under the running solve
        self._released: Progress | None = None  # the sweep at which a pause was last let go
        self._reading = threading.Lock()  # keeps the solver still while its messages are read
        self._worker = Worker(self)
        self._warmer = Worker(self)
        self._recheck = Recheck(self)
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self.commands = make_actions(self, self._commands())
        self._timer.timeout.connect(self._poll)
        self._worker.finished.connect(self._finish)
        self._worker.failed.connect(self._fail)
        self._warmer.finished.connect(self._on_warm)
        self._recheck.cleared.connect(self._on_cleared)
        self.comparison.changed.connect(self._enable_commands)
        document.changed.connect(self._on_edit)
        document.replaced.connect(self._on_replaced)
        self._enable_commands()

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
    def warming(self) -> bool:
        return self._warmer.busy

    @property
    def junction(self) -> Callable[[], JunctionView] | None:
        """Draws up the latest run's junction graph, once there is one."""
        return None if self.run_diagram is None else self._worker.monitor.junction

    def read_belief(self, graph: JunctionView, cluster: int) -> Floats:
        """For another worker's thread. Raises ``Cancelled`` if the solver has moved on."""
        with self._reading:
            if not self.at_rest:
                raise Cancelled
            return graph.belief(cluster)

    def warm_up(self) -> None:
        """Compile or load the kernels in the background."""
        self._warmer.start(lambda monitor: import_module("engine.warming").warm_up_aside(monitor))
        self.status.emit(_WARMING)

    def solve(self) -> None:
        self._start(Request(self._document.diagram, self.options))

    def solve_if_needed(self) -> None:
        """Quietly, unless there is an answer that holds, or a reason why there is none."""
        wanting = (self.solution is None or self.stale) and self.error is None
        if wanting and not self.running and len(self._document.diagram):
            self._start(Request(self._document.diagram, self.options, asked_for=False))

    @property
    def can_anneal(self) -> bool:
        """A free order is solved by backward induction, whatever the method."""
        diagram = self._document.diagram
        chooses = any(node.is_free for node in diagram) and bool(diagram.of_kind(Kind.UTILITY))
        return chooses and not (diagram.free_order or self.running)

    def anneal(self) -> None:
        """Solve by a method that is worth watching, leaving the settings as they are."""
        self._start(Request(self._document.diagram, replace(self.options, method="annealed")))

    def stop(self) -> None:
        """End the search, keeping the best strategy so far."""
        self.comparison.stop()
        if self.running:
            self._release(self._worker.stop)

    def keep_searching(self) -> None:
        if self.solution is not None and not self.stale:
            seed = 1 + (self._request.options.seed if self._request else self.options.seed)
            options = replace(self.options, method="auto", seed=seed)
            self._start(Request(self._document.diagram, options, earlier=self.solution))

    def set_paused(self, paused: bool) -> None:
        if self.running and paused != self.paused:
            monitor = self._worker.monitor
            if paused:
                monitor.pause()
            else:
                self._release(monitor.resume)
            self.status.emit("Paused" if paused else "Solving…")
            self._announce()

    def step(self) -> None:
        """Make one sweep and wait, starting a solve if none is running."""
        if not self.running:
            self._start(Request(self._document.diagram, self.options), paused=True)
        elif self.paused:
            self._release(self._worker.monitor.step)
        else:
            self.set_paused(True)

    def compare(self) -> None:
        self.comparison.start(self._document.diagram, self.options)

    def edit_settings(self) -> None:
        dialog = SettingsDialog(self.options, QApplication.activeWindow())
        dialog.chosen.connect(self.set_options)
        dialog.open()

    def set_options(self, options: Options) -> None:
        if options != self.options:
            self.options = options
            self._solve_if_live()

    def _commands(self) -> list[Command]:
        return [
            Command("solve", "&Solve", "Find the best strategy", self.solve, "F5", "solve"),
            Command(
                "stop", "S&top", "Stop, keeping the best so far", self.stop, "Shift+F5", "stop"
            ),
            Command(
                "live",
                "&Live",
                "Solve again after every edit",
                self._on_live,
                icon="live",
                checkable=True,
            ),
            Command(
                "keep_searching",
                "&Keep Searching",
                "Go on from this strategy, looking for a better one or a proof",
                self.keep_searching,
                "F7",
            ),
            Command(
                "pause",
                "&Pause",
                "Hold the solver after this sweep",
                self.set_paused,
                icon="pause",
                checkable=True,
            ),
            Command("step", "St&ep", "Make one sweep and wait", self.step, "F6", "step"),
            Command("compare", "&Compare Methods", "Solve with each method in turn", self.compare),
            Command(
                "settings",
                "Solver Setti&ngs…",
                "Choose the time limit and the method",
                self.edit_settings,
                icon="settings",
            ),
        ]

    @cached_property
    def _solver(self) -> "engine.Solver":
        """Made on the worker's thread, which alone uses it, because it imports Numba."""
        return engine.Solver()

    def _job(self, request: Request, monitor: Monitor) -> Answer:
        return answer(self._solver, request, monitor)

    def _start(self, request: Request, paused: bool = False) -> None:
        if self.run_diagram is None or not same_problem(self.run_diagram, request.diagram):
            self.runs = []
        self.runs = [run for run in self.runs if run.history]
        if request.earlier is None or not self.runs:
            number = self.runs[-1].number + 1 if self.runs else 1
            label = METHOD_NAMES[request.options.method]
            self.runs = [*self.runs[1 - _RUNS_KEPT :], Run(number, label, ())]
        self._request, self.run_diagram = request, request.diagram
        self._outrun = False
        self.error = self.progress = self._polled = None
        monitor = Monitor()
        if paused:
            monitor.pause()
        self._worker.start(partial(self._job, request), monitor)
        self._timer.start()
        if request.asked_for:
            self.status.emit(_WARMING if self.warming else "Paused" if paused else "Solving…")
        self._announce()

    def _release(self, go_on: Callable[[], None]) -> None:
        with self._reading:
            self._released = self._worker.monitor.latest
            go_on()

    def _poll(self) -> None:
        if not self.running:
            # Neither a result nor an error came: the solve was stopped before it had either.
            self.status.emit("The solve ended before it had a strategy.")
            self._end()
            return
        monitor = self._worker.monitor
        latest = monitor.latest
        if latest is None or latest is self._polled or self._request is None:
            return
        if self.paused and not monitor.waiting:
            return  # so that views which read the messages hear of this sweep once they may
        self._polled = latest
        history = continued_history(self._request.earlier, latest.history)
        self._record(history)
        self.progress = Progress(history, {} if self._outrun else latest.beliefs)
        self.progressed.emit(self.progress)

    def _finish(self, result: Answer) -> None:
        self.solution, self.sentence, self.means, self.means_sampled, self.traces = result
        self.solved_diagram = self.run_diagram
        self._record(self.solution.history)
        self._check_freshness()
        if self.stale:
            self.status.emit("Solved, but the diagram has changed since.")
        else:
            self.status.emit(summary.headline(self._document.diagram, self.solution, self.sentence))
        self._end()

    def _fail(self, error: EngineError) -> None:
        self.error = None if self._outrun else error
        self._end()
        if self._request is not None and self._request.asked_for:
            self.status.emit("Not solved.")
            self.failed.emit(error)

    def _end(self) -> None:
        self._timer.stop()
        self.progress = None
        self._announce()

    def _record(self, history: tuple[Sweep, ...]) -> None:
        self.runs[-1] = replace(self.runs[-1], history=history)

    def _check_freshness(self) -> None:
        solved, diagram = self.solved_diagram, self._document.diagram
        if solved is None or solved is diagram:
            self.stale = False
            self._recheck.cancel()
        elif same_problem(solved, diagram):
            self._adopt()
        else:
            self.stale = True
            self._recheck.start(solved, diagram)

    def _adopt(self) -> None:
        """The answer holds for the diagram as it now is, perhaps in other words."""
        assert self.solution is not None
        self._recheck.cancel()
        self.solved_diagram, self.stale = self._document.diagram, False
        self.sentence = summary.strategy_sentence(self.solved_diagram, self.solution)

    def _on_edit(self, before: Diagram, after: Diagram) -> None:
        if not differ_in_looks_alone(before, after):
            self._on_change_of_model(after)
        elif self.solution is not None and not self.stale:
            self.solved_diagram = after
            if not same_labels(before, after):
                self._adopt()
                self._announce()

    def _on_change_of_model(self, diagram: Diagram) -> None:
        had_error, was_stale, self.error = self.error is not None, self.stale, None
        self._check_freshness()
        if self.running and self.run_diagram is not None:
            self._outrun = not same_problem(self.run_diagram, diagram)
        if self.solution is None or self.stale:
            self._solve_if_live()
        elif self._outrun:
            self._drop_live_solve()
        if had_error or (self.solution is not None and not (was_stale and self.stale)):
            self._announce()
        else:
            self._enable_commands()

    def _on_cleared(self) -> None:
        self._adopt()
        self._drop_live_solve()
        self._announce()

    def _drop_live_solve(self) -> None:
        """The last answer holds again, as after Undo."""
        if self.running and self._request is not None and not self._request.asked_for:
            self._worker.cancel()
            self._end()

    def _on_replaced(self) -> None:
        self._worker.cancel()
        self.comparison.clear()
        self.solution = self.solved_diagram = self.run_diagram = self.error = None
        self.stale, self.runs, self.means, self.traces = False, [], {}, {}
        self._recheck.cancel()
        self._end()
        self._solve_if_live()

    def _on_live(self, live: bool) -> None:
        if live and not self.running and (self.solution is None or self.stale):
            self._solve_if_live()

    def _solve_if_live(self) -> None:
        if self.commands["live"].isChecked() and len(self._document.diagram):
            self._start(Request(self._document.diagram, self.options, asked_for=False))

    def _on_warm(self) -> None:
        if self.running or self.solution is None:
            self.status.emit("Solving…" if self.running else "Ready")

    def _announce(self) -> None:
        self._enable_commands()
        self.changed.emit()

    def _enable_commands(self) -> None:
        drawn = len(self._document.diagram) > 0
        improvable = (
            self.solution is not None
            and self.solution.guarantee != "optimal"
            and any(node.is_free for node in self._document.diagram)
        )
        for name, enabled in (
            ("solve", drawn),
            ("stop", self.running or self.comparison.running),
            ("keep_searching", improvable and not self.stale and not self.running),
            ("pause", self.running),
            ("step", drawn),
            ("compare", drawn and not self.comparison.running),
        ):
            self.commands[name].setEnabled(enabled)
        self.commands["pause"].setChecked(self.paused)
