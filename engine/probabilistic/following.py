"""What a strategy is worth in each draw, by one pass forward through the plain tables.

The pass keeps the joint distribution of the nodes that later ones still need, in independent parts,
with the draw as the last axis. For a Markov model that is the cohort's trace.
"""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array, Bools, Floats
from engine.compiler.network import one_hot
from engine.deadline import Stop
from engine.errors import ModelError, TooLarge
from engine.lowering.draws.batching import Batch, Batched, Cells
from engine.probabilistic.orders import as_late_as_possible, tidying_early
from engine.probabilistic.products import (
    CERTAINTY,
    TOO_WIDE,
    FlatTable,
    Product,
    Products,
    Support,
    add_product,
    multiplied,
)

_MOST_PLANNED = 2**25  # terms that one strategy's products hold
_WORTH_REORDERING = 64  # terms a node
_CERTAIN = np.ones((1, 1))


class Choices(NamedTuple):
    """A policy by node numbers. Its last axis is the draw, of length 1 if it is the same in all."""

    parents: tuple[int, ...]
    options: Array


Plain = Mapping[int, Choices]  # a strategy


class _Table:
    """A node's table or policy, without the parents that the strategy makes certain."""

    def __init__(self, flat: FlatTable, possible: Bools, cells: Cells | None = None) -> None:
        self.flat, self.possible, self.cells = flat, possible, cells
        self.is_uncertain, self.is_zero = bool(flat.places.any()), not possible.any()

    @classmethod
    def of_cells(cls, cells: Cells, finding: int | None) -> "_Table":
        possible = np.asarray((cells.constants != 0) | (cells.places > 0))
        if finding is not None:
            possible &= np.arange(possible.shape[-1]) == finding
        return cls(
            FlatTable(cells.places.flatten(), cells.constants.flatten(), None), possible, cells
        )

    @classmethod
    def of_policy(cls, options: Array, count: int) -> "_Table":
        table = np.moveaxis(one_hot(options, count), -1, -2)
        return cls(FlatTable.of(table), np.asarray(table.any(-1)))

    def in_batch(self, batch: Batch, is_chance: bool) -> FlatTable:
        if self.cells is None:
            return self.flat
        if is_chance and batch.rescaled:
            return FlatTable.of(batch.table(self.cells, is_chance))
        return FlatTable(*self.flat[:2], batch.values[1:]) if self.is_uncertain else self.flat


class _Step(NamedTuple):
    node: int
    table: _Table
    parts: list[int]  # each by the node that made it
    product: Product


class _Plan(NamedTuple):
    steps: list[_Step]
    widest: int  # numbers in a draw
    work: int  # terms


