"""The discrete diagram of one grid, and how it relates to the continuous model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.compiler.network import ImpossibleEvidence
from engine.continuous import points, rules
from engine.continuous.world import Noise
from engine.model.diagram import Diagram
from engine.model.node import Node
from engine.model.policy import Policies, Policy
from engine.model.problem import Problem, Unsolvable

_AT_THE_EDGE = 1e-4  # chance, given the evidence


@dataclass(frozen=True, eq=False)
class Discretised:
    """Nodes with grids keep their names, and have their points as states."""

    diagram: Diagram
    levels: Mapping[str, Floats]
    origins: Mapping[str, str]  # of the nodes that were made up
    scenarios: frozenset[str]
    # Where utilities were integrated over Sobol points: the same nodes from each set of them alone.
    replicates: list[list[Node]]
    lattices: Mapping[str, tuple[Noise, Floats]]  # of the scenario nodes that choose one score
    is_exact: bool  # its quantities only needed averaging, and no finer one would differ

    def windows(self, marginals: Mapping[str, Floats]) -> dict[Noise, points.Window]:
        """Where the evidence leaves each of those scores. It is refused if that is at the edge."""
        for name, (_, scores) in self.lattices.items():
            if marginals[name][np.abs(scores) > points.EDGE - 0.5].sum() > _AT_THE_EDGE:
                seen = (self.origins.get(n.name, n.name) for n in self.diagram if n.is_observed)
                raise ImpossibleEvidence(list(dict.fromkeys(seen)), "too rare for a grid to reach")
        return {
            noise: points.window_of(scores, marginals[name])
            for name, (noise, scores) in self.lattices.items()
        }

    def fitted(self, policies: Policies) -> dict[str, Policy]:
        """Policies for the continuous model, read at these points. Any misfit is left out."""
        return {
            name: self._fitted(policy)
            for name, policy in policies.items()
            if (policy.amounts is None) != (name in self.levels)
        }

    @contextmanager
    def in_users_names(self) -> Iterator[None]:
        """Errors of the discrete diagram are laid at the nodes that the user drew."""
        try:
            yield
        except ImpossibleEvidence as error:
            nodes = dict.fromkeys(self.origins.get(name, name) for name in error.nodes)
            verdict = error.verdict
            if not self.levels.keys().isdisjoint(nodes):
                verdict += ", or too rare or too precise for a grid to find"
            raise ImpossibleEvidence(list(nodes), verdict) from None
        except Unsolvable as error:
            raise Unsolvable(list(map(self._reworded, error.problems))) from None

    def _reworded(self, problem: Problem) -> Problem:
        if problem.node is None or problem.node not in self.origins:
            return replace(problem, cell=None)
        origin = self.origins[problem.node]
        return Problem(
            origin, problem.message.replace(problem.node, origin), problem.blocks_solving
        )

    def _fitted(self, policy: Policy) -> Policy:
        name = policy.decision
        if policy.plan or not (policy.continuous or name in self.levels):
            return policy
        places, options = rules.places_on(policy, self.levels), policy.options
        if name in self.levels:
            amounts, options = rules.amounts_at(policy, places), self.diagram[name].states
            choices = rules.nearest(rules.place_among(self.levels[name], np.nan_to_num(amounts)))
        else:
            choices = rules.options_at(policy, places)
        shape = np.broadcast_shapes(*(place.row.shape for place in places.values()))
        exact = {n: levels for n, levels in policy.levels.items() if n not in self.levels}
        return Policy(
            name, options, policy.observed, np.broadcast_to(choices, shape), levels=exact,
            sometimes_unseen=policy.sometimes_unseen, order=policy.order,
        )  # fmt: skip
