"""Copying and saving a chart, as a picture or as its data. Pictures are in the light theme."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QBuffer, QEvent, QObject, Qt
from PySide6.QtGui import QImage, QImageWriter, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QWidget

from engine.errors import EngineError
from engine.files import write_atomically
from engine.narration.chart import Chart
from engine.narration.plotting import reading
from engine.narration.plotting.layout import laid_out
from engine.narration.plotting.picture import Picture
from engine.narration.plotting.svg import svg
from engine.spreadsheet import save_csv, to_csv
from meugui import theme
from meugui.plots import painting
from meugui.widgets import dialogs
from meugui.widgets.regional import system_marks
from meugui.widgets.spreadsheet_copy import copy_records

BUTTON = 24  # pixels that a chart keeps free in its top right corner

_KINDS = {"PNG image": (".png",), "SVG drawing": (".svg",), "Data as CSV": (".csv",)}
_SIZE = 760, 420  # which suits a slide or a page, whatever the window's shape
_SCALE = 2


class ShareButton(QToolButton):
    """Sits in a chart's corner. Its menu is the chart's context menu too."""

    def __init__(self, view: QWidget, make: Callable[[theme.Theme], Chart]) -> None:
        super().__init__(view, autoRaise=True)
        self.setToolTip("Copy or save this chart")
        self._make = make
        self.setAccessibleName(self.toolTip())
        self.setIcon(theme.icon("image"))
        self.setFixedSize(BUTTON, BUTTON)
        self.setStyleSheet("QToolButton { padding: 0; } ::menu-indicator { image: none; }")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        menu = QMenu(self)
        menu.addAction("&Copy Picture", self.copy_picture)
        menu.addAction("Copy &Data", self.copy_data)
        menu.addAction("&Save As…", self._ask_to_save)
        self.setMenu(menu)
        view.addActions(menu.actions())
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The Copy key is taken here, or the window's Edit menu would have it."""
        if not (isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy)):
            return False
        if event.type() == QEvent.Type.KeyPress and self.isVisible():
            self.copy_picture()
        event.accept()
        return True

    def offer(self, has_chart: bool, right: int) -> None:
        self.setVisible(has_chart)
        self.move(right - BUTTON - 2, 2)
        for action in self.menu().actions():
            action.setEnabled(has_chart)

    def copy_picture(self) -> None:
        QApplication.clipboard().setImage(self._image(self._make(theme.LIGHT)))

    def copy_data(self) -> None:
        records = reading.data(self._make(theme.LIGHT)).records()
        copy_records(records)

    def save(self, path: Path) -> None:
        chart = self._make(theme.LIGHT)
        match path.suffix.lower():
            case ".csv":
                save_csv(path, to_csv(reading.data(chart).records(), system_marks()))
            case ".svg":
                words = self.font().family(), reading.title(chart), reading.description(chart)
                write_atomically(path, svg(self._picture(chart), *words).encode())
            case _:
                save_png(self._image(chart), path)

    def _ask_to_save(self) -> None:
        suggestion = dialogs.last_folder() / "chart.png"
        if path := dialogs.choose_to_write(self, "Save Chart", suggestion, _KINDS):
            try:
                self.save(path)
            except EngineError as error:
                dialogs.complain(self, f"“{path.name}” could not be saved.", str(error))

    def _picture(self, chart: Chart) -> Picture:
        height = None if chart.rows else _SIZE[1]  # a list has every row
        font = painting.lettering(self.font())
        return laid_out(chart, theme.LIGHT, font, _SIZE[0], height, margin=12)

    def _image(self, chart: Chart) -> QImage:
        return at_natural_size(painting.image(self._picture(chart), self.font(), _SCALE))


def at_natural_size(image: QImage) -> QImage:
    """So that a document shows it as large as the window did."""
    image.setDotsPerMeterX(round(image.devicePixelRatio() * 96 / 0.0254))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def save_png(image: QImage, path: Path) -> None:
    QImageWriter(buffer := QBuffer(), b"png").write(image)
    write_atomically(path, bytes(buffer.data().data()))
