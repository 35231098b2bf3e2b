"""The policies of a decision's copies, as one with an axis for the period."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints, aligned
from engine.expressions.periods import previous
from engine.lift.solution import Solution
from engine.limits import MAX_TABLE_AXES, MAX_TABLE_ENTRIES
from engine.lowering.unrolling.policies import nearest
from engine.lowering.unrolling.unrolled import Unrolled
from engine.model.policy import NOT_SEEN, Policy, level_names
from engine.model.time import PERIOD


class _Axis(NamedTuple):
    rows: tuple[str, ...]
    levels: Floats | None  # of a calculation

    @property
    def is_masked(self) -> bool:
        return self.rows[-1] == NOT_SEEN


def over_the_periods(unrolled: Unrolled, solution: Solution) -> dict[str, Policy]:
    """Copies keep their own policies if they have grids or a graph, or one table is too large."""
    source, copies = unrolled.source, dict[str, list[Policy]]()
    assert source.time is not None
    runs = (run for run in unrolled.runs if run.owner in source.decisions)
    owners = {name: run.owner for run in runs for name in run.names}
    for name, policy in solution.policies.items():
        copies.setdefault(owners[name], []).append(policy)
    found: dict[str, Policy] = {}
    for name, policies in copies.items():
        if any(policy.graph for policy in policies):  # which goes by the copies' names
            found |= {policy.decision: policy for policy in policies}
            continue
        if not source[name].repeats:
            found[name] = _renamed(unrolled, policies[0], source.time.periods)
            continue
        starts = source[name].starts
        each = [_renamed(unrolled, policy, starts + row) for row, policy in enumerate(policies)]
        if merged := _merged(unrolled, solution, each):
            found[name] = merged
        else:
            found |= {policy.decision: policy for policy in policies}
    return found


def _renamed(unrolled: Unrolled, policy: Policy, period: int) -> Policy:
    """With the names that a node of this period has for what the policy sees."""

    def relative(copy: str) -> str:
        name, when = (copy, None) if unrolled.source.is_drawn(copy) else unrolled.origins[copy]
        return name if when is None else previous(name, period - when)

    names = {copy: relative(copy) for copy in (*policy.observed, policy.decision)}
    states, levels = dict(policy.states), dict(policy.levels)
    for copy in policy.observed:
        node = unrolled.diagram[copy]
        if node.state_values and not unrolled.source[names[copy]].states:  # a carried calculation
            states[copy], levels[copy] = states.get(copy, node.states), np.array(node.state_values)
    return replace(
        policy,
        decision=names[policy.decision],
        observed=tuple([names[copy] for copy in policy.observed]),
        omitted=tuple(map(relative, policy.omitted)),
        levels={names[copy]: each for copy, each in levels.items()},
        states={names[copy]: each for copy, each in states.items()},
        sometimes_unseen=frozenset(map(relative, policy.sometimes_unseen)),
        continuous=frozenset(map(relative, policy.continuous)),
    )


def _merged(unrolled: Unrolled, solution: Solution, policies: Sequence[Policy]) -> Policy | None:
    source, first = unrolled.source, policies[0]
    if any(each.continuous or each.amounts is not None for each in policies):
        return None
    own = [
        {n: _Axis(p.states.get(n) or source[n].states, p.levels.get(n)) for n in p.observed}
        for p in policies
    ]
    names = dict.fromkeys(name for axes in own for name in axes)
    axes = {name: _joined([each[name] for each in own if name in each]) for name in names}
    shape = (len(policies), *(len(axis.rows) for axis in axes.values()))
    if math.prod(shape) * len(first.options) > MAX_TABLE_ENTRIES or len(shape) >= MAX_TABLE_AXES:
        return None
    choices = np.empty(shape, np.int32)
    valued = any(each.values is not None for each in policies)
    values = np.full((*shape, len(first.options)), np.nan) if valued else None
    reach = np.zeros(shape) if any(each.probabilities is not None for each in policies) else None
    starts, order = source[first.decision].starts, tuple(axes)
    for row, (policy, mine) in enumerate(zip(policies, own, strict=True)):
        spread = _Spread(policy.observed, mine, axes)
        choices[row] = spread(policy.choices)
        if values is not None and policy.values is not None:
            values[row] = np.where(spread.present[..., None], spread(policy.values), np.nan)
        if reach is not None:
            known = policy.probabilities is not None
            reach[row] = spread.present * (
                1 if policy.probabilities is None else spread(policy.probabilities)
            )
            for name in (each for each in axes if not (known and each in mine)):
                chances = _chances(unrolled, solution, name, starts + row, axes[name])
                reach[row] *= aligned(chances, (name,), order)
    periods = range(starts, starts + len(policies))
    return Policy(
        first.decision,
        first.options,
        (PERIOD, *axes),
        choices,
        values,
        reach,
        tuple(dict.fromkeys(name for each in policies for name in each.omitted)),
        levels={name: axis.levels for name, axis in axes.items() if axis.levels is not None},
        states={PERIOD: tuple(map(str, periods))}
        | {name: axis.rows for name, axis in axes.items() if axis.rows != source[name].states},
        sometimes_unseen=frozenset(name for name, axis in axes.items() if axis.is_masked),
    )


def _joined(axes: Sequence[_Axis]) -> _Axis:
    """One that has the rows of all."""
    longest = max(axes, key=lambda axis: len(axis.rows))
    if longest.levels is None:
        return longest
    levels = np.unique(np.concatenate([each.levels for each in axes if each.levels is not None]))
    names = (
        longest.rows[: len(levels)] if len(longest.levels) == len(levels) else level_names(levels)
    )
    return _Axis((*names, *[NOT_SEEN] * any(each.is_masked for each in axes)), levels)


class _Spread:
    """Lays one period's arrays over the axes of all. A row that it lacks goes like the nearest."""

    def __init__(
        self, observed: tuple[str, ...], own: Mapping[str, _Axis], axes: Mapping[str, _Axis]
    ) -> None:
        self._observed, self._order = observed, tuple(axes)
        self._picks: dict[int, Ints] = {}
        self.present = np.ones((1,) * len(axes), bool)
        for place, name in enumerate(observed):
            mine, whole = own[name], axes[name]
            if len(mine.rows) == len(whole.rows):
                continue
            picks = np.arange(len(whole.rows)).clip(max=len(mine.rows) - 1)
            present = np.arange(len(whole.rows)) < len(mine.rows)
            if mine.levels is not None and whole.levels is not None:
                picks[: len(whole.levels)] = nearest(mine.levels, whole.levels)
                present = np.append(np.isin(whole.levels, mine.levels), [mine.is_masked])
            self._picks[place] = picks
            self.present = self.present & aligned(present[: len(picks)], (name,), self._order)

    def __call__(self, table: Array) -> Array:
        for axis, picks in self._picks.items():
            table = table.take(picks, axis)
        options = (None,) * (table.ndim - len(self._observed))
        return aligned(table, self._observed + options, self._order + options)


def _chances(unrolled: Unrolled, solution: Solution, name: str, period: int, axis: _Axis) -> Floats:
    """Of the rows of an axis that a period has no need of. Even, where they are not known."""
    copy = unrolled.copy_of(name, period)
    marginal, even = solution.marginals.get(copy or ""), np.full(len(axis.rows), 1 / len(axis.rows))
    if copy is None or marginal is None or axis.is_masked:
        return even
    if axis.levels is None:
        return marginal
    places = nearest(axis.levels, np.array(unrolled.diagram[copy].state_values))
    return np.bincount(places, marginal, len(axis.rows)).astype(float)
