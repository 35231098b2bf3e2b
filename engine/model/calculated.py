"""Numbers that were typed as formulas: weights, states' numbers, parameters and the like."""

import math
from collections.abc import Mapping

from engine import expressions
from engine.expressions import Calculator, FormulaError, Reference
from engine.expressions.functions import Keyed


class Calculated(float):
    """A number that remembers its formula. It is NaN until a diagram calculates it, or if it fails.

    Being a float, it goes wherever a number does, and a plain number put in its place ends it.
    """

    __slots__ = ("formula",)
    formula: str

    def __new__(cls, formula: str, value: float = math.nan) -> "Calculated":
        number = super().__new__(cls, value)
        number.formula = formula
        return number

    def __getnewargs__(self) -> tuple[str, float]:  # type: ignore[override]
        return self.formula, float(self)


def as_number(typed: float | str) -> float:
    return Calculated(typed) if isinstance(typed, str) else typed


def formula_of(number: float | None) -> str:
    """Empty for a plain number."""
    return number.formula if isinstance(number, Calculated) else ""


def as_typed(number: float | None) -> float | str | None:
    return formula_of(number) or number


Assumptions = Mapping[str, float | Keyed]  # the parameters' values and the series, by name


def assumption(assumptions: Assumptions, reference: Reference) -> float | Keyed:
    """What a reference to a known parameter or series stands for."""
    name, value = reference.name, assumptions[reference.name]
    is_number = isinstance(value, float | int)
    if reference.state is not None:
        what = "parameter" if is_number else "series"
        raise FormulaError(f"“{name}” is a {what}, so it has no state “{reference.state}”.")
    if is_number and reference.is_series:
        raise FormulaError(f"“{name}” is a single number, not a series.")
    if not is_number and not reference.is_series:
        spelt = expressions.written(name)
        raise FormulaError(f"“{name}” is a series. Pick a row of it: lookup({spelt}, key).")
    if isinstance(value, float) and math.isnan(value):
        raise FormulaError(f"The parameter “{name}” has no value. Mend its formula first.")
    return value


def calculate(formula: str, assumptions: Assumptions) -> float:
    """The value of a formula of parameters. Raises ``FormulaError`` if it has none."""
    expression, inputs = expressions.parse(formula), []
    for reference in expression.references:
        try:
            if reference.name not in assumptions:
                raise FormulaError(unknown_name(reference.name, {n: n for n in assumptions}))
            inputs.append(assumption(assumptions, reference))
        except FormulaError as error:
            raise FormulaError(str(error), expressions.span_of(formula, reference)) from None
    value = float(Calculator()(expression, inputs)) + 0.0
    if math.isnan(value):
        raise FormulaError(no_value(expression))
    return value


def refreshed(number: float, assumptions: Assumptions) -> float:
    """The very same object, unless its formula now gives another value."""
    if not isinstance(number, Calculated):
        return number
    try:
        value = calculate(number.formula, assumptions)
    except FormulaError:
        return number if math.isnan(number) else Calculated(number.formula)
    return number if value == number else Calculated(number.formula, value)


def closest(name: str, known: Mapping[str, str]) -> str | None:
    """``known`` gives the name for each spelling that might have been meant."""
    import difflib  # only a mistake needs it

    folded = {spelling.casefold(): meant for spelling, meant in known.items()}
    close = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.75)
    return folded[close[0]] if close else None


def unknown_name(name: str, known: Mapping[str, str]) -> str:
    close = closest(name, known)
    advice = f"Did you mean {expressions.written(close)}?" if close else "Add one."
    return f"There is no parameter called “{name}”. {advice}"


def no_value(expression: expressions.Expression) -> str:
    series = " or ".join(f"“{each.name}”" for each in expression.references if each.is_series)
    beyond = series and f"looks beyond the ends of the series {series}, "
    return (
        f"It {beyond}divides by zero, overflows, or gives a function a value that it cannot take."
    )
