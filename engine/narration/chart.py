"""A chart as plain shapes in the units of its data. The window and the report both draw these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from engine.wording import amount, percent

Side = Literal["left", "right", "above"]
Ticks = list[tuple[float, str]]

LONGEST_LABEL = 44
_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


class Palette(Protocol):
    """The colours that a chart takes from a theme."""

    @property
    def text(self) -> str: ...
    @property
    def muted(self) -> str: ...
    @property
    def bad(self) -> str: ...
    @property
    def series(self) -> tuple[str, ...]: ...


@dataclass(frozen=True, slots=True)
class Box:
    x: tuple[float, float]
    y: tuple[float, float]
    colour: str


@dataclass(frozen=True, slots=True)
class Line:
    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 2
    dashed: bool = False


@dataclass(frozen=True, slots=True)
class Area:
    """A faint wash of the colour, behind all else. Lines give its edges, so it can be left out."""

    outline: Sequence[tuple[float, float]]
    colour: str


@dataclass(frozen=True, slots=True)
class Label:
    x: float
    y: float
    text: str
    colour: str
    side: Side  # of the point


@dataclass(frozen=True, slots=True)
class Dot:
    """Whoever draws it finds a place for its label, with ``dot_labels``."""

    x: float
    y: float
    colour: str
    label: str
    ink: str  # of the label
    filled: bool = True


@dataclass(frozen=True)
class Axis:
    title: str
    start: float
    end: float
    ticks: Ticks

    @classmethod
    def numbers(
        cls, title: str, low: float, high: float, room: tuple[float, float] = (0.04, 0.04)
    ) -> "Axis":
        """``room`` is left at each end, as a share of the span."""
        if high - low <= 1e-13 * max(abs(low), abs(high)):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        start, end = low - room[0] * (high - low), high + room[1] * (high - low)
        step = round_step((end - start) / 7)
        digits = max(6, 2 + math.ceil(math.log10(max(abs(start), abs(end)) / step)))
        unit, suffix = next(
            (each for each in _UNITS if max(each[0], 2e4) <= 2 * step < 1e15), (1, "")
        )
        steps = range(math.ceil(start / step), math.floor(end / step) + 1)
        texts = {i: amount(i * step / unit, digits=digits) + suffix * (i != 0) for i in steps}
        # Long numbers would run into each other.
        stride = min(len(steps), 1 + max(map(len, texts.values())) // 8)
        return cls(title, start, end, [(i * step, texts[i]) for i in steps if i % stride == 0])

    @classmethod
    def chances(cls, title: str, highest: float) -> "Axis":
        step = round_step(highest / 5.5)
        steps = range(math.floor(min(1, highest) / step + 1e-9) + 1)
        return cls(title, 0, highest, [(i * step, percent(i * step)) for i in steps])

    @classmethod
    def rows(cls, names: Sequence[str]) -> "Axis":
        """Row i, from the top, lies at −i."""
        ticks: Ticks = [(-row, shortened(name)) for row, name in enumerate(names)]
        return cls("", 0.4 - len(names), 0.6, ticks)


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    rows: int = 0  # how many, if the vertical axis is a list
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend: list[tuple[str, str, str]] = field(default_factory=list)  # symbol, colour, name
    dots: list[Dot] = field(default_factory=list)
    height: float = 1.0  # on a page, against the usual
    areas: list[Area] = field(default_factory=list)

    def add_rule(self, x: float, colour: str, dashed: bool = False) -> None:
        self.lines.append(Line([(x, self.y.start), (x, self.y.end)], colour, 1, dashed))


def titled(name: str, units: str) -> str:
    return f"{name} ({units})" if units and units != name else name


def round_step(least: float) -> float:
    """The first of …, 1, 2, 5, 10, … that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)


def shortened(text: str, most: int = LONGEST_LABEL) -> str:
    """Without its middle, since both ends of a label tell it from its neighbours."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
