"""Three published Markov models, each built from an empty window with the mouse and the keys."""

import pytest
from PySide6.QtCore import QPointF, Qt

from meugui.inspector.criterion_model import COLUMNS
from meugui.tables.geometry import Cell
from tests.support import driving
from tests.support.canvas import click, pick, title_of
from tests.support.driving import (
    add_nodes,
    click_node,
    draw_arc,
    paste_in,
    paste_parameters,
    press,
    repeat_all_between,
    settle,
    type_formula,
    type_horizon,
    type_in,
    type_text,
)


def choose(box, start):
    box.setCurrentIndex(box.findText(start, Qt.MatchFlag.MatchStartsWith))
    box.activated.emit(box.currentIndex())


def add_criteria(window, discounts, *costs):
    window.commands["cost_and_effect"].trigger()
    view = window.workspace.show_tab("criteria").view
    driving.pause()  # a new tab is filled in once it shows
    for row, rate in enumerate(discounts):
        view.setFocus()
        view.setCurrentIndex(view.model().index(row, list(COLUMNS).index("discount")))
        press(window, "F2")
        type_text(window, f"{rate}\n")
        driving.pause()
    canvas = window.workspace.canvas
    canvas.select()
    for name in costs:
        click(canvas, title_of(canvas, name), Qt.KeyboardModifier.ShiftModifier)
    pick(canvas.menu_at(QPointF()), "Counts Toward", "Cost")


def results(window, decision):
    """Each option's cost and effect, as solving shows them with the decision fixed."""
    assert len(window.document.diagram) <= 12
    found = []
    for option in window.document.diagram[decision].states:
        window.workspace.canvas.operations.set_finding(decision, option)
        press(window, "F5")
        settle(window)
        assert window.controller.error is None
        found += window.controller.solution.criteria.values()
    return found


def test_hiv(window):
    add_nodes(
        window,
        ("decision", "Therapy", 90, 190), ("calculation", "Risk", 270, 250),
        ("chance", "State", 440, 190), ("utility", "Drugs", 620, 80),
        ("utility", "Care", 620, 190), ("utility", "Life", 620, 290),
    )  # fmt: skip
    paste_parameters(window, "relative_risk\t0.509\nsecond_drug\t2086.5")
    paste_in(window, "Therapy", Cell(-1, 0), "mono, combination")
    paste_in(window, "State", Cell(-1, 0), "A, B, C, dead")
    repeat_all_between(window, (190, 20), (700, 340))
    type_horizon(window, "20 years")
    choose(window.workspace.inspector.time.weights, "At end")
    both = 'Therapy = "combination" and t <= 2'
    type_formula(window, "Risk", f"if({both}, relative_risk, 1)")
    driving.draw_past_arc(window, "State", "State")
    paste_in(window, "State", Cell(0, 0), "1251\t350\t116\t17\n\t731\t512\t15\n\t\t1312\t437")
    window.workspace.table.editor.message.buttons[0].click()
    type_text(window, "*")
    type_in(window, window.workspace.table.grid.editor, "* Risk")
    for name, cells in (("Care", "2756\t3052\t9007\t0"), ("Life", "1\t1\t1\t0")):
        draw_arc(window, "State", name)
        paste_in(window, name, Cell(0, 0), cells)
    type_formula(window, "Drugs", f'(State <> "dead") * (2278 + if({both}, second_drug, 0))')
    add_criteria(window, ("6%", "0"), "Care", "Drugs")
    published = [44_663.45, 7.991207, 50_601.65, 8.937389]
    assert results(window, "Therapy") == pytest.approx(published, rel=1e-7)


