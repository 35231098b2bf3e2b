from dataclasses import fields, replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialogButtonBox

from engine import Diagram, Options, Parameter, Unsolvable, edits
from engine.lift.continuing import continued
from engine.solvers import solver
from engine.solvers.records import Sweep
from meugui.solving.settings import SettingsDialog
from tests.support.answers import solution_of
from tests.support.examples import oil_wildcatter, pigs, umbrella
from tests.support.solving import Bench


@pytest.fixture
def oil(qtbot):
    return Bench(qtbot, oil_wildcatter())


@pytest.fixture
def paused(qtbot):
    """A solve that is held after its first sweep, with many to go."""
    bench = Bench(qtbot, pigs(5, "limited"))
    bench.controller.set_options(Options(method="annealed"))
    assert bench.step() == 1
    return bench


def test_solve_gives_the_headline(oil):
    messages = []
    oil.controller.status.connect(messages.append)
    assert oil.solve().expected_utility == pytest.approx(22.5)
    assert messages == ["Solving…", "22.5: test, then drill unless diffuse"]
    enabled = {name for name, action in oil.controller.commands.items() if action.isEnabled()}
    assert enabled == {"solve", "live", "step", "compare", "settings"}


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda d: edits.update(d, "Oil", position=(5, 7), note="n", title="Well"), False),
        (lambda d: replace(d, title="T", units="$"), False),
        (lambda d: replace(d, parameters=(Parameter("unused", 1),)), False),
        (lambda d: edits.update(d, "Oil", table=[0.4, 0.4, 0.2]), True),
        (lambda d: edits.update(d, "Oil", finding="wet"), True),
        (lambda d: edits.update(d, "Payoff", weight=2), True),
        (lambda d: replace(d, recall="limited"), True),
        (lambda d: replace(d, risk_tolerance=100), True),
        (lambda d: replace(d, nodes=d.nodes[:-1]), True),
    ],
)
def test_only_edits_that_matter_outdate_the_answer(oil, change, stale):
    oil.solve()
    oil.document.edit("Edit", change)
    assert oil.controller.stale == stale
    assert (oil.controller.solved_diagram is oil.document.diagram) != stale
    oil.document.undo_stack.undo()
    assert not oil.controller.stale


def test_a_move_disturbs_no_view_but_a_title_rewords_the_answer(oil, qtbot):
    oil.solve()
    with qtbot.assertNotEmitted(oil.controller.changed):
        oil.update_node("Oil", position=(1, 2))
    with qtbot.waitSignal(oil.controller.changed):
        oil.update_node("Drill", title="Dig")
    assert oil.controller.sentence == "test, then dig unless diffuse"


def test_live_mode_answers_each_edit_from_one_plan(oil, monkeypatch):
    oil.press("live")
    oil.settle()
    monkeypatch.setattr(solver, "whole_tree", None)
    for table in ([0, 0, 1], [1, 0, 0], [0, 1, 0]):
        oil.update_node("Oil", table=table)
    oil.settle()
    assert oil.controller.solution.expected_utility == pytest.approx(50)
    assert not oil.controller.stale


def test_only_a_solve_that_was_asked_for_reports_failure(oil, qtbot):
    oil.press("live")
    with qtbot.assertNotEmitted(oil.controller.failed):
        oil.update_node("Oil", table=[0.5, 0.3, 0.1])
        oil.settle()
    assert isinstance(oil.controller.error, Unsolvable)
    with qtbot.waitSignal(oil.controller.failed):
        oil.solve()
    oil.document.undo_stack.undo()
    assert oil.controller.error is None


def test_step_and_resume(paused):
    assert [paused.step(), paused.step()] == [2, 3]
    assert paused.controller.commands["pause"].isChecked()
    paused.press("pause")
    paused.settle()
    assert paused.controller.solution.history[-1].number > 3
    assert not paused.controller.commands["pause"].isChecked()


