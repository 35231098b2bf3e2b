"""Cutting a section's findings to the length of a page, and saying what was cut."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from engine.narration.blocks import Drawing, Finding, Table, Text
from engine.narration.sheets import Cell, ResultSheet
from engine.wording import counted, listed
from meugui.report.lengths import Length

_LONGEST_CELL = 240  # letters


def abridged(findings: Iterable[Finding], length: Length) -> Iterator[Finding]:
    if not length.has_details:
        yield from _in_brief(findings, length)
        return
    for each in findings:
        if isinstance(each, Table) and each.ranked:
            yield from _cut(each, length.ranked_rows)
        else:
            yield each


def _in_brief(findings: Iterable[Finding], length: Length) -> Iterator[Finding]:
    """A part that has only details goes altogether, unless it says something by itself."""
    headings: list[str] = []
    lost: list[Finding] = []
    charts = 0
    for part in _parts(findings):
        if _is_only_detail(part):
            texts = [each for each in part if isinstance(each, Text)]
            headings.append(f"“{texts[0].text}”")
            yield from (each for each in texts if each.style == "note")
            continue
        kept: list[Finding] = []
        is_surplus = False  # a chart has had no room, so the table that is its key goes too
        for each in part:
            if isinstance(each, Drawing) and not each.detail:
                charts += 1
                is_surplus = charts > length.charts
            if isinstance(each, Text):
                kept.append(each)
            elif each.detail or (is_surplus and (isinstance(each, Drawing) or each.is_key)):
                lost.append(each)
                if kept and isinstance(kept[-1], Text) and kept[-1].style == "caption":
                    kept.pop()
            elif isinstance(each, Table):
                most = length.ranked_rows if each.ranked else length.rows
                kept += _cut(_with_short_cells(each), most)
            else:
                kept.append(each)
        if not all(isinstance(each, Text) and each.style in ("heading", "note") for each in kept):
            yield from kept
        else:
            yield from (each for each in kept if isinstance(each, Text) and each.style == "note")
    if said := _named(headings, lost):
        yield Text(f"Left out for brevity: {said}.", "note")


def _is_only_detail(part: list[Finding]) -> bool:
    styles = [each.style for each in part if isinstance(each, Text)]
    shown = [each for each in part if not isinstance(each, Text)]
    is_headed = styles[:1] == ["heading"] and "plain" not in styles
    return is_headed and bool(shown) and all(each.detail for each in shown)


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
        is_long = isinstance(cell, str) and len(cell) > _LONGEST_CELL
        return f"{str(cell)[:_LONGEST_CELL].rsplit(' ', 1)[0]} …" if is_long else cell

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
