"""The kernel that builds a junction graph, by joining the branches that hold each variable."""

import heapq
import math
from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.jit import inner, linear_kernel

# The columns of the graph's arrays. A branch is open until it is taken to be joined.
START, END, ENTRIES, IS_OPEN, LEFT, RIGHT, WORK = range(7)  # of branches
VARIABLE, OWNER, EARLIER = range(3)  # of axes; the earlier axis has the same variable
SIZE, LATEST, HOLDERS, MARK, WITHIN = range(5)  # of variables; holders are not yet joined
BRANCHES, AXES, MARKS = range(3)  # of the counts so far
TWIN = -1  # in place of the work of a leaf

Graph = tuple[Ints, Ints, Ints, Ints, Ints]  # branches, axes, variables, counts, and a scratch list
Queue = list[tuple[float, int]]  # a heap

_MOST_REFUSED = 256  # by one mini-bucket; looking further would be quadratic at a hub


class Full(Exception):
    """The graph needs more room."""


def empty(sizes: Sequence[int], room: int) -> Graph:
    variables = np.full((len(sizes), WITHIN + 1), -1)
    variables[:, SIZE], variables[:, HOLDERS] = sizes, 0
    branches, axes = np.empty((room // 2, WORK + 1), np.int64), np.empty((room, 3), np.int64)
    return branches, axes, variables, np.zeros(3, np.int64), np.empty(len(sizes) + 1, np.int64)


def filled(graph: Graph) -> tuple[Ints, Ints]:
    """The branches, and the variable of each axis."""
    branches, axes, _, counts, _ = graph
    return branches[: counts[BRANCHES]], axes[: counts[AXES], VARIABLE].copy()


@linear_kernel
def build(
    graph: Graph,
    given: Ints,
    starts: Ints,
    cuts: Ints,
    order: Ints,
    budget: float,
    policy_count: int,
    most_work: float,
    widening: tuple[int, int],
) -> float:
    """Gives the work of one pass, and stops if that passes the most."""
    branches, _, variables, counts, _ = graph
    queue, work, branch = [(0.0, 0)], 0.0, 0
    queue.pop()  # Numba now knows its type
    for table in range(len(starts) - 1):
        _add(graph, given, starts[table], starts[table + 1])
    for cut in range(0, len(cuts), 2):
        below = branch if cut and cuts[cut] == cuts[cut - 2] else cuts[cut]
        branch = _join(graph, below, _link(graph, cuts[cut + 1]), cuts[cut + 1])
        work += branches[branch, WORK]
    for variable in order:
        _take_holders(graph, queue, variable)
        if not queue:
            continue
        if budget == math.inf:
            _widen(graph, queue, *widening)
            work += _join_all(graph, queue, variable)
        else:
            work += _split(graph, queue, variable, budget, policy_count)
        if work > most_work:
            return work
    for scalar in range(counts[BRANCHES]):
        if branches[scalar, IS_OPEN]:
            _take(graph, queue, scalar)
    return work + _join_all(graph, queue, len(variables))


@inner
def _add(graph: Graph, scopes: Ints, start: int, end: int) -> int:
    """An open branch, over this part of a list of variables."""
    branches, axes, variables, counts, _ = graph
    branch, axis, entries = counts[BRANCHES], counts[AXES], 1.0
    if branch == len(branches) or axis + end - start > len(axes):
        raise Full
    branches[branch, START] = axis
    for place in range(start, end):
        variable = scopes[place]
        axes[axis, VARIABLE], axes[axis, OWNER] = variable, branch
        axes[axis, EARLIER], variables[variable, LATEST] = variables[variable, LATEST], axis
        variables[variable, HOLDERS] += 1
        entries *= variables[variable, SIZE]
        axis += 1
    branches[branch, END], branches[branch, ENTRIES] = axis, min(entries, 2.0**62)
    branches[branch, IS_OPEN], branches[branch, LEFT], branches[branch, WORK] = True, -1, 0
    counts[BRANCHES], counts[AXES] = branch + 1, axis
    return branch  # type: ignore[no-any-return]


@inner
def _link(graph: Graph, variable: int) -> int:
    """The first of two new twins."""
    branches, _, _, _, scope = graph
    scope[0] = variable
    for _ in range(2):
        twin = _add(graph, scope, np.int64(0), np.int64(1))  # type: ignore[arg-type]
        branches[twin, WORK] = TWIN
    return twin - 1


@inner
def _join(graph: Graph, left: int, right: int, summed: int) -> int:
    branches, axes, variables, counts, scope = graph
    counts[MARKS] += 1
    work, kept = 1.0, np.int64(0)
    for branch in (left, right):
        branches[branch, IS_OPEN] = False
        for axis in range(branches[branch, START], branches[branch, END]):
            variables[axes[axis, VARIABLE], HOLDERS] -= 1
    for branch in (left, right):
        for axis in range(branches[branch, START], branches[branch, END]):
            variable = axes[axis, VARIABLE]
            if variables[variable, MARK] == counts[MARKS]:
                continue
            variables[variable, MARK] = counts[MARKS]
            work *= variables[variable, SIZE]
            if variables[variable, HOLDERS] and variable != summed:
                place, kept = kept, kept + 1
                while place and scope[place - 1] > variable:
                    scope[place], place = scope[place - 1], place - 1
                scope[place] = variable
    joined = _add(graph, scope, np.int64(0), kept)  # type: ignore[arg-type]
    branches[joined, LEFT], branches[joined, RIGHT] = left, right
    branches[joined, WORK] = min(work, 2.0**62)
    return joined


@inner
def _take(graph: Graph, queue: Queue, branch: int) -> None:
    branches = graph[0]
    branches[branch, IS_OPEN] = False
    heapq.heappush(queue, (float(branches[branch, ENTRIES]), branch))


@inner
def _take_holders(graph: Graph, queue: Queue, variable: int) -> None:
    branches, axes, variables, _, _ = graph
    axis = variables[variable, LATEST]
    while axis >= 0:
        if branches[axes[axis, OWNER], IS_OPEN]:
            _take(graph, queue, axes[axis, OWNER])
        axis = axes[axis, EARLIER]


@inner
def _join_all(graph: Graph, queue: Queue, variable: int) -> float:
    """Join the smallest two until one is left, in which the variable is summed out."""
    branches, _, variables, _, scope = graph
    while len(queue) < 2:
        _take(graph, queue, _add(graph, scope, np.int64(0), np.int64(0)))  # type: ignore[arg-type]
    work = 0.0
    while queue:
        left, right = heapq.heappop(queue)[1], heapq.heappop(queue)[1]
        joined = _join(graph, left, right, len(variables) if queue else variable)
        work += branches[joined, WORK]
        if queue:
            _take(graph, queue, joined)
    return work


@inner
def _growth(graph: Graph, branch: int, cluster: int, mark: int, within: int) -> float:
    """By what factor a branch enlarges the variables marked ``cluster``. New ones get ``mark``.

    It is infinite if they are not all in the branch ``within``, unless that is negative.
    """
    (branches, axes, variables, _, _), growth = graph, 1.0
    for axis in range(branches[branch, START], branches[branch, END]):
        variable = axes[axis, VARIABLE]
        if variables[variable, MARK] != cluster and variables[variable, MARK] != mark:
            variables[variable, MARK] = mark
            is_outside = within >= 0 and variables[variable, WITHIN] != within
            growth *= math.inf if is_outside else variables[variable, SIZE]
    return growth


@inner
def _holders_growth(graph: Graph, variable: int, cluster: int, mark: int, within: int) -> float:
    branches, axes, variables, _, _ = graph
    axis, growth = variables[variable, LATEST], 1.0
    while axis >= 0:
        if branches[axes[axis, OWNER], IS_OPEN]:
            growth *= _growth(graph, axes[axis, OWNER], cluster, mark, within)
        axis = axes[axis, EARLIER]
    return growth


@inner
def _widen(graph: Graph, queue: Queue, least: int, times_smaller: int) -> None:
    """Take the small tables that let more variables be summed out of a large one at once."""
    branches, axes, variables, counts, _ = graph
    most, large = queue[0]
    for entries, branch in queue:
        if entries > most:
            most, large = entries, branch
    if most < least:
        return
    for axis in range(branches[large, START], branches[large, END]):
        variables[axes[axis, VARIABLE], WITHIN] = large
    counts[MARKS] += 1
    cluster, spanned, candidates = counts[MARKS], 1.0, [(math.inf, large)]
    for _, branch in queue:
        spanned *= 1.0 if branch == large else _growth(graph, branch, cluster, cluster, large)
    for axis in range(branches[large, START], branches[large, END]):
        counts[MARKS] += 1
        growth = _holders_growth(graph, axes[axis, VARIABLE], cluster, counts[MARKS], large)
        heapq.heappush(candidates, (growth, axes[axis, VARIABLE]))
    while candidates[0][0] < math.inf:
        variable = heapq.heappop(candidates)[1]
        counts[MARKS] += 1
        growth = _holders_growth(graph, variable, cluster, counts[MARKS], large)
        if spanned * growth * times_smaller <= most:
            spanned *= _holders_growth(graph, variable, cluster, cluster, large)
            _take_holders(graph, queue, variable)


@inner
def _split(graph: Graph, queue: Queue, variable: int, budget: float, policy_count: int) -> float:
    """Join a bucket in mini-buckets, which are filled with the largest tables first."""
    branches, axes, variables, counts, _ = graph
    widest, policy, work, anywhere = 1, 0.0, 0.0, np.int64(-1)
    waiting, refused = [(math.inf, variable)], [variable]  # each above a blank
    while queue:
        entries, branch = queue.pop()
        heapq.heappush(waiting, (-entries, branch))
        policy = max(policy, entries if branch < policy_count else 0.0)
        for axis in range(branches[branch, START], branches[branch, END]):
            widest = max(widest, variables[axes[axis, VARIABLE], SIZE])
    # A policy may exceed the budget by one variable: the hidden one that it acts upon.
    budget = max(budget, widest * policy)
    while len(waiting) > 1:
        counts[MARKS] += 1
        cluster, spanned = counts[MARKS], 1.0
        while len(waiting) > 1 and len(refused) <= _MOST_REFUSED:
            branch = heapq.heappop(waiting)[1]
            counts[MARKS] += 1
            growth = _growth(graph, branch, cluster, counts[MARKS], anywhere)  # type: ignore[arg-type]
            if spanned == 1 or growth == 1 or spanned * growth <= budget:
                spanned *= _growth(graph, branch, cluster, cluster, anywhere)  # type: ignore[arg-type]
                _take(graph, queue, branch)
            else:
                refused.append(branch)
        while len(refused) > 1:
            branch = refused.pop()
            heapq.heappush(waiting, (-float(branches[branch, ENTRIES]), branch))
        if len(waiting) == 1:
            return work + _join_all(graph, queue, variable)
        twin = _link(graph, variable)
        _take(graph, queue, twin)
        work += _join_all(graph, queue, variable)
        _take(graph, queue, twin + 1)
    return work
