"""Drawing one node: its outline, label, belief bars or density, and badges."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from engine import Diagram, Kind, Node, Problem, wording
from engine.expressions import DISTRIBUTIONS
from engine.expressions.tokens import functions
from engine.layout.captions import shortened
from engine.model.definitions import NoisyMax
from engine.model.node import ALWAYS, NOT_APPLICABLE
from engine.model.node_types import NodeType
from engine.units import sign_of
from engine.wording import brief
from meugui.canvas import ink, trace_artist
from meugui.canvas.density_artist import DensityArtist
from meugui.canvas.scene import Scene, rows_top
from meugui.figures import (
    FONT_SIZE,
    LINE_HEIGHT,
    ROW_HEIGHT,
    SHARE_WIDTH,
    SMALL_FONT_SIZE,
    TRACE_ROWS,
    Figure,
    ends_text,
    evidence_text,
    text_width,
)
from meugui.theme import Theme, mix
from meugui.widgets.looks import LEFT, RIGHT, tint

_LONGEST_TAG = 16
_LEAST_PIXELS = 9.5  # from afar, a name grows toward this as far as its node is wide
_DOT = 7  # across the mark of a state's likelihood


class NodeArtist:
    def __init__(self, painter: QPainter, scene: Scene, theme: Theme, zoom: float = 1.0) -> None:
        self._magnification = _LEAST_PIXELS / (FONT_SIZE * zoom)
        self._painter, self._scene, self._theme = painter, scene, theme
        self._label = ink.Lettering(painter, FONT_SIZE)
        self._small = ink.Lettering(painter, SMALL_FONT_SIZE)
        self._strong = ink.Lettering(painter, SMALL_FONT_SIZE, bold=True)
        self._badge = ink.Lettering(painter, SMALL_FONT_SIZE - 1, bold=True)
        self._densities = DensityArtist(painter, theme)

    def draw(self, index: int) -> None:
        painter, scene, theme = self._painter, self._scene, self._theme
        node, shape = scene.nodes[index], scene.figures[index]
        painter.save()
        painter.translate(*scene.centre(index))
        self._body(node, shape)
        detail = self._detail(node, shape)
        height = (len(shape.lines) + bool(detail)) * LINE_HEIGHT + shape.rows * ROW_HEIGHT
        line = QRectF(-shape.text_width / 2 - 3, -height / 2, shape.text_width + 6, LINE_HEIGHT)
        line.translate(0, -2 if shape.rows else 0)
        painter.save()
        if self._magnification > 1 and not (detail or shape.rows):
            room = min(shape.width / line.width(), 0.9 * shape.height / height)
            painter.scale(*[max(1, min(self._magnification, room))] * 2)
        for text in shape.lines:
            self._label.write(text, line, theme.text)
            line.translate(0, LINE_HEIGHT)
        painter.restore()
        if detail:
            faded = scene.marks.stale and not node.is_observed and not node.states
            if node.kind is Kind.UTILITY:  # a diamond narrows towards its foot
                line.setWidth(shape.width * (1 - (height - 5) / shape.height))
            else:
                line.setWidth(max(line.width(), 0.62 * shape.width))
            line.moveLeft(-line.width() / 2)
            self._strong.write(detail, line, theme.muted if faded else theme.text)
        if shape.rows and node.states:
            self._bars(node, shape, scene.shown_states(index))
            if (shares := scene.trace(node)) is not None:
                box = row_box(shape, shape.rows - TRACE_ROWS).united(row_box(shape, shape.rows - 1))
                box.adjust(0, 2, 0, -3)
                states = scene.shown_states(index)
                trace_artist.draw_shares(painter, theme, shares, states, box, scene.marks.stale)
        elif shape.rows:
            box = row_box(shape, 0).united(row_box(shape, shape.rows - 1))
            marks = scene.marks
            outdated = marks.stale or marks.under_way
            if (means := scene.trace(node)) is not None:
                colour = theme.outline[node.kind]
                trace_artist.draw_means(painter, theme, means, box, colour, outdated)
            else:
                spread, amount = marks.spreads.get(node.name), marks.amounts.get(node.name)
                self._densities.draw(node, spread, amount, box, outdated)
        if turn := scene.turns.get(node.name):
            if node.name in scene.marks.assumed:
                self._mark(f"{turn}?", shape, -1, theme.warning)
            else:
                self._mark(str(turn), shape, -1, theme.outline[node.kind])
        if tag := _tag(scene.diagram, node):
            self._mark(tag, shape, 0, theme.outline[node.kind])
        if words := _condition_mark(node):
            self._foot_mark(words, index, theme.condition)
        elif words := _time_mark(node):
            self._foot_mark(words, index, theme.time)
        self._mark_problems(scene.marks.problems.get(node.name, []), shape)
        painter.restore()

    def _mark_problems(self, problems: list[Problem], shape: Figure) -> None:
        if problems:
            blocked = any(problem.blocks_solving for problem in problems)
            self._mark("!", shape, 1, self._theme.bad if blocked else self._theme.warning)

    def _body(self, node: Node, shape: Figure) -> None:
        painter, marks, theme = self._painter, self._scene.marks, self._theme
        path = ink.outline(*shape[:3])
        selected = node.name in marks.nodes
        if node.name in marks.highlighted:
            painter.strokePath(path, ink.pen(tint(theme.series[3], 0.65), 15))
        if selected:
            painter.strokePath(path, ink.pen(tint(theme.accent, 0.25), 9))
        colour = theme.accent if selected else theme.outline[node.kind]
        fill = theme.fill[node.kind]
        is_calculation = NodeType.of(node) is NodeType.CALCULATION
        if is_calculation or _is_part(self._scene.diagram, node):
            fill = mix(fill, theme.surface, 0.7)  # a step on the way to the total
        width = 2.6 if node.finding is not None or node.is_observed else 1.5
        painter.setPen(ink.pen(colour, width, None if node.likelihood is None else (7, 3.5)))
        painter.setBrush(QColor(fill))
        painter.drawPath(path)
        if node.deterministic or is_calculation:
            inner = ink.outline(shape.width - 7, shape.height - 7, shape.power)
            painter.strokePath(inner, ink.pen(colour, 1))

    def _detail(self, node: Node, shape: Figure) -> str:
        scene = self._scene
        if node.states or shape.rows or node.finding is not None:
            return "" if shape.rows else evidence_text(node)
        if node.between:
            return ends_text(node)
        if not scene.with_beliefs or (value := scene.expected_value(node)) is None:
            return ""
        sign = sign_of(scene.units_of(node))  # no other unit is short enough
        return f"≈ {brief(value, sign, 3)}" if scene.is_sampled(node) else brief(value, sign, 4)

    def _bars(self, node: Node, shape: Figure, states: list[int]) -> None:
        painter, theme, stale = self._painter, self._theme, self._scene.marks.stale
        belief = self._scene.belief(node)
        track = mix(theme.fill[node.kind], theme.surface, 0.75)
        strength = 0.25 if stale else 0.62 if node.finding is not None else 0.45
        colour = QColor(mix(track, theme.muted if stale else theme.outline[node.kind], strength))
        for row, state in enumerate(states):
            box = row_box(shape, row)
            share = math.nan if belief is None else float(belief[state])
            painter.setPen(ink.NO_PEN)
            painter.setBrush(QColor(track))
            painter.drawRoundedRect(box, 3, 3)
            if node.repeats:  # the rows are the key to the chart below them
                own = theme.muted if stale else trace_artist.state_colour(theme, state)
                painter.setBrush(QColor(mix(theme.surface, own, 0.3 if stale else 0.8)))
                painter.drawRoundedRect(QRectF(box.left(), box.top(), 8, box.height()), 3, 3)
                box.adjust(8, 0, 0, 0)
            elif share > 0.002:
                painter.setBrush(colour)
                painter.drawRoundedRect(
                    box.adjusted(0, 0, box.width() * min(share - 1, 0), 0), 3, 3
                )
            found = node.states[state] == node.finding
            lettering = self._strong if found else self._small
            text = theme.muted if stale else theme.text
            name = f"● {node.states[state]}" if found else node.states[state]
            name_box = box.adjusted(4, 0, -SHARE_WIDTH + 4 * found, 0)
            if node.likelihood is not None:
                self._dot(name_box, node.likelihood[state] / max(node.likelihood))
                name_box.adjust(_DOT + 3, 0, 4, 0)
            lettering.write(name, name_box, theme.text if found else text, LEFT)
            if math.isfinite(share):
                share_box = box.adjusted(box.width() - SHARE_WIDTH, 0, -4, 0)
                self._small.write(wording.percent(share), share_box, text, RIGHT)
        if hidden := len(node.states) - len(states):
            self._small.write(f"and {hidden:,} more", row_box(shape, len(states)), theme.muted)
        if node.when:
            absent = math.nan if belief is None else float(belief[-1])
            self._not_happening(
                node, absent, row_box(shape, shape.rows - 1 - TRACE_ROWS * node.repeats)
            )

    def _not_happening(self, node: Node, share: float, box: QRectF) -> None:
        """It is no state, and so has no bar."""
        if node.finding == NOT_APPLICABLE:
            self._strong.write("● did not happen", box, self._theme.text)
        elif math.isfinite(share):
            words = "happens" if node.kind is Kind.CHANCE else "arises"
            text = f"{words} {wording.percent(1 - share)}"
            text = f"never {words}" if share > 1 - 1e-12 else text
            self._small.write(text, box.translated(0, -1), self._theme.muted)

    def _dot(self, row: QRectF, share: float) -> None:
        """A finding's dot, filled only as far as the evidence speaks for this state."""
        box = QRectF(row.left(), row.center().y() - _DOT / 2, _DOT, _DOT)
        self._painter.setPen(ink.pen(self._theme.text, 0.8))
        self._painter.setBrush(ink.NO_BRUSH)
        self._painter.drawEllipse(box)
        self._painter.setPen(ink.NO_PEN)
        self._painter.setBrush(QColor(self._theme.text))
        self._painter.drawPie(box, 90 * 16, -round(share * 360 * 16))  # in sixteenths of a degree

    def _foot_mark(self, text: str, index: int, colour: str) -> None:
        """A quieter badge, at the foot of the outline or else to one side, clear of the arcs."""
        scene, shape = self._scene, self._scene.figures[index]
        theme, half = self._theme, max(9, text_width(text, SMALL_FONT_SIZE - 1) / 2 + 6)
        arcs, ends = np.nonzero(scene.arcs[: scene.stated_arcs] == index)
        tips = scene.courses(arcs)[np.arange(len(arcs)), 2 * ends] - scene.outlines.centres[index]
        across = np.array([0, 0.5, -0.5, 0.75, -0.75])
        down = (1 - np.abs(across) ** shape.power) ** (1 / shape.power)
        spots = np.column_stack([across * shape.width, down * shape.height + 3]) / 2
        covered = (np.abs(spots[:, None] - tips) < (half + 5, 14)).all(axis=2).sum(axis=1)
        x, y = spots[covered.argmin()].tolist()
        box = QRectF(x - half, y - 7, 2 * half, 14)
        self._painter.setPen(ink.pen(mix(theme.surface, colour, 0.7), 1))
        self._painter.setBrush(QColor(mix(theme.surface, colour, 0.1)))
        self._painter.drawRoundedRect(box, 7, 7)
        self._badge.write(text, box, colour)

    def _mark(self, text: str, shape: Figure, side: int, colour: str) -> None:
        """A badge on the outline's upper left (side −1), top (0) or upper right (1)."""
        box = _mark_box(text, shape, side)
        self._painter.setPen(ink.pen(self._theme.surface, 1.2))
        self._painter.setBrush(QColor(colour))
        self._painter.drawRoundedRect(box, 7.5, 7.5)
        self._badge.write(text, box, self._theme.surface)


