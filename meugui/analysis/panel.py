"""What the analysis panels share: when to compute, progress and Stop, staleness and export."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QComboBox,
    QMenu,
    QProgressBar,
    QPushButton,
    QStackedWidget,
    QToolButton,
    QWidget,
)

from engine import Diagram, EngineError, Solution
from engine.model.definitions import same
from engine.narration.advice import told_apart
from engine.narration.sheets import ResultSheet
from engine.spreadsheet import save_csv, to_csv
from meugui import theme
from meugui.analysis.body import Body
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.solving.staleness import same_wording
from meugui.widgets import dialogs
from meugui.widgets.controls import DropDown, ViewTabs
from meugui.widgets.labels import breakable, caption, heading, invitation
from meugui.widgets.layouts import hbox, page_top, vbox
from meugui.widgets.looks import scaled
from meugui.widgets.refreshing import Panel
from meugui.widgets.regional import system_marks
from meugui.worker import Worker

_STALE = "The diagram has changed since this was computed."
_MORE_TIME = 4


class AnalysisPanel(Panel):
    """Follows the controller's solution, and computes only while it can be seen.

    A subclass fills ``controls`` and ``body``, and starts its work with ``run`` in ``compute``.
    """

    needs_utility = True

    def __init__(self, document: Document, controller: SolveController, subject: str) -> None:
        super().__init__()
        self.document, self.controller = document, controller
        self.exports: dict[str, Callable[[], ResultSheet]] = {}  # by name; called on the worker
        self._subject, self._diagram = subject, Diagram()
        self._source: tuple[Diagram, Solution] | None = None
        self._shown: tuple[Diagram, Solution] | None = None  # the source of what the body holds
        self._interrupted = False  # a job began and has not been presented
        self._note = ""
        self._patience = 1
        self._progress = [0.0]  # a list for each job, which writes to it from its thread
        self._on_result: Callable[[Any], None] = lambda _: None
        self._worker, self._exporter = Worker(self), Worker(self)
        self._timer = QTimer(self, interval=100)
        self._view_tabs: ViewTabs | None = None
        self._build()
        self._timer.timeout.connect(self._poll)
        self._worker.finished.connect(self._finish)
        self._worker.failed.connect(self._fail)
        # Queued, since a job's end is announced just before its result.
        self._worker.busy_changed.connect(self._update, Qt.ConnectionType.QueuedConnection)
        self._exporter.failed.connect(self._export_failed)
        controller.changed.connect(self._follow)
        document.changed.connect(self._follow)

    @property
    def diagram(self) -> Diagram:
        return self._diagram

    @property
    def solution(self) -> Solution:
        assert self._source is not None
        return self._source[1]

    @property
    def options(self) -> dict[str, Any]:
        options = self.controller.options
        return asdict(options) | {"time_limit": options.time_limit * self._patience}

    @property
    def busy(self) -> bool:
        return self._worker.busy

    @property
    def was_stopped(self) -> bool:
        return self._worker.monitor.stopped

    def compute(self) -> None:
        raise NotImplementedError

    def run(self, job: Callable[..., Any], show: Callable[[Any], None]) -> None:
        """``job`` takes ``monitor`` and ``on_progress``, and runs on the worker."""
        progress = self._progress = [0.0]
        self._on_result, self._interrupted = show, True
        self.retry_button.hide()
        self.progress_bar.reset()
        report = partial(progress.__setitem__, 0)
        self._worker.start(lambda monitor: job(monitor=monitor, on_progress=report))
        self._update()

    def cancel(self) -> None:
        self._interrupted = False
        self._worker.cancel()

    def decline(self, why: str) -> None:
        self.cancel()
        self._note, self._shown = why, None

    def present(self, note: str, incomplete: bool = False) -> None:
        """Show the body under this note. ``incomplete`` offers to try with more time."""
        self._note, self._shown, self._interrupted = note, self._source, False
        self.retry_button.setVisible(incomplete)
        self._update()
        self.body.fit_table()

    def refresh(self) -> None:
        diagram, solution = self.controller.solved_diagram, self.controller.solution
        solved = None if diagram is None or solution is None else (diagram, solution)
        if solved and not self.controller.stale and not self._is_about(*solved):
            self._source, self._patience = solved, 1
            self._diagram = told_apart(solved[0])
            self._interrupted = True
            if self.needs_utility and not solved[1].utilities:
                self.decline(f"Add a utility node to see {self._subject}.")
            else:
                self.compute()
        self._update()

    def _build(self) -> None:
        self.controls = QWidget(visible=False)  # or all at once would widen the window
        self._controls_row = hbox(self.controls, spacing=6)
        self.heading = heading()
        self.note = caption(wrap=True)
        self.note.setFont(scaled(self.font(), 1.05))
        self.note.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.progress_bar = QProgressBar(textVisible=False)
        self.progress_bar.setAccessibleName("Progress")
        self.progress_bar.setFixedSize(110, 8)
        self.stop_button = self._button("Stop", "Stop, keeping what is done", self._worker.stop)
        self.retry_button = self._button("More Time", "Compute again for longer", self._retry)
        self.solve_button = self._button("Solve", "Solve the diagram again", self.controller.solve)
        self.export_button = QToolButton(autoRaise=True)
        self.export_button.setText("Export")
        self.export_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.export_button.setIcon(theme.icon("export"))
        self.export_button.setToolTip("Export the data as CSV")
        self.export_button.setAccessibleName("Export as CSV")
        self.export_button.clicked.connect(self._choose_export)
        status = self.progress_bar, self.stop_button, self.retry_button, self.solve_button
        self.top = page_top(self.heading, self.note, *status, self.controls, self.export_button)
        self.body = Body()
        self.message = invitation()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.message)
        self._pages.addWidget(self.body)
        self._column = vbox(self, spacing=0)
        self._column.addLayout(self.top)
        self._column.addWidget(self._pages, 1)

    def _button(self, text: str, tip: str, run: Callable[[], None]) -> QPushButton:
        button = QPushButton(text)
        button.setToolTip(tip)
        button.clicked.connect(run)
        button.hide()
        return button

    def add_choice(self, tip: str, chosen: Callable[[], None]) -> QComboBox:
        """A drop-down list among the controls."""
        box = DropDown(tip)
        box.setMinimumWidth(80)
        box.setMaximumWidth(260)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.activated.connect(lambda _: chosen())
        self.add_control(box)
        return box

    def add_views(self, name: str, chosen: Callable[[], None]) -> ViewTabs:
        """Tabs under the heading."""
        self._view_tabs = tabs = ViewTabs(name)
        tabs.currentChanged.connect(lambda _: chosen())
        self.top.insertWidget(1, tabs)
        return tabs

    def add_control(self, widget: QWidget) -> None:
        self._controls_row.addWidget(widget)

    def _follow(self) -> None:
        """Work that has become pointless ends at once, seen or not."""
        if self.controller.solved_diagram is None or self.controller.solution is None:
            self._source, self._shown, self._note = None, None, ""
            self.cancel()
        elif self.controller.stale and self.busy:
            self._source = None
            self.cancel()
        self.invalidate()

    def _is_about(self, diagram: Diagram, solution: Solution) -> bool:
        if self._source is None or self.solution is not solution:
            return False
        known = self._source[0]
        return known is diagram or (
            same_wording(known, diagram)
            and all(
                node.formula == other.formula and same(node.cell_formulas, other.cell_formulas)
                for node in diagram
                for other in [known[node.name]]
            )
        )

    def _update(self) -> None:
        controller, busy = self.controller, self.busy
        unsolved = controller.solution is None or controller.stale
        stopped = self._interrupted and not busy and not unsolved
        note = "Stopped." if stopped else self._note
        shown = _STALE if unsolved else breakable(note)
        self.note.setText(shown if self._shown else "")
        self.progress_bar.setVisible(busy)
        self.stop_button.setVisible(busy)
        self.solve_button.setVisible(unsolved and not controller.running)
        self.solve_button.setEnabled(controller.commands["solve"].isEnabled())
        if stopped or unsolved:
            self.retry_button.setVisible(stopped)
        # A new solution must not lend its look of freshness to the last one's charts.
        current = not unsolved and not stopped and self._shown is self._source
        self.body.setEnabled(current)
        self.controls.setVisible(self._shown is not None)
        self.controls.setEnabled(current)
        if self._view_tabs is not None:
            self._view_tabs.setVisible(self._shown is not None and self._view_tabs.count() > 1)
            self._view_tabs.setEnabled(current)
        self.export_button.setVisible(self._shown is not None)
        self.export_button.setEnabled(current and bool(self.exports))
        self._pages.setCurrentWidget(self.body if self._shown else self.message)
        if busy or controller.running:
            self.message.setText("Computing…" if busy else "Solving…")
        else:
            self.message.setText(f"Solve the diagram to see {self._subject}." if unsolved else note)
        (self._timer.start if busy else self._timer.stop)()

    def _poll(self) -> None:
        self.progress_bar.setValue(round(100 * self._progress[0]))

    def _finish(self, result: object) -> None:
        self._on_result(result)

    def _fail(self, error: EngineError) -> None:
        self._note, self._shown, self._interrupted = str(error), None, False
        self._update()

    def _retry(self) -> None:
        self._patience *= _MORE_TIME
        self.compute()

    def _choose_export(self) -> None:
        if len(self.exports) == 1:
            self.export(*self.exports)
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for name in self.exports:
            menu.addAction(f"{name}…", partial(self.export, name))
        menu.popup(self.export_button.mapToGlobal(self.export_button.rect().bottomLeft()))

    def export(self, name: str) -> None:
        make, suggestion = self.exports[name], dialogs.last_folder() / f"{name}.csv"
        path = dialogs.choose_to_write(self, "Export Data", suggestion, {"CSV table": (".csv",)})
        if path is not None:
            marks = system_marks()
            self._exporter.start(lambda _: save_csv(path, to_csv(make().records(), marks)))

    def _export_failed(self, error: EngineError) -> None:
        dialogs.complain(self, "The data could not be exported.", str(error))
