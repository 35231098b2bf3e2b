"""Fitting a chart into so many pixels, with no text cut off or on top of another."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from engine.narration.chart import Axis, Chart, Palette, Ticks
from engine.narration.plotting.labels import GAP, labels
from engine.narration.plotting.legend import legend
from engine.narration.plotting.marks import marks
from engine.narration.plotting.picture import (
    Frame,
    Lettering,
    Picture,
    Rectangle,
    Shape,
    Stroke,
    Words,
    segment,
)

_TICK_GAP = 8  # between a tick's text and the plot, or the next tick's
_FOR_NAMES = 0.25, 0.42  # the least and the most of the width that rows may take for them
_MOST_FOR_LABELS = 0.7  # of the plot's width, at both ends together
_MOST_FOR_LEGEND = 0.3  # of the height
# In font sizes:
_ROW, _WIDEST_ROW = 1.8, 3.6
_PLOT = 11  # the height of a plot on a page


def laid_out(
    chart: Chart,
    theme: Palette,
    font: Lettering,
    width: float,
    height: float | None = None,
    *,
    margin: float = 1,
    corner: float = 0,
    first_row: int = 0,
) -> Picture:
    """With no ``height`` it takes what suits a page. ``corner`` is kept free, top right."""
    right, lines = width - margin, 8 * font.line if height is None else _MOST_FOR_LEGEND * height
    room = Rectangle(margin, margin, right - corner, margin + lines)
    shapes, top = legend(chart.legend, room, font, theme)
    top += margin + 4 * bool(top)
    if title := font.fitted(chart.y.title, room.width):
        shapes.append(font.words(title, margin, top + font.line / 2, theme.muted))
        top += font.line + 2
    top = max(top, corner) + (0 if chart.rows else font.size / 2)
    foot = font.line * (1 + bool(chart.x.title)) + 6 + margin
    rows, tall = _rows(chart, font, None if height is None else height - top - foot, first_row)
    up = (0.4 - rows.stop, 0.6 - rows.start) if chart.rows else (chart.y.start, chart.y.end)
    ticks = [(y, text) for y, text in chart.y.ticks if up[0] <= y <= up[1]]
    if chart.rows:
        spare = width - sum(_label_widths(chart, font).values()) / _MOST_FOR_LABELS - 4 * _TICK_GAP
        longest = min(max(spare, _FOR_NAMES[0] * width), _FOR_NAMES[1] * width)
        ticks = [(y, font.fitted(name, longest)) for y, name in ticks]
    left = margin + max((font.width(text) for _, text in ticks), default=0) + _TICK_GAP
    overhang = max(6, font.width(chart.x.ticks[-1][1]) / 2 if chart.x.ticks else 0)
    box = Rectangle(left, top, max(left + 20, right - overhang), top + tall)
    frame = Frame(box, _across(chart, box.width, font), up)
    drawn = list(marks(chart, frame, theme))
    shapes += _vertical_axis(chart, ticks, frame, font, theme)
    shapes += _horizontal_axis(chart, frame, width, font, theme)
    shapes += [*drawn, *labels(chart, frame, drawn, font, theme)]
    height = math.ceil(box.bottom + foot) if height is None else height
    return Picture(width, height, font.size, theme.surface, frame, rows, shapes)


def _rows(chart: Chart, font: Lettering, room: float | None, first: int) -> tuple[range, float]:
    """The rows in view, and the height of the plot."""
    if not chart.rows:
        return range(0), _PLOT * font.size * chart.height if room is None else max(room, 20)
    least = _ROW * font.size * chart.height
    if room is None:
        return range(chart.rows), (chart.rows + 0.2) * least
    count = max(1, min(chart.rows, int(room / least - 0.2)))
    first = min(first, chart.rows - count)
    widest = _WIDEST_ROW * font.size * (1 + chart.is_map)
    return range(first, first + count), max(least, min(room, (count + 0.2) * widest))


def _label_widths(chart: Chart, font: Lettering) -> dict[str, float]:
    """The widest on each side."""
    return dict(sorted((label.side, font.width(label.text) + 2 * GAP) for label in chart.labels))


def _across(chart: Chart, width: float, font: Lettering) -> tuple[float, float]:
    """The horizontal range, widened until the labels beside the bars lie inside it."""
    start, end = chart.x.start, chart.x.end
    width = max(width, sum(_label_widths(chart, font).values()) / 0.9)
    shares = [
        (label, (font.width(label.text) + 2 * GAP) / width)
        for label in (chart.labels if chart.rows else ())
    ]
    for _ in range(20):  # room at one end takes some from the other
        for label, share in shares:
            if label.side == "left":
                start = min(start, (label.x - share * end) / (1 - share))
            elif label.side == "right":
                end = max(end, (label.x - share * start) / (1 - share))
    return start, end


def _vertical_axis(
    chart: Chart, ticks: Ticks, frame: Frame, font: Lettering, theme: Palette
) -> Iterator[Shape]:
    box, ink = frame.box, theme.text if chart.rows else theme.muted
    places = [frame.pixel(frame.x[0], y)[1] for y, _ in ticks]
    words = [
        font.words(text, box.left - _TICK_GAP, y, ink, "end")
        for (_, text), y in zip(ticks, places, strict=True)
    ]
    for index in _thinned(ticks, words, 0, 0 if chart.rows else 3):
        yield words[index]
        if not (chart.rows or chart.is_map):
            y = places[index]
            yield Stroke(segment(box.left, y, box.right, y), theme.border, 0.6)


def _horizontal_axis(
    chart: Chart, frame: Frame, width: float, font: Lettering, theme: Palette
) -> Iterator[Shape]:
    box, ticks = frame.box, chart.x.ticks
    if frame.x != (chart.x.start, chart.x.end) and not chart.x.is_chance:  # widened for labels
        ticks = Axis.numbers("", *frame.x, (0, 0), chart.x.units).ticks
    places = [frame.pixel(x, frame.y[0])[0] for x, _ in ticks]
    words = [
        font.words(text, x, box.bottom + 5 + font.line / 2, theme.muted, "middle")
        for (_, text), x in zip(ticks, places, strict=True)
    ]
    for index in _thinned(ticks, words, _TICK_GAP, 0):
        x = places[index]
        if chart.rows and not chart.is_map:
            yield Stroke(segment(x, box.top, x, box.bottom), theme.border, 0.6)
        yield Stroke(segment(x, box.bottom, x, box.bottom + 4), theme.muted, 0.8)
        if words[index].box.left >= 0 and words[index].box.right <= width:
            yield words[index]
    yield Stroke(segment(box.left, box.bottom, box.right, box.bottom), theme.muted, 0.8)
    if title := font.fitted(chart.x.title, width - 8):
        middle = min((box.left + box.right) / 2, width - 4 - font.width(title) / 2)
        yield font.words(title, middle, box.bottom + 5 + 1.5 * font.line, theme.muted, "middle")


def _thinned(ticks: Ticks, words: Sequence[Words], across: float, down: float) -> range:
    """Every nth tick, so that none touch, with 0 among them if it is one."""
    zero = next((index for index, (value, _) in enumerate(ticks) if value == 0), 0)
    boxes = [each.box for each in words]
    grown = [
        Rectangle(b.left - across, b.top - down, b.right + across, b.bottom + down) for b in boxes
    ]
    choices = (range(zero % step, len(ticks), step) for step in range(1, len(ticks) + 1))
    is_clear = (
        each for each in choices if not any(grown[a].meets(boxes[b]) for a, b in pairwise(each))
    )
    return next(is_clear, range(0))
