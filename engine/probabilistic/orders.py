"""Orders in which to take a network's nodes, parents first, so that few are needed at once."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

Parents = Mapping[int, Sequence[int]]


def as_late_as_possible(parents: Parents, ends: Iterable[int]) -> list[int]:
    """Each of the ends in turn, after whatever it still needs."""
    order: dict[int, None] = {}
    for end in ends:
        stack = [end]
        while stack:
            missing = [each for each in parents[stack[-1]] if each not in order]
            if missing:
                stack.append(missing[-1])
            else:
                order[stack.pop()] = None
    return list(order)


def tidying_early(
    order: Sequence[int], parents: Parents, sizes: Sequence[int], evidence: Container[int]
) -> list[int]:
    """Once the evidence is in, a node comes forward if it lets as much be forgotten as it adds."""
    waiting: dict[int, set[int]] = defaultdict(set)  # the children that are yet to come
    for node in order:
        for parent in parents[node]:
            waiting[parent].add(node)
    merged_into: dict[int, int] = {}  # in the order taken

    def part(node: int) -> int:
        while (later := merged_into[node]) != node:
            merged_into[node], node = merged_into[later], later
        return node

    def is_free(node: int) -> bool:
        own = parents[node]
        return (
            all(each in merged_into for each in own)
            and len(set(map(part, own))) == 1
            and sizes[node] <= math.prod(sizes[each] for each in own if len(waiting[each]) == 1)
        )

    unseen = sum(node in evidence for node in order)
    for due in order:
        ready = [due]
        while ready:
            if (node := ready.pop()) in merged_into:
                continue
            merged_into |= dict.fromkeys([node, *map(part, parents[node])], node)
            unseen -= node in evidence
            for parent in parents[node]:
                waiting[parent].remove(node)
            near = [node, *(each for each in parents[node] if len(waiting[each]) == 1)]
            if not unseen:
                ready += sorted(filter(is_free, {c for each in near for c in waiting[each]}))
    return list(merged_into)
