"""Finding the marginals under a strategy in the way that the options ask for."""

import functools
import math
from dataclasses import replace

from engine.compiler.choice import affordable_loopy, allowance
from engine.compiler.plan import tree_plan
from engine.deadline import Deadline
from engine.errors import TooLarge
from engine.inference import beliefs, mean_field
from engine.inference.messages import Messages, collect
from engine.options import Options
from engine.solvers.run import interrupt_if_expired
from engine.solvers.valuation import Valuation

_GRACE = 0.1  # of the time limit, for beliefs after a search that used it all


def with_chosen_beliefs(valuation: Valuation, options: Options, deadline: Deadline) -> Valuation:
    """Raises Interrupted at Stop, or when the time is up."""
    if options.beliefs == "auto" or (options.beliefs == "tree" and valuation.exact_beliefs):
        return valuation
    check = functools.partial(interrupt_if_expired, deadline.share(1, _GRACE * options.time_limit))
    check()
    settled, exact = valuation.network.following(valuation.strategy), False
    if options.beliefs == "mean-field":
        marginals = mean_field.mean_field(settled, check)
    elif options.beliefs == "loopy":
        loopy = affordable_loopy(settled, options)
        messages = Messages(loopy, settled, check, damping=options.damping)
        messages.settle(options.max_sweeps, options.tolerance)
        marginals, exact = beliefs.read(messages).marginals, loopy.is_tree
    else:
        most = allowance(settled, options, math.inf, searching=False)
        plan = tree_plan(settled, range(len(settled.names)), most, check)
        if plan is None:
            raise TooLarge(
                f"Exact beliefs need more than {options.memory_limit:,} MB. "
                "Let the beliefs be automatic, or raise the memory limit."
            )
        messages = collect(Messages(plan, settled, check), options)
        marginals, exact = beliefs.read(messages).marginals, True
    exact = exact and (valuation.exact_beliefs or not valuation.network.decisions)
    found = replace(valuation.beliefs, marginals=marginals)
    return replace(valuation, beliefs=found, exact_beliefs=exact)
