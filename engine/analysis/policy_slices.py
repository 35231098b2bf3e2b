"""A policy along one or two of its axes, with the others held fixed: the numbers of its chart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.analysis.cases import row_text
from engine.analysis.copies import copies_of
from engine.analysis.essentials import Essentials, all_tied, rows_that_matter
from engine.analysis.period_rules import periods_of
from engine.analysis.situations import Situations, as_seen, is_gridded
from engine.arrays import Array, Bools, Floats
from engine.continuous import rules
from engine.continuous.rules import Place
from engine.lift.solution import Solution
from engine.model.diagram import Diagram
from engine.model.policy import Policy
from engine.model.time import PERIOD
from engine.wording import rounded_to, spoken

Fixed = Mapping[str, int]  # for some axes, an index among their ``Setting.choices``

_TAIL = 0.002  # of the probability, that a chart leaves off each end
_STEPS = 240  # along a quantity
_MOST_LISTED = 12  # values of a count or a calculation; more go on a scale
_MOST_PERIODS = 400  # columns of a map whose periods each have a policy
_SLIGHT = 1e-9
_PERCENTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


class Setting(NamedTuple):
    """An axis that is held fixed."""

    name: str
    choices: tuple[str, ...]
    places: tuple[float | int, ...]  # a quantity's value, or else a row
    usual: int


@dataclass(frozen=True, eq=False)
class Side:
    """An axis that is drawn."""

    name: str
    values: Floats
    names: tuple[str, ...] = ()  # if it is a list of states, whose values are then their rows


class _Part(NamedTuple):
    policy: Policy
    weights: Floats
    matters: Bools
    telling: tuple[str, ...]  # the axes that change the choice


def has_chart(diagram: Diagram, solution: Solution, decision: str) -> bool:
    """Whether the policy runs over the periods, or over a quantity."""
    policy = solution.policies.get(decision)
    if solution.plan is not None or solution.policy_graph or not solution.utilities:
        return False
    return policy is None or bool(policy.continuous) or PERIOD in policy.observed


class Slices:
    """``x`` is the period or a quantity. Without ``y`` the policy is a curve, or a strip."""

    def __init__(self, diagram: Diagram, solution: Solution, decision: str) -> None:
        self.diagram, self.decision = diagram, diagram[decision]
        copies = copies_of(diagram, solution, decision)
        periods = list(copies)[:: len(copies) // _MOST_PERIODS + 1]
        names = [copies[period] for period in periods] or [decision]
        self._parts = [_part(diagram, solution, name) for name in names]
        self._by_copies, self.policy = bool(copies), self._parts[0].policy
        telling = list(dict.fromkeys(name for part in self._parts for name in part.telling))
        smooth = [name for part in self._parts for name in part.policy.continuous]
        axes = list(dict.fromkeys(name for part in self._parts for name in part.policy.observed))
        ranked = sorted(
            (name for name in axes if name != PERIOD),
            key=lambda n: (
                n not in telling,
                n not in smooth,
                bool(diagram[n].states),
                not diagram.is_drawn(n),
            ),
        )
        self._smooth, self.y = set(smooth), None
        if copies or PERIOD in axes:
            self.x = Side(PERIOD, np.array(periods or periods_of(self.policy), float))
            drawn = ranked[:1]
        else:
            first, *others = (name for name in ranked if name in smooth)
            self.x, drawn = self._side(first), [name for name in others if name in telling][:1]
        if drawn:
            self.y = self._side(drawn[0])
        self._parts = [_on_the_page(part, [self.x.name, *drawn]) for part in self._parts]
        held = [name for name in ranked if name not in (self.x.name, *drawn)]
        self._held = [self._setting(name) for name in held]
        self.settings = [each for each in self._held if len(each.choices) > 1]

    def deeds(self, fixed: Fixed) -> Floats:
        """[x, y]: the option's index or the amount; NaN where the strategy does not get."""
        columns = []
        for part in self._parts:
            policy, places = part.policy, self._places(part.policy, fixed)
            own = [places[name] for name in policy.observed]
            if policy.amounts is None:
                found: Array = rules.options_at(policy, places, self._allowed(policy, own))
            else:
                found = rules.amounts_at(policy, places)
            shape = (
                1 if self._by_copies else len(self.x.values),
                len(self.y.values) if self.y else 1,
            )
            met = rules.blended(part.matters, own) > 0.25
            columns.append(np.broadcast_to(np.where(met, found, np.nan), shape))
        return np.concatenate(columns)

    def leads(self, fixed: Fixed) -> Floats:
        """[x, option]: of a curve, how much each is worth more than the best of the others."""
        policy, places = self.policy, self._places(self.policy, fixed)
        assert policy.values is not None
        values = policy.values[..., : len(self.decision.states)]
        worth = rules.blended(values, [places[name] for name in policy.observed])[:, 0]
        others = np.where(np.eye(worth.shape[1], dtype=bool), np.nan, worth[:, None, :])
        with np.errstate(invalid="ignore"):
            return np.asarray(worth - np.fmax.reduce(others, -1))

    def _allowed(self, policy: Policy, places: list[Place]) -> Bools | None:
        """Between two points, an option that has no value must not seem the least bad."""
        if not policy.continuous:
            return None
        count = len(self.decision.states)
        if policy.values is None:
            return np.ones(count, bool)
        return rules.blended(~np.isnan(policy.values[..., :count]), places) > 0.5

    def _places(self, policy: Policy, fixed: Fixed) -> dict[str, Place]:
        wanted: dict[str, Array] = {
            each.name: np.array([[each.places[fixed.get(each.name, each.usual)]]])
            for each in self._held
        }
        wanted[self.x.name] = self.x.values[:, None]
        if self.y:
            wanted[self.y.name] = self.y.values[None].astype(int if self.y.names else float)
        places = {}
        for name, size in zip(policy.observed, policy.choices.shape, strict=True):
            where = wanted[name]
            if name == PERIOD:
                places[name] = Place(np.arange(size)[:, None])
            elif where.dtype.kind == "i":  # a quantity's n/a and "not seen" count from the end
                places[name] = Place(where.clip(-size, size - 1) % size)
            else:
                place = rules.place_among(policy.levels[name], where)
                places[name] = place if name in self._smooth else Place(rules.nearest(place))
        return places

    def _side(self, name: str) -> Side:
        rows, levels, _, matters = self._along(name)
        if name not in self._smooth:
            if len(met := levels[matters[: len(levels)]]) > _MOST_LISTED:
                return Side(name, met)
            shown = np.flatnonzero(matters | ~matters.any())
            return Side(name, shown.astype(float), tuple(rows[row] for row in shown))
        tail = 10 * _TAIL if self._by_copies else _TAIL  # the widest period sets the scale
        ends = [end for part in self._parts for end in _span(part, name, tail)] or levels[[0, -1]]
        low, high = min(ends), max(ends)
        if (levels % 1 == 0).all() and high - low < _STEPS and (np.diff(levels) == 1).any():
            return Side(name, np.arange(np.floor(low), np.ceil(high) + 1))
        return Side(name, np.linspace(low, high, _STEPS if high > low else 1))

    def _setting(self, name: str) -> Setting:
        """Only what the strategy meets is offered, and a quantity at a few percentiles."""
        rows, levels, weights, matters = self._along(name)
        met = np.flatnonzero(matters).tolist() or [0]
        if name not in self._smooth:
            usual = int(weights[met].argmax())
            return Setting(name, tuple(rows[row] for row in met), tuple(met), usual)
        points, values = weights[: len(levels)], []
        if points.any():
            found = np.interp(_PERCENTILES, (points.cumsum() - points / 2) / points.sum(), levels)
            values = list(dict.fromkeys(rounded_to(each, np.ptp(found) / 10) for each in found))
        others = [row for row in met if row >= len(levels) or not values]
        return Setting(
            name,
            (*map(spoken, values), *(rows[row] for row in others)),
            (*values, *(row - len(rows) for row in others)),
            len(values) // 2,
        )

    def _along(self, name: str) -> tuple[list[str], Floats, Floats, Bools]:
        """An axis's rows and levels, their probabilities, and which of them matter."""
        parts = [part for part in self._parts if name in part.policy.observed]
        widest = max(parts, key=lambda part: len(_onto(part, name, part.weights)))
        node, policy = self.diagram[name], widest.policy
        rows = [row_text(node, row) for row in as_seen(self.diagram, policy, name).states]
        alike = [part for part in parts if len(_onto(part, name, part.weights)) == len(rows)]
        alike = alike[-1:] if name in self._smooth else alike
        weights = np.sum([_onto(part, name, part.weights * part.matters) for part in alike], 0)
        levels = alike[-1].policy.levels.get(name, np.zeros(0))
        return rows, levels, weights, weights > 0


