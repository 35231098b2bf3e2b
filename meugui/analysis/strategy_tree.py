"""The Strategy Tree panel. Branches are computed when they are opened."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from engine.analysis import summary
from engine.analysis.branch import Branch, Path
from engine.analysis.strategy_tree import StrategyTree, walk
from engine.narration import advice, scenario_sheets
from meugui import theme
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import copy_rows
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.widgets.looks import RIGHT

_FIRST_BRANCHES = 24

Grown = dict[Path, list[Branch]]


class _Tree(QTreeWidget):
    copy_asked = Signal(object)  # the current Branch

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy) and (item := self.currentItem()):
            self.copy_asked.emit(item.data(0, Qt.ItemDataRole.UserRole))
        else:
            super().keyPressEvent(event)


class StrategyTreePanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "its strategy as a tree")
        self.tree = _Tree()
        self.tree.setAccessibleName("The strategy")
        self.tree.setUniformRowHeights(True)
        self.tree.setFrameShape(QTreeWidget.Shape.NoFrame)
        self.tree.setAlternatingRowColors(True)
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.tree.header().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.tree.setHeaderLabels([""] * 5)
        for column, width in enumerate((380, 90, 90, 150)):
            self.tree.setColumnWidth(column, width)
        self.body.addWidget(self.tree)
        self._strategy: StrategyTree | None = None
        self._grown: Grown = {}
        self._items: dict[Path, QTreeWidgetItem] = {}
        self._wanted: list[Branch] = []
        self.tree.itemExpanded.connect(self._open)
        self.tree.copy_asked.connect(self._copy)

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options

        def job(**watching: Any) -> tuple[StrategyTree, Grown]:
            strategy = StrategyTree(diagram, solution, **options)
            return strategy, strategy.grow(size=_FIRST_BRANCHES, **watching)

        self.run(job, self._plant)

    def _copy(self, branch: Branch) -> None:
        copy_rows(scenario_sheets.tree(self.diagram, [branch]), [0])

    def _plant(self, result: tuple[StrategyTree, Grown]) -> None:
        self._strategy, grown = result
        self._grown, self._wanted = {}, []
        self.tree.clear()
        self._items = {(): self.tree.invisibleRootItem()}
        value = summary.value_name(self.diagram)
        self.tree.setHeaderLabels(["Branch", "Chance", "Reached", value, ""])
        for column in (1, 2, 3):
            self.tree.headerItem().setTextAlignment(column, RIGHT)
        self._attach(grown)

    def _open(self, item: QTreeWidgetItem) -> None:
        branch = item.data(0, Qt.ItemDataRole.UserRole)
        if branch.path in self._grown or branch.next_node is None or self._strategy is None:
            return
        # A new job supersedes the running one, so it takes over that one's branches.
        self._wanted.append(branch)
        strategy, wanted = self._strategy, list(self._wanted)

        def job(**watching: Any) -> Grown:
            grown: Grown = {}
            for each in wanted:
                grown |= strategy.grow(each, size=3, **watching)
            return grown

        self.run(job, self._attach)

    def _attach(self, grown: Grown) -> None:
        for branch in self._wanted:
            if branch.path not in grown:
                self._items[branch.path].setExpanded(False)
        self._wanted = []
        grown = {path: children for path, children in grown.items() if path not in self._grown}
        self._grown |= grown
        for path, children in grown.items():
            rows = scenario_sheets.tree(self.diagram, children).rows
            for branch, (_, *cells) in zip(children, rows, strict=True):
                self._add(self._items[path], branch, [str(cell) for cell in cells])
            self._items[path].setExpanded(True)
        needed = min(self.tree.sizeHintForColumn(0) + 20, 3 * self.width() // 5)
        self.tree.setColumnWidth(0, max(self.tree.columnWidth(0), needed))
        branches = list(walk(self._grown))
        self.exports = {"Strategy tree": partial(scenario_sheets.tree, self.diagram, branches)}
        note = advice.tree_note(self.solution, branches)
        self.present(note, incomplete=self.was_stopped and not branches)

    def _add(self, parent: QTreeWidgetItem, branch: Branch, texts: list[str]) -> None:
        item = self._items[branch.path] = QTreeWidgetItem(parent, texts)
        item.setData(0, Qt.ItemDataRole.UserRole, branch)
        item.setIcon(0, theme.icon(branch.node.kind))
        for column in (1, 2, 3):
            item.setTextAlignment(column, RIGHT)
        if branch.next_node is not None:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
