"""Getting the kernels ready ahead of time, by solving a toy of each kind."""

import math
import multiprocessing

import numpy as np

from engine import jit
from engine.bounds import tighten
from engine.compiler.network import Network
from engine.deadline import Stop
from engine.inference import large_tables, sampling
from engine.options import Options
from engine.solvers.hidden import search
from engine.solvers.run import Clock
from engine.solvers.solver import NetworkSolver

_POLL_SECONDS = 0.1


def warm_up() -> None:
    """Compile the kernels, or load them from the cache, so that no later solve has to wait."""
    with jit.loading("now"):
        _solve_toys()


def warm_up_aside(stop: Stop) -> None:
    """Any compiling is left to another process, since it would hold up this one's other threads."""
    try:
        with jit.loading("from the cache"):
            _solve_toys()
    except jit.NotCached:
        compiler = multiprocessing.get_context("spawn").Process(target=warm_up, daemon=True)
        compiler.start()
        while compiler.is_alive() and not stop.stopped:
            compiler.join(_POLL_SECONDS)
        compiler.terminate()
        stop.raise_if_stopped()
        warm_up()


def _solve_toys() -> None:
    side = math.isqrt(large_tables.LARGE) + 1
    betting_on_a_die = Network(
        names=("Die", "Copy", "Bet", "Stake", "Prize"),
        sizes=[side, side, 2, 1, 1],
        parents=[(), (0,), (0,), (0, 2), (1,)],
        tables={0: np.full(side, 1 / side), 1: np.eye(side)},
        scores={3: np.eye(side, 2), 4: np.ones(side)},
        decisions=(2,),
    )
    NetworkSolver().solve(betting_on_a_die, Options(), Clock(math.inf, None))
    tighten.warm_up()
    sampling.warm_up()
    search.load_kernels()
