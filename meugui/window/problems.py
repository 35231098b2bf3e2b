"""The live list of what is wrong with the diagram. Clicking an entry goes to its cause."""

from collections.abc import Sequence

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QSize,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtWidgets import QListView, QStackedWidget

import engine
from engine import Diagram, EngineError, Problem, Unsolvable
from meugui import theme
from meugui.document.document import Document
from meugui.text import tooltip
from meugui.widgets.labels import invitation
from meugui.worker import Worker

_DELAY_MS = 60  # lets a burst of edits, and the live solve that follows, go first


class ProblemsPanel(QStackedWidget):
    chosen = Signal(object)  # a Problem
    listed = Signal(object)  # every Problem, whenever they have been checked

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._found: list[Problem] = []
        self._from_solving: list[Problem] = []
        self.model = _ProblemList(self)
        self.view = QListView()
        self.view.setAccessibleName("Problems")
        self.view.setModel(self.model)
        self.view.setUniformItemSizes(True)
        self.view.setLayoutMode(QListView.LayoutMode.Batched)
        self.view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.view.setProperty("role", "contents")
        self.view.ensurePolished()  # before its rows are measured
        self.view.setIconSize(QSize(16, 16))
        self.view.clicked.connect(self._choose)
        self.view.activated.connect(self._choose)
        nothing = invitation("No problems. Anything that stands in the way of solving shows here.")
        self.setContentsMargins(6, 4, 6, 0)
        self.addWidget(nothing)
        self.addWidget(self.view)
        self._worker = Worker(self)
        self._worker.finished.connect(self._show_found)
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._check)
        document.changed.connect(self._follow)

    def show_failure(self, error: EngineError) -> None:
        """Add what a failed solve found, until the diagram next changes."""
        found = error.problems if isinstance(error, Unsolvable) else [Problem(None, str(error))]
        self._from_solving = list(found)
        self._show()

    def _follow(self, _before: Diagram, _after: Diagram) -> None:
        self._from_solving = []
        self._timer.start()

    def _check(self) -> None:
        diagram = self._document.diagram
        self._worker.start(lambda _monitor: engine.problems(diagram))

    def _show_found(self, found: list[Problem]) -> None:
        self._found = found
        self._show()

    def _show(self) -> None:
        by_message = {problem.message: problem for problem in (*self._from_solving, *self._found)}
        self.model.replace(list(by_message.values()))
        self.setCurrentIndex(bool(by_message))
        self.listed.emit(self.model.problems)

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(self.model.problems[index.row()])


class _ProblemList(QAbstractListModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.problems: Sequence[Problem] = ()

    def replace(self, problems: Sequence[Problem]) -> None:
        if problems != self.problems:
            self.beginResetModel()
            self.problems = problems
            self.endResetModel()

    def rowCount(self, parent: QModelIndex | QPersistentModelIndex | None = None) -> int:
        return len(self.problems)

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = 0) -> object:
        problem = self.problems[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return " ".join(problem.message.split())
            case Qt.ItemDataRole.ToolTipRole:
                return tooltip(problem.message)
            case Qt.ItemDataRole.DecorationRole:
                return theme.icon("error" if problem.blocks_solving else "warning")
        return None
