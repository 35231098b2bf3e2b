"""The things that stand on the canvas, as seen from inside one submodel or from the top level."""

from enum import IntEnum
from functools import cached_property

import numpy as np

from engine import Diagram, Kind, Node, Submodel
from engine.model import levels
from engine.model.submodels import name_of
from meugui.canvas.links import Links


class Role(IntEnum):
    NODE = 0
    BOX = 1  # a collapsed submodel
    TAB = 2  # the name on an expanded one
    OUTSIDE = 3  # a node elsewhere, from or to which an arc crosses the boundary


class Items:
    """They are numbered in the order of their roles. A made-up node stands for each submodel."""

    def __init__(self, diagram: Diagram, inside: str, links: Links) -> None:
        self.level = level = levels.Level(diagram, inside)
        self.held = {
            each.key: levels.within(diagram, each.name).nodes
            for each in (*level.boxes, *level.regions)
        }
        self.nodes = [*level.nodes, *map(self._stand_in, (*level.boxes, *level.regions))]
        self.own = len(self.nodes)  # how many are not outside
        self.index = links.index
        self.of_nodes = np.arange(len(diagram))  # what each node is drawn as, or −1
        if diagram.submodels:
            self._project(diagram, links)
        counts = len(level.nodes), len(level.boxes), len(level.regions), len(self.nodes) - self.own
        self.roles = np.repeat(np.arange(len(Role)), counts)

    def _stand_in(self, submodel: Submodel) -> Node:
        held = self.held[submodel.key]
        return Node(
            submodel.key,
            Kind.UTILITY,
            title=submodel.name,
            note=submodel.note,
            position=submodel.position,
            repeats=bool(held) and all(node.repeats for node in held),
        )

    def _project(self, diagram: Diagram, links: Links) -> None:
        self.index = {node.name: number for number, node in enumerate(self.nodes)}
        shown = self.level.shown_as
        items = np.array([self.index.get(shown.get(n.name, ""), -1) for n in diagram], dtype=int)
        ends = links.ends[: links.stated]
        is_in = items[ends] >= 0
        for node in np.unique(ends[~is_in & is_in[:, ::-1]]).tolist():
            items[node] = self.index[diagram.nodes[node].name] = len(self.nodes)
            self.nodes.append(diagram.nodes[node])
        self.of_nodes = items

    @cached_property
    def regions(self) -> list[tuple[int, list[int], list[int]]]:
        """The tab, the items and the notes directly in each expanded submodel; inner ones first."""
        found = []
        for each in reversed(self.level.regions):
            own = levels.directly_in(self.level.diagram, each.name)
            found.append((self.index[each.key], [self.index[key] for key in own.keys], own.notes))
        return found

    def carried(self, keys: frozenset[str]) -> tuple[set[str], set[int]]:
        """What moves when these do: an expanded submodel takes its contents along."""
        found = {key for key in keys if self.index.get(key, self.own) < self.own}
        notes: set[int] = set()
        for key in [key for key in found if self.roles[self.index[key]] == Role.TAB]:
            inner = levels.within(self.level.diagram, name_of(key), hidden=False)
            found.update(inner.keys)
            notes.update(inner.notes)
        return found, notes
