"""The optimum of a soluble diagram: one zero-temperature sweep, last decision first.

The sweep compares options on the total of all utilities, under uniform earlier policies, and costs
about two passes over the tree. Where a large total may have hidden a difference, it is made again
with each decision judged only on the utilities that bear on it.
"""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Array, Floats
from engine.compiler.plan import UP
from engine.compiler.stakes import Stakes
from engine.inference import visits
from engine.inference.messages import Messages, Update
from engine.solvers import penalties
from engine.solvers.run import Run

_DROWNS = 1e4  # a total this many times the finest score rounds it to fewer than nine digits
_GAP = 100  # between the sizes of utilities
_LONG_CHAIN = 32  # decisions; with fewer, recomputing the messages for each costs little
_BEST = Update(visits.BEST)


def solve_exactly(run: Run) -> None:
    """Needs uniform policies to start from: they reach every row that any strategy can."""
    messages = run.messages
    messages.sweep(_BEST, run.compiled.backward)
    if _in_doubt(messages):
        _sweep_on_stakes(run)
    run.best, run.best_value = messages.choices.copy(), messages.value()
    run.upper_bound, run.converged, run.ending = run.best_value, True, "finished"


def _in_doubt(messages: Messages) -> bool:
    """A total that is large only because it has many terms hides nothing that matters."""
    if not messages.close_call > _DROWNS * messages.finest:
        return False
    sizes = np.abs(messages.scores[np.isfinite(messages.scores) & (messages.scores != 0)])
    # Among many scores, a few are tiny by chance.
    small = min(float(np.quantile(sizes, 0.01, method="lower")), _DROWNS * messages.finest)
    return bool(sizes.max() > _DROWNS * small)


def _sweep_on_stakes(run: Run) -> None:
    messages, network = run.messages, run.network
    _respond_to_stakes(run, network.scores, 0)
    if _in_doubt(messages) and (caps := penalties.caps(network)):
        # All of some row's options are penalised. Capped, they differ, and a tie keeps the choice.
        _respond_to_stakes(run, penalties.capped(network, caps[0]), 0)
        _respond_to_stakes(run, network.scores, messages.choices.copy())
    # Rows that are never reached keep their margins, at the level of the rows that are.
    at_stake, values = messages.option_values.copy(), messages.option_values
    messages.sweep(Update(visits.APPRAISE), run.plan.active_tour)
    for node, _, rows, entries in run.plan.policy_places:
        chosen = (
            np.arange(entries.start, entries.stop, network.sizes[node]) + messages.choices[rows]
        )
        with np.errstate(invalid="ignore"):
            rest = values[chosen] - at_stake[chosen]
        rest = rest[np.isfinite(rest)]
        values[entries] = at_stake[entries] + (rest.mean() if len(rest) else 0)


def _respond_to_stakes(run: Run, scores: Mapping[int, Floats], choices: Array | int) -> None:
    """Small utilities hide nothing, so they stay on, which spares recomputing messages."""
    messages, plan, stakes = run.messages, run.plan, Stakes(run.network)
    messages.restart()
    messages.load_scores(scores)
    messages.choices[:] = choices
    utilities = np.array(plan.nodes[plan.first_utility :])
    starts = plan.branches[plan.first_utility : len(plan.nodes), UP]
    sizes = np.abs(np.nan_to_num(messages.scores, neginf=0))
    largest = np.maximum.reduceat(sizes, starts - starts[0])
    finest = np.minimum.reduceat(np.where(sizes > 0, sizes, np.inf), starts - starts[0])
    leaf_of = np.full(2 * len(run.network.names), -1)
    leaf_of[utilities] = np.arange(len(utilities))
    counted = np.ones(len(utilities), bool)
    at_stake, met = ~counted, ~counted  # now, and by any decision so far
    is_long, own, scale = len(run.compiled.backward) > _LONG_CHAIN, np.array([], int), 0.0
    for leaf in run.compiled.backward[:, None]:
        decision = plan.nodes[leaf[0]]
        more = stakes.beyond_the_last(decision) if is_long else None
        if more is None:
            at_stake = stakes.of(decision)[utilities]
            new = np.flatnonzero(at_stake & ~met & is_long)
        else:
            at_stake[new := leaf_of[more][leaf_of[more] >= 0]] = True
        met[new] = True
        own = new if len(new) else own[at_stake[own]]
        if more is None or not counted[own].all() or (finest[own] < scale).any():
            scale = _scale(finest[at_stake], finest[own], messages.finest)
            wanted = at_stake | (largest < _DROWNS * scale)
            if (at_stake & ~counted).any() or (counted & ~wanted).any():
                messages.count_only(counted := wanted)
        messages.sweep(_BEST, leaf)
        run.checkpoint()
    messages.load_scores(scores)


def _scale(at_stake: Floats, own: Floats, finest: float) -> float:
    """The size of the differences that a decision weighs, given each utility's smallest score.

    In a discounted chain it grows with the decision's own utilities, those that later ones lack.
    A gap in the sizes ends that, for what lies above it may be a penalty.
    """
    sizes = np.sort(at_stake[np.isfinite(at_stake)])
    if not len(sizes) or not np.isfinite(own).any():
        return finest
    gaps = np.flatnonzero(sizes[1:] > _GAP * sizes[:-1])
    return float(min(own.min(), sizes[gaps[0] if len(gaps) else -1]))
