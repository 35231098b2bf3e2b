"""An amount in words: "133", "about 12.8 + Forecast" or "rises from 90 to 176 as…"."""

import math
from collections.abc import Sequence

import numpy as np

from engine.analysis.essentials import ANY, Essentials, option_steps
from engine.arrays import Floats
from engine.lift.solution import Solution
from engine.wording import listed, rounded_to, spoken

ANY_AMOUNT = "any amount"
TRENDS = ("rises", "falls", "varies")  # a law that starts with one of these is a verb phrase
_LOOSEST = 0.03  # of the amounts' range: a line that is further off anywhere is not their law
_FEW = 0.002  # of the probability, may be further off than the grid explains
_AFFORDABLE = 5e-4  # of the value, lost by rounding an amount


class Laws:
    """``places`` have a row for each amount, and a column for each quantity in ``labels``."""

    def __init__(self, solution: Solution, essentials: Essentials, labels: Sequence[str]) -> None:
        self._policy, self._slack, self._labels = essentials.policy, essentials.slack, labels
        self._affordable = max(solution.grid_error, _AFFORDABLE * abs(solution.value))

    def constant(self, amounts: Floats, weights: Floats) -> str:
        """Empty unless they are all the same."""
        if (amounts == ANY).any():
            return ANY_AMOUNT if (amounts == ANY).all() else ""
        if np.ptp(amounts) > self._slack:
            return ""
        return spoken(self._rounded(float(np.average(amounts, weights=weights))), digits=12)

    def line(self, places: Floats, amounts: Floats, weights: Floats) -> str:
        """With as few digits as keep it near every amount; empty if no line does."""
        if len(amounts) < 2 + places.shape[1] or (amounts == ANY).any():
            return ""
        span = float(np.ptp(amounts))
        room = np.maximum(self._slack, 0.6 * option_steps(self._policy, amounts))
        room = room.clip(max=_LOOSEST * span)
        centred, root = places - np.average(places, 0, weights), np.sqrt(weights)
        rises = amounts - np.average(amounts, weights=weights)
        fitted = np.linalg.lstsq(centred * root[:, None], rises * root)[0]
        fitted[np.abs(fitted) * np.ptp(places, 0) < room.min() / 10] = 0
        for digits in range(1, 6):
            slopes = np.array([float(f"{slope:.{digits}g}") for slope in fitted])
            rest = amounts - places @ slopes
            start = rounded_to(float(np.average(rest, weights=weights)), float(room.min()))
            for constant in (0.0, start) if abs(start) < room.min() / 2 else (start,):
                off = np.abs(rest - constant)
                if (
                    off.max() <= _LOOSEST * span
                    and weights[off > room].sum() <= _FEW * weights.sum()
                ):
                    return f"about {self._sum(constant, slopes)}"
        return ""

    def trend(self, places: Floats, amounts: Floats, weights: Floats) -> str:
        """What is true of any amounts, if they are neither the same nor in a line."""
        known = amounts > ANY
        if known.all() and places.shape[1] == 1 and (way := direction(amounts, self._slack)):
            along, shares = places[:, 0], (weights.cumsum() - weights / 2) / weights.sum()
            ends = np.interp([0.025, 0.975], shares, along)
            ends = np.array([rounded_to(end, np.ptp(ends) / 10) for end in ends])
            ends = ends.clip(along[0], along[-1])
            first, last = map(self._roughly, np.interp(ends, along, amounts))
            start, end = (spoken(end, digits=6) for end in ends)
            verb = "rises" if way > 0 else "falls"
            if first != last:
                return (
                    f"{verb} from {first} to {last} as {self._labels[0]} goes from {start} to {end}"
                )
        return self.extent(amounts, self._labels)

    def extent(self, amounts: Floats, labels: Sequence[str]) -> str:
        known = amounts[amounts > ANY]
        least, most = map(self._roughly, (known.min(), known.max()))
        return f"varies from {least} to {most} with {listed(labels, most=3)}"

    def _roughly(self, amount: float) -> str:
        step = min(2 * self._slack, max(abs(amount), self._slack) / 10)
        return spoken(rounded_to(amount, step), digits=12)

    def _sum(self, constant: float, slopes: Floats) -> str:
        terms = [(constant, spoken(abs(constant)))] + [
            (slope, label if abs(slope) == 1 else f"{spoken(abs(slope))} × {label}")
            for slope, label in zip(slopes.tolist(), self._labels, strict=True)
        ]
        terms.sort(key=lambda term: term[0] < 0)
        text = " ".join(f"{'−' if size < 0 else '+'} {words}" for size, words in terms if size)
        return text.removeprefix("+ ") if text.startswith("+") else f"−{text[2:]}"

    def _rounded(self, amount: float) -> float:
        """To three digits, unless the grid earns fewer or, as at a cliff, they cost too much."""
        policy = self._policy
        options = policy.levels[policy.decision]
        for end in (options[0], options[-1]):
            if math.isclose(amount, end, rel_tol=1e-12):
                return float(end)
        step = max(abs(amount) / 100, float(option_steps(policy, np.array(amount))))
        for _ in range(6):
            short = rounded_to(amount, step)
            if options[0] <= short <= options[-1] and self._loss(amount, short) <= self._affordable:
                break
            step /= 10
        return short

    def _loss(self, amount: float, short: float) -> float:
        """In the rows that take this amount."""
        policy = self._policy
        if policy.values is None or policy.probabilities is None or policy.amounts is None:
            return 0.0
        options, rows = policy.levels[policy.decision], abs(policy.amounts - amount) <= self._slack
        worth = policy.probabilities[rows] @ np.nan_to_num(policy.values[rows][:, : len(options)])
        return float(np.interp(amount, options, worth) - np.interp(short, options, worth))


def direction(table: Floats, slack: float = 0.0, axis: int = 0) -> int:
    """1 if it never falls along the axis, −1 if it never rises, else 0. NaN is passed over."""
    for way in (1, -1):
        if not (np.fmax.accumulate(way * table, axis) > way * table + slack).any():
            return way
    return 0
