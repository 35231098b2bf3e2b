"""The outcomes of the nodes that a condition may test, each with a box to tick."""

from collections.abc import Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from engine import Node
from engine.model.node import NOT_APPLICABLE
from engine.model.node_types import NodeType
from engine.model.ticks import DOES_NOT_HAPPEN, Ticks
from meugui import theme
from meugui.definitions.fields import ChoiceField
from meugui.text import tooltip
from meugui.widgets.layouts import vbox

_ROWS_IN_VIEW = 9
_FEW_NODES = 6  # more than these get a box to search them
_MOST_NODES = 40  # listed at once
_KEY = Qt.ItemDataRole.UserRole
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class TickList(QWidget):
    ticked = Signal(object)  # Ticks

    def __init__(self) -> None:
        super().__init__()
        self._nodes: Sequence[Node] = ()
        self._listed: list[tuple[object, ...]] = []
        self._former: list[QTreeWidgetItem | None] = []
        self._ticks = Ticks({})
        self.search = QLineEdit(placeholderText="Find a node", clearButtonEnabled=True)
        self.tree = tree = _Tree()
        self.joiner = ChoiceField()
        self.joiner.addItems(["All of the ticked nodes must match", "Any one of them is enough"])
        self.joiner.setAccessibleName("How the ticked nodes combine")
        self.search.setAccessibleName("Find a node")
        tree.setAccessibleName("States in which the condition holds")
        tree.setHeaderHidden(True)
        tree.setRootIsDecorated(False)
        tree.setItemsExpandable(False)
        tree.setUniformRowHeights(True)
        tree.setIndentation(18)
        tree.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        tree.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        tree.setProperty("role", "ticks")
        column = vbox(self, spacing=5)
        for widget in (self.search, tree, self.joiner):
            column.addWidget(widget)
        self.search.textChanged.connect(self._fill)
        tree.itemChanged.connect(self._toggle)
        self.joiner.activated.connect(self._join)

    def start_afresh(self) -> None:
        with QSignalBlocker(self.search):
            self.search.clear()
        self.tree.scrollToTop()

    def show_ticks(self, nodes: Sequence[Node], ticks: Ticks) -> None:
        self._nodes, self._ticks = nodes, ticks
        self.search.setVisible(len(nodes) > _FEW_NODES)
        self.joiner.setVisible(len(ticks.outcomes) > 1)
        self.joiner.setCurrentIndex(ticks.any_node)
        self._fill()

    def boxes(self) -> dict[tuple[str, str], QTreeWidgetItem]:
        """By node and outcome."""
        items = self.tree.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive)
        return {tuple(item.data(0, _KEY)): item for item in items if item.parent()}

    def _fill(self) -> None:
        words, ticked = self.search.text().strip().casefold(), self._ticks.outcomes
        found = [n for n in self._nodes if words in f"{n.name}\n{n.title}".casefold()]
        nodes = [n for place, n in enumerate(found) if place < _MOST_NODES or n.name in ticked]
        listed: list[tuple[object, ...]] = [(n.name, n.title, n.kind, n.outcomes) for n in nodes]
        with QSignalBlocker(self.tree):
            if [*listed, (len(found),)] != self._listed:
                self._listed = [*listed, (len(found),)]
                self._list(nodes, len(found) - len(nodes))
            for (name, outcome), box in self.boxes().items():
                box.setCheckState(0, _CHECKED if outcome in ticked.get(name, ()) else _UNCHECKED)
        rows = min(_ROWS_IN_VIEW, sum(1 + len(n.outcomes) for n in self._nodes[:_ROWS_IN_VIEW]))
        if (height := self.tree.sizeHintForRow(0)) > 0:
            self.tree.setFixedHeight(rows * height + 8)

    def _list(self, nodes: Sequence[Node], left_out: int) -> None:
        # A tick may change the list, and Qt is then still at work on the item that was ticked.
        self._former = [self.tree.takeTopLevelItem(0) for _ in range(self.tree.topLevelItemCount())]
        for node in nodes:
            heading = QTreeWidgetItem(self.tree, [" ".join(node.label.split())])
            heading.setIcon(0, theme.icon(NodeType.of(node).value))
            heading.setToolTip(0, tooltip(node.label))
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            for outcome in node.outcomes:
                absent = node.when and outcome == NOT_APPLICABLE
                box = QTreeWidgetItem(heading, [f"({DOES_NOT_HAPPEN})" if absent else outcome])
                box.setToolTip(0, tooltip(outcome))
                box.setData(0, _KEY, [node.name, outcome])
        if left_out or not nodes:
            text = f"Search for the other {left_out:,}" if nodes else "No such node can be tested"
            QTreeWidgetItem(self.tree, [text]).setDisabled(True)
        self.tree.expandAll()

    def _toggle(self, box: QTreeWidgetItem) -> None:
        name, outcome = box.data(0, _KEY)
        outcomes = dict(self._ticks.outcomes)
        outcomes[name] = outcomes.get(name, frozenset()) ^ {outcome}
        kept = {name: ticked for name, ticked in outcomes.items() if ticked}
        self.ticked.emit(Ticks(kept, self._ticks.any_node))

    def _join(self, index: int) -> None:
        self.ticked.emit(self._ticks._replace(any_node=bool(index)))


class _Tree(QTreeWidget):
    """A click anywhere on a row ticks it, as with a check box's label."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        box = self.itemAt(event.position().toPoint())
        if box is not None and box.parent() and event.button() == Qt.MouseButton.LeftButton:
            self.setCurrentItem(box)
            box.setCheckState(0, _UNCHECKED if box.checkState(0) == _CHECKED else _CHECKED)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()
