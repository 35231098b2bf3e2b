"""Fitting a table to the page: columns as wide as their content, and no number ever wrapped."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from engine.narration.sheets import Cell, Number, ResultSheet
from meugui.report.breaking import NBSP, amount_text, prose
from meugui.report.typeface import text_width

_SIZES = 11, 10  # of the text: the smaller spares a table from being cut in two
_PADDING = 15  # of a cell, on both sides together
_HEADER_SLACK = 1.04  # it is bolder
_COMFORTABLE = 150  # a column of prose is hard to read if narrower
_WIDEST_WORD, _WIDEST_IN_HEADER = 14, 10  # ems
_INDENT = 3  # for each leading space
_MARKS = "*†‡§"
_MOST_UNBROKEN_LINES = 14
_MOST_LINES_IN_A_ROW = 30


@dataclass(frozen=True)
class Row:
    cells: list[str]
    indent: int  # of the first cell
    note: str  # goes under the row


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    rows: list[Row]
    widths: list[float]
    numeric: list[bool]
    size: int
    footnotes: list[str]
    inset: float  # from the left margin
    stays_whole: bool  # it is short enough to move to the next page in one piece
    rows_stay_whole: bool


@dataclass(frozen=True)
class _Column:
    """Its widths are in ems."""

    header: str
    cells: list[str]
    numeric: bool
    least: float  # its widest word or number
    natural: float  # with no cell wrapped
    most: float  # nor its header

    @classmethod
    def of(cls, header: str, cells: Sequence[Cell]) -> "_Column":
        texts, header = list(map(_text, cells)), prose(header, _WIDEST_IN_HEADER)
        words = {word for text in texts for word in re.split("[ \n\u200b]", text)}
        least = max((text_width(word, 1) for word in words), default=0)
        heading = max(text_width(word, _HEADER_SLACK) for word in re.split("[ \u200b]", header))
        natural = max((text_width(text, 1) for text in texts), default=0)
        numeric = any(isinstance(cell, Number) for cell in cells)
        least = max(least, heading)
        whole = text_width(header, _HEADER_SLACK)
        natural = max(natural, least, min(whole, whole / 2 + heading / 2))  # two lines of header
        return cls(header, texts, numeric, least, natural, max(natural, whole))

    def steps(self, size: int) -> list[float]:
        """Its widths in pixels, from the narrowest that will do to the most that it could use."""
        least = self.least * size
        comfortable = max(least, min(self.natural * size, _COMFORTABLE))
        return [w + _PADDING for w in (least, comfortable, self.natural * size, self.most * size)]


def grids(sheet: ResultSheet, room: float, inset: float = 0) -> Iterator[Grid]:
    """One, or several with the same first columns if it is too wide. It is inset if it can be."""
    if not sheet.rows:
        return
    indents = [_INDENT * (len(str(r[0])) - len(str(r[0]).lstrip(NBSP))) for r in sheet.rows]
    by_column = zip(sheet.headers, zip(*sheet.rows, strict=True), strict=True)
    columns = [_Column.of(*each) for each in by_column]
    notes, footnotes = [""] * len(sheet.rows), list[str]()
    if len(columns) > 2 and columns[-1].header == "Note" and _span(columns, _SIZES[0], 2) > room:
        columns[0], notes, footnotes = _with_footnotes(columns[0], columns.pop().cells)
        beside = _Column.of("Note", notes)
        spare = room - _span(columns, _SIZES[0], 1) - _PADDING
        if any(notes) and spare >= max(beside.natural * _SIZES[0] / 2, _COMFORTABLE):
            columns, notes = [*columns, beside], [""] * len(notes)
    inset *= _span(columns, _SIZES[0], 1) <= room - inset
    parts = _parts(columns, room)
    for part in parts:
        size = next((each for each in _SIZES if _span(part, each, 1) <= room), _SIZES[-1])
        widths = _widths(part, size, room - inset)
        is_last = part is parts[-1]
        rows = [
            Row([text.lstrip(NBSP) for text in cells], indent, note * is_last)
            for *cells, indent, note in zip(*(c.cells for c in part), indents, notes, strict=True)
        ]
        lines = [_lines(row, widths, size) for row in rows]
        yield Grid(
            [each.header for each in part],
            rows,
            widths,
            [each.numeric for each in part],
            size,
            footnotes * is_last,
            inset,
            sum(lines) <= _MOST_UNBROKEN_LINES,
            max(lines) <= _MOST_LINES_IN_A_ROW,
        )


def _text(cell: Cell) -> str:
    return (amount_text if isinstance(cell, Number) else prose)(str(cell), _WIDEST_WORD)


def _span(columns: Sequence[_Column], size: int, step: int) -> float:
    return sum(each.steps(size)[step] for each in columns)


def _with_footnotes(first: _Column, notes: list[str]) -> tuple[_Column, list[str], list[str]]:
    """A note that several rows share is given once."""
    shared = [note for note, uses in Counter(filter(None, notes)).most_common() if uses > 2]
    marks = dict(zip(shared, _MARKS, strict=False))
    cells = [cell + marks.get(note, "") for cell, note in zip(first.cells, notes, strict=True)]
    own = ["" if note in marks else note for note in notes]
    return _Column.of(first.header, cells), own, [f"{m} {note}" for note, m in marks.items()]


def _parts(columns: list[_Column], room: float) -> list[list[_Column]]:
    size = _SIZES[-1]
    if _span(columns, size, 0) <= room:
        return [columns]
    keys = list(takewhile(lambda each: not each.numeric, columns)) or columns[:1]
    while _span(keys, size, 0) > 0.7 * room:
        keys.pop()
    parts = [list(keys)]
    for column in columns[len(keys) :]:
        if len(parts[-1]) > len(keys) and _span([*parts[-1], column], size, 0) > room:
            parts.append(list(keys))
        parts[-1].append(column)
    return parts


def _widths(columns: list[_Column], size: int, room: float) -> list[float]:
    """As a browser shares out a table's width, but numbers are served before prose."""
    steps = list(zip(*(each.steps(size) for each in columns), strict=True))
    for narrow, wide in pairwise(steps):
        if sum(wide) > room:
            share = max(0, room - sum(narrow)) / (sum(wide) - sum(narrow) or 1)
            return [a + share * (b - a) for a, b in zip(narrow, wide, strict=True)]
    # Spread across a whole page, a few short columns would be hard to follow.
    spare = room - sum(steps[-1])
    extra = spare / len(columns) if spare < 0.45 * room else 22
    return [each + min(extra, spare / len(columns)) for each in steps[-1]]


def _lines(row: Row, widths: list[float], size: int) -> int:
    texts = [*zip(row.cells, widths, strict=True), (row.note, sum(widths))]
    *cells, note = (
        math.ceil(text_width(text, size) / max(1, width - _PADDING) - 0.01) + text.count("\n")
        for text, width in texts
    )
    return max(1, *cells) + note
