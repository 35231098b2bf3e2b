"""A policy as a curve over one quantity, or as a map over two, or over the periods."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise

import numpy as np

from engine.analysis.cases import period_name
from engine.analysis.policy_slices import Fixed, Side, Slices
from engine.analysis.rules import RuleSet
from engine.arrays import Floats, Ints
from engine.model.policy import NOT_SEEN
from engine.model.time import PERIOD
from engine.narration.blocks import Drawing
from engine.narration.chart import (
    Axis,
    Box,
    Chart,
    Label,
    Line,
    Palette,
    round_step,
)
from engine.narration.charts import total_axis
from engine.wording import listed, spoken

# From little to much; they read on a light ground and on a dark.
_SHADES = ("#f6e27a", "#b5d86b", "#6cc483", "#34a79a", "#2c85a8", "#3d62a8", "#54428e", "#6b2a73")
_AHEAD = 5  # times the greatest margin of the runner-up
_OVERLAP = 0.002  # of an axis: boxes that only touched would show hairlines between them


def policy_drawing(slices: Slices, rule_set: RuleSet, fixed: Fixed) -> Drawing:
    """The numbers are found here, so that drawing it again is quick."""
    diagram, deeds = slices.diagram, slices.deeds(fixed)
    label, along = slices.decision.label, _title(slices, slices.x)
    draw: Callable[[Palette], Chart]
    if slices.y is None and slices.decision.between and not np.isnan(deeds).all():
        draw, note = partial(_amounts, slices, deeds[:, 0]), ""
    elif slices.y is None and slices.x.name != PERIOD and _has_margins(slices, deeds, fixed):
        draw = partial(_margins, slices, deeds[:, 0], slices.leads(fixed), rule_set)
        note = "Each line is an option’s lead over the best other. The one above 0 is taken."
    else:
        draw, note = partial(_map, slices, deeds), ""
        if np.isnan(deeds).any():
            seldom = "seldom or never" if rule_set.gridded else "never"
            idle = ", or any amount will do" if slices.decision.between else ""
            note = f"Blank where this choice {seldom} comes up{idle}."
        along += f" and {_title(slices, slices.y)}" if slices.y else ""
    held = [
        _held(diagram[each.name].label, each.choices[fixed.get(each.name, each.usual)])
        for each in slices.settings
    ]
    where = f", where {listed(held)}" if held else ""
    return Drawing(draw, f"{label} by {along}{where}", note)


def _held(label: str, row: str) -> str:
    absent = {"(does not happen)": "does not happen", NOT_SEEN: "is not seen"}
    return f"{label} {absent.get(row, f'is {row}')}"


def _has_margins(slices: Slices, deeds: Floats, fixed: Fixed) -> bool:
    if slices.policy.values is None or slices.decision.between or len(slices.x.values) < 2:
        return False
    return bool(np.isfinite(slices.leads(fixed)[~np.isnan(deeds[:, 0])]).any())


def _amounts(slices: Slices, amounts: Floats, theme: Palette) -> Chart:
    x, known = slices.x.values, amounts[~np.isnan(amounts)]
    return Chart(
        _axis(slices, slices.x, x[0], x[-1]),
        Axis.numbers(slices.decision.label, known.min(), known.max(), (0.08, 0.08)),
        lines=list(_lines(x, amounts, theme.series[0], 2.5, slices.decision.label)),
    )


def _margins(
    slices: Slices, deeds: Floats, leads: Floats, rule_set: RuleSet, theme: Palette
) -> Chart:
    x, options = slices.x.values, slices.decision.states
    leads = np.where(np.isfinite(leads + deeds[:, None]), leads, np.nan)
    taken = np.unique(deeds[~np.isnan(deeds)]).astype(int).tolist()
    shown = range(len(options)) if len(options) <= 4 else taken
    # Where one option runs far ahead, the chart stops, so that the switches can be made out.
    peaks = sorted(float(np.nanmax(leads[:, option], initial=0)) for option in taken)
    reach = min(peaks[-1], _AHEAD * peaks[-2:][0]) or peaks[-1] or 1.0
    first, last = np.flatnonzero(~(np.fmax.reduce(leads, 1) > reach))[[0, -1]]
    if last > first:
        x, deeds, leads = (each[first : last + 1] for each in (x, deeds, leads))
    reach = float(np.nanmax(leads, initial=0)) or 1.0
    chart = Chart(
        _axis(slices, slices.x, x[0], x[-1]),
        total_axis(slices.diagram, "Margin", -reach, reach, (0.04, 0.16)),
        legend=[("━", _colour(theme, option), options[option]) for option in shown],
    )
    chart.lines.append(Line([(x[0], 0), (x[-1], 0)], theme.muted, 1))
    for option in shown:
        own, colour = (
            np.where(leads[:, option] >= -reach, leads[:, option], np.nan),
            _colour(theme, option),
        )
        chart.lines.extend(_lines(x, own, colour, 1, options[option]))
        chart.lines.extend(_lines(x, np.where(deeds == option, own, np.nan), colour, 3))
    # A switch is labelled as the rules give it.
    stated = [
        end
        for rule in rule_set.rules
        for each in rule.conditions
        if each.node == slices.x.name and not each.closed
        for ends in each.ranges
        for end in ends
    ]
    switches = np.flatnonzero(np.abs(np.diff(deeds)) > 0)
    for index, at in enumerate(switches[:12]):
        place = float(x[at] + x[at + 1]) / 2
        nearest = min(stated, key=lambda end: abs(end - place), default=np.inf)
        is_stated = abs(nearest - place) < (x[-1] - x[0]) / 50
        chart.add_rule(nearest if is_stated else place, theme.muted, dashed=True)
        if is_stated and len(switches) <= 4:
            y = reach * (1.18 - index % 2 * 0.2)
            leftward = place > x[0] + 0.75 * (x[-1] - x[0])
            chart.labels.append(
                Label(
                    nearest,
                    y,
                    spoken(nearest, digits=12),
                    theme.text,
                    "left" if leftward else "right",
                )
            )
    return chart


def _map(slices: Slices, deeds: Floats, theme: Palette) -> Chart:
    kinds, legend = _classes(slices, deeds, theme)
    across = _edges(slices.x.values)
    x = _axis(slices, slices.x, across[0], across[-1])
    if slices.y is None or slices.y.names:
        names = slices.y.names if slices.y else (slices.decision.label,)
        y = Axis.rows(names)
        y = replace(y, title=_title(slices, slices.y) if slices.y and len(names) > 2 else "")
        chart = Chart(x, y, len(names), is_map=True)
        bands = [(-row - 0.42, -row + 0.42) for row in range(len(names))]
    else:
        up = _edges(slices.y.values)
        chart = Chart(x, _axis(slices, slices.y, up[0], up[-1]), height=1.5, is_map=True)
        bands = [(a, min(b + _OVERLAP * np.ptp(up), up[-1])) for a, b in pairwise(up.tolist())]
    for band, row in zip(bands, kinds.T.tolist(), strict=True):
        start = 0
        for kind, run in groupby(row):
            end = start + len(list(run))
            if kind >= 0:
                right = min(across[end] + _OVERLAP * np.ptp(across), across[-1])
                chart.boxes.append(Box((across[start], right), band, legend[kind][0]))
            start = end
    used = (legend[kind] for kind in np.unique(kinds[kinds >= 0]).tolist())
    chart.legend.extend(("■", colour, name) for colour, name in used)
    return chart


def _classes(slices: Slices, deeds: Floats, theme: Palette) -> tuple[Ints, list[tuple[str, str]]]:
    """Each cell's index in a list of colours and names, or −1."""
    blank = np.isnan(deeds)
    if not slices.decision.between or blank.all():
        named = enumerate(slices.decision.states)
        legend = [(_colour(theme, index), option) for index, option in named]
        return np.where(blank, -1, deeds).astype(int), legend
    low, high = float(np.nanmin(deeds)), float(np.nanmax(deeds))
    step = round_step((max(high - low, 1e-3 * abs(high)) or 1) / (len(_SHADES) - 1.01))
    first = np.floor(low / step)
    kinds = np.where(blank, -1, np.floor(deeds / step) - first).astype(int)
    picks = np.linspace(0, len(_SHADES) - 1, kinds.max() + 1).round().astype(int)
    ends = [spoken((first + index) * step) for index in range(len(picks) + 1)]
    return kinds, [(_SHADES[pick], f"{ends[i]} to {ends[i + 1]}") for i, pick in enumerate(picks)]


