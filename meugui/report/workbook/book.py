"""Writing sheets of sentences and tables, within Excel's limits. Text is never a formula."""

import io
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, count, islice, takewhile
from numbers import Real
from typing import Any

import xlsxwriter

from engine import Monitor
from engine.formats.markup import printable
from engine.narration.blocks import Text
from engine.narration.sheets import Number
from engine.spreadsheet import looks_like_formula
from meugui.report.workbook.number_formats import number_format

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384  # Excel's
_LONGEST_TEXT, _LONGEST_NAME, _TALLEST_ROW = 32_767, 31, 409  # likewise
_NOT_IN_A_NAME = re.compile(r"[\\/?*\[\]:\s]+")

# In letters, but for the height of a line in points.
_NARROWEST, _WIDEST, _PARAGRAPH, _LINE = 11, 56, 105, 15
_MEASURED_ROWS = 2000
_RULE = {"bottom": 1, "bottom_color": "#D9DDE3", "indent": 1}
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"font_size": 16, "bold": True},
    "heading": {"font_size": 12, "bold": True, "font_color": "#1F6FD0"},
    "lead": {"bold": True},
    "note": {"font_color": "#667085"},
    "header": {"bold": True, "bg_color": "#E8EEF6", "valign": "bottom", **_RULE},
    "cell": _RULE,
}


@dataclass(frozen=True)
class Records:
    """A table. Its cells are strings, plain numbers, ``Number`` or None."""

    headers: Sequence[object]
    rows: Iterable[Sequence[object]]


@dataclass(frozen=True)
class Sheet:
    title: str
    parts: Iterable[Text | Records]
    most_cells: int = 300_000  # more would take long to write, and to open
    frozen: bool = False  # its first table's header stays in sight


@dataclass
class _Layout:
    lines: list[tuple[str, Sequence[object]]] = field(default_factory=list)  # each with its style
    widths: dict[int, int] = field(default_factory=dict)


def workbook(sheets: Iterable[Sheet], title: str, author: str, monitor: Monitor) -> bytes:
    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    book.set_properties({"title": printable(title), "author": printable(author)})

    @cache
    def look(style: str, shown: str, guarded: bool, numeric: bool) -> object:
        usual = {"valign": "top", "align": "right" if numeric else "left", "text_wrap": True}
        # The prefix keeps text from becoming a formula when it is edited.
        own = {"num_format": shown, "quote_prefix": guarded}
        return book.add_format(usual | _LOOKS.get(style, {}) | own)

    for sheet in sheets:
        target = book.add_worksheet(sheet_name(sheet.title, book.sheetnames))
        _Writer(target, _laid_out(sheet, monitor), look).write(sheet.frozen, monitor)
    book.close()
    monitor.raise_if_stopped()
    return file.getvalue()


def sheet_name(title: str, taken: Iterable[str]) -> str:
    """One that Excel allows. It ignores case, counts UTF-16 units, and reserves “History”."""
    used = {"history", *map(str.casefold, taken)}
    wanted = _NOT_IN_A_NAME.sub(" ", printable(title))
    endings = ("" if number == 1 else f" {number}" for number in count(1))
    names = (
        (_within(wanted.strip(" '"), _LONGEST_NAME - len(end)).rstrip(" '") or "Sheet") + end
        for end in endings
    )
    return next(name for name in names if name.casefold() not in used)


def _within(text: str, most: int) -> str:
    return text.encode("utf-16-le")[: 2 * most].decode("utf-16-le", "ignore")


