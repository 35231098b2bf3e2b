"""A continuous model as a discrete one, at a given fineness."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from engine import expressions
from engine.arrays import Array, Floats
from engine.continuous import checks, grids, points
from engine.continuous.counts import CountTabulator, count_points, count_tabulator
from engine.continuous.discretised import Discretised
from engine.continuous.expectation import Expectation
from engine.continuous.integrals import Setting
from engine.continuous.roles import Consumer, Roles
from engine.continuous.tabulation import Tabulator
from engine.continuous.world import Noise
from engine.errors import TooLarge
from engine.expressions.calculator import apply
from engine.expressions.sums import Sum, Table
from engine.factors import Factor
from engine.model import definitions
from engine.model.builders import chance
from engine.model.continuity import continuous_nodes
from engine.model.diagram import Diagram
from engine.model.edits import without_parents
from engine.model.formulas import recalculate
from engine.model.fresh_names import FreshNames, names_in
from engine.model.node import Kind, Node
from engine.model.policy import Policies, level_names
from engine.model.problem import named

# A scenario node's states at a fineness of 1, by how many grids and such nodes it meets in tables.
_LATTICE, _SCATTERED = (1024, 96, 24, 16), (4096, 2048, 512, 256)
_FIRST_WORK = 3e7  # entries calculated, for a first answer
_EXACT_WORTH = 10  # times the counted work, which makes too light of a count's quantiles
_FINENESS_LADDER = (1.0, 0.5, 0.25, 0.125)


class Discretiser:
    """Making one costs little, and tells the ``work`` before any of it is done."""

    @np.errstate(all="ignore")
    def __init__(
        self,
        roles: Roles,
        fineness: float,
        levels: Mapping[str, Floats],
        seed: int = 0,
        check: Callable[[], None] = lambda: None,
        windows: Mapping[Noise, points.Window] | None = None,
    ) -> None:
        self.roles, self.fineness, self.levels = roles, fineness, levels
        self._windows = windows or {}
        self._lattices: dict[str, tuple[Noise, Floats]] = {}
        self._diagram, self._names = roles.diagram, FreshNames(names_in(roles.diagram))
        self._origins: dict[str, str] = {}
        random = np.random.default_rng([seed, round(1000 * fineness)])
        self._scenarios: list[Node] = []
        scores: dict[Noise, Table] = {}
        for noises in roles.scenarios:
            name = self._made_up(noises[0].node, "scenario")
            rule = self._scenario_points(name, noises, random)
            states = map(str, range(1, len(rule.weights) + 1))
            self._scenarios.append(chance(name, states, rule.weights))
            scores |= {
                noise: Factor((name,), row) for noise, row in zip(noises, rule.scores, strict=True)
            }
        setting = Setting(self._diagram, fineness, levels, scores, random, check)
        self._makers: dict[Consumer, Expectation | Tabulator | CountTabulator] = {}
        for consumer in roles.consumers:
            try:
                maker = Expectation if consumer.part == "utility" else Tabulator
                made = maker(setting, consumer)
                exact = count_tabulator(setting, consumer)
                self._makers[consumer] = (
                    exact if exact and exact.work < _EXACT_WORTH * made.work else made
                )
            except TooLarge as error:
                raise TooLarge(f"{named(consumer.node)} is too large to grid. {error}") from None
        self.work = sum(each.work for each in self._makers.values())

    @np.errstate(all="ignore")
    def result(self) -> Discretised:
        diagram, continuous = self._diagram, continuous_nodes(self._diagram)
        nodes = {
            n.name: self._carried_over(n)
            for n in diagram
            if n.states or n.name not in continuous or n.name in self.levels
        }
        replicates: dict[int, list[Node]] = {}
        for consumer, maker in self._makers.items():
            node = nodes.get(consumer.node.name, consumer.node)
            if isinstance(maker, Expectation):
                made, *each = self._utilities(node, maker.replicates())
                for number, replicate in enumerate(each):
                    replicates.setdefault(number, []).extend(replicate)
            elif consumer.part == "grid":
                made = self._gridded(node, maker.chances())
            else:
                made = self._with_chances(node, consumer, maker.chances())
            nodes |= {each.name: each for each in made}
        discrete = replace(
            diagram, nodes=(*self._scenarios, *nodes.values()), decision_order=diagram.decisions
        )
        return Discretised(
            recalculate(discrete),
            self.levels,
            self._origins,
            frozenset(n.name for n in self._scenarios),
            list(replicates.values()),
            self._lattices,
            not (self.levels or self._scenarios) and all(m.is_exact for m in self._makers.values()),
        )

    def _made_up(self, origin: str, what: str) -> str:
        name = self._names.fresh(f"{origin} ({what})")
        self._origins[name] = origin
        return name

    def _scenario_points(
        self, name: str, noises: tuple[Noise, ...], random: np.random.Generator
    ) -> points.Points:
        users = [each for each in self.roles.consumers if not set(noises).isdisjoint(each.noises)]
        met = {source for each in users for source in each.sources if source in self.levels}
        met |= {each.node.name for each in users if each.part == "grid"}
        used = {noise for each in users for noise in each.noises}
        others = sum(not used.isdisjoint(group) for group in self.roles.scenarios) - 1
        axes = min(3, others + sum(len(self.levels[each]) > 1 for each in met))
        plain = [noise for noise in noises if self._diagram[noise.node].states]
        if len(noises) == 1:
            steps = max(12, round(_LATTICE[axes] * self.fineness))
            if exact := count_points(self._diagram, noises[0], 4 * steps):
                return exact
            rule = points.lattice(steps, window=self._windows.get(noises[0], points.WHOLE))
            self._lattices[name] = noises[0], rule.scores[0]
            return rule
        count = max(64, round(_SCATTERED[axes] * self.fineness))
        rule = points.scattered(len(noises), count, random, len(plain))
        # The scores that are not stretched come last among the points.
        order = np.argsort(np.argsort([noise in plain for noise in noises], kind="stable"))
        return points.Points(rule.scores[order], rule.weights)

    def _carried_over(self, node: Node) -> Node:
        """A node that keeps its definition loses its arcs from continuous nodes."""
        continuous, levels = continuous_nodes(self._diagram), self.levels
        if node.between:
            return _on_points(node, levels[node.name], between=None)
        if node.kind is not Kind.DECISION:
            return without_parents(node, set(continuous.intersection(node.parents)))
        if node.table is None:
            return node
        sizes = [
            len(levels[name]) + bool(self._diagram[name].when) if name in levels else size
            for name, size in zip(node.parents, node.cells.shape, strict=False)
        ]
        return node.rearranged(lambda cells: np.broadcast_to(cells, (*sizes, len(node.states))))

    def _utilities(self, node: Node, replicates: list[Sum]) -> list[list[Node]]:
        """One for each term: first from all the points, then from each set if there are several."""
        count, worth = len(replicates[0]), self._diagram.worth_of(node.name)
        names = [node.name, *(self._made_up(node.name, f"term {n}") for n in range(2, count + 1))]
        mean = [
            Factor(terms[0].scope, np.asarray(apply("average", [each.values for each in terms])))
            for terms in zip(*replicates, strict=True)
        ]
        return [
            [
                Node(
                    name,
                    Kind.UTILITY,
                    (),
                    scope,
                    table=_filled(values, worth),
                    criterion=node.criterion,
                    title=node.title,
                )
                for name, (scope, values) in zip(names, terms, strict=True)
            ]
            for terms in [mean, *replicates * (len(replicates) > 1)]
        ]

    def _gridded(self, node: Node, shares: Table) -> list[Node]:
        """Evidence becomes an observed node beside it, which says that it is within its range."""
        parents, likelihood = shares.scope[:-1], shares.values.sum(-1, keepdims=True)
        table = definitions.Table(_normalised(shares.values))
        made = _on_points(
            node, self.levels[node.name], parents=parents, definition=table, finding=None
        )
        if node.finding is None:
            return [made]
        likelihood = likelihood / (likelihood.max() or 1)
        table, states = (
            definitions.Table(np.append(likelihood, 1 - likelihood, -1)),
            ("met", "not met"),
        )
        name = self._made_up(node.name, "evidence")
        return [
            made,
            Node(
                name, Kind.CHANCE, states, parents, definition=table, finding="met", when=node.when
            ),
        ]

    def _with_chances(self, node: Node, consumer: Consumer, chances: Table) -> list[Node]:
        table, parents = definitions.Table(_normalised(chances.values)), chances.scope[:-1]
        if consumer.part == "states":
            return [node.updated(parents=parents, definition=table)]
        name = self._made_up(node.name, "happens")
        holds = Node(name, Kind.CHANCE, ("yes", "no"), parents, definition=table)
        return [holds, node.updated(when=f'{expressions.written(name)} = "yes"')]


def first_discretiser(
    diagram: Diagram,
    ranges: Mapping[str, grids.Range],
    seed: int = 0,
    check: Callable[[], None] = lambda: None,
) -> Discretiser:
    """The finest that is quick, or else the quickest. Raises ``TooLarge``."""
    found, refusal = [], None
    for pooled, fineness in [
        (False, 1.0),
        (False, 0.5),
        *((True, f) for f in _FINENESS_LADDER),
        (False, 0.25),
        (False, 0.125),
    ]:
        roles = Roles(diagram, pooled)
        try:
            found.append(
                Discretiser(roles, fineness, grids.points_of(ranges, fineness, {}), seed, check)
            )
        except TooLarge as error:
            refusal = error
            continue
        if found[-1].work <= _FIRST_WORK:
            return found[-1]
    if found and (least := min(found, key=lambda each: each.work)).work < 30 * _FIRST_WORK:
        return least
    cause = refusal or "The model is too large to grid."
    raise TooLarge(f"{cause} Let the decisions see fewer quantities, or see one that sums them up.")


def discretised(
    diagram: Diagram, kept: Policies | None = None, fineness: float = 1.0
) -> Discretised:
    """On grids that no solve has refined, but for those that ``kept`` policies bring."""
    checks.check(diagram := recalculate(diagram))
    checks.check_policies(diagram, kept or {})
    own = {n: each for policy in (kept or {}).values() for n, each in policy.levels.items()}
    known = grids.ranges(diagram, Roles(diagram).gridded, kept or {})
    first = first_discretiser(diagram, known)
    if fineness == 1 and own.keys().isdisjoint(known):
        return first.result()
    fineness *= first.fineness
    levels = {n: own.get(n, each) for n, each in grids.points_of(known, fineness, {}).items()}
    return Discretiser(first.roles, fineness, levels).result()


def _on_points(node: Node, levels: Floats, **changes: object) -> Node:
    states = level_names(levels)
    finding = None if node.finding is None else states[0]
    return node.updated(
        **{"states": states, "state_values": levels.tolist(), "finding": finding} | changes
    )


def _normalised(chances: Floats) -> Floats:
    """A grid has rows that the model never reaches, where a formula may fail. They are uniform."""
    chances = np.fmax(chances, 0)
    sums = chances.sum(-1, keepdims=True)
    if not sums.all():
        chances, sums = chances + (sums == 0), sums + chances.shape[-1] * (sums == 0)
    chances /= sums
    chances.flags.writeable = False
    return np.asarray(chances)


def _filled(values: Array, worth: float) -> Array:
    """Where a utility's formula fails, it is as bad as it ever gets."""
    if (finite := np.isfinite(values)).all():
        return values
    worst = (np.min if worth >= 0 else np.max)(values[finite]) if finite.any() else 0.0
    return np.asarray(np.where(finite, values, worst))
