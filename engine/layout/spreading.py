"""Making room for nodes while keeping the picture that their author drew."""

import math
import statistics
from collections.abc import Mapping

import numpy as np

from engine.arrays import Floats
from engine.layout import notes
from engine.layout.arranging import arrange
from engine.layout.figures import ROUGH, Point, Size, Sizes
from engine.layout.floor import FAR, MARGIN, Box, Floor, boxes
from engine.model import edits, levels
from engine.model.diagram import Diagram
from engine.model.levels import Level
from engine.model.structure_edits import set_text_notes

_STRETCHES = np.arange(1, 3.01, 0.05)
_SCALES = np.arange(8, 41) / 20
_ARROW = 2 * MARGIN + 4
_LONG_ARC = 1000


def placed(diagram: Diagram, spread: bool = True, sizes: Sizes = ROUGH) -> Diagram:
    """The diagram with every node and submodel in a place of its own.

    Those without a position are laid out. With ``spread``, a drawing whose nodes overlap is also
    stretched just enough to part them, and one that is strewn far apart is laid out afresh.
    """
    shown = (Level(diagram, name) for name in levels.planes(diagram))
    return _moved(diagram, [(each, _places(each, spread, sizes)) for each in shown], sizes)


def rearranged(
    diagram: Diagram, positions: Mapping[str, Point], sizes: Sizes = ROUGH, inside: str = ""
) -> Diagram:
    """The diagram with the nodes and boxes of one level moved, and its notes taken along."""
    level = Level(diagram, inside)
    remaining = {key: positions[key] for key in level.positions if key in positions}
    return _moved(diagram, [(level, remaining)], sizes)


def beside(diagram: Diagram, name: str, near: Point, sizes: Sizes) -> Diagram:
    """The diagram with this node or box at a free spot near the point. No other node moves."""
    level = Level(diagram, levels.plane_of(diagram, levels.home_of(diagram, name)))
    rooms = sizes.on(level)

    def box(key: str, at: Point) -> Box:
        return *at, rooms[key][0] / 2 + MARGIN, rooms[key][1] / 2 + MARGIN

    floor = Floor(box(key, at) for key, at in level.positions.items() if at and key != name)
    return edits.move(diagram, {name: floor.settle(box(name, near))})


def squeezed(drawn: Mapping[str, Point], rooms: Mapping[str, Size], page: Size) -> dict[str, Point]:
    """The same picture, scaled across and down to suit the page with room left for its arrows.

    Empty if no scaling parts its nodes. Takes time in the square of their number.
    """
    if len(drawn) < 2:
        return {}
    centres, sizes = (
        np.array([*drawn.values()], dtype=float),
        np.array([rooms[key] for key in drawn]),
    )
    first, second = np.triu_indices(len(drawn), 1)
    apart = np.maximum(np.abs(centres[first] - centres[second]), 1e-9)
    needs = ((sizes[first] + sizes[second]) / 2 + _ARROW) / apart
    down = np.array([needs[needs[:, 0] > across, 1].max(initial=0) for across in _SCALES])
    x, y = (each.ravel() for each in np.meshgrid(_SCALES, _SCALES, indexing="ij"))
    factors = np.column_stack([x, y])[(y >= down.repeat(len(_SCALES))) & (x < 2 * y) & (y < 2 * x)]
    if not len(factors):
        return {}
    excess = ((factors * np.ptp(centres, axis=0) + sizes.max(axis=0)) / page).max(axis=1)
    best = factors[(np.maximum(excess, 1) + 0.02 * np.abs(np.log(factors)).sum(axis=1)).argmin()]
    return {
        key: (x, y) for key, (x, y) in zip(drawn, (centres * best).round().tolist(), strict=True)
    }


def _moved(diagram: Diagram, moves: list[tuple[Level, dict[str, Point]]], sizes: Sizes) -> Diagram:
    positions, texts = {}, {}
    for level, places in moves:
        positions.update(places)
        texts.update(notes.following(level, places, sizes) if places else {})
    return set_text_notes(edits.move(diagram, positions), texts) if positions else diagram


def _places(level: Level, spread: bool, sizes: Sizes) -> dict[str, Point]:
    """Empty if nothing need move."""
    given = level.positions
    drawn = {key: at for key, at in given.items() if at and abs(at[0]) + abs(at[1]) < FAR}
    if spread and drawn:
        drawn = _spread(drawn, sizes.on(level))
        if len(drawn) == len(given) and _is_strewn(level, drawn, sizes):
            drawn = {}
    if len(drawn) < len(given):
        laid_out = arrange(level.diagram, sizes, inside=level.inside)
        new = {key: at for key, at in laid_out.items() if key not in drawn}
        if drawn:
            corners = np.array(list(drawn.values()))
            below = corners[:, 0].min(), corners[:, 1].max() + 200
            left, top = below - np.min(list(new.values()), axis=0)
            new = {key: (float(x + left), float(y + top)) for key, (x, y) in new.items()}
        drawn |= new
    return drawn if drawn != given or (spread and level.notes) else {}


def _is_strewn(level: Level, drawn: Mapping[str, Point], sizes: Sizes) -> bool:
    """Whether its arcs are far longer than they need be, as when a program set nodes in rows."""

    def mean_length(places: Mapping[str, Point]) -> float:
        return statistics.fmean([math.dist(places[a], places[b]) for a, b in level.arcs] or [0])

    length = mean_length(drawn)
    return length > _LONG_ARC and length > 3 * mean_length(
        arrange(level.diagram, sizes, inside=level.inside)
    )


def _spread(drawn: dict[str, Point], rooms: Mapping[str, Point]) -> dict[str, Point]:
    """Empty if it is a heap, and not a drawing."""
    # Some programs write one position for all the nodes that were never placed.
    if len(set(drawn.values())) * 2 <= len(drawn):
        return {}
    centres = np.array(list(drawn.values()), dtype=float)
    halves = np.array([rooms[key] for key in drawn]) / 2 + MARGIN
    floor, pairs = Floor(), []
    for index, box in enumerate(boxes(centres, halves)):
        pairs += [(index, other) for other in floor.clashes(box)]
        floor.add(box)
        if len(pairs) > 12 * len(drawn):
            return {}
    if not pairs:
        return drawn
    first, second = np.array(pairs).T
    apart = np.maximum(np.abs(centres[first] - centres[second]), 1e-9)
    stretch = _stretch((halves[first] + halves[second] + 1) / apart, len(drawn))
    floor, stretched = Floor(), boxes((centres * stretch).round(), halves)
    return {key: floor.settle(box) for key, box in zip(drawn, stretched, strict=True)}


def _stretch(needs: Floats, nodes: int) -> Floats:
    """Factors for x and y, given for each clashing pair the factors of which either would do.

    A few stubborn pairs are cheaper to nudge apart than to stretch the whole drawing for.
    """
    short_x, short_y = (needs[:, axis] > _STRETCHES[:, None] for axis in (0, 1))
    unresolved = short_x.astype(float) @ short_y.T
    x, y = _STRETCHES[:, None], _STRETCHES
    cost = x + y + 0.3 * np.abs(x - y) + unresolved * max(12 / nodes, 0.002)
    return np.asarray(_STRETCHES[list(np.unravel_index(cost.argmin(), cost.shape))])
