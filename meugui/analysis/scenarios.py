"""The panel of the named scenarios: their answers, above the grid in which they are edited."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from engine.narration.blocks import Drawing, Finding, Table
from engine.narration.case import Case
from engine.narration.registry import analysis_called
from engine.narration.sheets import ResultSheet
from meugui.analysis.chart_view import ChartView
from meugui.analysis.findings import FindingsPanel, words_of
from meugui.analysis.fitted_sheet import FittedSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController

_CHART, _TABLE = "Chart", "Table"
_INVITATION = (
    "A scenario gives some parameters other values, and leaves the model as it is. "
    "Type a value under “New scenario” below, or paste a block from a spreadsheet."
)


class ScenariosPanel(FindingsPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(analysis_called("scenarios"), document, controller)
        self._scenarios = document.diagram.scenarios
        self.chart, self.table = ChartView(), FittedSheetView()
        self.body.addWidget(self.chart)
        self.body.addWidget(self.table)
        self.tabs = self.add_views("How the answers are shown", self._show_tab)

    def add_grid(self, grid: QWidget) -> None:
        """Outside the body, so that it stays in use while the answer is stale."""
        self._column.addWidget(grid, 4)

    def refresh(self) -> None:
        if self._scenarios != self.document.diagram.scenarios:  # which outdates no answer
            self._scenarios, self._source = self.document.diagram.scenarios, None
        self._column.setStretchFactor(self._pages, 5 if self._scenarios else 1)
        super().refresh()

    def compute(self) -> None:
        if self._scenarios:
            super().compute()
        else:
            self.decline(_INVITATION)

    def case(self) -> Case:
        return Case(replace(self.diagram, scenarios=self._scenarios), self.solution)

    def show_findings(self, findings: list[Finding]) -> None:
        """One view at a time, since the grid needs the rest of the room."""
        drawings = [each for each in findings if isinstance(each, Drawing)]
        tables = [each for each in findings if isinstance(each, Table)]  # the second is as the grid
        self.tabs.offer([_CHART] * bool(drawings) + [_TABLE], self.tabs.title)
        if drawings:
            self.chart.show_chart(drawings[0].chart)
        sheet = tables[0].sheet if tables else ResultSheet((), ())
        self.table.show_sheet(sheet)
        self.exports = {"Scenarios": lambda: sheet}
        self._show_tab()
        self.present(words_of(findings), incomplete=self.was_stopped)

    def _show_tab(self) -> None:
        self.chart.setVisible(self.tabs.title == _CHART)
        self.table.setVisible(self.tabs.title == _TABLE)
