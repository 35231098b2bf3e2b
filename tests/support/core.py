"""The solver's messages on a diagram as drawn, for tests that look inside."""

import math

import numpy as np

import engine
from engine.compiler.plan import DOWN, UP, Allowance, loopy_plan, tree_plan
from engine.inference import visits
from engine.inference.messages import Messages, steps
from engine.lowering.numbering import number
from engine.solvers.methods import update_rule
from tests.support import oracle


def small_limid(seed, **settings):
    """Positive tables with no ties, and few enough strategies to enumerate."""
    settings = {"nodes": 9, "states": 2, "max_parents": 2, "decision_share": 0.5} | settings
    return engine.random_limid(seed=seed, **settings)


class Core:
    """Nothing is pruned, so the messages are about the very diagram that the oracle sees."""

    def __init__(self, diagram, budget=None):
        self.diagram, self.network = diagram, number(diagram)
        nodes = range(len(diagram))
        if budget is None:
            self.plan = tree_plan(self.network, nodes, Allowance(1e9, 100), lambda: None)
        else:
            self.plan = loopy_plan(self.network, nodes, budget)
        self.messages = Messages(self.plan, self.network, damping=0.3)
        self.decisions = {
            self.network.names[node]: leaf
            for leaf, node in enumerate(self.plan.nodes[: self.plan.decision_count])
        }

    def sweep(self, method, number=1, **options):
        update, _ = update_rule(method, engine.Options(**options))(number)
        leaves = np.arange(self.plan.decision_count)[::-1]
        residual = self.messages.sweep(
            update, leaves if self.plan.is_tree else self.plan.active_tour
        )
        self.refresh()
        return residual

    def converge(self, method, **options):
        return any(self.sweep(method, t, **options) < 1e-11 for t in range(1, 400))

    def refresh(self):
        self.messages.run(steps(self.plan.tour, visits.VISIT))

    def spread(self, branch, table):
        names = [self.network.names[node] for node in self.plan.graph.scopes[branch]]
        return oracle.spread(self.diagram, table, names)

    def factor(self, branch, direction):
        """A message of a product diagram as the paper has it, on the oracle's axes."""
        pairs = self.messages.message(branch, direction)
        return self.spread(branch, pairs[..., 0] * np.exp(pairs[..., 1]))

    def belief(self, branch):
        return self.factor(branch, UP) * self.factor(branch, DOWN)

    def policies(self):
        """What each decision's cluster multiplies into its outgoing messages."""
        return {
            name: self.spread(leaf, self.messages.message(leaf, UP)[..., 0].copy())
            for name, leaf in self.decisions.items()
        }

    def axis(self, name):
        return [node.name for node in self.diagram if node.states].index(name)

    def enumerated_value(self, policies):
        weights = math.prod(policies.values(), start=oracle.chance_weights(self.diagram))
        return oracle.objective(self.diagram, weights)


def summed_onto(table, like):
    return table.sum(
        tuple(axis for axis, size in enumerate(like.shape) if size == 1), keepdims=True
    )


def assert_proportional(first, second):
    first, second = np.broadcast_arrays(first, second)
    np.testing.assert_allclose(first / first.sum(), second / second.sum(), rtol=1e-7, atol=1e-12)
