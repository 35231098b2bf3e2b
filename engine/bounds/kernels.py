"""The inner loops of the exact methods."""

from functools import partial

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints
from engine.jit import kernel

# The columns of ``Frontiers.layout``, which has a row for each step and one for the end: where the
# step's terms start; the entries that it makes; its variable's states; its policy's rows, or 0 for
# chance; and, in arrays over all steps, where the table that it reads and its policy start.
TERMS, ENTRIES, STATES, ROWS, TABLE, POLICY = range(6)
BOUND, VALUE, BRANCH, REGRET = range(4)  # what is found for a partial strategy
LANES = 32  # tables that are carried side by side, so that the loops use vector instructions


@partial(kernel, small=20_000)
def carry(
    tables: Floats,
    layout: Ints,
    sources: Array,
    weights: Floats,
    gains: Floats,
    typical: Floats,
    only_sign: bool,
    buffers: Floats,
    owners: Ints,
    highest: Floats,
) -> None:
    """Carry each table through the steps, with decisions seeing the whole frontier.

    With ``only_sign``, the gains are left out, and a table is dropped as soon as it is nowhere
    positive or has a positive ``typical`` mean. Either way, ``highest`` gets its largest entry.
    """
    old, new, top, mean = buffers[0], buffers[1], buffers[2, 0], buffers[2, 1]
    for first in range(0, len(tables), LANES):
        live, entries = min(LANES, len(tables) - first), tables.shape[1]
        for lane in range(live):
            owners[lane] = first + lane
            for entry in range(entries):
                old[entry, lane] = tables[first + lane, entry]
        for step in range(len(layout)):
            is_last = step == len(layout) - 1  # its row only describes the final frontier
            if is_last or (only_sign and (step == 0 or layout[step - 1, ROWS])):
                for lane in range(live):
                    top[lane], mean[lane] = -np.inf, 0.0
                for entry in range(entries):
                    weight = typical[layout[step, TABLE] + entry]
                    for lane in range(live):
                        value = old[entry, lane]
                        top[lane] = value if value > top[lane] else top[lane]
                        mean[lane] += weight * value
                for lane in range(live - 1, -1, -1):
                    if is_last or top[lane] <= 0 or mean[lane] > 0:
                        highest[owners[lane]] = top[lane]
                        live -= 1
                        owners[lane] = owners[live]
                        for entry in range(entries):
                            old[entry, lane] = old[entry, live]
                if live == 0:
                    break
            entries, is_choice = layout[step, ENTRIES], layout[step, ROWS] > 0
            for entry in range(entries):
                for state in range(layout[step, STATES]):
                    term = layout[step, TERMS] + state * entries + entry
                    source, weight = sources[term], weights[term]
                    gain = 0.0 if only_sign else gains[term]
                    if state == 0:
                        for lane in range(live):
                            new[entry, lane] = weight * (old[source, lane] + gain)
                    elif is_choice:
                        for lane in range(live):
                            value, best = weight * (old[source, lane] + gain), new[entry, lane]
                            new[entry, lane] = value if value > best else best
                    else:
                        for lane in range(live):
                            new[entry, lane] += weight * (old[source, lane] + gain)
            old, new = new, old


@kernel
def match(
    scores: Array,
    pool: Array,
    members: Ints,
    count: int,
    pooled: Bools,
    first: int,
    last: int,
    rivals: Ints,
    excess: Array,
) -> int:
    """Find each candidate the earlier one that beats it most surely under every witness.

    ``scores`` is [candidate, witness], in falling order of the last column, which is the mean. Its
    transpose so far is in ``pool``, for the ``count`` candidates listed in ``members``: those that
    nothing beats, and those marked as ``pooled``. A rival already in ``rivals`` is passed over, and
    -1 stands for none. Returns the new count.
    """
    witnesses = scores.shape[1]
    for candidate in range(first, last):
        for member in range(count):
            excess[member] = -np.inf
        for witness in range(witnesses):
            own = scores[candidate, witness]
            for member in range(count):
                lead, most = own - pool[witness, member], excess[member]
                excess[member] = lead if lead > most else most
        tried, surest = rivals[candidate], np.inf
        rivals[candidate] = -1
        for member in range(count):
            if excess[member] <= 1e-6 and members[member] != tried:
                margin = pool[witnesses - 1, member] - scores[candidate, witnesses - 1]
                doubt = (excess[member] - 1e-6) / (margin + 1e-6)
                if doubt < surest:
                    rivals[candidate], surest = members[member], doubt
        if rivals[candidate] < 0 or pooled[candidate]:
            members[count] = candidate
            for witness in range(witnesses):
                pool[witness, count] = scores[candidate, witness]
            count += 1
    return count


