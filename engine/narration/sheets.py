"""A table of results and its cells, for the window, the terminal, the report and CSV alike."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from engine.analysis.variants import Checked
from engine.model.diagram import Diagram
from engine.model.total import criteria_in_use, total_of
from engine.narration.advice import marked
from engine.units import parsed
from engine.wording import alike, amount, earned, in_full, percent, spoken, with_error

NumberKind = Literal["amount", "money", "share", "count"]

_WHOLE, _TENTHS = re.compile(r"−?(?!100%|0%)\d+%"), re.compile(r"−?\d+\.\d%")
_MOST_COMPARED = 12  # rows; in a longer table, neighbours may round to the same
_MOST_ALIGNED = 2000  # rows; a longer table is for export


@dataclass(frozen=True, slots=True)
class Number:
    """A number in full for a spreadsheet, and as people read it."""

    value: float | None  # in the model's own units: 1900 for $1.9B if they are "$M"
    text: str
    kind: NumberKind = field(default="amount", kw_only=True)  # a share of 0.25 reads 25%
    units: str = field(default="", kw_only=True)

    def __str__(self) -> str:
        return self.text

    @property
    def full_text(self) -> str:
        """With all its digits."""
        if self.value is None:
            return ""
        if self.kind == "share":
            return amount(100 * self.value, "%")
        return in_full(self.value, self.units)


@dataclass(frozen=True, slots=True)
class _Aligned(Number):
    """Its sheet writes it like the rest of its column, or like all others of its ``measure``."""

    shown: float  # the value, less the digits that its error takes away
    proved: bool
    measure: str
    remark: str = ""


@dataclass(frozen=True, slots=True)
class _Chance(Number):
    """It has a decimal if another in its column has."""


Cell = str | Number


@dataclass(frozen=True)
class ResultSheet:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __post_init__(self) -> None:
        if len(self.rows) <= _MOST_ALIGNED:
            object.__setattr__(self, "rows", _aligned(self.rows))

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number) for row in self.rows[:50])

    def records(self, rows: Iterable[int] | None = None) -> list[Sequence[object]]:
        """The header and then these rows, or all, with plain numbers for a spreadsheet."""
        wanted = self.rows if rows is None else (self.rows[row] for row in rows)
        plain = ([c.value if isinstance(c, Number) else c for c in row] for row in wanted)
        return [list(map(self._exported_header, range(len(self.headers)))), *plain]

    def _exported_header(self, column: int) -> str:
        """A cell that read $1.9B may be exported as 1900, so its units must be said."""
        header, cells = self.headers[column], (row[column] for row in self.rows[:50])
        scaled = {c.units for c in cells if isinstance(c, Number) and parsed(c.units).factor != 1}
        return f"{header} ({scaled.pop()})" if len(scaled) == 1 else header

    def in_parts(self, repeated: int, most: int) -> list["ResultSheet"]:
        """Cut to fit a page: each part has the first ``repeated`` columns and ``most`` more."""
        columns = range(len(self.headers))
        return [
            self._columns([*columns[:repeated], *columns[start : start + most]])
            for start in columns[repeated::most]
        ]

    def without_blank_columns(self) -> "ResultSheet":
        columns = range(len(self.headers))
        return self._columns([i for i in columns if any(str(row[i]) for row in self.rows)])

    def _columns(self, kept: list[int]) -> "ResultSheet":
        return ResultSheet(
            [self.headers[i] for i in kept], [[row[i] for i in kept] for row in self.rows]
        )


def _aligned(rows: Sequence[Sequence[Cell]]) -> Sequence[Sequence[Cell]]:
    groups: dict[tuple[str | int, str], list[tuple[int, int, _Aligned]]] = {}
    shares: dict[int, list[tuple[int, Number]]] = {}
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if isinstance(cell, _Chance):
                shares.setdefault(column, []).append((row, cell))
            elif isinstance(cell, _Aligned):
                key = cell.measure or column, cell.units
                groups.setdefault(key, []).append((row, column, cell))
    if not (groups or shares):
        return rows
    table = [list(cells) for cells in rows]
    for column, own in shares.items():
        if any(_TENTHS.fullmatch(cell.text) for _, cell in own):
            for row, cell in (each for each in own if _WHOLE.fullmatch(each[1].text)):
                table[row][column] = replace(cell, text=cell.text.replace("%", ".0%"))
    for (_, units), group in groups.items():
        texts = alike([cell.shown for *_, cell in group], units, len(group) <= _MOST_COMPARED)
        for (row, column, cell), text in zip(group, texts, strict=True):
            if (text := marked(text + cell.remark, cell.proved)) != cell.text:
                table[row][column] = replace(cell, text=text)
    return [tuple(cells) for cells in table]


def written(value: float | None, text: str, units: str = "") -> Number:
    """An amount whose text is made elsewhere."""
    return Number(value, text, kind=kind_of(units), units=units)


def kind_of(units: str) -> NumberKind:
    return "money" if parsed(units).is_money else "amount"


def number(
    value: float | None,
    units: str = "",
    proved: bool = True,
    digits: int | None = None,
    *,
    error: float | None = None,
    measure: str = "",
) -> Number:
    """With ``digits`` it stands alone, as in a column of unlike things. Otherwise it is aligned."""
    if value is None:
        return written(None, "–", units)
    shown = earned(value, error)
    text = marked(spoken(shown, units, digits), proved)
    if digits is not None:
        return written(value, text, units)
    return _Aligned(value, text, shown, proved, measure, kind=kind_of(units), units=units)


def lead(value: float | None, units: str, proved: bool, error: float | None) -> Number:
    """A margin. One below 0 reads "behind", since among costs a minus would look like a saving."""
    cell = number(value and abs(value), units, proved, error=error, measure="margin")
    if isinstance(cell, _Aligned) and value is not None and value < 0:
        return replace(cell, value=value, remark=" behind")
    return cell


def level(
    diagram: Diagram, value: float | None, proved: bool = True, error: float | None = None
) -> Number:
    """A value of the total, which reads as a cost if that is all it holds."""
    total = total_of(diagram)
    shown = None if value is None else total.shown(value)
    return number(shown, total.units, proved, error=error, measure=total.name)


def checked_level(diagram: Diagram, value: float | None, result: Checked) -> Number:
    """``level``, marked if the result is in doubt, and rounded if it is approximate."""
    if value is None or not result.error:
        return level(diagram, value, result.sound)
    total, error = total_of(diagram), result.error
    shown = total.shown(value)
    if abs(value) <= error:
        return written(shown, f"about {total.text(0)}", total.units)
    if error > abs(value) / 100:
        return written(shown, with_error(shown, total.units, error), total.units)
    return level(diagram, value, error=error)


def criterion_names(diagram: Diagram) -> list[str]:
    """The headers of ``criterion_cells``: none unless there are several criteria."""
    used = criteria_in_use(diagram)
    return [each.name for each in used if len(used) > 1]


def criterion_cells(diagram: Diagram, values: Mapping[str, float]) -> list[Number]:
    used = criteria_in_use(diagram)
    cells = (number(values.get(each.name), each.units, measure=each.name) for each in used)
    return list(cells) if len(used) > 1 else []


def chance(probability: float | None) -> Number:
    return _Chance(probability, "–" if probability is None else percent(probability), kind="share")


def count(whole: int) -> Number:
    return Number(whole, amount(whole), kind="count")


def indent(depth: int) -> str:
    """For a tree on a page, which would swallow plain spaces."""
    return "\N{NO-BREAK SPACE}" * 4 * min(12, depth)
