"""Continuous models with known answers: ``python -m benchmarks.continuous [errors|large|team]``."""

import resource
import statistics
import time

import engine
from benchmarks.parts import run_named
from engine.continuous.warming import warm_up
from tests.support import continuous


def timed(diagram: engine.Diagram, **options: object) -> tuple[engine.Solution, float]:
    start = time.perf_counter()
    return engine.solve(diagram, **options), time.perf_counter() - start


def errors(seeds: int = 3) -> None:
    """How far the truth lies, in units of the stated error."""
    ratios, misses, seconds = [], [], []
    for name, make in continuous.PROBLEMS.items():
        for seed in range(seeds):
            diagram, truth = make()
            found, took = timed(diagram, seed=seed)
            miss = abs(found.value - truth)
            ratios.append((miss / (found.grid_error + found.standard_error), name))
            misses.append((miss / abs(truth), name))
            seconds.append((took, name))
    print(f"{len(continuous.PROBLEMS)} problems, {seeds} seeds each")
    for what, each in (("miss / stated error", ratios), ("miss / truth", misses), ("s", seconds)):
        median = statistics.median(value for value, _ in each)
        print(
            f"{what}: median {median:.2g}; largest",
            *(f"{v:.2g} ({n})" for v, n in sorted(each)[-3:]),
        )
    print("over 0.1%:", sorted({name for miss, name in misses if miss > 1e-3}))


def large() -> None:
    print("| model | miss | grid_error | s |\n|---|--:|--:|--:|")
    cases = {
        "newsvendor": (continuous.newsvendor(), -35.09966638649737),
        **{f"{n} inputs": continuous.many_inputs(n) for n in (30, 120, 240)},
        "30 inputs, entangled": continuous.entangled(),
        "put, 50 dates": (continuous.put(36, 40, 0.06, 0.2, 1, 50), 4.4778),
    }
    for name, (diagram, truth) in cases.items():
        found, took = timed(diagram)
        miss, error = abs(found.value / truth - 1), found.grid_error / abs(truth)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {name} | {miss:.1e} | {error:.1e} | {took:.2f} | peak so far {peak:.0f} MB")


def team() -> None:
    for reach, seed in ((20, 0), (30, 1), (50, 2)):
        found, took = timed(continuous.witsenhausen(reach=reach), time_limit=55, seed=seed)
        print(f"within ±{reach}: {-found.value:.5f} ± {found.standard_error:.5f} in {took:.0f} s")


if __name__ == "__main__":
    engine.warm_up()
    warm_up()
    run_named(errors, large, team)
