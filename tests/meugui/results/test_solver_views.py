from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from engine import Cancelled, Options
from engine.narration.plotting import reading
from engine.options import METHODS
from meugui.results.compare import ComparePanel
from meugui.results.convergence import ConvergencePanel
from meugui.results.junction import JunctionPanel
from meugui.results.junction_layout import grid_places
from tests.support.asymmetric import permit, staged_drug
from tests.support.decision_trees import Problem
from tests.support.driving import pause
from tests.support.examples import many_tests, pigs
from tests.support.solving import Bench


@pytest.fixture
def bench(qtbot):
    return Bench(qtbot, pigs(5, "limited"))


def lines(view):
    pause()  # in which it is drawn
    return [np.array(line.points)[:, 1] for line in view.chart.lines] if view.chart else []


def test_convergence_shows_the_value_rising_the_bound_falling_and_earlier_runs(bench):
    solution = bench.solve()
    panel = bench.mount(ConvergencePanel(bench.document, bench.controller))
    _, best, bound = lines(panel.value)
    assert (np.diff(best) >= -1e-9).all()
    assert (np.diff(bound) <= 1e-9).all()
    assert (best[-1], bound[-1]) == pytest.approx((solution.value, solution.upper_bound))
    bench.controller.set_options(Options(method="annealed"))
    bench.solve()
    bench.wait(lambda: lines(panel.value) and "Annealed" in str(panel.value.chart.legend))
    assert len(lines(panel.residual)) == len(lines(panel.temperature)) == 2
    panel.overlay.click()
    assert len(lines(panel.residual)) == 1
    residuals = {sweep.residual for sweep in bench.controller.solution.history}
    for *_, read in reading.data(panel.residual.chart).rows:  # not their logarithms
        assert any(read.value == pytest.approx(each) for each in residuals)


def test_compare_runs_every_method_and_explains_a_refusal(bench):
    panel = bench.mount(ComparePanel(bench.document, bench.controller))
    bench.press("compare")
    bench.settle()
    panel.invalidate()
    rows = dict(zip(METHODS, map(panel.table.topLevelItem, range(len(METHODS))), strict=True))
    assert [rows["auto"].text(1), rows["auto"].text(2)] == ["702.563", "best"]
    assert "soluble" in rows["elimination"].text(5)
    assert len(lines(panel.plot)) == len(METHODS) - 1
    chart = panel.plot.chart
    assert chart.x.text(chart.dots[0].x) == rows["auto"].text(3)
    bench.update_node(bench.document.diagram.decisions[0], finding="treat")
    bench.wait(lambda: panel.caption.text().startswith("Out of date"))


def test_stop_ends_a_comparison(bench):
    bench.press("compare")
    bench.press("stop")
    bench.settle()
    assert list(bench.controller.comparison.outcomes) == ["auto"]
    assert bench.controller.commands["compare"].isEnabled()


def test_clicking_a_cluster_highlights_its_nodes_and_shows_its_belief(bench, qtbot):
    solution = bench.solve()
    panel = bench.mount(JunctionPanel(bench.document, bench.controller))
    bench.settle()
    panel.graph.reveal(2)
    nodes = panel.graph.drawing.graph.clusters[2].nodes
    with qtbot.waitSignal(panel.nodes_highlighted) as highlighted:
        place = QPoint(*map(int, panel.graph.pixel(2)))
        qtbot.mouseClick(panel.graph, Qt.MouseButton.LeftButton, pos=place)
    assert tuple(highlighted.args[0]) == nodes
    bench.settle()
    rows = map(panel.belief.topLevelItem, range(panel.belief.topLevelItemCount()))
    state = bench.document.diagram[nodes[0]].states[0]
    share = sum(float(row.text(0).strip("<%")) for row in rows if row.text(1) == state)
    assert share / 100 == pytest.approx(solution.marginals[nodes[0]][0], abs=0.005)
    with qtbot.waitSignal(panel.nodes_highlighted) as highlighted:
        panel.hide()
    assert not highlighted.args[0]


def test_beliefs_are_read_only_while_the_solver_waits(bench, qtbot):
    bench.controller.set_options(Options(method="annealed", graph="loopy", cluster_budget=4))
    panel = bench.mount(JunctionPanel(bench.document, bench.controller))
    bench.step()
    bench.wait(lambda: panel.graph.drawing)
    qtbot.keyClick(panel.graph, Qt.Key.Key_Right)
    bench.wait(panel.belief.isVisible)
    assert "sweep 1" in panel.caption.text()
    bench.press("pause")
    with pytest.raises(Cancelled):
        bench.controller.search.read_belief(panel.graph.drawing.graph, 0)


@pytest.mark.parametrize("seed", range(10))
def test_a_forest_is_laid_out_without_overlaps_or_crossings(seed):
    rng = np.random.default_rng(seed)
    edges = [(int(rng.integers(n)), n) for n in range(1, 60) if rng.random() < 0.95]
    places = [tuple(place) for place in grid_places(60, edges).tolist()]
    assert len(set(places)) == 60
    lines = [sorted((places[first], places[second])) for first, second in edges]
    assert all(right[0] - left[0] == 1 for left, right in lines)
    for (a, b), (c, d) in combinations(lines, 2):
        assert a[0] != c[0] or (a[1] - c[1]) * (b[1] - d[1]) >= 0


@pytest.mark.parametrize(
    "diagram", [permit(), staged_drug(), many_tests(2), Problem(3).diagram, Problem(9).diagram]
)
def test_the_views_take_conditions_and_a_free_order(qtbot, diagram):
    bench = Bench(qtbot, diagram)
    bench.solve()
    plots = bench.mount(ConvergencePanel(bench.document, bench.controller))
    assert "no search to plot" in plots.message.text() or lines(plots.value)
    panel = bench.mount(JunctionPanel(bench.document, bench.controller))
    bench.settle()
    for index, cluster in enumerate(panel.graph.drawing.graph.clusters):
        panel.graph.select(index)
        bench.settle()
        assert panel.belief.isVisible() and panel.belief.columnCount() == len(cluster.nodes) + 1
        assert panel.graph.drawing.description(index) and not panel.grab().isNull()
    methods = bench.mount(ComparePanel(bench.document, bench.controller))
    bench.press("compare")
    bench.settle()
    methods.invalidate()
    assert methods.table.topLevelItem(0).text(2) == "best"
    planned = bench.controller.comparison.outcomes["auto"].plan is not None
    assert (methods.table.topLevelItem(1).text(5) == "Not run") == planned
