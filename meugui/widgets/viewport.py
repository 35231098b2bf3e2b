"""A widget that looks at a plane through a camera: the wheel, pinching and scroll bars."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt
from PySide6.QtGui import QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from engine.arrays import Floats
from meugui.widgets.camera import Camera
from meugui.widgets.touchpad import Touchpad

_BAR_STEPS = 100_000


class Viewport(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.camera, self._touchpad = Camera(), Touchpad()
        self.content: Floats | None = None  # the corners of all there is to see
        # Applied again on resizing, until the user looks elsewhere.
        self._framing: Callable[[Camera, Floats], Camera] | None = None
        self._reach = self.camera.corners  # what the scroll bars span
        # The bars float over the picture, so that their coming and going never shifts it.
        self._bars = [QScrollBar(way, self) for way in Qt.Orientation]
        for bar in self._bars:
            bar.hide()
            bar.setCursor(Qt.CursorShape.ArrowCursor)
            bar.valueChanged.connect(self._scroll)
            bar.sliderReleased.connect(self._fit_bars)

    def look(self, camera: Camera) -> None:
        self.camera, self._framing = camera, None
        self._fit_bars()
        self.update()

    def fit(self) -> None:
        self.frame(Camera.fitted)

    def frame(self, framing: Callable[[Camera, Floats], Camera]) -> None:
        self.look(framing(self.camera, np.zeros((2, 2)) if self.content is None else self.content))
        self._framing = framing

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        self.look(self.camera.zoomed(factor, about))

    def set_content(self, box: Floats | None) -> None:
        self.content = box
        self._fit_bars()

    def hold_still(self) -> None:
        """From now on, resizing the view leaves the zoom alone."""
        self._framing = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.camera = replace(self.camera, width=self.width(), height=self.height())
        across, down = self._bars
        thickness = down.sizeHint().width()
        width, height = self.width() - thickness, self.height() - thickness
        across.setGeometry(0, height, width, thickness)
        down.setGeometry(width, 0, thickness, height)
        if self._framing is None:
            self.look(self.camera)
        else:
            self.frame(self._framing)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel zooms. Two fingers on a touchpad pan, as does the wheel with Shift."""
        turn, keys = QPointF(event.angleDelta()), event.modifiers()
        touchpad = self._touchpad.sent(event)
        if keys & Qt.KeyboardModifier.ShiftModifier and not touchpad:
            self.look(self.camera.panned(QPointF(turn.x() + turn.y(), 0) / 2))
        elif keys & Qt.KeyboardModifier.ControlModifier or not (touchpad or turn.x()):
            self.zoom_by(1.2 ** (turn.y() / 120), event.position())
        else:
            has_phase = event.phase() != Qt.ScrollPhase.NoScrollPhase  # X11's pixels are unreliable
            pixels = QPointF(event.pixelDelta()) * has_phase
            self.look(self.camera.panned(turn / 2 if pixels.isNull() else pixels))

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QNativeGestureEvent)
            and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture
        ):
            self.zoom_by(1 + event.value(), event.position())
            return True
        return super().event(event)

    def _fit_bars(self) -> None:
        if any(bar.isSliderDown() for bar in self._bars):
            return
        low, high = seen = self.camera.corners
        content = seen if self.content is None else self.content
        hidden = (content[0] < low) | (content[1] > high)
        margin = 30 / self.camera.zoom
        reach = np.minimum(low, content[0] - margin), np.maximum(high, content[1] + margin)
        self._reach = np.array(reach)
        scale = _BAR_STEPS / np.maximum(reach[1] - reach[0], 1e-9)
        pages, values = (high - low) * scale, (low - reach[0]) * scale
        for bar, needed, page, value in zip(self._bars, hidden, pages, values, strict=True):
            with QSignalBlocker(bar):
                bar.setRange(0, _BAR_STEPS - round(page))
                bar.setPageStep(round(page))
                bar.setSingleStep(round(page / 10))
                bar.setValue(round(value))
            bar.setVisible(bool(needed))

    def _scroll(self) -> None:
        axis = 0 if self.sender() is self._bars[0] else 1
        corner, (low, high) = self.camera.corners[0], self._reach[:, axis]
        corner[axis] = low + (high - low) * self._bars[axis].value() / _BAR_STEPS
        self.look(replace(self.camera, left=float(corner[0]), top=float(corner[1])))
