"""A distribution's labelled fields. They write a node's or a parameter's formula, and follow it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from engine import Diagram, Node, Parameter
from engine.expressions import DISTRIBUTIONS
from engine.model.scope import nameable
from meugui.definitions import distribution_text, trial
from meugui.definitions.distribution_text import BOUNDS, Filled, labels
from meugui.definitions.first_guesses import first_guess
from meugui.definitions.form_buttons import Choice
from meugui.definitions.formula_field import FormulaField
from meugui.tables import numbers
from meugui.tables.entry import Entry, decimal_mark
from meugui.tables.message import Status
from meugui.widgets.labels import field_label

_PADDING, _WIDEST = 24, 150  # of a field, in pixels
_COLUMNS = 3  # the most arguments that a distribution needs
_KEYS = "A field takes a number such as 250M, or a formula. Naming a node draws its arc."
_PARAMETER_KEYS = "A field takes a number or a formula. The parameter’s own name means its value."


class DistributionForm(QWidget):
    """Its owner lays out ``choice``. The form hides while the formula is anything else."""

    status_changed = Signal()

    def __init__(self, formula: FormulaField) -> None:
        super().__init__()
        self.choice = Choice("How this quantity is given")
        self.filled: Filled | None = None
        self._formula, self._name = formula, ""
        self._parameter: Parameter | None = None  # if it is one that is on show
        self._plain = False  # the user asked for the formula alone
        self._labels = [field_label() for _ in range(_COLUMNS + len(BOUNDS))]
        self._entries = [Entry() for _ in self._labels]
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 2, 0, 4)
        grid.setHorizontalSpacing(6)
        grid.setVerticalSpacing(2)
        for place, (label, entry) in enumerate(zip(self._labels, self._entries, strict=True)):
            row, column = divmod(place, _COLUMNS)
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(label, 2 * row, column)
            grid.addWidget(entry, 2 * row + 1, column)
            entry.textChanged.connect(partial(_fit_number, entry))
            entry.textChanged.connect(self._write)
            entry.returnPressed.connect(partial(self._enter, entry))
            entry.left.connect(self._commit)
            entry.escaped.connect(formula.revert)
            entry.installEventFilter(self)
        formula.companion = self
        formula.edit.textChanged.connect(self._follow_text)
        formula.edit.left.connect(self._follow_text)
        formula.finished.connect(self._follow_text)
        self.hide()

    @property
    def fields(self) -> list[Entry]:
        """Those on show: the arguments, then the bounds."""
        count = len(self.filled.fields) - len(BOUNDS) if self.filled else 0
        return [*self._entries[:count], *self._entries[_COLUMNS:]] if count else []

    @property
    def status(self) -> Status:
        status = self._formula.status
        if self._formula.edit.in_hand or not self.filled:
            return status
        keys = _PARAMETER_KEYS if self._parameter else _KEYS
        if missing := self.filled.missing:
            wanted = f"Fill in “{labels(self.filled.name)[missing[0]]}”."
            if self._formula.is_waiting and not self._formula.in_hand:
                return Status(f"{wanted} Until then, these numbers are not in use.", True)
            return Status(f"{wanted} {keys}")
        return status if status.bad else Status(keys)

    def show_node(self, diagram: Diagram, node: Node | None) -> None:
        """Call before the formula's own ``show_node``."""
        name = node.name if node and node.is_quantity else ""
        self._show_named(diagram, name, nameable(diagram, node) if node and name else ())

    def show_parameter(self, diagram: Diagram, parameter: Parameter | None) -> None:
        """Call before the formula's own ``show_named``."""
        self._parameter = parameter
        self._show_named(diagram, parameter.name if parameter else "", ())

    def _show_named(self, diagram: Diagram, name: str, nodes: Sequence[Node]) -> None:
        if name != self._name:
            self._name, self._plain = name, False
            self._show(None)
        self.choice.setVisible(bool(name))
        if name:
            for entry in self._entries:
                entry.offer(diagram.assumptions, nodes)

    def take_focus(self) -> None:
        if self.filled:
            field = self.fields[(self.filled.missing or [0])[0]]
            field.setFocus(Qt.FocusReason.TabFocusReason)

    def choose(self, name: str | None) -> None:
        """A distribution, or with None, the formula alone."""
        self._plain = name is None
        if name is None:
            self._show(None)
            self._formula.edit.setFocus()
            return
        old = distribution_text.read(self._text)
        new = old.switched(name) if old else distribution_text.blank(name)
        if self._parameter:
            guesses = zip(new.fields, first_guess(name, self._parameter).fields, strict=True)
            new = Filled(name, tuple(typed or guess for typed, guess in guesses))
        self._show(new)
        self.take_focus()
        self._formula.type_text(new.formula)
        self._commit()

    def make_certain(self) -> None:
        self._plain = False
        self._show(None)
        self._formula.type_text("")
        self._formula.commit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self.status_changed.emit()
        return False

    @property
    def _text(self) -> str:
        return trial.cleaned(self._formula.edit.toPlainText())

    def _follow_text(self) -> None:
        formula, text = self._formula, self._text
        if self.filled and self.filled.formula == text:
            self.setEnabled(True)
            return
        filled = distribution_text.read(text) if self._name and not self._plain else None
        if formula.edit.in_hand and formula.is_waiting and not (filled and self.filled):
            self.setEnabled(False)  # rather than move the text that is being typed
        else:
            self._show(filled)

    def _show(self, filled: Filled | None) -> None:
        self.filled = None  # so that filling and hiding the fields writes nothing
        if filled:
            count = len(filled.fields) - len(BOUNDS)
            places = [*range(count), *range(_COLUMNS, len(self._entries))]
            examples = [f"e.g. {n:g}" for n in DISTRIBUTIONS[filled.name].example[:count]]
            prompts = [*examples, *["optional"] * len(BOUNDS)]
            for place, label, text, prompt in zip(
                places, labels(filled.name), filled.fields, prompts, strict=True
            ):
                self._labels[place].setText(label)
                entry = self._entries[place]
                entry.setAccessibleName(label)
                entry.setPlaceholderText(prompt)
                entry.setText(text)
                if not entry.hasFocus():
                    entry.setCursorPosition(0)
            for column in range(_COLUMNS):
                self._grid.setColumnStretch(column, column < max(count, len(BOUNDS)))
                self._labels[column].setVisible(column < count)
                self._entries[column].setVisible(column < count)
        self.setVisible(filled is not None)
        self.setEnabled(True)
        self.filled = filled
        self._offer()
        self.status_changed.emit()

    def _offer(self) -> None:
        current = self.filled.name if self.filled else None
        certain = bool(self._parameter) and not (current or self._plain or self._text)
        other = "Choose a Distribution" if certain else "Formula"
        self.choice.offer(DISTRIBUTIONS[current].title if current else other)
        listed = list(DISTRIBUTIONS.items())
        if self._parameter:
            self.choice.add("None: it is certain", certain, self.make_certain)
            listed.sort(key=lambda item: item[1].title.casefold())  # each family together
        for name, each in listed:
            self.choice.add(each.title, name == current, partial(self.choose, name))
        self.choice.add(
            "Formula: anything else", not (current or certain), partial(self.choose, None)
        )

    def _write(self) -> None:
        if self.filled:
            texts = (numbers.in_formula(entry.text(), decimal_mark()) for entry in self.fields)
            self.filled = Filled(self.filled.name, tuple(texts))
            self._formula.type_text(self.filled.formula)

    def _enter(self, entry: Entry) -> None:
        """Enter goes on to the next argument, as it goes to the next cell of a table."""
        self._commit()
        arguments = self.fields[: -len(BOUNDS)]
        if entry in arguments[:-1]:
            arguments[arguments.index(entry) + 1].setFocus(Qt.FocusReason.TabFocusReason)
        elif self.filled and self.filled.missing:
            self.take_focus()

    def _commit(self) -> None:
        if self.filled and not self.filled.missing:
            self._formula.commit()
        self.status_changed.emit()


def _fit_number(entry: Entry, text: str) -> None:
    """A formula may scroll in its field, but a number shows whole."""
    wanted = entry.fontMetrics().horizontalAdvance(text) + _PADDING
    entry.setMinimumWidth(min(wanted, _WIDEST) if len(text) > 6 and numbers.readings(text) else 0)
