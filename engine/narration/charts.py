"""What the charts of several analyses share."""

from collections.abc import Sequence
from itertools import cycle

from engine.model.diagram import Diagram
from engine.model.total import total_of
from engine.narration.chart import Axis, Palette


def total_axis(
    diagram: Diagram, title: str, low: float, high: float, room: tuple[float, float] = (0.04, 0.04)
) -> Axis:
    return Axis.numbers(title, low, high, room, total_of(diagram).units)


def option_colours(
    diagram: Diagram, decision: str | None, options: Sequence[str | None], theme: Palette
) -> list[str]:
    """An option has the colour of its place in the decision, and so the same in every chart.

    None is a strategy that mixes options. Of more options than colours, those shown take turns.
    """
    if decision is None:
        return [theme.series[place % len(theme.series)] for place in range(len(options))]
    states: Sequence[str | None] = diagram[decision].states
    if len(states) > len(theme.series) or not {*options} <= {*states, None}:
        states = [each for each in options if each is not None]
    return [
        theme.text if each is None else theme.series[states.index(each) % len(theme.series)]
        for each in options
    ]


def strategy_colours(
    diagram: Diagram, decision: str | None, openings: Sequence[str | None], theme: Palette
) -> list[str]:
    """The first strategy to open with an option has that option's colour.

    The others have colours of their own, and as far as possible those of no option.
    """
    options = [each for each in dict.fromkeys(openings) if each is not None]
    states = diagram[decision].states if decision else ()
    options.sort(key=states.index)
    owned = dict(zip(options, option_colours(diagram, decision, options, theme), strict=True))
    turned = (*theme.series[len(states) :], *theme.series[: len(states)])
    spare = cycle([each for each in turned if each not in owned.values()] or turned)
    return [(each is not None and owned.pop(each, "")) or next(spare) for each in openings]


def knowledge_colour(theme: Palette) -> str:
    """Of what information or research is worth."""
    return theme.series[-1]
