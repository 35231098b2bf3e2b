import pytest

from meugui.analysis.information import InformationPanel
from meugui.analysis.over_time import OverTimePanel
from meugui.analysis.risk import RiskPanel
from meugui.analysis.sensitivity import SensitivityPanel
from meugui.analysis.strategy_tree import StrategyTreePanel
from meugui.analysis.what_if import WhatIfPanel
from tests.support import markov
from tests.support.continuous import newsvendor
from tests.support.solving import Bench


def shown(qtbot, kind, diagram):
    bench = Bench(qtbot, diagram)
    panel = bench.mount(kind(bench.document, bench.controller))
    bench.solve()
    qtbot.waitUntil(lambda: panel.body.isVisible() and not panel.busy)
    panel.bench = bench  # which owns it
    return panel


def select(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


@pytest.mark.parametrize("kind", [InformationPanel, SensitivityPanel, StrategyTreePanel])
@pytest.mark.parametrize("make", [newsvendor, lambda: markov.maintenance(3)])
def test_a_panel_has_an_answer(qtbot, kind, make):
    panel = shown(qtbot, kind, make())
    assert all(export().rows for export in panel.exports.values()) and panel.exports


def test_over_time_shows_each_option_and_each_criterion(qtbot):
    panel = shown(qtbot, OverTimePanel, markov.hiv())
    select(panel.strategy, "Therapy: monotherapy")
    assert panel.table.sheet.headers == ("Period", "A", "B", "C", "dead")
    assert panel.table.sheet.rows[1][1].value == pytest.approx(1251 / 1734)
    select(panel.subject, "Cost")
    assert panel.charts.second.isVisible() and not panel.strategy.isVisible()
    totals = sorted(cell.value for cell in panel.exports["Over time"]().rows[-1][-2:])
    assert totals == pytest.approx([44_663, 50_600], abs=3)


def test_an_amount_has_a_curve_in_place_of_options(qtbot):
    panel = shown(qtbot, RiskPanel, newsvendor())
    qtbot.waitUntil(lambda: panel.curve.chart is not None and panel.histogram.chart is not None)
    assert panel.curve.chart.dots[0].label == "Best: 132.8" and panel.histogram.chart.areas


def test_an_amount_can_be_tried(qtbot):
    panel = shown(qtbot, WhatIfPanel, newsvendor())
    select(panel.subject, "My options")
    panel.choose(0, 7)  # 180
    qtbot.waitUntil(lambda: bool(panel.exports))
    assert panel.exports["What if"]().rows[0][1].value == pytest.approx(-120, abs=0.1)
