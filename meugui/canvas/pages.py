"""The diagram as pictures that can be read on a page of a given size. Free of any window."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine import Diagram, Submodel, layout, submodel_edits
from engine.layout.cutting import halves
from engine.layout.figures import Sizes
from engine.layout.spreading import squeezed
from engine.model import levels
from engine.model.fresh_names import FreshNames
from engine.model.levels import Level
from engine.model.submodels import split
from meugui.canvas import export
from meugui.canvas.scene import Scene
from meugui.figures import AS_DRAWN, FONT_SIZE, figure

_NATURAL = 0.75  # points for each unit of the canvas, at 100%
_AMPLE = 0.85  # of that, from which a drawing is left exactly as it is
_MOST_NODES = 600  # in a level that is cut into parts
_NOTE_GAP = 16
_FULLEST = 0.45  # the share of a page that nodes can cover
_PLAIN = AS_DRAWN._replace(node=lambda node: figure(node)[:2])  # with no room for belief bars
_TURNED = Sizes(
    lambda node: _PLAIN.node(node)[::-1], _PLAIN.note, lambda name: _PLAIN.submodel(name)[::-1]
)


@dataclass(frozen=True)
class Picture:
    title: str  # such as "Orchard › Tree" or "Part 2"; "" for the top level
    svg: str
    width: float  # at which to print it, in points
    height: float
    text_size: float  # of the nodes' names, when it is so printed


def pictures(diagram: Diagram, width: float, height: float, least_text: float = 7) -> list[Picture]:
    """The top level, then each collapsed submodel, within a page of this many points.

    A drawing whose names would be smaller than ``least_text`` is drawn closer together, or else
    arranged afresh, or else cut into parts. Each part is shown like a submodel, perhaps after a
    picture of how the parts join. Text is smaller only in a level of over 600 nodes, which is left
    whole, or where one node's neighbours or one note are more than a page holds.
    """
    page = _Page(width, height, least_text / FONT_SIZE)
    diagram = layout.placed(diagram, spread=False, sizes=AS_DRAWN)
    found, waiting, parts = [], [""], set[str]()
    while waiting:
        inside = waiting.pop()
        diagram, scale = page.fitted(diagram, inside)
        level = Level(diagram, inside)
        if scale < page.least and level.regions:
            for each in reversed(level.regions):
                diagram = submodel_edits.set_collapsed(diagram, each.name)
            diagram, scale = page.fitted(diagram, inside)
            level = Level(diagram, inside)
        is_shown = True
        if scale < page.least and inside not in parts and 2 < len(level.positions) <= _MOST_NODES:
            diagram, scale = page.fitted(page.in_parts(level), inside, afresh=True)
            parts.update(new := [each.name for each in Level(diagram, inside).boxes])
            is_shown = len(new) > 2 and scale >= page.least
        scene = Scene(diagram, inside)
        if is_shown:
            path = [
                name
                for name in levels.path_to(diagram, inside)
                if name not in parts or name == inside
            ]
            size = (export.size(scene) * scale).tolist()
            found.append(
                Picture(" › ".join(path), export.svg(scene), size[0], size[1], scale * FONT_SIZE)
            )
        boxes = (each.name for each in reversed(scene.items.level.boxes))
        waiting += [name for name in boxes if not levels.is_empty(diagram, name)]
    return found


@dataclass(frozen=True)
class _Page:
    width: float
    height: float
    least: float  # points for each unit

    def fitted(self, diagram: Diagram, inside: str, afresh: bool = False) -> tuple[Diagram, float]:
        """The least changed drawing of a level that can be read, or else the largest; its scale."""
        best, largest = diagram, 0.0
        for drawing, is_enough in self._drawings(diagram, inside, afresh):
            if (scale := self._scale(scene := Scene(drawing, inside))) < self.least and scene.notes:
                drawing = _with_notes_below(scene)
                scale = self._scale(Scene(drawing, inside))
            if scale > largest:
                best, largest = drawing, scale
            if largest >= max(is_enough, self.least):
                break
        return best, largest

    def _scale(self, scene: Scene) -> float:
        width, height = export.size(scene).tolist()
        return float(min(self.width / width, self.height / height, max(_NATURAL, self.least)))

    def _drawings(
        self, diagram: Diagram, inside: str, afresh: bool
    ) -> Iterator[tuple[Diagram, float]]:
        """Each with the scale at which there is no need to try the next."""
        level, ample = Level(diagram, inside), _AMPLE * _NATURAL
        is_large = len(level.positions) > _MOST_NODES
        if not afresh and (is_large or not _overlaps(level)):
            yield diagram, ample
        if is_large:
            return
        if not afresh and (closer := self._squeezed(diagram, inside)):
            yield closer, 0
        across = layout.arrange(diagram, _PLAIN, inside=inside)
        ways = [across]
        if not diagram.repeats:  # the frame's loops and caption need their room above
            down = layout.arrange(diagram, _TURNED, inside=inside)
            ways.append({key: (y, x) for key, (x, y) in down.items()})
        for positions in ways:
            arranged = layout.rearranged(diagram, positions, _PLAIN, inside)
            yield arranged, ample
            if closer := self._squeezed(arranged, inside):
                yield closer, ample

    def _squeezed(self, diagram: Diagram, inside: str) -> Diagram | None:
        level = Level(diagram, inside)
        if level.regions or diagram.has_conditions or diagram.repeats:
            return None  # outlines and captions need the room that they were given
        room = self.width / _NATURAL, self.height / _NATURAL
        drawn = {key: at for key, at in level.positions.items() if at}
        positions = squeezed(drawn, _PLAIN.on(level), room)
        return layout.rearranged(diagram, positions, _PLAIN, inside) if positions else None

    def in_parts(self, level: Level) -> Diagram:
        """With the level's contents shared among new submodels, each of which fits."""
        parts, waiting = [], [*reversed(halves(level, list(level.positions)))]
        rooms = _PLAIN.on(level)
        while waiting:
            keys = waiting.pop()
            area = sum(np.prod(rooms[key]) for key in keys) * self.least**2
            if len(keys) == 1 or (
                area < _FULLEST * self.width * self.height and self._holds(level, keys)
            ):
                parts.append(keys)
            else:
                waiting += reversed(halves(level, keys))
        return _grouped(level, parts)

    def _holds(self, level: Level, keys: list[str]) -> bool:
        trial = _grouped(level, [keys, [key for key in level.positions if key not in keys]])
        return self.fitted(trial, trial.submodels[-2].name)[1] >= self.least