class Follower:
    """For one strategy, whose policies may differ from draw to draw."""

    def __init__(self, batched: Batched, strategy: Plain, products: Products) -> None:
        self._batched, self._network, self.strategy = batched, batched.network, strategy
        self._certain: dict[int, int] = {}
        self._parents: dict[int, list[int]] = {}
        self._tables: dict[int, _Table] = {}
        sliced: dict[object, _Table] = {}
        for node, drawn in enumerate(self._network.parents):
            parents = strategy[node].parents if node in strategy else drawn
            self._parents[node] = [each for each in parents if each not in self._certain]
            if node in strategy:
                options = strategy[node].options[self._index(parents)]
                table = _Table.of_policy(options, self._network.sizes[node])
            else:
                cells, finding = batched.cells[node], batched.findings.get(node)
                if (key := (id(cells), finding, *map(self._certain.get, parents))) not in sliced:
                    own = Cells(*(each[self._index(parents)] for each in cells))
                    sliced[key] = _Table.of_cells(own, finding)
                table = sliced[key]
            self._tables[node] = table
            is_root = not (
                self._parents[node] or node in batched.weights or node in batched.findings
            )
            if is_root and np.count_nonzero(table.possible) == 1:
                self._certain[node] = int(table.possible.argmax())
        counted = (
            n for n in batched.weights if self._network.multiplied or not self._tables[n].is_zero
        )
        order = as_late_as_possible(self._parents, (*sorted(batched.findings), *counted))
        plans = self._plans(order, products)
        if plans[0].work > _WORTH_REORDERING * len(order):
            order = tidying_early(order, self._parents, self._network.sizes, batched.findings)
            with suppress(TooLarge):
                plans = min(plans, self._plans(order, products), key=lambda each: each[0].work)
        self._plain, self._tilted = plans[0], plans[-1]
        self.widest, self.work = max(p.widest for p in plans), sum(p.work for p in plans)

    def outcomes(
        self, batch: Batch, prices: Floats, stop: Stop | None = None
    ) -> tuple[Floats, Floats]:
        """By draw, the total or its certain equivalent; and [criterion, draw]."""
        criteria = self._pass(batch, prices, 0.0, stop)
        if not (tilt := self._network.tilt):
            return (criteria * prices).sum(0), criteria
        total = self._pass(batch, prices, tilt, stop).sum(0) / tilt
        return (
            (np.exp(total), np.exp(total)[None]) if self._network.multiplied else (total, criteria)
        )

    @np.errstate(all="ignore")
    def _pass(self, batch: Batch, prices: Floats, tilt: float, stop: Stop | None) -> Floats:
        """With a tilt, the logarithm of the mean of exp(tilt × total), in parts that add up."""
        batched, totals = self._batched, np.zeros((len(prices), len(batch)))
        parts: dict[int, Floats] = {}
        steps = (self._tilted if tilt else self._plain).steps
        tables: dict[_Table, FlatTable] = {}
        uses = Counter(step.table for step in steps)
        for place, (node, table, used, product) in enumerate(steps):
            if stop and not place % 16:
                stop.raise_if_stopped()
            is_utility = node in batched.weights
            flat = tables[table] = tables.get(table) or table.in_batch(batch, not is_utility)
            uses[table] -= 1
            if not uses[table]:
                del tables[table]
            joint = reduce(_outer, [parts[part] for part in used] or [_CERTAIN])
            if is_utility and not tilt:
                total = totals[batched.criteria[node], None]
                add_product(total, batched.weights[node], product, joint, flat)
                continue
            if is_utility:
                exponents = self._exponents(node, batch, tilt * prices)
                peak = np.nan_to_num(exponents.reshape(-1, exponents.shape[-1]).max(0), neginf=0)
                flat, totals[0] = FlatTable.of(np.exp(exponents - peak)), totals[0] + peak
            for part in used:
                del parts[part]
            parts[node] = multiplied(product, joint, flat)
            if is_utility or node in batched.findings:
                mass = parts[node].sum(0)
                if not (is_utility or mass.all()):
                    raise ModelError("In some draws the evidence is impossible.")
                totals[0] += np.log(mass) if is_utility else 0
                parts[node] /= np.where(mass > 0, mass, 1)
        return totals

    def _exponents(self, node: int, batch: Batch, tilts: Floats) -> Floats:
        cells = self._tables[node].cells
        assert cells is not None
        table = self._batched.weights[node] * batch.table(cells)
        if self._network.multiplied:
            return np.log(table)
        return np.asarray(tilts[self._batched.criteria[node]] * table)

    def _index(self, parents: tuple[int, ...]) -> tuple[Any, ...]:
        return (*(self._certain.get(each, slice(None)) for each in parents), ...)

    def _plans(self, order: list[int], products: Products) -> list[_Plan]:
        tilts = (False, True) if self._network.tilt else (False,)
        return [self._plan(order, products, tilted) for tilted in tilts]

    def _plan(self, order: list[int], products: Products, tilted: bool) -> _Plan:
        """For a tilted mean, each utility is multiplied in as a chance node's table is."""
        waiting = Counter(parent for node in order for parent in self._parents[node])
        holder: dict[int, int] = {}
        scopes: dict[int, list[int]] = {}
        supports: dict[int, Support] = {}
        steps, planned, held, widest = [], set[Product](), 0, 1
        for node in order:
            parents, table = self._parents[node], self._tables[node]
            is_utility = node in self._batched.weights
            for parent in parents:
                waiting[parent] -= 1
            parts = list({holder[parent]: None for parent in parents})
            joint = [each for part in parts for each in scopes[part]] + [node]
            support = reduce(products.joined, [supports[part] for part in parts] or [CERTAINTY])
            left = [] if is_utility and not tilted else [e for e in joint if waiting.get(e)]
            product = products.product(
                support,
                np.ones_like(table.possible) if is_utility and tilted else table.possible,
                tuple(map(joint.index, parents)),
                tuple(map(joint.index, left)),
            )
            steps.append(_Step(node, table, parts, product))
            if product not in planned:
                planned.add(product)
                counts = support.states.shape[1], product.support.states.shape[1]
                widest = max(widest, *counts, table.possible.size)
                if (held := held + len(product.terms)) > _MOST_PLANNED:
                    raise TooLarge(TOO_WIDE)
            if tilted or not is_utility:
                scopes[node], supports[node] = left, product.support
                holder |= dict.fromkeys(left, node)
        return _Plan(steps, widest, sum(len(step.product.terms) for step in steps))


def _outer(first: Floats, second: Floats) -> Floats:
    both = first[:, None] * second
    return both.reshape(-1, both.shape[-1])
