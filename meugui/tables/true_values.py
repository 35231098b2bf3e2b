"""The numbers behind a copy from LibreOffice Calc. Free of Qt.

Its text has them as they are shown: rounded, and with its own decimal mark. Its HTML has each
one's value too, as ``<td sdval="-70000,5" sdnum="1031;0;#.##0">-70.001</td>``.
"""

import html
import re
from collections import deque

from meugui.tables import numbers

_NUMBER_CELL = re.compile(
    r'<td\b[^<>]*? sdval="([^"]*)" sdnum="(?:[0-9]*;){0,2}([^"]*)"[^<>]*>([^<]*(?:<(?!/?td)[^<]*)*)'
)
_TAG = re.compile(r"<[^<>]*>")
_CELL = re.compile(r"[^\t\r\n]+")
_ERROR = re.compile(r"#[^#]|[^\W\d]+:")  # such as #DIV/0! and Err:502, whose value is given as 0
_LITERAL = re.compile(r'"[^"]*"|\[[^][]*\]|\\.')
_AMOUNT_FORMAT = re.compile(r"[^:]*(?:[#?0]|General|Standard)[^:]*|")  # no date, time or truth


def with_true_values(text: str, markup: str) -> str:
    """The text as it is, unless the two agree on what is shown."""
    waiting: deque[tuple[list[str], str, str]] = deque(
        (words, value.replace(",", "."), code)
        for value, code, inner in _NUMBER_CELL.findall(markup)
        if (words := html.unescape(_TAG.sub("", inner)).split()) and not _ERROR.match(words[0])
    )
    if not waiting:
        return text
    formats = {code: _is_amount(code) for code in {code for _, _, code in waiting}}
    others: set[str] = set()

    def exact(cell: re.Match[str]) -> str:
        if not waiting or cell[0].split() != waiting[0][0]:
            others.add(cell[0])
            return cell[0]
        _, value, code = waiting.popleft()
        if formats[code]:
            return value + "0" * bool(numbers.THREE_DECIMALS.fullmatch(value))
        return f"{cell[0]} (a date)" if numbers.readings(cell[0]) else cell[0]  # 12/31

    rewritten = _CELL.sub(exact, text)
    return text if waiting or any(map(_may_have_decimal_comma, others)) else rewritten


def _is_amount(code: str) -> bool:
    return bool(_AMOUNT_FORMAT.fullmatch(_LITERAL.sub("", html.unescape(code))))


def _may_have_decimal_comma(text: str) -> bool:
    """A number that is stored as text must be read by the marks of the numbers around it."""
    found = numbers.readings(text)
    return "," in found and found[","] != found.get(".")
