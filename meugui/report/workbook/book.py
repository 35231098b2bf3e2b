"""Writing sheets of sentences and tables, within Excel's limits. Text is never a formula."""

import io
import math
import re
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import accumulate, count, islice, takewhile
from numbers import Real
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from engine import Monitor
from engine.formats.markup import printable
from engine.narration.blocks import Text
from engine.narration.sheets import Number
from engine.spreadsheet import looks_like_formula
from meugui.report.workbook.number_formats import number_format

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384  # Excel's
_LONGEST_TEXT, _LONGEST_NAME, _TALLEST_ROW = 32_767, 31, 409  # likewise
_NOT_IN_A_NAME = re.compile(r"[\\/?*\[\]:\s]+")
_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")  # a reader would take _x0041_ for “A”

# In letters, but for the height of a line in points.
_NARROWEST, _WIDEST, _PARAGRAPH, _LINE = 11, 56, 105, 15
_MEASURED_ROWS = 2000
_FONTS: dict[str, dict[str, Any]] = {
    "title": {"size": 16, "bold": True},
    "heading": {"size": 12, "bold": True, "color": "1F6FD0"},
    "lead": {"bold": True},
    "note": {"color": "667085"},
    "header": {"bold": True},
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
    layouts = [(each, _laid_out(each, monitor)) for each in sheets]
    book = Workbook(write_only=True)
    book.properties.title, book.properties.creator = printable(title), printable(author)
    for sheet, layout in layouts:
        target = book.create_sheet(sheet_name(sheet.title, book.sheetnames))
        _Writer(target, layout).write(sheet.frozen, monitor)
    file = io.BytesIO()
    book.save(file)  # even if stopped, since that removes its temporary files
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
    def __init__(self, target: Any, layout: _Layout) -> None:
        self._target, self._lines = target, layout.lines
        self._styles: dict[tuple[str, str, bool, bool], object] = {}
        self._widths = widths = [*layout.widths.values(), *[_NARROWEST] * 10][:MOST_COLUMNS]
        for column, width in enumerate(widths, 1):
            target.column_dimensions[get_column_letter(column)].width = width
        edges = enumerate(accumulate(widths), 1)
        self._span, self._across = next(each for each in edges if each[1] >= _PARAGRAPH)
        # Without its extent, a reader must go through the whole sheet to find it.
        last = get_column_letter(max(self._span, len(layout.widths)))
        target.calculate_dimension = lambda: f"A1:{last}{max(1, len(layout.lines))}"
        target.sheet_properties.pageSetUpPr.fitToPage = True
        target.page_setup.fitToHeight, target.page_setup.orientation = 0, "landscape"

    def write(self, frozen: bool, monitor: Monitor) -> None:
        target, lines = self._target, self._lines
        target.sheet_view.showGridLines = frozen
        if frozen:
            header = next(row for row, (style, _) in enumerate(lines, 1) if style == "header")
            target.freeze_panes = f"B{header + 1}"
        numeric: set[int] = set()
        for row, (style, cells) in enumerate(lines, 1):
            if monitor.stopped:
                return
            if style == "header":
                numeric = self._numeric_below(row)
                depth = max(1 + len(str(c)) // (self._widths[n] - 1) for n, c in enumerate(cells))
                target.row_dimensions[row].height = min(_TALLEST_ROW, _LINE * depth + 2)
            elif style not in ("", "cell"):
                numeric = set()
                self._make_room(row, style, str(cells[0]))
            target.append([self._cell(c, style, n in numeric) for n, c in enumerate(cells)])

    def _numeric_below(self, row: int) -> set[int]:
        body = takewhile(lambda line: line[0] == "cell", self._lines[row : row + 50])
        return {n for _, own in body for n, c in enumerate(own) if isinstance(c, Number | Real)}

    def _make_room(self, row: int, style: str, text: str) -> None:
        """A paragraph runs across several columns, and then its row does not grow by itself."""
        size = _FONTS.get(style, {}).get("size", 11) / 11
        height = sum(1 + int(1.04 * size * len(each) / self._across) for each in text.split("\n"))
        self._target.row_dimensions[row].height = min(_TALLEST_ROW, _LINE * size * height + 2)
        self._target.merged_cells.ranges.add(CellRange(None, 1, row, self._span, row))

    def _cell(self, given: Any, style: str, numeric: bool) -> Any:
        value = given.value if isinstance(given, Number) else given
        cell, shown, guarded = WriteOnlyCell(self._target), "General", False
        if isinstance(value, Real) and math.isfinite(value):
            # As a string, since openpyxl would round a number to 16 digits.
            cell.value, cell.data_type = repr(float(value) + 0.0).removesuffix(".0"), "n"
            shown = number_format(given)
        elif text := _text(given):
            cell.value, cell.data_type, guarded = text, "s", looks_like_formula(text)
        if (key := (style, shown, guarded, numeric)) not in self._styles:
            _dress(cell, *key)
            self._styles[key] = cell._style
        cell._style = copy(self._styles[key])
        return cell


def _text(given: object) -> str:
    if isinstance(given, Number):
        return given.text.strip("–")
    if isinstance(given, float):
        return "" if math.isnan(given) else "−∞" if given < 0 else "∞"
    return as_saved(str(given or ""))


def as_saved(text: str) -> str:
    """Without what a cell cannot hold."""
    text = _ESCAPE.sub("_x005F_", printable(text))
    return text if _within(text, _LONGEST_TEXT) == text else _within(text, _LONGEST_TEXT - 1) + "…"


def _dress(cell: Any, style: str, shown: str, guarded: bool, numeric: bool) -> None:
    cell.number_format = shown
    cell.quotePrefix = guarded  # so that it stays text when it is edited
    cell.font = Font(**{"name": "Calibri", "size": 11} | _FONTS.get(style, {}))
    side, level = "right" if numeric else "left", "bottom" if style == "header" else "top"
    cell.alignment = Alignment(side, level, wrap_text=True, indent=int(style in ("header", "cell")))
    if style == "header":
        cell.fill = PatternFill("solid", fgColor="E8EEF6")
    if style in ("header", "cell"):
        cell.border = Border(bottom=Side("thin", color="D9DDE3"))
