"""The document's tie to the disk: reading it, saving it, and noticing other programs' changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QEventLoop, QFileSystemWatcher, QObject, QTimer, Signal

import engine
from engine import Diagram, Monitor, formats, layout
from engine.formats import Imported
from meugui.document import recent
from meugui.document.document import Document
from meugui.document.origin import Origin
from meugui.document.recovery import Autosave, Copy
from meugui.figures import AS_DRAWN
from meugui.worker import Worker

_SETTLING_MS = 300  # other programs write a file in several steps


@dataclass(frozen=True)
class Loaded:
    content: Imported
    origin: Origin
    recovered_from: Copy | None = None


def read(path: Path) -> Loaded:
    """The file's diagram, laid out. Safe on any thread."""
    origin = Origin.of(path)  # first, so that a change made while reading is noticed
    content = formats.read(path)
    diagram = layout.placed(content.diagram, spread=not origin.is_native, sizes=AS_DRAWN)
    for node in diagram:  # so that the canvas finds them measured
        AS_DRAWN.node(node)
    return Loaded(replace(content, diagram=diagram), origin)


@dataclass(frozen=True)
class _Written:
    diagram: Diagram
    origin: Origin  # the file as this left it
    notices: Sequence[str]


def _write(diagram: Diagram, path: Path, _: Monitor) -> _Written:
    notices = engine.save(diagram, path)
    return _Written(diagram, Origin.of(path), notices)


class DocumentFile(QObject):
    """Writes in the background, one file at a time."""

    origin_changed = Signal()
    changed_on_disk = Signal()
    saved = Signal(object)  # the path
    exported = Signal(object, object)  # the path, and what the copy leaves out
    write_failed = Signal(object)  # an EngineError; nothing has changed, on disk or here

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self.origin = Origin()
        self.autosave = Autosave(document, lambda: self.origin, self)
        self._document = document
        self._last_seen = self.origin.stamp
        self._target = Path()
        self._on_disk: Diagram | None = None  # if it was edited while it was being saved
        self._writer = Worker(self)
        self._writer.finished.connect(self._on_written)
        self._writer.failed.connect(self.write_failed)
        document.undo_stack.indexChanged.connect(self._recognise_saved)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        self._settling.timeout.connect(self.check_disk)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self._on_touched)

    @property
    def has_unsaved_work(self) -> bool:
        return not self._document.undo_stack.isClean()

    @property
    def is_writing(self) -> bool:
        return self._writer.busy

    def show(self, loaded: Loaded) -> None:
        """Replace the document."""
        self._on_disk = None
        self._document.reset(loaded.content.diagram)
        if loaded.recovered_from is not None:
            self.autosave.adopt(loaded.recovered_from)
            self._document.undo_stack.resetClean()
        self._set_origin(loaded.origin)
        self._settling.start()  # a save may have overtaken the reading

    def write(self, path: Path) -> None:
        """Begin to save the diagram as it now is or, in another format, to export a copy."""
        assert not self.is_writing
        self._target = path
        self._writer.start(partial(_write, self._document.diagram, path))

    def finish_writing(self) -> None:
        """Wait, while the window paints but takes no input."""
        flag = QEventLoop.ProcessEventsFlag
        while self.is_writing:
            QCoreApplication.processEvents(flag.ExcludeUserInputEvents | flag.WaitForMoreEvents)

    def check_disk(self) -> None:
        if self.is_writing:  # it would take this for another program's doing
            self._settling.start()
            return
        self._watch()
        stamp = self.origin.stamp_now
        seen, self._last_seen = self._last_seen, stamp
        if stamp not in (seen, self.origin.stamp):
            if stamp is None:  # the window now holds the only copy
                self._mark_unsaved()
            self.changed_on_disk.emit()

    def _on_written(self, written: _Written) -> None:
        if Origin(path=self._target).is_native:
            self._set_origin(written.origin)
            self._mark_saved(written.diagram)
            self.saved.emit(self._target)
            return
        if written.origin.path == self.origin.path:
            # The user chose to replace the imported file, so that is no other program's doing.
            self._set_origin(written.origin)
            if written.notices:  # the window now holds the only full copy
                self._mark_unsaved()
        self.exported.emit(self._target, written.notices)

    def _mark_saved(self, diagram: Diagram) -> None:
        if self._document.diagram is diagram:
            self._on_disk = None
            self._document.undo_stack.setClean()
        else:
            self._mark_unsaved()
            self._on_disk = diagram
            self.autosave.write()  # whose copy must name the file as it now is

    def _mark_unsaved(self) -> None:
        self._on_disk = None
        self._document.undo_stack.resetClean()

    def _recognise_saved(self) -> None:
        """Qt can mark only the present step as saved, so an earlier one is marked on return."""
        if self._on_disk is self._document.diagram:
            self._mark_saved(self._on_disk)

    def _set_origin(self, origin: Origin) -> None:
        self.origin, self._last_seen = origin, origin.stamp
        if origin.path is not None:
            recent.add(origin.path)
        self._watch()
        self.origin_changed.emit()

    def _watch(self) -> None:
        # A watch ends when its file is replaced, so it is renewed at every look.
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        if self.origin.stamp_now is not None:
            self._watcher.addPath(str(self.origin.path))

    def _on_touched(self, _path: str) -> None:
        self._settling.start()
