"""What the canvas's commands do to the document."""

from collections.abc import Callable, Mapping
from itertools import filterfalse, islice

import numpy as np
from PySide6.QtCore import QObject, QPointF

from engine import Diagram, EngineError, Kind, edits, layout
from engine.arrays import Array, Floats
from engine.layout.figures import Point
from engine.layout.layered import GRID
from engine.model import (
    amount_edits,
    criterion_edits,
    frame_edits,
    levels,
    structure_edits,
    submodel_edits,
    time_edits,
)
from engine.model.fragments import Fragment
from engine.model.node_types import NodeType, change_type
from engine.model.submodels import name_of, split
from meugui.canvas import clipboard, frame
from meugui.canvas.drops import IN_VIEW, drop_of_new, region_at
from meugui.canvas.gestures import on_grid
from meugui.canvas.items import Role
from meugui.canvas.scene_view import SceneView
from meugui.canvas.submodel_operations import SubmodelOperations
from meugui.canvas.text_entry import TextEntry
from meugui.figures import AS_DRAWN, note_figure
from meugui.widgets.camera import Camera
from meugui.worker import Worker

_ARRANGED_AT_ONCE = 8  # nodes; more go to the worker


class CanvasOperations(QObject):
    def __init__(self, view: SceneView, text_entry: TextEntry) -> None:
        super().__init__(view)
        self._view, self._document, self._text_entry = view, view.document, text_entry
        self.submodels = SubmodelOperations(view, text_entry)
        self.worker = Worker(self)
        self.worker.finished.connect(self._show_arranged)
        self._document.replaced.connect(self.worker.cancel)

    def add(self, node_type: NodeType | None, at: QPointF | None = None) -> None:
        """A node, or else a text note, at this pixel or at a free spot in view."""
        x, y = self._free_spot(np.array([[-90, -60], [90, 60]]), at).tolist()
        drop = IN_VIEW
        if at is not None:
            drop = drop_of_new(self._view.scene, np.array([x, y]), np.zeros(2), bool(node_type))
        if node_type is None:
            self._text_entry.add_note((x, y), drop)
        else:
            self._text_entry.add_node(node_type, (x, y), drop)

    def open(self, item: int) -> None:
        """What Enter and a double click do."""
        view, name = self._view, self._view.scene.nodes[item].name
        match view.scene.roles[item]:
            case Role.NODE:
                view.open_requested.emit(name)
            case Role.BOX:
                view.go_to(name_of(name))
            case Role.TAB:
                self.submodels.toggle()
            case Role.OUTSIDE:
                view.select([name])
                view.reveal(name)

    def rename(self) -> None:
        if selection := self._view.selection:
            self._text_entry.rename(selection[0])
        elif notes := self._view.scene.marks.notes:
            self._text_entry.edit_note(min(notes))

    def select_all(self) -> None:
        scene = self._view.scene
        self._view.select(filter(scene.holds, scene.index), notes=scene.notes)

    def delete(self, text: str = "Delete") -> None:
        marks = self._view.scene.marks
        nodes, arcs, notes = marks.nodes, marks.arcs, marks.notes

        def removed(diagram: Diagram) -> Diagram:
            if diagram.repeats:
                return structure_edits.remove(
                    frame_edits.remove_arcs(diagram, arcs), nodes, (), notes
                )
            return structure_edits.remove(diagram, nodes, arcs, notes)

        self._view.edit(text, removed, [])

    def set_repeating(self, repeats: bool) -> None:
        keys, _ = levels.with_contents(self._document.diagram, self._view.selection)
        names, text = split(keys)[0], "Repeat" if repeats else "Take Out of the Frame"
        self._view.edit(text, lambda diagram: time_edits.set_repeating(diagram, names, repeats))

    def edit_horizon(self) -> None:
        self._text_entry.edit_horizon()

    def add_earlier_arc(self) -> None:
        """From the node that was selected first to the last, which may be the same."""
        source, child = self._document.selection[0], self._document.selection[-1]
        self._view.edit("Add Arc", lambda d: frame_edits.add_earlier_arc(d, source, child), [child])

    def set_lag(self, parent: str, child: str, lag: int) -> None:
        self._view.edit("Change Lag", lambda d: frame_edits.set_lag(d, parent, child, lag))

    def copy(self) -> None:
        clipboard.put(self._fragment())

    def cut(self) -> None:
        self.copy()
        self.delete("Cut")

    def paste(self, at: QPointF | None = None) -> None:
        try:
            fragment = clipboard.take()
        except EngineError as error:
            self._document.refused.emit(str(error))
        else:
            self._insert("Paste", fragment, at)

    def duplicate(self) -> None:
        self._insert("Duplicate", self._fragment(), None)

    def change_kind(self, node_type: NodeType) -> None:
        names = self._document.selection
        self._view.edit("Change Kind", lambda old: change_type(old, names, node_type))

    def set_criterion(self, criterion: str) -> None:
        def counted(diagram: Diagram) -> Diagram:
            names = self._document.selection
            return diagram.with_nodes(*(diagram[n].updated(criterion=criterion) for n in names))

        self._view.edit("Choose Criterion", counted)

    def switch_decision(self, name: str) -> None:
        if self._document.diagram[name].between:
            self._view.edit("Decide Among Options", lambda d: amount_edits.to_options(d, name))
        else:
            self._view.edit("Decide an Amount", lambda d: amount_edits.to_amount(d, name))

    def enter_value(self, name: str) -> None:
        self._text_entry.enter_value(name)

    def reverse_arc(self) -> None:
        parent, child = min(self._view.scene.marks.arcs)
        if self._view.edit("Reverse Arc", lambda d: structure_edits.reverse_arc(d, parent, child)):
            self._view.select(arcs=[(child, parent)])

    def reverse_decisions(self) -> None:
        one, other = self._document.selection
        self._view.edit(
            "Reverse Decision Order", lambda d: structure_edits.reverse_decisions(d, one, other)
        )

    def set_finding(self, name: str, state: str | None) -> None:
        if self._document.diagram[name].kind is Kind.DECISION:
            text = "Release Decision" if state is None else "Fix Decision"
        else:
            text = "Clear Evidence" if state is None else "Set Evidence"
        self._view.edit(text, lambda diagram: edits.set_findings(diagram, {name: state}))

    def clear_evidence(self) -> None:
        found = {n.name: None for n in self._document.diagram if n.finding or n.is_observed}
        self._view.edit("Clear All Evidence", lambda diagram: edits.set_findings(diagram, found))

    def align(self, axis: int, side: int) -> None:
        """Line up the near edges (side −1), the centres (0) or the far edges (1)."""
        centres, halves = self._selected_boxes()
        edges = centres[:, axis] + side * halves[:, axis]
        level = edges.max() if side > 0 else edges.min() if side else np.median(edges)
        centres[:, axis] = level - side * halves[:, axis]
        self._move_selection("Align", centres)

    def distribute(self, axis: int) -> None:
        """Equal gaps, with the two outer nodes where they are."""
        centres, halves = self._selected_boxes()
        order = np.argsort(centres[:, axis], kind="stable")
        first, last = centres[order[[0, -1]], axis]
        packed = np.cumsum(2 * halves[order, axis]) - halves[order, axis] - halves[order[0], axis]
        centres[order, axis] = packed + np.linspace(first, last - packed[-1], len(order))
        self._move_selection("Distribute", centres)

    def arrange(self) -> None:
        diagram, inside = self._document.diagram, self._view.scene.inside

        def arranged(checkpoint: Callable[[], None]) -> tuple[str, dict[str, Point]]:
            return inside, layout.arrange(diagram, AS_DRAWN, checkpoint, inside)

        if len(diagram) <= _ARRANGED_AT_ONCE:
            self._show_arranged(arranged(lambda: None))
        else:
            self.worker.start(lambda job: arranged(job.raise_if_stopped))

    def _show_arranged(self, result: tuple[str, Mapping[str, Point]]) -> None:
        inside, positions = result
        self._view.edit("Arrange", lambda old: layout.rearranged(old, positions, AS_DRAWN, inside))
        self._view.frame(Camera.opened)

    def _selected(self) -> Array:
        """The nodes and boxes."""
        scene = self._view.scene
        chosen = scene.numbers(self._view.selection)
        return np.asarray(chosen[scene.roles[chosen] != Role.TAB])

    def _selected_boxes(self) -> tuple[Floats, Floats]:
        outlines, nodes = self._view.scene.outlines, self._selected()
        return outlines.centres[nodes], outlines.halves[nodes]

    def _move_selection(self, text: str, centres: Floats) -> None:
        points = map(tuple, centres.round(2).tolist())
        places = dict(zip(self._view.scene.names(self._selected()), points, strict=True))
        self._view.edit(text, lambda diagram: edits.move(diagram, places))

    def _fragment(self) -> Fragment:
        scene = self._view.scene
        return criterion_edits.copy_with_criteria(
            scene.pinned(scene.diagram), scene.marks.nodes, scene.marks.notes
        )

    def _insert(self, text: str, fragment: Fragment, at: QPointF | None) -> None:
        view, part = self._view, fragment.diagram
        level = levels.Level(part)
        rooms = AS_DRAWN.on(level)
        places = {key: at for key, at in level.positions.items() if at is not None}
        centres = np.array(list(places.values())).reshape(-1, 2)
        halves = np.array([rooms[key] for key in places]).reshape(-1, 2) / 2
        notes = [part.text_notes[index] for index in level.notes]
        corners = np.array([note.position for note in notes]).reshape(-1, 2)
        sizes = np.array([note_figure(note.text)[:2] for note in notes]).reshape(-1, 2)
        spots = np.concatenate([centres - halves, centres + halves, corners, corners + sizes])
        if not len(spots):
            return
        box = np.array([spots.min(axis=0) - 3 * GRID, spots.max(axis=0) + 3 * GRID])
        dx, dy = self._free_spot(box, at, part.repeats).tolist()
        keys: list[str] = []
        new_notes: list[int] = []

        def pasted(before: Diagram) -> Diagram:
            after = criterion_edits.paste_with_criteria(before, fragment, (dx, dy))
            own, old = levels.directly_in(after, ""), levels.directly_in(before, "")
            keys.extend(filterfalse(set(old.keys).__contains__, own.keys))
            new_notes.extend(own.notes[len(old.notes) :])
            if inside := view.scene.inside:
                after = submodel_edits.move_into(after, inside, *split(keys), new_notes)
            return after

        if view.edit(text, pasted, keys):
            view.select(keys, notes=new_notes)
            view.reveal_selection()

    def _free_spot(self, box: Floats, at: QPointF | None, repeating: bool = False) -> Floats:
        """An offset that puts the box at a pixel, or else near the view and clear of all nodes."""
        scene, camera = self._view.scene, self._view.camera
        middle = box.mean(axis=0)
        if at is not None:
            return on_grid(camera.to_scene(at) - middle)
        low, high = camera.corners
        in_view = (low < middle).all() and (middle < high).all()
        offset = on_grid(np.zeros(2) if in_view else (low + high) / 2 - middle)
        step = np.ceil((box[1] - box[0]) / 3 / GRID) * GRID
        grid = np.mgrid[-9:10, -9:10].reshape(2, -1).T[::-1] * step
        tries = offset + grid[np.argsort(np.hypot(*grid.T), kind="stable")]
        free = (
            candidate
            for candidate in tries
            if not len(scene.outlines.within(*(box + candidate)))
            and not scene.notes_within(*(box + candidate))
            and region_at(scene, scene.regions, middle + candidate) == scene.inside
            and (repeating or not frame.takes_in(scene, middle + candidate, (box[1] - box[0]) / 2))
        )
        nearest = list(islice(free, 30))
        everything = scene.bounds()
        if not nearest and everything is not None:
            return on_grid(np.array([offset[0], everything[1, 1] - box[0, 1] + 2 * GRID]))
        return np.asarray(next((s for s in nearest if camera.shows(box + s)), nearest[0]))
