"""The answer and its policies: in a dock beside the canvas, or wide, as a page of Analysis."""

from typing import TypeVar, cast

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import (
    QFrame,
    QScrollArea,
    QTabBar,
    QWidget,
)

from engine import EngineError
from engine.analysis.graph_outline import own_graph
from meugui import theme
from meugui.document.document import Document
from meugui.results.answer import Answer
from meugui.results.banner import Banner
from meugui.results.chart_page import ChartPage, charted
from meugui.results.exporting import ExportButton
from meugui.results.graph_page import GraphPage
from meugui.results.live_search import LiveSearch
from meugui.results.plan_page import PlanPage
from meugui.results.rules_page import RulesPage
from meugui.results.state import state_of
from meugui.results.table_page import TablePage
from meugui.solving.controller import SolveController
from meugui.widgets.controls import text_button
from meugui.widgets.layouts import hbox, page_top, vbox
from meugui.widgets.refreshing import Panel
from meugui.widgets.tab_order import order_tab_stops

STRATEGY = "What is the best strategy?"
_ANSWER_WIDTH = 40  # digits

Page = PlanPage | RulesPage | GraphPage | ChartPage | TablePage
_Made = TypeVar("_Made", bound=Page)
_TITLES: dict[type[Page], str] = {
    PlanPage: "Plan",
    RulesPage: "Rules",
    GraphPage: "States",
    ChartPage: "Chart",
    TablePage: "Table",
}


