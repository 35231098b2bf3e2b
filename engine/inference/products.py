"""Computing one message from two others. ``kernels`` explains their entries."""

import math
from typing import cast

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.compiler.plan import (
    ENTRIES,
    FIRST_AXIS,
    LAST_AXIS,
)
from engine.inference.state import (
    Settings,
    Status,
)
from engine.jit import inner, kernel

BLOCK = 256  # most entries in the inner loops' offset tables, unless one axis is longer
# Given a literal, Numba would compile the callee a second time.
ZERO, ONE = cast(int, np.int64(0)), cast(int, np.int64(1))


@kernel
def contract(
    branches: Ints,
    axes: Ints,
    sizes: Ints,
    cells: Floats,
    settings: Settings,
    status: Status,
    strides: Ints,
    offsets: Array,
    message: int,
    first: int,
    second: int,
    part: int,
    parts: int,
) -> float:
    """Compute one of ``parts`` shares of a message from two others, and return its largest p.

    The kept axes and the summed axes are each split into fast ones, whose offsets into both inputs
    are tabulated, and slow ones, which are decoded once for each block.
    """
    # strides[0] and [1] are by variable; [2] lists the kept variables, then the summed ones.
    kept = 0
    for axis in range(
        branches[message >> 1, LAST_AXIS] - 1, branches[message >> 1, FIRST_AXIS] - 1, -1
    ):
        strides[2, kept] = axes[axis]
        strides[3, axes[axis]] = 1
        kept += 1
    listed = kept
    larger_first = branches[first >> 1, ENTRIES] >= branches[second >> 1, ENTRIES]
    if not larger_first:
        first, second = second, first
    for side in range(2):
        branch, stride = (second if side else first) >> 1, 2
        for axis in range(branches[branch, LAST_AXIS] - 1, branches[branch, FIRST_AXIS] - 1, -1):
            variable = axes[axis]
            strides[side, variable] = stride
            stride *= sizes[variable]
            if not strides[3, variable]:
                strides[3, variable] = 1
                strides[2, listed] = variable
                listed += 1
    slow_kept, width, blocks = _tabulate(sizes, strides, offsets[0], ZERO, kept)
    slow_summed, depth, layers = _tabulate(sizes, strides, offsets[1], kept, listed)

    across, along = offsets[0], offsets[1]
    out = 2 * branches[message >> 1, message & 1]
    first_at = 2 * branches[first >> 1, first & 1]
    second_at = 2 * branches[second >> 1, second & 1]
    plain = settings.tilt == 0 and not settings.logs
    peak, faintest = -math.inf, status.faintest
    one = np.uint64(1)  # unsigned indices spare Numba the test for negative ones
    for block in range(blocks * part // parts, blocks * (part + 1) // parts):
        a, b = _decode(sizes, strides, slow_kept, kept, block)
        a, b, start = a + first_at, b + second_at, out + 2 * block * width
        for layer in range(layers if plain else 0):
            layer_a, layer_b = _decode(sizes, strides, slow_summed, listed, layer)
            for entry in range(np.uint64(width)):
                at = np.uint64(start) + entry + entry
                row_a = np.uint64(a + layer_a) + across[entry, 0]
                row_b = np.uint64(b + layer_b) + across[entry, 1]
                mass, total = (cells[at], cells[at + one]) if layer else (0.0, 0.0)
                for term in range(np.uint64(depth)):
                    i, j = row_a + along[term, 0], row_b + along[term, 1]
                    p = cells[i] * cells[j]
                    mass += p
                    total += p * (cells[i + one] + cells[j + one])
                if layer == layers - 1:
                    total = total / mass if mass != 0 else 0.0
                    peak = max(peak, mass)
                    faintest = min(faintest, mass if mass > 0 else 1.0)
                cells[at], cells[at + one] = mass, total
        for index in range(0 if plain else width):
            mass, value = _tilted_entry(
                sizes, cells, settings, strides, along, slow_summed, listed, depth, layers,
                a + np.int64(across[index, 0]), b + np.int64(across[index, 1]),
            )  # fmt: skip
            cells[start + 2 * index], cells[start + 2 * index + 1] = mass, value
            peak = max(peak, mass)
            faintest = min(faintest, mass if mass > 0 else 1.0)
    status.faintest = min(faintest, status.faintest)
    for index in range(listed):
        variable = strides[2, index]
        strides[0, variable] = strides[1, variable] = strides[3, variable] = 0
    return peak


@inner
def _tabulate(
    sizes: Ints, strides: Ints, offsets: Array, start: int, stop: int
) -> tuple[int, int, int]:
    """Tabulate the fast listed axes. Gives the first slow one, and the fast and the slow count."""
    offsets[0, 0] = offsets[0, 1] = 0
    fast = 1
    while start < stop and (fast == 1 or fast * sizes[strides[2, start]] <= BLOCK):
        variable = strides[2, start]
        step_a, step_b = np.uint64(strides[0, variable]), np.uint64(strides[1, variable])
        for index in range(np.uint64(fast * (sizes[variable] - 1))):
            offsets[index + np.uint64(fast), 0] = offsets[index, 0] + step_a
            offsets[index + np.uint64(fast), 1] = offsets[index, 1] + step_b
        fast *= sizes[variable]
        start += 1
    slow = 1
    for axis in range(start, stop):
        slow *= sizes[strides[2, axis]]
    return start, fast, slow


@inner
def _decode(sizes: Ints, strides: Ints, start: int, stop: int, index: int) -> tuple[int, int]:
    a = b = 0
    for axis in range(start, stop):
        variable = strides[2, axis]
        rest = index // sizes[variable]
        state, index = index - rest * sizes[variable], rest
        a += state * strides[0, variable]
        b += state * strides[1, variable]
    return a, b


@inner
def _tilted_entry(
    sizes: Ints,
    cells: Floats,
    settings: Settings,
    strides: Ints,
    along: Array,
    slow: int,
    listed: int,
    depth: int,
    layers: int,
    row_a: int,
    row_b: int,
) -> tuple[float, float]:
    """One entry, for any tilt and with p perhaps in logarithms. A first pass finds the scales."""
    tilt, logs = settings.tilt, settings.logs != 0
    top_p = top_v = -math.inf
    mass = total = excess = 0.0
    for phase in range(2):
        for layer in range(layers):
            a, b = _decode(sizes, strides, slow, listed, layer)
            for term in range(depth):
                i = np.uint64(row_a + a) + along[term, 0]
                j = np.uint64(row_b + b) + along[term, 1]
                p = cells[i] + cells[j] if logs else cells[i] * cells[j]
                if p == (-math.inf if logs else 0.0):
                    continue
                value = cells[i + np.uint64(1)] + cells[j + np.uint64(1)]
                if not phase:
                    top_p, top_v = max(top_p, p), max(top_v, tilt * value)
                    continue
                p = math.exp(p - top_p) if logs else p
                mass += p
                if tilt == 0:
                    total += p * value
                elif value > -math.inf:
                    # ``excess`` sums exp(x) − 1, which keeps its digits when the tilt is slight.
                    x = tilt * value - top_v
                    weight = math.exp(x) if x < -1e-4 else 1 + x + x * x * (0.5 + x / 6)
                    total += p * weight
                    excess += p * (weight - 1 if x < -1e-4 else x + x * x * (0.5 + x / 6))
                else:
                    excess -= p
    if mass == 0:
        return -math.inf if logs else 0.0, 0.0
    mean = total / mass
    if tilt != 0:
        mean = (top_v + (math.log1p(excess / mass) if mean > 0.5 else math.log(mean))) / tilt
    return top_p + math.log(mass) if logs else mass, mean


@kernel
def rescale(branches: Ints, cells: Floats, settings: Settings, message: int, peak: float) -> None:
    """Keep the largest p near 1. Values are conditional, so the scale is never needed again."""
    logs = settings.logs != 0
    if is_possible(peak, settings) and (abs(peak) > 14 if logs else not 1e-6 < peak < 1e6):
        start = 2 * branches[message >> 1, message & 1]
        for at in range(start, start + 2 * branches[message >> 1, ENTRIES], 2):
            cells[at] = cells[at] - peak if logs else cells[at] / peak


@inner
def is_possible(p: float, settings: Settings) -> bool:
    return bool(p != (-math.inf if settings.logs else 0.0))
