"""The row of settings of the probabilistic analysis."""

from PySide6.QtCore import QLocale, Signal
from PySide6.QtWidgets import QAbstractSpinBox, QLabel, QLineEdit, QSpinBox, QWidget

from engine import EngineError
from engine.limits import MAX_DRAWS
from engine.narration.uncertainty.request import Request
from meugui.tables import numbers
from meugui.widgets.controls import text_button
from meugui.widgets.labels import field_label
from meugui.widgets.layouts import hbox
from meugui.widgets.regional import system_marks

_PRICE_TIP = "The willingness to pay for a unit of the effect. Leave it empty for the model’s own."


class DrawControls(QWidget):
    changed = Signal()
    refused = Signal(str)  # why what was typed is no price

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.price: float | None = None
        self._row = hbox(self, spacing=5)
        self._labels: dict[str, QLabel] = {}
        self.draws = self._number("Draws", "The number of draws", 1, MAX_DRAWS, Request.draws)
        self.draws.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 12))
        self.draws.setGroupSeparatorShown(True)
        self.seed = self._number("Seed", "The same seed gives the same draws", 0, 2**31 - 1, seed)
        self.seed.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 6))
        self.price_label, self.price_edit = field_label("Price"), QLineEdit()
        self.price_edit.setToolTip(_PRICE_TIP)
        self.price_edit.setAccessibleName("Willingness to pay")
        self.price_edit.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 12))
        self.price_edit.editingFinished.connect(self._read_price)
        self._row.addWidget(self.price_label)
        self._row.addWidget(self.price_edit, 1)
        self.advanced = text_button("Advanced", "Show the seed of the draws", self._unfold)
        self.advanced.setCheckable(True)
        self._row.addWidget(self.advanced)
        self._unfold()

    def _unfold(self) -> None:
        for widget in (self._labels["Seed"], self.seed):
            widget.setVisible(self.advanced.isChecked())

    def offer_price(self, offered: bool, own: float | None) -> None:
        self.price_label.setVisible(offered)
        self.price_edit.setVisible(offered)
        self.price_edit.setPlaceholderText("none" if own is None else _text(own))
        if not offered:
            self.clear_price()

    def clear_price(self) -> None:
        self.price = None
        self.price_edit.clear()

    def _number(self, name: str, tip: str, least: int, most: int, value: int) -> QSpinBox:
        box = QSpinBox(minimum=least, maximum=most)
        box.setKeyboardTracking(False)
        box.setValue(min(value, most))
        box.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        box.setLocale(QLocale() if system_marks().decimal == "," else QLocale("en"))
        box.setToolTip(tip)
        box.setAccessibleName(name)
        box.valueChanged.connect(self.changed)
        self._labels[name] = field_label(name)
        self._row.addWidget(self._labels[name])
        self._row.addWidget(box)
        return box

    def _read_price(self) -> None:
        text, before = self.price_edit.text().strip(), self.price
        try:
            price = numbers.required(text, system_marks().decimal) if text else None
            Request(price=price)
        except EngineError as error:
            self.refused.emit(str(error))
        else:
            self.price = price
        self.price_edit.setText("" if self.price is None else _text(self.price))
        if self.price != before:
            self.changed.emit()


def _text(price: float) -> str:
    return numbers.editable(price, system_marks().decimal)
