"""A table of results whose words give way, so that every column stays in sight."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent

from engine.narration.sheets import ResultSheet
from meugui.analysis.sheet_view import ResultSheetView

_NARROWEST = 60


class FittedSheetView(ResultSheetView):
    """Numbers keep their width. The words share the rest, the first column having two shares."""

    def __init__(self) -> None:
        self._wanted: list[int] = []
        super().__init__()
        self.horizontalHeader().setMinimumSectionSize(_NARROWEST)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)

    def show_sheet(self, sheet: ResultSheet) -> None:
        super().show_sheet(sheet)
        header = self.horizontalHeader()
        self._wanted = [
            max(self.sizeHintForColumn(column) + 2, header.sectionSizeHint(column))
            for column in range(len(sheet.headers))
        ]
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        wanted, room = self._wanted, self.viewport().width()
        numeric = [self.sheet.is_numeric(column) for column in range(len(wanted))]
        shares = [2 if column == 0 else 1 for column in range(len(wanted))]
        # Those that want least go first, and leave what they do not need to the others.
        turns = sorted(range(len(wanted)), key=lambda c: (not numeric[c], wanted[c] / shares[c]))
        self.horizontalHeader().setStretchLastSection(False)  # which would keep its old width
        for served, column in enumerate(turns):
            share = max(_NARROWEST, room * shares[column] // sum(shares[c] for c in turns[served:]))
            width = wanted[column] if numeric[column] else min(wanted[column], share)
            self.setColumnWidth(column, width)
            room -= width
        self.horizontalHeader().setStretchLastSection(True)
