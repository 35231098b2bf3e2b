"""Editing a model that repeats: the frame, arcs between periods, matrices and the details."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

import engine
from engine import Diagram, ModelError, chance, edits, layout, quantity, utility
from engine.lowering import unroll
from engine.means import means_by_period
from engine.model import frame_edits, time_edits
from engine.model.amount_edits import to_amount
from engine.model.node_types import NodeType, change_type
from engine.model.scope import nameable
from engine.model.time import Time, first_period
from meugui import theme
from meugui.canvas import export, frame
from meugui.canvas.scene import Scene
from meugui.figures import AS_DRAWN
from meugui.inspector.series_paste import pasted_columns
from meugui.resources import EXAMPLES
from meugui.solving.courses import means_in_each_period
from meugui.tables import in_period
from meugui.tables.completion import Vocabulary, clock_words, usage
from meugui.tables.geometry import Cell
from tests.support import markov
from tests.support.canvas import LEFT, click, drag, middle_of_arc, move, pick, rim_of, title_of
from tests.support.driving import (
    click_node,
    drag_out,
    draw_arc,
    press,
    settle,
    type_text,
    wait_until,
)

MODELS = [markov.hiv, markov.sick_sicker, markov.hip_replacement, markov.maintenance]


def show(window, diagram):
    window.document.reset(layout.placed(engine.recalculate(diagram), sizes=AS_DRAWN))
    window.workspace.canvas.fit()
    settle(window)
    return window.workspace.canvas


def inside_the_frame(canvas):
    low, high = canvas.scene.frame_box()
    return canvas.camera.to_view(np.array([low[0] + 40, high[1] - 20])).toPoint()


@pytest.mark.parametrize("build", [*MODELS, markov.implants])
def test_arrange_leaves_all_other_nodes_outside_the_frame(build):
    diagram = edits.add_nodes(build(), chance("Alone", ["a", "b"]))
    last = next(node for node in diagram if node.repeats and node.states)
    diagram = edits.add_nodes(diagram, utility("Salvage", parents=[last.name]))
    scene = Scene(edits.move(diagram, layout.arrange(diagram, AS_DRAWN)))
    scene.set_options(beliefs=True, recall=False)
    assert list(scene.outlines.within(*scene.frame_box())) == list(scene.members)


def test_the_frame_is_exported_and_cut_away_round_a_node_that_does_not_repeat():
    nodes = [("Left", 0, True), ("Once", 300, False), ("Right", 600, True)]
    diagram = Diagram.of(
        *(chance(name, ["a"], repeats=repeats, position=(x, 0)) for name, x, repeats in nodes),
        time=Time(20),
    )
    assert "20 years" in export.svg(diagram)
    picture, corner = export.image(diagram, 1), np.floor(Scene(diagram).bounds()[0]) - 16

    def is_bare(x, y):
        return picture.pixelColor(*map(int, (x, y) - corner)) == QColor(theme.LIGHT.surface)

    assert is_bare(300 + 58, 0) and not is_bare(58, 0) and not is_bare(600 - 58, 0)


def test_the_caption_reads_and_takes_a_horizon():
    months = Time(240, length=1 / 12)
    assert frame.horizon_text(months) == "20 years in 240 periods"
    assert frame.horizon_text(Time(1, unit="week")) == "1 week"
    typed = [frame.typed_periods(text, months) for text in ("1,200", "30 years", "6 cycles")]
    assert typed == [1200, 360, 6]
    for text in ("", "2.5", "3 months", "-1"):
        with pytest.raises(ModelError):
            frame.typed_periods(text, months)


def test_the_horizon_is_one_edit_and_one_past_the_limit_is_refused(window):
    canvas = show(window, markov.maintenance())
    click(canvas, canvas.camera.to_view(frame.caption_box(canvas.scene).mean(axis=0)).toPoint())
    type_text(window, "20000\n")
    assert canvas.text_entry.is_open and window.document.diagram.time.periods == 20
    canvas.text_entry.name_field.selectAll()
    type_text(window, "40\n")
    assert window.document.diagram.time.periods == 40 and window.document.undo_stack.count() == 1


def test_nodes_enter_the_frame_where_they_are_put_and_leave_by_a_command(window):
    canvas = show(window, markov.hiv())
    drag_out(window, "utility", inside_the_frame(canvas))
    type_text(window, "Within\n")
    drag_out(window, "utility", QPoint(20, 20))
    type_text(window, "Without\n")
    assert [node.repeats for node in window.document.diagram.nodes[-2:]] == [True, False]
    drag(canvas, title_of(canvas, "Without"), title_of(canvas, "Risk") - QPoint(0, 70))
    assert window.document.diagram["Without"].repeats
    drag(canvas, title_of(canvas, "Without"), QPoint(20, 20))
    assert window.document.diagram["Without"].repeats  # the frame stretches
    press(window, "Ctrl+Shift+T")
    assert not window.document.diagram["Without"].repeats


def test_arcs_from_the_previous_period_are_drawn_changed_and_deleted(window):
    machine = markov.maintenance()
    plain = frame_edits.remove_arcs(machine, [(p, "Machine") for p in machine["Machine"].parents])
    canvas = show(window, plain)
    draw_arc(window, "Action", "Machine")  # it would close a cycle within one period
    start = rim_of(canvas, "Machine") - QPoint(2, 0)
    drag(canvas, start, start - QPoint(0, 90), release=False)
    move(canvas, title_of(canvas, "Machine"), LEFT)
    QTest.mouseRelease(canvas, LEFT, pos=title_of(canvas, "Machine"))
    assert window.document.diagram["Machine"].parents == machine["Machine"].parents
    click(canvas, middle_of_arc(canvas, "previous(Action)", "Machine"))
    pick(canvas.menu_at(QPointF()), "Periods Back", "2")
    assert sorted(canvas.scene.lags[canvas.scene.lags > 0]) == [1, 2]
    click(canvas, middle_of_arc(canvas, "previous(Machine)", "Machine"))
    press(window, "Del")
    assert window.document.diagram["Machine"].parents == ("previous(Action, 2)",)


def test_a_matrix_begins_with_all_staying_and_keeps_one_remainder_in_a_row(user):
    start = Diagram.of(chance("State", ["well", "ill"]))
    user.open("State", frame_edits.add_earlier_arc(start, "State", "State"))
    assert user.grid.places.transposed and user.node.opening.cells.tolist() == [1, 0]
    user.click(0, 1)
    user.type("0.25\n")
    user.click(-1, 2)
    user.type("dead\n")
    assert user.node.cells.tolist() == [[0.75, 0.25, 0], [0, 1, 0], [0, 0, 1]]
    user.click(1, 2)
    user.type("#\n")
    user.click(0, 1)
    user.type("*2\n")
    assert user.node.cells.tolist() == [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]]
    user.choose(user.panel.tables.periods.start, "ill")
    assert user.node.opening.cells.tolist() == [0, 1, 0]


def test_each_case_has_a_matrix_whatever_the_order_of_the_parents(user):
    order = ["previous(Machine)", "previous(Action)"]
    user.open(
        "Machine", edits.reorder_parents(engine.recalculate(markov.maintenance()), "Machine", order)
    )
    user.panel.show_cell("Machine", (1, 0, 2))
    assert user.grid.selection.cursor == Cell(1, 2)
    assert user.message.startswith("From worn to broken when previous Action is keep")
    user.type("#\n")
    assert user.node.parents == tuple(order[::-1]) and user.node.cell_formulas[0, 1, 2] == "#"


@pytest.mark.parametrize("build", [markov.hiv, markov.hip_replacement])
@pytest.mark.parametrize("period", [1, 2, 3, 17])
def test_the_numbers_shown_for_a_period_are_those_that_are_solved(build, period):
    diagram = engine.recalculate(build())
    node, solved = diagram["State"], unroll(diagram).diagram[f"State (period {period})"]
    inputs = in_period.inputs_of(diagram, node)
    (case,) = in_period.cases_of(diagram, node, inputs)
    for state in range(2):
        shown = in_period.numbers_at(
            diagram, node, inputs, in_period.Moment(period, 1, {case.name: state})
        )
        expected = solved.cells.take(state, solved.parents.index(case.name))
        assert shown.ravel() == pytest.approx(expected.ravel())


def test_the_table_shows_a_chosen_period_and_time_in_state(user):
    user.open("State", engine.recalculate(markov.tunnel(30)))
    pane = user.panel.tables.periods
    pane.period.setValue(25)
    pane.spell.setValue(3)
    shown = user.grid.places.table.in_period
    assert shown[0, 3] == pytest.approx(0.003)
    assert shown[1, 2] == pytest.approx(1 - np.exp(0.16**1.1 - 0.24**1.1))
    assert shown.sum(1) == pytest.approx(1)


def test_a_problem_leads_to_its_definition_and_period(window):
    blank = edits.update(markov.hiv(), first_period("State"), table=None)
    show(window, blank)
    window.workspace.problems.chosen.emit(engine.problems(blank)[0])
    editor = window.workspace.table.editor
    assert editor.table.node.name == first_period("State") and editor.heading.first.isChecked()
    rising = edits.update(markov.hiv(), "Risk", formula="t / 2")
    show(window, rising)
    (problem, *_) = engine.problems(rising)
    window.workspace.problems.chosen.emit(problem)
    assert editor.periods.period.value() == problem.period == 5 and "period 5" in problem.message


def test_the_details_edit_time(window):
    show(window, markov.maintenance())
    details = window.workspace.show_tab("details").time
    for field, text in (
        (details.length, "1/4"),
        (details.discount, "3.5%"),
        (details.periods, "2 years"),
    ):
        field.setFocus()
        press(window, "Ctrl+A")
        type_text(window, f"{text}\n")
    time = window.document.diagram.time
    assert (time.periods, time.length, time.discount) == (8, 0.25, 0.035)
    click_node(window, "Action")
    details.same_policy.click()
    assert window.document.diagram["Action"].same_policy and not details.first.isVisible()


def test_a_calculation_of_its_own_past_gets_a_loop_and_asks_for_its_first_period(user):
    user.open("Age", Diagram.of(quantity("Age", "")))
    formula = user.panel.editor.formula
    formula.type_text("previous(Age) + 1")
    formula.commit()
    assert user.node.parents == ("previous(Age)",)
    user.push("Go to the First Period")
    user.type("60\n")
    user.panel.editor.heading.later.click()
    wait_until(lambda: formula.values.headline.text() == "From 60 to 70", 20)


def test_completion_knows_the_words_of_time():
    diagram = markov.hiv()

    def offered(name, text):
        node = diagram[name]
        words = Vocabulary(
            diagram.assumptions, nameable(diagram, node), ".", clock_words(diagram, node)
        )
        return [word.spelt for word in words.complete(text)[1]]

    assert {"period", "period_length", "periods_in(State)"} <= set(offered("Care", "2 * peri"))
    assert offered("Care", "previous(") == ["Risk", "State"]
    assert offered("Care", "periods_in(S") == ["State"]
    assert clock_words(diagram, diagram["Therapy"]) == []
    assert usage("previous", 0).startswith("previous(‹node›, periods)")


def test_a_life_table_may_have_bands_and_several_columns():
    men, women = pasted_columns(
        "Age\tMen\tWomen\n<1\t0.004\t0.003\n1–64\t0.002\t0.001\n65+\t0.1\t0.08"
    )
    assert (men.heading, men.keys) == ("Men", (0, 1, 65, 999))
    assert (women.heading, women.values) == ("Women", (0.003, 0.001, 0.08, 0.08))


def test_solved_nodes_show_their_course(window):
    scene = show(window, markov.hip_replacement()).scene
    press(window, "F5")
    settle(window)
    diagram = window.document.diagram
    assert scene.trace(diagram["Age"]) == pytest.approx(np.arange(60, 121))
    assert scene.trace(diagram["State"])[1] == pytest.approx([0, 0.98, 0, 0, 0.02])
    assert scene.shown_states(scene.index["State"]) == [0, 1, 2, 3, 4]
    assert scene.trace(time_edits.remove_time(diagram)["State"]) is None


@pytest.mark.parametrize("build", [markov.hiv, markov.hip_replacement, markov.maintenance])
def test_the_courses_on_the_canvas_are_those_of_a_second_solve(build):
    diagram = build()
    name = next(node.name for node in diagram if node.repeats and node.states)
    formula = f'(t + 1) * ({name} = "{diagram[name].states[1]}")'
    diagram = edits.add_nodes(diagram, quantity("Share", formula, [name], repeats=True))
    solution = engine.solve(diagram)
    quick, full = means_in_each_period(diagram, solution), means_by_period(diagram, solution)
    assert quick[0].keys() == full.values.keys()
    for name, means in full.values.items():
        assert quick[0][name] == pytest.approx(means, nan_ok=True)


def test_a_decided_amount_on_the_canvas_is_the_policys(window):
    canvas = show(window, engine.load(EXAMPLES / "newsvendor.meu"))
    press(window, "F5")
    settle(window)
    ((name, policy),) = window.controller.solution.policies.items()
    assert canvas.scene.marks.amounts == {name: policy.actions[0]}


def test_change_kind_follows_both_definitions_and_earlier_periods():
    hip = engine.recalculate(markov.hip_replacement())
    age = change_type(hip, ["Age"], NodeType.QUANTITY)["Age"]
    assert (age.formula, age.opening.formula) == ("normal(previous(Age) + 1, 0)", "age")
    age = change_type(hip, ["Age"], NodeType.CHANCE)["Age"]
    assert (age.cells.shape, age.opening.cells.shape) == ((2, 2), (2,))
    with pytest.raises(ModelError, match="Delete the arc first"):
        change_type(hip, ["Age"], NodeType.UTILITY)
    with pytest.raises(ModelError, match="differs with the states of “Action”"):
        to_amount(markov.maintenance(), "Action")
