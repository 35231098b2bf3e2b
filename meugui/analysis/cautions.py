"""The end of the recommendation, for beside the answer: the risk, and the most to pay."""

from dataclasses import asdict, replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

import engine
from engine import Diagram, Monitor, Solution
from meugui.solving.controller import SolveController
from meugui.widgets.labels import breakable
from meugui.worker import Worker

# Nobody asked for this work, so it is done only where it is slight; the Risk panel does the rest.
_QUICK_SOLVE = 0.25  # seconds
_MOST_NODES = 200
_TIME_LIMIT = 1.0


class CautionsLabel(QLabel):
    """As in "The worst total, −80, comes 20% of the time."; hidden if empty.

    Its panel refreshes it, so nothing is worked out for an answer that is out of sight.
    """

    def __init__(self, controller: SolveController) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setMinimumWidth(1)
        self._controller = controller
        self._about: tuple[Diagram, Solution] | None = None
        self._worker = Worker(self)
        self._worker.finished.connect(self._say)
        self._worker.failed.connect(self._clear)
        controller.changed.connect(self._forget_if_unsolved)
        self.hide()

    def refresh(self) -> None:
        controller = self._controller
        diagram, solution = controller.solved_diagram, controller.solution
        if diagram is None or solution is None or not _is_slight(diagram, solution):
            self._forget()
        elif controller.stale:
            self.setEnabled(False)
        elif self._about is not None and self._about[0] is diagram and self._about[1] is solution:
            self.setEnabled(not self._worker.busy)
        else:
            self._about = diagram, solution
            options = asdict(replace(controller.options, time_limit=_TIME_LIMIT))

            def job(monitor: Monitor) -> str:
                from engine.narration.advice import cautions  # slow to import

                risk = engine.risk(diagram, solution, monitor=monitor, **options)
                return cautions(diagram, solution, risk)

            self.setEnabled(False)
            self._worker.start(job)

    def _forget_if_unsolved(self) -> None:
        if self._controller.solution is None:
            self._forget()

    def _forget(self) -> None:
        self._about = None
        self._worker.cancel()
        self._clear()

    def _say(self, text: str) -> None:
        self.setText(breakable(text))
        self.setEnabled(not self._controller.stale)
        self.setVisible(bool(text))

    def _clear(self) -> None:
        self._say("")


def _is_slight(diagram: Diagram, solution: Solution) -> bool:
    return solution.seconds <= _QUICK_SOLVE and len(diagram) <= _MOST_NODES
