"""The manual, read from the same Markdown pages as the project's docs."""

import re
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QDesktopServices,
    QGuiApplication,
    QImage,
    QKeySequence,
    QShortcut,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from meugui import theme
from meugui.resources import DOCS

_FIRST_PAGES = (
    "tutorial",
    "tutorial-drug",
    "tutorial-cost-effectiveness",
    "window",
    "editor",
    "tables",
    "formulas",
    "conditions",
    "quantities",
    "time",
    "criteria",
    "uncertainty",
    "results",
    "solvers",
    "analyses",
    "report",
    "formats",
)
_PICTURE_WIDTH = 720


class Manual(QWidget):
    def __init__(self, owner: QWidget) -> None:
        # Desktops keep a window in front of its parent, so this has none.
        super().__init__()
        QShortcut(QKeySequence.StandardKey.Cancel, self).activated.connect(self.close)
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        owner.destroyed.connect(self.close)
        owner.destroyed.connect(self.deleteLater)
        self.setWindowTitle("meugui manual")
        self.resize(1070, 660)
        first = [DOCS / f"{name}.md" for name in _FIRST_PAGES]
        self._pages = [p for p in dict.fromkeys([*first, *sorted(DOCS.glob("*.md"))]) if p.exists()]
        self.contents = QListWidget()
        self.contents.addItems([_title(page) for page in self._pages])
        self.contents.setProperty("role", "contents")
        self.contents.ensurePolished()  # before its rows are measured
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentRowChanged.connect(self._load)
        self.search = QLineEdit(placeholderText="Find in the manual")
        self.search.returnPressed.connect(self._find_next)
        self.browser = QTextBrowser()
        self.browser.setFrameShape(QFrame.Shape.NoFrame)
        self.browser.setOpenLinks(False)
        self.browser.anchorClicked.connect(self._follow)
        side = QWidget()
        side.setFixedWidth(260)
        column = QVBoxLayout(side)
        column.addWidget(self.search)
        column.addWidget(self.contents)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        row.addWidget(side)
        row.addWidget(self.browser, 1)

    def show_page(self, name: str) -> None:
        self.contents.setCurrentRow([page.stem for page in self._pages].index(name))
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.isVisible():
            self._load(self.contents.currentRow())

    def _load(self, row: int) -> None:
        document = self.browser.document()
        document.setMarkdown(self._pages[row].read_text(encoding="utf-8"))
        _typeset(document)
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)

    def _follow(self, url: QUrl) -> None:
        if not url.isRelative():
            QDesktopServices.openUrl(url)
        elif DOCS / url.path() in self._pages:
            self.show_page(Path(url.path()).stem)
        self.browser.scrollToAnchor(url.fragment())

    def _find_next(self) -> None:
        for _ in range(len(self._pages) + 1):
            if self.browser.find(self.search.text()):
                return
            self.contents.setCurrentRow((self.contents.currentRow() + 1) % len(self._pages))


def _title(page: Path) -> str:
    return page.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


def _typeset(document: QTextDocument) -> None:
    """Qt's Markdown is set solid, with pictures at their full size: give it room to be read."""
    document.setDocumentMargin(28)
    editing = QTextCursor(document)
    editing.beginEditBlock()
    block = document.begin()
    while block.isValid():
        cursor, style = QTextCursor(block), block.blockFormat()
        if style.headingLevel():
            style.setTopMargin(20)
            style.setBottomMargin(8)
            anchor, name = QTextCharFormat(), re.sub(r"[^\w -]", "", block.text().lower())
            anchor.setAnchor(True)
            anchor.setAnchorNames([name.replace(" ", "-")])
            cursor.mergeBlockCharFormat(anchor)
        elif style.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            style.setBackground(QColor(theme.current().window))
        elif not _fit_pictures(block) and cursor.currentTable() is None:
            style.setLineHeight(125, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
        cursor.setBlockFormat(style)
        block = block.next()
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            ruled = table.format()
            ruled.setBorderCollapse(True)
            ruled.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            ruled.setBorderBrush(QColor(theme.current().border))
            ruled.setCellPadding(5)
            table.setFormat(ruled)
    editing.endEditBlock()


def _fit_pictures(block: QTextBlock) -> bool:
    """Returns whether the block has any."""
    pictures = [run for run in block.textFormats() if run.format.isImageFormat()]
    for run in pictures:
        style = run.format.toImageFormat()
        image = QImage(str(DOCS / style.name()))
        if image.width() > _PICTURE_WIDTH:
            # Scaled here, because the browser's own scaling is coarse.
            pixels = round(_PICTURE_WIDTH * QGuiApplication.primaryScreen().devicePixelRatio())
            image = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
            style.setWidth(_PICTURE_WIDTH)
        cursor = QTextCursor(block)
        block.document().addResource(
            QTextDocument.ResourceType.ImageResource, QUrl(style.name()), image
        )
        cursor.setPosition(block.position() + run.start)
        cursor.setPosition(cursor.position() + run.length, QTextCursor.MoveMode.KeepAnchor)
        cursor.setCharFormat(style)
    return bool(pictures)
