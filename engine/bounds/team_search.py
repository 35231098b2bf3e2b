"""Best-first search for a team's policies, stage by stage and one type at a time.

A partial strategy is bounded by letting the agents pool what they know just once, after the stage
in hand. That leaves shorter problems of the same kind, which the same search solves and remembers:
Koops, Jansen, Junges and Simão, "Recursive Small-Step Multi-Agent A* for Dec-POMDPs" (2023).
"""

import heapq
import itertools
import math
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.bounds.frontier_order import TooWide
from engine.bounds.gap import OptimalityGap
from engine.bounds.relaxation import first_options
from engine.bounds.stage_games import Arrival, Game, Picks, arrive
from engine.bounds.stages import Agent, stages_of
from engine.bounds.tables import Algebra, Scope
from engine.bounds.weights import Weights
from engine.compiler.network import Network, Strategy
from engine.factors import Factor

_FIRST_PATIENCE, _GROWTH = 16, 4  # steps for a shorter problem, and its factor for each round
_WHOLE_PROBLEM = 64  # times as many steps
_TIE = 1e-13  # of a bound
_NODE, _GAME, _MEMO = 50, 400, 40  # what Python's objects take, in entries of 8 bytes


class _Node(NamedTuple):
    loss: float  # the bound, negated for the heap
    age: int  # the newest goes first
    game: Game
    picks: Picks
    turn: int  # the number of picks made


