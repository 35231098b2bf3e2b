"""The part of a scene that says where things lie, and what lies at a point."""

from collections.abc import Iterable

import numpy as np

from engine import Node
from engine.arrays import Array, Floats
from engine.layout.curves import Outlines, trace, widest_bow
from engine.layout.figures import corners
from engine.layout.frame import PADDING, REGION_PADDING
from meugui.canvas.items import Items

_FRAME_TRIMMINGS = np.array([[0, -16], [12, 12]])  # its caption, and the sheets behind it
_LOOP_REACH = 250  # from its node's centre
_TAB_INSET = 12
_SMALL = 400  # nodes and arcs


class Geometry:
    items: Items
    nodes: list[Node]
    outlines: Outlines
    members: Array  # of the frame
    leaving: list[int]  # nodes that the frame and submodels do not grow to hold
    regions: dict[int, Floats]  # the corners of each expanded submodel, by its tab
    notes: list[int]
    note_boxes: Floats
    arcs: Array
    drawn_arcs: int  # these come first, then the lines of conditions, then what recall implies
    stated_arcs: int
    nodes_crossed: Array
    _bows: Floats
    _courses: Floats  # of the arcs whose bows are known
    _curves: Array

    @property
    def is_small(self) -> bool:
        """Whether names and curved arrows are worth drawing even from afar."""
        return len(self.nodes) + self.stated_arcs <= _SMALL

    def is_test(self, arcs: Array) -> Array:
        """Which of these are the lines of conditions."""
        return np.asarray((self.drawn_arcs <= arcs) & (arcs < self.stated_arcs))

    def bounds(
        self, nodes: Array | None = None, notes: Iterable[int] = (), framed: bool = False
    ) -> Floats | None:
        """The two corners of the box round these nodes and notes, or round everything."""
        chosen = slice(None) if nodes is None else nodes
        centres, halves = self.outlines.centres[chosen], self.outlines.halves[chosen]
        boxes = [*self.note_boxes[self.notes if nodes is None else list(notes)]]
        boxes += [box for tab, box in self.regions.items() if nodes is None or tab in nodes]
        if (nodes is None or framed) and (frame := self.frame_box()) is not None:
            boxes.append(frame + _FRAME_TRIMMINGS)
        x, y = np.concatenate([centres - halves, centres + halves, *boxes]).T
        return np.array([[x.min(), y.min()], [x.max(), y.max()]]) if len(x) else None

    def frame_box(self) -> Floats | None:
        """The corners of the frame, which holds the repeating nodes and their loops."""
        members = np.setdiff1d(self.members, self.leaving) if self.leaving else self.members
        if not len(members):
            return None
        low, high = self._reach(members)
        return np.array([low.min(axis=0) - PADDING - (0, 4), high.max(axis=0) + PADDING])

    def _reach(self, nodes: Array) -> tuple[Floats, Floats]:
        centres, halves = self.outlines.centres[nodes], self.outlines.halves[nodes]
        low, high = centres - halves, centres + halves
        if self.outlines.loops is not None:
            low[:, 1] -= self.outlines.loops[nodes]
        for tab in self.regions.keys() & nodes.tolist() if self.regions else ():
            low[nodes == tab], high[nodes == tab] = self.regions[tab] - [[0, 12], [0, 0]]
        return low, high

    def _fit_regions(self) -> None:
        """An expanded submodel lies wherever its contents are, with its tab on its upper edge."""
        for tab, inner, notes in self.items.regions:
            staying = np.setdiff1d(inner, self.leaving) if self.leaving else inner
            nodes = np.array(staying if len(staying) or notes else inner, dtype=int)
            low, high = self._reach(nodes)
            if not self.nodes[tab].repeats:  # so the frame is inside it, or crosses its edge
                framed = np.isin(nodes, self.members)[:, None]
                low, high = low - framed * (PADDING, PADDING + 12), high + framed * (PADDING + 8)
            points = np.concatenate([low, high, *self.note_boxes[notes]])
            box, half = corners(points, np.zeros(2)) + REGION_PADDING, self.outlines.halves[tab, 0]
            box[1, 0] = max(box[1, 0], box[0, 0] + 2 * (half + _TAB_INSET))
            self.regions[tab] = box
            self.outlines.centres[tab] = box[0] + (half + _TAB_INSET, 0)

    def courses(self, arcs: Array) -> Floats:
        """Bows are worked out when first needed, as most arcs of a large diagram never show."""
        unknown = arcs[np.isnan(self._bows[arcs])]
        for start in range(0, len(unknown), 32):
            batch = unknown[start : start + 32]
            found = self.outlines.bows(self.arcs[batch], self._curves[batch])
            self._bows[batch], self.nodes_crossed[batch] = found
        if len(unknown):
            self._courses[unknown] = self.outlines.courses(self.arcs[unknown], self._bows[unknown])
        return self._courses[arcs]

    def arcs_near(self, low: Floats, high: Floats, bowed: bool = True) -> Array:
        """The arcs that may pass through the box with these corners."""
        bowed |= self.is_small
        x, y = self.outlines.centres.T - ((low + high) / 2)[:, None]
        (x1, x2), (y1, y2) = x[self.arcs.T], y[self.arcs.T]
        length = np.sqrt((x2 - x1) ** 2 + (y2 - y1) ** 2)
        slack = np.where(np.isnan(self._bows), widest_bow(length), np.abs(self._bows)) * bowed
        slack = np.where(length == 0, _LOOP_REACH, slack)
        width, height = (high - low)[:, None] / 2 + slack
        near = (np.abs(x1 + x2) <= np.abs(x2 - x1) + 2 * width) & (
            np.abs(y1 + y2) <= np.abs(y2 - y1) + 2 * height
        )
        near &= np.abs(x1 * y2 - x2 * y1) <= width * np.abs(y2 - y1) + height * np.abs(x2 - x1)
        return np.flatnonzero(near)

    def arcs_through(self, low: Floats, high: Floats, bowed: bool, tests: bool = False) -> Array:
        """The drawn arcs, or the lines of conditions, that cross the box; the nearest first."""
        bowed |= self.is_small
        arcs = self.arcs_near(low, high, bowed)
        arcs = arcs[self.is_test(arcs) if tests else arcs < self.drawn_arcs]
        straight = np.zeros(len(arcs))
        courses = self.courses(arcs) if bowed else self.outlines.courses(self.arcs[arcs], straight)
        # In units of the box, a segment meets it if no axis and not its own normal parts them.
        points = (trace(courses, 16) - (low + high) / 2) / np.maximum((high - low) / 2, 1e-9)
        start, end = points[:, :-1], points[:, 1:]
        step = np.abs(end - start)
        distance = np.abs(start[..., 0] * end[..., 1] - start[..., 1] * end[..., 0])
        distance /= np.maximum(step.sum(axis=2), 1e-9)
        distance[(np.abs(start + end) > step + 2).any(axis=2)] = np.inf
        nearest = distance.min(axis=1)
        return arcs[np.argsort(nearest)[: np.count_nonzero(nearest <= 1)]]

    def node_near(self, point: Floats, slack: float) -> tuple[int, float] | None:
        """The topmost node at the point, and how far outside its outline that is (inside: < 0)."""
        nodes = self.outlines.within(point - slack, point + slack)[::-1]
        offsets = point - self.outlines.centres[nodes] + 1e-6
        outside = np.hypot(*offsets.T) * (1 - 1 / self.outlines.level(nodes, offsets))
        if not len(nodes) or outside.min() > slack:
            return None
        best = np.maximum(outside, 0).argmin()
        return int(nodes[best]), float(outside[best])

    def rim_towards(self, node: int, point: Floats) -> Floats:
        centre: Floats = self.outlines.centres[node]
        return centre + (point - centre) / self.outlines.level(node, point - centre)

    def notes_within(self, low: Floats, high: Floats) -> list[int]:
        meets = (self.note_boxes[:, 0] <= high) & (self.note_boxes[:, 1] >= low)
        return list(np.flatnonzero(meets.all(axis=1)).tolist())
