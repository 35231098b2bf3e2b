"""What there is to see of a repeating model: for each node and criterion, charts and a table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.analysis.over_time import Course, OverTime
from engine.arrays import Floats
from engine.model.diagram import Diagram
from engine.model.node import Kind
from engine.narration.advice import marked
from engine.narration.chart import Area, Axis, Chart, Line, Palette
from engine.narration.charts import option_colours
from engine.narration.sheets import Cell, Number, ResultSheet, chance, count, number

_BAND = (10, 50, 90)
_MOST_POINTS = 480  # in a line; more than a chart has room for

Series = Sequence[tuple[str, Floats]]


@dataclass(frozen=True)
class View:
    subject: str
    strategy: str  # "" if it compares them all
    charts: Sequence[tuple[str, Callable[[Palette], Chart]]]  # each with its description
    sheet: Callable[[], ResultSheet]  # a row for each period


def views(diagram: Diagram, found: OverTime) -> Iterator[View]:
    """The repeating nodes under each strategy in turn, and then the criteria."""
    kinds = Kind.CHANCE, Kind.DECISION
    for node in (each for kind in kinds for each in diagram.of_kind(kind)):
        for course in found.courses:
            name, trace = course_name(diagram, found, course), course.trace
            series: Series
            cell: Callable[[float | None], Number]
            if node.name in trace.marginals and len(node.outcomes) > 1:
                series = list(zip(node.outcomes, trace.marginals[node.name].T, strict=True))
                chart, cell = partial(_cohort, diagram, trace.times, series), chance
            elif any(spreads := trace.spreads.get(node.name, ())):
                rows = [[s.percentile(p) if s else np.nan for p in _BAND] for s in spreads]
                means = np.array([each.mean if each else np.nan for each in spreads])
                names = ("10th percentile", "Median", "90th percentile")
                series = [("Mean", means), *zip(names, np.array(rows).T, strict=True)]
                chart, cell = partial(_band, diagram, trace.times, node.label, series), _roughly
            elif node.name in course.means:
                series = [("Mean", course.means[node.name])]
                chart, cell = partial(_amounts, diagram, trace.times, node.label, series), number
            else:
                continue
            table = partial(_sheet, diagram, trace.times, series, cell)
            yield View(node.label, name, [(f"{node.label} by period", chart)], table)
    for criterion in found.units:
        yield _criterion(diagram, found, criterion)


def course_name(diagram: Diagram, found: OverTime, course: Course) -> str:
    if found.decision is None or course.option is None:
        return marked("Strategy", course.sound or not diagram.decisions)
    always = "always " * (found.courses[0].option is None)
    return marked(f"{diagram[found.decision].label}: {always}{course.option}", course.sound)


def _criterion(diagram: Diagram, found: OverTime, name: str) -> View:
    times, units = found.courses[0].trace.times, found.units[name]
    named = [(course_name(diagram, found, course), course) for course in found.courses]
    summed = [(label, np.cumsum(course.added[name])) for label, course in named]
    plain = all(course.arising for course in found.courses)
    each = [(label, (c.arising if plain else c.added)[name]) for label, c in named]
    titles = "In the period" if plain else "Added", "Cumulative"
    charts = [
        (what, partial(_amounts, diagram, times, what, lines, units=units, found=found))
        for title, lines in zip(titles, (each, summed), strict=True)
        for what in [f"{name}: {title.lower()}"]
    ]
    columns = [
        (f"{title}, {course.option or 'strategy'}" if len(named) > 1 else title, values)
        for title, lines in zip(titles, (each, summed), strict=True)
        for course, (_, values) in zip(found.courses, lines, strict=True)
    ]
    cell = partial(number, units=units)
    return View(name, "", charts, partial(_sheet, diagram, times, columns, cell))


def _roughly(value: float | None) -> Number:
    return number(value, digits=3)


def _sheet(
    diagram: Diagram, times: Floats, series: Series, cell: Callable[[float | None], Number]
) -> ResultSheet:
    """The time has a column of its own unless it is just the period's number."""
    timed = not np.array_equal(times, np.arange(len(times)))
    rows: list[Sequence[Cell]] = [
        (
            count(period),
            *[number(time)] * timed,
            *(cell(None if np.isnan(own[period]) else float(own[period])) for _, own in series),
        )
        for period, time in enumerate(times.tolist())
    ]
    return ResultSheet(("Period", *[_clock(diagram)] * timed, *(n for n, _ in series)), rows)


