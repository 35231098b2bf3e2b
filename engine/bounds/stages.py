"""A diagram read as a team that acts in stages on a hidden state: a decentralised POMDP.

An *agent* is a run of decisions, each of which sees all that the one before saw. Every diagram can
be read so without loss, since a decision that forgets simply starts a new agent. The *state* is
whatever variables join one stage to the later ones.
"""

import functools
import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.bounds.frontier_order import TooWide
from engine.bounds.frontiers import DECAY
from engine.bounds.tables import Algebra, Scope, union, without
from engine.bounds.weights import Weights
from engine.compiler.network import Network
from engine.compiler.relevance import essential
from engine.factors import Factor

_MOST_STAGES, _MOST_MEMBERS = 64, 12  # each stage is a level of recursion, each member two axes
_LARGEST_TABLE = 2**20


@dataclass(eq=False)
class Agent:
    decisions: list[int] = field(default_factory=list)
    known: set[int] = field(default_factory=set)  # all that it has seen, but its own choices
    news: dict[int, Scope] = field(default_factory=dict)  # what each decision is the first to see


@dataclass(frozen=True, eq=False)
class Stage:
    """Its *members* have begun and not finished. Those of the stage before come first."""

    members: list[Agent]
    decisions: list[int | None]  # of each member; None while it waits
    options: tuple[int, ...]
    readings: tuple[int, ...]  # the number of different things that each has just seen
    rewards: Floats  # [state, joint option]
    transition: Floats  # [joint option, state, the next stage's joint reading and state]


def agents_of(network: Network) -> list[Agent]:
    agents: list[Agent] = []
    by_latest: dict[int, list[Agent]] = defaultdict(list)  # one thing that a successor must see
    for decision in sorted(set(essential(network)).intersection(network.decisions)):
        parents = set(network.parents[decision])
        earlier = [a for parent in sorted(parents) for a in by_latest[parent] if a.known <= parents]
        agent = max(earlier, key=lambda a: len(a.known), default=None)
        if agent is None:
            agents.append(agent := Agent())
        else:
            by_latest[max(agent.known or agent.decisions)].remove(agent)
        agent.news[decision] = without(sorted(parents - agent.known), agent.decisions)
        agent.known.update(agent.news[decision])
        agent.decisions.append(decision)
        by_latest[max(agent.known or agent.decisions)].append(agent)
    return agents


def is_team_with_memory(agents: list[Agent]) -> bool:
    """Whether several agents see things, and one of them adds to what it remembers."""
    looks = [sum(map(bool, agent.news.values())) for agent in agents if agent.known]
    return len(looks) > 1 and max(looks) > 1