class TeamSearch:
    def __init__(
        self, network: Network, agents: list[Agent], algebra: Algebra, gap: OptimalityGap, room: int
    ) -> None:
        """``room`` is the number of entries that may be held at once. Raises TooWide."""
        self._network, self._gap = network, gap
        self._weights = Weights(network)
        self._stages = stages_of(network, agents, self._weights, algebra, room // 2)
        self._room = room // 2
        self._hopes = [self._stages[-1].rewards]  # if the state were seen from the next stage on
        for stage in reversed(self._stages[:-1]):
            best = self._hopes[0].max(1)
            onward = stage.transition.reshape(*stage.transition.shape[:2], -1, len(best)) @ best
            self._hopes.insert(0, stage.rewards + onward.sum(2).T)
        self._known: dict[tuple[int, bytes], tuple[float, float]] = {}  # bound, and its patience
        self._ages = itertools.count(0, -1)
        self._patience = _FIRST_PATIENCE

    def turns(self) -> Iterator[None]:
        """Ever more patient rounds, until one ends with the optimum. Raises TooWide."""
        while True:
            start = self._game(0, Arrival(np.ones(1)), 0.0, None)
            _, exact = yield from self._search(start, _WHOLE_PROBLEM * self._patience, True)
            if exact:
                return
            self._patience *= _GROWTH

    def _search(
        self, game: Game, steps: int, whole: bool
    ) -> Generator[None, None, tuple[float, bool]]:
        """A bound on the worth from this game on, and whether it is attained."""
        heap: list[_Node] = []
        node, held = _Node(-math.inf, 0, game, game.open, 0), 0
        for step in itertools.count():
            yield
            bound = -min(node.loss, heap[0].loss if heap else math.inf)
            if whole:
                self._gap.offer_bound(self._weights.score(bound) + self._weights.blur)
            done = node.game.is_last and node.turn == len(node.picks)
            if done or step >= steps:
                break
            best, *others = yield from self._children(node)
            for other in others:
                heapq.heappush(heap, other)
            if heap and best.loss > heap[0].loss + _TIE * abs(best.loss):
                following = heapq.heapreplace(heap, best)
            else:
                following = best
            taken = (_NODE + len(best.picks)) * len(others)
            if best.game is not node.game:
                taken += _GAME + 2 * best.game.payoffs.size + 2 * best.game.arrival.weights.size
            node, held = following, held + taken
            self._take(taken)
        if whole:
            while not (node.game.is_last and node.turn == len(node.picks)):
                node, *_ = yield from self._children(node)
            worth = node.game.appraise(node.picks)[0]
            self._gap.offer_strategy(self._strategy(node), self._weights.score(worth))
        self._room += held
        return bound, done

    def _children(self, node: _Node) -> Generator[None, None, list[_Node]]:
        """One step further, the best first. The step may be just to work out a payoff."""
        game, picks, turn = node.game, node.picks, node.turn
        bound, joint, answers = game.appraise(picks)
        types = np.arange(len(joint))
        while (rough := np.flatnonzero(game.rough[types, joint])).size:
            for own, option in zip(rough.tolist(), joint[rough].tolist(), strict=True):
                payoff = yield from self._pooled(game.now, game.arrival.weights[own], option)
                game.payoffs[own, option] = min(game.payoffs[own, option], payoff)
                game.rough[own, option] = False
            bound, joint, answers = game.appraise(picks)
            if -bound > node.loss + _TIE * abs(bound) and not np.isinf(node.loss):
                break
        if -bound > node.loss + _TIE * abs(bound):
            return [node._replace(loss=-bound)]
        if turn == len(picks):
            following = self._following(game, picks, joint)
            return [_Node(node.loss, next(self._ages), following, following.open, 0)]
        if game.is_last and turn >= game.leading:
            complete = np.concatenate([picks[: game.leading], answers])
            return [_Node(node.loss, next(self._ages), game, complete, len(picks))]
        place, options = game.turns[turn]
        children = []
        for option in range(options):
            child = picks.copy()
            child[place] = option
            loss = max(node.loss, -game.appraise(child)[0])
            children.append(_Node(loss, next(self._ages), game, child, turn + 1))
        return sorted(children)

    def _pooled(self, now: int, weights: Floats, option: int) -> Generator[None, None, float]:
        """A bound on what follows a joint option, if all agents then know the joint type."""
        stage = self._stages[now]
        reward = float(weights @ stage.rewards[:, option])
        outcomes = weights @ stage.transition[option]
        mass = float(outcomes.sum())
        if not mass:
            return reward
        outcomes /= mass
        key = now, ((outcomes.view(np.int64) + 128) >> 8).tobytes()  # forgives rounding
        bound, patience = self._known.get(key, (math.inf, 0))
        if patience < self._patience:
            arrival = arrive(self._stages, now + 1, outcomes, (1,) * len(stage.members))
            game = self._game(now + 1, arrival, 0.0, None)
            found, exact = yield from self._search(game, self._patience, False)
            self._take(0 if patience else _MEMO + outcomes.size)
            bound = min(bound, found)
            self._known[key] = bound, math.inf if exact else self._patience
        return reward + mass * bound

    def _following(self, game: Game, picks: Picks, joint: Ints) -> Game:
        weights, stage = game.arrival.weights, game.stage
        earned = game.earned + float((weights * stage.rewards.T[joint]).sum())
        outcomes = weights[:, None] @ stage.transition[joint]
        arrival = arrive(self._stages, game.now + 1, outcomes, game.arrival.types)
        return self._game(game.now + 1, arrival, earned, (game, picks))

    def _game(
        self, now: int, arrival: Arrival, earned: float, origin: tuple[Game, Picks] | None
    ) -> Game:
        return Game(self._stages, now, arrival, self._hopes[now], earned, origin)

    def _take(self, entries: int) -> None:
        self._room -= entries
        if self._room < 0:
            raise TooWide

    def _strategy(self, node: _Node) -> Strategy:
        network, path = self._network, [(node.game, node.picks)]
        while (origin := path[0][0].origin) is not None:
            path.insert(0, origin)
        strategy = first_options(network)
        types: dict[Agent, Factor[int]] = {}  # as a table over all that the agent has seen
        for game, picks in path:
            stage = game.stage
            for member, agent in enumerate(stage.members):
                decision, readings = stage.decisions[member], stage.readings[member]
                scope, before = types.get(agent, Factor((), np.zeros((), np.int64)))
                news: Scope = () if decision is None else agent.news[decision]
                labels = game.arrival.labels[member].reshape(-1, readings)[before]
                types[agent] = Factor(scope + news, labels.reshape(network.shape(scope + news)))
                if decision is not None:
                    choices = np.asarray(game.of_member(picks, member)[types[agent].values])
                    policy = Factor(scope + news, choices)
                    strategy[decision] = policy.over(network.parents[decision])
        return strategy
