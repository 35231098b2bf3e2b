"""A node's conditions in Details: a row for each, which opens to set it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from engine import Diagram, Node, Problem
from engine.model import condition_edits
from engine.model.condition_edits import Field, Slot
from engine.model.node import ALWAYS
from engine.model.ticks import in_words
from meugui import theme
from meugui.definitions.fields import ChoiceField
from meugui.document.document import Document
from meugui.inspector.condition_editor import ConditionEditor
from meugui.text import menu_text, plain_label, tooltip
from meugui.widgets.labels import paragraph, say
from meugui.widgets.layouts import hbox, vbox

_MOST_ROWS = 8  # of options or of arcs; the rest are reached through a list
_KEY_WIDTH = 104  # of an option's or a parent's name
_NAMES = {"when": "Happens", "revealed": "Becomes known"}
_HEADINGS: dict[Field, str] = {"available": "Available", "seen_when": "Seen"}
_TIPS = {
    "when": "When this node happens at all. Otherwise it is n/a, and counts as 0.",
    "available": "When this option can be chosen",
    "seen_when": "When the decision sees this node",
    "revealed": "Whether all later decisions come to know it, with no need of arcs",
}


def label_width(widget: QWidget) -> int:
    """Shared with the fields above, so that the boxes line up."""
    return widget.fontMetrics().horizontalAdvance("Becomes") + 4


class ConditionsField(QWidget):
    opened = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self.rows: dict[Slot, ConditionRow] = {}
        self.editor = ConditionEditor(document)
        self.dead_end = paragraph()
        self._document = document
        self._name: str | None = None
        self._problems: Sequence[Problem] = ()
        self._laid_out: object = None
        self._parts: list[QWidget] = []
        self._column = vbox(self, spacing=5)
        self._column.addWidget(self.editor)
        self._column.addWidget(self.dead_end)
        self.editor.hide()
        self.editor.finished.connect(self._close)

    def show_node(self, node: Node | None, afresh: bool) -> None:
        self._name = node.name if node else None
        if afresh or not node or self.editor.slot not in condition_edits.slots(node):
            self.editor.open(None)
        self._refresh()

    def show_problems(self, problems: Sequence[Problem]) -> None:
        self._problems = problems
        self._show_faults()

    def open(self, slot: Slot | None) -> None:
        self.editor.open(slot)
        self._refresh()
        if slot is not None:
            self.editor.take_focus()
            self.opened.emit()

    def _toggle(self, slot: Slot, _checked: bool = False) -> None:
        self.open(None if slot == self.editor.slot else slot)

    def _close(self) -> None:
        if self.editor.slot in self.rows:
            self.rows[self.editor.slot].button.setFocus()
        self.open(None)

    def _refresh(self) -> None:
        diagram, chosen = self._document.diagram, self.editor.slot
        places = condition_edits.slots(diagram[self._name]) if self._name else []
        if diagram.recall == "limited":  # where nothing can be revealed
            places = [s for s in places if s.field != "revealed" or s.text(diagram)]
        shown = [slot for slot in places if not slot.key]
        for field in _HEADINGS:
            group = [slot for slot in places if slot.field == field]
            plain = len(group) <= _MOST_ROWS
            first = [slot for slot in group if plain or slot.text(diagram)][: 3 * _MOST_ROWS]
            shown += [slot for slot in group if slot in first or slot == chosen]
        if (places, shown) != self._laid_out:
            self._laid_out = places, shown
            self._lay_out(diagram, places, shown)
        for slot, row in self.rows.items():
            row.show_condition(diagram, slot == chosen)
        if chosen in self.rows:
            row = self.rows[chosen]
            if self._column.indexOf(self.editor) != self._column.indexOf(row) + 1:
                self._column.removeWidget(self.editor)
                self._column.insertWidget(self._column.indexOf(row) + 1, self.editor)
            self.editor.refresh()
        self.editor.setVisible(chosen in self.rows)
        self._chain_focus()
        self._show_faults()

    def _lay_out(self, diagram: Diagram, places: list[Slot], shown: list[Slot]) -> None:
        for part in self._parts:
            self._column.removeWidget(part)
            part.hide()
            part.deleteLater()
        self.rows = {slot: ConditionRow(slot) for slot in shown}
        self._parts = [row for slot, row in self.rows.items() if not slot.key]
        for field, title in _HEADINGS.items():
            if group := [slot for slot in places if slot.field == field]:
                heading = plain_label(title)
                heading.setProperty("role", "heading")
                self._parts += [heading, *(self.rows[slot] for slot in group if slot in self.rows)]
            if others := [slot for slot in group if slot not in self.rows]:
                more = ChoiceField()
                more.addItems([_key(diagram, slot) for slot in others])
                more.setPlaceholderText(f"Choose one of {len(others):,} to set…")
                more.setAccessibleName(f"{title}: choose one to set")
                more.setCurrentIndex(-1)
                more.activated.connect(lambda index, others=others: self.open(others[index]))
                self._parts.append(more)
        for index, part in enumerate(self._parts):
            self._column.insertWidget(index, part)
            part.show()
        for slot, row in self.rows.items():
            row.button.clicked.connect(partial(self._toggle, slot))

    def _chain_focus(self) -> None:
        """Rows made late would otherwise come last in the window's order of tabbing."""
        editor = self.editor
        last: QWidget = self
        inside = (editor.ticks.search, editor.ticks.tree, editor.ticks.joiner, editor.formula)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # Qt orders only widgets that take the focus
        for part in self._parts:
            stops: list[QWidget] = [part.button if isinstance(part, ConditionRow) else part]
            if editor.slot in self.rows and part is self.rows[editor.slot]:
                stops += [*inside, editor.always, editor.by_arcs, editor.done]
            for stop in stops:
                if stop.focusPolicy() != Qt.FocusPolicy.NoFocus:
                    QWidget.setTabOrder(last, stop)
                    last = stop
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def _show_faults(self) -> None:
        diagram, bad = self._document.diagram, theme.current().bad
        own = [p for p in self._problems if p.node == self._name and p.node in diagram]
        for slot, row in self.rows.items():
            present = own and slot in condition_edits.slots(diagram[slot.node])
            say(row.fault, condition_edits.fault(diagram, slot, own) if present else "", bad)
        dead_ends = (p.message for p in own if p.condition == ("available", ""))
        say(self.dead_end, " ".join(dead_ends), bad)


