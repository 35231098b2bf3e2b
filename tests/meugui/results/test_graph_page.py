from meugui.results.graph_page import GraphPage
from meugui.results.panel import ResultsPanel
from tests.support import hidden
from tests.support.solving import Bench


def test_a_policy_graph_has_a_page_of_states(qtbot, tmp_path):
    bench = Bench(qtbot, hidden.machine(6))
    panel = bench.mount(ResultsPanel(bench.document, bench.controller), width=320)
    with hidden.planning():
        bench.solve()
    page = panel.page(GraphPage)
    panel.tabs.setCurrentIndex([panel.tabs.tabText(i) for i in range(3)].index("States"))
    bench.wait(page.decisions.count)
    page.next.click()
    assert page.decisions.currentText() == "Action in year 1"
    cards = [view.accessibleName().replace("\xa0", " ") for view in page.views if view.isVisible()]
    assert len(cards) == 2 and page.chart.isVisible()
    assert cards[1].startswith("State 2 → keep\nif Test is quiet → next state ")
    panel.export_button.export(path := tmp_path / "graph.csv", None)
    bench.wait(path.exists)
    assert "Next state" in path.read_text("utf-8-sig")
