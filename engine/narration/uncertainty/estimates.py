"""Figures from draws in words, with their errors and no more digits than those allow."""

import math
import re
from dataclasses import dataclass

from engine.narration.sheets import Cell, Number, ResultSheet, kind_of
from engine.probabilistic.figures import Figure
from engine.units import sign_of
from engine.wording import FINEST, percent, significant, spoken, within

_ROUNDING = 1e-11


@dataclass(frozen=True, slots=True)
class Estimate(Number):
    error: float


def estimate(figure: Figure, units: str = "") -> str:
    """As in "£63 ± 2" or "0.95 ± 0.01 QALYs"."""
    if math.isnan(figure.error):
        return spoken(significant(figure, 2), units)
    if figure.error <= _ROUNDING * abs(figure):
        return spoken(figure, units)
    return within(figure, max(figure.error, FINEST * abs(figure)), units)


def bare(figure: Figure, units: str = "") -> str:
    """Rounded by its error, which is left unsaid, as at the end of an interval."""
    return re.sub(r" ± [\d,.]+[MBT]?", "", estimate(figure, units), count=1)


def share(figure: Figure) -> str:
    """As in "94.4% ± 0.2"."""
    if math.isnan(figure.error) and 0.01 < figure < 0.99:
        return percent(round(figure, 2))
    if not figure.error > _ROUNDING:
        return percent(figure)
    return within(100 * figure, 100 * figure.error).replace(" ±", "% ±")


def amount_cell(figure: Figure, units: str) -> Estimate:
    text = estimate(figure, sign_of(units))
    return Estimate(float(figure), text, figure.error, kind=kind_of(units), units=units)


def share_cell(figure: Figure) -> Estimate:
    return Estimate(float(figure), share(figure), figure.error, kind="share")


def with_error_columns(sheet: ResultSheet) -> ResultSheet:
    """For a spreadsheet, whose cells hold one number each."""
    headers: list[str] = []
    rows: list[list[Cell]] = [[] for _ in sheet.rows]
    for column, header in enumerate(sheet.headers):
        cells = [row[column] for row in sheet.rows]
        has_errors = any(isinstance(cell, Estimate) for cell in cells)
        headers += [header, *[f"{header}: standard error"] * has_errors]
        for row, cell in zip(rows, cells, strict=True):
            error: Cell = ""
            if isinstance(cell, Estimate):
                error = Number(cell.error, "", kind=cell.kind, units=cell.units)
            row += [cell, *[error] * has_errors]
    return ResultSheet(headers, rows)
