"""The tornadoes and the one-way plot."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

from engine.analysis import summary
from engine.analysis.inputs import Input
from engine.analysis.margin_tornado import Lead, MarginBar, Margins
from engine.analysis.one_way import OneWay
from engine.analysis.sensitivity import Bar, End
from engine.model.diagram import Diagram
from engine.model.total import lacks_price, total_of
from engine.narration.advice import marked
from engine.narration.chart import (
    LONGEST_LABEL,
    Axis,
    Box,
    Chart,
    Dot,
    Key,
    Label,
    Line,
    Palette,
    Side,
    faint,
    shortened,
)
from engine.narration.charts import option_colours, total_axis
from engine.narration.margin_views import OFF_THE_SCALE
from engine.narration.switches import bounds
from engine.units import sign_of
from engine.wording import brief

_FARTHEST_ICER = 5  # times the base ICER or the price; as the effect nears 0 it has no limit
_SPLIT_ROW = 1.25  # times the usual height, for two labels one above the other
_SWITCH_LEVELS = 3
_CROWDED = 0.15  # the widest gap between options, as a share of the plot's height


class _Tip(NamedTuple):
    """One end of a bar."""

    value: float | None  # None draws no bar
    text: str
    changed: bool = False
    sound: bool = True
    beyond: float | None = None  # the value, if the bar is cut short


class _Row(NamedTuple):
    input: Input
    low: _Tip
    high: _Tip
    inside: str = ""  # a setting between the ends that changes the strategy


def tornado(diagram: Diagram, base: float, bars: Sequence[Bar], theme: Palette) -> Chart:
    total = total_of(diagram)

    def tip(end: End, text: str) -> _Tip:
        if end.value is None:
            return _Tip(None, f"{text}: no value")
        return _Tip(total.shown(end.value), text, bool(end.changed), end.sound)

    rows = [_row(diagram, bar, tip) for bar in bars]
    title = summary.value_name(diagram), total.units
    return _bars(diagram, title, total.shown(base), rows, "Strategy changes", theme)


def margin_tornado(
    diagram: Diagram, found: Margins, bars: Sequence[MarginBar], theme: Palette
) -> Chart:
    def tip(end: Lead, text: str) -> _Tip:
        if end.margin is None:
            return _Tip(None, f"{text}: no margin", end.changed)
        return _Tip(end.margin, text, end.changed, end.sound)

    rows = [_row(diagram, b, tip) for b in bars]
    name = f"Margin of “{found.option}” over the next best"
    title, base = (name, total_of(diagram).units), found.base.margin or 0.0
    return _bars(diagram, title, base, rows, "Decision changes", theme, (0, "Tie"))


def icer_tornado(
    diagram: Diagram, found: Margins, bars: Sequence[MarginBar], theme: Palette
) -> Chart:
    """An end that is no trade-off has no ratio, so it is named and has no bar."""
    icer, base = found.icer, found.base.icer
    assert icer is not None and base is not None
    farthest = _FARTHEST_ICER * max(base, icer.price or 0)

    def tip(end: Lead, text: str) -> _Tip:
        changed = end.changed and not lacks_price(diagram)
        if end.increment is None:
            return _Tip(None, f"{text}: no value", changed)
        if (ratio := end.increment.icer) is None:
            text = f"{text}: {OFF_THE_SCALE[end.increment.quadrant]}"
            return _Tip(None, text, changed, end.sound)
        text += f": on to {brief(ratio, sign_of(icer.cost.units))}" * (ratio > farthest)
        return _Tip(min(ratio, farthest), text, changed, end.sound, ratio)

    rows = [_row(diagram, b, tip) for b in bars]
    pair = f"“{shortened(icer.option, 22)}” against “{shortened(icer.comparator, 22)}”"
    mark = None if icer.price is None else (icer.price, "Willingness to pay")
    title = f"ICER of {pair}", icer.cost.units
    return _bars(diagram, title, base, rows, "Decision changes", theme, mark)


def _row(diagram: Diagram, bar: Bar | MarginBar, tip: Callable[[Any, str], _Tip]) -> _Row:
    inside = [bar.inside.setting] if isinstance(bar, Bar) and bar.inside else []
    low, high, *rest = bar.input.texts(diagram, [bar.low.setting, bar.high.setting, *inside])
    return _Row(bar.input, tip(bar.low, low), tip(bar.high, high), *rest)


def _bars(
    diagram: Diagram,
    measure: tuple[str, str],  # its name and its units
    base: float,
    rows: Sequence[_Row],
    change: str,
    theme: Palette,
    mark: tuple[float, str] | None = None,
) -> Chart:
    tips = [tip for row in rows for tip in (row.low, row.high)]
    values = [base, *(tip.value for tip in tips if tip.value is not None), *(mark or ())[:1]]
    reaches = [
        [0 if tip.value is None else tip.value - base for tip in (row.low, row.high)]
        for row in rows
    ]
    pale, deep = faint(theme.series[0], theme, 0.42), theme.series[0]
    chart = Chart(
        Axis.numbers(measure[0], min(values), max(values), (0.06, 0.06), measure[1]),
        Axis.rows(_names(diagram, [row.input for row in rows])),
        len(rows),
        legend=[("■", pale, "Low input"), ("■", deep, "High input")],
        height=_SPLIT_ROW if any(low * high > 0 for low, high in reaches) else 1,
    )
    if any(tip.changed for tip in tips) or any(row.inside for row in rows):
        chart.legend.append(("◆", theme.bad, change))
    if not all(tip.sound for tip in tips):
        chart.legend.append(("*", theme.text, "Not proved"))
    for place, (row, (low, high)) in enumerate(zip(rows, reaches, strict=True)):
        # When both ends pull the same way, they share the row.
        shift, half = (0.23, 0.17) if low * high > 0 else (0.0, 0.32)
        for tip, reach, leftward, y, colour in (
            (row.low, low, low < 0 or (low == 0 and high >= 0), shift - place, pale),
            (row.high, high, high < 0 or (high == 0 and low > 0), -shift - place, deep),
        ):
            if tip.value is not None:
                ends, name = (base, base + reach), f"At {tip.text}"
                chart.boxes.append(Box(ends, (y - half, y + half), colour, name, tip.beyond))
            side: Side = "left" if leftward else "right"
            chart.labels.append(_label(tip, row.inside, base + reach, y, side, theme))
    chart.add_rule(base, theme.muted)
    if mark is not None:
        chart.add_rule(mark[0], theme.bad, dashed=True)
        chart.legend.append(("┆", theme.bad, mark[1]))
    return chart


def _names(diagram: Diagram, inputs: Sequence[Input]) -> list[str]:
    """Where a cell's label would be cut, all the cells of its table go by their states alone."""
    wordy = {each.name for each in inputs if len(each.label(diagram)) > LONGEST_LABEL}
    return [each.label(diagram, brief=each.name in wordy) for each in inputs]


