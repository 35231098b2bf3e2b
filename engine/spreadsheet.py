"""Rows of text and numbers, written so that a spreadsheet never takes the text for a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from engine.files import PathLike, write_atomically

Rows = Iterable[Iterable[object]]

# Spreadsheets skip leading white space, and some fold the full-width signs to the plain ones.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


@dataclass(frozen=True)
class Marks:
    """The marks that a spreadsheet expects: ``Marks(",", ";")`` in much of Europe."""

    decimal: str = "."
    separator: str = ","  # between the cells of a CSV file


POINT_AND_COMMA = Marks()


def to_csv(rows: Rows, marks: Marks = POINT_AND_COMMA) -> str:
    return _written(rows, marks.decimal, marks.separator)


def save_csv(path: PathLike, text: str) -> None:
    """With a byte-order mark: Excel reads a file without one in a legacy code page."""
    write_atomically(path, text.encode("utf-8-sig"))


def to_tsv(rows: Rows, marks: Marks = POINT_AND_COMMA) -> str:
    """For the clipboard."""
    return _written(rows, marks.decimal, "\t")


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text))


def _written(rows: Rows, decimal: str, separator: str) -> str:
    text = io.StringIO()
    cells = ([_cell(value, decimal) for value in row] for row in rows)
    csv.writer(text, delimiter=separator).writerows(cells)
    return text.getvalue()


def _cell(value: object, decimal: str) -> object:
    """Pass numbers as numbers, since the text "-5" is guarded like any other. NaN is left blank."""
    if isinstance(value, str):
        return f"'{value}" if looks_like_formula(value) else value
    if isinstance(value, float):
        text = "" if math.isnan(value) else repr(float(value))
        return text.removesuffix(".0").replace(".", decimal)
    return value
