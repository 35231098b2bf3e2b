"""Save, Save As and Export, and the questions that keep work from being lost."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from engine import EngineError
from engine.formats import FORMATS
from meugui.actions import Command, commit_typing, make_actions
from meugui.document.document import Document
from meugui.document.file import DocumentFile
from meugui.document.origin import NATIVE, Origin
from meugui.widgets import dialogs
from meugui.widgets.dialogs import ACCEPT, DESTROY, REJECT
from meugui.window.notice import NoticeBar

_WRITABLE = {known.name: known.extensions for known in FORMATS if known.writable}
_FOREIGN = {name: extensions for name, extensions in _WRITABLE.items() if NATIVE not in extensions}


class Saving(QObject):
    status = Signal(str)

    def __init__(
        self, document: Document, file: DocumentFile, notice: NoticeBar, window: QWidget
    ) -> None:
        super().__init__(window)
        self._document, self._file, self._notice, self._window = document, file, notice, window
        keys = QKeySequence.StandardKey
        self.commands = make_actions(
            self,
            [
                Command("save", "&Save", "Save the diagram", self.save, keys.Save, "save"),
                Command(
                    "save_as", "Save &As…", "Save under another name", self.save_as, "Ctrl+Shift+S"
                ),
                Command(
                    "export_model",
                    "&Export for Another Program…",
                    "Write a copy for GeNIe, HUGIN or pyAgrum",
                    self.export,
                ),
            ],
        )
        self._exporting = False
        self._save_again = False  # Save was pressed while a file was being written
        file.saved.connect(self._on_saved)
        file.exported.connect(self._on_exported)
        file.write_failed.connect(self._on_failed)
        file.autosave.failed.connect(self._on_autosave_failed)
        file.autosave.resumed.connect(self._on_autosave_resumed)

    def may_discard(self) -> bool:
        """Whether the document may be replaced or closed, once the user has had a say."""
        commit_typing()
        self._file.finish_writing()
        if not self._file.has_unsaved_work:
            return True
        answer = dialogs.ask(
            self._window,
            f"Save the changes to “{self._file.origin.name}”?",
            "They will be lost if you don’t.",
            {"Save": ACCEPT, "Don’t Save": DESTROY, "Cancel": REJECT},
        )
        if answer != "Save":
            return answer != "Cancel"
        self.save()
        self._file.finish_writing()
        return not self._file.has_unsaved_work

    def save(self) -> None:
        if self._file.is_writing:  # which may change where the diagram is kept
            self._save_again = True
            return
        origin = self._file.origin
        # Another program's format cannot hold everything, so an imported file is left as it is.
        if origin.path is None or not origin.is_native:
            self.save_as()
        elif origin.stamp_now not in (origin.stamp, None):
            answer = dialogs.ask(
                self._window,
                f"“{origin.name}” has changed on disk since you opened or saved it.",
                "Overwriting it would lose the changes that were made there.",
                {"Save As…": ACCEPT, "Overwrite": DESTROY, "Cancel": REJECT},
            )
            if answer == "Overwrite":
                self._write(origin.path)
            elif answer != "Cancel":
                self.save_as()
        else:
            self._write(origin.path)

    def save_as(self) -> None:
        """In another format it is only an export, and the work stays unsaved."""
        suggestion = self._suggest(NATIVE)
        if path := dialogs.choose_to_write(self._window, "Save As", suggestion, _WRITABLE):
            self._write(path)

    def export(self) -> None:
        suggestion = _unused(self._suggest(""))
        if path := dialogs.choose_to_write(self._window, "Export", suggestion, _FOREIGN):
            self._write(path)

    def _suggest(self, extension: str) -> Path:
        origin = self._file.origin
        if origin.path is not None:
            return origin.path.with_suffix(extension)
        name = re.sub(r'[\\/:*?"<>|\s]+', " ", self._document.diagram.title).strip()[:80]
        return dialogs.last_folder() / f"{name or origin.name}{extension}"

    def _write(self, path: Path) -> None:
        self._file.finish_writing()
        self._exporting = not Origin(path=path).is_native
        self._file.write(path)
        self.status.emit(f"{'Exporting' if self._exporting else 'Saving'} {path.name}…")

    def _on_saved(self, path: Path) -> None:
        self._notice.hide()
        self.status.emit(f"Saved {path}")
        self._go_on()

    def _on_exported(self, path: Path, notices: Sequence[str]) -> None:
        self.status.emit("")
        self._notice.tell([f"Exported a copy as “{path.name}”.", *notices])
        self._go_on()

    def _on_failed(self, error: EngineError) -> None:
        self.status.emit("")
        if self._exporting:
            dialogs.complain(self._window, "The diagram was not exported.", str(error))
            self._go_on()
            return
        self._save_again = False
        answer = dialogs.ask(
            self._window,
            "The diagram was not saved.",
            f"{error}\n\nNothing on disk has changed, and your diagram is still open.",
            {"Save Elsewhere…": ACCEPT, "Cancel": REJECT},
            "error",
        )
        if answer != "Cancel":
            self.save_as()

    def _go_on(self) -> None:
        again, self._save_again = self._save_again, False
        if again:
            self.save()

    def _on_autosave_failed(self, error: EngineError) -> None:
        self.status.emit(f"Autosave is not working, so save often. {error}")

    def _on_autosave_resumed(self) -> None:
        self.status.emit("Autosave is working again.")


def _unused(stem: Path) -> Path:
    """A name like this one that is free in every format, so that no original is suggested."""
    endings = ["", *(ending for extensions in _FOREIGN.values() for ending in extensions)]
    taken = {path.name.casefold() for path in stem.parent.glob("*")}
    names = (f"{stem.name} (copy {number})" if number else stem.name for number in count())
    free = (name for name in names if taken.isdisjoint((name + e).casefold() for e in endings))
    return stem.with_name(next(free))
