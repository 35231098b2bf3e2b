"""The charts of risk profiles."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from engine.analysis import summary
from engine.analysis.profiles import RiskProfile
from engine.analysis.risk import Risk, sole_amount
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration import densities
from engine.narration.chart import (
    Area,
    Axis,
    Box,
    Chart,
    Dot,
    Label,
    Line,
    Palette,
    Side,
    round_step,
    shortened,
)
from engine.narration.charts import in_total_units
from engine.narration.downside import total_noun
from engine.wording import brief, percent, spoken

Profiles = Sequence[tuple[str, RiskProfile]]


_MOST_PROFILES = 8


_MOST_LABELS = 10


_LABEL_ROWS = 0, 0.22, -0.06, -0.2, -0.34  # of the height: where labels that crowd each other go
_HEADROOM = 1.4
_MOST_SPIKES = 20  # different totals; more are put in bins


def histogram(diagram: Diagram, profiles: Profiles, theme: Palette) -> Chart:
    profiles = _best_of(diagram, profiles)
    if any(profile.simulated for _, profile in profiles):
        return _density(diagram, profiles, theme)
    # The least few totals of each and the greatest tell the span, and whether there are many.
    ends = [(p.totals[: _MOST_SPIKES + 1], p.totals[-1:]) for _, p in profiles]
    totals = np.unique(np.concatenate([part for pair in ends for part in pair]))
    span = float(totals[-1] - totals[0]) or abs(float(totals[0])) / 5 or 2.0
    bars: list[tuple[int, float, float]] = []  # series, centre, height
    if len(totals) <= _MOST_SPIKES:
        width = span / 36
        for total in totals.tolist():
            here = [
                (series, float(profile.probabilities[profile.totals == total].sum()))
                for series, (_, profile) in enumerate(profiles)
                if total in profile.totals
            ]
            offsets = (np.arange(len(here)) - (len(here) - 1) / 2) * width
            bars += [(s, total + offset, p) for (s, p), offset in zip(here, offsets, strict=True)]
    else:
        step = round_step(span / (40 if len(profiles) < 3 else 28))
        width, first = 0.86 * step / len(profiles), math.floor(totals[0] / step)
        for series, (_, profile) in enumerate(profiles):
            bins = (np.floor(profile.totals / step) - first).astype(int)
            for index, height in enumerate(np.bincount(bins, profile.probabilities).tolist()):
                centre = (first + index + 0.07) * step + (series + 0.5) * width
                bars.append((series, centre, height))
    room = 0.2 if len(bars) <= _MOST_LABELS else 0.05
    centres = [centre for _, centre, _ in bars]
    if len(totals) == 1:
        centres += [centres[0] - span / 2, centres[-1] + span / 2]
    chart = Chart(
        Axis.numbers(
            in_total_units(total_noun(diagram).capitalize(), diagram),
            min(centres),
            max(centres),
            (room, room),
        ),
        Axis.chances("Probability", 1.18 * max(height for _, _, height in bars)),
        legend=_legend(profiles, theme),
    )
    for series, centre, height in bars:
        colour = theme.series[series]
        chart.boxes.append(Box((centre - width / 2, centre + width / 2), (0, height), colour))
    if len(bars) <= _MOST_LABELS:
        chart.labels.extend(_bar_labels([bar[1:] for bar in bars], width, theme))
    else:
        _mark_zero(chart, theme)
    return chart


def _density(diagram: Diagram, profiles: Profiles, theme: Palette) -> Chart:
    """A curve gives the chance of a round step of the total, so that lumps can share its axis."""
    low, high = _span(profiles)
    axis = Axis.numbers(
        in_total_units(total_noun(diagram).capitalize(), diagram), low, high, (0.08, 0.08)
    )
    span = axis.end - axis.start
    curves = [densities.density(profile, axis.start, axis.end) for _, profile in profiles]
    lumps = [
        (series, total, chance)
        for series, (_, profile) in enumerate(profiles)
        for total, chance in (profile.lumps if profile.simulated else profile.outcomes(300))
    ]
    peak = max((height for curve in curves for _, height in curve), default=0.0)
    tallest = max((chance for *_, chance in lumps), default=0.0)
    step = round_step(span / 40)
    highest = _HEADROOM * (peak * step or tallest)
    title = f"Chance per {brief(step)}" if peak else "Probability"
    chart = Chart(axis, Axis.chances(title, highest), legend=_legend(profiles, theme))
    for series, curve in reversed(list(enumerate(curves))):
        if points := [(total, height * step) for total, height in curve]:
            chart.areas.append(Area(points, theme.series[series]))
            chart.lines.append(Line(points, theme.series[series]))
    width, shared = span / 80, Counter[float]()
    for series, total, chance in lumps:
        # A lump that would flatten the curves is cut short, and its label tells its chance.
        height, x = min(chance, highest / _HEADROOM), total + shared[total] * width
        chart.lines.append(Line([(x, 0), (x, height)], theme.series[series], 4))
        if len(lumps) <= _MOST_LABELS or height < chance:
            text = percent(round(chance, 3)) + " ↑" * (height < chance)
            near = sum(abs(each.x - x) < span / 5 for each in chart.labels)
            side: Side = "right" if near else "above"
            y = height + highest * _LABEL_ROWS[near % len(_LABEL_ROWS)]
            chart.labels.append(Label(x, y, text, theme.series[series], side))
        shared[total] += 1
    if 0 not in shared:
        _mark_zero(chart, theme)
    return chart


def _span(profiles: Profiles) -> tuple[float, float]:
    spans = [
        densities.span(each) if each.simulated else (float(each.totals[0]), float(each.totals[-1]))
        for _, each in profiles
    ]
    return min(low for low, _ in spans), max(high for _, high in spans)


def curve(diagram: Diagram, solution: Solution, risk: Risk, theme: Palette) -> Chart:
    """The value against the amount at which a decision is fixed, beside the strategy's own."""
    assert risk.decision is not None
    shown, label = total_of(diagram).shown, diagram[risk.decision].label
    points, best = [(x, shown(value)) for x, value in risk.curve], shown(solution.value)
    values = [best, *(value for _, value in points)]
    chart = Chart(
        Axis.numbers(shortened(label), points[0][0], points[-1][0], (0.02, 0.02)),
        Axis.numbers(summary.value_name(diagram), min(values), max(values), (0.1, 0.2)),
        lines=[Line(points, theme.series[0], 2.5)],
        legend=[("━", theme.series[0], f"{shortened(label)} fixed")],
    )
    if (own := sole_amount(solution, risk.decision)) is not None:
        text = f"Best: {spoken(own, digits=4)}"
        chart.dots.append(Dot(own, best, theme.series[0], text, theme.text))
    else:
        level = [(chart.x.start, best), (chart.x.end, best)]
        chart.lines.append(Line(level, theme.series[1], 1.5, dashed=True))
        chart.legend.append(("┅", theme.series[1], "Strategy"))
    return chart


