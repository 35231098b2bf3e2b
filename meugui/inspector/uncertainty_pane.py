"""Beside the parameters: the distribution of the selected one, or the correlations of several."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget

from engine import Parameter
from meugui.definitions.parameter_editor import ParameterEditor
from meugui.document.document import Document
from meugui.inspector.correlation_paste import MOST_CORRELATED
from meugui.inspector.correlations import CorrelationsView
from meugui.tables.message import Status
from meugui.text import plain_label

_NONE = "Select a parameter to give it a distribution, or several to correlate them."
_TOO_MANY = f"Select at most {MOST_CORRELATED} parameters to correlate them."
_MATRIX = "Type a correlation from −1 to 1, or paste a matrix of correlations or of covariances."


class UncertaintyPane(QStackedWidget):
    status_changed = Signal()

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self.editor = ParameterEditor(document)
        self.correlations = CorrelationsView(document, self)
        self._advice = plain_label(wrap=True)
        self._advice.setProperty("role", "muted")
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for page in (self._advice, self.editor, self.correlations):
            self.addWidget(page)
        self.editor.status_changed.connect(self.status_changed)

    @property
    def status(self) -> Status | None:
        if self.correlations.matrix.rows:
            return Status(_MATRIX)
        return self.editor.form.status if self.editor.has_the_word else None

    def show_parameters(self, parameters: Sequence[Parameter]) -> None:
        one, several = len(parameters) == 1, 1 < len(parameters) <= MOST_CORRELATED
        self.editor.show_parameter(parameters[0] if one else None)
        self.correlations.matrix.show_names([each.name for each in parameters] if several else [])
        self._advice.setText(_TOO_MANY if parameters else _NONE)
        self.setContentsMargins(8 * several, 4 * several, 0, 0)
        self.setCurrentWidget(
            self.editor if one else self.correlations if several else self._advice
        )
