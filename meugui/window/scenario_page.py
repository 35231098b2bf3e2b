"""The one question whose page also edits the model."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from engine.narration.registry import Analysis
from meugui.analysis.questions import analysis_panel
from meugui.document.document import Document
from meugui.solving.controller import SolveController


def scenario_page(analysis: Analysis, document: Document, controller: SolveController) -> QWidget:
    """The grid lies outside the panel's body, and so stays in use while the answer is stale."""
    from meugui.inspector.scenario_grid import ScenarioGrid  # the window need not wait for it

    panel, grid = analysis_panel(analysis, document, controller), ScenarioGrid(document)
    grid.applied.connect(controller.solve_if_needed)
    layout = panel.layout()
    assert isinstance(layout, QBoxLayout)
    layout.setStretch(layout.count() - 1, 5)
    layout.addWidget(grid, 2)
    return panel
