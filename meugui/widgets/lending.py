"""One widget that is shown in two places, of which only one is ever in sight."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from meugui.widgets.layouts import vbox


class Seat(QWidget):
    """Takes the widget from its other seat whenever this one is shown."""

    taken = Signal()

    def __init__(self, widget: QWidget, is_home: bool = False) -> None:
        super().__init__()
        self._widget, self._column = widget, vbox(self)
        if is_home:
            self._column.addWidget(widget)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._widget.parent() is not self:
            self._column.addWidget(self._widget)
            self._widget.show()
            self._column.activate()
            self.taken.emit()
