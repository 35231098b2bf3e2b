"""Drawing a run's sweeps, for the convergence and comparison plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg

from engine.arrays import Floats
from engine.narration.chart import Axis
from engine.solvers.records import Sweep
from meugui.plots.plot import Plot, pen, series_colour
from meugui.solving.runs import Run
from meugui.widgets.looks import tint

_MOST_POINTS = 250
_FEW_POINTS = 12  # are marked, as a line through one sweep shows nothing


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats  # NaN where there is no value
    colour: str
    width: int = 2
    dashed: bool = False


def series(history: tuple[Sweep, ...], field: str) -> Floats:
    """One field of evenly thinned sweeps, with the first and the last; NaN where it is unknown."""
    kept = np.linspace(0, len(history) - 1, min(len(history), _MOST_POINTS)).round().astype(int)
    values = np.array([getattr(history[index], field) for index in kept], dtype=np.float64)
    return np.where(np.isfinite(values), values, np.nan)


def curves_of(runs: list[Run], axis: str, values: list[Floats]) -> list[Curve]:
    """Against this field of the sweeps. A run keeps its colour as others come and go."""
    return [
        Curve(series(run.history, axis), y, series_colour(run.number - 1))
        for run, y in zip(runs, values, strict=True)
    ]


class CurvePlot(Plot):
    """Redrawn many times a second, so it keeps its lines: making them anew is what costs."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._lines: dict[tuple[object, ...], Any] = {}
        self._edges = pg.PlotCurveItem(), pg.PlotCurveItem()
        self.band = pg.FillBetweenItem(*self._edges)
        self.addItem(self.band, ignoreBounds=True)

    def show_across(self, runs: list[Run], axis: str, title: str = "") -> None:
        """Span and name the horizontal axis: "number", of the sweep or grid, or "seconds"."""
        counts, gridded = axis == "number", runs[-1].history[-1].error is not None
        end = max(getattr(run.history[-1], axis) for run in runs)
        few = counts and end < (12 if gridded else 6)
        self.set_labels(("Grid" if gridded else "Sweep") if counts else "Seconds", title)
        self.setXRange(int(counts and gridded), max(end, 2) if counts else end, padding=0.03)
        self.set_ticks("bottom", [(n, str(n)) for n in range(end + 2)] if few else None)

    def show_band(self, x: Floats, edges: Sequence[Floats], colour: str) -> None:
        """Shade between two edges, or with none hide the shading."""
        self.band.setVisible(bool(edges))
        if edges:
            self.band.setBrush(tint(colour, 0.22))
            known = ~np.isnan(edges[0])
            for curve, y in zip(self._edges, edges, strict=True):
                curve.setData(x[known], y[known])

    def show_curves(self, curves: Sequence[Curve]) -> None:
        unused, self._lines = self._lines, {}
        for position, curve in enumerate(curves):
            known = ~np.isnan(curve.y)
            if known.any():
                marked = curve.width > 1 and known.sum() <= _FEW_POINTS
                key = position, curve.colour, curve.width, curve.dashed, marked
                self._lines[key] = unused.pop(key, None) or self._new_line(position, curve, marked)
                self._lines[key].setData(curve.x[known], curve.y[known])
        for line in unused.values():
            self.plotItem.removeItem(line)

    def _new_line(self, position: int, curve: Curve, marked: bool) -> Any:
        style: dict[str, Any] = {"pen": pen(curve.colour, curve.width, curve.dashed)}
        if marked:
            # A bound is a ring, so that a value which has met it shows through.
            rim, fill = (curve.colour, None) if curve.dashed else (None, curve.colour)
            size = 11 if curve.dashed else 6
            style |= {"symbol": "o", "symbolSize": size, "symbolPen": rim, "symbolBrush": fill}
        line = self.add_line([], [], **style)
        line.setZValue(position)
        return line


def focus(plot: Plot, curves: Sequence[Floats]) -> None:
    """Scale the values to where the curves end up; a wild start would flatten all that follows."""
    known = [values for curve in curves if len(values := curve[~np.isnan(curve)])]
    if not known:
        return
    whole = np.concatenate(known)
    settled = np.concatenate([values[len(values) // 2 :] for values in known])
    low, high = whole.min(), whole.max()
    rounding = 1e-9 * max(abs(low), abs(high))
    if (spread := np.ptp(settled)) > rounding:
        low, high = max(low, settled.min() - 2 * spread), min(high, settled.max() + 2 * spread)
    elif high - low <= rounding:
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    axis = Axis.numbers("", float(low), float(high), room=(0.08, 0.08))
    plot.setYRange(axis.start, axis.end, padding=0)
    plot.set_ticks("left", axis.ticks)


def decades(low: float, high: float, most: int = 4) -> range:
    """A few whole exponents that span these logarithms."""
    first, last = math.floor(low), math.ceil(high)
    return range(last, first - 1, -((last - first) // most + 1))
