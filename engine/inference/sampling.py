"""Valuing a strategy by sampling, where exact inference is too wide.

Each batch is an independent particle population, so the spread between batches gives the standard
error whatever the evidence. A product or a risk attitude can hang on outcomes that plain samples
never reach, so it gets populations of its own, which treat the utilities as evidence.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, spreads
from engine.compiler.network import Network, Strategy
from engine.errors import Cancelled, ModelError
from engine.factors import Factor
from engine.inference.sampling_particles import Population, Sampler, flatten, normalise, tally
from engine.inference.sampling_proposal import WEIGH, propose
from engine.jit.clock import now

BATCHES = 40
TOTAL_DRAWS = 160_000_000  # of single nodes, within the limits on a batch's size
SMALLEST_BATCH, LARGEST_BATCH = 256, 4096
FEWEST_BATCHES = 4  # that give a usable standard error
PILOT_BATCHES, PILOT_SIZE = 8, 16  # the answer when there is no time for more
_STEEP, _GENTLE = 2, 1e-6  # the tilt times the range of the scores
_ROUNDING = 1e-16  # of a log mass, at each node
_UNMET = "impossible, or too unlikely for any sample to meet it"


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float  # of the network's objective, in score units
    standard_error: float  # of ``value``; never 0
    mean_score: float
    marginals: dict[int, Floats]  # of every chance and decision node
    utilities: dict[int, float]  # each utility node's expectation, in the user's units
    samples: int


class Samples(NamedTuple):
    states: Array  # [sample, node]; 0 for a utility, and for a node with a finding
    scores: Floats  # each sample's total
    weights: Floats  # sum to 1


def _never() -> bool:
    return False


def estimate(
    network: Network,
    strategy: Strategy,
    *,
    seed: int = 0,
    draws: float = TOTAL_DRAWS,
    seconds: float = math.inf,
    stopped: Callable[[], bool] = _never,
) -> Estimate:
    """The value of a strategy for all free decisions, and the beliefs under it.

    The number of samples depends on ``draws`` alone, unless ``seconds`` or ``stopped`` cut it.
    """
    started = now()

    def out_of_time(share: float = 1.0) -> bool:
        return stopped() or now() - started > share * seconds

    network, rng = network.following(strategy), np.random.default_rng(seed)
    plain = _sampler(network, lambda: out_of_time(0.25))
    ranges = spreads(list(network.scores.values())).tolist()
    # Noise in the evidence's weight would drown a gentle tilt.
    steepness = abs(network.tilt) * math.hypot(*ranges) if network.tilt else 0.0
    if steepness > (_STEEP if WEIGH in plain.drawn else _GENTLE):
        proposal = propose(network, network.tilt, lambda: out_of_time(0.5))
        tilted, unseen = Sampler(network, proposal), proposal.widest_weight / abs(network.tilt)
    else:
        tilted, unseen = None, _widest_possible(network, ranges)

    def collect(count: int, size: int, interrupted: Callable[[], bool]) -> _Batches:
        batches = _Batches(network, size)
        for _ in range(count):
            population = plain.run(size, rng, interrupted)
            twin = tilted.run(size, rng, interrupted) if tilted and population else None
            if population is None or (tilted and twin is None):
                break
            batches.add(population, twin)
        return batches

    pilot = collect(PILOT_BATCHES, PILOT_SIZE, _never)
    # Without a single possible sample there is nothing to report, so only Stop ends the search.
    batches = collect(
        BATCHES, _batch_size(plain, tilted, draws), out_of_time if pilot.found else stopped
    )
    if len(batches.log_masses) < FEWEST_BATCHES or not batches.found:
        batches = pilot
    if not batches.found:
        raise Cancelled() if stopped() else network.impossible_evidence(_UNMET)
    return batches.summary(unseen)


def draw(
    network: Network,
    strategy: Strategy,
    count: int,
    seed: int = 0,
    check: Callable[[], None] = lambda: None,
) -> Samples:
    """Weighted samples of all nodes under a strategy, given the evidence. ``check`` may raise."""

    def unhurried() -> bool:
        check()
        return False

    network, rng = network.following(strategy), np.random.default_rng(seed)
    sampler, batches = _sampler(network, unhurried), _Batches(network, count)
    states = np.empty((count, len(network.sizes)), np.min_scalar_type(max(network.sizes)))
    scores, log_weights = np.empty(count), np.empty(count)
    size = _batch_size(sampler, None)
    for start in range(0, count, size):
        part = slice(start, min(start + size, count))
        population = sampler.run(part.stop - start, rng, unhurried)
        assert population is not None
        states[part], scores[part] = population.states.T, batches.visit(population)
        with np.errstate(divide="ignore"):
            log_weights[part] = np.log(population.weights * (part.stop - start))
        log_weights[part] += population.log_mass
    weights, log_mass = normalise(log_weights)
    if log_mass == -math.inf:
        raise network.impossible_evidence(_UNMET)
    return Samples(states, scores, weights)


def warm_up() -> None:
    """Compile the kernels, or load them from the cache."""
    coin = {0: np.full(2, 0.5)}
    draw(Network(("coin",), [2], [()], coin, {}, (), frozenset(), 0.0, False), {}, 1)


class _Batches:
    """Running totals over populations, each counted in proportion to its mass."""

    def __init__(self, network: Network, size: int) -> None:
        self.network, self.size = network, size
        self.tables = flatten(
            network,
            [*(network.parents[u] for u in network.scores), *((n,) for n in network.tables)],
            [*network.scores.values(), *(np.zeros(network.sizes[n]) for n in network.tables)],
        )
        self.visits = np.zeros(len(self.tables.cells))  # in units of exp(self.peak)
        self.peak = -math.inf
        self.log_masses: list[float] = []
        self.outcomes: list[float] = []  # the mean score or, with a tilt, the tilted log mass

    @property
    def found(self) -> bool:
        return self.peak > -math.inf

    def visit(self, population: Population) -> Floats:
        """Count a population's states, and return each particle's total score."""
        if population.log_mass > self.peak:
            self.visits *= math.exp(self.peak - population.log_mass)
            self.peak = population.log_mass
        weights = population.weights * math.exp(
            population.log_mass - self.peak if self.found else 0
        )
        scores = np.zeros(len(weights))
        tally(
            self.tables, len(self.network.scores), population.states, weights, self.visits, scores
        )
        return scores

    def add(self, population: Population, tilted: Population | None) -> None:
        scores, tilt = self.visit(population), self.network.tilt
        self.log_masses.append(population.log_mass)
        if tilted:
            self.outcomes.append(tilted.log_mass)
        elif tilt:
            with np.errstate(divide="ignore"):
                log_mean = normalise(np.log(population.weights * self.size) + tilt * scores)[1]
            self.outcomes.append(population.log_mass + log_mean)
        else:
            self.outcomes.append(_expectation(population.weights, scores))

    def summary(self, unseen: float) -> Estimate:
        """An outcome that no sample met may still cost ``unseen``, about once in their number."""
        network, count = self.network, len(self.log_masses)
        log_masses, outcomes = np.array(self.log_masses), np.array(self.outcomes)
        if network.tilt:
            value, error = _log_ratio(outcomes, log_masses)
            error = math.hypot(error, _ROUNDING * len(network.names))
            value, error = value / network.tilt, error / abs(network.tilt)
        else:
            value, error = _weighted_mean(outcomes, log_masses)
        error *= math.sqrt((count - 1) / (count - 3))  # the deviation of Student's t
        # Batches that disagree widely about the evidence may all have missed where it points.
        error *= max(1.0, float(np.std(log_masses[np.isfinite(log_masses)])))
        rounding = 1e-12 * (1 + abs(value)) if math.isfinite(value) else 1.0
        error = math.hypot(error, unseen / (count * self.size), rounding)

        shares = self.visits / np.exp(log_masses - self.peak).sum()
        bounds, utility_count = self.tables.first_cell, len(network.scores)
        scores = np.where(shares > 0, self.tables.cells, 0.0)[: bounds[utility_count]]
        terms = shares[: len(scores)] * (np.exp(scores) if network.multiplied else scores)
        means = np.add.reduceat(terms, bounds[:utility_count]).tolist()
        edges = bounds[utility_count:].tolist()
        return Estimate(
            value,
            error,
            _expectation(shares[: len(scores)], scores),
            {node: shares[edges[i] : edges[i + 1]] for i, node in enumerate(network.tables)},
            dict(zip(network.scores, means, strict=True)),
            count * self.size,
        )


def _weighted_mean(means: Floats, log_masses: Floats) -> tuple[float, float]:
    shares, count = normalise(log_masses)[0], len(means)
    mean = float(shares @ means)
    variance = ((shares * (means - mean)) ** 2).sum() * count / (count - 1)
    # When a few batches hold all the mass, they agree with the mean because they make it.
    spread = ((means[shares > 0] - mean) ** 2).mean()
    return mean, math.sqrt(max(variance, spread * (shares @ shares)))


def _log_ratio(above: Floats, below: Floats) -> tuple[float, float]:
    """log(Σ exp(above) / Σ exp(below)) and its standard error."""
    (top_shares, top), (bottom_shares, bottom) = normalise(above), normalise(below)
    count = len(above)
    error = math.sqrt(((top_shares - bottom_shares) ** 2).sum() * count / (count - 1))
    usable = np.isfinite(above) & np.isfinite(below)
    if usable.sum() > 1:
        # Masses are about log-normal, so widely spread ones miss a tail that they cannot show.
        spread = float(np.var(above[usable] - below[usable], ddof=1))
        share = float(bottom_shares @ bottom_shares)  # 1 / count when the batches weigh alike
        variance = math.log1p(math.expm1(spread) * share) if spread < 500 else spread
        error = max(error, math.hypot(math.sqrt(variance), variance / 2))
    return top - bottom, error


def _expectation(weights: Floats, scores: Floats) -> float:
    return float((weights * np.where(weights > 0, scores, 0.0)).sum())


def _widest_possible(network: Network, ranges: list[float]) -> float:
    """The largest finite range of a utility, leaving out cells that a parent's table rules out."""
    widest = 0.0
    for spread, node in sorted(zip(ranges, network.scores, strict=True), reverse=True):
        if widest < spread < math.inf:
            scope, scores = network.parents[node], network.scores[node]
            possible = np.ones(scores.shape, np.bool_)
            for parent in scope:
                family = (*network.parents[parent], parent)
                others = tuple(axis for axis, n in enumerate(family) if n not in scope)
                shared = tuple(n for n in family if n in scope)
                possible &= Factor(shared, np.asarray(network.tables[parent].any(others))).over(
                    scope
                )
            widest = max(widest, float(np.ptp(scores[possible])))
    return widest


def _batch_size(plain: Sampler, tilted: Sampler | None, draws: float = TOTAL_DRAWS) -> int:
    steps = 1 + len(plain.drawn) + (len(tilted.drawn) if tilted else 0)
    return int(min(max(min(draws, TOTAL_DRAWS) / (BATCHES * steps), SMALLEST_BATCH), LARGEST_BATCH))


def _sampler(network: Network, hurried: Callable[[], bool]) -> Sampler:
    if network.decisions:
        raise ModelError(f"The strategy has no policy for “{network.names[network.decisions[0]]}”.")
    proposal = propose(network, 0.0, hurried)
    if proposal.log_scale == -math.inf:
        raise network.impossible_evidence()
    return Sampler(network, proposal)
