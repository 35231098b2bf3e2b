"""Beside the answer: the order of decisions that it assumes, and the other readings on offer."""

from dataclasses import replace
from itertools import zip_longest
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

import engine
from engine import Diagram, Solution
from engine.model.structure_edits import reverse_decisions
from meugui import theme
from meugui.document.document import Document
from meugui.results.banner import Banner
from meugui.solving.controller import SolveController
from meugui.text import menu_text, tooltip
from meugui.widgets.labels import paragraph, say
from meugui.worker import Worker

_QUICK_SOLVE = 0.25  # seconds; after a slower one, the other readings are not valued unasked
_LABEL_WIDTH = 130


class OrderNote(Banner):
    """Hidden unless the arcs leave the order open in a way that could change the answer."""

    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__()
        self.found: engine.OpenOrder | None = None
        self.swap_button, self.team_button = QPushButton(), QPushButton("Use Limited Recall")
        self.team_button.setToolTip("Each decision sees only the nodes with an arc into it")
        self.free_button = QPushButton("Let the Solver Choose")
        self.free_button.setToolTip("It chooses what to do next, given what has been seen")
        self._document, self._controller = document, controller
        self._about: Diagram | None = None
        self._worker = Worker(self)
        self._buttons = {
            self.swap_button: self._swap,
            self.free_button: lambda: self._solve_with("Use a free order", free_order=True),
            self.team_button: lambda: self._solve_with("Use limited recall", recall="limited"),
        }
        self.outcomes = {button: paragraph(0.9) for button in self._buttons}
        for button, run in self._buttons.items():
            self.outcomes[button].setContentsMargins(0, 6, 0, 0)
            self.rows.addWidget(self.outcomes[button])
            self.rows.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
            button.clicked.connect(run)
        self._worker.finished.connect(self._show_found)
        controller.changed.connect(self._forget_if_unsolved)
        self.hide()

    def show_answer(self, diagram: Diagram, solution: Solution) -> None:
        if diagram.recall != "perfect":
            self._forget()
        elif diagram is not self._about:
            self._about = diagram
            limit = 1.0 if solution.seconds <= _QUICK_SOLVE else 0.0
            self._worker.start(
                lambda job: engine.open_order(diagram, time_limit=limit, monitor=job)
            )
        self.redraw()

    def redraw(self) -> None:
        found, colours = self.found, theme.current()
        if found is None:
            self.hide()
            return
        fresh = not (self._controller.stale or self._worker.busy)
        colour = colours.warning if fresh else colours.muted
        self.announce(colour, "The order is assumed", found.assumption)
        readings = zip_longest(self._buttons, (found.orders[0], *found.other_readings))
        for button, reading in readings:
            outcome = found.outcome(reading) if reading else ""
            say(self.outcomes[button], outcome, colours.text if fresh else colours.muted)
            button.setVisible(bool(outcome))
        first, second = (found.diagram[name].label for name in found.orders[0].swapped or ())
        brief = self.fontMetrics().elidedText(first, Qt.TextElideMode.ElideRight, _LABEL_WIDTH)
        word = "First" if len(found.diagram.decisions) == 2 else "Earlier"
        self.swap_button.setText(menu_text(f"Take “{brief}” {word}"))
        self.swap_button.setToolTip(tooltip(f"Take “{first}” before “{second}”, and solve again"))
        for button in self._buttons:
            button.setEnabled(fresh)

    def _forget_if_unsolved(self) -> None:
        if self._controller.solution is None:
            self._forget()

    def _forget(self) -> None:
        self.found = self._about = None
        self._worker.cancel()

    def _show_found(self, found: "engine.OpenOrder | None") -> None:
        self.found = found
        self.redraw()

    def _swap(self) -> None:
        if self.found is not None and (pair := self.found.orders[0].swapped):
            self._document.edit("Reverse Decision Order", lambda d: reverse_decisions(d, *pair))
            self._controller.solve()

    def _solve_with(self, edit: str, **setting: Any) -> None:
        self._document.edit(edit, lambda d: replace(d, **setting))
        self._controller.solve()
