"""The headings of a table's columns, which take a second line before they lose any words."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QStyleOptionHeader, QTableView

from meugui.widgets.eliding import elided, on_two_lines, wants_two_lines, width_in_halves


class TwoLineHeader(QHeaderView):
    """Takes the place of the view's own. ``padding`` is on both sides of a title together."""

    lines_changed = Signal()

    def __init__(self, view: QTableView, padding: int = 18) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._padding = padding
        self._two_lines = False
        self.setSectionsClickable(True)
        self.setHighlightSections(False)
        view.setHorizontalHeader(self)

    def widths_for(self, title: str) -> tuple[int, int]:
        """On two lines and on one."""
        metrics = self.fontMetrics()
        # A pixel more, since advances are rounded and eliding is not.
        widths = width_in_halves(title, metrics), metrics.horizontalAdvance(title)
        return widths[0] + self._padding + 1, widths[1] + self._padding + 1

    def fit(self, titles: list[str]) -> None:
        """Once the columns have their widths."""
        metrics = self.fontMetrics()
        wanted = any(wants_two_lines(t, metrics, self._room(c)) for c, t in enumerate(titles))
        if wanted != self._two_lines:
            self._two_lines = wanted
            self.geometriesChanged.emit()
            self.lines_changed.emit()

    def sizeHint(self) -> QSize:
        return super().sizeHint() + QSize(0, self._two_lines * self.fontMetrics().lineSpacing())

    def initStyleOptionForIndex(self, option: QStyleOptionHeader, column: int) -> None:
        super().initStyleOptionForIndex(option, column)
        metrics, room = self.fontMetrics(), self._room(column)
        if self._two_lines:
            option.text = on_two_lines(option.text, metrics, room)
        else:  # Qt's own eliding stays off, since it would join the two lines
            option.text = elided(option.text, metrics, Qt.TextElideMode.ElideMiddle, room)

    def _room(self, column: int) -> int:
        return self.sectionSize(column) - self._padding
