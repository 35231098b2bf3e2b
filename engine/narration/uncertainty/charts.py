"""The charts of the probabilistic analysis. A strategy has the same colour in all of them."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from engine.analysis.rivals import first_choice
from engine.analysis.summary import value_name
from engine.arrays import Floats
from engine.narration.chart import Axis, Box, Chart, Dot, Label, Line, Palette, Specks, faint
from engine.narration.charts import knowledge_colour, strategy_colours, total_axis
from engine.narration.uncertainty.estimates import estimate
from engine.narration.uncertainty.research import peak
from engine.narration.uncertainty.review import Review
from engine.narration.uncertainty.sentences import price_of, research_units
from engine.narration.uncertainty.shapes import Histogram
from engine.narration.uncertainty.sheets import gain_name
from engine.probabilistic.results import Curves
from engine.units import sign_of

_ROUNDS = 6
_MOST_BARS = 15


def cloud(review: Review, theme: Palette) -> Chart:
    assert review.pair is not None
    cost, effect = review.pair
    spots = np.hstack([np.zeros((2, 1)), *(part for own in review.clouds.values() for part in own)])
    x, y = (
        Axis.numbers(f"Δ {each.name}", low, high, (0.05, 0.05), each.units)
        for each, low, high in zip((effect, cost), *_ends(spots), strict=True)
    )
    chart = Chart(x, y, height=1.7)
    chart.add_rule(0, theme.muted)
    chart.lines.append(Line([(x.start, 0), (x.end, 0)], theme.muted, 1))
    for strategy, own in review.clouds.items():
        colour, name = _colour(review, strategy, theme), review.name(strategy)
        chart.lines.append(Line(_points(own.outline), colour, 1.6))
        a, b = (float(review.increments[each.name][strategy].mean) for each in (effect, cost))
        chart.dots.append(Dot(a, b, colour, "", theme.text, name=f"{name}: mean"))
        chart.legend.append(("●", colour, name))
    # In rounds, so that no strategy's cloud lies over another's.
    chart.specks.extend(
        Specks(_points(own.points[:, turn::_ROUNDS]), _colour(review, strategy, theme))
        for turn in range(_ROUNDS)
        for strategy, own in review.clouds.items()
    )
    colour = _colour(review, review.comparator, theme)
    chart.dots.append(Dot(0, 0, colour, "", theme.text, False, review.name(review.comparator)))
    chart.legend.append(("○", colour, f"{review.name(review.comparator)} (comparator)"))
    if review.price is not None:
        slope = review.price * (-1 if cost.minimise == effect.minimise else 1)
        low, high = sorted((y.start / slope, y.end / slope)) if slope else (x.start, x.end)
        ends = max(low, x.start), min(high, x.end)
        chart.lines.append(Line([(at, slope * at) for at in ends], theme.text, 1.2, dashed=True))
        chart.legend.append(("┅", theme.text, price_of(review, review.price)))
    return chart


def acceptability(review: Review, curves: Curves, theme: Palette) -> Chart:
    chances = replace(Axis.chances("Chance of being best", 1.05), start=-0.04)
    chart = Chart(_prices(review, curves), chances, height=1.3)
    band = faint(theme.muted, theme, 0.35)
    for best, run in groupby(range(len(curves.prices)), curves.preferred.__getitem__):
        steps = list(run)
        points = _points([curves.prices[steps], curves.chances[steps, best]])
        chart.lines.append(Line(points * (1 + (len(points) == 1)), band, 8))
    rest = np.delete(curves.chances, review.shown, 1).sum(1)
    series = [
        (review.name(s), _colour(review, s, theme), curves.chances[:, s]) for s in review.shown
    ]
    drawn: list[Floats] = []
    lines = []
    for name, colour, own in series + [("All others", theme.muted, rest)] * bool(rest.any()):
        if not own.any():
            chart.legend.append(("○", colour, f"{name} (never best)"))
            continue
        covers = any(np.allclose(own, other, atol=0.01) for other in drawn)
        lines.append(
            (covers, own.max(), Line(_points([curves.prices, own]), colour, 2, covers, name))
        )
        chart.legend.append(("┅" if covers else "━", colour, name))
        drawn.append(own)
    # The higher over the lower, and dashes over what they would hide.
    chart.lines.extend(line for *_, line in sorted(lines, key=lambda each: each[:2]))
    chart.legend.append(("■", band, "Frontier"))
    _mark_price(chart, review, theme)
    return chart


def evpi(review: Review, curves: Curves, theme: Palette) -> Chart:
    assert review.pair is not None
    values = Axis.numbers(
        "EVPI", 0, float(curves.evpi.max()) or 1, (0.03, 0.1), review.pair[0].units
    )
    chart = Chart(_prices(review, curves), values)
    points, name = _points([curves.prices, curves.evpi]), "Value of knowing every parameter"
    chart.add_series(Line(points, knowledge_colour(theme), 2.5, name=name))
    _mark_price(chart, review, theme)
    return chart


def totals(review: Review, found: Histogram, theme: Palette) -> Chart:
    chart = _histogram(review, value_name(review.diagram), found)
    compared = zip((review.order[0], review.comparator), found.shares.tolist(), strict=False)
    for place, (strategy, shares) in enumerate(compared):
        colour = _colour(review, strategy, theme)
        if found.certain[place] and not found.certain.all():
            mean = review.levels[None][strategy].mean
            chart.lines.append(Line([(mean, 0), (mean, chart.y.end)], colour))
            chart.legend.append(("│", colour, review.name(strategy)))
            continue
        if review.has_choice:
            chart.legend.append(("━" if place else "■", colour, review.name(strategy)))
        bins = list(zip(pairwise(found.edges.tolist()), shares, strict=True))
        if place:  # in outline, so that it hides nothing
            steps = [(x, height) for ends, height in bins for x in ends]
            outline = [(steps[0][0], 0), *steps, (steps[-1][0], 0)]
            chart.lines.append(Line(outline, colour, 1.8, name=review.name(strategy)))
        else:
            chart.boxes.extend(_bar(ends, height, colour) for ends, height in bins)
    return chart


def gains(review: Review, found: Histogram, theme: Palette) -> Chart:
    best, rival = review.order[0], review.comparator
    title = f"{gain_name(review)} over {review.name(rival)}"
    chart = _histogram(review, title, found)
    for ends, height in zip(pairwise(found.edges.tolist()), found.shares[0].tolist(), strict=True):
        chart.boxes.append(
            _bar(ends, height, _colour(review, rival if ends[0] < 0 else best, theme))
        )
    if found.edges[0] < 0:
        chart.legend.append(("■", _colour(review, rival, theme), f"{review.name(rival)} is better"))
    chart.legend.append(("■", _colour(review, best, theme), f"{review.name(best)} is no worse"))
    if chart.x.start < 0 < chart.x.end:
        chart.add_rule(0, theme.muted, dashed=True)
    return chart


def research(review: Review, theme: Palette) -> Chart:
    """The groups that the user picked, and the most valuable of the rest, under the EVPI."""
    top, units, deep = peak(review), research_units(review), knowledge_colour(theme)
    pale = faint(deep, theme)
    bars = [("All parameters (EVPI)", top[1] if top else review.evpi, pale)]
    bars += [
        (each.name, each.evppi, pale if each.picked else deep)
        for place, each in enumerate(review.research)
        if each.picked or (place < _MOST_BARS and each.evppi > 0)
    ]
    most = max(value for _, value, _ in bars) or 1
    chart = Chart(
        Axis.numbers("Value of research", 0, most, (0, 0.04), units),
        Axis.rows([name for name, _, _ in bars]),
        len(bars),
    )
    for row, (_, value, colour) in enumerate(bars):
        chart.boxes.append(Box((0, value), (-row - 0.32, -row + 0.32), colour))
        chart.labels.append(
            Label(value, -row, estimate(value, sign_of(units)), theme.text, "right")
        )
    return chart


def _histogram(review: Review, title: str, found: Histogram) -> Chart:
    low, high = found.edges[[0, -1]].tolist()
    room = 0.03 if len(found.edges) > 4 else 4
    tallest = float(found.shares[~found.certain].max(initial=0)) or 1
    heights = Axis.chances("Share of draws", 1.1 * tallest)
    return Chart(total_axis(review.diagram, title, low, high, (room, room)), heights)


def _bar(ends: tuple[float, float], height: float, colour: str) -> Box:
    gap = 0.06 * (ends[1] - ends[0])
    return Box((ends[0] + gap, ends[1] - gap), (0, height), colour, covers=ends)


def _prices(review: Review, curves: Curves) -> Axis:
    assert review.pair is not None
    per = price_of(review, 1).removeprefix(price_of(review, 1, with_unit=False))
    title = f"Willingness to pay{per.replace(' a ', ' per ', 1)}"
    return Axis.numbers(title, 0, float(curves.prices[-1]), (0.01, 0.01), review.pair[0].units)


def _mark_price(chart: Chart, review: Review, theme: Palette) -> None:
    if review.price is not None:
        chart.add_rule(review.price, theme.text, dashed=True)
        chart.legend.append(("┆", theme.text, price_of(review, review.price)))


def _ends(spots: Floats) -> tuple[list[float], list[float]]:
    return spots.min(1).tolist(), spots.max(1).tolist()


def _points(coordinates: Iterable[Floats]) -> list[tuple[float, float]]:
    x, y = coordinates
    return list(zip(x.tolist(), y.tolist(), strict=True))


def _colour(review: Review, strategy: int, theme: Palette) -> str:
    ranked = [each for each in review.order if each in review.shown]
    openings = [review.study.strategies[each].opening for each in ranked]
    colours = strategy_colours(review.diagram, first_choice(review.diagram), openings, theme)
    return colours[ranked.index(strategy)]
