"""Making the Tab key follow the layout, whatever the order in which widgets were made."""

from collections.abc import Iterator
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def order_tab_stops(*parts: QWidget | None) -> None:
    for first, second in pairwise(stop for part in parts for stop in _stops(part)):
        if first.window() is second.window():
            QWidget.setTabOrder(first, second)


def _stops(widget: QWidget | None) -> Iterator[QWidget]:
    if isinstance(widget, QScrollArea):
        yield from _stops(widget.widget())
    elif isinstance(widget, QSplitter | QTabWidget):
        if isinstance(widget, QTabWidget):
            yield widget.tabBar()
        for index in range(widget.count()):
            yield from _stops(widget.widget(index))
    elif widget is not None:
        takes_tab = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        if takes_tab and not (widget.focusProxy() and widget.layout()):
            yield widget
        elif (layout := widget.layout()) is not None:
            yield from _stops_in(layout)


def _stops_in(layout: QLayout) -> Iterator[QWidget]:
    for index in range(layout.count()):
        if (item := layout.itemAt(index)) is not None:
            inner = item.layout()
            yield from _stops(item.widget()) if inner is None else _stops_in(inner)
