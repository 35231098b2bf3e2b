"""Reading scenarios from a spreadsheet's cells. Free of Qt."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine import Diagram, ModelError
from engine.model import scenario_edits
from engine.model.calculated import unknown_name
from meugui.inspector.parameter_paste import read_cells
from meugui.tables import numbers, paste

NEW = "Scenario 1"
_NO_SCENARIO = ("base case", "base", "value")  # headings of the model's own values


class _Entry(NamedTuple):
    scenario: str
    parameter: str
    text: str


def pasted_scenarios(
    diagram: Diagram, text: str, row: int, column: int, mark: str | None = None
) -> Diagram:
    """A block goes by its headings if it names parameters, and else from this cell on.

    ``column`` counts the scenarios. Missing ones are added, and an empty cell follows the model.
    """
    cells, names = paste.split(text, ragged=True), [each.name for each in diagram.parameters]
    if cells.shape[1] > 1 and _are_headings(cells[:, 0].tolist(), names):
        entries = list(_by_name(diagram, cells.tolist(), column))
    elif cells.shape[0] > 1 and _are_headings(cells[0].tolist(), names):
        entries = list(_by_name(diagram, cells.T.tolist(), column))
    else:
        entries = list(_by_place(diagram, text, names[row:], column))
    found = read_cells([each.text for each in entries], mark, set(diagram.assumptions))
    values: dict[str, dict[str, float | str | None]] = {}
    for scenario, parameter, cell in entries:
        values.setdefault(scenario, {})[parameter] = found.get(cell)
    for scenario, own in values.items():
        if all(each.name != scenario for each in diagram.scenarios):
            diagram = scenario_edits.add_scenario(diagram, scenario)
        diagram = scenario_edits.set_values(diagram, scenario, own)
    return diagram


def names_from(diagram: Diagram, column: int, count: int) -> list[str]:
    """Of so many scenarios from this one on, with fresh names past the last."""
    names = [each.name for each in diagram.scenarios[column : column + count]]
    fresh = scenario_edits.fresh_names(diagram)
    return names + [fresh.fresh(NEW) for _ in range(count - len(names))]


def _are_headings(texts: Sequence[str], names: Sequence[str]) -> bool:
    return not set(names).isdisjoint(texts) and not any(map(numbers.readings, texts))


def _by_name(diagram: Diagram, rows: list[list[str]], column: int) -> Iterator[_Entry]:
    names = {each.name: each.name for each in diagram.parameters}
    scenarios = names_from(diagram, column, len(rows[0]) - 1)
    has_values = rows[0][0] and all(numbers.readings(text) for text in rows[0][1:] if text)
    if rows[0][0] not in names and not (has_values and rows[0][0].casefold() != "parameter"):
        (_, *scenarios), *rows = rows
    for parameter, *texts in filter(any, rows):
        if parameter not in names:
            raise ModelError(unknown_name(parameter[:40], names))
        for scenario, text in zip(scenarios, texts, strict=True):
            if text and not scenario:
                raise ModelError(f"“{text[:40]}” has no scenario’s name above or beside it.")
            if scenario and scenario.casefold() not in _NO_SCENARIO:
                yield _Entry(scenario, parameter, text)


def _by_place(diagram: Diagram, text: str, names: Sequence[str], column: int) -> Iterator[_Entry]:
    """Empty cells at the block's edges hold their places."""
    rows = [row or [""] for row in csv.reader(io.StringIO(text, newline=None), "excel-tab")]
    if len(rows) > len(names):
        raise ModelError(
            f"The block has {len(rows):,} rows, but there is room for {len(names):,}. "
            "Put the parameters’ names in its first column, or paste it higher up."
        )
    scenarios = names_from(diagram, column, max(map(len, rows)))
    for parameter, row in zip(names, rows, strict=False):
        for scenario, cell in zip(scenarios, row, strict=False):
            yield _Entry(scenario, parameter, cell.strip())
