"""The editor of a parameter's distribution and group, beside its density."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine import Parameter
from engine.model import parameter_edits
from meugui.definitions.distribution_form import DistributionForm
from meugui.definitions.editor import Drafts
from meugui.definitions.fields import LineField
from meugui.definitions.formula_field import FormulaField
from meugui.definitions.parameter_trial import PARAMETER
from meugui.document.document import Document
from meugui.widgets.labels import field_label
from meugui.widgets.layouts import hbox, vbox

_FORM_WIDTH = 290


class ParameterEditor(QWidget):
    """Its owner shows ``form.status``."""

    status_changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._name = document, ""
        self._drafts: Drafts = {}
        self._in_use = ""
        document.replaced.connect(self._drafts.clear)
        self.formula = formula = FormulaField(document, self._drafts, subject=PARAMETER)
        formula.edit.setAccessibleName("Distribution")
        formula.edit.setPlaceholderText("Or type one: beta(15, 85)")
        self.form = form = DistributionForm(formula)
        self.group = LineField(self._set_group, "none")
        self.group.setAccessibleName("Group")
        self.group.setToolTip("Parameters in one group are ranked as one piece of research")
        for source in (formula, form):
            source.status_changed.connect(self.status_changed)
        self._left = left = QWidget()
        left.setFixedWidth(_FORM_WIDTH)
        form.status_changed.connect(self._fit_form)
        fields, bar = vbox(left, spacing=0), hbox()
        bar.addWidget(form.choice)
        bar.addStretch()
        fields.addLayout(bar)
        fields.addWidget(form)
        fields.addWidget(formula.edit, 1)
        right, grouping = vbox(spacing=0), hbox(margins=(12, 0, 6, 0), spacing=6)
        grouping.addWidget(field_label("Group"))
        grouping.addWidget(self.group, 1)
        right.addLayout(grouping)
        right.addWidget(formula.values, 1)
        halves = hbox(self, margins=(8, 3, 2, 2), spacing=0)
        halves.addWidget(left)
        halves.addLayout(right, 1)

    def _fit_form(self) -> None:
        self._left.setFixedWidth(max(_FORM_WIDTH, self.form.minimumSizeHint().width()))

    @property
    def has_the_word(self) -> bool:
        """Whether its status is what the user needs to read."""
        return bool(self._name) and (self.formula.in_hand or self.form.status.bad)

    def show_parameter(self, parameter: Parameter | None) -> None:
        name = parameter.name if parameter else ""
        afresh, self._name = name != self._name, name
        before, self._in_use = self._in_use, parameter.distribution if parameter else ""
        if not afresh and before != self._in_use:  # as by typing in the table
            self._drafts.pop(name, None)
        self.form.show_parameter(self._document.diagram, parameter)
        self.formula.show_named(name or None)
        self.group.show_value(parameter.group if parameter else "", afresh)

    def _set_group(self, text: str) -> bool:
        name = self._name
        return bool(name) and self._document.edit(
            "Set Group", lambda d: parameter_edits.update_parameter(d, name, group=text)
        )
