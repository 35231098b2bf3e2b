"""The table on screen: scrolling, selecting and dragging. It changes nothing itself."""

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QToolTip, QWidget

from engine.model.cell_edits import Block
from meugui.tables import numbers, reasons, selection
from meugui.tables.accessible import AccessibleTable
from meugui.tables.geometry import Cell, Geometry, LoneCounts
from meugui.tables.node_table import NodeTable
from meugui.tables.painting import TablePainter
from meugui.tables.selection import Selection
from meugui.text import tooltip

_RADIO_REACH = 16  # how near its middle a click picks a state, in pixels


class TableView(AccessibleTable):
    selection_changed = Signal()
    opened = Signal()  # the cursor's cell was double-clicked, or clicked where that is enough
    state_dropped = Signal(int, int)  # from, to
    parent_dropped = Signal(int, int)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Table")
        self.viewport().setBackgroundRole(QPalette.ColorRole.Base)
        self.viewport().setMouseTracking(True)
        self.selection = Selection(Cell(0, 0), Cell(0, 0))
        self.transposed = self.numbered = False
        self.places: Geometry | None = None
        self._pressed: Cell | None = None
        self._drop: int | None = None  # where the pressed state or parent would land
        self._pointer = QPoint()
        self.lone_counts: LoneCounts | None = None  # None unless the cells show counts
        self._edge_scroll = QTimer(self, interval=40)
        self._edge_scroll.timeout.connect(self._drag)
        self.cell_wanted.connect(self.select)

    def show_sheet(self, table: NodeTable | None, afresh: bool = False) -> None:
        """Show a table; unless ``afresh``, it is a new version of the one on show."""
        old = self.places
        if table is None:
            self.places = self._pressed = None
            self.words.show(None)
            return
        self.setAccessibleName(f"Table of {table.node.label}")
        places = self._lay_out(table)
        self.words.show(places)
        cursor, end = self.selection.cursor, self.selection.end
        if afresh or old is None:
            cursor = end = selection.first_cell(places)
            self.horizontalScrollBar().setValue(0)
            self.verticalScrollBar().setValue(0)
        elif cursor.situation == old.name_index:
            cursor = cursor._replace(situation=places.name_index)
        self._select(selection.extended(places, selection.clamped(places, cursor), end))
        if afresh or old is None:
            self.reveal(cursor)

    def select(self, cursor: Cell, end: Cell | None = None) -> None:
        """Select from one corner to another, and bring the last one given into view."""
        if places := self.places:
            cursor = selection.clamped(places, cursor)
            self._select(selection.extended(places, cursor, end or cursor))
            self.reveal(self.selection.end)

    def select_block(self, block: Block) -> None:
        self._select(Selection.of(block))

    def reveal(self, cell: Cell) -> None:
        if places := self.places:
            x, y = reversed(cell) if places.transposed else cell
            self.horizontalScrollBar().setValue(places.across.offset_showing(x))
            self.verticalScrollBar().setValue(places.down.offset_showing(y))

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.places is None:
            return
        with QPainter(self.viewport()) as painter:
            focus = QApplication.focusWidget()
            focused = focus is not None and self.isAncestorOf(focus)
            artist = TablePainter(painter, self.places, self.selection, focused)
            artist.paint()
            if self._pressed and self._drop is not None:
                artist.drop_mark(self._pressed.state, self._drop)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.places:
            self._lay_out(self.places.table)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self.places:
            self._follow_scroll_bars(self.places)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A table that only scrolls sideways does so with the plain wheel."""
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.angleDelta().y() and (shifted or not self.verticalScrollBar().maximum()):
            bar = self.horizontalScrollBar()
            turned = event.angleDelta().x() + event.angleDelta().y()
            bar.setValue(bar.value() - turned * 2 * bar.singleStep() // 120)
        else:
            super().wheelEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self.places:
            cell = self.places.cell_at(event.pos())
            text = _hint(self.places, cell) if cell else ""
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        places, point = self.places, event.position().toPoint()
        if places is None or (cell := places.cell_at(point)) is None:
            return
        chosen = self.selection
        if event.button() != Qt.MouseButton.LeftButton:
            if cell.situation not in chosen.situations or cell.state not in chosen.states:
                self._press(places, cell, extend=False)
            return
        self._pressed, self._pointer = cell, point
        self._press(places, cell, bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pointer = event.position().toPoint()
        if self._pressed:
            self._drag()
            self._edge_scroll.start()
        elif self.places:
            self.viewport().setCursor(
                Qt.CursorShape.PointingHandCursor
                if self._is_button(self.places, self._pointer)
                else Qt.CursorShape.ArrowCursor
            )

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, drop, places = self._pressed, self._drop, self.places
        self._pressed = self._drop = None
        self._edge_scroll.stop()
        self.viewport().update()
        if pressed is None or places is None:
            return
        if drop is not None and pressed.state < 0:
            self.parent_dropped.emit(places.bands[pressed.state][0], places.bands[drop][0])
        elif drop is not None:
            self.state_dropped.emit(pressed.state, drop)
        elif self.selection == Selection(pressed, pressed) and self._is_button(
            places, event.position().toPoint()
        ):
            self.opened.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.places and self.places.cell_at(event.position().toPoint()) == self.selection.cursor:
            self.opened.emit()
        else:
            self.mousePressEvent(event)

    def _select(self, chosen: Selection) -> None:
        self.selection = chosen
        self.mirror(chosen)
        self.viewport().update()
        self.selection_changed.emit()

    def _lay_out(self, table: NodeTable) -> Geometry:
        # Headers are fitted as if the bar always showed, or its coming could make it needless.
        room = self.size()
        bars = self.horizontalScrollBar(), self.verticalScrollBar()
        room.setHeight(room.height() - bars[0].sizeHint().height())
        places = Geometry(
            table, self.fontMetrics(), room, self.transposed, self.numbered, self.lone_counts
        )
        places.across.extent, places.down.extent = self.viewport().width(), self.viewport().height()
        if self.places and _outline(self.places) != _outline(places):
            self._pressed = self._drop = None
        self.places = self.words.places = places
        for bar, track in zip(bars, (places.across, places.down), strict=True):
            bar.setPageStep(track.window)
            bar.setSingleStep(track.size)
            bar.setRange(0, track.overflow)
        self._follow_scroll_bars(self.places)
        return self.places

    def _follow_scroll_bars(self, places: Geometry) -> None:
        places.across.offset = self.horizontalScrollBar().value()
        places.down.offset = self.verticalScrollBar().value()
        self.viewport().update()

    def _press(self, places: Geometry, cell: Cell, extend: bool) -> None:
        table, cursor = places.table, self.selection.cursor
        if cell.situation < 0 and (cell.state < 0 or table.is_utility):
            if table.situations:
                self.select_block(table.whole)
        elif cell.situation >= 0 and not 0 <= cell.state < table.width:
            anchor = cell._replace(situation=max(0, cursor.situation))
            self._select_columns(places, anchor if extend else cell, cell)
        elif extend:
            self.select(cursor, cell)
        else:
            self.select(cell)

    def _select_columns(self, places: Geometry, *headers: Cell) -> None:
        runs = [places.run(header) for header in headers]
        situations = range(min(run.start for run in runs), max(run.stop for run in runs))
        self.select_block(Block(situations, range(places.table.width)))

    def _drag(self) -> None:
        places, pressed = self.places, self._pressed
        if places is None or pressed is None:
            self._edge_scroll.stop()
            return
        along, across = places.positions(self._pointer)
        over = Cell(places.situations.nearest(along), places.states.nearest(across))
        in_body = 0 <= pressed.state < places.table.width
        if pressed.situation >= 0 and in_body:
            self.select(self.selection.cursor, over)
        elif pressed.situation >= 0:
            self._select_columns(places, pressed, pressed._replace(situation=over.situation))
            self.reveal(Cell(over.situation, -1))
        elif in_body:
            self._drop = None if over.state == pressed.state else over.state
            self.reveal(Cell(-1, over.state))
        elif pressed.state < 0 and len(places.bands[pressed.state]) == 1 and not places.table.noisy:
            band = places.states.index_at(min(across, places.states.start - 1))
            self._drop = None if band == pressed.state else band
        self.viewport().update()

    @staticmethod
    def _is_button(places: Geometry, point: QPoint) -> bool:
        """Whether one click here acts: on the slot for a new state, or on a state to pick."""
        cell, table = places.cell_at(point), places.table
        if cell is None or cell == (places.name_index, table.width):
            return cell is not None
        if cell.situation < 0 or not 0 <= cell.state < table.width or not table.is_picked:
            return False
        return abs(places.rect(cell).center().x() - point.x()) <= _RADIO_REACH


def _outline(places: Geometry) -> object:
    """What must stay the same for a drag to go on."""
    return places.bands, places.table.values.shape, places.name_index


def _hint(places: Geometry, cell: Cell) -> str:
    table, (situation, state) = places.table, cell
    if state < 0:
        levels = [table.levels[level] for level in places.bands[state]]
        if situation < 0:
            names = "\n".join(level.label for level in levels)
            movable = len(levels) == 1 and not table.noisy
            return f"{names}\nDrag to reorder the parents." if movable else names
        if table.noisy:
            return table.parents[0].states[situation]
        return "\n".join(
            level.phrase(situation) + ": n/a in formulas and results" * level.is_absent(situation)
            for level in levels
        )
    if state == table.width or (situation < 0 and table.is_utility):
        return ""
    if situation == places.name_index:
        name = table.node.states[state]
        lines = name, reasons.availability(table.diagram, table.node, name)
        return "\n".join([*filter(None, lines), "Double-click to rename, or drag to reorder."])
    if situation < 0:
        return "The number that this state stands for in formulas."
    if not table.possible[situation]:
        return reasons.why_impossible(table, situation)
    formula = table.formula(situation, state)
    value = table.failure(situation, state) or numbers.editable(table.in_period[cell], table.mark)
    return "\n".join(filter(None, [table.describe(*cell), formula and f"= {formula}", value]))
