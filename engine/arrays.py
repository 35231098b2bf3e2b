"""Array types shared by the whole engine, and tables whose axes have names."""

import weakref
from collections.abc import Hashable, Sequence
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
Bundle = TypeVar("Bundle", bound=tuple[Array, ...])
Fact = TypeVar("Fact")


def unnamed(bundle: Bundle) -> Bundle:
    """A named tuple as a plain one, for a kernel to unpack. Numba is slow to match the names."""
    return cast(Bundle, tuple(bundle))


def aligned(table: Array, axes: Sequence[Hashable], onto: Sequence[Hashable]) -> Array:
    """A table over ``axes``, arranged to broadcast over ``onto``, which includes them."""
    ordered = table.transpose([axes.index(axis) for axis in onto if axis in axes])
    return ordered[(*[slice(None) if axis in axes else None for axis in onto], ...)]


def summed(groups: Ints, amounts: Floats, count: int = 0) -> Floats:
    """The total of the amounts in each group, for at least ``count`` groups."""
    return np.asarray(np.bincount(groups, amounts, count), np.float64)


def spreads(tables: Sequence[Floats]) -> Floats:
    """The range of each table, which is infinite if it holds −∞."""
    cells = np.concatenate([np.empty(0), *tables], axis=None)
    starts = np.cumsum([0, *(table.size for table in tables)])[:-1]
    lows, highs = np.minimum.reduceat(cells, starts), np.maximum.reduceat(cells, starts)
    return np.where(lows > -np.inf, highs, 0) - lows


def varying(table: Array) -> tuple[list[int], Array]:
    """The axes along which a table changes, and the table over just those."""
    axes = [axis for axis in range(table.ndim) if (table != table.take([0], axis)).any()]
    return axes, table[(*(slice(None) if a in axes else 0 for a in range(table.ndim)), ...)]


class ArrayMemo(Generic[Fact]):
    """A fact about each of some read-only arrays, forgotten with the array."""

    def __init__(self) -> None:
        self._facts: dict[int, tuple[weakref.ref[Array], Fact]] = {}

    def get(self, array: Array) -> Fact | None:
        entry = self._facts.get(id(array))
        return None if entry is None else entry[1]

    def set(self, array: Array, fact: Fact) -> Fact:
        key, facts = id(array), self._facts
        facts[key] = weakref.ref(array, lambda _: facts.pop(key, None)), fact
        return fact
