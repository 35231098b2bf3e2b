"""The diagram and the charts as SVG, for the web page and the PDF alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import Diagram
from engine.layout import placed
from engine.narration.chart import Chart
from engine.narration.plotting.layout import laid_out
from engine.narration.plotting.picture import Lettering
from engine.narration.plotting.svg import svg
from meugui import figures
from meugui.canvas import export
from meugui.report.typeface import PAGE_WIDTH, text_width
from meugui.theme import LIGHT

_FONT_SIZE = 10
_SLACK = 1.04  # a reader's browser may have a wider font
_MOST_LEGIBLE_NODES = 300


@dataclass(frozen=True)
class Figure:
    svg: str
    width: float
    description: str
    note: str = ""
    inline: bool = True  # else a whole SVG file, whose styles must not leak into the page


def pictures(diagram: Diagram) -> Iterator[Figure]:
    """Spreading leaves room for belief bars and so shrinks the text: it is a last resort."""
    drawn = placed(diagram, spread=False, sizes=figures.AS_DRAWN)
    if len(diagram) > _MOST_LEGIBLE_NODES or _overlaps(drawn):
        drawn = placed(diagram, sizes=figures.AS_DRAWN)
    yield Figure(export.svg(drawn), 500, "The influence diagram", inline=False)


def _overlaps(diagram: Diagram) -> bool:
    centres = np.array([node.position for node in diagram]).reshape(-1, 2)
    halves = np.array([figures.figure(node)[:2] for node in diagram]).reshape(-1, 2) / 2
    # Ovals and diamonds leave the corners of their boxes free.
    apart = (centres[:, None] - centres) / (halves[:, None] + halves)
    return int(np.count_nonzero((apart**2).sum(axis=-1) < 0.9)) > len(diagram)


def figure(chart: Chart, description: str, note: str = "", width: float = PAGE_WIDTH) -> Figure:
    lettering = Lettering(_FONT_SIZE, lambda text: _SLACK * text_width(text, _FONT_SIZE))
    drawn = laid_out(chart, LIGHT, lettering, width)
    return Figure(svg(drawn, "Inter", description), width, description, note)