@partial(kernel, small=20_000)
def look_back(
    picks: Array,
    layout: Ints,
    sources: Array,
    weights: Floats,
    gains: Floats,
    values: Floats,
    held: Array,
    stale: bool,
) -> bool:
    """Fill in ``values`` [entry, strategy] for partial strategies, side by side.

    ``picks`` is [strategy, row of a policy], with -1 where the row is open: there the decision may
    see the whole frontier. The values are now those of the picks in ``held``. Unless the first
    table is ``stale``, all that comes before a changed pick is kept. Says if the last one changed.
    """
    live, ban = len(picks), np.empty(LANES)
    for step in range(len(layout) - 1):
        entries, rows = layout[step, ENTRIES], layout[step, ROWS]
        before, after = layout[step, TABLE], layout[step + 1, TABLE]
        width, all_rows = entries // rows if rows else entries, stale
        for row in range(entries // width):
            slot, changed = layout[step, POLICY] + row, all_rows
            for lane in range(live if rows else 0):
                changed |= held[lane, slot] != picks[lane, slot]
                held[lane, slot] = picks[lane, slot]
            stale |= changed
            for state in range(layout[step, STATES] if changed else 0):
                for lane in range(live):
                    pick = picks[lane, slot] if rows else -1
                    ban[lane] = 0.0 if pick < 0 or pick == state else -np.inf
                for entry in range(row * width, (row + 1) * width):
                    term = layout[step, TERMS] + state * entries + entry
                    source, target = before + sources[term], after + entry
                    weight, gain = weights[term], gains[term]
                    for lane in range(live):
                        value, old = weight * (values[source, lane] + gain), values[target, lane]
                        value += ban[lane]
                        joined = (value if value > old else old) if rows else value + old
                        values[target, lane] = joined if state else value
    return stale


@partial(kernel, small=20_000)
def look_forward(
    picks: Array,
    layout: Ints,
    sources: Array,
    weights: Floats,
    gains: Floats,
    values: Floats,
    reach: Floats,
    touched: Bools,
    scratch: Floats,
    reached: Ints,
    priorities: Floats,
    completed: Array,
    results: Floats,
) -> None:
    """After ``look_back``: give each open row its option of least regret, in the order of time.

    The regrets are taken from VALUE, and the row with the greatest, times its priority, becomes the
    BRANCH. ``reach`` is 0 but for the ``touched`` entries, and each is cleared once it is used.
    """
    live = len(picks)
    regret, least, chosen, share = scratch[0], scratch[1], scratch[2], scratch[3]
    for step in range(len(layout) - 2, -1, -1):
        entries, states, rows = layout[step, ENTRIES], layout[step, STATES], layout[step, ROWS]
        before, after = layout[step, TABLE], layout[step + 1, TABLE]
        width = entries // rows if rows else entries
        for row in range(entries // width):
            slot, count = layout[step, POLICY] + row, 0
            for entry in range(row * width, (row + 1) * width):  # most follow an option not taken
                if touched[after + entry]:
                    touched[after + entry] = is_reached = False
                    for lane in range(live):
                        is_reached |= reach[after + entry, lane] != 0
                    reached[count] = entry
                    count += is_reached
            for state in range(states if rows else 0):
                for lane in range(live):
                    regret[lane] = 0.0
                for entry in reached[:count]:
                    term = layout[step, TERMS] + state * entries + entry
                    source, target = before + sources[term], after + entry
                    weight, gain = weights[term], gains[term]
                    for lane in range(live):
                        loss = values[target, lane] - weight * (values[source, lane] + gain)
                        regret[lane] += reach[target, lane] * loss
                for lane in range(live):
                    pick = picks[lane, slot]
                    if pick == state or (pick < 0 and (state == 0 or regret[lane] < least[lane])):
                        least[lane], chosen[lane] = regret[lane], state
            for lane in range(live if rows else 0):
                completed[lane, slot] = chosen[lane]
                results[VALUE, lane] -= least[lane]
                urgency = least[lane] * priorities[slot]
                if picks[lane, slot] < 0 and urgency > results[REGRET, lane]:
                    results[BRANCH, lane], results[REGRET, lane] = slot, urgency
            for state in range(states):
                is_taken = False
                for lane in range(live):
                    share[lane] = 1.0 if rows == 0 or chosen[lane] == state else 0.0
                    is_taken |= share[lane] > 0
                for entry in reached[: count * is_taken]:
                    term = layout[step, TERMS] + state * entries + entry
                    source, target, weight = before + sources[term], after + entry, weights[term]
                    for lane in range(live):
                        reach[source, lane] += weight * share[lane] * reach[target, lane]
                    touched[source] = True
            for entry in reached[:count]:
                for lane in range(live):
                    reach[after + entry, lane] = 0.0
