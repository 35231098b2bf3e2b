"""A chart as plain shapes in the units of its data. The window and the report both draw these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

from engine.units import sign_of
from engine.wording import graduated, percent, rounded_to, spoken

Side = Literal["left", "right", "above"]
Ticks = list[tuple[float, str]]
Key = tuple[str, str, str]  # of a legend: symbol, colour, name

LONGEST_LABEL = 44


class Palette(Protocol):
    """The colours that a chart takes from a theme."""

    @property
    def text(self) -> str: ...
    @property
    def muted(self) -> str: ...
    @property
    def surface(self) -> str: ...
    @property
    def border(self) -> str: ...
    @property
    def bad(self) -> str: ...
    @property
    def series(self) -> tuple[str, ...]: ...


@dataclass(frozen=True, slots=True)
class Box:
    x: tuple[float, float]
    y: tuple[float, float]
    colour: str
    name: str = ""  # if the legend's for its colour will not do
    value: float | None = None  # if it is not drawn to its full length
    covers: tuple[float, float] | None = None  # what an upright bar stands for, if not its width


@dataclass(frozen=True, slots=True)
class Line:
    points: Sequence[tuple[float, float]]
    colour: str
    width: float = 2
    dashed: bool = False
    name: str = ""  # a line without one is a guide, and no data
    floor: float = 0  # the height of its 0, in a chart of several lanes


@dataclass(frozen=True, slots=True)
class Area:
    """A faint wash of the colour, behind all else. Lines give its edges."""

    outline: Sequence[tuple[float, float]]
    colour: str
    name: str = ""  # of a region in a map


@dataclass(frozen=True, slots=True)
class Specks:
    points: Sequence[tuple[float, float]]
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
    """Whoever draws it finds a place for its label."""

    x: float
    y: float
    colour: str
    label: str
    ink: str  # of the label
    filled: bool = True
    name: str = ""  # in full
    has_height: bool = True  # else it marks a place on the horizontal axis


@dataclass(frozen=True)
class Axis:
    title: str
    start: float
    end: float
    ticks: Ticks
    units: str = ""  # that go with each number; any others are in the title
    is_chance: bool = False

    @classmethod
    def numbers(
        cls,
        title: str,
        low: float,
        high: float,
        room: tuple[float, float] = (0.04, 0.04),
        units: str = "",
    ) -> "Axis":
        """``room`` is left at each end, as a share of the span."""
        if high - low <= 1e-13 * max(abs(low), abs(high)):
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        start, end = low - room[0] * (high - low), high + room[1] * (high - low)
        step, sign = round_step((end - start) / 8), sign_of(units)
        values = [i * step for i in range(math.ceil(start / step), math.floor(end / step) + 1)]
        ticks = list(zip(values, graduated(values, step, sign), strict=True))
        return cls(heading(title, units), start, end, ticks, sign)

    @classmethod
    def chances(cls, title: str, highest: float, most_steps: float = 5.5) -> "Axis":
        step = round_step(min(1, highest) / most_steps)
        values = [i * step for i in range(math.floor(min(1, highest) / step + 1e-9) + 1)]
        texts = graduated([100 * value for value in values], 100 * step, "%")
        return cls(title, 0, highest, list(zip(values, texts, strict=True)), is_chance=True)

    def in_percent(self) -> "Axis":
        values = [value for value, _ in self.ticks]
        texts = graduated([100 * each for each in values], 100 * (values[1] - values[0]), "%")
        return replace(self, ticks=list(zip(values, texts, strict=True)), is_chance=True)

    def datum(self, place: float) -> float:
        """What a place along it stands for, which on a logarithmic axis is another number."""
        return place

    def text(self, value: float, error: float = 0) -> str:
        """For a read-out, with digits enough to tell it from its neighbours."""
        if self.is_chance:
            return spoken(100 * value, "%", 3) if 0 < value < 0.01 else percent(value)
        step = error or min(self.end - self.start, abs(value)) * 1e-4
        return spoken(rounded_to(value, step), self.units, 12)

    @classmethod
    def rows(cls, names: Sequence[str]) -> "Axis":
        """Row i, from the top, lies at −i."""
        ticks: Ticks = [(-row, name) for row, name in enumerate(names)]
        return cls("", 0.4 - len(names), 0.6, ticks)


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    rows: int = 0  # how many, if the vertical axis is a list
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    legend: list[Key] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    height: float = 1.0  # on a page, or of a row, against the usual
    areas: list[Area] = field(default_factory=list)
    specks: list[Specks] = field(default_factory=list)
    is_map: bool = False  # its boxes and areas are regions, not bars

    def add_series(self, line: Line) -> None:
        """With its entry in the legend, which the pieces of one line share."""
        self.lines.append(line)
        if (key := ("┅" if line.dashed else "━", line.colour, line.name)) not in self.legend:
            self.legend.append(key)

    def add_rule(self, x: float, colour: str, dashed: bool = False) -> None:
        self.lines.append(Line([(x, self.y.start), (x, self.y.end)], colour, 1, dashed))


def titled(name: str, units: str) -> str:
    is_said = not units or f" {name}".casefold().endswith(f" {units}".casefold())
    return name if is_said else f"{name} ({units})"


def heading(name: str, units: str) -> str:
    """Over numbers that carry their currency."""
    return name if sign_of(units) else titled(name, units)


def faint(colour: str, theme: Palette, strength: float = 0.5) -> str:
    channels = zip(bytes.fromhex(colour[1:]), bytes.fromhex(theme.surface[1:]), strict=True)
    return "#" + bytes(round(b + strength * (a - b)) for a, b in channels).hex()


def round_step(least: float) -> float:
    """The first of …, 1, 2, 5, 10, … that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)


def shortened(text: str, most: int = LONGEST_LABEL) -> str:
    """Without its middle, since both ends of a label tell it from its neighbours."""
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
