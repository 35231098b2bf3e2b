"""Strategies and bounds: ``python -m benchmarks.quality [limited] [fresh] [uai] [large]``.

All four parts take about a quarter of an hour.
"""

import statistics
import threading
import time
from contextlib import suppress

import engine
from benchmarks import families
from benchmarks.parts import run_named
from benchmarks.peers import apart, pyagrum, references


def solved(diagram: engine.Diagram, options: dict) -> engine.Solution:
    engine.warm_up()
    return engine.solve(diagram, **options)


def compare(diagrams: list[tuple[str, engine.Diagram, float | None]]) -> None:
    print("| diagram | pyAgrum | SPU | proximal | ours, 2 s | ours, 10 s | bound | proved in, s |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    reached = dict.fromkeys(("pyAgrum", "SPU", "proximal", "ours, 2 s"), 0)
    proved = 0
    for name, diagram, best_known in diagrams:
        theirs = apart(pyagrum, diagram)[0]
        soft = solved(diagram, {"method": "proximal-harmonic", "max_sweeps": 60})
        values = [
            theirs and theirs[0],
            solved(diagram, {"method": "spu"}).value,
            soft.value,
            solved(diagram, {"time_limit": 2}).value,
        ]
        full = solved(diagram, {})
        best = full.value if best_known is None else best_known
        for column, value in zip(reached, values, strict=True):
            reached[column] += value is not None and value >= best - 1e-7 * abs(best)
        proved += full.guarantee == "optimal"
        cells = ["refuses" if v is None else f"{v:.4f}" for v in (*values, full.value)]
        proof = f"{full.seconds:.2f}" if full.guarantee == "optimal" else "no"
        print(f"| {name} | {' | '.join(cells)} | {full.upper_bound:.4f} | {proof} |", flush=True)
    print(f"Best known value reached, of {len(diagrams)}: {reached}. Proved optimal: {proved}.")


def limited() -> None:
    files = references("", "limited/")
    compare([(path.stem, engine.load(path), float(row["best_known"])) for path, row in files])


def fresh() -> None:
    compare(
        [
            (f"{make.__name__}_{size}", make(size, seed=seed), None)
            for seed, (make, size) in enumerate(
                [
                    *((families.short_memory, size) for size in (8, 15, 30)),
                    *((families.relay, size) for size in (4, 8, 15)),
                    *((families.lattice, size) for size in (3, 5, 7)),
                    *((engine.random_limid, size) for size in (20, 35, 50)),
                ],
                start=101,
            )
        ]
    )


def uai() -> None:
    print("| diagram | ours | guarantee | bound | published bound | gap ratio | s | MB |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    ratios, faults, proved, longest, most = [], [], 0, 0.0, 0.0
    files = references("uai")
    for path, row in files:
        solution, memory = apart(solved, engine.load(path), {})
        value, bound = solution.value, solution.upper_bound
        published, ratio = row["published_upper_bound"], ""
        if published:
            ratios.append(solution.gap / (float(published) - value))
            ratio = f"{ratios[-1]:.2f}"
        for fault, found in (
            ("above the published bound", published and bound > float(published)),
            ("below SPU", row["spu"] and value < float(row["spu"]) * (1 - 1e-5)),
            ("not the optimum", row["optimum"] and abs(value / float(row["optimum"]) - 1) > 1e-5),
        ):
            faults += [f"{path.stem}: {fault}"] if found else []
        proved += solution.guarantee == "optimal"
        longest, most = max(longest, solution.seconds), max(most, memory)
        print(
            f"| {path.stem} | {value:.4f} | {solution.guarantee} | {bound:.4f} | {published} "
            f"| {ratio} | {solution.seconds:.2f} | {memory:,.0f} |",
            flush=True,
        )
    if files:
        print(
            f"Proved {proved} of {len(files)}. Gap ratio: mean {statistics.mean(ratios):.3f}, "
            f"worst {max(ratios):.2f}. Longest {longest:.2f} s, most {most:,.0f} MB. "
            f"Faults: {faults or 'none'}."
        )


def stop_delay(diagram: engine.Diagram, after: float) -> float:
    monitor = engine.Monitor()
    threading.Timer(after, monitor.stop).start()
    started = time.perf_counter()
    with suppress(engine.Cancelled):
        engine.solve(diagram, monitor=monitor)
    return time.perf_counter() - started - after


def large() -> None:
    print("| diagram | best known | ours | bound | s | MB | slowest Stop, s |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    engine.warm_up()
    for path, row in references("", "large/"):
        diagram = engine.load(path)
        solution, memory = apart(solved, diagram, {})
        delay = max(stop_delay(diagram, after) for after in (0.1, 0.4, 1, 3, 8.7))
        print(
            f"| {path.stem} | {float(row['best_known']):.2f} ± {float(row['standard_error']):.2f} "
            f"| {solution.value:.2f} ± {solution.standard_error:.2f} | {solution.upper_bound:.2f} "
            f"| {solution.seconds:.2f} | {memory:,.0f} | {delay:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    run_named(limited, fresh, uai, large)
