"""The widget that shows an analysis as a chart."""

import textwrap
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QScrollBar, QSizePolicy, QToolTip, QWidget

from engine.narration.chart import Chart
from engine.narration.plotting import reading
from engine.narration.plotting.layout import laid_out
from engine.narration.plotting.picture import Discs, Picture
from meugui import theme
from meugui.plots import painting
from meugui.plots.sharing import BUTTON, ShareButton
from meugui.text import escaped
from meugui.theme import Theme
from meugui.widgets.layouts import hbox

_TABBING = Qt.WidgetAttribute.WA_KeyboardFocusChange
_MARGIN = 10
_TALLEST_ROW, _TRIMMINGS = 3, 5.5  # lines of text: for a bar, and for the legend and the axis
_MOST_ENTRIES = 16  # in a read-out


class ChartView(QWidget):
    """Draws a chart again for a new theme or size, and in grey while it is disabled."""

    row_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.chart: Chart | None = None  # None until it is drawn
        self.picture: Picture | None = None
        self.read_out: reading.Reading | None = None
        self._make: Callable[[Theme], Chart] | None = None
        self._message = self._note = ""
        self._image: QImage | None = None  # so that a hover need not draw it all again
        # Showing or hiding a child while painting can crash Qt, so that comes after.
        self._painted = QTimer(self, singleShot=True, interval=0)
        self._painted.timeout.connect(self._arrange_controls)
        self.share = ShareButton(self, self._made)
        # The rows scroll within the plot, so that the value axis stays in sight.
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.scroll_bar.valueChanged.connect(self._lay_out_again)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.show_message("")

    def show_chart(self, make: Callable[[Theme], Chart], note: str = "") -> None:
        """``note`` explains the chart, on a hover over its top."""
        self._make, self.chart, self._note = make, None, note
        self._lay_out_again()

    def show_message(self, text: str) -> None:
        self._make = self.chart = self.picture = None
        self._message = text
        self.setAccessibleName("Chart")
        self.setAccessibleDescription(text)
        self.scroll_bar.hide()
        self.share.offer(False, 0)
        self._lay_out_again()

    def useful_height(self) -> int | None:
        """Past which a few bars would only leave a gap below them."""
        if self._make is None or not (rows := self._current_chart().rows):
            return None
        return round((_TALLEST_ROW * rows + _TRIMMINGS) * self.fontMetrics().height())

    def sizeHint(self) -> QSize:
        return QSize(600, 480)

    def minimumSizeHint(self) -> QSize:
        return QSize(220, 110)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        kinds = QEvent.Type.EnabledChange, QEvent.Type.PaletteChange, QEvent.Type.FontChange
        if event.type() in kinds:
            self.chart = None
            self._lay_out_again()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out_again()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.scroll_bar.isVisible():
            QApplication.sendEvent(self.scroll_bar, event)
        else:
            event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.scroll_bar.keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.picture is not None and event.button() == Qt.MouseButton.LeftButton:
            _, y = self.picture.frame.value(event.position().x(), event.position().y())
            if (row := round(-y)) in self.picture.rows:
                self.row_clicked.emit(row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.chart is None or self.picture is None:
            return
        at = event.position()
        found = reading.reading(self.chart, self.picture.frame, at.x(), at.y())
        if self._note and at.y() < self.picture.frame.box.top:
            found = reading.Reading("", [("", line) for line in textwrap.wrap(self._note, 60)])
        if found != self.read_out:
            self.read_out = found
            QToolTip.showText(event.globalPosition().toPoint(), _rich(found) if found else "", self)
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.read_out = None
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        if self._image is None and self._make is not None:
            self._draw()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours.surface)
            if self._image is None or self.picture is None:
                painter.setPen(QColor(colours.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(24, 0, -24, 0), flags, self._message)
                return
            painter.drawImage(QPointF(), self._image)
            if self.read_out is not None:
                spots = self.picture.frame.pixels(self.read_out.spots)
                painting.paint(painter, Discs(spots, colours.text, 4, inside=colours.surface))
            if self.hasFocus() and self.window().testAttribute(_TABBING):
                painter.setPen(QColor(colours.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))

    def _made(self, colours: Theme) -> Chart:
        assert self._make is not None
        return self._make(colours)

    def _lay_out_again(self) -> None:
        self._image = self.read_out = None
        self.update()

    def _colours(self) -> Theme:
        return theme.current() if self.isEnabled() else _greyed(theme.current())

    def _current_chart(self) -> Chart:
        if (chart := self.chart) is None:
            chart = self.chart = self._made(self._colours())
            self.setAccessibleName(reading.title(chart))
            self.setAccessibleDescription(reading.description(chart))
        return chart

    def _draw(self) -> None:
        chart, colours = self._current_chart(), self._colours()
        bar, thickness = self.scroll_bar, self.scroll_bar.sizeHint().width()
        picture = self.picture = laid_out(
            chart,
            colours,
            painting.lettering(self.font()),
            self.width() - thickness * bool(chart.rows),
            self.height(),
            margin=_MARGIN,
            corner=BUTTON,
            first_row=bar.value(),
        )
        self._image = painting.image(picture, self.font(), self.devicePixelRatioF())
        self._painted.start()

    def _arrange_controls(self) -> None:
        chart, picture, bar = self.chart, self.picture, self.scroll_bar
        if chart is None or picture is None:
            return
        thickness = bar.sizeHint().width()
        bar.setPageStep(len(picture.rows))
        bar.setMaximum(chart.rows - len(picture.rows))
        bar.setGeometry(self.width() - thickness, BUTTON + 4, thickness, self.height() - BUTTON - 4)
        bar.setVisible(bar.maximum() > 0)
        self.share.offer(True, self.width())


class ChartPair(QWidget):
    """One chart, or two side by side."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.second = ChartView(), ChartView()
        row = hbox(self, spacing=0)
        row.addWidget(self.first, 1)
        row.addWidget(self.second, 1)

    def show_charts(self, *makers: Callable[[Theme], Chart]) -> None:
        self.second.setVisible(len(makers) > 1)
        for view, make in zip((self.first, self.second), makers, strict=False):
            view.show_chart(make)


def made_ahead(make: Callable[[Theme], Chart], colours: Theme) -> Callable[[Theme], Chart]:
    """For a worker to call, if the chart takes longer to make than a frame allows."""
    chart = make(colours)
    return lambda wanted: chart if wanted is colours else make(wanted)


def _rich(found: reading.Reading) -> str:
    lines = [f"<b>{escaped(found.heading)}</b>"] * bool(found.heading) + [
        f'<span style="color:{colour}">■</span> ' * bool(colour) + escaped(text)
        for colour, text in found.entries[:_MOST_ENTRIES]
    ]
    return f'<p style="white-space:pre">{"<br>".join(lines)}</p>'


def _greyed(colours: Theme) -> Theme:
    greys = [theme.mix(colours.muted, colours.surface, share) for share in (0.3, 0.6)]
    return replace(colours, series=tuple(greys * 4), text=colours.muted, bad=colours.muted)
