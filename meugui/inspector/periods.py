"""The settings of time in the details: the model's periods, or how one node repeats."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from engine import Diagram, Kind, ModelError, Node, edits
from engine.model import time_edits
from engine.model.time import WEIGHTS, Time, weights_formula
from meugui.canvas.frame import typed_periods
from meugui.definitions import typed_numbers
from meugui.definitions.fields import ChoiceField, LineField, NumberField, name_field
from meugui.inspector.conditions import label_width
from meugui.tables.completion import clock_words
from meugui.tables.entry import decimal_mark
from meugui.text import plain_label
from meugui.widgets.layouts import vbox

Edit = Callable[[str, Callable[[Diagram], Diagram]], bool]
_WEIGHTS = {
    "start": "At start: 0 to N − 1",
    "end": "At end: 1 to N",
    "half-cycle": "Half-cycle correction",
    "all": "All: 0 to N",
}
_FIRST_FORMULA = "if(t = 0 or t = horizon, 0.5, 1)"


class PeriodsField(QWidget):
    def __init__(self, edit: Edit) -> None:
        super().__init__()
        self._edit = edit
        self._name: str | None = None  # of the node on show
        self._formula = _FIRST_FORMULA  # that the weights become, if they are to be one
        self.periods = LineField(self._set_periods)
        self.length = NumberField(partial(self._set_number, "Change Period Length", "length"))
        self.unit = LineField(lambda text: self._set_time("Change Unit", unit=text), "year, month…")
        self.discount = NumberField(partial(self._set_number, "Change Discount", "discount"))
        self.weights, self.formula = ChoiceField(), LineField(self._set_weights)
        self.starts = LineField(self._set_start)
        self.repeats = QCheckBox("Repeats in each period")
        self.first = QCheckBox("Its first period is defined apart")
        self.same_policy = QCheckBox("Same policy in every period")
        self._heading = plain_label("Time")
        self._heading.setProperty("role", "heading")
        self._form = form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.setHorizontalSpacing(10)
        for box, tip in (
            (self.repeats, "Puts the node in the frame"),
            (self.first, "Switch between the two definitions above the table"),
            (self.same_policy, "One rule for all periods, in place of the best for each"),
        ):
            box.setToolTip(tip)
            form.addRow(box)
        for label, field, tip in (
            ("Periods", self.periods, "N: the nodes in the frame repeat for t = 0 to N"),
            ("Length", self.length, "Of one period, in the unit. For months of a year, type 1/12."),
            ("Unit", self.unit, "Of time"),
            ("Discount", self.discount, "The rate for each unit of time, such as 3.5%"),
            ("From t =", self.starts, "The first period in which this node exists"),
            ("Counted", self.weights, "Which periods’ utilities count, and how much"),
            ("Formula", self.formula, "A formula of t, horizon and parameters"),
        ):
            field.setToolTip(tip)
            form.addRow(label, field)
            name_field(field, label)
            form.labelForField(field).setMinimumWidth(label_width(self))
        rows = vbox(self, spacing=7)
        rows.addWidget(self._heading)
        rows.addLayout(form)
        self.weights.activated.connect(self._choose_weights)
        self.repeats.clicked.connect(self._set_repeating)
        self.first.clicked.connect(self._set_first)
        self.same_policy.clicked.connect(self._set_same_policy)

    def show_subject(self, diagram: Diagram, node: Node | None, afresh: bool) -> None:
        """With no node, the model's own settings. A model without a frame has none to show."""
        self._name, time = node.name if node else None, diagram.time or Time()
        self.setVisible(diagram.repeats)
        own = node if node and node.repeats else None
        counted = node is None or bool(own and diagram.counts_in_total(own.name))
        weights = time.weights if node is None else node.period_weights
        for field, shown in (
            *((each, node is None) for each in (self.periods, self.length, self.unit)),
            (self.discount, node is None and not diagram.criteria),
            (self.repeats, node),
            (self.starts, own),
            (self.first, own and own.definition is not None),
            (self.same_policy, own and own.kind is Kind.DECISION),
            (self.weights, counted),
            (self.formula, counted and weights_formula(weights)),
        ):
            self._form.setRowVisible(field, bool(shown))
        self.periods.show_value(str(time.periods), afresh)
        self.length.show_number(time.length, diagram, afresh)
        self.unit.show_value(time.unit, afresh)
        self.discount.show_number(time.discount, diagram, afresh)
        self._show_weights(diagram, weights, afresh)
        if node:
            self.repeats.setChecked(node.repeats)
            self.first.setChecked(node.first is not None)
            self.same_policy.setChecked(node.same_policy)
            self.starts.show_value(str(node.starts), afresh)

    def _show_weights(self, diagram: Diagram, weights: str, afresh: bool) -> None:
        self._formula = weights_formula(weights) or _FIRST_FORMULA
        choices = ({"": "As in the model"} if self._name else {}) | {
            n: _WEIGHTS[n] for n in WEIGHTS
        }
        self.weights.clear()
        for value, text in (choices | {self._formula: "By a formula"}).items():
            self.weights.addItem(text, value)
        self.weights.setCurrentIndex(self.weights.findData(weights))
        self.formula.show_value(weights_formula(weights), afresh)
        self.formula.offer(diagram.assumptions, words=clock_words(diagram))

    def _set_time(self, text: str, **changes: object) -> bool:
        return self._edit(text, lambda diagram: time_edits.set_time(diagram, **changes))

    def _set_periods(self, text: str) -> bool:
        return self._edit(
            "Change Horizon",
            lambda d: time_edits.set_time(d, periods=typed_periods(text, d.time or Time())),
        )

    def _set_number(self, step: str, field: str, text: str) -> bool:
        def change(diagram: Diagram) -> Diagram:
            number = typed_numbers.read(text, decimal_mark(), diagram)
            return time_edits.set_time(diagram, **{field: number})

        return self._edit(step, change)

    def _choose_weights(self) -> None:
        self._set_weights(self.weights.currentData())

    def _set_weights(self, weights: str) -> bool:
        if self._name is None:
            return self._set_time("Change Period Weights", weights=weights)
        return self._change("Change Period Weights", time_edits.set_period_weights, weights)

    def _change(self, text: str, edit: Callable[..., Diagram], *arguments: object) -> bool:
        return self._edit(text, lambda diagram: edit(diagram, self._name, *arguments))

    def _set_start(self, text: str) -> bool:
        def start(diagram: Diagram, name: str) -> Diagram:
            if not (text.isdecimal() and len(text) < 12):
                raise ModelError("Type the number of a period, from 0 up.")
            return time_edits.set_start(diagram, name, int(text))

        return self._change("Change Start", start)

    def _set_repeating(self, on: bool) -> None:
        text = "Repeat" if on else "Take Out of the Frame"
        self._change(text, lambda diagram, name: time_edits.set_repeating(diagram, [name], on))

    def _set_first(self, on: bool) -> None:
        if on:
            self._change("Add First Period", time_edits.add_first_period)
        else:
            self._change("Remove First Period", time_edits.remove_first_period)

    def _set_same_policy(self, on: bool) -> None:
        self._change("Hold Policy" if on else "Free Policy", partial(edits.update, same_policy=on))
