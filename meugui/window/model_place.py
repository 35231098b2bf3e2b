"""The place for building: the canvas with its docked panels, and how each follows the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from engine import Problem, Progress
from meugui.canvas.sidebar import Sidebar
from meugui.canvas.view import CanvasView
from meugui.definitions.panel import DefinitionPanel
from meugui.document.document import Document
from meugui.inspector.panel import Inspector
from meugui.results.answer_card import AnswerCard
from meugui.results.panel import ResultsPanel
from meugui.solving.controller import SolveController
from meugui.widgets.camera import Camera
from meugui.widgets.lending import Seat
from meugui.widgets.pages import Tabs
from meugui.widgets.tab_order import order_tab_stops
from meugui.window.problems import ProblemsPanel

_Area = Qt.DockWidgetArea
_SIDEBAR_WIDTH, _ASIDE_WIDTH, _BOTTOM_HEIGHT = 170, 320, 262


class ModelPlace(QMainWindow):
    def __init__(self, document: Document, controller: SolveController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self._document, self._controller = document, controller
        self.canvas = CanvasView(document)
        self.sidebar = Sidebar(document, self.canvas)
        self.table = DefinitionPanel(document)
        self.inspector = Inspector(document)
        self.results = ResultsPanel(document, controller)
        self.problems = ProblemsPanel(document)
        self.card = AnswerCard(document, controller, small=True)
        self.aside = Tabs("Details and results", self)
        self.bottom = Tabs("The model’s numbers", self)
        self.docks = {
            "sidebar": self._dock("sidebar", self.sidebar, _Area.LeftDockWidgetArea),
            "aside": self._dock("aside", self.aside, _Area.RightDockWidgetArea),
            "bottom": self._dock("bottom", self.bottom, _Area.BottomDockWidgetArea),
        }
        self.aside.add("details", "Details", self.inspector, footer=self.card)
        self.aside.add("results", "Results", self.results)
        self.bottom.add("table", "Table", self.table)
        self.bottom.add("parameters", "Parameters", self._parameters)
        self.bottom.add("criteria", "Criteria", self._criteria)
        self.bottom.add("problems", "Problems (0)", self.problems)
        self._canvas_seat = Seat(self.canvas, is_home=True)
        self._canvas_seat.taken.connect(self._look_as_before)
        self._camera: Camera | None = None  # from before it was lent
        self.setCentralWidget(self._canvas_seat)
        self.setFocusProxy(self.canvas)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self._table_gave_way = False
        controller.changed.connect(self._show_solution)
        controller.search.progressed.connect(self._show_progress)
        self.canvas.submodel_selected.connect(self.inspector.show_submodel)
        document.selection_changed.connect(self._on_selection)
        document.replaced.connect(self._on_replaced)
        self.problems.listed.connect(self._show_problems)
        self.problems.chosen.connect(self.keep_tab)
        self.bottom.currentChanged.connect(self.keep_tab)
        self.bottom.currentChanged.connect(self._order_tab_stops)

    @property
    def names(self) -> list[str]:
        return [*self.bottom.names, *self.aside.names]

    def page(self, name: str) -> QWidget:
        return (self.aside if name in self.aside.names else self.bottom).page(name)

    def select(self, name: str) -> None:
        dock, tabs = ("aside", self.aside) if name in self.aside.names else ("bottom", self.bottom)
        self.docks[dock].show()
        tabs.select(name)

    def lend_canvas(self) -> QWidget:
        """A place for it elsewhere, where it shows the whole diagram."""
        seat = Seat(self.canvas)
        seat.taken.connect(self.canvas.fit)
        return seat

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self._camera = self.canvas.camera

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._order_tab_stops()

    def give_way_to_problems(self) -> None:
        """Show them unasked, until the next node is selected."""
        had_table = self._table_gave_way or self.bottom.current == "table"
        self.select("problems")
        self._table_gave_way = had_table

    def keep_tab(self) -> None:
        self._table_gave_way = False

    def save_layout(self) -> None:
        QSettings().setValue("panels", self.saveState())

    def restore_layout(self) -> None:
        state = QSettings().value("panels")
        if not (isinstance(state, QByteArray) and self.restoreState(state)):
            self.reset_layout()

    def reset_layout(self) -> None:
        sidebar, aside, bottom = self.docks.values()
        for dock in (sidebar, aside, bottom):
            dock.setFloating(False)
            dock.show()
        self.resizeDocks(
            [sidebar, aside], [_SIDEBAR_WIDTH, _ASIDE_WIDTH], Qt.Orientation.Horizontal
        )
        self.resizeDocks([bottom], [_BOTTOM_HEIGHT], Qt.Orientation.Vertical)

    def _order_tab_stops(self) -> None:
        order_tab_stops(self.sidebar, self.canvas, self.bottom, self.aside)

    def _look_as_before(self) -> None:
        if self._camera is not None:
            self.canvas.look(
                replace(self._camera, width=self.canvas.width(), height=self.canvas.height())
            )

    def _parameters(self) -> QWidget:
        from meugui.inspector.parameters import ParametersPanel

        panel = ParametersPanel(self._document)
        panel.show_problems(self.problems.model.problems)
        self.problems.listed.connect(panel.show_problems)
        return panel

    def _criteria(self) -> QWidget:
        from meugui.inspector.criteria import CriteriaPanel

        return CriteriaPanel(self._document)

    def _dock(self, name: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(self)
        dock.setObjectName(name)
        dock.setTitleBarWidget(QWidget(dock))  # the tabs are title enough
        dock.topLevelChanged.connect(partial(_frame, dock))
        dock.setWidget(content)
        self.addDockWidget(area, dock)
        return dock

    def _show_solution(self) -> None:
        solution = self._controller.solution
        if solution is None:
            self.canvas.show_beliefs({})
        else:
            spreads = solution.approximation.spreads if solution.approximation else {}
            stale = self._controller.stale
            self.canvas.show_beliefs(solution.marginals, solution.utilities, stale, spreads)

    def _show_progress(self, progress: Progress) -> None:
        if progress.beliefs and not self._document.diagram.repeats:  # else they are of copies
            self.canvas.show_beliefs(progress.beliefs)

    def _on_selection(self) -> None:
        if self._table_gave_way and self._document.selection:
            self.bottom.select("table")

    def _on_replaced(self) -> None:
        self._camera = None
        self.bottom.select("table")
        self.aside.select("results" if self._controller.commands["live"].isChecked() else "details")

    def _show_problems(self, problems: Sequence[Problem]) -> None:
        self.bottom.retitle("problems", f"Problems ({len(problems):,})")
        self.canvas.show_problems(problems)


def _frame(dock: QDockWidget, floating: bool) -> None:
    """Give a detached panel the desktop's own frame, by which to move and resize it."""
    if floating:
        QTimer.singleShot(0, dock, partial(_show_as_window, dock))


def _show_as_window(dock: QDockWidget) -> None:
    if dock.isFloating() and dock.isVisible():
        dock.setWindowFlags(Qt.WindowType.Tool)  # which stays in front of its own window
        dock.setWindowTitle(dock.toggleViewAction().text())
        dock.show()
