"""The details of the selected node, or of the model when none is selected."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QFrame,
    QPushButton,
    QScrollArea,
    QWidget,
)

from engine import Diagram, EngineError, Kind, Node
from engine.model import cell_edits, edits
from engine.model.definitions import NoisyMax, Table
from engine.model.node_types import NodeType
from meugui.definitions import typed_numbers
from meugui.definitions.fields import ChoiceField, LineField, NoteField, NumberField, name_field
from meugui.document.document import Document
from meugui.inspector.conditions import ConditionsField, label_width
from meugui.inspector.evidence import EvidenceField
from meugui.inspector.knowledge import role_of
from meugui.inspector.periods import PeriodsField
from meugui.inspector.submodel import SubmodelDetails
from meugui.tables.entry import decimal_mark
from meugui.tables.values import value_prompt, with_value
from meugui.text import plain_label
from meugui.widgets.layouts import vbox
from meugui.widgets.refreshing import Panel

_LAYOUT_MS = 30  # nested layouts take a few turns of the event loop to settle


class Inspector(Panel):
    criteria_requested = Signal()

    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._subject: str | None = None  # the node on show
        self._heading, self.error, self.known = (plain_label(wrap=True) for _ in range(3))
        self.name = LineField(self._rename)
        self.title = LineField(partial(self._set, "Change Title", "title"))
        self.note = NoteField(self._set_note, "Sources, assumptions…")
        self.weight = NumberField(self._set_weight)
        self.criterion = ChoiceField()
        self.evidence = EvidenceField(self._edit)
        self.conditions = ConditionsField(document)
        self.time = PeriodsField(self._edit)
        self.observed = LineField(self._set_observed)
        self.deterministic = QCheckBox("Deterministic")
        self.units = LineField(partial(self._set, "Change Units", "units"), "$, k€, QALY…")
        self.criteria = QPushButton()
        self.criteria.clicked.connect(self.criteria_requested)
        self.combination = ChoiceField()
        self.risk_tolerance = NumberField(self._set_risk_tolerance, "None: risk neutral")
        self._finding_label, self._value_label = plain_label(), plain_label()
        self.submodel = SubmodelDetails(document)
        self._form = QFormLayout()
        self._arrange()
        self.deterministic.clicked.connect(self._set_deterministic)
        self.criterion.activated.connect(self._set_criterion)
        self.combination.activated.connect(self._set_combination)
        self.conditions.opened.connect(
            lambda: QTimer.singleShot(_LAYOUT_MS, self, self._show_editor)
        )
        document.changed.connect(self.invalidate)
        document.selection_changed.connect(self.invalidate)
        document.replaced.connect(self._start_afresh)
        self._start_afresh()

    def _arrange(self) -> None:
        self._heading.setProperty("role", "heading")
        self.error.setProperty("role", "bad")
        self.known.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.combination.addItem("Add up", "sum")
        self.combination.addItem("Multiply", "product")
        self.deterministic.setToolTip(
            "The parents settle the state, which you pick for each column.\n"
            "Switching this on keeps the likeliest state of each."
        )
        for label, field, tip in (
            ("Name", self.name, "What formulas and scripts call this node"),
            ("Title", self.title, "Shown in the diagram and in reports"),
            (self._finding_label, self.evidence, "Solve takes this as given"),
            (self._value_label, self.observed, "Solve takes this as given"),
            ("Criterion", self.criterion, "What this utility measures. See the Criteria tab."),
            ("Weight", self.weight, "Multiplies every number in the table. It may be a formula."),
            ("Units", self.units, "The units of the utilities"),
            ("Criteria", self.criteria, "Keep costs and effects apart, each in its own units"),
            ("Utilities", self.combination, "How several utility nodes make one total"),
            (
                "Risk tolerance",
                self.risk_tolerance,
                "About the largest X for which you would toss a coin to win X or lose X/2.\n"
                "Smaller is more averse to risk; a negative number seeks it.",
            ),
        ):
            field.setToolTip(tip)
            self._form.addRow(label, field)
            if isinstance(field, NumberField):
                name_field(field, str(label))
        self._form.addRow("", self.deterministic)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.labelForField(self.title).setMinimumWidth(label_width(self))
        self._form.setHorizontalSpacing(10)
        self.note.setAccessibleName("Note")
        note_heading = plain_label("Note")
        note_heading.setProperty("role", "heading")
        page = QWidget()
        rows = vbox(page, margins=(12, 10, 12, 10), spacing=7)
        rows.addWidget(self._heading)
        rows.addLayout(self._form)
        for widget in (self.error, self.conditions, self.known, self.time, note_heading):
            rows.addWidget(widget)
        rows.addWidget(self.note, 1)
        self._scroll = scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(page)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        whole = vbox(self)
        whole.addWidget(scroll)
        whole.addWidget(self.submodel)
        self.submodel.hide()

    def show_submodel(self, name: str) -> None:
        """In place of the model's details, until it is given "" again."""
        self._scroll.setVisible(not name)
        self.submodel.setVisible(bool(name))  # first, which hands in what is being typed
        self.submodel.show_submodel(name)

    def _show_editor(self) -> None:
        self._scroll.ensureWidgetVisible(self.conditions.editor, 0, 8)

    def _start_afresh(self) -> None:
        self.refresh(afresh=True)

    def refresh(self, afresh: bool = False) -> None:
        diagram, selected = self._document.diagram, self._document.selection
        subject = selected[0] if len(selected) == 1 else None
        afresh |= subject != self._subject
        self._subject = subject
        if afresh:  # or hiding a field would hand its text to the wrong node
            for line in self.findChildren(LineField):
                line.setModified(False)
        node = None if subject is None else diagram[subject]
        kind = node and NodeType.of(node)
        for field, shown in (
            (self.name, node is not None),
            (self.evidence, bool(node and node.states)),
            (self.observed, bool(node and (node.is_quantity or node.between))),
            (
                self.criterion,
                bool(diagram.criteria and node and diagram.counts_in_total(node.name)),
            ),
            (self.weight, kind is NodeType.UTILITY),
            (
                self.deterministic,
                kind is NodeType.CHANCE and type(node and node.definition) is Table,
            ),
            (self.units, node is None),
            (self.criteria, node is None),
            (self.combination, node is None),
            (self.risk_tolerance, node is None),
        ):
            self._form.setRowVisible(field, shown)
        self.time.show_subject(diagram, node, afresh)
        self.conditions.show_node(node, afresh)
        self.conditions.setVisible(node is not None)
        self.known.setText("" if node is None else role_of(diagram, node))
        self.known.setVisible(bool(self.known.text()))
        self.error.hide()
        owner = diagram if node is None else node
        self.title.show_value(owner.title, afresh)
        self.note.show_value(owner.note, afresh)
        if node is None:
            self._show_model(diagram, afresh)
        else:
            self._show_node(diagram, node, afresh)

    def _show_model(self, diagram: Diagram, afresh: bool) -> None:
        self._heading.setText("Model")
        self.title.setPlaceholderText("Untitled")
        self.criteria.setText(f"Edit {len(diagram.criteria):,}…" if diagram.criteria else "Add…")
        self.units.show_value(diagram.units, afresh)
        self.combination.setCurrentIndex(self.combination.findData(diagram.combination))
        self.risk_tolerance.show_number(diagram.risk_tolerance, diagram, afresh)

    def _show_node(self, diagram: Diagram, node: Node, afresh: bool) -> None:
        self._heading.setText(_heading(node))
        self.name.show_value(node.name, afresh)
        self.title.setPlaceholderText("Same as the name")
        self.weight.show_number(node.weight, diagram, afresh)
        self.deterministic.setChecked(node.deterministic)
        for label, field in (
            (self._finding_label, self.evidence),
            (self._value_label, self.observed),
        ):
            label.setText("Fixed to" if node.kind is Kind.DECISION else "Evidence")
            name_field(field, label.text())
        self.observed.setPlaceholderText(value_prompt(diagram, node))
        self.criterion.clear()
        for each in diagram.criteria:
            text = f"{each.name} ({each.units})" if each.units else each.name
            self.criterion.addItem(text, each.name)
        self.criterion.setCurrentIndex(max(0, self.criterion.findData(node.criterion)))
        if node.states:
            self.evidence.show_node(node)
        else:
            self.observed.show_value(node.finding or "", afresh)

    def _edit(self, text: str, change: Callable[[Diagram], Diagram], select: str = "") -> bool:
        try:
            after = change(self._document.diagram)
        except EngineError as error:
            self.refresh()
            self.error.setText(str(error))
            self.error.show()
            return False
        self.error.hide()
        return self._document.edit(text, lambda _: after, [select] if select else None)

    def _with(self, diagram: Diagram, /, **changes: object) -> Diagram:
        if self._subject is None:
            return replace(diagram, **changes)  # type: ignore[arg-type]
        return edits.update(diagram, self._subject, **changes)

    def _set(self, text: str, field: str, value: object) -> bool:
        return self._edit(text, lambda diagram: self._with(diagram, **{field: value}))

    def _set_note(self, note: str, run: object) -> None:
        self._document.edit("Change Note", partial(self._with, note=note), run=run)

    def _rename(self, name: str) -> bool:
        return self._edit("Rename", lambda d: edits.rename(d, self._subject or "", name), name)

    def _set_weight(self, text: str) -> bool:
        return self._edit(
            "Change Weight",
            lambda d: self._with(d, weight=typed_numbers.read(text, decimal_mark(), d)),
        )

    def _set_risk_tolerance(self, text: str) -> bool:
        def change(diagram: Diagram) -> Diagram:
            tolerance = typed_numbers.read(text, decimal_mark(), diagram) if text else None
            return self._with(diagram, risk_tolerance=tolerance)

        return self._edit("Change Risk Tolerance", change)

    def _set_observed(self, text: str) -> bool:
        change = partial(with_value, name=self._subject or "", text=text)
        return self._edit("Set Finding" if text else "Clear Finding", change)

    def _set_criterion(self) -> None:
        self._set("Choose Criterion", "criterion", self.criterion.currentData())

    def _set_deterministic(self, on: bool) -> None:
        self._edit(
            "Make Deterministic" if on else "Make Probabilistic",
            lambda diagram: cell_edits.set_deterministic(diagram, self._subject or "", on),
        )

    def _set_combination(self) -> None:
        self._set("Combine Utilities", "combination", self.combination.currentData())


def _heading(node: Node) -> str:
    if isinstance(node.definition, NoisyMax):
        return f"Chance node, noisy-{'OR' if len(node.states) == 2 else 'MAX'}"
    names = {NodeType.CHANCE: "Chance node", NodeType.QUANTITY: "Uncertain quantity"}
    node_type = NodeType.of(node)
    return "Decision on an amount" if node.between else names.get(node_type, node_type.capitalize())
