"""Distributions, each as its quantile function of a normal score.

A score z stands for the probability Φ(z), which keeps both far tails within reach of a float.
Every function works over whole arrays, and gives NaN where its arguments are not allowed.
"""

from collections.abc import Callable
from functools import lru_cache, partial, reduce, wraps
from typing import Any, NamedTuple

import numpy as np

from engine.expressions import fits
from engine.expressions.fits import scipy as scipy

FARTHEST = 10.0  # score; what lies beyond has a probability under 1e-23
_LAST = 37.0  # score whose probability a float still holds
_P90 = 1.2815515655446004  # the score of the 90th percentile
_KNOTS = np.linspace(-FARTHEST, FARTHEST, 321)
_STEP = 2 * FARTHEST / (len(_KNOTS) - 1)
_WORTH_A_TABLE = 2 * len(_KNOTS)  # scores that share their arguments
_MOST_TABLES = 256


class Rule(NamedTuple):
    holds: Callable[..., Any]
    complaint: str


class Distribution(NamedTuple):
    quantile: Callable[..., Any]  # of the score, then the arguments
    arguments: str  # as in ``Function``
    title: str
    labels: tuple[str, ...]  # of its arguments, for a form
    example: tuple[float, ...]
    rules: tuple[Rule, ...]

    def at(self, *values: Any) -> Any:
        """Its arguments, and last the score."""
        *arguments, score = values
        allowed = reduce(np.logical_and, (rule.holds(*arguments) for rule in self.rules))
        for each in arguments:
            allowed = allowed & ~np.isnan(each)
        if np.asarray(allowed).all():
            return self.quantile(score, *arguments)
        harmless = [np.where(allowed, a, b) for a, b in zip(arguments, self.example, strict=False)]
        return np.where(allowed, self.quantile(score, *harmless), np.nan)

    def truncated(self, low: Any, high: Any, *values: Any) -> Any:
        *arguments, score = values
        shape = np.broadcast_shapes(*map(np.shape, (low, high, *arguments)))
        start, end = scores_between(lambda z: self.at(*arguments, z), low, high, shape)
        inside, chance = score_within(start, end, score)
        return np.where(chance > 0, np.clip(self.at(*arguments, inside), low, high), np.nan)

    def complaint(self, *arguments: float) -> str | None:
        return next((r.complaint for r in self.rules if not r.holds(*arguments)), None)


def scores_between(
    rising: Callable[[Any], Any], low: Any, high: Any, shape: tuple[int, ...]
) -> tuple[Any, Any]:
    """The first and the last score at which a function that never falls is within these ends."""

    def last_score(is_short: Callable[[Any], Any]) -> Any:
        score, step = np.zeros(shape), FARTHEST / 2
        for _ in range(48):
            score, step = score + np.where(is_short(rising(score)), step, -step), step / 2
        return score

    return last_score(lambda value: value < low), last_score(lambda value: value <= high)


def score_within(start: Any, end: Any, score: Any) -> tuple[Any, Any]:
    """The score with the same rank among those between two ends, and the chance of that range."""
    side = np.where(start + end > 0, -1, 1)  # small probabilities keep their digits
    first, last, ndtr = side * start, side * end, scipy.special.ndtr
    share = ndtr(first) * ndtr(-score) + ndtr(last) * ndtr(score)
    return side * scipy.special.ndtri(share), chance_between(start, end)


def chance_between(start: Any, end: Any) -> Any:
    side = np.where(start + end > 0, -1, 1)
    return side * (scipy.special.ndtr(side * end) - scipy.special.ndtr(side * start))


