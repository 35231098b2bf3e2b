"""The canvas: it shows the document, and hands the user's input to the pointer and the commands."""

from collections.abc import Iterator, Mapping

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QSettings, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from engine.arrays import Floats
from engine.layout.layered import GRID
from engine.model import levels
from engine.model.spread import Spread
from engine.model.submodels import is_key, name_of
from meugui import theme
from meugui.canvas import keyboard, overlay
from meugui.canvas.artist import DETAIL_ZOOM
from meugui.canvas.backdrop import Backdrop
from meugui.canvas.commands import TOGGLES, make_commands, update_commands
from meugui.canvas.context_menu import context_menu
from meugui.canvas.marks import Marks
from meugui.canvas.operations import CanvasOperations
from meugui.canvas.order_check import OrderCheck
from meugui.canvas.pictures import Pictures
from meugui.canvas.pointer import Pointer
from meugui.canvas.scene import Scene
from meugui.canvas.scene_view import SceneView
from meugui.canvas.targets import describe, target_at
from meugui.canvas.text_entry import TextEntry
from meugui.document.document import Document
from meugui.text import tooltip
from meugui.widgets.camera import Camera
from meugui.widgets.controls import ENTER_KEYS

_MOST_ASSUMED = 5
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_PAGES: dict[int, int] = {Qt.Key.Key_PageDown: 1, Qt.Key.Key_PageUp: -1}


