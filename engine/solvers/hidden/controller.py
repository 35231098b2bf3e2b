"""A strategy as a few states before each stage, made from the planner's value vectors."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Bools, Floats, Ints
from engine.compiler.stages import Process, Stage
from engine.jit import inner, kernel
from engine.solvers.hidden.steps import (
    best_vectors,
    distinct,
    expected_rewards,
    successors,
    taking,
    vectors_of,
)

# For each stage, [state, outcome]: the next stage's state, or −1 for an option that is not taken.
Controller = Sequence[Ints]


def compact(process: Process, vectors: Sequence[Floats], loss: float, most: int) -> Controller:
    """Each case goes to the vector that serves it best. Vectors that add least are dropped, for
    this much ``loss`` of worth in all, and until no stage has more than ``most`` states.
    """
    controller, beliefs = [], np.ones((1, 1))
    for place, stage in enumerate(process.stages):
        onward, following = successors(stage, beliefs), vectors[place + 1]
        best, worth = best_vectors(following, onward)
        if stage.is_choice:
            best = taking((worth + expected_rewards(stage, beliefs)).argmax(1), best)
        cases = best >= 0
        rivals = following[np.unique(best[cases])]
        worths = np.einsum("cs,vs->cv", onward[cases], rivals)
        served = np.zeros(len(worths), np.int64)
        loss -= _thin_out(worths, max(0.0, loss) / (len(process.stages) - place), most, served)
        best[cases] = np.unique(served, return_inverse=True)[1]
        controller.append(best)
        beliefs = gathered(best, onward)
    return tidied(process, controller)


def tidied(process: Process, controller: Controller) -> Controller:
    """Without the states that cannot be reached, and with one for all that act alike.

    An outcome that cannot arise in a state goes like the likeliest one.
    """
    reached, beliefs, kept = [], np.ones((1, 1)), np.zeros(1, np.int64)
    for stage, whole in zip(process.stages, controller, strict=True):
        links, onward = whole[kept], successors(stage, beliefs, stage.chances)
        if not stage.is_choice:
            masses = onward.sum(-1)
            likeliest = np.take_along_axis(links, masses.argmax(1)[:, None], 1)
            links = np.where(masses > 0, links, likeliest)
        kept, places = np.unique(links[links >= 0], return_inverse=True)
        links[links >= 0] = places
        reached.append(links)
        beliefs = gathered(links, onward)
        beliefs /= beliefs.sum(1, keepdims=True)  # so that a rare state does not underflow
    merged, places = [], np.zeros(len(kept), np.int64)
    for links in reversed(reached):
        rows, places = distinct(np.where(links < 0, -1, places[links]))
        merged.append(rows)
    return merged[::-1]


def gathered(links: Ints, onward: Floats) -> Floats:
    """The sum of what comes to each next state."""
    totals = np.zeros((links.max() + 1, onward.shape[-1]))
    _gather(np.ascontiguousarray(links), onward, totals)
    return totals


def own_vectors(process: Process, controller: Controller) -> list[Floats]:
    """The worth of each state of the controller, before each stage and after the last."""
    vectors = [np.full((1, 1), process.final_worth)]
    for stage, links in zip(process.stages[::-1], controller[::-1], strict=True):
        vectors.append(vectors_of(stage, links, vectors[-1]))
    return vectors[::-1]


def is_heeded(stage: Stage, links: Ints) -> bool:
    """Whether the controller ever goes by what it sees in this stage."""
    return not stage.is_choice and bool((links != links[:, :1]).any())


@kernel
def _gather(links: Ints, onward: Floats, totals: Floats) -> None:
    for state in range(len(links)):
        for outcome in range(links.shape[1]):
            for hidden in range(totals.shape[1] if links[state, outcome] >= 0 else 0):
                totals[links[state, outcome], hidden] += onward[state, outcome, hidden]


@kernel
def _thin_out(worths: Floats, allowed: float, most: int, best: Ints) -> float:
    """Leaves each case's vector in ``best``, and returns the loss. ``worths`` is [case, vector]."""
    cases, count = worths.shape
    alive, second = np.ones(count, np.bool_), np.zeros(cases, np.int64)
    for case in range(cases):
        best[case], second[case] = _best_two(worths[case], alive)
    losses, lost = np.empty(count), 0.0
    for left in range(count, 1, -1):
        for vector in range(count):
            losses[vector] = 0.0 if alive[vector] else np.inf
        for case in range(cases):
            high, low = worths[case, best[case]], worths[case, second[case]]
            losses[best[case]] += max(0.0, high - low - 1e-15 * abs(high))
        dropped = np.argmin(losses)
        if left <= most and lost + losses[dropped] > allowed:
            break
        lost += losses[dropped]
        alive[dropped] = False
        for case in range(cases):
            if dropped in (best[case], second[case]):
                best[case], second[case] = _best_two(worths[case], alive)
    return lost


@inner
def _best_two(worths: Floats, alive: Bools) -> tuple[int, int]:
    first = second = -1
    for vector in range(len(worths)):
        if alive[vector] and (first < 0 or worths[vector] > worths[first]):
            first, second = vector, first
        elif alive[vector] and (second < 0 or worths[vector] > worths[second]):
            second = vector
    return first, second
