"""The gesture that draws an arc, or that takes one of its ends to another node."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from engine import Kind
from engine.arrays import Floats
from engine.layout.curves import trace
from meugui import theme
from meugui.canvas import frame, ink, overlay
from meugui.canvas.artist import INFORMATION_DASHES
from meugui.canvas.gestures import Gesture
from meugui.canvas.items import Role
from meugui.canvas.joining import Joining
from meugui.canvas.scene_view import SceneView
from meugui.widgets.looks import tint


class Connect(Gesture):
    def __init__(self, view: SceneView, fixed: int, joining: Joining) -> None:
        super().__init__(view)
        self._fixed, self._joining = fixed, joining
        self._target: int | None = None
        self._point = view.scene.outlines.centres[fixed]
        self._earlier = self._may_loop = joining.earlier
        self.refusal = ""

    @classmethod
    def again(cls, view: SceneView, line: int, grabbed: Floats) -> "Connect":
        """The end that is nearer to where the arc was grabbed comes loose."""
        scene = view.scene
        loose = int(np.hypot(*(scene.courses(np.array([line]))[0, ::2] - grabbed).T).argmin())
        joining = Joining.again(scene.diagram, scene.arc_names(line), outgoing=loose == 1)
        return cls(view, int(scene.arcs[line, 1 - loose]), joining)

    def move(self, point: Floats) -> None:
        scene, joining = self.view.scene, self._joining
        found = scene.node_near(point, 10 / self.view.camera.zoom)
        target = None if found is None else found[0]
        if target != self._fixed:  # it has left, and may now come back
            self._may_loop |= scene.nodes[self._fixed].repeats and not joining.replaces
        elif not self._may_loop or scene.roles[self._fixed] != Role.NODE:
            target = None
        self._point = point
        if target != self._target:
            self._target, self._earlier, self.refusal = target, joining.earlier, ""
            if target is not None:
                self._earlier = joining.is_earlier(scene.diagram, scene.nodes[target].name)
                self.refusal = joining.refusal(scene.diagram, scene.nodes[target].name)

    def finish(self) -> None:
        if self._target is not None:
            self._joining.finish(self.view, self.view.scene.nodes[self._target].name)

    def paint(self, painter: QPainter) -> None:
        scene, camera, target = self.view.scene, self.view.camera, self._target
        colours, dashes, way = theme.current(), None, 1 if self._joining.outgoing else -1
        colour = colours.bad if self.refusal else colours.time if self._earlier else colours.accent
        if target is None:
            start = scene.rim_towards(self._fixed, self._point)
            course = np.array([start, (start + self._point) / 2, self._point])[::way]
        else:
            arc = np.array([[self._fixed, target][::way]])
            bows = scene.outlines.bows(arc, np.array([int(self._earlier)]))[0]
            course = scene.outlines.courses(arc, bows)[0]
            halo = overlay.outline_in_view(scene.figures[target], scene.centre(target), camera)
            painter.strokePath(halo, ink.pen(tint(colour, 0.4), 7))
            if scene.nodes[arc[0, 1]].kind is Kind.DECISION:
                dashes = INFORMATION_DASHES
        pixels = (course - camera.corners[0]) * camera.zoom
        ink.arrow(painter, pixels.tolist(), ink.pen(colour, 2, dashes), target == self._fixed)
        overlay.handle(painter, QPointF(*pixels[0]), active=False)
        if self._earlier:
            frame.draw_badge(painter, colours, 1, 1, trace(pixels, 2)[1], colour)
        if self.refusal and target is not None:
            below = scene.outlines.centres[target] + (0, scene.outlines.halves[target, 1])
            overlay.bubble(
                painter, self.refusal, camera.to_view(below) - QPointF(0, 12), camera, colour
            )
