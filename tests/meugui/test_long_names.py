"""Long names take more lines before they lose words or push numbers out of sight."""

from PySide6.QtCore import QPoint, QSize
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QStyleOptionHeaderV2

from engine.narration.sheets import Number, ResultSheet
from meugui.analysis.fitted_sheet import FittedSheetView
from meugui.analysis.sheet_view import ResultSheetView
from meugui.results.lines import Line, place_line
from meugui.widgets.eliding import on_two_lines

TITLES = "combined immunotherapy and surgery", "targeted therapy until progression"


def shown(qtbot, view, sheet, size):
    qtbot.addWidget(view)
    view.show_sheet(sheet)
    view.resize(size)
    view.show()
    return view


def test_a_label_is_broken_near_its_middle_only_if_it_must_be(qapp):
    metrics, text = QFontMetrics(qapp.font()), "deep soft marine sediments"
    width = metrics.horizontalAdvance(text)
    assert on_two_lines(text, metrics, width + 1) == text
    assert on_two_lines(text, metrics, width - 1) == "deep soft\nmarine sediments"


def test_titles_take_two_lines_to_keep_the_columns_in_sight(qtbot):
    view = shown(
        qtbot,
        ResultSheetView(),
        ResultSheet(TITLES, ((Number(1.0, "1"), Number(2.0, "2")),)),
        QSize(2000, 200),
    )
    header, option = view.horizontalHeader(), QStyleOptionHeaderV2()
    one_line = header.height()
    view.resize(view.fontMetrics().horizontalAdvance("".join(TITLES)), 200)
    qtbot.waitUntil(lambda: header.height() > one_line)
    header.initStyleOptionForIndex(option, 0)
    assert option.text == "combined immunotherapy\nand surgery"
    assert header.length() <= view.viewport().width()


def test_notes_wrap_only_while_there_is_height_to_spare(qtbot):
    sheet = ResultSheet(("Name", "Note"), (("a", "short"), ("b", " ".join(TITLES * 2))))
    view = shown(qtbot, FittedSheetView(), sheet, QSize(400, 400))
    assert view.rowHeight(1) > view.rowHeight(0)
    view.resize(400, 4 * view.rowHeight(0))
    qtbot.waitUntil(lambda: view.rowHeight(1) == view.rowHeight(0))


def test_a_long_option_goes_under_a_long_condition(qapp):
    line = Line(f"if the patient had {TITLES[0]}", TITLES[1])
    width = QFontMetrics(qapp.font()).horizontalAdvance(line.text)
    narrow, wide = (
        place_line(qapp.font(), line, QPoint(), w, False) for w in (width // 2, 3 * width)
    )
    assert narrow.pill.top() > narrow.text.bottom() and narrow.remark.top() > narrow.pill.bottom()
    assert wide.pill.left() > wide.text.right() and wide.pill.top() == 0
