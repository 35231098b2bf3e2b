"""Turning the mouse and the arrow keys into gestures."""

from enum import StrEnum

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication

from engine.arrays import Floats
from engine.model.node_types import NodeType
from meugui import theme
from meugui.canvas import ink, overlay
from meugui.canvas.artist import DETAIL_ZOOM
from meugui.canvas.connect import Connect
from meugui.canvas.gestures import Band, Gesture, Move, Pan, Place
from meugui.canvas.items import Role
from meugui.canvas.joining import Joining
from meugui.canvas.node_artist import row_box
from meugui.canvas.operations import CanvasOperations
from meugui.canvas.scene_view import SceneView
from meugui.canvas.targets import Target, movable_line, target_at
from meugui.canvas.text_entry import TextEntry

_EXTENDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_Cursor = Qt.CursorShape


class Tool(StrEnum):
    CHANCE = "chance"
    DECISION = "decision"
    UTILITY = "utility"
    QUANTITY = "quantity"
    CALCULATION = "calculation"
    ARC = "arc"
    PAST = "past"  # an arc from the previous period
    NOTE = "note"


_ARC_ADVICE = {
    Tool.ARC: "Drag from one node to another, or click each in turn. Esc ends.",
    Tool.PAST: "Drag from one node to another, or click one twice for its own past. Esc ends.",
}


