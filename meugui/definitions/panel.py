"""The Table tab, which shows the editor for the selected node's definition."""

from collections.abc import Sequence
from types import NoneType

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QWidget

from engine import Diagram, Node
from engine.expressions.tokens import Span
from engine.model.definitions import Formula, NoisyMax, Table
from engine.model.time import first_period
from meugui.definitions.amount_editor import AmountEditor
from meugui.definitions.calculation_editor import CalculationEditor
from meugui.definitions.editor import Drafts, Editor
from meugui.definitions.table_editor import TableEditor
from meugui.definitions.trial import is_calculation
from meugui.document.document import Document
from meugui.tables import commands
from meugui.text import plain_label
from meugui.widgets.layouts import vbox
from meugui.widgets.refreshing import Panel

_EDITORS: dict[type, type[Editor]] = {
    NoneType: TableEditor,  # an open decision has only its options
    Table: TableEditor,
    NoisyMax: TableEditor,
    Formula: CalculationEditor,
}


class DefinitionPanel(Panel):
    def __init__(self, document: Document, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._document = document
        self._drafts: Drafts = {}
        self._asked_for = ""  # by its name, which may be that of a first-period definition
        self.editor: Editor | None = None  # the one on show
        self.tables = TableEditor(document, self._drafts)
        self.grid, self.commands = self.tables.grid, self.tables.commands
        self._editors: dict[type[Editor], Editor] = {}
        self._empty = plain_label(wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setProperty("role", "muted")
        self._pages = vbox(self, spacing=0)
        self._pages.addWidget(self._empty)
        self._add(self.tables)
        document.changed.connect(self._follow_change)
        document.selection_changed.connect(self._follow)
        document.replaced.connect(self._drop_drafts)
        self.refresh()

    @property
    def is_being_typed_in(self) -> bool:
        focus = QApplication.focusWidget()
        return isinstance(focus, QLineEdit | QPlainTextEdit) and self.isAncestorOf(focus)

    def show_cell(
        self, name: str, index: Sequence[int] | None = None, span: Span | None = None
    ) -> None:
        """Select a node, and put the keyboard on a cell of its table or a part of its formula.

        The name may be that of its first-period definition.
        """
        self._document.select([self._document.diagram.drawn(name)])
        self._asked_for = name
        self.refresh()
        if self.editor:
            self.editor.show_place(index, span)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.editor:
            self.editor.setFocus()

    def minimumSizeHint(self) -> QSize:
        return QSize(360, 130)

    def refresh(self) -> None:
        diagram, selected, old = self._document.diagram, self._document.selection, self.editor
        node = diagram[selected[0]] if len(selected) == 1 else None
        if node and node.first and self._asked_for == first_period(node.name):
            node = diagram[self._asked_for]
        else:
            self._asked_for = ""
        self.editor = new = self._editor_for(node) if node else None
        if new:
            new.show_node(node)
        self._empty.setText(
            "Select one node to edit its states and its table, or its formula."
            if diagram.nodes
            else "Add a node to the diagram, then type its states and its table here."
        )
        if new is not old:
            self._swap(old, new)

    def _swap(self, old: Editor | None, new: Editor | None) -> None:
        focus = QApplication.focusWidget()
        if old:
            old.show_node(None)
        if new:
            new.show()
            if old and focus and old.isAncestorOf(focus):
                new.setFocus()
        if old:
            old.hide()
        self._empty.setVisible(new is None)

    def _editor_for(self, node: Node) -> Editor:
        calculated = is_calculation(self._document.diagram, node)
        definition = Formula if calculated else type(node.definition)
        kind = AmountEditor if node.between else _EDITORS[definition]
        return self._editors.get(kind) or self._add(kind(self._document, self._drafts))

    def _add(self, editor: Editor) -> Editor:
        self._editors[type(editor)] = editor
        self._pages.addWidget(editor)
        editor.hide()
        editor.numbering_wanted.connect(self._number_states)
        editor.place_wanted.connect(self.show_cell)
        return editor

    def _follow_change(self, before: Diagram, after: Diagram) -> None:
        """A draft follows its node to a new name, and goes when the node does."""
        for name in [name for name in self._drafts if name not in after]:
            draft = self._drafts.pop(name)
            new = [node.name for node in after if node.name not in before]
            if len(new) == 1 and len(before) == len(after):
                self._drafts[new[0]] = draft
        self._follow()

    def _follow(self) -> None:
        self.invalidate()
        if not self.isVisible():  # a hidden table is left out of date, so its commands must not act
            commands.enable(self.commands, None)

    def _drop_drafts(self) -> None:
        self._drafts.clear()
        self._follow()

    def _number_states(self, name: str) -> None:
        self.show_cell(name)
        self.tables.show_missing_number()