def stages_of(
    network: Network, agents: list[Agent], weights: Weights, algebra: Algebra, room: int
) -> list[Stage]:
    """The first has no members, and sets the scene. Raises TooWide."""
    stage_of = _schedule(network, agents)
    count = 1 + max(stage_of.values(), default=0)
    if not 1 < count <= _MOST_STAGES or any(
        network.rows(d) > _LARGEST_TABLE for d in network.decisions
    ):
        raise TooWide
    news = {decision: seen for agent in agents for decision, seen in agent.news.items()}
    needed_until: dict[int, int] = {}
    for node, stage in stage_of.items():
        for parent in news.get(node, network.parents[node]):
            needed_until[parent] = max(needed_until.get(parent, 0), stage - (node in news))
    casts = _casts(agents, stage_of, count)
    stages: list[Stage] = []
    state: Scope = ()
    for now in range(count):
        moves = tuple([d for d in casts[now].values() if d is not None])
        seen = [v for d in casts[now + 1].values() if d is not None for v in news[d]]
        after = tuple([v for v, last in needed_until.items() if stage_of[v] <= now < last])
        nodes = [node for node, stage in stage_of.items() if stage == now]
        factors = [weights.factors[node] for node in nodes if node in weights.factors]
        limit = min(_LARGEST_TABLE, room // 4)
        if now == 0:
            chances = [weights.factors[node] for node in nodes if node in network.tables]
            evidence = float(_marginal(algebra, chances, (), limit))
            if not np.log(evidence) - weights.decay > -2 * DECAY:  # weights could underflow
                raise TooWide
            factors.append(Factor((), np.array(1 / evidence)))
        transition = _tabulated(algebra, factors, (*moves, *state, *seen, *after), limit)
        transition = transition.reshape(algebra.size(moves), algebra.size(state), -1)
        rewards = np.zeros(algebra.shape(state + moves))
        for node in weights.gains.keys() & nodes:
            rewards += _marginal(algebra, [*factors, weights.gains[node]], state + moves, limit)
        rewards = rewards.reshape(algebra.size(state), -1)
        if weights.tilt and now == count - 1:
            rewards = weights.sign * transition.sum(2).T
        decisions = list(casts[now].values())
        options = tuple([1 if d is None else network.sizes[d] for d in decisions])
        readings = tuple([1 if d is None else algebra.size(news[d]) for d in decisions])
        stages.append(Stage(list(casts[now]), decisions, options, readings, rewards, transition))
        state, room = after, room - transition.size - rewards.size
    return stages


def _schedule(network: Network, agents: list[Agent]) -> dict[int, int]:
    """Each node's stage, in which it follows the decisions.

    What a decision causes happens at once, and anything else just before it is needed. Both keep
    the state small. Findings come first, so that the stages after are free of them.
    """
    nodes, parents = essential(network), network.parents
    previous = {d: a.decisions[:i][-1:] for a in agents for i, d in enumerate(a.decisions)}
    earliest: dict[int, int] = {}
    for node in nodes:
        before = [earliest[p] for p in (*parents[node], *previous.get(node, ()))]
        earliest[node] = max(before, default=0) + (node in previous)
    due = dict.fromkeys(nodes, math.inf) | dict.fromkeys(network.observed, 0)
    for node in reversed(nodes):
        causes = [earliest[p] for p in parents[node] if p in previous]
        if causes or node in previous:
            due[node] = min(due[node], earliest[node] - 1)
        for parent in parents[node]:
            due[parent] = min(due[parent], due[node])
    stage_of: dict[int, int] = {}
    for node in nodes:
        wanted = 0 if due[node] == math.inf else int(due[node])
        stage_of[node] = max(earliest[node], wanted, *(stage_of[p] for p in parents[node]))
    return stage_of


def _casts(
    agents: list[Agent], stage_of: dict[int, int], count: int
) -> list[dict[Agent, int | None]]:
    """Each stage's members with their decisions, and none for the end."""
    casts: list[dict[Agent, int | None]] = [{} for _ in range(count + 1)]
    for agent in sorted(agents, key=lambda agent: stage_of[agent.decisions[0]]):
        acts = {stage_of[decision]: decision for decision in agent.decisions}
        for stage in range(min(acts), max(acts) + 1):
            casts[stage][agent] = acts.get(stage)
    if max(map(len, casts)) > _MOST_MEMBERS:
        raise TooWide
    return casts


def _tabulated(algebra: Algebra, factors: list[Factor[int]], axes: Scope, limit: int) -> Floats:
    """The flat product over axes that may name a variable twice: it is 0 where they disagree."""
    if algebra.size(axes) > limit:
        raise TooWide
    scope = tuple(dict.fromkeys(axes))
    states = dict(zip(scope, np.indices(algebra.shape(scope), sparse=True), strict=True))
    table = np.zeros(algebra.shape(axes))
    table[tuple([states[axis] for axis in axes])] = _marginal(algebra, factors, scope, limit)
    return table.ravel()


def _marginal(algebra: Algebra, tables: list[Factor[int]], kept: Scope, limit: int) -> Floats:
    """The product of the tables, summed down to these axes. No step may pass ``limit`` entries."""

    def product(*arrays: Floats) -> Floats:
        return functools.reduce(np.multiply, sorted(arrays, key=np.size), np.ones(()))

    while unwanted := without(union(tables), kept):
        buckets = {v: [table for table in tables if v in table.scope] for v in unwanted}
        size, variable = min((algebra.size(union(bucket)), v) for v, bucket in buckets.items())
        if size > limit:
            raise TooWide
        scope = without(union(buckets[variable]), [variable])
        tables = [table for table in tables if variable not in table.scope]
        tables.append(algebra.build(scope, lambda *a: product(*a).sum(0), buckets[variable]))
    return np.broadcast_to(product(*(table.over(kept) for table in tables)), algebra.shape(kept))
