"""The policies of the plain decisions, over the user's nodes and options."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.arrays import Array, Floats
from engine.lowering import Lowered
from engine.model.plan import Step
from engine.model.policy import NOT_SEEN, Policy
from engine.solvers.valuation import Valuation


def named_policies(
    lowered: Lowered, valuation: Valuation, omitted: Mapping[int, list[int]]
) -> dict[str, Policy]:
    network, beliefs = valuation.network, valuation.beliefs
    plain, names = lowered.plain, network.names
    policies = {}
    for decision, choices in valuation.strategy.items():
        name, values = names[decision], beliefs.option_values.get(decision)
        if values is not None and network.multiplied:
            with np.errstate(over="ignore"):
                values = np.exp(values)
        policies[name] = Policy(
            name,
            plain[name].states,
            tuple([names[parent] for parent in network.parents[decision]]),
            choices,
            values,
            beliefs.reach.get(decision),
            tuple([names[node] for node in omitted.get(decision, ())]),
        )
    policies = {name: policies.get(name) or _given(lowered, name) for name in plain.decisions}
    if plain is lowered.diagram:
        return policies
    lifted = {lowered.origin(name): _as_drawn(lowered, each) for name, each in policies.items()}
    if followed := lowered.followed:
        lifted |= {n: replace(p, values=None, probabilities=None) for n, p in followed.items()}
        return {name: lifted[name] for name in lowered.diagram.decisions}
    if lowered.planned:
        return _under_plan(lowered, lifted, beliefs.marginals[names.index(lowered.route)])
    return lifted


def _under_plan(lowered: Lowered, fixed: dict[str, Policy], paths: Floats) -> dict[str, Policy]:
    """The kept policies, and their plan with its present probabilities and without its values."""
    chances = iter(paths.tolist())

    def reweighted(step: Step | None) -> tuple[Step | None, float]:
        if step is None:
            return None, next(chances)
        onward = {outcome: reweighted(each) for outcome, each in step.branches.items()}
        chance = sum(each for _, each in onward.values())
        if not step.is_choice and len(onward) < len(lowered.plain[step.node].states):
            chance += next(chances)  # of the outcomes for which the plan has no branch
        values = None if step.values is None else np.full_like(step.values, np.nan)
        return Step(step.node, {o: each for o, (each, _) in onward.items()}, chance, values), chance

    kept = lowered.planned
    plan = reweighted(next(kept[name].plan for name in kept if name not in fixed))[0]
    return {
        name: replace(fixed.get(name) or kept[name], values=None, probabilities=None, plan=plan)
        for name in lowered.diagram.decisions
    }


def _given(lowered: Lowered, name: str) -> Policy:
    """The policy of a decision that was not open to choice."""
    node, keep = lowered.plain[name], lowered.keep
    if node.finding is not None:
        return Policy(name, node.states, (), np.array(node.state_index(node.finding)))
    if name in keep and node.is_free:
        return Policy(name, node.states, keep[name].parents, keep[name].used_choices)
    if node.table is not None:
        return Policy(name, node.states, node.parents, np.asarray(node.table.argmax(-1)))
    return Policy(name, node.states, (), np.array(0))


def _as_drawn(lowered: Lowered, policy: Policy) -> Policy:
    """Masks give way to the nodes that they copy, and a chooser to what is then done."""
    name, plain = lowered.origin(policy.decision), lowered.plain
    done = plain[name] if name != policy.decision else None
    rows = _Rows(
        lowered,
        lowered.sights.get(name, {}),
        [*policy.observed, *(done.parents[:-1] if done else ())],
    )
    index = tuple(map(rows.states_of, policy.observed))

    def picked(table: Array, *tail: int) -> Array:
        whole = np.broadcast_to(
            table, (*(len(plain[each].states) for each in policy.observed), *tail)
        )
        return np.broadcast_to(whole[index], (*rows.shape, *tail))

    choices, options = picked(policy.choices), len(policy.options)
    values = None if policy.values is None else picked(policy.values, options)
    # Over an axis that the solver had no need of, it is not known how the probability divides.
    divided = all(
        size == 1 or seen in map(lowered.origin, policy.observed)
        for seen, size in rows.sizes.items()
    )
    reach = picked(policy.probabilities) if policy.probabilities is not None and divided else None
    if done:
        taken = done.cells.argmax(-1)[tuple(map(rows.states_of, done.parents[:-1]))]
        taken = np.broadcast_to(taken, (*rows.shape, options))
        choices = np.take_along_axis(taken, choices[..., None], -1)[..., 0]
        if values is not None:
            leads_to = taken[..., None, :] == np.arange(len(done.states))[:, None]
            values = np.where(
                leads_to.any(-1), np.take_along_axis(values, leads_to.argmax(-1), -1), np.nan
            )
    lifted = Policy(
        name, plain[name].states, tuple(rows.sizes), choices, values, reach,
        tuple(dict.fromkeys(map(lowered.origin, policy.omitted))), order=lowered.order,
    )  # fmt: skip
    return with_states(lowered, lifted)


def with_states(lowered: Lowered, policy: Policy) -> Policy:
    """Name the rows of each axis that are not simply its node's states."""
    states, unseen = {}, set()
    for name, size in zip(policy.observed, policy.choices.shape, strict=True):
        rows = lowered.plain[name].states
        if size > len(rows):
            rows = (*rows, NOT_SEEN)
            unseen.add(name)
        if rows != lowered.diagram[name].states:
            states[name] = rows
    levels = {name: lowered.levels[name] for name in policy.observed if name in lowered.levels}
    return replace(policy, states=states, levels=levels, sometimes_unseen=frozenset(unseen))


class _Rows:
    """One axis for each of the user's nodes behind some plain ones that a decision sees.

    A decision may remember an older mask of a node beside a newer one, from which it follows.
    """

    def __init__(self, lowered: Lowered, sights: Mapping[str, str], seen: list[str]) -> None:
        self._lowered, self._sights = lowered, sights
        self.sizes: dict[str, int] = {}
        for name in seen:  # which grows, with what older masks depend on
            source = lowered.origin(name)
            newest = sights.get(source, source)
            if lowered.plain[name].finding is None:
                self.sizes.setdefault(source, len(lowered.plain[newest].states))
            if name != newest:
                seen += lowered.masks[name].seen.scope
        self.shape = tuple(self.sizes.values())
        self._grids = dict(zip(self.sizes, np.indices(self.shape, sparse=True), strict=True))

    def states_of(self, name: str) -> Array:
        """A plain node's state in each row."""
        node, source = self._lowered.plain[name], self._lowered.origin(name)
        if node.finding is not None:
            return np.array(node.state_index(node.finding))
        if name == self._sights.get(source, source):
            return np.asarray(self._grids[source])
        scope, seen = self._lowered.masks[name].seen
        shown = seen[tuple(map(self.states_of, scope))]
        return np.where(shown, self._grids[source], len(node.states) - 1)
