"""A report's pages, one below the other."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from meugui import theme

_GAP = 16
_WIDEST = 900
_LINE = 40  # pixels for each step of the wheel or an arrow key


class Preview(QAbstractScrollArea):
    """Only the pages in sight are decoded, so a long report costs no more than a short one."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview of the pages")
        self.setFrameShape(QAbstractScrollArea.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.verticalScrollBar().setSingleStep(_LINE)
        self.pages: Sequence[bytes] = ()  # as PNG files
        self.message = ""
        self._decoded: dict[int, QPixmap] = {}
        self._shape = QSize(210, 297)

    def show_pages(self, pages: Sequence[bytes]) -> None:
        self.pages, self._decoded = pages, {}
        self._shape = self._page(0).size()
        self._fit()

    def show_message(self, text: str) -> None:
        self.pages, self.message = (), text
        self._fit()

    @property
    def page_width(self) -> int:
        return max(1, min(_WIDEST, self.viewport().width() - 2 * _GAP))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, view = theme.current(), self.viewport().rect()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(view, QColor(theme.mix(colours.window, colours.muted, 0.16)))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if not self.pages:
                painter.setPen(QColor(colours.muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(view.adjusted(40, 0, -40, 0), flags, self.message)
            seen = [n for n in range(len(self.pages)) if self._place(n).intersects(view)]
            self._decoded = {number: self._page(number) for number in seen}
            for number, page in self._decoded.items():
                painter.drawPixmap(self._place(number), page)

    def _page(self, number: int) -> QPixmap:
        if number not in self._decoded:
            self._decoded[number] = QPixmap()
            self._decoded[number].loadFromData(self.pages[number])
        return self._decoded[number]

    def _place(self, number: int) -> QRect:
        width = self.page_width
        height = round(width * self._shape.height() / self._shape.width())
        top = _GAP + number * (height + _GAP) - self.verticalScrollBar().value()
        return QRect((self.viewport().width() - width) // 2, top, width, height)

    def _fit(self) -> None:
        bar, room = self.verticalScrollBar(), self.viewport().height()
        bar.setPageStep(room)
        bar.setMaximum(max(0, self._place(len(self.pages)).top() + bar.value() - room))
        self.viewport().update()