def _part(diagram: Diagram, solution: Solution, name: str) -> _Part:
    situations = Situations.of(diagram, solution, name)
    policy, matters = situations.policy, np.asarray(situations.reachable & situations.happens)
    if not is_gridded(policy):
        return _slimmed(policy, situations.weights, matters, diagram[policy.decision].parents)
    telling = Essentials.of(solution, situations).names
    matters = rows_that_matter(solution, situations)
    if policy.amounts is not None:
        matters = np.asarray(matters & ~all_tied(policy))
    return _Part(policy, situations.weights, matters, telling)


def _slimmed(policy: Policy, weights: Floats, matters: Bools, parents: tuple[str, ...]) -> _Part:
    """Without the memories that change no choice. Held fixed, they would blank most of a map."""
    high = low = np.where(matters, policy.choices, np.nan)
    names, telling = list(policy.observed), []
    for name in sorted(policy.observed, key=lambda name: name in parents):
        axis = names.index(name)
        top, bottom = np.fmax.reduce(high, axis), np.fmin.reduce(low, axis)
        if name == PERIOD or (top > bottom).any():
            telling.append(name)
        elif name not in parents or set(names) - {PERIOD, name}:  # a lone parent gives the rows
            high, low, weights = top, bottom, weights.sum(axis)
            names.remove(name)
    choices = np.asarray(np.nan_to_num(high)).astype(int)
    slim = replace(policy, observed=tuple(names), choices=choices, values=None, probabilities=None)
    # The map opens on the case in which the exceptions are likeliest.
    met = np.asarray(~np.isnan(high))
    usual = np.bincount(choices.ravel(), np.ravel(weights * met)).argmax()
    weights = np.where(choices == usual, _SLIGHT, 1) * np.maximum(weights, _SLIGHT**2)
    return _Part(slim, np.asarray(weights), met, tuple(telling))


