from dataclasses import replace
from random import Random

import numpy as np
import pytest

import engine
from engine import Diagram, ModelError, Submodel, TextNote, chance, edits, layout, submodel_edits
from engine.layout import nesting
from engine.model import fragments, levels, structure_edits
from engine.model.submodels import key_of
from meugui.figures import AS_DRAWN
from tests.support import examples


def nested():
    """Oil and Seismic two deep, with a note, under a submodel that also holds Test."""
    flat = layout.placed(examples.oil_wildcatter(), sizes=AS_DRAWN)
    flat = replace(flat, text_notes=(TextNote("From the survey", (0, -150)),))
    first, second, third = flat.order[:3]
    inner = submodel_edits.group(flat, "Geology", [first, second], notes=[0])
    return flat, submodel_edits.group(inner, "Field", [third], ["Geology"])


def clashes(diagram, inside=""):
    level = levels.Level(diagram, inside)
    centres = np.array(list(level.positions.values())).reshape(-1, 2)
    halves = np.array(list(AS_DRAWN.on(level).values())).reshape(-1, 2) / 2
    meets = np.abs(centres - centres[:, None]) < halves + halves[:, None]
    return meets.all(axis=2).sum() - len(centres)


def test_grouping_changes_no_answer_and_ungrouping_undoes_it():
    flat, diagram = nested()
    assert levels.path_to(diagram, diagram.text_notes[0].submodel) == ["Field", "Geology"]
    assert engine.same_problem(flat, diagram)
    assert engine.solve(diagram).value == engine.solve(flat).value
    renamed = submodel_edits.rename(diagram, "Field", "Site")
    assert renamed.submodel("Geology").inside == "Site"
    assert submodel_edits.ungroup(submodel_edits.ungroup(renamed, "Site"), "Geology") == flat


def test_bad_submodels_are_refused():
    _, diagram = nested()
    for attempt, message in [
        (
            lambda: submodel_edits.move_into(diagram, "Geology", submodels=["Field"]),
            "inside itself",
        ),
        (lambda: submodel_edits.rename(diagram, "Field", "Geology"), "already a submodel"),
        (lambda: submodel_edits.group(diagram, " "), "needs a name"),
        (lambda: submodel_edits.ungroup(diagram, "Nowhere"), "no submodel"),
        (lambda: Diagram(submodels=(Submodel("A"), Submodel("A"))), "already a submodel"),
    ]:
        with pytest.raises(ModelError, match=message):
            attempt()
    with pytest.raises(engine.TooLarge, match="nested"):
        Diagram(submodels=tuple(Submodel(f"s{i}", f"s{i + 1}") for i in range(200)))


def test_a_submodel_is_copied_and_deleted_with_its_contents():
    _, diagram = nested()
    twice = fragments.paste(diagram, fragments.copy(diagram, [key_of("Field")]))
    assert twice.submodel("Geology 2").inside == "Field 2"
    assert len(levels.within(twice, "Field 2").nodes) == 3
    assert [note.submodel for note in twice.text_notes] == ["Geology", "Geology 2"]
    assert structure_edits.remove(twice, [key_of("Field 2")]) == diagram
    alone = fragments.copy(diagram, [diagram.order[0]]).diagram
    assert not alone.submodels


def test_nodes_of_one_title_are_told_apart_for_as_long_as_they_need_it():
    homes = {"a": "", "b": "Tree", "c": "Field", "d": "Field"}
    diagram = Diagram.of(*(chance(n, "xy", title="Dry", submodel=s) for n, s in homes.items()))
    assert [node.label for node in diagram] == ["Dry", "Dry (Tree)", "Dry (c)", "Dry (d)"]
    diagram = edits.set_findings(edits.update(diagram, "d", title="Wet"), {"b": "xy"})
    assert [node.label for node in diagram] == ["Dry", "Dry (Tree)", "Dry (Field)", "Wet"]
    assert edits.remove_nodes(diagram, "ac")["b"].label == "Dry"


@pytest.mark.parametrize("suffix", [".meu", ".xdsl", ".net"])
def test_files_keep_submodels_or_open_them_out(tmp_path, suffix):
    flat, diagram = nested()
    diagram = submodel_edits.rename(diagram, "Field", flat.order[0])  # as a node is called
    engine.save(submodel_edits.set_collapsed(diagram, "Geology", False), tmp_path / f"a{suffix}")
    back = engine.load(tmp_path / f"a{suffix}")
    assert engine.solve(back).value == pytest.approx(engine.solve(flat).value)
    if suffix == ".net":
        assert not back.submodels and not clashes(back)
    else:
        assert {s.name: s.inside for s in back.submodels} == {
            s.name: s.inside for s in diagram.submodels
        }
        assert all(back[node.name].submodel == node.submodel for node in diagram)
        assert back.text_notes[0].submodel == "Geology"


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_edits_makes_nodes_overlap(seed):
    random, start = Random(seed), engine.random_limid(14, seed=seed)
    homes = (node.updated(submodel=random.choice(["", *"ABCD"]), position=None) for node in start)
    inside = {"A": "", "B": "A", "C": "B", "D": ""}
    diagram = replace(
        start, nodes=tuple(homes), submodels=tuple(map(Submodel, inside, inside.values()))
    )
    diagram = layout.placed(diagram, sizes=AS_DRAWN)
    for _ in range(8):
        name, choice = random.choice(diagram.submodels).name, random.random()
        if choice < 0.6:
            collapsed = diagram.submodel(name).collapsed
            diagram = nesting.set_collapsed(diagram, name, not collapsed, AS_DRAWN)
        elif choice < 0.8:
            diagram = nesting.move_into(diagram, name, [random.choice(diagram.order)], (), AS_DRAWN)
        else:
            diagram = edits.move(diagram, layout.arrange(diagram, AS_DRAWN))
        assert not any(clashes(diagram, plane) for plane in levels.planes(diagram))
    assert not clashes(nesting.opened_out(diagram, AS_DRAWN))
    assert engine.same_problem(start, diagram)


def test_arrange_takes_each_note_along_with_its_node():
    nodes = [
        chance("A", "xy", position=(900, 900)),
        chance("B", "xy", None, ["A"], position=(0, 0)),
    ]
    notes = TextNote("About A", (860, 820)), TextNote("A heading", (400, -400))
    diagram = Diagram(tuple(nodes), text_notes=notes)
    after = layout.rearranged(diagram, layout.arrange(diagram, AS_DRAWN), AS_DRAWN)
    about, heading = (np.subtract(note.position, after["A"].position) for note in after.text_notes)
    assert np.abs(about - (-40, -80)).max() <= 30 and heading[1] == -400