def test_sick_sicker(window):
    add_nodes(
        window,
        ("decision", "Treatment", 90, 190), ("chance", "State", 340, 190),
        ("utility", "Drugs", 560, 80), ("utility", "Care", 560, 190),
        ("utility", "Quality", 560, 290),
    )  # fmt: skip
    paste_parameters(window, "fall_ill\t0.15\nrecover\t0.5\nworsen\t0.105\ndie\t0.002")
    paste_in(window, "Treatment", Cell(-1, 0), "none, A, B, both")
    paste_in(window, "State", Cell(-1, 0), "Healthy, Sick, Sicker, Dead")
    repeat_all_between(window, (220, 20), (700, 340))
    type_horizon(window, "75")
    choose(window.workspace.inspector.time.weights, "By a formula")
    weights = "if(t = 0 or t = horizon, 1, if(mod(t, 2) = 1, 2, 4)) / 3"
    type_in(window, window.workspace.inspector.time.formula, weights)
    click_node(window, "State")
    press(window, "Ctrl+Shift+P")
    worse = 'worsen * if(Treatment = "B" or Treatment = "both", 0.6, 1)'
    grid = window.workspace.show_tab("table").grid
    for cell, text in {
        Cell(0, 1): "rate_to_prob(fall_ill) * exp(-die)",
        Cell(0, 3): "rate_to_prob(die)",
        Cell(1, 0): "rate_to_prob(recover) * exp(-3 * die)",
        Cell(1, 3): "rate_to_prob(3 * die)",
        Cell(2, 3): "rate_to_prob(10 * die)",
        Cell(1, 2): f"rate_to_prob({worse}) * exp(-3 * die)",
    }.items():
        click(grid.viewport(), grid.places.rect(cell).center())
        press(window, "F2")
        type_in(window, grid.editor, text)
    for name, parents, cells in (
        ("Care", ["State"], "2000\t4000\t15000\t0"),
        ("Drugs", ["Treatment", "State"], "".join(f"0 {n} {n} 0 " for n in (0, 12e3, 13e3, 25e3))),
        ("Quality", ["Treatment", "State"], "1 0.75 0.5 0 1 0.95 0.5 0 " * 2),
    ):
        for parent in parents:
            draw_arc(window, parent, name)
        paste_in(window, name, Cell(0, 0), "\t".join(cells.split()))
    add_criteria(window, ("3%", "3%"), "Care", "Drugs")
    published = [151_580, 20.711, 284_805, 21.499, 259_100, 22.184, 378_875, 23.137]
    assert results(window, "Treatment") == pytest.approx(published, rel=2.5e-5)


def test_hip_replacement(window):
    add_nodes(
        window,
        ("decision", "Prosthesis", 80, 190), ("utility", "Implant", 80, 60),
        ("calculation", "Age", 260, 110), ("calculation", "Death", 400, 110),
        ("calculation", "Failure", 330, 270), ("chance", "State", 530, 200),
        ("utility", "Revising", 690, 110), ("utility", "Quality", 690, 270),
    )  # fmt: skip
    paste_parameters(window, "age\t60\nshape\texp(0.3740968)")
    table = "Age\tmortality\n55-64\t0.0067\n65-74\t0.0193\n75-84\t0.0535\n85+\t0.1548"
    paste_parameters(window, table)
    paste_in(window, "Prosthesis", Cell(-1, 0), "standard, new")
    paste_in(window, "State", Cell(-1, 0), "Primary, Success, Revision, Revised, Dead")
    repeat_all_between(window, (180, 20), (770, 340))
    type_horizon(window, "60")
    type_formula(window, "Age", "previous(Age) + 1")
    editor = window.workspace.table.editor
    editor.heading.first.click()
    type_in(window, editor.formula.edit, "age")
    type_formula(window, "Death", "lookup(mortality, Age)")
    scale = 'exp(-5.490935 - 0.0367022 * age - 1.344474 * (Prosthesis = "new"))'
    type_formula(window, "Failure", f"1 - exp({scale} * ((t - 1)^shape - t^shape))")
    type_in(window, window.workspace.inspector.time.starts, "1")
    driving.draw_past_arc(window, "State", "State")
    rows = "0 0.98 0 0 0.02", "0 # =Failure 0 =Death", "0 0 0 # =0.02+Death", "0 0 0.04 # =Death"
    paste_in(window, "State", Cell(0, 0), "\n".join(rows).replace(" ", "\t"))
    for parent, name, cells in (
        ("Prosthesis", "Implant", "394 579"),
        ("State", "Revising", "0 0 5294 0 0"),
        ("State", "Quality", "0 0.85 0.3 0.75 0"),
    ):
        draw_arc(window, parent, name)
        paste_in(window, name, Cell(0, 0), cells.replace(" ", "\t"))
    add_criteria(window, ("6%", "1.5%"), "Implant", "Revising")
    published = [512.4327, 14.65283, 610.3112, 14.69734]
    assert results(window, "Prosthesis") == pytest.approx(published, rel=1e-7)
