"""A chart's legend, in lines above it."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.narration.chart import Key, Palette
from engine.narration.plotting.picture import (
    Blocks,
    Discs,
    Fill,
    Lettering,
    Rectangle,
    Shape,
    Stroke,
    segment,
)

_SYMBOL, _GAP = 19, 16  # pixels, before a name and after it


def legend(
    keys: Sequence[Key], room: Rectangle, font: Lettering, theme: Palette
) -> tuple[list[Shape], float]:
    """Its shapes and its height. Short of room, it cuts its names, and then its last entries."""
    lines = max(1, int(room.height // font.line))
    for columns in range(1, 5):
        longest = (room.width + _GAP) / columns - _SYMBOL - _GAP
        names = [font.fitted(name, longest) for *_, name in keys]
        places = list(_flowed([_SYMBOL + font.width(name) for name in names], room.width))
        if not places or places[-1][0] < lines:
            break
    shapes: list[Shape] = []
    shown = sum(line < lines for line, _ in places)
    entries = [
        (symbol, colour, name) for (symbol, colour, _), name in zip(keys, names, strict=True)
    ]
    if shown < len(keys):
        last = min(font.width(names[shown - 1]), longest)
        entries[shown - 1 :] = [
            ("+", theme.muted, font.fitted(f"{len(keys) - shown + 1} more", last))
        ]
    for (symbol, colour, name), (line, across) in zip(entries, places, strict=False):
        x, y = room.left + across, room.top + (line + 0.5) * font.line
        shapes.append(_symbol(symbol, colour, x + 7, y, font, theme))
        shapes.append(font.words(name, x + _SYMBOL, y, theme.text))
    return shapes, (places[shown - 1][0] + 1) * font.line if places else 0


def _flowed(widths: Sequence[float], room: float) -> Iterator[tuple[int, float]]:
    """The line of each, and its place along it."""
    line, across = 0, 0.0
    for width in widths:
        if across and across + width > room + 1e-6:
            line, across = line + 1, 0.0
        yield line, across
        across += width + _GAP


def _symbol(symbol: str, colour: str, x: float, y: float, font: Lettering, theme: Palette) -> Shape:
    match symbol:
        case "■":
            return Blocks(np.array([[x - 5, y - 5, x + 5, y + 5]]), colour)
        case "●" | "○":
            return Discs(np.array([[x, y]]), colour, 4.5, inside=theme.surface * (symbol == "○"))
        case "━" | "┅":
            return Stroke(segment(x - 7, y, x + 7, y), colour, 2, symbol == "┅")
        case "│" | "┆":
            return Stroke(segment(x, y - 7, x, y + 7), colour, 1.2, symbol == "┆")
        case "◆":
            return Fill(np.array([[x - 5, y], [x, y - 5], [x + 5, y], [x, y + 5]]), colour)
    return font.words(symbol, x, y, colour, "middle")
