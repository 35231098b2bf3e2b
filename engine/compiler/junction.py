"""The junction graph, which depends on scopes alone.

The graph is a binary tree whose leaves are the tables. Each inner *join* multiplies two branches
and sums out the variables that occur nowhere else, so every message is a product of just two
others. A loopy graph is the same tree with *links*: where a bucket is over budget, it is split into
mini-buckets, and a pair of twin leaves carries messages about the bucket's variable between them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.compiler import joining
from engine.compiler.scopes import Scopes

_LARGE, _SMALL_BESIDE = 2**14, 16  # entries of a table; times fewer


@dataclass(frozen=True, eq=False)
class Junction:
    """The given tables are the first branches. A join comes after those below it."""

    scopes: Scopes  # of the messages along each branch
    entries: Ints  # of those messages
    joins: Ints  # [join, (itself, the two below, its work)]
    links: Ints  # [link, twin]
    order: Ints  # in which the variables are summed out


def tree(scopes: Scopes, sizes: Sequence[int], order: Ints, most_work: float) -> Junction | None:
    """None if one pass would visit more entries than that."""
    return _built(scopes, sizes, order, (), math.inf, 0, most_work)


def loopy(
    scopes: Scopes,
    sizes: Sequence[int],
    order: Ints,
    budget: int,
    policy_count: int,
    cuts: Sequence[tuple[int, int]] = (),
) -> Junction:
    """The first ``policy_count`` scopes are policies. The graph is a tree, if that is in budget.

    ``cuts`` are tables, each with a variable that it reaches only over a link.
    """
    graph = _built(scopes, sizes, order, cuts, budget, policy_count, math.inf)
    assert graph is not None
    return graph


def _built(
    scopes: Scopes,
    sizes: Sequence[int],
    order: Ints,
    cuts: Sequence[tuple[int, int]],
    budget: float,
    policy_count: int,
    most_work: float,
) -> Junction | None:
    given = scopes.axes, scopes.starts, np.array(cuts, np.int64).ravel(), order
    limits = float(budget), policy_count, float(most_work), (_LARGE, _SMALL_BESIDE)
    room = 4 * (len(scopes.axes) + len(scopes.starts))
    while True:
        graph = joining.empty(sizes, room)
        try:
            work = joining.build(graph, *given, *limits)
            break
        except joining.Full:
            room *= 4
    if work > most_work:
        return None
    branches, axes = joining.filled(graph)
    joins = np.flatnonzero(branches[:, joining.LEFT] >= 0)
    return Junction(
        Scopes(axes, np.append(0, branches[:, joining.END])),
        branches[:, joining.ENTRIES].copy(),
        np.column_stack([joins, branches[joins, joining.LEFT : joining.WORK + 1]]),
        np.flatnonzero(branches[:, joining.WORK] == joining.TWIN).reshape(-1, 2),
        order,
    )
