"""What a continuous node shows in place of belief bars: a density over its 10–90 range."""

import math

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from engine import Node
from engine.model.spread import Spread
from engine.wording import brief
from meugui.canvas import ink
from meugui.figures import FONT_SIZE, ROW_HEIGHT, SMALL_FONT_SIZE, ends_text, evidence_text
from meugui.theme import Theme, mix
from meugui.widgets import density
from meugui.widgets.looks import LEFT, RIGHT


class DensityArtist:
    def __init__(self, painter: QPainter, theme: Theme) -> None:
        self._painter, self._theme = painter, theme
        self._small = ink.Lettering(painter, SMALL_FONT_SIZE)
        self._strong = ink.Lettering(painter, SMALL_FONT_SIZE, bold=True)
        self._large = ink.Lettering(painter, FONT_SIZE + 2, bold=True)

    def draw(
        self, node: Node, spread: Spread | None, amount: float | None, box: QRectF, stale: bool
    ) -> None:
        """``amount`` is what a decision's policy chooses, if that is always the same."""
        theme, painter = self._theme, self._painter
        colour = theme.muted if stale else theme.outline[node.kind]
        text = theme.muted if stale else theme.text
        foot = QRectF(box.left(), box.bottom() - ROW_HEIGHT + 3, box.width(), ROW_HEIGHT - 2)
        chart = box.adjusted(2, 1, -2, -ROW_HEIGHT + 1)
        evidence = evidence_text(node)
        if evidence.startswith("="):
            self._large.write(evidence, box, theme.text)
        elif node.between and amount is not None:
            self._large.write(decided(node, amount), chart.translated(0, -3), text)
            self._dial(node.between, amount, foot, colour)
        elif spread is None:
            self._small.write(evidence or ends_text(node), box, theme.muted)
        elif spread.quantiles[0] < spread.quantiles[-1]:
            density.draw(painter, chart, spread, colour, 1.2)
            painter.setPen(ink.pen(mix(theme.fill[node.kind], colour, 0.6), 0.8))
            painter.drawLine(QLineF(chart.bottomLeft(), chart.bottomRight()))
            if evidence:
                self._strong.write(f"● {evidence}", foot, theme.text)
            else:
                self._small.write(middle_range(spread), foot, text)
        else:
            self._large.write(brief(spread.mean, "", 3), box, text)

    def _dial(self, ends: tuple[float, float], value: float, box: QRectF, colour: str) -> None:
        """Where an amount lies between its ends."""
        (low, high), painter, y = ends, self._painter, box.top() - 3
        if low <= value <= high and low < high:
            painter.setPen(ink.pen(mix(self._theme.surface, colour, 0.45), 2))
            painter.drawLine(QLineF(box.left(), y, box.right(), y))
            painter.setPen(ink.NO_PEN)
            painter.setBrush(QColor(colour))
            x = box.left() + box.width() * (value - low) / (high - low)
            painter.drawEllipse(QPointF(x, y), 3.2, 3.2)
        for end, side in ((low, LEFT), (high, RIGHT)):
            self._small.write(brief(end, "", 4), box.translated(0, 1), self._theme.muted, side)


def middle_range(spread: Spread) -> str:
    ends = (density.earned(spread.percentile(percent), spread) for percent in (10, 90))
    return " to ".join(dict.fromkeys(ends))


def decided(node: Node, value: float) -> str:
    """In three digits, or more where the ends are so close that they need them."""
    low, high = node.between or (0, 0)
    crowding = abs(value) / (high - low) if low < high else 0
    return brief(value, "", 3 + math.floor(math.log10(min(max(crowding, 1), 1e9))))
