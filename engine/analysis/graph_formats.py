"""A policy graph as text, and as rows for a spreadsheet."""

from collections.abc import Iterator

from engine.analysis.copies import policy_label
from engine.analysis.graph_outline import GraphOutline, moves_text
from engine.model.diagram import Diagram
from engine.model.policy_graph import PolicyGraph, Reading
from engine.wording import percent

MOST_LISTED = 60  # states; a larger graph is summed up in rules


def graph_lines(outline: GraphOutline) -> Iterator[str]:
    yield from (outline.note, "", f"Start in {moves_text(*outline.opening)}.")
    for stretch in outline.stretches:
        yield from ("", f"{stretch.title}:")
        for state in outline.states(stretch):
            believed = f" ({state.belief})" if state.belief else ""
            share = f"  ({percent(state.probability)} of the time)" * (stretch.size > 1)
            yield f"  state {state.number}{believed} → {state.option}{share}"
            if state.moves:
                yield f"      then {moves_text(state.moves, state.has_more_moves)}"


def graph_records(diagram: Diagram, graph: PolicyGraph) -> Iterator[list[object]]:
    """All of it. From state 1 of step 1, each row gives the state of the next step."""
    yield ["Step", "State", "Node", "If seen to be", "Choose", "Next state", "Probability"]
    for step, layer in enumerate(graph.layers, 1):
        label = policy_label(diagram, layer.node)
        for state, links in enumerate(layer.links.tolist()):
            start, chances = [step, state + 1, label], layer.chances[state].tolist()
            if isinstance(layer, Reading):
                for outcome, link, chance in zip(layer.outcomes, links, chances, strict=True):
                    yield [*start, outcome, "", link + 1, chance]
            else:
                onward = "" if step == len(graph.layers) else links[0] + 1
                yield [*start, "", layer.outcomes[layer.choices[state]], onward, sum(chances)]
