"""How the solving stands, in a title and a few words."""

from typing import NamedTuple

from PySide6.QtGui import QAction

from engine import Diagram, EngineError, Unsolvable
from engine.analysis.verdict import Verdict
from engine.model.total import total_of
from engine.wording import within
from meugui import theme
from meugui.solving.controller import SolveController

_MOST_PROBLEMS = 30


class State(NamedTuple):
    colour: str
    title: str
    detail: str
    action: QAction | None = None


def state_of(controller: SolveController, diagram: Diagram) -> State | None:
    """None while there is an answer that holds."""
    colours, commands = theme.current(), controller.commands
    if controller.running:
        title = "Paused" if controller.search.paused else "Solving…"
        return State(colours.accent, title, _progress_text(controller), commands["stop"])
    if controller.error is not None:
        return State(colours.bad, *_explained(controller.error))
    if controller.stale:
        detail = "The diagram has changed since this answer."
        return State(colours.warning, "Out of date", detail, commands["solve"])
    if controller.solution is not None:
        return None
    if len(diagram):
        detail = "Solve to see the best strategy, what it is worth, and how sure that is."
        return State(colours.accent, "Not solved yet", detail, commands["solve"])
    detail = "Draw a diagram or open an example, then press Solve. The answer appears here."
    return State(colours.muted, "Nothing to solve yet", detail)


def state_of_proof(verdict: Verdict) -> State:
    colours = theme.current()
    colour = {"proved": colours.good, "bounded": colours.accent, "open": colours.warning}
    title = f"✓ {verdict.text}" if verdict.level == "proved" else verdict.text
    return State(colour[verdict.level], title, verdict.detail)


def _progress_text(controller: SolveController) -> str:
    progress, diagram = controller.search.progress, controller.search.diagram
    if progress is None or diagram is None:
        warming = "Preparing the solver, which is slow only the first time."
        return warming if controller.warming else "Looking for a first strategy."
    sweep, total = progress.sweep, total_of(diagram)
    if sweep.error is not None:
        value = within(total.shown(sweep.best), sweep.error, total.units)
        return f"So far: {value}\nGrid {sweep.number:,}, {sweep.seconds:.1f} s"
    lines = [f"Best so far: about {total.text(sweep.best)}"]
    if sweep.upper_bound is not None:
        lines.append(f"{total.bound_name}: {total.text(sweep.upper_bound)}")
    return "\n".join([*lines, f"Sweep {sweep.number:,}, {sweep.seconds:.1f} s"])


def _explained(error: EngineError) -> tuple[str, str]:
    if not isinstance(error, Unsolvable):
        return "Cannot be solved", str(error)
    count = len(error.problems)
    lines = [problem.message for problem in error.problems[:_MOST_PROBLEMS]]
    if count > len(lines):
        lines.append(f"The Problems tab lists all {count:,}.")
    title = "One thing to mend first" if count == 1 else f"{count:,} things to mend first"
    return title, "\n\n".join(lines)
