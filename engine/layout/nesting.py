"""The edits of submodels that need room, with their neighbours making way and closing up again."""

from collections.abc import Collection, Iterable

import numpy as np

from engine.arrays import Floats
from engine.layout.figures import ROUGH, Point, Sizes, corners
from engine.layout.floor import MARGIN, Floor, boxes
from engine.layout.frame import REGION_PADDING
from engine.layout.layered import GRID
from engine.layout.spreading import placed
from engine.model import levels, submodel_edits
from engine.model.diagram import Diagram
from engine.model.levels import Level
from engine.model.submodels import is_key, key_of, name_of, split

Item = str | int  # the name of a node, the key of a submodel, or the index of a note


def set_collapsed(diagram: Diagram, name: str, collapsed: bool, sizes: Sizes = ROUGH) -> Diagram:
    before = placed(diagram, spread=False, sizes=sizes)
    after = submodel_edits.set_collapsed(before, name, collapsed)
    while name:  # an expanded submodel around it grows or shrinks too
        old, new = (_extent(each, key_of(name), sizes) for each in (before, after))
        after = _with_room(after, name, old, new, sizes)
        name = after.submodel(name).inside
        if name and after.submodel(name).collapsed:
            break
    return after


def ungroup(diagram: Diagram, name: str, sizes: Sizes = ROUGH) -> Diagram:
    return submodel_edits.ungroup(set_collapsed(diagram, name, False, sizes), name)


def opened_out(diagram: Diagram, sizes: Sizes = ROUGH) -> Diagram:
    """The same drawing in one plane, with no submodels."""
    if not diagram.submodels:
        return diagram
    for each in reversed(levels.within(diagram, "").submodels):
        diagram = ungroup(diagram, each.name, sizes)
    return diagram


def move_into(
    diagram: Diagram, name: str, keys: Iterable[str], notes: Collection[int], sizes: Sizes = ROUGH
) -> Diagram:
    """They keep their arrangement, and go to a free spot by the others there."""
    diagram, keys = placed(diagram, spread=False, sizes=sizes), list(keys)
    homes = [levels.home_of(diagram, key) for key in keys]
    homes += [diagram.text_notes[index].submodel for index in notes]
    after, chosen = submodel_edits.move_into(diagram, name, *split(keys), notes), {*keys, *notes}
    staying = [item for item in _items(after, name) if item not in chosen]
    moving = [item for item in _items(after, name) if item in chosen]
    if not (staying and moving):
        return after
    block, others = _around(after, moving, sizes), _around(after, staying, sizes)
    half = (block[1] - block[0]) / 2 + 2 * MARGIN
    path = ["", *levels.path_to(diagram, homes[0])]
    if name in path[:-1]:  # beside the submodel that they leave
        wanted = _extent(after, key_of(path[path.index(name) + 1]), sizes).mean(axis=0)
    else:
        wanted = np.array([others[:, 0].mean(), others[1, 1] + half[1]])
    plane = _items(after, levels.plane_of(after, name))
    inner = {*moving, *(key_of(each) for each in levels.path_to(after, name))}
    taken = _extents(after, [i for i in dict.fromkeys(plane + staying) if i not in inner], sizes)
    spot = _floor(taken).settle((*wanted, *half))
    return _shifted(after, moving, np.tile(spot - block.mean(axis=0), (len(moving), 1)))


def _with_room(diagram: Diagram, name: str, old: Floats, new: Floats, sizes: Sizes) -> Diagram:
    """What lies beyond an edge of the submodel moves as that edge did, if that is of any use."""
    others = [i for i in _items(diagram, diagram.submodel(name).inside) if i != key_of(name)]
    if not others:
        return diagram
    extents = _extents(diagram, others, sizes)
    centres, growth = (
        extents.mean(axis=1),
        np.sign(new - old) * np.ceil(np.abs(new - old) / GRID) * GRID,
    )
    steps = np.where(centres <= old[0], growth[0], np.where(centres >= old[1], growth[1], 0))
    standing, moved = (
        _clashes(np.concatenate([each, [new]])) for each in (extents, extents + steps[:, None])
    )
    grows = np.ptp(new, axis=0).prod() > np.ptp(old, axis=0).prod()
    helps = standing > _clashes(extents) if grows else moved <= standing
    return _shifted(diagram, others, steps) if helps else diagram


def _clashes(extents: Floats) -> int:
    floor, count = Floor(), 0
    for box in boxes(extents.mean(axis=1), np.ptp(extents, axis=1) / 2):
        count += len(floor.clashes(box))
        floor.add(box)
    return count


def _floor(extents: Floats) -> Floor:
    return Floor(boxes(extents.mean(axis=1), np.ptp(extents, axis=1) / 2))


def _shifted(diagram: Diagram, items: list[Item], steps: Floats) -> Diagram:
    offsets: dict[str, Point] = {}
    of_notes: dict[int, Point] = {}
    for item, (dx, dy) in zip(items, ((steps / GRID).round() * GRID).tolist(), strict=True):
        if isinstance(item, int):
            of_notes[item] = dx, dy
        elif is_key(item) and not diagram.submodel(name_of(item)).collapsed:
            inner = Level(diagram, name_of(item))
            offsets |= dict.fromkeys([item, *inner.positions], (dx, dy))
            of_notes |= dict.fromkeys(inner.notes, (dx, dy))
        else:
            offsets[item] = dx, dy
    return submodel_edits.shifted(diagram, offsets, of_notes)


def _items(diagram: Diagram, submodel: str) -> list[Item]:
    own = levels.directly_in(diagram, submodel)
    return [*own.keys, *own.notes]


def _extents(diagram: Diagram, items: Iterable[Item], sizes: Sizes) -> Floats:
    return np.array([_extent(diagram, item, sizes) for item in items]).reshape(-1, 2, 2)


def _around(diagram: Diagram, items: Iterable[Item], sizes: Sizes) -> Floats:
    return corners(_extents(diagram, items, sizes).reshape(-1, 2), np.zeros(2))


def _extent(diagram: Diagram, item: Item, sizes: Sizes) -> Floats:
    """The two corners of the room that it takes."""
    if isinstance(item, int):
        note = diagram.text_notes[item]
        return np.array([note.position, np.add(note.position, sizes.note(note.text))])
    if not is_key(item):
        centre, size = diagram[item].position, sizes.node(diagram[item])
    elif (own := diagram.submodel(name_of(item))).collapsed or not _items(diagram, own.name):
        centre, size = own.position, sizes.submodel(own.name)
    else:
        return np.asarray(_around(diagram, _items(diagram, own.name), sizes) + REGION_PADDING)
    return np.asarray(np.outer((-0.5, 0.5), size) + (centre or (0, 0)))
