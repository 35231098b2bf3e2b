"""Running engine work off the window's thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from engine import Cancelled, EngineError, Monitor

THREAD_NAME = "meugui-worker"
_HEAD_START = 0.1  # seconds, at most, in which the window finishes what it is showing


class Worker(QObject):
    """Runs one job at a time. A new job supersedes the one before, whose result is dropped.

    A job gets a monitor and must touch only immutable values. The main window shuts down every
    Worker among its descendants when it closes. A job begins once the window has drawn its next
    frame, since beside a busy thread each call into Qt must queue to return.
    """

    finished = Signal(object)  # the job's result
    failed = Signal(object)  # an EngineError; any other exception goes to sys.excepthook
    busy_changed = Signal(bool)
    _done = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.monitor = Monitor()
        self._current: Future[object] | None = None
        self._queue = _Queue(self._done.emit)
        self._head_start = QTimer(self, singleShot=True, interval=0)
        self._head_start.timeout.connect(self._release)
        self._done.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self.destroyed.connect(partial(_Queue.close, self._queue))

    @property
    def busy(self) -> bool:
        return self._current is not None

    def start(self, job: Callable[[Monitor], object], monitor: Monitor | None = None) -> None:
        self._abandon()
        self.monitor = monitor or Monitor()
        self._queue.drawn.clear()
        self._current = self._queue.submit(job, self.monitor)
        self._head_start.start()
        self.busy_changed.emit(True)

    def stop(self) -> None:
        """Ask the job to end early; whatever it returns is still delivered."""
        self.monitor.stop()

    def cancel(self) -> None:
        """Stop the job and drop its result."""
        if self.busy:
            self._abandon()
            self.busy_changed.emit(False)

    def shutdown(self) -> None:
        """Cancel for good. The thread ends by itself, so a closing window need not wait for it."""
        self.cancel()
        self._queue.close()

    def _release(self) -> None:
        self._queue.drawn.set()

    def _abandon(self) -> None:
        abandoned, self._current = self._current, None
        if abandoned is not None:
            self.monitor.stop()
            abandoned.cancel()

    def _deliver(self, future: Future[object]) -> None:
        if future is not self._current:
            return
        self._current = None
        self.busy_changed.emit(False)
        try:
            result = future.result()
        except Cancelled:
            return
        except EngineError as error:
            self.failed.emit(error)
        else:
            self.finished.emit(result)


class _Queue:
    """At most one job running and one waiting, on a thread that lives only while there is work."""

    def __init__(self, report: Callable[[Future[object]], None]) -> None:
        self._report: Callable[[Future[object]], None] | None = report
        self._lock = threading.RLock()
        self._waiting: tuple[Future[object], Callable[[], object]] | None = None
        self._monitor = Monitor()
        self._working = False
        self.drawn = threading.Event()

    def submit(self, job: Callable[[Monitor], object], monitor: Monitor) -> Future[object]:
        future: Future[object] = Future()
        with self._lock:
            self._waiting, self._monitor = (future, partial(job, monitor)), monitor
            idle, self._working = not self._working, True
        if idle:
            threading.Thread(target=self._work, name=THREAD_NAME).start()
        return future

    def close(self, _owner: object = None) -> None:
        with self._lock:
            self._report = None
            self._monitor.stop()

    def _work(self) -> None:
        while True:
            with self._lock:
                waiting, self._waiting = self._waiting, None
                if waiting is None or self._report is None:
                    self._working = False
                    return
            future, job = waiting
            self.drawn.wait(_HEAD_START)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except Exception as error:
                    future.set_exception(error)
                with self._lock:  # keeps the Worker from being deleted in mid-signal
                    if self._report is not None:
                        self._report(future)
