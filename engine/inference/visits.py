"""What a visit to a leaf can do: update a policy, or pass a message over a link."""

import math

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.compiler.plan import (
    DOWN,
    ENTRIES,
    FIRST_ROW,
    LAST_AXIS,
    TWIN,
    UP,
)
from engine.inference.products import is_possible
from engine.inference.state import (
    ANCHOR,
    CHOSEN,
    KEPT,
    LOG_POLICY,
    OPTION_VALUE,
    Settings,
    Status,
)
from engine.jit import inner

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

TIE = 1e-13  # relative difference that rounding could cause
_CLOSE = 1e-7  # relative difference that has lost half of its digits
_LOWEST_LOG = -600.0


@inner
def pull(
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
def is_settled(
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
def decide(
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
            if is_possible(cells[at], settings) and cells[at + 1] > -math.inf:
                low, high = min(low, cells[at + 1]), max(high, cells[at + 1])
        total += max(high - low, 0.0)
    return float(max(total / rows, 1e-9 * settings.span))
