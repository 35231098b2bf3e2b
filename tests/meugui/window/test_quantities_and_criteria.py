import subprocess
import sys
from functools import partial

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QApplication

import engine
from engine import Diagram, chance, decision, quantity, utility
from engine.formats import native
from engine.model import criterion_edits
from meugui.actions import commit_typing
from meugui.canvas import export
from meugui.canvas.targets import Target, describe
from meugui.definitions.thresholds import ThresholdsDialog
from meugui.solving.staleness import same_problem
from tests.support import canvas as mouse
from tests.support import driving
from tests.support.effort import scaled
from tests.support.monkey import EDITING, Monkey


def newsvendor():
    return Diagram.of(
        quantity("Demand", "normal(100, 20)", position=(0, 0)),
        decision("Order", between=(0, 200), position=(0, 160)),
        quantity("Sold", "min(Demand, Order)", position=(220, 0)),
        utility("Gain", None, ["Sold", "Order"], formula="4 * Sold - Order", position=(220, 160)),
    )


def show(window, diagram, name=None):
    window.document.reset(engine.recalculate(diagram))
    window.document.select([name] if name else [])
    driving.settle(window)
    return window.workspace.table.editor


def add(window, tool, name, x=100):
    driving.drag_out(window, tool, QPoint(x, 100))
    driving.type_text(window, f"{name}\n\n")
    return window.workspace.table.editor


def test_three_percentiles_are_typed_in_one_go_and_drawn(window):
    editor = add(window, "quantity", "Sales")
    driving.type_text(window, "$250M\n600M\n1,400,000,000\n")
    driving.settle(window)
    assert window.document.diagram["Sales"].formula == "percentiles($250M, 600M, 1400000000)"
    assert editor.formula.values.density.isVisible()
    assert editor.formula.values.density.spread.percentile(90) == pytest.approx(1.4e9, rel=0.02)
    window.commands["undo"].trigger()
    assert [field.text() for field in editor.form.fields] == [""] * 5


def test_a_field_draws_an_arc_and_a_fault_shows_in_place(window):
    show(window, newsvendor())
    editor = add(window, "quantity", "Reading")
    editor.form.choose("normal")
    driving.type_text(window, "Demand\n-3\n")
    driving.settle(window)
    assert window.document.diagram["Reading"].parents == ("Demand",)
    assert "cannot be negative" in editor.message.text


def test_a_half_filled_form_waits_while_other_nodes_are_visited(window):
    editor = show(window, newsvendor(), "Demand")
    editor.form.choose("pert")
    driving.type_text(window, "10\n20")
    for name in ("Sold", "Order", "Demand"):
        driving.click_node(window, name)
    assert [field.text() for field in editor.form.fields[:3]] == ["10", "20", ""]
    assert "not in use" in editor.message.text
    assert window.document.diagram["Demand"].formula == "normal(100, 20)"
    assert window.document.diagram["Sold"].formula == "min(Demand, Order)"


def test_the_form_follows_a_typed_formula(window):
    editor = show(window, newsvendor(), "Demand")
    for text, fields in (("truncate(gamma(2, 3), 1)", ["2", "3", "1", ""]), ("2 * poisson(3)", [])):
        editor.formula.edit.setFocus()
        editor.formula.edit.selectAll()
        editor.formula.edit.insertPlainText(text)
        driving.press(window, "Return")
        assert window.document.diagram["Demand"].formula == text
        assert [field.text() for field in editor.form.fields] == fields


def test_a_decision_becomes_an_amount_and_is_fixed_on_the_canvas(window):
    add(window, "decision", "Price")
    canvas = window.workspace.canvas
    mouse.pick(canvas.menu_at(QPointF()), "Decide an Amount")
    window.workspace.table.setFocus()
    driving.type_text(window, "1\n")
    assert window.document.diagram["Price"].between == (1, 100)
    mouse.pick(canvas.menu_at(QPointF()), "Fix To…")
    driving.type_text(window, "400\n")
    assert canvas.text_entry.is_open and window.document.diagram["Price"].finding is None
    canvas.text_entry.name_field.selectAll()
    driving.type_text(window, "40\n")
    assert window.workspace.inspector.observed.text() == "40"
    for _ in range(3):
        window.commands["undo"].trigger()
    assert window.document.diagram["Price"].states == ("yes", "no")


def test_a_range_is_observed_in_details(window):
    show(window, newsvendor(), "Demand")
    window.workspace.inspector.observed.setFocus()
    driving.type_text(window, "20 to 10\n")
    assert "ends before it starts" in window.workspace.inspector.error.text()
    window.workspace.inspector.observed.selectAll()
    driving.type_text(window, "above 90\n")
    assert window.document.diagram["Demand"].finding == "above 90"