class CanvasView(SceneView):
    submodel_selected = Signal(str)  # its name if one is selected alone, and else ""

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(document, parent)
        self.text_entry = TextEntry(self)
        self.operations = CanvasOperations(self, self.text_entry)
        self.pointer = Pointer(self, self.text_entry, self.operations)
        self.keyboard = keyboard.Selector(self)
        self.pictures = Pictures(self)
        self.commands = make_commands(self, self.operations, self.pictures, self.apply_options)
        self._commands_for: tuple[object, ...] = ()
        self.selected.connect(self._update_commands)
        self.entered.connect(self._show_level)
        self._order = OrderCheck(document, self)
        self._order.checked.connect(self._show_assumed)
        # Live mode answers within this time, and then a note about staleness would only flicker.
        self._newly_stale = QTimer(self, singleShot=True, interval=400)
        self._newly_stale.timeout.connect(self.update)
        self.setAccessibleName("Diagram")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(240, 140)
        for name, default in TOGGLES.items():
            with QSignalBlocker(self.commands[name]):
                self.commands[name].setChecked(
                    bool(QSettings().value(f"canvas/{name}", default, bool))
                )
            self.commands[name].toggled.connect(self._remember_options)
        for worker in (self.operations.worker, self.pictures.worker):
            worker.busy_changed.connect(self._show_busy)
        document.changed.connect(self._follow)
        document.replaced.connect(self._start_afresh)
        document.selection_changed.connect(self._follow_selection)
        self._start_afresh()

    def show_beliefs(
        self,
        marginals: Mapping[str, Floats] | None,
        utilities: Mapping[str, float] | None = None,
        stale: bool = False,
        spreads: Mapping[str, Spread] | None = None,
    ) -> None:
        """Nodes show belief bars for as long as there are any marginals or spreads."""
        marks = self.scene.marks
        if stale and not marks.stale:
            self._newly_stale.start()
        marks.marginals, marks.utilities, marks.stale = marginals or {}, utilities or {}, stale
        marks.under_way = spreads is None and bool(marginals)
        if not marks.under_way:  # else they stay, greyed, rather than blink at each live solve
            marks.spreads = spreads or {}
        if utilities is None:  # the beliefs of a solve under way, which the last means do not fit
            marks.means = {}
        self._redraw_beliefs()

    def show_course(self, traces: Mapping[str, Floats], amounts: Mapping[str, float]) -> None:
        """What repeating nodes do over the periods, and the amounts that decisions choose."""
        marks = self.scene.marks
        if traces is not marks.traces or amounts != marks.amounts:
            marks.traces, marks.amounts = traces, amounts
            self._redraw_beliefs()

    def show_means(self, means: Mapping[str, float], sampled: bool = False) -> None:
        """The expected values of calculations, which go with the beliefs on show."""
        marks = self.scene.marks
        if (means, sampled) != (marks.means, marks.means_sampled):
            marks.means, marks.means_sampled = means, sampled
            self._redraw_beliefs()

    def _redraw_beliefs(self) -> None:
        if self.scene.with_beliefs != self._wants_beliefs():
            self.apply_options()
        elif self.camera.zoom >= DETAIL_ZOOM:
            self.backdrop.refresh()
        self.update()

    def apply_options(self, _checked: bool = False) -> None:
        self.scene.set_options(self._wants_beliefs(), self.commands["show_recall"].isChecked())
        self.backdrop.with_grid = self.commands["snap"].isChecked()
        self._redraw()

    def menu_at(self, at: QPointF) -> QMenu:
        return context_menu(self, self.commands, self.operations, at)

    def look(self, camera: Camera) -> None:
        super().look(camera)
        self.text_entry.place()

    def _wants_beliefs(self) -> bool:
        marks = self.scene.marks
        shown = marks.marginals or marks.means or marks.spreads or marks.traces
        return bool(shown) and self.commands["show_beliefs"].isChecked()

    def _update_commands(self) -> None:
        scene, marks = self.scene, self.scene.marks
        # One edit is announced several times. The diagram is kept, so its id stays its own.
        state = id(scene.diagram), scene.diagram, scene.inside, marks.nodes, marks.arcs, marks.notes
        if state != self._commands_for:
            self._commands_for = state
            update_commands(self.commands, scene)
            alone = min(marks.nodes) if len(marks.nodes) == 1 else ""
            self.submodel_selected.emit(name_of(alone) if is_key(alone) else "")
        if (spoken := keyboard.spoken(self.scene)) != self.accessibleDescription():
            self.setAccessibleDescription(spoken)
            self.announce(spoken if self.hasFocus() else "")

    def _show_assumed(self, decisions: frozenset[str]) -> None:
        if decisions != self.scene.marks.assumed:
            self.mark(assumed=decisions)

    def _show_busy(self) -> None:
        self.update()

    def _remember_options(self) -> None:
        for name in TOGGLES:
            QSettings().setValue(f"canvas/{name}", self.commands[name].isChecked())

    def _redraw(self) -> None:
        self.backdrop.restart()
        self.set_content(self.scene.bounds())
        self.breadcrumb.show_path(levels.path_to(self.scene.diagram, self.scene.inside))
        self.update()

    def _show_level(self) -> None:
        self.text_entry.close()
        self.pointer.cancel()
        self.backdrop = Backdrop(self.scene)
        self.mark(nodes=frozenset(self.document.selection), arcs=frozenset(), notes=frozenset())
        self.apply_options()
        self._update_commands()

    def _follow(self) -> None:
        before, after = self.scene.diagram, self.document.diagram
        self.pointer.cancel()
        depth, self.remark = len(levels.path_to(before, self.scene.inside)), ""
        self.scene.follow(after)
        marks = self.scene.marks
        submodels = (key for key in marks.nodes if is_key(key) and self.scene.holds(key))
        marks.nodes = frozenset((*self.document.selection, *submodels))
        marks.arcs = frozenset(
            (p, c) for p, c in marks.arcs if c in after and p in after[c].parents
        )
        same_notes = len(before.text_notes) == len(after.text_notes)
        marks.notes = marks.notes.intersection(self.scene.notes if same_notes else ())
        self.text_entry.follow(before, after)
        self.hold_still()
        self._redraw()
        self._update_commands()
        if depth != len(levels.path_to(after, self.scene.inside)):  # the submodel in view has gone
            self.frame(Camera.opened)

    def _follow_selection(self) -> None:
        if self.scene.diagram is not self.document.diagram:  # another listener heard of it first
            self._follow()
        selection = self.document.selection
        if selection and not any(map(self.scene.holds, selection)):
            self.reveal(selection[0])
        self.mark(nodes=frozenset(selection), arcs=frozenset(), notes=frozenset())
        self._update_commands()

    def _start_afresh(self) -> None:
        self.text_entry.close()
        self.pointer.choose(None)
        self.cameras.clear()
        if self.scene.inside or any(node.position is None for node in self.document.diagram):
            self.scene = Scene(self.document.diagram)  # forget where namesakes were shown
        self.scene.marks = Marks(problems=self.scene.marks.problems)
        self.backdrop = Backdrop(self.scene)
        self.apply_options()
        self._follow_selection()
        self.frame(self.first_view)

    def _corner_notes(self) -> Iterator[tuple[str, str]]:
        scene, colours = self.scene, theme.current()
        if assumed := [name for name in scene.turns if name in scene.marks.assumed]:
            labels = " → ".join(scene.diagram[name].label for name in assumed[:_MOST_ASSUMED])
            more = " → …" * (len(assumed) > _MOST_ASSUMED)
            yield f"Assumed order: {labels}{more}", colours.warning
        if scene.with_beliefs and scene.marks.stale and not self._newly_stale.isActive():
            yield "Stale results: solve again (F5)", colours.muted

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.backdrop.paint(painter, self.camera, theme.current())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if (
                self.content is None
                and self.pointer.gesture is None
                and not self.text_entry.is_open
            ):
                overlay.empty_hint(painter, self.camera)
            for row, (note, colour) in enumerate(self._corner_notes(), bool(self.scene.inside)):
                overlay.corner_note(painter, note, colour, row, self.camera)
            self.pointer.paint(painter)
            self.text_entry.paint(painter)
            if self.operations.worker.busy or self.pictures.worker.busy:
                doing = "Arranging…" if self.operations.worker.busy else "Drawing the picture…"
                overlay.footnote(painter, doing, self.camera)
            elif self.remark and self.pointer.gesture is None:
                overlay.footnote(painter, self.remark, self.camera)
        if not self.backdrop.settled:
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.text_entry.commit()
        self.pointer.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.pointer.hold_shift(bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        self.pointer.move(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.pointer.release(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.pointer.double_click(event)

    def leaveEvent(self, event: QEvent) -> None:
        self.pointer.move(None)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.pointer.end_nudge()
        self.pointer.hold_space(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, shift = event.key(), bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        control = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if key == Qt.Key.Key_Shift:
            self.pointer.hold_shift(True)
        elif key in _ARROWS and not control:
            self.pointer.nudge(np.array(_ARROWS[key]) * (1.0 if shift else float(GRID)))
        elif key in (*_ARROWS, *_PAGES, Qt.Key.Key_A) and self.pointer.gesture is not None:
            return
        elif key in _ARROWS:
            self.keyboard.select_towards(np.array(_ARROWS[key]), extend=shift)
        elif key in _PAGES:
            self.keyboard.select_next(_PAGES[key], extend=shift)
        elif key == Qt.Key.Key_A and not control:
            self.keyboard.select_arc(-1 if shift else 1)
        elif key == Qt.Key.Key_Escape:
            self.pointer.escape()
        elif key == Qt.Key.Key_Backspace:
            self.commands["delete"].trigger()
        elif key == Qt.Key.Key_Space:
            self.pointer.hold_space(True)
        elif key in ENTER_KEYS and len(chosen := self.scene.numbers(self.selection)) == 1:
            self.operations.open(chosen[0])
        elif key in ENTER_KEYS and self.scene.marks.notes:
            self.commands["rename"].trigger()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ARROWS and not event.isAutoRepeat():
            self.pointer.end_nudge()
        elif event.key() == Qt.Key.Key_Space and not event.isAutoRepeat():
            self.pointer.hold_space(False)
        elif event.key() == Qt.Key.Key_Shift:
            self.pointer.hold_shift(False)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        at = QPointF(event.pos())
        self.pointer.choose(None)
        if event.reason() == QContextMenuEvent.Reason.Mouse:
            self.pointer.select(target_at(self.scene, self.camera.to_scene(at), self.camera.zoom))
        self.menu_at(at).popup(event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self._redraw()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            point = self.camera.to_scene(QPointF(event.pos()))
            text = describe(self.scene, target_at(self.scene, point, self.camera.zoom))
            QToolTip.showText(
                event.globalPos(), "" if self.pointer.gesture else tooltip(text), self
            )
            return True
        # Escape ends a gesture before it does whatever the window has bound to it.
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.key() == Qt.Key.Key_Escape
            and (self.pointer.gesture or self.pointer.tool)
        ):
            event.accept()
            return True
        return super().event(event)
