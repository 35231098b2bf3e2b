"""Every line of a diagram, and the lines that stand for them where submodels hide their ends."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from engine import Diagram
from engine.arrays import Array
from engine.layout.captions import condition_sources
from engine.model import time_edits
from meugui.canvas.marks import Arc
from meugui.canvas.recall import recalled


class Links:
    """The drawn arcs come first, then the lines of conditions, then what recall implies."""

    def __init__(self, diagram: Diagram, with_recall: bool) -> None:
        self._nodes = nodes = diagram.nodes
        self.index = index = {node.name: number for number, node in enumerate(nodes)}

        def pairs(names: Iterable[str]) -> Array:
            return np.array([index[name] for name in names], dtype=int).reshape(-1, 2)

        self._timed = time_edits.arcs(diagram) if diagram.repeats else []
        if self._timed:
            drawn = pairs(name for arc in self._timed for name in arc[:2])
        else:
            parents = [index[parent] for node in nodes for parent in node.parents]
            children = np.repeat(np.arange(len(nodes)), [len(node.parents) for node in nodes])
            drawn = np.column_stack([np.array(parents, dtype=int), children])
        tests = pairs(
            name
            for node in (nodes if diagram.has_conditions else ())
            for source in condition_sources(diagram, node)
            for name in (source, node.name)
        )
        implied = pairs(recalled(diagram) if with_recall and diagram.recall == "perfect" else ())
        self.drawn, self.stated = len(drawn), len(drawn) + len(tests)
        self.ends = np.concatenate([drawn, tests, implied])  # places in ``diagram.nodes``
        self.lags = np.zeros(len(self.ends), dtype=int)
        self.lags[: len(self._timed)] = [arc.lag for arc in self._timed]

    def names(self, link: int) -> Arc:
        if link < len(self._timed):
            return self._timed[link].parent, self._timed[link].child
        parent, child = self.ends[link].tolist()
        return self._nodes[parent].name, self._nodes[child].name

    def seen(self, items: Array, is_box: Array, is_outside: Array) -> tuple[Array, Array]:
        """The links that get a line, and for each link the line that stands for it, or −1.

        ``items`` gives what each node is drawn as, or −1. Links between the same two items share
        a line if one of them is a box.
        """
        ends, numbers = items[self.ends], np.arange(len(self.ends))
        boxed, outside = is_box[ends], is_outside[ends]
        shown = (ends >= 0).all(axis=1) & ~outside.all(axis=1)
        shown &= ~(boxed[:, 0] & (ends[:, 0] == ends[:, 1]))
        shown &= ~(outside.any(axis=1) & (numbers >= self.stated))
        leaders = numbers.copy()
        if len(shared := np.flatnonzero(shown & boxed.any(axis=1))):
            alike = np.column_stack([ends, self.lags])[shared]
            _, first, group = np.unique(alike, axis=0, return_index=True, return_inverse=True)
            leaders[shared] = shared[first[group.ravel()]]
        lines = np.flatnonzero(shown & (leaders == numbers))
        # A line that is drawn as an arc stands for arcs alone.
        shown &= (numbers < self.drawn) == (leaders < self.drawn)
        return lines, np.where(shown, np.searchsorted(lines, leaders), -1)


def curves(arcs: Array, lags: Array, is_box: Array) -> Array:
    """1, 2, … for the lines that must curve ever further, to stay apart from their like."""
    found = np.zeros(len(arcs), dtype=int)
    alike: Counter[tuple[int, ...]] = Counter()
    for arc in sorted(np.flatnonzero(lags).tolist(), key=lags.__getitem__):
        alike[ends := tuple(arcs[arc].tolist())] += 1
        found[arc] = alike[ends]
    boxed = np.flatnonzero(is_box[arcs].any(axis=1) & (lags == 0))
    lines = dict(zip(map(tuple, arcs[boxed].tolist()), boxed.tolist(), strict=True))
    found[[arc for ends, arc in lines.items() if ends[::-1] in lines]] = 1
    return found
