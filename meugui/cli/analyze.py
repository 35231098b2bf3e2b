"""meugui analyze"""

import argparse
import json
import sys
from collections.abc import Iterator
from typing import Any

import engine
from engine import Diagram, EngineError
from engine.analysis import summary
from engine.narration import advice
from engine.narration.registry import is_uncertain
from engine.narration.study import Study
from engine.narration.topics.uncertainty import TITLE
from engine.narration.uncertainty.export import save_draws
from engine.narration.uncertainty.request import Request
from meugui.cli.common import open_diagram, solver_options, watched
from meugui.cli.pages import set_out, wrapped


def run(arguments: argparse.Namespace) -> None:
    study = studied(arguments)
    if arguments.json:
        arguments.notices = [*arguments.notices, *study.solution.notices, *study.omissions]
        print(json.dumps(study.as_json()))
    else:
        print("\n\n".join(filter(None, _paragraphs(study))))


def studied(arguments: argparse.Namespace, seconds: float | None = None) -> Study:
    """The solve has the time limit, and the analyses together have ``seconds``, or that again."""
    diagram, options = open_diagram(arguments), solver_options(arguments)
    asked = _draw_options(arguments, diagram)
    old = None if arguments.against is None else engine.load(arguments.against)
    with watched(diagram) as monitor:
        if old is not None:
            asked["baseline"] = old, engine.solve(old, monitor=monitor, **options)
        solution = engine.solve(diagram, monitor=monitor, **options)
        options["time_limit"] = seconds or arguments.time_limit
        show = _show_progress if sys.stderr.isatty() else None
        study = engine.analyze(
            diagram,
            solution,
            cost=arguments.cost,
            effect=arguments.effect,
            monitor=monitor,
            on_progress=show,
            **asked,
            **options,
        )
    if show:
        print(f"\r{'':<72}\r", end="", file=sys.stderr, flush=True)
    if arguments.draws_csv:
        if study.uncertainty is None:
            why = (each.removeprefix(TITLE + ": ") for each in study.omissions if TITLE in each)
            raise EngineError(f"There are no draws to write. {' '.join(why)}")
        save_draws(study.uncertainty, arguments.draws_csv)
    return study


def _draw_options(arguments: argparse.Namespace, diagram: Diagram) -> dict[str, Any]:
    """Those that were given, checked before any time is spent."""
    draws, price = arguments.draws, arguments.willingness_to_pay
    groups = tuple(tuple(name.strip() for name in text.split(",")) for text in arguments.evppi)
    if not (groups or arguments.draws_csv or draws is not None or price is not None):
        return {}
    if not is_uncertain(diagram):
        raise EngineError("Draws need a utility, and a parameter that has a distribution.")
    request = Request(Request.draws if draws is None else draws, price, groups)
    request.check(diagram)
    return {"draws": request.draws, "willingness_to_pay": price, "evppi": groups}


def _show_progress(done: float) -> None:
    print(
        f"\rAnalysing: {done:4.0%} (Ctrl+C keeps what is done)", end="", file=sys.stderr, flush=True
    )


def _paragraphs(study: Study) -> Iterator[str]:
    diagram, solution = study.diagram, study.solution
    yield wrapped(study.recommendation)
    if study.open_order is not None:
        yield wrapped(*study.open_order.sentences)
    leading, findings = study.findings_in_two
    yield from set_out(leading)
    yield summary.describe(diagram, solution)
    yield from set_out(findings)
    timing = advice.timing(solution, study.seconds, study.time_limit)
    yield wrapped(timing, *study.omissions, advice.NOT_PROVED * study.has_unproved)
