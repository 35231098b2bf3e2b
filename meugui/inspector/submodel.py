"""The details of the selected submodel."""

from functools import partial

from engine import submodel_edits
from engine.model import levels
from engine.model.submodels import key_of
from engine.wording import listed
from meugui.definitions.fields import NoteField
from meugui.document.document import Document
from meugui.text import plain_label
from meugui.widgets.labels import breakable, paragraph
from meugui.widgets.layouts import vbox
from meugui.widgets.refreshing import Panel

_MOST_NAMES = 12


class SubmodelDetails(Panel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._name = document, ""
        self.heading, self.contents = paragraph(), paragraph()
        self.note = NoteField(self._set_note, "What it stands for, its sources…")
        self.note.setAccessibleName("Note")
        note_heading = plain_label("Note")
        for label in (self.heading, note_heading):
            label.setProperty("role", "heading")
        rows = vbox(self, margins=(12, 10, 12, 10), spacing=7)
        for widget in (self.heading, self.contents, note_heading):
            rows.addWidget(widget)
        rows.addWidget(self.note, 1)
        document.changed.connect(self.invalidate)

    def show_submodel(self, name: str) -> None:
        if name != self._name:
            self._name = name
            self.note.show_value("", afresh=True)
            self.invalidate()

    def refresh(self) -> None:
        if self._exists():
            diagram = self._document.diagram
            held, _ = levels.with_contents(diagram, [key_of(self._name)])
            names = listed(
                [node.own_label for node in diagram if node.name in held], most=_MOST_NAMES
            )
            self.heading.setText(breakable(f"Submodel “{self._name}”"))
            self.contents.setText(breakable(f"It holds {names or 'no nodes'}."))
            self.note.show_value(diagram.submodel(self._name).note, afresh=False)

    def _exists(self) -> bool:
        return any(each.name == self._name for each in self._document.diagram.submodels)

    def _set_note(self, note: str, run: object) -> None:
        if self._exists():
            change = partial(submodel_edits.set_note, name=self._name, note=note)
            self._document.edit("Change Note", change, run=run)
