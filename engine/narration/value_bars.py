"""A few values of the total, as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis import summary
from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration.advice import marked
from engine.narration.chart import Axis, Box, Chart, Label, Palette, Side, faint
from engine.narration.charts import total_axis
from engine.wording import alike, earned


class ValueBar(NamedTuple):
    name: str
    value: float
    stands_out: bool = False
    sound: bool = True
    error: float | None = None


def value_bars(
    diagram: Diagram,
    bars: Sequence[ValueBar],
    base: ValueBar | None,
    theme: Palette,
    colour: str,
    legend: Sequence[str] = (),
) -> Chart:
    """They start at the ``base``, or else at 0. Those that stand out have the ``colour``.

    The ``legend`` names the plain bars, and then those that stand out.
    """
    total, every = total_of(diagram), [*bars, base] if base else bars
    values = [total.shown(bar.value) for bar in every]
    start, colours = values[-1] if base else 0.0, (faint(theme.muted, theme, 0.55), colour)
    ends = min(start, *values), max(start, *values)
    across = total_axis(diagram, summary.value_name(diagram), *ends)
    chart = Chart(across, Axis.rows([bar.name for bar in bars]), len(bars))
    rounded = [earned(value, bar.error) for value, bar in zip(values, every, strict=True)]
    texts = list(map(marked, alike(rounded, across.units), (bar.sound for bar in every)))
    for row, (bar, value, text) in enumerate(zip(bars, values, texts, strict=False)):
        chart.boxes.append(Box((start, value), (-row - 0.3, -row + 0.3), colours[bar.stands_out]))
        side: Side = "left" if value < start else "right"
        chart.labels.append(Label(value, -row, text, theme.text, side))
    used = {bar.stands_out for bar in bars}
    chart.legend.extend(("■", colours[i], name) for i, name in enumerate(legend) if i in used)
    if base:
        chart.add_rule(start, theme.text)
        chart.legend.append(("│", theme.text, f"{base.name}: {texts[-1]}"))
    return chart
