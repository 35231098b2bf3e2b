"""The dialog that lets a quantity pick a chance node's state: low below 3, high otherwise."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QScrollArea,
    QWidget,
)

from engine import EngineError, Node
from engine.model import amount_edits
from engine.model.scope import nameable
from meugui import theme
from meugui.document.document import Document
from meugui.tables import numbers
from meugui.tables.entry import Entry, decimal_mark
from meugui.text import plain_label
from meugui.widgets.labels import field_label, paragraph, say
from meugui.widgets.layouts import vbox

MOST_STATES = 100
_LONGEST_STATE = 220  # pixels


class ThresholdsDialog(QDialog):
    def __init__(self, document: Document, node: Node, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Pick the State by a Quantity")
        self.setMinimumWidth(400)
        self._document, self._name = document, node.name
        diagram = document.diagram
        amounts = [each for each in nameable(diagram, node) if not each.states]
        source, cuts = amount_edits.thresholds_of(node) or ("", [""] * (len(node.states) - 1))
        self.source, self.error = QComboBox(), paragraph()
        for each in amounts:
            self.source.addItem(each.label, each.name)
        self.source.setCurrentIndex(max(0, self.source.findData(source)))
        self.cuts = [Entry() for _ in cuts]
        form = QFormLayout(page := QWidget())
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Quantity", self.source)
        cut_short = Qt.TextElideMode.ElideRight
        states = [self.fontMetrics().elidedText(s, cut_short, _LONGEST_STATE) for s in node.states]
        for state, entry, cut in zip(states, self.cuts, cuts, strict=False):
            entry.setText(cut)
            entry.setAccessibleName(f"{state} below")
            entry.offer(diagram.assumptions, amounts)
            entry.escaped.connect(self.reject)
            form.addRow(plain_label(f"“{state}” below"), entry)
        form.addRow(plain_label(f"“{states[-1]}”"), field_label("otherwise"))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(page)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        keys = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(keys.Ok | keys.Cancel)
        buttons.accepted.connect(self._apply)
        buttons.rejected.connect(self.reject)
        advice = paragraph()
        say(advice, "This fills the node’s table with formulas.", theme.current().muted)
        rows = vbox(self, margins=(14, 14, 14, 12), spacing=10)
        for widget in (scroll, advice, self.error, buttons):
            rows.addWidget(widget)
        self.error.hide()
        self.cuts[0].setFocus()

    def _apply(self) -> None:
        cuts = [numbers.in_formula(entry.text(), decimal_mark()) for entry in self.cuts]
        diagram, source = self._document.diagram, self.source.currentData()
        try:
            after = amount_edits.set_thresholds(diagram, self._name, source, cuts)
        except EngineError as error:
            say(self.error, str(error), theme.current().bad)
            return
        self._document.edit("Set Thresholds", lambda _: after)
        self.accept()
