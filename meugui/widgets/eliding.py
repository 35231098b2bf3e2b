"""Breaking or shortening a label to fit, without leaving part of a number to pass for the whole."""

import re

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics

_NUMBER = re.compile(r"(?<!\w)[0-9]+(?:[.,\u202f][0-9]+)*(?:e[-+]?[0-9]+|[kM%]|bn)?")


def elided(text: str, metrics: QFontMetrics, mode: Qt.TextElideMode, width: int) -> str:
    if (short := metrics.elidedText(text, mode, width)) == text:
        return text
    start = next((i for i, letter in enumerate(short) if text[i : i + 1] != letter), len(short))
    end = len(text) - len(short[start + 1 :])
    for number in _NUMBER.finditer(text):
        start = number.start() if number.start() < start < number.end() else start
        end = number.end() if number.start() < end < number.end() else end
    return f"{text[:start]}…{text[end:]}"


def halves(text: str) -> list[str]:
    """Broken at the space nearest its middle, if it has one."""
    text = " ".join(text.split())
    spaces = [place for place, letter in enumerate(text) if letter == " "]
    if not spaces:
        return [text]
    middle = min(spaces, key=lambda place: abs(2 * place + 1 - len(text)))
    return [text[:middle], text[middle + 1 :]]


def width_in_halves(text: str, metrics: QFontMetrics) -> int:
    return max(map(metrics.horizontalAdvance, halves(text)))


def wants_two_lines(text: str, metrics: QFontMetrics, width: int) -> bool:
    return " " in text and metrics.horizontalAdvance(text) > width


def on_two_lines(text: str, metrics: QFontMetrics, width: int) -> str:
    """If it is too long for one. The start of the first is kept, and the end of the second."""
    *first, last = halves(text) if wants_two_lines(text, metrics, width) else [text]
    modes = Qt.TextElideMode
    lines = [elided(line, metrics, modes.ElideRight, width) for line in first]
    return "\n".join([*lines, elided(last, metrics, modes.ElideMiddle, width)])


def lines_when_wrapped(text: str, metrics: QFontMetrics, width: int) -> int:
    box = metrics.boundingRect(QRect(0, 0, width, 0), Qt.TextFlag.TextWordWrap.value, text)
    return max(1, round(box.height() / metrics.lineSpacing()))
