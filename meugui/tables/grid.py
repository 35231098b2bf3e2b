"""The table's keyboard: moving, and typing into the cell under the cursor."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction, QInputMethodEvent, QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget

from engine.model.scope import nameable
from meugui.tables import numbers, selection, spoken
from meugui.tables.completion import clock_words
from meugui.tables.entry import Entry
from meugui.tables.geometry import Cell, Geometry
from meugui.tables.view import TableView
from meugui.widgets.controls import ENTER_KEYS

Key, Modifier = Qt.Key, Qt.KeyboardModifier
_ARROWS: dict[int, tuple[int, int]] = {
    Key.Key_Left: (-1, 0),
    Key.Key_Right: (1, 0),
    Key.Key_Up: (0, -1),
    Key.Key_Down: (0, 1),
}
_JUMPS = (Key.Key_Home, Key.Key_End, Key.Key_PageUp, Key.Key_PageDown)
_TABS = (Key.Key_Tab, Key.Key_Backtab)
_CONTROL = Modifier.ControlModifier | Modifier.MetaModifier  # on a Mac, Qt calls that key Meta
_FAR = 2**31


class Grid(TableView):
    """``enter(text, whole_selection)`` is asked to make the edit, and says whether it did."""

    def __init__(self, enter: Callable[[str, bool], bool], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)
        self._enter = enter
        self._shortcuts: list[QAction] = []
        self._editing = False
        self._original: str | None = None  # the editor's first text, if it was the cell's own
        self.editor = _CellEntry(self._editor_key, self.viewport())
        self.editor.hide()
        self.editor.left.connect(self.finish_editing)
        self.editor.escaped.connect(self.cancel_editing)
        self.editor.textChanged.connect(self._place_editor)
        self.opened.connect(self.open_cell)

    def claim_shortcuts(self, actions: Iterable[QAction]) -> None:
        """While the table has the focus, these come before the window's own shortcuts."""
        self._shortcuts = list(actions)

    def open_cell(self, text: str | None = None) -> None:
        """Open the cursor's cell with its own text, or with what was just typed."""
        if (places := self.places) is None or self._editing:
            return
        table, cell = places.table, self.selection.cursor
        if cell.situation >= 0 and table.is_picked:
            if text in (None, "1", "x", " "):
                self._enter("1", True)
            return
        self.reveal(cell)
        self._original = _text_of(places, cell) if text is None else None
        self._editing = True
        self.editor.offer(
            None if cell.situation == places.name_index else table.diagram.assumptions,
            nameable(table.diagram, table.node) if cell.situation >= 0 else (),
            clock_words(table.diagram, table.node) if cell.situation >= 0 else (),
        )
        self.editor.setAccessibleName(spoken.cell_words(places, cell))
        self.editor.setText(self._original or "")
        self._place_editor()
        self.editor.show()
        self.editor.setFocus()
        self.editor.selectAll()
        if text:
            self.editor.insert(text)

    def finish_editing(self) -> None:
        """Keep what was typed if it is valid; the reason stays on show if it is not."""
        if self._editing and not self._commit():
            self._close_editor()

    def cancel_editing(self) -> None:
        if self._editing:
            self._close_editor()
            self.selection_changed.emit()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self.places and self.hasFocus():
            if event.type() == QEvent.Type.ShortcutOverride and self._wants(event):
                event.accept()
                return True
            # Tab walks through the cells, and leaves from the last, or with Ctrl from any.
            if event.type() == QEvent.Type.KeyPress and event.key() in _TABS:
                if event.modifiers() & _CONTROL or not self._step(event):
                    self.focusNextPrevChild(not _goes_back(event))
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (places := self.places) is None or self._editing:
            return
        key, cursor = event.key(), self.selection.cursor
        if action := self._shortcut(event):
            action.trigger()
        elif key in ENTER_KEYS:
            suggests = cursor.situation >= 0 and not places.counting
            if suggests and (rest := places.table.suggestion(*cursor)) is not None:
                # A fixed number would leave the column short of 1 once a parameter moved.
                follows = places.table.has_formulas(cursor.situation)
                self._enter("#" if follows else numbers.editable(rest, places.table.mark), False)
            self._step(event)
        elif key in _ARROWS or key in _JUMPS:
            self._move(places, event)
        elif key == Key.Key_F2 or (key == Key.Key_Space and _is_typing(event)):
            self.open_cell()
        elif key == Key.Key_Escape:
            self.select(cursor)
        elif _is_typing(event):
            self.open_cell(event.text())
        else:
            event.ignore()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if event.commitString() or event.preeditString():
            self.open_cell("")
            if self._editing:
                QApplication.sendEvent(self.editor, event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_editor()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_editor()

    def _wants(self, event: QKeyEvent) -> bool:
        own = (*_ARROWS, *_JUMPS, *ENTER_KEYS, Key.Key_F2)
        return event.key() in own or _is_typing(event) or self._shortcut(event) is not None

    def _shortcut(self, event: QKeyEvent) -> QAction | None:
        modifiers = event.modifiers().value & ~Modifier.KeypadModifier.value
        pressed = QKeySequence(event.key() | modifiers)
        return next((action for action in self._shortcuts if pressed in action.shortcuts()), None)

    def _move(self, places: Geometry, event: QKeyEvent) -> None:
        key, modifiers, chosen = event.key(), event.modifiers(), self.selection
        extend, far = modifiers & Modifier.ShiftModifier, modifiers & Modifier.ControlModifier
        start = chosen.end if extend else chosen.cursor
        sign = -1 if key in (Key.Key_Home, Key.Key_PageUp) else 1
        if key in _ARROWS:
            right, down = (step * (_FAR if far else 1) for step in _ARROWS[key])
        elif key in (Key.Key_Home, Key.Key_End):
            right, down = sign * _FAR, sign * _FAR * bool(far)
        elif places.down.overflow or not places.across.overflow:
            right, down = 0, sign * max(1, places.down.window // places.down.size)
        else:
            right, down = sign * max(1, places.across.window // places.across.size), 0
        cell = selection.shifted(places, start, right, down)
        if start.situation >= 0 > cell.situation and (far or key in _JUMPS):
            cell = Cell(
                0, min(cell.state, places.table.width - 1)
            )  # a jump stops at the first cell
        self.select(*((chosen.cursor, cell) if extend else (cell,)))

    def _step(self, event: QKeyEvent, start: Cell | None = None) -> bool:
        """Move on after Enter or Tab, and say whether there was anywhere to go."""
        if self.places is None:
            return False
        start = start or self.selection.cursor
        after = selection.after_tab if event.key() in _TABS else selection.after_enter
        self.select(after(self.places, start, -1 if _goes_back(event) else 1))
        return self.selection.cursor != start

    def _editor_key(self, event: QKeyEvent) -> bool:
        key, start = event.key(), self.selection.cursor
        if key in ENTER_KEYS and event.modifiers() & Modifier.ControlModifier:
            self._commit(whole_selection=True)
        elif key in (*ENTER_KEYS, *_TABS):
            if self._commit():
                self._step(event, start if start.situation < 0 else None)  # an arc moves cells
        elif key in (Key.Key_Up, Key.Key_Down) or (key in _ARROWS and self._is_bare_number()):
            if self._commit() and self.places:
                self.select(selection.shifted(self.places, start, *_ARROWS[key]))
        else:
            return False
        return True

    def _is_bare_number(self) -> bool:
        """As in a spreadsheet, an arrow ends a number typed over a cell, but not other editing."""
        return self._original is None and bool(numbers.readings(self.editor.text()))

    def _commit(self, whole_selection: bool = False) -> bool:
        text = self.editor.text().strip()
        self._editing = False  # so that the edit's own echo does not cancel it
        unchanged = text == self._original and not whole_selection
        if unchanged or self._enter(text, whole_selection):
            self._close_editor()
            return True
        self._editing = True
        self.editor.selectAll()
        return False

    def _close_editor(self) -> None:
        self._editing = False
        if self.editor.hasFocus():
            self.setFocus()
        self.editor.hide()

    def _place_editor(self) -> None:
        if self._editing and self.places:
            rect = self.places.rect(self.selection.cursor).adjusted(-1, -1, 0, 0)
            wanted = self.editor.fontMetrics().horizontalAdvance(self.editor.text()) + 24
            rect.setWidth(min(max(rect.width(), wanted), self.viewport().width()))
            rect.moveRight(min(rect.right(), self.viewport().width() - 1))
            self.editor.setGeometry(rect)


class _CellEntry(Entry):
    def __init__(self, take_key: Callable[[QKeyEvent], bool], parent: QWidget) -> None:
        super().__init__(parent)
        self.setStyleSheet("QLineEdit { border-width: 2px; border-radius: 2px; padding: 0 5px; }")
        self._grid_takes = take_key

    def take_key(self, event: QKeyEvent) -> bool:
        return self._grid_takes(event) or super().take_key(event)


def _goes_back(event: QKeyEvent) -> bool:
    return event.key() == Key.Key_Backtab or bool(event.modifiers() & Modifier.ShiftModifier)


def _is_typing(event: QKeyEvent) -> bool:
    # AltGr arrives as Control with Alt on Windows.
    held = event.modifiers() & (Modifier.ControlModifier | Modifier.AltModifier)
    command = held in (Modifier.ControlModifier, Modifier.AltModifier)
    return bool(event.text()) and event.text().isprintable() and not command


def _text_of(places: Geometry, cell: Cell) -> str:
    node = places.table.node
    if cell.situation >= 0 and places.counting:
        counts = places.counts(cell.situation)
        return numbers.editable(counts[cell.state] if counts else None, places.table.mark)
    if cell.situation >= 0:
        return places.table.editable(*cell)
    if cell.situation == places.name_index:
        return node.states[cell.state] if cell.state < len(node.states) else ""
    return numbers.editable(places.table.state_value(cell.state), places.table.mark)
