"""No grid shows a part of a number."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QImage, QPainter
from PySide6.QtWidgets import QApplication

from engine import Diagram, Parameter, Series, chance, utility
from engine.model.criteria import Criterion
from meugui.document.document import Document
from meugui.inspector.criteria import CriteriaPanel
from meugui.inspector.parameters import ParametersPanel
from meugui.tables.painting import TablePainter
from meugui.widgets.eliding import elided

AMOUNTS = ["2000000", "$1,250,000,000,000.50", "−375,000,000"]
LARGE = -987_654_321_098_765.0


def written(grid):
    texts = []

    class Recorder(QPainter):
        def drawText(self, rect, flags, text):
            texts.append(text)

    with Recorder(image := QImage(9, 9, QImage.Format.Format_RGB32)) as painter:
        painter.setFont(grid.font())
        TablePainter(painter, grid.places, grid.selection, True).paint()
    del image
    return texts


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("name", ["Sales", "Costs", "Profit"])
def test_a_nodes_table_fits_amounts_wherever_it_is_scrolled(user, name, transposed):
    diagram = Diagram.of(
        chance("Sales", AMOUNTS, [0.99999995, 1.234e-8, 3.766e-8], state_values=(1, LARGE, 2e9)),
        chance("Costs", AMOUNTS, [[0.2, 0.3, 0.5]] * 3, ["Sales"]),
        utility("Profit", [[LARGE, 0.001234567, 2.5e9]] * 3, ["Sales", "Costs"]),
    )
    user.panel.resize(640, 230)
    user.panel.commands["transpose"].setChecked(transposed)
    user.open(name, diagram)
    bar, seen = user.grid.horizontalScrollBar(), set()
    for offset in range(0, bar.maximum() + 1, 37):
        bar.setValue(offset)
        seen.update(written(user.grid))
    assert set(AMOUNTS) <= seen
    assert not [text for text in seen if "…" in text]


@pytest.mark.parametrize("mode", [Qt.TextElideMode.ElideRight, Qt.TextElideMode.ElideMiddle])
def test_a_formula_is_shortened_between_its_numbers(mode):
    text, metrics = "normal(250000000, 1.5e10) * 40.25M", QFontMetrics(QFont())
    short = {elided(text, metrics, mode, width) for width in range(20, 400, 3)}
    assert text in short
    assert len(short) > 5
    for each in short:
        rest = each.replace("250000000", "").replace("1.5e10", "").replace("40.25M", "")
        assert not any(map(str.isdigit, rest)), each


def test_parameters_series_and_criteria_fit_amounts(qtbot):
    document = Document()
    document.reset(
        Diagram.of(
            parameters=(Parameter("sales", LARGE, low=2 * LARGE / 3, high=2.5e11),),
            series=(Series("market", (1 / 17, 2.5e12), (LARGE, 1.0)),),
            criteria=(Criterion("Lives", weight=-LARGE),),
        )
    )
    parameters, criteria = ParametersPanel(document), CriteriaPanel(document)
    for panel in (parameters, criteria):
        qtbot.addWidget(panel)
        panel.resize(1000, 200)
        panel.show()
    parameters.go_to("market")
    QApplication.processEvents()
    series = parameters.series_view
    for view, row, column in [
        (parameters.view, 0, 1),
        (series, 0, 0),
        (series, 0, 1),
        (criteria.view, 0, 3),
    ]:
        cell = view.model().index(row, column)
        assert len(cell.data()) > 17
        assert view.fontMetrics().horizontalAdvance(cell.data()) + 16 <= view.columnWidth(column)
    assert not series.horizontalScrollBar().maximum()
