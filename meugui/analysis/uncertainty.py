"""The panel that answers “How sure are we?”."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QComboBox, QToolTip

from engine import Diagram, Solution
from engine.analysis.frontier import chosen_pair
from engine.model.total import criteria_in_use, has_trade_off
from engine.narration.chart import shortened
from engine.narration.sheets import ResultSheet
from engine.narration.uncertainty import sentences, sheets
from engine.narration.uncertainty.estimates import with_error_columns
from engine.narration.uncertainty.request import Request
from engine.narration.uncertainty.review import Review, as_frontier
from engine.narration.uncertainty.views import RESEARCH
from meugui.analysis.chart_view import ChartView
from meugui.analysis.choices import Choices
from meugui.analysis.draw_controls import DrawControls
from meugui.analysis.draw_job import DrawJob, Told
from meugui.analysis.draws_export import DrawsExport
from meugui.analysis.group_dialog import GroupDialog
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.text import tooltip

DRAWS = "Every draw"


class UncertaintyPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "how sure its answer is")
        self.told: Told | None = None
        self._job: DrawJob | None = None
        self._groups: tuple[tuple[str, ...], ...] = ()
        self._comparator: str | None = None
        self._view = ""  # the title that the user chose
        self._draws_export = DrawsExport(self)
        self.chart, self.table = ChartView(), ResultSheetView()
        self.body.addWidget(self.chart)
        self.body.addWidget(self.table)
        self._add_controls()
        self._stream = QTimer(self, interval=100)
        self._stream.timeout.connect(self._show_latest)
        document.replaced.connect(self._forget)

    def _add_controls(self) -> None:
        self.views = self.add_views("What is shown", self._choose_view)
        self.comparators = self.add_choice("The strategy to compare with", self._choose_comparator)
        self.group_button = self._button(
            "Value a Group…", "What learning several parameters together is worth", self._ask_group
        )
        self.add_control(self.group_button)
        self.costs, self.effects = (
            self.add_choice(f"The criterion that is the {role}", partial(self._choose_pair, side))
            for side, role in enumerate(("cost", "effect"))
        )
        self.settings = DrawControls(self.controller.options.seed)
        self.settings.changed.connect(self.compute)
        self.settings.refused.connect(self._refuse)
        self.add_control(self.settings)

    def compute(self) -> None:
        diagram, settings = self.diagram, self.settings
        uncertain = {each.name for each in diagram.parameters if each.distribution}
        if not uncertain:
            self.decline("Give a parameter a distribution to see how sure the answer is.")
            return
        self._groups = tuple(each for each in self._groups if uncertain.issuperset(each))
        names = Choices.of(self.document).pair(diagram)
        pair = chosen_pair(diagram, *names) if has_trade_off(diagram) else None
        used = [each.name for each in criteria_in_use(diagram)]
        for side, (box, role) in enumerate(((self.costs, "Cost"), (self.effects, "Effect"))):
            box.clear()
            for name in used:
                box.addItem(f"{role}: {shortened(name, 14)}", name)
            box.setCurrentIndex(used.index(pair[side].name) if pair else -1)
            box.setVisible(pair is not None and len(used) > 2)
        settings.offer_price(pair is not None, pair and as_frontier(pair).price)
        request = Request(settings.draws.value(), settings.price, self._groups, self._comparator)
        asked = {"draws": request.draws, "willingness_to_pay": request.price}
        Choices.of(self.document).draws = asked | {"seed": settings.seed.value()}
        job = DrawJob(diagram, self.solution, names, request, self.options, settings.seed.value())
        self._start(replace(job, review=self._review_of_all(job)))

    def export(self, name: str) -> None:
        if name != DRAWS:
            super().export(name)
        elif self.told is not None:
            self._draws_export.start(self.told.review.study)

    def _is_about(self, diagram: Diagram, solution: Solution) -> bool:
        """A distribution leaves the solution as it is, as does a number that only it uses."""
        return super()._is_about(diagram, solution) and all(
            getattr(diagram, part) == getattr(self.diagram, part)
            for part in ("parameters", "correlations", "series", "criteria")
        )

    def _review_of_all(self, job: DrawJob) -> Review | None:
        """The last review, if it has all the draws that this job would make."""
        last = self._job
        if last is None or last.review is None or last.review.study.draws < job.request.draws:
            return None
        now, then = ((j.pair, j.request.draws, j.request.price, j.seed) for j in (job, last))
        return last.review if last.diagram is job.diagram and now == then else None

    def _has_drawn(self, review: Review) -> bool:
        """Whether it has all the draws that the latest job will make."""
        return bool(self._job and self._job.review and self._job.review.study is review.study)

    def _start(self, job: DrawJob) -> None:
        self._job = job
        self.exports.pop(DRAWS, None)
        self.run(job, self._show)
        self._stream.start()

    def _look_again(self) -> None:
        """At the draws in hand, even if Stop left them fewer than were asked for."""
        if (job := self._job) is not None:
            request = replace(job.request, groups=self._groups, comparator=self._comparator)
            self._start(replace(job, request=request, latest=None))

    def _show_latest(self) -> None:
        if not self.busy:
            self._stream.stop()
        elif self._job and (told := self._job.latest) is not None and told is not self.told:
            self._show(told)

    def _show(self, told: Told) -> None:
        self.told, review = told, told.review
        self.views.offer([each.title for each in told.views], self._view)
        names = [f"Against {each.name}" for each in review.study.strategies]
        _fill(self.comparators, names, review.comparator)
        self.exports = {v.title: partial(with_error_columns, v.sheet) for v in told.views}
        if (curves := review.curves) is not None:
            self.exports["Acceptability curves"] = lambda: with_error_columns(
                sheets.acceptability(review, curves)
            )
        if self._has_drawn(review):
            self.exports = {DRAWS: lambda: ResultSheet((), ()), **self.exports}  # see ``export``
        self._show_view()

    def _show_view(self) -> None:
        assert self.told is not None
        review, found, lead, cautions = self.told
        view = found[self.views.currentIndex()]
        is_research, is_open = view.title == RESEARCH, self.busy
        self.chart.setVisible(view.drawing is not None or (is_research and is_open))
        if view.drawing is not None:
            self.chart.show_chart(view.drawing.chart, view.drawing.note)
        else:
            self.chart.show_message("Research is valued once the draws are done.")
        if view.sheet != self.table.sheet:  # or it would lose its place as results come
            self.table.show_sheet(view.sheet)
        self.table.horizontalHeader().setToolTip(tooltip(sentences.method(review)))
        self.comparators.setVisible(view.compares)
        self.group_button.setVisible(is_research)
        ended = replace(review, unvalued=0) if is_open else review
        shortfall = sentences.shortfall(ended) if self._has_drawn(review) else ""
        opening = view.intro if is_research and view.intro else lead
        limits = "" if is_research or view.compares else view.intro
        said = opening, limits, shortfall, cautions, sentences.ERRORS
        note = " ".join(filter(None, said)).replace(" ± ", "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}")
        self.present(note, incomplete=bool(shortfall) and not is_open)

    def _choose_view(self) -> None:
        self._view = self.views.title
        self._show_view()
        if self._view == RESEARCH and not self.busy and self.told and self.told.review.unvalued:
            self._look_again()

    def _choose_comparator(self) -> None:
        self._comparator = self.comparators.currentText().removeprefix("Against ")
        self._look_again()

    def _choose_pair(self, side: int) -> None:
        """If both would be the same, the other side gives way."""
        pair = [self.costs.currentData(), self.effects.currentData()]
        if pair[0] == pair[1]:
            pair[1 - side] = None
        Choices.of(self.document).set_pair(*pair)
        self.settings.clear_price()  # it was of something else
        self.compute()

    def _ask_group(self) -> None:
        dialog = GroupDialog([p.name for p in self.diagram.parameters if p.distribution], self)
        dialog.chosen.connect(self._add_group)
        dialog.open()

    def _add_group(self, names: tuple[str, ...]) -> None:
        self._groups = tuple(dict.fromkeys((*self._groups, names)))
        self._look_again()

    def _refuse(self, why: str) -> None:
        edit = self.settings.price_edit
        QToolTip.showText(edit.mapToGlobal(QPoint(0, edit.height())), tooltip(why), edit)

    def _forget(self) -> None:
        self._groups, self._comparator, self._view = (), None, ""
        self.settings.clear_price()


def _fill(box: QComboBox, texts: list[str], chosen: int) -> None:
    """Only what differs is changed, since the list may be open while results come."""
    if texts != [box.itemText(index) for index in range(box.count())]:
        box.clear()
        box.addItems(texts)
    if chosen != box.currentIndex():
        box.setCurrentIndex(chosen)
