"""A strategy as a tree of what is seen and what is then done, grown a branch at a time.

Below an option that the strategy rejects hangs the tree of a variant of the diagram, in which that
option and those before it on the path are fixed. One solve of the variant serves every branch that
has those options.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from engine.analysis.branch import Branch, Grown, Path
from engine.analysis.exact_tree import ExactBranches
from engine.analysis.recall import forgets_nothing
from engine.analysis.sampled_tree import SampledBranches
from engine.analysis.variants import OnProgress, VariantSolver, is_sound
from engine.errors import Cancelled, EngineError
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.edits import set_findings
from engine.options import Options
from engine.pipeline import unrolled_solution
from engine.solvers.monitor import Monitor

Branches = ExactBranches | SampledBranches
_ALWAYS = 1 - 1e-9


class _Variant(NamedTuple):
    branches: Branches
    sound: bool


class StrategyTree:
    """The decisions in order, each after the observations that it then uses, and last the chance
    nodes that settle the utilities. Branches that cannot be reached are left out, and so are
    decisions that do not happen. With a plan, the order is the plan's.
    """

    def __init__(self, diagram: Diagram, solution: Solution, **options: Any) -> None:
        self.diagram, self.solution, self._options = diagram, solution, options
        # Whether the decisions after a rejected option are chosen afresh, or keep their rules.
        # To choose them for one branch alone, they must be able to tell that they are on it.
        self.rolls_back = solution.plan is not None or (
            forgets_nothing(diagram)
            and is_sound(solution)
            and solution.policy_graph is None  # its variants are far too slow to solve
            and not any(node.same_policy and node.is_free for node in diagram)
        )
        if diagram.repeats and not solution.approximation:
            unrolled, solution = unrolled_solution(diagram, solution)
            diagram = unrolled.diagram
        own = self._branches_of(diagram, solution)
        self.root = own.root
        self._sources: dict[Path, Branches] = {(): own}  # of each branch's children
        self._variants: dict[frozenset[tuple[str, str]], _Variant] = {}

    def grow(
        self,
        branch: Branch | None = None,
        size: int = 1,
        *,
        monitor: Monitor | None = None,
        on_progress: OnProgress | None = None,
    ) -> dict[Path, list[Branch]]:
        """The children of a branch, then theirs and so on until there are ``size``, by path."""
        solver = self._solver(size + 3, monitor, on_progress)
        grown: dict[Path, list[Branch]] = {}
        waiting, count = deque([branch or self.root]), 0
        while waiting and count < size and not (grown and solver.halted):
            parent = waiting.popleft()
            if parent.next_node is None:
                continue
            try:
                children = self._children(parent, solver)
            except Cancelled:
                if grown or solver.monitor.stopped:
                    break
                raise
            grown[parent.path] = children
            waiting.extend(children)
            count += len(children)
        return grown

    def with_rejected(
        self,
        grown: Grown,
        size: int = 0,
        branch: Branch | None = None,
        *,
        time_limit: float | None = None,
        monitor: Monitor | None = None,
        on_progress: OnProgress | None = None,
    ) -> dict[Path, list[Branch]]:
        """What was grown from a branch, with the other options beside each that is taken.

        More is then opened, nearest first, while there are fewer than ``size`` branches in all.
        """
        whole = {path: list(children) for path, children in grown.items()}
        count = sum(map(len, whole.values()))
        limit = {} if time_limit is None else {"time_limit": time_limit}
        solver = self._solver(max(size - count, count // 2) + 1, monitor, on_progress, **limit)
        waiting, unopened = deque([branch or self.root]), deque[Branch]()
        while waiting or (unopened and count < size and not solver.halted):
            parent = (waiting or unopened).popleft()
            if parent.next_node is None:
                continue
            if parent.path not in whole:
                try:
                    whole[parent.path] = self._children(parent, solver)
                except Cancelled:
                    break
                count += len(whole[parent.path])
            children = whole[parent.path]
            count += len(others := list(self._others(parent, children, solver)))
            children[:] = sorted(children + others, key=lambda child: child.path[-1][1])
            waiting += (child for child in children if child.path in whole)
            unopened += (child for child in children if child.path not in whole)
        return whole

    def _solver(
        self, steps: int, monitor: Monitor | None, on_progress: OnProgress | None, **limits: Any
    ) -> VariantSolver:
        root, options = self.root, self._options | limits
        return VariantSolver(
            root.diagram, root.given, steps, monitor, on_progress, options, rough=True
        )

    def _branches_of(self, diagram: Diagram, solution: Solution) -> Branches:
        if self.solution.approximation:
            return SampledBranches(diagram, solution, Options(**self._options).seed)
        return ExactBranches(diagram, solution)

    def _children(self, parent: Branch, solver: VariantSolver) -> list[Branch]:
        source = self._sources[parent.path]
        children = list(source.children(parent, solver))
        self._sources |= {child.path: source for child in children}
        solver.advance(len(children))
        return children

    def _others(
        self, parent: Branch, children: Sequence[Branch], solver: VariantSolver
    ) -> Iterator[Branch]:
        """The options that could be taken in place of a decision's one branch."""
        if len(children) != 1 or not (node := children[0].node).is_free:
            return
        for index, option in enumerate(node.states):
            if option == children[0].states[-1]:
                continue
            try:
                branch = self._taking(parent, index, solver)
            except EngineError as error:
                blank = parent.child(index, option, 1.0, parent.given, None)
                branch = replace(blank, unvalued=str(error) or solver.halted)
            solver.advance()
            if branch is not None:
                yield replace(branch, rejected=True, followed=False)

    def _taking(self, parent: Branch, option: int, solver: VariantSolver) -> Branch | None:
        """None if the option is never available there."""
        assert parent.next_node is not None
        solver.raise_if_halted()
        steps = parent.steps | {parent.next_node: parent.diagram[parent.next_node].states[option]}
        source, sound = self._variant(steps, solver)
        branch, available = source.taking(parent, option, self._sources[parent.path], solver)
        self._sources[branch.path] = source
        if available < _ALWAYS:
            branch = replace(branch, next_node=None, partly_available=True)
        return replace(branch, sound=sound) if available > 0 else None

    def _variant(self, steps: dict[str, str], solver: VariantSolver) -> _Variant:
        diagram, policies = self.root.diagram, self.root.given.policies
        taken = {name: state for name, state in steps.items() if diagram[name].is_free}
        fixed = {name: state for name, state in taken.items() if state in diagram[name].states}
        if (key := frozenset(fixed.items())) not in self._variants:
            # An amount on the path differs from case to case, so it keeps its rule.
            held = taken if self.rolls_back else policies
            keep = {n: policies[n] for n in held if n not in fixed and diagram[n].is_free}
            variant = set_findings(diagram, fixed)
            solved = solver.solve(variant, keep=keep)
            if solved.approximation:
                solved = replace(solved, policies={**solved.policies, **keep})
            sound = not self.rolls_back or is_sound(solved)
            self._variants[key] = _Variant(self._branches_of(variant, solved), sound)
        return self._variants[key]
