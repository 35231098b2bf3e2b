"""The named methods. Each is a rule for updating policies, on the same messages.

A sweep on a tree costs about two passes of messages. The rules are those of Liu and Ihler, "Belief
Propagation for Structured Decision Making" (2012), and the single policy updating of Lauritzen and
Nilsson, "Representing and Solving Decision Problems with Limited Information" (2001).
"""

from collections.abc import Callable

from engine.inference import visits
from engine.inference.messages import TREMBLE, Update
from engine.options import Method, Options
from engine.solvers.run import Run

# The update and its temperature at sweep t = 1, 2, …
UpdateRule = Callable[[int], tuple[Update, float]]


def update_rule(method: Method, options: Options) -> UpdateRule:
    rules: dict[Method, UpdateRule] = {
        "meu-bp": lambda t: _meu_bp(options.epsilon),
        "annealed": lambda t: _meu_bp(1 / t),
        "perturbed": lambda t: _meu_bp(1 / t, noise=1 / t),
        "proximal": lambda t: _proximal(1),
        "proximal-harmonic": lambda t: _proximal(1 / t),
        "spu": best_responses,
    }
    return rules[method]


def best_responses(sweep: int) -> tuple[Update, float]:
    return Update(visits.BEST, TREMBLE), 0


def _meu_bp(epsilon: float, noise: float = 0.0) -> tuple[Update, float]:
    """The policy is b^(1/ε), and outgoing messages carry it to the power 1 − ε."""
    if epsilon < 1e-12:
        return Update(visits.SHARE, TREMBLE), 0
    return Update(visits.POWER, TREMBLE, 0, 1 / epsilon, 1 - epsilon, noise), epsilon


def _proximal(weight: float) -> tuple[Update, float]:
    """Together, the policies become themselves times b^(1/w)."""
    return Update(visits.POWER, gain=1 / weight, exponent=1 - weight), weight


def run_method(run: Run) -> None:
    """The method named in the options, from uniform policies and then from random ones."""
    options = run.options
    for start in range(1 + options.restarts):
        if start:  # a run begins at uniform policies, with its first pass done
            run.begin()
            run.randomise(visits.SHAKE if options.method == "spu" else visits.SCRAMBLE)
        before = run.best
        converged = iterate(run, update_rule(options.method, options), options.max_sweeps)
        if not start or run.best is not before:
            run.converged = converged
    run.ending = "finished" if run.converged else "sweep limit"


def iterate(run: Run, updates: UpdateRule, most_sweeps: int) -> bool:
    """Sweep until nothing changes, offering the nearest deterministic strategy each time."""
    for sweep in range(1, most_sweeps + 1):
        update, temperature = updates(sweep)
        residual = run.sweep(update)
        value = run.offer()
        if update.action == visits.POWER and update.memory:
            value = run.messages.value()  # the messages carry true, though random, policies
        run.report(value, residual, temperature)
        if residual <= run.options.tolerance:
            run.offer(wins_ties=True)  # at a fixed point, even the unreached rows are well chosen
            if update.action == visits.POWER or not run.stop_trembling(value):
                return True
    return False
