"""Locating a setting: where the difference between two strategies' values crosses 0."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence

_NUDGE = 1e5  # times the precision: far enough past a root to rise above rounding error
_ROUGH_STEPS = 24


def root(function: Callable[[float], float], low: float, high: float, precision: float) -> float:
    """Where a function that is positive at ``high`` crosses 0.

    False position, which is exact at once when the input enters linearly, takes turns with
    bisection, which copes with curves and jumps.
    """

    def leaves_tie(setting: float) -> bool:
        """Two strategies may tie over a stretch, and then the switch is at its end."""
        return function(min(high, setting + _NUDGE * precision)) > 0

    below, above = function(low), function(high)
    if below > 0 or (below == 0 and leaves_tie(low)):
        return low
    interpolate = True
    while high - low > precision and low < (guess := (low + high) / 2) < high:
        if interpolate and below < 0 < above:
            guess = low + (high - low) * below / (below - above)
        value = function(guess)
        if below < value == 0 and leaves_tie(guess):
            return guess
        if value <= 0:
            low, below = guess, value
        else:
            high, above = guess, value
        interpolate = not interpolate
    return high


def rough_root(
    function: Callable[[float], float], low: float, high: float, precision: float
) -> float:
    """In few calls, for a costly function: false position, until two guesses in a row agree."""
    below, above, guess = function(low), function(high), math.inf
    if below > 0:
        return low
    for _ in range(_ROUGH_STEPS):
        share = below / (below - above) if below < 0 < above else 0.5
        guess, last = low + (high - low) * share, guess
        if abs(guess - last) <= precision:
            break
        if (value := function(guess)) == 0 and below < 0 < above:
            break
        if value <= 0:
            low, below = guess, value
        else:
            high, above = guess, value
    return guess


def first_step(function: Callable[[float], float], steps: Sequence[float]) -> float:
    """The first of these settings at which a function is positive, as it is at the last."""
    return steps[bisect_left(steps[:-1], True, key=lambda step: function(step) > 0)]


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits, which is most likely the one in the formula."""
    middle = (low + high) / 2
    shortened = (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 17)))
    return next((each for each in shortened if low <= each <= high), middle)
