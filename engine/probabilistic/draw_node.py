"""A batch of draws as one network for the solver."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.compiler.network import Network
from engine.lowering.draws.batching import Batch, Batched


@np.errstate(divide="ignore")
def with_draw_node(batched: Batched, batch: Batch, prices: Floats, seen: bool) -> Network:
    """The draw is node 0, so every other number is one more. If ``seen``, the decisions see it."""
    base, count = batched.network, len(batch)
    parents = [(), *(tuple(parent + 1 for parent in each) for each in base.parents)]
    tables, scores, made = {0: np.full(count, 1 / count)}, {}, dict[int, Floats]()
    for node, cells in batched.cells.items():
        if id(cells) not in made:
            made[id(cells)] = batch.table(cells, node not in batched.weights)
        table = made[id(cells)]
        if node in batched.weights:
            table = table * (batched.weights[node] * prices[batched.criteria[node]])
        table = np.moveaxis(table, -1, 0) if table.shape[-1] > 1 else table[..., 0]
        if table.ndim > cells.places.ndim:
            parents[node + 1] = (0, *parents[node + 1])
        if node in batched.weights:
            scores[node + 1] = np.asarray(np.log(table) if base.multiplied else table)
        else:
            table = table.clip(0)
            tables[node + 1] = (
                table[..., [batched.findings[node]]] if node in batched.findings else table
            )
    revealed = None if base.revealed is None else {n + 1: p + 1 for n, p in base.revealed.items()}
    if seen and count > 1:
        for node in base.decisions:
            parents[node + 1] = (0, *parents[node + 1])
        revealed = revealed if revealed is None else revealed | {0: 1}
    return replace(
        base,
        names=("\0draw", *base.names),
        sizes=[count, *base.sizes],
        parents=parents,
        tables=tables,
        scores=scores,
        decisions=tuple(node + 1 for node in base.decisions),
        observed=frozenset(node + 1 for node in base.observed),
        revealed=revealed,
        auxiliary=frozenset(),
    )