def short_of_the_tag(scene: Scene, index: int, course: list[list[float]]) -> list[list[float]]:
    """The course of an arc into a node, ended early if a badge would hide its head."""
    node = scene.nodes[index]
    if not scene.is_node(index):
        return course
    if not (text := _tag(scene.diagram, node) or str(scene.turns.get(node.name, ""))):
        return course
    side = -1 if node.name in scene.turns else 0
    box = _mark_box(text, scene.figures[index], side).translated(*scene.centre(index))
    back = QLineF(QPointF(*course[2]), QPointF(*course[1]))
    tip, step = back.p1(), back.unitVector().p2() - back.p1()
    while box.contains(tip) and QLineF(tip, back.p2()).length() > 2:
        tip += step
    return [*course[:2], [tip.x(), tip.y()]]


def _mark_box(text: str, shape: Figure, side: int) -> QRectF:
    reach = 0.5 ** (1 + 1 / shape.power)
    centre = QPointF(side * reach * shape.width, -reach * shape.height)
    centre = centre if side else QPointF(0, -shape.height / 2 - 1)
    half = max(7.5, text_width(text, SMALL_FONT_SIZE) / 2 + min(1 + len(text), 6))
    return QRectF(centre - QPointF(half, 7.5), centre + QPointF(half, 7.5))


