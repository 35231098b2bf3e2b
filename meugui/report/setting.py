"""A report's blocks made ready for a page. The PDF and the web page are both set from these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine import Monitor
from engine.formats.markup import printable
from engine.narration.blocks import Drawing, Table, Text, Tree
from engine.narration.study import Study
from meugui.report.blocks import Block, Definition, Facts
from meugui.report.breaking import amount_text, prose
from meugui.report.contents import contents
from meugui.report.figures import Figure, figure, pictures
from meugui.report.grids import Grid, grids
from meugui.report.lengths import Length
from meugui.report.request import Request, title_of
from meugui.report.tree_figure import tree_figure
from meugui.report.typeface import PAGE_WIDTH, text_width
from meugui.theme import LIGHT

NAME_WIDTH = 135  # of the column in which a definition has its name

_LONGEST_OPENING = 1000  # letters; a longer paragraph can stand alone
_WIDEST_NAME = 10.5  # ems
_GUTTER = 20
_MOST_SERIES = 6  # in a chart of half the width
_LARGEST_FACT = 21
_FACT_PADDING = 28
_FACT_NAME_SIZE = 10.5
_BOLD = 1.06


@dataclass(frozen=True)
class Words:
    text: str
    style: str
    opens: bool  # it must not end a page
    inset: float


@dataclass(frozen=True)
class Tiles:
    items: list[tuple[str, str]]
    widths: list[float]
    size: float


@dataclass(frozen=True)
class Pair:
    headings: list[str]
    figures: list[Figure]


Piece = Words | Tiles | Pair | Grid | Figure | Definition


@dataclass(frozen=True)
class Document:
    title: str
    author: str
    byline: str
    sections: list[tuple[str, str, list[Piece]]]  # each with its name and its title


def document(study: Study, request: Request, length: Length, monitor: Monitor) -> Document:
    sections = [
        (each.name, each.title, list(pieces(each.blocks, monitor)))
        for each in contents(study, request, length)
    ]
    title = request.title or title_of(study.diagram)
    return Document(prose(title), printable(request.author), prose(request.byline), sections)


def pieces(blocks: Sequence[Block], monitor: Monitor) -> Iterator[Piece]:
    inset = at = 0
    while at < len(blocks):
        monitor.raise_if_stopped()
        if isinstance(blocks[at], Definition):
            inset = NAME_WIDTH
        if pair := _pair(blocks[at : at + 5]):
            yield pair
            at += 2 + sum(map(bool, pair.headings))
        else:
            yield from _pieces(blocks[at], inset)
            at += 1


def _pair(ahead: Sequence[Block]) -> Pair | None:
    """Two simple charts in a row go side by side, with their headings if they have nothing else."""
    match ahead:
        case [Drawing() as left, Drawing() as right, *_]:
            headings = ["", ""]
        case [
            Text(one, "heading"),
            Drawing() as left,
            Text(two, "heading"),
            Drawing() as right,
            *rest,
        ]:
            if not all(isinstance(b, Text) and b.style in ("heading", "note") for b in rest):
                return None
            headings = [prose(one), prose(two)]
        case _:
            return None
    both = [(each.chart(LIGHT), each.description, prose(each.note)) for each in (left, right)]
    if any(c.rows or c.dots or c.labels or len(c.legend) > _MOST_SERIES for c, *_ in both):
        return None
    return Pair(headings, [figure(*each, (PAGE_WIDTH - _GUTTER) / 2) for each in both])


def _pieces(block: Block, inset: float) -> Iterator[Piece]:
    if isinstance(block, Text):
        opens = block.opens and len(block.text) <= _LONGEST_OPENING
        yield Words(prose(block.text), block.style, opens, inset)
    elif isinstance(block, Tree):
        yield tree_figure(block)
    elif isinstance(block, Table):
        yield from grids(block.sheet, PAGE_WIDTH, inset)
    elif isinstance(block, Drawing):
        yield figure(block.chart(LIGHT), block.description, prose(block.note))
    elif isinstance(block, Facts):
        across = 4 if len(block.items) in (4, 7, 8) else 3
        for start in range(0, len(block.items), across):
            row = block.items[start : start + across]
            yield _tiles(
                [(prose(name, _WIDEST_NAME), amount_text(value.text)) for name, value in row]
            )
    elif isinstance(block, Definition):
        name = prose(block.name) if block.is_wide else prose(block.name, _WIDEST_NAME)
        yield replace(block, name=name, text=prose(block.text), formula=prose(block.formula))
    else:
        for each in pictures(block):
            yield from _pieces(each, inset) if isinstance(each, Text) else [each]


def _tiles(items: list[tuple[str, str]]) -> Tiles:
    """With their figures as large as lets each stay on one line."""
    ems = [text_width(value.partition(" (")[0], _BOLD) for _, value in items]
    names = [min(130, text_width(name, _FACT_NAME_SIZE)) for name, _ in items]

    def needed(size: int) -> list[float]:
        return [max(size * em, name) + _FACT_PADDING for em, name in zip(ems, names, strict=True)]

    size = next((s for s in range(_LARGEST_FACT, 8, -1) if sum(needed(s)) <= PAGE_WIDTH), 8)
    spare = (PAGE_WIDTH - sum(needed(size))) / len(items)
    return Tiles(items, [each + spare for each in needed(size)], size)
