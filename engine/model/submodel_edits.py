"""Grouping nodes into submodels, and what can be done to one. No answer changes."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from engine.errors import ModelError
from engine.model import edits, levels, structure_edits
from engine.model.diagram import Diagram
from engine.model.submodels import Submodel, is_key, key_of, name_of


def group(
    diagram: Diagram,
    name: str,
    nodes: Iterable[str] = (),
    submodels: Iterable[str] = (),
    notes: Collection[int] = (),
) -> Diagram:
    """A new, collapsed submodel of these, in the innermost one that holds them all."""
    check_name(diagram, "", name)
    nodes, submodels = list(nodes), list(submodels)
    homes = {levels.home_of(diagram, key) for key in (*nodes, *map(key_of, submodels))}
    homes.update(diagram.text_notes[index].submodel for index in notes)
    paths = [levels.path_to(diagram, home) for home in homes]
    shared = [step[0] for step in zip(*paths, strict=False) if len(set(step)) == 1]
    new = Submodel(name, shared[-1] if shared else "", collapsed=False)
    diagram = diagram.regrouped((*diagram.submodels, new))
    return set_collapsed(move_into(diagram, name, nodes, submodels, notes), name)


def ungroup(diagram: Diagram, name: str) -> Diagram:
    """Its contents take its place."""
    diagram, own = set_collapsed(diagram, name, False), diagram.submodel(name)
    kept = (each for each in diagram.submodels if each.name != name)
    return _rehoused(diagram, kept, {name: own.inside})


def check_name(diagram: Diagram, old: str, new: str) -> None:
    if not new.strip():
        raise ModelError("A submodel needs a name.")
    if new != old and any(each.name == new for each in diagram.submodels):
        raise ModelError(f"There is already a submodel called “{new}”.")


def rename(diagram: Diagram, old: str, new: str) -> Diagram:
    check_name(diagram, diagram.submodel(old).name, new)
    return renamed(diagram, {old: new})


def renamed(diagram: Diagram, names: Mapping[str, str]) -> Diagram:
    submodels = (replace(each, name=names.get(each.name, each.name)) for each in diagram.submodels)
    return _rehoused(diagram, submodels, names)


def move_into(
    diagram: Diagram,
    name: str,
    nodes: Iterable[str] = (),
    submodels: Iterable[str] = (),
    notes: Collection[int] = (),
) -> Diagram:
    """Into a submodel, or with "" to the top level. What is in one that moves stays in it."""
    name = name and diagram.submodel(name).name
    moved = {diagram.submodel(each).name for each in submodels}
    staying = {
        each.name
        for each in diagram.submodels
        if moved and not moved.isdisjoint(levels.path_to(diagram, each.name))
    }

    def home(old: str, is_chosen: bool) -> str:
        return name if is_chosen and old not in staying else old

    return diagram.regrouped(
        (replace(s, inside=home(s.inside, s.name in moved)) for s in diagram.submodels),
        {node: home(diagram[node].submodel, True) for node in nodes},
        (
            replace(note, submodel=home(note.submodel, index in notes))
            for index, note in enumerate(diagram.text_notes)
        ),
    )


def set_collapsed(diagram: Diagram, name: str, collapsed: bool = True) -> Diagram:
    """Show it as one box, or its contents in place. Either is centred where the other was."""
    old, level = diagram.submodel(name), levels.Level(diagram, name)
    if old.collapsed == collapsed:
        return diagram
    points = [at for at in level.positions.values() if at]
    points = points or [diagram.text_notes[index].position for index in level.notes]
    new = replace(old, collapsed=collapsed)
    if points:
        x, y = ((np.min(points, axis=0) + np.max(points, axis=0)) / 2).round().tolist()
        if collapsed:
            new = replace(new, position=(x, y))
        elif old.position:
            offset = old.position[0] - x, old.position[1] - y
            diagram = shifted(
                diagram, dict.fromkeys(level.positions, offset), dict.fromkeys(level.notes, offset)
            )
    submodels = (new if each.name == name else each for each in diagram.submodels)
    return diagram.regrouped(submodels)


def set_note(diagram: Diagram, name: str, note: str) -> Diagram:
    new = replace(diagram.submodel(name), note=note)
    return diagram.regrouped(new if each.name == name else each for each in diagram.submodels)


def shifted(
    diagram: Diagram,
    offsets: Mapping[str, tuple[float, float]],
    of_notes: Mapping[int, tuple[float, float]],
) -> Diagram:
    """With nodes, boxes and notes moved by these steps."""
    places = {}
    for key, (dx, dy) in offsets.items():
        at = (diagram.submodel(name_of(key)) if is_key(key) else diagram[key]).position
        if at and (dx or dy):
            places[key] = round(at[0] + dx, 2), round(at[1] + dy, 2)
    notes = {}
    for index, (dx, dy) in of_notes.items():
        x, y = diagram.text_notes[index].position
        notes[index] = replace(
            diagram.text_notes[index], position=(round(x + dx, 2), round(y + dy, 2))
        )
    return structure_edits.set_text_notes(edits.move(diagram, places), notes)


def _rehoused(diagram: Diagram, submodels: Iterable[Submodel], homes: Mapping[str, str]) -> Diagram:
    return diagram.regrouped(
        (replace(each, inside=homes.get(each.inside, each.inside)) for each in submodels),
        {node.name: homes[node.submodel] for node in diagram if node.submodel in homes},
        (replace(n, submodel=homes.get(n.submodel, n.submodel)) for n in diagram.text_notes),
    )
