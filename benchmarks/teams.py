"""Bounds and proofs for teams: ``python -m benchmarks.teams [files] [sensors] [memory]``.

Each diagram gets the default 10 s. All three parts take about five minutes.
"""

import math

import engine
from benchmarks import families
from benchmarks.parts import run_named
from benchmarks.peers import references
from benchmarks.team_problems import broadcast, random_team, recycling, tiger


def report(diagrams: dict[str, engine.Diagram]) -> None:
    """The gap of a product is that of its logarithm."""
    print("| diagram | value | bound | gap | proved in, s |")
    print("|---|--:|--:|--:|--:|")
    for name, diagram in diagrams.items():
        solution = engine.solve(diagram)
        value, bound = solution.value, solution.upper_bound
        gap = math.log(bound / value) if diagram.combination == "product" else bound - value
        proof = f"{solution.seconds:.2f}" if solution.guarantee == "optimal" else "no"
        print(f"| {name} | {value:.6g} | {bound:.6g} | {gap:.4f} | {proof} |", flush=True)


def files() -> None:
    found = [*references("memory", "sensors"), *references("memory", "two_agent")]
    found += references("", "limited/relay_20")
    report({path.stem: engine.load(path) for path, _ in found})


def sensors() -> None:
    grids = [(2, 2, seed) for seed in range(5)]
    grids += [(3, 3, 1), (3, 3, 2), (4, 4, 1), (3, 8, 1), (5, 5, 1), (5, 5, 2), (7, 7, 1)]
    report(
        {
            f"sensors {rows} × {columns}, seed {seed}": engine.sensor_network(
                rows, columns, seed=seed
            )
            for rows, columns, seed in grids
        }
        | {f"relay {size}": families.relay(size, seed=size) for size in (20, 40)}
    )


def memory() -> None:
    report(
        {f"tiger, {horizon} stages": tiger().staged(horizon) for horizon in (4, 5, 6, 7)}
        | {
            "tiger as a frame, 6": tiger().framed(6),
            "tiger with unequal hearing, 5": tiger((0.9, 0.75)).staged(5),
            "tiger with three agents, 4": tiger((0.85, 0.8, 0.9)).staged(4),
            "broadcast channel, 8": broadcast().staged(8),
            "broadcast with three nodes, 5": broadcast((0.7, 0.4, 0.2)).staged(5, True),
            "recycling robots as a frame, 8": recycling().framed(8),
            "random team, 4": random_team().staged(4),
            "random team, 5": random_team().staged(5),
        }
    )


if __name__ == "__main__":
    engine.warm_up()
    run_named(files, sensors, memory)
