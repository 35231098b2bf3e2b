"""A decision tree that folds, pans and zooms, by mouse or by keyboard."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QColor,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QApplication, QToolTip

from engine.analysis.branch import Path
from engine.arrays import Floats
from engine.narration.plotting.picture import Words
from engine.narration.tree.layout import RADIUS, STUB, Layout, Place, Planner
from engine.narration.tree.shapes import Drafter
from engine.narration.tree.telling import description
from engine.narration.tree.twigs import Twig, Twigs
from meugui import theme
from meugui.analysis.tree_pictures import tree_font, tree_measure
from meugui.plots import painting
from meugui.text import tooltip
from meugui.widgets.camera import Camera
from meugui.widgets.controls import ENTER_KEYS
from meugui.widgets.looks import tint
from meugui.widgets.viewport import Viewport

_LONGEST_FAN = 60
_LEAST_FIRST_ZOOM, _GREATEST_FIRST_ZOOM = 0.8, 1.2
_EDGE = 8
_MOST_DRAWN, _NEAR = 70, 0.65  # more branches in view are bare lines, below this zoom
_LEGIBLE = 0.55  # the least zoom at which words are drawn
_ZOOMS = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}
_ARROWS = Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down
_OPEN_MORE, _FIT = Qt.Key.Key_Asterisk, Qt.Key.Key_0
_KEYS = {*_ZOOMS, *_ARROWS, *ENTER_KEYS, _OPEN_MORE, _FIT, Qt.Key.Key_Space, Qt.Key.Key_Home}


class TreeView(Viewport):
    wanted = Signal(object, bool)  # a Twig whose branches are needed, and whether those below too
    copy_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Decision tree")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(120)
        self.plan: Layout | None = None
        self.opened: set[Path] = set()
        self.current: Path = ()
        self._trunk: Twig | None = None
        self._twigs: Twigs = {}
        self._places: dict[Path, Place] = {}
        self._boxes = self._reaches = np.zeros((0, 4))  # without and with the slanting lines
        self._measure = tree_measure()
        self._planner = Planner(self._measure, _LONGEST_FAN)
        self._pressed: QPointF | None = None
        self._dragging = False
        self._is_untouched = True  # so what is grown is folded to fit

    @property
    def place(self) -> Place:
        """The current one."""
        return self._places[self.current]

    def plant(self, trunk: Twig, twigs: Twigs) -> None:
        """Show a new tree, folded to fit."""
        self._planner = Planner(self._measure, _LONGEST_FAN)
        self._trunk, self._twigs, self.current = trunk, twigs, ()
        self.fold_to_fit()

    def fold_to_fit(self) -> None:
        assert self._trunk is not None
        room = (max(self.width(), 600), max(self.height(), 400)) / np.array(_LEAST_FIRST_ZOOM)
        self.opened = self._planner.fitting(self._trunk, self._twigs, *(room - 2 * _EDGE).tolist())
        self._lay_out()
        self.frame(self._first_view)
        self._is_untouched = True

    def extend(self, twigs: Twigs) -> None:
        """Show more of the same tree."""
        self.opened |= twigs.keys() - self._twigs.keys()
        self._twigs = twigs
        if self._is_untouched and self._framing is not None:
            self.fold_to_fit()
        else:
            self._rearrange()

    def toggle(self) -> None:
        if self.place.children:
            self.opened.discard(self.current)
            self._rearrange()
        else:
            self.open()

    def open(self, deeply: bool = False) -> None:
        if (twig := self.place.twig).branch.next_node is None:
            return
        self._is_untouched = False
        if deeply:
            self.opened |= {path for path in self._twigs if path[: len(twig.path)] == twig.path}
        if twig.path in self._twigs:
            self.opened.add(twig.path)
            self._rearrange()
        if deeply or twig.path not in self._twigs:
            self.wanted.emit(twig, deeply)

    def fold_rejected(self) -> None:
        self.opened -= {p for p, place in self._places.items() if place.twig.branch.rejected}
        self._is_untouched = False
        self._lay_out()
        self.frame(self._first_view)

    def select(self, place: Place) -> None:
        self.current = place.twig.path
        self.look(self.camera.including(np.reshape(place.box, (2, 2))))
        self._announce()

    def place_at(self, pixel: QPointF) -> Place | None:
        point = self.camera.to_scene(pixel)
        hits = ((self._boxes[:, :2] <= point) & (point <= self._boxes[:, 2:])).all(1)
        return self.plan.places[int(hits.argmax())] if self.plan and hits.any() else None

    def _lay_out(self) -> None:
        assert self._trunk is not None
        plan = self.plan = self._planner.layout(self._trunk, self._twigs, self.opened)
        self._places = {place.twig.path: place for place in plan.places}
        self._boxes = np.array([place.box for place in plan.places])
        starts = np.array([((p.parent or p).x, (p.parent or p).y) for p in plan.places])
        corners = np.minimum(self._boxes[:, :2], starts), np.maximum(self._boxes[:, 2:], starts)
        self._reaches = np.hstack(corners)
        while self.current not in self._places:
            self.current = self.current[:-1]
        self.set_content(np.array([[0, 0], [plan.width, plan.height]]))

    def _rearrange(self) -> None:
        """The current node stays where it is on the screen, unless its branches need the room."""
        before = self.camera.to_view((self.place.x, self.place.y))
        self._is_untouched = False
        self._lay_out()
        place = self.place
        camera = self.camera.panned(before - self.camera.to_view((place.x, place.y)))
        boxes = np.array([each.box for each in (place, *place.children)])
        family = np.array([boxes[:, :2].min(0), boxes[:, 2:].max(0)])
        shifted = camera.including(family)
        self.look(shifted if shifted.zoom == camera.zoom else camera)
        self._announce()

    def _first_view(self, camera: Camera, whole: Floats) -> Camera:
        """All of it, unless that could not be read; then its root."""
        size = np.array([camera.width, camera.height])
        fitting = (size / (whole[1] + 2 * _EDGE)).min()
        zoom = float(fitting.clip(_LEAST_FIRST_ZOOM, _GREATEST_FIRST_ZOOM))
        spare = size / zoom - whole[1]
        top = np.clip(self._places[()].y - camera.height / zoom / 2, 0, max(0, -spare[1]))
        left, top = (np.array([0, top]) - np.maximum(spare, 0) / 2).tolist()
        return replace(camera, zoom=zoom, left=left, top=top)

    def _announce(self) -> None:
        place = self.place
        state = "Folded" if place.is_folded else "Open" if place.children else "An end"
        text = f"{description(place.twig.branch)}\n{state}"
        self.setAccessibleDescription(text)
        if QAccessible.isActive() and self.hasFocus():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.surface))
            if self.plan is None:
                return
            painter.setTransform(self.camera.transform)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            if self.hasFocus():
                left, top, right, bottom = self.place.box
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(tint(colours.accent, 0.6))
                painter.setBrush(tint(colours.accent, 0.08))
                painter.drawRoundedRect(QRectF(left - 3, top, right - left + 6, bottom - top), 4, 4)
            self._paint_places(painter, colours)
            painter.resetTransform()
            painter.fillRect(0, 0, self.width(), 1, QColor(colours.border))

    def _paint_places(self, painter: QPainter, colours: theme.Theme) -> None:
        """From far away, words cannot be read, and so many shapes would take too long."""
        assert self.plan is not None
        (low, high), places = self.camera.corners, self.plan.places
        is_seen = ((self._reaches[:, :2] <= high) & (low <= self._reaches[:, 2:])).all(1)
        seen = [places[index] for index in np.flatnonzero(is_seen).tolist()]
        if len(seen) > _MOST_DRAWN and self.camera.zoom < _NEAR:
            ends = (end for place in seen for end in (place.parent or place, place))
            painter.setPen(QPen(QColor(colours.muted), 0))
            painter.drawLines([QPointF(end.x, end.y) for end in ends])
            return
        drafter, is_legible = Drafter(colours, self._measure), self.camera.zoom >= _LEGIBLE
        painter.setFont(tree_font())
        for shape in (shape for place in seen for shape in drafter.shapes(place)):
            if is_legible or not isinstance(shape, Words):
                painting.paint(painter, shape)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = self.place_at(QPointF(event.pos()))
            text = tooltip(description(place.twig.branch)) if place else ""
            QToolTip.showText(event.globalPos(), text, self)
            return True
        overrides = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if isinstance(event, QKeyEvent) and overrides and _is_ours(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if self.plan is None or not _is_ours(event):
            super().keyPressEvent(event)
        elif event.matches(QKeySequence.StandardKey.Copy):
            self.copy_asked.emit()
        elif key in _ZOOMS:
            self.zoom_by(_ZOOMS[key])
        elif key == _FIT:
            self.fit()
        elif key == _OPEN_MORE:
            self.open(deeply=True)
        elif key == Qt.Key.Key_Right and self.place.is_folded:
            self.open()
        elif key in _ARROWS:
            self.select(self._neighbour(key))
        elif key == Qt.Key.Key_Home:
            self.select(self._places[()])
        else:
            self.toggle()

    def _neighbour(self, key: Qt.Key) -> Place:
        """Right follows the strategy, and Up and Down stay in the column."""
        place = self.place
        if key == Qt.Key.Key_Left:
            return place.parent or place
        if key == Qt.Key.Key_Right:
            return min(place.children, key=lambda each: not each.twig.chosen, default=place)
        column = [each for path, each in self._places.items() if len(path) == len(self.current)]
        row = column.index(place) + (1 if key == Qt.Key.Key_Down else -1)
        return column[row] if 0 <= row < len(column) else place

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._dragging = event.position(), False
        if event.button() == Qt.MouseButton.RightButton and (place := self.place_at(self._pressed)):
            self.select(place)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None or event.buttons() == Qt.MouseButton.NoButton:
            folds = self._node_at(event.position()) is not None
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if folds else Qt.CursorShape.ArrowCursor
            )
            return
        moved = event.position() - self._pressed
        if self._dragging or moved.manhattanLength() >= QApplication.startDragDistance():
            self._pressed, self._dragging = event.position(), True
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self.look(self.camera.panned(moved))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed is not None and not self._dragging
        self._pressed = None
        self.unsetCursor()
        place = self.place_at(event.position())
        if clicked and place and event.button() == Qt.MouseButton.LeftButton:
            folds = self._node_at(event.position()) is not None
            self.select(place)
            if folds:
                self.toggle()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """On a node, the first click has already folded it."""
        self._pressed = None
        if self.place_at(event.position()) and not self._node_at(event.position()):
            self.toggle()

    def _node_at(self, pixel: QPointF) -> Place | None:
        """That can be folded or opened."""
        place, x = self.place_at(pixel), self.camera.to_scene(pixel)[0]
        is_near = place and -RADIUS - 3 <= x - place.x <= RADIUS + STUB
        return place if place and is_near and place.twig.branch.next_node else None


def _is_ours(event: QKeyEvent) -> bool:
    plain = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier
    if Qt.Key(event.key()) in (*_ZOOMS, _FIT):
        plain |= Qt.KeyboardModifier.ControlModifier
    is_plain = event.modifiers() in plain and Qt.Key(event.key()) in _KEYS
    return is_plain or event.matches(QKeySequence.StandardKey.Copy)
