"""A layered layout that flows from left to right."""

import math
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from random import Random

import numpy as np

from engine.arrays import Array, Floats
from engine.layout.curves import RECTANGLE, Outlines, trace
from engine.layout.figures import Point, Size
from engine.layout.ordering import Arc, Columns, rank
from engine.model.graph import ordered, turned

Gaps = dict[tuple[str, str], float]  # for each arc, the width that it needs

GRID = 10
_COLUMN_GAP = 60
_ROW_GAP = 36
_NEARLY_LEVEL = 40
_TALLEST_FAN = 16  # nodes
_LANE = 22  # the height kept free for an arc that passes through a column


def laid_out(
    sizes: dict[str, Size], gaps: Gaps, checkpoint: Callable[[], None]
) -> dict[str, Point]:
    """The centres of boxes of these sizes, whose arcs must form no cycle."""
    sources: dict[str, list[str]] = {name: [] for name in sizes}
    for source, name in gaps:
        sources[name].append(source)
    # A small diagram is laid out several ways, and the clearest drawing wins.
    tries = max(1, min(12, 700 // (1 + len(sizes) + len(gaps))))
    parts = []
    for names in _connected_parts(sources):
        number = {name: index for index, name in enumerate(names)}
        ends = [(source, name) for name in names for source in sources[name]]
        arcs = [(number[source], number[name]) for source, name in ends]
        boxes, widths = [sizes[name] for name in names], [gaps[each] for each in ends]
        drawings = [
            _draw(boxes, arcs, widths, Random(seed) if seed else None, checkpoint)
            for seed in range(tries if len(arcs) >= len(names) else 1)
        ]
        halves = np.array(boxes) / 2
        if len(drawings) > 1:
            drawings.sort(key=lambda centres: _clutter(centres, halves, np.array(arcs)))
        parts.append((names, drawings[0], halves))
    return _pack(parts)


def _connected_parts(sources: Mapping[str, list[str]]) -> Iterator[list[str]]:
    """The names in each part, parents first."""
    part_of: dict[str, list[str]] = {}
    parts, children = [], turned(sources)
    for first in ordered(sources, ()):
        if first not in part_of:
            parts.append(part_of.setdefault(first, []))
            frontier = [first]
            while frontier:
                name = frontier.pop()
                for other in (*sources[name], *children[name]):
                    if other not in part_of:
                        part_of[other] = part_of[first]
                        frontier.append(other)
        part_of[first].append(first)
    yield from sorted(parts, key=len, reverse=True)


def _draw(
    boxes: Sequence[Size],
    arcs: list[Arc],
    gaps: list[float],
    random: Random | None,
    checkpoint: Callable[[], None],
) -> Floats:
    checkpoint()
    count = len(boxes)
    if count == 1:
        return np.zeros((1, 2))
    graph = Columns(count, arcs, rank(count, arcs, random))
    graph.untangle(random)
    heights = [height + _ROW_GAP for _, height in boxes] + [_LANE] * (len(graph.ranks) - count)
    y = np.array(_rows(graph, heights, checkpoint)[:count])
    ranks, ends = np.array(graph.ranks[:count]), np.array(arcs)
    widths, climbs, captions = np.zeros((3, len(graph.columns)))
    np.maximum.at(widths, ranks, [width for width, _ in boxes])
    # Steep arcs would graze the nodes above and below their ends, so they get a wider gap.
    steepness = np.abs(np.diff(y[ends])) / np.diff(ranks[ends])
    np.maximum.at(climbs, ranks[ends[:, 1]], steepness[:, 0])
    np.maximum.at(captions, ranks[ends[:, 1]], gaps)
    between = np.maximum(np.clip(0.3 * climbs, _COLUMN_GAP, 400), captions)
    steps = (widths + np.roll(widths, 1)) / 2 + between
    centres = np.column_stack([np.cumsum(np.ceil(steps / GRID) * GRID)[ranks], y])
    _fold_causes(centres, np.array(boxes), np.flatnonzero(ranks == 0), ends)
    return centres


def _fold_causes(centres: Floats, boxes: Floats, first: Array, arcs: Array) -> None:
    """A first column of many causes of one node becomes a block, which a window can show whole."""
    effects = arcs[np.isin(arcs[:, 0], first), 1]
    if len(first) <= _TALLEST_FAN or len(set(effects.tolist())) > 1:
        return
    # An even number, since a row level with the effect would look like a chain.
    rows = 2 * round(math.sqrt(len(first)) / 2)
    across, down = np.divmod(np.arange(len(first)), rows)
    step = np.ceil((boxes[first].max(axis=0) + _ROW_GAP) / GRID) * GRID
    places = np.column_stack([across - across[-1], down - (rows - 1) / 2]) * step
    centres[first] = places // GRID * GRID + (centres[first[0], 0], centres[effects[0], 1])


def _rows(graph: Columns, heights: list[float], checkpoint: Callable[[], None]) -> list[float]:
    """Each node's y: as level with its neighbours as the order of its column allows."""
    y = [0.0] * len(heights)
    stacks = []
    for column in graph.columns:
        steps = (
            math.ceil((heights[a] + heights[b]) / 2 / GRID) * GRID for a, b in pairwise(column)
        )
        offsets = list(accumulate(steps, initial=0))
        stacks.append((column, offsets))
        for node, offset in zip(column, offsets, strict=True):
            y[node] = offset - offsets[-1] / 2
    both = [before + after for before, after in zip(graph.before, graph.after, strict=True)]
    passes = [graph.before, graph.after, both, both, both, both]
    for sweep, neighbours in enumerate(passes + [both] * (10 if len(y) < 500 else 0)):
        checkpoint()
        for column, offsets in reversed(stacks) if sweep % 2 else stacks:
            # Runs of nodes that press on each other move as one (pool adjacent violators).
            runs: list[tuple[float, int, int]] = []
            for node, offset in zip(column, offsets, strict=True):
                others = neighbours[node] or [node]
                weight, length = len(others), 1
                total = sum([y[other] for other in others]) - offset * weight
                while runs and runs[-1][0] / runs[-1][1] > total / weight:
                    run = runs.pop()
                    total, weight, length = total + run[0], weight + run[1], length + run[2]
                runs.append((total, weight, length))
            slot = 0
            for total, weight, length in runs:
                top = round(total / weight / GRID) * GRID
                for _ in range(length):
                    y[column[slot]] = top + offsets[slot]
                    slot += 1
    _level_drift(graph, y)
    for column, offsets in stacks:
        _straighten(column, offsets, both, y)
    return y


def _level_drift(graph: Columns, y: list[float]) -> None:
    """A pattern that repeats, as time steps do, would otherwise climb like a staircase."""
    if len(graph.columns) > 6:
        middles = [(y[column[0]] + y[column[-1]]) / 2 for column in graph.columns]
        slope = float(np.polyfit(range(len(middles)), middles, 1)[0])
        y[:] = [old - round(slope * r / GRID) * GRID for old, r in zip(y, graph.ranks, strict=True)]


def _straighten(
    column: list[int], offsets: list[int], neighbours: list[list[int]], y: list[float]
) -> None:
    """An arc that is nearly level looks like a slip, so level it where there is room."""
    for slot, node in enumerate(column):
        low, high = y[node] - _NEARLY_LEVEL, y[node] + _NEARLY_LEVEL
        if slot > 0:
            low = max(low, y[column[slot - 1]] + offsets[slot] - offsets[slot - 1])
        if slot + 1 < len(column):
            high = min(high, y[column[slot + 1]] + offsets[slot] - offsets[slot + 1])
        if levels := [y[other] for other in neighbours[node] if low <= y[other] <= high]:
            y[node] = statistics.mode(levels)


def crossings(outlines: Outlines, arcs: Array, bows: Floats) -> int:
    """How often the arcs cross as drawn. Takes time in the square of their number."""
    points = trace(outlines.courses(arcs, bows), 3) @ np.array([1, 1j])
    start, end = points[:, :-1].ravel(), points[:, 1:].ravel()
    turn = (end - start).conj()[:, None]
    sides = (turn * (start - start[:, None])).imag * (turn * (end - start[:, None])).imag
    return int(((sides < -1e-3) & (sides.T < -1e-3)).sum()) // 2


def _clutter(centres: Floats, halves: Floats, arcs: Array) -> float:
    outlines = Outlines(centres, halves, np.full(len(centres), RECTANGLE))
    bows, hits = outlines.bows(arcs)
    length = np.hypot(*(centres[arcs[:, 0]] - centres[arcs[:, 1]]).T).sum()
    detours = np.abs(bows).sum() / 200 + length / 1000
    return float(4 * hits.sum() + crossings(outlines, arcs, bows) + detours)


def _pack(parts: list[tuple[list[str], Floats, Floats]]) -> dict[str, Point]:
    """Set the parts on shelves, in a block about as wide as a window."""
    corners = [
        np.floor((centres - halves).min(axis=0) / GRID) * GRID for _, centres, halves in parts
    ]
    extents = [
        (np.ceil(((centres + halves).max(axis=0) - corner + _COLUMN_GAP) / GRID) * GRID).tolist()
        for (_, centres, halves), corner in zip(parts, corners, strict=True)
    ]
    limit = max([math.sqrt(2 * sum(w * h for w, h in extents)), *(w for w, _ in extents)])
    positions: dict[str, Point] = {}
    left = top = bottom = 0.0
    for (names, centres, _), corner, (width, height) in zip(parts, corners, extents, strict=True):
        if left + width > limit:
            left, top = 0.0, bottom
        x, y = (centres - corner + (left, top)).T.tolist()
        positions.update(zip(names, zip(x, y, strict=True), strict=True))
        left, bottom = left + width, max(bottom, top + height)
    return positions
