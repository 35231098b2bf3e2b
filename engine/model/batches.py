"""Arithmetic over all tables at once: a call to NumPy for each small one would be far slower."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

from engine.arrays import ArrayMemo, Floats

_LARGE = 2048  # entries, from which copying a table costs more than a call of its own
_extremes = ArrayMemo[tuple[float, float]]()


class _Tabled(Protocol):
    @property
    def states(self) -> Sequence[str]: ...
    @property
    def table(self) -> Floats | None: ...


Tabled = TypeVar("Tabled", bound=_Tabled)


def batches(nodes: Iterable[Tabled]) -> Iterator[tuple[list[Tabled], Floats]]:
    """Nodes with equally many states, and their tables' columns as the rows of one matrix."""
    small: dict[int, list[Tabled]] = defaultdict(list)
    tables: dict[int, list[Floats]] = defaultdict(list)
    for node in nodes:
        table, width = node.table, len(node.states)
        if table is not None and table.size < _LARGE:
            small[width].append(node)
            tables[width].append(table)
        elif table is not None:
            yield [node], table.reshape(-1, width or 1)
    for width, group in small.items():
        cells = np.concatenate(tables[width], axis=None) if len(group) > 1 else tables[width][0]
        yield group, cells.reshape(-1, width or 1)


def least_and_slack(group: Sequence[_Tabled], columns: Floats) -> tuple[float, float]:
    """Of a batch, its least entry and the most by which a column's sum misses 1.

    A large table is read once only, however often it is checked and solved.
    """
    alone = group[0].table if len(group) == 1 and columns.size >= _LARGE else None
    if alone is not None and (known := _extremes.get(alone)):
        return known
    with np.errstate(all="ignore"):
        sums = column_sums(columns)
        found = float(columns.min()), float(max(sums.max() - 1, 1 - sums.min()))
    return found if alone is None else _extremes.set(alone, found)


def column_sums(table: Floats) -> Floats:
    """The sum over the last axis. NumPy's own is slow when that axis is short."""
    if table.shape[-1] > 4:
        return np.asarray(np.einsum("...i->...", table))
    sums = np.array(table[..., 0])
    for state in range(1, table.shape[-1]):
        sums += table[..., state]
    return sums