def _grouped(level: Level, parts: list[list[str]]) -> Diagram:
    """A note goes with the node that is nearest to it."""
    diagram, places = level.diagram, level.positions
    names, points = (
        FreshNames(each.name for each in diagram.submodels),
        np.array([*places.values()]),
    )
    owners = {
        index: [*places][np.hypot(*(points - diagram.text_notes[index].position).T).argmin()]
        for index in level.notes
    }
    for number, keys in enumerate(parts, 1):
        part = Submodel(names.fresh(f"Part {number}"), level.inside, (0, 0))
        diagram = diagram.regrouped((*diagram.submodels, part))
        notes = [index for index, key in owners.items() if key in keys]
        diagram = submodel_edits.move_into(diagram, part.name, *split(keys), notes)
    return diagram


def _with_notes_below(scene: Scene) -> Diagram:
    box = scene.bounds(np.arange(len(scene.nodes)), framed=True)
    corner, steps = np.zeros(2) if box is None else np.array([box[0, 0], box[1, 1]]), {}
    for index in scene.notes:
        low, high = scene.note_boxes[index]
        steps[index] = tuple((corner - low + np.array([0, _NOTE_GAP])).tolist())
        corner[1] += high[1] - low[1] + _NOTE_GAP
    return submodel_edits.shifted(scene.diagram, {}, steps)


def _overlaps(level: Level) -> bool:
    centres = np.array([*level.positions.values()]).reshape(-1, 2)
    sizes = np.array([*_PLAIN.on(level).values()]).reshape(-1, 2)
    # Ovals and diamonds leave the corners of their boxes free.
    apart = 2 * (centres[:, None] - centres) / (sizes[:, None] + sizes)
    return int(np.count_nonzero((apart**2).sum(axis=-1) < 1.1)) > len(centres)
