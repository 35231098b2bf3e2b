"""The tables behind docs/experiments.md, as Markdown."""

import numpy as np

from benchmarks.experiments.studies import (
    GRAPHS,
    METHODS,
    Study,
    Variant,
    accuracy,
    channels,
    is_good,
    sensors,
)

KINDS = ("good → bad", "bad → bad", "good → good", "bad → good")
_TIE = 1e-6  # percent


def markdown(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def signed(gain: float) -> str:
    return "0.00" if abs(gain) < 0.005 else f"{gain:+.2f}".replace("-", "−")


def record(gains: np.ndarray) -> str:
    return f"{(gains > _TIE).sum()} / {(gains < -_TIE).sum()}"


def gains(study: Study) -> str:
    columns = ("mean %", "wins / losses", "worst %")
    header = ["Method", *(f"{graph.title()}: {name}" for graph in GRAPHS for name in columns)]
    rows = []
    for method in METHODS:
        rows.append([f"`{method}`"])
        for graph in GRAPHS:
            found = study.gains((graph, method))
            rows[-1] += [signed(found.mean()), record(found), signed(found.min())]
    loopy = study.solutions(("loopy", "spu"))
    everything = [s for graph in GRAPHS for m in METHODS for s in study.solutions((graph, m))]
    sampled = sum(solution.standard_error > 0 for solution in everything)
    values = f"{sampled} of {len(everything)} values are sampled" if sampled else "values are exact"
    return (
        f"{len(loopy)} diagrams, of which {sum(s.graph == 'loopy' for s in loopy)} have loops at a "
        f"cluster budget of {study.cluster_budget}; {values}.\n\n{markdown(header, rows)}"
    )


def signal_flow(study: Study, variant: Variant) -> str:
    rows = []
    for cost, trials in study.trials.items():
        edges = [edge for diagram, found in trials for edge in channels(diagram, found[variant])]
        used = [[edge.used for edge in edges if edge.kind == kind] for kind in KINDS]
        right = [
            np.mean(
                [
                    accuracy(found[who], sensor)
                    for diagram, found in trials
                    for sensor in sensors(diagram)
                    if not is_good(diagram, sensor)
                ]
            )
            for who in (variant, ("tree", "spu"))
        ]
        counts = [f"{sum(flags)} of {len(flags)}" for flags in used]
        rows.append([f"{cost:g}", *counts, *(f"{share:.1%}" for share in right)])
    return markdown(["λ", *KINDS, "Bad sensors right", "With `spu`"], rows)
