"""Remembering more must never score less.

A search among wide policies can do worse than one in which each decision sees just its drawn
parents. So where perfect recall is not solved exactly, the very search of limited recall comes
first, and its strategy stands unless wider policies beat it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from engine.arrays import aligned
from engine.compiler.choice import (
    Compiled,
    approximated,
    compile_network,
    is_pressed,
    seconds_to_prepare,
)
from engine.compiler.network import Network, Strategy
from engine.compiler.relevance import Relevance
from engine.options import Options
from engine.solvers import rollouts
from engine.solvers.valuation import Valuation

_TIMES_DEARER = 12  # it is to compile wide policies, which must be narrowed
_FOR_COMPILING, _ALWAYS_AFFORDABLE = 0.1, 0.1  # of the time limit; seconds
_SHARE, _SHARE_BY_BP_ALONE = 0.4, 0.6  # of the time limit

# Gives a strategy to go on from, once it is known what each decision of the network looks at.
Start = Callable[[Network], Strategy]


class Widening(NamedTuple):
    """How to go on to wider policies, after the search with short memory."""

    share: float  # of the time, which that search may take at most
    compile: Callable[[Options], Compiled]
    start: Start | None


def time_share(network: Network, relevance: Relevance, options: Options) -> float:
    """For the search with short memory: 0 if memory is of no use, and 1 if it is the only one."""
    drawn, needed = network.parents, relevance.requisite
    if all(set(needed[decision]) <= set(drawn[decision]) for decision in network.decisions):
        return 0.0
    compiling = _TIMES_DEARER * seconds_to_prepare(network)
    if compiling > max(_FOR_COMPILING * options.time_limit, _ALWAYS_AFFORDABLE):
        return 1.0
    can_refit = rollouts.affordable_batches(network, _SHARE / 2 * options.time_limit)
    return _SHARE if can_refit else _SHARE_BY_BP_ALONE


def narrowed_to_drawn(
    network: Network, relevance: Relevance, options: Options, check: Callable[[], None]
) -> Compiled:
    """The graph of limited recall, with bounds that are still about perfect recall."""
    forgetful = replace(network, revealed=None)
    if is_pressed(network, replace(options, time_limit=_FOR_COMPILING * options.time_limit)):
        # There is no time to ask which of those parents matter.
        drawn = Relevance({d: network.parents[d] for d in network.decisions}, relevance.groups)
        brief = approximated(forgetful, drawn, options, check)
    else:
        brief = compile_network(forgetful, options, check)
    compiled = Compiled(relevance, brief.parents, brief.plan)
    compiled.groups, compiled.backward = brief.groups, brief.backward
    return compiled


def carried_over(found: Valuation, network: Network) -> Strategy:
    """The nearest strategy in a network whose decisions see other things."""
    strategy = {}
    for decision in network.decisions:
        before, seen = found.network.parents[decision], network.parents[decision]
        choices = found.strategy[decision]
        slim = choices[(*(slice(None) if node in seen else 0 for node in before), ...)]
        strategy[decision] = aligned(slim, [node for node in before if node in seen], seen)
    return strategy


def is_beaten(short: Valuation, wide: Valuation) -> bool:
    """Between estimates, by more than their noise: to pick the higher would flatter it."""
    noise = short.standard_error + wide.standard_error
    return wide.value - noise >= short.value - 1e-13 * abs(short.value)
