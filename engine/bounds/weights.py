"""A network as plain weights, in which the objective is linear and sums are matrix products."""

import math

import numpy as np

from engine.arrays import Floats
from engine.bounds.frontier_order import TooWide
from engine.bounds.frontiers import DECAY
from engine.compiler.network import Network
from engine.compiler.relevance import essential
from engine.factors import Factor

_SLIGHTEST = 1e-4  # tilt times the range of the scores, below which rounding would blur the value


class Weights:
    """The *worth* of a strategy is a sum over all states, divided by the chance of the evidence.

    Each term is the product of the ``factors``, times the sum of the ``gains`` if there is no
    tilt. With one, the utilities are among the factors, and the term is taken with the ``sign``.
    """

    def __init__(self, network: Network) -> None:
        """Raises TooWide if a weight would underflow, or a slight tilt be lost."""
        self.tilt, self.sign = network.tilt, math.copysign(1, network.tilt or 1)
        self.factors: dict[int, Factor[int]] = {}
        self.gains: dict[int, Factor[int]] = {}
        self._offset = spread = 0.0
        self.decay = 0.0  # how far findings and utilities can lower the logarithm of a term
        for node in essential(network):
            parents = network.parents[node]
            if node in network.observed:
                values, _, fall = _scaled(np.log(network.tables[node][..., 0]))
                self.factors[node], self.decay = Factor(parents, values), self.decay + fall
            elif node in network.tables:
                self.factors[node] = Factor((*parents, node), network.tables[node])
            elif node in network.scores and not self.tilt:
                self.gains[node] = Factor(parents, network.scores[node])
            elif node in network.scores:
                values, top, fall = _scaled(self.tilt * network.scores[node])
                self.factors[node], spread = Factor(parents, values), spread + fall
                self._offset += top
        if self.tilt and spread < _SLIGHTEST:
            raise TooWide
        self.decay += spread
        # What rounding can hide from the logarithm of a worth.
        self.blur = 2e-16 * len(self.factors) / abs(self.tilt) if self.tilt else 0.0

    def score(self, worth: float, log_scale: float = 0.0) -> float:
        """The objective, which rises with the worth. With a tilt, that may have been rescaled."""
        if not self.tilt:
            return worth
        return float(np.log(max(self.sign * worth, 0.0)) + log_scale + self._offset) / self.tilt


def _scaled(logs: Floats) -> tuple[Floats, float, float]:
    """Weights of at most 1, the logarithm of their scale, and that of their finite range."""
    top = float(logs.max(initial=-np.inf, where=logs > -np.inf))
    top = top if math.isfinite(top) else 0.0
    fall = top - float(logs.min(initial=top, where=logs > -np.inf))
    if fall > DECAY:
        raise TooWide
    return np.asarray(np.exp(logs - top)), top, fall
