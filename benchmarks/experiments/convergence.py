"""The methods run until they converge, and why ``proximal`` needs so long. All on the tree."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np

import engine
from benchmarks.experiments.studies import METHODS, NETWORKS, SHARES, SIGNAL_COSTS, SWEEPS
from benchmarks.experiments.tables import markdown, record, signed
from engine import Diagram, Solution
from engine.inference import kernels
from engine.inference.messages import Update
from engine.solvers import methods

MOST_SWEEPS, TOLERANCE = 10_000, 1e-4


def families() -> dict[str, list[Diagram]]:
    found = {
        "Random": [
            engine.random_limid(30, decision_share=share, states=3, seed=seed)
            for share in SHARES
            for seed in range(5)
        ],
        "Sensors": [
            engine.sensor_network(3, 3, signals="tree", signal_cost=cost, seed=seed)
            for seed, cost in enumerate(SIGNAL_COSTS * 2)
        ],
    }
    if (path := NETWORKS / "alarm.bif").is_file():
        found["alarm"] = [
            engine.diagnosis_problem(engine.load(path), decision_share=share, seed=seed)
            for share in SHARES[::2]
            for seed in range(5)
        ]
    return found


def solved(diagrams: list[Diagram], method: str, sweeps: int) -> list[Solution]:
    limits = {"max_sweeps": sweeps, "tolerance": TOLERANCE, "restarts": 1, "time_limit": 1e4}
    return [engine.solve(each, method=method, graph="tree", **limits) for each in diagrams]


def gauge(diagrams: list[Diagram]) -> Callable[[list[Solution]], np.ndarray]:
    """Gives the percentages by which some solutions beat SPU."""
    spu = np.array([each.value for each in solved(diagrams, "spu", MOST_SWEEPS)])
    return lambda found: 100 * (np.array([each.value for each in found]) / spu - 1)


def to_convergence(title: str, diagrams: list[Diagram]) -> str:
    gains, rows = gauge(diagrams), []
    for method in METHODS[1:]:
        early, late = (solved(diagrams, method, sweeps) for sweeps in (SWEEPS, MOST_SWEEPS))
        sweeps = np.median([each.history[-1].number for each in late]) / 2
        means = (signed(gains(each).mean()) for each in (early, late))
        converged = f"{sum(each.converged for each in late)} of {len(late)}"
        rows.append([f"`{method}`", *means, record(gains(late)), converged, f"{sweeps:,.0f}"])
    header = [title, f"After {SWEEPS}: mean %", "At the end: mean %", "Wins / losses", "Converged"]
    return markdown([*header, "Median sweeps a start"], rows)


def shifted_further(diagram: Diagram) -> Diagram:
    """An impossible loss as large as the total's range doubles that range, and changes no value."""
    span = sum(np.ptp(node.cells) for node in diagram.of_kind(engine.Kind.UTILITY))
    never = engine.chance("Never", ["no", "yes"], [1, 0])
    return replace(diagram, nodes=(*diagram, never, engine.utility("Loss", [0, -span], ["Never"])))


def in_turn(weight: float) -> tuple[Update, float]:
    """Each policy goes whole into the messages at once, so the next decision responds to it."""
    return Update(kernels.POWER, gain=1 / weight), weight


def causes(diagrams: list[Diagram]) -> str:
    gains, limits, rows = gauge(diagrams), (SWEEPS, 5 * SWEEPS, 20 * SWEEPS), []
    for name, own, rule in (
        ("as it is", diagrams, nullcontext()),
        ("one decision at a time", diagrams, patch.object(methods, "_proximal", in_turn)),
        ("shifted by the range again", list(map(shifted_further, diagrams)), nullcontext()),
    ):
        with rule:
            found = [solved(own, "proximal", sweeps) for sweeps in limits]
        rows.append([name, *(signed(gains(each).mean()) for each in found)])
    return markdown(["`proximal`, mean %", *(f"{each:,} sweeps" for each in limits)], rows)


if __name__ == "__main__":
    every = families()
    print(causes(every["Random"]), end="\n\n", flush=True)
    for family in every.items():
        print(to_convergence(*family), end="\n\n", flush=True)