def _on_the_page(part: _Part, drawn: list[str]) -> _Part:
    """A scale has no place for a quantity that is n/a, or not seen."""
    policy, matters = part.policy, part.matters.copy()
    for name in policy.continuous.intersection(drawn):
        np.moveaxis(matters, policy.observed.index(name), 0)[len(policy.levels[name]) :] = False
    return part._replace(matters=matters)


def _onto(part: _Part, name: str, table: Array) -> Floats:
    axis = part.policy.observed.index(name)
    return np.asarray(np.moveaxis(table, axis, 0).reshape(table.shape[axis], -1).sum(1))


def _span(part: _Part, name: str, tail: float) -> list[float]:
    """Where a quantity nearly always lies, and on to any option that is taken only beyond."""
    policy = part.policy
    if name not in policy.continuous:
        return []
    levels, weights = policy.levels[name], part.weights * part.matters
    groups = [weights]
    if policy.amounts is None:
        groups += [weights * (policy.choices == option) for option in range(len(policy.options))]
    ends: list[float] = []
    for group in groups:
        if (own := _onto(part, name, group)[: len(levels)]).any():
            cut = tail if group is weights else 0.1
            ends += levels[np.searchsorted(own.cumsum() / own.sum(), [cut, 1 - cut])].tolist()
    return ends
