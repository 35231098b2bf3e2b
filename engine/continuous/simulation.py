"""Following a strategy through the model as it was written, along many weighted paths at once."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import expressions
from engine.arrays import Array, Bools, Floats
from engine.continuous import rules
from engine.continuous.points import EDGE, Points, scattered
from engine.continuous.rules import Place
from engine.continuous.turning import best_turn, trial_points
from engine.continuous.world import Noise, World, noises_of, picked
from engine.expressions.distributions import scipy, score_within, scores_between
from engine.expressions.sums import Table
from engine.factors import Factor
from engine.model.continuity import continuous_nodes, finding_range
from engine.model.diagram import Diagram
from engine.model.node import ALWAYS, Kind, Node
from engine.model.plan import Step
from engine.model.policy import Policies, Policy
from engine.model.policy_graph import BELIEF, PolicyGraph, Reading, Turn

NEVER = np.array(False)
_PATH = ("path",)
_MOST_ENTRIES = 2**23  # paths times nodes
_RARE_STATES = 0.2  # of the paths, at most, are turned aside to states that are rare
_NEAR_FINDING = 0.02  # of a quantity's range, within which it counts as equal to its finding


@dataclass(frozen=True, eq=False)
class Paths:
    diagram: Diagram
    numbers: Mapping[str, Floats]  # of each node without states; not finite where it fails
    states: Mapping[str, Array]  # the index of each other node's outcome
    absent: Mapping[str, Bools]  # where a node does not happen
    prior_weights: Floats
    weights: Floats  # times the likelihood of the evidence, so that they need not sum to 1
    unbiased: bool  # else paths that came near to a finding were taken to meet it
    failures: Mapping[str, Bools]  # where a node's formulas fail

    @property
    def totals(self) -> Floats:
        diagram = self.diagram
        parts = [
            number * diagram.worth_of(name)
            for name, number in self.numbers.items()
            if diagram.counts_in_total(name)
        ]
        with np.errstate(all="ignore"):
            combined = (np.prod if diagram.combination == "product" else np.sum)(parts, 0)
        return np.asarray(combined * np.ones(len(self.weights)))


class Simulator:
    """Decisions with no policy are taken at random. Only the ``wanted`` nodes are followed."""

    def __init__(
        self, diagram: Diagram, policies: Policies, wanted: Collection[str] | None = None
    ) -> None:
        self.diagram, self.policies = diagram, policies
        self.nodes = [diagram[n] for n in diagram.order if wanted is None or n in wanted]
        self.continuous = [noise for node in self.nodes for noise in noises_of(node)]
        # The same for any policies, so that two strategies can be compared on the same paths.
        self.discrete = [Noise(n.name) for n in self.nodes if n.states or n.between]
        self.discrete.sort(key=lambda noise: diagram[noise.node].kind is Kind.DECISION)

    @property
    def most_paths(self) -> int:
        """That are followed at once."""
        return max(64, 2 ** int(math.log2(_MOST_ENTRIES / (len(self.nodes) + 1))))

    def points(self, count: int, random: np.random.Generator, turned: bool = False) -> Points:
        """If they are ``turned``, they serve the total best."""
        plain, turn = len(self.discrete), self._turn() if turned else None
        count = min(count, self.most_paths)
        return scattered(len(self.continuous) + plain, count, random, plain, turn)

    def _turn(self) -> Floats | None:
        """That for the first strategy serves for all, so that they share their paths."""

        def totals(scores: Floats) -> Floats:
            return self.follow(Points(scores, np.ones(scores.shape[1])), evidence=False).totals[
                None
            ]

        dimensions = len(self.continuous) + len(self.discrete)
        quick = trial_points(len(self.continuous)) <= 2 * self.most_paths
        if "turn" not in (memo := self.diagram.memo):
            memo["turn"] = best_turn(totals, dimensions, len(self.discrete)) if quick else None
        turn: Floats | None = memo["turn"]
        return turn

    @np.errstate(all="ignore")
    def follow(self, points: Points, evidence: bool = True) -> Paths:
        plan = next(filter(None, (policy.plan for policy in self.policies.values())), None)
        walk = _Walk(self, points, evidence, {} if plan else None)
        # What is seen depends only on earlier decisions, so each round settles one more of them.
        for _ in self.policies if plan else ():
            assert plan is not None
            walk = _Walk(self, points, evidence, walk.planned_by(plan))
        return walk.paths()


class _Walk:
    def __init__(
        self,
        simulator: Simulator,
        points: Points,
        evidence: bool,
        planned: Mapping[str, Array] | None,
    ) -> None:
        self._diagram, self._policies = simulator.diagram, simulator.policies
        self._planned = planned
        self._walks: dict[PolicyGraph, Iterator[tuple[Turn, Any]]] = {}
        self._count, self._evidence = len(points.weights), evidence
        noises = zip(simulator.continuous + simulator.discrete, points.scores, strict=True)
        self._world = World(self._diagram, {noise: Factor(_PATH, row) for noise, row in noises})
        self._prior, self._likelihood = points.weights, np.ones(self._count)
        self._absent: dict[str, Bools] = {}
        self._failures: dict[str, Bools] = {}
        self._unbiased = True
        self._rare = min(0.02, _RARE_STATES / (1 + len(simulator.discrete)))
        for node in simulator.nodes:
            if node.when:
                self._absent[node.name] = self._holds(node, node.when) == 0
            if node.states:
                self._settle(node)
            elif node.between:
                self._keep(node, self._amount(node))
            elif node.finding is not None and evidence:
                self._keep(node, self._observed(node))
            else:
                self._keep(node, self._column(self._world.total(self._world.number(node))), False)

    def paths(self) -> Paths:
        world = self._world
        return Paths(
            self._diagram,
            {name: terms[0].values for name, terms in world.numbers.items()},
            {name: table.values for name, table in world.states.items()},
            self._absent,
            self._prior,
            self._prior * self._likelihood,
            self._unbiased,
            self._failures,
        )

    def planned_by(self, plan: Step) -> dict[str, Array]:
        """What a plan does on each path, given what is seen there."""
        taken = {name: np.zeros(self._count, np.int64) for name in self._policies}
        policy = {n: p for p in self._policies.values() for n in p.levels}
        waiting = [(plan, np.arange(self._count))]
        while waiting:
            step, paths = waiting.pop()
            if step.is_choice:
                outcomes = taken[step.node][paths] = np.full(len(paths), next(iter(step.branches)))
            else:
                outcomes = rules.nearest(self._place(step.node, policy.get(step.node)))[paths]
            for outcome, onward in step.branches.items():
                if onward is not None and (reached := outcomes == outcome).any():
                    waiting.append((onward, paths[reached]))
        return taken

    def _column(self, table: Table) -> Array:
        return np.broadcast_to(table.values, self._count)

    def _holds(self, node: Node, condition: str) -> Floats:
        truth = self._column(self._world.holds(node, condition))
        self._fail(node, np.isnan(truth))
        return truth

    def _fail(self, node: Node, where: Bools) -> None:
        if where.any():
            self._failures[node.name] = where | self._failures.get(node.name, False)

    def _uniform(self, node: Node) -> Floats:
        return np.asarray(scipy.special.ndtr(self._world.scores[Noise(node.name)].values))

    def _keep(self, node: Node, values: Floats, gated: bool = True) -> None:
        if gated and node.when:
            values = np.where(self._absent[node.name], 0.0, values)
        self._fail(node, ~np.isfinite(values))
        self._world.numbers[node.name] = [Factor(_PATH, values)]

    def _settle(self, node: Node) -> None:
        absent = self._absent.get(node.name, NEVER)
        states = self._drawn(node, absent) if node.kind is Kind.CHANCE else self._chosen(node)
        states = np.broadcast_to(np.where(absent, len(node.states), states), self._count)
        self._world.states[node.name] = Factor(_PATH, states)

    def _chances(self, node: Node, absent: Array) -> Floats:
        chances = np.stack(list(map(self._column, self._world.probabilities(node))), -1)
        sums = chances @ np.ones(len(node.states))
        if not (sound := (np.abs(sums - 1) < 0.0015) & (chances > -1e-12).all(-1)).all():
            self._fail(node, ~sound & ~absent)
            chances, sums = (
                np.where(sound[:, None], chances, 1),
                np.where(sound, sums, len(node.states)),
            )
        return np.asarray(chances.clip(0) / sums[:, None])

    def _drawn(self, node: Node, absent: Array) -> Array:
        chances = self._chances(node, absent)
        if node.finding is not None and self._evidence:
            state = node.state_index(node.finding)
            happened = chances[:, state] * ~absent if state < len(node.states) else absent
            self._likelihood = self._likelihood * happened
            return np.array(state)
        # A state that is rare, and perhaps ruinous, comes up more often and weighs less.
        proposal = np.where(chances > 0, np.maximum(chances, self._rare / len(node.states)), 0)
        states = picked(proposal, self._uniform(node))
        if (proposal != chances).any():
            each = np.arange(self._count), states
            self._prior = self._prior * chances[each] / proposal[each] * proposal.sum(-1)
        if node.likelihood is not None and self._evidence:
            self._likelihood = self._likelihood * np.take(node.likelihood, states) * ~absent
        return states

    def _chosen(self, node: Node) -> Array:
        texts = [node.available.get(option) for option in node.states]
        allowed = np.ones((self._count, len(texts)), bool)
        for option, text in enumerate(texts):
            if text:
                allowed[:, option] = self._holds(node, text) == 1
        policy = self._policies.get(node.name)
        if node.table is not None and node.finding is None:
            options = picked(
                self._chances(node, self._absent.get(node.name, NEVER)), self._uniform(node)
            )
        elif self._planned is not None:
            options = self._planned.get(node.name, np.array(0))
        elif policy is not None and policy.graph and BELIEF in policy.observed:
            options = np.broadcast_to(
                policy.choices[self._state_in(policy.graph, node)], self._count
            )
        elif policy is not None:
            checked = allowed if node.has_conditions and policy.continuous else None
            options = rules.options_at(policy, self._places(node, policy), checked)
        else:
            options = picked(allowed, self._uniform(node))
        lawful = np.append(allowed, np.ones((self._count, 1), bool), 1)
        options = np.where(lawful[np.arange(self._count), options], options, allowed.argmax(-1))
        if node.finding is None:
            return options
        fixed = node.state_index(node.finding)
        return np.where(allowed[:, fixed], fixed, options)

    def _state_in(self, graph: PolicyGraph, decision: Node) -> Array:
        walk = self._walks.setdefault(graph, graph.walk(self._read))
        return next(np.asarray(state) for turn, state in walk if turn.node == decision.name)

    def _read(self, reading: Reading) -> Array:
        name, last = reading.node, len(reading.outcomes) - 1
        if reading.levels is None:
            place = Place(self._world.states[name].values)
        else:
            place = rules.place_among(reading.levels, self._world.numbers[name][0].values)
        if not reading.seen_by:
            return rules.nearest(place)
        return np.where(
            self._is_seen(name, self._diagram[reading.seen_by]), rules.nearest(place), last
        )

    def _amount(self, node: Node) -> Floats:
        assert node.between is not None
        (low, high), policy = node.between, self._policies.get(node.name)
        if node.finding is not None:
            return np.full(self._count, finding_range(node.finding)[0])
        if policy is None:
            return low + (high - low) * self._uniform(node)
        if self._planned is not None:
            amounts = policy.levels[node.name][self._planned.get(node.name, 0)]
        else:
            amounts = rules.amounts_at(policy, self._places(node, policy))
        return np.broadcast_to(np.nan_to_num(amounts).clip(low, high), self._count)

    def _places(self, node: Node, policy: Policy) -> dict[str, Place]:
        places = {name: self._place(name, policy) for name in policy.observed}
        for name in policy.sometimes_unseen:
            last = policy.choices.shape[policy.observed.index(name)] - 1
            places[name] = _moved(places[name], ~self._is_seen(name, node), last)
        return places

    def _place(self, name: str, policy: Policy | None) -> Place:
        if policy is None or name not in policy.levels:
            return Place(self._world.states[name].values)
        place = rules.place_among(policy.levels[name], self._world.numbers[name][0].values)
        if name not in continuous_nodes(self._diagram):
            return Place(rules.nearest(place))
        return _moved(place, self._absent.get(name), len(policy.levels[name]))

    def _is_seen(self, name: str, decision: Node) -> Bools:
        diagram, seen = self._diagram, np.zeros(self._count, bool)
        for node, text in _sights(diagram, name, decision):
            if all(
                n in self._world.states or n in self._world.numbers
                for n in _nodes_in(diagram, text)
            ):
                seen |= self._holds(node, text) == 1
        return seen

    def _observed(self, node: Node) -> Floats:
        """Where the value rises or falls with a score of its own, that is drawn to fit."""
        assert node.finding is not None
        world, (low, high) = self._world, finding_range(node.finding)

        def at(scores: Array | float) -> Floats:
            world.scores[noises[-1]] = Factor(_PATH, np.broadcast_to(scores, self._count))
            return self._column(world.total(world.defined(node)))

        def within(start: Floats, end: Floats, sign: Array | int = 1) -> Floats:
            scores, chance = score_within(start, end, own)
            self._likelihood = self._likelihood * np.nan_to_num(chance).clip(0)
            if low == high:
                return np.full(self._count, low)
            return np.nan_to_num(at(sign * scores)).clip(low, high)

        noises = noises_of(node)
        own = world.scores[noises[-1]].values if noises else np.zeros(0)
        self._likelihood = self._likelihood * ~self._absent.get(node.name, NEVER)
        if count := world.count(node):
            return within(*count[0].scores_between(low, high, *map(self._column, count[1])))
        values = self._column(world.total(world.defined(node)))
        spread = np.ptp(np.nanquantile(values, (0.1, 0.9))) or 1.0
        if noises:
            rises = np.nan_to_num(np.diff([at(z) for z in np.linspace(-EDGE, EDGE, 19)], axis=0))
            sign = np.where((rises >= 0).all(0), 1, -1)
            if (sign * rises >= 0).all() and rises.any():
                hair = 1e-8 * max(spread, abs(low)) if low == high else 0
                ends = scores_between(lambda z: at(sign * z), low - hair, high + hair, own.shape)
                return within(*ends, sign)
        met = (values >= low - 1e-12 * abs(low)) & (values <= high + 1e-12 * abs(high))
        if low == high and not met.any():
            met, self._unbiased = np.abs(values - low) < _NEAR_FINDING * spread, False
        self._likelihood = self._likelihood * met
        return np.nan_to_num(values).clip(low, high)


def _moved(place: Place, where: Bools | None, row: int) -> Place:
    if where is None:
        return place
    part = None if place.part is None else np.where(where, 0.0, place.part)
    return Place(np.where(where, row, place.row), part)


def _sights(diagram: Diagram, name: str, decision: Node) -> Iterable[tuple[Node, str]]:
    """The conditions on any of which a decision sees a node."""
    decisions = diagram.decisions[: diagram.decisions.index(decision.name) + 1]
    watchers = map(diagram.__getitem__, decisions) if diagram.recall == "perfect" else [decision]
    yield from ((n, n.seen_when.get(name, ALWAYS)) for n in watchers if name in n.parents)
    if diagram[name].revealed:
        yield diagram[name], diagram[name].revealed


def _nodes_in(diagram: Diagram, text: str) -> list[str]:
    return [name for name in expressions.names(text) if name in diagram]