class Pointer(QObject):
    tool_changed = Signal()

    def __init__(
        self, view: SceneView, text_entry: TextEntry, operations: CanvasOperations
    ) -> None:
        super().__init__(view)
        self.tool: Tool | None = None
        self.gesture: Gesture | None = None
        self.position: QPointF | None = None  # None while the mouse is elsewhere
        self._view, self._text_entry, self._operations = view, text_entry, operations
        self._hovered = Target()
        self._pressed: Floats | None = None  # where a click or a drag began
        self._button = Qt.MouseButton.NoButton
        self._extend = False
        self._clicked_state = False
        self._space = self._shift = False
        self._edge_timer = QTimer(self, interval=16)
        self._edge_timer.timeout.connect(self._scroll_at_edge)

    def choose(self, tool: Tool | None) -> None:
        self.cancel()
        self.tool = tool
        self.tool_changed.emit()
        self._show_cursor()

    def cancel(self) -> None:
        gesture = self._end()
        if gesture is not None:
            gesture.cancel()

    def escape(self) -> None:
        view, marks = self._view, self._view.scene.marks
        if self.gesture is None and self.tool is None:
            if marks.nodes or marks.arcs or marks.notes or view.remark:
                view.select()
            else:
                self._operations.submodels.leave()
        self.choose(None)

    def hold_space(self, held: bool) -> None:
        self._space = held
        self._show_cursor()

    def hold_shift(self, held: bool) -> None:
        if held != self._shift:
            self._shift = held
            if self._pressed is not None and self.gesture is not None:
                self.move(self.position)

    def nudge(self, step: Floats) -> None:
        """An arrow key moves the selection, or else the view. Holding it down is one gesture."""
        view, marks = self._view, self._view.scene.marks
        if self.gesture is None and not (marks.nodes or marks.notes):
            view.look(view.camera.panned(QPointF(*step) * -4))
        elif self._button == Qt.MouseButton.NoButton:
            self.gesture = self.gesture or Move(view, np.zeros(2), Target())
            if isinstance(self.gesture, Move):
                self.gesture.nudge(step)
                view.update()

    def end_nudge(self) -> None:
        if self._button == Qt.MouseButton.NoButton and isinstance(self.gesture, Move):
            self._finish()

    def press(self, event: QMouseEvent) -> None:
        view, button = self._view, event.button()
        if self._button != Qt.MouseButton.NoButton:
            return
        self._clicked_state = False
        self.end_nudge()
        self.move(event.position())
        point = view.camera.to_scene(event.position())
        if button == Qt.MouseButton.MiddleButton or self._space:
            self.cancel()
            self.gesture, self._button = Pan(view, point), button
        elif button == Qt.MouseButton.LeftButton:
            self._button, self._pressed = button, point
            self._extend = bool(event.modifiers() & _EXTENDING)
            target = self._hovered
            if self.tool is None and not target.rim and not self._extend:
                self.select(target)
        self._show_cursor()

    def move(self, position: QPointF | None) -> None:
        view, self.position = self._view, position
        if position is None:
            self._hovered = Target()
            if isinstance(self.gesture, Place):
                self.cancel()
        else:
            point = view.camera.to_scene(position)
            if self.gesture is None:
                self.gesture = self._begin(position)
            if self.gesture is None:
                if self._pressed is None:
                    self._hovered = target_at(view.scene, point, view.camera.zoom)
            elif self._button != Qt.MouseButton.NoButton or not isinstance(self.gesture, Move):
                self.gesture.shift_held = self._shift
                self.gesture.move(point)
                if self._pressed is not None and not self._edge_timer.isActive():
                    self._edge_timer.start()
        self._show_cursor()
        view.update()

    def release(self, event: QMouseEvent) -> None:
        if event.button() != self._button:
            return
        self.move(event.position())
        if self.gesture is not None:
            self._finish()
        else:
            target = self._hovered
            self._end()
            self._click(target)
        self.move(event.position())

    def drop(self, position: QPointF) -> None:
        """End a drag from the palette."""
        self.move(position)
        self._finish()

    def double_click(self, event: QMouseEvent) -> None:
        view = self._view
        if self.tool is not None or self.gesture or event.button() != Qt.MouseButton.LeftButton:
            self.press(event)
            return
        target = target_at(view.scene, view.camera.to_scene(event.position()), view.camera.zoom)
        if target.note is not None:
            self._text_entry.edit_note(target.note)
        elif target.frame:
            self._text_entry.edit_horizon()
        elif target.conditions:
            view.condition_requested.emit(target.conditions[0])
        elif target.node is not None and not self._clicked_state:
            self._operations.open(target.node)

    def select(self, target: Target, alone: bool = False, toggle: bool = False) -> None:
        """Unless ``alone``, a target within the selection leaves the selection as it is."""
        view, marks = self._view, self._view.scene.marks
        arcs = set() if target.line is None else set(view.scene.arcs_behind(target.line))
        notes = set() if target.note is None else {target.note}
        nodes = [] if target.node is None or arcs else [view.scene.nodes[target.node].name]
        nodes = list(filter(view.scene.holds, nodes))
        if toggle:
            kept = [name for name in view.selection if name not in nodes]
            added = [name for name in nodes if name not in marks.nodes]
            view.select(kept + added, marks.arcs ^ arcs, marks.notes ^ notes)
        elif alone or not (marks.nodes & set(nodes) or marks.arcs & arcs or marks.notes & notes):
            view.select(nodes, arcs, notes)

    def paint(self, painter: QPainter) -> None:
        view, target, colours = self._view, self._hovered, theme.current()
        scene, camera = view.scene, view.camera
        if self.gesture is not None:
            self.gesture.paint(painter)
        elif target.node is not None and self.position is not None and camera.zoom >= DETAIL_ZOOM:
            node, shape = target.node, scene.figures[target.node]
            centre = scene.outlines.centres[node]
            states = scene.shown_states(node)
            if target.state in states and self.tool is None:
                box = row_box(shape, states.index(target.state)).translated(*centre)
                painter.setPen(ink.pen(colours.accent, 1.2))
                painter.setBrush(ink.NO_BRUSH)
                painter.drawRoundedRect(camera.transform.mapRect(box), 3, 3)
            if not self._text_entry.is_open and scene.roles[node] != Role.TAB:
                for side in ((0, 1), (1, 0), (0, -1), (-1, 0)):
                    spot = centre + scene.outlines.halves[node] * side
                    overlay.handle(painter, camera.to_view(spot), active=False)
                if target.rim:
                    spot = scene.rim_towards(node, camera.to_scene(self.position))
                    overlay.handle(painter, camera.to_view(spot), active=True)
        if self.gesture is None and (line := movable_line(scene)) is not None:
            for end in scene.courses(np.array([line]))[0, ::2]:
                overlay.handle(painter, camera.to_view(end), active=True)
        if self.tool in _ARC_ADVICE:
            overlay.footnote(painter, _ARC_ADVICE[self.tool], camera)

    def _begin(self, position: QPointF) -> Gesture | None:
        view, target, start = self._view, self._hovered, self._pressed
        if self.tool is not None and self.tool not in _ARC_ADVICE:
            node_type = None if self.tool is Tool.NOTE else NodeType(self.tool.value)
            return Place(view, node_type, self._text_entry)
        if start is None:
            return None
        travel = (position - view.camera.to_view(start)).manhattanLength()
        if travel < QApplication.startDragDistance() / 2:
            return None
        if target.node is not None and (target.rim or self.tool):
            return self._connect(target.node)
        if target.frame:
            view.select(view.scene.names(view.scene.members))
            return Move(view, start, Target(int(view.scene.members[0]), frame=True))
        if target.line is not None and target.line == movable_line(view.scene):
            return Connect.again(view, target.line, start)
        if target.node is not None and view.scene.roles[target.node] == Role.OUTSIDE:
            return self._connect(target.node)
        if target.node is None and target.note is None:
            return Band(view, start, self._extend)
        marks, nodes = view.scene.marks, view.scene.nodes
        if not (
            target.note in marks.notes
            if target.node is None
            else nodes[target.node].name in marks.nodes
        ):
            self.select(target, toggle=self._extend)
        return Move(view, start, target)

    def _connect(self, node: int) -> Connect:
        name = self._view.scene.nodes[node].name
        return Connect(self._view, node, Joining(name, earlier=self.tool is Tool.PAST))

    def _click(self, target: Target) -> None:
        view = self._view
        if self.tool in _ARC_ADVICE:
            if target.node is None:
                self.choose(None)
            else:
                self.gesture = self._connect(target.node)
            return
        self.select(target, alone=True, toggle=self._extend)
        if target.frame:
            self._text_entry.edit_horizon()
        if target.node is not None and target.state is not None and not self._extend:
            self._clicked_state = True
            node = view.scene.nodes[target.node]
            state = node.states[target.state]
            self._operations.set_finding(node.name, None if state == node.finding else state)

    def _finish(self) -> None:
        gesture = self._end()
        if isinstance(gesture, Place):
            self.choose(None)
        if gesture is not None:
            gesture.finish()

    def _end(self) -> Gesture | None:
        gesture, self.gesture = self.gesture, None
        self._pressed, self._button, self._hovered = None, Qt.MouseButton.NoButton, Target()
        self._edge_timer.stop()
        self._show_cursor()
        self._view.update()
        return gesture

    def _scroll_at_edge(self) -> None:
        camera = self._view.camera
        if self.position is not None:
            at = np.array([self.position.x(), self.position.y()])
            beyond = (at - at.clip(0, (camera.width, camera.height))).clip(-60, 60)
            if beyond.any():
                self._view.look(camera.panned(QPointF(*beyond) / -3))
                self.move(self.position)

    def _show_cursor(self) -> None:
        gesture, target = self.gesture, self._hovered
        if isinstance(gesture, Pan | Move):
            shape = _Cursor.ClosedHandCursor
        elif self._space:
            shape = _Cursor.OpenHandCursor
        elif isinstance(gesture, Connect) and gesture.refusal:
            shape = _Cursor.ForbiddenCursor
        elif self.tool is not None or target.rim:
            shape = _Cursor.CrossCursor
        elif target.state is not None or target.arc is not None or target.frame:
            shape = _Cursor.PointingHandCursor
        else:
            shape = _Cursor.ArrowCursor
        self._view.setCursor(shape)
