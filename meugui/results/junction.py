"""The junction graph of the latest solve, with the belief of the selected cluster."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import (
    QSplitter,
    QTreeWidgetItem,
    QWidget,
)

from engine import EngineError, Monitor, Solution
from engine.solvers.records import JunctionView
from engine.theory.consistency import describe_groups
from engine.wording import counted, percent
from meugui import theme
from meugui.document.document import Document
from meugui.results.junction_drawing import Drawing
from meugui.results.junction_view import GraphView
from meugui.solving.controller import SolveController
from meugui.text import tooltip
from meugui.widgets.controls import action_button, flat_list, text_button
from meugui.widgets.labels import caption, paragraph, say
from meugui.widgets.layouts import page_top, vbox
from meugui.widgets.refreshing import Panel
from meugui.worker import Worker

_MOST_ROWS = 100
_INVITATION = "Click a cluster to see its belief. Blue clusters choose a policy."

_Belief = tuple[list[str], list[list[str]], int]  # headers, rows, and the number of entries


class JunctionPanel(Panel):
    nodes_highlighted = Signal(tuple)

    def __init__(
        self, document: Document, controller: SolveController, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self._document, self._controller = document, controller
        self._source: Callable[[], JunctionView] | None = None
        self._drawer, self._reader = Worker(self), Worker(self)
        self.caption = caption()
        self.graph = GraphView()
        self.largest = text_button("Largest", "Go to the largest cluster", self._select_largest)
        self.fit = text_button("Fit", "Show the whole graph", self._fit)
        self.note = paragraph(0.9)
        self.belief = flat_list()
        self._side, self._below = QWidget(), QSplitter(childrenCollapsible=False)
        self._lay_out()
        self.graph.selected.connect(self._on_cluster)
        self._drawer.finished.connect(self._show_drawing)
        self._reader.finished.connect(self._show_belief)
        self._reader.failed.connect(self._explain)
        controller.changed.connect(self.invalidate_soon)
        controller.search.progressed.connect(self.invalidate_soon)
        document.selection_changed.connect(self._mark_selection)

    def show_diagram(self, diagram: QWidget) -> None:
        """Beside the belief, so that a cluster's nodes are seen to light up."""
        self._below.insertWidget(0, diagram)
        self._below.setSizes([620, 380])

    def refresh(self) -> None:
        controller = self._controller
        source, diagram = controller.search.junction, controller.search.diagram
        if source is not self._source:
            self._source = source
            self._drawer.cancel()
            if source is not None and diagram is not None:
                self._drawer.start(lambda _: Drawing.of(source(), diagram))
        if source is None:
            self.graph.show_drawing(None)
        waiting = controller.running or self._drawer.busy
        invitation = "Press Solve, or Step to go a sweep at a time, to see the solver’s clusters."
        self.graph.message = "Drawing up the junction graph…" if waiting else invitation
        self.graph.update()
        self._show_caption()
        self._read_belief()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        if not event.spontaneous():
            self.graph.select(None)  # or its highlight would stay on the canvas, unexplained

    def _lay_out(self) -> None:
        buttons = [action_button(self._controller.commands[name]) for name in ("pause", "step")]
        side = vbox(self._side, spacing=0)
        self.note.setContentsMargins(12, 8, 10, 6)
        side.addWidget(self.note, alignment=Qt.AlignmentFlag.AlignTop)
        side.addWidget(self.belief, 1)
        self.belief.setAccessibleName("The cluster’s belief")
        self._below.addWidget(self._side)
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        splitter.addWidget(self.graph)
        splitter.addWidget(self._below)
        splitter.setSizes([550, 450])
        layout = vbox(self, spacing=0)
        layout.addLayout(page_top("Junction graph", self.caption, self.largest, self.fit, *buttons))
        layout.addWidget(splitter, 1)

    def _show_drawing(self, drawing: Drawing) -> None:
        self.graph.show_drawing(drawing)
        self.invalidate()

    def _show_caption(self) -> None:
        controller, drawing = self._controller, self.graph.drawing
        for button in (self.largest, self.fit):
            button.setEnabled(drawing is not None and bool(drawing.graph.clusters))
        parts = []
        if drawing is not None:
            sizes = [cluster.entries for cluster in drawing.graph.clusters]
            parts = [
                "Junction tree" if drawing.graph.is_tree else "Loopy junction graph",
                counted(len(sizes), "cluster"),
                f"{sum(sizes):,} entries, at most {max(sizes, default=0):,} in one",
            ]
            if controller.search.progress is not None:
                parts.append(f"sweep {controller.search.progress.sweep.number:,}")
            elif controller.stale:
                parts.insert(0, "Out of date")
        say(self.caption, " · ".join(parts), theme.current().text)

    def _on_cluster(self) -> None:
        drawing, index = self.graph.drawing, self.graph.current
        nodes: dict[str, None] = {}
        if drawing is not None and index is not None:
            nodes = dict.fromkeys(map(drawing.drawn, drawing.graph.clusters[index].nodes))
        self.nodes_highlighted.emit(tuple(name for name in nodes if name in self._document.diagram))
        self._read_belief()

    def _read_belief(self) -> None:
        controller, drawing, index = self._controller, self.graph.drawing, self.graph.current
        self._reader.cancel()
        if drawing is None:
            self._explain("")
        elif index is None:
            self._explain(_INVITATION)
            solution = controller.solution if self._is_current() else None
            if solution is not None and solution.history is controller.search.runs[-1].history:
                self._reader.start(partial(_groups, drawing, solution))
        elif not controller.search.at_rest:
            self._explain("Pause the solver to see this cluster’s belief.")
        elif self._is_current():
            self._reader.start(partial(_belief, controller, drawing, index))

    def _is_current(self) -> bool:
        """Until it is drawn up again, the drawing is of an earlier solve."""
        source = self._controller.search.junction
        return source is not None and source is self._source and not self._drawer.busy

    def _explain(self, reason: str | EngineError) -> None:
        say(self.note, str(reason), theme.current().muted)
        self.belief.hide()

    def _show_belief(self, belief: _Belief | str) -> None:
        if isinstance(belief, str):
            self._explain(belief)
            return
        headers, rows, entries = belief
        share = f": the likeliest {len(rows)} of {entries:,}" if len(rows) < entries else ""
        say(self.note, f"Belief{share}", theme.current().muted)
        self.belief.clear()
        self.belief.setColumnCount(len(headers))
        self.belief.setHeaderLabels(headers)
        self.belief.addTopLevelItems([QTreeWidgetItem(row) for row in rows])
        for column, header in enumerate(headers):
            self.belief.headerItem().setToolTip(column, tooltip(header))
            self.belief.resizeColumnToContents(column)
        self.belief.show()

    def _mark_selection(self) -> None:
        if self.isVisible():
            self.graph.mark(self._document.selection)

    def _fit(self) -> None:
        self.graph.fit()

    def _select_largest(self) -> None:
        if self.graph.drawing is not None:
            index = int(np.argmax([each.entries for each in self.graph.drawing.graph.clusters]))
            self.graph.select(index)
            self.graph.reveal(index)


def _groups(drawing: Drawing, solution: Solution, _: Monitor) -> str:
    return f"{_INVITATION}\n\n{describe_groups(drawing.diagram, solution, drawing.graph)}"


def _belief(controller: SolveController, drawing: Drawing, index: int, _: Monitor) -> _Belief:
    nodes = drawing.graph.clusters[index].nodes
    belief = controller.search.read_belief(drawing.graph, index)
    rows = []
    for cell in np.argsort(-belief, axis=None, kind="stable")[:_MOST_ROWS]:
        states = zip(nodes, np.unravel_index(cell, belief.shape), strict=True)
        names = [drawing.state(node, int(state)) for node, state in states]
        rows.append([percent(belief.flat[cell]), *names])
    return ["Prob.", *map(drawing.label, nodes)], rows, belief.size
