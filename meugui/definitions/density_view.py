"""The live density of a formula, with three percentiles, its mean, and a parameter's value."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from engine import Kind, Node, Parameter
from engine.model.spread import Spread
from engine.wording import brief
from meugui import theme
from meugui.widgets import density
from meugui.widgets.looks import scaled

_OF_NODES, _OF_PARAMETERS = (10, 50, 90), (2.5, 50, 97.5)
_GAP = 12  # between two labels


class DensityView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.spread: Spread | None = None
        self._kind, self._sharp = Kind.CHANCE, False
        self.value = math.nan  # a parameter's
        self._percents: tuple[float, ...] = _OF_NODES
        self.setMinimumSize(160, 70)
        self.setAccessibleName("Density of the formula")

    def show_spread(self, spread: Spread, of: Node | Parameter) -> None:
        self.spread = spread
        if isinstance(of, Node):
            self._kind, self._sharp = of.kind, not of.parents
        else:
            self._sharp, self.value, self._percents = True, of.value, _OF_PARAMETERS
        figures = (f"{p}th percentile {self._figure(spread.percentile(p))}" for p in self._percents)
        self.setAccessibleDescription(", ".join(figures))
        self.update()

    def _figure(self, value: float) -> str:
        assert self.spread is not None
        return density.earned(value, self.spread, self._sharp)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (spread := self.spread) is None:
            return
        colours, line = theme.current(), self.fontMetrics().height()
        box = QRectF(self.rect()).adjusted(12, line + 10, -12, -2 * line - 8)
        colour = colours.outline[self._kind] if self.isEnabled() else colours.muted
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.5)
            profile = density.draw(painter, box, spread, colour, 1.8, self._percents[0])
            painter.setPen(QPen(QColor(colours.muted), 1))
            painter.drawLine(QLineF(box.bottomLeft(), box.bottomRight()))
            self._marks(painter, spread, profile, box)
            self._percentiles(painter, spread, profile, box)
            if profile.curve is not None and profile.bars:
                self._lump(painter, spread, profile, box)

    def _lump(
        self, painter: QPainter, spread: Spread, profile: density.Profile, box: QRectF
    ) -> None:
        """Beside a curve, a bar's height cannot tell its probability."""
        value, _ = max(profile.bars, key=lambda bar: bar[1])
        text, x = f"about {dict(spread.lumps())[value]:.0%}", profile.x(value, box)
        painter.setFont(scaled(self.font(), 0.88))
        metrics = QFontMetricsF(painter.font())
        width, to_mean = metrics.horizontalAdvance(text), profile.x(spread.mean, box) - x
        crowded = 0 <= to_mean < width + 12 and x > width + 8
        left = x - width - 6 if crowded or x + width + 6 > self.width() else x + 6
        painter.setPen(QColor(theme.current().muted))
        painter.drawText(QPointF(left, box.top() + metrics.ascent()), text)

    def _marks(
        self, painter: QPainter, spread: Spread, profile: density.Profile, box: QRectF
    ) -> None:
        """The mean, and any value. One that is off the scale is only pointed to."""
        colours, value = theme.current(), self.value
        marks = [(spread.mean, f"Mean {self._figure(spread.mean)}", colours.text)]
        if math.isfinite(value):
            below, above = value < profile.low, value > profile.high
            word = "Value"
            if self._figure(value) == self._figure(spread.mean):  # rounded, they would differ
                marks, word = [], "Value ≈ mean"
            text = f"{'◂ ' * below}{word} {brief(value, '', 4)}{' ▸' * above}"
            marks.append((value, text, colours.warning if below or above else colours.accent))
        marks.sort()
        painter.setFont(scaled(self.font(), bold=True))
        places = [profile.x(at, box) for at, _, _ in marks]
        widths = [QFontMetricsF(painter.font()).horizontalAdvance(text) for _, text, _ in marks]
        lefts = _spaced(places, widths, self.width())
        for (_, text, colour), x, left in zip(marks, places, lefts, strict=True):
            painter.setPen(QColor(colour))
            painter.drawText(QPointF(left, box.top() - 12), text)
            if colour != colours.warning:
                _pointer(painter, x, box, QColor(colour), dashed=colour == colours.text)

    def _percentiles(
        self, painter: QPainter, spread: Spread, profile: density.Profile, box: QRectF
    ) -> None:
        colours, line = theme.current(), self.fontMetrics().height()
        bold, small = scaled(self.font(), bold=True), scaled(self.font(), 0.88)
        values = [spread.percentile(percent) for percent in self._percents]
        places = [profile.x(value, box) for value in values]
        texts = [self._figure(value) for value in values]
        widths = [max(30, QFontMetricsF(bold).horizontalAdvance(text)) for text in texts]
        lefts = _spaced(places, widths, self.width())
        for percent, x, text, width, left in zip(
            self._percents, places, texts, widths, lefts, strict=True
        ):
            painter.setPen(QPen(QColor(colours.muted), 1))
            painter.drawLine(QLineF(x, box.bottom(), left + width / 2, box.bottom() + 6))
            label = QRectF(left - 4, box.bottom() + 7, width + 8, line)
            painter.setFont(small)
            painter.drawText(
                label.translated(0, line - 1), Qt.AlignmentFlag.AlignCenter, f"{percent}%"
            )
            painter.setFont(bold)
            painter.setPen(QColor(colours.text))
            painter.drawText(label, Qt.AlignmentFlag.AlignCenter, text)


def _pointer(painter: QPainter, x: float, box: QRectF, colour: QColor, dashed: bool) -> None:
    painter.setPen(QPen(colour, 1, Qt.PenStyle.DashLine) if dashed else QPen(colour, 1.5))
    painter.drawLine(QLineF(x, box.top() - 3, x, box.bottom()))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    corners = ((-3.5, -8), (3.5, -8), (0, -3))
    painter.drawPolygon(QPolygonF([QPointF(x + dx, box.top() + dy) for dx, dy in corners]))


def _spaced(centres: list[float], widths: list[float], room: float) -> list[float]:
    """The left ends of labels, as near their centres as they can be without overlapping."""
    lefts, edge = [], 2.0
    for centre, width in zip(centres, widths, strict=True):
        lefts.append(max(edge, centre - width / 2))
        edge = lefts[-1] + width + _GAP
    edge = room - 2
    for place in reversed(range(len(lefts))):
        lefts[place] = min(lefts[place], edge - widths[place])
        edge = lefts[place] - _GAP
    return lefts
