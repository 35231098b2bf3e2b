"""Cutting a section's findings to the length of a page, and saying what was cut."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from engine.narration.blocks import Drawing, Finding, Table, Text
from engine.narration.sheets import Cell, ResultSheet
from engine.wording import counted, listed

_MOST_RANKED, _MOST_RANKED_IN_BRIEF = 40, 8  # rows
_MOST_ROWS_IN_BRIEF = 24
_MOST_CHARTS_IN_BRIEF = 5
_LONGEST_CELL_IN_BRIEF = 240  # letters


def in_full(findings: Iterable[Finding]) -> Iterator[Finding]:
    for each in findings:
        yield from _cut(each, _MOST_RANKED) if isinstance(each, Table) and each.ranked else [each]


def in_brief(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Without the details. A part that is left with no chart or table goes altogether."""
    headings: list[str] = []
    lost: list[Finding] = []
    charts = 0
    for part in _parts(findings):
        kept: list[Finding] = []
        dropped: list[Finding] = []
        for each in part:
            charts += isinstance(each, Drawing) and not each.detail
            is_surplus = isinstance(each, Drawing) and charts > _MOST_CHARTS_IN_BRIEF
            if isinstance(each, Text):
                kept.append(each)
            elif each.detail or is_surplus:
                dropped.append(each)
                if kept and isinstance(kept[-1], Text) and kept[-1].style == "caption":
                    kept.pop()
            elif isinstance(each, Table):
                most = _MOST_RANKED_IN_BRIEF if each.ranked else _MOST_ROWS_IN_BRIEF
                kept += _cut(_with_short_cells(each), most)
            else:
                kept.append(each)
        texts = [each for each in kept if isinstance(each, Text)]
        if dropped and texts and len(texts) == len(kept) and texts[0].style == "heading":
            headings.append(f"“{texts[0].text}”")
            yield from (each for each in texts if each.style == "note")
        else:
            lost += dropped
            yield from kept
    if said := _named(headings, lost):
        yield Text(f"Left out for brevity: {said}.", "note")


def _parts(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Each but the first starts with its heading."""
    parts: list[list[Finding]] = [[]]
    for each in findings:
        if isinstance(each, Text) and each.style == "heading":
            parts.append([])
        parts[-1].append(each)
    return parts


def _named(headings: list[str], lost: list[Finding]) -> str:
    counts = {
        noun: sum(isinstance(each, kind) for each in lost)
        for noun, kind in (("more chart", Drawing), ("more table", Table))
    }
    if len(headings) > 3:
        headings = [*headings[:2], counted(len(headings) - 2, "more part")]
    return listed([*headings, *(counted(n, noun) for noun, n in counts.items() if n)])


def _with_short_cells(table: Table) -> Table:
    def short(cell: Cell) -> Cell:
        is_long = isinstance(cell, str) and len(cell) > _LONGEST_CELL_IN_BRIEF
        return f"{str(cell)[:_LONGEST_CELL_IN_BRIEF].rsplit(' ', 1)[0]} …" if is_long else cell

    rows = [tuple(map(short, row)) for row in table.sheet.rows]
    return replace(table, sheet=ResultSheet(table.sheet.headers, rows))


def _cut(table: Table, most: int) -> list[Finding]:
    more = len(table.sheet.rows) - most
    if more <= 1 or table.whole:  # the note would take the room of one row
        return [
            replace(table, sheet=table.sheet.without_blank_columns()) if table.ranked else table
        ]
    sheet = ResultSheet(table.sheet.headers, table.sheet.rows[:most]).without_blank_columns()
    why = ", ranking lower" * table.ranked
    return [replace(table, sheet=sheet), Text(f"Left out{why}: {more:,} more rows.", "note")]
