"""Building the junction graph, from scopes alone.

The graph is a binary tree whose leaves are the tables. Each inner *join* multiplies two branches
and sums out the variables that occur nowhere else, so every message is a product of just two
others. A loopy graph is the same tree with *links*: where a bucket is over budget, it is split into
mini-buckets, and a pair of twin leaves carries messages about the bucket's variable between them.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from engine.compiler.ordering import Scope

_LARGE, _SMALL_BESIDE = 2**14, 16  # entries; times fewer


@dataclass
class Junction:
    """The given tables are the first branches. A join comes after those below it."""

    scopes: list[Scope]  # of the messages along each branch
    entries: list[int]  # of those messages
    joins: list[tuple[int, int, int, int]] = field(default_factory=list)  # itself, two below, work
    links: list[tuple[int, int]] = field(default_factory=list)
    order: Sequence[int] = ()  # in which the variables are summed out


def build(
    scopes: Sequence[Scope],
    sizes: Sequence[int],
    order: Sequence[int],
    check: Callable[[], None],
    budget: int | None = None,
    policy_count: int = 0,
    cuts: Mapping[int, Sequence[int]] | None = None,
) -> Junction:
    """A tree or, with a budget, a loopy graph. The first ``policy_count`` scopes are policies.

    ``cuts`` gives, for some tables, the variables that they reach only over a link.
    """
    builder = _Builder(scopes, sizes)
    for branch, variables in (cuts or {}).items():
        for variable in variables:
            branch = builder.join(branch, builder.link(variable)[0], variable)
    for step, variable in enumerate(order):
        if step % 256 == 255:
            check()
        bucket = sorted(builder.holders[variable])
        if not bucket:
            continue
        if budget is None:
            parts = [builder.widened(bucket)]
        else:
            parts = builder.split(bucket, budget, policy_count)
        for first, second in pairwise(parts):
            twins = builder.link(variable)
            first.append(twins[0])
            second.append(twins[1])
        for part in parts:
            builder.join_all(part, variable)
    builder.join_all(sorted(builder.scalars) or [builder.add(())], -1)
    builder.junction.order = order
    return builder.junction


class _Builder:
    def __init__(self, scopes: Sequence[Scope], sizes: Sequence[int]) -> None:
        self.sizes, self.size_of = sizes, sizes.__getitem__
        self.junction = Junction([], [])
        # The branches that are not yet joined: by variable, and those that have none.
        self.holders: dict[int, set[int]] = defaultdict(set)
        self.scalars: set[int] = set()
        for scope in scopes:
            self.add(scope)

    def count(self, variables: Iterable[int]) -> int:
        return math.prod(map(self.size_of, variables))

    def add(self, scope: Scope) -> int:
        branch, entries = len(self.junction.scopes), 1
        for variable in scope:
            self.holders[variable].add(branch)
            entries *= self.sizes[variable]
        self.junction.scopes.append(scope)
        self.junction.entries.append(entries)
        if not scope:
            self.scalars.add(branch)
        return branch

    def link(self, variable: int) -> tuple[int, int]:
        twins = self.add((variable,)), self.add((variable,))
        self.junction.links.append(twins)
        return twins

    def widened(self, bucket: list[int]) -> list[int]:
        """With the small tables that let more variables be summed out of a large one at once."""
        scopes, entries = self.junction.scopes, self.junction.entries
        large = max(bucket, key=entries.__getitem__)
        if entries[large] < _LARGE:
            return bucket
        within, taken = set(scopes[large]), set(bucket) - {large}
        spanned = {variable for branch in taken for variable in scopes[branch]}

        def span_with(variable: int) -> set[int]:
            return spanned.union(*(scopes[branch] for branch in self.holders[variable] - {large}))

        for variable in sorted(within, key=lambda each: (self.count(span_with(each)), each)):
            wider = span_with(variable)
            if wider <= within and self.count(wider) * _SMALL_BESIDE <= entries[large]:
                spanned, taken = wider, taken | self.holders[variable]
        return sorted(taken | {large})

    def join_all(self, branches: list[int], variable: int) -> None:
        """Join the smallest two until one is left, in which the variable is summed out."""
        if len(branches) == 1:
            branches = [*branches, self.add(())]
        entries = self.junction.entries
        queue = [(entries[branch], branch) for branch in branches]
        heapq.heapify(queue)
        while len(queue) > 2:
            joined = self.join(heapq.heappop(queue)[1], heapq.heappop(queue)[1], -1)
            heapq.heappush(queue, (entries[joined], joined))
        self.join(queue[0][1], queue[1][1], variable)

    def join(self, left: int, right: int, summed: int) -> int:
        """This is the inner loop of compiling, so it does the work of ``add`` itself."""
        junction, sizes = self.junction, self.sizes
        first, second, joined = junction.scopes[left], junction.scopes[right], len(junction.scopes)
        kept, entries, work = [], 1, 1
        for variable in sorted({*first, *second}):
            holders = self.holders[variable]
            holders.discard(left)
            holders.discard(right)
            work *= sizes[variable]
            if holders and variable != summed:
                holders.add(joined)
                kept.append(variable)
                entries *= sizes[variable]
        if not (first and second):
            self.scalars.difference_update((left, right))
        if not kept:
            self.scalars.add(joined)
        junction.scopes.append(tuple(kept))
        junction.entries.append(entries)
        junction.joins.append((joined, left, right, work))
        return joined

    def split(self, bucket: list[int], budget: int, policy_count: int) -> list[list[int]]:
        """Mini-buckets, filled with the largest tables first."""
        scopes, entries = self.junction.scopes, self.junction.entries
        if bucket[0] < policy_count:
            # A policy may exceed the budget by one variable: the hidden one that it acts upon.
            widest = max(self.size_of(variable) for branch in bucket for variable in scopes[branch])
            budget = max(budget, widest * max(entries[b] for b in bucket if b < policy_count))
        parts: list[tuple[set[int], list[int]]] = []
        for branch in sorted(bucket, key=lambda branch: -entries[branch]):
            for cluster, part in parts[-32:]:  # looking further back would be quadratic at a hub
                extra = self.count(set(scopes[branch]) - cluster)
                if extra == 1 or extra * self.count(cluster) <= budget:
                    cluster.update(scopes[branch])
                    part.append(branch)
                    break
            else:
                parts.append((set(scopes[branch]), [branch]))
        return [part for _, part in parts]
