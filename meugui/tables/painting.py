"""Drawing the part of a table that shows, so that the cost does not grow with the table."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QPainter, QPen

from engine import Kind
from engine.expressions.tokens import REMAINDER
from engine.model.calculated import formula_of
from engine.model.scope import number_in
from engine.model.validation import SUM_TOLERANCE
from meugui import theme
from meugui.tables import numbers, reasons
from meugui.tables.geometry import ADD_STATE, MATRIX_CORNER, PADDING, Cell, Geometry, Track
from meugui.tables.node_table import DOES_NOT_HAPPEN
from meugui.tables.selection import Selection
from meugui.widgets.eliding import elided, on_two_lines
from meugui.widgets.looks import tint

_LEFT, _CENTRE, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter
    for side in (
        Qt.AlignmentFlag.AlignLeft,
        Qt.AlignmentFlag.AlignHCenter,
        Qt.AlignmentFlag.AlignRight,
    )
)
_FIGURES = "0123456789.,"


class TablePainter:
    def __init__(
        self, painter: QPainter, geometry: Geometry, selection: Selection, focused: bool
    ) -> None:
        self._painter, self._geometry, self._selection = painter, geometry, selection
        self._table, self._focused = geometry.table, focused
        self._situations, self._states = geometry.situations, geometry.states
        self._metrics = painter.fontMetrics()
        self._advances = {each: self._metrics.horizontalAdvance(each) + 0.5 for each in _FIGURES}
        self._line_height = self._metrics.height()
        self._theme = colours = theme.current()
        self._text, self._muted = QColor(colours.text), QColor(colours.muted)
        self._accent, self._bad = QColor(colours.accent), QColor(colours.bad)
        self._faint = QColor(theme.mix(colours.muted, colours.surface, 0.35))
        self._rule = QColor(colours.border)
        self._strong_rule = QColor(theme.mix(colours.border, colours.muted, 0.45))
        self._head = QColor(colours.window)
        self._lit_head = QColor(theme.mix(colours.window, colours.accent, 0.13 * focused))
        self._grey = QColor(theme.mix(colours.surface, colours.muted, 0.12))
        self._hatch = QBrush(tint(colours.muted, 0.2), Qt.BrushStyle.BDiagPattern)
        self._bar = tint(colours.outline[self._table.node.kind], 0.2)
        self._loss_bar = tint(colours.bad, 0.15)

    def paint(self) -> None:
        situations, states = self._situations, self._states
        body = (situations.start, situations.window), (states.start, states.window)
        heads = (0, situations.start), (0, states.start)
        for draw, area in (
            (self._cells, body),
            (self._parents, (body[0], heads[1])),
            (self._sums, (body[0], states.span(states.count))),
            (self._names, (heads[0], body[1])),
            (self._corners, (heads[0], (0, states.start + states.window + states.tail))),
        ):
            self._painter.setClipRect(self._geometry.box(*area))
            draw()
        self._painter.setClipping(False)
        self._painter.fillRect(0, 0, self._geometry.across.extent, 1, self._rule)
        if not self._table.situations:
            self._availability()
        self._cursor()

    def drop_mark(self, source: int, target: int) -> None:
        """A line where a dragged state or parent would land."""
        start, size = self._states.span(target)
        along = 0, self._situations.start + self._situations.window
        across = max(0, start + size * (target > source) - 1), 2
        self._painter.fillRect(self._geometry.box(along, across), self._accent)

    def _cells(self) -> None:
        table, painter, box = self._table, self._painter, self._geometry.box
        situations, states = self._situations.visible, self._states.visible
        spans = [self._states.span(state) for state in states]
        everything = self._states.span(0, self._states.count)
        rows = table.in_period[situations.start : situations.stop, states.start : states.stop]
        draw = self._choice if table.is_picked else self._number
        for situation, row in zip(situations, rows.tolist(), strict=True):
            along = self._situations.span(situation)
            if table.bad[situation]:
                painter.fillRect(box(along, everything), tint(self._theme.bad, 0.09))
            elif not table.possible[situation]:
                painter.fillRect(box(along, everything), self._grey)
                painter.fillRect(box(along, everything), self._hatch)
            for state, span, value in zip(states, spans, row, strict=True):
                if table.possible[situation]:
                    draw(box(along, span), situation, state, value)
                else:
                    self._unused(box(along, span), situation, state, value)
        self._rules()
        chosen = self._selection
        if not chosen.on_states and chosen.cursor != chosen.end:
            along = self._situations.span(chosen.situations.start, chosen.situations.stop)
            across = self._states.span(chosen.states.start, chosen.states.stop)
            painter.fillRect(box(along, across), tint(self._theme.accent, 0.14))

    def _number(self, rect: QRect, situation: int, state: int, value: float) -> None:
        table = self._table
        own, counting = table.own_formula(situation, state), self._geometry.counting
        if counting and (counts := self._geometry.counts(situation)):
            self._share(rect, counts[state] / sum(counts), self._bar)
            colour = self._text if counts[state] else self._muted
            self._label(rect, numbers.shown(counts[state], table.mark, 9), colour, _RIGHT)
            return
        if math.isnan(value):
            if table.varying[situation, state]:
                self._label(rect, table.varying_text(situation, state), self._muted, _RIGHT)
            elif own or table.node.formula:
                self._label(rect, own or "error", self._bad, _RIGHT)
            elif (suggested := table.suggestion(situation, state)) is not None:
                self._label(rect, f"({table.shown(suggested)})", self._faint, _RIGHT)
        else:
            share = abs(value) / (table.longest_bar or 1) if table.is_utility else abs(value)
            self._share(rect, share, self._loss_bar if value < 0 else self._bar)
            wrong = not table.is_utility and not 0 <= value <= 1
            colour = self._bad if wrong else self._text if value else self._muted
            shown = table.shown(value)  # among counts, a probability must not pass for one
            self._label(
                rect,
                f"({shown})" if counting else shown,
                self._faint if counting else colour,
                _RIGHT,
            )
        if own == REMAINDER and not math.isnan(value):
            self._label(rect.translated(4 - PADDING, 0), own, self._accent, _LEFT)
        elif own:
            self._formula_mark(rect)

    def _share(self, rect: QRect, share: float, colour: QColor) -> None:
        length = round(min(share, 1) * (rect.width() - 5))
        self._painter.fillRect(QRect(rect.x() + 2, rect.y() + 3, length, rect.height() - 7), colour)

    def _unused(self, rect: QRect, situation: int, state: int, value: float) -> None:
        """What was typed is kept, in case the situation comes to arise."""
        table = self._table
        own = table.own_formula(situation, state)
        if table.is_picked:
            if value == 1:
                self._label(rect, "●", self._faint, _CENTRE)
        elif own or not (table.node.formula or math.isnan(value)):
            self._label(rect, own if math.isnan(value) else table.shown(value), self._faint, _RIGHT)

    def _availability(self) -> None:
        """Beside a bare list of options."""
        node, start = self._table.node, self._situations.start
        along = start, self._situations.extent - start
        body = self._states.start, self._states.window
        self._painter.setClipRect(self._geometry.box(along, body))
        for state in self._states.visible:
            rect = self._geometry.box(along, self._states.span(state))
            words = reasons.availability(self._table.diagram, node, node.states[state])
            self._label(rect, words, self._muted, _LEFT)
        self._painter.setClipping(False)

    def _formula_mark(self, rect: QRect) -> None:
        """In the corner, as a spreadsheet has for a comment."""
        corner = QPointF(rect.topLeft())
        with _smooth(self._painter, Qt.PenStyle.NoPen, self._accent):
            self._painter.drawPolygon([corner, corner + QPointF(7, 0), corner + QPointF(0, 7)])

    def _choice(self, rect: QRect, situation: int, state: int, value: float) -> None:
        centre = QRectF(rect).center() - QPointF(0.5, 0.5)
        colour = QColor(self._theme.outline[self._table.node.kind])
        if value == 1:
            self._painter.fillRect(rect, self._bar)
            with _smooth(self._painter, Qt.PenStyle.NoPen, colour):
                self._painter.drawEllipse(centre, 3.5, 3.5)
        pen = QPen(colour if value == 1 else self._faint, 1.2)
        with _smooth(self._painter, pen, Qt.BrushStyle.NoBrush):
            self._painter.drawEllipse(centre, 6, 6)

    def _rules(self) -> None:
        """Grid lines, stronger where an outer parent changes state."""
        outer = self._table.levels[-2:-1]
        for track in (self._states, self._situations):
            for index in track.visible:
                last = outer and outer[0].run(index).stop == index + 1
                strong = track is self._situations and last
                colour = self._strong_rule if strong and index + 1 < track.count else self._rule
                self._painter.fillRect(self._line(track, sum(track.span(index)) - 1), colour)

    def _line(self, track: Track, position: int) -> QRect:
        if track is self._geometry.across:
            return QRect(position, 0, 1, self._geometry.down.extent)
        return QRect(0, position, self._geometry.across.extent, 1)

    def _parents(self) -> None:
        geometry, table, chosen = self._geometry, self._table, self._selection.situations
        visible = self._situations.visible
        for index, band in enumerate(geometry.bands, start=-len(geometry.bands)):
            situation = visible.start
            while situation < visible.stop:
                run = geometry.run(Cell(situation, index))
                along = self._situations.span(run.start, run.stop if len(run) > 1 else None)
                rect = geometry.box(along, self._states.span(index))
                self._header(rect, lit=run.start < chosen.stop and chosen.start < run.stop)
                labels = [table.levels[level].name_at(situation) for level in band]
                absent = len(band) == 1 and table.levels[band[0]].is_absent(situation)
                if absent:
                    full = f"{DOES_NOT_HAPPEN} ({labels[0]})"
                    room = rect.width() - 2 * PADDING
                    fitting = (
                        text
                        for text in (full, DOES_NOT_HAPPEN)
                        if self._metrics.horizontalAdvance(text) <= room
                    )
                    labels = [next(fitting, labels[0])]
                used = table.possible[run.start : run.stop].any()
                if geometry.transposed:
                    rect.setHeight(min(rect.height(), self._situations.size))
                elif len(run) > 1:
                    rect = self._sliding_out(rect, run, " · ".join(labels))
                plain = (
                    "Value" if table.is_utility else "State" if table.is_picked else "Probability"
                )
                self._label(
                    rect,
                    " · ".join(labels) or plain,
                    self._faint if not used else self._text if labels else self._muted,
                    _LEFT if geometry.transposed else _CENTRE,
                )
                situation = run.stop

    def _sliding_out(self, rect: QRect, run: range, text: str) -> QRect:
        """A heading stays whole as its run scrolls out of view."""
        track = self._situations
        wanted = self._metrics.horizontalAdvance(text) + 2 * PADDING + 2
        more = max(0, min(wanted, len(run) * track.size, track.window) - rect.width())
        leaving = run.start * track.size < track.offset
        return rect.adjusted(-more * leaving, 0, more * (not leaving), 0)

    def _sums(self) -> None:
        table = self._table
        for situation in self._situations.visible if self._states.tail else ():
            rect = self._geometry.rect(Cell(situation, table.width))
            self._header(rect)
            counts = self._geometry.counts(situation) if table.possible[situation] else None
            if counts and not table.bad[situation]:
                self._label(rect, self._geometry.total(counts), self._accent, _RIGHT)
                continue
            varies = table.varying[situation].any() and not table.bad[situation]
            if varies and math.isfinite(total := float(table.in_period[situation].sum())):
                colour = self._muted if abs(total - 1) <= SUM_TOLERANCE else self._bad
                self._label(rect, f"Σ {table.shown(round(total, 9))}", colour, _RIGHT)
            if varies or table.blanks[situation] == table.width or not table.possible[situation]:
                continue
            shown = table.shown(round(float(table.sums[situation]), 9))
            if table.bad[situation]:
                self._label(rect, f"Σ {shown}", self._bad, _RIGHT, bold=True)
            elif not table.is_picked:
                self._label(rect, f"Σ {shown}", self._muted, _RIGHT)

    def _names(self) -> None:
        geometry, node, chosen = self._geometry, self._table.node, self._selection
        side = _CENTRE if geometry.transposed else _LEFT
        for state in self._states.visible:
            lit = state in chosen.states
            rect = geometry.rect(Cell(geometry.name_index, state))
            self._header(rect, lit)
            if node.kind is Kind.UTILITY:
                self._label(rect, self._table.measure, self._muted, side)
                continue
            name = node.states[state]
            self._label(rect, name, self._text, side, bold=name == node.finding)
            if geometry.numbered:
                rect = geometry.rect(Cell(-1, state))
                self._header(rect, lit)
                self._state_number(rect, state, side)

    def _state_number(self, rect: QRect, state: int, side: int) -> None:
        value, name = self._table.state_value(state), self._table.node.states[state]
        number, formula = number_in(name) if value is None else value, formula_of(value)
        if math.isnan(number):
            self._label(rect, f"= {formula or '…'}", self._bad if formula else self._faint, side)
        else:
            text = f"= {numbers.shown(number, self._table.mark)}"
            self._label(rect, text, self._faint if value is None else self._text, side)
        if formula:
            self._formula_mark(rect)

    def _corners(self) -> None:
        geometry, table = self._geometry, self._table
        along = 0, self._situations.start
        for index, band in enumerate(geometry.bands, start=-len(geometry.bands)):
            rect = geometry.box(along, self._states.span(index))
            self._header(rect)
            names = table.levels[band[0]].label if band else ""
            names = f"{len(band)} parents" if len(band) > 1 and not table.noisy else names
            names = MATRIX_CORNER if table.is_matrix and index == -1 and len(band) == 1 else names
            if not names and table.node.kind is not Kind.UTILITY and not geometry.transposed:
                names = "Options" if table.node.kind is Kind.DECISION else "States"
            side = _RIGHT if band and not geometry.transposed else _LEFT
            self._label(rect, names, self._muted, side)
        if self._states.tail:
            self._header(geometry.box(along, self._states.span(table.width)))
            word = " option" if table.node.kind is Kind.DECISION else " state"
            rect = geometry.rect(Cell(geometry.name_index, table.width))
            self._label(rect, ADD_STATE + word * (not geometry.transposed), self._accent, _LEFT)

    def _cursor(self) -> None:
        cursor = self._selection.cursor
        spans = [
            track.span(index, index + 1)
            for track, index in zip((self._situations, self._states), cursor, strict=True)
        ]
        rect = self._geometry.box(*spans)
        if not rect.isEmpty():
            pen = QPen(self._accent, 2) if self._focused else QPen(self._strong_rule, 1)
            with _smooth(self._painter, pen, Qt.BrushStyle.NoBrush):
                inset = pen.widthF() / 2
                frame = QRectF(rect).adjusted(inset - 1, inset - 1, -inset, -inset)
                self._painter.drawRoundedRect(frame, 2, 2)

    def _header(self, rect: QRect, lit: bool = False) -> None:
        self._painter.fillRect(rect, self._rule)
        self._painter.fillRect(rect.adjusted(0, 0, -1, -1), self._lit_head if lit else self._head)

    def _most_width(self, text: str) -> float:
        """Without asking Qt, which takes as long to measure a text as to draw it."""
        if text.strip(_FIGURES):
            return len(text) * self._line_height
        return sum(map(self._advances.__getitem__, text))

    def _label(self, rect: QRect, text: str, colour: QColor, side: int, bold: bool = False) -> None:
        painter = self._painter
        rect = rect.adjusted(PADDING, 0, -PADDING, -1)
        text = " ".join(text.split()) if "\n" in text else text
        if self._most_width(text) > rect.width():
            if rect.height() > 2 * self._line_height:
                text = on_two_lines(text, self._metrics, rect.width())
            else:  # the end of a label is often what tells it from its neighbours
                text = elided(text, self._metrics, Qt.TextElideMode.ElideMiddle, rect.width())
        painter.setPen(colour)
        if bold:
            plain, font = painter.font(), QFont(painter.font())
            font.setWeight(QFont.Weight.DemiBold)
            painter.setFont(font)
            painter.drawText(rect, side | Qt.TextFlag.TextDontClip, text)
            painter.setFont(plain)
        else:
            painter.drawText(rect, side, text)


@contextmanager
def _smooth(
    painter: QPainter, pen: QPen | Qt.PenStyle, brush: QColor | Qt.BrushStyle
) -> Iterator[None]:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.setBrush(brush)
    yield
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
