"""The value of a search as it rises and its bound as it falls, with what each curve means."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from engine import Diagram
from engine.analysis import summary
from engine.model.total import total_of
from meugui import theme
from meugui.plots.plot import series_colour
from meugui.results.curves import Curve, CurvePlot, curves_of, focus, series
from meugui.solving.runs import Run
from meugui.text import escaped
from meugui.widgets.layouts import vbox
from meugui.widgets.looks import scaled

_SOLID, _DASHED = "——", "- - -"

_Key = tuple[str, str, str, str]  # colour, mark, name and meaning


class ValuePlot(QWidget):
    """A ``small`` one has only the best value and the bound."""

    def __init__(self, small: bool = False) -> None:
        super().__init__()
        self._small = small
        self.plot = CurvePlot("The value and its bound")
        self.legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self.legend.setFont(scaled(self.font(), 0.9 if small else 1))
        self.legend.setMinimumWidth(1)
        column = vbox(self, spacing=4)
        column.addWidget(self.legend)
        column.addWidget(self.plot, 1)
        if small:
            self.plot.setFixedHeight(9 * self.fontMetrics().height())

    def show_runs(self, runs: list[Run], diagram: Diagram, axis: str = "seconds") -> None:
        total, colours = total_of(diagram), theme.current()

        def curves(field: str) -> list[Curve]:
            values = [total.sign * series(run.history, field) for run in runs]
            return curves_of(runs, axis, values)

        bests, bounds = curves("best"), [replace(c, dashed=True) for c in curves("upper_bound")]
        latest, current, bound_colour = bests[-1], [], colours.muted
        errors = series(runs[-1].history, "error")
        band = (latest.y - errors, latest.y + errors) if not np.isnan(errors).all() else ()
        keys: list[_Key] = [
            (curve.colour, _SOLID, f"{run.number}. {run.label}", "the best value in this run")
            for curve, run in zip(bests, runs, strict=True)
        ]
        if band:
            if len(runs) == 1:
                keys = [(latest.colour, _SOLID, "Value", "on each grid, finer than the last")]
            shade = theme.mix(latest.colour, colours.surface, 0.65)
            keys.append((shade, "■", "Error", "an estimate of how far off that is"))
        elif len(runs) == 1:
            bound_colour = series_colour(runs[0].number)
            bounds = [replace(bounds[0], colour=bound_colour)]
            keys = [(latest.colour, _SOLID, "Best so far", "the best strategy found")]
            if not self._small:
                faint = theme.mix(latest.colour, colours.surface, 0.55)
                current = [replace(curves("value")[0], colour=faint, width=1)]
                keys.append((faint, _SOLID, "Current", "the strategy being tried"))
        if not all(np.isnan(curve.y).all() for curve in bounds):
            keys.append((bound_colour, _DASHED, total.bound_name, "no strategy does better"))
        self.plot.show_band(latest.x, band, latest.colour)
        self.plot.show_curves([*current, *bests, *bounds])
        focus(self.plot, [*(curve.y for curve in (*bests, *bounds)), *band])
        self.plot.show_across(runs, axis, "" if self._small else summary.value_name(diagram))
        self.legend.setText(
            ("<br>" if self._small else " &nbsp;&nbsp; ").join(map(self._key, keys))
        )

    def _key(self, key: _Key) -> str:
        colour, mark, name, meaning = key
        text = (
            f'<b style="color: {colour}">{mark}</b> {escaped(name)}'
            f'<span style="color: {theme.current().muted}">: {meaning}</span>'
        )
        return text if self._small else f"<nobr>{text}</nobr>"
