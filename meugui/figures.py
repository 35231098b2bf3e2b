"""The size and outline of a node.

Text is measured by a table, not by a font, so a diagram has the same geometry on every computer.
Each outline is the curve |x / a| ** power + |y / b| ** power = 1.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.expressions import FormulaError
from engine.layout.captions import shortened
from engine.layout.curves import RECTANGLE
from engine.layout.figures import Size, Sizes
from engine.model.continuity import finding_range
from engine.model.node import Kind, Node
from engine.wording import brief

FONT_SIZE = 13
SMALL_FONT_SIZE = 11
LINE_HEIGHT = 16
ROW_HEIGHT = 16
MAX_ROWS = 8
TRACE_ROWS = 3  # that a repeating node's chart takes, below its states
SHARE_WIDTH = 44  # of the percentage at the end of a row
NOTE_PADDING = 10
DIAMOND, OVAL, CARD = 1.0, 2.0, 4.5

_MOST_RATIOS = 3
_DENSITY_ROWS, _DENSITY_WIDTH = 3, 108
_NOT_HAPPENING_WIDTH = 112
_POWERS = {Kind.CHANCE: OVAL, Kind.DECISION: RECTANGLE, Kind.UTILITY: DIAMOND}
_EMS = {
    character: width
    for characters, width in {
        "ijlI.,:;'|!J ": 0.31,
        "ftr()[]/\\-": 0.39,
        'abcdeghknopqsuvxyzEFLPSTY0123456789_?$*"': 0.6,
        "ABCDGHKNOQRUVXZ&": 0.72,
        "wM+=<>#": 0.84,
        "mW%@": 0.97,
    }.items()
    for character in characters
}
_PIECES = re.compile(r"[^ _-]*[ _-]*")
_JOINTS = re.compile(r"(?<=[,/:])|(?=\()|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Figure(NamedTuple):
    width: float
    height: float
    power: float
    lines: tuple[str, ...]  # the wrapped label
    text_width: float  # the room for each line, and for each belief bar
    rows: int  # of belief bars, or that a density and its figures take


def figure(node: Node, beliefs: bool = False, continuous: bool = False) -> Figure:
    """The node as drawn, with or without room for its belief bars, density or mean."""
    if node.kind is Kind.UTILITY:
        return _plain(node.own_label, node.kind, "$000.0M" if beliefs else None)
    if beliefs and node.states:
        return _card(node.own_label, node.kind, node.states, bool(node.when), node.repeats)
    if beliefs and (continuous or node.repeats):
        return _framed(node.own_label, node.kind, _DENSITY_WIDTH, _DENSITY_ROWS)
    if node.between and node.finding is None:
        return _plain(node.own_label, node.kind, ends_text(node))
    return _plain(node.own_label, node.kind, evidence_text(node) or ("000.0M" if beliefs else None))


def evidence_text(node: Node) -> str:
    """What stands under the label of a node that has no belief bars."""
    if node.likelihood is None:
        if node.finding is None:
            return ""
        return f"= {node.finding}" if node.states else _value_text(node.finding)
    if len(node.likelihood) > _MOST_RATIOS:
        return "uncertain evidence"
    return " : ".join(f"{number:.3g}" for number in node.likelihood)


def _value_text(finding: str) -> str:
    try:
        low, high = finding_range(finding)
    except FormulaError:
        return finding
    return f"= {brief(low, '', 6)}" if low == high else finding


def ends_text(node: Node) -> str:
    """Of a decision on an amount."""
    return " to ".join(brief(end, "", 4) for end in node.between or ())


def room(node: Node) -> Size:
    """What a node needs so that it stays clear of others, whether or not beliefs are shown."""
    plain, full = figure(node), figure(node, beliefs=True, continuous=True)
    return max(plain.width, full.width), max(plain.height, full.height)


@lru_cache(maxsize=1024)
def note_figure(text: str) -> Figure:
    limit = min(max(300, 9 * text_width(text) ** 0.5), 640)  # a long one grows both ways
    lines = [part for line in text.split("\n") for part in wrapped(line, limit)]
    width = max(40.0, *map(text_width, lines))
    height = len(lines) * LINE_HEIGHT + 2 * NOTE_PADDING
    return Figure(width + 2 * NOTE_PADDING, height, RECTANGLE, tuple(lines), width, 0)


@lru_cache(maxsize=1024)
def submodel_figure(name: str) -> Figure:
    """The box of a collapsed one: its name, and a line about what it holds."""
    lines, width = _label_lines(name, 132)
    width = max(1.1 * width, 100)  # it is bold
    return Figure(width + 28, (len(lines) + 1) * LINE_HEIGHT + 30, RECTANGLE, lines, width, 0)


@lru_cache(maxsize=1024)
def tab_figure(name: str) -> Figure:
    """The name on an expanded submodel."""
    text = shortened(name, 40)
    width = 1.12 * text_width(text)
    return Figure(width + 22, 24, RECTANGLE, (text,), width, 0)


def outside_figure(node: Node) -> Figure:
    """A node beyond the submodel in view: its title, and below it where it is."""
    lines, width = _label_lines(node.own_label, 140)
    where = f"in {shortened(node.submodel)}" if node.submodel else "top level"
    width = max(width, text_width(where, SMALL_FONT_SIZE))
    height = (len(lines) + 1) * LINE_HEIGHT + 8
    return Figure(width + 42, height, RECTANGLE, (*lines, where), width, 0)


# For ``engine.layout``.
AS_DRAWN = Sizes(room, lambda text: note_figure(text)[:2], lambda name: submodel_figure(name)[:2])


def text_width(text: str, size: int = FONT_SIZE) -> float:
    return size * sum([_EMS.get(character) or _foreign_width(character) for character in text])


def _foreign_width(character: str) -> float:
    if unicodedata.combining(character):
        return 0.0
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.65


@lru_cache(maxsize=2**16)
def _plain(label: str, kind: Kind, detail: str | None) -> Figure:
    lines, width = _label_lines(label, 110 if kind is Kind.UTILITY else 120)
    widths = [width] if len(lines) == 1 else [text_width(line) for line in lines]
    if detail is not None:
        widths.append(min(118, text_width(detail)))
    width, power = max(widths), _POWERS[kind]
    if kind is Kind.DECISION:
        return Figure(
            max(92, width + 28), max(44, len(widths) * LINE_HEIGHT + 18), power, lines, width, 0
        )
    stretch, least = (1.5, 60) if kind is Kind.UTILITY else (1.22, 52)
    outer = max(100, width * stretch + 28)
    # The height at which the outline passes just outside the corners of every line.
    tall = max(
        (abs(2 * row + 1 - len(widths)) * LINE_HEIGHT + FONT_SIZE)
        / (1 - (span / outer) ** power) ** (1 / power)
        for row, span in enumerate(widths)
    )
    return Figure(outer, max(least, tall + 8), power, lines, width, 0)


@lru_cache(maxsize=2**16)
def _card(
    label: str, kind: Kind, states: tuple[str, ...], conditional: bool, traced: bool
) -> Figure:
    width = max(_bar_width(states), _NOT_HAPPENING_WIDTH * conditional)
    rows = min(len(states), MAX_ROWS) + conditional  # the last tells how often it does not happen
    return _framed(label, kind, width + 8 * traced, rows + TRACE_ROWS * traced)


def _framed(label: str, kind: Kind, least_width: float, rows: int) -> Figure:
    lines, width = _label_lines(label, 132)
    width = max(width, least_width)
    height = len(lines) * LINE_HEIGHT + rows * ROW_HEIGHT
    if kind is Kind.DECISION:
        return Figure(width + 16, height + 16, RECTANGLE, lines, width, rows)
    return Figure(width * 1.12 + 14, height * 1.16 + 15, CARD, lines, width, rows)


@lru_cache(maxsize=1024)
def _bar_width(states: tuple[str, ...]) -> float:
    longest = max(text_width(state[:40], SMALL_FONT_SIZE) for state in states)
    return min(max(longest, 44), 104) + SHARE_WIDTH + 10


def _label_lines(label: str, limit: float) -> tuple[tuple[str, ...], float]:
    label = " ".join(label[:200].split())
    width = text_width(label)
    if width <= limit:
        return (label,), width
    lines = wrapped(label, max(limit, min(width / 2.5, 170)))
    if len(lines) > 4:
        lines = [*lines[:3], lines[3][:-1] + "…"]
    return tuple(lines), max(map(text_width, lines))


def wrapped(text: str, limit: float) -> list[str]:
    """Lines break after a space, hyphen or underscore, and within a word only if it is huge."""
    lines, used = [""], 0.0
    for word in _PIECES.findall(text):
        for piece in _pieces(word, limit):
            if lines[-1] and piece and used + text_width(piece.rstrip()) > limit:
                lines.append("")
                used = 0.0
            lines[-1] += piece
            used += text_width(piece)
    return [line.rstrip() for line in lines]


def _pieces(word: str, limit: float) -> Iterator[str]:
    """A huge word breaks where it has a bracket, a comma or a capital, and else anywhere."""
    for part in _JOINTS.split(word) if text_width(word) > max(limit, 170) else [word]:
        yield from part if text_width(part) > max(limit, 170) else [part]
