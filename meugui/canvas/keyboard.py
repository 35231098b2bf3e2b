"""Selecting on the canvas without a mouse, and the selection in words for a screen reader."""

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.model.node_types import NodeType
from meugui.canvas.items import Role
from meugui.canvas.scene import Scene
from meugui.canvas.scene_view import SceneView
from meugui.canvas.targets import Target, describe

_MOST_NAMES = 6
_HELP = "Page Down or Ctrl with an arrow selects, and the Menu key lists what can be done."


class Selector:
    """The nodes and submodels in view are numbered as in the scene, and the notes follow them."""

    def __init__(self, view: SceneView) -> None:
        self._view = view
        self._last = 0  # from which the next step starts, if it is still selected
        self._hub = ""  # the node whose arcs are being gone through

    def select_towards(self, direction: Floats, extend: bool) -> None:
        """The nearest that way, where a step to the side counts double."""
        centres, current = self._centres(), self._current()
        if current is None:
            offsets = centres - self._view.camera.corners.mean(axis=0)
            costs = np.hypot(*offsets.T)
        else:
            ahead, aside = np.array([direction, direction[::-1]]) @ (centres - centres[current]).T
            costs = np.where(ahead > 0, ahead + 2 * np.abs(aside), np.inf)
        if np.isfinite(costs).any():
            self._select(int(costs.argmin()), extend)

    def select_next(self, step: int, extend: bool) -> None:
        """From left to right, which reaches everything."""
        order, current = np.lexsort(self._centres().T[::-1]).tolist(), self._current()
        if order:
            place = min(step, 0) if current is None else order.index(current) + step
            self._select(order[place % len(order)], extend)

    def select_arc(self, step: int) -> None:
        """Each arc of the selected node in turn, and then the node again."""
        view, scene = self._view, self._view.scene
        chosen = scene.lines_of(scene.marks.arcs)
        if len(view.selection) == 1:
            self._hub = view.selection[0]
        elif chosen and scene.index.get(self._hub, -1) not in scene.arcs[chosen[0]]:
            self._hub = scene.nodes[scene.arcs[chosen[0]].min()].name
        elif not chosen:
            return
        meets = (scene.arcs[: scene.drawn_arcs] == scene.index.get(self._hub, -1)).any(axis=1)
        turns = [-1, *np.flatnonzero(meets).tolist()]
        place = turns.index(chosen[0]) if chosen and chosen[0] in turns else 0
        if (line := turns[(place + step) % len(turns)]) < 0:
            view.select([self._hub])
        else:
            view.select(arcs=scene.arcs_behind(line))
        view.reveal_selection()

    def _centres(self) -> Floats:
        scene = self._view.scene
        notes = scene.note_boxes[scene.notes].mean(axis=1)
        return np.concatenate([scene.outlines.centres[: scene.items.own], notes])

    def _current(self) -> int | None:
        scene = self._view.scene
        chosen = scene.numbers(self._view.selection).tolist()
        chosen += [scene.items.own + scene.notes.index(note) for note in scene.marks.notes]
        chosen += scene.arcs[scene.lines_of(scene.marks.arcs)].min(axis=1).tolist()
        return self._last if self._last in chosen else chosen[-1] if chosen else None

    def _select(self, item: int, extend: bool) -> None:
        view, scene, self._last = self._view, self._view.scene, item
        keys, notes = (view.selection, set(scene.marks.notes)) if extend else ([], set())
        if item < scene.items.own:
            keys.append(scene.nodes[item].name)
        else:
            notes.add(scene.notes[item - scene.items.own])
        view.select(dict.fromkeys(keys), notes=notes)
        view.reveal_selection()


def spoken(scene: Scene) -> str:
    marks, diagram = scene.marks, scene.diagram
    where = f"In the submodel “{scene.inside}”." * bool(scene.inside)
    submodels = len(scene.items.held.keys() & marks.nodes)
    counts = {
        "node": len(marks.nodes) - submodels,
        "submodel": submodels,
        "arc": len(marks.arcs),
        "note": len(marks.notes),
    }
    if not any(counts.values()):
        return f"{where} Nothing is selected. {_HELP}".strip()
    if sum(counts.values()) == 1:
        if marks.notes:
            return f"Note: {diagram.text_notes[min(marks.notes)].text}"
        if marks.arcs:
            return f"Arc: {describe(scene, Target(arc=min(marks.arcs)))}"
        if len(chosen := scene.numbers(marks.nodes)):
            return _of_item(scene, int(chosen[0]))
    parts = [wording.counted(count, what) for what, count in counts.items() if count]
    return f"Selected: {wording.listed(parts)}."


def _of_item(scene: Scene, item: int) -> str:
    node = scene.nodes[item]
    if scene.roles[item] == Role.NODE:
        words = [f"{node.label}, {NodeType.of(node)} node."]
    else:
        held = wording.counted(len(scene.items.held[node.name]), "node")
        state = "collapsed" if scene.roles[item] == Role.BOX else "expanded"
        words = [f"{node.title}, {state} submodel of {held}."]
    arcs = scene.arcs[: scene.drawn_arcs]
    for end, way in enumerate(("from", "to")):
        if others := [scene.nodes[n].label for n in arcs[arcs[:, 1 - end] == item, end].tolist()]:
            words.append(f"Arcs {way} {wording.listed(others, most=_MOST_NAMES)}.")
    return " ".join([*words, *(each.message for each in scene.marks.problems.get(node.name, ()))])
