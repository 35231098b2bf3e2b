"""The compiled core that every method runs on.

A message is a table of pairs: a probability p, known up to scale, and a conditional value v. Pairs
combine as (p₁p₂, v₁ + v₂), and marginalise to Σp and the tilted mean of v (see ``Network``).
Message 2b runs up branch b of the plan, and message 2b + 1 runs down it.

Work is given as steps, each a leaf and an action. All messages that point toward the *focus*, the
leaf last visited, are current, so a step recomputes at most the path to its leaf, and of that only
the messages whose inputs have newer stamps.

These kernels share one file because Numba's cache misses a change to a callee in another.
"""

import math
from typing import cast

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.compiler.plan import (
    ABOVE,
    DOWN,
    ENTRIES,
    FIRST_AXIS,
    FIRST_ROW,
    LAST_AXIS,
    LEFT,
    RIGHT,
    TWIN,
    UP,
    WORK,
    Layout,
)
from engine.inference.state import (
    ANCHOR,
    CHOSEN,
    KEPT,
    LOG_POLICY,
    OPTION_VALUE,
    Scratch,
    Settings,
    State,
    Status,
)
from engine.jit import inner, kernel, linear_kernel

(
    SKIP,
    VISIT,  # bring the leaf's incoming message up to date
    PULL,  # a link's leaf takes the message that its twin last received
    APPRAISE,  # record the options' values and leave the policy alone
    BEST,  # best response; a tie keeps the present choice
    SHARE,  # the zero-temperature limit: the best options share the row equally
    POWER,  # log-policy ← memory · anchor + gain · log belief + noise
    MIRROR,  # log-policy += gain · option values, scaled by their spread
    SCRAMBLE,  # random log-policy
    SHAKE,  # random choices
    MEASURE,  # put the value of all present policies in ``status.value``
    JUDGE,  # accept the trial if it is no worse than ``status.record``
    SETTLE,  # keep this decision's choices if the trial was accepted, else restore them
) = range(13)