def _tabled(many: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For a slow quantile: ``many(quantile, scores, *arguments)`` serves where those are shared."""

    def decorated(quantile: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(quantile)
        def quick(score: Any, *arguments: Any) -> Any:
            shape = np.broadcast(score, *arguments).shape
            if all(np.size(each) == 1 for each in arguments):
                shared = (float(np.asarray(each).item()) for each in arguments)
                return many(quantile, np.reshape(score, shape), *shared)
            if (size := int(np.prod(shape))) < _WORTH_A_TABLE:
                return quantile(score, *arguments)
            columns = np.stack(np.broadcast_arrays(*arguments), -1).astype(float)
            rows = columns.reshape(-1, len(arguments))
            keys, first, group = np.unique(
                np.ascontiguousarray(rows).view(f"V{rows.itemsize * len(arguments)}"), True, True
            )
            if len(keys) > min(size / _WORTH_A_TABLE, _MOST_TABLES):
                return quantile(score, *arguments)
            scores, result = np.broadcast_to(score, shape), np.empty(shape)
            groups = np.broadcast_to(group.reshape(columns.shape[:-1]), shape)
            for number, row in enumerate(rows[first]):
                own = groups == number
                result[own] = many(quantile, scores[own], *row)
            return result

        return quick

    return decorated


def _by_spline(quantile: Callable[..., Any], scores: Any, *arguments: float) -> Any:
    place = (scores.clip(-FARTHEST, FARTHEST) + FARTHEST) / _STEP
    part = place - (cell := place.astype(int))
    first, *rest = _spline(quantile, arguments)
    value = first.take(cell, mode="clip")
    for coefficients in rest:
        value *= part
        value += coefficients.take(cell, mode="clip")
    return value


@lru_cache(maxsize=1024)
def _spline(quantile: Callable[..., Any], arguments: tuple[float, ...]) -> Any:
    """A cubic for each step between knots, and a last one for the end itself."""
    values = quantile(_KNOTS, *arguments)
    cubics = scipy.interpolate.CubicSpline(np.arange(len(_KNOTS)), values).c
    return np.column_stack([cubics, (0, 0, 0, values[-1])])


def _by_side(score: Any, lower: Callable[..., Any], upper: Callable[..., Any], *given: Any) -> Any:
    """Each of the two functions gets the arguments, then the probability of its own tail."""
    score, *spread = np.broadcast_arrays(score, *given)
    tail, result = scipy.special.ndtr(-np.abs(score)), np.empty(score.shape)
    for function, side in ((lower, score <= 0), (upper, ~(score <= 0))):
        result[side] = function(*(each[side] for each in spread), tail[side])
    return result


@_tabled(_by_spline)
def _log_gamma(score: Any, shape: Any) -> Any:
    special = scipy.special
    value = _by_side(score, special.gammaincinv, special.gammainccinv, shape)
    near_zero = (special.log_ndtr(score) + special.gammaln(shape + 1)) / shape
    return np.where(near_zero < -40, near_zero, np.log(value))


@_tabled(_by_spline)
def _logit_beta(score: Any, a: Any, b: Any) -> Any:
    special = scipy.special

    def lower(a: Any, b: Any, tail: Any) -> Any:
        near_zero = (np.log(tail) + np.log(a) + special.betaln(a, b)) / a
        near_one = -(np.log1p(-tail) + np.log(b) + special.betaln(a, b)) / b
        middle = special.logit(special.betaincinv(a, b, tail))
        return np.where(near_zero < -30, near_zero, np.where(near_one > 30, near_one, middle))

    return _by_side(score, lower, lambda a, b, tail: -lower(b, a, tail), a, b)


def _beta(score: Any, a: Any, b: Any) -> Any:
    return scipy.special.expit(_logit_beta(score, a, b))


def _pert(score: Any, low: Any, mode: Any, high: Any) -> Any:
    place = np.where(high > low, np.divide(mode - low, high - low), 0.5)
    return low + (high - low) * _beta(score, 1 + 4 * place, 5 - 4 * place)


def _uniform(score: Any, low: Any, high: Any) -> Any:
    return low * scipy.special.ndtr(-score) + high * scipy.special.ndtr(score)


def _triangular(score: Any, low: Any, mode: Any, high: Any) -> Any:
    below, above = ((high - low) * scipy.special.ndtr(side * score) for side in (1, -1))
    rising = low + np.sqrt(below * (mode - low))
    return np.where(below <= mode - low, rising, high - np.sqrt(above * (high - mode)))


def _hazard(score: Any) -> Any:
    return -scipy.special.log_ndtr(-score)


def _percentiles(
    score: Any, p10: Any, p50: Any, p90: Any, low: Any = None, high: Any = None
) -> Any:
    """Johnson's families, fitted as in Hadlock and Bickel (2017) where there are bounds.

    With none it is the shifted lognormal, which is the normal if the three are evenly spaced.
    """
    step = score / _P90
    if low is None:
        skew = np.log((p90 - p50) / (p50 - p10))
        exprel = scipy.special.exprel
        return p50 + (p90 - p50) * step * exprel(skew * step) / exprel(skew)
    if high is None:
        first, middle, last = (np.log(each - low) for each in (p10, p50, p90))
    else:
        shares = ((each - low) / (high - low) for each in (p10, p50, p90))
        first, middle, last = map(scipy.special.ndtri, shares)
    shorter = np.minimum(middle - first, last - middle)
    ratio = np.maximum((last - first) / (2 * shorter), 1 + 1e-15)
    side = np.where(first + last >= 2 * middle, 1, -1)
    if high is None:
        bend = np.sqrt(1 + (ratio**2 - 1) * step**2) - 1
        return low + np.exp(middle + shorter * (ratio * step + side * bend))
    rate = np.arccosh(ratio)
    stretched = (last - first) * np.sinh(rate * (step + side)) / np.sinh(2 * rate)
    return low + (high - low) * scipy.special.ndtr(np.where(side > 0, first, last) + stretched)


class Count(NamedTuple):
    """A distribution of whole numbers. The two functions end with its arguments."""

    last_score: Callable[..., Any]  # at which it is no more than a count within reach
    reach: Callable[..., tuple[Any, Any]]  # the least count and the greatest

    def scores_between(self, low: Any, high: Any, *arguments: Any) -> tuple[Any, Any]:
        """The first and the last score at which it is within these ends."""
        return self.up_to(np.ceil(low) - 1, *arguments), self.up_to(np.floor(high), *arguments)

    def up_to(self, count: Any, *arguments: Any) -> Any:
        """``last_score`` of any whole number."""
        most = self.reach(*arguments)[1]
        score = np.where(
            count >= most, np.inf, self.last_score(np.clip(count, 0, most), *arguments)
        )
        return np.where(count < 0, -np.inf, score).clip(-_LAST, _LAST)


def _counting(count: Count) -> Callable[..., Any]:
    """Its quantile."""
    last_score, reach = count

    def by_search(quantile: Callable[..., Any], scores: Any, *arguments: float) -> Any:
        least, most = reach(*arguments)
        if most - least > scores.size:
            return quantile(scores, *arguments)
        return least + np.searchsorted(last_score(np.arange(least, most), *arguments), scores)

    @_tabled(by_search)
    def by_bisection(score: Any, *arguments: Any) -> Any:
        least, most, score = np.broadcast_arrays(*reach(*arguments), score)
        while (least < most).any():
            middle = np.floor((least + most) / 2)
            short = (last_score(middle, *arguments) < score) & (least < most)
            least, most = np.where(short, middle + 1, least), np.where(short, most, middle)
        return least

    return by_bisection


def _score_of(below: Any, above: Any) -> Any:
    return np.where(below < above, scipy.special.ndtri(below), -scipy.special.ndtri(above))


def _around(mean: Any, most: Any = np.inf) -> tuple[Any, Any]:
    margin = FARTHEST * np.sqrt(mean) + 50
    return np.floor(np.maximum(mean - margin, 0)), np.floor(np.minimum(mean + margin, most))


COUNTS = {
    "poisson": Count(
        lambda k, mean: _score_of(scipy.special.pdtr(k, mean), scipy.special.pdtrc(k, mean)),
        _around,
    ),
    "binomial": Count(
        lambda k, n, p: _score_of(
            scipy.special.betainc(n - k, k + 1, 1 - p), scipy.special.betainc(k + 1, n - k, p)
        ),
        lambda n, p: _around(n * p, n),
    ),
}


def _rising(*values: Any, strictly: bool = False) -> Any:
    test = np.less if strictly else np.less_equal
    return reduce(np.logical_and, map(test, values, values[1:]), np.True_)


def _positive(what: str) -> tuple[Rule]:
    holds = lambda *values: reduce(np.logical_and, map(partial(np.less, 0), values))  # noqa: E731
    return (Rule(holds, f"{what} must be more than 0."),)


_DEVIATION = (Rule(lambda _, sd: sd >= 0, "The standard deviation cannot be negative."),)
_IN_ORDER = (Rule(_rising, "The lowest, likeliest and highest values are out of order."),)
_THREE_POINTS = ("Lowest", "Likeliest", "Highest")
_MOST_COUNTED = 1e12

DISTRIBUTIONS: dict[str, Distribution] = {
    "percentiles": Distribution(
        _percentiles, "p10, p50, p90, [low], [high]", "10/50/90 percentiles",
        ("10th percentile", "50th percentile", "90th percentile", "Never below", "Never above"),
        (250, 600, 1400, 0, 5000),
        (
            Rule(
                lambda *given: _rising(*given[:3], strictly=True),
                "The percentiles are out of order: each must be more than the one before.",
            ),
            Rule(
                lambda *given: _rising(*given[3:4], *given[:3], *given[4:], strictly=True),
                "The bounds must lie outside the 10th and 90th percentiles.",
            ),
        ),
    ),
    "normal": Distribution(
        lambda score, mean, sd: mean + sd * score, "mean, sd", "Normal",
        ("Mean", "Standard deviation"), (100, 15), _DEVIATION,
    ),
    "lognormal": Distribution(
        lambda score, mean, sd: np.exp(mean + sd * score), "mean_of_log, sd_of_log", "Lognormal",
        ("Mean of the logarithm", "Deviation of the logarithm"), (0, 0.5), _DEVIATION,
    ),
    "uniform": Distribution(
        _uniform, "low, high", "Uniform", ("Lowest", "Highest"), (0, 1),
        (Rule(_rising, "The lowest value cannot be above the highest."),),
    ),
    "triangular": Distribution(
        _triangular, "low, mode, high", "Triangular", _THREE_POINTS, (10, 20, 50), _IN_ORDER
    ),
    "pert": Distribution(_pert, "low, mode, high", "PERT", _THREE_POINTS, (10, 20, 50), _IN_ORDER),
    "beta": Distribution(_beta, "a, b", "Beta", ("a", "b"), (2, 8), _positive("Both a and b")),
    "gamma": Distribution(
        lambda score, shape, scale: scale * np.exp(_log_gamma(score, shape)), "shape, scale",
        "Gamma", ("Shape", "Scale"), (4, 25), _positive("The shape and the scale"),
    ),
    "exponential": Distribution(
        lambda score, rate: _hazard(score) / rate, "rate", "Exponential",
        ("Rate (1 / mean)",), (0.1,), _positive("The rate"),
    ),
    "weibull": Distribution(
        lambda score, shape, scale: scale * _hazard(score) ** (1 / shape), "shape, scale",
        "Weibull", ("Shape", "Scale"), (1.5, 10), _positive("The shape and the scale"),
    ),
    "binomial": Distribution(
        _counting(COUNTS["binomial"]), "trials, probability", "Binomial",
        ("Trials", "Probability"), (20, 0.3),
        (
            Rule(
                lambda n, _: _rising(0, n, _MOST_COUNTED) & (n == np.floor(n)),
                "The trials must be a whole number, from 0 to 1e12.",
            ),
            Rule(lambda _, p: _rising(0, p, 1), "The probability must lie between 0 and 1."),
        ),
    ),
    "poisson": Distribution(
        _counting(COUNTS["poisson"]), "mean", "Poisson", ("Mean",), (4,),
        (Rule(lambda mean: _rising(0, mean, _MOST_COUNTED), "The mean must be from 0 to 1e12."),),
    ),
}  # fmt: skip


def _entered_as(
    name: str, fit: Callable[..., Any], way: str, example: tuple[float, ...], rule: Rule
) -> None:
    """Another way to give a distribution: by its mean and standard error, or its 95% interval."""
    own, by_interval = DISTRIBUTIONS[name], way == "95"
    DISTRIBUTIONS[f"{name}_{way}"] = Distribution(
        lambda score, *given: own.at(*fit(*given), score),
        "low, high" if by_interval else "mean, se",
        f"{own.title}, by {'95% interval' if by_interval else 'mean and error'}",
        ("2.5th percentile", "97.5th percentile") if by_interval else ("Mean", "Standard error"),
        example,
        (rule,),
    )


_SPREAD = _positive("The mean and the standard error")[0]
_ABOVE_ZERO = Rule(partial(_rising, 0, strictly=True), "The ends must rise, and be more than 0.")
_entered_as(
    "beta", fits.beta_by_moments, "se", (0.2, 0.05),
    Rule(lambda mean, se: (se > 0) & (se**2 < mean * (1 - mean)),
         "The mean must lie between 0 and 1, and the error between 0 and √(mean × (1 − mean))."),
)  # fmt: skip
_entered_as("gamma", fits.gamma_by_moments, "se", (100, 20), _SPREAD)
_entered_as("lognormal", fits.lognormal_by_moments, "se", (100, 20), _SPREAD)
_entered_as(
    "normal", fits.normal_by_interval, "95", (70, 130), Rule(_rising, "The ends must rise.")
)
_entered_as("lognormal", fits.lognormal_by_interval, "95", (0.4, 0.7), _ABOVE_ZERO)
_entered_as("gamma", fits.gamma_by_interval, "95", (60, 150), _ABOVE_ZERO)
_entered_as(
    "beta", fits.beta_by_interval, "95", (0.1, 0.3),
    Rule(lambda *ends: _rising(0, *ends, 1, strictly=True), "The ends must rise, between 0 and 1."),
)  # fmt: skip
