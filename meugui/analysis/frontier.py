"""The Cost-effectiveness panel: the plane beside the table, for a pair of criteria."""

from functools import partial
from typing import Any

from engine.analysis.frontier import Frontier, chosen_pair, frontier
from engine.model.total import criteria_in_use, has_trade_off
from engine.narration import frontier as told
from meugui.analysis.chart_view import ChartView
from meugui.analysis.choices import Choices
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.text import tooltip


class FrontierPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "which strategy is best at which price")
        self.plane, self.table = ChartView(), ResultSheetView()
        self.body.addWidget(self.plane)
        self.body.addWidget(self.table)
        self.costs = self.add_choice("The criterion that is the cost", partial(self._choose, 0))
        self.effects = self.add_choice("The criterion that is the effect", partial(self._choose, 1))

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options
        if not has_trade_off(diagram):
            self.decline("A frontier needs a decision, and utilities of two criteria.")
            return
        used = [each.name for each in criteria_in_use(diagram)]
        pair = chosen_pair(diagram, *Choices.of(self.document).pair(diagram))
        for box, role, own in ((self.costs, "Cost", pair[0]), (self.effects, "Effect", pair[1])):
            box.clear()
            for name in used:
                box.addItem(f"{role}: {name}", name)
            box.setCurrentIndex(used.index(own.name))
            box.setVisible(len(used) > 2)

        def job(**watching: Any) -> Frontier:
            return frontier(diagram, solution, pair[0].name, pair[1].name, **watching, **options)

        self.run(job, self._show)

    def _choose(self, side: int) -> None:
        """If both would be the same, the other side gives way."""
        pair = [self.costs.currentData(), self.effects.currentData()]
        if pair[0] == pair[1]:
            pair[1 - side] = None
        Choices.of(self.document).set_pair(*pair)
        self.compute()

    def _show(self, found: Frontier) -> None:
        diagram = self.diagram
        self.plane.show_chart(partial(told.plane, found))
        self.table.show_sheet(told.table(diagram, found))
        self.table.horizontalHeader().setToolTip(tooltip(f"{told.scope(found)} {told.ICER}"))
        self.exports = {"Cost-effectiveness": partial(told.table, diagram, found)}
        sentences = told.verdict(found), told.at_own_price(found), told.limits(diagram, found)
        self.present(" ".join(filter(None, sentences)), incomplete=bool(found.reason))
