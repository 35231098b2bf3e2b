"""Exact solves beside pyAgrum: ``python -m benchmarks.speed``.

Each side runs in its own process, warm, from a loaded diagram to the policies and all marginals.
Compiling the diagram is included.
"""

import math
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import engine
from benchmarks import families
from benchmarks.peers import apart, best_time, pyagrum, references
from meugui.resources import EXAMPLES

SLOW_ENOUGH = 0.05  # seconds that pyAgrum must need for a case to count in the mean


def cases() -> Iterator[tuple[str, str, engine.Diagram]]:
    for path, _ in references("", "soluble/"):
        yield "soluble", path.stem, engine.load(path)
    for path, row in references("uai"):
        if row["pyagrum_seconds"]:
            yield "uai", path.stem, engine.load(path)
    for name, diagram in {
        "many states": families.process(12, states=150, seed=11),
        "many states, 2 wide": families.process(5, width=2, states=20, seed=12),
        "many parents": families.many_parents(17, seed=13),
        "long chain": families.process(300, seed=14),  # at 400 stages pyAgrum's value is wrong
        "wide process": families.process(8, width=7, seed=15),
        "full memory": families.full_memory(6, seed=16),
        "deterministic": families.stock(10, 45, seed=17),
    }.items():
        yield "fresh", name, diagram


def ours(diagram: engine.Diagram) -> tuple[float, float]:
    engine.warm_up()
    return best_time(lambda: engine.solve(diagram).expected_utility)


def beside_pyagrum() -> None:
    print("| diagram | ours, ms | pyAgrum, ms | times faster | our peak, MB | pyAgrum's, MB |")
    print("|---|--:|--:|--:|--:|--:|")
    ratios: dict[str, list[float]] = {}
    for group, name, diagram in cases():
        (value, seconds), memory = apart(ours, diagram)
        result, their_memory = apart(pyagrum, diagram)
        if result is None:
            print(f"| {name} | {1e3 * seconds:,.1f} | refuses | | {memory:,.0f} | |")
            continue
        their_value, their_seconds = result
        assert math.isclose(value, their_value, rel_tol=1e-5), (name, value, their_value)
        ratio = their_seconds / seconds
        if their_seconds >= SLOW_ENOUGH or group == "soluble":
            ratios.setdefault(group, []).append(ratio)
        print(
            f"| {name} | {1e3 * seconds:,.1f} | {1e3 * their_seconds:,.1f} | {ratio:.1f} "
            f"| {memory:,.0f} | {their_memory:,.0f} |",
            flush=True,
        )
    ratios["all"] = [ratio for group in ratios.values() for ratio in group]
    for group, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{group}: {mean:.0f} times faster over {len(values)}, at least {min(values):.0f}")


def textbook() -> None:
    for path in sorted(Path(EXAMPLES).glob("*.meu")):
        print(f"{path.stem}: {1e3 * ours(engine.load(path))[1]:.2f} ms")


def solved_again() -> None:
    """The wildcatter, with the same ``Solver``, after each change of a parameter."""
    diagram, solver = engine.load(Path(EXAMPLES) / "oil_wildcatter.meu"), engine.Solver()
    prices = np.linspace(5, 20, 500).tolist()

    def variants() -> Iterator[engine.Diagram]:
        return (engine.set_parameters(diagram, {"test_price": price}) for price in prices)

    made = list(variants())
    alone = best_time(lambda: sum(solver.solve(each).value for each in made))[1]
    both = best_time(lambda: sum(solver.solve(each).value for each in variants()))[1]
    print(
        f"oil_wildcatter, solved again with a new parameter: {1e3 * alone / len(made):.2f} ms, "
        f"or {1e3 * both / len(made):.2f} ms with the change itself"
    )


def per_entry() -> None:
    """The first pass of a solve, beside NumPy scaling that pass's messages in place."""
    from engine.compiler.choice import compile_network
    from engine.inference.messages import Messages
    from engine.lowering.numbering import number

    network = number(families.process(6, width=8, states=4, seed=18))
    options = engine.Options(graph="tree", memory_limit=8000)
    compiled = compile_network(network, options, lambda: None)
    plan, network = compiled.plan, compiled.applied_to(network)
    messages = Messages(plan, network)

    def one_pass() -> float:
        messages.restart()
        return messages.value()

    seconds = best_time(one_pass)[1]
    cells = messages.cells[: plan.entries // 2]
    plain = best_time(lambda: np.multiply(cells, 1.0, out=cells)[0, 0])[1]
    print(
        f"One pass over {plan.work:,} cluster entries: {1e9 * seconds / plan.work:.2f} ns each, "
        f"or {1e9 * seconds / len(cells):.2f} ns for each of the {len(cells):,} entries stored. "
        f"NumPy: {1e9 * plain / len(cells):.2f} ns for each stored."
    )


if __name__ == "__main__":
    beside_pyagrum()
    textbook()
    solved_again()
    per_entry()
