"""The list that drops from a formula's cursor, for cells and the formula editor alike."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QObject, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QCompleter, QLineEdit, QPlainTextEdit, QTreeView

from meugui import theme
from meugui.tables.completion import Vocabulary, Word
from meugui.widgets.controls import ENTER_KEYS

_WIDEST_NAME, _WIDEST_DETAIL = 280, 360


def qt_length(text: str) -> int:
    """Qt counts positions in UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def split_at(text: str, position: int) -> tuple[str, str]:
    """The text before and after one of Qt's positions."""
    before = text.encode("utf-16-le")[: 2 * position].decode("utf-16-le", "ignore")
    return before, text[len(before) :]


class Suggestions(QObject):
    """``around()`` gives the text on each side of the cursor.

    ``replace(start, end, text)`` writes between two of Qt's positions.
    """

    def __init__(
        self,
        field: QLineEdit | QPlainTextEdit,
        around: Callable[[], tuple[str, str]],
        replace: Callable[[int, int, str], None],
    ) -> None:
        super().__init__(field)
        self.vocabulary: Vocabulary | None = None
        self.words: list[Word] = []
        self._field, self._around, self._replace = field, around, replace
        self._begun = 0
        self._model = QStandardItemModel(self)
        self._completer = QCompleter(self._model, self)
        self._completer.setWidget(field)
        self._completer.activated[QModelIndex].connect(self._take_row)  # type: ignore[index]
        self._popup: QTreeView | None = None  # most fields never need one

    @property
    def showing(self) -> bool:
        return self._popup is not None and self._popup.isVisible()

    def suggest(self, asked: bool = False) -> None:
        vocabulary, before = self.vocabulary, self._around()[0]
        self._begun, self.words = vocabulary.complete(before, asked) if vocabulary else (0, [])
        if not self.words:
            self.hide()
            return
        popup = self._popup = self._popup or self._make_popup()
        self._fill()
        width = self._field.fontMetrics().horizontalAdvance
        measure = popup.fontMetrics().horizontalAdvance
        names = min(_WIDEST_NAME, max(measure(word.name) for word in self.words)) + 48
        details = min(_WIDEST_DETAIL, max(measure(word.detail) for word in self.words))
        popup.setColumnWidth(0, names)
        place = self._field.cursorRect().adjusted(0, 0, 0, 6)
        place.moveLeft(max(0, place.left() - width(before[len(before) - self._begun :]) - 24))
        place.setWidth(names + details + 36)
        self._completer.complete(place)

    def hide(self) -> None:
        if self._popup:
            self._popup.hide()

    def take_key(self, event: QKeyEvent) -> bool:
        """Ctrl+Space asks for words. Tab takes one, and Enter does only if one was chosen."""
        key = event.key()
        if key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.suggest(asked=True)
            return True
        if not (self._popup and self.showing):
            return False
        row = self._popup.currentIndex().row()
        moves = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Home, Qt.Key.Key_End)
        if key in (*ENTER_KEYS, *moves, Qt.Key.Key_Tab, Qt.Key.Key_Escape):
            self.hide()
        if key == Qt.Key.Key_Tab or (key in ENTER_KEYS and row >= 0):
            self._take(self.words[max(row, 0)])
            return True
        return key == Qt.Key.Key_Escape

    def _make_popup(self) -> QTreeView:
        popup = QTreeView()
        popup.setHeaderHidden(True)
        popup.setRootIsDecorated(False)
        popup.setUniformRowHeights(True)
        popup.header().setMinimumSectionSize(0)
        popup.header().setDefaultSectionSize(0)  # the details stretch over what the names leave
        popup.setAllColumnsShowFocus(True)
        popup.setStyleSheet(
            "QTreeView { border: 1px solid palette(dark); } QTreeView::item { padding: 1px 4px; }"
        )
        self._completer.setPopup(popup)
        popup.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        return popup

    def _fill(self) -> None:
        blank = QPixmap(16, 16)
        blank.fill(Qt.GlobalColor.transparent)
        self._model.setRowCount(0)
        for word in self.words:
            name, detail = (QStandardItem(" ".join(t.split())) for t in (word.name, word.detail))
            name.setIcon(theme.icon(word.icon) if word.icon else QIcon(blank))
            detail.setForeground(QColor(theme.current().muted))
            self._model.appendRow([name, detail])

    def _take_row(self, index: QModelIndex) -> None:
        self._take(self.words[index.row()])

    def _take(self, word: Word) -> None:
        before, after = self._around()
        closed = word.spelt[-1] in '"](' and after.startswith(word.spelt[-1])
        start = qt_length(before[: len(before) - self._begun])
        self._replace(start, qt_length(before) + closed, word.spelt)
        self.hide()
