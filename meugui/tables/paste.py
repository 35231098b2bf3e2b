"""Reading a block of text from a spreadsheet into a table. Free of Qt."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from engine import Diagram, ModelError, TooLarge, expressions
from engine.arrays import Array, Floats, Ints
from engine.expressions.tokens import REMAINDER
from engine.limits import MAX_PASTE_CHARACTERS, MAX_TABLE_ENTRIES
from engine.model import state_edits, transitions
from engine.model.cell_edits import Block
from engine.model.validation import SUM_TOLERANCE
from meugui.tables import counts, numbers, skipping
from meugui.tables.headers import States, is_called, key
from meugui.tables.labelled import Labelled, is_value
from meugui.tables.matching import Source, by_name
from meugui.tables.node_table import NodeTable
from meugui.tables.placement import Placement, Target
from meugui.tables.typing_into import moved, write_cells

_SURVEY = 100  # lines that are looked at to tell what commas mean


class NotProbabilities(ModelError):
    """The numbers pass 1, as counts and percentages without their sign do."""


@dataclass(frozen=True)
class Paste:
    """Text to paste, and how to read it."""

    text: str
    mark: str | None = None  # the decimal mark, once it is known
    as_weights: bool = False  # scale each column to sum to 1
    source: Source | None = None  # of a copy without headers from one of our own tables
    skipping: str | None = None  # the columns that it leaves out, once the user has said
    as_counts: bool = False  # keep the numbers, as Dirichlet columns


def is_one_cell(text: str) -> bool:
    return not {"\t", "\r", "\n"} & set(text.strip())


def split(text: str, delimiter: str = "", ragged: bool = False) -> Array:
    """The text as a rectangle of strings, without the empty rows and columns around it.

    A short row of numbers may have lost any of its cells, so it is filled out only if ``ragged``.
    """
    if len(text) > MAX_PASTE_CHARACTERS:
        raise TooLarge(f"A paste may have at most {MAX_PASTE_CHARACTERS:,} characters.")
    text = text.removeprefix("\ufeff").rstrip("\0")
    delimiter = delimiter or _delimiter(text)
    try:
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        rows = [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise ModelError("The clipboard's text is not a table.") from error
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise ModelError("The clipboard holds no text.")
    rows = rows[filled[0] : filled[-1] + 1]
    width = max(map(len, rows))
    if width * len(rows) > 2 * MAX_TABLE_ENTRIES:
        raise TooLarge("The block has more cells than any table.")
    for number, row in enumerate(rows, start=filled[0] + 1):
        if len(row) < width:
            if not ragged and any(row[-1:]) and is_value(row[-1]):
                raise ModelError(f"Row {number} has only {len(row)} of the {width} cells.")
            row += [""] * (width - len(row))
    cells = np.array(rows, dtype=object)
    used = np.flatnonzero(cells.astype(bool).any(0))
    return cells[:, used[0] : used[-1] + 1]


def paste_cells(table: NodeTable, paste: Paste, target: Target) -> tuple[Diagram, Block]:
    """The diagram after the paste, and the block that holds what was pasted."""
    # Empty cells at the edge of our own copy hold its place.
    cells = split(paste.text) if paste.source is None else _whole_block(paste.text)
    may_skip = not (paste.source and paste.source.is_laid_out_like(table))
    target = replace(target, may_skip=may_skip, skipping=paste.skipping)
    if table.is_picked and (picks := _picks(table, cells, target)) is not None:
        cells, target = picks, replace(target, block=_whole_columns(table, target.block))
    if table.noisy and paste.source is None:
        cells = _with_causes_joined(table, _with_causes_joined(table, cells).T).T
    cells = skipping.with_struck_out_marked(table, cells)
    labelled = Labelled(table, cells, bare=paste.source is not None)
    struck_out = labelled.body == skipping.STRUCK_OUT
    labelled.body[struck_out] = ""
    scaled = paste.as_weights or paste.as_counts
    values, texts = _values(labelled.body, paste.mark, not table.is_utility, scaled)
    matched = paste.source and by_name(paste.source, table, target)
    indices = Placement(table, labelled).indices(matched[0] if matched else target, values)
    indices = matched[1][indices] if matched else indices
    repeats = [whole // part for whole, part in zip(indices.shape, values.shape, strict=True)]
    given, values, texts = values, np.tile(values, repeats), np.tile(texts, repeats)
    situations, states = np.divmod(indices, table.width)
    for index in indices[np.tile(struck_out, repeats) & table.possible[situations]][:1].tolist():
        cell = table.describe(*divmod(index, table.width))
        raise ModelError(f"A dash or n/a stands where a number is needed: {cell}.")
    spans = (range(int(each.min()), int(each.max()) + 1) for each in (situations, states))
    if scaled and np.count_nonzero(texts):
        raise ModelError("Counts cannot be scaled beside a formula or a #.")
    if paste.as_counts:
        return counts.with_pasted(table, indices, given), Block(*spans)
    if paste.as_weights:
        totals = np.bincount(situations.ravel(), np.nan_to_num(values).ravel())[situations]
        values = values / np.where(totals > 0, totals, 1)
    if table.is_matrix and len(np.unique(states)) == table.width:  # a gap in a row is no move
        filled = np.isin(situations, situations[~np.isnan(values) | texts.astype(bool)])
        values = np.where(filled & np.isnan(values) & ~texts.astype(bool), 0, values)
    if not table.is_utility:
        _check_probabilities(values)
    diagram = write_cells(table, indices, values, texts)
    after = NodeTable(diagram, table.node.name)
    if table.is_picked:
        _check_picks(after, situations)
    return diagram, moved(Block(*spans), table, after)


def paste_states(table: NodeTable, paste: Paste, first: int) -> Diagram:
    """A list of names, perhaps each with its number, written over the states from ``first`` on.

    Several names pasted on the first state become the whole list.
    """
    text, node = paste.text, table.node
    if is_one_cell(text) and table.mark not in numbers.readings(text):  # low, medium, high
        text = re.sub(r";|,(?![0-9]{3}\b)", "\t", text)
    cells = split(text, "\t")
    if not (cells.shape[1] == 2 and all(map(is_value, cells[:, 1])) and len(cells) > 1):
        cells = cells if cells.shape[1] == 1 else cells.T
    cells = cells[cells[:, 0].astype(bool)]
    if cells.shape[1] > 2 or not all(map(is_value, cells[:, 1:].ravel())):
        raise ModelError("States come as one row or column of names, with numbers beside them.")
    names = [
        name[1:] if name.startswith(("'=", "'+", "'-", "'@")) else name for name in cells[:, 0]
    ]
    after = () if first == 0 and len(names) > 1 else node.states[first + len(names) :]
    states = [*node.states[:first], *names, *after]
    diagram = state_edits.set_states(table.diagram, node.name, states)
    if cells.shape[1] == 2:
        named = _named(names, cells[:, 1], paste.mark)
        diagram = state_edits.set_state_values(diagram, node.name, named)
    return transitions.stay_where_blank(diagram, diagram.drawn(node.name))


def paste_state_values(table: NodeTable, paste: Paste, first: int) -> Diagram:
    cells, states = split(paste.text), table.node.states[first:]
    if min(cells.shape) > 1 or cells.size > len(states):
        raise ModelError(f"Here there is room for one row or column of {len(states)} numbers.")
    named = _named(list(states[: cells.size]), cells.ravel(), paste.mark)
    return state_edits.set_state_values(table.diagram, table.node.name, named)


def _whole_block(text: str) -> Array:
    return np.array(list(csv.reader(io.StringIO(text), "excel-tab")), dtype=object)


def _named(states: list[str], cells: Array, mark: str | None) -> dict[str, float | str | None]:
    values, texts = _values(cells, mark, probabilities=False)
    rows = zip(states, values.tolist(), texts.tolist(), strict=True)
    return {state: text or (None if np.isnan(value) else value) for state, value, text in rows}


def _with_causes_joined(table: NodeTable, cells: Array) -> Array:
    """A column of causes beside one of their states, as the single column that names the rows."""
    rows = table.parents[0].states
    cells = cells.copy()
    if States(table.node).find("leak") is None:
        cells[[key(label) == "leak" for label in cells[:, 0]], 0] = rows[-1]
    if cells.shape[1] < 3:
        return cells
    joined, cause, paired = cells[:, 1:].copy(), None, False
    for line, (label, state) in zip(joined, cells[:, :2], strict=True):
        if label:  # else it is the rest of a merged cell
            cause = next((i for i, c in enumerate(table.causes) if is_called(c, label)), None)
        if cause is not None and state:
            if (found := States(table.causes[cause]).find(state)) is None:
                return cells
            assert table.noisy
            line[0], paired = rows[table.noisy.rows_of(cause)[found]], True
        elif label == rows[-1]:
            line[0] = rows[-1]
        else:
            line[0] = " = ".join(filter(None, [label, state]))
    return joined if paired else cells


def _delimiter(text: str) -> str:
    """Spreadsheets copy with tabs. Text from elsewhere is judged by its last line."""
    last = text.rstrip().rpartition("\n")[2].strip()
    if "\t" in text:
        return "\t"
    if is_value(last):
        return "," if "," in last and _commas_separate(text, last.count(",")) else "\t"
    if ";" in last:
        return ";"
    if all(map(numbers.readings, last.split())) and ", " not in last:
        return " "
    return "," if "," in last else "\t"


def _commas_separate(text: str, commas: int) -> bool:
    """2026,1300 could be one number, but not below 2025,1200.5 or the headings year,sales."""
    lines = [line.strip() for line in text.splitlines() if line.count(",") == commas]
    for line in (*lines[:_SURVEY], *islice((each for each in lines if "." in each), _SURVEY)):
        if not is_value(line) and (", " not in line or all(map(is_value, line.split(",")))):
            return True
    return False


def _values(
    body: Array, mark: str | None, probabilities: bool, scaled: bool = False
) -> tuple[Floats, Array]:
    """The numbers, and the formulas of the cells that start with "="."""
    flat: list[str] = body.ravel().tolist()
    texts = np.full(len(flat), "", dtype=object)
    if probabilities and REMAINDER in flat:
        flat = [f"={text}" if text == REMAINDER else text for text in flat]
    if "=" in "".join(flat):
        for index, text in enumerate(flat):
            if text.startswith("="):
                texts[index], flat[index] = text[1:].strip(), ""
                if not (probabilities and texts[index] == REMAINDER):
                    expressions.parse(texts[index])
    values = numbers.pasted(flat, mark, probabilities and not scaled)  # a count can be 1,250
    return values.reshape(body.shape), texts.reshape(body.shape)


def _picks(table: NodeTable, cells: Array, target: Target) -> Array | None:
    """One row or column of state names, as the 0s and 1s that pick them."""
    if min(cells.shape) > 1 or not all(cells.flat) or set(cells.flat) <= {"0", "1"}:
        return None
    states = States(table.node).find_all(cells.ravel().tolist())
    if states is None:
        return None
    picks = np.where(states[:, None] == np.arange(table.width), "1", "0").astype(object)
    return picks if target.transposed else picks.T


def _whole_columns(table: NodeTable, block: Block) -> Block:
    """A selection of several situations takes in all their states; a cursor goes to the first."""
    return Block(block.situations, range(table.width if len(block.situations) > 1 else 1))


def _check_probabilities(values: Floats) -> None:
    for wrong, kind in ((values < 0, ModelError), (values > 1, NotProbabilities)):
        if wrong.any():
            raise kind(f"{values[wrong][0]:g} is not a probability, which lies between 0 and 1.")


def _check_picks(after: NodeTable, situations: Ints) -> None:
    if not after.is_picked or (after.sums[situations] > 1 + SUM_TOLERANCE).any():
        raise ModelError(
            f"“{after.node.label}” takes one state in each situation. "
            "Paste state names, or a 1 for the state and 0 for the others."
        )