def _clock(diagram: Diagram) -> str:
    unit = diagram.time.unit if diagram.time else ""
    return unit[:1].upper() + unit[1:] or "Time"


def _time_axis(diagram: Diagram, times: Floats) -> Axis:
    return Axis.numbers(_clock(diagram), 0, float(times[-1]), (0, 0.01))


def _points(times: Floats, values: Floats) -> list[tuple[float, float]]:
    """Of a long series, the ends and the extremes of each stretch, so that no peak is lost."""
    kept = np.flatnonzero(np.isfinite(values))
    if len(kept) > _MOST_POINTS:
        parts = np.array_split(kept, _MOST_POINTS // 2)
        peaks = [part[pick(values[part])] for part in parts for pick in (np.argmin, np.argmax)]
        kept = np.unique([kept[0], *peaks, kept[-1]])
    return list(zip(times[kept].tolist(), values[kept].tolist(), strict=True))


def _with_lines(chart: Chart, times: Floats, series: Series, colours: Sequence[str]) -> Chart:
    """Once the colours are used up, they come again in dashes. The first line lies on top."""
    for index, (name, values) in enumerate(series):
        colour = colours[index % len(colours)]
        again = index >= len(colours) or colour in colours[:index]
        chart.legend.append(("┅" if again else "━", colour, name))
        if points := _points(times, values):
            chart.lines.insert(0, Line(points, colour, 2, again, name))
    return chart


def _cohort(diagram: Diagram, times: Floats, series: Series, theme: Palette) -> Chart:
    """Of many states, those that are ever likeliest."""
    ranked = sorted(range(len(series)), key=lambda state: -np.nanmax(series[state][1]))
    shown = [series[state] for state in sorted(ranked[: 2 * len(theme.series)])]
    highest = max(float(np.nanmax(values)) for _, values in shown)
    chart = Chart(_time_axis(diagram, times), Axis.chances("Probability", 1.05 * highest))
    _with_lines(chart, times, shown, theme.series)
    if hidden := len(series) - len(shown):
        chart.legend.append(("+", theme.muted, f"{hidden:,} less likely, not drawn"))
    return chart


def _band(diagram: Diagram, times: Floats, label: str, series: Series, theme: Palette) -> Chart:
    mean, low, _, high = (values for _, values in series)
    ends = float(np.nanmin([low, mean])), float(np.nanmax([high, mean]))
    chart = Chart(_time_axis(diagram, times), Axis.numbers(label, *ends))
    _with_lines(chart, times, series[:1], theme.series)
    below, above, colour = _points(times, low), _points(times, high), theme.series[0]
    chart.areas.append(Area([*below, *above[::-1]], colour))
    for edge, (name, _) in zip((below, above), series[1::2], strict=True):
        chart.lines.append(Line(edge, colour, 1, dashed=True, name=name))
    chart.legend.append(("┅", colour, "10th and 90th percentiles"))
    return chart


def _amounts(
    diagram: Diagram,
    times: Floats,
    title: str,
    series: Series,
    theme: Palette,
    units: str = "",
    found: OverTime | None = None,
) -> Chart:
    """With ``found``, the series are its courses."""
    every = np.concatenate([[0.0], *(values for _, values in series)])
    low, high = float(np.nanmin(every)), float(np.nanmax(every))
    axis = Axis.numbers(title, low, high, (0.04 * (low < 0), 0.06), units)
    colours: Sequence[str] = theme.series
    if found is not None:
        colours = option_colours(diagram, found.decision, [c.option for c in found.courses], theme)
    return _with_lines(Chart(_time_axis(diagram, times), axis), times, series, colours)
