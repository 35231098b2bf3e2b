"""The Sensitivity panel: a tornado beside a one-way plot of the chosen input, or a two-way map."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton

from engine import Diagram, EngineError, Solution
from engine.analysis.input_search import inputs_besides_cells
from engine.analysis.inputs import Input
from engine.analysis.margin_tornado import Margins, has_margin, margin_tornado
from engine.analysis.one_way import OneWay, one_way
from engine.analysis.rescaling import RESCALING
from engine.analysis.risk import open_decisions
from engine.analysis.saved_inputs import as_saved
from engine.analysis.sensitivity import Bar, most_telling, tornado
from engine.analysis.two_way import TwoWay, has_map, telling_pair, two_way
from engine.analysis.variants import NO_TIME, STOPPED
from engine.model.chosen_inputs import ChosenInput
from engine.model.total import has_trade_off, lacks_price
from engine.narration import (
    map_views,
    margin_views,
    sensitivity_advice,
    sensitivity_charts,
    sensitivity_sheets,
)
from engine.narration.chart import Chart
from engine.narration.sheets import ResultSheet
from engine.narration.switches import switch_points
from engine.wording import listed
from meugui import theme
from meugui.analysis.chart_view import ChartView, made_ahead
from meugui.analysis.fitted_sheet import FittedSheetView
from meugui.analysis.inputs_dialog import InputsDialog
from meugui.analysis.panel import AnalysisPanel
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.text import tooltip
from meugui.widgets.layouts import beside

VALUE, MARGIN, ICER, MAP = "Value", "Margin", "ICER", "Two-way map"
_MOST_BARS = 30  # drawn; the list and the export have them all
_NO_ICER = "There is no ICER: no other option trades cost against effect with the best one."

_MapChart = Callable[[theme.Theme], Chart]


@dataclass(frozen=True)
class _Found:
    bars: list[Bar]
    others: list[Input]  # on offer in the dialog, and too slow to make there
    rescaled: list[str]  # the parameters that stand for probabilities
    views: list[str]  # that apply


class SensitivityPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "which inputs could change the answer")
        self.tornado, self.one_way, self.map = ChartView(), ChartView(), ChartView()
        self.body.addWidget(beside((self.tornado, 6), (self.one_way, 4), (self.map, 10)))
        self.table = FittedSheetView()
        self.body.addWidget(self.table)
        self.body.most_for_table = 0.27  # the tornado needs the height more
        self.map.hide()
        self.view = self.add_views("Which tornado, or a map of two inputs", self._choose_view)
        self.varied = self.add_choice("The input along the bottom of the plot", self._choose_input)
        self.against = self.add_choice("The input up the side of the map", self._choose_input)
        self.inputs_button = QPushButton("Inputs…")
        self.inputs_button.setToolTip(tooltip(f"Choose the inputs and their ranges. {RESCALING}"))
        self.add_control(self.inputs_button)
        self._found = _Found([], [], [], [])
        self._margins: Margins | str | None = None  # or why there are none; None until asked for
        self._sweep: OneWay | None = None
        self._rows: list[Input] = []  # of the tornado that is drawn
        self._lead = ""  # what that tornado says, unless it is of the value
        self._chosen: tuple[ChosenInput, ...] = ()  # that all this is about
        # By their labels, what the user last chose to see.
        self._wanted, self._picked, self._pair = VALUE, "", ("", "")
        self._drafts: list[_MapChart] = []  # a list for each job, which adds to it from its thread
        self._drafting = QTimer(self, interval=100)
        self._drafting.timeout.connect(self._show_draft)
        self.inputs_button.clicked.connect(self._edit_inputs)
        self.tornado.row_clicked.connect(self._pick)

    def refresh(self) -> None:
        """Choosing inputs, or undoing that, leaves the solution as it is."""
        if self._chosen != self.document.diagram.chosen_inputs:
            self._source = None
        super().refresh()

    def compute(self) -> None:
        diagram, solution, options = self.diagram, self.solution, self.options
        chosen = self._chosen = self.document.diagram.chosen_inputs
        if diagram.chosen_inputs != chosen:
            diagram = self._diagram = replace(diagram, chosen_inputs=chosen)

        def job(**watching: Any) -> _Found:
            bars = tornado(diagram, solution, **watching, **options)
            parameters = (bar.input for bar in bars if bar.input.kind == "parameter")
            rescaled = [each.name for each in parameters if each.is_probability(diagram)]
            others = inputs_besides_cells(diagram, solution)
            return _Found(bars, others, rescaled, _views(diagram, solution, bars))

        self.run(job, self._show)

    def _show(self, found: _Found) -> None:
        self._found, self._margins, self._sweep = found, None, None
        labels = [bar.label for bar in found.bars]
        for box in (self.varied, self.against):
            box.clear()
            box.addItems(labels)
        self.view.offer(found.views, VALUE if self.was_stopped else self._wanted)
        self.varied.setVisible(bool(labels))
        self.one_way.show_message("")
        self.exports = {}
        if labels:
            self.exports["Tornado"] = partial(sensitivity_sheets.tornado, self.diagram, found.bars)
        self._show_view(self.was_stopped)

    def _choose_view(self) -> None:
        self._wanted = self.view.title
        self._show_view()

    def _show_view(self, stopped: bool = False) -> None:
        view, bars = self.view.title, self._found.bars
        for widget in (self.tornado, self.one_way, self.map, self.against):
            widget.setVisible((widget in (self.map, self.against)) == (view == MAP))
        self._lead, self._rows = "", []
        self.table.hide()
        if not bars:
            self.tornado.show_message("There is nothing to vary. Press Inputs… to choose.")
            self.present("")
        elif view != VALUE and self._margins is None and {MARGIN, ICER} & {*self._found.views}:
            (self.map if view == MAP else self.tornado).show_message("Computing…")
            self._present("Comparing the options…")
            self._attempt(margin_tornado, [bar.input for bar in bars], show=self._take_margins)
        elif view == MAP:
            self._show_pair()
        else:
            self._draw_tornado(view)
            labels = [bar.label for bar in bars]
            first = (
                self._picked if self._picked in labels else (most_telling(bars) or bars[0]).label
            )
            self.varied.setCurrentIndex(labels.index(first))
            if stopped:
                self._present("Stopped. Click a bar to plot that input across its range.")
            else:
                self._start_sweep()

    def _attempt(
        self, analysis: Callable[..., Any], *given: Any, show: Callable[[Any], None]
    ) -> None:
        """``show`` gets the result, or why there is none."""
        job = partial(analysis, self.diagram, self.solution, *given, **self.options)

        def attempt(**watching: Any) -> Any:
            try:
                return job(**watching)
            except EngineError as error:
                return str(error)

        self._drafting.stop()
        self.run(attempt, show)

    def _take_margins(self, found: Margins | str) -> None:
        self._margins = found
        if isinstance(found, Margins):
            sheet = partial(margin_views.sheet, self.diagram, found, found.bars)
            self.exports["Margins" + " and ICERs" * bool(found.icer)] = sheet
        self._show_view(self.was_stopped)

    def _draw_tornado(self, view: str) -> None:
        diagram, found = self.diagram, self._margins
        if view == VALUE:
            bars = self._found.bars[:_MOST_BARS]
            self._rows = [bar.input for bar in bars]
            self._tabulate(sensitivity_sheets.tornado(diagram, bars))
            self.tornado.show_chart(
                partial(sensitivity_charts.tornado, diagram, self.solution.value, bars),
                sensitivity_advice.gradual_note(self.solution),
            )
        elif not isinstance(found, Margins):
            self.tornado.show_message(found or "")
        elif not found.bars:
            self.tornado.show_message("Every input follows from a decision.")
        elif view == ICER and not found.icer:
            self.tornado.show_message(_NO_ICER)
        else:
            drawn = (found.by_icer if view == ICER else found.bars)[:_MOST_BARS]
            self._rows = [bar.input for bar in drawn]
            self._tabulate(margin_views.sheet(diagram, found, drawn))
            chart = (
                sensitivity_charts.icer_tornado
                if view == ICER
                else sensitivity_charts.margin_tornado
            )
            self.tornado.show_chart(partial(chart, diagram, found, drawn))
            self._lead = (
                margin_views.icer_verdict(found)
                if view == ICER
                else margin_views.margin_verdict(diagram, found)
            )

    def _tabulate(self, sheet: ResultSheet) -> None:
        self.table.show_sheet(sheet)
        self.table.show()

    def _pick(self, row: int) -> None:
        self.table.selectRow(row)
        self.varied.setCurrentIndex(self._place_of(self._rows[row]))
        self._choose_input()

    def _place_of(self, varied: Input) -> int:
        return [bar.input for bar in self._found.bars].index(varied)

    def _choose_input(self) -> None:
        if self.view.title == MAP:
            self._pair = self.varied.currentText(), self.against.currentText()
            self._start_map()
        else:
            self._picked = self.varied.currentText()
            self._start_sweep()

    def _start_sweep(self) -> None:
        varied = self._found.bars[self.varied.currentIndex()].input
        if self._sweep and self._sweep.input == varied and not self._sweep.reason:
            self.cancel()
            self._show_sweep(self._sweep)
            return
        self.one_way.show_message("Computing…")
        self.exports.pop("One-way sensitivity", None)
        self._present("Finding the switch points…")
        self._attempt(one_way, varied, show=self._show_sweep)

    def _show_sweep(self, sweep: OneWay | str) -> None:
        if isinstance(sweep, str):
            self.one_way.show_message(sweep)
            self._present("")
            return
        diagram, bars, self._sweep = self.diagram, self._found.bars, sweep
        self.one_way.show_chart(partial(sensitivity_charts.one_way, diagram, sweep))
        self.exports["One-way sensitivity"] = partial(sensitivity_sheets.one_way, diagram, sweep)
        text = switch_points(diagram, sweep)
        self.one_way.setToolTip(tooltip(text))
        if sweep.input.kind == "cell" and sweep.input.is_probability(diagram):
            text += " The rest of its column is rescaled in proportion."
        if len(bars) > 1 and open_decisions(diagram):
            text += f" {sensitivity_advice.tornado_verdict(bars, sweep)}"
        self._present(f"{self._lead} {sweep.reason}" if self._lead else text)

    def _show_pair(self) -> None:
        bars, margins = self._found.bars, self._margins
        places = [self.varied.findText(label) for label in self._pair]
        if min(places) < 0:
            pair = telling_pair(
                self.diagram, bars, margins if isinstance(margins, Margins) else None
            )
            places = list(map(self._place_of, pair or ()))
        for box, place in zip((self.varied, self.against), places, strict=True):
            box.setCurrentIndex(place)
        self._start_map()

    def _start_map(self) -> None:
        pair = (self._found.bars[box.currentIndex()].input for box in (self.varied, self.against))
        drafts = self._drafts = []
        colours = theme.current()

        def drawn(diagram: Diagram, found: TwoWay) -> _MapChart:
            return made_ahead(partial(map_views.chart, diagram, found), colours)

        def mapped(diagram: Diagram, *given: Any, **options: Any) -> tuple[TwoWay, _MapChart]:
            options["on_map"] = lambda draft: drafts.append(drawn(diagram, draft))
            found = two_way(diagram, *given, **options)
            return found, drawn(diagram, found)

        self.map.show_message("Computing…")
        self.exports.pop("Two-way map", None)
        self._present("Mapping…")
        self._attempt(mapped, *pair, show=self._show_map)
        self._drafting.start()

    def _show_draft(self) -> None:
        if not self.busy:
            self._drafting.stop()
        elif drafts := self._drafts[:]:
            del self._drafts[: len(drafts)]
            self.map.show_chart(drafts[-1])

    def _show_map(self, result: tuple[TwoWay, _MapChart] | str) -> None:
        self._drafting.stop()
        if isinstance(result, str):
            self.map.show_message(result)
            self.present("", incomplete=result in (NO_TIME, STOPPED))
            return
        found, chart = result
        self.map.show_chart(chart)
        self.exports["Two-way map"] = partial(map_views.boundaries, found)
        self.present(map_views.verdict(self.diagram, found), incomplete=not found.finished)

    def _present(self, note: str) -> None:
        bars, margins = self._found.bars, self._margins
        if self._found.rescaled:
            names = listed(self._found.rescaled, most=3)
            note += f" Other probabilities beside {names} are rescaled in proportion."
        reasons = {end.reason for bar in bars for end in (bar.low, bar.high)}
        if isinstance(margins, Margins):
            reasons |= {end.reason for bar in margins.bars for end in (bar.low, bar.high)}
        elif margins:
            reasons.add(margins)
        gaps = sensitivity_advice.tornado_gaps(bars)
        self.present(f"{note} {gaps}".strip(), incomplete=bool(reasons & {NO_TIME, STOPPED}))

    def _edit_inputs(self) -> None:
        inputs = [bar.input for bar in self._found.bars]
        dialog = InputsDialog(self.diagram, inputs, self, self._found.others, self.solution)
        dialog.chosen.connect(self._use_inputs)
        dialog.open()

    def _use_inputs(self, inputs: list[Input]) -> None:
        if set(inputs) != {bar.input for bar in self._found.bars}:
            chosen = tuple(as_saved(self.diagram, each, self.solution) for each in inputs)
            self.document.edit("Choose Inputs", lambda old: replace(old, chosen_inputs=chosen))


def _views(diagram: Diagram, solution: Solution, bars: list[Bar]) -> list[str]:
    compares = bool(bars) and has_margin(diagram, solution)
    applies = {
        VALUE: True,
        MARGIN: compares and not lacks_price(diagram),
        ICER: compares and has_trade_off(diagram),
        MAP: has_map(diagram, solution) and telling_pair(diagram, bars) is not None,
    }
    return [view for view in applies if applies[view]]
