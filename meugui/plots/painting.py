"""A chart's picture, painted by Qt."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetricsF, QImage, QPainter, QPen

from engine.arrays import Floats
from engine.narration.plotting.picture import (
    DASHES,
    RING,
    Blocks,
    Discs,
    Fill,
    Lettering,
    Picture,
    Shape,
    Stroke,
    Words,
)
from meugui.widgets.looks import tint

_SIZE = 0.94  # of the widget's font
_LONGEST_WIDE = 5000  # pixels: a longer line is a dense zigzag, which Qt draws quickly only if thin
_PIECE = 24  # points: Qt's time to smooth a line grows much faster than the line


def lettering(font: QFont) -> Lettering:
    size = round(_SIZE * QFontInfo(font).pixelSize())
    metrics = QFontMetricsF(_sized(font, size))
    # Wrapping Qt's method itself would read its docstring, which makes PySide parse signatures.
    return Lettering(size, lru_cache(4096)(lambda text: metrics.horizontalAdvance(text)))


def image(picture: Picture, font: QFont, scale: float) -> QImage:
    """With ``scale`` dots for each pixel."""
    size = (round(scale * side) for side in (picture.width, picture.height))
    result = QImage(next(size), next(size), QImage.Format.Format_RGB32)
    result.setDevicePixelRatio(scale)
    result.fill(picture.ground)
    with QPainter(result) as painter:
        painter.setFont(_sized(font, picture.font_size))
        for shape in picture.shapes:
            paint(painter, shape)
    return result


def paint(painter: QPainter, shape: Shape) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, not _is_square(shape))
    painter.setPen(Qt.PenStyle.NoPen)
    match shape:
        case Words(text, box, colour):
            if (font := QFont(painter.font())).bold() != shape.bold:
                font.setBold(shape.bold)
                painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(QPointF(box.left, shape.baseline), text)
        case Stroke():
            _stroke(painter, shape)
        case Fill(points, colour, opacity):
            painter.setBrush(tint(colour, opacity))
            painter.drawPolygon(_points(points))
        case Blocks(corners, colour):
            painter.setBrush(QColor(colour))
            painter.drawRects([QRectF(a, b, c - a, d - b) for a, b, c, d in corners.tolist()])
        case Discs(points, colour, radius, opacity, inside):
            painter.setBrush(tint(inside or colour, opacity))
            if inside:
                painter.setPen(QPen(QColor(colour), RING))
                radius -= RING / 2
            for centre in _points(points):
                painter.drawEllipse(centre, radius, radius)


def _stroke(painter: QPainter, stroke: Stroke) -> None:
    points, colour, width, dashed = stroke
    pen = QPen(tint(colour, min(1, width)), max(1, width))
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if np.hypot(*np.diff(points, axis=0).T).sum() > _LONGEST_WIDE:
        pen.setWidth(0)  # one dot wide
    elif dashed:
        pen.setDashPattern([each / pen.widthF() for each in DASHES])
    painter.setPen(pen)
    line, piece = _points(points), len(points) if dashed else _PIECE
    for start in range(0, max(1, len(line) - 1), piece):
        painter.drawPolyline(line[max(0, start - 1) : start + piece + 1])


def _is_square(shape: Shape) -> bool:
    """Bars and rules are sharper without smoothing."""
    if isinstance(shape, Stroke):
        return len(shape.points) == 2 and bool((shape.points[0] == shape.points[1]).any())
    return isinstance(shape, Blocks)


def _points(points: Floats) -> list[QPointF]:
    return [QPointF(x, y) for x, y in points.tolist()]


def _sized(font: QFont, size: float) -> QFont:
    """Unhinted, so that a text is as wide at every scale."""
    result = QFont(font)
    result.setPixelSize(round(size))
    result.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    return result
