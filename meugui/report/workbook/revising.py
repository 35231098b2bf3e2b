"""Taking a model's parameters and series from a workbook: all of them, or none."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine import Diagram, FormatError, ModelError, Monitor, Parameter, Series, expressions
from engine.files import PathLike
from engine.model import edits, parameter_edits
from engine.model.calculated import as_typed, calculate, closest, formula_of, unknown_name
from engine.model.formulas import recalculate
from engine.model.parameters import circle, circular_reference
from engine.wording import amount, counted, quoted_list
from meugui.report.workbook.book import as_saved
from meugui.report.workbook.columns import (
    KEY,
    NOTE,
    NUMBERS,
    PARAMETER,
    PARAMETERS,
    SERIES,
    TEXTS,
    VALUE,
)
from meugui.report.workbook.reading import Book, Entry, Row

_SAVED_DIGITS = 1e-14  # a spreadsheet keeps 15, so a smaller difference is no edit


@dataclass(frozen=True)
class Revision:
    diagram: Diagram
    changes: Sequence[str]  # a sentence for each parameter or series that is new or different
    notices: Sequence[str]  # of what was passed over


def read_inputs(diagram: Diagram, path: PathLike, monitor: Monitor | None = None) -> Revision:
    """The diagram with a workbook's parameters and series. Those that it lacks stay as they are.

    Raises ``FormatError``, naming the cell, if anything in them is wrong or ambiguous.
    """
    book = Book(Path(path), monitor or Monitor())
    parameter_rows = book.rows(PARAMETERS, (PARAMETER, VALUE), (*NUMBERS, *TEXTS))
    series_rows = book.rows(SERIES, (SERIES, KEY, VALUE), (NOTE,))
    if parameter_rows is None and series_rows is None:
        raise FormatError(f"“{Path(path).name}” has no sheet called {PARAMETERS} or {SERIES}.")
    notices: list[str] = []
    old_parameters = {each.name: each for each in diagram.parameters}
    old_series = {each.name: each for each in diagram.series}
    parameter_groups = _by_name(diagram, parameter_rows, PARAMETER, old_parameters, notices)
    series_groups = _by_name(diagram, series_rows, SERIES, old_series, notices)
    for name in parameter_groups.keys() & series_groups.keys():
        raise series_groups[name][0][SERIES].error(f"“{name}” is also a parameter.")
    parameters = {n: _parameter(n, old_parameters.get(n), r) for n, r in parameter_groups.items()}
    series = {n: _series(n, old_series.get(n), rows) for n, rows in series_groups.items()}
    new_parameters = [each for name, each in parameters.items() if each != old_parameters.get(name)]
    new_series = [each for name, each in series.items() if each != old_series.get(name)]
    if not (new_parameters or new_series):
        return Revision(diagram, [], notices)
    revised = replace(
        diagram,
        parameters=tuple((old_parameters | parameters).values()),
        series=tuple((old_series | series).values()),
    )
    changed_rows = {each.name: parameter_groups[each.name][0] for each in new_parameters}
    _check_formulas(revised, changed_rows)
    _check_ranges(revised, changed_rows)
    changes = [
        *(_parameter_change(old_parameters.get(each.name), each) for each in new_parameters),
        *(_series_change(old_series.get(each.name), each) for each in new_series),
    ]
    return Revision(recalculate(revised), changes, notices)


def _by_name(
    diagram: Diagram, rows: list[Row] | None, header: str, known: Iterable[str], notices: list[str]
) -> dict[str, list[Row]]:
    """A new name is added, unless it looks like a slip for one that the sheet lacks."""
    names = {" ".join(name.split()): name for name in known} | {name: name for name in known}
    groups: dict[str, list[Row]] = {}
    headings = []
    for row in rows or ():
        if not (typed := row[header].text()):
            raise row[header].error("This row needs a name.")
        name = names.get(typed) or names.get(" ".join(typed.split()), typed)
        if name not in names and all(e.is_blank for key, e in row.items() if key != header):
            headings.append(typed)
        else:
            groups.setdefault(name, []).append(row)
    absent = {name: name for name in known if name not in groups}
    alike = {name.casefold(): name for name in known}
    for name, (row, *_) in groups.items():
        if name in names:
            continue
        if meant := alike.get(name.casefold()) or closest(name, absent):
            raise row[header].error(
                f"The model has no “{name}”. If “{meant}” is meant, spell it so. If not, add "
                f"“{name}” to the model first."
            )
        with _blaming(row[header]):
            edits.check_name(diagram, "", name)
    if headings:
        notices.append(f"Passed over for lack of numbers: {quoted_list(headings)}.")
    if absent:
        notices.append(f"Not in the workbook, and so unchanged: {quoted_list(absent)}.")
    return groups


def _parameter(name: str, old: Parameter | None, rows: list[Row]) -> Parameter:
    row, *others = rows
    if others:
        raise others[0][PARAMETER].error(f"“{name}” is also in {row[PARAMETER].place}.")
    if row[VALUE].is_blank:
        raise row[VALUE].error(f"“{name}” needs a value.")
    old = old or Parameter(name, math.nan)
    fields: dict[str, Any] = {}
    for header, entry in row.items():
        if field := NUMBERS.get(header):
            fields[field] = _number_or_formula(entry, getattr(old, field))
        elif field := TEXTS.get(header):
            fields[field] = _text(entry, getattr(old, field))
    return replace(old, **fields)


def _number_or_formula(entry: Entry, old: float | None) -> float | str | None:
    if entry.is_blank:
        return None
    if isinstance(entry.value, str) and _text(entry, formula_of(old)) == formula_of(old):
        return old
    if (number := entry.number()) is None:
        return entry.text().removeprefix("=").strip()
    return old if old is not None and not formula_of(old) and _same(number, old) else number


def _text(entry: Entry, old: str) -> str:
    """The old text itself, if this is how a workbook holds it."""
    return old if entry.text().split() == as_saved(old).split() else entry.text()


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_SAVED_DIGITS)


def _series(name: str, old: Series | None, rows: list[Row]) -> Series:
    def number(entry: Entry) -> float:
        if (value := entry.number()) is None:
            raise entry.error(
                f"“{entry.text()}” is not a number." if entry.text() else "It is blank."
            )
        return value

    before = {f"{k:.15g}": (k, v) for k, v in zip(old.keys, old.values, strict=True)} if old else {}
    points: dict[float, tuple[float, Entry]] = {}
    for row in rows:
        key, value = number(row[KEY]), number(row[VALUE])
        key, was = before.get(f"{key:.15g}", (key, math.nan))
        if key in points:
            raise row[KEY].error(f"“{name}” also has the key {key:.15g} in {points[key][1].place}.")
        points[key] = was if _same(value, was) else value, row[KEY]
    note = old.note if old else ""
    if NOTE in rows[0]:
        notes = dict.fromkeys(_text(row[NOTE], note) for row in rows if not row[NOTE].is_blank)
        note = " ".join(notes)
    with _blaming(rows[0][SERIES]):
        return Series(name, tuple(points), tuple(value for value, _ in points.values()), note)


def _check_formulas(diagram: Diagram, rows: dict[str, Row]) -> None:
    """Unlike the window's editor, this lets no formula wait for a name that does not exist.

    ``rows`` are those of the parameters that changed. A fault is sought first where it starts.
    """
    formulas = [
        (rows[each.name][header], text, header in NUMBERS)
        for each in diagram.parameters
        for header, field in (*NUMBERS.items(), ("Distribution", "distribution"))
        if header in rows.get(each.name, ())
        and isinstance(text := as_typed(getattr(each, field)), str)
        and text
    ]
    known = {name: name for name in diagram.assumptions}
    for entry, text, is_number in formulas:
        what = "a number or a formula of parameters" if is_number else "a distribution"
        with _blaming(entry, f"“{text[:60]}” is not {what}. "):
            for reference in expressions.parse(text).references:
                if reference.name not in known:
                    raise ModelError(unknown_name(reference.name, known))
    names = circle(diagram.parameters)
    if culprit := next((name for name in names if name in rows), None):
        raise rows[culprit][VALUE].error(circular_reference(names))
    for entry, text, is_number in formulas:
        if is_number:
            with _blaming(entry):
                calculate(text, diagram.assumptions)


def _check_ranges(diagram: Diagram, rows: dict[str, Row]) -> None:
    """By the editor's own rules, with each parameter alone so that many take little time."""
    correlated = {name for pair in diagram.correlations for name in (pair.first, pair.second)}
    for each in (each for each in diagram.parameters if each.name in rows):
        low, high = (end if end is None else float(end) for end in (each.low, each.high))
        alone = replace(each, value=float(each.value), low=low, high=high)
        with _blaming(rows[each.name][PARAMETER]):
            parameter_edits.add_parameter(Diagram(), alone)
            if each.name in correlated and not each.distribution:
                raise ModelError(
                    f"“{each.name}” is correlated with another parameter, so it needs a "
                    "distribution."
                )


