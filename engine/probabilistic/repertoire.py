"""A batched model's strategies, in the form in which they are followed through the draws."""

from functools import cached_property

from engine.arrays import varying
from engine.compiler import relevance
from engine.errors import TooLarge
from engine.lowering.draws.batching import Batched
from engine.lowering.policies import nearest_strategy
from engine.lowering.unrolling.policies import for_each_period
from engine.model.policy import Policies
from engine.probabilistic.following import Choices, Follower, Plain
from engine.probabilistic.listing import held_strategies, plain_strategies
from engine.probabilistic.products import Products

_MOST_HELD_STEPS = 2**18  # nodes, over all the strategies
_SEARCH_WORK = 1e6  # entries that take as long as a search of one small draw


class Repertoire:
    """Its followers share the plans of their products."""

    def __init__(self, batched: Batched) -> None:
        self.batched, self.needs = batched, relevance.analyse(batched.network)
        self._products = Products()
        self._is_held = any(n.same_policy and n.has_choice for n in batched.unrolled.source)
        self.is_soluble = self.needs.soluble and not self._is_held

    def follower(self, strategy: Plain) -> Follower:
        return Follower(self.batched, strategy, self._products)

    def following(self, policies: Policies) -> Follower:
        batched, strategy = self.batched, {}
        if any(policy.graph for policy in policies.values()):
            raise TooLarge("A policy graph is followed through each draw on its own.")
        # A held policy acts on what it sees even in periods where that is of no use.
        network = batched.network if self._is_held else self.needs.applied_to(batched.network)
        if batched.unrolled.source.repeats:
            policies = for_each_period(batched.unrolled, policies)
        for node, options in nearest_strategy(batched.lowered, policies, network).items():
            used, slim = varying(options)
            parents = tuple(network.parents[node][axis] for axis in used)
            strategy[node] = Choices(parents, slim[..., None])
        return self.follower(strategy)

    @cached_property
    def every_strategy(self) -> list[Follower]:
        """Of a diagram that is not soluble, if following them all is quicker than a search.

        Raises ``TooLarge`` if policies are held, and too many: the solver cannot hold them.
        """
        if self._is_held:
            held = held_strategies(self.batched.unrolled)
            if not 0 < len(held) * len(self.batched.cells) <= _MOST_HELD_STEPS:
                raise TooLarge("There are too many policies to try them all in each draw.")
            return list(map(self.following, held))
        found = (
            [] if self.is_soluble else plain_strategies(self.batched.network, self.needs.requisite)
        )
        if found and self.follower(found[0]).work * len(found) > _SEARCH_WORK:
            return []
        return list(map(self.follower, found))
