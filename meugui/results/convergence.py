"""Plots of a solve as it runs: the value and its bound, the residual and the temperature."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QLabel

from engine.analysis import summary
from engine.arrays import Floats
from engine.model.total import Total, total_of
from engine.wording import within
from meugui import theme
from meugui.document.document import Document
from meugui.plots.plot import series_colour
from meugui.results.curves import Curve, CurvePlot, decades, focus, series
from meugui.solving.controller import SolveController
from meugui.solving.runs import Run, by_induction
from meugui.text import escaped
from meugui.widgets.controls import action_button
from meugui.widgets.labels import caption, say
from meugui.widgets.layouts import tool_row
from meugui.widgets.looks import scaled
from meugui.widgets.refreshing import Panel

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class ConvergencePanel(Panel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__()
        self._controller = controller
        self._plots = [CurvePlot() for _ in range(3)]
        self.value, self.residual, self.temperature = self._plots
        # Above the plots, where it covers no curve.
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True, indent=10)
        self.legend.setFont(scaled(self.font(), 0.9))
        self.legend.setBackgroundRole(QPalette.ColorRole.Base)
        self.legend.setAutoFillBackground(True)
        self.caption = caption()
        self.overlay = QCheckBox("Earlier runs")
        self.overlay.setChecked(True)
        self.overlay.setToolTip("Overlay the earlier solves of this same problem")
        self.axis = QComboBox()
        self.axis.setAccessibleName("Horizontal axis")
        self.axis.addItem("By sweep", "number")
        self.axis.addItem("By time", "seconds")
        buttons = [action_button(controller.commands[name]) for name in ("pause", "step")]
        plots = QHBoxLayout()
        for plot, share in ((self.value, 2), (self.residual, 1), (self.temperature, 1)):
            plots.addWidget(plot, share)
        layout = tool_row(self, self.caption, self.overlay, self.axis, *buttons)
        layout.addWidget(self.legend)
        layout.addLayout(plots, 1)
        self.overlay.toggled.connect(self.invalidate)
        self.axis.currentIndexChanged.connect(self.invalidate)
        controller.changed.connect(self.invalidate_soon)
        controller.progressed.connect(self.invalidate_soon)

    def refresh(self) -> None:
        controller = self._controller
        runs = [run for run in controller.runs if run.history]
        diagram = controller.run_diagram
        self.overlay.setVisible(len(runs) > 1)
        for widget in (self.legend, self.residual, self.temperature):
            widget.setVisible(bool(runs))
        if not runs or diagram is None:
            self.caption.setText("")
            waiting = "Press Solve to watch the value rise and its upper bound fall."
            if controller.running:
                waiting = "Waiting for the first sweep…"
            self.value.set_message(waiting)
            return
        self.value.set_message("")
        shown = runs if self.overlay.isChecked() else runs[-1:]
        # A continuous model takes one step for each grid, and has an error in place of a residual.
        gridded = runs[-1].history[-1].error is not None
        self.temperature.setVisible(not gridded)
        self.axis.setItemText(0, "By grid" if gridded else "By sweep")
        across = [series(run.history, self.axis.currentData()) for run in shown]
        self._draw_values(shown, across, total_of(diagram))
        self._draw_residuals(shown, across, "error" if gridded else "residual")
        temperatures = [series(run.history, "temperature") for run in shown]
        self.temperature.show_curves(_curves(shown, across, temperatures))
        self.temperature.setYRange(0, np.nanmax([*np.concatenate(temperatures), 0]) or 1)
        by_sweep = self.axis.currentData() == "number"
        end = max(x[-1] for x in across)
        ticks = (
            [(n, str(n)) for n in range(int(end) + 2)]
            if by_sweep and end < (12 if gridded else 6)
            else None
        )
        names = summary.value_name(diagram), "Error" if gridded else "Residual", "Temperature"
        for plot, name in zip(self._plots, names, strict=True):
            plot.set_labels(("Grid" if gridded else "Sweep") if by_sweep else "Seconds", name)
            plot.setXRange(
                int(by_sweep and gridded), max(end, 2) if by_sweep else end, padding=0.03
            )
            plot.set_ticks("bottom", ticks)
        say(self.caption, self._caption(runs[-1], total_of(diagram)), theme.current().muted)

    def _draw_values(self, runs: list[Run], across: list[Floats], total: Total) -> None:
        def values(field: str) -> list[Floats]:
            return [total.sign * series(run.history, field) for run in runs]

        bests, bounds = (_curves(runs, across, values(each)) for each in ("best", "upper_bound"))
        bounds = [replace(curve, dashed=True) for curve in bounds]
        names = [f"{run.number}. {run.label}" for run in runs]
        keys = [(curve.colour, "——", name) for curve, name in zip(bests, names, strict=True)]
        current, bound_colour = [], theme.current().muted
        errors, latest = series(runs[-1].history, "error"), bests[-1]
        band = (latest.y - errors, latest.y + errors) if not np.isnan(errors).all() else ()
        self.value.show_band(latest.x, band, latest.colour)
        if band:
            keys = keys if len(runs) > 1 else [(latest.colour, "——", "Value on each grid")]
            shade = theme.mix(latest.colour, theme.current().surface, 0.65)
            keys.append((shade, "■", "Its estimated error"))
        elif len(runs) == 1:
            faint = theme.mix(bests[0].colour, theme.current().surface, 0.55)
            current = [Curve(across[0], values("value")[0], faint, width=1)]
            bound_colour = series_colour(runs[0].number)
            bounds = [replace(bounds[0], colour=bound_colour)]
            keys = [(bests[0].colour, "——", "Best so far"), (faint, "——", "Current")]
        if not all(np.isnan(curve.y).all() for curve in bounds):
            keys.append((bound_colour, "- - -", total.bound_name))
        self.value.show_curves([*current, *bests, *bounds])
        focus(self.value, [*(curve.y for curve in (*bests, *bounds)), *band])
        self.legend.setText(
            "&nbsp;&nbsp;&nbsp; ".join(
                f'<nobr><b style="color: {colour}">{mark}</b> {escaped(name)}</nobr>'
                for colour, mark, name in keys
            )
        )

    def _draw_residuals(self, runs: list[Run], across: list[Floats], field: str) -> None:
        """On a logarithmic axis, with a place for 0 below the smallest."""
        with np.errstate(divide="ignore"):
            logs = [np.log10(series(run.history, field)) for run in runs]
        finite = [value for value in np.concatenate(logs) if np.isfinite(value)] or [0]
        powers = decades(min(finite), max(*finite, 0 if field == "residual" else finite[0]), most=3)
        zero = min(powers[-1] + powers.step, min(finite) - 1)
        self.residual.show_curves(_curves(runs, across, [np.maximum(y, zero) for y in logs]))
        ticks = [(n, f"10{str(n).translate(_SUPERSCRIPTS)}" if n else "1") for n in powers]
        if field == "error" and not any(np.isneginf(each).any() for each in logs):
            zero = min(powers[-1], *finite)
        else:
            ticks.append((zero, "0"))
        self.residual.set_ticks("left", ticks)
        self.residual.setYRange(zero, powers[0], padding=0.08)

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
            if by_induction(solution):
                parts[:2] = ["Solved exactly by backward induction"]
            elif solution.guarantee == "optimal" and sweep.number == 1:
                parts[1] = "solved exactly in one sweep"
            if solution.graph == "loopy":
                parts.append("plotted values are loopy estimates")
            if self._controller.stale:
                parts.insert(0, "Out of date")
        return " · ".join(parts)


def _curves(runs: list[Run], across: list[Floats], values: list[Floats]) -> list[Curve]:
    """A run keeps its colour as others come and go."""
    lines = zip(runs, across, values, strict=True)
    return [Curve(x, y, series_colour(run.number - 1)) for run, x, y in lines]
