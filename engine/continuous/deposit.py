"""Sharing out probability among the points of a grid.

A value between two points goes to both, in the shares that keep its mean. That is the same as
drawing a line between the values of the two, so the error falls with the square of their distance.
"""

import numpy as np

from engine.arrays import Floats
from engine.jit import inner, linear_kernel


@linear_kernel
def deposit(
    values: Floats,
    weights: Floats,
    joined: bool,
    levels: Floats,
    low: float,
    high: float,
    out: Floats,
) -> None:
    """Adds each row of ``values`` to that row of ``out``, but for what lies outside the two ends.

    If they are ``joined``, the value and its density run in a line from each point to the next.
    Beyond the grid, its end takes all. What is not finite is passed over.
    """
    for row in range(len(values)):
        cell = 0
        for point in range(len(weights) - joined):
            start, end = values[row, point], values[row, point + joined]
            first, last = weights[point], weights[point + joined]
            if end < start:
                start, end, first, last = end, start, last, first
            if not (np.isfinite(start) and np.isfinite(end)) or end < low or start > high:
                continue
            if start == end:
                cell = _add(out[row], levels, cell, start, (first + last) / 2)
                continue
            here, stop, span = max(start, low), min(end, high), end - start
            while here < stop:
                cell = _find(levels, cell, here)
                ahead = (
                    levels[cell] if here < levels[cell] else levels[min(cell + 1, len(levels) - 1)]
                )
                there = min(ahead, stop) if ahead > here else stop
                near = first + (last - first) * (here - start) / span
                far = first + (last - first) * (there - start) / span
                if near + far > 0:
                    centre = here + (there - here) * (near + 2 * far) / (3 * (near + far))
                    _add(out[row], levels, cell, centre, (near + far) / 2 * (there - here) / span)
                here = there


@inner
def _find(levels: Floats, guess: int, value: float) -> int:
    """The last point that is not above a value, or else the first point."""
    for cell in range(guess, min(guess + 2, len(levels) - 1)):
        if levels[cell] <= value < levels[cell + 1]:
            return cell
    low, high = 0, len(levels)
    while high - low > 1:
        middle = (low + high) // 2
        if levels[middle] <= value:
            low = middle
        else:
            high = middle
    return low


@inner
def _add(out: Floats, levels: Floats, guess: int, value: float, mass: float) -> int:
    cell = _find(levels, guess, value)
    if value <= levels[cell] or cell == len(levels) - 1:
        out[cell] += mass
    else:
        part = (value - levels[cell]) / (levels[cell + 1] - levels[cell])
        out[cell] += mass * (1 - part)
        out[cell + 1] += mass * part
    return cell
