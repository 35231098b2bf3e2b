"""What the commands share: opening the model, the solver's options, Ctrl+C and progress."""

import argparse
import csv
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any

from engine import Cancelled, Diagram, ModelError, Monitor, Node, Options, Progress, edits, formats
from engine.model.scenario_edits import apply_scenario
from engine.model.structure_edits import order_decisions
from engine.model.total import total_of
from engine.wording import amount, spoken

_QUIET_START = 0.5  # seconds before progress is worth showing


def open_diagram(arguments: argparse.Namespace) -> Diagram:
    """The file, with the options that change it applied, such as ``--evidence``.

    Its notices wait in ``arguments.notices``, so that a failure is the only message.
    """
    imported = formats.read(arguments.file)
    diagram = imported.diagram
    arguments.notices = imported.notices
    if arguments.recall:
        diagram = replace(diagram, recall=arguments.recall)
        arguments.notices = [notice for notice in imported.notices if "recall" not in notice]
    if arguments.inputs:
        from meugui.report.workbook import read_inputs  # slow to import

        revision = read_inputs(diagram, arguments.inputs)
        diagram, changes = revision.diagram, " ".join(revision.changes) or "Nothing differs."
        said = f"Inputs from “{arguments.inputs.name}”. {changes}"
        arguments.notices = [*arguments.notices, said, *revision.notices]
    if arguments.scenario is not None:
        diagram = apply_scenario(diagram, arguments.scenario)
        arguments.notices = [*arguments.notices, f"The base case is “{arguments.scenario}”."]
    if arguments.order:
        words = next(csv.reader(arguments.order.splitlines(), skipinitialspace=True))
        diagram = replace(diagram, free_order=False)  # or the order asked for would be ignored
        diagram = order_decisions(diagram, [_name(diagram, word) for word in words])
    given: dict[str, str] = {}
    for text in arguments.evidence:
        name, evidence = _evidence(diagram, text)
        if given.setdefault(name, evidence) != evidence:
            raise ModelError(f"“{name}” cannot be both “{given[name]}” and “{evidence}”.")
    uncertain = {n: ratio for n, text in given.items() if (ratio := _likelihood(diagram[n], text))}
    findings = {name: state for name, state in given.items() if name not in uncertain}
    return edits.set_likelihoods(edits.set_findings(diagram, findings), uncertain)


def _name(diagram: Diagram, word: str) -> str:
    """A unique title also names its node."""
    titled = [node.name for node in diagram if word and node.title == word]
    return titled[0] if word not in diagram and len(titled) == 1 else word


def _evidence(diagram: Diagram, text: str) -> tuple[str, str]:
    """Names may hold “=” themselves, so each one is tried."""
    splits = [(text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == "="]
    if not splits:
        raise ModelError(f"Evidence is written NODE=STATE, but “{text}” has no “=”.")
    splits += [(name.strip(), state.strip()) for name, state in splits]
    splits += [(_name(diagram, title), state) for title, state in splits]
    known = [(name, state) for name, state in splits if name in diagram]
    valid = [(name, state) for name, state in known if state in diagram[name].outcomes]
    return (valid or known or splits)[0]


def _likelihood(node: Node, text: str) -> list[float] | None:
    """The numbers of “0.2:0.8”, unless that is the name of a state."""
    if text in node.outcomes or ":" not in text:
        return None
    try:
        return [float(part) for part in text.split(":")]
    except ValueError:
        raise ModelError(
            f"“{text}” is neither a state of “{node.name}” nor a likelihood such as 0.2:0.8."
        ) from None


def solver_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {field.name: getattr(arguments, field.name) for field in fields(Options)}


@contextmanager
def watched(diagram: Diagram) -> Iterator[Monitor]:
    """A monitor that Ctrl+C stops, and that shows the progress of a long run on a terminal."""
    shown, total = False, total_of(diagram)
    due = _QUIET_START

    def show(progress: Progress) -> None:
        nonlocal shown, due
        sweep = progress.sweep
        if sweep.seconds >= due:
            shown, due = True, sweep.seconds + 0.1
            line = f"{sweep.seconds:.1f} s: best {spoken(total.shown(sweep.best))}"
            if sweep.error is not None:
                line += f", error {amount(sweep.error, digits=1)}"
            if sweep.upper_bound is not None:
                line += f", bound {spoken(total.shown(sweep.upper_bound))}"
            line += " (Ctrl+C keeps it)"
            print(f"\r{line:<72}", end="", file=sys.stderr, flush=True)

    def stop(*_: object) -> None:
        monitor.stop()
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a second one ends at once

    monitor = Monitor(show if sys.stderr.isatty() else None, beliefs=False)
    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield monitor
    except Cancelled:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGINT, previous)
        if shown:
            print(f"\r{'':<72}\r", end="", file=sys.stderr, flush=True)
