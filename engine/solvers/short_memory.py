"""Remembering more must never score less.

A search among wide policies can do worse than one in which each decision sees just its drawn
parents. So where perfect recall is not solved exactly, that search comes first, and its strategy
stands unless the wider one beats it.
"""

from collections.abc import Callable
from dataclasses import replace

from engine.arrays import aligned
from engine.compiler.choice import (
    ENTRIES_PER_SECOND,
    Compiled,
    approximated,
    compile_network,
    is_pressed,
)
from engine.compiler.network import Network, Strategy
from engine.compiler.ordering import ENTRIES_PER_VARIABLE
from engine.compiler.relevance import Relevance
from engine.options import Options
from engine.solvers import rollouts
from engine.solvers.valuation import Valuation

_ORDERINGS = 12  # that take about as long as compiling the wide policies
_FOR_COMPILING, _ALWAYS_AFFORDABLE = 0.1, 0.1  # of the time limit; seconds
_SHARE, _SHARE_BY_BP_ALONE = 0.2, 0.5  # of the time limit


def time_share(network: Network, relevance: Relevance, options: Options) -> float:
    """For the search with short memory: 0 if memory is of no use, and 1 if it is the only one."""
    drawn, needed = network.parents, relevance.requisite
    if all(set(needed[decision]) <= set(drawn[decision]) for decision in network.decisions):
        return 0.0
    compiling = _ORDERINGS * ENTRIES_PER_VARIABLE * len(network.names) / ENTRIES_PER_SECOND
    if compiling > max(_FOR_COMPILING * options.time_limit, _ALWAYS_AFFORDABLE):
        return 1.0
    can_refit = rollouts.affordable_batches(network, _SHARE * options.time_limit)
    return _SHARE if can_refit else _SHARE_BY_BP_ALONE


def narrowed_to_drawn(
    network: Network, relevance: Relevance, options: Options, check: Callable[[], None]
) -> Compiled:
    """The graph of limited recall, with bounds that are still about perfect recall."""
    forgetful = replace(network, revealed=None)
    if is_pressed(network, options):  # nor is there time to ask which of those parents matter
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
