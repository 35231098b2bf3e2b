"""Arrange: one level at a time, with the frame and each expanded submodel kept together."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import filterfalse

import numpy as np

from engine.layout.captions import WIDEST_CAPTION, caption
from engine.layout.figures import ROUGH, Point, Size, Sizes, corners
from engine.layout.frame import CAPTION_HEIGHT, PADDING, loops_height
from engine.layout.layered import GRID, Gaps, laid_out
from engine.model import levels, time_edits
from engine.model.diagram import Diagram
from engine.model.graph import reachable
from engine.model.levels import Level
from engine.model.submodels import is_key, name_of

_LETTER, _ARROW = 6, 44  # the width of a caption's letters, and of the arc that shows beside it
_LAGGED_GAP = 90
_FRAME = ""  # no node has this name


def arrange(
    diagram: Diagram,
    sizes: Sizes = ROUGH,
    checkpoint: Callable[[], None] = lambda: None,
    inside: str | None = None,
) -> dict[str, Point]:
    """The centre of every node and, by its key, of every collapsed submodel.

    With ``inside``, only of what is seen in that submodel, or with "" at the top level.
    ``checkpoint`` is called often, and may raise to abandon the work.
    """
    positions: dict[str, Point] = {}
    for name in levels.planes(diagram) if inside is None else [inside]:
        positions |= _Arrangement(Level(diagram, name), sizes, checkpoint).of(name)
    return positions


class _Arrangement:
    def __init__(self, level: Level, sizes: Sizes, checkpoint: Callable[[], None]) -> None:
        self._diagram, self._checkpoint = level.diagram, checkpoint
        self._sizes = sizes.on(level)
        self._turns = {name: turn for turn, name in enumerate(level.diagram.order)}

    def of(self, submodel: str) -> dict[str, Point]:
        diagram, own = self._diagram, levels.directly_in(self._diagram, submodel)
        holders = {node.name: node.name for node in own.nodes}
        for each in own.submodels:
            holders |= {node.name: each.key for node in levels.within(diagram, each.name).nodes}
        names = sorted(holders, key=self._turns.__getitem__)
        keys = list(dict.fromkeys([*map(holders.__getitem__, names), *own.keys]))
        gaps = {
            (source, name): _gap_for(caption(diagram, source, diagram[name]))
            for name in names
            for source in diagram.predecessors[name]
            if source in holders
        }
        gaps = _merged(gaps, holders)
        blocks = {key: self.of(name_of(key)) for key in keys if key not in self._sizes}
        once = {holders[name] for name in names if not diagram[name].repeats}
        if framed := list(dict.fromkeys(holders[n] for n in names if holders[n] not in once)):
            blocks[_FRAME] = self._frame(framed, gaps, holders, blocks)
            gaps = _merged(gaps, {key: key for key in keys} | dict.fromkeys(framed, _FRAME))
            keys = [_FRAME, *filterfalse(set(framed).__contains__, keys)]
        return self._together(keys, gaps, blocks)

    def _frame(
        self,
        keys: list[str],
        gaps: Gaps,
        holders: Mapping[str, str],
        blocks: Mapping[str, dict[str, Point]],
    ) -> dict[str, Point]:
        own = set(keys)
        within = {ends: gap for ends, gap in gaps.items() if own.issuperset(ends)}
        for arc in time_edits.arcs(self._diagram):  # these too run from left to right, if they can
            source, target = holders.get(arc.source, ""), holders.get(arc.target, "")
            if not (arc.lag and source in own and target in own):
                continue
            if not _leads(within, target, source):
                within[source, target] = _LAGGED_GAP
            elif (target, source) in within:
                within[target, source] = max(within[target, source], _LAGGED_GAP)
        return self._together(keys, within, blocks)

    def _together(
        self, keys: list[str], gaps: Gaps, blocks: Mapping[str, dict[str, Point]]
    ) -> dict[str, Point]:
        """Each block has been laid out already, and takes its place as one box."""
        boxes, middles = {}, {}
        for key in keys:
            if key in blocks:
                centres = np.array(list(blocks[key].values()) or [(0, 0)])
                halves = np.array([*map(self._room, blocks[key])] or [(100, 0)]) / 2
                low, high = corners(centres, halves)
                margins = 2 * PADDING + GRID + np.array([0, CAPTION_HEIGHT])
                width, height = (high - low + margins * self._depth(key)).tolist()
                boxes[key] = width, height
                middles[key] = (low + high) / 2
            else:
                boxes[key] = self._room(key)
        positions = laid_out(boxes, gaps, self._checkpoint)
        for key, middle in middles.items():
            dx, dy = (((positions.pop(key) - middle) / GRID).round() * GRID).tolist()
            positions |= {name: (x + dx, y + dy) for name, (x, y) in blocks[key].items()}
        return positions

    def _room(self, key: str) -> Size:
        width, height = self._sizes[key]
        loops = 0 if is_key(key) else loops_height(self._diagram, self._diagram[key])
        return width, height + 2 * loops

    def _depth(self, key: str) -> int:
        """How many outlines may lie between a block's nodes and its edge."""
        inner = levels.directly_in(self._diagram, name_of(key)).submodels if key else []
        return 1 + max((self._depth(each.key) for each in inner if not each.collapsed), default=0)


def _merged(gaps: Gaps, holders: Mapping[str, str]) -> Gaps:
    """The arcs between the holders of their ends, less those that would close a cycle."""
    found: Gaps = {}
    for (source, target), gap in gaps.items():
        ends = holders[source], holders[target]
        found[ends] = max(gap, found.get(ends, 0))
    kept = {ends: gap for ends, gap in found.items() if ends in gaps}
    for (source, target), gap in found.items():
        if (source, target) not in kept and not _leads(kept, target, source):
            kept[source, target] = gap
    return kept


def _leads(arcs: Gaps, start: str, end: str) -> bool:
    children = defaultdict(list)
    for source, target in arcs:
        children[source].append(target)
    return start == end or end in reachable([start], children)


def _gap_for(lines: list[str]) -> float:
    return _ARROW + min(_LETTER * max(map(len, lines), default=0), WIDEST_CAPTION)
