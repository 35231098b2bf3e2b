"""The room that the frame takes. It has no stored place, and lies wherever its nodes are."""

import numpy as np

from engine.model.diagram import Diagram
from engine.model.node import Node

PADDING = 28  # between the frame and its nodes
LOOP_HEIGHT, LOOP_STEP = 36, 20  # of a node's first loop, and of each further one
CAPTION_HEIGHT = 24
REGION_PADDING = np.array([[-20, -28], [20, 20]])  # round the contents of an expanded submodel


def loops_height(diagram: Diagram, node: Node) -> float:
    """How far the arcs from a node's own past stand above it."""
    count = sum(diagram.drawn(name) == node.name for name in node.parents) if node.repeats else 0
    return LOOP_HEIGHT + LOOP_STEP * (count - 1) if count else 0
