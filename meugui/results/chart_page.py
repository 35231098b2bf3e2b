"""One decision's policy as a curve or a map."""

from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QFormLayout, QSizePolicy, QWidget

from engine import Diagram, Solution
from engine.analysis.copies import decisions_of
from engine.analysis.policy_slices import Setting, Slices, has_chart
from engine.analysis.rules import policy_rules
from engine.narration.chart import shortened
from meugui import theme
from meugui.results.chooser import DecisionChooser, NarrowBox
from meugui.text import plain_label
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import vbox
from meugui.worker import Worker

if TYPE_CHECKING:  # these load Numba, which the window does not wait for
    from engine.narration.blocks import Drawing
    from meugui.analysis.chart_view import ChartView

_Fixed = dict[str, int]


def charted(diagram: Diagram, solution: Solution) -> list[str]:
    return [n for n in decisions_of(diagram, solution) if has_chart(diagram, solution, n)]


class ChartPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.decisions = DecisionChooser()
        self.boxes: dict[str, QComboBox] = {}  # for the axes that are held fixed
        self.title, self.note = paragraph(bold=True), paragraph(0.9)
        self._answer: tuple[Diagram, Solution] | None = None
        self._slices: Slices | None = None
        self._settings: list[Setting] = []
        self._worker = Worker(self)
        self._form = QFormLayout()
        self._layout = layout = vbox(self, spacing=6)
        layout.addWidget(self.decisions)
        layout.addLayout(self._form)
        layout.addWidget(self.title)
        layout.addWidget(self.note)
        layout.addStretch(1)
        self.decisions.currentIndexChanged.connect(self._slice)
        self._worker.finished.connect(self._show)

    @cached_property
    def view(self) -> "ChartView":
        view: ChartView = import_module("meugui.analysis.chart_view").ChartView()
        view.setMinimumHeight(250)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._layout.insertWidget(self._layout.indexOf(self.note), view, 100)
        return view

    @property
    def decision(self) -> str:
        return str(self.decisions.currentData())

    def show_answer(self, diagram: Diagram, solution: Solution, stale: bool) -> None:
        if self._answer != (diagram, solution):
            self._answer, names = (diagram, solution), charted(diagram, solution)
            self.decisions.offer([(diagram[name].label, name) for name in names])
            self.decisions.setVisible(len(names) > 1)
            self._slice()
        self.view.setEnabled(not stale)
        say(self.title, self.title.text(), theme.current().muted if stale else theme.current().text)
        say(self.note, self.note.text(), theme.current().muted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._answer is not None:
            self._limit_height()

    def _limit_height(self) -> None:
        """A chart is no taller than it is wide, and a few bands do not fill the page."""
        most = self.width()
        if self._slices is not None and (y := self._slices.y) is not None and y.names:
            most = min(most, 120 + 44 * len(y.names))
        self.view.setMaximumHeight(max(most, self.view.minimumHeight()))

    def show_selection(self, names: tuple[str, ...]) -> None:
        self.decisions.follow(names)

    def _slice(self) -> None:
        self._slices = None
        self._draw()

    def _draw(self) -> None:
        if self._answer is not None and self.decisions.count():
            chosen = {name: box.currentText() for name, box in self.boxes.items()}
            job = partial(_drawn, *self._answer, self.decision, self._slices, chosen)
            self._worker.start(lambda _: job())

    def _show(self, result: tuple[Slices, _Fixed, "Drawing"]) -> None:
        self._slices, fixed, drawing = result
        if self._slices.settings != self._settings:
            self._offer(self._slices, fixed)
        self.title.setText(drawing.description)
        self.title.show()
        say(self.note, drawing.note, theme.current().muted)
        self._limit_height()
        self.view.show_chart(drawing.chart)

    def _offer(self, slices: Slices, fixed: _Fixed) -> None:
        while self._form.rowCount():
            self._form.removeRow(0)
        self._settings, self.boxes = slices.settings, {}
        for setting in slices.settings:
            label = slices.diagram[setting.name].label
            box = NarrowBox(label)
            box.addItems(setting.choices)
            box.setCurrentIndex(fixed.get(setting.name, setting.usual))
            box.currentIndexChanged.connect(self._draw)
            self._form.addRow(plain_label(shortened(label, 20)), box)
            self.boxes[setting.name] = box


def _drawn(
    diagram: Diagram,
    solution: Solution,
    decision: str,
    slices: Slices | None,
    chosen: dict[str, str],
) -> tuple[Slices, _Fixed, "Drawing"]:
    """What the user has chosen is kept from one answer to the next, where it is still on offer."""
    slices = slices or Slices(diagram, solution, decision)
    fixed = {
        each.name: each.choices.index(chosen[each.name])
        for each in slices.settings
        if chosen.get(each.name) in each.choices
    }
    draw = import_module("engine.narration.policy_charts").policy_drawing
    return slices, fixed, draw(slices, policy_rules(diagram, solution, decision), fixed)
