"""Saying once what the definitions of several nodes have in common."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from engine.narration.blocks import Table
from engine.narration.sheets import ResultSheet
from engine.wording import listed
from meugui.report.blocks import Block, Definition

Entry = tuple[Definition, list[Block]]  # a node or a series, and the tables and notes under it

_LONGEST_NAME = 36  # letters, in two lines of the column of names
_FEWEST_ALIKE = 3


def condensed(entries: Iterable[Entry]) -> list[Entry]:
    found = _merged(list(_with_tables_cited(entries)))
    return [(replace(head, is_wide=len(head.name) > _LONGEST_NAME), rest) for head, rest in found]


def _with_tables_cited(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A table that an earlier node has too, over other parents, is only referred to."""
    owners: dict[Hashable, tuple[str, ResultSheet]] = {}
    for head, rest in entries:
        match rest:
            case [Table(sheet)]:
                parents = sum(not sheet.is_numeric(n) for n in range(len(sheet.headers)))
                key = tuple(sheet.headers[parents:]), tuple(map(tuple, sheet.rows))
                owner, first = owners.setdefault(key, (head.name, sheet))
                if first is not sheet and parents < len(sheet.headers):
                    pairs = zip(sheet.headers, first.headers, strict=True)
                    swaps = listed([f"{new} for {old}" for new, old in pairs if new != old])
                    cited = f"Its table is that of {owner}{f', with {swaps}' * bool(swaps)}."
                    head, rest = replace(head, text=f"{head.text} {cited}".strip()), []
        yield head, rest


def _merged(entries: list[Entry]) -> Iterator[Entry]:
    """Nodes of which just the same is said share the place of the first."""
    names: dict[Definition, list[str]] = {}
    for head, rest in entries:
        if not rest:
            names.setdefault(replace(head, name=""), []).append(head.name)
    done = set()
    for head, rest in entries:
        alike = [] if rest else names[key := replace(head, name="")]
        if len(alike) < _FEWEST_ALIKE:
            yield head, rest
        elif key not in done:
            done.add(key)
            yield replace(head, name=f"Each of {listed(alike)}", count=len(alike)), []
