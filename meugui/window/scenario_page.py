"""The one question whose page also edits the model."""

from PySide6.QtWidgets import QWidget

from engine.narration.registry import Analysis
from meugui.analysis.questions import analysis_panel
from meugui.document.document import Document
from meugui.solving.controller import SolveController


def scenario_page(analysis: Analysis, document: Document, controller: SolveController) -> QWidget:
    from meugui.analysis.scenarios import ScenariosPanel  # the window need not wait for these
    from meugui.inspector.scenario_grid import ScenarioGrid

    panel, grid = analysis_panel(analysis, document, controller), ScenarioGrid(document)
    grid.applied.connect(controller.solve_if_needed)
    assert isinstance(panel, ScenariosPanel)
    panel.add_grid(grid)
    return panel
