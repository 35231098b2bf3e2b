"""The words on the lines of conditions, each set where it covers no node, note or other caption."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from engine.arrays import Array, Floats
from engine.layout.captions import WIDEST_CAPTION, caption
from engine.layout.curves import trace
from meugui.canvas import ink
from meugui.canvas.items import Role
from meugui.canvas.scene import Scene
from meugui.figures import FONT_SIZE, SMALL_FONT_SIZE, text_width, wrapped
from meugui.theme import Theme

_LINE_HEIGHT = 13
_PADDING = np.array([3, 1.5])
_BADGES = np.array([2, 9])  # how far they stand out from a node
_STEPS = 20
_STOPS = np.array([10, 9, 11, 8, 12, 7, 13, 6, 14, 5, 15, 4, 16])  # along the arc, the best first
# Tried in turn: the width at which a caption is wrapped, and its distance from the arc.
_TRIES = (
    *((width, 3) for width in (WIDEST_CAPTION, 110, 70, 40)),
    *((110, distance) for distance in (20, 35, 50, 65)),
)
_MOST_LINES = 6
_SHOWING = 26  # of an arc, that a caption set on it must leave in sight


class Caption(NamedTuple):
    lines: list[str]
    box: Floats  # its two corners


def draw(painter: QPainter, scene: Scene, theme: Theme, arcs: Array) -> Iterator[None]:
    lettering = ink.Lettering(painter, SMALL_FONT_SIZE)
    for lines, corners in placed(scene, arcs):
        box = ink.rectangle(corners)
        painter.setPen(ink.NO_PEN)
        painter.setBrush(QColor(theme.surface))
        painter.drawRoundedRect(box, 4, 4)
        for row, text in enumerate(lines):
            top = box.top() + _PADDING[1] + row * _LINE_HEIGHT
            lettering.write(
                text, QRectF(box.left(), top, box.width(), _LINE_HEIGHT), theme.condition
            )
        yield


def placed(scene: Scene, arcs: Array) -> Iterator[Caption]:
    """A caption with no room is left to the tooltip."""
    if not scene.diagram.has_conditions:
        return
    diagram, arcs = scene.diagram, arcs[arcs < scene.stated_arcs]
    paths, taken = trace(scene.courses(arcs), _STEPS), scene.note_boxes[scene.notes]
    for index, node in enumerate(scene.arcs[arcs, 1].tolist()):
        source = scene.arc_names(arcs[index])[0]
        if scene.roles[node] == Role.BOX or not (
            phrases := caption(diagram, source, scene.nodes[node])
        ):
            continue
        path = paths[index]
        low, high = path.min(axis=0) - 250, path.max(axis=0) + 250
        nodes = scene.outlines.within(low, high)
        centres, halves = scene.outlines.centres[nodes], scene.outlines.halves[nodes] + _BADGES
        solid = np.concatenate([np.stack([centres - halves, centres + halves], axis=1), taken])
        others = np.delete(paths, index, axis=0).reshape(-1, 2)
        others = others[_within(others, low[None], high[None])[:, 0]]
        for width, distance in _TRIES:
            lines = [
                line
                for phrase in phrases
                for line in wrapped(phrase, width * FONT_SIZE / SMALL_FONT_SIZE)
            ]
            box = _spot(lines, distance, path, solid, others) if len(lines) <= _MOST_LINES else None
            if box is not None:
                taken = np.concatenate([taken, box[None]])
                yield Caption(lines, box)
                break


def _spot(
    lines: list[str], distance: float, path: Floats, solid: Floats, others: Floats
) -> Floats | None:
    """On the arc or beside it, clear of the solid boxes and as far as may be of other arcs."""
    width = max(text_width(line, SMALL_FONT_SIZE) for line in lines)
    half = np.array([width, len(lines) * _LINE_HEIGHT]) / 2 + _PADDING
    along = path[-1] - path[0]
    length = max(float(np.hypot(*along)), 1e-9)
    along = along / length
    aside = along[::-1] * (1, -1) * (1 if along[0] >= 0 else -1)
    beside = aside * (np.abs(aside) @ half + distance)
    # Beside a level arc, words read best above it; on any other, across it.
    offsets = [beside, -beside]
    if length - 2 * np.abs(along) @ half > _SHOWING:
        offsets.insert(1 if abs(along[1]) < 0.2 else 0, np.zeros(2))
    centres = (path[_STOPS, None] + np.array(offsets)).reshape(-1, 2)
    centres = centres[~_within(centres, solid[:, 0] - half, solid[:, 1] + half).any(axis=1)]
    if not len(centres):
        return None
    reach, head = half + 4, path[-1] - np.array([[0], [12]]) * along
    covered = _within(others, centres - reach, centres + reach).sum(axis=0)
    covered += 3 * _within(head, centres - reach, centres + reach).any(axis=0)
    best = centres[covered.argmin()]
    return np.array([best - half, best + half])


def _within(points: Floats, low: Floats, high: Floats) -> Array:
    """[point, box]. By each axis apart, since NumPy is slow to reduce an axis of two."""
    x, y = points[:, :1], points[:, 1:]
    return (low[:, 0] < x) & (x < high[:, 0]) & (low[:, 1] < y) & (y < high[:, 1])
