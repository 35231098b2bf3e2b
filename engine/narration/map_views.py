"""The two-way map as a chart, in words, as tables and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, product
from typing import Any

import numpy as np

from engine.analysis import outlines
from engine.analysis.inputs import Input
from engine.analysis.risk import sole_option
from engine.analysis.rivals import first_choice
from engine.analysis.two_way import Region, TwoWay
from engine.model.diagram import Diagram
from engine.narration.advice import labels, marked
from engine.narration.chart import (
    Area,
    Axis,
    Chart,
    Dot,
    Label,
    Line,
    Palette,
    faint,
    shortened,
)
from engine.narration.charts import option_colours, strategy_colours
from engine.narration.sensitivity_charts import input_axis
from engine.narration.sheets import Cell, ResultSheet, chance, count, number
from engine.wording import brief, counted, rough_percent

_MOST_NAMED = 8  # in the legend
_MOST_STEPS = 8  # that each have a tick
_PLACES = 15  # along each side, that are tried for a region's label
_LONGEST_NAME = 30  # that is written in its region
_ROOM_FOR_A_NAME = 0.13  # of a side


def verdict(diagram: Diagram, found: TwoWay) -> str:
    both = f"As {found.labels[0]} and {found.labels[1]} vary together"
    points = counted(found.searched, "point")
    what = (
        "strategy" if found.decision is None else f"option of {labels(diagram, (found.decision,))}"
    )
    if len(found.regions) == 1:
        (only,) = found.regions
        which = f"the recommended {what}" if only.is_recommended else f"one other {what}"
        if found.decision is not None:
            which = f"“{only.name}” for {labels(diagram, (found.decision,))}"
        text = f"{marked(f'{both}, {which} is best at all {points} solved', found.sound)}."
    else:
        kinds = "strategies" if found.decision is None else what.replace("option", "options", 1)
        several = f"each of {len(found.regions)} {kinds} is best somewhere"
        if own := next((each for each in found.regions if each.is_recommended), None):
            others = len(found.regions) - 1
            rest = "another is" if others == 1 else f"{others} others are"
            share = rough_percent(own.share)
            several = (
                f"the recommended {what} is best over about {share} of the map, and {rest} best "
                "elsewhere"
            )
        text = f"{marked(f'{both}, {several}', found.sound)}. The map is drawn from {points}."
    nodes = [each.label(diagram) for each in (found.x, found.y) if each.kind == "node"]
    known = (
        f"{' and '.join(nodes)} {'is' if len(nodes) == 1 else 'are'} taken as known from the start"
    )
    has_states = any(each.kind == "node" and each.steps(diagram) for each in (found.x, found.y))
    known += "; a point stands for the nearest state." if has_states else "."
    return " ".join(filter(None, (text, known * bool(nodes), found.reason)))


def titles(found: TwoWay) -> list[str]:
    return [region.description or region.name for region in found.regions]


def chart(diagram: Diagram, found: TwoWay, theme: Palette) -> Chart:
    drawn = Chart(_axis(diagram, found.x), _axis(diagram, found.y), height=1.5, is_map=True)
    prefix = f"{shortened(diagram[found.decision].label, 20)} = " if found.decision else ""
    colours = _colours(diagram, found, theme)
    for place, (region, title) in enumerate(zip(found.regions, titles(found), strict=True)):
        colour, rings = colours[place], region.outlines
        # One outline for all its pieces, joined by bridges that have no width.
        joined = [vertex for ring in rings for vertex in (*ring, ring[0], rings[0][0])]
        drawn.areas.append(Area(joined, colour, prefix + title))
        drawn.lines.extend(Line(run, theme.text, 1.2) for r in rings for run in _borders(found, r))
        if spot := _label_place(found, region):
            x, y, room = spot
            name = f": {title}" * (room >= _ROOM_FOR_A_NAME and len(title) <= _LONGEST_NAME)
            drawn.labels.append(Label(x, y, f"{place + 1}{name}", theme.text, "above"))
        if place < _MOST_NAMED:
            drawn.legend.append(("■", faint(colour, theme), f"{place + 1}: {prefix}{title}"))
    x, y = found.setting
    if found.x.low <= x <= found.x.high and found.y.low <= y <= found.y.high:
        is_median = "node" in (found.x.kind, found.y.kind)
        drawn.dots.append(
            Dot(x, y, theme.text, "Base (median)" if is_median else "Base", theme.text)
        )
    return drawn


def _colours(diagram: Diagram, found: TwoWay, theme: Palette) -> list[str]:
    if found.decision is not None:
        return option_colours(diagram, found.decision, [each.name for each in found.regions], theme)
    first = first_choice(diagram)
    openings = [first and sole_option(diagram, each.solution, first) for each in found.regions]
    return strategy_colours(diagram, first, openings, theme)


def _axis(diagram: Diagram, varied: Input) -> Axis:
    axis = input_axis(diagram, varied, varied.low, varied.high)
    steps = varied.steps(diagram)
    if 1 < len(steps) <= _MOST_STEPS:
        return replace(axis, ticks=[(step, brief(step)) for step in steps])
    return axis


def _borders(found: TwoWay, ring: outlines.Polygon) -> Iterator[outlines.Polygon]:
    """The stretches of an outline that are not the frame."""
    frame = (found.x.low, found.x.high), (found.y.low, found.y.high)

    def is_frame(edge: tuple[outlines.Vertex, outlines.Vertex]) -> bool:
        return any(a == b and a in ends for a, b, ends in zip(*edge, frame, strict=True))

    for on_frame, run in groupby(pairwise([*ring, ring[0]]), key=is_frame):
        if not on_frame:
            edges = list(run)
            yield [edges[0][0], *(end for _, end in edges)]


def _label_place(found: TwoWay, region: Region) -> tuple[float, float, float] | None:
    """The point farthest from its outline and from the base case, and that distance."""
    origin = np.array([found.x.low, found.y.low])
    size = np.array([found.x.high, found.y.high]) - origin
    avoided = np.array([found.setting, *(vertex for ring in region.outlines for vertex in ring)])
    shares = np.array(list(product((np.arange(_PLACES) + 0.5) / _PLACES, repeat=2)))
    room = np.linalg.norm(shares[:, None] - (avoided - origin) / size, axis=2).min(1)
    for place in np.argsort(-room, kind="stable"):
        x, y = (origin + shares[place] * size).tolist()
        if outlines.encloses(region.outlines, x, y):
            return x, y - size[1] / 50, float(room[place])
    return None


def regions(diagram: Diagram, found: TwoWay) -> ResultSheet:
    rows: list[Sequence[Cell]] = [
        (str(place), marked(title, found.sound), chance(region.share))
        for place, (region, title) in enumerate(zip(found.regions, titles(found), strict=True), 1)
    ]
    what = "Best strategy" if found.decision is None else diagram[found.decision].label
    return ResultSheet(("Region", what, "Share of the map"), rows)


def boundaries(found: TwoWay) -> ResultSheet:
    """Every vertex of every outline, for plotting elsewhere."""
    rows: list[Sequence[Cell]] = [
        (title, count(piece), number(x), number(y))
        for region, title in zip(found.regions, titles(found), strict=True)
        for piece, ring in enumerate(region.outlines, 1)
        for x, y in ring
    ]
    return ResultSheet(("Best", "Outline", *found.labels), rows)


def as_json(found: TwoWay) -> dict[str, Any]:
    axes = zip("xy", (found.x, found.y), found.labels, found.setting, strict=True)
    return {
        **{k: {"input": n, "low": i.low, "setting": s, "high": i.high} for k, i, n, s in axes},
        "decision": found.decision,
        "regions": [
            {
                "best": title,
                "share": region.share,
                "outlines": list(map(outlines.corners, region.outlines)),
            }
            for region, title in zip(found.regions, titles(found), strict=True)
        ],
        "exact": found.exact,
        "searched": found.searched,
        "reason": found.reason,
    }
