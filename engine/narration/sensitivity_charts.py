"""The tornadoes and the one-way plot."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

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
    Label,
    Line,
    Palette,
    Side,
    shortened,
    titled,
)
from engine.narration.charts import in_total_units
from engine.narration.margin_views import OFF_THE_SCALE
from engine.narration.sensitivity_advice import switch_text
from engine.wording import brief, spoken

_FARTHEST_ICER = 5  # times the base ICER or the price; as the effect nears 0 it has no limit
_SWITCH_LEVELS = 3
_CROWDED = 0.15  # the widest gap between options, as a share of the plot's height


class _Tip(NamedTuple):
    """One end of a bar."""

    value: float | None  # None draws no bar
    text: str
    changed: bool = False
    sound: bool = True


class _Row(NamedTuple):
    input: Input
    low: _Tip
    high: _Tip
    inside: str = ""  # a setting between the ends that changes the strategy


def tornado(diagram: Diagram, base: float, bars: Sequence[Bar], theme: Palette) -> Chart:
    total = total_of(diagram)

    def tip(end: End) -> _Tip:
        if end.value is None:
            return _Tip(None, f"{brief(end.setting)}: no value")
        return _Tip(total.shown(end.value), brief(end.setting), bool(end.changed), end.sound)

    rows = [
        _Row(
            b.input, tip(b.low), tip(b.high), spoken(b.inside.setting, digits=4) if b.inside else ""
        )
        for b in bars
    ]
    title = in_total_units(summary.value_name(diagram), diagram)
    return _bars(diagram, title, total.shown(base), rows, "Strategy changes", theme)


def margin_tornado(
    diagram: Diagram, found: Margins, bars: Sequence[MarginBar], theme: Palette
) -> Chart:
    def tip(end: Lead) -> _Tip:
        text = brief(end.setting)
        if end.margin is None:
            return _Tip(None, f"{text}: no margin", end.changed)
        other = f" ({shortened(end.rival, 16)})" * (end.changed and end.rival != found.base.rival)
        return _Tip(end.margin, text + other, end.changed, end.sound)

    rows = [_Row(bar.input, tip(bar.low), tip(bar.high)) for bar in bars]
    name = f"Margin of “{shortened(found.option, 24)}” over the next best"
    title, base = in_total_units(name, diagram), found.base.margin or 0.0
    return _bars(diagram, title, base, rows, "Decision changes", theme, (0, "Tie"))


def icer_tornado(
    diagram: Diagram, found: Margins, bars: Sequence[MarginBar], theme: Palette
) -> Chart:
    """An end that is no trade-off has no ratio, so it is named and has no bar."""
    icer, base = found.icer, found.base.icer
    assert icer is not None and base is not None
    farthest = _FARTHEST_ICER * max(base, icer.price or 0)

    def tip(end: Lead) -> _Tip:
        text, changed = brief(end.setting), end.changed and not lacks_price(diagram)
        if end.increment is None:
            return _Tip(None, f"{text}: no value", changed)
        if (ratio := end.increment.icer) is None:
            text = f"{text}: {OFF_THE_SCALE[end.increment.quadrant]}"
            return _Tip(None, text, changed, end.sound)
        text += f": on to {brief(ratio)}" * (ratio > farthest)
        return _Tip(min(ratio, farthest), text, changed, end.sound)

    rows = [_Row(bar.input, tip(bar.low), tip(bar.high)) for bar in bars]
    pair = f"“{shortened(icer.option, 22)}” against “{shortened(icer.comparator, 22)}”"
    mark = None if icer.price is None else (icer.price, "Willingness to pay")
    title = titled(f"ICER of {pair}", icer.cost.units)
    return _bars(diagram, title, base, rows, "Decision changes", theme, mark)


def _bars(
    diagram: Diagram,
    title: str,
    base: float,
    rows: Sequence[_Row],
    change: str,
    theme: Palette,
    mark: tuple[float, str] | None = None,
) -> Chart:
    tips = [tip for row in rows for tip in (row.low, row.high)]
    values = [base, *(tip.value for tip in tips if tip.value is not None), *(mark or ())[:1]]
    chart = Chart(
        Axis.numbers(title, min(values), max(values), (0.3, 0.3)),
        Axis.rows(_names(diagram, [row.input for row in rows])),
        len(rows),
        legend=[("■", theme.series[0], "Low input"), ("■", theme.series[1], "High input")],
    )
    if any(tip.changed for tip in tips) or any(row.inside for row in rows):
        chart.legend.append(("◆", theme.bad, change))
    if not all(tip.sound for tip in tips):
        chart.legend.append(("*", theme.text, "Not proved"))
    for place, row in enumerate(rows):
        low, high = (0 if tip.value is None else tip.value - base for tip in (row.low, row.high))
        # When both ends pull the same way, they share the row.
        shift, half = (0.21, 0.19) if low * high > 0 else (0.0, 0.32)
        for tip, reach, leftward, y, colour in (
            (row.low, low, low < 0 or (low == 0 and high >= 0), shift - place, theme.series[0]),
            (row.high, high, high < 0 or (high == 0 and low > 0), -shift - place, theme.series[1]),
        ):
            chart.boxes.append(Box((base, base + reach), (y - half, y + half), colour))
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


def axis_title(diagram: Diagram, varied: Input, most: int = LONGEST_LABEL) -> str:
    return shortened(varied.label(diagram, brief=len(varied.label(diagram)) > most), most)


def one_way(diagram: Diagram, sweep: OneWay, theme: Palette) -> Chart:
    shown, reference = total_of(diagram).shown, _reference(sweep)
    title = summary.value_name(diagram)
    if reference is not None:
        sweep, title = _less(sweep, reference), "Difference"
    lines, legend = list[Line](), list[tuple[str, str, str]]()

    def draw(name: str, points: Iterable[tuple[float, float | None]], style: Line) -> None:
        for has_value, run in groupby(points, key=lambda point: point[1] is not None):
            if has_value:
                drawn = [(x, shown(y or 0.0)) for x, y in run]
                lines.append(Line(drawn, style.colour, style.width, style.dashed))
        legend.append(("┅" if style.dashed else "━", style.colour, name))

    curves = [dict(curve.points) for curve in sweep.options.values()]
    heights = [y for curve in curves for y in curve.values() if y is not None]
    near = (max(heights, default=0) - min(heights, default=0)) / 200
    if not _follows(sweep.best, curves, near):
        style = Line((), theme.text if curves else theme.series[0], 2.5)
        draw(marked("Solved again", sweep.sound), sweep.best, style)
    prefix = f"{shortened(diagram[sweep.decision].label, 20)}: " if sweep.decision else ""
    for (option, curve), colour in zip(sweep.options.items(), theme.series, strict=False):
        draw(
            marked(prefix + shortened(option, 24), curve.sound), curve.points, Line((), colour, 2.5)
        )
        prefix = ""
    if not any(_follows(sweep.kept, [curve], near) for curve in curves):
        colour = theme.text if curves else theme.series[1]
        draw("Strategy kept", sweep.kept, Line((), colour, 1.5, dashed=True))
    values = [value for line in lines for _, value in line.points]
    levels = min(len(sweep.switches), _SWITCH_LEVELS)
    chart = Chart(
        Axis.numbers(
            axis_title(diagram, sweep.input), sweep.best[0][0], sweep.best[-1][0], (0.02, 0.02)
        ),
        Axis.numbers(title, min(values), max(values), (0.08, 0.15 + 0.2 * levels)),
        legend=legend,
    )
    for index, switch in enumerate(sweep.switches):
        # Each stands on a stalk, above the lines, where its label finds room.
        y = chart.y.end - (chart.y.end - max(values)) * (0.6 + index % levels) / (levels + 0.3)
        chart.lines.append(
            Line([(switch.setting, chart.y.start), (switch.setting, y)], theme.bad, 1, True)
        )
        text = brief(switch.setting) if abs(switch.setting) >= 1e6 else switch_text(sweep, switch)
        chart.dots.append(Dot(switch.setting, y, theme.bad, text, theme.bad))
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
