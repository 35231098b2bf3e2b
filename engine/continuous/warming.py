"""Loading what only continuous models need."""

import functools

import numpy as np

from engine.continuous.points import scattered
from engine.expressions.distributions import scipy


@functools.cache
def warm_up() -> None:
    """SciPy, which takes about a second."""
    scattered(1, 8, np.random.default_rng(0))
    scipy.interpolate  # noqa: B018
