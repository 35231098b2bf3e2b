"""Cutting a level in two, across few arcs."""

from collections.abc import Sequence

import numpy as np

from engine.model.levels import Level

_LEAST_SHARE = 0.35
_FAINT = 1e-4  # a link between all pairs, which lets unconnected pieces be ordered too


def halves(level: Level, keys: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of two or more of its nodes and boxes, by Fiedler's vector. The causes come first."""
    index = {key: place for place, key in enumerate(keys)}
    arcs = np.zeros((len(keys), len(keys)))
    for tail, head in level.arcs:
        if tail in index and head in index:
            arcs[index[tail], index[head]] = 1
    links = arcs + arcs.T + _FAINT
    laplacian = np.diag(links.sum(axis=1)) - links
    fiedler = np.linalg.eigh(laplacian)[1][:, 1]
    order = np.argsort(
        (fiedler * np.sign(fiedler[np.abs(fiedler).argmax()])).round(9), kind="stable"
    )
    arcs, least = arcs[np.ix_(order, order)], max(1, round(_LEAST_SHARE * len(keys)))
    cut = min(
        range(least, len(keys) - least + 1),
        key=lambda at: (arcs[:at, at:].sum() + arcs[at:, :at].sum() + 1) / (at * (len(keys) - at)),
    )
    first, second = ([keys[place] for place in sorted(part)] for part in (order[:cut], order[cut:]))
    return (first, second) if arcs[:cut, cut:].sum() >= arcs[cut:, :cut].sum() else (second, first)
