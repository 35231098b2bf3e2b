"""Typing a node's name or value, the frame's horizon, or a text note, in place."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QPainter
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from engine import Diagram, EngineError, TextNote, edits
from engine.layout.figures import Point
from engine.model import structure_edits, submodel_edits, time_edits
from engine.model.node_types import NodeType, new_node
from engine.model.submodels import is_key, key_of, name_of
from engine.model.time import Time
from meugui import theme
from meugui.canvas import frame, ink, overlay
from meugui.canvas.drops import IN_VIEW, Drop
from meugui.canvas.scene_view import SceneView
from meugui.document.drafts import hand_in_drafts
from meugui.figures import FONT_SIZE
from meugui.tables.values import value_prompt, with_value
from meugui.widgets.controls import ENTER_KEYS


class TextEntry(QObject):
    """Enter, or a click elsewhere, keeps the text. Escape drops it."""

    def __init__(self, view: SceneView) -> None:
        super().__init__(view)
        self._view = view
        self.name_field, self.note_field = QLineEdit(view), QPlainTextEdit(view)
        self.name_field.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.note_field.setPlaceholderText("Type a note. Shift+Enter starts a new line.")
        self.note_field.setTabChangesFocus(True)
        self._save: Callable[[], object] | None = None
        self._name = ""  # of the node being named; none for the horizon
        self._index, self._note = 0, TextNote("", (0, 0))  # being written, as it was at first
        self._draft = self._note  # as the document has it
        self._run = object()
        self._refusal = ""
        self._with_typed: Callable[[Diagram], Diagram] | None = None  # for all but a name
        self.name_field.textEdited.connect(self._check_name)
        hand_in_drafts(self.note_field, self._save_draft)
        for field in (self.name_field, self.note_field):
            field.setFont(ink.font(FONT_SIZE))
            field.hide()
            field.installEventFilter(self)

    @property
    def is_open(self) -> bool:
        return self._save is not None

    def add_node(self, node_type: NodeType, position: Point, drop: Drop = IN_VIEW) -> None:
        """Placing a node and naming it are one undo step."""
        self.commit()
        view, text = self._view, f"Add {node_type.capitalize()} Node"
        node = new_node(view.document.diagram, node_type, position)
        node = node.updated(repeats=bool(drop.repeats), submodel=self._home(drop))
        if view.edit(text, lambda diagram: edits.add_nodes(diagram, node), [node.name]):
            self.rename(node.name, replacing=text)

    def rename(self, key: str, replacing: str = "") -> None:
        """A node or a submodel. ``replacing`` is the step that made it, which the name joins."""
        self.commit()
        view, document = self._view, self._view.document
        opened_on = document.diagram
        label = name_of(key) if is_key(key) else opened_on[key].own_label

        def save() -> None:
            typed, before = self.name_field.text().strip(), view.scene.pinned(document.diagram)
            if typed in ("", label.strip()):
                return
            try:
                if is_key(key):
                    after, new = submodel_edits.rename(before, label, typed), key_of(typed)
                else:
                    after = structure_edits.relabel(before, key, typed)
                    new = key if key in after else typed
            except EngineError as error:
                document.refused.emit(str(error))
                return
            if replacing and view.scene.diagram is opened_on:
                document.undo_stack.undo()
            document.edit(replacing or "Rename", lambda _: after, [new])
            view.select([new])

        self._ask(key, label, "", save, None)

    def _home(self, drop: Drop) -> str:
        return drop.submodel or self._view.scene.inside

    def enter_value(self, name: str) -> None:
        """Evidence on a quantity, or the amount to which a decision is fixed."""
        self.commit()
        node = self._view.document.diagram[name]

        def save() -> None:
            text = "Fix Decision" if node.between else "Set Evidence"
            self._view.edit(text, self._with_typed_value)

        prompt = value_prompt(self._view.document.diagram, node)
        self._ask(name, node.finding or "", prompt, save, self._with_typed_value)

    def edit_horizon(self) -> None:
        self.commit()
        view = self._view

        def with_horizon(diagram: Diagram) -> Diagram:
            periods = frame.typed_periods(self.name_field.text(), diagram.time or Time())
            return time_edits.set_time(diagram, periods=periods)

        if (time := view.document.diagram.time) and (
            box := frame.caption_box(view.scene)
        ) is not None:
            view.look(view.camera.including(box))
            text = frame.horizon_text(time) if time.length == 1 else f"{time.periods} periods"
            save = partial(view.edit, "Change Horizon", with_horizon)
            self._ask("", text, "20 periods", save, with_horizon)

    def _with_typed_value(self, diagram: Diagram) -> Diagram:
        return with_value(diagram, self._name, self.name_field.text().strip())

    def _ask(
        self,
        name: str,
        text: str,
        prompt: str,
        save: Callable[[], object],
        with_typed: Callable[[Diagram], Diagram] | None,
    ) -> None:
        self._name, self._with_typed = name, with_typed
        self._view.reveal(name)
        what = "submodel" if is_key(name) else "node"
        self.name_field.setAccessibleName(
            f"{'Value' if prompt else 'Name'} of the {what}" if name else "Horizon"
        )
        self.name_field.setPlaceholderText(prompt)
        self.name_field.setText(text)
        self.name_field.selectAll()
        self._open(self.name_field, save)

    def add_note(self, position: Point, drop: Drop = IN_VIEW) -> None:
        self.commit()
        self._write_note(
            len(self._view.document.diagram.text_notes), TextNote("", position, self._home(drop))
        )

    def edit_note(self, index: int) -> None:
        self._write_note(index, self._view.document.diagram.text_notes[index])

    def commit(self) -> None:
        save = self._save
        self.close()
        if save is not None:
            save()

    def close(self) -> None:
        self._save, self._refusal = None, ""
        for field in (self.name_field, self.note_field):
            if field.hasFocus():
                self._view.setFocus()
            field.hide()
        self._view.update()

    def follow(self, before: Diagram, after: Diagram) -> None:
        """Give up if what is being edited has gone, as it may by Undo."""
        if self.note_field.isHidden():
            gone = not self._view.scene.holds(self._name) if self._name else not after.repeats
        else:
            drafted = after.text_notes[self._index : self._index + 1] == (self._draft,)
            gone = before.text_notes != after.text_notes and not drafted
        if self.is_open and gone:
            self.close()
        self.place()

    def place(self) -> None:
        scene, camera = self._view.scene, self._view.camera
        if not self.name_field.isHidden():
            field = self.name_field
            text = max(field.text(), field.placeholderText(), key=len)
            width = max(84, field.fontMetrics().horizontalAdvance(text) + 30)
            box = QRectF(0, 0, min(width, camera.width), field.sizeHint().height())
            if self._name:
                node = scene.index[self._name]
                below = 12 if self._with_typed else -scene.figures[node].rows * 8
                title = scene.outlines.centres[node] + (0, below)
            elif (caption := frame.caption_box(scene)) is not None:
                title = caption.mean(axis=0)
                box.setWidth(max(box.width(), np.ptp(caption[:, 0]) * camera.zoom))
            box.moveCenter(camera.to_view(title))
            field.setGeometry(box.toRect())
        elif not self.note_field.isHidden():
            corner = camera.to_view(self._note.position)
            x, y = corner.x(), corner.y()
            x, y = max(0, min(x, camera.width - 330)), max(0, min(y, camera.height - 96))
            self.note_field.setGeometry(round(x), round(y), 330, 96)

    def paint(self, painter: QPainter) -> None:
        if self._refusal:
            below = QPointF(self.name_field.geometry().center())
            overlay.bubble(painter, self._refusal, below, self._view.camera, theme.current().bad)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QFocusEvent) and event.lostFocus():
            if event.reason() != Qt.FocusReason.PopupFocusReason:
                self.commit()
        elif isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            new_line = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            enter = event.key() in ENTER_KEYS and not new_line
            if event.type() == QEvent.Type.ShortcutOverride:
                if enter or event.key() == Qt.Key.Key_Escape:
                    event.accept()
            elif event.key() == Qt.Key.Key_Escape:
                self._abandon()
                return True
            elif enter:
                if self._with_typed and watched is self.name_field:
                    self._check(partial(self._with_typed, self._view.document.diagram))
                if not self._refusal:
                    self.commit()
                return True
        return False

    def _write_note(self, index: int, note: TextNote) -> None:
        self._index, self._note, self._draft, self._run = index, note, note, object()
        self.note_field.setPlainText(note.text)
        self.note_field.selectAll()
        self._open(self.note_field, lambda: self._set_note(self.note_field.toPlainText().strip()))

    def _set_note(self, text: str) -> None:
        self._draft = replace(self._note, text=text)
        self._view.edit(
            "Edit Note" if self._note.text else "Add Note",
            lambda old: structure_edits.set_text_notes(old, {self._index: self._draft}),
            run=self._run,
        )

    def _save_draft(self) -> None:
        text = self.note_field.toPlainText().strip()
        # A blank note would be dropped, and the next would take its index.
        if not self.note_field.isHidden() and text not in ("", self._draft.text):
            self._set_note(text)

    def _abandon(self) -> None:
        drafted = not self.note_field.isHidden() and self._draft != self._note
        self.close()
        if drafted:
            self._set_note(self._note.text)

    def _open(self, field: QLineEdit | QPlainTextEdit, save: Callable[[], object]) -> None:
        field.show()
        field.setFocus()
        self._save = save
        self.place()

    def _check_name(self, text: str) -> None:
        """A value is checked only on Enter, since a range is unreadable until it is whole."""
        diagram = self._view.document.diagram
        if is_key(self._name):
            old = name_of(self._name)
            self._check(lambda: submodel_edits.check_name(diagram, old, text.strip() or old))
        else:
            name = self._name if self._with_typed or diagram[self._name].title else text.strip()
            self._check(lambda: edits.check_name(diagram, self._name, name))

    def _check(self, attempt: Callable[[], object]) -> None:
        self._refusal = ""
        try:
            attempt()
        except EngineError as error:
            self._refusal = str(error)
        self.place()
        self._view.update()
