"""An outline round some nodes, cut away round the others that happen to lie within it."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainterPath

from engine.arrays import Array, Floats
from meugui.canvas import ink
from meugui.canvas.items import Role
from meugui.canvas.scene import Scene

RADIUS = 14
CLEARING = 16  # round a node that is not a member
_MOST_CLEARINGS = 40  # with more, cutting them out of the outline would be slow


def clearings(scene: Scene, box: Floats, members: Array) -> tuple[QPainterPath, QPainterPath]:
    """Those to cut out of the outline, and any more, which are to be painted over."""
    near = scene.outlines.within(*box)
    strays = near[~np.isin(near, members) & (scene.roles[near] != Role.TAB)].tolist()
    cut, rest = QPainterPath(), QPainterPath()
    for node in strays[:_MOST_CLEARINGS]:
        cut = cut.united(rounded(_clearing(scene, node, box, members)))
    for node in strays[_MOST_CLEARINGS:]:
        rest.addPath(rounded(_around(scene, node)))
    rest.setFillRule(Qt.FillRule.WindingFill)
    return cut, rest


def _around(scene: Scene, node: int) -> Floats:
    reach = scene.outlines.halves[node] + CLEARING
    return np.asarray(scene.outlines.centres[node] + np.array([-reach, reach]))


def _clearing(scene: Scene, node: int, frame: Floats, members: Array) -> Floats:
    """It opens to the nearest edge that no member bars, so that it reads as outside."""
    own, ways = _around(scene, node), []
    for side, axis in np.ndindex(2, 2):
        way = own.copy()
        way[side, axis] = frame[side, axis] + (2 * side - 1) * 3 * RADIUS
        way[side, axis] = (min, max)[side](way[side, axis], own[side, axis])
        barring = np.setdiff1d(scene.outlines.within(*way), scene.outlines.within(*own))
        if not np.isin(barring, members).any():
            ways.append(way)
    return min(ways, key=lambda way: np.abs(way - own).sum(), default=own)


def rounded(corners: Floats) -> QPainterPath:
    path = QPainterPath()
    path.addRoundedRect(ink.rectangle(corners), RADIUS, RADIUS)
    return path
