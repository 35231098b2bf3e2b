"""A block of a table as rows for the clipboard. Free of Qt."""

from collections import UserString

import numpy as np

from engine.arrays import Array
from engine.model import cell_edits
from engine.model.cell_edits import Block
from meugui.tables.node_table import NodeTable
from meugui.tables.placement import Target


def cells(
    table: NodeTable,
    target: Target,
    with_headers: bool = False,
    with_formulas: bool = False,
    as_counts: bool = False,
) -> list[list[object]]:
    """Numbers in full, as the block is shown. Only another table can make sense of formulas."""
    rows = table.values[target.block.slices].T.astype(object)
    for place, situation in enumerate(target.block.situations if as_counts else ()):
        if counts := table.counts(situation):
            rows[:, place] = counts[target.block.slices[1]]
    if with_formulas and table.node.cell_formulas is not None:
        texts = cell_edits.by_situation(table.node, table.node.cell_formulas)[target.block.slices].T
        own = texts.astype(bool)
        formulas = {text: UserString(f"={text}") for text in set(texts[own])}  # a str is guarded
        rows[own] = np.fromiter(map(formulas.get, texts[own]), object)
    if with_headers:
        rows = _headed(table, target.block, rows)
    return list((rows.T if target.transposed else rows).tolist())


def states(table: NodeTable, chosen: range) -> list[list[object]]:
    """One state a line, each with its number if any has one."""
    node = table.node
    if node.state_values is None:
        return [[node.states[index]] for index in chosen]
    values = [np.nan if value is None else float(value) for value in node.state_values]
    return [[node.states[index], values[index]] for index in chosen]


def _headed(table: NodeTable, block: Block, rows: Array) -> Array:
    situations = np.arange(block.situations.start, block.situations.stop)
    top = [] if table.parents or table.is_utility else [[table.node.label, "Probability"]]
    for level, parent in enumerate(table.parents):
        indices = situations // table.stride(level) % len(parent.states)
        top.append([parent.label, *np.array(parent.states, dtype=object)[indices]])
    names = [table.node.label] if table.is_utility else table.node.states
    body = [[names[state], *row] for state, row in zip(block.states, rows.tolist(), strict=True)]
    headed = np.empty((len(top) + len(body), len(situations) + 1), dtype=object)
    for index, row in enumerate(top + body):
        headed[index] = np.fromiter(row, dtype=object)
    return headed
