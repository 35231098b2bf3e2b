from dataclasses import replace

import pytest
from PySide6.QtCore import Qt

from engine import Diagram, chance, edits
from engine.formats import native
from engine.model import time_edits
from meugui.actions import commit_typing
from meugui.document.document import Document
from meugui.resources import EXAMPLES
from tests.support.driving import open_file, settle, type_text
from tests.support.effort import scaled
from tests.support.monkey import EDITING, Monkey


def assert_canvas_matches_the_model(window):
    diagram, scene = window.document.diagram, window.workspace.canvas.scene
    assert list(scene.index) == [node.name for node in diagram]
    for node in diagram:
        assert scene.centre(scene.index[node.name]) == node.position
        shown = "".join(scene.figures[scene.index[node.name]].lines).replace(" ", "")
        assert "".join(node.label.split()).startswith(shown.removesuffix("…"))
    arcs = {scene.arc_names(arc) for arc in range(scene.drawn_arcs)}
    assert arcs == {(arc.parent, arc.child) for arc in time_edits.arcs(diagram)}
    assert scene.names(scene.members) == [node.name for node in diagram if node.repeats]
    lines = {scene.arc_names(arc) for arc in range(scene.drawn_arcs, scene.stated_arcs)}
    tests = {(s, name) for name, tested in diagram.tested.items() for s in tested}
    lines |= {(parent, diagram.drawn(child)) for parent, child in arcs}
    assert {(source, name) for source, name in tests if diagram.is_drawn(source)} <= lines
    assert len(scene.note_boxes) == len(diagram.text_notes)
    assert scene.marks.nodes == set(window.document.selection)


@pytest.mark.parametrize(
    ("seed", "example"),
    [
        (1, "oil_wildcatter"),
        (2, "used_car"),
        (3, "pig_breeding"),
        (4, "drug_development"),
        (5, "hiv_therapy"),
        (6, "machine_replacement"),
    ],
)
def test_undoing_and_redoing_everything_is_exact(window, tmp_path, seed, example):
    path, stack = tmp_path / "model.meu", window.document.undo_stack
    path.write_bytes(first := (EXAMPLES / f"{example}.meu").read_bytes())
    open_file(window, path)
    with Monkey(window, tmp_path, seed, EDITING).on_the_loose() as monkey:
        for _ in range(scaled(180)):
            monkey.act()
            assert_canvas_matches_the_model(window)
    commit_typing()
    settle(window)
    last, steps = native.dumps(window.document.diagram), stack.index()
    assert steps > scaled(12) and last != first
    for command, expected in (("undo", first), ("redo", last)):
        for _ in range(steps):
            window.commands[command].trigger()
            assert_canvas_matches_the_model(window)
        window.commands["save"].trigger()
        window.file.finish_writing()
        assert path.read_bytes() == expected
    assert native.loads(last) == window.document.diagram


def test_a_monkey_raises_no_exception(window, tmp_path):
    # pytest-qt fails the test on any exception in the event loop; conftest, on any leak.
    wanted = {"solve", "open_model", "enter_likelihood", "write_formula"}
    wanted |= {"tick_condition", "type_condition"}
    with Monkey(window, tmp_path, seed=0).on_the_loose() as monkey:
        for step in range(2000):  # timing, or a new command, sends the seeded walk another way
            monkey.act()
            if step >= 250 and all(monkey.counts[action] for action in wanted):
                break
        monkey.close_in_mid_solve()
        monkey.window.opening.worker.cancel()
    assert not [action for action in wanted if not monkey.counts[action]]


def test_a_refused_name_does_not_slip_in_between_two_undos(window):
    window.document.reset(Diagram.of(chance("Oil", ["dry"], position=(0, 0))))
    window.document.select(["Oil"])
    window.document.edit("Title", lambda d: edits.update(d, "Oil", title="Crude"))
    window.document.edit("Add", lambda d: edits.add_nodes(d, chance("Coal", ["a"])))
    last, field = window.document.diagram, window.workspace.show_tab("details").name
    field.setFocus()
    field.selectAll()
    type_text(window, "Coal\n")  # taken for now, but not after the first Undo
    for command in ("undo", "undo", "redo", "redo"):
        window.commands[command].trigger()
    assert window.document.diagram == last


def test_an_edit_that_another_sets_off_is_undone_first(qtbot):
    document, start = Document(), Diagram()

    def echo():
        document.edit("Units", lambda d: replace(d, units="$"))

    document.changed.connect(echo, Qt.ConnectionType.SingleShotConnection)
    document.edit("Title", lambda d: replace(d, title="Oil"))
    for _ in range(2):
        document.undo_stack.undo()
    assert document.diagram == start
