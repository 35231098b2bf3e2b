"""What is on the canvas and where, kept in arrays so that large diagrams stay quick."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from engine import Diagram, Node
from engine.arrays import Array, Floats
from engine.layout import placed
from engine.layout.curves import Outlines
from engine.layout.figures import Point
from engine.layout.frame import loops_height
from engine.layout.margins import round_the_edge
from engine.model import edits, levels
from engine.model.continuity import continuous_nodes
from meugui.canvas.geometry import Geometry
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


class Scene(Geometry, Readings):
    """The view from inside a submodel. A gesture may move things ahead of the document.

    ``nodes`` and ``arcs`` are those that are drawn, and so include what stands for submodels.
    """

    def __init__(self, diagram: Diagram, inside: str = "") -> None:
        self.diagram, self.inside = diagram, inside
        self.marks = Marks()
        self.with_beliefs = False
        self.with_recall = False
        self.leaving = []
        self.nodes, self.figures = [], []
        self.index: dict[str, int] = {}
        self.roles: Array = np.zeros(0, dtype=int)
        self._rebuild()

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
            rows = [index for index, _, _ in changed]
            drawn = [(self.figures[row], self.centre(row)) for row in rows]
            for index, _, node in changed:
                self.nodes[index], self.figures[index] = node, self._figure(node, Role.NODE)
            # An edit of numbers leaves the arcs where they are.
            if drawn != [(self.figures[index], node.position) for index, _, node in changed]:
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
        self._courses = np.empty((len(self.arcs), 3, 2))
        self.regions = {}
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
        self.note_boxes = np.full((len(self.diagram.text_notes), 2, 2), np.nan)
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
