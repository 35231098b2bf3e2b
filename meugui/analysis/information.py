"""The Information panel: what nodes are worth alone, together, or through an imperfect test."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton, QStackedWidget

from engine import Diagram, EngineError, Solution
from engine.analysis.imperfect_information import InformationCurve, information_curve, with_test
from engine.analysis.information import Information, information
from engine.analysis.joint_information import joint_information
from engine.analysis.questions import Worth
from engine.analysis.readings import ImperfectTest
from engine.errors import TooLarge
from engine.layout.spreading import beside
from engine.limits import MAX_STATES
from engine.narration import information_advice as told
from engine.narration import information_charts as charts
from engine.narration import information_sheets as sheets
from engine.narration.information_charts import Gain
from engine.narration.pairs import distinct_pairs
from engine.narration.sheets import ResultSheet
from meugui.analysis.chart_view import ChartView
from meugui.analysis.fitted_sheet import FittedSheetView
from meugui.analysis.imperfect_form import ImperfectForm
from meugui.analysis.joint_form import JointForm
from meugui.analysis.panel import AnalysisPanel
from meugui.document.document import Document
from meugui.figures import AS_DRAWN
from meugui.solving.controller import SolveController
from meugui.text import tooltip

_MOST_BARS = 25
_VIEWS = "Each node", "Several together", "An imperfect test"
_ADD_TIP = "Add the test’s result to the diagram, with an arc to the decision"


class _Told(NamedTuple):
    """The value of each node, as it is shown."""

    found: Information
    sheet: ResultSheet
    bars: list[Gain]
    if_no_bars: str
    note: str
    is_unfinished: bool


class InformationPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "what is worth finding out")
        self.chart, self.table = ChartView(), FittedSheetView()
        self.joint, self.imperfect = JointForm(), ImperfectForm()
        self._sides = QStackedWidget()
        for side in (self.table, self.joint, self.imperfect):
            self._sides.addWidget(side)
        self.body.addWidget(self.chart)
        self.body.addWidget(self._sides)
        self.add_button = QPushButton("Add to Model")
        self.add_control(self.add_button)
        self.view = self.add_views("What to value", self._ask)
        self.view.offer(_VIEWS)
        self._told: _Told | None = None
        self._filled: set[int] = set()  # the views whose table or form has that in it
        self._found_for: tuple[Diagram, Solution] | None = None
        self._laid_out_for = 0  # the view
        self._rows: list[int | None] = []  # of the table, for each bar
        self.chart.row_clicked.connect(self._select)
        self.joint.changed.connect(self._ask)
        self.imperfect.changed.connect(self._ask)
        self.add_button.clicked.connect(self._add_test)
        document.replaced.connect(self._start_afresh)

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options
        known = self._found_for
        if known and known[0] is diagram and known[1] is solution and self.view.currentIndex():
            self._ask()  # more time is wanted for this view alone
            return

        def job(**watching: Any) -> _Told:
            return _told(diagram, information(diagram, solution, **watching, **options))

        self.run(job, self._take)

    def _start_afresh(self) -> None:
        self.view.offer(_VIEWS)
        self.joint.forget()
        self.imperfect.forget()

    def _take(self, each: _Told) -> None:
        self._told, self._found_for, self._filled = each, (self.diagram, self.solution), set()
        self._ask()

    def _fill(self, view: int, each: _Told) -> None:
        """Only once it is shown, since a form may list thousands of nodes."""
        self._filled.add(view)
        if self._sides.widget(view) is self.table:
            self.table.show_sheet(each.sheet)
        elif self._sides.widget(view) is self.joint:
            self.joint.offer(self.diagram, each.found)
        else:
            self.imperfect.offer(self.diagram, self.solution, each.found)

    def _ask(self) -> None:
        assert self._told is not None
        view = self.view.currentIndex()
        self.cancel()
        if view not in self._filled:
            self._fill(view, self._told)
        self._sides.setCurrentIndex(view)
        # A form stands beside the chart that it changes, and the table below it.
        self.body.setOrientation(Qt.Orientation.Horizontal if view else Qt.Orientation.Vertical)
        if view != self._laid_out_for:
            self._laid_out_for = view
            self.body.setSizes([6400, 3600])
        self.add_button.setVisible(self._sides.currentWidget() is self.imperfect)
        self.add_button.setEnabled(False)
        self.exports, self._rows = {}, []
        (self._show_each, self._ask_together, self._ask_test)[view](self._told)

    def _explain(self, text: str) -> None:
        self.chart.show_message(text)
        self.present("")

    def _work_on(self, ask: Callable[..., object], show: Callable[[Any], None]) -> None:
        """A refusal is shown in the chart's place, so that the form stays to be mended."""

        def job(**watching: Any) -> object:
            try:
                return ask(**watching)
            except EngineError as error:
                return str(error)

        self._explain("Computing…")
        self.run(job, lambda result: (self._explain if isinstance(result, str) else show)(result))

    def _show_each(self, each: _Told) -> None:
        if bars := each.bars:
            self.chart.show_chart(partial(charts.gains, self.diagram, bars))
        else:
            self.chart.show_message(each.if_no_bars)
        joint = sum(bar.joint for bar in bars)
        self._rows = [None] * joint + list(range(len(bars) - joint))
        self.exports = {"Value of information": lambda: each.sheet}
        self.table.horizontalHeader().setToolTip(tooltip(told.information_note(self.diagram)))
        self.present(each.note, each.is_unfinished)

    def _select(self, bar: int) -> None:
        if bar < len(self._rows) and (row := self._rows[bar]) is not None:
            self.table.selectRow(row)

    def _ask_together(self, _: _Told) -> None:
        diagram, nodes, decision = self.diagram, self.joint.ticked, self.joint.decision
        if not nodes:
            self._explain("Tick the nodes to know together." if self.joint.offered else _NOTHING)
            return
        ask = partial(joint_information, diagram, self.solution, nodes, decision, **self.options)
        alone = charts.alone(diagram, [self.joint.offered[node] for node in nodes], decision)

        def show(worth: Worth) -> None:
            bars = [Gain("Together", worth, True), *alone[:_MOST_BARS]]
            self.chart.show_chart(partial(charts.gains, diagram, bars))
            rows = [("Together", worth), *((bar.name, bar.worth) for bar in alone)]
            self.exports = {"Joint information": partial(sheets.gains, diagram, "Knowing", rows)}
            self.present(told.together(diagram, nodes, decision, worth), not worth.sound)

        self._work_on(lambda monitor, on_progress: ask(monitor=monitor), show)

    def _ask_test(self, each: _Told) -> None:
        form = self.imperfect
        if not each.found.pairs or form.node is None:
            self._explain(_NOTHING)
            return
        try:
            question = form.node, form.decision, form.test(), form.against.currentData()
        except EngineError as error:
            self._explain(str(error))
            return
        ask = partial(information_curve, self.diagram, self.solution, *question, **self.options)
        self._work_on(ask, self._show_curve)

    def _show_curve(self, curve: InformationCurve) -> None:
        diagram, foreseen = self.diagram, curve.worth.foreseen
        self.chart.show_chart(partial(charts.curve, diagram, curve))
        self.exports = {"Value of a test": partial(sheets.curve, diagram, curve)}
        self.add_button.setEnabled(not foreseen)
        self.add_button.setToolTip(_FORESEEN_TIP if foreseen else _ADD_TIP)
        worths = curve.perfect, *(worth for _, worth in curve.points)
        self.present(told.worth_of_test(diagram, curve), not all(each.sound for each in worths))

    def _add_test(self) -> None:
        form = self.imperfect
        assert form.node is not None
        add = partial(_drawn_in, node=form.node, decision=form.decision, test=form.test())
        if self.document.edit("Add Test", add):
            self.document.select([self.document.diagram.nodes[-1].name])


