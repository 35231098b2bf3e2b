"""Text notes go where the nodes that they stand by go, and stay clear of nodes and arcs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.layout.figures import Point, Sizes, corners
from engine.layout.floor import FAR, MARGIN, Box, Floor, boxes
from engine.model.diagram import TextNote
from engine.model.levels import Level

_NEAR = 100  # a note further than this from every node is about the whole drawing
_MOST_ARCS = 300  # among more, there is no clear spot to find
_ARC_STEP, _MOST_STEPS = 24, 60


def following(level: Level, positions: Mapping[str, Point], sizes: Sizes) -> dict[int, TextNote]:
    """The level's notes, once its nodes and boxes have moved to these positions."""
    if not level.notes:
        return {}
    rooms, given = sizes.on(level), level.positions
    places = {key: at for key, old in given.items() if (at := positions.get(key, old))}
    halves = np.array([rooms[key] for key in places]) / 2
    after = np.array(list(places.values()), dtype=float)
    before = np.array([given[key] or at for key, at in places.items()], dtype=float)
    before = np.where(np.abs(before) < FAR, before, after)
    floor, moved = Floor([*boxes(after, halves + MARGIN), *_along_arcs(level, places)]), {}
    for index in level.notes:
        note = level.diagram.text_notes[index]
        half = np.array(sizes.note(note.text)) / 2
        centre = np.nan_to_num(note.position).clip(-FAR, FAR) + half
        gaps = np.hypot(*np.maximum(np.abs(before - centre) - halves - half, 0).T)
        nearest = np.lexsort((np.hypot(*(before - centre).T), gaps))[0]
        if gaps[nearest] <= _NEAR:
            centre += after[nearest] - before[nearest]
        else:
            centre = _same_side(centre, corners(before, halves), corners(after, halves))
        x, y = floor.settle((*centre, *(half + 3))) - half
        moved[index] = replace(note, position=(float(round(x)), float(round(y))))
    return moved


def _same_side(point: Floats, old: Floats, new: Floats) -> Floats:
    inner = point.clip(*old)
    return np.asarray(
        new[0] + (inner - old[0]) / (old[1] - old[0]) * (new[1] - new[0]) + point - inner
    )


def _along_arcs(level: Level, places: Mapping[str, Point]) -> Iterator[Box]:
    for tail, head in level.arcs if len(level.arcs) <= _MOST_ARCS else ():
        if tail in places and head in places:
            length = np.hypot(*np.subtract(places[tail], places[head]))
            steps = int(min(length / _ARC_STEP, _MOST_STEPS))
            yield from (
                (x, y, 4, 4) for x, y in np.linspace(places[tail], places[head], steps).tolist()
            )