class ConditionRow(QWidget):
    def __init__(self, slot: Slot) -> None:
        super().__init__()
        self.slot = slot
        self.key, self.button, self.fault = plain_label(), _Summary(), paragraph()
        self.key.setFixedWidth(_KEY_WIDTH if slot.key else label_width(self))
        row = hbox(spacing=10)
        row.addWidget(self.key)
        row.addWidget(self.button, 1)
        column = vbox(self, spacing=3)
        column.addLayout(row)
        column.addWidget(self.fault)

    def show_condition(self, diagram: Diagram, is_open: bool) -> None:
        slot = self.slot
        key, text = _key(diagram, slot), slot.text(diagram)
        self.key.setText(_fitted(key, self.fontMetrics(), self.key.width(), 2))
        self.key.setToolTip(tooltip(key if slot.key else _TIPS[slot.field]))
        if slot.field == "revealed" and not text:
            words = "Only by its arcs"
        else:
            words = "Always" if text in ("", ALWAYS) else f"If {in_words(diagram, text)}"
        self.button.setChecked(is_open)
        self.button.say(words)
        self.button.setToolTip(tooltip(f"{words[:800]}.\n{_TIPS[slot.field]}"))
        self.button.setAccessibleName(f"{_HEADINGS.get(slot.field, '')} {key}: {words}".strip())


class _Summary(QPushButton):
    """Looks like a list's box. Its words take up to three lines, and never widen the panel."""

    def __init__(self) -> None:
        super().__init__()
        self.words = ""
        self.setCheckable(True)
        self.setProperty("role", "choice")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def say(self, words: str) -> None:
        self.words = words
        lines = 1 if self.isChecked() else 3  # or the boxes below would move as they are ticked
        self.setText(menu_text(_fitted(words, self.fontMetrics(), self.width() - 30, lines)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.say(self.words)


def _fitted(text: str, metrics: QFontMetrics, width: int, most_lines: int) -> str:
    lines = [""]
    for word in text[:300].split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and len(lines) < most_lines and metrics.horizontalAdvance(longer) > width:
            lines.append(word)
        else:
            lines[-1] = longer
    return "\n".join(metrics.elidedText(line, Qt.TextElideMode.ElideRight, width) for line in lines)


def _key(diagram: Diagram, slot: Slot) -> str:
    key = diagram[slot.key].label if slot.field == "seen_when" else slot.key
    return " ".join(key.split()) or _NAMES[slot.field]
