"""The three places, Model, Analysis and Solver, all on one document."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine import EngineError, Kind
from engine.narration.registry import ANALYSES
from meugui.analysis.baseline import Baseline
from meugui.analysis.questions import analysis_panel, import_analysis_panels
from meugui.document.document import Document
from meugui.results.answer_card import AnswerCard
from meugui.results.panel import STRATEGY, ResultsPanel
from meugui.solving.controller import SolveController
from meugui.widgets.pages import ListedPages
from meugui.window.model_place import ModelPlace
from meugui.window.scenario_page import scenario_page

# Title, module and class. They are imported late, since they load Numba.
_SOLVER_VIEWS = {
    "convergence": ("Convergence", "meugui.results.convergence", "ConvergencePanel"),
    "junction": ("Junction graph", "meugui.results.junction", "JunctionPanel"),
    "methods": ("Methods", "meugui.results.compare", "ComparePanel"),
}
_NO_QUESTIONS = (
    "There is nothing to ask yet.\n\n"
    "In Model, draw a diagram with a utility node, which says what outcomes are worth."
)


def import_panels() -> None:
    """Run on a worker, this spares the window a pause when a page is first made."""
    for _, module, _ in _SOLVER_VIEWS.values():
        import_module(module)
    for name in ("parameters", "criteria", "scenario_grid"):
        import_module(f"meugui.inspector.{name}")
    import_analysis_panels()


class Workspace(QStackedWidget):
    """Every tab, question and view has a name, by which ``show_tab`` finds it in any place."""

    place_changed = Signal(str)

    def __init__(self, document: Document, controller: SolveController, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._controller = document, controller
        Baseline.of(controller)  # which must see every answer
        self._analyses = list(ANALYSES)
        self.model = model = ModelPlace(document, controller, self)
        self.canvas, self.sidebar, self.table = model.canvas, model.sidebar, model.table
        self.inspector, self.results, self.problems = model.inspector, model.results, model.problems
        self.analysis = ListedPages("Questions", AnswerCard(document, controller), _NO_QUESTIONS)
        self.solver = ListedPages("The solver at work", AnswerCard(document, controller))
        self.places: dict[str, ModelPlace | ListedPages] = {
            "model": model,
            "analysis": self.analysis,
            "solver": self.solver,
        }
        in_full = partial(ResultsPanel, document, controller, wide=True)
        self.analysis.add("strategy", STRATEGY, in_full)
        for each in self._analyses:
            make = partial(scenario_page if each.name == "scenarios" else analysis_panel, each)
            self.analysis.add(each.name, each.question, partial(make, document, controller))
        for name, (title, _, _) in _SOLVER_VIEWS.items():
            self.solver.add(name, title, partial(self._solver_view, name))
        self.solver.select("convergence")
        for place in self.places.values():
            self.addWidget(place)
        self._connect()
        self._offer_questions()

    @property
    def place(self) -> str:
        return list(self.places)[self.currentIndex()]

    @property
    def names(self) -> list[str]:
        """Of all that is on offer."""
        return [*self.model.names, *self.analysis.offered, *self.solver.offered]

    def show_place(self, name: str) -> None:
        """A question needs an answer, so going to Analysis solves the diagram."""
        self.setCurrentWidget(self.places[name])
        if name == "analysis" and self.analysis.current:
            self._controller.solve_if_needed()

    def show_tab(self, name: str) -> QWidget:
        title, place = next(each for each in self.places.items() if name in each[1].names)
        place.select(name)
        self.show_place(title)
        return place.page(name)

    def make_pages(self) -> Iterator[QWidget]:
        """A little at each step, so that none has to be made when the user asks for it."""
        for pages in (self.analysis, self.solver, self.model.bottom, self.model.aside):
            yield from pages.prepare()

    def _solver_view(self, name: str) -> QWidget:
        _, module, class_name = _SOLVER_VIEWS[name]
        view = getattr(import_module(module), class_name)(self._document, self._controller)
        if name == "junction":
            view.show_diagram(self.model.lend_canvas())
            view.nodes_highlighted.connect(self.canvas.highlight)
        return cast(QWidget, view)

    def _connect(self) -> None:
        document, commands = self._document, self._controller.commands
        self.currentChanged.connect(self._announce_place)
        self._controller.failed.connect(self._show_failure)
        for name in ("solve", "keep_searching", "step"):
            commands[name].triggered.connect(self._on_solve)
        commands["live"].triggered.connect(self._on_live)
        commands["compare"].triggered.connect(lambda: self.show_tab("methods"))
        document.replaced.connect(self._on_replaced)
        document.changed.connect(self._offer_questions)
        self.results.enlarge_requested.connect(self._enlarge_results)
        self.analysis.changed.connect(self._spare_the_card)
        for card in self.findChildren(AnswerCard):
            card.details_requested.connect(self._show_results)

    def _announce_place(self) -> None:
        self.place_changed.emit(self.place)

    def _spare_the_card(self) -> None:
        self.analysis.footer.setVisible(self.analysis.current != "strategy")  # which has it all

    def _offer_questions(self) -> None:
        diagram = self._document.diagram
        asked = [each.name for each in self._analyses if each.is_asked_of(diagram)]
        decides = diagram.of_kind(Kind.DECISION) and diagram.of_kind(Kind.UTILITY)
        self.analysis.offer(["strategy"] * bool(decides) + asked)

    def _show_results(self) -> None:
        in_full = self.place != "model" and "strategy" in self.analysis.offered
        self.show_tab("strategy" if in_full else "results")

    def _enlarge_results(self, decision: str) -> None:
        panel = self.show_tab("strategy")
        assert isinstance(panel, ResultsPanel)
        panel.show_policy(decision, self.results.shows_chart)

    def _show_failure(self, error: EngineError) -> None:
        self.problems.show_failure(error)
        self.model.give_way_to_problems()
        self.show_place("model")

    def _on_replaced(self) -> None:
        if self.place != "model":
            self.show_place("model")
            self.canvas.setFocus()

    def _on_solve(self) -> None:
        self.model.select("results")
        if self.place == "solver" and self.solver.current == "methods":
            self.solver.select("convergence")

    def _on_live(self, live: bool) -> None:
        if live:
            self.model.select("results")
