"""The themed pyqtgraph widget that every chart uses."""

from collections.abc import Iterable
from typing import Any

import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from meugui import theme
from meugui.text import escaped


def series_colour(index: int) -> str:
    colours = theme.current().series
    return colours[index % len(colours)]


def pen(colour: str, width: float = 2, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    result: QPen = pg.mkPen(colour, width=width, style=style)
    return result


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """A chart whose methods take plain text. pyqtgraph's own methods need ``text.escaped``.

    The axes follow the theme; what is drawn on them should be drawn again on ``theme_changed``.
    """

    theme_changed = Signal()

    def __init__(
        self,
        x_label: str = "",
        y_label: str = "",
        legend: bool = False,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent, enableMenu=False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._theme = theme.current()
        self._message = ""
        self._labels = x_label, y_label
        self.plotItem.setContentsMargins(4, 10, 14, 2)
        self.plotItem.hideButtons()
        self.plotItem.setMouseEnabled(x=False, y=False)
        self.plotItem.showGrid(x=False, y=True, alpha=0.15)
        for side in ("bottom", "left"):
            self.plotItem.getAxis(side).enableAutoSIPrefix(False)
            self.plotItem.getAxis(side).setStyle(maxTickLevel=1, maxTextLevel=1)
        if legend:
            self.plotItem.addLegend(offset=(-8, 4), verSpacing=-4)
        self._restyle()

    def set_labels(self, x_label: str, y_label: str) -> None:
        if self._labels != (x_label, y_label):
            self._labels = x_label, y_label
            self._restyle()

    def set_ticks(self, side: str, ticks: Iterable[tuple[float, str]] | None) -> None:
        """Name positions on the "left" or "bottom" axis; None brings the numbers back."""
        self.plotItem.getAxis(side).setTicks(None if ticks is None else [list(ticks)])

    def set_message(self, text: str) -> None:
        """Show this in place of the chart, until it is set to ""."""
        self._message = text
        self.plotItem.setVisible(not text)
        self.viewport().update()

    def add_line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        name: str = "",
        series: int = 0,
        dashed: bool = False,
        **options: Any,
    ) -> pg.PlotDataItem:
        """``name`` goes in the legend, and ``options`` to ``pyqtgraph.PlotDataItem``."""
        style = {"pen": pen(series_colour(series), dashed=dashed), "antialias": True} | options
        return self.plotItem.plot(x, y, name=escaped(name) or None, **style)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # pyqtgraph's constructor raises this event too, before there is a theme to compare.
        known = self.__dict__.get("_theme")
        if event.type() == QEvent.Type.PaletteChange and known not in (None, theme.current()):
            self._theme = theme.current()
            self._restyle()
            self.theme_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self._message:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(self._theme.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, self._message)

    def _restyle(self) -> None:
        self.setBackground(self._theme.surface)
        for side, label in zip(("bottom", "left"), self._labels, strict=True):
            axis = self.plotItem.getAxis(side)
            axis.setPen(self._theme.border)
            axis.setTickPen(self._theme.muted)
            axis.setTextPen(self._theme.muted)
            axis.setLabel(escaped(label), color=self._theme.muted)
            axis.showLabel(bool(label))
        if (legend := self.plotItem.legend) is not None:
            backing = QColor(self._theme.surface)
            backing.setAlpha(215)
            legend.setBrush(backing)
            legend.setLabelTextColor(self._theme.text)