def _axis(slices: Slices, side: Side, low: float, high: float) -> Axis:
    axis = Axis.numbers(_title(slices, side), low, high, (0, 0))
    if (side.values % 1 == 0).all():
        axis = replace(axis, ticks=[t for t in axis.ticks if t[0] % 1 == 0] or axis.ticks)
    return replace(axis, title=axis.title.capitalize()) if side.name == PERIOD else axis


def _title(slices: Slices, side: Side) -> str:
    return period_name(slices.diagram) if side.name == PERIOD else slices.diagram[side.name].label


def _colour(theme: Palette, option: int) -> str:
    return theme.series[option % len(theme.series)]


def _edges(values: Floats) -> Floats:
    steps = np.diff(values) if len(values) > 1 else np.ones(1)
    middles = (values[1:] + values[:-1]) / 2
    return np.concatenate([[values[0] - steps[0] / 2], middles, [values[-1] + steps[-1] / 2]])


def _lines(x: Floats, y: Floats, colour: str, width: float, name: str = "") -> Iterator[Line]:
    """Broken where there is no value."""
    for blank, points in groupby(
        zip(x.tolist(), y.tolist(), strict=True), lambda p: np.isnan(p[1])
    ):
        if not blank:
            yield Line(list(points), colour, width, name=name)
