"""The What If panel: evidence, or a policy of one's own, tried without touching the model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QMenu, QPushButton, QScrollArea, QWidget

from engine import Cancelled, EngineError
from engine.analysis import summary
from engine.analysis.what_if import WhatIf, impose, now_know, suppose
from engine.model.total import total_of
from engine.narration import advice
from engine.narration.sheets import Number, ResultSheet
from meugui.analysis.panel import AnalysisPanel
from meugui.analysis.sheet_view import ResultSheetView
from meugui.analysis.trials import EvidenceTrial, OptionTrial, PolicyTrial, has_rows, settable
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.text import menu_text, plain_label
from meugui.widgets.layouts import vbox

_EVIDENCE = (
    ("We now know this", "We learn it first, and solve again."),
    ("Suppose this happens", "We keep the strategy as it is."),
)
_OPTIONS = "\0options"  # in place of a decision's name
_POLICY = (
    ("With the other decisions adapted", "They are solved again around yours."),
    ("With the other decisions kept", "They stay as in the best strategy."),
)


@dataclass(frozen=True)
class _Answer:
    value: Number
    text: str


class WhatIfPanel(AnalysisPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(document, controller, "what evidence or another policy would change")
        self.table, self.cards = ResultSheetView(), (_Card(), _Card())
        self.body.setOrientation(Qt.Orientation.Horizontal)
        column = vbox(answers := QWidget(), margins=(14, 0, 2, 12), spacing=10)
        for card in self.cards:
            column.addWidget(card, 1)
        self.body.addWidget(self.table)
        self.body.addWidget(answers)
        self.body.setSizes([5500, 4500])
        self.fixed = self.add_choice("Take one option wherever it is available", self._fix)
        self.subject = self.add_choice("What to try", self._refresh)
        self.reset_button = QPushButton("Reset")
        self.reset_button.setToolTip("Undo what you have tried here")
        self.add_control(self.reset_button)
        self._findings: dict[str, str] = {}
        self._policies: dict[str, Any] = {}
        self._solved: object = None
        self.reset_button.clicked.connect(self._reset)
        self.table.clicked.connect(self._offer)
        self.table.activated.connect(self._offer)
        document.replaced.connect(self._findings.clear)

    def compute(self) -> None:
        diagram, chosen = self.diagram, self.subject.currentData()
        if self._solved is not self.solution:
            self._solved = self.solution
            self._policies.clear()
        for name, state in list(self._findings.items()):
            if name not in diagram or state not in settable(diagram[name], self.solution):
                del self._findings[name]
        self.subject.clear()
        self.subject.addItem("Evidence")
        free = [name for name in diagram.decisions if diagram[name].is_free]
        if self.solution.plan or not all(has_rows(diagram, self.solution, name) for name in free):
            self.subject.addItem("My options", _OPTIONS)
        for name in free:
            if has_rows(diagram, self.solution, name):
                self.subject.addItem(f"My policy for {diagram[name].label}", name)
        self.subject.setCurrentIndex(max(0, self.subject.findData(chosen)))
        self._refresh()

    def choose(self, row: int, choice: int) -> None:
        """Take the ``choice``-th entry of a row's menu."""
        self._trial().choose(row, choice)
        scrolled = self.table.verticalScrollBar().value()
        self._refresh()
        self.table.selectRow(row)
        self.table.verticalScrollBar().setValue(scrolled)

    def _trial(self) -> EvidenceTrial | PolicyTrial | OptionTrial:
        if (decision := self.subject.currentData()) is None:
            return EvidenceTrial(self.diagram, self._findings, self.solution)
        if decision == _OPTIONS:
            return OptionTrial(self.diagram, self._policies, self.solution)
        return PolicyTrial(self.diagram, self.solution.policies[decision], self._policies)

    def _offer(self, index: QModelIndex) -> None:
        if any(menu.isVisible() for menu in self.findChildren(QMenu)):
            return  # some platforms report one click as both a click and an activation
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for choice, text in enumerate(self._trial().choices(index.row())):
            menu.addAction(menu_text(text), partial(self.choose, index.row(), choice))
        cell = self.table.visualRect(index.siblingAtColumn(len(self.table.sheet.headers) - 1))
        menu.popup(self.table.viewport().mapToGlobal(cell.bottomLeft()))

    def _fix(self) -> None:
        trial = self._trial()
        if isinstance(trial, PolicyTrial) and self.fixed.currentIndex() > 0:
            trial.fix(self.fixed.currentIndex() - 1)
        self._refresh()

    def _reset(self) -> None:
        (self._policies if self.subject.currentData() else self._findings).clear()
        self._refresh()

    def _refresh(self) -> None:
        decision, base = self.subject.currentData(), self.solution
        self.table.show_sheet(self._trial().sheet())
        self.fixed.clear()
        self.fixed.setVisible(decision not in (None, _OPTIONS))
        self.cards[1].setVisible(decision != _OPTIONS)  # no part of a plan can be kept alone
        if decision is None:
            tried, titles = dict(self._findings), _EVIDENCE
            questions = [partial(ask, findings=tried) for ask in (now_know, suppose)]
            note = "Click a node to give it a state. The model itself is not changed."
        elif decision == _OPTIONS:
            tried, titles = dict(self._policies), _POLICY
            questions = [partial(impose, policies=tried)]
            note = "The order is free, so a decision can be held only to one option. Click one."
            if base.plan is None:
                note = "Click a decision to hold it to one option. The model itself is not changed."
        else:
            self.fixed.addItems(["Fix to…", *self.diagram[decision].states])
            tried, titles = dict(self._policies), _POLICY
            kept = {**base.policies, **self._policies}
            questions = [partial(impose, policies=tried), partial(impose, policies=kept)]
            note = "Click a row to choose another option. The model itself is not changed."
            if tried:
                note = f"Your own policy is used for {advice.labels(self.diagram, tuple(tried))}."
        self.reset_button.setEnabled(bool(tried))
        for card, (title, meaning) in zip(self.cards, titles, strict=True):
            card.title.setText(title)
            card.setAccessibleName(title)
            card.value.setText("…" if tried else "")
            card.meaning.setText(meaning)
            card.text.setText("" if tried else "The answer appears here once you try something.")
        self.exports = {}
        self.cancel()
        self.present(note)
        if tried:
            self.run(self._job(questions, decision is None), partial(self._show, note))

    def _job(self, questions: list[Any], is_evidence: bool) -> Callable[..., list[_Answer]]:
        diagram, base, options = self.diagram, self.solution, self.options

        def answer(found: WhatIf) -> _Answer:
            value = advice.marked(summary.value_text(diagram, found.solution), found.sound)
            if is_evidence:
                text = advice.change(diagram, found, base)
            else:
                text = advice.cost(diagram, found, base)
            if found.changed:
                text += f" New strategy: {summary.strategy_sentence(diagram, found.solution)}."
            return _Answer(Number(total_of(diagram).shown(found.value), value), text)

        def job(monitor: Any, on_progress: Callable[[float], None]) -> list[_Answer]:
            answers = []
            for ask in questions:
                try:
                    answers.append(answer(ask(diagram, base, monitor=monitor, **options)))
                except Cancelled:
                    answers.append(_Answer(Number(None, "–"), "Stopped."))
                except EngineError as error:
                    answers.append(_Answer(Number(None, "–"), str(error)))
                on_progress(len(answers) / len(questions))
            return answers

        return job

    def _show(self, note: str, answers: list[_Answer]) -> None:
        rows = []
        for card, answer in zip(self.cards, answers, strict=False):
            card.value.setText(answer.value.text)
            card.text.setText(answer.text)
            rows.append((card.title.text(), answer.value, answer.text))
        sheet = ResultSheet(("Question", summary.value_name(self.diagram), "Note"), rows)
        self.exports = {"What if": lambda: sheet}
        self.present(note)


class _Card(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        labels = [plain_label(wrap=True) for _ in range(4)]
        self.title, self.meaning, self.value, self.text = labels
        self.meaning.setProperty("role", "muted")
        self.title.setProperty("role", "heading")
        font = self.value.font()
        font.setPointSizeF(1.7 * font.pointSizeF())
        font.setBold(True)
        self.value.setFont(font)
        content = QWidget()
        layout = vbox(content, margins=(16, 12, 12, 8), spacing=4)
        for label in labels:
            layout.addWidget(label)
        layout.addStretch()
        self.setWidget(content)
        self.setProperty("role", "answer")
        content.setAutoFillBackground(False)
        self.viewport().setAutoFillBackground(False)
