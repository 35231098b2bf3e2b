from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint

import engine
from engine import Diagram, Parameter, chance, edits, quantity, utility
from engine.model import parameter_edits
from meugui.canvas import export
from meugui.canvas.targets import Target, describe
from tests.support import canvas as mouse
from tests.support import driving


def shop():
    return engine.recalculate(
        Diagram.of(
            chance("Sales", ["low", "high"], [0.5, 0.5], state_values=(1e8, 3e8), position=(0, 0)),
            quantity("Income", "margin * Sales", position=(200, 0)),
            utility("Fee", 2e6, position=(200, 140)),
            utility("Gain", parents=["Income", "Fee"], formula="Income - Fee", position=(400, 0)),
            parameters=(Parameter("margin", 0.963),),
            units="$",
        )
    )


@pytest.fixture
def canvas(window):
    window.document.reset(shop())
    driving.settle(window)
    return window.workspace.canvas


def solve(window):
    window.commands["solve"].trigger()
    driving.settle(window)


def tip(canvas, name):
    return describe(canvas.scene, Target(canvas.scene.index[name]))


def test_a_calculation_is_dragged_out_and_fed_by_a_utility(window, canvas):
    driving.drag_out(window, "calculation", QPoint(60, 40))
    driving.type_text(window, "Tax\n")
    driving.draw_arc(window, "Fee", "Tax")
    tax = window.document.diagram["Tax"]
    assert (tax.is_quantity, tax.parents) == (True, ("Fee",))
    driving.draw_arc(window, "Gain", "Sales")
    assert "only to a calculation" in window.status.refusal.text()
    window.document.select(["Income", "Gain"])
    window.commands["duplicate"].trigger()
    assert window.document.diagram["Gain 2"].formula == "[Income 2] - Fee"


def test_a_solve_shows_the_means_and_keeps_units_for_the_total(window, canvas):
    solve(window)
    assert tip(canvas, "Income") == "Income\n= margin * Sales\nExpected value: 192,600,000"
    assert "counts only through that one.\nExpected value: 2,000,000" in tip(canvas, "Fee")
    picture = export.svg(canvas.scene)
    assert all(f">{text}<" in picture for text in ("192.6M", "2M", "$190.6M", "fx", "part"))
    canvas.show_means({"Income": 999_960.0}, sampled=True)
    assert ">≈ 1M<" in export.svg(canvas.scene) and "(sampled)" in tip(canvas, "Income")
    canvas.show_beliefs(dict.fromkeys(["Sales", "Income", "Gain (term 2)"], np.full(2, 0.5)))
    assert "Expected value" not in tip(canvas, "Income") and ">50%<" in export.svg(canvas.scene)


@pytest.mark.parametrize("onward", ["Tab", "Return"])
def test_a_likelihood_is_entered_from_the_menu_and_cleared(window, canvas, onward):
    menu = mouse.context_menu(canvas, mouse.title_of(canvas, "Sales"))
    mouse.pick(menu, "Evidence", "Uncertain…")
    window.activateWindow()
    for text in ("20%", "0.8"):
        driving.pause()
        driving.type_text(window, text)
        driving.press(window, onward)
        driving.pause()
    assert window.document.diagram["Sales"].likelihood == (0.2, 0.8)
    assert ">0.2 : 0.8<" in export.svg(canvas.scene)
    driving.type_text(window, "-1\n")
    driving.pause()
    assert "from 0 up" in window.workspace.inspector.error.text()
    solve(window)
    assert window.controller.means["Income"] == pytest.approx(0.963 * 2.6e8)
    window.commands["clear_evidence"].trigger()
    assert window.document.diagram == shop()


def test_a_utility_s_values_take_no_room_from_the_next_table(window, canvas):
    formula = 'Income * (Sales = "high")'
    bonus = utility("Bonus", parents=["Sales", "Income"], formula=formula)
    window.document.reset(engine.recalculate(replace(shop(), nodes=(*shop().nodes, bonus))))
    window.document.select(["Bonus"])
    driving.settle(window)
    values = window.workspace.table.editor.formula.values
    assert values.isVisible()
    window.document.select(["Sales"])
    assert not values.isVisible()


def test_a_problem_leads_to_its_parameter(window, canvas):
    broken = Parameter("tax", 1, low="1 / (margin - margin)")
    window.document.edit("Add", lambda diagram: parameter_edits.add_parameter(diagram, broken))
    problems = window.workspace.problems
    driving.wait_until(lambda: problems.model.problems)
    problems.view.clicked.emit(problems.model.index(0))
    assert window.workspace.model.bottom.current == "parameters"
    panel = window.workspace.show_tab("parameters")
    assert (panel.view.currentIndex().row(), panel.view.currentIndex().column()) == (1, 2)
    assert "divides by zero" in panel.message.text


@pytest.mark.parametrize("crowd", [0, 80])
def test_only_a_formula_with_other_values_outdates_the_answer(window, canvas, crowd):
    others = (
        chance(f"X{i}", ["a", "b"], [0.5, 0.5], position=(i * 200, 400)) for i in range(crowd)
    )
    document, controller = window.document, window.controller
    document.reset(edits.add_nodes(shop(), *others))
    solve(window)
    document.edit("Edit", lambda d: edits.update(d, "Income", formula="Sales * margin"))
    assert controller.stale == bool(crowd)  # a large one is compared in the background
    driving.wait_until(lambda: not controller.stale)
    assert controller.solved_diagram is document.diagram
    document.edit("Edit", lambda d: edits.update(d, "Income", formula="Sales"))
    document.edit("Edit", lambda d: replace(d, title="Shop"))
    driving.settle(window, quiet=0.2)
    assert controller.stale
    document.undo_stack.setIndex(1)
    assert not controller.stale
