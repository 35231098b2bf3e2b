"""The distribution of a network's total utility: exact while that is cheap, and else sampled."""

import math
import operator
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from engine.arrays import Floats
from engine.compiler.network import Network
from engine.compiler.ordering import best_order
from engine.compiler.relevance import essential
from engine.compiler.scopes import Scopes
from engine.deadline import Stop
from engine.errors import TooLarge
from engine.factors import Factor
from engine.inference import distribution
from engine.inference.averaging import Averager, Table
from engine.inference.sampling import Samples, draw

_MOST_SAMPLES, _FEWEST_SAMPLES = 200_000, 2_000
_SAMPLED_STATES = 8_000_000  # nodes times samples: a fraction of a second
_WIDEST = 2.0**32  # entries in the elimination's tables, of which only the possible are listed

_FELT = 0.05  # of the deviation
_MOST_PAIRED, _LARGEST_PRODUCT = 200, 2**16  # utilities; entries in the product of two
_AVERAGING_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Totals:
    totals: Floats  # ascending
    probabilities: Floats
    mean: float
    standard_deviation: float
    worst: float  # the least possible total if ``moments_exact``, and else the least sampled
    samples: int  # 0 when all is exact
    moments_exact: bool  # the mean and the deviation often are, even when the rest is sampled


def totals_of(network: Network, stop: Stop, seed: int, like: Totals | None = None) -> Totals:
    """For a network without free decisions.

    What proved too costly for ``like``, which came from a similar network, is not tried again.
    """
    scopes = [
        network.parents[node] if node in network.scores else (*network.parents[node], node)
        for node in essential(network)
    ]
    order = moments = outcomes = None
    if like is None or like.moments_exact:
        order = best_order(Scopes.of(scopes), network.sizes, _WIDEST, stop.raise_if_stopped)
    if order is not None:
        with suppress(TooLarge):
            moments = distribution.moments(network, order.variables.tolist(), stop)
            if like is None or not like.samples:
                outcomes = distribution.outcomes(network, order.variables.tolist(), stop)
    samples = 0
    if outcomes is None:
        samples = min(_MOST_SAMPLES, max(_FEWEST_SAMPLES, _SAMPLED_STATES // len(network.names)))
        drawn = draw(network, {}, samples, seed)
        outcomes = _sampled(network, drawn)
        stop.raise_if_stopped()
    totals, chances = outcomes
    if moments is None or not samples:
        likeliest = totals[chances.argmax()]  # from which a sure total has no error at all
        mean = float(likeliest + chances @ (totals - likeliest))
        deviation = math.hypot(*(np.sqrt(chances) * (totals - mean)).tolist())
        worst = float(totals[0])
        if samples and not network.multiplied:
            shift, excess = _missed(network, drawn, deviation, stop)
            mean, deviation = mean + shift, math.sqrt(max(deviation**2 + excess, 0))
    else:
        mean, deviation, worst = moments.mean, math.sqrt(moments.variance), moments.least
    return Totals(totals, chances, mean, deviation, worst, samples, moments is not None)


def _missed(network: Network, drawn: Samples, deviation: float, stop: Stop) -> tuple[float, float]:
    """What samples miss of the mean and the variance, through utilities with rare large amounts."""
    states, _, weights = drawn

    def sampled(table: Table) -> float:
        return float((weights * table.values[tuple(states[:, n] for n in table.scope)]).sum())

    # One sample more or fewer at the extreme of these would be felt in the variance.
    least = _FELT * deviation * math.sqrt(len(weights))
    wide = [Factor(network.parents[u], s) for u, s in network.scores.items() if np.ptp(s) > least]
    if not wide:
        return 0.0, 0.0
    wide.sort(key=lambda each: -np.ptp(each.values))
    wide = [Factor(each.scope, each.values - sampled(each)) for each in wide[:_MOST_PAIRED]]
    averager = Averager(network, _AVERAGING_SECONDS, stop.raise_if_stopped)
    products, counts, means = [], [], [sampled(each) for each in averager.averaged(wide)]
    excess = 0.0
    for (i, first), (j, second) in combinations_with_replacement(enumerate(wide), 2):
        scope = tuple(sorted({*first.scope, *second.scope}))
        is_small = math.prod(network.shape(scope)) <= _LARGEST_PRODUCT
        if i == j or (is_small and not averager.are_independent(first, second)):
            products.append(Factor(scope, np.asarray(first.over(scope) * second.over(scope))))
            counts.append(1 + (i != j))
            excess -= counts[-1] * (sampled(products[-1]) + means[i] * means[j])
    averager = Averager(network, _AVERAGING_SECONDS, stop.raise_if_stopped)
    excess += sum(map(operator.mul, counts, map(sampled, averager.averaged(products))))
    return math.fsum(means), excess


def _sampled(network: Network, drawn: Samples) -> tuple[Floats, Floats]:
    states, scores, weights = drawn
    met = weights > 0
    states, scores, weights = states[met], scores[met], weights[met]
    if network.multiplied:
        totals = distribution.tidied(np.exp(scores), 100 * np.exp(scores))
    else:
        # Each total is rounded by its own terms, so that a disaster does not blur the others.
        sizes = np.zeros(len(scores))
        for node, table in network.scores.items():
            sizes += np.abs(table[tuple(states[:, parent] for parent in network.parents[node])])
        totals = distribution.tidied(scores, 100 * sizes)
    distinct, group = np.unique(totals, return_inverse=True)
    return distinct, np.bincount(group, weights) / weights.sum()
