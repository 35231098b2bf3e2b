"""The undo history, which forgets its oldest steps rather than grow without end."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, cast

from PySide6.QtCore import QObject, QSignalBlocker
from PySide6.QtGui import QUndoCommand, QUndoStack

from engine import Diagram

MOST_STEPS = 1000
MOST_BYTES = 512 * 2**20
_BYTES_PER_NODE = 300  # of a diagram's own lists, which no two diagrams share


class State(NamedTuple):
    diagram: Diagram
    selection: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    """Diagrams share their untouched nodes, so keeping both ends of an edit costs little."""

    text: str
    before: State
    after: State
    run: object  # successive steps with the same one, unless it is None, are merged

    @cached_property
    def size(self) -> int:
        """About how many bytes are held only so that this can be undone."""
        before, after = self.before.diagram, self.after.diagram
        old, new = set(map(id, before.nodes)), set(map(id, after.nodes))
        made = (node for node in after.nodes if id(node) not in old)
        kept = {id(array) for node in made for array in (node.table, node.cell_formulas)}
        return _BYTES_PER_NODE * len(before) + sum(
            array.nbytes
            for node in before.nodes
            if id(node) not in new
            for array in (node.table, node.cell_formulas)
            if array is not None and id(array) not in kept
        )


class History(QUndoStack):
    def __init__(self, show: Callable[[State], None], parent: QObject) -> None:
        super().__init__(parent)
        self.setUndoLimit(MOST_STEPS)
        self._show = show
        self._unstacked: list[Step] = []
        self._most_held = 0  # bytes; Qt drops steps too, so they are counted afresh at the limit

    def take(self, step: Step) -> None:
        """Carry the step out. It can always be undone, however large it is."""
        self._unstacked.append(step)
        self._show(step.after)  # which may end some typing, and so take a further step
        while self._unstacked:
            step = self._unstacked.pop(0)
            self.push(_Command(step, self._show))
            self._most_held += step.size
        if self._most_held > MOST_BYTES:
            self._forget_oldest()

    def _forget_oldest(self) -> None:
        steps = [cast(_Command, self.command(index)).step for index in range(self.count())]
        held, forgotten = sum(step.size for step in steps), 0
        while held > MOST_BYTES and forgotten < len(steps) - 1:
            held -= steps[forgotten].size
            forgotten += 1
        self._most_held = held
        if forgotten:
            self._keep_only(steps[forgotten:], self.cleanIndex() - forgotten)

    def _keep_only(self, steps: list[Step], saved_at: int) -> None:
        """Qt cannot drop a stack's oldest commands, so the others are stacked anew."""
        with QSignalBlocker(self):
            self.clear()
            if saved_at < 0:
                self.resetClean()
            for count, step in enumerate(steps, start=1):
                self.push(_Command(step, self._show, merges=False))
                if count == saved_at:
                    self.setClean()


class _Command(QUndoCommand):
    """A step that has been carried out already, so pushing it does nothing."""

    def __init__(self, step: Step, show: Callable[[State], None], merges: bool = True) -> None:
        super().__init__(step.text)
        self.step, self._show, self._merges = step, show, merges
        self._undone = False

    def id(self) -> int:
        return -1 if self.step.run is None else 0  # Qt offers to merge all but -1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not (isinstance(other, _Command) and other._merges and other.step.run is self.step.run):
            return False
        self.step = replace(self.step, after=other.step.after)
        self.setObsolete(self.step.after.diagram == self.step.before.diagram)
        return True

    def redo(self) -> None:
        if self._undone:
            self._show(self.step.after)

    def undo(self) -> None:
        self._undone = True
        self._show(self.step.before)
