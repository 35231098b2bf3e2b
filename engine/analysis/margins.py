"""By how much a choice beats the next best option, as a number and in words."""

import math
from collections.abc import Iterable

import numpy as np

from engine.analysis.rounding import penalty_size
from engine.arrays import Array, Floats
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.wording import significant, spoken

TIE_TOLERANCE = 1e-11  # options that differ by less than this share of their value are tied
_READABLE = 1e8  # a margin up to this is given as a number, whatever else is at stake
_NO_AMOUNT = 1e15  # a penalty, even where there is nothing to compare it with

Span = tuple[float, float]  # the least and the most


def leads(choices: Array, values: Floats, rounding: float) -> Floats:
    """0 for a tie, and NaN where there is no other option. The last axis has the options."""
    chosen = rival = np.full(choices.shape, np.nan)
    for option, worth in enumerate(np.moveaxis(values, -1, 0)):
        taken = choices == option
        chosen = np.where(taken, worth, chosen)
        rival = np.where(taken, rival, np.fmax(rival, worth))
    with np.errstate(invalid="ignore"):
        lead = chosen - rival
    return np.where(np.abs(lead) <= TIE_TOLERANCE * np.abs(chosen) + rounding, 0.0, lead)


def ruled_out_beyond(diagram: Diagram, solution: Solution, spans: Iterable[Span | None]) -> float:
    """A margin past this is only a penalty."""
    if all(span is None or span[1] <= _READABLE for span in spans):
        return math.inf
    size = max(_READABLE, penalty_size(diagram, solution))
    return size if any(solution.utilities.values()) else min(size, _NO_AMOUNT)


def _size(margin: float, units: str, exact: bool) -> str:
    """An estimate keeps only three digits, even of whole units."""
    return spoken(margin if exact else significant(margin, 3), units, 3)


def span_text(span: Span | None, units: str, exact: bool, penalty: float) -> str:
    """As in "2.5 better" or "tied with another option"; empty if there is no margin."""
    if span is None:
        return ""
    least, most = (_size(abs(margin), units, exact) for margin in span)
    about = "" if exact else "about "
    if span[0] < 0:
        return f"another option {'is' if exact else 'looks'} up to {least} better"
    if span[1] == 0:
        return "tied with another option"
    if span[0] > penalty:
        return f"every other option {'is' if exact else 'looks'} ruled out"
    if span[1] > penalty:
        return f"at least {about}{least} better" if span[0] else "tied in some cases"
    if span[0] == 0:
        return f"from tied to {about}{most} better"
    return f"{about}{least} better" if least == most else f"{about}{least} to {most} better"
