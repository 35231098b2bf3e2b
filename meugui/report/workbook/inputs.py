"""The sheets of a model's inputs."""

from collections.abc import Iterator

import numpy as np

from engine import Diagram, Node
from engine.model.calculated import as_typed
from engine.narration.blocks import Text
from engine.wording import quoted_list
from meugui.report.appendix import description, kind_of, settings
from meugui.report.node_tables import Rows
from meugui.report.workbook import columns
from meugui.report.workbook.book import MOST_ROWS, Records, Sheet

_UNCUT = 10 * MOST_ROWS  # cells: a sheet that is read back must be whole
_TABLES = (
    "A blank number varies with a calculation, and the formula # takes what the rest of its row "
    "leaves. This sheet is not read back."
)
_EDITING = (
    "meugui can read this sheet back, with rows edited, reordered or added. For a formula of other "
    "parameters, type text such as 2 * cost, with no “=”."
)


def input_sheets(diagram: Diagram) -> Iterator[Sheet]:
    if diagram.parameters:
        yield Sheet(columns.PARAMETERS, _parameters(diagram), _UNCUT, frozen=True)
    if diagram.series:
        yield Sheet(columns.SERIES, _series(diagram), _UNCUT, frozen=True)
    yield Sheet("Nodes and formulas", _nodes(diagram))
    if any(node.table is not None for node in diagram.definitions):
        yield Sheet("Tables", _tables(diagram))


def _parameters(diagram: Diagram) -> Iterator[Text | Records]:
    """A formula stands in its number's own cell, so a number typed over it is never in doubt."""
    derived = any(each.formula for each in diagram.parameters)
    headers = [columns.PARAMETER, *columns.NUMBERS, *columns.TEXTS]
    rows = (
        [
            each.name,
            *map(as_typed, each.numbers),
            *(getattr(each, field) for field in columns.TEXTS.values()),
            *[float(each.value) if each.formula else None] * derived,
        ]
        for each in diagram.parameters
    )
    yield Text(_EDITING, "note")
    yield Records(headers + ["The formula gave (not read back)"] * derived, rows)


def _series(diagram: Diagram) -> Iterator[Text | Records]:
    rows: list[list[object]] = []
    left_out = []
    for each in diagram.series:
        if len(rows) + len(each.keys) > MOST_ROWS // 2:
            left_out.append(each.name)
            continue
        points = enumerate(zip(each.keys, each.values, strict=True))
        rows += [[each.name, key, value, "" if at else each.note] for at, (key, value) in points]
    lack = f" There is no room for {quoted_list(left_out)}." if left_out else ""
    yield Text(
        f"meugui can read this sheet back, with rows edited, added or deleted.{lack}", "note"
    )
    yield Records([columns.SERIES, columns.KEY, columns.VALUE, columns.NOTE], rows)


def _nodes(diagram: Diagram) -> Iterator[Text | Records]:
    def row(node: Node, about: str) -> list[object]:
        parents = ", ".join(diagram[name].label for name in node.parents)
        return [node.label, kind_of(node), ", ".join(node.states), parents, node.formula, about]

    rows = (
        row(each, description(diagram, each) * (each is diagram[name]))
        for name in diagram.order
        for each in diagram[name].definitions
    )
    yield Text("Nodes and formulas", "title")
    yield Text(settings(diagram))
    yield Records(["Node", "Kind", "States", "Depends on", "Formula", "About"], rows)
    if diagram.correlations:
        pairs = [(each.first, each.second, each.value) for each in diagram.correlations]
        yield Text("Correlations", "heading")
        yield Records(["Parameter", "With", "Correlation"], pairs)


def _tables(diagram: Diagram) -> Iterator[Text | Records]:
    """The small ones first, so that one huge table cannot crowd them out."""
    yield Text("Tables", "title")
    yield Text(_TABLES, "note")
    nodes = [each for name in diagram.order for each in diagram[name].definitions]
    with_tables = [node for node in nodes if node.table is not None]
    for node in sorted(with_tables, key=lambda node: max(node.cells.size, 1000)):
        rows = Rows(diagram, node)
        yield Text(node.label, "heading")
        yield Text(node.formula and f"Filled by the formula {node.formula}", "note")
        if not node.formula or node.cell_formulas is not None or not np.isnan(node.cells).all():
            yield _table(node, rows)


def _table(node: Node, rows: Rows) -> Records:
    has_formulas = node.cell_formulas is not None
    formulas = [f"Formula for {state}" for state in node.states] or ["Formula"]
    cells = ([*row.states, *row.values, *row.formulas * has_formulas] for row in rows)
    return Records([*rows.parents, *rows.columns, *formulas * has_formulas], cells)
