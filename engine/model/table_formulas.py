"""Filling a table from its formulas. A cell's own formula wins over that of the whole table."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine import expressions
from engine.arrays import ArrayMemo, Bools, Floats, Ints
from engine.expressions import Calculator, FormulaError, Reference
from engine.expressions.calculator import apply
from engine.expressions.tokens import REMAINDER
from engine.factors import Factor
from engine.limits import MAX_FORMULA_WORK
from engine.model.cell_groups import Family, families, grouped
from engine.model.diagram import Diagram
from engine.model.node import Kind, Node
from engine.model.scope import UNKNOWN, Scope

_ROUNDING = 1e-12  # by which a calculated probability may miss the range 0 to 1


def formula_at(node: Node, cell: tuple[int, ...]) -> str:
    """The formula that gives this cell, or "" for a plain number."""
    return (node.cell_formulas is not None and node.cell_formulas[cell]) or node.formula


def table_references(node: Node) -> frozenset[Reference]:
    found = expressions.references(node.formula)
    return found if node.cell_formulas is None else found | grouped(node.cell_formulas).references


def table_names(node: Node) -> tuple[str, ...]:
    texts, names = node.cell_formulas, expressions.names(node.formula)
    return names if texts is None else names + grouped(texts).names


def calculated(diagram: Diagram, node: Node) -> Node:
    """The node with its table up to date: the same object, if it already is."""
    axes, texts = diagram.table_axes(node), node.cell_formulas
    inputs = (
        node.kind,
        [name for name in table_names(node) if diagram.is_built_in(name, node)],
        node.formula,
        None if texts is None else grouped(texts),
        [(axis.name, axis.states, axis.state_values) for axis in axes],
        {name: diagram.assumptions.get(name) for name in table_names(node)},
    )
    if _calculated_from.get(node.cells) != inputs:
        table = TableFormulas(diagram, node).table()
        if table.tobytes() != node.cells.tobytes():
            node = node.with_table(table)
        _calculated_from.set(node.cells, inputs)
    return node


_calculated_from = ArrayMemo[object]()  # the inputs with which a table is known to agree


class TableFormulas:
    """One table's formulas.

    Lowering gives ``quantities``, the values of the calculations that the formulas use, and the
    ``axes`` of a table that it has widened to the nodes on which those depend.
    """

    def __init__(
        self,
        diagram: Diagram,
        node: Node,
        axes: Sequence[str] | None = None,
        quantities: Mapping[str, Factor[str]] | None = None,
    ) -> None:
        self._node = node
        visible = diagram.table_axes(diagram[node.name] if quantities else node)
        self._axes = [axis.name for axis in visible] if axes is None else axes
        self._scope = Scope(diagram, node, visible, quantities)

    def table(self, outer: Mapping[str, int] | None = None) -> Floats:
        """Read-only, with NaN where a formula fails.

        ``outer`` gives the sizes of more axes, such as the period, which come before the table's.
        """
        node, outer = self._node, outer or {}
        shape, sizes = node.cells.shape, tuple(outer.values())

        def numbers(
            text: str, where: tuple[Ints, ...], count: int, family: Family | None = None
        ) -> Floats | float:
            inner = len(shape) if family is None else 1
            grids = np.indices(sizes + (1,) * inner, sparse=True) if outer else ()
            states = dict(zip((*self._axes, *outer), (*where, *grids), strict=False))
            try:
                return self._checked(self._evaluate(text, states, count * math.prod(sizes), family))
            except FormulaError:
                return math.nan

        table = np.empty(sizes + shape)
        table[...] = node.cells
        if node.formula:
            table[...] = numbers(node.formula, np.indices(shape, sparse=True), node.cells.size)
        rest = self._remainders()
        for family in families(self._patterns(), self._scope):
            text, cells = family.text, family.cells
            where = np.unravel_index(cells, shape) if len(shape) > 1 else (cells,) * len(shape)
            found = (
                0
                if text == REMAINDER and node.states
                else numbers(text, where, family.largest, family)
            )
            table.reshape(*sizes, -1)[..., cells] = found
        if rest is not None:
            left = apply("-", (1.0, apply("sum", list(np.moveaxis(table, -1, 0)))))
            share = apply("/", (left, rest.sum(-1).clip(1).astype(float)))
            np.copyto(table, self._checked(share)[..., None], where=rest)
        table.flags.writeable = False
        return table

    def varying(self) -> Bools:
        """The cells with a sound formula that uses a calculation, and so no single number."""
        cells = np.full(self._node.cells.shape, self._varies(self._node.formula))
        for text, (indices, _) in self._patterns().items():
            cells.reshape(-1)[indices] = self._varies(text)
        if (rest := self._remainders()) is not None:
            cells |= rest & cells.any(-1, keepdims=True)
        return cells

    def failure(self, cell: tuple[int, ...]) -> str | None:
        """Why this cell's formula gives no number, if it has one that fails."""
        if not (text := formula_at(self._node, cell)) or self._varies(text):
            return None
        if text == REMAINDER and (rest := self._remainders()) is not None:
            return self._remainder_failure(cell, rest)
        shared = text == self._node.formula
        count = (
            self._node.cells.size
            if shared
            else len(self._patterns()[expressions.pattern(text)[0]][0])
        )
        states = dict(zip(self._axes, cell, strict=True))
        try:
            value = self._evaluate(text, states, count)
        except FormulaError as error:
            return str(error)
        if not np.isnan(self._checked(value)):
            return None
        if np.isfinite(value):
            return f"It gives {float(value):.6g}, but a probability lies between 0 and 1."
        return self._scope.why_no_value(text, states)

    def _remainders(self) -> Bools | None:
        """The cells that take what the rest of their column leaves, if there are any."""
        if not self._node.states or REMAINDER not in self._patterns():
            return None
        rest = np.zeros(self._node.cells.shape, bool)
        rest.reshape(-1)[self._patterns()[REMAINDER][0]] = True
        return rest

    def _remainder_failure(self, cell: tuple[int, ...], rest: Bools) -> str | None:
        column = cell[:-1]
        if self.varying()[cell]:
            return None
        others, numbers = np.flatnonzero(~rest[column]).tolist(), self.table()[column]
        for state in others:
            if math.isnan(numbers[state]):
                return self.failure((*column, state)) or "Another cell of its column is empty."
        if not math.isnan(numbers[cell[-1]]):
            return None
        return f"The other probabilities sum to {numbers[others].sum():.6g}, which is more than 1."

    def _patterns(self) -> dict[str, tuple[Ints, Floats]]:
        texts = self._node.cell_formulas
        return {} if texts is None else grouped(texts).patterns

    def _varies(self, text: str) -> bool:
        try:
            return any(value is UNKNOWN for value in self._scope.values(text))
        except FormulaError:
            return False

    def _evaluate(
        self,
        text: str,
        states: Mapping[str, Ints | int],
        count: int,
        family: Family | None = None,
    ) -> Floats:
        expression = expressions.parse(text)
        if expression.operations * count > MAX_FORMULA_WORK:
            raise FormulaError(f"The formula is too long to calculate for {count:,} cells.")
        values = self._scope.values(text)
        if any(value is UNKNOWN for value in values):  # iferror must not stand in for a quantity
            return np.array(math.nan)
        inputs = [
            value.values[tuple([states[name] for name in value.scope])]
            if isinstance(value, Factor)
            else value
            for value in values
        ]
        if family is None:
            return Calculator()(expression, inputs)
        inputs = [family.parameters.get(place, each) for place, each in enumerate(inputs)]
        return Calculator()(expression, inputs, family.constants)

    def _checked(self, values: Floats) -> Floats:
        if self._node.kind is Kind.UTILITY:
            return values + 0.0  # which turns −0 into 0
        return np.where(np.abs(values - 0.5) <= 0.5 + _ROUNDING, values.clip(0, 1) + 0.0, np.nan)
