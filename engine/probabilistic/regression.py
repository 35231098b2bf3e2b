"""The value of knowing some parameters, by regression (Strong, Oakley and Brennan, 2014).

Each strategy's gain over a reference is fitted as a smooth function of those parameters. The fit is
then its mean given them, and the value is what choosing by that gains over choosing blind.
"""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.expressions.distributions import scipy
from engine.lowering.draws.sampling import SETS
from engine.probabilistic.figures import Figure

_MOST_TERMS, _DRAWS_PER_TERM = 300, 20
_RIDGE, _PENALTY = 1e-10, 3  # the second is for each term, where Akaike has 2


def partial_value(known: Floats, gains: Floats) -> Figure:
    """From [parameter, draw] and [strategy, draw]."""
    count = gains.shape[1]
    known = known[np.ptp(known, axis=1) > 0]
    gains = gains - gains[gains.mean(1).argmax()]
    gains = gains[(gains > 0).any(1)]  # what never wins cannot win on average either
    if not (len(known) and len(gains)):
        return Figure(0.0, 0.0 if count >= 4 * SETS else math.nan)
    blocks, most = [np.ones((1, count))], min(_MOST_TERMS, count // _DRAWS_PER_TERM)
    for block in _terms(known):
        if len(blocks) > 1 and sum(map(len, blocks)) + len(block) > most:
            continue
        blocks.append(block)
    terms = np.concatenate(blocks)
    terms /= np.sqrt((terms**2).mean(1, keepdims=True)).clip(1e-300)
    # In a basis that is orthonormal block by block, each nested fit is a run of coefficients.
    root = np.linalg.cholesky(terms @ terms.T / count + _RIDGE * np.eye(len(terms)))
    turn = np.tril(np.linalg.inv(root))  # not SciPy's: its BLAS threads would fight NumPy's
    coefficients, sizes = gains @ terms.T @ turn.T / count, np.cumsum(list(map(len, blocks)))[1:]
    left = (gains**2).mean(1).sum() - np.cumsum((coefficients**2).sum(0))[sizes - 1]
    size = sizes[(left * (1 + _PENALTY * sizes / count)).argmin()]
    terms, turn = terms[:size], turn[:size, :size]
    fitted = coefficients[:, :size] @ turn @ terms
    if count < 4 * SETS:
        return Figure(max(_gain(fitted), 0.0))
    # Leaving out a set of draws moves the fit by about that set's own pull on it.
    misses, others = gains - fitted, []
    for own in (np.s_[:, left_out::SETS] for left_out in range(SETS)):
        pull = np.einsum("sd,td->st", misses[own], terms[own]) / (count - count // SETS)
        moved = fitted - np.einsum("st,td->sd", pull @ turn.T @ turn, terms)
        others.append(_gain(np.delete(moved, own[1], 1)))
    return Figure(max(_gain(fitted), 0.0), float(np.std(others)) * math.sqrt(SETS - 1))


def _gain(fitted: Floats) -> float:
    return float(fitted.max(0).clip(0).mean() - max(fitted.mean(1).max(), 0))


def _terms(known: Floats) -> Iterator[Floats]:
    """Ever richer: lines, products of them, splines, and products of splines."""
    lines = (known - known.mean(1, keepdims=True)) / known.std(1, keepdims=True)
    yield lines
    pairs = list(combinations(range(len(known)), 2))
    if 0 < len(pairs) <= _MOST_TERMS:
        yield np.array([lines[a] * lines[b] for a, b in pairs])
    if 4 * len(known) <= _MOST_TERMS:
        coarse = [_splines(each, 1) for each in known]
        yield np.concatenate(coarse)
        if 3 <= len(known) <= 10:
            yield np.array([a * b * c for a, b, c in combinations(lines, 3)])
        if 0 < len(pairs) <= 10:
            yield np.concatenate(
                [(coarse[a][:, None] * coarse[b]).reshape(-1, known.shape[1]) for a, b in pairs]
            )
    for knots in (7, 23) if len(known) <= 8 else ():
        yield np.concatenate([_splines(each, knots) for each in known])


def _splines(values: Floats, knots: int) -> Floats:
    """Cubic B-splines with knots at quantiles, less the first, which the constant makes up."""
    inner = np.unique(np.quantile(values, np.linspace(0, 1, knots + 2)))
    padded = np.pad(inner, 3, "edge")
    return np.asarray(scipy.interpolate.BSpline.design_matrix(values, padded, 3).toarray().T[1:])
