"""Kernels that write tables into the leaves' messages. ``found`` is the boxed ``Status``."""

import math

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints
from engine.compiler.plan import DOWN, ENTRIES, FIRST_ROW, LAST_AXIS, LEFT, TWIN, UP, Layout
from engine.inference.state import CHOSEN, State
from engine.jit import linear_kernel


@linear_kernel
def reset(layout: Layout, state: State, logs: bool, found: Array, tables: int) -> None:
    """Make policies and links uniform, and every message stale. The first leaves hold tables."""
    branches, axes, sizes = layout
    cells, stamps, _, choices = state
    status = found[0]
    status.stamp, status.focus, status.close_call = status.stamp + 2, -1, 0.0
    for branch in range(len(branches)):
        stamps[2 * branch + 1] = 0
        if branches[branch, LEFT] >= 0:
            continue
        stamps[2 * branch] = status.stamp
        start, entries = branches[branch, UP], branches[branch, ENTRIES]
        if branch >= tables or branches[branch, FIRST_ROW] >= 0:
            blank = branch >= tables and branches[branch, TWIN] < 0
            p = 1.0 if blank else 1 / sizes[axes[branches[branch, LAST_AXIS] - 1]]
            for at in range(2 * start, 2 * (start + entries), 2):
                cells[at], cells[at + 1] = math.log(p) if logs else p, 0.0
    for row in range(choices.shape[1]):
        choices[CHOSEN, row] = 0
    above_root = 2 * branches[-1, DOWN]
    cells[above_root], cells[above_root + 1], stamps[-1] = 0.0 if logs else 1.0, 0.0, 1


@linear_kernel
def store_probabilities(cells: Floats, logs: bool, start: int, probabilities: Floats) -> float:
    """Write them from this entry on, with no value. Gives the smallest that is positive."""
    faintest = 1.0
    for entry in range(len(probabilities)):
        p, at = probabilities[entry], np.uint64(2 * (start + entry))
        faintest = min(faintest, p if p > 0 else 1.0)
        cells[at], cells[at + np.uint64(1)] = math.log(max(p, 0.0)) if logs else p, 0.0
    return faintest


@linear_kernel
def store_scores(
    branches: Ints, state: State, logs: bool, found: Array, first: int, scores: Floats, on: Bools
) -> tuple[float, float, float, float]:
    """Write the utility tables, which lie end to end, into the leaves from ``first`` on.

    One that is not ``on`` counts as 0, and one far from 0 is shifted so that its differences keep
    their digits. Gives the total shift, lowest score and range, and the least size of any score.
    """
    (cells, stamps, _, _), status = state, found[0]
    offset, floor, span, finest = 0.0, 0.0, 0.0, math.inf
    for leaf in range(first, first + len(on)):
        start = branches[leaf, UP] - branches[first, UP]
        end, low, high = start + branches[leaf, ENTRIES], math.inf, -math.inf
        for entry in range(start, end):
            if scores[entry] > -math.inf:
                low, high = min(low, scores[entry]), max(high, scores[entry])
        if high < low or not on[leaf - first]:
            low = high = 0.0
        shift = low if low > high - low else high if -high > high - low else 0.0
        offset, floor, span = offset + shift, floor + (low - shift), span + (high - low)
        changed = stamps[2 * leaf] == 0
        for entry in range(start, end):
            at = 2 * (branches[first, UP] + entry)
            value = scores[entry] - shift if on[leaf - first] else 0.0
            finest = min(finest, abs(value) if value else math.inf)
            changed = changed or value != cells[at + 1]
            cells[at], cells[at + 1] = 0.0 if logs else 1.0, value
        if changed:
            status.stamp, status.focus = status.stamp + 1, -1
            stamps[2 * leaf] = status.stamp
    return offset, floor, span, finest
