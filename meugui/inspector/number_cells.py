"""The cells of a parameter's formulas, which complete names and show beside their values."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QWidget

from meugui import theme
from meugui.document.document import Document
from meugui.inspector.parameter_model import FORMULA_ROLE
from meugui.inspector.rows import Index
from meugui.tables.entry import Entry
from meugui.widgets.eliding import elided
from meugui.widgets.looks import RIGHT

_PADDING, _ICON = 8, 22
_EDITOR_WIDTH = 300


class NumberCells(QStyledItemDelegate):
    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        entry = Entry(parent)
        entry.offer(self._document.diagram.assumptions)
        return entry

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        """Over the next cells too, to leave room for a formula."""
        box, view = option.rect, editor.parentWidget()
        room = view.width() - box.left() if view else 0
        editor.setGeometry(
            box.x(), box.y(), max(box.width(), min(_EDITOR_WIDTH, room)), box.height()
        )

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        """A fault keeps its colour while the cell is selected."""
        super().initStyleOption(option, index)
        option.palette.setBrush(QPalette.ColorRole.HighlightedText, option.palette.text())
        option.textElideMode = cut = Qt.TextElideMode.ElideRight
        room = option.rect.width() - 2 * _PADDING - _ICON * (not option.icon.isNull())
        if room > 0:  # else Qt asks for the full size
            option.text = elided(option.text, option.fontMetrics, cut, room)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if formula := index.data(FORMULA_ROLE):
            metrics = option.fontMetrics
            box = option.rect.adjusted(4, 0, -_PADDING - metrics.horizontalAdvance(index.data()), 0)
            room = box.width() - metrics.horizontalAdvance(" = ")
            text = elided(" ".join(formula.split()), metrics, Qt.TextElideMode.ElideRight, room)
            painter.save()
            painter.setPen(QColor(theme.current().muted))
            painter.drawText(box, RIGHT, f"{text} = ")
            painter.restore()
