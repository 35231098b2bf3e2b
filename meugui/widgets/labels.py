"""Labels of plain text that never force their panel wider."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QLabel, QSizePolicy

from meugui.text import plain_label, unbroken
from meugui.widgets.looks import scaled

_LONG_WORD = re.compile(r"\w{21,}")
_PIECE = re.compile(r"[^_]{0,15}_|.{16}")


def paragraph(factor: float = 1, bold: bool = False) -> QLabel:
    """Wrapping plain text that can be copied, and never forces its dock wider."""
    label = plain_label(wrap=True)
    label.setFont(scaled(label.font(), factor, bold))
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    label.setMinimumWidth(1)
    return label


def caption(wrap: bool = False) -> QLabel:
    """Plain text that takes whatever room its row has left."""
    label = plain_label(wrap=wrap)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return label


def heading(text: str = "") -> QLabel:
    """The title of a page."""
    label = plain_label(text)
    label.setFont(scaled(label.font(), 1.4, bold=True))
    return label


def invitation(text: str = "") -> QLabel:
    """What an empty panel says."""
    label = plain_label(text, wrap=True)
    label.setProperty("role", "muted")
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    label.setContentsMargins(60, 0, 60, 0)
    return label


def field_label(text: str = "") -> QLabel:
    label = plain_label(text)
    label.setProperty("role", "muted")
    return label


def breakable(text: str) -> str:
    """Let a very long name wrap, after an underscore if it can, but no amount lose its sign."""
    return _LONG_WORD.sub(lambda word: _PIECE.sub("\\g<0>\u200b", word[0]), unbroken(text))


def say(label: QLabel, text: str, colour: str) -> None:
    """Give a label its text and colour; without text it takes no room."""
    palette = label.palette()
    palette.setColor(QPalette.ColorRole.WindowText, QColor(colour))
    label.setPalette(palette)
    label.setText(breakable(text))
    label.setVisible(bool(text))
