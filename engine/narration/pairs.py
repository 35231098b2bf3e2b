"""The pairs of the value of information, as they are listed."""

from collections.abc import Iterable

from engine.analysis.information import Information, Pair
from engine.model.diagram import Diagram
from engine.wording import significant


def moment_of(diagram: Diagram, pair: Pair) -> str:
    """With a free order, what a node is seen before; empty if the pair's own decision says it."""
    if not diagram.free_order:
        return ""
    causes = diagram.ancestors(pair.node).intersection(diagram.decisions)
    if not causes or diagram[pair.node].when:
        return "any decision"
    return "" if pair.decision in causes else "any decision that does not lead to it"


def distinct_pairs(diagram: Diagram, pairs: Iterable[Pair]) -> list[Pair]:
    """With a free order, a node has the same answer for many decisions. One stands for all."""
    if not diagram.free_order:
        return list(pairs)
    found: dict[tuple[str, str], Pair] = {}
    for pair in pairs:
        found.setdefault((pair.node, moment_of(diagram, pair) or pair.decision), pair)
    return list(found.values())


def most_valuable(diagram: Diagram, found: Information, most: int | None = None) -> list[Pair]:
    """A node that is worth no more if it is known sooner is given once, at the latest moment."""
    latest: dict[tuple[str, object], Pair] = {}
    turns = {name: turn for turn, name in enumerate(diagram.decisions)}
    for pair in distinct_pairs(diagram, (pair for pair in found.pairs if pair.worth.value)):
        is_remembered = diagram.recall == "perfect" and pair.worth.sound
        key = pair.node, significant(pair.worth.value or 0, 4) if is_remembered else pair.decision
        if key not in latest or turns[pair.decision] > turns[latest[key].decision]:
            latest[key] = pair
    return list(latest.values())[:most]
