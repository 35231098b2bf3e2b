"""Shachter's Bayes ball, rolled from each decision's utilities.

It finds the observations that a decision needs, and the other decisions whose policies it depends
on. Where it can, each ball carries on from that of the next later decision, so a long chain takes
linear time.
"""

from functools import partial

import numpy as np

from engine.arrays import Ints
from engine.jit import inner, kernel

# Columns of the node table. The first four are input; the marks hold the number of a ball.
ROLE, REVEALED, FIRST_IN, FIRST_OUT, BELOW, TOP, BOTTOM, MET, SEEN_BY, NEEDED_BY = range(10)
NODE_COLUMNS = 10
FREE, OBSERVED, UTILITY = 1, 2, 3  # roles; any other node has 0
# Columns of the arc table, which holds linked lists. A dropped arc has the source −1.
SOURCE, TARGET, NEXT_IN, NEXT_OUT = range(4)


@partial(kernel, small=30_000)
def roll(
    nodes: Ints, arcs: Ints, drawn: int, needs: Ints, perfect: bool, tilted: bool
) -> tuple[int, int]:
    """Leave each decision with just its requisite arcs, and list (decision, decision it needs).

    ``arcs`` starts with ``drawn`` rows. With perfect recall free decisions start with no arcs, and
    see each node from the position in ``REVEALED`` on. ``needs`` omits pairs that others imply,
    and is left empty if no decision needs an earlier one.
    Returns the rows used in both tables, or (−1, −1) if either is too short.
    """
    count = len(nodes)
    for arc in range(drawn):
        _link(nodes, arcs, arc)
    stack = np.empty(2 * len(arcs) + 2 * count, np.int64)
    met = np.empty(count, np.int64)
    marked = np.empty(count, np.int64)
    arc_count, ball, turn = drawn, 0, 0
    while True:
        need_count, met_count, later = 0, 0, -1
        dropped = looked_back = False
        for decision in range(count - 1, -1, -1):
            if nodes[decision, ROLE] != FREE:
                continue
            turn += 1
            nodes[decision, SEEN_BY] = turn
            resume = later >= 0 and _untouched(nodes, decision, ball)
            arc = nodes[decision, FIRST_IN]
            while arc >= 0:
                if arcs[arc, SOURCE] >= 0:
                    nodes[arcs[arc, SOURCE], SEEN_BY] = turn
                    resume = resume and _untouched(nodes, arcs[arc, SOURCE], ball)
                arc = arcs[arc, NEXT_IN]
            height = 0
            if resume:
                height, resume = _utilities_below(nodes, arcs, decision, later, ball, stack, marked)
            if resume:
                stack[height] = 2 * later
                height += 1
                for index in range(met_count):
                    nodes[met[index], MET] = 0
            else:
                ball += 1
                height, _ = _utilities_below(nodes, arcs, decision, later, ball, stack, marked)

            # An even entry is a visit from a child, and an odd one a visit from a parent.
            met_count = marked_count = 0
            while height:
                height -= 1
                node, from_parent = stack[height] >> 1, stack[height] & 1 == 1
                role = nodes[node, ROLE]
                seen = nodes[node, SEEN_BY] == turn or nodes[node, REVEALED] <= decision
                if seen and node != decision and nodes[node, MET] != ball:
                    nodes[node, MET] = ball
                    met[met_count] = node
                    met_count += 1
                # In a product, every utility weighs its parents just as evidence does.
                blocks = seen or role == OBSERVED
                bounces = blocks or (tilted and role == UTILITY)
                if (bounces if from_parent else not blocks) and nodes[node, TOP] != ball:
                    nodes[node, TOP] = ball
                    if role == FREE and node != decision:
                        marked[marked_count] = node
                        marked_count += 1
                    arc = nodes[node, FIRST_IN]
                    while arc >= 0:
                        if arcs[arc, SOURCE] >= 0:
                            stack[height] = 2 * arcs[arc, SOURCE]
                            height += 1
                        arc = arcs[arc, NEXT_IN]
                if not blocks and nodes[node, BOTTOM] != ball:
                    nodes[node, BOTTOM] = ball
                    arc = nodes[node, FIRST_OUT]
                    while arc >= 0:
                        if arcs[arc, SOURCE] >= 0:
                            stack[height] = 2 * arcs[arc, TARGET] + 1
                            height += 1
                        arc = arcs[arc, NEXT_OUT]

            if arc_count + met_count > len(arcs):
                return -1, -1
            needs_later = later >= 0 and nodes[later, TOP] == ball
            for index in range(marked_count):
                other = marked[index]
                looked_back = looked_back or other < decision
                if not (needs_later and nodes[other, NEEDED_BY] == turn - 1):
                    if need_count < len(needs):
                        needs[need_count, 0], needs[need_count, 1] = decision, other
                    need_count += 1
                nodes[other, NEEDED_BY] = turn
            if perfect:
                for index in range(met_count):
                    arcs[arc_count, SOURCE], arcs[arc_count, TARGET] = met[index], decision
                    _link(nodes, arcs, arc_count)
                    arc_count += 1
            else:
                arc = nodes[decision, FIRST_IN]
                while arc >= 0:
                    if arcs[arc, SOURCE] >= 0 and nodes[arcs[arc, SOURCE], MET] != ball:
                        arcs[arc, SOURCE] = -1
                        dropped = True
                    arc = arcs[arc, NEXT_IN]
            later = decision
        # A dropped arc matters to a later decision only if its ball went back through earlier ones.
        if not looked_back:
            return arc_count, 0
        if not dropped:
            return (arc_count, need_count) if need_count <= len(needs) else (-1, -1)


@inner
def _link(nodes: Ints, arcs: Ints, arc: int) -> None:
    source, target = arcs[arc, SOURCE], arcs[arc, TARGET]
    arcs[arc, NEXT_IN], arcs[arc, NEXT_OUT] = nodes[target, FIRST_IN], nodes[source, FIRST_OUT]
    nodes[target, FIRST_IN] = nodes[source, FIRST_OUT] = arc


@inner
def _untouched(nodes: Ints, node: int, ball: int) -> bool:
    """Whether the ball has not passed through the node, so that observing it undoes nothing."""
    return bool(nodes[node, BOTTOM] != ball)


@inner
def _utilities_below(
    nodes: Ints, arcs: Ints, decision: int, later: int, ball: int, found: Ints, stack: Ints
) -> tuple[int, bool]:
    """Mark the decision's descendants; list the new utilities; tell whether ``later`` is one."""
    found_count, height, reaches_later = 0, 1, False
    stack[0] = decision
    nodes[decision, BELOW] = ball
    while height:
        height -= 1
        node = stack[height]
        if nodes[node, ROLE] == UTILITY:
            found[found_count] = 2 * node
            found_count += 1
        arc = nodes[node, FIRST_OUT]
        while arc >= 0:
            child = arcs[arc, TARGET]
            if arcs[arc, SOURCE] >= 0:
                reaches_later = reaches_later or child == later
                if nodes[child, BELOW] != ball:
                    nodes[child, BELOW] = ball
                    stack[height] = child
                    height += 1
            arc = arcs[arc, NEXT_OUT]
    return found_count, reaches_later
