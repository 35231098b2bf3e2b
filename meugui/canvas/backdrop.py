"""The picture of the scene that the view shows, redrawn a few milliseconds at a time.

A small diagram is redrawn at once after an edit. Otherwise the last finished picture stands in,
moved and scaled to suit, until the next is ready, so no frame waits for the drawing.
"""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QImage, QPainter

from engine.arrays import Array
from meugui.canvas import ink
from meugui.canvas.artist import DETAIL_ZOOM, Artist
from meugui.canvas.scene import Scene
from meugui.theme import Theme
from meugui.widgets.camera import Camera

_SLICE = 0.007  # seconds of drawing in each frame
_FEW = 150  # nodes and arcs that can always be drawn within a frame
_AT_ONCE = 100  # likewise, when the courses of all the arcs must be found too
_DOT_SPACING = 20


@dataclass(frozen=True)
class _Picture:
    image: QImage
    camera: Camera
    lifted: frozenset[str]  # left out, with their arcs


class Backdrop:
    def __init__(self, scene: Scene) -> None:
        self.with_grid = True
        self._scene = scene
        self._lifted: frozenset[str] = frozenset()
        self._shown: _Picture | None = None
        self._job: Generator[None, None, None] | None = None
        self._outdated = True
        self._misplaced = True  # as opposed to showing old beliefs

    @property
    def settled(self) -> bool:
        return self._job is None and not self._outdated

    def refresh(self) -> None:
        """Redraw after the picture in progress, so that a stream of changes cannot starve it."""
        self._outdated = True

    def restart(self) -> None:
        """Drop the picture in progress, as the numbering of the nodes may have changed."""
        if self._job is not None:
            self._job.close()
        self._job, self._outdated, self._misplaced = None, True, True

    def lift(self, names: frozenset[str]) -> bool:
        """Draw these nodes afresh in each frame, over a still picture, if they are few enough."""
        scene, nodes = self._scene, self._scene.numbers(names)
        few = len(names) + self._touching(nodes).sum() <= _FEW
        few &= not (scene.regions or np.isin(nodes, scene.members).any())  # outlines move too
        self._lifted = names if few else frozenset()
        self.restart()
        return bool(few)

    def paint(self, painter: QPainter, camera: Camera, theme: Theme) -> None:
        ratio = painter.device().devicePixelRatioF()
        shown, scene = self._shown, self._scene
        if shown is None or (shown.camera, shown.image.devicePixelRatio()) != (camera, ratio):
            self._outdated = self._misplaced = True
        if self._job is None and self._outdated:
            self._job, self._outdated = self._draw(camera, ratio, theme), False
        if self._job is not None:
            small = len(scene.nodes) + len(scene.arcs) <= _AT_ONCE
            at_once, self._misplaced = small and self._misplaced, False
            deadline = math.inf if at_once else time.perf_counter() + _SLICE
            if all(time.perf_counter() < deadline for _ in self._job):
                self._job = None
        shown = self._shown
        if shown is None or shown.camera != camera:
            painter.fillRect(0, 0, camera.width, camera.height, theme.surface)
        if shown is None:
            return
        if shown.camera == camera:
            painter.drawImage(0, 0, shown.image)
        else:
            painter.drawImage(QRectF(*map(camera.to_view, shown.camera.corners)), shown.image)
        if lifted := [name for name in shown.lifted | self._lifted if scene.holds(name)]:
            nodes = np.sort(scene.numbers(lifted))
            painter.save()
            painter.setTransform(camera.transform, True)
            arcs = np.flatnonzero(self._touching(nodes))
            list(Artist(painter, scene, theme, camera.zoom).draw(nodes, arcs))
            painter.restore()

    def _touching(self, nodes: Array) -> Array:
        chosen = np.zeros(len(self._scene.nodes), dtype=bool)
        chosen[nodes] = True
        return np.asarray(chosen[self._scene.arcs[:, 0]] | chosen[self._scene.arcs[:, 1]])

    def _draw(self, camera: Camera, ratio: float, theme: Theme) -> Generator[None, None, None]:
        scene, lifted = self._scene, self._lifted
        size = QSize(math.ceil(camera.width * ratio), math.ceil(camera.height * ratio))
        image = QImage(size, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        image.fill(theme.surface)
        low, high = camera.corners + np.array([[-12], [12]])
        nodes = scene.outlines.within(low, high)
        arcs = scene.arcs_near(low, high, bowed=camera.zoom >= DETAIL_ZOOM)
        if lifted:
            nodes = nodes[~np.isin(nodes, scene.numbers(lifted))]
            arcs = arcs[~self._touching(scene.numbers(lifted))[arcs]]
        with QPainter(image) as painter:
            if self.with_grid and camera.zoom >= 0.6:
                _dots(painter, camera, theme)
            painter.setTransform(camera.transform)
            artist = Artist(painter, scene, theme, camera.zoom)
            yield from artist.ground(scene.notes_within(low, high))
            yield from artist.draw(nodes, arcs)
        self._shown = _Picture(image, camera, lifted)


def _dots(painter: QPainter, camera: Camera, theme: Theme) -> None:
    x, y = (
        (np.arange(low - low % _DOT_SPACING, high, _DOT_SPACING) - low) * camera.zoom
        for low, high in camera.corners.T
    )
    painter.setPen(ink.pen(theme.border, 1))
    painter.drawPointsNp(np.tile(x, len(y)), np.repeat(y, len(x)))  # type: ignore[arg-type]
