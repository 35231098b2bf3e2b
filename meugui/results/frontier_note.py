"""The answer of a diagram that lacks a price: which strategy is best at which price."""

from dataclasses import asdict
from typing import Any

from PySide6.QtWidgets import QWidget

from engine import Diagram, EngineError, Monitor, Solution
from engine.model.total import lacks_price
from meugui import theme
from meugui.solving.controller import SolveController
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import vbox
from meugui.worker import Worker

_WHERE = "In Analysis, “Is it worth the cost?” has the table and the plane."


class FrontierNote(QWidget):
    def __init__(self, controller: SolveController) -> None:
        super().__init__()
        self.name, self.verdict, self.detail = paragraph(0.9), paragraph(1.3, True), paragraph(0.9)
        layout = vbox(self, margins=(2, 0, 0, 12), spacing=2)
        for label in (self.name, self.verdict, self.detail):
            layout.addWidget(label)
        self._controller = controller
        self._about: tuple[Diagram, Solution] | None = None
        self._texts, self._stale = ("", ""), False
        self._worker = Worker(self)
        self._worker.finished.connect(self._say)
        self._worker.failed.connect(self._fail)
        self.hide()

    def show_answer(self, diagram: Diagram, solution: Solution, stale: bool) -> None:
        self.setVisible(wanted := lacks_price(diagram))
        self._stale = stale
        if not wanted or (stale and self._worker.busy):
            self._about, self._texts = None, ("", "")
            self._worker.cancel()
        elif not stale and self._about != (diagram, solution):
            self._about, self._texts = (diagram, solution), ("Finding the frontier…", "")
            options = asdict(self._controller.options)
            self._worker.start(lambda monitor: _told(diagram, solution, monitor, options))
        self._say(self._texts)

    def _say(self, texts: tuple[str, str]) -> None:
        self._texts, colours = texts, theme.current()
        say(self.name, "Cost-effectiveness frontier", colours.muted)
        say(self.verdict, texts[0], colours.muted if self._stale else colours.text)
        say(self.detail, texts[1], colours.muted)

    def _fail(self, error: EngineError) -> None:
        self._say(("The frontier was not found.", str(error)))


def _told(
    diagram: Diagram, solution: Solution, monitor: Monitor, options: dict[str, Any]
) -> tuple[str, str]:
    from engine.analysis.frontier import frontier  # slow to import
    from engine.narration.frontier import limits, meanings, verdict

    found = frontier(diagram, solution, monitor=monitor, **options)
    return verdict(found), " ".join(filter(None, (meanings(found), limits(diagram, found), _WHERE)))