def _label(tip: _Tip, inside: str, x: float, y: float, side: Side, theme: Palette) -> Label:
    text = tip.text + ("" if tip.sound else "*")
    if inside and side == "right":
        return Label(x, y, f"{text}; ◆ at {inside}", theme.bad, side)
    if tip.changed:
        return Label(x, y, f"◆ {text}" if side == "left" else f"{text} ◆", theme.bad, side)
    return Label(x, y, text, theme.muted if tip.value is None else theme.text, side)


def input_axis(diagram: Diagram, varied: Input, low: float, high: float) -> Axis:
    title = varied.label(diagram, brief=len(varied.label(diagram)) > 2 * LONGEST_LABEL)
    axis = Axis.numbers(title, low, high, (0.01, 0.01), varied.units(diagram))
    return axis.in_percent() if varied.is_share(diagram) else axis


def one_way(diagram: Diagram, sweep: OneWay, theme: Palette) -> Chart:
    shown, reference = total_of(diagram).shown, _reference(sweep)
    title = summary.value_name(diagram)
    if reference is not None:
        sweep, title = _less(sweep, reference), f"{title}, against “{reference}”"
    lines, legend = list[Line](), list[Key]()

    def draw(name: str, points: Iterable[tuple[float, float | None]], style: Line) -> None:
        for has_value, run in groupby(points, key=lambda point: point[1] is not None):
            if has_value:
                drawn = [(x, shown(y or 0.0)) for x, y in run]
                lines.append(replace(style, points=drawn, name=name))
        legend.append(("┅" if style.dashed else "━", style.colour, name))

    curves = [dict(curve.points) for curve in sweep.options.values()]
    heights = [y for curve in curves for y in curve.values() if y is not None]
    near = (max(heights, default=0) - min(heights, default=0)) / 200
    if not _follows(sweep.best, curves, near):
        style = Line((), theme.text if curves else theme.series[0], 2.5)
        draw(marked("Solved again", sweep.sound), sweep.best, style)
    prefix = f"{shortened(diagram[sweep.decision].label, 24)}: " if sweep.decision else ""
    colours = option_colours(diagram, sweep.decision, list(sweep.options), theme)
    for (option, curve), colour in zip(
        sweep.options.items(), colours[: len(theme.series)], strict=False
    ):
        draw(marked(prefix + option, curve.sound), curve.points, Line((), colour, 2.5))
    if not any(_follows(sweep.kept, [curve], near) for curve in curves):
        draw("Strategy kept", sweep.kept, Line((), theme.text, 1.5, dashed=True))
    values = [value for line in lines for _, value in line.points]
    levels = min(len(sweep.switches), _SWITCH_LEVELS)
    chart = Chart(
        input_axis(diagram, sweep.input, sweep.best[0][0], sweep.best[-1][0]),
        total_axis(diagram, title, min(values), max(values), (0.06, 0.06 + 0.12 * levels)),
        legend=legend,
    )
    texts = bounds(diagram, sweep)[1:-1]
    for index, (switch, text) in enumerate(zip(sweep.switches, texts, strict=True)):
        # Each stands on a stalk, above the lines, where its label finds room.
        y = chart.y.end - (chart.y.end - max(values)) * (0.6 + index % levels) / (levels + 0.3)
        chart.lines.append(
            Line([(switch.setting, chart.y.start), (switch.setting, y)], theme.bad, 1, True)
        )
        chart.dots.append(
            Dot(switch.setting, y, theme.bad, text, theme.bad, name="Switch", has_height=False)
        )
    if sweep.switches:
        chart.legend.append(("●", theme.bad, "Switch"))
    if chart.x.start < sweep.setting < chart.x.end:
        base = [(sweep.setting, chart.y.start), (sweep.setting, max(values))]
        chart.lines.append(Line(base, theme.muted, 1))
        chart.legend.append(("│", theme.muted, "Base"))
    chart.lines.extend(lines)
    return chart


