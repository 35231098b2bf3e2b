"""Showing users' text as text: Qt would otherwise read it as markup."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget


def plain_label(text: str = "", parent: QWidget | None = None, wrap: bool = False) -> QLabel:
    label = QLabel(parent)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def escaped(text: str) -> str:
    """For rich text."""
    return html.escape(text).replace("\n", "<br>")


def tooltip(text: str) -> str:
    return f"<qt>{escaped(text)}</qt>" if text else ""


def unbroken(text: str) -> str:
    """A line may otherwise break between a minus and a currency sign, and turn a loss to a gain."""
    return re.sub(r"−(?=[^\w\s])", "−\N{WORD JOINER}", text)


def menu_text(text: str) -> str:
    """For menus, buttons and tabs, where a lone ampersand marks a shortcut."""
    return text.replace("&", "&&")
