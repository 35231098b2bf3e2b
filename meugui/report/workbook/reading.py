"""The rows of a workbook's sheet, by the headers above them. Errors name the cell."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter

from engine import EngineError, FormatError, Monitor, TooLarge
from engine.files import read_bytes
from engine.wording import listed
from meugui.report.workbook.book import MOST_ROWS
from meugui.tables.numbers import AmbiguousNumber, readings

# Unpacked. The styles and shared text are always read, but a sheet only if it is wanted.
MOST_SHARED_BYTES, MOST_SHEET_BYTES = 32 * 2**20, 128 * 2**20
_HEADER_ROWS = 30  # among which the header must be
_WIDEST = 64  # columns


@dataclass(frozen=True, slots=True)
class Entry:
    """A cell. One with a spreadsheet's formula has the result that was saved with it."""

    sheet: str
    row: int
    column: int
    value: object
    fault: str = ""

    @property
    def place(self) -> str:
        return f"{self.sheet}!{get_column_letter(self.column)}{self.row}"

    @property
    def is_blank(self) -> bool:
        return not self.fault and (self.value is None or not str(self.value).strip())

    def error(self, message: str) -> FormatError:
        return FormatError(f"{self.place}: {message}")

    def text(self) -> str:
        if self.fault:
            raise self.error(self.fault)
        return "" if self.value is None else str(self.value).strip()

    def number(self) -> float | None:
        """None for text that is not a number."""
        text = self.text()
        if isinstance(self.value, bool):
            raise self.error(f"{text.upper()} is not a number. Type 1 or 0.")
        if isinstance(self.value, int | float):
            if not math.isfinite(number := float(text)):
                raise self.error("The number is too large.")
            return number
        if text and not isinstance(self.value, str):
            raise self.error("It holds a date or a time. Format it as a number, and type it again.")
        found = readings(text)
        if len(set(found.values())) > 1:
            raise self.error(f"The text {AmbiguousNumber(text, found)} Type it as a number.")
        return next(iter(found.values()), None)


Row = dict[str, Entry]  # by header


class Book:
    def __init__(self, path: Path, monitor: Monitor) -> None:
        self._name, self._data, self._monitor = path.name, read_bytes(path), monitor

    def rows(self, title: str, needed: Sequence[str], optional: Sequence[str]) -> list[Row] | None:
        """Those that are not blank, under the first with the ``needed`` headers.

        None if there is no such sheet. Names are matched without regard to case or outer spaces.
        """
        try:
            lines = self._lines(title)
        except (EngineError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            raise FormatError(
                f"“{self._name}” is not an Excel workbook (.xlsx), or is damaged or encrypted."
            ) from error
        return None if lines is None else list(_by_header(title, lines, needed, optional))

    def _lines(self, title: str) -> list[list[Entry]] | None:
        self._check_size()
        if (typed := self._cells(title, results=False)) is None:
            return None
        has_formulas = any(cell.data_type == "f" for line in typed for cell in line)
        saved = self._cells(title, results=True) if has_formulas else None
        results = {(cell.row, cell.column): cell for line in saved or () for cell in line}
        return [[_entry(title, cell, results) for cell in line] for line in typed]

    def _check_size(self) -> None:
        shared = 0
        for part in zipfile.ZipFile(io.BytesIO(self._data)).infolist():
            is_sheet = part.filename.startswith("xl/worksheets/")
            shared += 0 if is_sheet or part.filename.startswith("xl/media/") else part.file_size
            if shared > MOST_SHARED_BYTES or part.file_size > MOST_SHEET_BYTES:
                raise TooLarge(
                    f"“{self._name}” is too large. Unpacked, a sheet may take "
                    f"{MOST_SHEET_BYTES >> 20} MB, and the text and styles "
                    f"{MOST_SHARED_BYTES >> 20} MB. Copy the sheets of inputs to a new workbook."
                )

    def _cells(self, title: str, results: bool) -> list[list[Any]] | None:
        """Only those that hold something."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of features unread
            book = openpyxl.load_workbook(
                io.BytesIO(self._data), read_only=True, data_only=results, keep_links=False
            )
            with closing(book):
                sheets = (each for each in book.worksheets if _folded(each.title) == _folded(title))
                if (sheet := next(sheets, None)) is None:
                    return None
                sheet.reset_dimensions()  # some programs state them wrongly
                lines = []
                for line in islice(sheet.iter_rows(), MOST_ROWS):
                    self._monitor.raise_if_stopped()
                    if own := [
                        c for c in line[:_WIDEST] if c.value is not None or c.data_type == "str"
                    ]:
                        lines.append(own)
                return lines


def _entry(title: str, cell: Any, results: dict[tuple[int, int], Any]) -> Entry:
    result = results.get((cell.row, cell.column)) if cell.data_type == "f" else cell
    value, fault = None if result is None else result.value, ""
    if result is None:
        fault = "Its formula has no saved result. Open the workbook in a spreadsheet, and save it."
    elif result.data_type == "e":
        fault = f"It shows the error {value}."
        fault += " Type a formula of parameters without its “=”." * (value == "#NAME?")
    return Entry(title, cell.row, cell.column, value, fault)


def _by_header(
    title: str, lines: list[list[Entry]], needed: Sequence[str], optional: Sequence[str]
) -> Iterator[Row]:
    known = {_folded(name): name for name in (*needed, *optional)}
    for start, line in enumerate(lines[:_HEADER_ROWS], 1):  # noqa: B007
        headers = [(known[_folded(e.value)], e) for e in line if _folded(e.value) in known]
        if set(needed) <= {name for name, _ in headers}:
            break
    else:
        wanted = listed([f"“{name}”" for name in needed])
        raise FormatError(
            f"The sheet “{title}” needs a row with the headers {wanted} near its top."
        )
    columns: dict[str, Entry] = {}
    for name, entry in headers:
        if (first := columns.setdefault(name, entry)) is not entry:
            raise entry.error(f"The header “{name}” is also in {first.place}. Rename one of them.")
    for line in lines[start:]:
        given = {entry.column: entry for entry in line}
        row = {
            name: given.get(header.column) or Entry(title, line[0].row, header.column, None)
            for name, header in columns.items()
        }
        is_header = all(_folded(row[name].value) == _folded(name) for name in needed)
        if not (is_header or all(entry.is_blank for entry in row.values())):
            yield row


def _folded(text: object) -> str:
    return str(text).strip().casefold()
