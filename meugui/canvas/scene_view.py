"""What the canvas's gestures and commands act on: the scene in view, its selection and edits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent, QCursor
from PySide6.QtWidgets import QWidget

from engine import Diagram, Problem
from engine.arrays import Floats
from engine.model import levels
from engine.model.submodels import is_key, key_of
from meugui.canvas.artist import DETAIL_ZOOM
from meugui.canvas.backdrop import Backdrop
from meugui.canvas.breadcrumb import Breadcrumb
from meugui.canvas.chooser import Chooser
from meugui.canvas.marks import Arc
from meugui.canvas.scene import Scene
from meugui.document.document import Document
from meugui.widgets.camera import Camera
from meugui.widgets.viewport import Viewport

_LEAST_FIRST_ZOOM, _READING_ZOOM = 0.28, 0.65


class SceneView(Viewport):
    open_requested = Signal(str)  # a node was double-clicked
    likelihood_requested = Signal()  # for the selected node
    condition_requested = Signal(object)  # a Slot
    selected = Signal()  # nodes, submodels, arcs or notes, on the canvas itself
    entered = Signal()  # another submodel is in view

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.document = document
        self.scene = Scene(document.diagram)
        self.backdrop = Backdrop(self.scene)
        self.breadcrumb = Breadcrumb(self)
        self.breadcrumb.chosen.connect(self.go_to)
        self.remark = ""  # on the last edit
        self.cameras: dict[str, Camera] = {}  # as each submodel was left

    def show_problems(self, problems: Iterable[Problem]) -> None:
        by_node = defaultdict(list)
        for problem in sorted(problems, key=lambda problem: not problem.blocks_solving):
            by_node[problem.node].append(problem)
        if by_node != self.scene.marks.problems:
            self.mark(problems=dict(by_node))

    def highlight(self, names: Iterable[str]) -> None:
        self.mark(highlighted=frozenset(names))

    def enter(self, submodel: str) -> None:
        """Show the inside of a submodel, or with "" the top level."""
        if submodel == self.scene.inside:
            return
        self.cameras[self.scene.inside] = self.camera
        self.scene.enter(submodel)
        self.entered.emit()
        self.frame(self.first_view)
        if (left := self.cameras.get(submodel)) and self.content is not None:
            camera = replace(left, width=self.camera.width, height=self.camera.height)
            if (camera.corners[0] < self.content[1]).all() and (
                self.content[0] < camera.corners[1]
            ).all():
                self.look(camera)

    def first_view(self, camera: Camera, box: Floats) -> Camera:
        """All of it or, if no name could then be read, the nodes at its left."""
        whole, centres = camera.opened(box), self.scene.outlines.centres
        if whole.zoom >= _LEAST_FIRST_ZOOM or not len(centres):
            return whole
        camera = replace(camera, zoom=_READING_ZOOM)
        span = np.ptp(camera.corners, axis=0)
        rows = np.sort(centres[centres[:, 0] < centres[:, 0].min() + span[0], 1])
        middle = box[:, 1].mean() if np.ptp(box[:, 1]) < span[1] else rows[len(rows) // 2]
        return camera.centred(np.array([box[0, 0] + 0.47 * span[0], middle]))

    def enter_level_of(self, key: str) -> None:
        """Go to where a node or a submodel is drawn, unless it is drawn here."""
        if not self.scene.holds(key):
            diagram = self.scene.diagram
            self.enter(levels.plane_of(diagram, levels.home_of(diagram, key)))

    def go_to(self, submodel: str) -> None:
        """As ``enter``, and select what was left, if that can be seen."""
        self.setFocus()
        left = levels.path_to(self.scene.diagram, self.scene.inside)
        self.enter(submodel)
        self.select([key for key in map(key_of, left) if self.scene.holds(key)][-1:])

    def reveal(self, name: str) -> None:
        """Bring a node into view, large enough to read, entering its submodel if need be."""
        scene = self.scene
        if scene.diagram.is_drawn(name):
            self.enter_level_of(name)
        box = scene.bounds(scene.numbers([name]))
        if box is not None and self.camera.zoom < 1.2 * DETAIL_ZOOM:
            self.look(replace(self.camera, zoom=1.0).centred(box.mean(axis=0)))
        elif box is not None:
            self.look(self.camera.including(box))

    def reveal_selection(self) -> None:
        scene = self.scene
        ends = scene.arcs[scene.lines_of(scene.marks.arcs)].ravel()
        box = scene.bounds(np.append(scene.numbers(scene.marks.nodes), ends), scene.marks.notes)
        if box is not None:
            self.look(self.camera.including(box))

    def say(self, remark: str) -> None:
        """Tell what an edit did, until the next edit or selection."""
        self.remark = remark
        self.announce(remark)
        self.update()

    def choose(
        self, prompt: str, options: Mapping[str, str], then: Callable[[str], object]
    ) -> None:
        """Offer a list by the mouse, or else by the selection."""
        box, near = self.scene.bounds(self.scene.numbers(self.selection)), self.rect().center()
        if self.underMouse() and box is None:
            near = self.mapFromGlobal(QCursor.pos())
        elif box is not None and self.camera.shows(box):
            near = self.camera.to_view((box[0, 0], box[1, 1])).toPoint() + QPoint(0, 8)
        chooser = Chooser(self, prompt, options, then)
        self.document.changed.connect(chooser.close)  # what it lists may have gone
        chooser.pop_up(self.mapToGlobal(near))

    def announce(self, text: str) -> None:
        """For a screen reader."""
        if text and QAccessible.isActive():
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, text))

    def position_of(self, name: str) -> QPoint:
        """The pixel at the middle of a node."""
        return self.camera.to_view(self.scene.centre(self.scene.index[name])).toPoint()

    @property
    def selection(self) -> list[str]:
        """The selected nodes in the order of their selection, then the keys of submodels."""
        return [*self.document.selection, *sorted(filter(is_key, self.scene.marks.nodes))]

    def select(
        self, nodes: Iterable[str] = (), arcs: Iterable[Arc] = (), notes: Iterable[int] = ()
    ) -> None:
        """The document knows of selected nodes. The rest, and submodels by key, are known here."""
        self.document.select(nodes := list(nodes))
        chosen = frozenset((*self.document.selection, *filter(is_key, nodes)))
        self.remark = ""
        self.mark(nodes=chosen, arcs=frozenset(arcs), notes=frozenset(notes))
        self.selected.emit()

    def edit(
        self,
        text: str,
        change: Callable[[Diagram], Diagram],
        select: Iterable[str] | None = None,
        run: object = None,
    ) -> bool:
        """As ``Document.edit``; nodes that had no position keep the one at which they are shown."""
        return self.document.edit(text, lambda old: change(self.scene.pinned(old)), select, run)

    def mark(self, **changes: Any) -> None:
        """Change fields of the scene's marks, and redraw."""
        self.scene.marks = replace(self.scene.marks, **changes)
        self.backdrop.refresh()
        self.update()
