"""One object for each gesture. None edits the document until it finishes, and then only once."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPainter

from engine import Diagram
from engine.arrays import Array, Floats
from engine.layout import nesting
from engine.layout.layered import GRID
from engine.model import submodel_edits
from engine.model.node_types import NodeType, new_node
from meugui import theme
from meugui.canvas import ink, overlay
from meugui.canvas.artist import DETAIL_ZOOM
from meugui.canvas.drops import IN_VIEW, Drops, called, drop_of_new
from meugui.canvas.marks import Arc
from meugui.canvas.scene_view import SceneView
from meugui.canvas.targets import Target
from meugui.canvas.text_entry import TextEntry
from meugui.figures import AS_DRAWN, figure, note_figure
from meugui.widgets.looks import tint

_SNAP_PIXELS = 7


def on_grid(point: Floats) -> Floats:
    return np.asarray((point / GRID).round() * GRID + 0.0)  # adding 0 turns −0 into 0


class Gesture:
    """Points are in scene units."""

    def __init__(self, view: SceneView) -> None:
        self.view = view
        self.shift_held = False

    def move(self, point: Floats) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Carry out what the last ``move`` showed."""

    def cancel(self) -> None:
        """Leave everything as it was."""

    def paint(self, painter: QPainter) -> None:
        """Draw over the diagram, in the view's pixels."""


class Pan(Gesture):
    def __init__(self, view: SceneView, start: Floats) -> None:
        super().__init__(view)
        self._held = start

    def move(self, point: Floats) -> None:
        camera = self.view.camera
        self.view.look(camera.panned(camera.to_view(point) - camera.to_view(self._held)))


class Band(Gesture):
    """Selects the nodes and notes that it touches or, if there are none, the arcs."""

    def __init__(self, view: SceneView, start: Floats, extend: bool) -> None:
        super().__init__(view)
        self._corners = np.array([start, start])
        self._before = replace(view.scene.marks)
        self._extend = extend

    def move(self, point: Floats) -> None:
        scene, before = self.view.scene, self._before
        self._corners[1] = point
        low, high = np.sort(self._corners, axis=0)
        near = scene.outlines.within(low, high)
        near = near[near < scene.items.own]
        centres = scene.outlines.centres[near]
        touched = near[scene.outlines.level(near, centres.clip(low, high) - centres) <= 1]
        nodes, notes = frozenset(scene.names(touched)), frozenset(scene.notes_within(low, high))
        arcs: frozenset[Arc] = frozenset()
        if not nodes and not notes and self.view.camera.zoom >= DETAIL_ZOOM:
            lines = scene.arcs_through(low, high, bowed=True)
            arcs = frozenset(arc for line in lines for arc in scene.arcs_behind(line))
        if self._extend:
            nodes, arcs, notes = nodes | before.nodes, arcs | before.arcs, notes | before.notes
        self.view.mark(nodes=nodes, arcs=arcs, notes=notes)

    def finish(self) -> None:
        scene, marks = self.view.scene, self.view.scene.marks
        self.view.select(
            sorted(marks.nodes, key=lambda name: scene.index.get(name, -1)), marks.arcs, marks.notes
        )

    def cancel(self) -> None:
        self.view.mark(nodes=self._before.nodes, arcs=self._before.arcs, notes=self._before.notes)

    def paint(self, painter: QPainter) -> None:
        accent = theme.current().accent
        painter.setPen(ink.pen(accent, 1))
        painter.setBrush(tint(accent, 0.08))
        painter.drawRect(self.view.camera.transform.mapRect(ink.rectangle(self._corners)))


class _Snapping(Gesture):
    """Lines a point up with a node in view, showing a guide, or else with the grid."""

    def __init__(self, view: SceneView, ignored: Array) -> None:
        super().__init__(view)
        self._others = np.ones(len(view.scene.nodes), dtype=bool)
        self._others[ignored] = False
        self._halves = np.zeros(2)  # of what is carried; guides stop there
        self._guides: list[tuple[int, Floats]] = []  # a node, and the point level with it
        self._drop = IN_VIEW
        self._carried: Floats | None = None  # the box round it

    def snapped(self, point: Floats) -> Floats:
        view, self._guides = self.view, []
        if not view.backdrop.with_grid:
            return point.round(1)
        result = on_grid(point)
        visible = view.scene.outlines.within(*view.camera.corners)
        others = visible[self._others[visible]]
        centres = view.scene.outlines.centres[others]
        for axis in (0, 1) if view.camera.zoom >= DETAIL_ZOOM else ():
            level = np.flatnonzero(
                np.abs(centres - point)[:, axis] <= _SNAP_PIXELS / view.camera.zoom
            )
            if len(level):
                nearest = level[np.hypot(*(centres[level] - point).T).argmin()]
                result[axis] = centres[nearest, axis]
                self._guides.append((int(others[nearest]), result))
        return result

    def paint(self, painter: QPainter) -> None:
        painter.setPen(ink.pen(tint(theme.current().accent, 0.6), 1, (3, 3)))
        for node, point in self._guides:
            start = self.view.scene.rim_towards(node, point)
            end = point + (start - point).clip(-self._halves, self._halves)
            painter.drawLine(QLineF(*map(self.view.camera.to_view, (start, end))))
        if self._carried is not None:
            self._drop.paint(painter, self.view, self._carried)


