"""A short list that pops up on the canvas, and that typing narrows down."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QPoint, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QListView, QWidget

from meugui.text import plain_label
from meugui.widgets.controls import ENTER_KEYS
from meugui.widgets.layouts import vbox

_STEPPING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_WIDTH, _MOST_ROWS = 280, 9


class Chooser(QFrame):
    """``options`` are the texts, by the key that ``then`` is given."""

    def __init__(
        self,
        parent: QWidget,
        prompt: str,
        options: Mapping[str, str],
        then: Callable[[str], object],
    ) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._options, self._then = options, then
        self._keys: list[str] = []
        self.field, self.list = QLineEdit(placeholderText="Type part of a name"), QListView()
        self._model = QStringListModel(self)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.setFixedWidth(_WIDTH)
        self.list.setModel(self._model)
        self.list.setUniformItemSizes(True)
        self.list.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setStyleSheet("QListView::item { padding: 2px 3px; }")
        self.list.clicked.connect(self._choose)
        self.field.textChanged.connect(self._narrow)
        layout = vbox(self, margins=(8, 8, 8, 8), spacing=6)
        layout.addWidget(plain_label(prompt, wrap=True))
        for widget in (self.field, self.list):
            widget.setAccessibleName(prompt)
            widget.installEventFilter(self)
            layout.addWidget(widget)
        self._narrow("")
        rows = min(len(options), _MOST_ROWS)
        self.list.setFixedHeight(rows * self.list.sizeHintForRow(0) + 8)

    def pop_up(self, near: QPoint) -> None:
        self.adjustSize()
        screen = self.screen().availableGeometry()
        x = max(screen.left(), min(near.x(), screen.right() - self.width()))
        self.move(x, max(screen.top(), min(near.y(), screen.bottom() - self.height())))
        self.show()
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in ENTER_KEYS:
            self._choose()
            return True
        if event.key() in _STEPPING and watched is self.field:
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _narrow(self, text: str) -> None:
        """A whole name comes first, so that it can be chosen even if it is part of others."""
        typed, keys = text.casefold().strip(), list(self._options)
        for word in typed.split():
            keys = [key for key in keys if word in self._options[key].casefold()]
        self._keys = sorted(keys, key=lambda key: self._options[key].casefold() != typed)
        self._model.setStringList([" ".join(self._options[key].split()) for key in self._keys])
        self.list.setCurrentIndex(self._model.index(0))

    def _choose(self) -> None:
        if (row := self.list.currentIndex().row()) >= 0:
            self.close()
            self._then(self._keys[row])
