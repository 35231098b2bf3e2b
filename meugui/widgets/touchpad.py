"""Telling two fingers on a touchpad from a mouse's wheel.

Qt promises scroll phases on macOS alone. On X11 it may name the device. Failing both, only the
steps differ: a wheel turns by notches of 120 or, if it is a fine one, by eighths of them.
"""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QInputDevice, QWheelEvent

_FINEST_WHEEL_STEP = 120 // 8
_PAUSE_MS = 300  # that ends a stroke


class Touchpad:
    def __init__(self) -> None:
        self._last: int | None = None  # the time of the last event of a stroke

    def sent(self, event: QWheelEvent) -> bool:
        """Within a stroke, a step may happen to be a wheel's, so the verdict holds to its end."""
        turn = event.angleDelta()
        is_named = QGuiApplication.platformName() == "xcb"
        found = (
            event.phase() != Qt.ScrollPhase.NoScrollPhase
            or (is_named and event.deviceType() == QInputDevice.DeviceType.TouchPad)
            or any(step % _FINEST_WHEEL_STEP for step in (turn.x(), turn.y()))
            or (self._last is not None and 0 <= event.timestamp() - self._last < _PAUSE_MS)
        )
        self._last = event.timestamp() if found else None
        return found
