"""Copying part of a diagram, and pasting it into any other."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from engine.errors import ModelError
from engine.expressions.periods import previous
from engine.model import edits, formulas, levels, submodel_edits
from engine.model.builders import decision, quantity
from engine.model.diagram import Diagram
from engine.model.fresh_names import FreshNames, names_in
from engine.model.node import ALWAYS, Node
from engine.model.parameter_edits import renamed_correlations
from engine.model.submodels import key_of
from engine.model.time import CLOCK_WORDS


@dataclass(frozen=True)
class Fragment:
    """Copied nodes and notes, with the parameters that they use."""

    diagram: Diagram
    # Stand-ins for parents that were not copied. Their arcs are kept if the receiving diagram has
    # a node of the same name and states.
    outside: frozenset[str]


def copy(diagram: Diagram, names: Iterable[str], notes: Iterable[int] = ()) -> Fragment:
    """A submodel, given by its key among the names, comes with all that is in it."""
    chosen, inner_notes = levels.with_contents(diagram, names)

    def home(submodel: str) -> str:
        return submodel if key_of(submodel) in chosen else ""

    nodes = [node for node in diagram if node.name in chosen]
    nodes = [n.updated(submodel=home(n.submodel)) if n.submodel else n for n in nodes]
    texts = (diagram.text_notes[index] for index in sorted({*notes, *inner_notes}))
    parents = (name for node in nodes for each in node.definitions for name in each.parents)
    outside = set(map(diagram.drawn, parents)) - chosen
    stand_ins = [
        decision(name, diagram[name].states, when=diagram[name].when and ALWAYS)
        if diagram[name].states
        else quantity(name, "")
        for name in sorted(outside)
    ]
    stand_ins = [node.updated(repeats=diagram[node.name].repeats) for node in stand_ins]
    time = diagram.time if any(node.repeats for node in (*stand_ins, *nodes)) else None
    used = formulas.assumptions_used(diagram, nodes, formulas.names_in_time(time))
    part = Diagram(
        (*stand_ins, *nodes),
        decision_order=diagram.decisions,
        parameters=tuple(each for each in diagram.parameters if each.name in used),
        series=tuple(each for each in diagram.series if each.name in used),
        text_notes=tuple(replace(note, submodel=home(note.submodel)) for note in texts),
        submodels=tuple(
            replace(each, inside=home(each.inside))
            for each in diagram.submodels
            if each.key in chosen
        ),
        time=time,
        correlations=tuple(c for c in diagram.correlations if {c.first, c.second} <= used),
    )
    return Fragment(part, frozenset(outside))


def paste(diagram: Diagram, fragment: Fragment, offset: tuple[float, float] = (0, 0)) -> Diagram:
    """Append the fragment's contents at the top level, renaming whatever clashes."""
    part = _with_fresh_submodels(fragment.diagram, diagram)
    nodes = [node for node in part if node.name not in fragment.outside]
    missing = {
        name
        for name in fragment.outside
        if name not in diagram
        or diagram[name].outcomes != part[name].outcomes
        or (part[name].repeats and previous(name) not in diagram)
    }
    taken = names_in(diagram) | edits.clock_words_used(diagram)
    # Clashing names avoid the fragment's other names too, so that those need not change.
    mentioned = {name for node in nodes for name in formulas.names_used(node)}
    names = FreshNames(taken | names_in(part) | mentioned)
    renamed = {node.name: names.fresh(node.name) for node in nodes if node.name in taken}
    shared = _shared_assumptions(diagram, part)
    clashing = (name for name in part.assumptions if name in taken and name not in shared)
    assumption_names = FreshNames(names.taken, "_")
    renamed |= {name: assumption_names.fresh(name) for name in clashing}
    # Where the receiving diagram has its own t, the period goes by its other name.
    for word in edits.clock_words_used(part) & names_in(diagram):
        renamed[word] = _other_clock_word(word, names_in(diagram) | names_in(part))
    renamed = edits.with_earlier_names(part, renamed)
    parameters = (
        replace(
            formulas.rewrite_parameter(new, formulas.renaming(renamed)),
            name=renamed.get(new.name, new.name),
        )
        for new in part.parameters
        if new.name not in shared
    )
    series = (
        replace(new, name=renamed.get(new.name, new.name))
        for new in part.series
        if new.name not in shared
    )
    pairs = (each for each in part.correlations if not {each.first, each.second} <= shared)
    titles = FreshNames(node.own_label for node in diagram)

    def shifted(position: tuple[float, float]) -> tuple[float, float]:
        return position[0] + offset[0], position[1] + offset[1]

    def pasted(node: Node) -> Node:
        node = formulas.rename_references(edits.cut_off(part, node, missing), renamed)
        return replace(
            edits.with_parents_renamed(node, renamed),
            name=renamed.get(node.name, node.name),
            title=titles.fresh(node.title) if node.title and not node.submodel else node.title,
            position=node.position and shifted(node.position),
        )

    decisions = (renamed.get(name, name) for name in part.decisions if name not in fragment.outside)
    notes = (replace(note, position=shifted(note.position)) for note in part.text_notes)
    boxes = (replace(s, position=s.position and shifted(s.position)) for s in part.submodels)
    result = replace(
        diagram,
        nodes=(*diagram.nodes, *map(pasted, nodes)),
        decision_order=(*diagram.decision_order, *decisions),
        parameters=(*diagram.parameters, *parameters),
        series=(*diagram.series, *series),
        correlations=(*diagram.correlations, *renamed_correlations(pairs, renamed)),
        text_notes=(*diagram.text_notes, *notes),
        submodels=(*diagram.submodels, *boxes),
        time=diagram.time or formulas.rewrite_time(part.time, formulas.renaming(renamed)),
    )
    return formulas.recalculate(result)


def _with_fresh_submodels(part: Diagram, diagram: Diagram) -> Diagram:
    own, taken = ([each.name for each in whole.submodels] for whole in (part, diagram))
    names = FreshNames([*own, *taken])
    clashing = {name: names.fresh(name) for name in own if name in taken}
    return submodel_edits.renamed(part, clashing) if clashing else part


def _other_clock_word(word: str, taken: set[str]) -> str:
    for other, meaning in CLOCK_WORDS.items():
        if meaning == CLOCK_WORDS[word] and other not in taken:
            return other
    raise ModelError(
        f"The copied formulas use “{word}” for {CLOCK_WORDS[word]}, but here that name is taken. "
        "Rename it first."
    )


def _shared_assumptions(diagram: Diagram, part: Diagram) -> set[str]:
    """A parameter or series of the same name and value is shared; any other is added."""
    known = diagram.assumptions
    return {name for name, value in part.assumptions.items() if known.get(name) == value}
