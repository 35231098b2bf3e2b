"""The diagram and the charts as SVG, for the web page and the PDF alike."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from PySide6.QtGui import QFont, QFontInfo

from engine.formats.markup import printable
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
_TALLEST = 780  # pixels: a page, less a heading and a caption
_HALF_PAGE = 320  # points: two such pictures share a page
_LEGIBLE, _LEAST_TEXT, _MOST_TEXT = 4.5, 6, 7.2  # the size of nodes' names, in points


@dataclass(frozen=True)
class Figure:
    svg: str
    width: float
    description: str
    note: str = ""
    inline: bool = True  # else a whole SVG file, whose styles must not leak into the page
    heading: str = ""


def pictures(picture: Picture) -> Iterator[Figure]:
    """The diagram in as many pictures as it takes to be read, or as there is room for."""
    drawn = pages.pictures(picture.diagram, PAGE_WIDTH * _POINTS, _TALLEST * _POINTS, _LEAST_TEXT)
    # The pictures ask for fonts that this system may lack, and were measured in the one it has.
    family = f'font-family="{escape(QFontInfo(QFont()).family())},'
    room = picture.most_pages * _TALLEST * _POINTS
    for done, each in enumerate(drawn, 1):
        room -= each.height
        is_last = done < len(drawn) and room < drawn[done].height
        notes = [
            "It is too large to read in print: zoom in on a screen." * (each.text_size < _LEGIBLE),
            f"Left out: {counted(len(drawn) - done, 'more picture')} of the diagram." * is_last,
        ]
        shrink = min(1, _MOST_TEXT / each.text_size)
        if (halved := _HALF_PAGE / each.height) * each.text_size >= _LEAST_TEXT:
            shrink = min(shrink, halved)
        yield Figure(
            each.svg.replace('font-family="', family),
            shrink * each.width / _POINTS,
            printable(each.title) or "The influence diagram",
            prose(" ".join(filter(None, notes))),
            inline=False,
            heading=prose(each.title),
        )
        if is_last:
            return


def figure(chart: Chart, description: str, note: str = "", width: float = PAGE_WIDTH) -> Figure:
    lettering = Lettering(_FONT_SIZE, lambda text: _SLACK * text_width(text, _FONT_SIZE))
    drawn = laid_out(chart, LIGHT, lettering, width)
    return Figure(svg(drawn, "Inter", description), width, description, note)
