"""Where the cells of a table lie on screen.

A cell is ``(situation, state)``. Negative indices are the frozen headers before the body, and the
state after the last is the frozen line of sums. Transposing only swaps the two tracks.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtGui import QFontMetrics

from meugui.tables import numbers
from meugui.tables.node_table import DOES_NOT_HAPPEN, Level, NodeTable
from meugui.widgets.eliding import wants_two_lines

PADDING = 9
ADD_STATE = "+ Add"
MATRIX_CORNER = "From ╲ To"
_LEAST_BAND, _SCROLL_BAR = 110, 14
_COUNTED = 16  # situations whose counts are measured
_LONGEST_AMOUNT = 30  # characters
_SAMPLE = 200  # labels that are measured to size a column


# By situation: a count that has no other beside it yet, so that the model holds only a plain 1.
LoneCounts = dict[int, list[float]]


class Cell(NamedTuple):
    situation: int
    state: int


@dataclass
class Track:
    """One direction of the grid: frozen heads, a scrolling body of equal cells, a frozen tail."""

    heads: list[int] = field(default_factory=list)
    size: int = 1
    count: int = 0
    tail: int = 0
    extent: int = 0
    offset: int = 0

    @property
    def start(self) -> int:
        return sum(self.heads)

    @property
    def window(self) -> int:
        """The length of the body that shows."""
        return max(0, min(self.count * self.size, self.extent - self.start - self.tail))

    @property
    def overflow(self) -> int:
        return self.count * self.size - self.window

    @property
    def visible(self) -> range:
        last = math.ceil((self.offset + self.window) / self.size)
        return range(self.offset // self.size, min(self.count, last))

    def span(self, first: int, stop: int | None = None) -> tuple[int, int]:
        """The start and length of one index, or of the part of a run in the body that shows."""
        if first < 0:
            return sum(self.heads[:first]), self.heads[first]
        if first >= self.count:
            return self.start + self.window, self.tail
        if stop is None:
            return self.start + first * self.size - self.offset, self.size
        begin, end = (min(max(i * self.size - self.offset, 0), self.window) for i in (first, stop))
        return self.start + begin, end - begin

    def index_at(self, position: int) -> int | None:
        for index, end in enumerate(accumulate(self.heads), start=-len(self.heads)):
            if position < end:
                return index
        if position < self.start + self.window:
            return self.nearest(position)
        return self.count if position < self.start + self.window + self.tail else None

    def nearest(self, position: int) -> int:
        """The body's index at a position, which may lie outside the view."""
        return max(0, min(self.count - 1, (position - self.start + self.offset) // self.size))

    def offset_showing(self, index: int) -> int:
        if not 0 <= index < self.count:
            return self.offset
        return min(max(self.offset, (index + 1) * self.size - self.window), index * self.size)


class Geometry:
    def __init__(
        self,
        table: NodeTable,
        metrics: QFontMetrics,
        size: QSize,
        transposed: bool,
        numbered: bool,
        lone_counts: LoneCounts | None = None,
    ) -> None:
        self.table, self._metrics = table, metrics
        self.counting = lone_counts is not None and table.takes_counts  # cells show counts
        self._lone_counts = {} if lone_counts is None else lone_counts
        # A bare list of options reads best downwards.
        self.transposed = transposed = table.is_matrix or (transposed and table.situations > 0)
        self.numbered = numbered and not table.is_utility
        self.name_index = -1 - self.numbered  # the situation index of the states' names
        row = metrics.height() + 6
        node, tail = table.node, not table.is_utility
        own = node.states or ("Utility",)
        cell = self._width(self._widest_numbers(), 68 if table.is_matrix else 76, 200)
        if table.inputs or table.node.repeats:
            cell = max(cell, self._width(self._formulas_on_show(), 0, 240))
        values = [numbers.shown(n, table.mark) for n in node.state_values or () if n is not None]
        number = self._width([f"= {value}" for value in values], 84, 200)
        counted = filter(None, map(self.counts, range(min(table.situations, _COUNTED))))
        totals = self._width([self.total(counts) for counts in counted], 0, 200)
        cell = max(cell, totals - 24 * transposed if self.counting or not transposed else 0)
        if transposed:
            sums = max(66 if table.is_matrix else 84, totals) * tail
            cell = self._width(own, cell, 96 if table.is_matrix else 150)
            cell = max(cell, number * self.numbered)
            self.bands, widths = self._side_bands(size.width(), cell * table.width + sums)
            heads = [row + self._second_line(own, cell), *[row] * self.numbered]
            self.situations = Track(heads, row, table.situations)
            self.states = Track(widths, cell, table.width, sums)
        else:
            self.bands = self._folded(max(3, size.height() // row - min(table.width, 3) - tail))
            names = self._width([level.label for level in table.levels], 104, 220)
            names = self._width(own, names, 220)
            for level in table.levels:
                most = 330 if table.noisy and level is table.levels[0] else 150
                cell = max(cell, self._width(_headings(level), 0, most) // level.ends[0])
            cell = cell if table.situations > 1 else max(cell, 120)
            cell = min(cell, (2**31 - 1) // max(1, table.situations))  # a scroll bar's range
            self.situations = Track([names, *[number] * self.numbered], cell, table.situations)
            heads = [row] * len(self.bands)
            if self.bands[-1]:  # the innermost parent's states have the least room
                more = self._second_line(table.levels[-1].names, cell * table.levels[-1].ends[0])
                if row * (len(heads) + min(table.width, 3) + tail) + more <= size.height():
                    heads[-1] += more
            self.states = Track(heads, row, table.width, row * tail)
        tracks = self.situations, self.states
        self.across, self.down = reversed(tracks) if transposed else tracks

    def counts(self, situation: int) -> list[float] | None:
        lone = self._lone_counts.get(situation)
        if lone and self.table.values[situation].tolist() == [float(n > 0) for n in lone]:
            return lone
        return self.table.counts(situation)

    def total(self, counts: list[float]) -> str:
        return f"n = {numbers.shown(sum(counts), self.table.mark, 9)}"

    def box(self, situations: tuple[int, int], states: tuple[int, int]) -> QRect:
        (x, width), (y, height) = (states, situations) if self.transposed else (situations, states)
        return QRect(x, y, width, height)

    def rect(self, cell: Cell) -> QRect:
        return self.box(self.situations.span(cell.situation), self.states.span(cell.state))

    def positions(self, point: QPoint) -> tuple[int, int]:
        """How far along the situations and along the states a point is."""
        return (point.y(), point.x()) if self.transposed else (point.x(), point.y())

    def cell_at(self, point: QPoint) -> Cell | None:
        along, across = self.positions(point)
        situation, state = self.situations.index_at(along), self.states.index_at(across)
        return None if situation is None or state is None else Cell(situation, state)

    def run(self, cell: Cell) -> range:
        """The situations under a parent's header cell, or over a sum."""
        if cell.state >= 0:
            return range(cell.situation, cell.situation + 1)
        band = self.bands[cell.state]
        return self.table.levels[band[-1]].run(cell.situation) if band else range(1)

    def _folded(self, count: int) -> list[range]:
        """The parents in each band of headers. If there is no room, the outer ones share one."""
        levels = len(self.table.levels)
        shared = max(levels - count + 1, min(1, levels))
        return [range(shared), *(range(level, level + 1) for level in range(shared, levels))]

    def _side_bands(self, width: int, body: int) -> tuple[list[range], list[int]]:
        levels, most = self.table.levels, 300 if self.table.noisy else 180
        room, spare = width * 2 // 3, (width - body - _SCROLL_BAR) // max(1, len(levels))
        if self.table.is_matrix and spare >= _LEAST_BAND:  # its rows and columns are read together
            most = min(most, spare)
        widths = [self._width((level.label, *_headings(level)), 44, most) for level in levels]
        if self.table.is_matrix:
            widths[-1] = self._width((MATRIX_CORNER, *_headings(levels[-1])), 44, most)
        if sum(widths) <= room:
            return self._folded(max(1, len(levels))), widths or [104]
        kept = sum(total <= room * 2 // 3 for total in accumulate(reversed(widths)))
        return self._folded(kept + 1), [room // 3, *widths[len(widths) - kept :]]

    def _second_line(self, labels: Sequence[str], width: int) -> int:
        """Its height, if any of these needs one."""
        longest = sorted(labels[: 5 * _SAMPLE], key=len)[-8:]
        wanted = any(wants_two_lines(each, self._metrics, width - 2 * PADDING) for each in longest)
        return wanted * self._metrics.lineSpacing()

    def _widest_numbers(self) -> list[str]:
        table = self.table
        if not table.situations or table.is_picked:
            return []
        sample = table.in_period.ravel()[:: max(1, table.values.size // _SAMPLE)].tolist()
        tiniest = float(table.in_period.min(initial=1, where=table.in_period > 0))
        largest = np.abs(table.in_period).max(initial=0, where=np.isfinite(table.in_period))
        extremes = -float(largest) * (not table.is_matrix), tiniest
        return [table.shown(value) for value in (*extremes, *set(sample[:_SAMPLE]))]

    def _formulas_on_show(self) -> list[str]:
        unknown = self.table.varying[:_SAMPLE] & np.isnan(self.table.in_period[:_SAMPLE])
        cells = zip(*unknown.nonzero(), strict=True)
        return [self.table.varying_text(*cell) for cell in islice(cells, _SAMPLE)]

    def _width(self, labels: list[str] | tuple[str, ...], least: int, most: int) -> int:
        """A number gets all the room that it needs."""
        for label in sorted(labels[: 5 * _SAMPLE], key=len)[-8:]:
            wanted = self._metrics.horizontalAdvance(label) + 2 * PADDING + 6
            is_amount = wanted > most and len(label) <= _LONGEST_AMOUNT and numbers.readings(label)
            least = max(least, wanted if is_amount else min(most, wanted))
        return least


def _headings(level: Level) -> list[str]:
    return [DOES_NOT_HAPPEN] * level.conditional + list(level.names)