def _reference(sweep: OneWay) -> str | None:
    """The option to measure from, if the lines would otherwise be too close to tell apart."""
    columns = zip(*(curve.points for curve in sweep.options.values()), strict=True)
    rows = {column[0][0]: [y for _, y in column if y is not None] for column in columns}
    if len(sweep.options) < 2 or any(len(row) < len(sweep.options) for row in rows.values()):
        return None
    levels = [y for row in rows.values() for y in row]
    if max(max(row) - min(row) for row in rows.values()) >= _CROWDED * (max(levels) - min(levels)):
        return None
    at_base = rows[min(rows, key=lambda x: abs(x - sweep.setting))]
    return list(sweep.options)[at_base.index(max(at_base))]


def _less(sweep: OneWay, option: str) -> OneWay:
    """With one option's value taken from every line."""
    zero = dict(sweep.options[option].points)

    def less(line: Iterable[tuple[float, float | None]]) -> tuple[tuple[float, float], ...]:
        return tuple(
            (x, y - z) for x, y in line if y is not None and (z := zero.get(x)) is not None
        )

    options = {
        name: replace(each, points=less(each.points)) for name, each in sweep.options.items()
    }
    return replace(sweep, best=less(sweep.best), kept=less(sweep.kept), options=options)


def _follows(
    line: Sequence[tuple[float, float]], curves: Sequence[dict[float, float | None]], near: float
) -> bool:
    """Whether each of its points would be hidden under one of the curves."""
    return bool(curves) and all(
        any((y := curve.get(x)) is not None and abs(y - value) <= near for curve in curves)
        for x, value in line
        if x in curves[0]
    )
