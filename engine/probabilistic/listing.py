"""Every strategy of a model that no backward sweep solves, if there are few enough to try."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product

import numpy as np

from engine.compiler.network import Network
from engine.lowering.held import blank_policy
from engine.lowering.unrolling.policies import ever_available
from engine.lowering.unrolling.unrolled import Unrolled
from engine.model.policy import Policies, Policy
from engine.probabilistic.following import Choices, Plain

_MOST_TRIED = 12  # 2 to this power of strategies


def plain_strategies(network: Network, axes: Mapping[int, tuple[int, ...]]) -> list[Plain]:
    """In which each decision goes by these parents."""
    shapes = {node: (*network.shape(parents), 1) for node, parents in axes.items()}
    if sum(math.prod(shapes[n]) * math.log2(network.sizes[n]) for n in axes) > _MOST_TRIED:
        return []
    policies = (
        [
            Choices(axes[node], np.reshape(each, shape))
            for each in product(range(network.sizes[node]), repeat=math.prod(shape))
        ]
        for node, shape in shapes.items()
    )
    return [dict(zip(axes, each, strict=True)) for each in product(*policies)]


def held_strategies(unrolled: Unrolled) -> list[Policies]:
    """Where each decision has one policy for all periods, or is taken once and blind."""
    diagram, blanks, offers = unrolled.source, [], []
    for node in (diagram[name] for name in diagram.decisions if diagram[name].has_choice):
        if node.same_policy:
            blanks.append(blank_policy(unrolled, node.name))
            rows = ever_available(unrolled, blanks[-1])
            offers.append([np.flatnonzero(row).tolist() for row in rows])
        elif node.repeats or node.has_conditions or diagram.known_at(node.name):
            return []
        else:
            blanks.append(Policy(node.name, node.states, (), np.array(0)))
            offers.append([list(range(len(node.states)))])
    if sum(math.log2(len(row)) for rows in offers for row in rows) > _MOST_TRIED:
        return []
    policies = (
        [replace(blank, choices=np.reshape(each, blank.choices.shape)) for each in product(*rows)]
        for blank, rows in zip(blanks, offers, strict=True)
    )
    return [{policy.decision: policy for policy in each} for each in product(*policies)]
