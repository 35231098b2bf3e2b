"""Whether a diagram's decisions share what they know."""

from itertools import pairwise

from engine.model.diagram import Diagram


def forgets_nothing(diagram: Diagram) -> bool:
    """Whether recall is perfect, or the arcs give each decision all that the last one knew."""
    if diagram.recall == "perfect":
        return True
    decisions = [diagram[name] for name in diagram.decisions]
    return not any(node.repeats for node in decisions) and all(
        {earlier.name, *earlier.parents} <= set(later.parents) - later.seen_when.keys()
        for earlier, later in pairwise(decisions)
    )
