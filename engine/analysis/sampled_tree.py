"""The branches of a continuous model's strategy tree, as sets of simulated paths."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from engine.analysis.branch import Branch, Path
from engine.analysis.paths import percentiles, sample
from engine.analysis.variants import VariantSolver
from engine.arrays import Array, Bools
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.node import NOT_APPLICABLE, Kind, Node
from engine.wording import amount

_PATHS = 2**16
_MOST_RANGES = 6  # of a quantity; with more, the branches are the options themselves
_NEGLIGIBLE = 1e-5  # a branch's chance, below which too few paths tell its value

_Parts = Iterator[tuple[str, Bools]]


class SampledBranches:
    """A quantity splits where the option changes. A rule that uses several splits on its option."""

    def __init__(self, diagram: Diagram, solution: Solution, seed: int) -> None:
        self._sample = sample(diagram, solution, _PATHS, seed)
        self.diagram, self._solution = self._sample.diagram, solution.unrolled or solution
        self._cases: dict[Path, Bools] = {(): self._sample.weights > 0}
        self.root = Branch((), (), 1.0, 1.0, self._solution, self._next(()), self.diagram)

    def children(self, parent: Branch, solver: VariantSolver) -> Iterator[Branch]:
        assert parent.next_node is not None
        node, cases = self.diagram[parent.next_node], self._cases[parent.path]
        for index, (state, part) in enumerate(self._parts(node, parent.path)):
            if (chance := self._share(part, cases)) > _NEGLIGIBLE:
                path = (*parent.path, (node.name, index))
                own = self._cases[path] = cases & part
                whole = np.array_equal(own, cases)
                given = parent.given if whole else self._sample.valued(self._solution, own)
                yield parent.child(index, state, 1.0 if whole else chance, given, self._next(path))

    def taking(
        self, parent: Branch, option: int, origin: object, solver: VariantSolver
    ) -> tuple[Branch, float]:
        """A branch below another tree's decision, and the chance that its option can be taken.

        Both trees meet the same luck, so the same paths lead to the decision.
        """
        assert parent.next_node is not None and isinstance(origin, SampledBranches)
        node = self.diagram[parent.next_node]
        path = (*parent.path, (node.name, option))
        cases = self._cases[path] = origin._cases[parent.path]
        given = self._sample.valued(self._solution, cases)
        branch = parent.child(option, node.states[option], 1.0, given, self._next(path))
        return branch, self._share(self._sample.outcomes[node.name] == option, cases)

    def _share(self, part: Bools, cases: Bools) -> float:
        return float(self._sample.weights[cases & part].sum() / self._sample.weights[cases].sum())

    def _next(self, path: Path) -> str | None:
        cases, taken = self._cases[path], dict(path)
        if (decision := self._decision(path)) is not None:
            if not self._varies(decision, cases):
                return decision
            policy = self._solution.policies[decision]
            seen = [*self.diagram.tested.get(decision, ()), *policy.parents]
            left = [n for n in seen if n in self.diagram and self._varies(n, cases)]
            counted = [name for name in left if self.diagram[name].states]
            if counted and policy.plan is None:
                return counted[0]
            alone = len(left) == 1 and left[0] not in taken and self.diagram[decision].states
            few = alone and len(self._cuts(left[0], decision, cases)) < _MOST_RANGES
            return left[0] if few else decision
        if not np.ptp(self._sample.totals[cases]):
            return None
        behind = self.diagram.ancestors(*(n.name for n in self.diagram.of_kind(Kind.UTILITY)))
        settling = (n for n in self.diagram.order if n in behind and self.diagram[n].states)
        return next((name for name in settling if self._varies(name, cases)), None)

    def _decision(self, path: Path) -> str | None:
        """The next that happens on this branch."""
        cases, taken = self._cases[path], dict(path)
        waiting = (name for name in self._solution.policies if name not in taken)
        return next((name for name in waiting if self._sample.happens(name)[cases].any()), None)

    def _varies(self, name: str, cases: Bools) -> bool:
        return bool(np.ptp(self._sample.outcomes[name][cases]))

    def _parts(self, node: Node, path: Path) -> _Parts:
        values, cases = self._sample.outcomes[node.name], self._cases[path]
        if node.states:
            yield from ((state, values == index) for index, state in enumerate(node.outcomes))
            return
        happens = self._sample.happens(node.name)
        if node.between:
            yield self._amounts(values, cases & happens), happens
        elif (cases & happens).any():
            cuts = self._cuts(node.name, self._decision(path) or "", cases)
            for low, high in pairwise([-np.inf, *cuts, np.inf]):
                yield _range_text(low, high), happens & (low < values) & (values <= high)
        yield NOT_APPLICABLE, ~happens

    def _cuts(self, name: str, decision: str, cases: Bools) -> list[float]:
        """The values of a quantity at which the option changes."""
        cases = cases & self._sample.happens(name)
        order = np.argsort(values := self._sample.outcomes[name][cases])
        changes = np.flatnonzero(np.diff(self._sample.outcomes[decision][cases][order]))
        return list(map(float, (values[order[changes]] + values[order[changes + 1]]) / 2))

    def _amounts(self, values: Array, cases: Bools) -> str:
        ends = percentiles(values[cases], self._sample.weights[cases], 10, 90)
        low, high = (amount(end, digits=4) for end in ends)
        return low if low == high else f"{low} to {high} in 80% of cases"


def _range_text(low: float, high: float) -> str:
    start, end = amount(low, digits=3), amount(high, digits=3)
    if low == -np.inf:
        return "anything" if high == np.inf else f"below {end}"
    return f"above {start}" if high == np.inf else f"from {start} to {end}"
