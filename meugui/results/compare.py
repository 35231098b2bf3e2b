"""Every method on the open diagram, as a table and a plot."""

from functools import partial

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import (
    QTreeWidgetItem,
    QWidget,
)

from engine import Diagram, EngineError, Solution
from engine.analysis import summary
from engine.analysis.margins import TIE_TOLERANCE
from engine.analysis.verdict import own_error
from engine.model.continuity import is_continuous
from engine.options import METHODS
from engine.wording import amount
from meugui import theme
from meugui.analysis.chart_view import ChartView
from meugui.document.document import Document
from meugui.results import search_charts
from meugui.solving.controller import SolveController
from meugui.solving.runs import METHOD_NAMES
from meugui.solving.staleness import same_problem
from meugui.text import tooltip
from meugui.widgets.controls import action_button, flat_list, text_button
from meugui.widgets.labels import caption, say
from meugui.widgets.layouts import page_top, vbox
from meugui.widgets.looks import RIGHT, scaled
from meugui.widgets.refreshing import Panel

_COLUMNS = ("Method", "Value", "Behind", "Time", "Sweeps", "Outcome")
_NEEDLESS = "Backward induction found this plan, so there are no methods to compare."


class ComparePanel(Panel):
    def __init__(
        self, document: Document, controller: SolveController, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._document, self._comparison = document, controller.comparison
        self.caption = caption(wrap=True)
        self.stop = text_button("Stop", "Keep the results so far", self._comparison.stop)
        self.table = flat_list()
        self.table.setHeaderLabels(_COLUMNS)
        self.plot = ChartView()
        _align(self.table.headerItem())
        self.table.setAccessibleName("Methods")
        self.table.setSizeAdjustPolicy(self.table.SizeAdjustPolicy.AdjustToContents)
        start, settings = (action_button(controller.commands[n]) for n in ("compare", "settings"))
        layout = vbox(self, spacing=0)
        layout.addLayout(page_top("Methods", self.caption, start, self.stop, settings))
        layout.addWidget(self.plot, 1)
        layout.addWidget(self.table)
        self._stale = False
        self._comparison.changed.connect(self.invalidate_soon)
        document.changed.connect(self._on_edit)

    def refresh(self) -> None:
        comparison, colours = self._comparison, theme.current()
        diagram = comparison.diagram
        self._stale = self._is_stale()
        self.stop.setVisible(comparison.running)
        self.table.setVisible(diagram is not None)
        self.table.clear()
        if diagram is None:
            self.caption.setText("")
            self.plot.show_message("Press Compare Methods to solve this diagram with each in turn.")
            return
        self.table.headerItem().setText(4, "Grids" if is_continuous(diagram) else _COLUMNS[4])
        solved = {m: each for m, each in comparison.outcomes.items() if isinstance(each, Solution)}
        best = max((solution.value for solution in solved.values()), default=0.0)
        if solved:
            self.plot.show_chart(partial(search_charts.methods, solved, diagram))
        else:
            self.plot.show_message("No method has an answer yet.")
        for method in METHODS:
            outcome = comparison.outcomes.get(method)
            turn = "Running…" if method == comparison.current else "Waiting"
            cells = ["", "", "", "", turn if comparison.running else "Not run"]
            if isinstance(outcome, Solution):
                cells = _cells(diagram, outcome, best)
            elif isinstance(outcome, EngineError):
                cells[-1] = " ".join(str(outcome).split())
            item = QTreeWidgetItem(self.table, [METHOD_NAMES[method], *cells])
            item.setIcon(0, _swatch(search_charts.method_colour(method, colours)))
            item.setToolTip(len(cells), tooltip(cells[-1]))
            _align(item)
            for column in range(len(_COLUMNS)):
                if self._stale or not isinstance(outcome, Solution):
                    item.setForeground(column, QColor(colours.muted))
                elif cells[1] == "best" and column < 3:
                    item.setFont(column, scaled(self.font(), bold=True))
        for column in range(len(_COLUMNS) - 1):
            self.table.resizeColumnToContents(column)
        if self._stale:
            say(self.caption, "Out of date: the diagram has changed since.", colours.warning)
        elif comparison.needless:
            say(self.caption, _NEEDLESS, colours.muted)
        else:
            say(self.caption, "Each method runs alone, with the solver settings.", colours.muted)

    def _is_stale(self) -> bool:
        compared = self._comparison.diagram
        return compared is not None and not same_problem(compared, self._document.diagram)

    def _on_edit(self) -> None:
        if self._is_stale() != self._stale:
            self.invalidate_soon()


def _cells(diagram: Diagram, solution: Solution, best: float) -> list[str]:
    behind = best - solution.value
    level = own_error(solution) if solution.approximation else TIE_TOLERANCE * abs(best)
    outcome = summary.guarantee(diagram, solution).text.removeprefix("Best found: ")
    if solution.guarantee != "optimal":
        if solution.ending in ("stopped", "time limit"):
            outcome = f"{solution.ending}; {outcome[0].lower() + outcome[1:]}"
        elif not solution.converged:
            outcome = f"not converged; {outcome[0].lower() + outcome[1:]}"
    return [
        summary.value_text(diagram, solution),
        "best" if behind <= level else amount(behind, digits=3),
        search_charts.duration(solution.seconds),
        f"{solution.history[-1].number if solution.history else 0:,}",
        outcome[0].upper() + outcome[1:],
    ]


def _align(item: QTreeWidgetItem) -> None:
    for column in range(1, len(_COLUMNS) - 1):
        item.setTextAlignment(column, RIGHT)


def _swatch(colour: str) -> QIcon:
    pixmap = QPixmap(10, 10)
    pixmap.fill(colour)
    return QIcon(pixmap)
