"""The answer that the present one is compared with."""

from PySide6.QtCore import QObject, Signal

from engine import Diagram, Solution
from meugui.solving.controller import SolveController
from meugui.solving.staleness import differ_in_looks_alone

Solved = tuple[Diagram, Solution]


class Baseline(QObject):
    """One for each controller. It watches from the start, whether or not anyone is comparing."""

    changed = Signal()  # by pinning or unpinning

    def __init__(self, controller: SolveController) -> None:
        super().__init__(controller)
        self.pinned: Solved | None = None
        self._controller = controller
        self._previous: Solved | None = None
        self._latest: Solved | None = None
        controller.changed.connect(self._follow)
        self._follow()

    @classmethod
    def of(cls, controller: SolveController) -> "Baseline":
        return controller.findChild(cls) or cls(controller)

    @property
    def answer(self) -> Solved | None:
        """The pinned one, or else the last before the model changed."""
        return self.pinned or self._previous

    def pin(self, answer: Solved | None) -> None:
        self.pinned = answer
        self.changed.emit()

    def _follow(self) -> None:
        diagram, solution = self._controller.solved_diagram, self._controller.solution
        if diagram is None or solution is None:  # another model has been opened
            self.pinned = self._previous = self._latest = None
        elif not self._controller.stale:
            latest, self._latest = self._latest, (diagram, solution)
            is_new = latest and latest[1] is not solution
            if latest and is_new and not differ_in_looks_alone(latest[0], diagram):
                self._previous = latest
