"""Rows for the clipboard, as text and as an HTML table.

From text, a spreadsheet guesses: it takes the name 1/2 for a date, and if its locale is not the
system's, 1,125 for 1125. In HTML, attributes say what is text and give each number's value:
LibreOffice reads ``sdval`` and ``sdnum``, and Excel ``x:num`` and ``mso-number-format``.
"""

import csv
import html
import io
from collections.abc import Sequence

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QApplication

from engine.spreadsheet import to_tsv
from meugui.widgets.regional import system_marks

Rows = Sequence[Sequence[object]]

_MOST_IN_HTML = 20_000  # cells; a spreadsheet is slow to read more
_START = '<html xmlns:x="urn:schemas-microsoft-com:office:excel"><meta charset="utf-8"><table>'
_AS_TEXT = r"""sdnum="1033;0;@" style='mso-number-format:"\@"'"""


def as_text(rows: Rows) -> str:
    return to_tsv(rows, system_marks())


def for_spreadsheet(rows: Rows) -> QMimeData:
    data = QMimeData()
    data.setText(text := as_text(rows))
    if sum(map(len, rows)) <= _MOST_IN_HTML:
        written = csv.reader(io.StringIO(text), "excel-tab")  # with formulas guarded
        lines = ("".join(map(_cell, *pair)) for pair in zip(rows, written, strict=True))
        data.setHtml(f"{_START}<tr>{'</tr><tr>'.join(lines)}</tr></table></html>")
    return data


def copy_records(rows: Rows) -> None:
    QApplication.clipboard().setMimeData(for_spreadsheet(rows))


def _cell(value: object, text: str) -> str:
    if isinstance(value, float | int) and text[-1:].isdigit():
        number = repr(float(value))
        return f'<td sdval="{number}" sdnum="1033;" x:num="{number}">{text}</td>'
    return f"<td {_AS_TEXT}>{html.escape(text)}</td>" if text else "<td></td>"