class ResultsPanel(Panel):
    enlarge_requested = Signal(str)  # the decision on show

    def __init__(self, document: Document, controller: SolveController, wide: bool = False) -> None:
        super().__init__()
        self._wide = wide
        self._document, self._controller = document, controller
        self.banner = Banner()
        self.search = LiveSearch(controller)
        self.answer = Answer(document, controller)
        self.tabs = QTabBar(drawBase=False, expanding=False, documentMode=True)
        self.tabs.setAccessibleName("How the policies are shown")
        self.tabs.addTab("Rules")
        self.tabs.addTab("Table")
        self._made: dict[type, Page] = {}  # each when it is first needed
        self._offered: list[type[Page]] = [RulesPage, TablePage]  # one for each tab
        self.export_button = ExportButton(controller)
        self.enlarge = text_button("Enlarge", "Show this at full size, in Analysis", self._enlarge)
        self.enlarge.setAccessibleName("Enlarge")
        self._switch = QWidget()
        self._filler = QWidget()
        self._scroll = QScrollArea(widgetResizable=True)
        self._lay_out()
        self.tabs.currentChanged.connect(self.invalidate)
        self.rules.double_clicked.connect(self.show_policy)
        self.export_button.opening.connect(self._offer_exports)
        self.export_button.failed.connect(self._export_failed)
        controller.changed.connect(self._on_change)
        controller.search.progressed.connect(self._on_progress)
        controller.commands["solve"].enabledChanged.connect(self.invalidate_soon)
        document.selection_changed.connect(self._follow_selection)

    @property
    def rules(self) -> RulesPage:
        return self.page(RulesPage)

    def page(self, kind: type[_Made]) -> _Made:
        if kind not in self._made:
            page = self._made[kind] = kind()
            page.hide()
            if isinstance(page, RulesPage | PlanPage):
                page.clicked.connect(self._select)
                if self._wide:  # or an option would lie far from its rule
                    page.setMaximumWidth(2 * self._answer_width)
            self._policies.addWidget(page, 1)
            order_tab_stops(self._switch, page)
        return cast(_Made, self._made[kind])

    @property
    def shows_chart(self) -> bool:
        return self._chosen is ChartPage

    @property
    def _chosen(self) -> type[Page]:
        return self._offered[self.tabs.currentIndex()]

    @property
    def _answer_width(self) -> int:
        return self.fontMetrics().horizontalAdvance("0" * _ANSWER_WIDTH)

    def refresh(self) -> None:
        controller = self._controller
        diagram, solution = controller.solved_diagram, controller.solution
        self._show_banner()
        answered = diagram is not None and solution is not None
        has_policies = solution is not None and bool(solution.policies)
        # Without a utility, the policies are arbitrary.
        decided = has_policies and solution is not None and bool(solution.utilities)
        self._offer(PlanPage, decided and solution is not None and solution.plan is not None)
        self._offer(GraphPage, bool(solution and own_graph(solution)))
        self._offer(
            ChartPage, bool(diagram is not None and solution and charted(diagram, solution))
        )
        page = self.page(self._chosen if decided else RulesPage)
        shown = answered and decided == has_policies
        self.answer.setVisible(answered)
        self._switch.setVisible(decided)
        for each in self._made.values():
            each.setVisible(shown and each is page)
        enlargeable = isinstance(page, TablePage | ChartPage) and not self._wide
        self.enlarge.setVisible(shown and enlargeable)
        self._filler.setVisible(not shown)
        if diagram is not None and solution is not None:
            self.answer.show_answer(diagram, solution, controller.sentence, controller.stale)
            page.show_answer(diagram, solution, controller.stale)

    def show_policy(self, decision: str, as_chart: bool = False) -> None:
        kind = ChartPage if as_chart else TablePage
        if not self._switch.isHidden() and kind in self._offered:
            self.tabs.setCurrentIndex(self._offered.index(kind))
            (self.page(ChartPage) if as_chart else self.page(TablePage)).show_selection((decision,))

    def _offer(self, kind: type[Page], wanted: bool) -> None:
        """A plan is the answer, so its tab is opened."""
        if wanted == (kind in self._offered):
            return
        before = self._offered
        self._offered = [k for k in _TITLES if (wanted if k is kind else k in before)]
        with QSignalBlocker(self.tabs):
            if not wanted:
                self.tabs.removeTab(before.index(kind))
            else:
                index = self.tabs.insertTab(self._offered.index(kind), _TITLES[kind])
                if kind is PlanPage:
                    self.tabs.setCurrentIndex(index)
        self.enlarge.setText("↗" if len(self._offered) > 2 else "Enlarge")  # there is little room

    def _lay_out(self) -> None:
        switch = hbox(self._switch, spacing=0)
        switch.addWidget(self.tabs)
        switch.addStretch()
        switch.addWidget(self.enlarge)
        switch.addWidget(self.export_button)
        layout = vbox(self, spacing=0)
        if self._wide:
            layout.addLayout(page_top(STRATEGY, None))
        layout.addWidget(self._scroll)
        self._scroll.setWidget(content := QWidget())
        if self._wide:
            row = hbox(content, margins=(16, 0, 14, 12), spacing=24)
            row.addWidget(side := QWidget())
            row.addLayout(policies := vbox(spacing=8), 1)
            side.setFixedWidth(self._answer_width)
            words = vbox(side, margins=(0, 6, 0, 0), spacing=8)
        else:
            words = policies = vbox(content, margins=(10, 8, 10, 10), spacing=8)
        for part in (self.banner, self.search, self.answer):
            words.addWidget(part)
        if self._wide:
            words.addStretch(1)
        policies.addWidget(self._switch)
        policies.addWidget(self._filler, 1)
        self._policies = policies
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if self._wide:
            self._scroll.viewport().setBackgroundRole(QPalette.ColorRole.Base)
            content.setAutoFillBackground(False)
        self.setMinimumWidth(270)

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
        for page in self._made.values():
            if isinstance(page, TablePage | ChartPage | GraphPage) and page.isVisible():
                page.show_selection(self._document.selection)

    def _select(self, name: str) -> None:
        self._document.select([name])

    def _enlarge(self) -> None:
        page = self.page(ChartPage) if self.shows_chart else self.page(TablePage)
        self.enlarge_requested.emit(page.decision)

    def _offer_exports(self) -> None:
        whole = "Plan" * (PlanPage in self._offered)
        self.export_button.offer(
            "Policy Graph" if GraphPage in self._offered else whole,
            self.page(TablePage).decision if self._chosen is TablePage else "",
        )

    def _export_failed(self, error: EngineError) -> None:
        self.banner.announce(theme.current().bad, "Not exported", str(error))
        self._scroll.ensureVisible(0, 0)
