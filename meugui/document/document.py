"""The open diagram and its undo history. Every view edits through this and follows its signals."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QObject, Signal

from engine import Diagram, EngineError
from meugui.document.history import History, State, Step


class Document(QObject):
    # (before, after). Untouched nodes are the same objects in both, so compare them with `is`.
    changed = Signal(object, object)
    closing = Signal()  # another diagram is about to be opened
    replaced = Signal()  # another diagram was opened; follows `changed`
    selection_changed = Signal()
    refused = Signal(str)  # why an edit was not made

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.diagram = Diagram()
        self.selection: tuple[str, ...] = ()
        self.undo_stack = History(lambda state: self._show(*state), self)

    def reset(self, diagram: Diagram) -> None:
        """Start afresh with this diagram."""
        self.closing.emit()
        self.undo_stack.clear()
        self._show(diagram, ())
        self.replaced.emit()

    def edit(
        self,
        text: str,
        change: Callable[[Diagram], Diagram],
        select: Iterable[str] | None = None,
        run: object = None,
    ) -> bool:
        """Make one undo step, or emit ``refused`` and return False.

        ``text`` names the step in the Edit menu, and ``select`` is the selection after it.
        Successive edits with the same ``run``, such as the drafts of a note, make one step.
        """
        try:
            after = change(self.diagram)
        except EngineError as error:
            self.refused.emit(str(error))
            return False
        if after != self.diagram:
            selection = self.selection if select is None else tuple(select)
            before = State(self.diagram, self.selection)
            self.undo_stack.take(Step(text, before, State(after, selection), run))
        return True

    def select(self, names: Iterable[str]) -> None:
        self._show(self.diagram, tuple(names))

    def _show(self, diagram: Diagram, selection: tuple[str, ...]) -> None:
        before, selected_before = self.diagram, self.selection
        self.diagram = diagram
        self.selection = tuple(name for name in selection if diagram.is_drawn(name))
        if diagram is not before:
            self.changed.emit(before, diagram)
        if self.selection != selected_before:
            self.selection_changed.emit()