def test_stop_keeps_the_best_so_far_and_keep_searching_goes_on(paused):
    paused.press("stop")
    paused.settle()
    first = paused.controller.solution
    assert first.ending == "stopped"
    paused.press("keep_searching")
    paused.settle()
    second = paused.controller.solution
    assert second.expected_utility == pytest.approx(702.5635, abs=1e-4)
    assert second.history[: len(first.history)] == first.history
    assert [run.history for run in paused.controller.search.runs] == [second.history]


def test_a_proved_bound_is_never_lost():
    earlier = solution_of(guarantee="none", upper_bound=12, history=(Sweep(4, 1, 10, 10, 0, 0),))
    later = replace(earlier, expected_utility=11, upper_bound=15)
    merged = continued(earlier, later)
    assert (merged.upper_bound, merged.guarantee) == (12, "none")
    assert (merged.history[-1].number, merged.history[-1].upper_bound) == (8, 12)
    assert continued(earlier, replace(later, expected_utility=12)).guarantee == "optimal"
    sampled = replace(later, expected_utility=12.1, standard_error=0.2)
    assert continued(earlier, sampled).guarantee == "none"


def test_an_edit_in_mid_solve_gives_a_stale_answer_and_no_beliefs(paused):
    paused.document.edit("Edit", lambda diagram: replace(diagram, recall="perfect"))
    paused.step()
    assert not paused.controller.search.progress.beliefs
    paused.press("pause")
    paused.settle()
    assert paused.controller.stale
    paused.document.undo_stack.undo()
    assert not paused.controller.stale


def test_solving_again_in_mid_solve_supersedes_it(paused):
    paused.controller.set_options(Options(method="spu"))
    assert paused.solve().method == "spu"
    assert [run.number for run in paused.controller.search.runs] == [1, 2]


def test_opening_in_mid_solve_drops_it(paused):
    paused.document.reset(umbrella())
    controller = paused.controller
    assert (controller.running, controller.solution, controller.search.runs) == (False, None, [])
    assert paused.solve().expected_utility == pytest.approx(77)


def test_closing_in_mid_solve_ends_it(paused):
    paused.close()
    assert not paused.controller.running  # and no thread may outlive the test


def test_warming_up_says_so(qtbot):
    bench, messages = Bench(qtbot, Diagram()), []
    bench.controller.status.connect(messages.append)
    bench.controller.warm_up()
    bench.settle()
    assert [message.split()[0] for message in messages] == ["Preparing", "Ready"]
    assert not bench.controller.commands["solve"].isEnabled()


def test_the_settings_dialog_edits_every_option(qtbot):
    options = Options("proximal", "loopy", 2.5, 7, 0.25, 0.5, 1e-9, 9, 3, 64, 100, "mean-field")
    dialog = SettingsDialog(options)
    dialog.show()
    assert set(dialog.editors) == {field.name for field in fields(Options)}
    assert dialog.advanced.isChecked()
    dialog.editors["time_limit"].selectAll()
    qtbot.keyClicks(dialog.editors["time_limit"], "30")
    with qtbot.waitSignal(dialog.chosen) as chosen:
        qtbot.keyClick(dialog.editors["time_limit"], Qt.Key.Key_Return)
    assert chosen.args == [replace(options, time_limit=30)]


def test_the_settings_dialog_hides_jargon_and_restores_defaults(qtbot):
    dialog = SettingsDialog(Options(time_limit=3))
    dialog.show()
    assert not dialog.editors["damping"].isVisible()
    dialog.buttons.button(QDialogButtonBox.StandardButton.RestoreDefaults).click()
    with qtbot.waitSignal(dialog.chosen) as chosen:
        dialog.accept()
    assert chosen.args == [Options()]


def test_undoing_in_live_mode_keeps_the_answer_that_holds_again(oil):
    solution = oil.solve()
    oil.press("live")
    oil.update_node("Oil", table=[0, 0, 1])
    oil.document.undo_stack.undo()
    oil.settle()
    assert oil.controller.solution is solution
    assert not oil.controller.stale
