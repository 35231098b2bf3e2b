"""A policy graph as a chart of its states, and as a sheet."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.analysis.cases import period_name
from engine.analysis.copies import origin, policy_label
from engine.analysis.graph_outline import GraphOutline, moves_text
from engine.analysis.graph_rules import Clue
from engine.model.policy_graph import Turn
from engine.narration import sheets
from engine.narration.blocks import Drawing, Finding, Table, Text
from engine.narration.chart import Axis, Chart, Dot, Line, Palette, Specks, round_step, shortened
from engine.narration.sheets import ResultSheet

_MOST_DOTS, _MOST_LINKS, _MOST_SPECKS = 120, 500, 6000


def graph_findings(outline: GraphOutline, most: int) -> Iterator[Finding]:
    """The chart, and the states themselves if there are no more than ``most``."""
    yield from (Text("The policy graph", "heading"), Text(outline.note, "intro"))
    if drawing := graph_drawing(outline):
        yield from (Text(drawing.description, "caption"), drawing)
    if outline.size <= most:
        yield Table(_sheet(outline), whole=True)
    else:
        yield Text(
            f"Its {outline.size:,} states are too many to list. The workbook has them.", "note"
        )


def graph_drawing(outline: GraphOutline) -> Drawing | None:
    """Each state at its decision and its belief. None if no belief tells the states apart."""
    clue = Clue.of(outline.diagram, list(outline.graph.turns.values()))
    if clue is None or all(len(each) == 1 for each in clue.chances.values()):
        return None
    note = "Each dot is a state, in the colour of its option."
    if _links(outline, clue):
        note += " Lines lead to the states that can follow."
    title = f"The states of belief, by the chance that {clue.claim(outline.diagram)}"
    return Drawing(partial(_chart, outline, clue), title, note)


def _chart(outline: GraphOutline, clue: Clue, theme: Palette) -> Chart:
    turns = [turn for turn in outline.graph.turns.values() if turn.node in clue.chances]
    across, places = _across(outline, turns)
    chances = Axis.chances("Chance", 1)
    chart = Chart(across, Axis(chances.title, -0.04, 1.04, chances.ticks, is_chance=True))
    options = list(
        dict.fromkeys(t.outcomes[c] for t in turns for c in sorted(set(t.choices.tolist())))
    )
    colours = {name: theme.series[i % len(theme.series)] for i, name in enumerate(options)}
    chart.legend.extend(("●", colour, name) for name, colour in colours.items())
    for link in _links(outline, clue):
        ends = [(places[name], float(clue.chances[name][state])) for name, state in link]
        chart.lines.append(Line(ends, theme.border, 1))
    count = sum(len(turn.choices) for turn in turns)
    points: dict[str, list[tuple[float, float]]] = {name: [] for name in options}
    for turn in turns[:: 1 + count // _MOST_SPECKS]:
        label = policy_label(outline.diagram, turn.node)
        for state, chance in enumerate(clue.chances[turn.node].tolist()):
            option, x = turn.outcomes[turn.choices[state]], places[turn.node]
            if count > _MOST_DOTS:
                points[option].append((x, chance))
            else:
                name = f"{label}, state {state + 1}: {option}"
                chart.dots.append(Dot(x, chance, colours[option], "", theme.text, name=name))
    chart.specks.extend(Specks(each, colours[name]) for name, each in points.items() if each)
    return chart


def _across(outline: GraphOutline, turns: list[Turn]) -> tuple[Axis, dict[str, float]]:
    """The periods, if one decision repeats; else the decisions in turn."""
    diagram = outline.diagram
    origins = {turn.node: origin(diagram, turn.node) for turn in turns}
    periods = [period for _, period in origins.values() if period is not None]
    is_one = len(periods) == len(turns) and len({drawn for drawn, _ in origins.values()}) == 1
    places = periods if is_one else list(range(len(turns)))
    step = max(1, int(round_step(len(places) / 6)))
    labels = (
        str(p) if is_one else policy_label(diagram, n) for n, p in zip(origins, places, strict=True)
    )
    ticks = [
        (float(p), shortened(text, 16))
        for p, text in zip(places, labels, strict=True)
        if p % step == 0
    ]
    title = period_name(diagram).capitalize() if is_one else "Decision"
    room = max(0.5, 0.02 * len(places))
    axis = Axis(title, places[0] - room, places[-1] + room, ticks)
    return axis, dict(zip(origins, map(float, places), strict=True))


def _links(outline: GraphOutline, clue: Clue) -> list[tuple[tuple[str, int], tuple[str, int]]]:
    """Between the states of one decision and the next; none if they would be a thicket."""
    found: list[tuple[tuple[str, int], tuple[str, int]]] = []
    last, reached = "", np.ones((1, 1), bool)  # [state of the last decision, present state]
    for layer in outline.graph.layers:
        if isinstance(layer, Turn):
            if last in clue.chances and layer.node in clue.chances:
                found += [((last, a), (layer.node, b)) for a, b in np.argwhere(reached).tolist()]
            if len(found) > _MOST_LINKS:
                return []
            last, reached = layer.node, np.eye(len(layer.choices), dtype=bool)
        moves = np.zeros((len(layer.links), layer.links.max() + 1), bool)
        moves[np.nonzero(layer.chances)[0], layer.links[layer.chances > 0]] = True
        reached = reached @ moves
    return found


def _sheet(outline: GraphOutline) -> ResultSheet:
    """Every state, with where it leads."""
    rows: list[tuple[sheets.Cell, ...]] = [("Start", "", "", "", "", moves_text(*outline.opening))]
    for stretch in outline.stretches:
        rows += [
            (
                "" if index else stretch.title, str(state.number), state.belief, state.option,
                sheets.chance(state.probability), moves_text(state.moves, state.has_more_moves),
            )
            for index, state in enumerate(outline.states(stretch))
        ]  # fmt: skip
    headers = ("Decision", "State", "Belief", "Choose", "How often", "Then")
    return ResultSheet(headers, rows).without_blank_columns()
