"""The plot that appears beside the answer for as long as a search runs."""

from typing import Any

from PySide6.QtWidgets import QFrame

from meugui.solving.controller import SolveController
from meugui.widgets.layouts import vbox

_WORTH_WATCHING = 0.4  # seconds; a plot of a quicker search would only flicker


class LiveSearch(QFrame):
    def __init__(self, controller: SolveController) -> None:
        super().__init__()
        self._controller = controller
        self.values: Any = None  # a ValuePlot, once one is needed
        self.setProperty("role", "answer")
        self._column = vbox(self, margins=(10, 7, 4, 4))
        self.hide()

    def follow(self) -> None:
        progress, diagram = self._controller.progress, self._controller.run_diagram
        lasting = progress is not None and progress.sweep.seconds >= _WORTH_WATCHING
        if progress is None or diagram is None or not lasting or len(progress.history) < 2:
            self.hide()
            return
        if self.values is None:
            from meugui.results.value_plot import ValuePlot  # whose library is slow to import

            self.values = ValuePlot(small=True)
            self._column.addWidget(self.values)
        self.values.show_runs(self._controller.runs[-1:], diagram)
        self.show()
