"""One opening of the report's dialog: it analyses once, and then previews and saves on request."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from engine import Diagram, EngineError, Monitor
from engine.wording import counted
from meugui.report import FORMATS
from meugui.report.dialog import ReportDialog
from meugui.report.request import sections_of
from meugui.widgets import dialogs
from meugui.worker import Worker

if TYPE_CHECKING:
    from engine import Study

Analyse = Callable[[Monitor, Callable[[float], None]], "Study"]

_PAGE_INCHES = 8.27


class Sitting(QObject):
    written = Signal(object)  # the report's Path

    def __init__(self, dialog: ReportDialog, diagram: Diagram, analyse: Analyse, name: str) -> None:
        super().__init__(dialog)
        self._dialog, self._name = dialog, name
        self._study: Study | None = None
        self._path: Path | None = None  # that is being written, or waits for the analyses
        self._saved, self._is_closed = "", False
        progress = self._progress = [0.0]  # written by a worker
        self._lister, self._analyser, self._setter, self._writer = (Worker(self) for _ in range(4))
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._show_status)
        self._lister.finished.connect(dialog.offer)
        self._analyser.finished.connect(self._take)
        self._setter.finished.connect(dialog.preview.show_pages)
        self._writer.finished.connect(self._finish)
        self._writer.failed.connect(self._complain)
        self._analyser.failed.connect(self._give_up)
        self._setter.failed.connect(self._explain)
        for worker in (self._analyser, self._setter, self._writer):
            worker.busy_changed.connect(self._watch)
        dialog.changed.connect(self._set_pages)
        dialog.save_asked.connect(self._ask_where)
        dialog.finished.connect(self._end)
        dialog.preview.show_message("The pages will appear once the model has been analysed.")
        self._lister.start(lambda _: sections_of(diagram))  # which imports every analysis
        self._analyser.start(lambda monitor: analyse(monitor, partial(progress.__setitem__, 0)))
        self._show_status()

    def _take(self, study: "Study") -> None:
        def sections(_: Monitor) -> object:
            from meugui.report.contents import sections_in  # slow to import

            return sections_in(study)

        self._study = study
        self._lister.start(sections)
        if self._path:
            self._write()
        else:
            self._set_pages()

    def _set_pages(self) -> None:
        if (study := self._study) is None:
            return
        self._saved = self._saved * (not self._dialog.preview.pages)  # what is shown is not saved
        request, preview = self._dialog.request, self._dialog.preview
        # At one dot to a pixel, a chart can lose a row of dots from the middle of its text.
        density = preview.page_width * max(2, preview.devicePixelRatioF()) / _PAGE_INCHES

        def job(monitor: Monitor) -> object:
            from meugui.report import fitting, pdf  # slow to import

            return pdf.page_images(fitting.fitted(study, request, monitor), density)

        self._setter.start(job)

    def _ask_where(self, extension: str) -> None:
        kinds = {kind: endings for kind, endings in FORMATS.items() if extension in endings}
        suggestion = dialogs.last_folder() / f"{self._name or 'Decision'} report{extension}"
        if path := dialogs.choose_to_write(self._dialog, "Save Report", suggestion, kinds):
            self.save(path)

    def save(self, path: Path) -> None:
        """As soon as the analyses are done."""
        self._path, self._saved = path, ""
        self._allow_saving(False)
        self._write()

    def _write(self) -> None:
        study, path, request = self._study, self._path, self._dialog.request
        if study is None or path is None:
            return

        def job(monitor: Monitor) -> Path:
            from meugui.report.writing import write_report  # slow to import

            write_report(study, path, request, monitor)
            return path

        self._writer.start(job)

    def _finish(self, path: Path) -> None:
        self._saved = f"Saved {path.name}"
        self.written.emit(path)
        self._after_saving()

    def _complain(self, error: EngineError) -> None:
        parent = self._dialog.parentWidget() if self._is_closed else self._dialog
        dialogs.complain(parent, "The report could not be written.", str(error))
        self._after_saving()

    def _after_saving(self) -> None:
        self._path = None
        self._allow_saving(self._study is not None)
        if self._is_closed:
            self._end()
        elif not self._dialog.preview.pages:
            self._set_pages()

    def _give_up(self, error: EngineError) -> None:
        self._allow_saving(False)
        self._explain(error)
        if self._path:
            self._complain(error)

    def _explain(self, error: EngineError) -> None:
        self._dialog.preview.show_message(f"There are no pages to show.\n\n{error}")

    def _allow_saving(self, allowed: bool) -> None:
        for button in self._dialog.buttons.values():
            button.setEnabled(allowed)

    def _watch(self) -> None:
        self._timer.start()

    def _show_status(self) -> None:
        show, path = self._dialog.show_status, self._path
        if self._analyser.busy:
            show(
                f"Analysing, and then saving {path.name}…" if path else "Analysing…",
                self._progress[0],
            )
        elif path and self._writer.busy:
            show(f"Saving {path.name}…")
        elif self._setter.busy:
            show("Setting the pages…")
        else:
            pages = len(self._dialog.preview.pages)
            show(" · ".join(filter(None, [counted(pages, "page") * (pages > 0), self._saved])))
            self._timer.stop()

    def _end(self) -> None:
        """A save that was asked for goes on after the dialog is closed."""
        self._is_closed = True
        if self._path:
            return
        for worker in self._dialog.findChildren(Worker):
            worker.shutdown()
        self._dialog.deleteLater()
