"""Describing an imperfect test: of which node, before which decision, and how good it is."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QScrollArea, QWidget

from engine import Diagram, Solution
from engine.analysis.information import Information
from engine.analysis.readings import Accuracy, Diagnostic, ImperfectTest, Measurement, Survey
from engine.arrays import Floats
from engine.errors import EngineError, ModelError
from engine.model.scope import state_numbers
from engine.narration.information_sheets import SETTINGS
from engine.wording import brief
from meugui.analysis.joint_form import narrow_choice, refill
from meugui.tables import numbers
from meugui.tables.entry import decimal_mark
from meugui.text import tooltip
from meugui.widgets.labels import field_label

_KINDS: dict[type[ImperfectTest], tuple[str, str]] = {
    Diagnostic: ("Positive or negative", "It looks for one of the two states."),
    Accuracy: ("Names a state", "When it is wrong, it names any other state alike."),
    Measurement: ("Measurement", "The node’s number, plus a normal error."),
    Survey: ("Yes/no observations", "The node’s number is the chance of a yes."),
}
_TIPS = {
    "sensitivity": "The chance of a positive result in the state that it looks for",
    "specificity": "The chance of a negative result in the other state",
    "accuracy": "The chance that it names the true state",
    "deviation": "The standard deviation of one reading’s error, in the node’s units",
    "size": "The number of readings, whose errors are independent",
}


class ImperfectForm(QScrollArea):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.source, self.before = narrow_choice("The node to test"), narrow_choice("The decision")
        self.kind, self.positive = narrow_choice("The kind of test"), narrow_choice("It looks for")
        self.against = narrow_choice("What varies along the curve")
        self.fields = {name: QLineEdit() for name in SETTINGS}
        self._entries: dict[str, QWidget] = {
            "Test of": self.source,
            "Before": self.before,
            "Kind": self.kind,
            "Looks for": self.positive,
            **{SETTINGS[name]: field for name, field in self.fields.items()},
            "Plot against": self.against,
        }
        content = QWidget()
        self._form = QFormLayout(content)
        self._form.setContentsMargins(18, 12, 4, 4)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for text, entry in self._entries.items():
            self._form.addRow(field_label(text), entry)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidget(content)
        content.setBackgroundRole(QPalette.ColorRole.Base)
        self._diagram, self._watchers = Diagram(), dict[str, list[str]]()
        self._solution: Solution | None = None
        self._scaled_for: str | None = None  # the node whose units the deviation is in
        for name, field in self.fields.items():
            field.setAccessibleName(SETTINGS[name])
            field.setToolTip(_TIPS[name])
            field.editingFinished.connect(lambda field=field: self._typed(field))
        for box in (self.source, self.before, self.kind, self.positive, self.against):
            box.activated.connect(self._chosen)
        self.forget()

    @property
    def node(self) -> str | None:
        name: str | None = self.source.currentData()
        return name

    @property
    def decision(self) -> str:
        return str(self.before.currentData())

    @property
    def _kind(self) -> type[ImperfectTest]:
        return list(_KINDS)[self.kind.currentData() or 0]

    def test(self) -> ImperfectTest:
        """Raises if a field is faulty."""
        given: dict[str, Any] = {name: self._number(name) for name in self._kind.qualities}
        size = self._number("size")
        given["size"] = int(size) if size.is_integer() else size
        if self._kind is Diagnostic:
            given["positive"] = self.positive.currentData()
        return self._kind(**given)

    def forget(self) -> None:
        for box in (self.source, self.before, self.kind, self.against):
            box.clear()
        for name, field in self.fields.items():
            field.setText("1" if name == "size" else "90%")
        self._scaled_for = None

    def offer(self, diagram: Diagram, solution: Solution, found: Information) -> None:
        self._diagram, self._solution, self._watchers = diagram, solution, {}
        for pair in found.pairs:
            if len(diagram[pair.node].states) != 1:
                self._watchers.setdefault(pair.node, []).append(pair.decision)
        refill(self.source, {name: diagram[name].label for name in self._watchers})
        self._follow()

    def _chosen(self) -> None:
        self._follow()
        self.changed.emit()

    def _typed(self, field: QLineEdit) -> None:
        if field.isModified():
            field.setModified(False)
            if field is self.fields["size"] and field.text().strip() != "1":
                self.against.setCurrentIndex(self.against.findData("size"))
            self.changed.emit()

    def _number(self, name: str) -> float:
        try:
            return numbers.required(self.fields[name].text(), decimal_mark())
        except EngineError as error:
            raise ModelError(f"{SETTINGS[name]}: {error}") from None

    def _follow(self) -> None:
        """Offer what suits the chosen node."""
        shown: list[QWidget] = []
        if (name := self.node) is not None:
            diagram, node = self._diagram, self._diagram[name]
            refill(self.before, {each: diagram[each].label for each in self._watchers[name]})
            refill(self.positive, {state: state for state in node.states[:2]})
            values = self._values(name)
            kinds = [kind for kind in _KINDS if not kind.unsuited(node)]
            if Survey in kinds and len(values) and not 0 <= values.min() <= values.max() <= 1:
                kinds.remove(Survey)
            refill(self.kind, {list(_KINDS).index(kind): _KINDS[kind][0] for kind in kinds})
            self.kind.setToolTip(tooltip(_KINDS[self._kind][1]))
            varied = (*self._kind.qualities, "size")
            refill(self.against, {each: SETTINGS[each] for each in varied})
            if self._scaled_for != name and Measurement in kinds:
                spread = np.ptp(np.percentile(values, (36, 64))) if len(values) else 0
                typical = float(f"{spread / 4 or 1:.1g}")
                text = brief(typical) if 1e6 <= typical < 1e9 else ""  # 300M, not 300000000
                self.fields["deviation"].setText(text or numbers.editable(typical, decimal_mark()))
                self._scaled_for = name
            shown = [self.source, self.before, self.kind, self.against]
            shown += [self.fields[each] for each in varied]
            shown += [self.positive] * (self._kind is Diagnostic)
        self._set_out(shown)

    def _values(self, name: str) -> Floats:
        """Numbers across the node's range, where the solution tells of them."""
        if self._diagram[name].states:
            return state_numbers(self._diagram[name])
        approximation = self._solution and self._solution.approximation
        spread = approximation.spreads.get(name) if approximation else None
        return spread.quantiles if spread else np.empty(0)

    def _set_out(self, shown: list[QWidget]) -> None:
        for entry in self._entries.values():
            self._form.setRowVisible(entry, entry in shown)