class Move(_Snapping):
    """Moves the selection. The node or note that is ``held`` snaps, and the rest follow."""

    def __init__(self, view: SceneView, start: Floats, held: Target) -> None:
        scene = view.scene
        keys, notes = scene.items.carried(scene.marks.nodes)
        self._nodes, self._notes = scene.numbers(keys), sorted(notes | scene.marks.notes)
        super().__init__(view, self._nodes)
        self._start = self._anchor = start
        if held.node is not None:
            self._anchor = scene.outlines.centres[held.node].copy()
            self._halves = scene.outlines.halves[held.node]
        elif held.note is not None:
            self._anchor = scene.note_boxes[held.note, 0].copy()
        self._centres = scene.outlines.centres[self._nodes]
        self._note_boxes = scene.note_boxes[self._notes]
        self._offset = np.zeros(2)
        self._lifted = view.backdrop.lift(frozenset(keys)) and not self._notes
        self._drops = Drops(view, held, self._nodes)

    def move(self, point: Floats) -> None:
        scene, centre = self.view.scene, self.snapped(self._anchor + point - self._start)
        self._drop = self._drops.at(point, centre, self.shift_held)
        scene.leaving = self._nodes.tolist() if self._drop.leaves else []
        self._shift(centre - self._anchor)
        self._carried = None if self._drop == IN_VIEW else scene.bounds(self._nodes, self._notes)

    def nudge(self, step: Floats) -> None:
        self._shift(self._offset + step)

    def finish(self) -> None:
        view, drop, (dx, dy) = self.view, self._drop, self._offset.round(2).tolist()
        keys, notes = view.scene.names(self._nodes), self._notes

        def moved(diagram: Diagram) -> Diagram:
            if drop.submodel is not None and drop.out_of_sight:
                return nesting.move_into(diagram, drop.submodel, keys, notes, AS_DRAWN)
            steps = dict.fromkeys(keys, (dx, dy)), dict.fromkeys(notes, (dx, dy))
            return drop.applied(submodel_edits.shifted(diagram, *steps), keys, notes)

        self.cancel()
        if (dx or dy) and view.edit(drop.undo_text, moved, [] if drop.out_of_sight else None):
            view.say(f"Moved to {called(drop.submodel or '')}." * drop.out_of_sight)

    def cancel(self) -> None:
        self.view.scene.leaving = []
        self._shift(np.zeros(2))
        self.view.backdrop.lift(frozenset())

    def _shift(self, offset: Floats) -> None:
        self._offset = offset
        self.view.scene.note_boxes[self._notes] = self._note_boxes + offset
        self.view.scene.move(self._nodes, self._centres + offset)
        if not self._lifted:
            self.view.backdrop.refresh()


class Place(_Snapping):
    """Carries a new node, or a new text note if the type is None, to where it is dropped."""

    def __init__(self, view: SceneView, node_type: NodeType | None, text_entry: TextEntry) -> None:
        super().__init__(view, np.zeros(0, dtype=int))
        self._type, self._text_entry = node_type, text_entry
        self._position = (0.0, 0.0)
        self._shape = note_figure("A note on the canvas")
        if node_type is not None:
            node = new_node(view.scene.diagram, node_type, self._position)
            self._shape = figure(node, view.scene.with_beliefs)
        self._halves = np.array(self._shape[:2]) / 2

    def move(self, point: Floats) -> None:
        x, y = self.snapped(point).tolist()
        self._position, centre = (x, y), np.array([x, y])
        self._drop = drop_of_new(self.view.scene, centre, self._halves, self._type is not None)
        self._carried = np.array([centre - self._halves, centre + self._halves])

    def finish(self) -> None:
        x, y = self._position
        if self._type is None:
            self._text_entry.add_note((round(x - self._shape.width / 2, -1), y - 20), self._drop)
        else:
            self._text_entry.add_node(self._type, (x, y), self._drop)

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        colours, kind = theme.current(), self._type.kind if self._type else None
        painter.setPen(ink.pen(colours.outline[kind] if kind else colours.muted, 1.5))
        painter.setBrush(QColor(colours.fill[kind] if kind else colours.window))
        painter.setOpacity(0.65)
        painter.drawPath(overlay.outline_in_view(self._shape, self._position, self.view.camera))
        painter.setOpacity(1)
