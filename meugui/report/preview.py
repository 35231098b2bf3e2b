"""A report's pages, one below the other."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from meugui import theme
from meugui.worker import Worker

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
        self._images: dict[int, QImage] = {}
        self._decoder = Worker(self)
        self._decoder.finished.connect(self._take)
        self._shape = QSize(210, 297)

    def show_pages(self, pages: Sequence[bytes]) -> None:
        """The old ones stay in sight until these are ready."""
        self.pages = pages
        self._fit()
        self._decode({})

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
            for number in seen:
                if number in self._images:
                    painter.drawImage(self._place(number), self._images[number])
                else:
                    painter.fillRect(self._place(number), theme.LIGHT.surface)
        if not (self._decoder.busy or self._images.keys() >= set(seen)):
            self._decode(self._images)

    def _decode(self, known: dict[int, QImage]) -> None:
        """The pages in sight and their neighbours."""
        pages, step = self.pages, self._place(1).top() - self._place(0).top()
        first = self.verticalScrollBar().value() // step
        near = range(max(0, first - 1), min(len(pages), first + 3 + self.height() // step))
        self._decoder.start(lambda _: {n: known.get(n) or _decoded(pages[n]) for n in near})

    def _take(self, images: dict[int, QImage]) -> None:
        self._images = images
        self._shape = next((image.size() for image in images.values()), self._shape)
        self._fit()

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


def _decoded(page: bytes) -> QImage:
    return QImage.fromData(page).convertToFormat(QImage.Format.Format_RGB32)
