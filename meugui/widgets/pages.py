"""Named pages that are made when first shown, so that the window need not wait for charts."""

from collections.abc import Callable, Iterator
from functools import cached_property

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QStackedWidget, QTabWidget, QWidget

from meugui.text import plain_label
from meugui.widgets.labels import invitation
from meugui.widgets.layouts import hbox, vbox
from meugui.widgets.tab_order import order_tab_stops

Maker = Callable[[], QWidget]
_LIST_WIDTH = 31  # digits


class _Holder(QWidget):
    """Qt restyles all of a widget's descendants when it changes parent, so this is placed first."""

    def __init__(self, title: str, make: Maker) -> None:
        super().__init__()
        self.setAccessibleName(title)
        self.column, self._make = vbox(self, spacing=0), make

    @cached_property
    def _made(self) -> QWidget:
        return self._make()

    @cached_property
    def page(self) -> QWidget:
        self.column.insertWidget(0, self._made, 1)
        return self._made

    def prepare(self) -> Iterator[QWidget]:
        yield self._made
        yield self.page
        self.page.ensurePolished()
        yield self.page

    def hasHeightForWidth(self) -> bool:
        """Or any change in the window would wrap the text of every page again, seen or not."""
        return False

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.page.show()


class Tabs(QTabWidget):
    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.tabBar().setAccessibleName(name)
        self._holders: dict[str, _Holder] = {}
        # Or the keys would go on to the canvas, or to whatever follows the page that is hidden.
        self.tabBarClicked.connect(self._take_focus)

    @property
    def names(self) -> list[str]:
        return list(self._holders)

    @property
    def current(self) -> str:
        return self.names[self.currentIndex()]

    def add(
        self, name: str, title: str, page: QWidget | Maker, footer: QWidget | None = None
    ) -> None:
        make = (lambda: page) if isinstance(page, QWidget) else page
        self._holders[name] = holder = _Holder(title, make)
        self.addTab(holder, title)
        if isinstance(page, QWidget):
            self.page(name)
        if footer is not None:
            holder.column.addWidget(footer)

    def prepare(self) -> Iterator[QWidget]:
        """Make the pages, a little at each step."""
        for holder in self._holders.values():
            yield from holder.prepare()

    def page(self, name: str) -> QWidget:
        return self._holders[name].page

    def select(self, name: str) -> None:
        self.setCurrentWidget(self._holders[name])

    def retitle(self, name: str, title: str) -> None:
        self.setTabText(self.names.index(name), title)

    def _take_focus(self) -> None:
        self.tabBar().setFocus(Qt.FocusReason.MouseFocusReason)


class ListedPages(QWidget):
    """A list on the left, above ``footer``, whose entries each fill the rest with a page."""

    changed = Signal()

    def __init__(self, name: str, footer: QWidget, if_empty: str = "") -> None:
        super().__init__()
        self._holders: dict[str, _Holder] = {}
        self.footer = footer
        self.list = QListWidget()
        self.list.setAccessibleName(name)
        self.list.setProperty("role", "contents")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setWordWrap(True)
        self.list.setSpacing(1)
        self.empty = invitation(if_empty)
        self._stack = QStackedWidget()
        self._stack.setObjectName("pages")
        self._stack.addWidget(self.empty)
        title = plain_label(name)
        title.setProperty("role", "heading")
        title.setContentsMargins(8, 4, 0, 0)
        side = QWidget()
        side.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _LIST_WIDTH))
        column = vbox(side, margins=(8, 10, 8, 8), spacing=6)
        column.addWidget(title)
        column.addWidget(self.list, 1)
        column.addWidget(footer)
        row = hbox(self, spacing=0)
        row.addWidget(side)
        row.addWidget(self._stack, 1)
        self.setFocusProxy(self.list)
        self.changed.connect(self._order_tab_stops)
        self._chosen = ""  # by the user; until then the first on offer is shown
        self.list.currentRowChanged.connect(self._on_row)

    @property
    def names(self) -> list[str]:
        return list(self._holders)

    @property
    def offered(self) -> list[str]:
        return [name for row, name in enumerate(self._holders) if not self.list.isRowHidden(row)]

    @property
    def current(self) -> str:
        """Empty while nothing is on offer."""
        row = self.list.currentRow()
        return self.names[row] if row >= 0 else ""

    def add(self, name: str, title: str, page: Maker) -> None:
        self._holders[name] = _Holder(title, page)
        self._stack.addWidget(self._holders[name])
        self.list.addItem(title)

    def page(self, name: str) -> QWidget:
        return self._holders[name].page

    def prepare(self) -> Iterator[QWidget]:
        """Make the pages, a little at each step."""
        for holder in self._holders.values():
            yield from holder.prepare()

    def select(self, name: str) -> None:
        self._chosen = name
        self._show(name)

    def offer(self, names: list[str]) -> None:
        """List only these."""
        if names != self.offered or self.current not in names:
            with QSignalBlocker(self.list):
                for row, name in enumerate(self._holders):
                    self.list.setRowHidden(row, name not in names)
            self._show(self._chosen if self._chosen in names else next(iter(names), ""))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._order_tab_stops()

    def _order_tab_stops(self) -> None:
        if self.isVisible():
            order_tab_stops(self.list, self._stack.currentWidget(), self.footer)

    def _on_row(self) -> None:
        self.select(self.current)

    def _show(self, name: str) -> None:
        with QSignalBlocker(self.list):
            self.list.setCurrentRow(self.names.index(name) if name else -1)
        self._stack.setCurrentWidget(self._holders.get(name, self.empty))
        self.changed.emit()
