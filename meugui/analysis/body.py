"""The body of an analysis: its charts, above a table that takes only the height it needs."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget

from meugui.analysis.chart_view import ChartView
from meugui.analysis.sheet_view import ResultSheetView


class Body(QSplitter):
    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        self.most_for_table = 0.3  # of the height
        self._dragged = False
        self._table: ResultSheetView | None = None  # whose headings it follows
        self.setContentsMargins(10, 0, 10, 0)
        self.setObjectName("body")
        self.splitterMoved.connect(self._on_dragged)

    def fit_table(self) -> None:
        """Unless the user has shared out the height."""
        parts = [part for index in range(self.count()) if (part := self.widget(index))]
        if self._dragged or len(parts) < 2 or self.orientation() != Qt.Orientation.Vertical:
            return
        last = parts[-1]
        table = last.currentWidget() if isinstance(last, QStackedWidget) else last
        if isinstance(table, ResultSheetView):
            if table is not self._table:
                self._table = table
                table.header.lines_changed.connect(
                    self.fit_table, Qt.ConnectionType.QueuedConnection
                )
            header, row = table.horizontalHeader().sizeHint().height(), table.rowHeight(0) or 1
            most = round(self.most_for_table * self.height())
            wanted = header + table.verticalHeader().length()
            wanted += table.horizontalScrollBar().sizeHint().height()
            height = min(wanted, most - (most - header) % row + self.handleWidth())  # whole rows
            if len(parts) == 2 and isinstance(chart := parts[0], ChartView):
                height = max(height, self.height() - (chart.useful_height() or self.height()))
            others = sum(not part.isHidden() for part in parts[:-1]) or 1
            self.setSizes([(self.height() - height) // others] * (len(parts) - 1) + [height])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_table()

    def _on_dragged(self) -> None:
        self._dragged = True
