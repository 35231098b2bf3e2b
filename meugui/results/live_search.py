"""The chart that appears beside the answer for as long as a search runs."""

from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from meugui.results import search_charts
from meugui.solving.controller import SolveController
from meugui.widgets.layouts import vbox

if TYPE_CHECKING:  # this loads Numba, which the window does not wait for
    from meugui.analysis.chart_view import ChartView

_WORTH_WATCHING = 0.4  # seconds; a chart of a quicker search would only flicker
_HEIGHT = 14  # lines of text


class LiveSearch(QWidget):
    def __init__(self, controller: SolveController) -> None:
        super().__init__()
        self._controller = controller
        self.setFixedHeight(_HEIGHT * self.fontMetrics().height())
        self.hide()

    @cached_property
    def view(self) -> "ChartView":
        view: ChartView = import_module("meugui.analysis.chart_view").ChartView()
        vbox(self).addWidget(view)
        return view

    def follow(self) -> None:
        progress, diagram = self._controller.search.progress, self._controller.search.diagram
        lasting = progress is not None and progress.sweep.seconds >= _WORTH_WATCHING
        if lasting and diagram is not None:
            run = self._controller.search.runs[-1:]
            self.view.show_chart(partial(search_charts.values, run, diagram, "seconds", brief=True))
        self.setVisible(lasting)
