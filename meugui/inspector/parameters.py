"""The model's named assumptions: parameters, with their ranges and distributions, and series."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import count

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from engine import Diagram, EngineError, Parameter, Problem, Scenario, Series
from engine.expressions import written
from engine.model import parameter_edits
from engine.model.fresh_names import FreshNames, names_in
from engine.wording import listed, quoted_list
from meugui.actions import Command, commit_typing, make_actions
from meugui.definitions import parameter_trial, typed_numbers
from meugui.document.document import Document
from meugui.inspector.parameter_model import (
    ParameterModel,
    Row,
    is_outside_range,
    name_of,
)
from meugui.inspector.parameter_paste import FIELDS, NUMBERS, pasted_parameters
from meugui.inspector.parameter_view import ParametersView
from meugui.inspector.series_model import SeriesModel, SeriesView
from meugui.inspector.series_paste import is_series, pasted_columns, pasted_rows
from meugui.inspector.uncertainty_pane import UncertaintyPane
from meugui.tables import clipboard
from meugui.tables.message import MessageLine, Status, reading_remedies
from meugui.tables.paste import is_one_cell
from meugui.widgets.controls import action_button
from meugui.widgets.layouts import hbox, vbox
from meugui.widgets.refreshing import Panel
from meugui.worker import Worker

_INTRODUCTION = (
    "Name a number or a formula here, then type its name in any table. "
    "Sensitivity analysis moves it from Low to High."
)
_UNCERTAINTY_WIDTH = 530
_CORRELATING = "Select two or more parameters, with Ctrl or Shift, to correlate them."
_MOST_USERS = 8
_DISTRIBUTION = FIELDS.index("distribution")


class ParametersPanel(Panel):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self.model, self.series = ParameterModel(document, self), SeriesModel(document, self)
        self.view = ParametersView(self.model)
        self.series_view = SeriesView(self.series)
        self.message = MessageLine()
        self._series_pane = QWidget()
        self.uncertainty = UncertaintyPane(document, self)
        self._faults: dict[str, str] = {}  # of the distributions on their own
        self._problems: dict[str, str] = {}  # and of what they do to the model
        self._checker = Worker(self)
        # fmt: off
        self.commands = make_actions(self, [
            Command("add_parameter", "Add", "Add a parameter", self._add, icon="add"),
            Command("add_series", "Add Series", "Add a look-up table, such as a life table",
                    self._add_series, icon="table"),
            Command("delete", "Remove",
                    "Remove the selected parameters and series; formulas keep a parameter’s value",
                    self._remove, icon="remove"),
            Command("paste", "Paste",
                    "Paste the columns Name, Value, Low, High, Distribution; or a series",
                    self._paste, icon="paste"),
            Command("distribution", "Distribution",
                    "Show the selected parameter’s distribution, or the correlations of several",
                    self._open_uncertainty, icon="quantity", checkable=True),
            Command("correlate", "Correlate", "Show the correlations of the selected parameters",
                    self._correlate, icon="arc"),
        ])
        # fmt: on
        self._arrange()
        self.view.delete_pressed.connect(self._delete)
        self.view.paste_pressed.connect(self._paste)
        self.view.selectionModel().selectionChanged.connect(self._describe)
        self.series_view.delete_pressed.connect(self._remove_rows)
        self.series_view.paste_pressed.connect(self._paste)
        # Queued, so that they outlast the move to the next cell.
        self.series.key_placed.connect(self._go_to_value, Qt.ConnectionType.QueuedConnection)
        self.uncertainty.status_changed.connect(self._say)
        self.uncertainty.correlations.said.connect(self._tell)
        self._checker.finished.connect(self._show_faults)
        for model in (self.model, self.series, self.uncertainty.correlations.matrix):
            model.refused.connect(self._refuse, Qt.ConnectionType.QueuedConnection)
        document.changed.connect(self.invalidate)
        self.refresh()

    def _arrange(self) -> None:
        pane = hbox(self._series_pane, margins=(6, 0, 0, 0))
        pane.addWidget(self.series_view)
        bar, tables = hbox(margins=(6, 3, 6, 3)), hbox(spacing=0)
        self._buttons = {name: action_button(action) for name, action in self.commands.items()}
        for button in self._buttons.values():
            bar.addWidget(button)
        bar.addStretch()
        tables.addWidget(self.view, 1)
        tables.addWidget(self._series_pane)
        left, halves, rows = vbox(spacing=0), hbox(spacing=0), vbox(self, spacing=0)
        rows.addLayout(halves, 1)
        left.addLayout(bar)
        left.addLayout(tables, 1)
        halves.addLayout(left, 1)
        halves.addWidget(self.uncertainty)
        self.uncertainty.setFixedWidth(_UNCERTAINTY_WIDTH)
        rows.addWidget(self.message)

    def refresh(self) -> None:
        diagram = self._document.diagram
        self.view.refresh()
        self._describe()
        if any(each.distribution for each in diagram.parameters):
            self._checker.start(lambda _: parameter_trial.faults(diagram))
        else:
            self._checker.cancel()
            self._show_faults({})

    def show_problems(self, problems: Sequence[Problem]) -> None:
        self._problems = {
            each.parameter: each.message
            for each in problems
            if each.parameter and not each.blocks_solving
        }
        self._show_faults(self._faults)

    def _show_faults(self, faults: dict[str, str]) -> None:
        self._faults = faults
        if (merged := self._problems | faults) != self.model.faults:
            self.model.show_faults(merged)
            self._say()

    def go_to(self, name: str) -> None:
        """Select a parameter's first cell that fails, or else its value."""
        self.view.setFocus()  # first, which hands in what is being typed in the form
        self.refresh()
        row = [name_of(each) for each in self.model.rows].index(name)
        cells = [self.model.index(row, FIELDS.index(field)) for field in NUMBERS]
        usual = cells[0].siblingAtColumn(_DISTRIBUTION) if name in self.model.faults else cells[0]
        self.view.select(next((cell for cell in cells if cell.data() == "?"), usual))

    def _selected(self) -> list[Row]:
        return [self.model.rows[row] for row in self.view.selected_rows()]

    def _describe(self) -> None:
        selected = self._selected()
        self.commands["delete"].setEnabled(not all(isinstance(row, str) for row in selected))
        series = selected[0] if len(selected) == 1 and isinstance(selected[0], Series) else None
        self.series.show(series)
        self._series_pane.setVisible(series is not None)
        is_open = self.commands["distribution"].isChecked() and series is None
        parameters = [row for row in selected if isinstance(row, Parameter)]
        self.uncertainty.show_parameters(parameters if is_open else [])
        self.uncertainty.setVisible(is_open)
        if series:  # it has none of these, and its rows need their room
            self.view.hide_fields("low", "high", "distribution", "group")
        else:
            self.view.hide_fields(*("low", "high", "group", "note") * is_open)
        styles = Qt.ToolButtonStyle
        for name in ("add_parameter", "add_series", "delete", "paste"):
            self._buttons[name].setToolButtonStyle(
                styles.ToolButtonIconOnly if is_open else styles.ToolButtonTextBesideIcon
            )
        self._say()

    def _say(self) -> None:
        selected, status = self._selected(), self.uncertainty.status
        faults = (self.model.faults.get(name_of(row)) for row in selected)
        missing = [row for row in self.model.rows if isinstance(row, str)]
        if self.uncertainty.editor.formula.is_waiting and status:
            self._tell(status)
        elif fault := next(filter(None, faults), None):
            self.message.say(fault, bad=True)
        elif status:
            self._tell(status)
        elif subjects := selected or missing:
            self.message.say(*self._about(subjects[0]))
        else:
            self.message.say(_INTRODUCTION)

    def _tell(self, status: Status) -> None:
        self.message.say(*status)

    def _open_uncertainty(self, is_open: bool) -> None:
        commit_typing()
        if is_open and not self._selected() and self.model.rows:
            self.view.select(self.model.index(0, 0))
        self._describe()

    def _correlate(self) -> None:
        self.commands["distribution"].setChecked(True)
        self.view.select_correlated()
        if self.uncertainty.correlations.matrix.rows:
            self.uncertainty.correlations.setFocus()
        else:
            self.message.say(_CORRELATING)

    def _about(self, row: Row) -> tuple[str, bool]:
        """A remark, and whether it tells of a fault."""
        diagram = self._document.diagram
        if isinstance(row, str):
            return f"A formula uses “{row}”. Type its value, or paste a series here.", True
        users = [
            diagram[n].label if n in diagram else n for n in self.model.users.get(row.name, [])
        ]
        uses = [listed(users, most=_MOST_USERS)] if users else []
        if using := [each for each in diagram.scenarios if row.name in each.names_used]:
            uses.append(_named(using))
        use = f"Used by {', and by '.join(uses)}." if uses else ""
        if isinstance(row, Series):
            advice = f"Use it as lookup({written(row.name)}, key)."
            return f"{use or advice} Paste two columns to replace its rows.", False
        if failure := next(
            filter(None, (typed_numbers.failure(n, diagram) for n in row.numbers)), ""
        ):
            return failure, True
        use = use or f"No formula uses “{row.name}” yet."
        if setting := [each for each in diagram.scenarios if row.name in each.values]:
            use += f" It is set by {_named(setting)}."
        return use + " Its value is outside its range." * is_outside_range(row), False

    def _refuse(self, reason: str) -> None:
        self.message.say(reason, bad=True)

    def _free_name(self, stem: str) -> str:
        taken = names_in(self._document.diagram) | self.model.users.keys()
        return next(name for number in count(1) if (name := f"{stem}{number}") not in taken)

    def _add(self) -> None:
        new = Parameter(self._free_name("p"), 0.0)
        self._add_row("Add Parameter", new.name, lambda d: parameter_edits.add_parameter(d, new))

    def _add_series(self) -> None:
        new = Series(self._free_name("series"), (0.0,), (0.0,))
        self._add_row("Add Series", new.name, lambda d: parameter_edits.set_series(d, new))

    def _add_row(self, text: str, name: str, change: Callable[[Diagram], Diagram]) -> None:
        self.view.setFocus()
        if self.model.edit(text, change):
            self.go_to(name)
            self.view.setCurrentIndex(self.view.currentIndex().siblingAtColumn(0))
            self.view.edit(self.view.currentIndex())

    def _go_to_value(self, row: int) -> None:
        self.series_view.setCurrentIndex(self.series.index(row, 1))

    def _paste(self) -> None:
        text = clipboard.text()
        view = self.series_view if self.series_view.hasFocus() else self.view
        index, correlations = view.currentIndex(), self.uncertainty.correlations
        takes_text = index.isValid() and index.flags() & Qt.ItemFlag.ItemIsEditable
        if correlations.matrix.rows and (correlations.hasFocus() or "(" not in text):
            correlations.paste()
        elif view is self.view and index.column() == _DISTRIBUTION and "\t" not in text:
            self.view.set_distributions(text.rstrip().splitlines())
        elif takes_text and is_one_cell(text) and (index.column() or view is self.series_view):
            view.model().setData(index, text)
        else:
            self._paste_rows(text)

    def _paste_rows(self, text: str, mark: str | None = None) -> None:
        diagram, name = self._document.diagram, None
        try:
            if self.series_view.hasFocus() or is_series(text):
                series = self._pasted_series(text, mark)
                name, after = series[0].name, reduce(parameter_edits.set_series, series, diagram)
            else:
                after = pasted_parameters(diagram, text, mark)
        except EngineError as error:
            remedies = reading_remedies(error, partial(self._paste_rows, text))
            self.message.say(str(error), bad=True, remedies=remedies)
            return
        self._document.edit("Paste Series" if name else "Paste Parameters", lambda _: after)
        if name:
            self.go_to(name)

    def _pasted_series(self, text: str, mark: str | None) -> list[Series]:
        """In place of the selected series or missing name, or else a new one for each column."""
        match self._selected():
            case [Series() as chosen]:
                _, keys, values = pasted_rows(text, mark)
                return [replace(chosen, keys=keys, values=values)]
            case [str() as missing]:
                return [Series(missing, *pasted_rows(text, mark)[1:])]
        names = FreshNames(names_in(self._document.diagram), "_")
        return [
            Series(names.fresh(heading) if heading else self._free_name("series"), keys, values)
            for heading, keys, values in pasted_columns(text, mark)
        ]

    def _delete(self) -> None:
        """Delete empties distributions or a lone cell after the value, or else removes rows."""
        chosen = self.view.selectionModel().selectedIndexes()
        if len(chosen) == 1 and chosen[0].column() > 1:
            self.model.setData(chosen[0], "")
        elif {cell.column() for cell in chosen} == {_DISTRIBUTION}:
            self.view.set_distributions([""])
        else:
            self._remove()

    def _remove_rows(self) -> None:
        self.series.remove(self.series_view.selected_rows())

    def _remove(self) -> None:
        if self.series_view.hasFocus() and self.series_view.selected_rows():
            self._remove_rows()
            return
        selected = self._selected()
        parameters = [row.name for row in selected if isinstance(row, Parameter)]
        consequences = self._consequences_of_removing(set(parameters))

        def remove(diagram: Diagram) -> Diagram:
            for name in parameters:
                diagram = parameter_edits.remove_parameter(diagram, name)
            for series in (row for row in selected if isinstance(row, Series)):
                diagram = parameter_edits.remove_series(diagram, series.name)
            return diagram

        step = "Remove Parameter" if parameters else "Remove Series"
        if self.model.edit(step, remove) and consequences:
            self.message.say(consequences)

    def _consequences_of_removing(self, names: set[str]) -> str:
        scenarios, said = self._document.diagram.scenarios, []
        it, its = ("it", "its") if len(names) == 1 else ("them", "each one’s")
        if names & set(self.model.users).union(*(each.names_used for each in scenarios)):
            said.append(f"The formulas that used {it} now hold {its} value or formula instead.")
        if setting := [each for each in scenarios if names & each.values.keys()]:
            said.append(f"What was set for {it} in {_named(setting)} is removed too.")
        return " ".join(said)


def _named(scenarios: Sequence[Scenario]) -> str:
    return f"the scenario{'s' * (len(scenarios) > 1)} {quoted_list(s.name for s in scenarios)}"
