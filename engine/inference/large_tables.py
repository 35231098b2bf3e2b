"""A message from a large table of probabilities, read where it lies and in its own order.

Copying such a table among the messages takes longer than using it, and doubles its size.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.plan import FIRST_AXIS, LAST_AXIS, Layout
from engine.jit import inner, kernel, summing

LARGE, TIMES_LARGER = 2**15, 4  # entries of such a table; than the two messages
_FAINT = 1e-30  # a smaller p is left to the usual kernel, so that no underflow goes unnoticed


@kernel
def contract(
    layout: Layout, cells: Floats, table: Floats, leaf: int, other: int, message: int
) -> tuple[float, float]:
    """Compute a message from a leaf's table and another message, neither having a variable that
    the table lacks. Gives its largest p and its least positive one; or −1, with nothing done.
    """
    branches, axes, sizes = layout
    scope = axes[branches[leaf, FIRST_AXIS] : branches[leaf, LAST_AXIS]]
    lengths, last = sizes[scope], len(scope) - 1
    taken, from_steps = _in_table_order(layout, scope, other)
    given, to_steps = _in_table_order(layout, scope, message)
    weights, sums = np.empty((2, len(taken))), np.zeros((2, len(given)))
    for entry in range(len(taken)):
        p = cells[taken[entry]]
        if 0 < p < _FAINT:
            return -1.0, 0.0
        weights[0, entry], weights[1, entry] = p, p * cells[taken[entry] + 1]

    # A row is the last axes, as many as lie alike in both messages. A block is the next few.
    is_weighted, is_kept, width = from_steps[last] != 0, to_steps[last] != 0, 1
    while last >= 0 and (from_steps[last] != 0) == is_weighted and (to_steps[last] != 0) == is_kept:
        width, last = width * lengths[last], last - 1
    half = (last + 1) // 2
    from_block, to_block = _offsets(lengths[:half], from_steps), _offsets(lengths[:half], to_steps)
    from_row = _offsets(lengths[half : last + 1], from_steps[half:])
    to_row = _offsets(lengths[half : last + 1], to_steps[half:])
    for block in range(len(from_block)):
        _add_rows(
            table[block * len(from_row) * width :], width, is_weighted, is_kept,
            weights, from_block[block], from_row, sums, to_block[block], to_row,
        )  # fmt: skip

    peak, faintest = 0.0, 1.0
    for entry in range(len(given)):
        mass = sums[0, entry]
        cells[given[entry]], cells[given[entry] + 1] = mass, sums[1, entry] / mass if mass else 0.0
        peak, faintest = max(peak, mass), min(faintest, mass if mass > 0 else 1.0)
    return peak, faintest


@summing
def _add_rows(
    table: Floats,
    width: int,
    is_weighted: bool,
    is_kept: bool,
    weights: Floats,
    from_block: int,
    from_row: Ints,
    sums: Floats,
    to_block: int,
    to_row: Ints,
) -> None:
    """A loop for each case, with unsigned indices, so that each becomes vector instructions."""
    count = np.uint64(width)
    for row in range(len(from_row)):
        at = np.uint64(row * width)
        source, target = np.uint64(from_block + from_row[row]), np.uint64(to_block + to_row[row])
        p, pv, mass, total = weights[0, source], weights[1, source], 0.0, 0.0
        if is_weighted and is_kept:
            for k in range(count):
                sums[0, target + k] += table[at + k] * weights[0, source + k]
                sums[1, target + k] += table[at + k] * weights[1, source + k]
        elif is_weighted:
            for k in range(count):
                mass += table[at + k] * weights[0, source + k]
                total += table[at + k] * weights[1, source + k]
        elif p != 0 and is_kept:
            for k in range(count):
                sums[0, target + k] += table[at + k] * p
                sums[1, target + k] += table[at + k] * pv
        elif p != 0:
            for k in range(count):
                mass += table[at + k]
            mass, total = mass * p, mass * pv
        sums[0, target] += mass
        sums[1, target] += total


@inner
def _in_table_order(layout: Layout, scope: Ints, message: int) -> tuple[Ints, Ints]:
    """Where a message's entries lie among the cells, were its axes in the table's order.

    And, for each of the table's axes, its step in that order: 0 if the message lacks it.
    """
    branches, axes, sizes = layout
    strides, steps, lengths = np.zeros_like(scope), np.zeros_like(scope), np.ones_like(scope)
    stride, step = 2, 1
    for axis in range(
        branches[message >> 1, LAST_AXIS] - 1, branches[message >> 1, FIRST_AXIS] - 1, -1
    ):
        for place in range(len(scope)):
            if scope[place] == axes[axis]:
                strides[place], lengths[place] = stride, sizes[axes[axis]]
        stride *= sizes[axes[axis]]
    for place in range(len(scope) - 1, -1, -1):
        steps[place] = step if strides[place] else 0
        step *= lengths[place]
    places = _offsets(lengths, strides)
    for entry in range(len(places)):
        places[entry] += 2 * branches[message >> 1, message & 1]
    return places, steps


@inner
def _offsets(lengths: Ints, steps: Ints) -> Ints:
    """Of every combination of some axes, the last changing fastest."""
    offsets, filled = np.zeros(lengths.prod(), np.int64), 1
    for axis in range(len(lengths) - 1, -1, -1):
        for entry in range(filled, filled * lengths[axis]):
            offsets[entry] = offsets[entry - filled] + steps[axis]
        filled *= lengths[axis]
    return offsets
