"""The answer and its policies: in a dock beside the canvas, or wide, as a page of Analysis."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication, QPalette
from PySide6.QtWidgets import (
    QFrame,
    QMenu,
    QScrollArea,
    QTabBar,
    QToolButton,
    QWidget,
)

import engine
from engine import Diagram, EngineError, Monitor, Solution
from engine.analysis import summary
from engine.analysis.graph_formats import graph_records
from engine.analysis.graph_outline import own_graph
from engine.analysis.plan_formats import plan_records
from engine.analysis.policy_table import policy_records
from engine.spreadsheet import Marks, save_csv, to_csv
from meugui import theme
from meugui.document.document import Document
from meugui.results.answer import Answer
from meugui.results.banner import Banner
from meugui.results.chart_page import ChartPage, charted
from meugui.results.graph_page import GraphPage
from meugui.results.live_search import LiveSearch
from meugui.results.plan_page import PlanPage
from meugui.results.rules_page import RulesPage
from meugui.results.state import state_of
from meugui.results.table_page import TablePage
from meugui.solving.controller import SolveController
from meugui.widgets.controls import text_button
from meugui.widgets.dialogs import choose_to_write, last_folder
from meugui.widgets.layouts import hbox, page_top, vbox
from meugui.widgets.refreshing import Panel
from meugui.widgets.regional import system_marks
from meugui.worker import Worker

STRATEGY = "What is the best strategy?"
_ANSWER_WIDTH = 40  # digits

Page = PlanPage | RulesPage | GraphPage | ChartPage | TablePage


class ResultsPanel(Panel):
    enlarge_requested = Signal(str)  # the decision on show

    def __init__(self, document: Document, controller: SolveController, wide: bool = False) -> None:
        super().__init__()
        self._wide = wide
        self._document, self._controller = document, controller
        self._exporter = Worker(self)
        self.banner = Banner()
        self.search = LiveSearch(controller)
        self.answer = Answer(document, controller)
        self.tabs = QTabBar(drawBase=False, expanding=False, documentMode=True)
        self.tabs.setAccessibleName("How the policies are shown")
        self.tabs.addTab("Rules")
        self.tabs.addTab("Table")
        self.plan, self.rules, self.table = PlanPage(), RulesPage(), TablePage()
        self.chart, self.graph = ChartPage(), GraphPage()
        self._titles: dict[Page, str] = {
            self.plan: "Plan",
            self.rules: "Rules",
            self.graph: "States",
            self.chart: "Chart",
            self.table: "Table",
        }
        self._pages: list[Page] = [self.rules, self.table]  # one for each tab
        self.export_button = self._export_button()
        self.enlarge = text_button("Enlarge", "Show this at full size, in Analysis", self._enlarge)
        self.enlarge.setAccessibleName("Enlarge")
        self._switch = QWidget()
        self._filler = QWidget()
        self._scroll = QScrollArea(widgetResizable=True)
        self._lay_out()
        self.tabs.currentChanged.connect(self.invalidate)
        self.plan.clicked.connect(self._select)
        self.rules.clicked.connect(self._select)
        self.rules.double_clicked.connect(self.show_policy)
        self._exporter.finished.connect(self._deliver)
        self._exporter.failed.connect(self._export_failed)
        self._exporter.busy_changed.connect(self.export_button.setDisabled)
        controller.changed.connect(self._on_change)
        controller.search.progressed.connect(self._on_progress)
        controller.commands["solve"].enabledChanged.connect(self.invalidate_soon)
        document.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        controller = self._controller
        diagram, solution = controller.solved_diagram, controller.solution
        self._show_banner()
        answered = diagram is not None and solution is not None
        has_policies = solution is not None and bool(solution.policies)
        # Without a utility, the policies are arbitrary.
        decided = has_policies and solution is not None and bool(solution.utilities)
        self._offer(self.plan, decided and solution is not None and solution.plan is not None)
        self._offer(self.graph, bool(solution and own_graph(solution)))
        self._offer(
            self.chart, bool(diagram is not None and solution and charted(diagram, solution))
        )
        page = self._pages[self.tabs.currentIndex()] if decided else self.rules
        shown = answered and decided == has_policies
        self.answer.setVisible(answered)
        self._switch.setVisible(decided)
        for each in self._titles:
            each.setVisible(shown and each is page)
        self.enlarge.setVisible(shown and not self._wide and page in (self.table, self.chart))
        self._filler.setVisible(not shown)
        if diagram is not None and solution is not None:
            self.answer.show_answer(diagram, solution, controller.sentence, controller.stale)
            page.show_answer(diagram, solution, controller.stale)

    def show_policy(self, decision: str, as_chart: bool = False) -> None:
        page = self.chart if as_chart else self.table
        if not self._switch.isHidden() and page in self._pages:
            self.tabs.setCurrentIndex(self._pages.index(page))
            page.show_selection((decision,))

    def export(self, path: Path, decisions: tuple[str, ...] | None) -> None:
        """Write these decisions' tables, or with None the plan or graph, in the background."""
        diagram, solution = self._controller.solved_diagram, self._controller.solution
        if diagram is not None and solution is not None:
            self._exporter.start(
                partial(_write_csv, diagram, solution, decisions, path, system_marks())
            )

    def _offer(self, page: Page, wanted: bool) -> None:
        """A plan is the answer, so its tab is opened."""
        if wanted == (page in self._pages):
            return
        before = self._pages
        self._pages = [p for p in self._titles if (wanted if p is page else p in before)]
        with QSignalBlocker(self.tabs):
            if not wanted:
                self.tabs.removeTab(before.index(page))
            else:
                index = self.tabs.insertTab(self._pages.index(page), self._titles[page])
                if page is self.plan:
                    self.tabs.setCurrentIndex(index)
        self.enlarge.setText("↗" if len(self._pages) > 2 else "Enlarge")  # there is little room

    def _lay_out(self) -> None:
        switch = hbox(self._switch, spacing=0)
        switch.addWidget(self.tabs)
        switch.addStretch()
        switch.addWidget(self.enlarge)
        switch.addWidget(self.export_button)
        content = QWidget()
        if self._wide:
            row = hbox(content, margins=(16, 0, 14, 12), spacing=24)
            row.addWidget(side := QWidget())
            row.addLayout(policies := vbox(spacing=8), 1)
            side.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * _ANSWER_WIDTH))
            for page in (self.rules, self.plan):  # or an option would lie far from its rule
                page.setMaximumWidth(2 * side.maximumWidth())
            words = vbox(side, margins=(0, 6, 0, 0), spacing=8)
        else:
            words = policies = vbox(content, margins=(10, 8, 10, 10), spacing=8)
        for part in (self.banner, self.search, self.answer):
            words.addWidget(part)
        if self._wide:
            words.addStretch(1)
        policies.addWidget(self._switch)
        for widget in (*self._titles, self._filler):
            policies.addWidget(widget, 1)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setWidget(content)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = vbox(self, spacing=0)
        if self._wide:
            self._scroll.viewport().setBackgroundRole(QPalette.ColorRole.Base)
            content.setAutoFillBackground(False)
            layout.addLayout(page_top(STRATEGY, None))
        layout.addWidget(self._scroll)
        self.setMinimumWidth(270)

    def _export_button(self) -> QToolButton:
        button = QToolButton(autoRaise=True)
        button.setText("Export")
        button.setToolTip("Copy the answer as text, or save policies for a spreadsheet")
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(button)
        menu.addAction("&Copy the Answer as Text", self._copy)
        self._export_plan_action = menu.addAction("The &Plan as CSV…", self._export_plan)
        menu.addAction("&All Policies as CSV…", self._export_all)
        self._export_one_action = menu.addAction("&This Table as CSV…", self._export_one)
        menu.aboutToShow.connect(self._offer_exports)
        button.setMenu(menu)
        return button

    def _on_change(self) -> None:
        if self._controller.running:
            self.invalidate_soon()
        else:
            self.invalidate()

    def _on_progress(self) -> None:
        if self.isVisible() and not self._delay.isActive():
            self._show_banner()

    def _show_banner(self) -> None:
        if (state := state_of(self._controller, self._document.diagram)) is None:
            self.banner.hide()
        else:
            self.banner.announce(*state)
        self.search.follow()

    def _follow_selection(self) -> None:
        self.rules.show_selection(self._document.selection)
        for page in (self.table, self.chart, self.graph):
            if page.isVisible():
                page.show_selection(self._document.selection)

    def _select(self, name: str) -> None:
        self._document.select([name])

    def _enlarge(self) -> None:
        self.enlarge_requested.emit((self.chart if self.chart.isVisible() else self.table).decision)

    def _offer_exports(self) -> None:
        self._export_one_action.setVisible(self.table.isVisible())
        self._export_plan_action.setVisible(self.plan in self._pages or self.graph in self._pages)
        self._export_plan_action.setText(f"The &{self._whole} as CSV…")

    @property
    def _whole(self) -> str:
        return "Policy Graph" if self.graph in self._pages else "Plan"

    def _copy(self) -> None:
        diagram, solution = self._controller.solved_diagram, self._controller.solution
        if diagram is not None and solution is not None:
            self._exporter.start(partial(_as_text, diagram, solution))

    def _export_plan(self) -> None:
        if (path := self._ask_where(self._whole)) is not None:
            self.export(path, None)

    def _export_all(self) -> None:
        self._export_policies(None)

    def _export_one(self) -> None:
        self._export_policies(self.table.decision)

    def _export_policies(self, decision: str | None) -> None:
        path = self._ask_where("Policies")
        if path is not None and (solution := self._controller.solution) is not None:
            self.export(path, tuple(name for name in solution.policies if decision in (None, name)))

    def _ask_where(self, what: str) -> Path | None:
        suggestion = last_folder() / f"{what.lower()}.csv"
        return choose_to_write(self, f"Export {what}", suggestion, {"CSV files": (".csv",)})

    def _deliver(self, result: str | Path) -> None:
        if isinstance(result, Path):
            self._controller.status.emit(f"Exported {result.name}")
        else:
            QGuiApplication.clipboard().setText(result)
            self._controller.status.emit("Copied the answer")

    def _export_failed(self, error: EngineError) -> None:
        self.banner.announce(theme.current().bad, "Not exported", str(error))
        self._scroll.ensureVisible(0, 0)


def _as_text(diagram: Diagram, solution: Solution, monitor: Monitor) -> str:
    text, order = summary.describe(diagram, solution), engine.open_order(diagram, monitor=monitor)
    return text if order is None else f"{text}\n\n{' '.join(order.sentences)}"


def _write_csv(
    diagram: Diagram,
    solution: Solution,
    decisions: tuple[str, ...] | None,
    path: Path,
    marks: Marks,
    _: Monitor,
) -> Path:
    if decisions is None and solution.policy_graph:
        records = graph_records(diagram, solution.policy_graph)
    elif decisions is None:
        records = plan_records(diagram, solution)
    else:
        records = policy_records(diagram, solution, decisions)
    save_csv(path, to_csv(records, marks))
    return path
