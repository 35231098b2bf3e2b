"""The shapes that a chart comes down to, in pixels from its top left corner."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.narration.chart import shortened

Anchor = Literal["start", "middle", "end"]

DASHES = 5, 4  # pixels on and off
RING = 1.5  # the width of a hollow disc's rim


class Rectangle(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def meets(self, other: "Rectangle") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def holds(self, other: "Rectangle") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


class Words(NamedTuple):
    text: str
    box: Rectangle
    colour: str
    anchor: Anchor  # the part that stays put if a reader's font is wider
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.box.bottom - 0.14 * self.box.height


class Stroke(NamedTuple):
    points: Floats  # [point, (x, y)]
    colour: str
    width: float = 1
    dashed: bool = False


class Fill(NamedTuple):
    points: Floats  # what they enclose an odd number of times
    colour: str
    opacity: float = 1


class Blocks(NamedTuple):
    corners: Floats  # [block, (left, top, right, bottom)]
    colour: str


class Discs(NamedTuple):
    points: Floats
    colour: str
    radius: float
    opacity: float = 1
    inside: str = ""  # another colour makes it a ring


Shape = Words | Stroke | Fill | Blocks | Discs


@dataclass(frozen=True)
class Lettering:
    """A font: its size in pixels, and how wide it sets a text."""

    size: float
    width: Callable[[str], float]

    @property
    def line(self) -> float:
        return round(1.45 * self.size)

    def fitted(self, text: str, room: float) -> str:
        """Without as much of its middle as it takes."""
        text = " ".join(text.split())
        if (width := self.width(text)) <= max(room, 0):
            return text
        most = min(len(text), int(len(text) * room / width) + 3)
        cuts = (shortened(text, letters) for letters in range(most, 3, -1))
        return next((cut for cut in cuts if self.width(cut) <= room), "")

    def words(self, text: str, x: float, y: float, colour: str, anchor: Anchor = "start") -> Words:
        """Centred on the height y."""
        width = self.width(text)
        left = x - width * {"start": 0, "middle": 0.5, "end": 1}[anchor]
        box = Rectangle(left, y - self.size / 2, left + width, y + self.size / 2)
        return Words(text, box, colour, anchor)


@dataclass(frozen=True)
class Frame:
    """The plotting area, and the values at its edges."""

    box: Rectangle
    x: tuple[float, float]
    y: tuple[float, float]  # at the bottom and at the top

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        across, up = ((at - low) / (high - low) for at, (low, high) in ((x, self.x), (y, self.y)))
        return self.box.left + across * self.box.width, self.box.bottom - up * self.box.height

    def pixels(self, points: ArrayLike) -> Floats:
        """Of [point, (x, y)], with any that lie outside brought to the edge."""
        x, y = np.asarray(points, float).reshape(-1, 2).T
        return np.column_stack(self.pixel(x, y)).clip(self.box[:2], self.box[2:])

    def value(self, x: float, y: float) -> tuple[float, float]:
        across, up = (x - self.box.left) / self.box.width, (self.box.bottom - y) / self.box.height
        return (
            self.x[0] + across * (self.x[1] - self.x[0]),
            self.y[0] + up * (self.y[1] - self.y[0]),
        )


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    font_size: float
    ground: str  # its colour
    frame: Frame
    rows: range  # those in view, if the chart is a list
    shapes: list[Shape] = field(default_factory=list)  # from the back to the front

    @property
    def words(self) -> list[Words]:
        return [shape for shape in self.shapes if isinstance(shape, Words)]


def segment(x0: float, y0: float, x1: float, y1: float) -> Floats:
    return np.array([[x0, y0], [x1, y1]])
