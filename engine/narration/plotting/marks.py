"""A chart's data as shapes, drawn so that no series hides another."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby
from operator import attrgetter

import numpy as np

from engine.arrays import Bools, Floats
from engine.narration.chart import Chart, Palette
from engine.narration.plotting.labels import RADIUS
from engine.narration.plotting.picture import Blocks, Discs, Fill, Frame, Shape, Stroke

_WASH, _MAP_WASH, _SPECK_OPACITY = 0.16, 0.32, 0.45
_SPECK = 1.6  # its radius
_THINNEST = 1.5  # a bar of anything at all can be seen
_PROBES = 40  # along a line, to tell whether others lie on it
_HIDDEN = 0.7  # of them
_MOST_COMPARED = 16  # lines
_RIM = 2.5  # by which what would be hidden is made larger


def marks(chart: Chart, frame: Frame, theme: Palette) -> Iterator[Shape]:
    for area in chart.areas:
        yield Fill(frame.pixels(area.outline), area.colour, _MAP_WASH if chart.is_map else _WASH)
    lines = [each for each in chart.lines if each.points]
    strokes = [Stroke(frame.pixels(e.points), e.colour, e.width, e.dashed) for e in lines]
    # Rules lie behind upright bars, which they would split, but over those of a list.
    behind = [not (chart.rows or chart.is_map) and e.width <= 1 and not e.name for e in lines]
    yield from compress(strokes, behind)
    yield from _bars(chart, frame)
    for specks in chart.specks:
        yield Discs(frame.pixels(specks.points), specks.colour, _SPECK, _SPECK_OPACITY)
    strokes = [each for each, is_behind in zip(strokes, behind, strict=True) if not is_behind]
    yield from strokes if chart.is_map else _revealed(strokes)
    centres = frame.pixels([(dot.x, dot.y) for dot in chart.dots])
    for index, dot in reversed(list(enumerate(chart.dots))):
        near = np.flatnonzero(np.hypot(*(centres[:index] - centres[index]).T) < 2)
        over = {chart.dots[each].colour for each in near} - {dot.colour}
        inside = "" if dot.filled else theme.surface
        yield Discs(centres[[index]], dot.colour, RADIUS + _RIM * len(over), inside=inside)


def _bars(chart: Chart, frame: Frame) -> Iterator[Blocks]:
    low, high = frame.y
    boxes = [
        box
        for box in chart.boxes
        if box.x[0] != box.x[1] and box.y[0] != box.y[1] and low < sum(box.y) / 2 < high
    ]
    colour_of = attrgetter("colour")
    for colour, own in groupby(sorted(boxes, key=colour_of), colour_of):
        ends = frame.pixels([(b.x[0], b.y[0], b.x[1], b.y[1]) for b in own]).reshape(-1, 2, 2)
        corners = np.hstack([ends.min(1), ends.max(1)])
        if not chart.is_map:
            corners[:, 2] = np.maximum(corners[:, 2], corners[:, 0] + _THINNEST)
            corners[:, 1] = np.minimum(corners[:, 1], corners[:, 3] - _THINNEST)
        yield Blocks(corners, colour)


def _revealed(strokes: Sequence[Stroke]) -> list[Stroke]:
    """A line that others would cover is made wider than they are, and shows on both sides."""
    shown = list(strokes)
    # Dashes hide nothing.
    solid = [i for i, each in enumerate(strokes) if each.width > 1 and not each.dashed]
    solid = solid[-_MOST_COMPARED:]
    for place, index in reversed(list(enumerate(solid))):
        own = strokes[index]
        others = (shown[i] for i in solid[place + 1 :] if shown[i].colour != own.colour)
        covers = [each.width * _lies_on(each.points, own.points) for each in others]
        if covers and ((cover := np.max(covers, 0)) > 0).mean() >= _HIDDEN:
            shown[index] = own._replace(width=max(own.width, float(cover.max()) + _RIM))
    return shown


def _lies_on(upper: Floats, lower: Floats) -> Bools:
    """At each of some places along the lower line. Loops are compared point by point."""
    x, y = lower.T
    if (np.diff(x) >= 0).all() and (np.diff(upper[:, 0]) >= 0).all():
        probes = np.linspace(x[0], x[-1], _PROBES + 2)[1:-1]
        over = np.interp(probes, upper[:, 0], upper[:, 1], left=np.inf, right=np.inf)
        return np.asarray(np.abs(over - np.interp(probes, x, y)) < 1)
    return np.full(_PROBES, upper.shape == lower.shape and np.abs(upper - lower).max() < 2)
