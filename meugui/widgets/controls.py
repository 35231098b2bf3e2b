"""Buttons, lists and keys."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTabBar,
    QToolButton,
    QTreeWidget,
)

ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_WIDEST_POPUP = 640


def action_button(action: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(action)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return button


def text_button(text: str, tip: str, run: Callable[[], object]) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setToolTip(tip)
    button.clicked.connect(run)
    return button


def flat_list() -> QTreeWidget:
    """A read-only table of a few rows."""
    table = QTreeWidget()
    table.setRootIsDecorated(False)
    table.setUniformRowHeights(True)
    table.setFrameShape(QFrame.Shape.NoFrame)
    table.setStyleSheet("QTreeView::item { padding: 0 5px; }")
    return table


class DropDown(QComboBox):
    """A list whose entry loses its middle where it does not fit, and is whole once open."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 28, _WIDEST_POPUP))
        super().showPopup()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionComboBox())
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(box, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)


class ViewTabs(QTabBar):
    """The views of one subject. ``currentChanged`` tells only of the user's choices."""

    def __init__(self, name: str) -> None:
        super().__init__(drawBase=False, expanding=False, documentMode=True)
        self.setAccessibleName(name)

    @property
    def titles(self) -> list[str]:
        return [self.tabText(index) for index in range(self.count())]

    @property
    def title(self) -> str:
        return self.tabText(self.currentIndex())

    def offer(self, titles: Sequence[str], wanted: str = "") -> None:
        with QSignalBlocker(self):
            if list(titles) != self.titles:
                while self.count():
                    self.removeTab(0)
                for title in titles:
                    self.addTab(title)
            self.setCurrentIndex(titles.index(wanted) if wanted in titles else 0)

    def choose(self, title: str) -> None:
        self.setCurrentIndex(self.titles.index(title))
