"""The Risk panel: the distribution of the total, for the strategy and for each option."""

from functools import partial
from typing import Any, NamedTuple

from engine import Diagram, Solution
from engine.analysis.risk import Risk, open_decisions, risk
from engine.narration import advice, risk_charts, risk_sheets, sheets
from meugui.analysis.chart_view import ChartPair, ChartView
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.widgets.layouts import beside


class _Told(NamedTuple):
    found: Risk
    tables: dict[str, sheets.ResultSheet]  # by name, as they are exported
    note: str


class RiskPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "how risky its strategy is")
        self.charts, self.curve, self.table = ChartPair(), ChartView(), ResultSheetView()
        self.histogram, self.cumulative = self.charts.first, self.charts.second
        self.body.addWidget(beside((self.charts, 2), (self.curve, 1)))
        self.body.addWidget(self.table)
        self.body.most_for_table = 0.4  # for all the statistics
        self.curve.hide()
        self.decisions = self.add_choice("The decision whose options are compared", self.compute)
        self.tables = self.add_choice("What the table shows", self._show_table)
        self._sheets: dict[str, sheets.ResultSheet] = {}

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options
        names, chosen = open_decisions(diagram, solution), self.decisions.currentData()
        self.decisions.clear()
        for name in names:
            self.decisions.addItem(f"Options of {diagram[name].label}", name)
        self.decisions.setCurrentIndex(names.index(chosen) if chosen in names else 0)
        self.decisions.setVisible(len(names) > 1)
        decision = self.decisions.currentData()

        def job(**watching: Any) -> _Told:
            found = risk(diagram, solution, decision, **watching, **options)
            return _told(diagram, solution, found)

        self.run(job, self._show)

    def _show(self, told: _Told) -> None:
        diagram, solution, (found, tables, note) = self.diagram, self.solution, told
        drawn = risk_charts.histogram, risk_charts.cumulative
        self.charts.show_charts(*(partial(chart, diagram, found) for chart in drawn))
        self.curve.setVisible(len(found.curve) > 1)
        if len(found.curve) > 1:
            self.curve.show_chart(partial(risk_charts.curve, diagram, solution, found))
        self._sheets = dict(tables)
        if found.decision is not None:
            # The legend names the decision, which in every header would crowd out the options.
            full, prefix = tables["Statistics"], f"{diagram[found.decision].label}: "
            headers = [header.removeprefix(prefix) for header in full.headers]
            self._sheets["Statistics"] = sheets.ResultSheet(headers, full.rows)
        chosen = self.tables.currentText()
        self.tables.clear()
        self.tables.addItems(list(self._sheets))
        self.tables.setCurrentText(chosen)
        self._show_table()
        self.exports = {"Risk profile": partial(risk_sheets.outcomes, diagram, found)}
        self.exports |= {name: partial(tables.__getitem__, name) for name in self._sheets}
        missing = any(each.value is None and each.available for each in found.alternatives)
        self.present(note, incomplete=missing)

    def _show_table(self) -> None:
        self.table.show_sheet(self._sheets[self.tables.currentText()])
        self.body.fit_table()


def _told(diagram: Diagram, solution: Solution, found: Risk) -> _Told:
    tables = {
        "Statistics": risk_sheets.statistics(diagram, found),
        "Criteria": risk_sheets.criterion_statistics(diagram, found),
        "Options": risk_sheets.alternatives(diagram, found),
        "Amounts": risk_sheets.curve(diagram, found),
        "Utility shares": risk_sheets.shares(diagram, found),
    }
    sentences = (
        advice.cautions(diagram, solution, found),
        advice.attitude(diagram, solution),
        advice.exactness(found.profile),
    )
    filled = {name: sheet for name, sheet in tables.items() if sheet.rows}
    return _Told(found, filled, " ".join(filter(None, sentences)))
