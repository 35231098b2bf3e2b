"""Drawing how a continuous quantity is spread, for the canvas and the editor alike."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from engine.arrays import Floats
from engine.model.spread import SHARES, Spread
from engine.wording import brief
from meugui.widgets.looks import tint

_MOST_COUNTS = 40  # with more whole numbers in view, they are drawn as a curve
_REACH = 2  # beyond the 10–90 range, in widths of it
_STEPS = 160
_KERNEL = np.hanning(17)[1:-1] / 8  # smooths away a simulation's ripples, and sums to 1


class Profile(NamedTuple):
    """Heights are from 0 to 1. The curve and the bars each have their own scale."""

    low: float
    high: float
    curve: tuple[Floats, Floats] | None
    bars: list[tuple[float, float]]

    def x(self, value: float, box: QRectF) -> float:
        share = (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return box.left() + box.width() * min(max(share, 0), 1)


@lru_cache(maxsize=512)  # the canvas draws each again at every move
def profile_of(spread: Spread) -> Profile:
    low, high = spread.percentile(0.5), spread.percentile(99.5)
    quantiles, lumps = spread.quantiles, spread.lumps()
    if (quantiles == quantiles.round()).mean() > 0.9 and 0 < high - low <= _MOST_COUNTS:
        counts = np.arange(math.floor(low), math.ceil(high) + 1)
        ends = np.concatenate([[0], (SHARES[1:] + SHARES[:-1]) / 2, [1]])
        lumps = [(float(n), float(np.diff(ends)[quantiles.round() == n].sum())) for n in counts]
        return Profile(counts[0] - 0.6, counts[-1] + 0.6, None, _scaled(lumps))
    start, end = map(spread.percentile, (10, 90))
    if start < end:  # a long tail must not squeeze all the rest into a corner
        low = max(low, min(start - _REACH * (end - start), spread.mean))
        high = min(high, max(end + _REACH * (end - start), spread.mean))
    lumped = [value for value, _ in lumps]
    curve = None
    if high > low and sum(share for _, share in lumps) < 0.9:
        edges = np.linspace(low, high, _STEPS + 1)
        heights = np.diff(np.interp(edges, quantiles, _below(quantiles, lumped)))
        heights = np.convolve(_extended(heights, len(_KERNEL) // 2), _KERNEL, "valid")
        places = np.concatenate([[low], (edges[1:] + edges[:-1]) / 2, [high]])
        heights = (_extended(heights, 1) + np.pad(heights, 1, "edge")).clip(0) / 2  # half a step
        curve = places, heights / (heights.max() or 1) * (0.75 if lumps else 1)
    lumps = [(value, share) for value, share in lumps if low <= value <= high]
    margin = 0.03 * (high - low) * bool(lumps)
    return Profile(low - margin, high + margin, curve, _scaled(lumps))


def _below(quantiles: Floats, lumped: list[float]) -> Floats:
    """The probability below each quantile, lumps aside.

    The step to or from a lump holds a part of it, and so takes its density from the steps nearby.
    """
    widths, shares, in_lump = np.diff(quantiles), np.diff(SHARES), np.isin(quantiles, lumped)
    touching = in_lump[1:] | in_lump[:-1]
    clear = np.flatnonzero(~touching & (widths > 0))
    if len(clear):
        nearby = np.interp(np.arange(len(widths)), clear, shares[clear] / widths[clear])
        shares = np.where(touching, np.minimum(shares, nearby * widths), shares)
    return np.append(0, np.cumsum(shares))


def _extended(heights: Floats, steps: int) -> Floats:
    """At the slope of each end, so that smoothing leaves no shoulder there."""
    return np.pad(heights, steps, "reflect", reflect_type="odd")


def _scaled(lumps: list[tuple[float, float]]) -> list[tuple[float, float]]:
    tallest = max((share for _, share in lumps), default=1)
    return [(value, share / tallest) for value, share in lumps]


def draw(
    painter: QPainter, box: QRectF, spread: Spread, colour: str, line: float, tail: float = 10
) -> Profile:
    """All but ``tail`` percent at each end is shaded more deeply."""
    profile, (start, end) = profile_of(spread), map(spread.percentile, (tail, 100 - tail))

    def points(places: Floats, heights: Floats) -> list[QPointF]:
        pairs = zip(places.tolist(), heights.tolist(), strict=True)
        return [QPointF(profile.x(x, box), box.bottom() - y * box.height()) for x, y in pairs]

    painter.setPen(Qt.PenStyle.NoPen)
    if profile.curve is not None:
        places, heights = profile.curve
        middle = np.array([start, *places[(start < places) & (places < end)], end])
        for part, opacity in ((places, 0.16), (middle, 0.26)):
            outline = points(part, np.interp(part, places, heights))
            feet = points(part[[-1, 0]], np.zeros(2))
            painter.setBrush(tint(colour, opacity))
            painter.drawPolygon(QPolygonF(outline + feet))
        pen = QPen(QColor(colour), line)
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.setPen(pen)
        painter.drawPolyline(QPolygonF(points(places, heights)))
        painter.setPen(Qt.PenStyle.NoPen)
    gaps = np.diff([profile.x(value, box) for value, _ in profile.bars])
    widest = 3 * line if profile.curve is not None else box.width() / 12
    width = max(line, min(widest, 0.75 * gaps.min(initial=box.width())))
    for value, height in profile.bars:
        painter.setBrush(tint(colour, 0.8 if start <= value <= end else 0.4))
        left, tall = profile.x(value, box) - width / 2, height * box.height()
        painter.drawRect(QRectF(left, box.bottom() - tall, width, tall))
    return profile


def earned(value: float, spread: Spread, sharp: bool = False) -> str:
    """One of a simulation's figures, to about a hundredth of its 10–90 range.

    A ``sharp`` spread, which has no other node's noise in it, may have a third digit.
    """
    width = spread.percentile(90) - spread.percentile(10)
    if not (width > 0 and value and math.isfinite(value)):
        return brief(value, "", 3)
    first, last = (math.floor(math.log10(size)) for size in (abs(value), width / 30))
    last -= sharp and first - last < 2
    return brief(round(value, -last) + 0.0, "", min(max(first - last + 1, 1), 9))
