"""The decision tree, before and after, and the scenarios' grid, in the main window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import engine
from engine import ModelError, Scenario
from meugui.inspector.scenario_grid import ScenarioGrid
from meugui.inspector.scenario_paste import pasted_scenarios
from meugui.resources import EXAMPLES
from meugui.widgets import dialogs
from tests.support import examples
from tests.support.driving import press, settle, type_text

OIL = engine.load(EXAMPLES / "oil_wildcatter.meu")


def ask(window, question, diagram=None):
    if diagram is not None:
        window.document.reset(diagram)
    panel = window.workspace.show_tab(question)
    settle(window, 0.01)
    return panel


def test_the_tree_is_walked_grown_folded_and_pictured(window, tmp_path, monkeypatch):
    panel = ask(window, "strategy_tree", examples.pigs(14, "limited"))
    view = panel.view
    view.setFocus()
    for _ in range(24):
        press(window, "Right")
        settle(window)
    assert len(view.current) > 12 and view.place.twig.branch.followed
    assert "Expected utility: " in view.accessibleDescription()
    press(window, "Home")
    node = view.camera.to_view((view.place.x, view.place.y)).toPoint()
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=node)
    assert len(view.plan.places) == 1
    press(window, "Return")
    assert any(place.twig.branch.rejected for place in view.plan.places)

    press(window, "Ctrl+C")
    settle(window)
    assert QApplication.clipboard().image().width() == round(2 * view.plan.width)
    monkeypatch.setattr(dialogs, "choose_to_write", lambda *_: tmp_path / "tree.svg")
    panel.save_picture()
    settle(window)
    assert view.place.twig.name in (tmp_path / "tree.svg").read_text()


def test_an_answer_is_compared_with_the_last_or_with_a_pinned_one(window):
    def note_at(price):
        window.document.edit("", lambda old: engine.set_parameters(old, {"test_price": price}))
        return ask(window, "comparison").note.text()

    ask(window, "strategy_tree", OIL)  # the first answer comes before the page is made
    assert "test_price from 10 to 11" in note_at(11)
    assert "test_price from 11 to 12" in note_at(12)
    ask(window, "comparison").pin_before.click()
    assert "falls from 21.5 to 20" in note_at(18)
    assert ask(window, "comparison", examples.umbrella()).note.text().startswith("Edit the model")


def test_scenarios_are_typed_pasted_applied_and_undone(window):
    panel = ask(window, "scenarios", OIL)
    grid, document, solution = panel.findChild(ScenarioGrid), window.document, panel.solution
    grid.commands["add"].trigger()
    type_text(window, "Dear\n18\n")
    QApplication.clipboard().setText("Parameter\tPoor\nwet_revenue\t80\n")
    press(window, "Ctrl+V")
    settle(window, 0.01)
    wanted = Scenario("Dear", {"test_price": 18}), Scenario("Poor", {"wet_revenue": 80})
    assert document.diagram.scenarios == wanted
    assert panel.solution is solution and "“Dear” (test_price from 10 to 18)" in panel.note.text()

    grid.view.selectAll()
    press(window, "Ctrl+C")
    assert pasted_scenarios(OIL, QApplication.clipboard().text(), 0, 0).scenarios == wanted
    grid.view.setCurrentIndex(grid.model.index(0, 1))
    type_text(window, "1 +\n")
    assert grid.message.label.property("role") == "bad"
    grid.commands["apply"].trigger()
    settle(window, 0.01)
    assert panel.solution.value == pytest.approx(20)
    press(window, "Ctrl+Z")
    assert document.diagram.scenarios == wanted and document.diagram.parameters == OIL.parameters


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("\ttest_price\twet_revenue\nA\t1\t\nB\t\t2,5",
         {"A": {"test_price": 1}, "B": {"wet_revenue": 2.5}}),
        ("wet_revenue\t50%\n", {"Scenario 1": {"wet_revenue": 0.5}}),
        ("\t\n\t3\n", {"Scenario 1": {}, "Scenario 2": {"wet_revenue": 3}}),
        ("\t2030\ntest_price\t4", {"2030": {"test_price": 4}}),
        ("Name\tA\ntest_price\t1\ntset\t2", "no parameter called “tset”"),
        ("1\n2\n3\n4", "room for 3"),
        ("1\tTBD", "not a number"),
    ],
)  # fmt: skip
def test_a_block_is_pasted_by_its_names_or_else_by_its_place(text, wanted):
    if isinstance(wanted, str):
        with pytest.raises(ModelError, match=wanted):
            pasted_scenarios(OIL, text, 1, 0)
    else:
        assert {s.name: s.values for s in pasted_scenarios(OIL, text, 1, 0).scenarios} == wanted
