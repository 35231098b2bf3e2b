"""An order of elimination that carries a single table, over a *frontier* of variables.

Dominance and branch and bound both work on it. It is chosen greedily, last variable first, and one
pass over it costs the sum of its steps' terms.
"""

from collections import defaultdict
from dataclasses import dataclass

from engine.bounds.joint import Joint
from engine.bounds.tables import Algebra, Scope, without
from engine.compiler.network import Network
from engine.factors import Factor


class TooWide(Exception):
    """The method cannot go on within its limits."""


@dataclass(frozen=True)
class Step:
    """Add the ``gains``, then remove the variable, which leaves a table over the ``frontier``."""

    variable: int
    given: Factor[int] | None  # the variable's distribution; None for a decision
    gains: list[Factor[int]]
    frontier: Scope  # a decision's parents come first


@dataclass(frozen=True)
class Limits:
    """A step's *terms* are the entries of its frontier times the states of its variable."""

    hiding: int  # entries of a frontier that is widened to keep hidden variables from a decision
    step_terms: int
    all_terms: int


def frontier_order(network: Network, algebra: Algebra, limits: Limits) -> list[Step]:
    """Go back through time by whichever step keeps the frontier smallest, or raise TooWide.

    Hidden variables are removed ahead of a decision where the limits allow. That makes
    the tables larger, and the tests on them sharper.
    """
    return _Planner(network, algebra, limits).run()


def steps_in_order(network: Network, algebra: Algebra, limits: Limits, order: Scope) -> list[Step]:
    """Each decision must come after its descendants and before its parents. Raises TooWide."""
    planner = _Planner(network, algebra, limits)
    for variable in order:
        planner.remove(variable)
    return planner.steps


class _Planner:
    def __init__(self, network: Network, algebra: Algebra, limits: Limits) -> None:
        self.network = network
        self.algebra = algebra
        self.limits = limits
        self.terms_left = limits.all_terms
        self.joint = Joint(network, algebra)
        self.steps: list[Step] = []
        self.frontier: set[int] = set()
        self.gains: list[Factor[int]] = []
        self.uncounted: dict[int, set[int]] = defaultdict(set)  # each variable's utilities
        for utility in network.scores:
            for parent in network.parents[utility]:
                self.uncounted[parent].add(utility)

    def run(self) -> list[Step]:
        joint = self.joint
        for node in sorted(joint.left, reverse=True):
            while joint.is_leaf(node):
                near = [v for v in self.frontier if joint.is_leaf(v) or joint.is_hidden(v)]
                self.remove(min([node, *near], key=self._cost))
        for variable in joint.cheapest_first(self.limits.step_terms):  # the ancestors of findings
            self._average(variable)
        if joint.left:
            raise TooWide
        return self.steps

    def remove(self, variable: int) -> None:
        if variable in self.joint.decisions:
            self._decide(variable)
        else:
            self._average(variable)

    def _cost(self, variable: int) -> tuple[int, bool, int]:
        """The size of the frontier after this step, and what breaks a tie."""
        parents, decided = self.network.parents, variable in self.joint.decisions
        family = parents[variable] if decided else self.joint.family(variable)
        joined = self.frontier.union(family, *(parents[u] for u in self.uncounted[variable]))
        return self.algebra.size(joined - {variable}), decided, -variable

    def _count_utilities(self, variable: int) -> None:
        for utility in sorted(self.uncounted[variable]):
            parents = self.network.parents[utility]
            for parent in parents:
                self.uncounted[parent].remove(utility)
            self.frontier.update(parents)
            self.gains.append(Factor(parents, self.network.scores[utility]))
        if self.algebra.size(self.frontier) > self.limits.step_terms:
            raise TooWide

    def _average(self, variable: int) -> None:
        self._count_utilities(variable)
        if self.algebra.size(self.joint.family(variable)) > self.limits.step_terms:
            raise TooWide
        given = self.joint.remove(variable)
        self._append(variable, given, given.scope[:-1])

    def _decide(self, decision: int) -> None:
        self._count_utilities(decision)
        while hidden := list(filter(self.joint.is_hidden, self.frontier)):
            (size, *_), variable = min((self._cost(variable), variable) for variable in hidden)
            if size > self.limits.hiding:
                break
            self._average(variable)
        self.joint.remove_decision(decision)
        self._append(decision, None, self.network.parents[decision])

    def _append(self, variable: int, given: Factor[int] | None, conditions: Scope) -> None:
        self.algebra.check()
        if variable not in self.frontier:
            return
        self.frontier.remove(variable)
        frontier = conditions + without(sorted(self.frontier), conditions)
        self.frontier.update(conditions)
        terms = self.algebra.size((*frontier, variable))
        self.terms_left -= terms
        if terms > self.limits.step_terms or self.terms_left < 0:
            raise TooWide
        self.steps.append(Step(variable, given, self.gains, frontier))
        self.gains = []
