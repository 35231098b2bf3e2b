"""One window on one diagram."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMimeData, QSettings, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QCloseEvent, QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QMainWindow,
    QPlainTextEdit,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from meugui.canvas.commands import ADDING
from meugui.document.document import Document
from meugui.document.file import DocumentFile
from meugui.report.commands import ReportCommands
from meugui.solving.controller import SolveController
from meugui.solving.job import decided_amounts
from meugui.window import leads, menus
from meugui.window.edit_menu import EditMenu
from meugui.window.notice import NoticeBar
from meugui.window.opening import Opening
from meugui.window.recall import ORDER, RECALL, SettingChooser
from meugui.window.saving import Saving
from meugui.window.status import StatusBar
from meugui.window.viewing import Viewing
from meugui.window.welcome import WelcomePage
from meugui.window.workspace import Workspace
from meugui.worker import Worker

_USUAL_SIZE = QSize(1360, 820)
_CASCADE = 32

open_windows: list["MainWindow"] = []


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(True)
        self.document = document = Document(self)
        self.file = DocumentFile(document, self)
        self.controller = SolveController(document, self)
        self.notice = NoticeBar()
        self.status = StatusBar()
        # Each is made in its place, since Qt restyles all within a widget that changes parent.
        self._centre = QWidget(self)
        self.setCentralWidget(self._centre)
        self._pages = QStackedWidget(self._centre)
        self.workspace = Workspace(document, self.controller, self._pages)
        self.saving = Saving(document, self.file, self.notice, self)
        self.opening = Opening(document, self.file, self.notice, self.saving.may_discard, self)
        self.recall = SettingChooser(document, "recall", RECALL)
        self.order = SettingChooser(document, "free_order", ORDER)
        self.viewing = Viewing(self.workspace, MainWindow.show_new, self)
        self.report = ReportCommands(document, self.controller, self)
        self.edit_menu = EditMenu(document, self.workspace.canvas, self)
        self.commands: dict[str, QAction] = {
            **self.workspace.table.commands,
            **self.workspace.canvas.commands,
            **self.workspace.sidebar.commands,
            **self.controller.commands,
            **self.report.commands,
            **self.opening.commands,
            **self.saving.commands,
            **self.recall.commands,
            **self.order.commands,
            **self.viewing.commands,
            **self.edit_menu.commands,
        }
        self.welcome = WelcomePage(
            {text: self.commands[name] for text, name in menus.WELCOME.items()}
        )
        self.menus = menus.fill_menu_bar(self.menuBar(), self.commands, self.opening)
        self.toolbar = menus.toolbar(self.commands, self.recall, self.order)
        self._assemble()
        self._connect()
        self._restore_geometry()
        self._retitle()

    @classmethod
    def show_new(cls) -> "MainWindow":
        """Show one more window."""
        window = cls()
        if open_windows:
            window.setGeometry(open_windows[-1].geometry().translated(_CASCADE, _CASCADE))
        open_windows.append(window)
        window.show()
        return window

    @classmethod
    def vacant(cls) -> "MainWindow":
        """A window that has no diagram yet."""
        for window in open_windows:
            if window.workspace.isHidden() and not window.opening.busy:
                return window
        return cls.show_new()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.saving.may_discard():
            event.ignore()
            return
        QSettings().setValue("geometry", self.saveGeometry())
        if not self.workspace.isHidden():
            self.workspace.model.save_layout()
        self.file.autosave.discard()
        self.controller.search.clear()  # the first window is never collected
        for worker in self.findChildren(Worker):
            worker.shutdown()
        self.document.undo_stack.blockSignals(True)  # it announces its own destruction as an edit
        if self in open_windows:
            open_windows.remove(self)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # Shared drives send no word of changes, so look whenever the user comes back.
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.file.check_disk()
            self.viewing.follow_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _files(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would delete the original
        event.accept()
        for index, path in enumerate(_files(event.mimeData())):
            (MainWindow.show_new() if index else self).opening.open(path)

    def _assemble(self) -> None:
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.workspace)
        column = QVBoxLayout(self._centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.notice)
        column.addWidget(self._pages, 1)
        self.setStatusBar(self.status)
        self.addToolBar(self.toolbar)
        self.toolbar.hide()
        # So that Save, Solve and Undo keep their keys in a detached panel.
        self.workspace.model.docks["bottom"].addActions(list(self.commands.values()))
        for field in self.findChildren(QPlainTextEdit):  # or a dropped file would become a note
            field.setAcceptDrops(False)
            field.viewport().setAcceptDrops(False)

    def _connect(self) -> None:
        document, status = self.document, self.status
        document.replaced.connect(self._show_workspace)
        document.changed.connect(self._show_workspace)
        document.changed.connect(self._clear_status)
        document.refused.connect(status.refuse)
        document.undo_stack.cleanChanged.connect(self._retitle)
        self.file.origin_changed.connect(self._retitle)
        self.viewing.workspace_needed.connect(self._show_workspace)
        for source in (self.controller, self.opening, self.saving):
            source.status.connect(status.say)
            source.status.connect(self._show_activity)
        self.controller.changed.connect(self._show_activity)
        self.controller.changed.connect(self._show_means)
        self.opening.worker.busy_changed.connect(self._show_activity)
        self.workspace.problems.listed.connect(status.count_problems)
        self.workspace.problems.chosen.connect(partial(leads.go_to, self.workspace))
        self.workspace.canvas.open_requested.connect(partial(leads.open_node, self.workspace))
        self.workspace.inspector.criteria_requested.connect(self.commands["show_criteria"].trigger)
        enter_likelihood = partial(leads.enter_likelihood, self.workspace)
        self.workspace.canvas.likelihood_requested.connect(enter_likelihood)
        enter_condition = partial(leads.enter_condition, self.workspace)
        self.workspace.canvas.condition_requested.connect(enter_condition)
        self.workspace.problems.listed.connect(self.workspace.inspector.conditions.show_problems)
        self.menus["&Edit"].aboutToShow.connect(self.edit_menu.enable_for_focus)
        for name in (*ADDING, "cost_and_effect"):
            self.commands[name].triggered.connect(self._show_workspace)
        for part in (self.workspace.table, self.workspace.canvas, self.workspace.sidebar):
            for action in part.commands.values():  # or it would act out of sight
                action.triggered.connect(partial(self._show_model, part))
        status.problems_requested.connect(self.commands["show_problems"].trigger)
        self.report.written.connect(self._offer_report)
        self.welcome.file_chosen.connect(self.opening.open)
        self.welcome.example_chosen.connect(self.opening.open_example)

    def _restore_geometry(self) -> None:
        geometry = QSettings().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(_USUAL_SIZE.boundedTo(room))
            if self.size() != _USUAL_SIZE:  # leaves the desktop to make room for the title bar
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def _show_workspace(self) -> None:
        if self.workspace.isHidden():
            self.toolbar.show()
            self._pages.setCurrentWidget(self.workspace)
            self.workspace.model.restore_layout()
            self.workspace.canvas.setFocus()
            self._retitle()

    def _show_model(self, part: QWidget) -> None:
        if not part.isVisible():
            self.workspace.show_place("model")

    def _show_means(self) -> None:
        canvas, controller = self.workspace.canvas, self.controller
        canvas.show_means(controller.means, controller.means_sampled)
        canvas.show_course(controller.traces, decided_amounts(controller.solution))

    def _offer_report(self, path: Path) -> None:
        show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(path))
        self.notice.tell([f"The report is saved as “{path.name}”."], {"Open": show})

    def _clear_status(self) -> None:
        """What the status bar last said was about the diagram before this edit."""
        self.status.withdraw_refusal()
        if not self._is_busy():
            self.status.say("")

    def _is_busy(self) -> bool:
        solving = self.controller.running or self.controller.warming
        return solving or self.opening.worker.busy or self.file.is_writing

    def _show_activity(self) -> None:
        self.status.set_busy(self._is_busy() and not self.controller.search.paused)

    def _retitle(self) -> None:
        name = "" if self.workspace.isHidden() else f"{self.file.origin.name}[*] – "
        self.setWindowTitle(f"{name}meugui")
        self.setWindowModified(bool(name) and self.file.has_unsaved_work)
        self.setWindowFilePath(str(self.file.origin.path or ""))


def _files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
