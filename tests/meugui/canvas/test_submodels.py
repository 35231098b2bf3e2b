from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import engine
from engine import Diagram, TextNote, edits, submodel_edits
from engine.model import time_edits
from engine.model.submodels import key_of
from meugui.canvas import pages
from meugui.canvas.items import Role
from tests.support.canvas import LEFT, click, drag, middle_of_arc, move, picture, rim_of, wheel

GROUND = key_of("Ground")
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def canvas(make_canvas, wildcatter):
    noted = replace(wildcatter, text_notes=(TextNote("Surveyed", (300, -90)),))
    return make_canvas(submodel_edits.group(noted, "Ground", ["Oil", "Result"], notes=[0]))


def keys(*presses):
    """A quoted text is typed, and anything else is a shortcut."""
    for press in presses:
        popup = QApplication.activePopupWidget()
        widget = popup.focusWidget() if popup else QApplication.focusWidget()
        if press.startswith("'"):
            QTest.keyClicks(widget, press.strip("'"))
        else:
            QTest.keySequence(widget, press)
        QApplication.processEvents()


def shown(canvas, role):
    scene = canvas.scene
    return {
        node.own_label for node, own in zip(scene.nodes, scene.roles, strict=True) if own == role
    }


def test_a_box_is_entered_and_shows_what_is_outside(canvas, document):
    assert (shown(canvas, Role.BOX), canvas.scene.notes) == ({"Ground"}, [])
    QTest.mouseDClick(canvas, LEFT, pos=canvas.position_of(GROUND))
    assert (shown(canvas, Role.NODE), canvas.scene.notes) == ({"Oil", "Result"}, [0])
    assert shown(canvas, Role.OUTSIDE) == {"Test", "Drill", "Payoff"}
    picture(canvas)
    keys("Ctrl+Shift+C", "'Depth'", "Return")
    assert document.diagram["Depth"].submodel == "Ground"
    canvas.breadcrumb.buttons[""].click()
    assert (canvas.scene.inside, canvas.selection) == ("", [GROUND])
    canvas.sidebar.search.setText("depth")
    QTest.keyClick(canvas.sidebar.search, Qt.Key.Key_Return)
    assert (canvas.scene.inside, canvas.selection) == ("Ground", ["Depth"])


def test_a_line_stands_for_all_its_arcs(make_canvas, wildcatter):
    canvas = make_canvas(submodel_edits.group(wildcatter, "Ground", ["Oil", "Drill"]))
    line = canvas.scene.lines_of([("Oil", "Payoff"), ("Drill", "Payoff")])
    assert len(line) == 1
    click(canvas, middle_of_arc(canvas, *canvas.scene.arc_names(line[0])))
    keys("Del")
    assert canvas.document.diagram["Payoff"].parents == ()


def test_nodes_are_dragged_in_and_out(canvas, document):
    start = document.diagram
    drag(canvas, canvas.position_of("Cost"), canvas.position_of(GROUND))
    assert document.diagram["Cost"].submodel == "Ground" and engine.same_problem(
        start, document.diagram
    )
    canvas.go_to("Ground")
    QApplication.processEvents()
    drag(canvas, canvas.position_of("Oil"), canvas.breadcrumb.box_of("").center().toPoint())
    assert (document.diagram["Oil"].submodel, document.undo_stack.index()) == ("", 2)


@pytest.mark.parametrize("field", ["submodel", "repeats"])
def test_only_shift_takes_a_node_out_of_an_outline(make_canvas, wildcatter, field):
    diagram = time_edits.set_repeating(wildcatter, ["Oil", "Payoff"])
    if field == "submodel":
        diagram = submodel_edits.group(wildcatter, "Ground", ["Oil", "Payoff"])
        diagram = submodel_edits.set_collapsed(diagram, "Ground", False)
    canvas = make_canvas(diagram)
    for held in (False, True):
        start = canvas.position_of("Oil")
        drag(canvas, start, end := start - QPoint(130, 110), release=False)
        if held:
            QTest.keyPress(canvas, Qt.Key.Key_Shift)
        picture(canvas)
        QTest.mouseRelease(canvas, LEFT, pos=end)
        assert bool(getattr(canvas.document.diagram["Oil"], field)) != held
        canvas.document.undo_stack.undo()


def test_an_arc_to_a_box_asks_for_the_node(canvas, document):
    drag(canvas, rim_of(canvas, GROUND), canvas.position_of("Cost"))
    keys("'oil'", "Return")
    assert document.diagram["Cost"].parents == ("Test", "Oil")


