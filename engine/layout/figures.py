"""How much room things take. A program that draws them measures them, and passes ``Sizes``."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.model.levels import Level
from engine.model.node import Node

Point = tuple[float, float]
Size = tuple[float, float]


class Sizes(NamedTuple):
    node: Callable[[Node], Size]
    note: Callable[[str], Size]
    submodel: Callable[[str], Size]  # its box, given its name

    def on(self, level: Level) -> dict[str, Size]:
        """Of its nodes and boxes."""
        boxes = {each.key: self.submodel(each.name) for each in level.boxes}
        return {node.name: self.node(node) for node in level.nodes} | boxes


def corners(centres: Floats, halves: Floats) -> Floats:
    """Of the box round these boxes."""
    return np.array([(centres - halves).min(axis=0), (centres + halves).max(axis=0)])


def figure(node: Node) -> Size:
    """A guess at a node's box, from the length of its label."""
    length = len(node.label)
    return min(max(100, 40 + 9 * length), 220), 52 + 16 * min(length // 16, 4)


def _room(node: Node) -> Size:
    """Enough for a list of the states under the label."""
    width, height = figure(node)
    return max(width, 150), height + 18 * min(len(node.outcomes), 8)


def _note(text: str) -> Size:
    lengths = [len(line) for line in text.split("\n")]
    return 20 + 7 * min(max(lengths), 44), 20 + 16 * sum(1 + length // 40 for length in lengths)


ROUGH = Sizes(_room, _note, lambda name: (190, 72 + 16 * min(len(name) // 16, 4)))
