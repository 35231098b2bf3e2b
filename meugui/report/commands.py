"""The window's commands to write a report, and to read inputs back from a workbook."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QSettings, Signal
from PySide6.QtWidgets import QWidget

import engine
from engine import Diagram, EngineError, Monitor
from engine.model.total import has_trade_off
from engine.wording import counted
from meugui.actions import Command, make_actions
from meugui.analysis.baseline import Baseline
from meugui.analysis.choices import Choices
from meugui.document.document import Document
from meugui.report import WORKBOOKS
from meugui.report.dialog import ReportDialog
from meugui.report.request import Request, time_to_analyse, title_of
from meugui.report.sitting import Analyse, Sitting
from meugui.solving.controller import SolveController
from meugui.widgets import dialogs
from meugui.worker import Worker

if TYPE_CHECKING:
    from engine import Study
    from meugui.report.workbook import Revision

_MOST_CHANGES = 12  # in the message; its details have them all


class ReportCommands(QObject):
    written = Signal(object)  # the report's Path

    def __init__(self, document: Document, controller: SolveController, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._controller, self._window = document, controller, parent
        self._chosen = Choices.of(document)
        self._request = Request()  # as the dialog was last left
        self._usual_title = ""
        self._reader = Worker(self)
        self.dialog: ReportDialog | None = None
        reporting = "Choose, preview and save a report, as a PDF, a web page or a workbook"
        reading = "Take the parameters and series from an Excel workbook"
        self.commands = make_actions(
            self,
            [
                Command("report", "&Report…", reporting, self._open, "Ctrl+Shift+R", "report"),
                Command("read_inputs", "Read &Inputs From Workbook…", reading, self._ask_inputs),
            ],
        )
        self._reader.finished.connect(self._revise)
        self._reader.failed.connect(self._refuse)
        document.changed.connect(self._enable)
        document.replaced.connect(self._forget)
        self._enable()

    def _open(self) -> None:
        diagram, name = self._document.diagram, Path(self._window.windowFilePath()).stem
        self._usual_title = title_of(diagram, name)
        author = str(QSettings().value("report/author", ""))
        request = replace(
            self._request, title=self._request.title or self._usual_title, author=author
        )
        self.dialog = ReportDialog(self._window, request)
        self.dialog.finished.connect(self._remember)
        Sitting(self.dialog, diagram, self._analysis(), name).written.connect(self._announce)
        self.dialog.open()

    def _analysis(self) -> Analyse:
        """As the panels would make it, solving first unless the answer is up to date."""
        diagram, controller = self._document.diagram, self._controller
        known = None if controller.stale else controller.solution
        options = asdict(controller.options)
        chosen: dict[str, Any] = dict(self._chosen.draws)
        if not has_trade_off(diagram):  # the panel was last shown before an edit
            chosen.pop("willingness_to_pay", None)
        chosen["time_limit"] = time_to_analyse(controller.options.time_limit)
        chosen["baseline"] = Baseline.of(controller).pinned
        chosen["cost"], chosen["effect"] = self._chosen.pair(diagram)

        def analyse(monitor: Monitor, on_progress: Callable[[float], None]) -> "Study":
            solution = known or engine.solve(diagram, monitor=monitor, **options)
            watching: dict[str, Any] = {"monitor": monitor, "on_progress": on_progress}
            return engine.analyze(diagram, solution, **options | chosen | watching)

        return analyse

    def _remember(self) -> None:
        assert self.dialog is not None
        request, self.dialog = self.dialog.request, None
        QSettings().setValue("report/author", request.author)
        self._request = replace(request, title=request.title * (request.title != self._usual_title))

    def _forget(self) -> None:
        """One client's name must not turn up on another's report."""
        self._request = replace(self._request, title="", client="")
        self._reader.cancel()

    def _announce(self, path: Path) -> None:
        self._controller.status.emit(f"Wrote {path.name}")
        self.written.emit(path)

    def _ask_inputs(self) -> None:
        if path := dialogs.choose_to_open(self._window, WORKBOOKS):
            self._read(path)

    def _read(self, path: Path) -> None:
        diagram = self._document.diagram

        def job(monitor: Monitor) -> object:
            from meugui.report.workbook import read_inputs  # slow to import

            return path, diagram, read_inputs(diagram, path, monitor)

        self._controller.status.emit(f"Reading {path.name}…")
        self._reader.start(job)

    def _revise(self, result: tuple[Path, Diagram, "Revision"]) -> None:
        path, diagram, revision = result
        if diagram is not self._document.diagram:  # an edit made meanwhile must not be lost
            self._read(path)
            return
        changes, size = revision.changes, counted(len(revision.changes), "input")
        step = f"Read {size.title()} From Workbook"
        self._document.edit(step, lambda _: revision.diagram)
        lead = f"“{path.name}” changed {size}." if changes else f"“{path.name}” changes nothing."
        self._controller.status.emit(lead)
        more = len(changes) - _MOST_CHANGES
        lines = [*changes[:_MOST_CHANGES], *[f"And {more:,} more."] * (more > 0)]
        said = "\n\n".join(filter(None, ["\n".join(lines), *revision.notices]))
        details = "\n".join(changes) * (more > 0)
        dialogs.ask(self._window, lead, said, {"OK": dialogs.ACCEPT}, "info", details)

    def _refuse(self, error: EngineError) -> None:
        lead = "The workbook could not be read, and nothing was changed."
        self._controller.status.emit(lead)
        dialogs.complain(self._window, lead, str(error))

    def _enable(self) -> None:
        self.commands["report"].setEnabled(len(self._document.diagram) > 0)
