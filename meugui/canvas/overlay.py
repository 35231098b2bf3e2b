"""Passing hints drawn over the diagram, in the view's own pixels."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPainterPath, QTransform

from engine import Kind
from engine.layout.curves import RECTANGLE
from engine.layout.figures import Point
from meugui import theme
from meugui.canvas import ink
from meugui.figures import DIAMOND, OVAL, Figure
from meugui.widgets.camera import Camera

_WRAPPED = Qt.TextFlag.TextWordWrap | Qt.AlignmentFlag.AlignCenter


def outline_in_view(shape: Figure, centre: Point, camera: Camera) -> QPainterPath:
    return (QTransform.fromTranslate(*centre) * camera.transform).map(ink.outline(*shape[:3]))


def handle(painter: QPainter, centre: QPointF, active: bool) -> None:
    """A dot on a node's rim, from which an arc can be pulled."""
    colours = theme.current()
    painter.setPen(ink.pen(colours.surface if active else colours.accent, 1.3))
    painter.setBrush(QColor(colours.accent if active else colours.surface))
    radius = 6 if active else 3.5
    painter.drawEllipse(centre, radius, radius)


def bubble(painter: QPainter, text: str, near: QPointF, camera: Camera, colour: str) -> None:
    """A sentence just below a point, kept within the view."""
    font = ink.font(12)
    box = QFontMetricsF(font).boundingRect(QRectF(0, 0, 400, 0), _WRAPPED, text)
    box.adjust(-10, -6, 10, 6)
    x = max(6, min(near.x() - box.width() / 2, camera.width - box.width() - 6))
    fits_below = near.y() + box.height() + 30 < camera.height
    box.moveTo(x, near.y() + 24 if fits_below else near.y() - box.height() - 14)
    painter.setPen(ink.NO_PEN)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, 6, 6)
    painter.setFont(font)
    painter.setPen(theme.current().surface)
    painter.drawText(box.adjusted(9, 0, -9, 0), _WRAPPED, text)


def footnote(painter: QPainter, text: str, camera: Camera) -> None:
    bubble(painter, text, QPointF(camera.width / 2, camera.height), camera, theme.current().muted)


def corner_note(painter: QPainter, text: str, colour: str, row: int, camera: Camera) -> None:
    colours, metrics = theme.current(), QFontMetricsF(ink.font(12))
    text = metrics.elidedText(
        " ".join(text.split()), Qt.TextElideMode.ElideRight, camera.width - 54
    )
    box = QRectF(8, 8 + 32 * row, metrics.horizontalAdvance(text) + 22, 22)
    painter.setPen(ink.pen(colours.border, 1))
    painter.setBrush(QColor(colours.window))
    painter.drawRoundedRect(box.translated(0.5, 0.5), 11, 11)
    ink.Lettering(painter, 12).write(text, box, colour)


def empty_hint(painter: QPainter, camera: Camera) -> None:
    """A faint decision, chance and utility, and how to draw one's own."""
    colours = theme.current()
    painter.save()
    painter.translate(camera.width / 2, camera.height / 2 - 40)
    painter.setOpacity(0.7)
    shapes = {
        Kind.CHANCE: (-100, ink.outline(62, 38, OVAL)),
        Kind.DECISION: (0, ink.outline(58, 34, RECTANGLE)),
        Kind.UTILITY: (100, ink.outline(64, 42, DIAMOND)),
    }
    for kind, (x, path) in shapes.items():
        painter.setPen(ink.pen(colours.outline[kind], 1.5))
        painter.setBrush(QColor(colours.fill[kind]))
        painter.drawPath(path.translated(x, 0))
    ink.arrow(painter, [[-68, 0], [-50, 0], [-30, 0]], ink.pen(colours.muted, 1.4, (5, 3)))
    ink.arrow(painter, [[30, 0], [50, 0], [67, 0]], ink.pen(colours.muted, 1.4))
    painter.setOpacity(1)
    line = QRectF(10 - camera.width / 2, 44, camera.width - 20, 24)
    ink.Lettering(painter, 16).write("Drag a node here from the left", line, colours.text)
    advice = "Then pull an arc from its rim to another node."
    ink.Lettering(painter, 13).write(advice, line.translated(0, 26), colours.muted)
    painter.restore()
