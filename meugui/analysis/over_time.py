"""The Over Time panel: the cohort trace, and each criterion by period."""

from typing import Any

from engine.analysis.over_time import OverTime, over_time
from engine.analysis.variants import NO_TIME, STOPPED
from engine.narration.time_views import View, views
from engine.narration.topics.over_time import AMOUNTS, remarks
from meugui.analysis.chart_view import ChartPair
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController


class OverTimePanel(AnalysisPanel):
    needs_utility = False

    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "what happens period by period")
        self.charts, self.table = ChartPair(), ResultSheetView()
        self.body.addWidget(self.charts)
        self.body.addWidget(self.table)
        self.strategy = self.add_choice("The strategy that is followed", self._show_view)
        self.subject = self.add_choice("The node or criterion to show", self._show_view)
        self._views: list[View] = []
        self._remarks, self._incomplete = "", False

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options
        if not diagram.repeats:
            self.decline("No node repeats.")
            return

        def job(**watching: Any) -> tuple[OverTime, list[View]]:
            found = over_time(diagram, solution, **watching, **options)
            return found, list(views(diagram, found))

        self.run(job, self._show)

    def _show(self, result: tuple[OverTime, list[View]]) -> None:
        found, self._views = result
        if not self._views:
            self.decline("Nothing that repeats has states, a spread or a sum to show.")
            return
        self._remarks = remarks(found)
        self._incomplete = bool({NO_TIME, STOPPED}.intersection(found.left_out.values()))
        for box, names in (
            (self.subject, [view.subject for view in self._views]),
            (self.strategy, [view.strategy for view in self._views if view.strategy]),
        ):
            chosen = box.currentText()
            box.clear()
            box.addItems(list(dict.fromkeys(names)))
            box.setCurrentText(chosen)
        self._show_view()

    def _show_view(self) -> None:
        own = [view for view in self._views if view.subject == self.subject.currentText()]
        view = next((v for v in own if v.strategy == self.strategy.currentText()), own[0])
        self.strategy.setVisible(bool(view.strategy) and self.strategy.count() > 1)
        self.charts.show_charts(*(chart for _, chart in view.charts))
        sheet = view.sheet()
        self.table.show_sheet(sheet)
        self.exports = {"Over time": lambda: sheet}
        note = f"{view.subject} in each period." if view.strategy else AMOUNTS
        self.present(f"{note} {self._remarks}".strip(), incomplete=self._incomplete)
