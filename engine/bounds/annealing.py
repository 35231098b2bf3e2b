"""Simulated annealing of an elimination order, as in Kjærulff, "Optimal Decomposition of
Probabilistic Networks by Simulated Annealing" (1992), with a cost for what decisions are shown.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.jit import inner, kernel

# The planes of ``lists``, where each variable's row ends with −1: the variables that share a factor
# with it, those that must go before it, and those that must go after.
LINKS, EARLIER, LATER = range(3)
# The rows of ``traits``: a variable's states; and, for a sender whose private reading has gone,
# its size as an event and the work for each entry that its own step makes.
STATES, EVENTS, SPLITTING = range(3)
HARM, WORK, LARGEST = range(3)  # what is found for a step, or for a whole order
# The last columns of ``steps``, after a step's scope: its width, the place where the scope is
# taken up, the first step that it takes up itself, and the next one that goes to the same place.
_WIDTH, _TAKEN_AT, _CHILD, _SIBLING = range(-4, 0)
WIDEST = 64  # variables in a scope
_THRIFT = 0.01  # the share of the harm that is worth e times the work, within the limits
_HARMLESS = 1e-4  # of the greatest harm
_AIMED, _GROUPED, _LONGEST_GROUP = 0.2, 0.4, 8  # the shares of two kinds of move


@kernel
def anneal(
    lists: Ints,
    traits: Floats,
    private: Ints,
    harms: Floats,
    chained: bool,
    pairs: Ints,
    limits: Floats,
    strictness: float,
    temperature: float,
    draws: Floats,
    orders: Ints,
    costs: Floats,
    steps: Ints,
    found: Floats,
) -> None:
    """Move ``orders[0]`` once for each row of ``draws``, and say what is ``found`` for it.

    A move takes some variables elsewhere, with all that must stay on one side of them. An aimed one
    puts the second of one of the ``pairs`` before the first. If steps are ``chained``, each takes
    up the table of the one before, whether it needs it or not. The rest of ``orders``, and
    ``costs`` and ``steps``, are scratch space, in which plane 1 is for the move on trial.
    """
    order, trial, place, moved = orders[0], orders[1], orders[2], orders[3]
    count, energy = len(order), np.inf
    for index in range(count):
        trial[index], place[order[index]] = order[index], index
    for move in range(-1, len(draws)):
        low, high, slack = 0, count, np.inf
        if move >= 0:
            kind, first, second = draws[move, 0], draws[move, 1], 2 * draws[move, 2] - 1
            start = int(first * count)
            end = min(max(start + int(np.sign(second) * count ** abs(second)), 0), count - 1)
            if kind < _AIMED:
                pair = int(first * len(pairs))
                start, end = place[pairs[pair, 0]], place[pairs[pair, 1]]
                if end < start:
                    continue
                start, end = (start, end) if second > 0 else (end, start)
            group = int(_LONGEST_GROUP * max(0.0, kind - 1 + _GROUPED) / _GROUPED)
            if not _shift(lists, order, trial, moved, start, end, group):
                continue
            low, high = min(start, end), max(start, end) + 1
            slack = -temperature * np.log(draws[move, 3])
        for index in range(low, high):
            place[trial[index]] = index
        _eliminate(
            lists[LINKS], traits, private, harms, chained, orders, low, high, costs[1], steps
        )
        harm = work = largest = oversized = 0.0
        for index in range(count):
            plane = 1 if low <= index < high else 0
            harm, work = harm + costs[plane, index, HARM], work + costs[plane, index, WORK]
            entries = costs[plane, index, LARGEST]
            largest = max(largest, entries)
            oversized += entries if entries > limits[LARGEST] else 0.0
        # Whatever passes a limit counts in full, or the search would settle just past it, on
        # orders that cannot be used.
        overwork = work if work > limits[WORK] else 0.0
        excess = np.log((1 + overwork / limits[WORK]) * (1 + oversized / limits[LARGEST]))
        tried = np.log(harm + _HARMLESS) + _THRIFT * np.log(work) + strictness * excess
        if tried < energy + slack:
            energy, found[HARM], found[WORK], found[LARGEST] = tried, harm, work, largest
            for index in range(low, high):
                order[index] = trial[index]
                for column in range(3):
                    costs[0, index, column] = costs[1, index, column]
                steps[0, index, _WIDTH] = steps[1, index, _WIDTH]
                for column in range(steps[1, index, _WIDTH]):
                    steps[0, index, column] = steps[1, index, column]
            for index in range(high):
                steps[0, index, _TAKEN_AT] = steps[1, index, _TAKEN_AT]
        for index in range(low, high):
            trial[index], place[order[index]] = order[index], index


@inner
def _shift(
    lists: Ints, order: Ints, trial: Ints, moved: Ints, start: int, end: int, group: int
) -> bool:
    """Take the variable at ``start`` and the next few to ``end``. Says if any stayed behind."""
    way, filled = 1 if end > start else -1, start
    for index in range(start, end + way, way):
        moved[order[index]] = abs(index - start) <= group
    for index in range(start, end + way, way):
        variable = order[index]
        if moved[variable]:
            for other in lists[LATER if way > 0 else EARLIER, variable]:
                if other < 0:
                    break
                moved[other] = 1
        else:
            trial[filled] = variable
            filled += way
    changed = filled != start
    for index in range(start, end + way, way):
        if moved[order[index]]:
            trial[filled] = order[index]
            filled += way
    return changed


@inner
def _eliminate(
    links: Ints,
    traits: Floats,
    private: Ints,
    harms: Floats,
    chained: bool,
    orders: Ints,
    low: int,
    high: int,
    costs: Floats,
    steps: Ints,
) -> None:
    """Find the scopes and costs of the trial's steps from ``low`` to ``high``. No others change."""
    trial, place, mark = orders[1], orders[2], orders[4]
    count = len(trial)
    for index in range(count):
        mark[index] = steps[1, index, _CHILD] = -1
    for index in range(high):
        if index < low and not low <= steps[0, index, _TAKEN_AT] < high:
            steps[1, index, _TAKEN_AT] = steps[0, index, _TAKEN_AT]
            continue
        variable, plane, width = trial[index], 0, 0
        if index >= low:
            plane, mark[variable] = 1, index
            for column in range(links.shape[1]):
                other = links[variable, column]
                if other < 0:
                    break
                if place[other] > index and width < WIDEST:
                    mark[other], steps[1, index, width] = index, other
                    width += 1
            child = steps[1, index, _CHILD]
            while child >= 0:
                source = 1 if child >= low else 0
                for column in range(steps[source, child, _WIDTH]):
                    other = steps[source, child, column]
                    if mark[other] != index and width < WIDEST:
                        mark[other], steps[1, index, width] = index, other
                        width += 1
                child = steps[1, child, _SIBLING]
            steps[1, index, _WIDTH] = width
        entries, harm, taken_at = 1.0, 0.0, index + 1 if chained else count
        for column in range(steps[plane, index, _WIDTH]):
            other = steps[plane, index, column]
            is_event = private[other] >= 0 and place[private[other]] <= index
            entries *= traits[EVENTS if is_event else STATES, other]
            harm, taken_at = harm + harms[variable, other], min(taken_at, place[other])
        steps[1, index, _TAKEN_AT] = taken_at
        if taken_at < high:
            steps[1, index, _SIBLING], steps[1, taken_at, _CHILD] = (
                steps[1, taken_at, _CHILD],
                index,
            )
        if index >= low:
            splits = private[variable] >= 0 and place[private[variable]] < index
            costs[index, HARM], costs[index, LARGEST] = harm, entries
            costs[index, WORK] = entries * (traits[SPLITTING, variable] if splits else 1.0)
