"""Rows and columns of widgets. Without a ``spacing``, they take the style's."""

from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from meugui.widgets.labels import heading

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


def page_top(title: str | QLabel, note: QLabel | None, *tools: QWidget) -> QVBoxLayout:
    """The top of a full-size page: its title beside its tools, and a note below them."""
    label = heading(title) if isinstance(title, str) else title
    row = hbox(spacing=6)
    row.addWidget(label, 1)
    for tool in tools:
        row.addWidget(tool)
    row.addStrut(label.fontMetrics().height() + 10)  # so that nothing jumps as tools come and go
    top = vbox(margins=(18, 10, 12, 8), spacing=4)
    top.addLayout(row)
    if note is not None:
        top.addWidget(note)
    return top
