"""A decision tree as the plain shapes of a picture. The window and the report both draw these."""

from collections.abc import Iterator, Mapping
from typing import Protocol

import numpy as np

from engine.model.node import Kind
from engine.narration.chart import Palette
from engine.narration.plotting.picture import (
    Anchor,
    Blocks,
    Discs,
    Fill,
    Frame,
    Picture,
    Rectangle,
    Shape,
    Stroke,
    Words,
    segment,
)
from engine.narration.tree.layout import (
    CROSSING,
    FONT_SIZE,
    GAP,
    LINE,
    RADIUS,
    STUB,
    Layout,
    Measure,
    Place,
    foot,
)

_UP, _DOWN = 9, 11  # from a branch's line to the middle of the text above and below it
_RIM = 1.5


class Inks(Palette, Protocol):
    """A tree has the colours that its nodes have on the canvas."""

    @property
    def window(self) -> str: ...
    @property
    def fill(self) -> Mapping[Kind, str]: ...
    @property
    def outline(self) -> Mapping[Kind, str]: ...


class Drafter:
    def __init__(self, inks: Inks, measure: Measure) -> None:
        self._inks, self._measure = inks, measure

    def picture(self, layout: Layout) -> Picture:
        width, height = layout.width, layout.height
        frame = Frame(Rectangle(0, 0, width, height), (0, width), (height, 0))
        drawn = [shape for place in layout.places for shape in self.shapes(place)]
        return Picture(width, height, FONT_SIZE, self._inks.surface, frame, range(0), drawn)

    def shapes(self, place: Place) -> Iterator[Shape]:
        """Of one branch and its node, from the back to the front."""
        inks, kind = self._inks, place.twig.shape or Kind.UTILITY
        colours = inks.text, inks.fill[kind], inks.outline[kind]
        ink, fill, outline = colours if place.twig.branch.followed else self._greys
        yield from self._branch(place, ink)
        draw = self._end if place.twig.branch.next_node is None else self._node
        yield from draw(place, ink, fill, outline)
        if place.hidden:
            left, middle = place.children[-1].start, foot(place) + _DOWN
            yield self._words(f"and {place.hidden:,} more", left, middle, inks.muted)

    @property
    def _greys(self) -> tuple[str, str, str]:
        return self._inks.muted, self._inks.window, self._inks.muted

    def _branch(self, place: Place, ink: str) -> Iterator[Shape]:
        twig, y, left, muted = place.twig, place.y, place.start + 2, self._inks.muted
        points = [(place.start, y), (place.x - RADIUS, y)]
        if place.parent is not None:
            points.insert(0, (place.parent.x + RADIUS, place.parent.y))
        if not twig.branch.followed:
            yield Stroke(np.array(points), muted, 1.8 if twig.chosen else 0.6)
        elif twig.chosen:
            yield Stroke(np.array(points), self._inks.outline[Kind.DECISION], 2.6)
        else:
            yield Stroke(np.array(points), muted, 1.2)
        if twig.branch.rejected:  # the double stroke of the textbooks
            yield from (Stroke(segment(x, y + 5, x + 4, y - 5), muted) for x in (left, left + 4))
            left += CROSSING
        for row, line in enumerate(reversed(place.label)):
            yield self._words(line, left, y - _UP - LINE * row, ink, bold=twig.chosen)
        if twig.remark and twig.branch.next_node is None:
            yield self._words(twig.remark, place.x - RADIUS - 3, y - _UP, muted, "end")
        elif twig.remark:
            yield self._words(twig.remark, left, y + _DOWN, muted)

    def _end(self, place: Place, ink: str, fill: str, outline: str) -> Iterator[Shape]:
        y, left = place.y, place.x - RADIUS
        if place.twig.shape is not None:
            right = place.x + RADIUS - 1
            corners = np.array([(left, y), (right, y - RADIUS), (right, y + RADIUS), (left, y)])
            yield from (Fill(corners, fill), Stroke(corners, outline, _RIM))
            left = right
        yield self._words(place.twig.value, left + GAP, y, ink, bold=True)
        if place.reach:
            yield self._words(
                place.reach, left + place.value_width + 2 * GAP + 2, y, self._inks.muted
            )

    def _node(self, place: Place, ink: str, fill: str, outline: str) -> Iterator[Shape]:
        x, y, right, muted = place.x, place.y, place.x - RADIUS - 3, self._inks.muted
        for row, line in enumerate(reversed(place.name)):
            yield self._words(line, right, y - _UP - LINE * row, muted, "end")
        yield Blocks(
            np.array([[right - place.value_width - GAP, y + 3, right, y + LINE + 5]]), fill
        )
        yield self._words(place.twig.value, right - GAP / 2, y + _DOWN, ink, "end", bold=True)
        for down in (-RADIUS, 0, RADIUS) if place.is_folded else ():
            yield Stroke(segment(x + RADIUS, y, x + RADIUS + STUB - 3, y + down), muted, 0.7)
        if place.twig.shape is Kind.DECISION:
            corners = (x, y) + (RADIUS - 0.5) * np.array(
                [(0, -1), (1, -1), (1, 1), (-1, 1), (-1, -1), (0, -1)]
            )
            yield from (Fill(corners, fill), Stroke(corners, outline, _RIM))
        else:
            yield Discs(np.array([[x, y]]), outline, RADIUS + 0.5, inside=fill)
        if place.is_folded:
            yield Stroke(segment(x - 3.5, y, x + 3.5, y), ink)
            yield Stroke(segment(x, y - 3.5, x, y + 3.5), ink)

    def _words(
        self, text: str, x: float, y: float, ink: str, anchor: Anchor = "start", bold: bool = False
    ) -> Words:
        width = self._measure(text, bold)
        left = x - width * (anchor == "end")
        box = Rectangle(left, y - FONT_SIZE / 2, left + width, y + FONT_SIZE / 2)
        return Words(text, box, ink, anchor, bold)
