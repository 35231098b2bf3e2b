"""The diagram and the charts as SVG, for the web page and the PDF alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import Diagram
from engine.layout import placed
from engine.narration.chart import Chart
from engine.narration.dot_labels import RADIUS, Rectangle, placed_labels
from meugui import figures
from meugui.canvas import export
from meugui.report.markup import render
from meugui.report.typeface import PAGE_WIDTH, text_width

_FONT_SIZE = 11
_LINE_HEIGHT, _ROW_HEIGHT, _PLOT_HEIGHT = 16, 18, 128
_SLACK = 1.04  # a reader's browser may have a wider font
_MOST_LEGIBLE_NODES = 300


@dataclass(frozen=True)
class Figure:
    svg: str
    description: str
    note: str = ""
    inline: bool = True  # else a whole SVG file, whose styles must not leak into the page


def pictures(diagram: Diagram) -> Iterator[Figure]:
    """Spreading leaves room for belief bars and so shrinks the text: it is a last resort."""
    drawn = placed(diagram, spread=False, sizes=figures.AS_DRAWN)
    if len(diagram) > _MOST_LEGIBLE_NODES or _overlaps(drawn):
        drawn = placed(diagram, sizes=figures.AS_DRAWN)
    yield Figure(export.svg(drawn), "The influence diagram", inline=False)


def _overlaps(diagram: Diagram) -> bool:
    centres = np.array([node.position for node in diagram]).reshape(-1, 2)
    halves = np.array([figures.figure(node)[:2] for node in diagram]).reshape(-1, 2) / 2
    # Ovals and diamonds leave the corners of their boxes free.
    apart = (centres[:, None] - centres) / (halves[:, None] + halves)
    return int(np.count_nonzero((apart**2).sum(axis=-1) < 0.9)) > len(diagram)


def figure(chart: Chart, description: str, note: str = "") -> Figure:
    def width(text: str) -> int:
        return round(_SLACK * text_width(text, _FONT_SIZE))

    left = max(width(text) for _, text in chart.y.ticks) + (28 if chart.y.title else 10)
    right = PAGE_WIDTH - max(8, width(chart.x.ticks[-1][1]) // 2)
    legend, across, baseline = [], left, 12
    for symbol, colour, name in chart.legend:
        if across > left and across + 15 + width(name) > PAGE_WIDTH:
            across, baseline = left, baseline + _LINE_HEIGHT
        legend.append((across, baseline, symbol, colour, name))
        across += width(name) + 30
    top = baseline + 12 if legend else 6
    bottom = top + (chart.rows * _ROW_HEIGHT or round(chart.height * _PLOT_HEIGHT))

    def x(value: float) -> float:
        share = (value - chart.x.start) / (chart.x.end - chart.x.start)
        return round(left + share * (right - left), 2)

    def y(value: float) -> float:
        share = (value - chart.y.start) / (chart.y.end - chart.y.start)
        return round(bottom - share * (bottom - top), 2)

    frame = Rectangle(left, top, right, bottom)
    named = placed_labels(chart, lambda a, b: (x(a), y(b)), width, _FONT_SIZE + 2, frame)
    shapes = {"legend": legend, "named": list(named), "radius": RADIUS - 0.75}
    svg = render(
        "chart.svg", chart=chart, x=x, y=y, height=bottom + 40, font_size=_FONT_SIZE, **shapes
    )
    return Figure(svg.strip(), description, note)
