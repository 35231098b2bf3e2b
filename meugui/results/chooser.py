"""The box that picks which decision a page shows."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox

from meugui.widgets.controls import DropDown


class NarrowBox(DropDown):
    """A long name does not widen the dock."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)


class DecisionChooser(NarrowBox):
    def __init__(self) -> None:
        super().__init__("Decision")
        self._listed: list[tuple[str, str]] = []

    def offer(self, listed: list[tuple[str, str]], preferred: str | None = None) -> None:
        """Labels and names. The present choice stays if it can, and no signal is sent."""
        if listed != self._listed:
            self._listed, chosen = listed, self.currentData()
            with QSignalBlocker(self):
                self.clear()
                for label, name in listed:
                    self.addItem(label, name)
                found = (self.findData(name) for name in (chosen, preferred))
                self.setCurrentIndex(next((index for index in found if index >= 0), 0))

    def follow(self, selection: tuple[str, ...]) -> None:
        if len(selection) == 1 and (index := self.findData(selection[0])) >= 0:
            self.setCurrentIndex(index)
