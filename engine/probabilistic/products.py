"""Multiplying a joint distribution by a table and summing nodes out, for many draws at once.

Most joint states of a real model cannot occur: the dead have no relapses, and a counter only steps
on. Which can is the same in every draw, so they are listed once, and only they are calculated.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Bools, Floats, Ints
from engine.errors import TooLarge
from engine.jit import kernel

_WIDEST, _REMEMBERED = 2**21, 2**24  # terms of one product, and of all
TOO_WIDE = "The diagram is too wide to follow many draws through it at once."


@dataclass(frozen=True, eq=False)
class Support:
    """The joint states that can occur. A distribution over them is [joint state, draw]."""

    states: Array  # [node, joint state]


CERTAINTY = Support(np.zeros((0, 1), np.int32))


@dataclass(frozen=True, eq=False)
class Product:
    terms: Array  # rows of: the joint state added to (rising), the one taken, and the cell
    support: Support  # of the result


class FlatTable(NamedTuple):
    places: Ints  # for each cell, its row counting from 1; or 0 if it is a constant
    constants: Floats
    rows: Floats | None  # [row, draw]; None if all are constants

    @classmethod
    def of(cls, table: Floats) -> "FlatTable":
        """From a table whose last axis is the draw, of length 1 if it is the same in all."""
        rows = np.ascontiguousarray(table, np.float64).reshape(-1, table.shape[-1])
        if rows.shape[1] == 1:
            return cls(np.zeros(len(rows), np.int64), rows[:, 0].copy(), None)
        return cls(np.arange(1, len(rows) + 1), np.zeros(0), rows)


class Products:
    """Plans each product once: most periods of a model, and most strategies, repeat the same."""

    def __init__(self) -> None:
        self._products: dict[object, Product] = {}
        self._supports: dict[object, Support] = {}
        self._terms = 0

    def joined(self, first: Support, second: Support) -> Support:
        """Of two independent parts, the first's states changing slowest."""
        if (first, second) not in self._supports:
            counts = first.states.shape[1], second.states.shape[1]
            self._spend(math.prod(counts))
            states = np.repeat(first.states, counts[1], 1), np.tile(second.states, counts[0])
            self._supports[first, second] = Support(np.concatenate(states))
        return self._supports[first, second]

    def product(
        self, support: Support, possible: Bools, parents: tuple[int, ...], kept: tuple[int, ...]
    ) -> Product:
        """``possible`` marks the table's cells that can be other than 0.

        Its ``parents`` and the nodes to be ``kept`` go by their places in the support. Any last
        axis that the table has beyond its parents is a new node, placed after those.
        """
        key = (support, possible.shape, possible.tobytes(), parents, kept)
        if key not in self._products:
            self._products[key] = self._planned(support.states, possible, parents, kept)
        return self._products[key]

    def _planned(
        self, states: Array, possible: Bools, parents: tuple[int, ...], kept: tuple[int, ...]
    ) -> Product:
        by_column = possible.reshape(math.prod(possible.shape[: len(parents)]), -1)
        columns = _numbered(states[list(parents)], possible.shape)
        self._spend(int(by_column.sum(1)[columns].sum()))
        taken, own = by_column[columns].nonzero()
        left = np.concatenate([states[:, taken], [own]], dtype=np.int32)[list(kept)]
        sizes = (left.max(1, initial=0) + 1).tolist()
        if math.prod(sizes) >= 2**63:
            raise TooLarge(TOO_WIDE)
        _, first, added_to = np.unique(_numbered(left, sizes), True, True)
        left = left[:, first]
        terms = np.stack([added_to, taken, columns[taken] * by_column.shape[1] + own], 1)
        support = self._supports.setdefault((left.shape, left.tobytes()), Support(left))
        return Product(terms[added_to.argsort(kind="stable")].astype(np.uint32), support)

    def _spend(self, terms: int) -> None:
        if terms > _WIDEST:
            raise TooLarge(TOO_WIDE)
        self._terms += terms
        if self._terms > _REMEMBERED:
            self._products, self._supports, self._terms = {}, {}, terms


def _numbered(states: Array, sizes: Sequence[int]) -> Ints:
    numbers = np.zeros(states.shape[1], np.int64)
    for row, size in zip(states, sizes, strict=False):
        numbers = numbers * size + row
    return numbers


def multiplied(product: Product, joint: Floats, table: FlatTable) -> Floats:
    """It has one column, as ``joint`` may, for as long as nothing has differed between draws."""
    draws = joint.shape[1] if table.rows is None else table.rows.shape[1]
    result = np.empty((product.support.states.shape[1], draws))
    add_product(result, 1.0, product, joint, table, afresh=True)
    return result


def add_product(
    total: Floats,
    weight: float,
    product: Product,
    joint: Floats,
    table: FlatTable,
    afresh: bool = False,
) -> None:
    rows = joint if table.rows is None else table.rows
    _add_terms(total, weight, product.terms, joint, table.places, table.constants, rows, afresh)


@kernel
def _add_terms(
    total: Floats,
    weight: float,
    terms: Array,
    joint: Floats,
    places: Ints,
    constants: Floats,
    rows: Floats,
    afresh: bool,
) -> None:
    draws, shared = total.shape[1], joint.shape[1] == 1
    for term in range(len(terms)):
        target, source, cell = terms[term, 0], terms[term, 1], terms[term, 2]
        if afresh and (term == 0 or target != terms[term - 1, 0]):  # now, while it is in the cache
            for draw in range(draws):
                total[target, draw] = 0.0
        row, scale = places[cell] - 1, weight * (joint[source, 0] if shared else 1.0)
        if row < 0:
            scale *= constants[cell]
        # A loop for each case, so that each is compiled to vector instructions.
        if shared and row < 0:
            for draw in range(draws):
                total[target, draw] += scale
        elif shared:
            for draw in range(draws):
                total[target, draw] += scale * rows[row, draw]
        elif row < 0:
            for draw in range(draws):
                total[target, draw] += scale * joint[source, draw]
        else:
            for draw in range(draws):
                total[target, draw] += scale * joint[source, draw] * rows[row, draw]
