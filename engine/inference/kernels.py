"""The compiled core that every method runs on.

A message is a table of pairs: a probability p, known up to scale, and a conditional value v. Pairs
combine as (p₁p₂, v₁ + v₂), and marginalise to Σp and the tilted mean of v (see ``Network``).
Message 2b runs up branch b of the plan, and message 2b + 1 runs down it.

Work is given as steps, each a leaf and an action. All messages that point toward the *focus*, the
leaf last visited, are current, so a step recomputes at most the path to its leaf, and of that only
the messages whose inputs have newer stamps.
"""

import math

from engine.arrays import Array, Ints
from engine.compiler.plan import (
    ABOVE,
    ENTRIES,
    LAST_AXIS,
    LEFT,
    RIGHT,
    UP,
    WORK,
    Layout,
)
from engine.inference.products import ONE, ZERO, contract, is_possible, rescale
from engine.inference.state import (
    Scratch,
    State,
)
from engine.inference.visits import (
    JUDGE,
    MEASURE,
    POWER,
    PULL,
    SCRAMBLE,
    SETTLE,
    SKIP,
    TIE,
    decide,
    is_settled,
    pull,
)
from engine.jit import inner, linear_kernel

OVERHEAD = 64  # what setting up a message costs, in entries


@linear_kernel
def run(
    steps: Ints, layout: Layout, state: State, scratch: Scratch, given: Array, found: Array
) -> None:
    """Carry out the steps, which are rows of (leaf, action), from ``status.step`` on.

    Returns early once the work passes its quota, or with a large message pending for the caller to
    compute. Calling again resumes. The last two are the boxed ``Settings`` and ``Status``.
    """
    branches, axes, sizes = layout
    cells, stamps, policies, choices = state
    strides, offsets, path = scratch
    settings, status = given[0], found[0]
    quota, status.pending = status.work + settings.quota, -1
    root = len(branches) - 1
    while status.step < len(steps):
        leaf, action = steps[status.step, 0], steps[status.step, 1]
        if action == SETTLE and is_settled(branches, axes, sizes, choices, status, leaf):
            action = SKIP
        if action != SKIP:
            for index in range(_route(branches, status.focus, leaf, path)):
                message = path[index]
                branch = join = message >> 1
                if message & 1:
                    join = branches[branch, ABOVE]
                    sibling = branches[join, LEFT] + branches[join, RIGHT] - branch
                    first, second = 2 * join + 1, 2 * sibling
                else:
                    first, second = 2 * branches[join, LEFT], 2 * branches[join, RIGHT]
                if stamps[message] > max(stamps[first], stamps[second]):
                    continue
                if status.work > quota:
                    return
                status.work += branches[join, WORK] + OVERHEAD
                status.stamp += 1
                stamps[message] = status.stamp
                if branches[join, WORK] >= settings.large:
                    status.pending, status.first, status.second = message, first, second
                    return
                peak = contract(
                    branches, axes, sizes, cells, settings, status, strides, offsets,
                    message, first, second, ZERO, ONE,
                )  # fmt: skip
                rescale(branches, cells, settings, message, peak)
            status.focus = leaf

        changed = False
        if action in (MEASURE, JUDGE):
            # No route uses the root's upward message, so the total can go there.
            contract(
                branches, axes, sizes, cells, settings, status, strides, offsets,
                2 * root, 2 * leaf, 2 * leaf + 1, ZERO, ONE,
            )  # fmt: skip
            at = 2 * branches[root, UP]
            status.value = cells[at + 1] if is_possible(cells[at], settings) else math.nan
            if action == JUDGE:
                status.accepted = status.value >= status.record - TIE * abs(status.record)
                status.record = max(status.record, status.value)
        elif action == PULL:
            changed = pull(branches, cells, stamps, settings, status, leaf)
        elif action > PULL:
            options = sizes[axes[branches[leaf, LAST_AXIS] - 1]]
            status.work += (20 if POWER <= action <= SCRAMBLE else 4) * branches[leaf, ENTRIES]
            changed = decide(
                branches, cells, policies, choices, settings, status, leaf, options, action
            )
        if changed:
            status.stamp += 1
            stamps[2 * leaf] = status.stamp
        status.step += 1
        status.work += 8


@inner
def _route(branches: Ints, start: int, goal: int, path: Ints) -> int:
    """List the messages from one leaf to another. From −1, all that point toward the goal."""
    count, back = 0, len(path)
    if start < 0:
        start, above_goal = len(branches) - 1, goal
        for branch in range(start):
            if branch == above_goal:
                above_goal = branches[branch, ABOVE]
            elif branches[branch, LEFT] >= 0:
                path[count] = 2 * branch
                count += 1
    # A join has a higher number than all below it, so the lower end is the one to climb.
    while start != goal:
        if start < goal:
            if branches[start, LEFT] >= 0:
                path[count] = 2 * start
                count += 1
            start = branches[start, ABOVE]
        else:
            back -= 1
            path[back] = 2 * goal + 1
            goal = branches[goal, ABOVE]
    for index in range(back, len(path)):
        path[count] = path[index]
        count += 1
    return count
