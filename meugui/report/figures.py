"""The diagram and the charts as SVG, for the web page and the PDF alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from PySide6.QtGui import QFont, QFontInfo

from engine import Diagram
from engine.formats.markup import printable
from engine.narration.blocks import Text
from engine.narration.chart import Chart
from engine.narration.plotting.layout import laid_out
from engine.narration.plotting.picture import Lettering
from engine.narration.plotting.svg import svg
from engine.wording import counted
from meugui.canvas import pages
from meugui.report.blocks import Picture
from meugui.report.breaking import prose
from meugui.report.typeface import PAGE_WIDTH, text_width
from meugui.theme import LIGHT

_FONT_SIZE = 10
_SLACK = 1.04  # a reader's browser may have a wider font
_POINTS = 0.75  # in a pixel
_TALLEST, _HALF_PAGE = 585, 320  # points, with room for a heading and a caption
_SMEARED, _LEGIBLE, _LEAST_TEXT, _MOST_TEXT = 2.5, 4.5, 6, 7.2  # of nodes' names, in points


@dataclass(frozen=True)
class Figure:
    svg: str
    width: float
    description: str
    note: str = ""
    inline: bool = True  # else a whole SVG file, whose styles must not leak into the page
    heading: str = ""


def pictures(picture: Picture) -> Iterator[Figure | Text]:
    """The diagram in as many pictures as it takes to be read, or as there is room for."""
    drawn = _drawn(picture.diagram)
    room = _TALLEST * picture.length.diagram_pages
    if sum(map(_height, drawn)) > room and len(drawn) > 2 and not picture.diagram.submodels:
        # How the parts join tells nothing without them.
        drawn.sort(key=lambda each: not each.title)
    for done, each in enumerate(drawn):
        if (room := room - _height(each)) < 0:
            more = counted(len(drawn) - done, "more picture")
            yield Text(f"Left out: {more} of the diagram.", "note")
            return
        if picture.length.has_details or each.text_size >= _SMEARED:
            yield _figure_of(each)
        else:
            what = f"“{each.title}”" if each.title else "the diagram"
            yield Text(f"Left out: the picture of {what}, which is too large for a page.", "note")


def _drawn(diagram: Diagram) -> list[pages.Picture]:
    """Arranging takes long, and a report may be set several times."""
    if (key := "pictures for a report") not in diagram.memo:
        diagram.memo[key] = pages.pictures(diagram, PAGE_WIDTH * _POINTS, _TALLEST, _LEAST_TEXT)
    return list(diagram.memo[key])


def _shrinkage(picture: pages.Picture) -> float:
    shrink = min(1, _MOST_TEXT / picture.text_size)
    if (halved := _HALF_PAGE / picture.height) * picture.text_size >= _LEAST_TEXT:
        return min(shrink, halved)
    return shrink


def _height(picture: pages.Picture) -> float:
    return min(_shrinkage(picture) * picture.height, _TALLEST)


def _figure_of(picture: pages.Picture) -> Figure:
    # It asks for fonts that this system may lack, and was measured in the one that it has.
    family = f'font-family="{escape(QFontInfo(QFont()).family())},'
    return Figure(
        picture.svg.replace('font-family="', family),
        _shrinkage(picture) * picture.width / _POINTS,
        printable(picture.title) or "The influence diagram",
        "To read it, zoom in on a screen." if picture.text_size < _LEGIBLE else "",
        inline=False,
        heading=prose(picture.title),
    )


def figure(chart: Chart, description: str, note: str = "", width: float = PAGE_WIDTH) -> Figure:
    lettering = Lettering(_FONT_SIZE, lambda text: _SLACK * text_width(text, _FONT_SIZE))
    drawn = laid_out(chart, LIGHT, lettering, width)
    return Figure(svg(drawn, "Inter", description), width, printable(description), note)
