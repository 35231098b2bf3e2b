"""What a chart says: under the pointer, as a table, and to someone who cannot see it."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.analysis.outlines import encloses
from engine.narration.chart import Axis, Box, Chart, Dot, Line, titled
from engine.narration.plotting.picture import Frame
from engine.narration.sheets import Cell, Number, ResultSheet
from engine.wording import listed

_REACH = 9  # pixels
_MOST_SPOKEN = 8  # entries of a description


class Reading(NamedTuple):
    heading: str
    entries: Sequence[tuple[str, str]]  # each with its colour, or ""
    spots: Sequence[tuple[float, float]] = ()  # to ring, in the chart's own units


def reading(chart: Chart, frame: Frame, across: float, down: float) -> Reading | None:
    """At a pixel."""
    x, y = frame.value(across, down)
    if not frame.y[0] <= y <= frame.y[1]:
        return None
    if chart.rows and not chart.is_map:
        return _row(chart, round(-y))
    if not frame.x[0] <= x <= frame.x[1]:
        return None
    if chart.is_map:
        return _region(chart, frame, x, y)
    reach = _REACH * (frame.x[1] - frame.x[0]) / frame.box.width
    return _dot(chart, frame, across, down) or _bars(chart, x, reach) or _curves(chart, x)


def _row(chart: Chart, row: int) -> Reading | None:
    if not 0 <= row < chart.rows:
        return None
    bars = (box for box in chart.boxes if _row_of(box) == row)
    entries = [(bar.colour, _entry(_box_name(chart, bar), chart.x.text(_end(bar)))) for bar in bars]
    return Reading(chart.y.ticks[row][1], entries)


def _region(chart: Chart, frame: Frame, x: float, y: float) -> Reading | None:
    colours = [b.colour for b in chart.boxes if b.x[0] <= x <= b.x[1] and b.y[0] <= y <= b.y[1]]
    named = [(colour, _key(chart, colour)) for colour in colours]
    named += [(a.colour, a.name) for a in chart.areas if encloses([list(a.outline)], x, y)]
    if not named:
        return None
    up = chart.y.ticks[round(-y)][1] if chart.rows else _at(chart.y, y, frame.box.height)
    return Reading(f"{_at(chart.x, x, frame.box.width)}, {up}", named[-1:])


def _at(axis: Axis, value: float, pixels: float) -> str:
    """The pointer is no finer than a pixel."""
    return _entry(axis.title, axis.text(value, (axis.end - axis.start) / pixels))


def _dot(chart: Chart, frame: Frame, across: float, down: float) -> Reading | None:
    away = [math.dist(frame.pixel(dot.x, dot.y), (across, down)) for dot in chart.dots]
    if not away or min(away) > _REACH:
        return None
    dot = chart.dots[away.index(min(away))]
    axes = [(chart.x, dot.x), *[(chart.y, dot.y)] * dot.has_height]
    entries = [("", _entry(axis.title, axis.text(value))) for axis, value in axes]
    return Reading(dot.name or dot.label, entries, [(dot.x, dot.y)])


def _bars(chart: Chart, x: float, reach: float) -> Reading | None:
    away = [max(0, box.x[0] - x, x - box.x[1]) for box in chart.boxes]
    if not away or (least := min(away)) > reach:
        return None
    bars = [box for box, own in zip(chart.boxes, away, strict=True) if own == least]
    entries = [
        (bar.colour, _entry(_box_name(chart, bar), chart.y.text(_end(bar, upright=True))))
        for bar in bars
    ]
    spans = [_span(chart.x, bar) for bar in bars]
    if len(set(spans)) == 1:
        return Reading(_entry(chart.x.title, spans[0]), entries)
    apart = zip(entries, spans, strict=True)
    return Reading(chart.x.title, [(colour, f"{text} at {span}") for (colour, text), span in apart])


def _span(axis: Axis, bar: Box) -> str:
    return " to ".join(dict.fromkeys(map(axis.text, bar.covers or bar.x)))


def _curves(chart: Chart, x: float) -> Reading | None:
    """At the nearest point that was computed, and of a step its top."""
    curves = [(line, name, np.array(line.points).T) for line, name in _named_lines(chart)]
    curves = [each for each in curves if (np.diff(each[2][0]) >= 0).all()]
    if not curves:
        return None
    places = np.concatenate([xs for *_, (xs, _) in curves])
    x = float(places[np.abs(places - x).argmin()])
    found = {
        (line.colour, name): (y, y - line.floor)
        for line, name, (xs, ys) in curves
        if xs[0] <= x <= xs[-1]
        for y in [float(np.interp(x, xs, ys))]
    }
    highest = sorted(found.items(), key=lambda each: -each[1][0])
    entries = [(colour, _entry(name, chart.y.text(own))) for (colour, name), (_, own) in highest]
    spots = [(x, y) for y, _ in found.values()]
    return Reading(_entry(chart.x.title, chart.x.text(x)), entries, spots)


def data(chart: Chart) -> ResultSheet:
    """Every point that is drawn, a row each."""
    x, y = (titled(axis.title, axis.units) for axis in (chart.x, chart.y))
    rows: list[Sequence[Cell]] = []
    if chart.is_map and chart.boxes:
        for box in chart.boxes:
            up = [chart.y.ticks[_row_of(box)][1]] if chart.rows else _numbers(*box.y)
            rows.append([_key(chart, box.colour), *_numbers(*box.x), *up])
        last = [y] if chart.rows else [f"{y}: from", f"{y}: to"]
        return ResultSheet(["Series", f"{x}: from", f"{x}: to", *last], rows)
    if chart.rows:
        for bar in chart.boxes:
            rows.append(
                [chart.y.ticks[_row_of(bar)][1], _box_name(chart, bar), *_numbers(_end(bar))]
            )
        return ResultSheet(["Row", "Series", x], rows).without_blank_columns()
    rows += [[n, *_numbers(chart.x.datum(a), chart.y.datum(b))] for n, (a, b) in _points(chart)]
    return ResultSheet(["Series", x, y], rows)


def _points(chart: Chart) -> Iterator[tuple[str, tuple[float, float]]]:
    for bar in chart.boxes:
        yield _box_name(chart, bar), (sum(bar.covers or bar.x) / 2, _end(bar, upright=True))
    for line, name in _named_lines(chart):
        yield from ((name, (x, y - line.floor)) for x, y in line.points)
    for area in chart.areas if chart.is_map else ():
        yield from ((area.name, point) for point in area.outline)
    for specks in chart.specks:
        yield from ((_key(chart, specks.colour), point) for point in specks.points)
    yield from ((dot.name or dot.label, (dot.x, dot.y)) for dot in chart.dots if dot.has_height)


def title(chart: Chart) -> str:
    if chart.rows and not chart.is_map:
        return f"Bar chart of {chart.x.title}"
    kind = "Map" if chart.is_map else "Chart"
    return f"{kind} of {' by '.join(filter(None, (chart.y.title, chart.x.title)))}"


def description(chart: Chart) -> str:
    if chart.rows and not chart.is_map:
        rows = filter(None, (_row(chart, row) for row in range(min(chart.rows, _MOST_SPOKEN))))
        return " ".join(
            f"{each.heading}: {'; '.join(t for _, t in each.entries)}." for each in rows
        )
    said = [
        f"{axis.title} runs from {axis.ticks[0][1]} to {axis.ticks[-1][1]}."
        for axis in (chart.x, chart.y)
        if axis.title and axis.ticks
    ]
    drawn: list[Box | Line | Dot] = [*chart.boxes, *chart.lines, *chart.dots]
    own = (each.name for each in drawn)
    names = list(dict.fromkeys(filter(None, (*(name for *_, name in chart.legend), *own))))
    return " ".join([*said, *[f"It shows {listed(names, most=_MOST_SPOKEN)}."] * bool(names)])


def _named_lines(chart: Chart) -> Iterator[tuple[Line, str]]:
    return ((line, line.name) for line in chart.lines if line.name and line.points)


def _key(chart: Chart, colour: str) -> str:
    return next((name for _, own, name in chart.legend if own == colour), "")


def _box_name(chart: Chart, box: Box) -> str:
    return box.name or _key(chart, box.colour)


def _end(bar: Box, upright: bool = False) -> float:
    if bar.value is not None:
        return bar.value
    return bar.y[1] - bar.y[0] if upright else bar.x[1]


def _row_of(box: Box) -> int:
    return round(-sum(box.y) / 2)


def _entry(name: str, text: str) -> str:
    return f"{name}: {text}" if name else text


def _numbers(*values: float) -> list[Cell]:
    return [Number(float(value), repr(float(value))) for value in values]
