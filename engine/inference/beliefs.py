"""Reading marginals, expected utilities and option values off calibrated messages."""

import math
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiler.plan import DOWN, ENTRIES, FIRST_ROW, LAST_AXIS, UP, Layout
from engine.inference import visits
from engine.inference.messages import Messages, steps
from engine.jit import inner, linear_kernel


@dataclass(frozen=True, eq=False)
class Beliefs:
    """All by node number."""

    marginals: dict[int, Floats]
    utilities: dict[int, float]  # expectations, in the user's units
    reach: dict[int, Floats] = field(default_factory=dict)  # of each row of each policy
    option_values: dict[int, Floats] = field(default_factory=dict)  # in score units
    improvable: bool = True  # whether some policy has a row with a better option


def read(messages: Messages) -> Beliefs:
    """The beliefs under the present policies.

    Rows that these never reach keep the option values of the last visit that could value them.
    """
    plan, network = messages.plan, messages.network
    messages.run(steps(plan.belief_tour, visits.VISIT))
    sizes, cells, logs = network.sizes, messages.cells, messages.logs
    marginals, means = np.empty(sum(sizes)), np.empty(len(plan.nodes) - plan.first_utility)
    reach, values = np.empty(plan.policy_rows), messages.option_values.copy()
    _read_marginals(plan.layout, cells, logs, plan.sources, marginals)
    _read_utilities(
        plan.branches, cells, logs, plan.first_utility, messages.scores, network.multiplied, means
    )
    improvable = _read_policies(
        plan.layout, cells, logs, plan.decision_count, network.tilt != 0, reach, values
    )
    if messages.offset:
        values += messages.offset
    first = [0, *accumulate(sizes)]
    beliefs = Beliefs(
        {n: marginals[first[n] : first[n + 1]] for n in plan.nodes[: plan.first_utility]},
        dict(zip(plan.nodes[plan.first_utility :], means.tolist(), strict=True)),
        improvable=improvable,
    )
    for node, shape, rows, entries in plan.policy_places:
        beliefs.reach[node] = reach[rows].reshape(shape)
        beliefs.option_values[node] = values[entries].reshape((*shape, sizes[node]))
    return beliefs


@linear_kernel
def _read_utilities(
    branches: Ints,
    cells: Floats,
    logs: bool,
    first: int,
    scores: Floats,
    multiplied: bool,
    means: Floats,
) -> None:
    for leaf in range(first, first + len(means)):
        top, mass, total = _top(branches, cells, leaf, logs), 0.0, 0.0
        for entry in range(branches[leaf, ENTRIES]):
            weight = _weight(branches, cells, leaf, entry, logs, top)
            score = scores[branches[leaf, UP] - branches[first, UP] + entry]
            mass += weight
            total += weight * (math.exp(score) if multiplied else score)
        means[leaf - first] = total / mass


@linear_kernel
def _read_marginals(
    layout: Layout, cells: Floats, logs: bool, sources: Ints, marginals: Floats
) -> None:
    """They lie end to end, for every variable."""
    branches, axes, sizes = layout
    end = 0
    for variable in range(len(sizes)):
        leaf, size, first = sources[variable], sizes[variable], end
        end += size
        if leaf < 0:
            marginals[first] = 1.0
            continue
        axis, stride = branches[leaf, LAST_AXIS] - 1, 1
        while axes[axis] != variable:
            stride *= sizes[axes[axis]]
            axis -= 1
        top, total = _top(branches, cells, leaf, logs), 0.0
        for state in range(size):
            mass = 0.0
            for block in range(state * stride, branches[leaf, ENTRIES], size * stride):
                for entry in range(block, block + stride):
                    mass += _weight(branches, cells, leaf, entry, logs, top)
            marginals[first + state] = mass
            total += mass
        for state in range(size):
            marginals[first + state] /= total


@linear_kernel
def _read_policies(
    layout: Layout,
    cells: Floats,
    logs: bool,
    decision_count: int,
    tilted: bool,
    reach: Floats,
    values: Floats,
) -> bool:
    """Fill in the last two, and tell whether some policy could gain more than rounding."""
    branches, axes, sizes = layout
    improvable = False
    for leaf in range(decision_count):
        options = sizes[axes[branches[leaf, LAST_AXIS] - 1]]
        own, incoming, first = branches[leaf, UP], branches[leaf, DOWN], branches[leaf, FIRST_ROW]
        rows, top = branches[leaf, ENTRIES] // options, _top(branches, cells, leaf, logs)
        total = gain = size = 0.0
        for row in range(rows):
            mass, best, chosen = 0.0, -math.inf, -math.inf
            for entry in range(row * options, (row + 1) * options):
                if cells[incoming + entry, 0] != (-math.inf if logs else 0.0):
                    weight = _weight(branches, cells, leaf, entry, logs, top)
                    values[own + entry] = value = cells[incoming + entry, 1]
                    mass += weight
                    best, chosen = max(best, value), value if weight > 0 else chosen
            reach[first + row] = mass
            total += mass
            if mass > 0 and tilted:  # a tilt can make a rare row matter
                improvable |= best - chosen > 1e-11 * abs(best) + 1e-14
            elif mass > 0:
                gain, size = gain + mass * (best - chosen), size + mass * abs(best)
        improvable |= gain > 1e-12 * size
        for row in range(first, first + rows):
            reach[row] /= total
    return improvable


@inner
def _top(branches: Ints, cells: Floats, leaf: int, logs: bool) -> float:
    """In logarithms, a leaf's largest weight, by which all are scaled."""
    top = -math.inf
    for entry in range(branches[leaf, ENTRIES] if logs else 0):
        top = max(
            top, cells[branches[leaf, UP] + entry, 0] + cells[branches[leaf, DOWN] + entry, 0]
        )
    return top


@inner
def _weight(branches: Ints, cells: Floats, leaf: int, entry: int, logs: bool, top: float) -> float:
    p, q = cells[branches[leaf, UP] + entry, 0], cells[branches[leaf, DOWN] + entry, 0]
    return math.exp(p + q - top) if logs else float(p * q)