BLOCK = 256  # most entries in the inner loops' offset tables, unless one axis is longer
OVERHEAD = 64  # what setting up a message costs, in entries
TIE = 1e-13  # relative difference that rounding could cause
_CLOSE = 1e-7  # relative difference that has lost half of its digits
_LOWEST_LOG = -600.0
# Given a literal, Numba would compile the callee a second time.
_ZERO, _ONE = cast(int, np.int64(0)), cast(int, np.int64(1))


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
        if action == SETTLE and _settled(branches, axes, sizes, choices, status, leaf):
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
                    message, first, second, _ZERO, _ONE,
                )  # fmt: skip
                rescale(branches, cells, settings, message, peak)
            status.focus = leaf

        changed = False
        if action in (MEASURE, JUDGE):
            # No route uses the root's upward message, so the total can go there.
            contract(
                branches, axes, sizes, cells, settings, status, strides, offsets,
                2 * root, 2 * leaf, 2 * leaf + 1, _ZERO, _ONE,
            )  # fmt: skip
            at = 2 * branches[root, UP]
            status.value = cells[at + 1] if _possible(cells[at], settings) else math.nan
            if action == JUDGE:
                status.accepted = status.value >= status.record - TIE * abs(status.record)
                status.record = max(status.record, status.value)
        elif action == PULL:
            changed = _pull(branches, cells, stamps, settings, status, leaf)
        elif action > PULL:
            options = sizes[axes[branches[leaf, LAST_AXIS] - 1]]
            status.work += (20 if POWER <= action <= SCRAMBLE else 4) * branches[leaf, ENTRIES]
            changed = _decide(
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
    slow_kept, width, blocks = _tabulate(sizes, strides, offsets[0], _ZERO, kept)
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
    if _possible(peak, settings) and (abs(peak) > 14 if logs else not 1e-6 < peak < 1e6):
        start = 2 * branches[message >> 1, message & 1]
        for at in range(start, start + 2 * branches[message >> 1, ENTRIES], 2):
            cells[at] = cells[at] - peak if logs else cells[at] / peak


@inner
def _possible(p: float, settings: Settings) -> bool:
    return bool(p != (-math.inf if settings.logs else 0.0))


@inner
def _pull(
    branches: Ints, cells: Floats, stamps: Ints, settings: Settings, status: Status, leaf: int
) -> bool:
    """Pass a damped message over a link. Loopy graphs never use logarithms of p."""
    twin, tilt, damping = branches[leaf, TWIN], settings.tilt, settings.damping
    own, source, back = 2 * branches[leaf, UP], 2 * branches[twin, DOWN], 2 * branches[twin, UP]
    end = 2 * branches[leaf, ENTRIES]
    mass, top = 0.0, -math.inf
    for at in range(0, end, 2):
        mass += cells[source + at]
        if cells[source + at] > 0:
            top = max(top, cells[source + at + 1])
    if stamps[2 * twin + 1] == 0 or not mass > 0 or top == -math.inf:
        return False
    # Values would grow without end around a loop. Shifting them so that the link's own belief has
    # the value 0 also makes the value of the whole tree equal to the Bethe estimate.
    lowest = top + _LOWEST_LOG / 20 if tilt > 0 else -math.inf
    weight = mean = 0.0
    peak = -math.inf
    for at in range(0, end, 2):
        if cells[source + at] > 0:
            peak = max(peak, tilt * (max(cells[source + at + 1], lowest) + cells[back + at + 1]))
    for at in range(0, end, 2):
        p = cells[source + at] / mass * cells[back + at]
        if p > 0:
            value = max(cells[source + at + 1], lowest) + cells[back + at + 1]
            weight += p
            mean += p * (math.exp(tilt * value - peak) if tilt else value)
    if not weight > 0:
        return False
    mean = (peak + math.log(mean / weight)) / tilt if tilt else mean / weight
    for at in range(0, end, 2):
        p = cells[source + at] / mass
        change = p - cells[own + at]
        # A floor keeps a loop of hard zeros from ruling out every state.
        cells[own + at] = max(cells[own + at] + (1 - damping) * change, 1e-40)
        shift = max(cells[source + at + 1], lowest) - mean - cells[own + at + 1] if p > 0 else 0.0
        cells[own + at + 1] += (1 - damping) * shift
        status.residual = max(status.residual, abs(change), p * abs(shift) / settings.span)
    return True


@inner
def _settled(
    branches: Ints, axes: Ints, sizes: Ints, choices: Array, status: Status, leaf: int
) -> bool:
    """Keep an accepted trial's choices; tell whether there is nothing to restore."""
    rows = branches[leaf, ENTRIES] // sizes[axes[branches[leaf, LAST_AXIS] - 1]]
    for row in range(branches[leaf, FIRST_ROW], branches[leaf, FIRST_ROW] + rows):
        if status.accepted:
            choices[KEPT, row] = choices[CHOSEN, row]
        elif choices[KEPT, row] != choices[CHOSEN, row]:
            return False
    return True


@inner
def _uniform(status: Status) -> float:
    """A seeded random number in (0, 1), from Knuth's 64-bit linear congruential generator."""
    status.random = np.int64(
        np.uint64(np.int64(status.random)) * np.uint64(6364136223846793005)
        + np.uint64(1442695040888963407)
    )
    return float((((status.random >> 24) & (2**40 - 1)) + 0.5) / 2**40)


@inner
def _decide(
    branches: Ints,
    cells: Floats,
    policies: Floats,
    choices: Array,
    settings: Settings,
    status: Status,
    leaf: int,
    options: int,
    action: int,
) -> bool:
    """Update a decision's policy from its incoming message; tell whether its table changed."""
    own, incoming = branches[leaf, UP], 2 * (branches[leaf, DOWN] - branches[leaf, UP])
    logs, tremble = settings.logs != 0, settings.tremble
    impossible = -math.inf if logs else 0.0
    rows = branches[leaf, ENTRIES] // options
    spread = (
        _spread(cells, settings, 2 * own + incoming, rows, options) if action == MIRROR else 1.0
    )
    residual = 0.0
    changed = False
    for row in range(rows):
        start, at = own + row * options, branches[leaf, FIRST_ROW] + row
        choice, best = choices[CHOSEN, at], -math.inf
        for entry in range(start, start + options):
            value = math.nan
            if cells[2 * entry + incoming] != impossible:
                value = cells[2 * entry + incoming + 1]
                best = max(best, value)
            policies[OPTION_VALUE, entry] = value
        if action == APPRAISE:
            continue

        good = best - TIE * abs(best)
        shares, top = 0.0, -math.inf
        if action == SHAKE:
            choice = int(_uniform(status) * options)
        elif action == SETTLE:
            choice = choices[KEPT, at]
        elif action in (BEST, SHARE):
            stays = action == BEST and policies[OPTION_VALUE, start + choice] >= good
            close = 0
            for option in range(options - 1, -1, -1):
                close += policies[OPTION_VALUE, start + option] > best - _CLOSE * abs(best)
                if policies[OPTION_VALUE, start + option] >= good:
                    shares += 1
                    choice = choice if stays else option
            if close > 1:
                status.close_call = max(status.close_call, abs(best))
        else:
            for entry in range(start, start + options):
                value = policies[OPTION_VALUE, entry]
                level = settings.memory * policies[ANCHOR if action == POWER else LOG_POLICY, entry]
                if action == SCRAMBLE:
                    level = math.log(-math.log(_uniform(status)))
                elif best == -math.inf or not value > -math.inf:
                    level += 0.0 if best == -math.inf else _LOWEST_LOG
                elif action == MIRROR:
                    level += settings.gain * (value - best) / spread
                else:
                    p = cells[2 * entry + incoming]
                    if settings.floor > -math.inf:  # else it is a product's logarithm already
                        value = math.log(max(value - settings.floor, 1e-9 * settings.span))
                    level += settings.gain * (value + (p if logs else math.log(abs(p))))
                if settings.noise:
                    level += settings.noise * (2 * _uniform(status) - 1)
                policies[LOG_POLICY, entry] = level
                if level > top:
                    top, choice = level, entry - start
            for entry in range(start, start + options):
                policies[LOG_POLICY, entry] = max(policies[LOG_POLICY, entry] - top, _LOWEST_LOG)
                shares += math.exp(policies[LOG_POLICY, entry])

        choices[CHOSEN, at] = choice
        log_shares = math.log(shares) if top > -math.inf else 0.0
        for entry in range(start, start + options):
            if top > -math.inf:
                policies[LOG_POLICY, entry] -= log_shares
                anchored = settings.memory * (1 - settings.exponent) * policies[ANCHOR, entry]
                p = math.exp(settings.exponent * policies[LOG_POLICY, entry] + anchored)
            elif action == SHARE and shares:
                p = (policies[OPTION_VALUE, entry] >= good) / shares
            else:
                p = 1.0 if entry == start + choice else 0.0
            p = max(p, tremble)
            old = math.exp(cells[2 * entry]) if logs else cells[2 * entry]
            stored = math.log(p) if logs else p
            residual = max(residual, abs(p - old))
            changed |= stored != cells[2 * entry]
            cells[2 * entry] = stored
    status.residual = max(status.residual, residual)
    return changed


@inner
def _spread(cells: Floats, settings: Settings, start: int, rows: int, options: int) -> float:
    """The mean, over the rows, of the range of the options' values."""
    total = 0.0
    for row in range(start, start + 2 * rows * options, 2 * options):
        low, high = math.inf, -math.inf
        for at in range(row, row + 2 * options, 2):
            if _possible(cells[at], settings) and cells[at + 1] > -math.inf:
                low, high = min(low, cells[at + 1]), max(high, cells[at + 1])
        total += max(high - low, 0.0)
    return float(max(total / rows, 1e-9 * settings.span))