def _tag(diagram: Diagram, node: Node) -> str:
    if isinstance(node.definition, NoisyMax):
        return "OR" if len(node.states) == 2 else "MAX"
    if _is_part(diagram, node):
        return "part"
    if node.kind is Kind.UTILITY and (criterion := diagram.criterion_of(node.name)):
        units = "" if sign_of(criterion.units) else criterion.units
        words = filter(None, (criterion.name, units * (units.lower() != criterion.name.lower())))
        return " · ".join(shortened(each, _LONGEST_TAG) for each in words)
    return _formula_mark(node.formula) if node.is_quantity else ""


def _is_part(diagram: Diagram, node: Node) -> bool:
    return node.kind is Kind.UTILITY and not diagram.counts_in_total(node.name)


def _formula_mark(formula: str) -> str:
    drawn = functions(formula).intersection(DISTRIBUTIONS)
    if len(drawn) != 1:
        return "random" if drawn else "fx"
    return DISTRIBUTIONS[min(drawn)].title.removesuffix(" percentiles")


def _condition_mark(node: Node) -> str:
    marks = {"if": node.when, "options if": node.available}
    marks["seen" if node.revealed == ALWAYS else "seen if"] = node.revealed
    return " · ".join(words for words, condition in marks.items() if condition)


def _time_mark(node: Node) -> str:
    marks = {f"from t = {node.starts:,}": node.starts, "one policy": node.same_policy}
    return " · ".join(words for words, applies in marks.items() if applies)


def row_box(shape: Figure, row: int) -> QRectF:
    """A belief bar's place, measured from the node's centre."""
    top = rows_top(shape) + row * ROW_HEIGHT
    return QRectF(-shape.text_width / 2, top + 1, shape.text_width, ROW_HEIGHT - 2)
