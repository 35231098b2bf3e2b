"""Estimates of what a decision would gain by seeing each variable near it. No proof rests on them.

They come from belief propagation on a tree of the factors around the decision, while all other
decisions choose at random.
"""

from collections import defaultdict

import numpy as np

from engine.arrays import Floats
from engine.bounds.tables import Algebra, Scope, union, without
from engine.bounds.weights import Weights
from engine.factors import Factor

_MOST_FACTORS = 64  # around one decision
_LARGEST_POLICY = 2**9  # entries; the parents past this count as unseen
_LARGEST_FACTOR = 2**10
_GENTLE = 8  # times a usual utility's range


class Harms:
    def __init__(self, weights: Weights, algebra: Algebra) -> None:
        self._sign, self._algebra = weights.sign, algebra
        # A plain sum is stood in for by a product that is nearly linear in it.
        spreads = [float(np.ptp(gains.values)) for gains in weights.gains.values()]
        unit = _GENTLE * float(np.median([spread for spread in spreads if spread] or [1]))
        factors = [Factor(s, np.exp((v - v.max()) / unit)) for s, v in weights.gains.values()]
        factors += weights.factors.values()
        self._naming: dict[int, list[Factor[int]]] = defaultdict(list)
        for factor in factors:
            for variable in factor.scope if factor.values.size <= _LARGEST_FACTOR else ():
                self._naming[variable].append(factor)

    def of(self, decision: int, parents: Scope) -> dict[int, float]:
        """The gain in the logarithm of the worth, for each variable."""
        own: Scope = (decision,)
        for parent in parents:
            if self._algebra.size((*own, parent)) <= _LARGEST_POLICY:
                own += (parent,)
        branches = self._tree(own)
        # What the factors beyond each variable say of it, and what each branch says of its stem.
        beyond: dict[int, list[Factor[int]]] = defaultdict(list)
        said = []
        for stem, factor, twigs in reversed(branches):
            parts = [factor, *(self._joined(beyond[twig], (*own, twig)) for twig in twigs)]
            said.append(self._joined(parts, (*own, stem)))
            beyond[stem].append(said[-1])
        joint = {decision: self._joined(beyond[decision], own)}
        for (stem, factor, twigs), message in zip(branches, reversed(said), strict=True):
            inverse = np.divide(1, message.values + 1e-100)
            parts = [joint[stem], Factor(message.scope, inverse), factor]
            parts += [self._joined(beyond[twig], (*own, twig)) for twig in twigs]
            joint |= {twig: self._joined(parts, (*own, twig)) for twig in twigs}
        del joint[decision]
        return {v: self._gain(table, decision, v) for v, table in joint.items() if v not in parents}

    def _tree(self, own: Scope) -> list[tuple[int, Factor[int], Scope]]:
        """Breadth first: each factor, between the variable that led to it and those it leads to."""
        queue, used = [own[0]], set()
        branches: list[tuple[int, Factor[int], Scope]] = []
        for stem in queue:
            for factor in self._naming[stem]:
                if id(factor) not in used and len(branches) < _MOST_FACTORS:
                    used.add(id(factor))
                    twigs = without(factor.scope, (*own, *queue))
                    branches.append((stem, factor, twigs))
                    queue += twigs
        return branches

    def _joined(self, tables: list[Factor[int]], kept: Scope) -> Factor[int]:
        """The product, summed down to those of these variables that it names, and rescaled."""
        self._algebra.check()
        if len(tables) == 1 and set(tables[0].scope) <= set(kept):
            return tables[0]
        scope = union(tables)
        values: Floats = np.ones(())
        for table in tables:
            values = values * table.over(scope)
        values = values.sum(tuple([axis for axis, v in enumerate(scope) if v not in kept]))
        return Factor(tuple([v for v in scope if v in kept]), values / (values.max() or 1))

    def _gain(self, joint: Factor[int], decision: int, variable: int) -> float:
        rest = without(joint.scope, (decision, variable))
        worth = self._sign * joint.over((decision, variable, *rest))
        gain = self._sign * np.log(worth.max(0).sum() / worth.sum(1).max(0).sum())
        return float(gain) if 0 < gain < np.inf else 0.0
