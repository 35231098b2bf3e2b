"""Weighted points that stand for independent standard normal scores, far tails included."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats
from engine.expressions.distributions import scipy

EDGE = 9.0  # of the scores; what lies beyond has a probability of 1e-19
OFF_CENTRE = 0.0037  # so that no point falls on a pole or a step at the median
Window = tuple[float, float]  # the least score and the greatest
WHOLE: Window = (-EDGE, EDGE)
_BITS = 32
_CURVED = 256  # lines at either end that would miss by more
# With few scores, every point comes from a wider normal, by the number of scores.
_WIDER = {1: 2.6, 2: 2.2, 3: 1.8}
FEW = max(_WIDER)
_PILOT = 256  # points; a rare outcome should seldom be among them
_TAIL = 2.5  # where the points that stretch one score begin


class Points(NamedTuple):
    """Where ``ordinary`` weights are given, they are far more precise but blind to rare outcomes.

    A mean then takes values within ``usual_range`` by those, and only the excess by ``weights``.
    """

    scores: Floats  # [dimension, point]
    weights: Floats  # which sum to 1
    ordinary: Floats | None = None


def usual_range(values: Floats) -> tuple[Floats, Floats]:
    """Twice as wide as that of some ordinary points, which lie along the last axis."""
    low, high = (
        each.reduce(values[..., :_PILOT], -1, keepdims=True) for each in (np.fmin, np.fmax)
    )
    return low - (high - low) / 2, high + (high - low) / 2


def lattice(steps: int, joined: bool = False, window: Window = WHOLE) -> Points:
    """The trapezoid rule for one score. Its error vanishes faster than any power for a smooth
    function, and it keeps its points when the steps are doubled.

    Lines that join the points spread them out, so if they are to be ``joined`` they are narrower.
    """
    scores = np.linspace(*window, steps + 1) + OFF_CENTRE * (window[1] - window[0]) / (2 * EDGE)
    variance = 1 - joined * min((2 * EDGE / steps) ** 2 / 6, 0.5)
    weights = np.exp(-(scores**2) / (2 * variance))
    return Points(scores[None], weights / weights.sum())


def window_of(scores: Floats, chances: Floats) -> Window:
    """The part of a lattice that is no rarer than the usual edge, and one step more."""
    likely = scores[chances >= chances.max() * math.exp(-(EDGE**2) / 2)]
    step = scores[1] - scores[0]
    return float(likely[0] - step), float(likely[-1] + step)


def scattered(
    dimensions: int,
    count: int,
    random: np.random.Generator,
    plain: int = 0,
    turn: Floats | None = None,
) -> Points:
    """Scrambled Sobol points, about ``count`` of them. Each call gives an independent set.

    The last ``plain`` dimensions are not stretched into the tails. The others may be ``turn``ed.
    """
    power, stretched = max(3, round(math.log2(count))), dimensions - plain
    scores = to_scores(_shifted(dimensions, power, random))
    if stretched <= FEW:
        width, own = _WIDER.get(stretched, 1.0), scores[:stretched]
        own *= width
        weights, ordinary = np.exp(-_widening(own, width)), None
    else:
        if turn is not None:
            scores[:stretched] = turn @ scores[:stretched]
        scores, weights, _ = _with_tails(scores, stretched, random, turn)
        ordinary = (np.arange(len(weights)) < 2**power) / 2**power
    weights[(np.abs(scores[:stretched]) > EDGE).any(0)] = 0
    return Points(scores.clip(-EDGE, EDGE), weights / weights.sum(), ordinary)


def _with_tails(
    ordinary: Floats, stretched: int, random: np.random.Generator, turn: Floats | None
) -> Points:
    """Adds points in which all scores are wide, and points in which one is extreme.

    The two sets share out the space by Veach and Guibas's power heuristic, which leaves
    ordinary points with almost even weights.
    """
    dimensions, count = ordinary.shape
    bits = _shifted(dimensions + 1, int(math.log2(count)) - 2, random)
    extra, half = to_scores(bits[1:]), count // 8
    width = min(2.0, math.sqrt(1 + 36 / stretched))
    extra[:stretched, :half] *= width
    if turn is not None:
        extra[:stretched, :half] = turn @ extra[:stretched, :half]
    axis, place = np.divmod(bits[0, half:] / 2**_BITS * 2 * stretched, 1)
    far = np.where(axis % 2, 1, -1) * (_TAIL + place * (EDGE - _TAIL))
    extra[axis.astype(int) // 2, np.arange(half, 2 * half)] = far
    scores = np.concatenate([ordinary, extra], 1)
    own = scores[:stretched]
    rows, columns = np.nonzero(np.abs(own) > _TAIL)
    rarity = np.bincount(columns, np.exp(own[rows, columns] ** 2 / 2), own.shape[1])
    one_extreme = rarity * math.sqrt(2 * math.pi) / (2 * stretched * (EDGE - _TAIL))
    all_wide = np.exp(np.minimum(_widening(own, width), 300))
    crowding = (one_extreme + all_wide) * half / count  # of the extra points, beside the ordinary
    weights = 1 / (1 + crowding**2)
    weights[count:] *= crowding[count:]
    return Points(scores, weights)


def _widening(scores: Floats, width: float) -> Floats:
    """The logarithm of how much likelier these are under a normal that is wider by this factor."""
    squares = np.einsum("ij,ij->j", scores, scores)
    return np.asarray(squares * (1 - width**-2) / 2 - len(scores) * math.log(width))


def _shifted(dimensions: int, power: int, random: np.random.Generator) -> Array:
    """A random digital shift makes a fresh set much sooner than scrambling again would."""
    shift = random.integers(2**_BITS, size=(dimensions, 1), dtype=np.uint32)
    return np.asarray(sobol_bits(dimensions, power) ^ shift)


def to_scores(bits: Array) -> Floats:
    """Read off straight lines, to within 1e-6, except in the far tails. That is much quicker."""
    starts, slopes = _score_lines()
    line = (bits >> _BITS // 2).astype(np.intp)
    scores = slopes.take(line)
    scores *= bits & 2 ** (_BITS // 2) - 1
    scores += starts.take(line)
    far = np.isnan(scores)
    scores[far] = _exact_scores(bits[far])
    return scores


def _exact_scores(bits: Array) -> Floats:
    return np.asarray(scipy.special.ndtri((bits + 0.5) / 2**_BITS))


@cache
def _score_lines() -> tuple[Floats, Floats]:
    step = 2 ** (_BITS // 2)
    knots = _exact_scores(np.arange(0, 2**_BITS + 1, step))
    knots[:_CURVED] = knots[-_CURVED:] = np.nan
    return knots[:-1], np.diff(knots) / step


@lru_cache(maxsize=8)
def sobol_bits(dimensions: int, power: int) -> Array:
    """[dimension, point]: 2 to this power of scrambled points, as whole numbers of 32 bits."""
    qmc = scipy.stats.qmc
    most = min(max(dimensions, 1), qmc.Sobol.MAXDIM)
    points = (qmc.Sobol(most, bits=_BITS, rng=0).random_base2(power).T * 2**_BITS).astype(np.uint32)
    more = np.random.default_rng(0).integers(
        2**_BITS, size=(max(dimensions - most, 0), 2**power), dtype=np.uint32
    )
    return np.concatenate([points, more])[:dimensions]
