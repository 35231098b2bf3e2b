"""The button that copies the answer as text, or saves its policies for a spreadsheet."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu, QToolButton

import engine
from engine import Diagram, Monitor, Solution
from engine.analysis import summary
from engine.analysis.graph_formats import graph_records
from engine.analysis.plan_formats import plan_records
from engine.analysis.policy_table import policy_records
from engine.spreadsheet import Marks, save_csv, to_csv
from meugui.solving.controller import SolveController
from meugui.widgets.dialogs import choose_to_write, last_folder
from meugui.widgets.regional import system_marks
from meugui.worker import Worker


class ExportButton(QToolButton):
    opening = Signal()  # the moment to ``offer``
    failed = Signal(object)  # an EngineError

    def __init__(self, controller: SolveController) -> None:
        super().__init__(autoRaise=True)
        self._controller = controller
        self._whole = self._decision = ""
        self.setText("Export")
        self.setToolTip("Copy the answer as text, or save policies for a spreadsheet")
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self)
        menu.addAction("&Copy the Answer as Text", self._copy)
        self._whole_action = menu.addAction("The &Plan as CSV…", self._export_whole)
        menu.addAction("&All Policies as CSV…", self._export_all)
        self._one_action = menu.addAction("&This Table as CSV…", self._export_one)
        menu.aboutToShow.connect(self.opening)
        self.setMenu(menu)
        self._worker = Worker(self)
        self._worker.finished.connect(self._deliver)
        self._worker.failed.connect(self.failed)
        self._worker.busy_changed.connect(self.setDisabled)

    def offer(self, whole: str, decision: str) -> None:
        """The name of the plan or graph, and the decision whose table is shown; either or none."""
        self._whole, self._decision = whole, decision
        self._whole_action.setText(f"The &{whole} as CSV…")
        self._whole_action.setVisible(bool(whole))
        self._one_action.setVisible(bool(decision))

    def export(self, path: Path, decisions: tuple[str, ...] | None) -> None:
        """Write these decisions' tables, or with None the plan or graph, in the background."""
        diagram, solution = self._controller.solved_diagram, self._controller.solution
        if diagram is not None and solution is not None:
            marks = system_marks()
            self._worker.start(partial(_write_csv, diagram, solution, decisions, path, marks))

    def _copy(self) -> None:
        diagram, solution = self._controller.solved_diagram, self._controller.solution
        if diagram is not None and solution is not None:
            self._worker.start(partial(_as_text, diagram, solution))

    def _export_whole(self) -> None:
        if (path := self._ask_where(self._whole)) is not None:
            self.export(path, None)

    def _export_all(self) -> None:
        self._export_policies(None)

    def _export_one(self) -> None:
        self._export_policies(self._decision)

    def _export_policies(self, decision: str | None) -> None:
        path = self._ask_where("Policies")
        if path is not None and (solution := self._controller.solution) is not None:
            self.export(path, tuple(name for name in solution.policies if decision in (None, name)))

    def _ask_where(self, what: str) -> Path | None:
        suggestion = last_folder() / f"{what.lower()}.csv"
        return choose_to_write(self, f"Export {what}", suggestion, {"CSV files": (".csv",)})

    def _deliver(self, result: str | Path) -> None:
        if isinstance(result, Path):
            self._controller.status.emit(f"Exported {result.name}")
        else:
            QGuiApplication.clipboard().setText(result)
            self._controller.status.emit("Copied the answer")


def _as_text(diagram: Diagram, solution: Solution, monitor: Monitor) -> str:
    text, order = summary.describe(diagram, solution), engine.open_order(diagram, monitor=monitor)
    return text if order is None else f"{text}\n\n{' '.join(order.sentences)}"


def _write_csv(
    diagram: Diagram,
    solution: Solution,
    decisions: tuple[str, ...] | None,
    path: Path,
    marks: Marks,
    _: Monitor,
) -> Path:
    if decisions is None and solution.policy_graph:
        records = graph_records(diagram, solution.policy_graph)
    elif decisions is None:
        records = plan_records(diagram, solution)
    else:
        records = policy_records(diagram, solution, decisions)
    save_csv(path, to_csv(records, marks))
    return path
