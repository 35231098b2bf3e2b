"""A decision's policy, in the user's names."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Array, Floats, varying
from engine.model.plan import Step
from engine.model.policy_graph import BELIEF, PolicyGraph
from engine.wording import amount

NOT_SEEN = "(not seen)"


@dataclass(frozen=True, eq=False)
class Policy:
    """What to do at one decision.

    The arrays have an axis for each of ``observed``: the observations that could matter.
    ``parents`` and ``actions`` give the same policy over those that do change the choice.
    """

    decision: str
    options: tuple[str, ...]  # with n/a last, if the decision may not happen
    observed: tuple[str, ...]
    choices: Array  # [observed...]: the index of the chosen option
    values: Floats | None = None  # [observed..., option]; NaN if it cannot arise or be taken
    probabilities: Floats | None = None  # [observed...]: how often the strategy gets there
    omitted: tuple[str, ...] = ()  # observations that could matter but did not fit in the table
    # For each calculation among the observed, its values, which stand in for states.
    levels: Mapping[str, Floats] = field(default_factory=dict)
    # The names of the rows of each axis on which they are not just the node's states.
    states: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    sometimes_unseen: frozenset[str] = frozenset()  # the axes whose last row is NOT_SEEN
    # With a free order, a policy holds only within its strategy: a plan, or else one fixed order.
    plan: Step | None = None
    order: tuple[str, ...] = ()
    # The axes whose levels are points of a continuum. ``continuous.rules`` reads between them.
    continuous: frozenset[str] = frozenset()
    # For a decision on an amount: the best in each row, NaN where the decision does not happen.
    # Its options are then the points of a grid, whose values are ``levels[decision]``.
    amounts: Floats | None = None
    # Even if it names one option throughout, it leaves no choice where that is not available.
    settles_all: bool = False
    # The strategy that it is a part of, if that was planned over beliefs. Where a table would be
    # too large, its one axis is ``BELIEF``: the state of this graph.
    graph: PolicyGraph | None = None

    @cached_property
    def _used(self) -> tuple[list[int], Array]:
        if self.amounts is None:
            return varying(self.choices)
        both = self.choices + 1j * np.nan_to_num(self.amounts)
        axes, slim = varying(both)
        return axes, slim.real.astype(np.int64)

    @cached_property
    def parents(self) -> tuple[str, ...]:
        return tuple(self.observed[axis] for axis in self._used[0])

    @property
    def used_choices(self) -> Array:
        """``choices`` with an axis for each of ``parents``."""
        return self._used[1]

    @property
    def actions(self) -> list[Any]:
        """The option or amount for each combination of ``parents``, the last varying fastest."""
        if self.amounts is not None:
            used = [slice(None) if name in self.parents else 0 for name in self.observed]
            amounts = self.amounts[(*used, ...)].ravel().tolist()
            return [self.options[-1] if math.isnan(each) else each for each in amounts]
        return list(np.array(self.options, dtype=object)[self.used_choices.ravel()])

    @cached_property
    def choices_by_state(self) -> Array | None:
        """The option in each state of its graph. None if it has no graph, or has left it."""
        graph, name = self.graph, self.decision
        if graph is None or name not in graph.turns:
            return None
        if BELIEF in self.observed:
            return self.choices
        same_axes = self.observed == tuple(each.node for each in graph.read_before(name))
        is_unchanged = same_axes and np.array_equal(graph.table(name), self.choices)
        return graph.turns[name].choices if is_unchanged else None

    def at_levels(self, levels: Mapping[str, Floats]) -> "Policy":
        """The policy for when the calculations that it sees take these values.

        While there are as many, they keep their rows, as states do when their numbers change.
        Otherwise each goes like the nearest old value.
        """
        choices, moved = self.choices, {n: levels[n] for n in self.levels if n in levels}
        for axis, seen in enumerate(self.observed):
            if seen in moved and len(old := self.levels[seen]) != len(moved[seen]):
                rows = np.searchsorted((old[:-1] + old[1:]) / 2, moved[seen])
                choices = choices.take([*rows, *range(len(old), choices.shape[axis])], axis)
        if choices is self.choices:
            return self
        levels = {**self.levels, **moved}
        return replace(self, choices=choices, levels=levels, values=None, probabilities=None)


Policies = Mapping[str, Policy]


def level_names(levels: Floats) -> tuple[str, ...]:
    """A calculation's values in writing, with no more digits than it takes to tell them apart."""
    for digits in range(6, 18):
        names = tuple(amount(level, digits=digits) for level in levels.tolist())
        if len(set(names)) == len(names):
            break
    return names
