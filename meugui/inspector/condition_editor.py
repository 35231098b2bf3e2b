"""Setting one condition, by ticking states or by typing its formula."""

import math
from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame

from engine import Diagram, EngineError, Node
from engine.model import condition_edits
from engine.model.condition_edits import Slot
from engine.model.node import ALWAYS
from engine.model.ticks import Ticks, formula_for, ticks_of
from meugui import theme
from meugui.definitions import trial
from meugui.definitions.formula_edit import FormulaEdit
from meugui.document.document import Document
from meugui.inspector.tick_list import TickList
from meugui.widgets.controls import text_button
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import hbox, vbox

_PROMPTS = {
    "when": "It happens only when:",
    "available": "This option is available only when:",
    "seen_when": "The decision sees it only when:",
    "revealed": "Once settled, it becomes known if:",
}
_NOT_IN_USE = "This formula is not in use. Mend it and press Enter, or drop it with Esc."


class ConditionEditor(QFrame):
    finished = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.slot: Slot | None = None
        self._document = document
        self._drafts: dict[Slot, str] = {}  # typed, and not in use
        self._rank: dict[str, int] = {}  # of the nodes, which stay in place while being ticked
        # The diagram before a run of ticks, and after it. Each tick starts again from the first, so
        # that taking one back also takes back the arc that it drew, and loses no n/a column.
        self._run: tuple[Diagram, Diagram] | None = None
        self.prompt, self.error = paragraph(), paragraph()
        self.ticks = TickList()
        self.formula = FormulaEdit(most_lines=5)
        self.formula.setAccessibleName("Condition as a formula")
        self.formula.setPlaceholderText("or type a formula")
        self.formula.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.always = text_button("Always", "With no condition", self._set_always)
        self.by_arcs = text_button(
            "Only by Arcs", "Only a decision with an arc from it sees it", lambda: self._settle("")
        )
        self.done = text_button("Done", "Close the list", self._finish)
        self.setProperty("role", "inset")
        buttons = hbox(spacing=4)
        buttons.addWidget(self.always)
        buttons.addWidget(self.by_arcs)
        buttons.addStretch()
        buttons.addWidget(self.done)
        column = vbox(self, margins=(8, 7, 8, 5), spacing=5)
        for widget in (self.prompt, self.ticks, self.formula, self.error):
            column.addWidget(widget)
        column.addLayout(buttons)
        self.ticks.ticked.connect(self._tick)
        self.formula.edited.connect(self._keep_draft)
        self.formula.entered.connect(self._commit)
        self.formula.left.connect(self._commit)
        self.formula.escaped.connect(self._drop_draft)
        document.replaced.connect(self._drafts.clear)

    def open(self, slot: Slot | None) -> None:
        self.slot, self._run, self._rank = slot, None, {}
        self.ticks.start_afresh()
        self.refresh()

    def take_focus(self) -> None:
        (self.formula if self.ticks.isHidden() else self.ticks.tree).setFocus()

    def refresh(self) -> None:
        if (slot := self.slot) is None:
            return
        diagram = self._document.diagram
        text = _typed(diagram, slot)
        testable = condition_edits.testable(diagram, slot)
        nodes = self._ranked(diagram, slot, [node for node in testable if node.states])
        ticks = ticks_of(diagram, text) if text else Ticks({})
        if ticks is None or not ticks.outcomes.keys() <= {node.name for node in nodes}:
            prompt, ticks = f"{_PROMPTS[slot.field]} (ticks cannot show this formula)", None
        elif nodes:
            prompt = _PROMPTS[slot.field]
            self.ticks.show_ticks(nodes, ticks)
        else:
            prompt = "There is no node with states that it could depend on yet."
        self.ticks.setVisible(bool(nodes) and ticks is not None)
        self.by_arcs.setVisible(slot.field == "revealed")
        colours = theme.current()
        say(self.prompt, prompt, colours.text)
        self.formula.offer(diagram, diagram[slot.node])
        if words := self.formula.suggestions.vocabulary:
            self.formula.suggestions.vocabulary = replace(words, nodes=testable)
        self.formula.show_text(self._drafts.get(slot, text))
        waiting = slot in self._drafts and not self.formula.in_hand
        say(self.error, _NOT_IN_USE * waiting, colours.bad)

    def _ranked(self, diagram: Diagram, slot: Slot, nodes: list[Node]) -> list[Node]:
        """What is tested already comes first, then the node's parents, then its neighbours."""
        node, ticks = diagram[slot.node], ticks_of(diagram, slot.text(diagram)) or Ticks({})
        x, y = node.position or (0, 0)

        def remoteness(other: Node) -> tuple[bool, bool, float]:
            across, down = other.position or (x, y)
            distance = math.hypot(across - x, down - y) * (2 if across > x else 1)
            return other.name not in ticks.outcomes, other.name not in node.parents, distance

        for other in sorted(nodes, key=remoteness):
            self._rank.setdefault(other.name, len(self._rank))
        return sorted(nodes, key=lambda other: self._rank[other.name])

    def _tick(self, ticks: Ticks) -> None:
        self._apply(formula_for(self._document.diagram, ticks), typed=False)

    def _set_always(self) -> None:
        self._settle(ALWAYS if self.slot and self.slot.field == "revealed" else "")

    def _settle(self, text: str) -> None:
        if self._apply(text, typed=False):
            self.finished.emit()

    def _finish(self) -> None:
        if self._commit():
            self.finished.emit()

    def _keep_draft(self) -> None:
        if self.slot is not None:
            self._drafts[self.slot] = text = self.formula.toPlainText()
            if text == _typed(self._document.diagram, self.slot):
                del self._drafts[self.slot]

    def _drop_draft(self) -> None:
        if self.slot is None or self._drafts.pop(self.slot, None) is None:
            self.finished.emit()
        self.refresh()

    def _commit(self) -> bool:
        """A formula that is refused stays, to be mended."""
        draft = self.slot and self._drafts.get(self.slot)
        return draft is None or self._apply(draft, typed=True)

    def _apply(self, text: str, typed: bool) -> bool:
        slot, diagram = self.slot, self._document.diagram
        if slot is None or slot.node not in diagram:
            return False
        start = self._run[0] if self._run and self._run[1] is diagram else diagram
        try:
            after = condition_edits.set_condition(start, slot, trial.cleaned(text))
        except EngineError as error:
            self.refresh()
            fault = trial.fault_of(error, text)
            self.formula.underline(fault.span if typed else None)
            say(self.error, fault.message, theme.current().bad)
            return False
        self._drafts.pop(slot, None)
        self._document.edit(
            "Set Condition" if text.strip() else "Remove Condition", lambda _: after
        )
        self._run = start, self._document.diagram
        self.formula.document().clearUndoRedoStacks()
        self.refresh()
        return True


def _typed(diagram: Diagram, slot: Slot) -> str:
    text = slot.text(diagram)
    return "" if slot.field == "revealed" and text == ALWAYS else text
