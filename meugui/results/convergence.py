"""Plots of a solve as it runs: the value and its bound, the residual and the temperature."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QPushButton,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from engine.model.total import Total, total_of
from engine.wording import within
from meugui import theme
from meugui.analysis.chart_view import ChartView
from meugui.document.document import Document
from meugui.results import search_charts
from meugui.solving.controller import SolveController
from meugui.solving.runs import Run, by_induction
from meugui.widgets.controls import action_button
from meugui.widgets.labels import caption, invitation, paragraph, say
from meugui.widgets.layouts import beside, page_top, vbox
from meugui.widgets.refreshing import Panel

_RESIDUAL = "How much the last sweep changed. At 0 the search has settled."
_ERROR = "How far off each grid’s value may be. It should fall as the grids get finer."
_TEMPERATURE = "While it is hot the policies hedge. At 0 they commit."


class _Explained(QWidget):
    """A plot under a line that says what it means."""

    def __init__(self) -> None:
        super().__init__()
        self.plot, self.meaning = ChartView(), paragraph()
        self.meaning.setIndent(10)
        column = vbox(self, margins=(0, 8, 0, 0), spacing=0)
        column.addWidget(self.meaning)
        column.addWidget(self.plot, 1)


class ConvergencePanel(Panel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__()
        self._controller = controller
        self.value, self._settling, self._cooling = ChartView(), _Explained(), _Explained()
        self.residual, self.temperature = self._settling.plot, self._cooling.plot
        self.caption, self.message = caption(wrap=True), invitation()
        self.watch = QPushButton("Watch MEU-BP Search")
        self.watch.setToolTip("Solve again with the annealed method, which takes many sweeps")
        self.overlay = QCheckBox("Earlier runs")
        self.overlay.setChecked(True)
        self.overlay.setToolTip("Overlay the earlier solves of this same problem")
        self.axis = QComboBox()
        self.axis.setAccessibleName("Horizontal axis")
        self.axis.addItem("By sweep", "number")
        self.axis.addItem("By time", "seconds")
        self._lay_out()
        self.watch.clicked.connect(controller.anneal)
        self.overlay.toggled.connect(self.invalidate)
        self.axis.currentIndexChanged.connect(self.invalidate)
        controller.changed.connect(self.invalidate_soon)
        controller.search.progressed.connect(self.invalidate_soon)

    def refresh(self) -> None:
        controller, muted = self._controller, theme.current().muted
        runs = [run for run in controller.search.runs if run.history]
        diagram, why_not = controller.search.diagram, self._why_not(runs)
        self._pages.setCurrentIndex(not why_not)
        self.overlay.setVisible(len(runs) > 1 and not why_not)
        self.axis.setVisible(not why_not)
        self.message.setText(why_not)
        self.watch.setVisible(bool(why_not) and controller.can_anneal)
        if why_not or diagram is None:
            self.caption.hide()
            return
        shown, axis = runs if self.overlay.isChecked() else runs[-1:], self.axis.currentData()
        gridded = search_charts.is_gridded(runs[-1])
        self._cooling.setVisible(not gridded)
        self.axis.setItemText(0, "By grid" if gridded else "By sweep")
        self.value.show_chart(partial(search_charts.values, shown, diagram, axis))
        self.residual.show_chart(partial(search_charts.residuals, shown, axis))
        self.temperature.show_chart(partial(search_charts.temperatures, shown, axis))
        say(self._settling.meaning, _ERROR if gridded else _RESIDUAL, muted)
        say(self._cooling.meaning, _TEMPERATURE, muted)
        say(self.caption, self._caption(runs[-1], total_of(diagram)), theme.current().text)

    def _lay_out(self) -> None:
        commands = self._controller.commands
        buttons = [action_button(commands[name]) for name in ("pause", "step", "settings")]
        empty, plots = QWidget(), QWidget()
        column = vbox(empty, spacing=14)
        column.addStretch()
        column.addWidget(self.message)
        column.addWidget(self.watch, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addStretch()
        column = vbox(plots, margins=(8, 0, 8, 0), spacing=0)
        for view in (self.value, self.residual, self.temperature):  # so that the shares hold
            view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        column.addWidget(self.value, 3)
        column.addWidget(beside((self._settling, 1), (self._cooling, 1)), 2)
        self._pages = QStackedWidget()
        self._pages.addWidget(empty)
        self._pages.addWidget(plots)
        layout = vbox(self, spacing=0)
        tools = self.overlay, self.axis, *buttons
        layout.addLayout(page_top("Convergence", self.caption, *tools))
        layout.addWidget(self._pages, 1)

    def _why_not(self, runs: list[Run]) -> str:
        """Why there is nothing to plot, or "" if there is."""
        controller, solution = self._controller, self._controller.solution
        if controller.running:
            return "" if runs else "Waiting for the first sweep…"
        if any(len(run.history) > 1 for run in runs):
            return ""
        if not runs or solution is None or controller.stale:
            return "Press Solve to watch the search for the best strategy."
        if by_induction(solution):
            return "This was solved exactly by backward induction, so there is no search to plot."
        if solution.guarantee == "optimal" and not solution.approximation:
            return "This was solved exactly in one step, so there is no search to plot."
        return "The solve ended after one step, so there is no search to plot."

    def _caption(self, run: Run, total: Total) -> str:
        sweep = run.history[-1]
        if sweep.error is not None:
            value = within(total.shown(sweep.best), sweep.error, total.units)
            stale = ["Out of date"] * (self._controller.stale and not self._controller.running)
            return " · ".join([*stale, "Finer and finer grids", f"the latest gives {value}"])
        parts = [run.label, f"sweep {sweep.number:,}", f"best {total.text(sweep.best)}"]
        if sweep.upper_bound is not None:
            parts.append(f"bound {total.text(sweep.upper_bound)}")
        solution = self._controller.solution
        if solution is not None and not self._controller.running:
            if solution.graph == "loopy":
                parts.append("plotted values are loopy estimates")
            if self._controller.stale:
                parts.insert(0, "Out of date")
        return " · ".join(parts)
