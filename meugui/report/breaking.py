"""Where a line may break: within a name that is too long, but never within an amount."""

import re
from collections.abc import Iterator
from functools import partial

from engine.formats.markup import printable
from meugui.report.typeface import text_width
from meugui.text import unbroken

NBSP, BREAK = "\N{NO-BREAK SPACE}", "\N{ZERO WIDTH SPACE}"

_WORD = re.compile(r"[^ \n]{7,}")
_JOINT = re.compile(r"(?<=[_(|*/+])|(?<=[,.])(?!\d)|(?<=[a-z])(?=[A-Z][a-z])")
_ERROR = re.compile(r"(?<=[\d%kMBT]) ± ")
_LONGEST_AMOUNT = 28  # letters; past that, its units may wrap


def prose(text: str, widest: float = 24) -> str:
    """No word is left wider than ``widest`` ems. Others are untouched, so a search finds them."""
    text = _WORD.sub(partial(_broken, widest), printable(text))
    return unbroken(_ERROR.sub(f"{NBSP}±{NBSP}", text))


def amount_text(text: str, widest: float = 24) -> str:
    """A line may break in a formula before the number, or in a remark after it."""
    formula, equals, rest = text.rpartition(" = ")
    figure, opening, remark = rest.partition(" (")
    if len(figure) <= _LONGEST_AMOUNT and re.search(r"\d", figure):
        figure = unbroken(printable(figure)).replace(" ", NBSP)
    else:
        figure = prose(figure, widest)
    return f"{prose(formula, widest)}{equals}{figure}{opening}{prose(remark, widest)}"


def _broken(widest: float, found: re.Match[str]) -> str:
    word = found[0]
    if text_width(word, 1) <= widest or not re.search(r"[^\d.,−$€£¥₹%()]{2}|\d{25}", word):
        return word
    pieces = (piece for part in _JOINT.split(word) for piece in _chopped(part, widest))
    return BREAK.join(filter(None, pieces))


def _chopped(word: str, widest: float) -> Iterator[str]:
    start, width = 0, 0.0
    for at, letter in enumerate(word):
        if (width := width + text_width(letter, 1)) > widest:
            yield word[start:at]
            start, width = at, text_width(letter, 1)
    yield word[start:]
