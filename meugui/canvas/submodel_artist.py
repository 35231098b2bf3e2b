"""Drawing submodels, collapsed and expanded, and the nodes outside the one in view."""

from collections import Counter

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from engine import Kind, Node, wording
from engine.layout.curves import RECTANGLE
from meugui.canvas import ink
from meugui.canvas.clearings import clearings, rounded
from meugui.canvas.items import Role
from meugui.canvas.node_artist import NodeArtist
from meugui.canvas.scene import Scene
from meugui.figures import (
    DIAMOND,
    FONT_SIZE,
    LINE_HEIGHT,
    OVAL,
    SMALL_FONT_SIZE,
    Figure,
    text_width,
)
from meugui.theme import Theme, mix
from meugui.widgets.looks import LEFT, tint

_RADIUS = 10
_GLYPHS = {
    Kind.DECISION: (10, 8, RECTANGLE),
    Kind.CHANCE: (12, 9, OVAL),
    Kind.UTILITY: (12, 11, DIAMOND),
}


def draw_regions(painter: QPainter, scene: Scene, theme: Theme) -> None:
    for tab, box in reversed(scene.regions.items()):
        selected = scene.nodes[tab].name in scene.marks.nodes
        painter.setPen(
            ink.pen(theme.accent if selected else mix(theme.surface, theme.muted, 0.6), 1.2)
        )
        painter.setBrush(tint(theme.muted, 0.06))
        own, _ = scene.items.carried(frozenset([scene.nodes[tab].name]))
        cut, rest = clearings(scene, box, np.setdiff1d(scene.numbers(own), scene.leaving))
        painter.drawPath(rounded(box).subtracted(cut))
        painter.fillPath(rest, QColor(theme.surface))


class SubmodelArtist(NodeArtist):
    def draw(self, index: int) -> None:
        scene = self._scene
        node, shape = scene.nodes[index], scene.figures[index]
        box = QRectF(-shape.width / 2, -shape.height / 2, shape.width, shape.height)
        self._painter.save()
        self._painter.translate(*scene.centre(index))
        if scene.roles[index] == Role.BOX:
            self._box(index, shape, box)
        elif scene.roles[index] == Role.TAB:
            self._tab(node, shape, box)
        else:
            self._outside(node, shape, box)
        self._painter.restore()

    def _box(self, index: int, shape: Figure, box: QRectF) -> None:
        """Its name, how many nodes of each kind it holds, and the marks of what it hides."""
        painter, marks, theme = self._painter, self._scene.marks, self._theme
        node = self._scene.nodes[index]
        held = self._scene.items.held[node.name]
        names, selected = {each.name for each in held}, node.name in marks.nodes
        painter.setBrush(ink.NO_BRUSH)
        for halo, colour, width in (
            (marks.highlighted & names, tint(theme.series[3], 0.65), 15),
            (selected or marks.nodes & names, tint(theme.accent, 0.25), 9),
        ):
            if halo:
                painter.setPen(ink.pen(colour, width))
                painter.drawRoundedRect(box, _RADIUS, _RADIUS)
        painter.setPen(ink.pen(theme.accent if selected else theme.muted, 2.2))
        painter.setBrush(QColor(mix(theme.surface, theme.muted, 0.13)))
        painter.drawRoundedRect(box, _RADIUS, _RADIUS)
        line = QRectF(box.left() + 8, box.top() + 12, box.width() - 16, LINE_HEIGHT)
        lettering = ink.Lettering(painter, FONT_SIZE, bold=True)
        for text in shape.lines:
            lettering.write(text, line, theme.text)
            line.translate(0, LINE_HEIGHT)
        self._counts(Counter(each.kind for each in held), line.translated(0, 6))
        if observed := sum(each.finding is not None or each.is_observed for each in held):
            self._mark(f"● {wording.counted(observed, 'finding')}", shape, 0, theme.muted)
        if not node.repeats and any(each.repeats for each in held):
            self._foot_mark("partly repeats", index, theme.time)
        troubled = marks.problems.keys() & names
        self._mark_problems([each for name in troubled for each in marks.problems[name]], shape)

    def _counts(self, counts: Counter[Kind], line: QRectF) -> None:
        texts = {kind: f"{counts[kind]:,}" for kind in _GLYPHS if counts[kind]}
        widths = [text_width(text, SMALL_FONT_SIZE) + 24 for text in texts.values()]
        x = 4 - sum(widths) / 2
        for (kind, text), width in zip(texts.items(), widths, strict=True):
            self._glyph(kind, x + 6, line.center().y())
            box = QRectF(x + 15, line.top(), width - 18, LINE_HEIGHT)
            self._small.write(text, box, self._theme.muted, LEFT)
            x += width
        if not texts:
            self._small.write("no nodes", line, self._theme.muted)

    def _glyph(self, kind: Kind, x: float, y: float) -> None:
        width, height, power = _GLYPHS[kind]
        self._painter.setPen(ink.pen(self._theme.outline[kind], 1.1))
        self._painter.setBrush(QColor(self._theme.fill[kind]))
        if power == RECTANGLE:  # whose rounded corners would make it an oval
            self._painter.drawRect(QRectF(x - width / 2, y - height / 2, width, height))
        else:
            self._painter.drawPath(ink.outline(width, height, power).translated(x, y))

    def _tab(self, node: Node, shape: Figure, box: QRectF) -> None:
        painter, theme = self._painter, self._theme
        painter.setPen(ink.NO_PEN)
        selected = node.name in self._scene.marks.nodes
        painter.setBrush(QColor(theme.accent if selected else theme.muted))
        painter.drawRoundedRect(box, 6, 6)
        lettering = ink.Lettering(painter, FONT_SIZE, bold=True)
        lettering.write(shape.lines[0], box.adjusted(6, 0, -6, 0), theme.surface)

    def _outside(self, node: Node, shape: Figure, box: QRectF) -> None:
        painter, theme = self._painter, self._theme
        colour = theme.time if node.repeats else mix(theme.surface, theme.muted, 0.7)
        painter.setPen(ink.pen(colour, 1, (3, 2.5)))
        painter.setBrush(QColor(theme.surface))
        painter.drawRoundedRect(box, 6, 6)
        self._glyph(node.kind, box.left() + 15, 0)
        line = QRectF(box.left() + 28, box.top() + 4, shape.text_width + 8, LINE_HEIGHT)
        for text in shape.lines[:-1]:
            self._label.write(text, line, mix(theme.text, theme.muted, 0.4), LEFT)
            line.translate(0, LINE_HEIGHT)
        self._small.write(shape.lines[-1], line, theme.muted, LEFT)
