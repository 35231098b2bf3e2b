"""The top of the results: the value, the strategy in a sentence, and the guarantee."""

from PySide6.QtWidgets import QWidget

from engine import Diagram, Kind, Solution
from engine.analysis import summary
from engine.analysis.criteria import criterion_texts
from engine.analysis.rule_sentences import capitalised
from engine.model.total import lacks_price, total_of
from engine.wording import in_full, named
from meugui import theme
from meugui.analysis.cautions import CautionsLabel
from meugui.document.document import Document
from meugui.results.banner import Banner
from meugui.results.frontier_note import FrontierNote
from meugui.results.order_note import OrderNote
from meugui.results.state import state_of_proof
from meugui.solving.controller import SolveController
from meugui.text import tooltip
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import vbox


def headline(diagram: Diagram, solution: Solution, sentence: str) -> tuple[str, str, str]:
    """The value's name, the value, and the strategy as a sentence."""
    if not (solution.policies or diagram.of_kind(Kind.UTILITY)):
        return "Bayesian network", "Beliefs", ""
    name, value = summary.value_name(diagram), summary.value_text(diagram, solution)
    if lacks_price(diagram):  # the frontier is the answer, and this only one end of it
        name, value = summary.unpriced_title(diagram, solution), ""
    value = value.replace("± ", "±\N{NO-BREAK SPACE}")  # if too long, it breaks before the sign
    return name, value, f"{capitalised(diagram, sentence)}." if solution.policies else ""


def all_digits(diagram: Diagram, solution: Solution) -> str:
    total = total_of(diagram)
    valued = diagram.of_kind(Kind.UTILITY)
    return tooltip(in_full(total.shown(solution.value), total.units) if valued else "")


class Answer(QWidget):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__()
        self.frontier = FrontierNote(controller)
        self.name = paragraph(0.9)
        self.value = paragraph(2, bold=True)
        self.criteria = paragraph()
        self.sentence = paragraph(1.1)
        self.cautions = CautionsLabel(controller)
        self.premise = paragraph(0.9)
        self.verdict = Banner()
        self.order = OrderNote(document, controller)
        self.caveats = paragraph(0.9)
        self._keep_searching = controller.commands["keep_searching"]
        layout = vbox(self, spacing=0)
        layout.addWidget(self.frontier)
        for label in (
            self.name,
            self.value,
            self.criteria,
            self.sentence,
            self.cautions,
            self.premise,
        ):
            label.setContentsMargins(2, 0, 0, 0)
            layout.addWidget(label)
        self.cautions.setContentsMargins(2, 3, 0, 0)
        self.criteria.setContentsMargins(2, 0, 0, 4)
        layout.addSpacing(8)
        banners = vbox(spacing=6)
        banners.addWidget(self.order)
        banners.addWidget(self.verdict)
        layout.addLayout(banners)
        self.caveats.setContentsMargins(2, 6, 0, 0)
        layout.addWidget(self.caveats)

    def show_answer(self, diagram: Diagram, solution: Solution, sentence: str, stale: bool) -> None:
        colours = theme.current()
        ink = colours.muted if stale else colours.text
        name, value, sentence = headline(diagram, solution, sentence)
        self.frontier.show_answer(diagram, solution, stale)
        say(self.name, name, colours.muted)
        say(self.value, value, ink)
        self.value.setToolTip(all_digits(diagram, solution))
        own = (named(title, text) for title, text in criterion_texts(diagram, solution))
        say(self.criteria, "\n".join(own), ink)
        say(self.sentence, sentence, ink)
        say(self.premise, summary.premise(diagram), colours.muted)
        say(self.caveats, " ".join(summary.caveats(diagram, solution)), colours.muted)
        self.cautions.refresh()
        self.order.show_answer(diagram, solution)
        verdict = summary.guarantee(diagram, solution)
        colour, title, detail, _ = state_of_proof(verdict)
        self.verdict.announce(
            colours.muted if stale else colour,
            title,
            detail,
            None if solution.approximation and verdict.level != "open" else self._keep_searching,
        )
