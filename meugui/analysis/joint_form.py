"""Ticking the nodes to know together, and choosing when they are known."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QListWidget, QListWidgetItem, QWidget

from engine import Diagram
from engine.analysis.information import Information, Pair
from meugui.text import tooltip
from meugui.widgets.controls import DropDown, text_button
from meugui.widgets.labels import field_label
from meugui.widgets.layouts import hbox, vbox

_NAME = Qt.ItemDataRole.UserRole
_EVERY_DECISION = "each decision"


def narrow_choice(name: str) -> QComboBox:
    """A drop-down list that its longest entry does not widen."""
    box = DropDown(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(6)
    return box


def refill(box: QComboBox, entries: dict[object, str]) -> None:
    """The entry that was chosen stays so, if it is still there."""
    chosen = box.currentData()
    box.clear()
    for key, text in entries.items():
        box.addItem(text, key)
    box.setCurrentIndex(list(entries).index(chosen) if chosen in entries else 0)


class JointForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.before, self.nodes = narrow_choice("When the nodes are known"), QListWidget()
        self.before.setToolTip("Before one decision, or before each that could see them")
        self.nodes.setAccessibleName("The nodes to know together")
        self.nodes.setFrameShape(QFrame.Shape.NoFrame)
        self.nodes.setUniformItemSizes(True)
        self.nodes.setSpacing(2)
        self.nodes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.nodes.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.all_button = text_button("All", "Tick every node", lambda: self._tick(True))
        self.none_button = text_button("None", "Tick no node", lambda: self._tick(False))
        row = hbox(spacing=6)
        row.addWidget(field_label("Known before"))
        row.addWidget(self.before, 1)
        row.addWidget(self.all_button)
        row.addWidget(self.none_button)
        layout = vbox(self, margins=(10, 6, 10, 0), spacing=4)
        layout.addLayout(row)
        layout.addWidget(self.nodes, 1)
        self.offered: dict[str, Pair] = {}  # each node at its best alone
        self._diagram, self._found = Diagram(), Information((), (), None)
        self._ticks: set[str] = set()
        self.before.activated.connect(self._relist)
        self.nodes.itemChanged.connect(self._toggled)

    @property
    def decision(self) -> str | None:
        name: str | None = self.before.currentData()
        return name

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(name for name in self.offered if name in self._ticks)

    def forget(self) -> None:
        self._ticks.clear()
        self.before.clear()

    def offer(self, diagram: Diagram, found: Information) -> None:
        self._diagram, self._found = diagram, found
        watchers = set() if diagram.free_order else {pair.decision for pair in found.pairs}
        entries: dict[object, str] = {} if len(watchers) == 1 else {None: _EVERY_DECISION}
        entries.update((n, diagram[n].label) for n in diagram.decisions if n in watchers)
        refill(self.before, entries)
        if not self._ticks and found.combination:
            self._ticks = set(found.combination.nodes)
        self._list()

    def _list(self) -> None:
        self.offered, decision = {}, self.decision
        few = self._found.combination.nodes if self._found.combination else ()
        for pair in sorted(self._found.pairs, key=lambda pair: pair.node not in few):
            if decision in (None, pair.decision):
                self.offered.setdefault(pair.node, pair)
        self.nodes.clear()
        for name in self.offered:
            item = QListWidgetItem(label := self._diagram[name].label)
            item.setData(_NAME, name)
            item.setToolTip(tooltip(label))
            ticked = name in self._ticks
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            self.nodes.addItem(item)

    def _relist(self) -> None:
        self._list()
        self.changed.emit()

    def _tick(self, every: bool) -> None:
        self._ticks = set(self.offered) if every else set()
        self._relist()

    def _toggled(self, item: QListWidgetItem) -> None:
        is_ticked = item.checkState() == Qt.CheckState.Checked
        (self._ticks.add if is_ticked else self._ticks.discard)(item.data(_NAME))
        self.changed.emit()
