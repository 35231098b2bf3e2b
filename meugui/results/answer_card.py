"""The answer in brief, for wherever the Results panel is out of sight."""

from textwrap import shorten

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from engine import Diagram, Solution
from engine.analysis import summary
from meugui import theme
from meugui.document.document import Document
from meugui.results.answer import all_digits, headline
from meugui.results.state import State, state_of, state_of_proof
from meugui.solving.controller import SolveController
from meugui.text import tooltip
from meugui.widgets.controls import text_button
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import hbox, vbox
from meugui.widgets.refreshing import Panel

_MOST_LETTERS, _MOST_IF_SMALL = 200, 80


class AnswerCard(Panel):
    """A ``small`` one leaves out the value's name, and takes no room until there is an answer."""

    details_requested = Signal()

    def __init__(
        self, document: Document, controller: SolveController, small: bool = False
    ) -> None:
        super().__init__()
        self._document, self._controller, self._small = document, controller, small
        self._action: QAction | None = None
        self.name, self.value = paragraph(0.9), paragraph(1.25 if small else 1.7, bold=True)
        self.sentence, self.state, self.detail = paragraph(), paragraph(0.9, True), paragraph(0.9)
        self.button = text_button("", "", self._act)
        self.card = QFrame()
        self.card.setProperty("role", "answer")
        self.card.setAccessibleName("The answer")
        column = vbox(self.card, margins=(11, 5, 6, 8), spacing=2)
        first, *others = (self.value, self.name) if small else (self.name, self.value)
        column.addLayout(top := hbox(spacing=4))
        top.addWidget(first, 1)
        top.addWidget(self.button, alignment=Qt.AlignmentFlag.AlignRight)
        for label in (*others, self.sentence, self.state, self.detail):
            column.addWidget(label)
        vbox(self).addWidget(self.card)
        self.card.hide()
        controller.changed.connect(self._on_change)
        controller.search.progressed.connect(self.invalidate_soon)
        controller.commands["solve"].enabledChanged.connect(self.invalidate_soon)

    def refresh(self) -> None:
        controller, colours = self._controller, theme.current()
        diagram, solution = controller.solved_diagram, controller.solution
        state = state_of(controller, self._document.diagram)
        shown = solution is not None or controller.running or not self._small
        self.card.setVisible(shown)
        self.setContentsMargins(*(8, 4, 8, 8) if shown and self._small else (0, 0, 0, 0))
        explains = state is not None and not self._small and (controller.running or not solution)
        say(self.detail, self._brief(state.detail) if state and explains else "", colours.muted)
        if diagram is None or solution is None:
            say(self.name, "" if self._small else "The answer", colours.muted)
            self.value.hide()
            self.sentence.hide()
        else:
            self._show_answer(diagram, solution, colours.muted if state else colours.text)
            state = state or state_of_proof(summary.guarantee(diagram, solution))
        if state is not None:
            self._show_state(state)

    def _show_answer(self, diagram: Diagram, solution: Solution, ink: str) -> None:
        name, value, sentence = headline(diagram, solution, self._controller.sentence)
        say(self.name, "" if self._small and value else name, theme.current().muted)
        say(self.value, value, ink)
        self.value.setToolTip(all_digits(diagram, solution))
        say(self.sentence, self._brief(sentence), ink)
        self.sentence.setToolTip(tooltip(sentence))

    def _show_state(self, state: State) -> None:
        say(self.state, state.title, state.colour)
        self.state.setToolTip(tooltip(state.detail))
        action = self._action = state.action
        self.button.setVisible(bool(action or self._controller.solution))
        self.button.setText(action.iconText() if action else "Results")
        self.button.setToolTip(action.toolTip() if action else "Read the whole answer")

    def _brief(self, text: str) -> str:
        most = _MOST_IF_SMALL if self._small else _MOST_LETTERS
        return text if len(text) <= most else shorten(text, most, placeholder="…")

    def _on_change(self) -> None:
        (self.invalidate_soon if self._controller.running else self.invalidate)()

    def _act(self) -> None:
        if self._action is None:
            self.details_requested.emit()
        else:
            self._action.trigger()