def test_thresholds_fill_the_cells(window):
    diagram = engine.edits.add_nodes(newsvendor(), chance("Day", ["slow", "busy"], position=(9, 9)))
    editor = show(window, diagram, "Day")
    editor.forms.form.click()
    mouse.pick(QApplication.activePopupWidget(), "Thresholds: a quantity picks the state…")
    dialog = editor.findChild(ThresholdsDialog)
    dialog.cuts[0].setText("1,200")
    mouse.QTest.keyClick(dialog.cuts[0], Qt.Key.Key_Return)
    cells = window.document.diagram["Day"].cell_formulas
    assert cells.ravel().tolist() == ["Demand < 1200", "Demand >= 1200"]


def test_solved_nodes_show_densities_and_the_amount(window):
    show(window, newsvendor())
    window.commands["solve"].trigger()
    driving.settle(window)
    scene = window.workspace.canvas.scene
    assert "74 to 126" in describe(scene, Target(scene.index["Demand"]))
    picture = export.svg(scene)
    assert ">74 to 126<" in picture and (">113<" in picture or ">114<" in picture)
    window.document.edit("Edit", lambda d: engine.edits.update(d, "Demand", formula="100"))
    assert window.controller.stale and not scene.figures[scene.index["Demand"]].rows


def test_cost_and_effect_are_added_chosen_and_edited(window):
    editor = show(window, Diagram.of(utility("Drug", 5, position=(0, 0)), units="£"), "Drug")
    window.commands["cost_and_effect"].trigger()
    driving.pause()
    panel, choice = (
        window.workspace.model.bottom.page("criteria"),
        window.workspace.inspector.criterion,
    )
    assert panel.isVisible() and choice.currentText() == "Effect (QALY)"
    choice.setCurrentIndex(0)
    choice.activated.emit(0)
    for column, text in ((3, ""), (4, "3.5%"), (0, "Health")):
        assert panel.model.setData(panel.model.index(1, column), text)
    shown = [panel.model.index(1, column).data() for column in (0, 3, 4, 5)]
    assert shown == ["Health", "no price yet", "3.5%", "none yet"]
    assert not panel.model.setData(panel.model.index(1, 0), "Cost")
    window.workspace.show_tab("table")
    assert editor.table.measure == "£"


def test_an_answer_is_stale_when_its_criteria_would_read_otherwise():
    priced = criterion_edits.add_cost_and_effect(Diagram.of(utility("Cost", 5), utility("Life", 2)))
    change = partial(criterion_edits.update_criterion, priced, "Effect")
    unpriced = change(weight=None)
    assert same_problem(priced, change(units="life years"))
    assert not same_problem(priced, change(name="Years"))
    assert not same_problem(unpriced, engine.edits.update(unpriced, "Life", table=3))


def test_live_mode_follows_a_continuous_model_and_stop_keeps_an_answer(window):
    show(window, newsvendor())
    controller = window.controller
    window.commands["live"].trigger()
    window.document.edit(
        "Edit", lambda d: engine.edits.update(d, "Demand", formula="uniform(0, 80)")
    )
    driving.settle(window)
    assert controller.solution.approximation.spreads["Order"].mean == pytest.approx(60, abs=1)
    finished = controller.solution
    controller.step()
    driving.wait_until(lambda: controller.search.progress is not None)
    controller.stop()
    driving.settle(window)
    assert controller.solution is not finished and controller.solution.ending == "stopped"
    assert controller.solution.value == pytest.approx(90, rel=0.05)


def test_random_edits_to_amounts_and_criteria_are_undone_exactly(window, tmp_path):
    diagram = engine.edits.add_nodes(newsvendor(), chance("Day", ["slow", "busy"], position=(9, 9)))
    show(window, criterion_edits.add_cost_and_effect(diagram))
    first = window.document.diagram
    with Monkey(window, tmp_path, 1, EDITING).on_the_loose() as monkey:
        for _ in range(scaled(150)):
            monkey.act()
    commit_typing()
    driving.settle(window)
    assert native.loads(native.dumps(window.document.diagram)) == window.document.diagram != first
    while window.document.undo_stack.canUndo():
        window.commands["undo"].trigger()
    assert window.document.diagram == first


def test_the_window_does_not_import_scipy():
    script = "import sys, meugui.window.main_window; sys.exit('scipy.special' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
