"""The running program: one QApplication and its windows."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from meugui import style
from meugui.system import share_one_heap
from meugui.tables import clipboard
from meugui.window.collector import Collector
from meugui.window.faults import FaultReporter
from meugui.window.main_window import MainWindow, open_windows
from meugui.window.rescue import offer_recovery
from meugui.window.workspace import import_panels
from meugui.worker import Worker

# How long a worker's Python may keep the window's thread waiting. Qt gives up the GIL at most
# calls, so one frame waits this long hundreds of times.
_SWITCH_SECONDS = 0.00005
_FIRST_FRAME_MS = 100
_BETWEEN_PAGES_MS = 10


def start(path: Path | None) -> int:
    app = create()
    window = MainWindow.show_new()
    if path is not None:
        window.opening.open(path)
    QTimer.singleShot(0, window, lambda: offer_recovery(window))
    QTimer.singleShot(_FIRST_FRAME_MS, window, lambda: prepare(window))
    return app.exec()


def create() -> QApplication:
    share_one_heap()
    sys.setswitchinterval(_SWITCH_SECONDS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it; autosave has the work
    app = QApplication(["meugui"])
    app.setOrganizationName("meugui")
    app.setApplicationName("meugui")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    style.apply(app)
    app.aboutToQuit.connect(clipboard.release)
    Collector(app)
    faults = FaultReporter(app)
    faults.occurred.connect(_autosave_all)
    sys.excepthook = faults.report
    if sys.platform == "darwin":
        app.installEventFilter(_FinderRequests(app))
    return app


def prepare(window: MainWindow) -> None:
    """Import the analyses, make the pages and load the kernels: in turn, or each would lag."""

    def freeze_once_warm() -> None:
        if not controller.warming:
            controller.status.disconnect(freeze_once_warm)
            gc.freeze()  # what start-up made lasts to the end, so no collection need look at it

    def make_page() -> None:
        if next(pages, None) is None:
            pacer.stop()
            controller.warm_up()
            controller.status.connect(freeze_once_warm)

    pages, pacer = window.workspace.make_pages(), QTimer(window, interval=_BETWEEN_PAGES_MS)
    pacer.timeout.connect(make_page)
    controller, importer = window.controller, Worker(window)
    importer.finished.connect(lambda: pacer.start())
    importer.start(lambda _monitor: import_panels())


def _autosave_all() -> None:
    for window in open_windows:
        window.file.autosave.write()


class _FinderRequests(QObject):
    """macOS hands over files as events, not as arguments."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            MainWindow.vacant().opening.open(Path(event.file()))
            return True
        return False
