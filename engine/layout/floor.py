"""Finding a free spot among boxes that have been put down."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, product

import numpy as np

from engine.arrays import Floats
from engine.layout.figures import Point
from engine.layout.layered import GRID

Box = tuple[float, float, float, float]  # the centre, half the width and half the height

MARGIN = 11  # round each node, so that an arrow fits between two
FAR = 1e9  # a position beyond this is nonsense, and counts as none
_CELL = 250


def boxes(centres: Floats, halves: Floats) -> list[Box]:
    return list(map(tuple, np.hstack([centres, halves]).tolist()))


class Floor:
    """The boxes put down so far, filed by the squares of a grid that they touch."""

    def __init__(self, taken: Iterable[Box] = ()) -> None:
        self._boxes: list[Box] = []
        self._squares: dict[tuple[int, int], list[int]] = defaultdict(list)
        for box in taken:
            self.add(box)

    def add(self, box: Box) -> None:
        for square in _squares(box):
            self._squares[square].append(len(self._boxes))
        self._boxes.append(box)

    def clashes(self, box: Box) -> set[int]:
        x, y, half_width, half_height = box
        return {
            index
            for square in _squares(box)
            for index in self._squares.get(square, ())
            if abs((other := self._boxes[index])[0] - x) < half_width + other[2]
            and abs(other[1] - y) < half_height + other[3]
        }

    def settle(self, box: Box) -> Point:
        """Put the box down at a free spot near its own."""
        x, y, half_width, half_height = box
        spots = ((x + dx, y + dy, half_width, half_height) for dx, dy in _outwards())
        free = next(spot for spot in spots if not self.clashes(spot))
        self.add(free)
        return free[:2]


def _squares(box: Box) -> Iterator[tuple[int, int]]:
    x, y, half_width, half_height = box
    return product(
        range(int((x - half_width) // _CELL), int((x + half_width) // _CELL) + 1),
        range(int((y - half_height) // _CELL), int((y + half_height) // _CELL) + 1),
    )


def _outwards() -> Iterator[Point]:
    yield 0, 0
    for ring in count(1):
        step = GRID * (ring + ring**2 // 8)
        for x, y in ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)):
            yield x * step, y * step
