"""An upper bound on a convex function of beliefs, from bounds at some points.

A belief that is a mixture of points is worth no more than the same mixture of their bounds. The
best mixture is a small linear programme, solved here by the simplex method from the corners, where
the state is known. Its first step is the sawtooth bound (Hauskrecht, JAIR 2000), and every step
gives a bound. Beliefs need not sum to 1.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.jit import inner, kernel

MOST_STEPS = 48  # of the simplex method, for one belief
_WIDEST_BASIS = 512  # states; a belief over more gets the first step alone
_NOISE = 1e-13


class Hull(NamedTuple):
    points: Floats  # [state, point]
    supports: Ints  # the number of states that each point allows
    bounds: Floats  # at each point
    corners: Floats  # the bound for each state


class Mixtures(NamedTuple):
    """Some points for each belief. What they leave of it lies in the corners."""

    points: Ints  # [belief..., part]
    shares: Floats

    @classmethod
    def of_corners(cls, *shape: int, states: int) -> "Mixtures":
        shape = (*shape, min(states, MOST_STEPS))
        return cls(np.zeros(shape, np.int64), np.zeros(shape))


def best_mixtures(hull: Hull, beliefs: Floats) -> Mixtures:
    found = Mixtures.of_corners(len(beliefs), states=beliefs.shape[1])
    _mix(*hull, beliefs, *found)
    return found


def bounds_by(hull: Hull, beliefs: Floats, mixtures: Mixtures) -> Floats:
    """Each mixture is first shrunk to fit, so that no error of the simplex method can count."""
    found = np.empty(beliefs.shape[:-1])
    flat: list[Array] = [each.reshape(found.size, each.shape[-1]) for each in (beliefs, *mixtures)]
    _bound(hull.points, hull.bounds, hull.corners, found.reshape(-1), *flat)
    return found


@kernel
def _bound(
    points: Floats,
    bounds: Floats,
    corners: Floats,
    found: Floats,
    beliefs: Floats,
    mixed: Ints,
    shares: Floats,
) -> None:
    taken = np.empty(len(corners))
    for row in range(len(beliefs)):
        taken[:] = 0
        total, excess = 0.0, 1.0
        for part in range(mixed.shape[1]):
            point, share = mixed[row, part], shares[row, part]
            total += share * bounds[point]
            for state in range(len(corners) if share else 0):
                taken[state] += share * points[state, point]
        for state in range(len(corners)):
            if taken[state] > excess * beliefs[row, state]:
                excess = taken[state] / beliefs[row, state]
        total /= excess
        for state in range(len(corners)):
            total += max(0.0, beliefs[row, state] - taken[state] / excess) * corners[state]
        found[row] = total


@kernel
def _mix(
    points: Floats,
    supports: Ints,
    bounds: Floats,
    corners: Floats,
    beliefs: Floats,
    mixed: Ints,
    shares: Floats,
) -> None:
    size, count = points.shape
    savings, prices = bounds.copy(), np.empty(count)
    for state in range(size):
        for point in range(count):
            savings[point] -= corners[state] * points[state, point]
    allowed = np.empty(size, np.int64)
    for row in range(len(beliefs)):
        belief, width, used = beliefs[row], 0, 0
        for state in range(size):
            if belief[state] > 0:
                allowed[width] = state
                width += 1
        states = allowed[:width]
        costs = savings if width == size else _within(points, supports, savings, states)
        basis, amounts = _best_mixture(points, bounds, costs, belief, states, prices)
        for place in range(width):
            if basis[place] >= 0 and 0 < amounts[place] < np.inf:
                mixed[row, used], shares[row, used] = basis[place], amounts[place]
                used += 1


@inner
def _best_mixture(
    points: Floats, bounds: Floats, costs: Floats, belief: Floats, states: Ints, prices: Floats
) -> tuple[Ints, Floats]:
    """The basis, with −1 for a corner, and the amount of each. Rows are scaled by the belief."""
    width = len(states)
    basis, amounts = np.full(width, -1), np.ones(width)
    entering = _sawtooth(points, costs, belief, states, prices)
    if entering < 0 or not width:
        return basis, amounts
    if width > _WIDEST_BASIS:
        basis[0], amounts[0] = entering, 1 / prices[entering]
        return basis, amounts
    inverse = np.zeros((width, width))  # transposed
    for place in range(width):
        inverse[place, place] = 1 / belief[states[place]]
    duals, direction = np.zeros(width), np.empty(width)
    price, slight = costs[entering], _NOISE * abs(bounds[entering])
    for _ in range(MOST_STEPS):
        direction[:] = 0
        for place in range(width):
            is_corner = entering == -1 - place
            weight = points[states[place], entering] if entering >= 0 else 1.0 * is_corner
            for other in range(width if weight else 0):
                direction[other] += weight * inverse[place, other]
        leaving = _leaving(amounts, direction)
        if leaving < 0:
            break
        step = amounts[leaving] / direction[leaving]
        for place in range(width):
            amounts[place] = max(0.0, amounts[place] - step * direction[place])
            pivot = inverse[place, leaving] / direction[leaving]
            for other in range(width if pivot else 0):
                inverse[place, other] -= pivot * direction[other]
            inverse[place, leaving] = pivot
            duals[place] += price * pivot
        basis[leaving], amounts[leaving] = max(entering, -1), step
        entering, price = _cheapest(points, costs, states, duals, prices)
        if not price < -slight:
            break
    return basis, amounts


@inner
def _within(points: Floats, supports: Ints, savings: Floats, states: Ints) -> Floats:
    """A point that allows any other state cannot be a part of the belief."""
    inside, costs = np.zeros(len(savings), np.int64), savings.copy()
    for state in states:
        for point in range(len(costs)):
            inside[point] += points[state, point] > 0
    for point in range(len(costs)):
        if inside[point] < supports[point]:
            costs[point] = np.inf
    return costs


@inner
def _sawtooth(points: Floats, costs: Floats, belief: Floats, states: Ints, ratios: Floats) -> int:
    """The point that alone saves most; −1 if none saves anything."""
    ratios[:] = 1e-300
    for state in states:
        scale, row = 1 / belief[state], points[state]
        for point in range(len(costs)):
            ratios[point] = max(ratios[point], scale * row[point])
    best, saving = -1, 0.0
    for point in range(len(costs)):
        if costs[point] < saving * ratios[point]:
            best, saving = point, costs[point] / ratios[point]
    return best


@inner
def _leaving(amounts: Floats, direction: Floats) -> int:
    largest = 0.0
    for each in direction:
        largest = max(largest, abs(each))
    leaving, least = -1, np.inf
    for place in range(len(amounts)):
        if direction[place] > 1e-11 * largest and amounts[place] < least * direction[place]:
            leaving, least = place, amounts[place] / direction[place]
    return leaving


@inner
def _cheapest(
    points: Floats, costs: Floats, states: Ints, duals: Floats, prices: Floats
) -> tuple[int, float]:
    """The point of least reduced cost, or −1 − place for a corner; and that cost."""
    best, least = 0, 0.0
    for point in range(len(costs)):
        prices[point] = costs[point]
    for place in range(len(states)):
        dual, row = duals[place], points[states[place]]
        if -dual < least:
            best, least = -1 - place, -dual
        for point in range(len(costs) if dual else 0):
            prices[point] -= dual * row[point]
    for point in range(len(costs)):
        if prices[point] < least:
            best, least = point, prices[point]
    return best, least
