"""How a spreadsheet should show a number. The cell keeps all its digits."""

import math

from engine.narration.sheets import Number
from engine.units import parsed

_LONGEST_UNITS = 40  # Excel allows a format 255 characters


def number_format(cell: float | Number) -> str:
    if not isinstance(cell, Number):  # an input, which is shown as it was typed
        is_short = len(repr(float(cell))) <= 12
        return "General" if is_short and cell != int(cell) else _digits(cell, 6)
    value, units = cell.value or 0.0, cell.units
    if cell.kind == "share":
        return "0.0000%" if 0 < abs(value) < 0.001 else "0.0%"
    if (own := parsed(units)).before and not own.after and own.factor == 1:
        digits = "0.00" if 0.1 <= abs(value) < 1000 else _digits(value)
        return f'"{own.before}"{digits};-"{own.before}"{digits}'
    if 0 < len(units) <= _LONGEST_UNITS and units.isprintable() and '"' not in units:
        return f'{_digits(value)}" {units}"'
    return _digits(value)


def _digits(value: float, places: int = 3) -> str:
    """The same for most of a column, so that its points line up."""
    if value and not 1e-5 <= abs(value) < 1e15:
        return "0.000E+00"
    if abs(value) >= 1000 or value == int(value):
        return "#,##0"
    return "0." + "0" * max(places, 2 - math.floor(math.log10(abs(value))))
