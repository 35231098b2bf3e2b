"""calc_copies.json holds the text and the HTML table that LibreOffice Calc 7.4 copied."""

import json
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QLocale, QMimeData
from PySide6.QtWidgets import QApplication

from engine import Diagram, Parameter, chance, utility
from meugui.document.document import Document
from meugui.inspector.correlation_paste import pasted_matrix
from meugui.inspector.parameters import ParametersPanel
from meugui.tables import clipboard
from meugui.tables.true_values import with_true_values
from tests.support.table_user import CONTROL, Key

COPIES = json.loads(Path(__file__).with_name("calc_copies.json").read_text("utf-8"))
AMOUNTS = [1250000, -70000.5, 0, 2.5e9, -1250, 999]
SIX = Diagram.of(
    chance("A", list("abcdef")), utility("U", None, ["A"]), parameters=(Parameter("p", 0.25),)
)


@pytest.fixture(params=[("en-US", "de_DE"), ("de-DE", "en_US"), ("de-DE", "de_DE")], ids="/".join)
def copy(request):
    """In Calc's locale, for the program in its own."""
    calc, own = request.param

    def put(name):
        data = QMimeData()
        data.setText(COPIES[name][calc]["text"])
        data.setHtml(COPIES[name][calc]["html"])
        QApplication.clipboard().setMimeData(data)

    usual = QLocale()
    QLocale.setDefault(QLocale(own))
    yield put
    QLocale.setDefault(usual)


def test_numbers_arrive_as_calc_holds_them_however_it_shows_them(user, copy):
    for name, expected in {
        **dict.fromkeys(["euros", "accounting", "millions"], AMOUNTS),
        "thousands": [1250, -70000, 0, 5, 6, 7],
        "formulas": [0.5, 0.5, 7, 1.5, 0.75, 0.375],
    }.items():
        user.open("U", SIX)
        copy(name)
        user.press(Key.Key_V, CONTROL)
        assert user.node.table.tolist() == expected, name
    for name, culprit in {"date": "(a date)", "error": "#DIV/0!", "errors": "Err:502"}.items():
        user.open("U", SIX)
        copy(name)
        user.press(Key.Key_V, CONTROL)
        assert np.isnan(user.node.table).all()
        assert culprit in user.message
    user.open("U", Diagram.of(chance("R", ["0.5", "1.5", "2000000"]), utility("U", None, ["R"])))
    copy("headers")
    user.press(Key.Key_V, CONTROL)
    assert user.node.table.tolist() == [20, 10.5, 30]
    user.open("A", SIX)
    copy("states")
    user.panel.commands["paste_states"].trigger()
    assert list(user.node.states) == QApplication.clipboard().text().split()


def test_parameters_series_and_correlations(qtbot, copy):
    panel = ParametersPanel(document := Document())
    qtbot.addWidget(panel)
    for name in ("parameters", "three decimals", "series"):
        copy(name)
        panel.commands["paste"].trigger()
    diagram = document.diagram
    assert [each.value for each in diagram.parameters] == [
        1.25e6,
        0.035,
        2.5e6,
        1.5e-9,
        1.125,
        2.375,
    ]
    assert [each.note for each in diagram.parameters[:2]] == ["2024-01-05", "=see, p. 4"]
    assert diagram.series[0].values == (0.0125, 0.0135, 1.5e-5)
    copy("correlations")
    drawn = tuple(Parameter(name, 1.0, distribution="normal(1, 1)") for name in "abc")
    diagram, _ = pasted_matrix(Diagram.of(parameters=drawn), [], clipboard.text())
    assert [each.value for each in diagram.correlations] == [-0.25, 0.125, 0.5]


def test_a_number_stored_as_text_keeps_the_marks_around_it():
    markup = '<td sdval="0,5" sdnum="1031;">0,5</td><td>1,250</td>'
    assert with_true_values("0,5\t1,250", markup) == "0,5\t1,250"


def test_a_copy_tells_a_spreadsheet_what_is_text_and_what_each_number_is(user, copy):
    names = ["1/2", "=1+1", "<b>"]
    user.open("U", Diagram.of(chance("A", names), utility("U", [-1.125, 2.5e9, np.nan], ["A"])))
    user.panel.commands["copy_with_headers"].trigger()
    cells = QApplication.clipboard().mimeData().html().split("<td")[1:]
    for cell, text in zip(cells[1:], ["1/2", "&#x27;=1+1", "&lt;b&gt;"], strict=False):
        assert 'sdnum="1033;0;@"' in cell
        assert f">{text}</td>" in cell
    assert 'sdval="-1.125" sdnum="1033;"' in cells[5]
    assert cells[7].startswith("></td>")
