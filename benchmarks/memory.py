"""A hidden state and many stages: ``python -m benchmarks.memory [files] [fresh] [forgetting]``.

All three parts take about three minutes.
"""

from dataclasses import replace

import engine
from benchmarks import families
from benchmarks.parts import run_named
from benchmarks.peers import references
from tests.support import hidden


def compare(diagrams: list[tuple[str, engine.Diagram, str]]) -> None:
    print("| diagram | best known | ours | gap, % | most states | s |\n|---|--:|--:|--:|--:|--:|")
    for name, diagram, best_known in diagrams:
        solution = engine.solve(diagram)
        gap = "proved" if not solution.gap else f"{100 * solution.gap / abs(solution.value):.2g}"
        turns = solution.policy_graph.turns.values() if solution.policy_graph else ()
        states = max((len(turn.choices) for turn in turns), default="tables")
        cells = name, best_known, f"{solution.value:.6f}", gap, states, f"{solution.seconds:.1f}"
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def files() -> None:
    found = references("memory", "hidden")
    compare([(path.stem, engine.load(path), row["best_known"]) for path, row in found])


def fresh() -> None:
    sizes = [(100, 3, 1), (100, 4, 2), (100, 4, 3), (30, 5, 4), (100, 6, 5)]
    diagrams = {
        "{} stages, {} states, seed {}".format(*size): hidden.hidden_process(*size)
        for size in sizes
    }
    diagrams["100 stages, 4 states, varying tables"] = hidden.hidden_process(100, 4, 6, True)
    diagrams["30 stages, a state of two nodes"] = hidden.tangled_process(5, stages=30)
    diagrams["a machine over 100 periods"] = hidden.machine(100)
    compare([(name, diagram, "") for name, diagram in diagrams.items()])


def forgetting() -> None:
    """Remembering more should never score less, nor make a short time limit overrun."""
    print("| diagram | time limit | limited recall | perfect recall | s |\n|---|--:|--:|--:|--:|")
    for side, seconds in ((10, 10), (30, 10), (30, 0.1)):
        diagrams = (replace(families.lattice(side), recall=r) for r in ("limited", "perfect"))
        both = [engine.solve(diagram, time_limit=seconds) for diagram in diagrams]
        values = " | ".join(f"{each.value:.2f} ± {each.standard_error:.2f}" for each in both)
        print(f"| lattice_{side} | {seconds} | {values} | {both[1].seconds:.2f} |", flush=True)


if __name__ == "__main__":
    engine.warm_up()
    run_named(files, fresh, forgetting)