def test_an_arcs_end_is_dragged_to_another_node(make_canvas, wildcatter):
    canvas = make_canvas(wildcatter)
    document, middle = canvas.document, middle_of_arc(canvas, "Test", "Cost")
    drag(canvas, middle + QPoint(0, 20), canvas.position_of("Drill"))
    assert document.diagram["Cost"].parents == ("Drill",) and "table is kept" in canvas.remark
    assert np.array_equal(document.diagram["Cost"].table, wildcatter["Cost"].table)
    canvas.select(arcs=[("Drill", "Cost")])
    tail = canvas.scene.courses(np.array(canvas.scene.lines_of([("Drill", "Cost")])))[0, 0]
    move(canvas, handle := canvas.camera.to_view(tail).toPoint())
    drag(canvas, handle, canvas.position_of("Test"))
    assert document.diagram == wildcatter and document.undo_stack.index() == 2


def test_a_model_is_built_with_keys_alone(make_canvas):
    canvas = make_canvas()
    document = canvas.document
    for key, name in (("C", "Rain"), ("C", "Wind"), ("U", "Mood")):
        keys(f"Ctrl+Shift+{key}", f"'{name}'", "Return")
    keys("Ctrl+Shift+J", "'rain'", "Return")
    assert canvas.accessibleDescription() == "Mood, utility node. Arcs from Rain."
    keys("A", "Ctrl+Shift+J", "'wind'", "Return")
    assert document.diagram["Mood"].parents == ("Wind",)
    keys("Esc", "PgDown", "Shift+PgDown")
    chosen, steps = document.selection, document.undo_stack.index()
    keys("Ctrl+G", "'Sky'", "Return", "Right")
    assert [document.diagram[name].submodel for name in chosen] == ["Sky", "Sky"]
    assert document.undo_stack.index() == steps + 2
    keys("Ctrl+D", "Ctrl+E")
    assert (shown(canvas, Role.BOX), shown(canvas, Role.TAB)) == ({"Sky"}, {"Sky 2"})
    keys("Ctrl+Shift+M", "'sky'", "Return")
    assert document.diagram.submodel("Sky 2").inside == "Sky"
    canvas.select([key_of("Sky")])
    keys("Return", "Ctrl+Right")
    assert canvas.scene.inside == "Sky" and canvas.selection
    keys("Esc", "Esc", "Ctrl+Shift+G")
    assert [each.name for each in document.diagram.submodels] == ["Sky 2"] and not canvas.refusals


def test_arrange_and_paste_stay_in_the_submodel_in_view(canvas, document):
    before = document.diagram
    canvas.go_to("Ground")
    keys("Ctrl+L")
    moved = {node.name for node in document.diagram if node.position != before[node.name].position}
    assert moved and moved <= {"Oil", "Result"} and document.diagram.submodels == before.submodels
    keys("Ctrl+A", "Ctrl+C", "Ctrl+V")
    assert document.diagram["Oil 2"].submodel == document.diagram.text_notes[1].submodel == "Ground"
    document.edit("Ungroup", lambda old: submodel_edits.ungroup(old, "Ground"))
    assert canvas.scene.inside == "" and canvas.breadcrumb.isHidden()


def test_fine_steps_pan_without_scroll_phases_and_notches_zoom(canvas):
    wheel(canvas, QPoint(99, 99), 1)
    zoomed = canvas.camera
    for notches in (-7 / 120, -1):  # the second is part of the same stroke
        wheel(canvas, QPoint(99, 99), notches)
    assert canvas.camera.zoom == zoomed.zoom != 1 and canvas.camera.top > zoomed.top + 50


def test_a_large_diagram_is_printed_in_parts_that_can_be_read(qapp):
    nodes = (
        engine.chance(f"Cause number {i}", "x", None, [f"Cause number {i // 2}"] * bool(i))
        for i in range(24)
    )
    diagram = edits.update(Diagram.of(*nodes), "Cause number 23", submodel="Last")
    found = pages.pictures(diagram, 400, 400, least_text=8)
    assert all(p.text_size >= 8 and max(p.width, p.height) <= 400.01 for p in found)
    assert {"Part 1", "Last"} <= {picture.title for picture in found}
    assert all(any(f">{node.name}<" in p.svg for p in found) for node in diagram)
