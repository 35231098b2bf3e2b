"""The panel that compares the answer with that before an edit."""

from PySide6.QtWidgets import QTableView

from engine.narration.blocks import Finding, Text
from engine.narration.case import Case
from engine.narration.registry import analysis_called
from meugui.analysis.baseline import Baseline
from meugui.analysis.findings import FindingsPanel
from meugui.document.document import Document
from meugui.solving.controller import SolveController
from meugui.widgets.controls import text_button

_INVITATION = (
    "Edit the model and solve it again, and this page shows what the edit changed. "
    "To compare across several edits, pin this answer first."
)
_PINNED = "This answer is pinned. Edit the model and solve it again to see what changes."
_SINCE = {False: "Compared with the last answer.", True: "Compared with the pinned answer."}


class ComparisonPanel(FindingsPanel):
    def __init__(self, document: Document, controller: SolveController) -> None:
        super().__init__(analysis_called("comparison"), document, controller)
        self.baseline = Baseline.of(controller)
        pin = self.baseline.pin
        self.pin_before = text_button(
            "Pin “Before”", "Go on comparing with it", lambda: pin(self.baseline.answer)
        )
        self.pin_now = text_button(
            "Pin This Answer",
            "Compare later answers with this one, here and in a report",
            lambda: pin((self.document.diagram, self.solution)),
        )
        self.unpin = text_button("Unpin", "Compare with the last answer", lambda: pin(None))
        for button in (self.pin_before, self.pin_now, self.unpin):
            self.add_control(button)
        self.baseline.changed.connect(self.compute)

    def case(self) -> Case:
        return Case(self.diagram, self.solution, baseline=self.baseline.answer)

    def show_findings(self, findings: list[Finding]) -> None:
        pinned = self.baseline.pinned
        is_pinned_here = pinned is not None and pinned[1] is self.solution
        self.pin_before.setVisible(bool(findings) and not pinned)
        self.pin_now.setVisible(not is_pinned_here)
        self.unpin.setVisible(pinned is not None)
        waiting = _PINNED if is_pinned_here else _INVITATION
        super().show_findings([Text(_SINCE[bool(pinned)] if findings else waiting), *findings])
        for view in self.views[:-1]:
            if isinstance(view, QTableView):  # the few results leave the room to the chart
                rows = view.verticalHeader().length() + view.verticalHeader().defaultSectionSize()
                view.setFixedHeight(rows + view.horizontalHeader().sizeHint().height())
