"""What putting something down does besides placing it: the frame and submodels take it in.

They also grow to follow what they hold, so a drag leaves them only while Shift is held.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtGui import QPainter

from engine import Diagram, submodel_edits
from engine.arrays import Array, Floats
from engine.model import levels, time_edits
from engine.model.submodels import key_of, split
from meugui import theme
from meugui.canvas import frame, ink, overlay
from meugui.canvas.items import Role
from meugui.canvas.scene import Scene
from meugui.canvas.scene_view import SceneView
from meugui.canvas.targets import Target
from meugui.widgets.looks import tint


@dataclass(frozen=True)
class Drop:
    repeats: bool | None = None  # None for no change
    submodel: str | None = None
    out_of_sight: bool = False  # it was dropped on a box or on the breadcrumb
    leaves: bool = False  # the frame or an expanded submodel, which must not follow it
    advice: str = ""

    @property
    def undo_text(self) -> str:
        if self.repeats is not None:
            return "Move into the Frame" if self.repeats else "Take Out of the Frame"
        return "Move" if self.submodel is None else "Move to Submodel"

    def applied(self, diagram: Diagram, keys: list[str], notes: Collection[int]) -> Diagram:
        nodes, submodels = split(keys)
        if self.submodel is not None:
            diagram = submodel_edits.move_into(diagram, self.submodel, nodes, submodels, notes)
        if self.repeats is not None:
            diagram = time_edits.set_repeating(diagram, nodes, self.repeats)
        return diagram

    def paint(self, painter: QPainter, view: SceneView, carried: Floats) -> None:
        scene, camera, colours, words = view.scene, view.camera, theme.current(), [self.advice]
        if self.repeats:
            painter.save()
            painter.setTransform(camera.transform, True)
            frame.draw_grown(painter, scene, colours, carried)
            painter.restore()
            words.append("In the frame, it repeats in each period.")
        elif self.repeats is not None:
            words.append("Out of the frame, it happens once, and loses its arcs between periods.")
        if self.submodel is not None:
            words.append(f"It moves to {called(self.submodel)}.")
            painter.setPen(ink.pen(colours.accent, 2))
            painter.setBrush(tint(colours.accent, 0.12))
            if (box := scene.bounds(scene.numbers([key_of(self.submodel)]))) is not None:
                painter.drawRoundedRect(camera.transform.mapRect(ink.rectangle(box)), 9, 9)
            elif self.out_of_sight:
                painter.drawRoundedRect(
                    view.breadcrumb.box_of(self.submodel).adjusted(-2, -6, 2, 6), 6, 6
                )
        if text := " ".join(words).strip():
            overlay.footnote(painter, text, camera)


IN_VIEW = Drop()  # nothing changes but the place


class Drops:
    """For one drag. It goes by the outlines as they were when the drag began."""

    def __init__(self, view: SceneView, held: Target, carried: Array) -> None:
        scene, self._view, self._held = view.scene, view, held
        self._frame = scene.frame_box()
        self._regions = {tab: box for tab, box in scene.regions.items() if tab not in carried}
        self._boxes = set(np.flatnonzero(scene.roles == Role.BOX).tolist()) - set(carried.tolist())
        self._halves, self._home, start = np.zeros(2), scene.inside, np.zeros(2)
        if held.node is not None:
            self._halves, start = (
                scene.outlines.halves[held.node],
                scene.outlines.centres[held.node],
            )
            self._home = levels.home_of(scene.diagram, scene.nodes[held.node].name)
            while scene.index.get(key_of(self._home), -1) in carried:
                self._home = scene.diagram.submodel(self._home).inside
        elif held.note is not None:
            start = scene.note_boxes[held.note, 0]
            self._home = scene.diagram.text_notes[held.note].submodel
        only_nodes = held.node is not None and (scene.roles[carried] == Role.NODE).all()
        self._may_leave_frame = only_nodes and held.node in scene.members
        # What starts within an outline that does not hold it may only be making room.
        self._first_region = region_at(scene, self._regions, start)
        self._may_join_frame = only_nodes and not (
            np.isin(carried, scene.members).any() or frame.takes_in(scene, start, self._halves)
        )

    def at(self, pointer: Floats, centre: Floats, shift_held: bool) -> Drop:
        view, scene = self._view, self._view.scene
        if self._held.frame:
            return IN_VIEW
        if (step := view.breadcrumb.step_at(view.camera.to_view(pointer))) is not None:
            return Drop(submodel=step, out_of_sight=True)
        for box in self._boxes.intersection(scene.outlines.within(pointer, pointer).tolist()):
            return Drop(submodel=scene.nodes[box].title, out_of_sight=True)
        repeats, submodel, left = None, None, []
        if self._may_join_frame and frame.takes_in(scene, centre, self._halves):
            repeats = True
        elif self._may_leave_frame and not _contains(self._frame, centre):
            repeats, left = False if shift_held else None, ["the frame"]
        if (region := region_at(scene, self._regions, centre)) not in (
            self._home,
            self._first_region,
        ):
            is_way_out = region in ("", *levels.path_to(scene.diagram, self._home))
            submodel = region if shift_held or not is_way_out else None
            left += [called(self._home)] * is_way_out
        advice = f"Hold Shift to take it out of {' and '.join(left)}." * bool(
            left and not shift_held
        )
        return Drop(
            repeats, submodel, leaves=repeats is False or submodel is not None, advice=advice
        )


def drop_of_new(scene: Scene, centre: Floats, halves: Floats, is_node: bool) -> Drop:
    region = region_at(scene, scene.regions, centre)
    repeats = is_node and frame.takes_in(scene, centre, halves)
    return Drop(repeats or None, None if region == scene.inside else region)


def region_at(scene: Scene, regions: Mapping[int, Floats], point: Floats) -> str:
    """The innermost expanded submodel there, or else the one in view."""
    tabs = (tab for tab, box in regions.items() if _contains(box, point))
    return next((scene.nodes[tab].title for tab in tabs), scene.inside)


def called(submodel: str) -> str:
    return f"“{submodel}”" if submodel else "the top level"


def _contains(box: Floats | None, point: Floats) -> bool:
    return box is not None and bool(((box[0] <= point) & (point <= box[1])).all())
