"""Where the nodes outside a submodel stand, round the edge of its own drawing."""

import numpy as np

from engine.arrays import Array, Floats

_GAP, _APART = np.array([70, 56]), 12
_SHORTEST_SIDE = 300
# Left, top, right and bottom: how much further an input's place may be to get a better side.
_RELUCTANCE = np.array([0, 20, 260, 160])


def round_the_edge(box: Floats, wanted: Floats, halves: Floats, is_input: Array) -> Floats:
    """Each is on the side nearest to its ``wanted`` point; inputs prefer the left and the top."""
    distances = np.hstack([wanted - box[0], box[1] - wanted])
    costs = distances + np.where(is_input[:, None], _RELUCTANCE, np.roll(_RELUCTANCE, 2))
    sides, centres, box = np.zeros(len(wanted), dtype=int), wanted.copy(), box.copy()
    spare = np.tile(np.maximum(box[1] - box[0], _SHORTEST_SIDE)[::-1], 2)
    for node in np.argsort(costs.min(axis=1), kind="stable").tolist():  # a full side costs more
        sides[node] = side = (costs[node] - np.minimum(spare, 0)).argmin()
        spare[side] -= 2 * halves[node, 1 - side % 2] + _APART
    for side in (1, 3, 0, 2):  # the columns stand clear of the rows
        if not len(own := np.flatnonzero(sides == side)):
            continue
        (far, across), along = divmod(side, 2), 1 - side % 2
        own = own[np.argsort(wanted[own, along], kind="stable")]
        centres[own, along] = _spaced(wanted[own, along], halves[own, along] + _APART / 2)
        centres[own, across] = box[far, across] + (2 * far - 1) * (_GAP + halves[own])[:, across]
        if across:
            box[0, 0] = min(box[0, 0], (centres - halves)[own, 0].min() + _GAP[0] - _APART)
            box[1, 0] = max(box[1, 0], (centres + halves)[own, 0].max() - _GAP[0] + _APART)
    return centres


def _spaced(wanted: Floats, halves: Floats) -> Floats:
    """Halfway between pushing them apart in one direction and in the other."""
    packed = np.cumsum(2 * halves) - halves
    slack = wanted - packed
    onward, back = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return np.asarray(packed + (onward + back) / 2)
