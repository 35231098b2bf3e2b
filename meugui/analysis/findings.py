"""The panel of any registered analysis: its sentences above its charts and tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.narration.blocks import Drawing, Finding, Table, Text
from engine.narration.case import Case
from engine.narration.registry import Analysis
from engine.narration.sheets import ResultSheet
from engine.narration.topic import topic_of
from meugui.analysis.chart_view import ChartView
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController


class FindingsPanel(AnalysisPanel):
    needs_utility = False  # its ``applies`` says what it needs

    def __init__(self, analysis: Analysis, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "this analysis")
        self._analysis, self._topic = analysis, topic_of(analysis)
        self.views: list[QWidget] = []

    def case(self) -> Case:
        return Case(self.diagram, self.solution)

    def compute(self) -> None:
        case, topic, options = self.case(), self._topic, self.options
        applies = self._analysis.applies

        def job(**watching: Any) -> list[Finding]:
            result = topic.compute(case, **watching, **options) if applies(case.diagram) else None
            found = [] if result is None else list(topic.findings(case, result))
            return [*found, *map(Text, case.omissions)]

        self.run(job, self.show_findings)

    def show_findings(self, findings: list[Finding]) -> None:
        for view in self.views:
            view.setParent(None)
            view.deleteLater()
        self.views = [_view(each) for each in findings if not isinstance(each, Text)]
        for view in self.views:
            self.body.addWidget(view)
        self.body.setSizes([1000] * len(self.views))
        sheets = [each.sheet for each in findings if isinstance(each, Table)]
        title = self._topic.TITLE
        names = [f"{title} {n + 1}" for n in range(len(sheets))] if len(sheets) > 1 else [title]
        exports: list[Callable[[], ResultSheet]] = [
            partial(sheets.__getitem__, n) for n in range(len(sheets))
        ]
        self.exports = dict(zip(names, exports, strict=False))
        self.present(words_of(findings), incomplete=self.was_stopped)


def words_of(findings: list[Finding]) -> str:
    return " ".join(e.text for e in findings if isinstance(e, Text) and e.style != "heading")


def _view(finding: Table | Drawing) -> QWidget:
    if isinstance(finding, Table):
        table = ResultSheetView()
        table.show_sheet(finding.sheet)
        return table
    chart = ChartView()
    chart.show_chart(finding.chart)
    return chart
