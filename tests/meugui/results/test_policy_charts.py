"""The results, the solver's views and the report, for continuous and repeating models."""

import pytest

import engine
from engine import chance, decision
from meugui import theme
from meugui.results.chart_page import ChartPage
from meugui.results.compare import ComparePanel
from meugui.results.convergence import ConvergencePanel
from meugui.results.junction import JunctionPanel
from meugui.results.panel import ResultsPanel
from meugui.results.table_page import TablePage
from tests.support.continuous import PROBLEMS, go, model, q, repeated_put
from tests.support.examples import oil_wildcatter
from tests.support.markov import maintenance
from tests.support.solving import Bench


def solved(qtbot, diagram, kind=ResultsPanel):
    bench = Bench(qtbot, diagram)
    bench.controller.options = engine.Options(time_limit=1)
    panel = bench.mount(kind(bench.document, bench.controller), width=320)
    bench.solve()
    return bench, panel


def tabs(panel):
    return [panel.tabs.tabText(index) for index in range(panel.tabs.count())]


def chart_of(qtbot, panel):
    panel.tabs.setCurrentIndex(tabs(panel).index("Chart"))
    qtbot.waitUntil(lambda: panel.page(ChartPage).view.chart is not None)
    return panel.page(ChartPage).view.chart


def test_a_discrete_model_has_no_chart(qtbot):
    _, panel = solved(qtbot, oil_wildcatter())
    assert tabs(panel) == ["Rules", "Table"]


def test_a_chart_opens_on_a_case_in_which_the_quantity_is_seen(qtbot):
    diagram = model(
        q("W", "normal(10, 50)"),
        chance("Leak", ["yes", "no"], [0.2, 0.8]),
        decision("Go", ["yes", "no"], ["Leak", "W"], seen_when={"W": 'Leak = "yes"'}),
        ("U", '(Go = "yes") * (W - 20)'),
    )
    _, panel = solved(qtbot, diagram)
    assert [label.text for label in chart_of(qtbot, panel).labels] == ["20"]


def test_other_axes_are_held_at_a_value_that_can_be_changed(qtbot):
    diagram = model(
        *(q(name, "uniform(0, 1)") for name in "AB"),
        chance("K", ["one", "two"], [0.7, 0.3]),
        decision("Go", ["yes", "no"], ["A", "B", "K"]),
        ("U", '(Go = "yes") * (A + B - if(K = "one", 0.5, 1.5))'),
    )
    _, panel = solved(qtbot, diagram)

    def area():
        boxes = panel.page(ChartPage).view.chart.boxes
        taken = [box for box in boxes if box.colour == theme.current().series[0]]
        return sum((box.x[1] - box.x[0]) for box in taken) / 240

    chart_of(qtbot, panel)
    assert panel.page(ChartPage).title.text().endswith("where K is one")
    assert area() == pytest.approx(7 / 8, abs=0.03)
    panel.page(ChartPage).boxes["K"].setCurrentText("two")
    qtbot.waitUntil(lambda: bool(panel.page(ChartPage).view.chart) and abs(area() - 1 / 8) < 0.03)


def test_margins_cross_at_the_stated_threshold(qtbot):
    _, panel = solved(qtbot, go(["X"], "X - 2", q("X", "normal(4, 3)")))
    assert [label.text for label in chart_of(qtbot, panel).labels] == ["2"]


def test_a_map_of_states_and_periods(qtbot):
    _, panel = solved(qtbot, maintenance())
    chart = chart_of(qtbot, panel)
    assert [name for _, name in chart.y.ticks] == ["good", "worn", "broken"]
    replaced = [box.x[1] for box in chart.boxes if box.colour == theme.current().series[1]]
    assert replaced == pytest.approx([15.5, 17.5], abs=0.1)


def test_policies_for_each_period_share_a_card(qtbot):
    _, panel = solved(qtbot, repeated_put(4))
    qtbot.waitUntil(lambda: bool(panel.rules.cards))
    assert [card.node for card in panel.rules.cards] == ["Put"]
    panel.rules.double_clicked.emit("Put")
    assert panel.page(TablePage).decisions.count() == 5
    assert panel.page(TablePage).decisions.currentText().startswith("Put (period")


def test_a_quantity_has_a_card_of_percentiles(qtbot):
    _, panel = solved(qtbot, model(q("Sales", "percentiles(250e6, 600e6, 1400e6)")))
    assert [line.pill for line in panel.rules.cards[0].lines[2:]] == ["250M", "600M", "1.4B"]


def test_convergence_shows_the_error_of_each_grid(qtbot):
    bench = Bench(qtbot, PROBLEMS["newsvendor"]()[0])
    panel = bench.mount(ConvergencePanel(bench.document, bench.controller))
    bench.solve()
    qtbot.waitUntil(lambda: "−35." in panel.caption.text())
    qtbot.waitUntil(lambda: bool(panel.value.chart and panel.value.chart.areas))
    assert not panel.temperature.isVisible()


@pytest.mark.parametrize("diagram", [repeated_put(3), maintenance(3)])
def test_a_cluster_names_the_drawn_nodes(qtbot, diagram):
    _, panel = solved(qtbot, diagram, JunctionPanel)
    qtbot.waitUntil(lambda: panel.graph.drawing is not None)
    with qtbot.waitSignal(panel.nodes_highlighted) as lit:
        panel.largest.click()
    assert lit.args[0]
    assert all(map(diagram.is_drawn, lit.args[0]))
    qtbot.waitUntil(panel.belief.isVisible)


def test_methods_within_the_error_are_all_best(qtbot):
    bench, panel = solved(qtbot, PROBLEMS["newsvendor"]()[0], ComparePanel)
    bench.controller.commands["compare"].trigger()
    qtbot.waitUntil(lambda: not bench.controller.comparison.running)
    panel.refresh()
    rows = map(panel.table.topLevelItem, range(panel.table.topLevelItemCount()))
    assert {row.text(2) for row in rows} == {"best"}
