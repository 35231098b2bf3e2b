"""meugui solve"""

import argparse
import json
from typing import Any

import engine
from engine.analysis.graph_formats import MOST_LISTED
from engine.analysis.graph_outline import GraphOutline
from engine.analysis.plan_formats import MOST_LINES, plan_as_json
from engine.analysis.plan_outline import Outline
from engine.analysis.summary import describe
from engine.model.total import lacks_price
from engine.theory.consistency import describe_groups
from meugui.cli.common import open_diagram, solver_options, watched

_HOW_TO_CHOOSE = "Draw an arc between the decisions to settle it, or use --order or --recall."


def run(arguments: argparse.Namespace) -> None:
    diagram = open_diagram(arguments)
    with watched(diagram) as monitor:
        solution = engine.solve(diagram, monitor=monitor, **solver_options(arguments))
        order = engine.open_order(diagram, time_limit=min(1, arguments.time_limit), monitor=monitor)
        wanted = arguments.cost or arguments.effect or lacks_price(diagram)
        lead, keys = _frontier(arguments, diagram, solution, monitor) if wanted else ("", {})
    assert monitor.junction is not None
    if arguments.json:
        result = solution.as_json() | keys
        result["plan"] = plan_as_json(diagram, solution)
        result["open_order"] = None if order is None else order.as_json()
        limits = {name: getattr(arguments, name) for name in ("time_limit", "memory_limit", "seed")}
        means = engine.quantity_means(diagram, solution, **limits)
        if means.values:
            result |= {"quantities": means.values, "quantities_exact": means.exact}
        if arguments.groups:
            result["groups"] = engine.unimprovable_groups(solution, monitor.junction())
        arguments.notices = [*arguments.notices, *solution.notices]
        print(json.dumps(result))
        return
    if lead:
        print(lead, end="\n\n")
    print(describe(diagram, solution))
    if Outline(diagram, solution).size > MOST_LINES:
        print("Use --json for the whole plan.")
    if (graph := solution.policy_graph) and GraphOutline(diagram, graph).size > MOST_LISTED:
        print("Use --json for the whole graph.")
    if order is not None:
        print("", *order.sentences, _HOW_TO_CHOOSE, sep="\n")
    if arguments.groups:
        print("\n" + describe_groups(diagram, solution, monitor.junction()))


def _frontier(
    arguments: argparse.Namespace,
    diagram: engine.Diagram,
    solution: engine.Solution,
    monitor: engine.Monitor,
) -> tuple[str, dict[str, Any]]:
    """As text, and as keys for JSON. Its modules are slow to import, and seldom needed here."""
    from engine.narration.case import Case
    from engine.narration.topics import frontier
    from meugui.cli.pages import set_out

    case = Case(diagram, solution, pair=(arguments.cost, arguments.effect))
    found = frontier.compute(case, monitor=monitor, **solver_options(arguments))
    text = "\n\n".join(set_out(frontier.findings(case, found)))
    return text, frontier.as_json(case, found)
