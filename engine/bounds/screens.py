"""Screens: made-up variables that stand between a hidden one and the local things that hang on it.

In a product, a weak reading and a guess bear on their hidden variable only a little, whatever their
states. All such bearings are mixtures of a few faint ones, so they can pass through a noisy copy of
the variable. No strategy's value changes. But a neighbour that is shown the copy learns little, and
the copy is smaller than the reading and the guess together. The split is Doeblin's.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from engine.bounds.tables import BLOCK, Algebra, total, union, without
from engine.compiler.network import Network
from engine.compiler.relevance import essential
from engine.factors import Factor

_MARGIN = 0.99  # of the noise that is possible, so that rounding is not magnified
_FAINTEST = -30.0  # a logarithm; a screen would blur anything smaller than this beside the rest


def screened(network: Network, algebra: Algebra) -> Network:
    """The same decisions, and the same value for every strategy."""
    if not network.multiplied:
        return network
    names, sizes, parents = list(network.names), list(network.sizes), list(network.parents)
    tables, scores = dict(network.tables), dict(network.scores)
    logs: dict[int, Factor[int]] = {}
    naming: dict[int, list[int]] = defaultdict(list)
    for node in essential(network):
        algebra.check()
        if node in scores:
            logs[node] = Factor(parents[node], scores[node])
        elif node in tables:
            logs[node] = Factor((*parents[node], node), np.log(tables[node]))
        for variable in logs[node].scope if node in logs else ():
            naming[variable].append(node)

    def add(over: tuple[int, ...], states: int) -> int:
        names.append("")
        sizes.append(states)
        parents.append(over)
        return len(names) - 1

    for hidden in naming.keys() & network.tables.keys():
        local = [
            node
            for node in naming[hidden]
            if node != hidden
            and node not in network.observed
            and {len(naming[v]) for v in without(logs[node].scope, [hidden])} == {1}
        ]
        hanging, states = without(union(logs[node] for node in local), [hidden]), sizes[hidden]
        if not states < algebra.size(hanging) <= BLOCK // states:
            continue
        bearings = total(*(logs[node].over((*hanging, hidden)) for node in local))
        scales = np.maximum(bearings.max(-1, keepdims=True), -1e300)
        if (bearings - scales).min(initial=0, where=bearings > -np.inf) < _FAINTEST:
            continue
        rows = np.exp(bearings - scales)
        sums = rows.sum(-1, keepdims=True)
        shares = (rows / sums).reshape(-1, states)
        common = _MARGIN * shares.min(0, initial=1 / states, where=~np.isnan(shares))
        faithful = 1 - common.sum()
        copying = common[:, None] + faithful * np.eye(states)  # [hidden, screen]
        mixtures = np.log((rows - sums * common) / faithful) + scales
        for node in local:  # a reading becomes a lottery, which the new utility reweights
            parents[node] = ()
            if node in scores:
                scores[node] = np.zeros(())
            else:
                tables[node] = np.full(sizes[node], 1 / sizes[node])
                mixtures += np.log(sizes[node])
        screen = add((hidden,), states)
        tables[screen] = copying / copying.sum(1, keepdims=True)
        scores[add((hidden,), 1)] = np.log(copying.sum(1))
        scores[add((*hanging, screen), 1)] = mixtures
    return replace(
        network, names=tuple(names), sizes=sizes, parents=parents, tables=tables, scores=scores
    )
