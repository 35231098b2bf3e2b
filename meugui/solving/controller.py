"""Solving the open diagram, and knowing whether the answer still holds."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from engine import Diagram, EngineError, Kind, Options, Solution
from engine.analysis import summary
from engine.arrays import Floats
from meugui.actions import Command, make_actions
from meugui.document.document import Document
from meugui.solving.comparison import Comparison
from meugui.solving.job import Answer, Request
from meugui.solving.search import Search
from meugui.solving.settings import SettingsDialog
from meugui.solving.staleness import Recheck, differ_in_looks_alone, same_labels, same_problem
from meugui.worker import Worker

_WARMING = "Preparing the solver. This takes a while only the first time…"


class SolveController(QObject):
    """``solution`` is the last answer, and ``solved_diagram`` the diagram that it is about.

    While the answer is not ``stale``, ``solved_diagram`` follows the document's moves and titles.
    """

    changed = Signal()  # the answer, or whether it is stale, running or paused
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
        self.search = Search(self)
        self.comparison = Comparison(self)
        self._document = document
        self._warmer = Worker(self)
        self._recheck = Recheck(self)
        self.commands = make_actions(self, self._commands())
        self.search.answered.connect(self._finish)
        self.search.failed.connect(self._fail)
        self.search.gave_up.connect(self._give_up)
        self._warmer.finished.connect(self._on_warm)
        self._recheck.cleared.connect(self._on_cleared)
        self.comparison.changed.connect(self._enable_commands)
        document.changed.connect(self._on_edit)
        document.closing.connect(self._forget)
        document.replaced.connect(self._on_replaced)
        self._enable_commands()

    @property
    def running(self) -> bool:
        return self.search.running

    @property
    def warming(self) -> bool:
        return self._warmer.busy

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
        self.search.stop()

    def keep_searching(self) -> None:
        if self.solution is not None and not self.stale:
            last = self.search.request
            seed = 1 + (last.options.seed if last else self.options.seed)
            options = replace(self.options, method="auto", seed=seed)
            self._start(Request(self._document.diagram, options, earlier=self.solution))

    def set_paused(self, paused: bool) -> None:
        if self.running and paused != self.search.paused:
            (self.search.pause if paused else self.search.resume)()
            self.status.emit("Paused" if paused else "Solving…")
            self._announce()

    def step(self) -> None:
        """Make one sweep and wait, starting a solve if none is running."""
        if not self.running:
            self._start(Request(self._document.diagram, self.options), paused=True)
        elif self.search.paused:
            self.search.step()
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

    def _start(self, request: Request, paused: bool = False) -> None:
        self.error = None
        self.search.start(request, paused)
        if request.asked_for:
            self.status.emit(_WARMING if self.warming else "Paused" if paused else "Solving…")
        self._announce()

    def _finish(self, found: Answer) -> None:
        self.solution, self.sentence, headline, self.means, self.means_sampled, self.traces = found
        self.solved_diagram = self.search.diagram
        self._check_freshness()
        if self.stale:
            headline = "Solved, but the diagram has changed since."
        elif self.solved_diagram is not self.search.diagram:  # it may have been reworded since
            headline = summary.headline(self._document.diagram, self.solution, self.sentence)
        self.status.emit(headline)
        self._announce()

    def _fail(self, error: EngineError) -> None:
        self.error = None if self.search.outrun else error
        self._announce()
        if self.search.asked_for:
            self.status.emit("Not solved.")
            self.failed.emit(error)

    def _give_up(self) -> None:
        self.status.emit("The solve ended before it had a strategy.")
        self._announce()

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
        if self.running and (searched := self.search.diagram) is not None:
            self.search.outrun = not same_problem(searched, diagram)
        if self.solution is None or self.stale:
            self._solve_if_live()
        elif self.search.outrun:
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
        if self.running and not self.search.asked_for:
            self.search.cancel()
            self._announce()

    def _forget(self) -> None:
        self.search.clear()
        self.comparison.clear()
        self.solution = self.solved_diagram = self.error = None
        self.stale, self.means, self.traces = False, {}, {}
        self._recheck.cancel()
        self._announce()

    def _on_replaced(self) -> None:
        if not self.running:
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
        self.commands["pause"].setChecked(self.search.paused)
