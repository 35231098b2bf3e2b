"""Model, Analysis and Solver, and moving between them."""

from dataclasses import replace

import pytest
from PySide6.QtWidgets import QAbstractButton, QApplication

from engine import Diagram, Options, edits
from meugui.resources import EXAMPLES
from meugui.results import live_search
from meugui.results.answer_card import AnswerCard
from meugui.results.table_page import TablePage
from tests.support import driving
from tests.support.canvas import click
from tests.support.driving import pause, press, run, settle, wait_until
from tests.support.examples import pigs


@pytest.fixture
def oil(window):
    driving.open_file(window, EXAMPLES / "oil_wildcatter.meu")
    return window.workspace


def card(window):
    (shown,) = (each for each in window.findChildren(AnswerCard) if each.isVisible())
    return shown


def test_a_question_solves_the_diagram_and_the_answer_is_in_view_everywhere(window, oil):
    panel = driving.ask(window, "How risky is it?")
    assert panel.note.text().startswith("The total is negative 61% of the time.")
    assert panel.charts.height() > 300 and panel.table.isVisible()
    for keys, place in (("Ctrl+3", "solver"), ("Ctrl+1", "model"), ("Ctrl+2", "analysis")):
        press(window, keys)
        assert oil.place == place and window.commands[f"show_{place}"].isChecked()
        assert (card(window).value.text(), card(window).state.text()) == (
            "22.5",
            "✓ Proved optimal",
        )
    window.document.edit("Weigh", lambda diagram: edits.update(diagram, "Cost", weight=2))
    assert card(window).state.text() == "Out of date"
    click(card(window).button, card(window).button.rect().center())
    settle(window)
    assert (card(window).value.text(), oil.place) == ("20", "analysis")


def test_only_questions_that_apply_are_offered(window, oil):
    diagram = window.document.diagram
    driving.ask(window, "What is worth finding out?")
    assert {"frontier", "over_time", "uncertainty"}.isdisjoint(oil.analysis.offered)
    assert not window.commands["show_frontier"].isEnabled()
    window.document.edit("Clear", lambda _: Diagram())
    assert not oil.analysis.offered and oil.analysis.empty.isVisible()
    window.document.edit("Risk", lambda _: replace(diagram, nodes=(diagram["Oil"],)))
    assert "risk" not in oil.analysis.offered
    window.document.edit("Back", lambda _: diagram)
    assert oil.analysis.current == "information"


def test_an_exact_solve_leaves_the_table_and_plots_nothing(window, oil):
    run(window, "solve")
    assert oil.table.isVisible() and oil.results.isVisible() and oil.results.search.isHidden()
    panel = oil.show_tab("convergence")
    assert "solved exactly" in panel.message.text() and not panel.value.isVisible()
    panel.watch.click()
    settle(window)
    wait_until(panel.value.isVisible)
    assert window.controller.options.method == "auto"


def test_a_search_shows_itself_beside_the_table(window, monkeypatch):
    monkeypatch.setattr(live_search, "_WORTH_WATCHING", 0)
    window.document.reset(pigs(5, "limited"))
    window.controller.options = Options(method="annealed")
    search, controller = window.workspace.results.search, window.controller
    for sweep in (1, 2):
        press(window, "F6")
        wait_until(lambda n=sweep: (now := controller.search.progress) and now.sweep.number == n)
    wait_until(search.isVisible)
    wait_until(lambda: search.view.chart and "the best one found" in search.view.chart.legend[0][2])
    assert window.workspace.table.isVisible()
    run(window, "stop")
    assert search.isHidden()


def test_the_canvas_goes_with_the_junction_graph_and_comes_back_as_it_was(window, oil):
    run(window, "solve")
    oil.canvas.zoom_by(1.5)
    camera, panel = oil.canvas.camera, oil.show_tab("junction")
    settle(window, 0.01)
    panel.largest.click()
    assert oil.canvas.isVisible() and oil.canvas.scene.marks.highlighted
    press(window, "Ctrl+1")
    pause()
    assert oil.canvas.camera == camera and not oil.canvas.scene.marks.highlighted


def test_an_edit_is_never_made_out_of_sight(window, oil):
    press(window, "Ctrl+3")
    run(window, "add_chance")
    assert oil.place == "model"
    driving.type_text(window, "Price\n")
    assert "Price" in window.document.diagram


def test_a_policy_is_enlarged_in_analysis(window, oil):
    run(window, "solve")
    oil.results.show_policy("Drill")
    oil.results.enlarge.click()
    table = oil.analysis.page("strategy").page(TablePage)
    assert table.isVisible() and table.decision == "Drill" and table.model.rowCount() == 6


def test_tab_reaches_named_controls_and_comes_round_in_every_page(window, oil):
    run(window, "solve")
    unnamed = []
    for name in (*oil.analysis.offered, *oil.solver.offered):
        page = oil.show_tab(name)
        settle(window, 0.01)
        start, stops = oil.places[oil.place].list, []
        start.setFocus()
        for _ in range(60):
            press(window, "Tab")
            if (stop := QApplication.focusWidget()) is start:
                break
            stops.append(stop)
            if not (stop.accessibleName() or (isinstance(stop, QAbstractButton) and stop.text())):
                unnamed.append((name, stop))
        assert stop is start and page.isAncestorOf(stops[0]), name
    assert not unnamed


def test_a_submodel_s_note_is_typed_in_the_details(window, oil):
    oil.canvas.select(["Oil", "Result"])
    run(window, "group")
    driving.type_text(window, "Geology\n")
    details = oil.inspector.submodel
    assert details.isVisible() and details.contents.text() == "It holds Oil and Result."
    details.note.setFocus()
    driving.type_text(window, "From the survey")
    driving.click_node(window, "Drill")
    assert window.document.diagram.submodel("Geology").note == "From the survey"
    assert oil.inspector.name.isVisible() and not details.isVisible()
    run(window, "undo")
    assert not window.document.diagram.submodel("Geology").note
