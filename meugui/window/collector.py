"""Collecting garbage on the window's thread, in small bites.

Left to itself, Python collects on whichever thread happens to allocate, and a Qt object that is
finalised on a worker's thread can crash the program. A full collection also outlasts a frame,
so it waits for a lull.
"""

import gc
import threading

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from meugui.worker import THREAD_NAME

_TICK_MS = 50
_YOUNG_OBJECTS = 2_000
_BITES_PER_FULL_COLLECTION = 20
_LULL_TICKS = 40
_STIRRING = 20  # objects made in one tick; any edit or repaint makes more
_OVERDUE_BITES = 600  # work without a lull must not pile up garbage for ever


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._bites = self._calm_ticks = self._young = 0
        gc.disable()
        timer = QTimer(self)
        timer.timeout.connect(self._collect)
        timer.start(_TICK_MS)

    def _collect(self) -> None:
        young, before = gc.get_count()[0], self._young
        self._young, quiet = young, _is_quiet()
        self._calm_ticks = self._calm_ticks + 1 if quiet and abs(young - before) < _STIRRING else 0
        due = _BITES_PER_FULL_COLLECTION if self._calm_ticks >= _LULL_TICKS else _OVERDUE_BITES
        if young > _YOUNG_OBJECTS:
            gc.collect(1)
            self._bites += 1
        elif self._bites >= due and quiet:
            gc.collect()
            self._bites = 0


def _is_quiet() -> bool:
    """Whether nothing is being worked out or dragged."""
    working = any(thread.name == THREAD_NAME for thread in threading.enumerate())
    return not working and QGuiApplication.mouseButtons() == Qt.MouseButton.NoButton