def _laid_out(sheet: Sheet, monitor: Monitor) -> _Layout:
    layout, left, cut = _Layout(), sheet.most_cells, []
    lines = layout.lines
    for part in sheet.parts:
        monitor.raise_if_stopped()
        if left <= 0:
            cut.append("This sheet is full, so the rest is left out.")
            break
        if isinstance(part, Text):
            gap = [("", ())] * (part.style == "heading" and bool(lines and lines[-1][1]))
            lines += [*gap, (part.style, [part.text])] * bool(part.text)
            left -= 1
            continue
        width = min(len(part.headers), MOST_COLUMNS)
        room = max(1, min(left // width, MOST_ROWS - len(lines) - 10))
        rows = [row[:width] for row in islice(part.rows, room + 1)]
        lines += [("header", part.headers[:width]), *(("cell", row) for row in rows[:room])]
        left -= width * (len(rows) + 2)
        if len(rows) > room:
            lines.append(("note", [f"Only the first {room:,} rows of this table fit."]))
            left = 0
        if len(part.headers) > width:
            lines.append(("note", [f"Only the first {width:,} columns of this table fit."]))
        lines.append(("", ()))
        _widen(layout.widths, part.headers[:width], rows[:_MEASURED_ROWS])
    lines += [("note", [each]) for each in cut]
    return layout


def _widen(
    widths: dict[int, int], headers: Sequence[object], rows: Sequence[Sequence[object]]
) -> None:
    for column, header in enumerate(headers):
        cells = max((_letters(row[column]) for row in rows), default=0)
        needed = max(cells, min(len(str(header)), 22), _NARROWEST) + 4
        widths[column] = max(widths.get(column, 0), min(needed, _WIDEST))


def _letters(cell: object) -> int:
    if isinstance(cell, Number):
        return _letters(cell.value) + len(cell.units) + 4
    if isinstance(cell, Real):
        return min(20, len(f"{cell:,.0f}")) + 1
    return len(str(cell or ""))


class _Writer:
    def __init__(self, target: Any, layout: _Layout, look: Callable[..., object]) -> None:
        self._target, self._lines, self._look = target, layout.lines, look
        self._widths = [*layout.widths.values(), *[_NARROWEST] * 10][:MOST_COLUMNS]
        edges = enumerate(accumulate(self._widths))
        self._last, self._across = next(each for each in edges if each[1] >= _PARAGRAPH)

    def write(self, frozen: bool, monitor: Monitor) -> None:
        target = self._target
        for column, width in enumerate(self._widths):
            target.set_column(column, column, width)
        target.hide_gridlines(1 if frozen else 2)
        target.set_landscape()
        target.fit_to_pages(1, 0)
        numeric: set[int] = set()
        for row, (style, cells) in enumerate(self._lines):
            monitor.raise_if_stopped()
            if style == "header":
                numeric = self._numeric_below(row)
                if frozen:
                    target.freeze_panes(row + 1, 1)
            elif style not in ("", "cell"):
                numeric = set()
                self._make_room(row, style, str(cells[0]))
            if style in ("header", "cell"):
                self._heighten(row, cells)
            for column, cell in enumerate(cells):
                self._put(row, column, cell, style, column in numeric)

    def _numeric_below(self, row: int) -> set[int]:
        body = takewhile(lambda line: line[0] == "cell", self._lines[row + 1 : row + 50])
        return {n for _, own in body for n, c in enumerate(own) if isinstance(c, Number | Real)}

    def _heighten(self, row: int, cells: Sequence[object]) -> None:
        """Not every spreadsheet makes a row grow to text that wraps."""
        texts = ((c, self._widths[n] - 3) for n, c in enumerate(cells) if isinstance(c, str))
        depth = max((1 + len(text) // room + text.count("\n") for text, room in texts), default=1)
        if depth > 1:
            self._target.set_row(row, min(_TALLEST_ROW, _LINE * depth + 2))

    def _make_room(self, row: int, style: str, text: str) -> None:
        """A paragraph runs across several columns, and then its row does not grow by itself."""
        size = _LOOKS.get(style, {}).get("font_size", 11) / 11
        height = sum(1 + int(1.04 * size * len(each) / self._across) for each in text.split("\n"))
        self._target.set_row(row, min(_TALLEST_ROW, _LINE * size * height + 2))
        self._target.merge_range(row, 0, row, self._last, "")

    def _put(self, row: int, column: int, cell: Any, style: str, numeric: bool) -> None:
        value = cell.value if isinstance(cell, Number) else cell
        if isinstance(value, Real) and math.isfinite(value):
            look = self._look(style, number_format(cell), False, True)
            self._target.write_number(row, column, _Exact(value), look)
            return
        text = _text(cell)
        look = self._look(style, "General", looks_like_formula(text), numeric)
        write = self._target.write_string if text else self._target.write_blank
        write(row, column, text, look)


class _Exact(float):
    """XlsxWriter would round a plain number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(self + 0.0).removesuffix(".0")


def _text(given: object) -> str:
    if isinstance(given, Number):
        return given.text.strip("–")
    if isinstance(given, float):
        return "" if math.isnan(given) else "−∞" if given < 0 else "∞"
    return as_saved(str(given or ""))


def as_saved(text: str) -> str:
    """Without what a cell cannot hold."""
    text = printable(text)
    return text if _within(text, _LONGEST_TEXT) == text else _within(text, _LONGEST_TEXT - 1) + "…"
