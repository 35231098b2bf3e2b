"""A table of results whose words give way, so that every column stays in sight."""

from PySide6.QtCore import Qt

from meugui.analysis.sheet_view import ResultSheetView

_NARROWEST = 60


class FittedSheetView(ResultSheetView):
    """Numbers keep their width. The words share the rest, the first column having two shares."""

    def __init__(self) -> None:
        super().__init__()
        self.horizontalHeader().setMinimumSectionSize(_NARROWEST)
        self.setTextElideMode(Qt.TextElideMode.ElideRight)

    def _share_out(self, wanted: list[int], room: int) -> list[int]:
        numeric, widths = self._model.numeric, wanted.copy()
        shares = [2 if column == 0 else 1 for column in range(len(wanted))]
        # Those that want least go first, and leave what they do not need to the others.
        turns = sorted(range(len(wanted)), key=lambda c: (not numeric[c], wanted[c] / shares[c]))
        for served, column in enumerate(turns):
            share = max(_NARROWEST, room * shares[column] // sum(shares[c] for c in turns[served:]))
            widths[column] = wanted[column] if numeric[column] else min(wanted[column], share)
            room -= widths[column]
        return widths
