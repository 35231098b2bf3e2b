"""Rows and columns of widgets. Without a ``spacing``, they take the style's."""

from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

Margins = tuple[int, int, int, int]  # left, top, right, bottom


def hbox(
    parent: QWidget | None = None, margins: Margins = (0, 0, 0, 0), spacing: int = -1
) -> QHBoxLayout:
    layout = QHBoxLayout() if parent is None else QHBoxLayout(parent)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    return layout


def vbox(
    parent: QWidget | None = None, margins: Margins = (0, 0, 0, 0), spacing: int = -1
) -> QVBoxLayout:
    layout = QVBoxLayout() if parent is None else QVBoxLayout(parent)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    return layout


def beside(*shares: tuple[QWidget, int]) -> QWidget:
    """Widgets side by side, each with its share of the width."""
    row = hbox(whole := QWidget(), spacing=0)
    for widget, share in shares:
        row.addWidget(widget, share)
    return whole


def tool_row(panel: QWidget, text: QLabel, *tools: QWidget) -> QVBoxLayout:
    """Lay a panel out with a caption and its tools along the top; the body is added below."""
    row = hbox(margins=(10, 3, 8, 3), spacing=6)
    row.addWidget(text, 1)
    row.addStretch()
    for tool in tools:
        row.addWidget(tool)
    layout = vbox(panel, spacing=0)
    layout.addLayout(row)
    return layout
