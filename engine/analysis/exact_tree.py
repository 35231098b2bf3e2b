"""The branches of a discrete model's strategy tree."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.analysis.branch import Branch
from engine.analysis.strategies import following
from engine.analysis.variants import VariantSolver
from engine.arrays import Array, varying
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.model.node import Kind
from engine.model.policy import Policy
from engine.model.policy_graph import BELIEF, Reading


class _Next(NamedTuple):
    node: str | None
    option: int | None = None  # that the strategy takes, if the node is a choice


class ExactBranches:
    """Of a discrete model without periods. Each is valued by entering its path as evidence."""

    def __init__(self, diagram: Diagram, solution: Solution) -> None:
        self._lowered = following(diagram, solution)
        self.diagram, self._drawn = self._lowered.plain, diagram
        self._solution = solution
        # An imposed policy, which may be random, branches like a chance node.
        self._policies = {
            name: policy
            for name, policy in ({} if solution.plan else solution.policies).items()
            if diagram[name].table is None or diagram[name].finding is not None
        }
        self._certain = {
            node.name: 0 if node.finding is None else node.state_index(node.finding)
            for node in self.diagram
            if node.name not in solution.policies
            and (node.finding is not None or len(node.states) == 1)
        }
        self.root = Branch((), (), 1.0, 1.0, solution, self._next({}, solution).node, diagram)

    def children(self, parent: Branch, solver: VariantSolver) -> Iterator[Branch]:
        assert parent.next_node is not None
        node = self.diagram[parent.next_node]
        if (option := self._next(parent.steps, parent.given).option) is not None:
            yield self._child(parent, option, 1.0, parent.given)
            return
        beliefs = parent.given.marginals
        if node.name not in beliefs:  # a calculation, before anything has been seen
            beliefs = solver.evaluate(self.diagram, {}).marginals
        for index, chance in enumerate(beliefs[node.name].tolist()):
            if chance > 0:
                solver.monitor.raise_if_stopped()
                given = self._given(parent.steps | {node.name: node.states[index]}, solver)
                yield self._child(parent, index, chance, given)

    def taking(
        self, parent: Branch, option: int, origin: object, solver: VariantSolver
    ) -> tuple[Branch, float]:
        """A branch below another tree's decision, and the chance that its option can be taken."""
        assert parent.next_node is not None
        given = self._given(parent.steps, solver)
        available = float(given.marginals[parent.next_node][option])
        return self._child(parent, option, 1.0, given), available

    def _given(self, steps: Mapping[str, str], solver: VariantSolver) -> Solution:
        """The decisions among the steps follow from what was seen before them."""
        findings = {name: state for name, state in steps.items() if name not in self._policies}
        return solver.evaluate(set_findings(self.diagram, findings), {})

    def _child(self, parent: Branch, index: int, chance: float, given: Solution) -> Branch:
        assert parent.next_node is not None
        state = self.diagram[parent.next_node].states[index]
        onward = self._next(parent.steps | {parent.next_node: state}, given).node
        return parent.child(index, state, chance, given, onward)

    def _next(self, steps: Mapping[str, str], given: Solution) -> _Next:
        taken = {name: self.diagram[name].state_index(state) for name, state in steps.items()}
        step = self._solution.plan
        while step is not None and step.node in taken:
            step = step.branches.get(taken[step.node])
        if step is not None:
            return _Next(step.node, min(step.branches) if step.is_choice else None)
        left = self._outcomes_left(self._certain | taken, given)
        for name, policy in self._policies.items():
            never = [len(self._drawn[name].states)]  # the outcome n/a
            if name in taken or left.get(name) == never:
                continue
            sights = self._lowered.sights.get(name, {})
            seen = [sights.get(each, each) for each in policy.parents]
            if BELIEF in policy.parents:
                needed, option = self._follow(policy, left)
            else:
                needed, option = self._look_up(policy.used_choices, seen, left)
            if needed is not None:
                return _Next(needed)
            if [option] != never:
                return _Next(name, int(option))
            left[name] = never
        for node in self.diagram.of_kind(Kind.UTILITY):
            needed, _ = self._look_up(node.cells, node.parents, left)
            if needed in self._drawn:
                return _Next(needed)
        return _Next(None)

    def _outcomes_left(self, known: Mapping[str, int], given: Solution) -> dict[str, list[int]]:
        """A node that cannot happen on a branch, or cannot fail to, is not split for that."""
        exact = given.marginals_exact and self._drawn.has_conditions
        beliefs = {n: belief for n, belief in given.marginals.items() if exact and n in self._drawn}
        left = {name: np.flatnonzero(belief).tolist() for name, belief in beliefs.items()}
        return left | {name: [state] for name, state in known.items()}

    def _follow(self, policy: Policy, left: Mapping[str, list[int]]) -> tuple[str | None, Any]:
        """The first node that a policy's graph has yet to read or, if there is none, the option."""
        assert policy.graph is not None
        state = 0
        for layer in policy.graph.layers:
            if isinstance(layer, Reading):
                seen = self._lowered.sights.get(layer.seen_by, {}).get(layer.node, layer.node)
                needed, state = self._look_up(layer.links[state], [seen], left)
                if needed is not None:
                    return needed, None
            elif layer.node == policy.decision:
                break
            else:
                state = layer.links[state, 0]
        return None, policy.choices[state]

    def _look_up(
        self, table: Array, axes: Sequence[str], left: Mapping[str, list[int]]
    ) -> tuple[str | None, Any]:
        """The first node on which a table still depends or, if there is none, its entry."""
        sources: list[str | None] = []
        for axis, name in enumerate(axes):
            source, rows = self._rows(name, left)
            table = table if rows is None else table.take(rows, axis)
            sources.append(source)
        used, _ = varying(table)
        return (sources[used[0]], None) if used else (None, table.flat[0])

    def _rows(
        self, name: str, left: Mapping[str, list[int]]
    ) -> tuple[str | None, list[int] | None]:
        """The node to split on next to settle an axis, and its rows that are left; None for all."""
        if (mask := self._lowered.masks.get(name)) is None:
            return name, left.get(name)
        needed, is_seen = self._look_up(mask.seen.values, mask.seen.scope, left)
        unseen = len(self.diagram[mask.source].states)
        if needed is not None:
            return needed, None
        return mask.source, left.get(mask.source, list(range(unseen))) if is_seen else [unseen]
