"""The charts of the value of information."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis.imperfect_information import InformationCurve
from engine.analysis.information import Information, Pair
from engine.analysis.questions import Worth
from engine.model.diagram import Diagram
from engine.narration.advice import marked
from engine.narration.chart import (
    Axis,
    Box,
    Chart,
    Dot,
    Label,
    Line,
    Palette,
    faint,
    shortened,
)
from engine.narration.charts import knowledge_colour, total_axis
from engine.narration.information_sheets import PERFECT, SETTINGS
from engine.narration.pairs import most_valuable
from engine.wording import brief, earned

EVERYTHING = "Everything"
_TITLE = "Value of information"


class Gain(NamedTuple):
    name: str
    worth: Worth
    joint: bool = False  # of several nodes


def ranking(diagram: Diagram, found: Information, most: int) -> list[Gain]:
    """Everything, the combination if there is one, and the ``most`` best pairs."""
    bars = []
    if found.everything and found.everything.value:
        bars.append(Gain(EVERYTHING, found.everything, True))
    if few := found.combination:
        room = max(8, 64 // len(few.nodes) - 2)
        name = " + ".join(shortened(diagram[node].label, room) for node in few.nodes)
        bars.append(Gain(name, few.worth, True))
    for pair in most_valuable(diagram, found, most):
        before = "" if diagram.free_order else f" → {shortened(diagram[pair.decision].label, 24)}"
        bars.append(Gain(shortened(diagram[pair.node].label, 40) + before, pair.worth))
    return bars


def alone(diagram: Diagram, pairs: Sequence[Pair], decision: str | None) -> list[Gain]:
    """Beside a joint value. Without memory, a pair's value is that to its one decision."""
    forgets = decision is None and diagram.recall == "limited"
    bars = []
    for pair in pairs:
        before = f" → {diagram[pair.decision].label}" if forgets and pair.worth.value else ""
        bars.append(Gain(f"{diagram[pair.node].label} alone{before}", pair.worth))
    return bars


def gains(diagram: Diagram, bars: Sequence[Gain], theme: Palette) -> Chart:
    values = [bar.worth.value or 0.0 for bar in bars]
    chart = Chart(
        total_axis(diagram, _TITLE, 0, max(values) or 1, (0, 0.04)),
        Axis.rows([bar.name for bar in bars]),
        len(bars),
    )
    for row, (bar, value) in enumerate(zip(bars, values, strict=True)):
        colour = faint(knowledge_colour(theme), theme, 0.5 if bar.joint else 1)
        if bar.worth.value is not None:
            chart.boxes.append(Box((0, value), (-row - 0.32, -row + 0.32), colour))
        chart.labels.append(Label(value, -row, _label(bar.worth, chart.x), theme.text, "right"))
    return chart


def curve(diagram: Diagram, found: InformationCurve, theme: Palette) -> Chart:
    blur = 0.05 * (found.perfect.value or math.inf)  # a gain lost in a larger error is not 0
    known = [(x, worth) for x, worth in found.points if worth.value or (worth.error or 0) <= blur]
    points = [(x, worth.value) for x, worth in known if worth.value is not None]
    low, high = found.points[0][0], found.points[-1][0]
    across = Axis.numbers(SETTINGS[found.against], low, high, (0.03, 0.03))
    if found.against == "size":
        across.ticks[:] = [tick for tick in across.ticks if tick[0] == round(tick[0])]
    elif found.against != "deviation":
        across = across.in_percent()
    highest = max([found.perfect.value or 0, *(value for _, value in points)])
    up = total_axis(diagram, "Value", 0, highest or 1, (0.09, 0.12))
    chart, colour = Chart(across, up), knowledge_colour(theme)
    if points:
        sound = all(worth.sound for _, worth in found.points if worth.value is not None)
        chart.add_series(Line(points, colour, 2.5, name=marked("The test", sound)))
    if (perfect := found.perfect.value) is not None:
        ends = [(across.start, perfect), (across.end, perfect)]
        chart.lines.append(Line(ends, theme.text, 1.5, dashed=True))
        chart.legend.append(("┅", theme.text, f"{PERFECT}: {_label(found.perfect, up)}"))
    if (value := found.worth.value) is not None:
        setting = getattr(found.test, found.against)
        chart.dots.append(Dot(setting, value, colour, _label(found.worth, up), theme.text))
    return chart


def _label(worth: Worth, axis: Axis) -> str:
    if worth.value is None:
        return "not computed"
    if not worth.value and worth.error is not None:
        return "about 0"
    return marked(brief(earned(worth.value, worth.error), axis.units), worth.sound)
