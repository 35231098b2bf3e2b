"""The frame round the nodes that repeat: its outline, its caption, and the words for a horizon."""

import re

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from engine import ModelError, wording
from engine.arrays import Floats
from engine.layout.captions import shortened
from engine.layout.frame import CAPTION_HEIGHT, PADDING
from engine.model.time import Time
from meugui.canvas import ink
from meugui.canvas.clearings import CLEARING, RADIUS, clearings, rounded
from meugui.canvas.scene import Scene
from meugui.figures import FONT_SIZE, SMALL_FONT_SIZE, text_width
from meugui.theme import Theme, mix
from meugui.widgets.looks import tint

_SHEET_STEP = 5


def horizon_text(time: Time) -> str:
    unit = shortened(time.unit) or "period"
    if time.length == 1:
        return _counted(time.periods, unit)
    return f"{_counted(time.periods * time.length, unit)} in {_counted(time.periods, 'period')}"


def _counted(number: float, unit: str) -> str:
    plural = number != 1 and unit.isalpha() and len(unit) > 2 and not unit.endswith("s")
    return f"{wording.amount(number, digits=5)} {unit}{'s' * plural}"


def typed_periods(text: str, time: Time) -> int:
    """From "240", "240 periods" or "20 years"."""
    found = re.fullmatch(r"([0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,12})\s*(\D*)", text.strip())
    word = found[2].lower().removesuffix("s") if found else None
    if found is None or word not in ("", "period", "cycle", time.unit.lower().removesuffix("s")):
        raise ModelError(f"Type a whole number of periods, or a time such as 20 {time.unit}s.")
    number = int(found[1].replace(",", ""))
    if word in ("", "period", "cycle"):
        return number
    if not time.length > 0 or abs(round(count := number / time.length, 0) - count) > 1e-6:
        raise ModelError(f"{text.strip()} is not a whole number of periods.")
    return round(count)


def caption_box(scene: Scene) -> Floats | None:
    """The caption's corners. It sits on the frame's upper edge."""
    if (box := scene.frame_box()) is None or (time := scene.diagram.time) is None:
        return None
    corner = box[0] + (RADIUS, -CAPTION_HEIGHT / 2 - 2)
    width = 1.12 * text_width(horizon_text(time)) + 22
    return np.array([corner, corner + np.array([width, CAPTION_HEIGHT])])


def draw(painter: QPainter, scene: Scene, theme: Theme) -> None:
    """As a stack of sheets, one for each period, cut away round whatever does not repeat."""
    if (box := scene.frame_box()) is None:
        return
    cut, rest = clearings(scene, box, scene.members)
    sheets = [rounded(box + depth * _SHEET_STEP) for depth in (2, 1, 0)]
    for sheet, strength in zip(sheets, (0.25, 0.4, 0.7), strict=True):
        painter.setPen(ink.pen(mix(theme.surface, theme.time, strength), 1.2))
        painter.setBrush(QColor(mix(theme.surface, theme.time, 0.055)))
        painter.drawPath(sheet.subtracted(cut))
    painter.fillPath(rest, QColor(theme.surface))


def draw_caption(painter: QPainter, scene: Scene, theme: Theme) -> None:
    if (corners := caption_box(scene)) is not None and scene.diagram.time:
        box = ink.rectangle(corners)
        painter.setPen(ink.NO_PEN)
        painter.setBrush(QColor(theme.time))
        painter.drawRoundedRect(box, CAPTION_HEIGHT / 2, CAPTION_HEIGHT / 2)
        lettering = ink.Lettering(painter, FONT_SIZE, bold=True)
        lettering.write(horizon_text(scene.diagram.time), box.adjusted(6, 0, -6, 0), theme.surface)


def draw_badge(
    painter: QPainter, theme: Theme, lag: int, count: int, at: Floats, colour: str
) -> None:
    """At the middle of an arc from an earlier period, or of a line that stands for several."""
    text = " × ".join([f"t − {lag:,}"] * (lag > 0) + [f"{count:,}"] * (count > 1))
    box = QRectF(0, 0, text_width(text, SMALL_FONT_SIZE) + 10, 15)
    box.moveCenter(QPointF(*at))
    painter.setPen(ink.pen(colour, 1))
    painter.setBrush(QColor(theme.surface))
    painter.drawRoundedRect(box, 7.5, 7.5)
    ink.Lettering(painter, SMALL_FONT_SIZE - 1, bold=True).write(text, box, colour)


def takes_in(scene: Scene, centre: Floats, halves: Floats) -> bool:
    """Whether a node that is put down here reaches well into the frame."""
    if (box := scene.frame_box()) is None:
        return False
    reach = np.maximum(halves - CLEARING, 0)
    return bool(((box[0] - reach < centre) & (centre < box[1] + reach)).all())


def draw_grown(painter: QPainter, scene: Scene, theme: Theme, joining: Floats) -> None:
    """The frame as it will be once it holds the box with these corners."""
    if (box := scene.frame_box()) is not None:
        grown = np.minimum(box[0], joining[0] - PADDING), np.maximum(box[1], joining[1] + PADDING)
        painter.setPen(ink.pen(theme.time, 1.6, (6, 4)))
        painter.setBrush(tint(theme.time, 0.07))
        painter.drawPath(rounded(np.array(grown)))
