"""The list of a diagram's nodes, which shares its selection with the canvas."""

from itertools import groupby

from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QPointF,
    QSize,
    QStringListModel,
    Qt,
)
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import (
    QListView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from engine import Node
from engine.model.node_types import NodeType
from meugui import theme
from meugui.canvas.commands import NEEDING_FOCUS
from meugui.canvas.view import CanvasView
from meugui.document.document import Document
from meugui.text import tooltip


class NodeList(QListView):
    def __init__(self, document: Document, canvas: CanvasView) -> None:
        super().__init__()
        self.nodes: list[Node] = []  # one for each row
        self._document, self._canvas = document, canvas
        self._words: list[str] = []
        self._labels: list[str] = []
        self._mirroring = False
        self._model = QStringListModel(self)
        self.setModel(self._model)
        self.setItemDelegate(_KindIcons(self))
        self.setUniformItemSizes(True)
        self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setAccessibleName("Nodes")
        self.setProperty("role", "contents")
        self.setStyleSheet("QListView::item { padding: 2px 3px; }")
        self.setMinimumHeight(24)
        self.commands = {name: canvas.commands[name] for name in NEEDING_FOCUS}
        self.addActions(list(self.commands.values()))
        self.selectionModel().selectionChanged.connect(self._select)
        self.doubleClicked.connect(self._open)
        self.customContextMenuRequested.connect(self._offer_menu)
        document.changed.connect(self._fill)
        document.selection_changed.connect(self._mirror_selection)
        self._fill()

    def filter(self, text: str) -> None:
        self._words = text.casefold().split()
        self._fill()

    def step(self, rows: int) -> None:
        """Select the next or the previous node in the list."""
        if self.nodes:
            chosen = self.selectionModel().selection()
            row = chosen.at(0).top() + rows if chosen.count() else min(rows, 0)
            name = self.nodes[row % len(self.nodes)].name
            self._document.select([name])
            self._canvas.reveal(name)

    def _fill(self) -> None:
        self.nodes = list(self._document.diagram.nodes)
        for word in self._words:
            self.nodes = [
                n for n in self.nodes if word in f"{n.name} {n.title} {n.submodel}".casefold()
            ]
        labels = [node.label for node in self.nodes]
        if labels != self._labels:
            self._labels, position = labels, self.verticalScrollBar().value()
            self._model.setStringList([label.replace("\n", " ") for label in labels])
            self.verticalScrollBar().setValue(position)
            self._mirror_selection()
        self.viewport().update()

    def _mirror_selection(self) -> None:
        if self._mirroring:
            return
        names, selection = set(self._document.selection), QItemSelection()
        rows = [row for row, node in enumerate(self.nodes) if node.name in names]
        for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            block = [row for _, row in run]
            selection.select(self._model.index(block[0]), self._model.index(block[-1]))
        self._mirroring = True
        self.selectionModel().clear()  # comparing the old ranges with the new is quadratic
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        if len(rows) == 1:
            self.setCurrentIndex(self._model.index(rows[0]))
        self._mirroring = False

    def _select(self) -> None:
        if not self._mirroring:
            rows = sorted(index.row() for index in self.selectedIndexes())
            self._mirroring = True
            self._document.select(self.nodes[row].name for row in rows)
            self._mirroring = False
            if len(rows) == 1:
                self._canvas.reveal(self.nodes[rows[0]].name)

    def _open(self, index: QModelIndex) -> None:
        self._canvas.open_requested.emit(self.nodes[index.row()].name)

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().viewportEvent(event)
        row = self.indexAt(event.pos()).row()
        QToolTip.showText(event.globalPos(), tooltip(self._labels[row]) if row >= 0 else "", self)
        return True

    def _offer_menu(self, position: QPoint) -> None:
        if self._document.selection:
            self._canvas.menu_at(QPointF()).popup(self.viewport().mapToGlobal(position))


class _KindIcons(QStyledItemDelegate):
    def __init__(self, view: NodeList) -> None:
        super().__init__(view)
        self._view = view

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if index.row() < len(self._view.nodes):
            option.icon = theme.icon(NodeType.of(self._view.nodes[index.row()]).value)
            option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration
            option.decorationSize = QSize(14, 14)
