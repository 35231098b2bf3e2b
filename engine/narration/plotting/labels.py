"""Where a chart's labels go, so that none covers anything. One with no place is left to hover."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from engine.arrays import Floats
from engine.narration.chart import Chart, Palette
from engine.narration.plotting.picture import (
    Anchor,
    Blocks,
    Frame,
    Lettering,
    Rectangle,
    Shape,
    Stroke,
    Words,
    segment,
)

RADIUS = 4.5  # of a dot
GAP = 5  # between a bar and its label

_MOST_NAMED = 30  # dots
_LEADER = 22  # pixels from a dot to a label that finds no room beside it
# A frontier rises to the right, so there is most room below right and above left.
_BEARINGS = (1, 1), (-1, -1), (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, 1)
_ANCHORS: dict[int, Anchor] = {1: "start", 0: "middle", -1: "end"}


class _Room:
    """What is still free."""

    def __init__(self, bounds: Rectangle, taken: Floats) -> None:
        self._bounds, self._taken = bounds, taken

    def take(self, candidates: Iterable[Words], lines: Floats | None = None) -> Words | None:
        for words in candidates:
            left, top, right, bottom = words.box
            box = Rectangle(left - 2, top, right + 2, bottom)
            is_clear = lines is None or not _meets(lines, box)
            if self._bounds.holds(words.box) and is_clear and not _meets(self._taken, box):
                self._taken = np.vstack([self._taken, words.box])
                return words
        return None


def labels(
    chart: Chart, frame: Frame, drawn: Sequence[Shape], font: Lettering, theme: Palette
) -> Iterator[Shape]:
    """The labels and then the dots' names, each in the first free place. The first come first."""
    centres = frame.pixels([(dot.x, dot.y) for dot in chart.dots])
    bars = [each.corners for each in drawn if isinstance(each, Blocks) and not chart.is_map]
    room = _Room(frame.box, np.vstack([_around(centres, RADIUS), *bars]))
    for label in chart.labels:
        if not frame.y[0] <= label.y <= frame.y[1]:
            continue
        x, y = frame.pixel(label.x, label.y)
        text = label.text if chart.rows else font.fitted(label.text, frame.box.width - 2 * GAP)
        places = _places(label.side, x, y, font.width(text), font.size)
        if words := room.take(font.words(text, a, b, label.colour, end) for a, b, end in places):
            if chart.boxes and not (chart.is_map or chart.areas):  # lest a rule strike it through
                yield Blocks(np.array([words.box]), theme.surface)
            yield words
    if not any(dot.label for dot in chart.dots):
        return
    traces = [_traced(each.points) for each in drawn if isinstance(each, Stroke)]
    lines = _around(np.vstack([np.zeros((0, 2)), *traces]), 1)
    for dot, (x, y) in zip(chart.dots[:_MOST_NAMED], centres.tolist(), strict=False):
        text = font.fitted(dot.label, 0.45 * frame.box.width)
        for reach, avoided in ((RADIUS + 3, lines), (_LEADER, lines), (RADIUS + 3, None)):
            near = dict(_about(text, x, y, reach, dot.ink, font)) if text else {}
            if words := room.take(near, avoided):
                if reach == _LEADER:
                    dx, dy = near[words]
                    ends = x + 6 * dx, y + 6 * dy, x + (reach - 3) * dx, y + (reach - 3) * dy
                    yield Stroke(segment(*ends), theme.muted, 0.8)
                yield words
                break


def _places(
    side: str, x: float, y: float, width: float, height: float
) -> Iterator[tuple[float, float, Anchor]]:
    if side == "above":
        y -= height / 2 + 3
        yield from ((x, y, "middle"), (x - GAP, y, "start"), (x + GAP, y, "end"))
        return
    way = 1 if side == "right" else -1
    for shift in (0, 0.5, 1):
        yield x + way * (GAP + shift * width), y, _ANCHORS[way]
    yield x - way * GAP, y, _ANCHORS[-way]


def _about(
    text: str, x: float, y: float, reach: float, colour: str, font: Lettering
) -> Iterator[tuple[Words, tuple[float, float]]]:
    """Round a dot, each with its direction."""
    for across, down in _BEARINGS:
        dx, dy = (each / (across**2 + down**2) ** 0.5 for each in (across, down))
        middle = y + reach * dy + down * font.size / 2
        yield font.words(text, x + reach * dx, middle, colour, _ANCHORS[across]), (dx, dy)


def _around(points: Floats, reach: float) -> Floats:
    return np.hstack([points - reach, points + reach])


def _meets(corners: Floats, box: Rectangle) -> bool:
    left, top, right, bottom = corners.T
    met = (left < box.right) & (box.left < right) & (top < box.bottom) & (box.top < bottom)
    return bool(met.any())


def _traced(points: Floats) -> Floats:
    """Points every few pixels along a line."""
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    places = np.linspace(0, along[-1], min(2000, int(along[-1] / 4) + 2))
    return np.column_stack([np.interp(places, along, each) for each in points.T])
