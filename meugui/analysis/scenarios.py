"""The panel of the named scenarios: their answers, above the grid in which they are edited."""

from dataclasses import replace
from typing import cast

from engine.narration.blocks import Drawing, Finding, Table, Text
from engine.narration.case import Case
from engine.narration.registry import analysis_called
from meugui.analysis.chart_view import ChartView
from meugui.analysis.findings import FindingsPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController

_INVITATION = (
    "A scenario gives some parameters other values, and leaves the model as it is. "
    "Type a value under “New scenario” below, or paste a block from a spreadsheet."
)


class ScenariosPanel(FindingsPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(analysis_called("scenarios"), document, controller)
        self._scenarios = document.diagram.scenarios

    def refresh(self) -> None:
        if self._scenarios != self.document.diagram.scenarios:  # which outdates no answer
            self._scenarios, self._source = self.document.diagram.scenarios, None
        super().refresh()

    def compute(self) -> None:
        if self._scenarios:
            super().compute()
        else:
            self.decline(_INVITATION)

    def case(self) -> Case:
        return Case(replace(self.diagram, scenarios=self._scenarios), self.solution)

    def show_findings(self, findings: list[Finding]) -> None:
        inputs = [each for each in findings if isinstance(each, Table)][1:]  # as in the grid
        shown = [each for each in findings if all(each is not table for table in inputs)]
        if tuple(map(type, shown)) != (Text, Drawing, Table) or len(self.views) != 2:
            super().show_findings(shown)
            return
        # New views after every cell that is typed would stall the typing.
        text, drawing, table = cast(tuple[Text, Drawing, Table], shown)
        cast(ChartView, self.views[0]).show_chart(drawing.chart)
        cast(ResultSheetView, self.views[1]).show_sheet(table.sheet)
        self.exports = dict.fromkeys(self.exports, lambda: table.sheet)
        self.present(text.text, incomplete=self.was_stopped)
