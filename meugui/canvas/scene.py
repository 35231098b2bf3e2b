"""What is on the canvas and where, kept in arrays so that large diagrams stay quick."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from engine import Diagram, Node
from engine.arrays import Array, Floats
from engine.layout import placed
from engine.layout.curves import Outlines, trace, widest_bow
from engine.layout.figures import Point, corners
from engine.layout.frame import PADDING, REGION_PADDING, loops_height
from engine.layout.margins import round_the_edge
from engine.model import edits, levels
from engine.model.continuity import continuous_nodes
from meugui.canvas.items import Items, Role
from meugui.canvas.links import Links, curves
from meugui.canvas.marks import Arc, Marks
from meugui.canvas.readings import Readings
from meugui.figures import (
    AS_DRAWN,
    LINE_HEIGHT,
    ROW_HEIGHT,
    Figure,
    figure,
    note_figure,
    outside_figure,
    submodel_figure,
    tab_figure,
)

_MIDDLE = 10  # a click this far left of the centre, or more, is on the name of a state
_FRAME_TRIMMINGS = np.array([[0, -16], [12, 12]])  # its caption, and the sheets behind it
_LOOP_REACH = 250  # from its node's centre
_TAB_INSET = 12
_SMALL = 400  # nodes and arcs


class Scene(Readings):
    """The view from inside a submodel. A gesture may move things ahead of the document.

    ``nodes`` and ``arcs`` are those that are drawn, and so include what stands for submodels.
    """

    def __init__(self, diagram: Diagram, inside: str = "") -> None:
        self.diagram, self.inside = diagram, inside
        self.marks = Marks()
        self.with_beliefs = False
        self.with_recall = False
        self.leaving: list[int] = []  # nodes that the frame and submodels do not grow to hold
        self.nodes, self.figures = [], []
        self.index: dict[str, int] = {}
        self.roles: Array = np.zeros(0, dtype=int)
        self._rebuild()

    @property
    def is_small(self) -> bool:
        """Whether names and curved arrows are worth drawing even from afar."""
        return len(self.nodes) + self.stated_arcs <= _SMALL

    def follow(self, diagram: Diagram) -> None:
        """Catch up with an edit, measuring only the nodes that it changed."""
        before, self.diagram = self.diagram, diagram
        self.inside = _surviving(self.inside, before, diagram)
        remeasured = self.with_beliefs and continuous_nodes(before) != continuous_nodes(diagram)
        changed = [
            (index, old, new)
            for index, (old, new) in enumerate(zip(before.nodes, diagram.nodes, strict=False))
            if old is not new
        ]
        if (
            before.submodels
            or diagram.submodels
            or len(before) != len(diagram)
            or _order_settings(before) != _order_settings(diagram)
            or any(_place_in_graph(old) != _place_in_graph(new) for _, old, new in changed)
        ):
            self._rebuild()
        else:
            self._read_notes(range(len(diagram.text_notes)))
            for index, _, node in changed:
                self.nodes[index], self.figures[index] = node, self._figure(node, Role.NODE)
            if rows := [index for index, _, _ in changed]:
                self.outlines.halves[rows] = np.array([self.figures[row][:2] for row in rows]) / 2
                self.move(rows, np.array([n.position or self.centre(i) for i, _, n in changed]))
        if remeasured:  # one edit can give or take the densities of all that follows it
            self._measure()

    def enter(self, submodel: str) -> None:
        self.inside = submodel
        self._rebuild()

    def set_options(self, beliefs: bool, recall: bool) -> None:
        if beliefs != self.with_beliefs:
            self.with_beliefs = beliefs
            self._measure()
        if recall != self.with_recall:
            self.with_recall = recall
            self._rebuild()

    def _measure(self) -> None:
        self.figures = list(map(self._figure, self.nodes, self.roles.tolist()))
        self._outline(self.outlines.centres)

    def _figure(self, node: Node, role: int) -> Figure:
        if role == Role.NODE:
            beliefs = self.with_beliefs
            return figure(node, beliefs, beliefs and node.name in continuous_nodes(self.diagram))
        if role == Role.OUTSIDE:
            return outside_figure(node)
        return (submodel_figure if role == Role.BOX else tab_figure)(node.title)

    def move(self, nodes: Array | list[int], centres: Floats) -> None:
        self.outlines.centres[nodes] = centres
        self._bows[:] = np.nan
        self._fit_regions()

    def pinned(self, diagram: Diagram) -> Diagram:
        """The diagram with the places at which its unplaced nodes and boxes are shown."""
        level = self.items.level
        placeable = self.nodes[: len(level.nodes) + len(level.boxes)]
        places = {n.name: self.centre(i) for i, n in enumerate(placeable) if n.position is None}
        return edits.move(diagram, places) if places else diagram

    def centre(self, node: int) -> Point:
        x, y = self.outlines.centres[node].tolist()
        return x, y

    def is_node(self, item: int) -> bool:
        """Quicker than asking ``roles``, for the loops that draw."""
        return item < len(self.items.level.nodes)

    def holds(self, name: str) -> bool:
        """Whether a node or a submodel is drawn here, and not just as being outside."""
        return self.index.get(name, self.items.own) < self.items.own

    def numbers(self, names: Iterable[str]) -> Array:
        """Of those that it holds."""
        own = self.items.own
        found = np.array([self.index.get(name, own) for name in names], dtype=int)
        return found[found < own]

    def names(self, nodes: Array) -> list[str]:
        return [self.nodes[node].name for node in nodes.tolist()]

    def arc_names(self, arc: int) -> Arc:
        """Of the first, if the line stands for several."""
        return self._links.names(int(self._lines[arc]))

    def arcs_behind(self, arc: int) -> list[Arc]:
        if self.arc_counts[arc] == 1:
            return [self.arc_names(arc)]
        return list(map(self._links.names, np.flatnonzero(self._line_of == arc).tolist()))

    def lines_of(self, arcs: Iterable[Arc]) -> list[int]:
        """The lines that stand for these arcs."""
        links, found = self._links, set()
        for arc in arcs:
            ends = [links.index[self.diagram.drawn(name)] for name in arc]
            alike = np.flatnonzero((links.ends[: links.drawn] == ends).all(axis=1)).tolist()
            found |= {int(self._line_of[link]) for link in alike if links.names(link) == arc}
        return sorted(found - {-1})

    def arc_ends(self, arc: int) -> tuple[Node, Node]:
        """The diagram's own nodes, even where boxes hide them."""
        parent, child = self._links.ends[self._lines[arc]].tolist()
        return self.diagram.nodes[parent], self.diagram.nodes[child]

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
        return self.outlines.courses(self.arcs[arcs], self._bows[arcs])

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

    def state_at(self, node: int, point: Floats) -> int | None:
        """Until the node is selected only a state's name counts, not its whole bar.

        Otherwise a click that was meant to select the node would enter evidence.
        """
        model, shape, states = self.nodes[node], self.figures[node], self.shown_states(node)
        x, y = point - self.outlines.centres[node]
        row = int((y - rows_top(shape)) // ROW_HEIGHT)
        if abs(x) > shape.text_width / 2 or not 0 <= row < len(states):
            return None
        return states[row] if x < -_MIDDLE or self.marks.nodes == {model.name} else None

    def _rebuild(self) -> None:
        diagram = self.diagram
        self._links = links = Links(diagram, self.with_recall)
        self.items = items = Items(diagram, self.inside, links)
        roles = items.roles.tolist()
        old_index, old_nodes, old_roles = self.index, self.nodes, self.roles.tolist()
        self.figures = [
            self.figures[old]
            if (old := old_index.get(node.name)) is not None
            and old_nodes[old] is node
            and old_roles[old] == role
            else self._figure(node, role)
            for node, role in zip(items.nodes, roles, strict=True)
        ]
        centres = np.zeros((len(roles), 2))
        if positions := self._positions():
            centres[: len(positions)] = _columns(positions, 2)
        self.nodes, self.index, self.roles = items.nodes, items.index, items.roles
        own = self.nodes[: items.own] if diagram.repeats else ()
        self.members = np.flatnonzero([node.repeats for node in own])
        self._read_notes(items.level.notes)
        self._connect()
        self._outline(centres)

    def _positions(self) -> list[Point | None]:
        """Of the nodes and boxes. One that has none stays where it was last shown."""
        level = self.items.level
        positions = [node.position for node in level.nodes] + [b.position for b in level.boxes]
        if None not in positions:
            return positions
        shown = {
            key: self.centre(self.index[key])
            for key, at in level.positions.items()
            if at is None and key in self.index and self.roles[self.index[key]] <= Role.BOX
        }
        laid_out = placed(edits.move(self.diagram, shown), spread=False, sizes=AS_DRAWN)
        return list(levels.Level(laid_out, self.inside).positions.values())

    def _outline(self, centres: Floats) -> None:
        shapes, diagram, loops = _columns(self.figures, 3), self.diagram, None
        if diagram.repeats:
            loops = np.array([loops_height(diagram, n) for n in self.nodes]) * (
                self.roles == Role.NODE
            )
        self.outlines = Outlines(centres, shapes[:, :2] / 2, shapes[:, 2], loops)
        self._bows = np.full(len(self.arcs), np.nan)
        self.regions: dict[int, Floats] = {}  # the corners of each expanded submodel, by its tab
        self._fit_regions()
        if self.items.own < len(self.nodes):
            self._place_outside_nodes()

    def _place_outside_nodes(self) -> None:
        own, centres = self.items.own, self.outlines.centres
        crossing = self.arcs[(self.arcs >= own).any(axis=1)]
        outer, inner = crossing.max(axis=1) - own, crossing.min(axis=1)
        sums = [np.bincount(outer, axis) for axis in centres[inner].T]
        wanted = np.column_stack(sums) / np.bincount(outer)[:, None]
        is_input = np.bincount(outer, crossing[:, 0] >= own) > 0
        box = self.bounds(np.arange(own), self.notes, framed=True)
        assert box is not None
        centres[own:] = round_the_edge(box, wanted, self.outlines.halves[own:], is_input)

    def _connect(self) -> None:
        diagram, links, is_box = self.diagram, self._links, self.roles == Role.BOX
        self._lines = self._line_of = np.arange(len(links.ends))
        self.arcs = links.ends
        if diagram.submodels:
            beyond = np.append(self.roles, Role.OUTSIDE)  # for the nodes that are not drawn
            drawn_as = self.items.of_nodes
            self._lines, self._line_of = links.seen(
                drawn_as, beyond == Role.BOX, beyond == Role.OUTSIDE
            )
            self.arcs = drawn_as[links.ends[self._lines]]
        self.drawn_arcs = int(self._lines.searchsorted(links.drawn))
        self.stated_arcs = int(self._lines.searchsorted(links.stated))
        self.arc_counts = np.bincount(self._line_of[self._line_of >= 0])
        self.lags = links.lags[self._lines]
        self._curves = curves(self.arcs, self.lags, is_box)
        self.nodes_crossed = np.zeros(len(self.arcs), dtype=int)  # known once its course is
        in_turn = diagram.recall == "perfect" and not diagram.free_order
        ordered = diagram.decisions if in_turn and len(diagram.decisions) > 1 else ()
        self.turns = {name: turn for turn, name in enumerate(ordered, 1)}

    def _read_notes(self, shown: Iterable[int]) -> None:
        """Those in other submodels have boxes of NaN, which nothing meets."""
        self.notes = list(shown)
        self.note_boxes: Floats = np.full((len(self.diagram.text_notes), 2, 2), np.nan)
        for index in self.notes:
            note = self.diagram.text_notes[index]
            self.note_boxes[index] = (
                note.position,
                np.add(note.position, note_figure(note.text)[:2]),
            )


def _surviving(submodel: str, before: Diagram, after: Diagram) -> str:
    """What it is called after an edit or, if it has gone, the nearest one around it."""
    old, new = ([each.name for each in whole.submodels] for whole in (before, after))
    for name in reversed(levels.path_to(before, submodel)):
        if name in new:
            return name
        if len(old) == len(new) and (renamed := new[old.index(name)]) not in old:
            return renamed
    return ""


def rows_top(shape: Figure) -> float:
    """Where the belief bars begin, measured from the node's centre."""
    return (len(shape.lines) * LINE_HEIGHT - shape.rows * ROW_HEIGHT) / 2 + 1


def _columns(records: Sequence[Any], count: int) -> Floats:
    return np.array([[record[field] for record in records] for field in range(count)], float).T


def _order_settings(diagram: Diagram) -> tuple[object, ...]:
    return diagram.recall, diagram.decision_order, diagram.free_order


def _place_in_graph(node: Node) -> tuple[object, ...]:
    in_time = node.repeats, node.first and node.first.parents
    return node.name, node.kind, node.parents, node.conditions, node.revealed, in_time
