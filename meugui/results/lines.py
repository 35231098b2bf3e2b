"""A line of a card or a plan: words that wrap, a pill beside or under them, and a remark below."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from engine import Kind
from meugui import theme
from meugui.widgets.labels import breakable
from meugui.widgets.looks import scaled, tint

_PILL_PADDING = 9
_REMARK_SIZE = 0.9
_WRAP = Qt.TextFlag.TextWordWrap.value


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    pill: str = ""
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Placed:
    """Where the parts of one line go."""

    text: QRect
    pill: QRect
    remark: QRect
    pill_text: str  # with any word that is too long cut short
    bold: bool

    @property
    def bottom(self) -> int:
        return self.remark.y() + self.remark.height()


def place_line(font: QFont, line: Line, corner: QPoint, width: int, bold: bool) -> Placed:
    at = _placed(font, line, width, bold)
    text, pill, remark = (each.translated(corner) for each in (at.text, at.pill, at.remark))
    return Placed(text, pill, remark, at.pill_text, bold)


def paint_line(
    painter: QPainter, font: QFont, line: Line, place: Placed, kind: Kind, stale: bool
) -> None:
    colours = theme.current()
    ink = QColor(colours.muted if stale else colours.text)
    if line.pill:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(tint(colours.muted, 0.14) if stale else QColor(colours.fill[kind]))
        painter.drawRoundedRect(place.pill, 5, 5)
        painter.setPen(ink)
        painter.setFont(scaled(font, bold=True))
        inside = place.pill.adjusted(_PILL_PADDING - 1, 0, 1 - _PILL_PADDING, 0)
        painter.drawText(inside, Qt.AlignmentFlag.AlignCenter.value | _WRAP, place.pill_text)
    painter.setPen(ink)
    painter.setFont(scaled(font, bold=place.bold))
    painter.drawText(place.text, _WRAP, breakable(line.text))
    painter.setPen(QColor(colours.muted))
    painter.setFont(scaled(font, _REMARK_SIZE))
    painter.drawText(place.remark, _WRAP, breakable(line.remark))


@lru_cache(maxsize=4096)  # an edit leaves most lines as they were, and Qt asks again and again
def _placed(font: QFont, line: Line, width: int, bold: bool) -> Placed:
    own = scaled(font, bold=bold)
    metrics = QFontMetrics(own)
    spare = width - metrics.horizontalAdvance(line.text) - 8
    fitting, size = _pill(font, line.pill, max(spare, width // 2))
    beside = width - size.width() - 6
    text, top = QRect(0, 2, beside, _height(own, line.text, beside)), 0
    if line.pill and max(text.height(), size.height()) > 2.6 * metrics.height():
        # Two narrow columns of words would be harder to read, and hardly shorter.
        fitting, size = _pill(font, line.pill, width)
        text = QRect(0, 2, width, _height(own, line.text, width))
        top = text.bottom() + 3
    pill = QRect(QPoint(width - size.width(), top), size)
    remark = _height(scaled(font, _REMARK_SIZE), line.remark, width)
    below = max(text.bottom() + 1, pill.bottom() + 2 * bool(top))
    return Placed(text, pill, QRect(0, below, width, remark), fitting, bold)


def _pill(font: QFont, text: str, widest: int) -> tuple[str, QSize]:
    """The option is the answer, so a long one wraps."""
    if not text:
        return "", QSize(0, 0)
    heavy, room = QFontMetrics(scaled(font, bold=True)), widest - 2 * _PILL_PADDING
    words = (heavy.elidedText(word, Qt.TextElideMode.ElideRight, room) for word in text.split())
    fitting = " ".join(words)
    size = heavy.boundingRect(QRect(0, 0, room, 0), _WRAP, fitting).size()
    return fitting, size + QSize(2 * _PILL_PADDING, 4)


def _height(font: QFont, text: str, width: int) -> int:
    room = QRect(0, 0, width, 0)
    return QFontMetrics(font).boundingRect(room, _WRAP, breakable(text)).height() if text else 0
