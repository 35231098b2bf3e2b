"""A repeated decision that follows one policy in every period.

No backward sweep finds such a policy, so candidates are valued one by one: all of them if they are
few, and otherwise those that differ in one row from the best so far. The optimum with a policy for
each period gives the first candidates, and a bound.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, product

import numpy as np

from engine.arrays import Array
from engine.errors import Cancelled
from engine.lift.periods import rolled_up
from engine.lift.solution import Solution
from engine.lowering.held import blank_policy
from engine.lowering.unrolling.policies import ever_available
from engine.lowering.unrolling.unrolled import Unrolled
from engine.model.diagram import Diagram
from engine.model.policy import Policies, Policy
from engine.model.time import PERIOD
from engine.solvers.records import Ending, Guarantee
from engine.solvers.run import Clock, quiet_clock
from engine.wording import quoted_list

Candidate = tuple[int, ...]  # the option in each row of each held policy
Solve = Callable[[Clock, Policies | None, Policies], Solution]  # of the unrolled diagram
_BOUND_SHARE = 0.3  # of the time limit
_TRIAL_SHARE = 0.1  # of the time left, for one candidate
# To try every candidate, their number times the unrolled nodes must be within this for each second
# of the time limit. It is counted, not timed, so that the answer is the same on every machine.
_NODES_PER_SECOND = 15_000
_OVERHEAD = 40  # nodes, that a solve costs however small the diagram is


def open_held_decisions(unrolled: Unrolled, keep: Policies) -> list[str]:
    return [n.name for n in unrolled.source if n.same_policy and n.is_free and n.name not in keep]


def best_held_policies(
    diagram: Diagram,
    unrolled: Unrolled,
    solve: Solve,
    clock: Clock,
    start: Policies | None,
    keep: Policies,
) -> Solution:
    names = open_held_decisions(unrolled, keep)
    blanks = [blank_policy(unrolled, name) for name in names]
    free = solve(quiet_clock(clock, _BOUND_SHARE * clock.time_limit), None, keep)
    search = _Search(unrolled, blanks, solve, clock, keep, free.upper_bound)
    seeds = [start] if start and all(name in start for name in names) else []
    with suppress(Cancelled, TimeoutError):
        for policies in (*seeds, rolled_up(unrolled, free).policies):
            for candidate in search.like(policies):
                search.offer(candidate)
        search.climb()
        work = math.prod(map(len, search.options)) * (len(unrolled.diagram) + _OVERHEAD)
        if work <= _NODES_PER_SECOND * clock.time_limit:
            search.try_all()
    return search.answer(diagram, unrolled)


class _Search:
    def __init__(
        self,
        unrolled: Unrolled,
        blanks: Sequence[Policy],
        solve: Solve,
        clock: Clock,
        keep: Policies,
        bound: float | None,
    ) -> None:
        self._blanks, self._solve, self._clock, self._keep = blanks, solve, clock, keep
        self._bound = math.inf if bound is None else bound
        rows = (row for each in blanks for row in ever_available(unrolled, each))
        self.options: list[list[int]] = [np.flatnonzero(row).tolist() for row in rows]
        self._tried: set[Candidate] = set()
        self._best: tuple[Candidate, Solution] | None = None
        self._highest = -math.inf  # of the candidates' own bounds
        self._exact = True  # every candidate was valued exactly, at its best
        self._climbed = self._exhausted = False

    def like(self, policies: Policies) -> Iterator[Candidate]:
        """What these policies do at some stages, and what they do most often."""
        tables = [_by_period(blank, policies.get(blank.decision)) for blank in self._blanks]
        commonest = (np.bincount(row).argmax() for table in tables for row in table.T)
        yield self._lawful(map(int, commonest))
        for stage in (0, 0.1, 0.5, 0.9):
            rows = (table[math.ceil(stage * (len(table) - 1))] for table in tables)
            yield self._lawful(np.concatenate(list(rows)).tolist())

    def _lawful(self, choices: Iterable[int]) -> Candidate:
        pairs = zip(choices, self.options, strict=True)
        return tuple(choice if choice in options else options[0] for choice, options in pairs)

    def offer(self, candidate: Candidate) -> bool:
        """Whether it is the new best. Raises ``TimeoutError`` when time is up."""
        if candidate in self._tried or self._meets_the_bound():
            return False
        if self._best and (self._clock.expired or self._clock.stopped):
            raise TimeoutError
        self._tried.add(candidate)
        limit = quiet_clock(self._clock, _TRIAL_SHARE * self._clock.seconds_left)
        found = self._solve(limit, None, {**self._keep, **self._policies(candidate)})
        self._highest = max(
            self._highest, math.inf if found.upper_bound is None else found.upper_bound
        )
        self._exact &= found.guarantee == "optimal"
        if self._best and not _exceeds(found.value, self._best[1].value):
            return False
        self._best, self._climbed = (candidate, found), False
        return True

    def climb(self) -> None:
        improving = True
        while improving:
            improving = False
            for row, options in enumerate(self.options):
                for option in options:
                    assert self._best is not None
                    best = self._best[0]
                    improving |= self.offer((*best[:row], option, *best[row + 1 :]))
        self._climbed = True

    def try_all(self) -> None:
        for candidate in () if self._meets_the_bound() else product(*self.options):
            self.offer(candidate)
        self._exhausted = not self._meets_the_bound()

    def answer(self, diagram: Diagram, unrolled: Unrolled) -> Solution:
        if self._best is None:
            raise Cancelled
        candidate, best = self._best
        bound = min(self._bound, self._highest) if self._exhausted else self._bound
        exact = not best.standard_error and not best.approximation
        proved = exact and not _exceeds(bound, best.value)
        local: Guarantee = "local" if self._climbed and self._exact else "none"
        held, notices = self._policies(candidate), best.notices
        if not proved and not best.approximation:
            notices += (
                f"One policy for all periods was sought for {quoted_list(list(held))}, among "
                f"{len(self._tried):,} tried."
                + " The bound is that of a policy for each period."
                * (bound == self._bound < math.inf),
            )
        clock = self._clock
        cut_short: Ending = (
            "stopped" if clock.stopped else "time limit" if clock.expired else "finished"
        )
        whole = replace(
            best,
            guarantee="approximate" if best.approximation else "optimal" if proved else local,
            upper_bound=best.value if proved else None if bound == math.inf else bound,
            converged=proved or self._climbed,
            ending="finished" if proved else cut_short,
            seconds=clock.seconds,
            notices=notices,
        )
        found = rolled_up(unrolled, whole)
        policies = {
            unrolled.origins[name].name if name in unrolled.origins else name: policy
            for name, policy in found.policies.items()
        }
        # One that is fixed where it can be is shown as it acts in each period.
        free = {name: policy for name, policy in held.items() if diagram[name].is_free}
        return replace(found, policies=policies | free)

    def _meets_the_bound(self) -> bool:
        return self._best is not None and not _exceeds(self._bound, self._best[1].value)

    def _policies(self, candidate: Candidate) -> dict[str, Policy]:
        ends = list(accumulate(each.choices.size for each in self._blanks))
        return {
            blank.decision: replace(blank, choices=rows.reshape(blank.choices.shape))
            for blank, rows in zip(self._blanks, np.split(np.array(candidate), ends), strict=False)
        }


def _exceeds(first: float, second: float) -> bool:
    """By more than rounding."""
    return first > second + 1e-11 * abs(second)


def _by_period(blank: Policy, policy: Policy | None) -> Array:
    """A policy's choices as ``[period, row of the blank]``, with other axes at their first rows."""
    if policy is None:
        return blank.choices.reshape(1, -1)
    sizes = dict(zip(policy.observed, policy.choices.shape, strict=True))
    shape = (sizes.get(PERIOD, 1), *blank.choices.shape)
    grids = dict(zip((PERIOD, *blank.observed), np.indices(shape), strict=True))
    index = tuple(np.minimum(grids.get(name, 0), size - 1) for name, size in sizes.items())
    choices = np.broadcast_to(policy.choices[index], shape).reshape(shape[0], -1)
    return np.where(choices < len(blank.options), choices, 0)
