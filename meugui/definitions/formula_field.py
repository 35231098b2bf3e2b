"""A formula from typing to use: its draft, its live values, its fault and the remedy."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine import Diagram, EngineError, Node
from meugui.definitions import trial
from meugui.definitions.editor import Drafts
from meugui.definitions.formula_edit import FormulaEdit
from meugui.definitions.trial import Fault, Outcome, Subject
from meugui.definitions.values_view import ValuesView
from meugui.document.document import Document
from meugui.tables import remedies
from meugui.tables.completion import open_call, usage
from meugui.tables.message import Remedies, Status
from meugui.tables.spaced_names import with_brackets
from meugui.worker import Worker

_PATIENCE_MS = 700  # a formula is unfinished for most of the time that it is typed
_SLOW_MS = 400  # as the first density is, which loads SciPy
_NOT_IN_USE = "This formula is not in use. Finish it and press Enter, or drop it with Esc."
_NO_VALUE = "It has no value yet."
_KEYS = "Enter applies the formula, Shift+Enter starts a new line, and Ctrl+Space lists the names."


class FormulaField(QObject):
    """Its owner lays out ``edit`` and ``values``, and shows ``status``."""

    status_changed = Signal()
    finished = Signal()  # by Enter or Escape
    numbering_wanted = Signal(str)
    place_wanted = Signal(str)  # a first-period definition

    def __init__(
        self,
        document: Document,
        drafts: Drafts,
        most_lines: int | None = None,
        subject: Subject = trial.NODE,
    ) -> None:
        super().__init__(edit := FormulaEdit(most_lines))
        self.edit, self.values = edit, ValuesView()
        self.companion: QWidget | None = None  # holds fields that write the formula too
        self._document, self._drafts, self._subject = document, drafts, subject
        self._name: str | None = None
        self._tried: tuple[Diagram, str, str] | None = None
        self._fault: Fault | None = None
        self._typed = False  # since this node was shown
        self._worker = Worker(self)
        self._worker.finished.connect(self._show_outcome)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._show_fault)
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(self._show_waiting)
        edit.edited.connect(self._follow_typing)
        edit.entered.connect(self._enter)
        edit.escaped.connect(self.revert)
        edit.left.connect(self.commit)
        edit.arrived.connect(self.status_changed)
        edit.cursorPositionChanged.connect(self.status_changed)

    @property
    def is_waiting(self) -> bool:
        """Whether the text differs from the formula in use."""
        return self._name in self._drafts

    @property
    def _in_use(self) -> str | None:
        """None if nothing is on show, or it has gone."""
        name = self._name
        return None if name is None else self._subject.in_use(self._document.diagram, name)

    @property
    def _formula(self) -> str:
        return with_brackets(self._document.diagram, self.edit.toPlainText())

    @property
    def in_hand(self) -> bool:
        focus = self.edit.window().focusWidget()
        return self.edit.in_hand or bool(self.companion and self.companion.isAncestorOf(focus))

    @property
    def is_being_typed(self) -> bool:
        return self.is_waiting and self.in_hand

    @property
    def status(self) -> Status:
        fault = None if self._patience.isActive() else self._fault
        sentences = [fault.message] if fault else []
        if self.is_waiting and not (self._typed and self.in_hand):
            sentences.append(_NOT_IN_USE)
        if sentences:
            return Status(" ".join(sentences), True, self._remedies(fault) if fault else None)
        call = self.edit.in_hand and open_call(self.edit.around_cursor()[0])
        return Status(usage(*call) if call else _KEYS)

    def show_node(self, node: Node | None) -> None:
        self.show_named(node.name if node else None)

    def show_named(self, name: str | None) -> None:
        diagram = self._document.diagram
        if name != self._name:
            self._name, self._fault, self._tried, self._typed = name, None, None, False
            self._patience.stop()
            self._worker.cancel()
            self.values.show_values("")
            self.edit.show_text("")
        if name is not None:
            self.edit.offer(diagram, diagram[name] if self._subject is trial.NODE else None)
            self.edit.show_text(self._drafts.get(name, self._in_use or ""))
            self._try()
        self.status_changed.emit()

    def type_text(self, text: str) -> None:
        """As if the user had typed it."""
        self.edit.show_text(text)
        self._follow_typing()

    def commit(self, first: remedies.Edit | None = None) -> bool:
        """Make one undo step. A formula that is refused stays, as a draft, to be mended."""
        name, text, diagram = self._name, self._formula, self._document.diagram
        self._patience.stop()
        if name is None or self._in_use is None or not (self.is_waiting or first):
            self.status_changed.emit()
            return True
        try:
            after = first(diagram) if first else diagram
            after = self._subject.with_formula(after, name, text) if self.is_waiting else after
        except EngineError as error:
            self._worker.cancel()
            self._show_outcome(trial.fault_of(error, "" if first else text))
            return False
        self._drafts.pop(name, None)
        self.edit.document().clearUndoRedoStacks()
        self._document.edit("Add Parameter" if first else self._subject.step, lambda _: after)
        self._show_again()
        return True

    def _show_again(self) -> None:
        self.show_named(None if self._in_use is None else self._name)
        self._show_fault()

    def _enter(self) -> None:
        if self.commit():
            self.finished.emit()

    def revert(self) -> None:
        self._drafts.pop(self._name or "", None)
        self._patience.stop()
        self._show_again()
        self.finished.emit()

    def _follow_typing(self) -> None:
        name, text = self._name, self.edit.toPlainText()
        if name is None or self._in_use is None:
            return
        self._drafts[name], self._typed = text, True
        if text == self._in_use:
            del self._drafts[name]
        self._patience.start()
        self._try()
        self.status_changed.emit()

    def _try(self) -> None:
        assert self._name is not None
        asked = diagram, name, text = self._document.diagram, self._name, self._formula
        if self._tried and self._tried[0] is diagram and self._tried[1:] == asked[1:]:
            return
        self._tried, self._fault = asked, None
        if trial.cleaned(text):
            attempt = self._subject.attempt
            self._worker.start(lambda _: attempt(diagram, name, text))
            self._slow.start()
        else:
            self._worker.cancel()
            self._show_outcome(self._subject.when_empty)

    def _show_waiting(self) -> None:
        if self._worker.busy and self.values.has_values:
            self.values.setEnabled(False)
        elif self._worker.busy:
            self.values.show_values("Calculating…")

    def _show_outcome(self, outcome: Outcome) -> None:
        self._fault = outcome if isinstance(outcome, Fault) else None
        if not isinstance(outcome, Fault):
            self.values.show_values(outcome)
        elif self.is_waiting and self.values.has_values:
            self.values.setEnabled(False)  # greyed, rather than flickering with each key
        else:
            self.values.show_values(_NO_VALUE)
        self._show_fault()

    def _show_fault(self) -> None:
        if self.edit.suggestions.showing:
            self._patience.start()
        marks = not self._patience.isActive() and self._formula == self.edit.toPlainText()
        self.edit.underline(self._fault.span if self._fault and marks else None)
        self.status_changed.emit()

    def _remedies(self, fault: Fault) -> Remedies:
        diagram, source = self._document.diagram, fault.elsewhere
        if source is not None:
            own = source != self._name and diagram.drawn(source) == self._name
            label = "Go to the First Period" if own else f"Go to “{source[:30]}”"
            return {label: partial(self._go_to, source)}
        formula = trial.cleaned(self._formula)
        return remedies.formula_remedies(diagram, formula, self._add_parameters, self._number)

    def _add_parameters(self, names: list[str]) -> None:
        if add := remedies.ask_for_parameters(self.edit, names):
            self.commit(add)

    def _go_to(self, name: str) -> None:
        self.commit()
        if self._document.diagram.is_drawn(name):
            self._document.select([name])
        else:
            self.place_wanted.emit(name)

    def _number(self, name: str) -> None:
        self.commit()
        self.numbering_wanted.emit(name)