def _bar_labels(bars: list[tuple[float, float]], width: float, theme: Palette) -> Iterator[Label]:
    """Each above its bar, or on the side away from a taller neighbour; none if it is hemmed in."""
    for index, (x, height) in enumerate(bars):
        sides = {
            (other, other_index) < (x, index)
            for other_index, (other, tall) in enumerate(bars)
            if abs(other - x) < 4 * width and (tall, other_index) > (height, index)
        }
        if not sides:
            yield Label(x, height, percent(height), theme.text, "above")
        elif sides == {True}:
            yield Label(x + width / 3, height, percent(height), theme.text, "right")
        elif sides == {False}:
            yield Label(x - width / 3, height, percent(height), theme.text, "left")


def cumulative(diagram: Diagram, profiles: Profiles, theme: Palette) -> Chart:
    profiles = _best_of(diagram, profiles)
    low, high = _span(profiles)
    chart = Chart(
        Axis.numbers(
            in_total_units(total_noun(diagram).capitalize(), diagram), low, high, (0.07, 0.07)
        ),
        Axis.chances("Cumulative", 1.1),
        legend=_legend(profiles, theme),
    )
    _mark_zero(chart, theme)
    for series, (_, profile) in reversed(list(enumerate(profiles))):
        if profile.simulated:
            smooth = densities.cumulative(profile, chart.x.start, chart.x.end)
            chart.lines.append(Line(smooth, theme.series[series]))
            continue
        points, below = [(chart.x.start, 0.0)], 0.0
        for total, probability in profile.outcomes(300):
            points += [(total, below), (total, below := below + probability)]
        chart.lines.append(Line([*points, (chart.x.end, 1.0)], theme.series[series]))
    return chart


def _best_of(diagram: Diagram, profiles: Profiles) -> Profiles:
    """The strategy's own and the best of the rest, as many as there are colours, as they read."""
    if len(profiles) > _MOST_PROFILES:
        rest = sorted(profiles[1:], key=lambda named: -named[1].mean)
        profiles = [profiles[0], *rest[: _MOST_PROFILES - 1]]
    return [(name, profile.signed(total_of(diagram).sign)) for name, profile in profiles]


def _legend(profiles: Profiles, theme: Palette) -> list[tuple[str, str, str]]:
    return [
        ("■", colour, shortened(name) + ("" if profile.exact else " (sampled)"))
        for (name, profile), colour in zip(profiles, theme.series, strict=False)
    ]


def _mark_zero(chart: Chart, theme: Palette) -> None:
    if chart.x.start < 0 < chart.x.end:
        chart.add_rule(0, theme.muted, dashed=True)
