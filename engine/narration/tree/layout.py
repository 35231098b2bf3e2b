"""Where each branch of a decision tree goes, from left to right. Lengths are pixels; y points down.

A branch slants away from its parent and then runs level to its own node. Above that line stand its
state and the node's name, and below it its chance and the node's value. An end needs only one row.
"""

from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from engine.analysis.branch import Path
from engine.model.node import Kind
from engine.narration.tree.twigs import Twig, Twigs
from engine.wording import percent

Measure = Callable[[str, bool], float]  # the width of a text, plain or bold, at FONT_SIZE

FONT_SIZE, LINE = 12, 14
RADIUS = 7  # of a node
SLANT = 32  # the width of a branch's slanting part
GAP = 7
CROSSING = 13  # the width of the mark on a rejected option
STUB = 14  # of the lines that show that a node is folded
_BETWEEN = 14  # a branch's texts and its node's
_BELOW = LINE + 11
_AFTER_FAN, _MARGIN = 4, 10
_LONGEST_LINE = 135
_MOST_LINES = 3


@dataclass(eq=False)
class Place:
    """Of one twig. ``x`` and ``y`` are the centre of its node."""

    twig: Twig
    parent: "Place | None"
    label: tuple[str, ...]  # in lines
    name: tuple[str, ...]
    reach: str  # the chance of getting to an end
    value_width: float
    needed: float  # the length of its level line
    beyond: float  # the width to the right of its node's centre
    children: "list[Place]" = field(default_factory=list)
    hidden: int = 0  # children that are left out of a long fan
    x: float = 0
    y: float = 0
    start: float = 0  # of its level line

    @property
    def is_folded(self) -> bool:
        return self.twig.branch.next_node is not None and not self.children

    @property
    def above(self) -> float:
        return LINE * max(1, len(self.label), len(self.name)) + 3

    @property
    def below(self) -> float:
        return RADIUS + 1 if self.twig.branch.next_node is None else _BELOW

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom."""
        return self.start, self.y - self.above, self.x + self.beyond, self.y + self.below


@dataclass(frozen=True)
class Layout:
    places: Sequence[Place]  # each followed by those below it
    width: float
    height: float


class Planner:
    """Lays trees out in one font, and remembers what it has measured."""

    def __init__(self, measure: Measure, longest_fan: int) -> None:
        self._measure, self._longest_fan = cache(measure), longest_fan
        self._lines: dict[tuple[str, bool], tuple[tuple[str, ...], float]] = {}

    def layout(self, trunk: Twig, twigs: Twigs, opened: Container[Path]) -> Layout:
        places = list(self._places(trunk, twigs, opened))
        _set_columns(places)
        height = _set_rows(places)
        width = max(place.x + place.beyond for place in places)
        return Layout(places, width + _MARGIN, height + 2 * _MARGIN)

    def fitting(self, trunk: Twig, twigs: Twigs, width: float, height: float) -> set[Path]:
        """The nodes to open, as far as they fit: the strategy's first, and nearest first."""
        opened: set[Path] = set()
        waiting, rejected = deque([trunk]), deque[Twig]()
        while waiting or rejected:
            twig = (waiting or rejected).popleft()
            if twig.path not in twigs:
                continue
            tried = self.layout(trunk, twigs, opened | {twig.path})
            if not opened or (tried.width <= width and tried.height <= height):
                opened.add(twig.path)
                for child in self._shown(twigs[twig.path]):
                    (waiting if child.branch.followed else rejected).append(child)
        return opened

    def _places(self, trunk: Twig, twigs: Twigs, opened: Container[Path]) -> Iterator[Place]:
        waiting = [self._place(trunk, None)]
        while waiting:
            yield (place := waiting.pop())
            if place.twig.path in opened and (fan := twigs.get(place.twig.path)):
                place.children = [self._place(twig, place) for twig in self._shown(fan)]
                place.hidden = len(fan) - len(place.children)
                waiting += reversed(place.children)

    def _shown(self, fan: Sequence[Twig]) -> Sequence[Twig]:
        """Of a long fan, the likeliest states or the best options, in their own order."""
        if len(fan) <= self._longest_fan + 1:
            return fan

        def rank(twig: Twig) -> tuple[bool, bool, float, float]:
            branch = twig.branch
            return branch.rejected, bool(branch.unvalued), -branch.chance, -branch.given.value

        kept = set(sorted(fan, key=rank)[: self._longest_fan])
        return [twig for twig in fan if twig in kept]

    def _place(self, twig: Twig, parent: Place | None) -> Place:
        label, label_width = self._wrapped(twig.label, twig.chosen)
        name, name_width = self._wrapped(twig.name, False)
        remark, start = self._measure(twig.remark, False), CROSSING * twig.branch.rejected + GAP
        value, reach = self._measure(twig.value, True), ""
        if twig.branch.next_node is not None:
            between = _BETWEEN * (parent is not None)
            needed = between + max(label_width + name_width, remark + value + GAP)
            return Place(twig, parent, label, name, "", value, start + needed, RADIUS + STUB)
        if twig.shape is Kind.UTILITY and twig.branch.followed and twig.branch.probability < 1:
            reach = f"P = {percent(twig.branch.probability)}"
        beyond = RADIUS + GAP + value + (GAP + 2 + self._measure(reach, False) if reach else 0)
        needed = start + label_width + (remark and remark + GAP)
        return Place(twig, parent, label, (), reach, value, needed, beyond)

    def _wrapped(self, text: str, bold: bool) -> tuple[tuple[str, ...], float]:
        """A few lines, and their width. One that is still far too long loses its middle."""
        if (text, bold) not in self._lines:

            def width(line: str) -> float:
                return self._measure(line, bold)

            lines: list[str] = []
            for word in text.split():
                fits = lines and width(f"{lines[-1]} {word}") <= _LONGEST_LINE
                if fits or len(lines) == _MOST_LINES:
                    lines[-1] += f" {word}"
                else:
                    lines.append(word)
            lines = [_cut(line, width(line)) for line in lines]
            self._lines[text, bold] = tuple(lines), max(map(width, lines), default=0)
        return self._lines[text, bold]


