"""The report's font, and how wide its text is. Lengths are in pixels, at 96 to the inch."""

from functools import cache, lru_cache

from PySide6.QtGui import QRawFont

from meugui.resources import FONTS

PAGE_WIDTH = 660  # of the text

_EM = 1000
_TABULAR = 0.65  # of an em: the width of every digit in a column of numbers


def text_width(text: str, size: float) -> float:
    """Never much too small: it takes no kerning off, and gives other scripts a whole em."""
    return size * _ems(text)


@lru_cache(maxsize=4096)
def _ems(text: str) -> float:
    return sum(map(_advance, text))


@cache
def _advance(character: str) -> float:
    if character.isdigit():
        return _TABULAR
    if character in "\N{WORD JOINER}\N{ZERO WIDTH SPACE}\n":
        return 0
    font = QRawFont(str(FONTS / "Inter-Regular.otf"), _EM)  # usable only on the thread that made it
    glyphs = font.glyphIndexesForString(character)
    return font.advancesForGlyphIndexes(glyphs)[0].x() / _EM if any(glyphs) else 1.0