_NOTHING = "No decision could see anything more."
_FORESEEN_TIP = "The node has yet to happen by then, so the diagram has nothing to test"


def _told(diagram: Diagram, found: Information) -> _Told:
    sheet = sheets.information(diagram, distinct_pairs(diagram, (*found.pairs, *found.excluded)))
    bars = charts.ranking(diagram, found, _MOST_BARS)
    verdict, gaps = told.verdict(diagram, found), told.information_gaps(found)
    lead = verdict if bars else told.information_note(diagram)
    note = " ".join(filter(None, (lead, told.memory(diagram, found), gaps)))
    return _Told(found, sheet, bars, gaps or verdict, note, told.is_unfinished(found))


def _drawn_in(diagram: Diagram, node: str, decision: str, test: ImperfectTest) -> Diagram:
    """The diagram with the test, between its node and its decision."""
    tested = with_test(diagram, node, decision, test)
    result = tested.nodes[-1]
    if len(result.states) > MAX_STATES:
        raise TooLarge(
            f"The test has {len(result.states):,} possible results; a drawn node may have "
            f"{MAX_STATES:,} states. Take a smaller sample."
        )
    # Beside the node alone, if the middle would lie on the wrong side of the frame.
    other = decision if diagram[decision].repeats == result.repeats else node
    (x, y), (x2, y2) = (diagram[name].position or (0, 0) for name in (node, other))
    return beside(tested, result.name, ((x + x2) / 2, (y + y2) / 2), AS_DRAWN)
