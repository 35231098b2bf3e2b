"""One decision's policy as a table: each situation, its probability and each option's value."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import (
    QSignalBlocker,
)
from PySide6.QtGui import (
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QHeaderView,
    QTableView,
    QToolTip,
    QWidget,
)

from engine import Diagram, Solution
from engine.analysis import summary
from engine.analysis.copies import copies_of, policy_label
from engine.analysis.policy_table import PolicyTable
from engine.model.total import total_of
from engine.wording import counted
from meugui import theme
from meugui.results.chooser import DecisionChooser
from meugui.results.policy_model import PolicyModel
from meugui.widgets.eliding import lines_when_wrapped
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import vbox
from meugui.widgets.looks import scaled
from meugui.widgets.refreshing import Preparer
from meugui.widgets.spreadsheet_copy import copy_records
from meugui.widgets.two_line_header import TwoLineHeader

_SHOWN = {"all": "All rows", "reachable": "Rows that arise", "likeliest": "Likeliest first"}
_SHORT_TABLE = 64  # rows
_WIDEST_CELL, _LEAST_HEADER, _MARGIN = 150, 90, 9
_MOST_LINES = 3
_MOST_COPIED = 20_000  # rows; more would stall the window


class _Column(NamedTuple):
    title: str
    longest: str  # of its cells
    metrics: QFontMetrics
    least: int  # the width that it needs
    whole: int  # and with nothing broken or cut


class _View(QTableView):
    columns: Sequence[_Column] = ()

    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.header = TwoLineHeader(self, padding=6)

    def share_width(self) -> None:
        """Long names give way, and take more lines, so that the numbers stay in sight."""
        spare = max(0, self.viewport().width() - sum(each.least for each in self.columns))
        lacking = sum(each.whole - each.least for each in self.columns)
        share, left = min(1, spare / (lacking or 1)), max(0, spare - lacking)
        lines = 1
        for column, (_, longest, metrics, least, whole) in enumerate(self.columns):
            width = least + int(share * (whole - least)) + min(60, left // len(self.columns))
            self.setColumnWidth(column, width)
            lines = max(lines, lines_when_wrapped(longest, metrics, width - _MARGIN + 1))
        self.header.fit([each.title for each in self.columns])
        height = 9 + min(lines, _MOST_LINES) * self.fontMetrics().lineSpacing()
        if height != self.verticalHeader().defaultSectionSize():
            self.verticalHeader().setDefaultSectionSize(height)
            self.setWordWrap(lines > 1)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.share_width()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        model = self.model()
        if event.matches(QKeySequence.StandardKey.Copy) and isinstance(model, PolicyModel):
            blocks = self.selectionModel().selection()
            spans = [
                range(blocks.at(i).top(), blocks.at(i).bottom() + 1) for i in range(blocks.count())
            ]
            if sum(map(len, spans)) > _MOST_COPIED:
                message = f"Up to {_MOST_COPIED:,} rows can be copied. Export the table instead."
                QToolTip.showText(self.mapToGlobal(self.rect().center()), message, self)
            else:
                rows = sorted({row for span in spans for row in span})
                copy_records(list(model.table.records(rows)))
        else:
            super().keyPressEvent(event)


class TablePage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.model: PolicyModel | None = None
        self.decisions = DecisionChooser()
        self.shown = QComboBox()
        self.shown.setAccessibleName("Rows shown")
        for shown, text in _SHOWN.items():
            self.shown.addItem(text, shown)
        self.view = _View()
        self.view.setAccessibleName("The policy")
        self.view.setTabKeyNavigation(False)
        self.view.setMinimumHeight(150)
        self.view.setFont(scaled(self.font(), 0.92))
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        rows, columns = self.view.verticalHeader(), self.view.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        columns.setFont(self.view.font())
        columns.setMinimumSectionSize(24)
        columns.setStyleSheet("QHeaderView::section { padding: 3px 0; }")
        self._note = paragraph(0.9)
        self._answer: tuple[Diagram, Solution] | None = None
        self._stale = self._rows_chosen = False
        self._preparer = Preparer(self)
        choosers = QHBoxLayout()
        choosers.addWidget(self.decisions, 1)
        choosers.addWidget(self.shown)
        layout = vbox(self, spacing=6)
        layout.addLayout(choosers)
        layout.addWidget(self.view, 1)
        layout.addWidget(self._note)
        self.decisions.currentIndexChanged.connect(self._prepare)
        self.shown.currentIndexChanged.connect(self._choose_rows)
        self._preparer.ready.connect(self._show_table)

    @property
    def decision(self) -> str:
        return str(self.decisions.currentData())

    def show_answer(self, diagram: Diagram, solution: Solution, stale: bool) -> None:
        self._stale = stale
        if self._answer != (diagram, solution):
            self._answer = diagram, solution
            self._list_decisions(diagram, solution)
            self._prepare()
        self._grey()

    def show_selection(self, names: tuple[str, ...]) -> None:
        if self._answer is not None and len(names) == 1:
            copies = copies_of(*self._answer, names[0]).values()
            if self.decision not in copies:
                self.decisions.follow(tuple(copies)[:1] or names)

    def _list_decisions(self, diagram: Diagram, solution: Solution) -> None:
        seeing = (name for name, policy in solution.policies.items() if policy.observed)
        listed = [(policy_label(diagram, name), name) for name in solution.policies]
        self.decisions.offer(listed, next(seeing, None))

    def _choose_rows(self) -> None:
        self._rows_chosen = True
        self._prepare()

    def _prepare(self) -> None:
        if self._answer is not None:
            size = self._answer[1].policies[self.decision].choices.size
            if not self._rows_chosen:
                # In a long table, the rows that never arise would bury the rest.
                with QSignalBlocker(self.shown):
                    self.shown.setCurrentIndex(int(size > _SHORT_TABLE))
            job = partial(PolicyTable, *self._answer, self.decision, self.shown.currentData())
            self._preparer.prepare(job, size)
            self._grey()

    def _grey(self) -> None:
        if self.model is not None:
            self.model.stale = self._stale or self._preparer.busy
            self.view.viewport().update()
        say(self._note, self._note.text(), theme.current().muted)

    def _show_table(self, table: PolicyTable) -> None:
        if self._answer is None:
            return
        diagram = self._answer[0]
        old, selection = self.model, self.view.selectionModel()
        scrolled = self.view.verticalScrollBar().value()
        self.model = PolicyModel(table, summary.value_name(diagram), self.view)
        self.view.setModel(self.model)
        if old is not None:
            if old.headers == self.model.headers:
                self.view.verticalScrollBar().setValue(scrolled)
            old.deleteLater()
            selection.deleteLater()
        self._fit_columns(self.model)
        note = f"{counted(len(table), 'situation')}."
        if table.planned:
            note += " Each holds when this decision’s turn comes in the plan."
        if self._answer[1].policies[self.decision].continuous:
            note += " These are points of the grid; the rule runs between them."
        if not len(table):
            note = "Never reached under this strategy."
        elif table.has_values and table.decision.states:
            units = f", in {own}" if (own := total_of(diagram).units) else ""
            about = "" if table.exact else "approximate "
            note += (
                f" Under each option is its {about}{summary.value_name(diagram).lower()}{units}."
            )
        self._note.setText(note)
        self._grey()

    def _fit_columns(self, model: PolicyModel) -> None:
        """From a few rows spread over the table: Qt's own fitting asks for far more."""
        count = model.rowCount()
        sample = range(0, count, count // 16 + 1)
        plain, bold = self.view.fontMetrics(), QFontMetrics(model.bold)
        columns = []
        for column, (title, _) in enumerate(model.headers):
            metrics = plain if column < len(model.table.observed) else bold
            texts = (model.text(row, column) for row in sample)
            longest = max(texts, key=metrics.horizontalAdvance, default="")
            cells = _MARGIN + metrics.horizontalAdvance(longest)
            halved, whole = self.view.header.widths_for(title)
            heading = whole if whole <= _LEAST_HEADER else min(halved, _LEAST_HEADER)
            least = max(min(cells, _WIDEST_CELL), heading)
            columns.append(_Column(title, longest, metrics, least, max(cells, whole)))
        self.view.columns = columns
        self.view.share_width()
