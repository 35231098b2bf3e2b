"""What a repeating node shows once it is solved: a small chart of its course over the periods."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from engine.arrays import Floats
from engine.wording import brief
from meugui.canvas import ink
from meugui.figures import ROW_HEIGHT, SMALL_FONT_SIZE
from meugui.theme import Theme, mix
from meugui.widgets.looks import LEFT, RIGHT, tint

_MOST_POINTS = 120


def state_colour(theme: Theme, state: int) -> str:
    """Once the colours run out they come again, ever darker."""
    turn, place = divmod(state, len(theme.series))
    return mix(theme.series[place], theme.text, 1 - 0.6**turn)


def draw_shares(
    painter: QPainter, theme: Theme, shares: Floats, states: list[int], box: QRectF, stale: bool
) -> None:
    """Bands for these states of ``shares[period, state]``, in the order of their rows."""
    x, shares = _sampled(shares, box)
    edges = box.top() + box.height() * np.cumsum(np.c_[np.zeros(len(x)), shares[:, states]], 1)
    painter.setPen(ink.NO_PEN)
    painter.fillRect(box, QColor(mix(theme.surface, theme.muted, 0.12)))
    for row, state in enumerate(states):
        colour = theme.muted if stale else state_colour(theme, state)
        painter.setBrush(QColor(mix(theme.surface, colour, 0.2 + row % 2 / 8 if stale else 0.8)))
        painter.drawPolygon(_line(np.r_[x, x[::-1]], np.r_[edges[:, row], edges[::-1, row + 1]]))


def draw_means(
    painter: QPainter, theme: Theme, means: Floats, box: QRectF, colour: str, stale: bool
) -> None:
    """A line, above the first value and the last."""
    if not len(known := means[np.isfinite(means)]):
        return
    chart, colour = box.adjusted(3, 3, -3, -ROW_HEIGHT), theme.muted if stale else colour
    x, values = _sampled(means, chart)
    low, high = known.min(), known.max()
    varies = high - low > 1e-9 * max(abs(low), abs(high))
    heights = 0.1 + 0.9 * (values - low) / (high - low) if varies else np.full(len(x), 0.5)
    y = chart.bottom() - heights * chart.height()
    painter.setPen(ink.NO_PEN)
    painter.setBrush(tint(colour, 0.2))
    painter.drawPolygon(_line(np.r_[x, x[-1], x[0]], np.r_[y, chart.bottom(), chart.bottom()]))
    painter.setPen(ink.pen(colour, 1.4))
    painter.drawPolyline(_line(x, y))
    lettering = ink.Lettering(painter, SMALL_FONT_SIZE)
    foot = QRectF(chart.left(), chart.bottom() + 2, chart.width() / 2 - 2, ROW_HEIGHT - 2)
    for value, side in ((known[0], LEFT), (known[-1], RIGHT)):
        lettering.write(brief(value, "", 3), foot, theme.muted if stale else theme.text, side)
        foot.moveRight(chart.right())


def _sampled(values: Floats, box: QRectF) -> tuple[Floats, Floats]:
    """The x and the values of some periods, from the node's first on. One alone fills the box."""
    known = np.flatnonzero(np.isfinite(values.reshape(len(values), -1)).all(1))
    if len(known) < 2:
        return np.array([box.left(), box.right()]), np.nan_to_num(values[[known.sum()] * 2])
    periods = known[np.linspace(0, len(known) - 1, min(len(known), _MOST_POINTS)).astype(int)]
    return box.left() + box.width() * periods / (len(values) - 1), values[periods]


def _line(x: Floats, y: Floats) -> QPolygonF:
    return QPolygonF([QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)])
