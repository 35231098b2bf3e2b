"""The part of a scene that says which results each node shows."""

import numpy as np

from engine import Diagram, Node
from engine.arrays import Floats
from engine.model import total
from meugui.canvas.marks import Marks
from meugui.figures import TRACE_ROWS, Figure


class Readings:
    diagram: Diagram
    marks: Marks
    nodes: list[Node]
    figures: list[Figure]

    def expected_value(self, node: Node) -> float | None:
        if node.states:
            return None
        return self.marks.means.get(node.name, self.marks.utilities.get(node.name))

    def is_sampled(self, node: Node) -> bool:
        marks = self.marks
        return (marks.means_sampled and node.name in marks.means) or node.name in marks.spreads

    def units_of(self, node: Node) -> str:
        """The model's units are those of its total: a factor or an ingredient may have others."""
        diagram = self.diagram
        is_term = diagram.combination == "sum" and diagram.counts_in_total(node.name)
        return total.units_of(diagram, node.name) if is_term else ""

    def belief(self, node: Node) -> Floats | None:
        belief = self.marks.marginals.get(node.name)
        return belief if belief is not None and len(belief) == len(node.outcomes) else None

    def trace(self, node: Node) -> Floats | None:
        found = self.marks.traces.get(node.name) if node.repeats else None
        fits = found is not None and found.shape[1:] == (len(node.outcomes),) * bool(node.states)
        return found if fits else None

    def shown_states(self, node: int) -> list[int]:
        """The states that have a bar: all, or else the likeliest, leaving a row to say so."""
        model, rows = self.nodes[node], self.figures[node].rows
        rows = rows - bool(model.when) - TRACE_ROWS * model.repeats if rows and model.states else 0
        if rows in (0, len(model.states)):
            return list(range(rows))
        belief = self.belief(model)
        if (course := self.trace(model)) is not None:
            belief = np.nansum(course, axis=0) / len(course)
        rank = np.zeros(len(model.states)) if belief is None else -belief[: len(model.states)]
        if model.finding is not None and model.finding in model.states:
            rank[model.state_index(model.finding)] = -2
        return sorted(np.argsort(rank, kind="stable")[: rows - 1].tolist())
