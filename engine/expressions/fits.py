"""The arguments of a distribution that has a given mean and standard error, or 95% interval."""

import importlib
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np


class _SciPy:
    """Each part is imported on first use. Python 3.11's own lazy modules are unsafe in threads."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, part := importlib.import_module(f"scipy.{name}"))
        return part


scipy = _SciPy()  # a discrete model never pays for it

_P975 = 1.959963984540054  # the score of the 97.5th percentile
_ENDS = (0.025, 0.975)


def beta_by_moments(mean: Any, se: Any) -> tuple[Any, Any]:
    count = mean * (1 - mean) / se**2 - 1
    return mean * count, (1 - mean) * count


def gamma_by_moments(mean: Any, se: Any) -> tuple[Any, Any]:
    return (mean / se) ** 2, se**2 / mean


def lognormal_by_moments(mean: Any, se: Any) -> tuple[Any, Any]:
    variance = np.log1p((se / mean) ** 2)
    return np.log(mean) - variance / 2, np.sqrt(variance)


def normal_by_interval(low: Any, high: Any) -> tuple[Any, Any]:
    return (low + high) / 2, (high - low) / (2 * _P975)


def lognormal_by_interval(low: Any, high: Any) -> tuple[Any, Any]:
    return normal_by_interval(np.log(low), np.log(high))


def _each(fit: Callable[[float, float], tuple[float, float]]) -> Callable[..., Any]:
    return np.vectorize(lru_cache(maxsize=1024)(fit), otypes=[float, float])


def _root(function: Callable[[float], float]) -> float:
    """The positive number at which it is 0; NaN if there is none within reason."""
    try:
        return math.exp(scipy.optimize.brentq(lambda power: function(math.exp(power)), -4.5, 30))
    except ValueError:
        return math.nan


@_each
def gamma_by_interval(low: float, high: float) -> tuple[float, float]:
    quantile = scipy.special.gammaincinv
    shape = _root(lambda shape: np.divide(*quantile(shape, _ENDS)) - low / high)
    return shape, high / quantile(shape, _ENDS[1])


@_each
def beta_by_interval(low: float, high: float) -> tuple[float, float]:
    special = scipy.special

    def b_for(a: float) -> float:
        return float(special.btdtrib(a, _ENDS[0], low))

    a = _root(lambda a: np.nan_to_num(special.betainc(a, b_for(a), high), nan=1) - _ENDS[1])
    return a, b_for(a)