@contextmanager
def _blaming(entry: Entry, introduction: str = "") -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        raise entry.error(f"{introduction}{error}") from error


def _parameter_change(old: Parameter | None, new: Parameter) -> str:
    def said(typed: float | str | None) -> str:
        return (
            "none"
            if typed in (None, "")
            else typed
            if isinstance(typed, str)
            else amount(typed, digits=15)
        )

    if old is None:
        return f"{new.name}: new parameter, {said(as_typed(new.value))}."
    parts = []
    for field in (*NUMBERS.values(), *TEXTS.values()):
        before, after = (as_typed(getattr(each, field)) for each in (old, new))
        if before != after:
            name = "" if field == "value" else f"{field} "
            parts.append("new note" if field == "note" else f"{name}{said(before)} → {said(after)}")
    return f"{new.name}: {'; '.join(parts)}."


def _series_change(old: Series | None, new: Series) -> str:
    if old is None:
        return f"{new.name}: new series of {counted(len(new.keys), 'row')}."
    before, after = (dict(zip(each.keys, each.values, strict=True)) for each in (old, new))
    counts = {
        "changed": sum(before.get(key, value) != value for key, value in after.items()),
        "added": len(after.keys() - before.keys()),
        "removed": len(before.keys() - after.keys()),
    }
    parts = [f"{counted(count, 'row')} {verb}" for verb, count in counts.items() if count]
    return f"{new.name}: {', '.join(parts + ['new note'] * (old.note != new.note))}."
