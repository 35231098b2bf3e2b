"""The inner loop of ordered elimination: one step, on many *lanes* of a table side by side."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inner, kernel

SIZE, IN_SOURCE, IN_GIVEN = range(3)  # the columns of ``axes``; the last two are strides


@kernel
def contract(
    source: Floats,
    given: Floats,
    axes: Ints,
    offset: int,
    sign: float,
    first: int,
    last: int,
    result: Floats,
) -> None:
    """Fill in some rows of the result, from the product of ``source`` and ``given``.

    Tables are [plane, row, lane], and ``given`` is the same in all lanes and starts at ``offset``.
    Plane 0 holds weights, and any plane 1 gains. The first of the ``axes`` is summed out if
    ``sign`` is 0. Otherwise it is a decision, which takes the most or the least, and the second is
    its event or has size 1. The others number the result's rows.
    """
    options, events, lanes = axes[0, SIZE], axes[1, SIZE], source.shape[2]
    worth, digits = (
        np.empty((options * events if sign else 1, lanes)),
        np.empty(len(axes), np.int64),
    )
    here, there, rest = 0, offset, first
    for axis in range(len(axes) - 1, 1, -1):
        rest, digits[axis] = divmod(rest, axes[axis, SIZE])
        here += digits[axis] * axes[axis, IN_SOURCE]
        there += digits[axis] * axes[axis, IN_GIVEN]
    for row in range(first, last):
        for plane in range(len(result)):
            for option in range(options):
                for event in range(events):
                    own = here + option * axes[0, IN_SOURCE] + event * axes[1, IN_SOURCE]
                    other = there + option * axes[0, IN_GIVEN] + event * axes[1, IN_GIVEN]
                    slot, scale = (option * events + event, sign) if sign else (0, 1.0)
                    weight = scale * given[0, other]
                    if sign or option == 0:
                        for lane in range(lanes):
                            worth[slot, lane] = weight * source[plane, own, lane]
                    else:
                        for lane in range(lanes):
                            worth[slot, lane] += weight * source[plane, own, lane]
                    if plane:
                        gain = given[1, other]
                        for lane in range(lanes):
                            worth[slot, lane] += gain * source[0, own, lane]
            if sign:
                _choose(worth, options, events)
            slot, scale = (events - 1, sign) if sign else (0, 1.0)
            for lane in range(lanes):
                result[plane, row, lane] = scale * worth[slot, lane]
        for axis in range(len(axes) - 1, 1, -1):
            digits[axis] += 1
            here, there = here + axes[axis, IN_SOURCE], there + axes[axis, IN_GIVEN]
            if digits[axis] < axes[axis, SIZE]:
                break
            here -= digits[axis] * axes[axis, IN_SOURCE]
            there -= digits[axis] * axes[axis, IN_GIVEN]
            digits[axis] = 0


@inner
def _choose(worth: Floats, options: int, events: int) -> None:
    """Leave the best in the first option's last event.

    Bit i of an event says whether it includes the reading's state i. Each of the first option's
    events comes to hold the best way to share its states among the options so far.
    """
    lanes = worth.shape[1]
    for option in range(1, options):
        own = option * events
        if events == 1:
            for lane in range(lanes):
                value, best = worth[own, lane], worth[0, lane]
                worth[0, lane] = value if value > best else best
            continue
        for event in range(events - 1, 0 if option < options - 1 else events - 2, -1):
            part = event
            while part:  # the empty event is worth nothing
                for lane in range(lanes):
                    value = worth[own + part, lane] + worth[event ^ part, lane]
                    best = worth[event, lane]
                    worth[event, lane] = value if value > best else best
                part = (part - 1) & event
