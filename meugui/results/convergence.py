"""Plots of a solve as it runs: the value and its bound, the residual and the temperature."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QPushButton, QStackedWidget, QWidget

from engine.model.total import Total, total_of
from engine.wording import within
from meugui import theme
from meugui.document.document import Document
from meugui.results.curves import CurvePlot, curves_of, decades, series
from meugui.results.value_plot import ValuePlot
from meugui.solving.controller import SolveController
from meugui.solving.runs import Run, by_induction
from meugui.widgets.controls import action_button
from meugui.widgets.labels import caption, invitation, paragraph, say
from meugui.widgets.layouts import beside, page_top, vbox
from meugui.widgets.refreshing import Panel

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_RESIDUAL = "Residual: how much the last sweep changed. At 0 it has settled."
_ERROR = "Error: how far off each grid’s value may be. It should fall as the grids get finer."
_TEMPERATURE = "Temperature: at 1 the policies hedge, and at 0 they commit."


class _Explained(QWidget):
    """A plot under a line that says what it means."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.plot, self.meaning = CurvePlot(name), paragraph()
        column = vbox(self, margins=(0, 8, 0, 0), spacing=0)
        column.addWidget(self.meaning)
        column.addWidget(self.plot, 1)


class ConvergencePanel(Panel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__()
        self._controller = controller
        self._values = ValuePlot()
        self._settling, self._cooling = _Explained("Residual"), _Explained("Temperature")
        self.value, self.legend = self._values.plot, self._values.legend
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
        controller.progressed.connect(self.invalidate_soon)

    def refresh(self) -> None:
        controller, muted = self._controller, theme.current().muted
        runs = [run for run in controller.runs if run.history]
        diagram, why_not = controller.run_diagram, self._why_not(runs)
        self._pages.setCurrentIndex(not why_not)
        self.overlay.setVisible(len(runs) > 1 and not why_not)
        self.axis.setVisible(not why_not)
        self.message.setText(why_not)
        self.watch.setVisible(bool(why_not) and controller.can_anneal)
        if why_not or diagram is None:
            self.caption.hide()
            return
        shown, axis = runs if self.overlay.isChecked() else runs[-1:], self.axis.currentData()
        # A continuous model takes one step for each grid, and has an error in place of a residual.
        gridded = runs[-1].history[-1].error is not None
        self._cooling.setVisible(not gridded)
        self.axis.setItemText(0, "By grid" if gridded else "By sweep")
        self._values.show_runs(shown, diagram, axis)
        self._draw_residuals(shown, axis, "error" if gridded else "residual")
        temperatures = [series(run.history, "temperature") for run in shown]
        self.temperature.show_curves(curves_of(shown, axis, temperatures))
        self.temperature.setYRange(0, np.nanmax([*np.concatenate(temperatures), 0]) or 1)
        self.temperature.show_across(shown, axis)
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
        column = vbox(plots, margins=(18, 0, 12, 4), spacing=0)
        column.addWidget(self._values, 3)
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
        exactly = " exactly" * (solution.guarantee == "optimal" and not solution.approximation)
        return f"This was solved{exactly} in one step, so there is no search to plot."

    def _draw_residuals(self, runs: list[Run], axis: str, field: str) -> None:
        """On a logarithmic axis, with a place for 0 below the smallest."""
        with np.errstate(divide="ignore"):
            logs = [np.log10(series(run.history, field)) for run in runs]
        finite = [value for value in np.concatenate(logs) if np.isfinite(value)] or [0]
        powers = decades(min(finite), max(*finite, 0 if field == "residual" else finite[0]), most=3)
        zero = min(powers[-1] + powers.step, min(finite) - 1)
        self.residual.show_curves(curves_of(runs, axis, [np.maximum(y, zero) for y in logs]))
        ticks = [(n, f"10{str(n).translate(_SUPERSCRIPTS)}" if n else "1") for n in powers]
        if field == "error" and not any(np.isneginf(each).any() for each in logs):
            zero = min(powers[-1], *finite)
        else:
            ticks.append((zero, "0"))
        self.residual.set_ticks("left", ticks)
        self.residual.setYRange(zero, powers[0], padding=0.08)
        self.residual.show_across(runs, axis)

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
