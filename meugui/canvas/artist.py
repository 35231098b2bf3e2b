"""Drawing a scene, for the canvas and for export alike."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from engine import Kind
from engine.arrays import Array, Floats
from engine.layout.curves import trace
from meugui.canvas import captions, frame, ink
from meugui.canvas.node_artist import NodeArtist, short_of_the_tag
from meugui.canvas.scene import Scene
from meugui.canvas.submodel_artist import SubmodelArtist, draw_regions
from meugui.figures import FONT_SIZE, LINE_HEIGHT, NOTE_PADDING, note_figure, text_width
from meugui.theme import Theme, mix
from meugui.widgets.looks import LEFT, tint

DETAIL_ZOOM = 0.4  # below this, text is unreadable and the diagram is only sketched
INFORMATION_DASHES = (6, 4)
CONDITION_DOTS = (1.6, 3.2)
_DOT_ZOOM = 0.08
_TANGLE = 20
_NAME_SIZE, _NAME_WIDTH = 10, 90  # in pixels, on a sketch
_CROWD = 400  # this many arcs in view are drawn as hairlines, unless exporting


class Artist:
    """Draws in scene coordinates. Its generators pause often, so a caller can spread the work."""

    def __init__(
        self, painter: QPainter, scene: Scene, theme: Theme, zoom: float, hurried: bool = True
    ) -> None:
        self._painter, self._scene, self._theme, self._zoom = painter, scene, theme, zoom
        self._hurried = hurried
        self._arc_colour = mix(theme.muted, theme.text, 0.15)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def draw(self, nodes: Array, arcs: Array) -> Iterator[None]:
        if self._zoom < DETAIL_ZOOM:
            named = self._scene.is_small and self._zoom >= _DOT_ZOOM
            yield from self._sketch_arrows(arcs) if named else self._sketch_arcs(arcs)
            yield from self._sketch_nodes(nodes, strength=0.25 if named else 0.6)
            if named:
                yield from self._sketch_names(nodes)
                frame.draw_caption(self._painter, self._scene, self._theme)
            return
        yield from self._arcs(arcs)
        artist = NodeArtist(self._painter, self._scene, self._theme, self._zoom)
        submodels = SubmodelArtist(self._painter, self._scene, self._theme)
        for node in nodes.tolist():
            (artist if self._scene.is_node(node) else submodels).draw(node)
            yield
        if len(arcs) <= _CROWD:
            yield from self._crossings(arcs)
        if len(arcs) <= _CROWD or not self._hurried:
            yield from captions.draw(self._painter, self._scene, self._theme, arcs)
        badged = (self._scene.lags[arcs] > 0) | (self._scene.arc_counts[arcs] > 1)
        yield from self._badges(arcs[badged & (arcs < self._scene.stated_arcs)])
        frame.draw_caption(self._painter, self._scene, self._theme)

    def ground(self, notes: list[int]) -> Iterator[None]:
        """What lies beneath the nodes and arcs: the frame, submodels, and these notes."""
        painter, scene, theme = self._painter, self._scene, self._theme
        frame.draw(painter, scene, theme)
        draw_regions(painter, scene, theme)
        lettering = ink.Lettering(painter, FONT_SIZE)
        for index in notes:
            box = ink.rectangle(scene.note_boxes[index])
            painter.setPen(ink.pen(theme.accent if index in scene.marks.notes else theme.border, 1))
            painter.setBrush(QColor(theme.window))
            painter.drawRoundedRect(box, 5, 5)
            line = box.adjusted(NOTE_PADDING, NOTE_PADDING, 3 - NOTE_PADDING, 0)
            line.setHeight(LINE_HEIGHT)
            if self._zoom >= DETAIL_ZOOM:
                for text in note_figure(scene.diagram.text_notes[index].text).lines:
                    lettering.write(text, line, mix(theme.text, theme.muted, 0.4), LEFT)
                    line.translate(0, LINE_HEIGHT)
                    yield

    def _arcs(self, arcs: Array) -> Iterator[None]:
        painter, scene, theme = self._painter, self._scene, self._theme
        # Qt draws a line of one pixel many times faster than a wider one.
        width = 0.99 / self._zoom if self._hurried and len(arcs) > _CROWD else 1.4
        faint = ink.pen(mix(theme.surface, theme.muted, 0.5), min(width, 1.2), (2, 3))
        traced = self._traced(arcs)
        emphasised = set(arcs[traced].tolist())
        # Implied arcs go first, to lie beneath the rest.
        for batch in _batches(np.concatenate([arcs[~traced][::-1], arcs[traced]]), 32):
            courses = scene.courses(batch).tolist()
            for arc, course in zip(batch.tolist(), courses, strict=True):
                dashes = self._dashes(arc)
                if arc >= scene.stated_arcs:
                    pen = faint
                elif self._is_selected(arc):
                    pen = ink.pen(theme.accent, 2.6, dashes)
                elif arc in emphasised:
                    pen = ink.pen(theme.accent, 1.4, dashes)
                else:
                    pen = ink.pen(self._colour(arc), 1.9 if scene.lags[arc] else width, dashes)
                if len(arcs) <= _CROWD and not self._is_loop(arc):
                    course = short_of_the_tag(scene, scene.arcs[arc, 1], course)
                ink.arrow(painter, course, pen, self._is_loop(arc))
                yield

    def _is_selected(self, arc: int) -> bool:
        selected = self._scene.marks.arcs
        return bool(selected) and self._scene.arc_names(arc) in selected

    def _is_loop(self, arc: int) -> bool:
        return bool(self._scene.lags[arc] and len(set(self._scene.arcs[arc])) == 1)

    def _badges(self, arcs: Array) -> Iterator[None]:
        scene, theme = self._scene, self._theme
        for batch in _batches(arcs, 32):
            for arc, middle in zip(batch, trace(scene.courses(batch), 2)[:, 1], strict=True):
                colour = theme.accent if self._is_selected(arc) else self._colour(arc)
                lag, count = int(scene.lags[arc]), int(scene.arc_counts[arc])
                frame.draw_badge(self._painter, theme, lag, count, middle, colour)
            yield

    def _crossings(self, arcs: Array) -> Iterator[None]:
        """An arc with no way round a node shows through it, or it would seem to start there."""
        scene = self._scene
        arcs = arcs[(arcs < scene.stated_arcs) & (scene.nodes_crossed[arcs] > 0)]
        for arc, course in zip(arcs.tolist(), scene.courses(arcs).tolist(), strict=True):
            ink.arrow(
                self._painter, course, ink.pen(tint(self._colour(arc), 0.5), 1.4, self._dashes(arc))
            )
            yield

    def _colour(self, arc: int) -> str:
        scene = self._scene
        if scene.lags[arc]:
            return self._theme.time
        parent, child = scene.arc_ends(arc)
        alone = scene.arc_counts[arc] == 1
        conditional = arc >= scene.drawn_arcs or (alone and parent.name in child.seen_when)
        return self._theme.condition if conditional else self._arc_colour

    def _dashes(self, arc: int) -> tuple[float, float] | None:
        if arc >= self._scene.drawn_arcs:
            return CONDITION_DOTS
        informs = self._scene.nodes[self._scene.arcs[arc, 1]].kind is Kind.DECISION
        return INFORMATION_DASHES if informs else None

    @contextmanager
    def _in_pixels(self) -> Iterator[None]:
        self._painter.save()
        self._painter.scale(1 / self._zoom, 1 / self._zoom)
        try:
            yield
        finally:
            self._painter.restore()

    def _sketch_arrows(self, arcs: Array) -> Iterator[None]:
        scene, shrink = self._scene, 0.65
        fading = 0.7 * (1 - self._zoom / DETAIL_ZOOM)  # the names lie over them
        arcs = arcs[arcs < scene.stated_arcs]
        for batch in _batches(arcs, 32):
            courses = (scene.courses(batch) * self._zoom / shrink).tolist()
            with self._in_pixels():
                self._painter.scale(shrink, shrink)
                for arc, traced, course in zip(batch, self._traced(batch), courses, strict=True):
                    chosen = traced or self._is_selected(arc)
                    faded = mix(self._colour(arc), self._theme.surface, fading)
                    colour = self._theme.accent if chosen else faded
                    pen = ink.pen(colour, 1.4, self._dashes(arc))
                    ink.arrow(self._painter, course, pen, self._is_loop(arc))
            yield

    def _sketch_names(self, nodes: Array) -> Iterator[None]:
        """Names at a size that can be read, each cut short of its neighbours'."""
        scene, lettering = self._scene, ink.Lettering(self._painter, _NAME_SIZE)
        centres = scene.outlines.centres * self._zoom
        for node in nodes.tolist():
            across, down = np.abs(np.delete(centres, node, axis=0) - centres[node]).T
            room = across[down < _NAME_SIZE].min(initial=_NAME_WIDTH) - 3
            label = scene.nodes[node].own_label
            if room >= min(2.5 * _NAME_SIZE, text_width(label, _NAME_SIZE)):
                box = QRectF(0, 0, room, _NAME_SIZE)
                box.moveCenter(QPointF(*centres[node]))
                with self._in_pixels():
                    lettering.write(label, box, self._theme.text)
            yield

    def _sketch_arcs(self, arcs: Array) -> Iterator[None]:
        scene, theme = self._scene, self._theme
        arcs = arcs[arcs < scene.stated_arcs]
        plain = mix(theme.surface, theme.muted, 0.3 if len(arcs) > _CROWD else 0.55)
        for colour, chosen in ((plain, arcs), (theme.accent, arcs[self._traced(arcs)])):
            self._painter.setPen(ink.pen(colour, 0))
            for batch in _batches(chosen, 100):
                self._lines(scene.outlines.centres[scene.arcs[batch]])
                yield
        self._painter.setPen(ink.pen(theme.accent, 2 / self._zoom))
        self._lines(scene.outlines.centres[scene.arcs[scene.lines_of(scene.marks.arcs)]])

    def _traced(self, arcs: Array) -> Array:
        """Which arcs meet the one selected node. In a tangle, they are hard to follow otherwise."""
        scene, selected = self._scene, self._scene.marks.nodes
        tangled = len(selected) == 1 and len(scene.arcs) > _TANGLE
        node = scene.index.get(min(selected), -1) if tangled else -1
        return np.asarray((scene.arcs[arcs] == node).any(axis=1))

    def _lines(self, ends: Floats) -> None:
        if len(ends):
            self._painter.drawLines([QLineF(*line) for line in ends.reshape(-1, 4).tolist()])

    def _sketch_nodes(self, nodes: Array, strength: float) -> Iterator[None]:
        painter, scene, theme = self._painter, self._scene, self._theme
        colours = {
            kind: QColor(mix(theme.fill[kind], theme.outline[kind], strength)) for kind in Kind
        }
        neutral = QColor(mix(theme.surface, theme.muted, strength))
        selected, highlighted = (
            QColor(mix(theme.surface, colour, min(1, 2 * strength)))  # pale enough to write on
            for colour in (mix(theme.accent, theme.text, 0.3), theme.series[3])
        )
        for batch in _batches(nodes, 100):
            halves = np.maximum(scene.outlines.halves[batch], 1 / self._zoom)
            boxes = np.hstack([scene.outlines.centres[batch] - halves, 2 * halves]).tolist()
            for index, box in zip(batch.tolist(), boxes, strict=True):
                node = scene.nodes[index]
                colour = colours[node.kind] if scene.is_node(index) else neutral
                colour = highlighted if node.name in scene.marks.highlighted else colour
                colour = selected if node.name in scene.marks.nodes else colour
                if self._zoom < _DOT_ZOOM:
                    painter.fillRect(QRectF(*box), colour)
                else:
                    path = ink.outline(*scene.figures[index][:3])
                    painter.fillPath(path.translated(QPointF(*scene.centre(index))), colour)
            yield


def _batches(items: Array, size: int) -> Iterator[Array]:
    return (items[start : start + size] for start in range(0, len(items), size))
