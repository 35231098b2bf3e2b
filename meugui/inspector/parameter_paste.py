"""Reading parameters from a spreadsheet's rows. Free of Qt."""

from collections.abc import Iterable
from typing import Any

from engine import Diagram, ModelError, Parameter, expressions
from engine.arrays import Array
from engine.model import parameter_edits
from meugui.definitions.parameter_trial import with_distribution
from meugui.definitions.trial import cleaned
from meugui.tables import numbers, paste

FIELDS = ("name", "value", "low", "high", "distribution", "group", "note")
_ENOUGH = frozenset(("value", "distribution", "group"))  # any one of them, beside the names
NUMBERS = ("value", "low", "high")
_WITHOUT_HEADINGS = ("name", "value", "low", "high", "note")


def pasted_parameters(diagram: Diagram, text: str, mark: str | None = None) -> Diagram:
    """Add or change parameters from rows of name, value and perhaps the other fields.

    Those that exist already need no value, if the rows bring their distributions or groups.
    """
    columns: dict[str, list[Any]] = _columns(paste.split(text, ragged=True))
    numeric = [field for field in NUMBERS if field in columns]
    known = {*diagram.assumptions, *columns["name"]}
    meanings = read_cells([text for field in numeric for text in columns[field]], mark, known)
    for field in numeric:
        columns[field] = [meanings.get(text) for text in columns[field]]
    for row in zip(*columns.values(), strict=True):
        given = dict(zip(columns, row, strict=True))
        name = given["name"]
        is_new = all(name != parameter.name for parameter in diagram.parameters)
        if given.get("value") is None and (is_new or "value" in given):
            raise ModelError(f"“{name}” has no value.")
        if is_new:
            diagram = parameter_edits.add_parameter(diagram, Parameter(name, 0.0))
        distribution = given.pop("distribution", None)
        diagram = parameter_edits.update_parameter(diagram, name, **given)
        if distribution is not None:
            try:
                diagram = with_distribution(diagram, name, distribution)
            except ModelError as error:
                raise ModelError(f"The distribution of “{name}” cannot be used. {error}") from None
    return diagram


def has_distributions(texts: Iterable[str]) -> bool:
    def draws(text: str) -> bool:
        try:
            return "(" in text and bool(expressions.parse(cleaned(text)).draws)
        except ModelError:
            return False

    return any(map(draws, texts))


def read_cells(texts: list[str], mark: str | None, known: set[str]) -> dict[str, float | str]:
    """The number or formula that each text stands for. The numbers share one decimal mark."""
    plain = [text for text in texts if numbers.readings(text)]
    values = numbers.pasted(plain, mark, probabilities=False).tolist() if plain else []
    meanings: dict[str, float | str] = dict(zip(plain, values, strict=True))
    return meanings | {t: _formula(t, known) for t in texts if t and t not in meanings}


def _formula(text: str, known: set[str]) -> float | str:
    """Unlike a typed one, it may not wait for a name: “n/a” and “TBD” would pass for formulas."""
    try:
        typed = numbers.number_or_formula(text, ".")
    except ModelError as error:
        raise ModelError(f"“{text[:40]}” is neither a number nor a formula. {error}") from None
    for name in expressions.names(typed) if isinstance(typed, str) else ():
        if name not in known:
            raise ModelError(f"“{text[:40]}” is not a number, and “{name}” is not a parameter.")
    return typed


def _columns(cells: Array) -> dict[str, list[str]]:
    """The texts of each field. A row of headings may put them in any order, under a title."""
    cells = cells[cells.astype(bool).any(1)]
    drawn = next((i for i, texts in enumerate(cells.T) if i and has_distributions(texts)), None)
    order = iter(_WITHOUT_HEADINGS)
    fields = ["distribution" if i == drawn else next(order, "") for i in range(cells.shape[1])]
    for index, row in enumerate(cells.tolist()):
        if any(map(numbers.readings, row[1:])):
            break
        headings = [heading.casefold() for heading in row]
        if _ENOUGH.intersection(headings):
            fields = headings if "name" in headings else ["name", *headings[1:]]
            cells = cells[index + 1 :]
            break
    used = [
        (field, column)
        for field, column in zip(fields, cells.T.tolist(), strict=True)
        if field or any(column)
    ]
    columns = dict(used)
    if _ENOUGH.isdisjoint(columns) or len(columns.keys() & FIELDS) < len(used) or not len(cells):
        strange = next((field for field in columns if field not in FIELDS), "")
        cause = f"Parameters have no “{strange[:40]}”. " if strange else ""
        raise ModelError(
            f"{cause}Paste the columns Name and Value, "
            "and if you like Low, High, Distribution, Group and Note."
        )
    return columns
