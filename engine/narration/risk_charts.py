"""The charts of risk profiles."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.analysis import summary
from engine.analysis.profiles import RiskProfile
from engine.analysis.risk import Risk, sole_amount
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration import densities, risk_sheets
from engine.narration.chart import Area, Axis, Box, Chart, Dot, Label, Line, Palette, round_step
from engine.narration.charts import option_colours, total_axis
from engine.narration.downside import total_noun
from engine.wording import brief, percent

_MOST_PROFILES = 8
_MOST_LANES = 5
_MOST_SPIKES = 20  # different totals; more are put in bins
_MOST_LABELS = 10  # in a lane
_BINS = 40
_SPIKE, _LUMP = 1 / 45, 1 / 90  # their widths, as shares of the axis
_HEADROOM = 1.25, 1.75  # times the tallest bar: for its label, and for a lane's name as well


class _Series(NamedTuple):
    name: str
    profile: RiskProfile
    colour: str


class _Bar(NamedTuple):
    x: tuple[float, float]
    parts: Sequence[tuple[tuple[float, float], float]]  # the totals that each covers; its chance

    @property
    def chance(self) -> float:
        return sum(chance for _, chance in self.parts)


def histogram(diagram: Diagram, risk: Risk, theme: Palette) -> Chart:
    """Each profile has a lane of its own, on one scale, so that none hides another."""
    series = _series(diagram, risk, _MOST_LANES, theme)
    across = _total_axis(diagram, series)
    span = across.end - across.start
    step = round_step(span / _BINS)
    # A curve gives the chance of a round step of the total, so that lumps can share its axis.
    curves = [
        [(x, step * y) for x, y in densities.density(each.profile, across.start, across.end)]
        if each.profile.simulated
        else []
        for each in series
    ]
    peak = max((y for own in curves for _, y in own), default=0.0)
    lanes = [list(_bars(each.profile, step, span * (_LUMP if peak else _SPIKE))) for each in series]
    ends = [x for bars in lanes for bar in bars for x in bar.x]
    across = replace(across, start=min([across.start, *ends]), end=max([across.end, *ends]))
    # A sure total would flatten the rest.
    tallest = peak or max((b.chance for bars in lanes if bars[1:] for b in bars), default=1)
    title = f"Chance per {brief(step, across.units)}" if peak else "Probability"
    lane = tallest * _HEADROOM[len(series) > 1]
    up = Axis.chances(title, 1.15 * tallest, 5.5 if len(series) == 1 else 2.3)
    floors = [lane * place for place in reversed(range(len(series)))]
    ticks = [(floor + y, text) for floor in floors[::-1] for y, text in up.ticks]
    up = replace(up, end=lane * len(series), ticks=ticks)
    chart = Chart(across, up, height=max(1, 0.7 * len(series)))
    if len(series) > 1:
        for (name, *_), floor in zip(series, floors, strict=True):
            chart.labels.append(Label(across.start, floor + 0.88 * lane, name, theme.text, "right"))
    elif not series[0].profile.exact:
        chart.legend.append(("■", series[0].colour, series[0].name))
    for (name, _, colour), floor, own, bars in zip(series, floors, curves, lanes, strict=True):
        chart.lines.append(Line([(across.start, floor), (across.end, floor)], theme.muted, 0.8))
        if across.start < 0 < across.end:
            chart.lines.append(Line([(0, floor), (0, floor + tallest)], theme.muted, 1, True))
        if points := [(x, floor + y) for x, y in own]:
            chart.areas.append(Area(points, colour))
            chart.lines.append(Line(points, colour, name=name, floor=floor))
        for rank, bar in enumerate(sorted(bars, key=lambda each: -each.chance)):
            # A bar that would flatten the others is cut short, and its label tells its chance.
            scale, y = min(1, tallest / bar.chance), floor
            for covers, chance in bar.parts:
                box = Box(bar.x, (y, y := y + scale * chance), colour, name, chance, covers)
                chart.boxes.append(box)
            if len(bars) <= _MOST_LABELS or rank == 0 or scale < 1:
                text = percent(bar.chance) + (" ↑" if scale < 1 else "")
                chart.labels.append(Label(sum(bar.x) / 2, y, text, theme.text, "above"))
    return chart


def _bars(profile: RiskProfile, step: float, width: float) -> Iterable[_Bar]:
    if profile.simulated:
        return _spikes(sorted(profile.lumps), width)
    if len(profile.totals) <= _MOST_SPIKES:
        return _spikes(profile.outcomes(), width)
    first = math.floor(profile.totals[0] / step)
    bins = (np.floor(profile.totals / step) - first).astype(int)
    return (
        _Bar((low + 0.07 * step, low + 0.93 * step), [((low, low + step), chance)])
        for index, chance in enumerate(np.bincount(bins, profile.probabilities).tolist())
        for low in [(first + index) * step]
        if chance
    )


def _spikes(outcomes: Iterable[tuple[float, float]], width: float) -> Iterator[_Bar]:
    """Totals too close to have a bar each are stacked in one, at their mean."""
    stacks: list[list[tuple[float, float]]] = []

    def mean(stack: list[tuple[float, float]]) -> float:
        return float(np.average([t for t, _ in stack], weights=[p for _, p in stack]))

    for total, chance in (each for each in outcomes if each[1] > 0):
        if stacks and total - mean(stacks[-1]) < 1.05 * width:
            stacks[-1].append((total, chance))
        else:
            stacks.append([(total, chance)])
    for stack in stacks:
        x = mean(stack)
        yield _Bar((x - width / 2, x + width / 2), [((t, t), p) for t, p in stack])


def cumulative(diagram: Diagram, risk: Risk, theme: Palette) -> Chart:
    series = _series(diagram, risk, _MOST_PROFILES, theme)
    chart = Chart(
        _total_axis(diagram, series),
        Axis.chances(f"Chance of this {total_noun(diagram)} or less", 1.04),
        legend=[("━", colour, name) for name, _, colour in series],
    )
    if chart.x.start < 0 < chart.x.end:
        chart.add_rule(0, theme.muted, dashed=True)
    for name, profile, colour in reversed(series):
        if profile.simulated:
            points = densities.cumulative(profile, chart.x.start, chart.x.end)
        else:
            points, below = [(chart.x.start, 0.0)], 0.0
            for total, probability in profile.outcomes(300):
                points += [(total, below), (total, below := below + probability)]
            points.append((chart.x.end, 1.0))
        chart.lines.append(Line(points, colour, name=name))
    return chart


def curve(diagram: Diagram, solution: Solution, risk: Risk, theme: Palette) -> Chart:
    """The value against the amount at which a decision is fixed, beside the strategy's own."""
    assert risk.decision is not None
    shown, label = total_of(diagram).shown, diagram[risk.decision].label
    points, best = [(x, shown(value)) for x, value in risk.curve], shown(solution.value)
    values = [best, *(value for _, value in points)]
    chart = Chart(
        Axis.numbers(label, points[0][0], points[-1][0], (0.02, 0.02)),
        total_axis(diagram, summary.value_name(diagram), min(values), max(values), (0.1, 0.2)),
    )
    chart.add_series(Line(points, theme.series[0], 2.5, name=f"{label} fixed"))
    if (own := sole_amount(solution, risk.decision)) is not None:
        chart.dots.append(Dot(own, best, theme.series[0], f"Best: {brief(own)}", theme.text))
    else:
        level = [(chart.x.start, best), (chart.x.end, best)]
        chart.add_series(Line(level, theme.text, 1.5, dashed=True, name="Strategy"))
    return chart


def _series(diagram: Diagram, risk: Risk, most: int, theme: Palette) -> list[_Series]:
    """The strategy's own and the best of the rest, as they read."""
    named, options = risk_sheets.profiles(diagram, risk), [risk.chosen, *risk_sheets.rivals(risk)]
    best = sorted(range(1, len(named)), key=lambda place: -named[place][1].mean)
    kept = [0, *sorted(best[: most - 1])]
    if len(named) > 1 and risk.chosen in options[1:]:
        options[0] = None
    decision = risk.decision if len(named) > 1 or risk.chosen else None
    colours = option_colours(diagram, decision, [options[place] for place in kept], theme)
    return [
        _Series(name + " (sampled)" * (not own.exact), own.signed(total_of(diagram).sign), colour)
        for (name, own), colour in zip((named[place] for place in kept), colours, strict=True)
    ]


def _total_axis(diagram: Diagram, series: Sequence[_Series]) -> Axis:
    spans = [
        densities.span(each) if each.simulated else (float(each.totals[0]), float(each.totals[-1]))
        for _, each, _ in series
    ]
    low, high = min(low for low, _ in spans), max(high for _, high in spans)
    return total_axis(diagram, total_noun(diagram).capitalize(), low, high, (0.06, 0.06))
