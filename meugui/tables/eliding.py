"""Shortening a label to fit, without leaving part of a number to pass for the whole."""

import re

from PySide6.QtCore import Qt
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
