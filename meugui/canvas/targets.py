"""What lies under the pointer, and what to tell the user about it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from engine import Diagram, Kind, Node, expressions, wording
from engine.arrays import Floats
from engine.model.condition_edits import Slot, slots
from engine.model.definitions import NoisyMax
from engine.model.frame_edits import lag_of
from engine.model.node import ALWAYS
from engine.model.ticks import in_words
from meugui.canvas import frame
from meugui.canvas.artist import DETAIL_ZOOM
from meugui.canvas.density_artist import decided, middle_range
from meugui.canvas.items import Role
from meugui.canvas.marks import Arc
from meugui.canvas.scene import Scene
from meugui.figures import ends_text
from meugui.widgets.density import earned

_RIM_OUTSIDE, _RIM_INSIDE, _ARC_REACH = 10, 7, 5  # pixels
_LAG_REACH = 12
_LONGEST_TEXT = 800
_MOST_STATES, _MOST_PROBLEMS = 8, 3


@dataclass(frozen=True)
class Target:
    node: int | None = None
    rim: bool = False  # dragging from here draws an arc
    state: int | None = None
    arc: Arc | None = None  # may be set along with the rim, where an arc meets its node
    line: int | None = None  # that is drawn for the arc, and perhaps for others too
    note: int | None = None
    conditions: tuple[Slot, ...] = ()  # those that a condition's line stands for
    frame: bool = False  # its caption


def target_at(scene: Scene, point: Floats, zoom: float) -> Target:
    detailed = zoom >= DETAIL_ZOOM
    caption = frame.caption_box(scene)
    if caption is not None and ((caption[0] <= point) & (point <= caption[1])).all():
        return Target(frame=True)
    node, outside = scene.node_near(point, (_RIM_OUTSIDE if detailed else 3) / zoom) or (None, 1.0)
    rim = False
    if node is not None:
        if not detailed or scene.roles[node] == Role.TAB:
            return Target(node)
        if (state := scene.state_at(node, point)) is not None:
            return Target(node, state=state)
        rim = outside > -_RIM_INSIDE / max(zoom, 1)
        if rim and (end := _selected_end(scene, point, zoom)):
            return end
        if outside <= 0:
            return Target(node, rim)
    around = point - _ARC_REACH / zoom, point + _ARC_REACH / zoom
    arcs = scene.arcs_through(*around, detailed)
    if not len(arcs) and scene.lags.any():  # a badge, and the bulge of a loop, stand off the course
        arcs = scene.arcs_through(point - _LAG_REACH, point + _LAG_REACH, detailed)
        arcs = arcs[scene.lags[arcs] > 0]
    if len(arcs):
        return Target(node if rim else None, rim, arc=scene.arc_names(arcs[0]), line=int(arcs[0]))
    if node is None and len(lines := scene.arcs_through(*around, detailed, tests=True)):
        return Target(conditions=_testing(scene.diagram, *scene.arc_names(lines[0])))
    notes = scene.notes_within(point, point)
    return Target(note=notes[-1]) if notes and node is None else Target(node, rim)


def movable_line(scene: Scene) -> int | None:
    """The line of the one selected arc, whose ends can be dragged."""
    lines = scene.lines_of(scene.marks.arcs) if len(scene.marks.arcs) == 1 else []
    return lines[0] if lines and scene.arc_counts[lines[0]] == 1 else None


def _selected_end(scene: Scene, point: Floats, zoom: float) -> Target | None:
    """There a drag moves the arc, where elsewhere on the rim it would draw a new one."""
    if (line := movable_line(scene)) is not None:
        ends = scene.courses(np.array([line]))[0, ::2]
        if np.hypot(*(ends - point).T).min() <= _RIM_OUTSIDE / zoom:
            return Target(arc=scene.arc_names(line), line=line)
    return None


def describe(scene: Scene, target: Target) -> str:
    """Plain text for a tooltip."""
    diagram, marks = scene.diagram, scene.marks
    if target.frame and diagram.time:
        return (
            f"The nodes in the frame repeat in each period, from t = 0 to {diagram.time.periods:,}."
            "\nClick to change the horizon, or drag to move the frame."
        )
    if target.line is not None and scene.arc_counts[target.line] > 1:
        arcs = scene.arcs_behind(target.line)
        lines = [f"{diagram[p].label} → {diagram[c].label}" for p, c in arcs[:_MOST_STATES]]
        return "\n".join([f"{len(arcs):,} arcs:", *lines, *["…"] * (len(arcs) > _MOST_STATES)])
    if target.arc is not None:
        parent, child = (diagram[name] for name in target.arc)
        if parent.name in child.seen_when:
            role = _sentence(diagram, Slot(child.name, "seen_when", parent.name))
        elif lag := lag_of(diagram, parent.name):
            verb = "sees" if child.kind is Kind.DECISION else "depends on"
            source, ago = diagram[diagram.drawn(parent.name)], wording.counted(lag, "period")
            role = f"“{child.label}” {verb} “{source.label}” as it was {ago} earlier."
        elif child.kind is Kind.DECISION:
            role = f"“{parent.label}” is known when “{child.label}” is decided."
        else:
            role = f"“{child.label}” depends on “{parent.label}”."
        return "\n".join([role, *_sentences(diagram, _testing(diagram, *target.arc))])
    if target.node is None:
        return "\n".join(_sentences(diagram, target.conditions))
    node = scene.nodes[target.node]
    if target.rim:
        return "Drag to draw an arc."
    if scene.roles[target.node] == Role.OUTSIDE:
        return f"“{node.label}” is outside this submodel. Double-click to go to it."
    if scene.roles[target.node] != Role.NODE:
        return "\n".join(_about_submodel(scene, target.node))
    if target.state is not None:
        state = node.states[target.state]
        if state == node.finding:
            return f"Click to release “{node.label}” from “{state}”."
        verb = "fix" if node.kind is Kind.DECISION else "enter the evidence that"
        link = "to" if node.kind is Kind.DECISION else "is"
        span = " in every period" if node.kind is Kind.DECISION else " in its first period"
        return f"Click to {verb} “{node.label}” {link} “{state}”{span * node.repeats}."
    lines = [f"{node.title} ({node.name})" if node.title not in ("", node.name) else node.name]
    lines += _about(scene, node)
    lines += [problem.message for problem in marks.problems.get(node.name, ())]
    return "\n".join(lines)


def _about_submodel(scene: Scene, index: int) -> Iterator[str]:
    own = scene.nodes[index]
    held = scene.items.held[own.name]
    names = wording.listed([node.own_label for node in held], most=_MOST_STATES)
    yield f"The submodel “{own.title}” holds {names or 'no nodes'}."
    if own.note:
        yield _shortened(own.note)
    problems = [each.message for node in held for each in scene.marks.problems.get(node.name, ())]
    yield from problems[:_MOST_PROBLEMS]
    yield f"Double-click to {'enter' if scene.roles[index] == Role.BOX else 'collapse'} it."


def _about(scene: Scene, node: Node) -> Iterator[str]:
    """What each of the node's marks means."""
    if node.formula:
        yield f"= {_shortened(node.formula)}"
    if node.note:
        yield _shortened(node.note)
    if node.has_conditions:
        yield from _sentences(scene.diagram, slots(node))
    if node.repeats:
        yield f"It repeats in each period from t = {node.starts:,}."
    if node.states and scene.with_beliefs and scene.trace(node) is not None:
        yield "The chart runs over the periods, and the percentages are those of the last."
    if node.name in scene.turns:
        yield f"Decision {scene.turns[node.name]} of {len(scene.turns)}."
    if node.name in scene.marks.assumed:
        yield "That is assumed, and could change the answer. Draw an arc to settle it."
    if node.deterministic:
        yield "Its parents determine its state."
    if isinstance(node.definition, NoisyMax):
        yield "Its causes act independently, and it takes the strongest state that any gives it."
    if node.kind is Kind.UTILITY and not scene.diagram.counts_in_total(node.name):
        yield "It is a part of another utility, and counts only through that one."
    if node.likelihood is not None:
        pairs = zip(node.states, node.likelihood, strict=True)
        parts = [f"{wording.amount(number)} if {state}" for state, number in pairs]
        yield f"Uncertain evidence, with likelihood {wording.listed(parts, most=_MOST_STATES)}."
    if node.is_quantity and node.finding is not None:
        yield f"It is observed to be {node.finding}."
    if node.between:
        fixed = "" if node.finding is None else f" It is fixed to {node.finding}."
        yield f"Any amount from {ends_text(node)}.{fixed}"
    if scene.diagram.counts_in_total(node.name) and (own := scene.diagram.criterion_of(node.name)):
        better = "less" if own.minimise else "more"
        yield f"It counts toward “{own.name}”, of which {better} is better."
    spread = None if scene.marks.under_way else scene.marks.spreads.get(node.name)
    stale = " (stale)" * scene.marks.stale
    if node.between and node.name in scene.marks.amounts:
        yield f"Amount chosen: {decided(node, scene.marks.amounts[node.name])}{stale}"
    elif spread and node.kind is not Kind.UTILITY:
        yield f"Mean: {earned(spread.mean, spread)}{stale}"
        yield f"10th to 90th percentile: {middle_range(spread)}"
    elif (value := scene.expected_value(node)) is not None:
        remarks = " (sampled)" * scene.is_sampled(node) + stale
        what = "Expected value"
        if node.repeats:
            what += (
                ", over all periods" if scene.diagram.counts_in_total(node.name) else " at the end"
            )
        yield f"{what}: {wording.amount(value, scene.units_of(node))}{remarks}"


def _testing(diagram: Diagram, source: str, name: str) -> tuple[Slot, ...]:
    return tuple(s for s in slots(diagram[name]) if source in expressions.names(s.text(diagram)))


def _sentences(diagram: Diagram, places: Iterable[Slot]) -> list[str]:
    return [_sentence(diagram, slot) for slot in places if slot.text(diagram)][:_MOST_STATES]


def _sentence(diagram: Diagram, slot: Slot) -> str:
    label, text = diagram[slot.node].label, slot.text(diagram)
    words = _shortened(in_words(diagram, text))
    match slot.field:
        case "when":
            return f"“{label}” happens only if {words}."
        case "available":
            return f"“{slot.key}” is available only if {words}."
        case "seen_when":
            return f"This decision sees “{diagram[slot.key].label}” if {words}."
        case "revealed":
            proviso = "" if text == ALWAYS else f", if {words}"
            return f"“{label}” becomes known as soon as it is settled{proviso}."


def _shortened(text: str) -> str:
    return text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)