def _cut(line: str, width: float) -> str:
    if width <= 1.4 * _LONGEST_LINE:
        return line
    half = max(1, int(len(line) * _LONGEST_LINE / width / 2))
    return f"{line[:half]}…{line[-half:]}"


def _set_columns(places: Sequence[Place]) -> None:
    """Nodes of one depth line up."""
    lengths: list[float] = []
    for place in places:
        depth = len(place.twig.path)
        lengths += [0] * (depth + 1 - len(lengths))
        lengths[depth] = max(lengths[depth], place.needed)
    for place in places:
        place.start = place.parent.x + RADIUS + SLANT if place.parent else _MARGIN
        place.x = place.start + lengths[len(place.twig.path)] + RADIUS


def _set_rows(places: Sequence[Place]) -> float:
    """Each subtree has a band to itself, with its node midway between its outer children."""
    bands: dict[Place, tuple[float, float]] = {}  # how far each reaches above and below its node
    for place in reversed(places):
        top, bottom = 0.0, 0.0
        for child in place.children:
            child.y = bottom + bands[child][0]
            bottom = child.y + bands[child][1]
        if place.children:
            top = (place.children[0].y + place.children[-1].y) / 2
            for child in place.children:
                child.y -= top
            is_last = not place.children[-1].children  # of the fans along its band's lower edge
            bottom += (LINE + GAP) * bool(place.hidden) + _AFTER_FAN * is_last
        bands[place] = max(top, place.above), max(bottom - top, place.below)
    for place in places:
        place.y = round(place.y + (place.parent.y if place.parent else _MARGIN + bands[place][0]))
    return sum(bands[places[0]])


def foot(place: Place) -> float:
    """The bottom of all that hangs from a node's last child."""
    spare = 0
    while place.children:
        place = place.children[-1]
        spare += (LINE + GAP) * bool(place.hidden)
    return place.y + place.below + spare
